-- Prints the counts that daily.pig stored.

counts = LOAD 'mongodb://localhost/logs.daily'
    USING com.mongodb.hadoop.pig.MongoLoader('SourceName:chararray, Day:chararray, Total:long');

sorted = ORDER counts BY SourceName, Day;
DUMP sorted;
