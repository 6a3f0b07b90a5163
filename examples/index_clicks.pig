-- Builds a secondary index of clickstream files: for each city, the byte offsets of its records.
--
--   mpig --mongo mongodb://user:password@host -p CLICKS=/data/clicks examples/index_clicks.pig
--
-- CLICKS may be on S3 or WebHDFS too. To add one day: -p CLICKS=/data/clicks/year=2012/month=3/day=10
-- find_clicks.pig uses the index.

clicks = LOAD '$CLICKS' USING PigStorage('\t', '-tagPath -tagOffset')
    AS (path:chararray, offset:long, time:chararray, user:chararray, url:chararray,
        city:chararray, state:chararray, country:chararray);

entries = FOREACH (GROUP clicks BY (path, city, state, country))
    GENERATE FLATTEN(group) AS (path, city, state, country),
             FileStamp(group.path) AS stamp, clicks.offset AS offsets;

-- A file that is indexed again replaces its entries. MongoDB's own index is on the city.
STORE entries INTO 'mongodb://localhost/clicks.by_city'
    USING com.mongodb.hadoop.pig.MongoStorage('update [city, state, country, path]',
                                              '{city: 1, state: 1, country: 1, path: 1}, {}');
