-- For each field of a collection: its number of distinct values, and the five commonest.
--
--   mpig --mongo mongodb://user:password@host examples/characterize_collection.pig
--   mpig --mongo FOLDER -p OUTPUT=s3://bucket/fields examples/characterize_collection.pig
--
-- This shows how a Python function walks documents. The quick way to the same figures is
--
--   mpig --profile mongodb://user:password@host/twitter.tweets

%default COLLECTION 'twitter.tweets'
%default OUTPUT 'fields'

REGISTER 'examples/documents.py' USING python AS documents;

-- With no schema, a row is one map: the whole document.
whole = LOAD 'mongodb://localhost/$COLLECTION';

found = FOREACH whole GENERATE FLATTEN(documents.values($0)) AS (field, type, value);

counted = FOREACH (GROUP found BY (field, type, value))
    GENERATE FLATTEN(group) AS (field, type, value), COUNT_STAR(found) AS count;

fields = FOREACH (GROUP counted BY field) {
    known = FILTER counted BY value IS NOT NULL;
    ranked = ORDER known BY count DESC, value;
    best = LIMIT ranked 5;
    GENERATE group AS field, COUNT_STAR(known) AS distinct_values,
             best.(value, type, count) AS commonest;
}

STORE fields INTO '$OUTPUT' USING ExtendedJson('relaxed');
