-- The count and a sum for each source and day.
events = LOAD 'mongodb://localhost/DatabaseName.InputCollection'
    USING com.mongodb.hadoop.pig.MongoLoader('SourceName:chararray, RecordDate, Bytes:int');
keyed = FOREACH events GENERATE SourceName, ToString(ToDate(RecordDate), 'yyyy-MM-dd') AS Period, Bytes;
counts = FOREACH (GROUP keyed BY (SourceName, Period))
    GENERATE FLATTEN(group) AS (SourceName, Period), COUNT_STAR(keyed) AS Total,
        SUM(keyed.Bytes) AS Bytes;
STORE counts INTO 'mongodb://localhost/DatabaseName.OutputCollection'
    USING com.mongodb.hadoop.pig.MongoInsertStorage();
