-- Counts the events of each source and day, and stores the counts in another collection.
--
--   mpig --mongo mongodb://user:password@host examples/daily.pig     on a server
--   mpig --mongo FOLDER examples/daily.pig                           on a mongodump folder
--
-- Days are those of the process's time zone. For another: -Dpig.datetime.default.tz=Europe/Paris

events = LOAD 'mongodb://localhost/logs.events'
    USING com.mongodb.hadoop.pig.MongoLoader('SourceName:chararray, RecordDate:datetime');

dated = FOREACH events GENERATE SourceName, ToString(RecordDate, 'yyyy-MM-dd') AS Day;

-- COUNT would leave out the events that have no SourceName.
counts = FOREACH (GROUP dated BY (SourceName, Day))
    GENERATE FLATTEN(group) AS (SourceName, Day), COUNT_STAR(dated) AS Total;

STORE counts INTO 'mongodb://localhost/logs.daily'
    USING com.mongodb.hadoop.pig.MongoInsertStorage();
