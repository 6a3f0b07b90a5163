"""HiveQL's conditions on a collection: the same rows as with no pushdown, from few documents."""

from datetime import datetime, timedelta
from decimal import Decimal

import pytest
from bson import Decimal128, Int64
from mongo_support import Run, location, operations

COUNT = 1000
START = datetime(2023, 12, 1)


@pytest.fixture(scope="module")
def events(server):
    """One each six hours, through a change of year and of the clocks."""
    collection = server.client.hive_filters.events
    collection.insert_many(
        {"_id": n, "big": Int64(n), "x": (n - 500) / 4, "price": Decimal128(Decimal(n) / 100), "s": f"s{n:03}"}
        | {"at": START + timedelta(hours=6 * n), "ok": n == 7, "small": n % 100, "day": START + timedelta(days=n)}
        | {"code": f"s{n:03}", "padded": f"s{n:03} "}
        for n in range(COUNT)
    )
    collection.insert_many([{"_id": COUNT, "price": "7"}, {"_id": COUNT + 1, "x": -0.0, "price": 0.045, "small": 257}])
    return collection


@pytest.mark.parametrize(
    ("condition", "rows", "fetched"),
    [
        ("id < 3 OR big = '999'", 4, 4),
        ("big BETWEEN 10 AND 12", 3, 3),
        ("id > 998.5", 3, 3),
        ("x = 0", 2, 2),
        ("x >= 0 AND x < 0.3", 3, 3),
        ("price IN (0.05, 7)", 4, 4),
        ("small = 1", 11, 11),
        ("day = '2024-01-01'", 1, 4),
        ("s <=> 's001' OR s IN ('s002', NULL)", 2, 2),
        ("s LIKE 's12%'", 10, 10),
        ("s LIKE 's12_'", 10, 10),
        ("code = 's12'", 10, 10),
        ("code IN ('s12', 's99', 's1')", 20, 110),
        ("code > 's98'", 10, 20),
        ("code LIKE 's1%'", 100, 100),
        ("code IS NOT NULL", COUNT, COUNT),
        ("code <= 's00'", 10, COUNT + 2),
        ("code != 's00' AND NOT code IN ('s01')", 980, COUNT + 2),
        ("padded = 's007'", 1, 1),
        ("padded = 's007 '", 1, 1),
        ("ok IS TRUE", 1, 1),
        ("at >= '2024-03-10' AND at < DATE '2024-03-11'", 4, 4),
        ("at BETWEEN '2024-03-10' AND '2024-03-10 23:59:59.999999'", 4, 4),
        ("unix_timestamp(at) = 1701388800", 1, 1),
        ("to_date(at) = '2024-03-10'", 4, 13),
        ("to_date(at) IN ('2023-11-30', '2024-01-01')", 5, 22),
        ("year(at) = 2023", 125, 128),
    ],
)
def test_a_condition_is_sent_to_the_server(server, events, tmp_path, condition, rows, fetched):
    script = f"""CREATE EXTERNAL TABLE t (id INT, big BIGINT, x DOUBLE, price DECIMAL(6,2), s STRING, at TIMESTAMP,
        ok BOOLEAN, small TINYINT, day DATE, code VARCHAR(3), padded CHAR(6))
        STORED BY 'com.mongodb.hadoop.hive.MongoStorageHandler'
        WITH SERDEPROPERTIES ('mongo.columns.mapping' = '{{"id": "_id"}}')
        TBLPROPERTIES ('mongo.uri' = '{location(events.full_name)}');
        SELECT id FROM t WHERE {condition} ORDER BY id"""

    def answer(warehouse, *options):
        options = ["--hive", "--threads", "1", "--warehouse", tmp_path / warehouse, *options]
        return Run(server.uri(), script, *options, zone="America/New_York").succeeds().rows

    with operations(events) as reads:
        pushed = answer("pushed")
    assert pushed == answer("plain", "-t", "All")
    assert len(pushed) == rows
    assert sum(read["nreturned"] for read in reads) <= fetched
