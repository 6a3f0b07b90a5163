-- Prints the Pig schema of a collection, to paste after AS in a LOAD.
--
--   mpig --mongo mongodb://user:password@host examples/schema_generator.pig     on a server
--   mpig --mongo FOLDER examples/schema_generator.pig                           on a mongodump folder
--
-- This shows how Python functions take documents and bags. The quick way to the same schema is
--
--   mpig --schema mongodb://user:password@host/twitter.tweets

%default COLLECTION 'twitter.tweets'

REGISTER 'examples/documents.py' USING python AS documents;

-- With no schema, a row is one map: the whole document.
whole = LOAD 'mongodb://localhost/$COLLECTION';

found = FOREACH whole GENERATE FLATTEN(documents.shapes($0));

-- Few rows are left after DISTINCT, so one call can see them all.
seen = DISTINCT found;
schema = FOREACH (GROUP seen ALL) GENERATE documents.schema(seen);

STORE schema INTO '-';
