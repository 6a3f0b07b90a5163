"""AvroStorage, checked both ways against Apache Avro's Python library."""

import datetime
import decimal
import io
import json
import lzma
import random

import avro.codecs
import avro.datafile
import avro.io
import avro.schema
import pytest
from test_files import output_of, run

PIGGYBANK = "org.apache.pig.piggybank.storage.avro.AvroStorage"
CODECS = ["null", "deflate", "snappy", "bzip2", "zstandard", "xz"]


class XzCodec(avro.codecs.Codec):
    """The library lacks this one."""

    @staticmethod
    def compress(data):
        packed = lzma.compress(data, preset=0)
        return packed, len(packed)

    @staticmethod
    def decompress(decoder):
        return avro.io.BinaryDecoder(io.BytesIO(lzma.decompress(decoder.read_bytes())))


avro.codecs.KNOWN_CODECS["xz"] = XzCodec
avro.datafile.VALID_CODECS = frozenset(CODECS)


def record(name="R", /, **fields):
    """A field given as a tuple is its type and its other attributes."""
    pairs = {key: value if isinstance(value, tuple) else (value, {}) for key, value in fields.items()}
    listed = [{"name": key, "type": kind, **more} for key, (kind, more) in pairs.items()]
    return {"type": "record", "name": name, "fields": listed}


def array(items):
    return {"type": "array", "items": items}


def map_of(values):
    return {"type": "map", "values": values}


def write(path, schema, rows, codec="null", block_rows=None):
    path.parent.mkdir(exist_ok=True)
    parsed = avro.schema.parse(json.dumps(schema))
    with avro.datafile.DataFileWriter(path.open("wb"), avro.io.DatumWriter(), parsed, codec) as writer:
        for i, row in enumerate(rows, start=1):
            writer.append(row)
            if block_rows and i % block_rows == 0:
                writer.sync()


def read(folder):
    (path,) = folder.glob("part-?-00000.avro")
    with avro.datafile.DataFileReader(path.open("rb"), avro.io.DatumReader()) as reader:
        return list(reader), json.loads(reader.schema), reader.codec


def lines_of(folder, script, **options):
    return output_of(folder, script, **options).decode().splitlines()


def shown(folder, using="AvroStorage()"):
    return lines_of(folder, f"a = LOAD 'in' USING {using}; DESCRIBE a; DUMP a;")


def error_of(folder, script):
    result = run(folder, script)
    assert result.returncode in (2, 6), result.stderr
    assert not (folder / "out").exists()
    return result.stderr.decode()


POINT = record("geo.Point", x="int", label=["null", "string"])
EVERYTHING = record(
    flag="boolean",
    small="int",
    big="long",
    narrow="float",
    wide="double",
    raw="bytes",
    code={"type": "fixed", "name": "Code", "size": 2},
    state={"type": "enum", "name": "State", "symbols": ["RAW", "RIPE"]},
    either=["int", "null", "string", array("long")],
    at=[POINT, "null"],
    path=array("geo.Point"),
    grid=array(array("int")),
    stock=map_of(["null", "long"]),
    nothing="null",
    text="string",
)


def everything(count):
    rng = random.Random(1)

    def point():
        return {"x": rng.randrange(-9, 9), "label": rng.choice([None, "", "é"])}

    return [
        {
            "flag": i % 2 == 0,
            "small": rng.choice([-(2**31), 2**31 - 1, i]),
            "big": rng.choice([-(2**63), 2**63 - 1, -i]),
            "narrow": i / 4,
            "wide": rng.random(),
            "raw": rng.randbytes(i % 4),
            "code": rng.randbytes(2),
            "state": rng.choice(["RAW", "RIPE"]),
            "either": rng.choice([i, None, "x", [i, 2**40]]),
            "at": rng.choice([None, point()]),
            "path": [point() for _ in range(i % 3)],
            "grid": [[1, 2], []][: i % 3],
            "stock": {"a": None, "果": i} if i % 2 else {},
            "nothing": None,
            "text": f"row {i}",
        }
        for i in range(count)
    ]


@pytest.mark.parametrize("codec", CODECS)
def test_every_type_is_copied_with_each_codec(tmp_path, codec):
    rows = everything(300)
    write(tmp_path / "in", EVERYTHING, rows, codec, block_rows=70)
    script = f"""a = LOAD 'in' USING AvroStorage(); STORE a INTO 'out' USING AvroStorage('', '-e in');
                 SET avro.output.codec {codec};"""
    output_of(tmp_path, script)
    assert read(tmp_path / "out") == (rows, json.loads(str(avro.schema.parse(json.dumps(EVERYTHING)))), codec)


def test_each_column_reads_the_same_when_the_others_are_skipped(tmp_path):
    write(tmp_path / "in", EVERYTHING, everything(50))
    parts = [field["name"] for field in EVERYTHING["fields"]] + ["at.label", "path.label", "SIZE(grid)", "stock#'果'"]
    for part in parts:
        script = f"a = LOAD 'in' USING AvroStorage(); b = FOREACH a GENERATE {part}, text AS last; DUMP b;"
        whole = "a = LOAD 'in' USING AvroStorage(); STORE a INTO '-';" + script.split(";", 1)[1]
        alone = output_of(tmp_path, script)
        assert alone.count(b",row ") == 50
        assert alone in output_of(tmp_path, whole), part


@pytest.mark.parametrize(("codec", "block_rows"), [("null", None), ("deflate", 7), ("snappy", 1500)])
def test_many_blocks_keep_their_order(tmp_path, codec, block_rows):
    rng = random.Random(1)
    texts = [rng.randbytes(400_000 if i == 2000 else 120).hex() for i in range(5000)]
    write(tmp_path / "in", "string", texts, codec, block_rows)
    assert lines_of(tmp_path, "a = LOAD 'in,in' USING AvroStorage(); STORE a INTO '-';", threads=8) == texts * 2


def test_a_pipe_is_read_with_a_given_schema(tmp_path):
    write(tmp_path / "in", "string", ["fig", "x" * 600_000, "plum"], block_rows=1)
    script = """a = LOAD '-' USING AvroStorage('"string"'); b = FOREACH a GENERATE SIZE($0); DUMP b;"""
    assert lines_of(tmp_path, script, input=(tmp_path / "in").read_bytes()) == ["(3)", "(600000)", "(4)"]


def test_a_very_long_header(tmp_path):
    write(tmp_path / "in", record(k=("string", {"doc": "x" * 700_000})), [{"k": "fig"}])
    assert shown(tmp_path) == ["a: {k: chararray}", "(fig)"]


def test_empty_files_are_skipped_and_counted(tmp_path):
    write(tmp_path / "in/1", "string", ["fig"])
    (tmp_path / "in/0").touch()
    (tmp_path / "in/2").touch()
    for using in ["AvroStorage", PIGGYBANK]:
        result = run(tmp_path, f"a = LOAD 'in' USING {using}(); DUMP a;")
        assert result.stdout == b"(fig)\n"
        assert b'has no Avro header in 2 rows, and was skipped; first "in/0"' in result.stderr


def test_runs_that_give_their_size_are_read_and_skipped(tmp_path):
    write(tmp_path / "in", record(items=array("int"), last="int"), [])
    header = (tmp_path / "in").read_bytes()
    body = bytes([3, 4, 2, 4, 2, 6, 0, 18])  # Two items in two bytes, one more item, the end, and 9.
    (tmp_path / "in").write_bytes(header + bytes([2, 2 * len(body)]) + body + header[-16:])
    assert shown(tmp_path)[1:] == ["({(1),(2),(3)},9)"]
    assert lines_of(tmp_path, "b = FOREACH (LOAD 'in' USING AvroStorage()) GENERATE last; DUMP b;") == ["(9)"]


def test_the_two_classes_name_nested_types_differently(tmp_path):
    write(tmp_path / "in", record(a=array("int"), b=array(POINT), m=map_of("geo.Point"), u=["int", "string"]), [])
    point = "(x: int,label: chararray)"
    assert shown(tmp_path) == [f"a: {{a: {{(int)}},b: {{Point: {point}}},m: map[Point: {point}],u: bytearray}}"]
    assert shown(tmp_path, f"{PIGGYBANK}()") == [
        f"a: {{a: {{PIG_WRAPPER: (ARRAY_ELEM: int)}},b: {{ARRAY_ELEM: {point}}},m: map[],u: bytearray}}"
    ]


def test_recursive_records(tmp_path):
    chain = {"n": 1, "next": {"n": 2, "next": {"n": 3, "next": None}}}
    write(tmp_path / "in", record(n="int", next=["null", "R"]), [chain])
    assert shown(tmp_path) == ["a: {n: int,next: ()}", "(1,(2,(3,)))"]
    output_of(tmp_path, f"a = LOAD 'in' USING {PIGGYBANK}(); STORE a INTO 'copy' USING {PIGGYBANK}('same', 'in');")
    assert read(tmp_path / "copy")[0] == [chain]

    write(tmp_path / "in", record(next=["null", "R"]), [])
    header = (tmp_path / "in").read_bytes()
    (tmp_path / "in").write_bytes(header + b"\x02\x82\x80\x01" + b"\x02" * 8192 + b"\x00" + header[-16:])
    assert "nested more than" in error_of(tmp_path, "a = LOAD 'in' USING AvroStorage(); DUMP a;")


LOGICAL = record(
    day={"type": "int", "logicalType": "date"},
    milli={"type": "long", "logicalType": "timestamp-millis"},
    micro=["null", {"type": "long", "logicalType": "timestamp-micros"}],
    price={"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2},
)


def test_logical_types_load_as_what_holds_them_and_take_datetimes(tmp_path):
    time = datetime.datetime(1969, 12, 31, 23, 59, 59, tzinfo=datetime.timezone.utc)
    row = {"day": time.date(), "milli": time, "micro": time, "price": decimal.Decimal("0.65")}
    write(tmp_path / "in", LOGICAL, [row])
    assert shown(tmp_path) == ["a: {day: int,milli: long,micro: long,price: bytearray}", "(-1,-1000,-1000000,A)"]
    script = """SET pig.datetime.default.tz UTC; a = LOAD 'in' USING AvroStorage();
                b = FOREACH a GENERATE ToDate(milli), ToDate(milli), ToDate(milli), price;
                STORE b INTO 'out' USING AvroStorage('', '-examplefile in');"""
    output_of(tmp_path, script)
    assert read(tmp_path / "out")[0] == [row]


def test_a_given_schema_is_resolved_against_each_file(tmp_path):
    write(tmp_path / "in/1", record(old="string", n="int", gone=array("int")), [{"old": "fig", "n": 3, "gone": [1]}])
    write(tmp_path / "in/2", record(n=["null", "long"], name="bytes"), [{"n": None, "name": b"plum"}])
    wanted = record(
        name=("string", {"aliases": ["old"]}),
        n="double",
        tags=(array("string"), {"default": ["é"]}),
        at=(POINT, {"default": {"x": 1, "label": None}}),
        note=["null", "string"],
    )
    (tmp_path / "wanted.avsc").write_text("/* A licence. */\n" + json.dumps(wanted, indent=2))
    rows = ["(fig,3.0,{(é)},(1,),)", "(plum,,{(é)},(1,),)"]
    for using in [
        f"AvroStorage('{json.dumps(wanted, ensure_ascii=False)}')",
        "AvroStorage('', '-f wanted.avsc')",
        f"{PIGGYBANK}('schema_uri', 'wanted.avsc')",
        f"{PIGGYBANK}('{json.dumps({'debug': 5, 'schema': wanted}, ensure_ascii=False)}')",
    ]:
        assert shown(tmp_path, using)[1:] == rows


def test_files_whose_schemas_differ(tmp_path):
    write(tmp_path / "in/1", record(k="string", n="int"), [{"k": "fig", "n": 3}])
    write(tmp_path / "in/2", record(n="int", k="string", more="int"), [{"k": "plum", "n": 8, "more": 1}])
    result = run(tmp_path, "a = LOAD 'in' USING AvroStorage(); DUMP a;")
    assert result.stdout == b"(fig,3)\n(plum,8)\n"
    assert b'in 1 row, and was left out; first "more"' in result.stderr
    message = error_of(tmp_path, f"a = LOAD 'in' USING {PIGGYBANK}(); DUMP a;")
    assert '"in/1" does not fit the schema of this LOAD: it lacks "more", which has no default' in message

    write(tmp_path / "in/3", record(k="int", n="double"), [{"k": 7, "n": 0.5}])
    assert 'its "k" is int, not string' in error_of(tmp_path, "a = LOAD 'in' USING AvroStorage(); DUMP a;")
    merging = f"{PIGGYBANK}('multiple_schemas')"
    assert shown(tmp_path, merging) == [
        "a: {k: chararray,n: double,more: int}",
        "(fig,3.0,)",
        "(plum,8.0,1)",
        "(7,0.5,)",
    ]

    write(tmp_path / "in/4", record(n="boolean"), [])
    assert '"in/4" cannot be merged: "n" is boolean' in error_of(tmp_path, f"a = LOAD 'in' USING {merging};")


ROWS = "fig\t3\t(1,x)\t{(2),(3)}\t[a#1]\t2021-06-01T08:00:00Z\t1.50\n\t\t\t\t\t\t\n"
LOAD_ROWS = "a = LOAD 'in' AS (k:chararray, v:int, t:(n:int, s), b:{(n:long)}, m:map[int], d:datetime, p:bigdecimal);"


def test_a_schema_is_made_from_the_relation(tmp_path):
    (tmp_path / "in").write_text(ROWS)
    script = "c = FOREACH a GENERATE v; b = FOREACH (JOIN a BY v LEFT, c BY v) GENERATE a::k .. a::p, TOTUPLE(1, t);"
    output_of(tmp_path, f"{LOAD_ROWS} {script} STORE b INTO 'out' USING AvroStorage('Fruit', '-n shop -d');")
    rows, schema, codec = read(tmp_path / "out")
    assert (schema["namespace"], schema["name"], codec) == ("shop", "Fruit", "null")
    assert schema["fields"][0] == {"name": "a__k", "type": ["null", "string"]}
    values = sorted((list(row.values())[:7] for row in rows), key=lambda row: row[0] is None)
    assert values == [
        ["fig", 3, {"n": 1, "s": b"x"}, [{"n": 2}, {"n": 3}], {"a": 1}, 1622534400000, "1.50"],
        [None] * 7,
    ]


def test_piggybank_makes_its_own_schemas(tmp_path):
    write(
        tmp_path / "in",
        record(k="string", v="int", tags=array("int"), at=POINT),
        [{"k": "a", "v": 1, "tags": [2], "at": {"x": 3}}],
    )
    options = "'field0', 'NOTNULL', 'field1', 'long', 'field3', 'def:Point', 'data', 'in'"
    script = f"""a = LOAD 'in' USING {PIGGYBANK}(); STORE a INTO 'out' USING {PIGGYBANK}({options});
                 b = FOREACH a GENERATE k; STORE b INTO 'bare' USING {PIGGYBANK}('nullable', 'false');
                 SET mapred.output.compress true;"""
    output_of(tmp_path, script)
    rows, schema, codec = read(tmp_path / "out")
    assert rows == [{"k": "a", "v": 1, "tags": [2], "at": {"x": 3, "label": None}}]
    point = record("Point", x="int", label=["null", "string"])
    assert schema == record("TUPLE_0", k="string", v="long", tags=["null", array(["null", "int"])], at=point)
    assert read(tmp_path / "bare") == (["a"], "string", "deflate")


def test_untyped_text_and_no_rows_are_stored(tmp_path):
    (tmp_path / "in").write_text("fig\t3\t1.5\ttrue\n")
    schema = json.dumps(record(k="string", v=["null", "int"], w="double", b="boolean"))
    script = f"""a = LOAD 'in'; STORE a INTO 'out' USING AvroStorage('{schema}');
                 STORE (LIMIT a 0) INTO 'none' USING AvroStorage('{schema}');"""
    output_of(tmp_path, script)
    assert read(tmp_path / "out")[0] == [{"k": "fig", "v": 3, "w": 1.5, "b": True}]
    assert read(tmp_path / "none")[0] == []


@pytest.mark.parametrize(
    ("value", "kind", "message"),
    [
        ("(int)null", "int", 'null cannot be stored as Avro\'s int, in "v"'),
        ("5000000000L", ["null", "int"], 'long "5000000000" cannot be stored as Avro\'s int, in "v"'),
        ("1.5", "long", 'double "1.5" cannot'),
        ("'GREEN'", {"type": "enum", "name": "E", "symbols": ["RED"]}, "as Avro's E"),
        ("'abc'", {"type": "fixed", "name": "F", "size": 2}, "as Avro's F"),
        ("1, 2", "int", "has 2 fields, but the rows have 3"),
    ],
)
def test_a_value_that_does_not_fit_stops_the_store(tmp_path, value, kind, message):
    (tmp_path / "in").write_text("fig\n")
    schema = json.dumps(record(k="string", v=kind))
    script = f"b = FOREACH (LOAD 'in') GENERATE $0, {value}; STORE b INTO 'out' USING AvroStorage('{schema}');"
    assert message in error_of(tmp_path, script)


COPY = "a = LOAD 'in' USING AvroStorage(); STORE a INTO 'out';"


def test_a_file_that_is_cut_off_is_an_error(tmp_path):
    write(tmp_path / "in/1", "string", ["good"])
    write(tmp_path / "whole", "string", ["fig", "plum"], block_rows=1)
    data = (tmp_path / "whole").read_bytes()
    for length in range(1, len(data), 2):
        if data[:length].endswith(data[-16:]):
            continue  # The format cannot tell a cut between two blocks.
        (tmp_path / "in/2").write_bytes(data[:length])
        assert '"in/2" is cut off' in error_of(tmp_path, COPY), length


@pytest.mark.parametrize("codec", ["snappy", "bzip2", "xz"])
def test_a_checksum_finds_damage(tmp_path, codec):
    write(tmp_path / "in", "string", ["some text that is long enough"], codec)
    data = bytearray((tmp_path / "in").read_bytes())
    data[-30] ^= 1
    (tmp_path / "in").write_bytes(data)
    assert "cannot be decompressed" in error_of(tmp_path, COPY)


def test_random_damage_never_crashes(tmp_path):
    write(tmp_path / "whole", EVERYTHING, everything(40), block_rows=10)
    data = (tmp_path / "whole").read_bytes()
    rng = random.Random(1)
    codes = set()
    for _ in range(50):
        damaged = bytearray(data)
        damaged[rng.randrange(len(data))] = rng.choice([0, 1, 0x7F, 0xFF, rng.randrange(256)])
        (tmp_path / "in").write_bytes(damaged)
        columns = rng.choice(["*", "$14"])
        result = run(tmp_path, f"b = FOREACH (LOAD 'in' USING AvroStorage()) GENERATE {columns}; DUMP b;")
        assert b"Sanitizer" not in result.stderr
        codes.add(result.returncode)
    assert {0, 2} <= codes <= {0, 2, 6}


def test_bad_files_may_be_ignored_and_are_counted(tmp_path):
    write(tmp_path / "in/1", "string", ["fig", "plum", "lime"], block_rows=1)
    (tmp_path / "in/1").write_bytes((tmp_path / "in/1").read_bytes().replace(b"\x08plum", b"\x7eplum")[:-1])
    (tmp_path / "in/2").write_text("not Avro\n")
    write(tmp_path / "in/0", "string", ["péar"])
    (tmp_path / "in/0").write_bytes((tmp_path / "in/0").read_bytes().replace(b"\xc3\xa9", b"\xe9!"))
    assert '"in/2" is not an Avro data file' in error_of(tmp_path, f"a = LOAD 'in' USING {PIGGYBANK}(); DUMP a;")
    result = run(tmp_path, f"a = LOAD 'in' USING {PIGGYBANK}('ignore_bad_files'); DUMP a;")
    assert (result.returncode, result.stdout.decode()) == (0, "(p\ufffd!ar)\n(fig)\n")
    assert b"a file is damaged in 2 rows" in result.stderr
    assert b'has no Avro header in 1 row, and was skipped; first "in/2"' in result.stderr
    assert b"a string is not UTF-8 in 1 row" in result.stderr


@pytest.mark.parametrize(
    ("using", "message"),
    [
        ('AvroStorage(\'{"type": "int"\')', "the Avro schema is malformed: it is not JSON"),
        ('AvroStorage(\'["null", "Fruit"]\')', 'there is no type "Fruit"'),
        ("AvroStorage('', '-schemaclass a.B')", 'has no option "-schemaclass"'),
        (f"{PIGGYBANK}('no_schema_check', 'schema')", '"schema" needs a value'),
        ("AvroStorage()", "cannot take a schema from a pipe"),
    ],
)
def test_bad_arguments(tmp_path, using, message):
    assert message in error_of(tmp_path, f"a = LOAD '-' USING {using}; DUMP a;")
