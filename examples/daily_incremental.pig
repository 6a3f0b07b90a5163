-- Keeps a count of the events of each source and day up to date, without reading old events again.
--
--   mpig --mongo mongodb://user:password@host examples/daily_incremental.pig
--
-- logs.events needs an index on RecordDate. A watermark in logs.watermarks holds the last day that
-- was counted. That day may have been incomplete, so each run counts it again, with all later days.
-- Totals are set and never added to, and the watermark moves last. So the script may run as often
-- as you like, and be killed at any moment.
--
-- Events that arrive up to N days late are counted with -p LATE_DAYS=N. To count everything anew,
-- delete the watermark. Do that too before you change ZONE, and empty logs.metrics as well.

%default ZONE UTC
%default LATE_DAYS 0

SET pig.datetime.default.tz '$ZONE';
SET mpig.mongo.missing empty; -- The first run finds no watermark.

marks = LOAD 'mongodb://localhost/logs.watermarks' AS (id:chararray, Day:chararray);
mark = FILTER marks BY id == 'metrics';

events = LOAD 'mongodb://localhost/logs.events' AS (SourceName:chararray, RecordDate:datetime);
recent = FILTER events BY RecordDate >=
    SubtractDuration(ToDate((mark.Day IS NULL ? '0001-01-01' : mark.Day)), 'P${LATE_DAYS}D');
dated = FOREACH recent GENERATE SourceName, ToString(RecordDate, 'yyyy-MM-dd') AS Day;
counts = FOREACH (GROUP dated BY (SourceName, Day))
    GENERATE FLATTEN(group) AS (SourceName, Day), COUNT_STAR(dated) AS Total;

STORE counts INTO 'mongodb://localhost/logs.metrics'
    USING MongoStorage('update [Day, SourceName]', '{Day: 1, SourceName: 1}, {unique: true}');

-- One event from a clock that is wrong must not move the watermark into the future.
begun = FILTER counts BY ToDate(Day) <= CurrentTime();
last = FOREACH (GROUP begun ALL) GENERATE MAX(begun.Day) AS Day;

STORE last INTO 'mongodb://localhost/logs.watermarks'
    USING MongoUpdateStorage('{_id: "metrics"}', '{\$set: {Day: "\$Day"}}');
