"""The jobs of cluster.py in Spark's DataFrame API, for spark-submit: JOB FOLDER OUTPUT.

Schemas are given, no row enters Python, and quotes are not looked for, as PigStorage has none.
"""

from __future__ import annotations

import sys

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f

EVENTS = "time long, source string, user long, bytes int, host string, path string"
USERS = "id long, name string, country string, plan string, joined int"


def read(spark: SparkSession, path: str, schema: str) -> DataFrame:
    return spark.read.csv(path, schema=schema, sep="\t", quote="", lineSep="\n")


def daily(spark: SparkSession, folder: str) -> DataFrame:
    events = read(spark, f"{folder}/events.tsv", EVENTS)
    return events.groupBy("source", f.to_date(f.timestamp_millis("time"))).count()


def join(spark: SparkSession, folder: str) -> DataFrame:
    events, users = read(spark, f"{folder}/events.tsv", EVENTS), read(spark, f"{folder}/users.tsv", USERS)
    joined = events.join(users.hint("shuffle_hash"), events.user == users.id)  # The default sorts both.
    return joined.groupBy("country", "plan", "source").agg(f.count("*"), f.sum("bytes"))


def start(spark: SparkSession, folder: str) -> DataFrame:
    return read(spark, f"{folder}/one.tsv", "word string")


def main(job: str, folder: str, output: str) -> None:
    spark = SparkSession.builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
    {"daily": daily, "join": join, "start": start}[job](spark, folder).write.csv(output, sep="\t")
    spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
