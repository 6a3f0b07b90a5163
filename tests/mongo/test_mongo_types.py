"""The type tables of docs/mongodb.md."""

import struct
from datetime import datetime

import bson
import pytest
from bson import Binary, Code, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp
from bson.codec_options import CodecOptions
from bson.raw_bson import RawBSONDocument
from mongo_support import Run, into, load, location, read_dump, write_dump

HEX = "5f5e10000102030405060708"
DATE = datetime(2020, 1, 2, 3, 4, 5, 6000)
RAW = CodecOptions(RawBSONDocument)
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
    *[[], {}, [[], [[1]], {}], [{"a": [None]}], "", b"", float("nan"), Decimal128("-0"), Decimal128("0E+300")],
    *[Binary(b"short", 6), Binary(bytes(16), 5), {"$ref": "c", "$id": 1}, {"a.b": 1, "": 2}, [Timestamp(0, 0)]],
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


def old_and_odd_elements():
    """Each as its type and the bytes of its value, since PyMongo cannot write them."""
    text = b"\2\0\0\0a\0"
    yield from [(0x06, b""), (0x0E, text), (0x0C, text + bytes(range(12))), (0x02, b"\4\0\0\0a\0b\0")]
    yield from [(0x09, struct.pack("<q", ms)) for ms in [-(2**63), 2**63 - 1]]
    yield from [(0x01, struct.pack("<d", -0.0)), (0x11, b"\xff" * 8), (0x0B, b"\0\0")]


def every_type():
    documents = [bson.encode({"_id": i, "v": value}) for i, value in enumerate(EVERY_TYPE)]
    for kind, value in old_and_odd_elements():
        element = bytes([kind]) + b"v\0" + value
        for body in [element, b"\3v\0" + framed(element), b"\4v\0" + framed(bytes([kind]) + b"0\0" + value)]:
            documents.append(framed(bson.encode({"_id": len(documents)})[4:-1] + body))
    return documents


def framed(elements):
    return struct.pack("<i", len(elements) + 5) + elements + b"\0"


SOURCE, TARGET = location("d.c"), location("d.out")
COPIES = {
    "whole": f"a = {load('d.c')}; STORE a {into('d.out')};",
    "fields": f"a = {load('d.c', 'id, v', 'id')}; STORE a {into('d.out', 'id')};",
    "map keys": f"a = {load('d.c')}; b = FOREACH a GENERATE $0#'_id' AS u__id, $0#'v' AS v; STORE b {into('d.out')};",
    "grouped": f"""a = {load("d.c", "u__id, v")}; b = FOREACH (GROUP a BY u__id) GENERATE FLATTEN(a) AS (id, v);
        STORE b {into("d.out", "id")};""",
    "no USING": f"a = LOAD '{SOURCE}'; STORE a INTO '{TARGET}';",
    "by name": f"a = LOAD '{SOURCE}'; b = FOREACH a GENERATE id, v; STORE b INTO '{TARGET}';",
    "sorted": f"a = LOAD '{SOURCE}' AS (id, v); b = ORDER a BY id; STORE b INTO '{TARGET}';",
    "joined": f"""a = LOAD '{SOURCE}' AS (id, v); b = LOAD '{SOURCE}' AS (id, v); c = JOIN a BY id, b BY id;
        d = FOREACH c GENERATE a::id AS id, b::v AS v; STORE d INTO '{TARGET}';""",
}


@pytest.mark.parametrize("name", COPIES)
def test_every_bson_type_survives_a_copy(server, tmp_path, name):
    documents = every_type()
    write_dump(tmp_path, "d.c", map(RawBSONDocument, documents))
    Run(tmp_path, COPIES[name]).succeeds()
    copied = bson.decode_all((tmp_path / "d" / "out.bson").read_bytes(), RAW)
    assert {document.raw for document in copied} == set(documents)

    server.client.drop_database("d")
    server.client.d.command("insert", "c", documents=list(map(RawBSONDocument, documents)))
    Run(server.uri(), COPIES[name]).succeeds()
    assert {document.raw for document in server.client.d.with_options(RAW).out.find()} == set(documents)


def test_a_whole_document_keeps_every_byte(server, db):
    """An empty or repeated key, invalid UTF-8, and a NaN with a payload."""
    elements = b"\x0a\0" + b"\x0av\0" * 2 + b"\2s\0\2\0\0\0\xff\0" + b"\1n\0\1\0\0\0\0\0\xf8\xff"
    document = framed(bson.encode({"_id": 1})[4:-1] + elements)
    db.command("insert", "c", documents=[RawBSONDocument(document)])
    Run(server.uri(), f"a = {load(db.c.full_name)}; STORE a {into(db.out.full_name)};").succeeds()
    assert [copy.raw for copy in db.with_options(RAW).out.find()] == [document]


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
