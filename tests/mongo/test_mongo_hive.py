"""Tables over collections, and the index of examples/index_clicks.hql."""

from datetime import datetime
from decimal import Decimal

import pytest
from bson import Decimal128, Int64, ObjectId, Timestamp
from mongo_support import Run, location, profiled
from support import ROOT, write_files
from write_support import on

OID = ObjectId("5f1d7f3e8c9b4a2d1e0f1234")
NOON = datetime(2020, 1, 2, 12)


@pytest.fixture
def hive(place, tmp_path):
    return lambda script, *options: place.run(script, "--hive", "--warehouse", tmp_path / "warehouse", *options)


def table(columns, mapping="{}", properties="", name="t", collection="out", kind="EXTERNAL"):
    return f"""CREATE {kind} TABLE {name} ({columns}) STORED BY 'com.mongodb.hadoop.hive.MongoStorageHandler'
        WITH SERDEPROPERTIES ('mongo.columns.mapping' = '{mapping}')
        TBLPROPERTIES ('mongo.uri' = @{collection} {properties});"""


@on("server", "dump")
def test_types_and_paths_are_read_and_written_back(place, hive):
    document = {
        "_id": OID,
        "Owner": OID,
        "address": {"City": "Oslo", "geo": {"lat": 59.9}},
        "Wife": {"Name": {"First": "Ann"}, "age": 30},
        "items": [{"n": 1, "tags": ["a", "b"]}, None],
        "counts": {"up": Int64(2)},
        "at": NOON,
        "day": datetime(2020, 1, 2),
        "price": Decimal128(Decimal("1.50")),
        "raw": b"text",
    }
    place.add([document], "in")
    columns = """id STRING, owner STRUCT<oid: STRING, bsontype: INT>, city STRING, lat DOUBLE,
        wife STRUCT<name: STRUCT<first: STRING>, age: TINYINT>, items ARRAY<STRUCT<n: INT, tags: ARRAY<STRING>>>,
        counts MAP<STRING, BIGINT>, at TIMESTAMP, day DATE, price DECIMAL(4,2), raw BINARY"""
    mapping = """{"ID": "_id", "owner": "Owner", "city": "address.City", "lat": "address.geo.lat",
        "wife.name.first": "Wife.Name.First"}"""
    script = table(columns, mapping, name="source", collection="in") + table(columns, mapping)
    script += f"""SELECT * FROM source; INSERT INTO t SELECT * FROM source;
        SELECT owner.oid FROM source WHERE owner.oid = '{OID}' AND id = '{OID}' AND wife.name.first = 'Ann'"""
    assert [row.split("\t") for row in hive(script).succeeds().rows] == [
        [
            *(str(OID), f'{{"oid":"{OID}","bsontype":8}}', "Oslo", "59.9", '{"name":{"first":"Ann"},"age":30}'),
            *('[{"n":1,"tags":["a","b"]},null]', '{"up":2}', "2020-01-02 12:00:00", "2020-01-02", "1.50", "text"),
        ],
        [str(OID)],
    ]
    assert place.documents() == [document | {"_id": str(OID)}]


def test_a_timestamp_is_in_the_default_zone_however_it_is_stored(place, hive):
    place.add({"at": at, "raw": 5} for at in [NOON, "2020-01-02T13:00:00+01:00", Timestamp(1577966400, 1)])
    script = table("at TIMESTAMP, raw BINARY") + "SELECT * FROM t WHERE at = '2020-01-02 21:00:00' AND raw IS NULL"
    run = hive(script, "--hiveconf", "hive.local.time.zone=Asia/Tokyo").succeeds()
    assert run.rows == ["2020-01-02 21:00:00\tNULL"] * 3


def test_filters_and_paths_are_sent_to_the_server(place, hive):
    place.add({"_id": n, "a": {"n": n, "other": "x"}, "s": "yes" if n % 2 else "no"} for n in range(100))
    query = """, 'mongo.input.query' = '{"s": "yes"}'"""
    hive(table("id INT, n INT, s STRING", '{"id": "_id", "n": "a.n"}', query)).succeeds()
    before = place.deployment.documents_returned()
    with profiled(place.db) as commands:
        assert hive("SELECT n FROM t WHERE n > 10 AND n < 15").succeeds().rows == ["11", "13"]
        assert place.deployment.documents_returned() - before == 2
    assert [command["projection"] for command in commands if "find" in command] == [{"_id": 1, "a.n": 1}]
    hive("INSERT OVERWRITE TABLE t SELECT * FROM t").fails("OVERWRITE would replace all of it")
    assert len(place.documents()) == 100


@on("server", "dump")
def test_into_overwrite_and_drop(place, hive):
    place.add([{}], "other")
    script = table("n INT", '{"n": "_id"}', kind="") + "SELECT count(*) FROM t; INSERT INTO t VALUES (1), (2);"
    assert hive(script + "INSERT INTO t VALUES (3)", "-Dmpig.mongo.write=replace").succeeds().rows == ["0"]
    hive("INSERT OVERWRITE TABLE t SELECT n * 10 FROM t WHERE n > 1").succeeds()
    hive("INSERT OVERWRITE TABLE t VALUES (5), (5)").fails()
    assert "would be put in place" in hive("INSERT OVERWRITE TABLE t VALUES (6)", "--rehearse").succeeds().stderr
    hive("DESCRIBE FORMATTED t; EXPLAIN INSERT INTO t SELECT * FROM t; DROP TABLE t").succeeds()
    assert place.ids() == [20, 30]


def test_a_uri_in_a_file_and_hcatloader(place, hive, tmp_path):
    place.add([{"a": {"n": 1}}])
    (tmp_path / "mongo.properties").write_text(f"# The login\nmongo.uri = {location(f'{place.name}.out')}\n")
    hive(f"""CREATE EXTERNAL TABLE t (n INT) STORED BY 'com.mongodb.hadoop.hive.MongoStorageHandler'
        WITH SERDEPROPERTIES ('mongo.columns.mapping' = '{{"n": "a.n"}}')
        TBLPROPERTIES ('mongo.properties.path' = '{tmp_path}/mongo.properties')""").succeeds()
    assert "mongodb://" not in (tmp_path / "warehouse/_catalog.json").read_text()
    run = place.run("DUMP (LOAD 't' USING HCatLoader());", "--warehouse", tmp_path / "warehouse")
    assert run.succeeds().rows == ["(1)"]


def test_the_index_of_clicks(server, tmp_path):
    cities = ["Austin\tTexas\tUS", "Zürich\t\\N\tCH", "Austin\tTexas\tUS"]
    lines = [f"10:0{n}\tann\t/home\t{city}\n".encode() for n, city in enumerate(cities)]
    write_files(tmp_path, {f"clicks/year=2012/month=03/day={day}/log": b"".join(lines) for day in (10, 11)})
    options = ["--hivevar", f"CLICKS={tmp_path}/clicks", "--warehouse", tmp_path / "warehouse"]
    for _ in range(2):
        assert not Run(server.uri(), ROOT / "examples/index_clicks.hql", *options).succeeds().stderr
    server.run_tool("mongoimport", "--db=clicks", "--collection=imported", tmp_path / "warehouse/index_json/000000_0")
    expected = [
        {"city": city, "state": state, "country": country, "offsets": offsets, "year": 2012, "month": 3, "day": day}
        | {"bucketname": f"file:{tmp_path.resolve()}/clicks/year=2012/month=03/day={day}/log"}
        for day in (10, 11)
        for city, state, country, offsets in [
            ("Austin", "Texas", "US", [0, len(lines[0] + lines[1])]),
            ("Zürich", None, "CH", [len(lines[0])]),
        ]
    ]
    for name in ["imported", "compact_index"]:
        assert list(server.client.clicks[name].find({}, {"_id": 0}).sort([("day", 1), ("city", 1)])) == expected
