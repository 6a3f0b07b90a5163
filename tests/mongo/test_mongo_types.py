"""The type tables of docs/mongodb.md."""

from datetime import datetime

import bson
import pytest
from bson import Binary, Code, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp
from bson.codec_options import CodecOptions
from bson.raw_bson import RawBSONDocument
from mongo_support import Run, into, load, read_dump, write_dump

HEX = "5f5e10000102030405060708"
DATE = datetime(2020, 1, 2, 3, 4, 5, 6000)
LOST = None  # Null, and counted in a warning.

# For each declared type: the stored value, and what DUMP prints.
READS = {
    "int": [
        *[(5, "5"), (Int64(5), "5"), (5.0, "5"), (-5.9, "-5"), ("5", "5"), (Decimal128("5.7"), "5"), (None, "")],
        *[(Decimal128("5E+2"), "500"), (Int64(2**31), LOST), (1e10, LOST), (float("nan"), LOST), (" 5 ", LOST)],
        *[(True, LOST), (DATE, LOST), ([5], LOST)],
    ],
    "long": [(5, "5"), (1e10, "10000000000"), (Decimal128("9007199254740993.5"), "9007199254740993"), (1e19, LOST)],
    "double": [(5, "5.0"), (" 2.5 ", "2.5"), (Decimal128("0.1"), "0.1"), (True, LOST), (DATE, LOST), ("x", LOST)],
    "float": [(0.1, "0.1"), (Int64(3), "3.0"), ({}, LOST)],
    "bigdecimal": [(Decimal128("1.50"), "1.50"), (2, "2"), ("0.1", "0.1"), (float("inf"), LOST)],
    "boolean": [(True, "true"), (0, "false"), ("TRUE", "true"), ("yes", LOST), ([], LOST)],
    "chararray": [
        *[("é", "é"), (5.0, "5.0"), (1e10, "1.0E10"), (True, "true"), (ObjectId(HEX), HEX), (b"abc", "abc")],
        *[(DATE, "Thu Jan 02 03:04:05 UTC 2020"), (Regex("^a", "i"), "^a")],
        ({"a": [1, 'x"'], "b": {}}, '{ "a" : [ 1 , "x\\""] , "b" : { }}'),
    ],
    "datetime": [
        *[(DATE, "2020-01-02T03:04:05.006Z"), (Int64(5), "1970-01-01T00:00:00.005Z")],
        *[("2020-01-02", "2020-01-02T00:00:00.000Z"), (5, LOST), (5.0, LOST), (Timestamp(1, 2), LOST)],
    ],
    "(a:int, b)": [({"b": "x", "a": "1"}, "(1,x)"), ({}, "(,)"), ([1, 2], LOST), (5, LOST)],
    "{(a:int)}": [([{"a": 1}, 2, None], "{(1),(2),()}"), ([], "{}"), ({"a": 1}, LOST)],
    "map[int]": [({"a": "1", "b": 2.0}, "[a#1,b#2]"), ([1], LOST), (5, LOST)],
    "map[]": [({"a": ObjectId(HEX), "b": [DATE]}, f"[a#{HEX},b#(1577934245006)]"), ("[a#1]", LOST)],
    "bytearray": [(DATE, "1577934245006"), ([1, {"z": 2}], "(1,[z#2])"), (Decimal128("1.50"), "1.50")],
}

EVERY_TYPE = [
    *[1, Int64(1), 1.0, "1", True, None, DATE, ObjectId(HEX), [1, [DATE]], {"a": {"b": ObjectId(HEX)}}],
    *[b"text", Binary(b"\xff", 128), Binary(b"old", 2), Binary(bytes(range(16)), 3), Binary(bytes(range(16)), 4)],
    *[Decimal128("1.50"), Decimal128("-Infinity"), Decimal128("NaN"), Timestamp(1, 2), Regex("a/b", "im")],
    *[Code("f()"), Code("f(x)", {"x": 1}), MinKey(), MaxKey()],
]


@pytest.mark.parametrize("declared", READS)
def test_reading(tmp_path, declared):
    write_dump(tmp_path, "d.c", [{"v": stored} for stored, _ in READS[declared]])
    run = Run(tmp_path, f"a = {load('d.c', f'v:{declared}')}; DUMP a;").succeeds()
    assert run.rows == [f"({printed or ''})" for _, printed in READS[declared]]
    lost = sum(printed is LOST for _, printed in READS[declared])
    assert f" in {lost} row" in run.stderr if lost else "became null" not in run.stderr


def test_invalid_utf8_is_repaired(tmp_path):
    path = write_dump(tmp_path, "d.c", [{"v": "aXb"}])
    path.write_bytes(path.read_bytes().replace(b"X", b"\xff"))
    assert Run(tmp_path, f"a = {load('d.c', 'v:chararray')}; DUMP a;").succeeds().rows == ["(a\ufffdb)"]


COPIES = [
    f"a = {load('d.c')}; STORE a {into('d.out')};",
    f"a = {load('d.c', 'id, v', 'id')}; STORE a {into('d.out', 'id')};",
    f"a = {load('d.c')}; b = FOREACH a GENERATE $0#'_id' AS u__id, $0#'v' AS v; STORE b {into('d.out')};",
    f"""a = {load("d.c", "u__id, v")}; b = FOREACH (GROUP a BY u__id) GENERATE FLATTEN(a) AS (id, v);
        STORE b {into("d.out", "id")};""",
]


@pytest.mark.parametrize("script", COPIES, ids=["whole", "fields", "map keys", "grouped"])
def test_every_bson_type_survives_a_copy(tmp_path, script):
    path = write_dump(tmp_path, "d.c", ({"_id": i, "v": value} for i, value in enumerate(EVERY_TYPE)))
    Run(tmp_path, script).succeeds()
    assert (tmp_path / "d" / "out.bson").read_bytes() == path.read_bytes()


def test_every_bson_type_survives_a_copy_on_a_server(server, db):
    db.c.insert_many({"_id": i, "v": value, "": 1} for i, value in enumerate(EVERY_TYPE))
    Run(server.uri(), f"a = {load(db.c.full_name)}; STORE a {into(db.out.full_name)};").succeeds()
    raw = db.with_options(CodecOptions(RawBSONDocument))
    assert [document.raw for document in raw.out.find()] == [document.raw for document in raw.c.find()]


def store(folder, expressions, *arguments):
    write_dump(folder, "d.c", [{"k": 7}])
    script = f"a = {load('d.c', 'k:int')}; b = FOREACH a GENERATE {expressions}; STORE b {into('d.out', *arguments)};"
    return Run(folder, script)


@pytest.mark.parametrize(
    ("expressions", "document"),
    [
        ("1 AS i, 1L AS l, 0.1F AS f, 0.1 AS d", {"i": 1, "l": Int64(1), "f": 0.10000000149011612, "d": 0.1}),
        ("'é' AS s, true AS b, (int)null AS n", {"s": "é", "b": True, "n": None}),
        ("ToDate('2020-01-02T05:04:05.006+02:00') AS t", {"t": DATE}),
        ("(bigdecimal)'1.50' AS d, (biginteger)'12' AS i", {"d": Decimal128("1.50"), "i": Decimal128("12")}),
        ("TOTUPLE(k, 2) AS t:(a:int, b:int), ['x'#1] AS m", {"t": {"a": 7, "b": 2}, "m": {"x": 1}}),
        ("1, k, 'x', {(1), (2)}", {"val_0": 1, "k": 7, "val_1": "x", "bag_0": [{"val_0": 1}, {"val_0": 2}]}),
        ("['x'#1] AS document", {"document": {"x": 1}}),
    ],
)
def test_writing(tmp_path, expressions, document):
    store(tmp_path, expressions).succeeds()
    [stored] = read_dump(tmp_path, "d.out")
    assert bson.encode(stored) == bson.encode({"_id": ObjectId(stored["_id"]), **document})


def test_bytes_are_text_only_if_they_are_utf8(tmp_path):
    (tmp_path / "rows").write_bytes(b"12\n\xff\n")
    Run(tmp_path, f"a = LOAD '{tmp_path}/rows' AS (v); STORE a {into('d.out')};").succeeds()
    assert [document["v"] for document in read_dump(tmp_path, "d.out")] == ["12", b"\xff"]


def test_the_id_alias(tmp_path):
    store(tmp_path, "1 AS x, k", "k").succeeds()
    store(tmp_path, "1 AS x, (int)null AS k", "k").succeeds()
    given, made = read_dump(tmp_path, "d.out")
    assert given == {"_id": 7, "x": 1}
    assert made == {"_id": ObjectId(made["_id"]), "x": 1}


@pytest.mark.parametrize(
    ("expressions", "message"),
    [
        (f"(bigdecimal)'0.{'1' * 35}' AS d", "does not fit a Decimal128"),
        ("{(1)} AS id", "_id cannot be an array"),
        ("1 AS id, 2 AS u__id", 'both be stored as "_id"'),
    ],
)
def test_what_cannot_be_stored(tmp_path, expressions, message):
    store(tmp_path, expressions, "id").fails(message)
    assert not (tmp_path / "d" / "out.bson").exists()


def test_rows_with_no_schema_must_be_maps(tmp_path):
    (tmp_path / "rows").write_text("1\t2\n")
    Run(tmp_path, f"a = LOAD '{tmp_path}/rows'; STORE a {into('d.out')};").fails("must be one map")


def test_as_cannot_pick_fields_from_a_whole_document(tmp_path):
    Run(tmp_path, f"a = {load('d.c')} AS (x:int, y:int); DUMP a;").fails("AS cannot pick fields")
