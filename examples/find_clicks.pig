-- Prints a city's clicks, and reads nothing else of the files. index_clicks.pig builds the index.
--
--   mpig --mongo mongodb://user:password@host -p CITY=Austin examples/find_clicks.pig
--
-- If a web server has the files, add: --remap /data/clicks=https://host/clicks

-- One cursor is enough for so few entries.
SET mongo.input.split.create_input_splits false;

index = LOAD 'mongodb://localhost/clicks.by_city' USING com.mongodb.hadoop.pig.MongoLoader(
    'city:chararray, state:chararray, country:chararray, path:chararray, stamp:chararray, offsets:{(offset:long)}');

entries = FILTER index BY city == '$CITY';

-- RecordsAt stops the run if a file's size or time has changed since it was indexed.
lines = FOREACH entries GENERATE FLATTEN(RecordsAt(path, stamp, offsets));

clicks = FOREACH lines GENERATE FLATTEN(STRSPLIT(record, '\t', -1))
    AS (time:chararray, user:chararray, url:chararray, city:chararray, state:chararray, country:chararray);

-- An edit can keep both.
ASSERT clicks BY city == '$CITY', 'a file has changed since it was indexed';

sorted = ORDER clicks BY time, user;
DUMP sorted;
