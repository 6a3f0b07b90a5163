"""Collections as a cluster's tasks read and write them."""

import datetime
import uuid

import pytest
from bson import Binary, Code, Decimal128, Int64, MaxKey, MinKey, ObjectId, Timestamp
from mongo_support import load, location, operations, write_dump
from support import mpig_output
from task_support import divided_output, split_size, waiting_job

SMALL_SPLITS = "SET mongo.input.split_size 1;"
PADDING = "x" * 5000
COUNT = 1000
START = datetime.datetime(2020, 1, 1)
ID_MAKERS = [
    lambda n: n,
    lambda n: n + 0.5,
    lambda n: Int64(n << 40),
    lambda n: Decimal128(f"{n}.25"),
    lambda n: f"{'$aB'[n % 3]}{n}",
    lambda n: ObjectId(),
    lambda n: START + datetime.timedelta(n),
    lambda n: {"k": n, "in": [n]},
    lambda n: Binary(uuid.uuid4().bytes),
    lambda n: Timestamp(n, 1),
]
LONE_IDS = [MinKey(), MaxKey(), None, True, False, float("nan"), float("-inf"), "", {}, Code("f")]


def fill_mixed(collection):
    ids = LONE_IDS + [ID_MAKERS[n % len(ID_MAKERS)](n) for n in range(len(LONE_IDS), COUNT)]
    collection.insert_many({"_id": id, "n": n, "k": n % 10, "padding": PADDING} for n, id in enumerate(ids))
    return collection


@pytest.fixture(scope="module")
def mixed(server):
    return fill_mixed(server.client.fixed.mixed_ids)


def read(server, collection, condition="n >= 0 OR n IS NULL", settings=SMALL_SPLITS, schema="n:int, k:int"):
    """The sorted numbers, and how many splits they came from."""
    script = f"{settings} a = {load(collection.full_name, schema)}; b = FILTER a BY {condition};"
    stdout, counts = divided_output(script + "c = FOREACH b GENERATE n; STORE c INTO '-';", "--mongo", server.uri())
    return sorted(map(int, stdout.split())), counts[0]


def test_ranges_of_records(server, mixed, ranges):
    with operations(mixed) as reads:
        assert read(server, mixed) == (list(range(COUNT)), 5)
    assert not any("$expr" in str(entry["command"]) for entry in reads)


def test_ranges_of_mixed_ids_keep_the_pushed_filter(server, mixed):
    with operations(mixed) as reads:
        assert read(server, mixed, "k == 3") == (list(range(3, COUNT, 10)), 5)
    ranged = [entry for entry in reads if "$expr" in str(entry["command"])]
    assert sum(entry["nreturned"] for entry in ranged) == COUNT / 10
    assert sum(entry["keysExamined"] for entry in ranged) < COUNT * 1.1


@pytest.mark.parametrize("options", [{}, {"collation": {"locale": "en", "strength": 2}}, {"clusteredIndex": True}])
def test_ranges_of_ids_lose_no_type(server, db, options):
    if "clusteredIndex" in options:
        options = {"clusteredIndex": {"key": {"_id": 1}, "unique": True}}
    collection = fill_mixed(db.create_collection("c", **options))
    settings = SMALL_SPLITS + """SET mongo.input.query '{"n": {"\\$gte": 0}}';"""
    assert read(server, collection, settings=settings) == (list(range(COUNT)), 5)


def test_a_sharded_collection(cluster, db_name):
    collection = cluster.client[db_name].c
    cluster.shard(collection)
    collection.insert_many({"_id": n, "n": n, "padding": PADDING} for n in range(COUNT))
    numbers, count = read(cluster, collection)
    assert numbers == list(range(COUNT)) and count >= 5


def test_an_index_on_dates_is_read_in_ranges_and_any_other_whole(server, db):
    db.c.insert_many({"n": n, "t": START + datetime.timedelta(seconds=n)} for n in range(75_000))
    db.c.create_index("t"), db.c.create_index("n")
    condition = "t < ToDate('2020-01-01T14:30:00Z')"
    assert read(server, db.c, condition, schema="n:int, t:datetime") == (list(range(52_200)), 2)
    assert read(server, db.c, "n < 5") == (list(range(5)), 1)


@pytest.mark.parametrize(
    ("setting", "numbers"),
    [
        ("mongo.input.split.create_input_splits false", range(COUNT)),
        ("mongo.input.limit 7", range(7)),
        ("mongo.input.skip 990", range(990, COUNT)),
    ],
)
def test_settings_that_need_one_cursor(server, mixed, setting, numbers):
    assert read(server, mixed, settings=f"{SMALL_SPLITS} SET {setting};") == (list(numbers), 1)


def test_a_view_is_one_split_and_a_missing_collection_may_be_empty(server, mixed):
    view = mixed.database.create_collection("mixed_view", viewOn=mixed.name)
    assert read(server, view) == (list(range(COUNT)), 1)
    assert read(server, mixed.database.absent, settings="SET mpig.mongo.missing empty;") == ([], 1)


def test_a_worker_reads_only_the_collection_that_the_driver_found(server, db):
    db.c.insert_one({"n": 1})
    script = f"SET mpig.mongo.missing empty; a = {load(db.c.full_name, 'n:int')}; DUMP a;"
    with waiting_job(script, "--mongo", server.uri()) as job:
        db.c.drop()
        assert "is not the collection that the driver found" in job.failing_attempt(0)
        db.c.insert_one({"n": 2})
        assert "is not the collection that the driver found" in job.failing_attempt(0)


def test_dumps_are_cut_and_archives_are_whole(server, mixed, tmp_path):
    write_dump(tmp_path / "dump", mixed.full_name, mixed.find())
    server.run_tool("mongodump", "-d", "fixed", "-c", mixed.name, f"--archive={tmp_path}/nightly", "--gzip")
    script = f"{split_size(1 << 20)} a = {load(mixed.full_name, 'n:int')}; DUMP a;"
    rows = mpig_output("--mongo", server.uri(), "-e", script)
    assert divided_output(script, "--mongo", tmp_path / "dump") == (rows, [5])
    assert divided_output(script, "--mongo", tmp_path / "nightly") == (rows, [1])


INCREMENT = """MongoUpdateStorage('{_id: "\\$k"}', '{\\$inc: {n: "\\$n"}, \\$set: {last: "\\$n"}}')"""


@pytest.mark.parametrize(
    ("setting", "using", "expected"),
    [
        ("", INCREMENT, [{"_id": 0, "n": 112, "last": 6}, {"_id": 1, "n": 9, "last": 5}]),
        ("", "MongoInsertStorage('n')", [{"_id": 0, "n": 100}, *({"_id": n, "k": n % 2} for n in range(1, 7))]),
        ("SET mpig.mongo.write replace;", "MongoInsertStorage('n')", [{"_id": n, "k": n % 2} for n in range(1, 7)]),
    ],
)
def test_only_the_commit_writes_and_only_once(server, db, tmp_path, setting, using, expected):
    (tmp_path / "in").write_text("".join(f"{n % 2}\t{n}\n" for n in range(1, 7)))
    db.c.insert_one({"_id": 0, "n": 100})
    store = f"STORE a INTO '{location(db.c.full_name)}' USING {using};"
    script = f"{setting} {split_size(8)} a = LOAD 'in' AS (k:int, n:int); {store}"
    for is_committed in False, True:
        with waiting_job(script, "--mongo", server.uri(), cwd=tmp_path) as job:
            first, second = job.attempt_all(), job.attempt_all()
            job.commit([first[0], second[1], first[2]]) if is_committed else job.end(first[:2])
            job.attempt(0)
        assert list(db.c.find().sort("_id")) == (expected if is_committed else [{"_id": 0, "n": 100}])
        assert db.list_collection_names() == ["c"]
