// The count for each source and day, as the connector's users write it in Hive.
CREATE EXTERNAL TABLE Events (id STRING, RecordDate TIMESTAMP, SourceName STRING)
STORED BY 'com.mongodb.hadoop.hive.MongoStorageHandler'
WITH SERDEPROPERTIES ('mongo.columns.mapping' = '{"id": "_id", "RecordDate": "RecordDate", "SourceName": "SourceName"}')
TBLPROPERTIES ('mongo.uri' = 'mongodb://localhost/DatabaseName.InputCollection');

CREATE TABLE SummaryTable (Day STRING, SourceName STRING, Total INT);

INSERT INTO TABLE SummaryTable
SELECT to_date(RecordDate), SourceName, COUNT(*) FROM Events GROUP BY to_date(RecordDate), SourceName;
