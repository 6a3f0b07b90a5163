"""Backups in every form that mongodump and mongoexport write, and Extended JSON that mongoimport reads."""

import gzip
import json
import random
import struct
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import bson
import pytest
from bson import Binary, Code, DBRef, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp
from bson.raw_bson import RawBSONDocument
from mongo_support import Run, into, load, location, write_dump
from remote_support import Mpig, WebHdfs, WebServer
from support import mpig_output

DATE = datetime(2020, 1, 2, 3, 4, 5, 60000)
OID = ObjectId("5f5e10000102030405060708")
VALUES = [
    *[1, -(2**31), Int64(1), Int64(2**63 - 1), 1.0, -0.0, 0.1, 1e21, 5e-324, 1.2345678901234568e17],
    *[float("nan"), float("-inf"), Decimal128("1.50"), Decimal128("-1E+6144"), Decimal128("NaN"), True, None],
    *["", 'é😀 "\\/\t\0\u2028 }\n{', OID, DATE, datetime(1960, 1, 1), datetime(9999, 12, 31), Timestamp(2**31, 2)],
    *[b"", b"a", b"\xff\xfe", Binary(b"abc", 128), Binary(b"old", 2), Binary(bytes(range(16)), 3)],
    *[Binary(bytes(range(16)), 4), Regex("a/b", "im"), Code("f()"), Code("f(x)", {"x": DATE}), MinKey(), MaxKey()],
    *[[], {}, [1, [DATE, {"a": []}], None], {"": 1, "a.b": {"é\n": OID}}, DBRef("c", OID), {"$type": "x", "n": 1}],
]
# Those that Python has no class for: undefined, a symbol, a DBPointer, and a date beyond the year 9999.
RAW_VALUES = [(6, b""), (14, b"\2\0\0\0s\0"), (12, b"\4\0\0\0d.c\0" + OID.binary), (9, struct.pack("<q", 2**53))]
TERMINATOR = b"\xff\xff\xff\xff"
ORDERS = 6000

# Each form: the tool's arguments, the target for --mongo, and a location of the orders.
EXPORT = ["mongoexport", "--collection={collection}", "--out={folder}/{collection}.json"]
FORMS = {
    "folder": (["mongodump", "--out={folder}"], "", "backed/orders.bson"),
    "gzipped folder": (["mongodump", "--out={folder}", "--gzip"], "", "backed/orders.*"),
    "archive": (["mongodump", "--archive={folder}/a.archive"], "a.archive", "a.archive#backed.orders"),
    "gzipped archive": (["mongodump", "--archive={folder}/nightly", "--gzip"], "nightly", "nightly#backed.orders"),
    "lines": (EXPORT, "", "orders.json"),
    "canonical array": ([*EXPORT, "--jsonArray", "--jsonFormat=canonical"], "", "orders.json"),
    "pretty array": ([*EXPORT, "--jsonArray", "--pretty"], "", "orders.json"),
    "canonical pretty": ([*EXPORT, "--pretty", "--jsonFormat=canonical"], "", "orders.json"),
}


def typed_documents():
    documents = [bson.encode({"_id": i, "v": value}) for i, value in enumerate(VALUES)]
    for kind, value in RAW_VALUES:
        body = bson.encode({"_id": len(documents)})[4:-1] + bytes([kind]) + b"v\0" + value + b"\0"
        documents.append(struct.pack("<i", len(body) + 4) + body)
    return documents


def raw_documents(collection):
    options = bson.CodecOptions(RawBSONDocument)
    return [document.raw for document in collection.with_options(options).find().sort("_id")]


@pytest.fixture(scope="module")
def backed(server):
    db, rng = server.client.backed, random.Random(1)
    db.types.insert_many([RawBSONDocument(document) for document in typed_documents()])
    db.orders.insert_many(
        {"_id": i, "at": DATE + timedelta(hours=i), "note": '},{"\\' * rng.randrange(30), "parts": [{"n": i / 8}]}
        for i in range(ORDERS)
    )
    db.create_collection("empty")
    db.command("create", "view", viewOn="orders", pipeline=[])
    db.command("create", "series", timeseries={"timeField": "at"})
    db.series.insert_one({"at": DATE})
    return db


@pytest.fixture(scope="module")
def backups(server, backed, tmp_path_factory):
    folders = {form: tmp_path_factory.mktemp("backup") for form in FORMS}
    commands = {
        (tool, "--db=backed", *(word.format(folder=folders[form], collection=name) for word in arguments))
        for form, ((tool, *arguments), _, _) in FORMS.items()
        for name in ("types", "orders", "empty")
    }
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda command: server.run_tool(*command), commands))
    return folders


def printed(*arguments, stdin=None):
    return mpig_output(*arguments, input=stdin, encoding=None)


@pytest.fixture(scope="module")
def live_rows(server, backed):
    schema = "id:int, at:datetime, note:chararray, parts:{(n:double)}"
    script = f"""a = {load("backed.orders", schema, "id")}; DUMP a;  b = {load("backed.types")}; DUMP b;
                 c = LOAD '{location("backed.types")}' AS (v); DUMP c;  d = {load("backed.empty")}; DUMP d;"""
    return script, printed("--mongo", server.uri(), "--threads", "1", "-e", script)


def copied(tmp_path, source, *options):
    """The BSON that `source`, a LOAD, gives."""
    Run(None, f"a = {source}; STORE a INTO '{tmp_path}/copy' USING BSONStorage();", *options).succeeds()
    return (tmp_path / "copy/part-m-00000.bson").read_bytes()


@pytest.mark.parametrize("form", FORMS)
def test_a_backup_gives_the_rows_of_the_server(backups, live_rows, form):
    script, rows = live_rows
    assert printed("--mongo", backups[form] / FORMS[form][1], "--threads", "3", "-e", script) == rows


@pytest.mark.parametrize("form", FORMS)
def test_a_backup_as_a_location(backed, backups, tmp_path, form):
    source = f"LOAD '{backups[form]}/{FORMS[form][2]}' USING BSONLoader()"
    assert copied(tmp_path, source, "--threads", "3") == b"".join(raw_documents(backed.orders))


@pytest.mark.parametrize("form", ["folder", "gzipped folder", "gzipped archive", "pretty array"])
def test_a_remote_backup(backups, live_rows, tmp_path, form):
    (script, rows), (_, target, orders) = live_rows, FORMS[form]
    count = "a = LOAD '{}' USING BSONLoader(); b = FOREACH (GROUP a ALL) GENERATE COUNT_STAR(a); DUMP b;"
    with WebHdfs(backups[form]) as hdfs, WebServer(backups[form]) as web:
        mpig = Mpig(tmp_path, web.url)
        assert mpig(script, "--mongo", f"{hdfs.location}/{target}") == rows
        assert mpig(count.format(f"{hdfs.location}/{orders}")) == b"(%d)\n" % ORDERS
        file, mark, member = orders.replace("*", "bson.gz").partition("#")
        assert mpig(count.format(f"{web.url}/{file}?signed=a.b{mark}{member}")) == b"(%d)\n" % ORDERS
        if form != "pretty array":
            assert mpig(script, "--mongo", f"{web.url}/{target}") == rows
        copy = f"a = {load('backed.orders')}; STORE a {into('backed.new')};"
        assert "can only be read" in mpig.fails(copy, "--mongo", f"{hdfs.location}/{target}")


def test_a_remote_failure_is_not_a_missing_collection(backups, tmp_path):
    script = f"SET mpig.mongo.missing empty; a = {load('backed.absent')}; DUMP a;"
    with WebServer(backups["folder"]) as web:
        mpig = Mpig(tmp_path, web.url)
        assert mpig(script, "--mongo", f"{web.url}/") == b""
        web.interfere = lambda request: request.reply(403)
        assert "403" in mpig.fails(script, "--mongo", f"{web.url}/")


@pytest.mark.parametrize("form", ["canonical array", "canonical pretty"])
def test_a_canonical_export_keeps_every_type_in_a_collection(server, backed, backups, db, form):
    script = f"a = LOAD '{backups[form]}/types.json' USING ExtendedJson(); STORE a {into(db.c.full_name)};"
    Run(server.uri(), script).succeeds()
    assert raw_documents(db.c) == typed_documents()


@pytest.mark.parametrize("storer", ["JsonStorage()", "ExtendedJson('canonical')"])
def test_mongoimport_reads_every_type_back(server, backed, db, tmp_path, storer):
    Run(server.uri(), f"a = {load('backed.types')}; STORE a INTO '{tmp_path}/out' USING {storer};").succeeds()
    server.run_tool("mongoimport", "--db", db.name, "--collection=c", "--file", tmp_path / "out/part-m-00000.json")
    nan = VALUES.index(next(value for value in VALUES if isinstance(value, float) and value != value))
    imported, wanted = raw_documents(db.c), typed_documents()
    assert str(bson.decode(imported.pop(nan))["v"]) == "nan"  # Go's has other bits.
    assert imported == wanted[:nan] + wanted[nan + 1 :]
    assert copied(tmp_path, f"LOAD '{tmp_path}/out' USING ExtendedJson()") == b"".join(wanted)


@pytest.mark.parametrize(("style", "form"), [("relaxed", "lines"), ("canonical", "canonical array")])
def test_the_styles_are_those_of_mongoexport(backups, style, form):
    def alike(value):
        if "$numberDouble" in value:
            return repr(float(value["$numberDouble"]))
        return datetime.fromisoformat(value["$date"]) if isinstance(value.get("$date"), str) else value

    script = f"a = LOAD '{backups['folder']}/backed/types.bson'; STORE a INTO '-' USING ExtendedJson('{style}');"
    ours, theirs = Run(None, script).succeeds().stdout, (backups[form] / "types.json").read_text()
    ours, theirs = (text if text[0] == "[" else "[" + text.strip().replace("\n", ",") + "]" for text in (ours, theirs))
    assert json.loads(ours, object_hook=alike) == json.loads(theirs, object_hook=alike)


@pytest.mark.parametrize(("form", "target"), [("folder", ""), ("folder", "backed"), ("archive", "a.archive")])
@pytest.mark.parametrize("name", ["view", "series"])
def test_views_and_time_series_are_refused(backups, form, target, name):
    script = f"a = {load(f'backed.{name}')}; DUMP a;"
    Run(backups[form] / target, script, "-Dmpig.mongo.missing=empty").fails("only the metadata")


def test_a_folder_with_a_time_series_is_refused(backups):
    Run(None, f"a = LOAD '{backups['folder']}' USING BSONLoader(); DUMP a;").fails("packed time series")


def test_choosing_a_collection_of_an_archive(server, backups, tmp_path):
    archive = backups["archive"] / "a.archive"
    Run(None, f"a = LOAD '{archive}'; DUMP a;").fails("holds 5 collections", "#database.collection", "backed.orders")
    script = f"a = {load('backed.order')}; DUMP a;"
    Run(archive, script).fails("does not exist", 'did you mean "backed.orders"?')
    assert Run(archive, script, "-Dmpig.mongo.missing=empty").succeeds().rows == []

    server.run_tool("mongodump", "--db=backed", "--collection=types", f"--archive={tmp_path}/one.archive", "--gzip")
    assert copied(tmp_path, f"LOAD '{tmp_path}/one.archive'") == b"".join(typed_documents())


def test_several_archives_in_one_load(backups, tmp_path):
    for day in (1, 2):
        (tmp_path / f"day{day}.gz").write_bytes((backups["gzipped archive"] / "nightly").read_bytes())
    assert copied(tmp_path, f"LOAD '{tmp_path}/day*.gz#backed.types'") == 2 * b"".join(typed_documents())


@pytest.mark.parametrize("option", ["--out", "--archive"])
def test_a_dump_with_an_oplog(replica_set, db_name, tmp_path, option):
    replica_set.client[db_name].c.insert_one({"n": 1})
    replica_set.run_tool("mongodump", "--oplog", f"{option}={tmp_path}/backup")
    assert Run(tmp_path / "backup", f"a = {load(f'{db_name}.c', 'n')}; DUMP a;").succeeds().rows == ["(1)"]


def test_an_archive_through_a_pipe(backups):
    script = "a = LOAD '-#backed.orders' USING BSONLoader('id', 'id:int'); DUMP a;"
    rows = printed("-e", script, stdin=(backups["archive"] / "a.archive").read_bytes())
    assert rows.decode().split() == [f"({i})" for i in range(ORDERS)]


def parts_of(archive):
    """The prelude, then each segment: a list of documents."""
    parts, at = [[]], 4
    while at < len(archive):
        size = 4 if archive.startswith(TERMINATOR, at) else struct.unpack_from("<i", archive, at)[0]
        parts.append([]) if size == 4 else parts[-1].append(archive[at : at + size])
        at += size
    return parts[:-1]


def archive_of(parts):
    return b"\x6d\xe2\x99\x81" + b"".join(b"".join(part) + TERMINATOR for part in parts)


def test_interleaved_collections(backed, backups, tmp_path):
    """mongodump interleaves as its threads happen to run, so this deals its segments out again."""
    prelude, *segments = parts_of((backups["archive"] / "a.archive").read_bytes())
    queues = {}
    for header, *documents in segments:
        cuts = range(0, max(1, len(documents)), max(1, len(documents) // 40))
        pieces = [[header, *documents[start : start + cuts.step]] for start in cuts]
        queues.setdefault(bson.decode(header)["collection"], []).extend(pieces)
    turns = [name for name, queue in queues.items() for _ in queue]
    random.Random(1).shuffle(turns)
    (tmp_path / "mixed").write_bytes(archive_of([prelude, *(queues[name].pop(0) for name in turns)]))
    source = f"LOAD '{tmp_path}/mixed#backed.orders' USING BSONLoader()"
    assert copied(tmp_path, source) == b"".join(raw_documents(backed.orders))


def fails_to_load(tmp_path, name, contents, *phrases, member=""):
    (tmp_path / name).write_bytes(contents)
    script = f"a = LOAD '{tmp_path / name}{member}' USING BSONLoader('id', 'id, a'); STORE a INTO '{tmp_path}/out';"
    Run(None, script).fails(name, *phrases)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("form", FORMS)
def test_a_cut_off_backup_is_an_error(backups, tmp_path, form):
    name, mark, member = FORMS[form][2].replace("*", "bson.gz").partition("#")
    whole = (backups[form] / name).read_bytes().rstrip(b"\n")
    for length in [len(whole) - 1, len(whole) - 4, len(whole) // 2 + 7, 10]:
        fails_to_load(tmp_path, name.split("/")[-1], whole[:length], "cut off", member=mark + member)


def test_an_archive_that_ends_after_any_segment_is_an_error(backups, tmp_path):
    parts = parts_of((backups["archive"] / "a.archive").read_bytes())
    series = [part for part in parts[1:] if bson.decode(part[0])["collection"] in ("view", "system.buckets.series")]
    parts = [parts[0], *series, *(part for part in parts[1:] if part not in series)]
    for count in range(len(parts)):
        fails_to_load(tmp_path, "a.archive", archive_of(parts[:count]), "cut off", member="#backed.orders")


def test_a_changed_archive_is_an_error(backups, tmp_path):
    whole = (backups["archive"] / "a.archive").read_bytes()
    prelude, *segments = parts_of(whole)
    fewer = [prelude, *(part[:-1] if len(part) > 100 else part for part in segments)]
    for contents in [whole.replace(b"note", b"nose", 1), archive_of(fewer)]:
        fails_to_load(tmp_path, "a.archive", contents, '"backed.orders"', "CRC", member="#backed.orders")
    fails_to_load(tmp_path, "a.archive", whole + whole, "damaged", member="#backed.orders")
    fails_to_load(tmp_path, "a.archive", b"", "not an archive")
    fails_to_load(tmp_path, "a.archive", gzip.compress(whole)[:-8] + bytes(8), "damaged", member="#backed.orders")


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ('{"a":1}\n{"a":oops}\n{"a":3}\n', "line 2, byte 8: a document is not a whole JSON object"),
        ('{"a":1}\n7\n', "byte 8: a document is not a whole JSON object"),
        ('[{"a":1} {"a":2}]', "a comma is missing"),
        ('{"a":{"\\u0000":1}}', "NUL"),
        ('{"a":1}\n{"unused":[1,]}\n', "line 2"),
        ('{"a":' * 300 + "1" + "}" * 300, "nested more than 200 deep"),
        *(
            (f'{{"a":{wrapper}}}', "Extended JSON")
            for wrapper in [
                *['{"$oid":"5f"}', '{"$date":"soon"}', '{"$numberInt":"3000000000"}', '{"$numberLong":"1","b":2}'],
                *['{"$binary":{"base64":"!!!!","subType":"0"}}', '{"$timestamp":{"t":-1,"i":0}}', '{"$code":1}'],
            ]
        ),
    ],
)
def test_a_damaged_export_is_an_error(tmp_path, text, phrase):
    fails_to_load(tmp_path, "c.json", text.encode(), phrase)


def test_an_export_in_utf16_is_refused(tmp_path):
    fails_to_load(tmp_path, "c.json", '{"a":1}\r\n'.encode("utf-16"), "UTF-16")


def test_older_and_looser_spellings(tmp_path):
    spellings = [
        ('{"$date":1577934245060}', DATE),
        ('{ "$date" : "2020-01-02T05:04:05.060123+0200" }', DATE),
        ('{"$type":"80","$binary":"YQ=="}', Binary(b"a", 128)),
        ('{"$regex":"^a","$options":"i"}', Regex("^a", "i")),
        ('{"$regex":"^a","$ne":1}', {"$regex": "^a", "$ne": 1}),
        ('{"$uuid":"00010203-0405-0607-0809-0a0b0c0d0e0f"}', Binary(bytes(range(16)), 4)),
        ("[2147483648, 1e2, 9223372036854775808]", [Int64(2**31), 100.0, 2.0**63]),
    ]
    (tmp_path / "export").write_text("\ufeff" + "".join(f'{{"v": {text}}}\r\n\r\n' for text, _ in spellings))
    wanted = b"".join(bson.encode({"v": value}) for _, value in spellings)
    assert copied(tmp_path, f"LOAD '{tmp_path}/export' USING BSONLoader()") == wanted


@pytest.mark.parametrize(
    ("form", "name"),
    [("archive", "new"), ("gzipped archive", "new"), ("gzipped folder", "orders"), ("lines", "orders")],
)
def test_a_store_into_what_can_only_be_read_is_refused_first(backups, tmp_path, form, name):
    (tmp_path / "damaged.bson").write_bytes(b"never read")
    script = f"a = LOAD '{tmp_path}/damaged.bson' AS (n); STORE a {into(f'backed.{name}')};"
    before = sorted(backups[form].rglob("*"))
    Run(backups[form] / FORMS[form][1], script).fails(f'cannot store "backed.{name}"')
    Run(tmp_path / "damaged.bson/below", script).fails("cannot write in")
    assert sorted(backups[form].rglob("*")) == before


def test_one_file_stands_only_for_the_collection_in_its_name(tmp_path):
    path = write_dump(tmp_path, "d.c", [{"n": 1}])
    (tmp_path / "d.e.json.gz").write_bytes(gzip.compress(b'{"n":2}'))
    assert Run(path, f"a = {load('d.c', 'n')}; DUMP a;").succeeds().rows == ["(1)"]
    assert Run(path.parent, f"a = {load('d.c', 'n')}; DUMP a;").succeeds().rows == ["(1)"]
    assert Run(tmp_path / "d.e.json.gz", f"a = {load('d.e', 'n')}; DUMP a;").succeeds().rows == ["(2)"]
    Run(path, f"a = {load('d.other', 'n')}; DUMP a;").fails('is not named after "d.other"')
