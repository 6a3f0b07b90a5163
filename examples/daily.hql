-- Counts the events of each source and day, and keeps the counts in a table of the warehouse.
--
--   mpig --mongo mongodb://user:password@host examples/daily.hql     on a server
--   mpig --mongo FOLDER examples/daily.hql                           on a mongodump folder
--   mpig --hive -e 'SELECT * FROM daily'

CREATE EXTERNAL TABLE IF NOT EXISTS events (id STRING, recorded TIMESTAMP, source STRING)
STORED BY 'com.mongodb.hadoop.hive.MongoStorageHandler'
WITH SERDEPROPERTIES ('mongo.columns.mapping' = '{
    "id": "_id",
    "recorded": "RecordDate",
    "source": "SourceName"
}')
TBLPROPERTIES ('mongo.uri' = 'mongodb://localhost/logs.events');

CREATE TABLE IF NOT EXISTS daily (day STRING, source STRING, total INT);

INSERT OVERWRITE TABLE daily
SELECT to_date(recorded), source, COUNT(*) FROM events
GROUP BY to_date(recorded), source;
