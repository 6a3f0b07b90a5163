-- Counts the tweets that mention coffee, by the hour of the day where their authors live.
--
--   mpig --mongo mongodb://user:password@host examples/hourly_coffee_tweets.pig     on a server
--   mpig --mongo FOLDER examples/hourly_coffee_tweets.pig                           on a mongodump folder
--
-- Only the three fields that are used are fetched. EXPLAIN hourly; shows what the server is asked.

%default COLLECTION 'twitter.tweets'

tweets = LOAD 'mongodb://localhost/$COLLECTION'
    AS (text:chararray, created_at:chararray, user:(utc_offset:int));

-- An author who has set no time zone has no local hour.
coffee = FILTER tweets BY text MATCHES '(?is).*coffee.*' AND user.utc_offset IS NOT NULL;

-- The times are like "Mon Feb 06 14:30:00 +0000 2012", and the offsets are in seconds.
timed = FOREACH coffee {
    seconds = ToUnixTime(ToDate(created_at, 'EEE MMM dd HH:mm:ss Z yyyy')) + user.utc_offset;
    GENERATE (int)(seconds / 3600 % 24) AS hour;
}

hourly = FOREACH (GROUP timed BY hour) GENERATE group AS hour, COUNT_STAR(timed) AS tweets;

DUMP hourly;
