"""Inserts, indexes and replacement, on each kind of server and in a dump."""

import json
from datetime import datetime

import bson
import pytest
from mongo_support import PASSWORD, profiled
from write_support import everywhere, on

STORE = "STORE a INTO @out;"
REPLACE = "SET mpig.mongo.write replace;"


def batches_of(size):
    return f"-Dmongo.output.batch.size={size}"


@everywhere
def test_a_new_collection_and_then_an_append(place):
    place.run(place.numbers(range(50)) + STORE, batches_of(7), "--threads", "3").succeeds()
    assert place.ids() == list(range(50))
    place.run(place.numbers(range(50, 70)) + STORE, batches_of(7)).succeeds()
    assert place.ids() == list(range(70))
    assert place.collections() == ["out"]


@on("server", "dump")
def test_two_stores_into_one_new_collection(place):
    store = "STORE a INTO @out USING MongoInsertStorage();"
    place.run(place.numbers([1, 2]) + 2 * store, batches_of(1)).succeeds()
    assert sorted(document["id"] for document in place.documents()) == [1, 1, 2, 2]
    assert place.collections() == ["out"]


@on("server", "dump")
def test_no_rows_make_an_empty_collection(place):
    place.run(place.numbers([]) + STORE).succeeds()
    assert place.collections() == ["out"]


@pytest.mark.parametrize("asking", ["a = ORDER a BY id;", "SET mongo.output.bulk.ordered true;"])
def test_a_new_collection_keeps_an_order_that_is_asked_for(place, asking):
    place.run(place.numbers(range(3000)) + asking + STORE, batches_of(20), "--threads", "4").succeeds()
    assert [document["_id"] for document in place.documents()] == list(range(3000))


def test_the_batch_size(place):
    with profiled(place.db) as commands:
        place.run(place.numbers(range(10)) + STORE, batches_of(3)).succeeds()
    assert sum("insert" in command for command in commands) == 4
    place.run(place.numbers([10]) + STORE, batches_of(0)).fails("mongo.output.batch.size must be at least 1")


def test_a_lone_server_has_the_write_on_disk_unless_the_uri_decides(place):
    def concerns(numbers, options=""):
        with profiled(place.db) as commands:
            place.run(place.numbers(numbers) + STORE, target=place.deployment.uri(options)).succeeds()
        return [command.get("writeConcern") for command in commands if command.get("insert") == "out"]

    place.add([{"_id": 0}])
    assert concerns([1]) == [{"j": True}]
    assert concerns([2], "?journal=false") == [{"j": False}]


@on("server", "dump")
def test_no_using_undoes_a_load_with_no_using(place):
    documents = [{"_id": 1, "tags": ["a", "b"], "at": datetime(2024, 1, 2), "parts": [{"n": 1}], "who": {"name": "x"}}]
    place.add(documents, "in")
    place.run("a = LOAD @in AS (id, tags, at, parts, who);" + STORE).succeeds()
    assert place.documents() == documents
    place.run("a = LOAD @in; a = FOREACH a GENERATE u__id, 7 AS id; STORE a INTO @other;").succeeds()
    assert place.documents("other") == [{"_id": 1, "id": 7}]


@on("server", "dump")
def test_keys_and_values_that_a_driver_or_server_might_change(place):
    documents = [{"_id": 1, "a.b": 1, "c": {"$d": 2, "": 3}}]
    place.add(documents, "in")
    place.run("a = LOAD @in;" + STORE).succeeds()
    assert place.documents() == documents


@on("server", "dump")
def test_mongo_storage_splices_maps_and_writes_every_type(place):
    rows = place.load([(1, "true", "2024-01-02", "[x#1]")], "id:int, flag:boolean, at:datetime, rest:map[int]")
    place.run(rows + "STORE a INTO @out USING com.mongodb.hadoop.pig.MongoStorage;").succeeds()
    assert place.contents() == [{"id": 1, "flag": True, "at": datetime(2024, 1, 2), "x": 1}]


@on("dump")
@pytest.mark.parametrize("storer", ["MongoInsertStorage()", "MongoStorage()", "MongoStorage('update [o]')"])
def test_the_connectors_functions_keep_their_types_through_a_group(place, storer):
    key = bson.ObjectId()
    script = f"""a = FOREACH a GENERATE ToObjectId(hex) AS o, ToBinary('oink') AS b, GenMinKey() AS low,
            GenMaxKey() AS high, ToDBRef(TOMAP('\\$ref', 'pigs', '\\$id', hex)) AS r;
        a = FOREACH (GROUP a BY o) GENERATE FLATTEN(a) AS (o, b, low, high, r);
        STORE a INTO @out USING {storer};"""
    place.run(place.load([key], "hex:chararray") + script).succeeds()
    expected = {"o": key, "b": b"oink", "low": bson.MinKey(), "high": bson.MaxKey(), "r": bson.DBRef("pigs", key)}
    assert place.contents() == [expected]


INDEXED = """STORE a INTO @out USING MongoStorage('{id: 1, a.b: -1}, {unique: true, dropDups: true}',
    '{at: 1}, {expireAfterSeconds: 60, name: "expiry"}', '{other: 1}');"""


def check_indexes(collection):
    indexes = collection.index_information()
    assert sorted(indexes) == ["_id_", "expiry", "id_1_a.b_-1", "other_1"]
    assert indexes["id_1_a.b_-1"]["key"] == [("id", 1), ("a.b", -1)]
    assert indexes["id_1_a.b_-1"]["unique"]
    assert indexes["expiry"]["expireAfterSeconds"] == 60


@on("server", "replica_set", "cluster")
def test_indexes(place):
    place.run(place.numbers([1, 1]) + INDEXED).fails("duplicate key", "nothing was written")
    assert place.collections() == []
    for number in [1, 2]:
        place.run(place.numbers([number]) + INDEXED).succeeds()
    check_indexes(place.db.out)
    clash = "STORE a INTO @out USING MongoStorage('{other: 1}, {unique: true}');"
    place.run(place.numbers([3]) + clash).fails("index", "nothing was written")
    assert place.contents() == [{"id": 1}, {"id": 2}]


@on("dump")
def test_mongorestore_builds_the_indexes_of_a_dump(place, server, db):
    db.out.create_index("other")
    server.run_tool("mongodump", "--db", db.name, "--out", place.target)
    for number in [1, 2]:
        place.run(place.numbers([number]) + INDEXED).succeeds()
    server.run_tool("mongorestore", "--drop", "--dir", place.target)
    check_indexes(db.out)
    assert db.out.count_documents({}) == 2


@on("server", "dump")
def test_replacing_can_be_repeated(place):
    for numbers in [range(30), range(20, 40), []]:
        place.run(place.numbers(numbers) + REPLACE + STORE, batches_of(7)).succeeds()
        assert place.ids() == list(numbers)
    assert place.collections() == ["out"]


@everywhere
def test_a_failed_replacement_leaves_the_old_contents(place):
    place.add([{"_id": 9}])
    place.run(place.numbers([1, 2, 1]) + REPLACE + STORE).fails("duplicate key", "nothing was written")
    assert place.ids() == [9]
    assert place.collections() == ["out"]


@on("server", "replica_set", "cluster")
def test_replacing_keeps_indexes_and_options(place):
    out = place.db.create_collection("out", validator={"_id": {"$gt": 0}}, collation={"locale": "fr"})
    out.create_index("n", unique=True, sparse=True)
    out.create_index("plain", collation={"locale": "simple"})
    before = out.options(), out.index_information()
    place.run(place.numbers([1, 2]) + REPLACE + STORE).succeeds()
    assert (out.options(), out.index_information()) == before
    place.run(place.numbers([3, 0]) + REPLACE + STORE).fails("validation", "nothing was written")
    assert place.ids() == [1, 2]


@pytest.mark.parametrize(
    "options", [{"capped": True, "size": 4096, "max": 2}, {"clusteredIndex": {"key": {"_id": 1}, "unique": True}}]
)
def test_replacing_special_collections(place, options):
    out = place.db.create_collection("out", **options)
    out.create_index([("words", "text")])
    before = out.options(), out.index_information()
    place.run(place.numbers([1, 2, 3]) + REPLACE + STORE, batches_of(1)).succeeds()
    assert (out.options(), out.index_information()) == before
    assert place.ids() == ([2, 3] if "capped" in options else [1, 2, 3])


def test_a_time_series_takes_appends_only(place):
    place.db.create_collection("out", timeseries={"timeField": "at"})
    rows = place.load(["2024-01-02"], "at:datetime")
    place.run(rows + STORE).succeeds()
    place.run(rows + REPLACE + STORE).fails("it is a time series")
    assert place.contents() == [{"at": datetime(2024, 1, 2)}]


@on("cluster")
@pytest.mark.parametrize("count", [100, 100_001], ids=["in a transaction", "staged"])
def test_replacing_keeps_a_collection_sharded(place, count):
    place.deployment.shard(place.db.out)
    place.add([{"_id": -1}])
    place.run(place.numbers(range(count)) + REPLACE + STORE).succeeds()
    assert (place.db.out.count_documents({"_id": {"$gte": 0}}), place.db.out.find_one(-1)) == (count, None)
    shards = place.db.command("collStats", "out")["shards"]
    assert [shards[name]["count"] > 0 for name in ["s0", "s1"]] == [True, True]
    assert place.collections() == ["out"]


@on("cluster")
def test_replacing_never_loses_zones(place):
    admin = place.deployment.client.admin
    admin.command("shardCollection", place.db.out.full_name, key={"_id": 1})
    admin.command("addShardToZone", "s0", zone="near")
    admin.command("updateZoneKeyRange", place.db.out.full_name, min={"_id": 0}, max={"_id": 9}, zone="near")
    place.run(place.numbers(range(100_001)) + REPLACE + STORE).fails("its zones would be lost", "nothing was written")
    assert place.collections() == ["out"]


@on("dump")
def test_the_write_mode_is_that_where_the_store_stands(place):
    place.add([{"_id": 9}])
    place.add([{"_id": 9}], "other")
    place.run(place.numbers([1]) + STORE + REPLACE + "STORE a INTO @other;").succeeds()
    assert (place.ids(), place.ids("other")) == ([1, 9], [1])


@on("server", "dump")
def test_a_collection_is_replaced_by_what_is_computed_from_it(place):
    place.add({"_id": n} for n in range(500))
    script = "a = LOAD @out AS (id:int); a = FOREACH a GENERATE id + 1 AS id;" + REPLACE + STORE
    place.run(script, batches_of(100)).succeeds()
    assert place.ids() == list(range(1, 501))


def test_a_row_of_exactly_16_mb_is_stored(place):
    length = (16 << 20) - len(bson.encode({"_id": bson.ObjectId(), "text": ""}))
    place.run(place.load(["small", "x" * length], "text:chararray") + STORE).succeeds()
    assert sorted(len(document["text"]) for document in place.documents()) == [5, length]


def test_unacknowledged_writes_and_views_are_refused(place):
    place.db.command("create", "other", viewOn="out", pipeline=[])
    place.run(place.numbers([1]) + STORE, target=place.deployment.uri("?w=0")).fails("w=0")
    place.run(place.numbers([1]) + "STORE a INTO @other;").fails("it is a view")
    assert "out" not in place.collections()


def as_user(place, roles):
    place.db.command("createUser", "user", pwd=PASSWORD, roles=roles, mechanisms=["SCRAM-SHA-1"])
    return place.deployment.uri(place.name, user="user")


def test_the_read_write_role_is_enough(place):
    uri = as_user(place, ["readWrite"])
    place.run(place.numbers([1]) + INDEXED, target=uri).succeeds()
    place.run(place.numbers([2]) + REPLACE + STORE, target=uri).succeeds()
    assert place.ids() == [2]
    check_indexes(place.db.out)


def test_a_user_who_may_only_insert_into_the_target(place):
    insert = {"resource": {"db": place.name, "collection": "out"}, "actions": ["insert"]}
    place.db.command("createRole", "inserter", privileges=[insert], roles=[])
    uri, rows = as_user(place, ["inserter"]), place.numbers([1, 2])
    place.run(rows + STORE, target=uri).succeeds()
    place.run(rows + "STORE a INTO @other;", target=uri).fails("not authorized", "0 of 2")
    place.run(rows + REPLACE + STORE, target=uri).fails("cannot replace")
    assert place.ids() == [1, 2]
    assert place.collections() == ["out"]


def test_an_index_that_exists_under_another_name_is_left_alone(place):
    place.db.out.create_index("id", name="mine")
    place.run(place.numbers([1]) + "STORE a INTO @out USING MongoStorage('{id: 1}', '{n: 1}');").succeeds()
    assert sorted(place.db.out.index_information()) == ["_id_", "mine", "n_1"]


@on("dump")
def test_the_indexes_of_a_dump_are_left_alone(place):
    for indexes in ["'{a: 1}, {unique: true}', '{b: 1}, {name: \"mine\"}'", "'{a: 1}', '{b: 1.0}', '{b: -1}'"]:
        place.run(place.numbers([1]) + f"STORE a INTO @out USING MongoStorage({indexes});").succeeds()
    listed = json.loads((place.target / place.name / "out.metadata.json").read_text())["indexes"]
    assert [(index["name"], "unique" in index) for index in listed] == [("a_1", True), ("mine", False), ("b_-1", False)]
