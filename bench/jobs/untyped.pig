-- The count for each source and day as older scripts write it: with no types, a round trip through
-- ISO text, a key glued from the date's parts, and no day in the result.
events = LOAD 'mongodb://localhost/DatabaseName.InputCollection'
    USING com.mongodb.hadoop.pig.MongoLoader('id, RecordDate, SourceName', 'id');
timed = FOREACH events GENERATE SourceName,
    ToDate(UnixToISO(RecordDate), 'yyyy-MM-dd\'T\'HH:mm:ss.SSSZ') AS time;
keyed = FOREACH timed GENERATE SourceName,
    CONCAT((chararray)GetYear(time), CONCAT('-', CONCAT((chararray)GetMonth(time),
        CONCAT('-', (chararray)GetDay(time))))) AS day;
counts = FOREACH (GROUP keyed BY (SourceName, day)) GENERATE group.SourceName, COUNT(keyed) AS Total;
STORE counts INTO 'mongodb://localhost/DatabaseName.OutputCollection'
    USING com.mongodb.hadoop.pig.MongoInsertStorage('', '');
