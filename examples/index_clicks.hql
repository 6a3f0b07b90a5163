-- Builds a secondary index of clickstream files: for each city and file, the byte offsets of its
-- records. It is copied to a file of JSON, and straight into a collection.
--
--   mpig --mongo mongodb://user:password@host --hivevar CLICKS=/data/clicks examples/index_clicks.hql
--   mongoimport --db clicks --collection imported --file warehouse/index_json/000000_0
--
-- CLICKS holds folders such as year=2012/month=3/day=10.

CREATE EXTERNAL TABLE IF NOT EXISTS clicks
    (clicked STRING, visitor STRING, url STRING, city STRING, state STRING, country STRING)
PARTITIONED BY (year INT, month INT, day INT)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'
LOCATION '${CLICKS}';
MSCK REPAIR TABLE clicks;

DROP INDEX IF EXISTS by_city ON clicks;
CREATE INDEX by_city ON TABLE clicks (city, state, country) AS 'COMPACT' WITH DEFERRED REBUILD;
ALTER INDEX by_city ON clicks REBUILD;

DROP TABLE IF EXISTS index_json;
CREATE TABLE index_json (city STRING, state STRING, country STRING,
    bucketname STRING, offsets ARRAY<BIGINT>, year INT, month INT, day INT)
ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe';
INSERT INTO TABLE index_json SELECT * FROM default__clicks_by_city__;

CREATE EXTERNAL TABLE IF NOT EXISTS index_mongo (city STRING, state STRING, country STRING,
    bucketname STRING, offsets ARRAY<BIGINT>, year INT, month INT, day INT)
STORED BY 'com.mongodb.hadoop.hive.MongoStorageHandler'
TBLPROPERTIES ('mongo.uri' = 'mongodb://localhost/clicks.compact_index');
INSERT OVERWRITE TABLE index_mongo SELECT * FROM default__clicks_by_city__;
