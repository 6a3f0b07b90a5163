"""Reading from a server: what is sent, ranges of record ids, and reads that break off."""

import threading
from datetime import datetime

import pytest
from mongo_support import PASSWORD, Run, free_port, into, load, profiled, wait_for, write_dump

LARGE = 70_000


def fill(collection, count):
    collection.insert_many({"_id": i, "n": i} for i in range(count))


def numbers(run):
    return sorted(int(row.strip("()")) for row in run.succeeds().rows)


def dump_numbers(collection):
    return f"a = {load(collection.full_name, 'n:int')}; DUMP a;"


def copy_numbers(collection, db):
    return f"a = {load(collection.full_name, 'n:int')}; STORE a {into(db.name + '.out')};"


def range_reads(commands):
    return [command for command in commands if "$_startAt" in command]


@pytest.fixture(scope="module")
def large(server):
    fill(server.client.fixed.large, LARGE)
    return server.client.fixed.large


@pytest.fixture
def ranges(server):
    version = server.client.server_info()["versionArray"][:3]
    if version < {(7, 0): [7, 0, 26], (8, 0): [8, 0, 14]}.get(tuple(version[:2]), [8, 2, 1]):
        pytest.skip("this server is always read through one cursor")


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


def test_a_killed_cursor(server, large, db):
    with server.failing(["getMore"], blockConnection=True, blockTimeMS=500):
        run = Run(server.uri(), copy_numbers(large, db), "--threads", "1")
        large.database.command("killCursors", "large", cursors=wait_for(lambda: server.open_cursors(large), "a cursor"))
        run.fails("cannot read", "the cursor was lost")
    assert db.list_collection_names() == []


@pytest.mark.parametrize(("command", "threads"), [("getMore", "1"), ("find", "4")])
def test_a_dropped_connection(server, large, db, ranges, command, threads):
    with server.failing([command], mode={"skip": 3}, closeConnection=True):
        Run(server.uri(), copy_numbers(large, db), "--threads", threads).fails('cannot read "fixed.large"')
    assert db.list_collection_names() == []
    if cursors := server.open_cursors(large):
        large.database.command("killCursors", "large", cursors=cursors)
