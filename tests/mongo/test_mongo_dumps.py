"""A mongodump folder in place of a server."""

import pytest
from mongo_support import PASSWORD, Run, into, load, read_dump, write_dump

COPY = f"a = {load('d.c', 'n:int')}; STORE a {into('d.out')};"


def files(folder):
    return sorted(path.name for path in (folder / "d").iterdir())


@pytest.mark.parametrize("options", [[], ["--gzip"]])
def test_names_are_escaped_as_mongodump_escapes_them(server, db, tmp_path, options):
    name = "a.b c/é+~_-*"
    db[name].insert_one({"n": 1})
    server.run_tool("mongodump", "--db", db.name, "--out", tmp_path, *options)
    script = f"a = {load(db[name].full_name.replace('/', '%2F'), 'n')}; DUMP a;"
    assert Run(tmp_path, script).succeeds().rows == ["(1)"]


def test_a_view_is_not_read_as_empty(server, db, tmp_path):
    db.c.insert_one({"n": 1})
    db.command("create", "view", viewOn="c", pipeline=[])
    server.run_tool("mongodump", "--db", db.name, "--out", tmp_path)
    Run(tmp_path, f"a = {load(db.view.full_name)}; DUMP a;", "-Dmpig.mongo.missing=empty").fails("only the metadata")


def test_order_is_kept_across_blocks(tmp_path):
    write_dump(tmp_path, "d.c", ({"pad": "x" * (i % 300), "n": i} for i in range(40_000)))
    Run(tmp_path, COPY, "--threads", "4").succeeds()
    stored = read_dump(tmp_path, "d.out")
    assert [document["n"] for document in stored] == list(range(40_000))
    assert len({document["_id"] for document in stored}) == 40_000


def test_runs_at_once_all_append_and_keep_the_permissions(tmp_path):
    write_dump(tmp_path, "d.c", [{"n": 1}])
    out = write_dump(tmp_path, "d.out", [{"n": 0}])
    out.chmod(0o640)
    for run in [Run(tmp_path, COPY) for _ in range(6)]:
        run.succeeds()
    assert [document["n"] for document in read_dump(tmp_path, "d.out")] == [0] + 6 * [1]
    assert out.stat().st_mode & 0o777 == 0o640
    assert files(tmp_path) == ["c.bson", "out.bson", "out.metadata.json"]


def test_a_load_sees_an_earlier_store(tmp_path):
    write_dump(tmp_path, "d.c", [{"n": 1}])
    assert Run(tmp_path, COPY + f"b = {load('d.out', 'n')}; DUMP b;").succeeds().rows == ["(1)"]


@pytest.mark.parametrize("missing", [1, 6, 11])
def test_a_cut_off_dump(tmp_path, missing):
    path = write_dump(tmp_path, "d.c", ({"n": i} for i in range(100)))
    path.write_bytes(path.read_bytes()[:-missing])
    Run(tmp_path, COPY).fails(str(path), "cut off", "1188")
    assert files(tmp_path) == ["c.bson"]


@pytest.mark.parametrize(("offset", "byte"), [(0, 0), (3, 0xFF), (4, 0x55), (4, 0x12), (11, 1)])
def test_a_corrupt_dump(tmp_path, offset, byte):
    path = write_dump(tmp_path, "d.c", ({"n": i} for i in range(100)))
    contents = bytearray(path.read_bytes())
    contents[600 + offset] = byte
    path.write_bytes(contents)
    Run(tmp_path, COPY).fails(str(path), "damaged", "600")
    assert files(tmp_path) == ["c.bson"]


def test_nothing_is_appended_to_a_cut_off_file(tmp_path):
    whole = write_dump(tmp_path, "d.c", [{"n": 1}]).read_bytes()
    (tmp_path / "d" / "out.bson").write_bytes(whole[:-1])
    Run(tmp_path, COPY).fails("out.bson", "cut off")
    assert (tmp_path / "d" / "out.bson").read_bytes() == whole[:-1]
    assert files(tmp_path) == ["c.bson", "out.bson"]


def test_missing_names_get_suggestions(tmp_path):
    write_dump(tmp_path, "sales.orders", [])
    Run(tmp_path, f"a = {load('sales.order')}; DUMP a;").fails("does not exist", 'did you mean "orders"?')
    Run(tmp_path, f"a = {load('Sales.orders')}; DUMP a;").fails("does not exist", 'did you mean "sales"?')
    Run(tmp_path / "nowhere", f"a = {load('sales.orders')}; DUMP a;").fails("nowhere", "does not exist")
    assert Run(tmp_path, f"a = {load('sales.orders')}; DUMP a;").succeeds().rows == []


def test_a_warning_gives_the_offset_and_strict_makes_it_an_error(tmp_path):
    path = write_dump(tmp_path, "d.c", [{"n": 1}, {"n": None}, {"m": 2}])
    Run(tmp_path, COPY, "--strict").fails('"n" is missing', f"byte 20 of {path}")
    assert files(tmp_path) == ["c.bson"]
    warning = f'"n" is missing in 1 row, and became null; first at byte 20 of {path}'
    assert warning in Run(tmp_path, COPY).succeeds().stderr


def test_a_store_does_not_hide_the_exports_beside_its_database(tmp_path):
    (tmp_path / "c.json").write_text('{"n":1}')
    for _ in range(2):
        Run(tmp_path, COPY).succeeds()
    assert [document["n"] for document in read_dump(tmp_path, "d.out")] == [1, 1]


@pytest.mark.parametrize("target", ["server.invalid:27017", f"me:{PASSWORD}@server.invalid/db"])
def test_a_server_with_no_scheme_is_not_taken_for_a_folder(tmp_path, monkeypatch, target):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows").write_text("1\n")
    Run(target, f"a = LOAD 'rows' AS (n:int); STORE a {into('db.out')};").fails("must start with mongodb://")
    assert [path.name for path in tmp_path.iterdir()] == ["rows"]


@pytest.mark.parametrize("start", ["mongodb:/", "mongodb//", "mongodb+srv:/", "MongoDB://"])
def test_a_mistyped_scheme_shows_no_password(tmp_path, start):
    Run(tmp_path, f"a = LOAD '{start}me:{PASSWORD}@server.invalid/db.in'; DUMP a;").fails("me:***@")


def test_a_file_loader_on_a_collection_shows_no_part_of_a_password(tmp_path):
    script = f"a = LOAD 'mongodb://me:{PASSWORD},x@server.invalid/db.in' USING PigStorage(); DUMP a;"
    Run(tmp_path, script).fails("MongoLoader")


def test_a_loader_with_its_arguments_swapped_is_refused(tmp_path):
    write_dump(tmp_path, "db.in", [{"_id": 1, "n": 2}])
    Run(tmp_path, f"a = {load('db.in', 'id', 'id, n')}; DUMP a;").fails("where the name for _id belongs")
