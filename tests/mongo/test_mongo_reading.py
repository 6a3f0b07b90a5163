"""Reading from a server: what is sent, ranges of record ids, and reads that break off."""

import subprocess
import threading
from datetime import datetime, timedelta

import pymongo
import pytest
from mongo_support import PASSWORD, Run, Server, into, load, location, operations, profile, profiled, write_dump
from numbered import LARGE, copy_numbers, dump_numbers, fill, numbers
from support import free_port, tool, wait_for


def range_reads(commands):
    return [command for command in commands if "$_startAt" in command]


@pytest.fixture
def copy_of_large(large, db):
    large.aggregate([{"$out": {"db": db.name, "coll": "large"}}])
    return db.large


@pytest.mark.parametrize("threads", ["2", "8"])
def test_a_large_collection_is_read_in_ranges(server, large, ranges, threads):
    with profiled(large.database) as commands:
        assert numbers(Run(server.uri(), dump_numbers(large), "--threads", threads)) == list(range(LARGE))
    assert len({str(read["lsid"]) for read in range_reads(commands)}) > 1


@pytest.mark.parametrize("options", [["--threads", "1"], ["-Dmongo.input.split.create_input_splits=false"]])
def test_one_cursor_keeps_the_order(server, large, options):
    with profiled(large.database) as commands:
        rows = Run(server.uri(), dump_numbers(large), *options).succeeds().rows
    assert rows == [f"({i})" for i in range(LARGE)]
    assert not range_reads(commands)


def test_ranges_are_exact_around_deleted_stretches(server, copy_of_large, ranges):
    stretches = [(0, 10), (3_000, 9_500), (9_501, 9_600), (20_000, 45_000), (60_000, LARGE - 1)]
    gone = [{"n": {"$gte": low, "$lt": high}} for low, high in stretches]
    copy_of_large.delete_many({"$or": [*gone, {"n": {"$mod": [7, 3]}}]})
    expected = sorted(copy_of_large.distinct("n"))
    for threads in ["2", "3", "4"]:
        with profiled(copy_of_large.database) as commands:
            assert numbers(Run(server.uri(), dump_numbers(copy_of_large), "--threads", threads)) == expected
        assert len(range_reads(commands)) > 4


def test_ranges_are_exact_under_inserts_and_deletes(server, copy_of_large, ranges):
    deleted, inserted, stop = set(), set(), threading.Event()

    def churn():
        for step in range(1, 500):
            victims = {(step * 7919 + i) % LARGE for i in range(40)} | {LARGE - step}
            deleted.update(victims)
            copy_of_large.delete_many({"_id": {"$in": list(victims)}})
            inserted.add(LARGE + step)
            copy_of_large.insert_one({"n": LARGE + step})
            if stop.is_set():
                break

    writer = threading.Thread(target=churn)
    with server.failing(["find"], blockConnection=True, blockTimeMS=10):
        writer.start()
        try:
            read = numbers(Run(server.uri(), dump_numbers(copy_of_large), "--threads", "4"))
        finally:
            stop.set()
            writer.join()
    assert len(inserted) > 1
    assert len(read) == len(set(read))
    assert set(range(LARGE)) - deleted <= set(read) <= set(range(LARGE)) | inserted


def test_a_server_that_refuses_ranges_is_read_through_one_cursor(server, large):
    with server.failing(["find"], mode={"times": 1}, errorCode=2):
        assert numbers(Run(server.uri(), dump_numbers(large), "--threads", "2")) == list(range(LARGE))


def test_a_collection_replaced_between_ranges_fails(server, copy_of_large, db, ranges):
    fill(db.other, 10)
    with server.failing(["find"], blockConnection=True, blockTimeMS=200):
        db.command("profile", 2)
        run = Run(server.uri(), copy_numbers(copy_of_large, db), "--threads", "2")
        wait_for(lambda: db.system.profile.find_one({"appName": "mpig", "nreturned": {"$gt": 1}}), "a batch")
        db.other.rename("large", dropTarget=True)
        run.fails("cannot read")
    assert "out" not in db.list_collection_names()


def test_a_long_range_of_indexed_dates_is_read_in_parts(server, db, ranges):
    start = datetime(2024, 1, 1)
    odd = ["2024-06-01", 1717200000000, "never", None]
    db.log.insert_many({"n": n, "at": start + timedelta(seconds=n // 3)} for n in range(-40_000, 54_000))
    db.log.insert_many({"n": n, "at": at} for n, at in enumerate(odd, 54_000))
    rows = f"a = {load(db.log.full_name, 'n:int, at:datetime')};"
    script = rows + "b = FILTER a BY at >= ToDate('2024-01-01'); c = FOREACH b GENERATE n; DUMP c;"

    def count_cursors():
        with profiled(db) as commands:
            assert numbers(Run(server.uri(), script, "--threads", "2")) == list(range(54_002))
        return sum("filter" in command and "batchSize" in command for command in commands)

    assert count_cursors() == 1
    db.log.create_index([("at", -1)])
    assert count_cursors() == 2
    with server.failing(["getMore"], {"times": 1}, errorCode=43):
        Run(server.uri(), script, "--threads", "2").fails("the cursor was lost")
    assert not server.open_cursors(db.log)
    db.log.insert_one({"n": -1, "at": [start, start + timedelta(hours=4)]})
    assert count_cursors() == 1


def test_views_capped_clustered_and_time_series_collections(server, db):
    db.create_collection("capped", capped=True, size=1 << 20)
    db.command("create", "clustered", clusteredIndex={"key": {"_id": 1}, "unique": True})
    db.command("create", "series", timeseries={"timeField": "at"})
    db.command("create", "view", viewOn="capped", pipeline=[])
    for name in ["capped", "clustered", "series"]:
        db[name].insert_many({"n": i, "at": datetime(2024, 1, 1)} for i in range(1500))
    for name in ["capped", "clustered", "series", "view"]:
        assert numbers(Run(server.uri(), dump_numbers(db[name]), "--threads", "2")) == list(range(1500))


def test_a_user_who_may_only_find(server, large, db):
    find = {"resource": {"db": "fixed", "collection": "large"}, "actions": ["find"]}
    server.client.admin.command("createRole", "finder", privileges=[find], roles=[])
    server.client.admin.command("createUser", "finder", pwd=PASSWORD, roles=["finder"])
    assert numbers(Run(server.uri(user="finder"), dump_numbers(large), "--threads", "2")) == list(range(LARGE))


def test_a_user_of_the_locations_own_database(server, db):
    fill(db["a.b c"], 3)
    db.command("createUser", "reader", pwd=PASSWORD, roles=["read"])
    own = server.uri(f"{db.name}.a.b%20c?compressors=zlib", user="reader")
    assert numbers(Run(None, f"a = LOAD '{own}' USING MongoLoader('n'); DUMP a;")) == [0, 1, 2]
    assert numbers(Run(server.uri(user="reader"), dump_numbers(db["a.b c"]))) == [0, 1, 2]


def test_query_settings(server, large, tmp_path):
    settings = ["query={n: {$gte: 10, '$lt': 20}}", "sort={n: -1}", "skip=2", "limit=3"]
    options = [f"-Dmongo.input.{setting}" for setting in settings]
    assert Run(server.uri(), dump_numbers(large), *options).succeeds().rows == ["(17)", "(16)", "(15)"]
    Run(server.uri(), dump_numbers(large), "-Dmongo.input.query={n:1} {n:2}").fails("mongo.input.query")
    write_dump(tmp_path, large.full_name, [{"n": 1}])
    Run(tmp_path, dump_numbers(large), options[0]).fails("mongo.input.query needs a server")


def test_a_read_that_stops_early_leaves_no_cursor(server, large):
    script = f"a = {load(large.full_name, 'n:int')}; b = FILTER a BY n % 2 == 1; c = LIMIT b 2; DUMP c;"
    assert Run(server.uri(), script, "--threads", "1").succeeds().rows == ["(1)", "(3)"]
    assert server.open_cursors(large) == []


def test_a_warning_names_the_document(server, db):
    db.c.insert_many([{"_id": 1, "n": 1}, {"_id": "two", "n": "x"}, {"_id": 3}, {"_id": 4, "n": "y"}])
    run = Run(server.uri(), dump_numbers(db.c)).succeeds()
    assert run.rows == ["(1)", "()", "()", "()"]
    assert f'"n" is not an int in 2 rows, and became null; first "x" at _id "two" in {db.name}.c' in run.stderr
    assert f'"n" is missing in 1 row, and became null; first at _id 3 in {db.name}.c' in run.stderr


def test_explain_shows_the_query_and_contacts_no_server(tmp_path):
    script = f"a = {load('d.c', 'id, x, y', 'id')}; b = FOREACH a GENERATE y; EXPLAIN b;"
    query = 'db.getSiblingDB("d").getCollection("c").find({}, { "_id" : 1, "y" : 1 })'
    assert query in Run(f"mongodb://u:{PASSWORD}@127.0.0.1:{free_port()}", script).succeeds().stdout
    assert f"dump file {tmp_path}/d/c.bson" in Run(tmp_path, script).succeeds().stdout


def test_a_missing_collection(server, db):
    fill(db.events, 1)
    Run(server.uri(), copy_numbers(db.evnets, db)).fails("does not exist", 'did you mean "events"?')
    assert db.list_collection_names() == ["events"]
    assert numbers(Run(server.uri(), dump_numbers(db.evnets), "-Dmpig.mongo.missing=empty")) == []


def test_an_unreachable_server():
    hosts = f"127.0.0.1:{free_port()}"
    script = f"a = {load('d.c')}; STORE a {into('d.out')};"
    Run(f"mongodb://u:{PASSWORD}@{hosts}", script).fails(f"cannot connect to MongoDB at {hosts}", "refused")


def test_a_wrong_password_or_none(server, large, db):
    Run(server.uri(password=PASSWORD + "x"), copy_numbers(large, db)).fails("cannot log in", '"root"')
    Run(f"mongodb://127.0.0.1:{server.port}", copy_numbers(large, db)).fails("requires authentication")
    assert db.list_collection_names() == []


@pytest.mark.parametrize("password", ["a@{}", "{}/x.y", "1/x.{}", "{}?x", "{}%zz", "a:{}"])
def test_a_password_that_is_not_escaped_is_not_shown(password):
    uri = f"mongodb://u:{password.format(PASSWORD)}@127.0.0.1:{free_port()}"
    Run(uri, f"a = {load('d.c')}; DUMP a;").fails("%")
    Run(None, f"a = LOAD '{uri}/d.c' USING MongoLoader(); DUMP a;").fails("%")


def test_split_size(server, large, db, ranges):
    db.wide.insert_many({"_id": i, "n": i, "text": "x" * 1000} for i in range(3500))
    with profiled(db) as commands:
        run = Run(server.uri(), dump_numbers(db.wide), "--threads", "2", "-Dmongo.input.split_size=1")
        assert numbers(run) == list(range(3500))
    size = (1 << 20) // db.command("collStats", "wide")["avgObjSize"] + 1
    assert {size * part for part in range(1, 4)} <= {read["$_startAt"]["$recordId"] for read in range_reads(commands)}
    with profiled(large.database) as commands:
        run = Run(server.uri(), dump_numbers(large), "--threads", "2", "-Dmongo.input.split_size=8")
        assert len(numbers(run)) == LARGE
    assert not range_reads(commands)


def test_a_filter_that_keeps_most_documents_is_left_out_of_a_large_read(server, large, ranges):
    for condition, count, is_sent in [
        ("n < 10", 10, True),
        ("n < 35000", 35_000, True),
        ("n >= 10", LARGE - 10, False),
    ]:
        script = f"a = {load(large.full_name, 'n:int')}; b = FILTER a BY {condition}; DUMP b;"
        with operations(large) as reads:
            assert len(numbers(Run(server.uri(), script, "--threads", "2"))) == count
        assert any("filter" in read["command"] for read in reads) == is_sent


def test_a_cap_gives_small_batches_and_no_search_without_an_index(server, db):
    fill(db.c, 300)
    script = f"SET mpig.mongo.max_docs_per_second 2000; a = {load(db.c.full_name, 'id:int, n:int', 'id')};"
    for field, fetched in [("id", 50), ("n", 300)]:
        with operations(db.c) as reads:
            assert len(Run(server.uri(), f"{script} b = FILTER a BY {field} < 50; DUMP b;").succeeds().rows) == 50
        assert sum(read["nreturned"] for read in reads) == fetched
        assert max(read["docsExamined"] for read in reads) == 20


def test_fields_bounds_and_notimeout(server, db):
    db.c.insert_many({"_id": i, "n": -i, "m": 1} for i in range(10))
    db.c.create_index("n")

    def rows(*settings):
        options = [f"-Dmongo.input.{setting}" for setting in settings]
        return Run(server.uri(), f"a = {load(db.c.full_name, 'n, m')}; DUMP a;", *options).succeeds().rows

    assert rows("fields={m: 0}", "limit=1") == ["(0,)"]
    assert rows("split.split_key_min={_id: 3}", "split.split_key_max={_id: 5}") == ["(-3,1)", "(-4,1)"]
    assert rows("split.split_key_max={n: -8}", "split.split_key_pattern={n: 1}") == ["(-9,1)"]
    with operations(db.c) as reads:
        assert len(rows("notimeout=true", "lazy_bson=true", "split.use_range_queries=true")) == 10
    assert reads[-1]["command"]["noCursorTimeout"]


def test_the_last_query_counts_and_is_warned_of(server, db):
    fill(db.c, 3)
    source = load(db.c.full_name, "n:int")
    script = f"SET mongo.input.query '{{n: 1}}'; a = {source}; SET mongo.input.query '{{n: 2}}'; DUMP a;"
    run = Run(server.uri(), script)
    assert numbers(run) == [2]
    assert "mongo.input.query was set again after this LOAD" in run.stderr


def test_credentials_from_the_auth_uri(server, db):
    fill(db.c, 3)
    script = f"a = LOAD 'mongodb://{server.hosts}/{db.c.full_name}' USING MongoLoader('n');"
    assert numbers(Run(None, f"{script} SET mongo.auth.uri '{server.uri('admin')}'; DUMP a;")) == [0, 1, 2]
    wrong = server.uri("admin", password=PASSWORD + "x")
    Run(None, f"SET mongo.auth.uri '{wrong}'; {script} DUMP a;").fails("cannot log in")
    Run(None, f"{script} DUMP a;", "-Dmongo.auth.uri=root").fails("mongo.auth.uri must start with")


def test_the_read_role_is_enough_for_ranges_and_indexes(server, large, ranges):
    large.database.command("createUser", "analyst", pwd=PASSWORD, roles=["read"])
    uri = server.uri(user="analyst")
    with profile(large.database) as entries:
        run = Run(uri, dump_numbers(large), "--threads", "2", "-Dmongo.input.split_size=1")
        assert numbers(run) == list(range(LARGE))
        script = f"a = {load(large.full_name, 'id:chararray', 'id')}; b = FILTER a BY id > 'x'; DUMP b;"
        assert Run(uri, script).succeeds().rows == []
    assert range_reads(entry["command"] for entry in entries)
    assert not [entry for entry in entries if "errCode" in entry]
    assert entries[-1]["docsExamined"] == 0


@pytest.mark.parametrize("compressor", ["snappy", "zlib", "zstd"])
def test_compression(server, large, compressor):
    def compressed():
        return server.client.admin.command("serverStatus")["network"]["compression"][compressor]["compressor"][
            "bytesIn"
        ]

    before = compressed()
    assert len(numbers(Run(server.uri(f"?compressors={compressor}"), dump_numbers(large)))) == LARGE
    assert compressed() - before > 20 * LARGE


def test_tls(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = [tool("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
    command += ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    key.write_text(key.read_text() + certificate.read_text())
    options = ["--tlsMode", "requireTLS", "--tlsCertificateKeyFile", key, "--tlsCAFile", certificate]
    server = Server(tmp_path / "server", *options, "--tlsAllowConnectionsWithoutCertificates")
    try:
        server.connect(tls=True, tlsCAFile=str(certificate))
        fill(server.client.d.c, 3)
        script = dump_numbers(server.client.d.c)
        assert numbers(Run(f"mongodb://{server.hosts}/?tls=true&tlsCAFile={certificate}", script)) == [0, 1, 2]
        Run(f"mongodb://{server.hosts}/?tls=true", script).fails("cannot connect", "certificate")
        Run(f"mongodb://{server.hosts}", script).fails("cannot connect")
    finally:
        server.stop()


def test_a_seed_list_location_is_understood_without_a_lookup():
    source = f"LOAD 'mongodb+srv://u:{PASSWORD}@db.example.invalid/d.c.e?w=1'"
    plan = Run(None, f"a = {source}; EXPLAIN a;").succeeds().stdout
    assert "sends to db.example.invalid:" in plan
    assert 'db.getSiblingDB("d").getCollection("c.e")' in plan


def test_the_read_preference_picks_the_member(replica_set, db_name):
    collection = replica_set.client[db_name].get_collection("c", write_concern=pymongo.WriteConcern(w=2))
    fill(collection, 1500)
    for preference, member in [("secondary", replica_set.secondary), ("primary", replica_set.primary)]:
        before = member.documents_returned()
        run = Run(replica_set.uri(f"?readPreference={preference}"), dump_numbers(collection), "--threads", "1")
        assert numbers(run) == list(range(1500))
        assert member.documents_returned() - before >= 1500


def test_a_cluster_gives_each_document_once(cluster, db_name):
    """A copy of some documents is planted on the wrong shard, as a moved chunk leaves them."""
    collection = cluster.client[db_name].c
    cluster.shard(collection)
    fill(collection, 3000)
    first, second = (shard.client[db_name].c for shard in cluster.shards.values())
    second.insert_many(first.find().limit(50))
    assert numbers(Run(cluster.uri("?readConcernLevel=available"), dump_numbers(collection))) == list(range(3000))
    collection.create_index("n")
    script = f"a = LOAD '{location(collection.full_name)}' AS (n:chararray); b = FILTER a BY n >= '998'; DUMP b;"
    assert numbers(Run(cluster.uri(), script)) == [998, 999]
    script = f"a = {load(collection.full_name, 'n:int')}; b = LIMIT (FILTER a BY n % 2 == 1) 2; DUMP b;"
    assert len(numbers(Run(cluster.uri(), script))) == 2
    assert cluster.open_cursors(collection) == []
