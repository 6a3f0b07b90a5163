"""Records Spark SQL's answer to each case of a suite as that case's expected output.

Run it with a Python that has pyspark, and with Java on PATH:  python tests/record_spark_sql.py SUITE.cases
Spark runs the suite's own CREATE TABLE statements, so Hive's SerDe reads the same files as mpig does.
"""

from __future__ import annotations

import argparse
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from run_cases import Case, read_suite

ZONE_OPTION = "-Dpig.datetime.default.tz="


def start_spark(folder: Path) -> SparkSession:
    """A relative LOCATION is in `folder`."""
    settings = {
        "spark.master": "local[1]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.ansi.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.warehouse.dir": str(folder),
    }
    os.chdir(folder)
    os.environ.update(TZ="UTC", SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    time.tzset()
    return SparkSession.builder.config(map=settings).enableHiveSupport().getOrCreate()


def answer(spark: SparkSession, case: Case) -> str:
    """The rows as the spark-sql program prints them."""
    zones = [word.removeprefix(ZONE_OPTION) for word in case.arguments() if word.startswith(ZONE_OPTION)]
    spark.conf.set("spark.sql.session.timeZone", zones[0] if zones else "UTC")
    plan = spark.sql(case.find("script")[-1].content().decode())._jdf.queryExecution().executedPlan()
    rows = spark._jvm.org.apache.spark.sql.execution.HiveResult.hiveResultString(plan)
    return "".join(rows.apply(i) + "\n" for i in range(rows.size()))


def record(spark: SparkSession, case: Case, text: str) -> str:
    """The case's text, with a new stdout section at its end."""
    return text.partition("--- stdout\n")[0] + "--- stdout\n" + answer(spark, case)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("-k", default="", metavar="REGEX", help="record only the cases whose name matches")
    options = parser.parse_args()

    path = options.suite.resolve()
    cases = read_suite(path)
    texts = re.split(r"^(?==== )", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        cases[0].lay_out(Path(folder))
        with start_spark(Path(folder)) as spark:
            for statement in cases[0].find("script")[0].content().decode().split(";\n")[:-1]:
                spark.sql(statement)
            for number, case in enumerate(cases, 1):
                try:
                    if re.search(options.k, case.name):
                        texts[number] = record(spark, case, texts[number])
                except PySparkException as error:
                    print(f"{case.name}: {str(error).splitlines()[0]}", file=sys.stderr)
                    failures += 1
    path.write_text("".join(texts), encoding="utf-8")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
