-- The count for each source and hour.
events = LOAD 'mongodb://localhost/DatabaseName.InputCollection'
    USING com.mongodb.hadoop.pig.MongoLoader('SourceName:chararray, RecordDate');
keyed = FOREACH events GENERATE SourceName, ToString(ToDate(RecordDate), 'yyyy-MM-dd HH') AS Period;
counts = FOREACH (GROUP keyed BY (SourceName, Period))
    GENERATE FLATTEN(group) AS (SourceName, Period), COUNT_STAR(keyed) AS Total;
STORE counts INTO 'mongodb://localhost/DatabaseName.OutputCollection'
    USING com.mongodb.hadoop.pig.MongoInsertStorage();
