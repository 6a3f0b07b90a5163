"""BinStorage: what it keeps, a file of format version 1, and files that are damaged."""

import ctypes
import ctypes.util
import datetime
import random
import struct
from pathlib import Path

import bson
import pytest
from test_files import output_of, run

# Never make this file again: it stands for those that users have stored.
VERSION_1 = Path(__file__).parent / "data/bin-storage-1"
TYPES = (
    "{boolean,int,long,float,double,biginteger,bigdecimal,datetime,datetime,bytearray,chararray,"
    "map[int],(int,chararray),{(long)},bytearray,bytearray,(double,bytearray,datetime,datetime,int)}"
)
ROWS = [
    "(true,-7,5000000000,1.5,1.0E-300,12345678901234567890,1.50,2021-06-01T08:00:00.000+05:30,"
    "2021-06-01T04:30:00.000+02:00,raw,año,[k#1],(2,x),{(3),(4)},0123456789abcdef01234567,[on#1000],"
    "(0.25,raw,2021-06-01T08:00:00.000+05:30,2021-06-01T04:30:00.000+02:00,))",
    "(,,,,,,,,,,,,,,,,)",
    "(false,300,-1,-0.0,NaN,-1,0,1969-12-31T00:00:00.000+05:30,1969-12-30T19:30:00.000+01:00,,,[],(,),{},,,)",
]
MAGIC = b"\x89mpig\r\n\x1a"
COPY = "a = LOAD 'in' USING BinStorage(); STORE a INTO 'out';"

xxh3 = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits
xxh3.argtypes, xxh3.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64


def chunk(kind, body):
    rest = kind + struct.pack("<I", len(body)) + bytes(body)
    return struct.pack("<Q", xxh3(rest, len(rest))) + rest


def chunks_of(data):
    at = len(MAGIC)
    while at < len(data):
        kind, size = struct.unpack_from("<cI", data, at + 8)
        at += 13 + size
        yield kind, bytearray(data[at - size : at])


def joined(chunks):
    return MAGIC + b"".join(chunk(kind, body) for kind, body in chunks)


def shown(folder, location, **options):
    script = f"a = LOAD '{location}' USING BinStorage(); DESCRIBE a; DUMP a;"
    return output_of(folder, script, **options).decode().splitlines()


def error_of(folder, script=COPY):
    result = run(folder, script)
    assert result.returncode in (2, 6), result.stderr
    assert not (folder / "out").exists()
    return result.stderr.decode()


@pytest.mark.parametrize("is_copied", [False, True])
def test_version_1_keeps_types_zones_and_bson_types(tmp_path, is_copied):
    location = "copy" if is_copied else VERSION_1
    # Another zone is met first, so that the stored one has another number in this process.
    copy = f"""SET pig.datetime.default.tz 'Asia/Tokyo';
               a = LOAD '{VERSION_1}' USING BinStorage(); STORE a INTO 'copy' USING BinStorage();"""
    output_of(tmp_path, copy)
    assert shown(tmp_path, location) == [f"a: {TYPES}", *ROWS]
    script = f"""a = LIMIT (LOAD '{location}' USING BinStorage()) 1;
                 b = FOREACH a GENERATE AddDuration($8, 'P6M'); DUMP b;
                 c = FOREACH a GENERATE $14 AS id, $15#'on' AS day;
                 STORE c INTO 'mongodb://localhost/d.c' USING com.mongodb.hadoop.pig.MongoInsertStorage();"""
    (tmp_path / "dump").mkdir()
    assert output_of(tmp_path, script, env={"MPIG_MONGO": "dump"}) == b"(2021-12-01T04:30:00.000+01:00)\n"
    (document,) = bson.decode_all((tmp_path / "dump/d/c.bson").read_bytes())
    assert document["id"] == bson.ObjectId("0123456789abcdef01234567")
    assert document["day"] == datetime.datetime(1970, 1, 1, 0, 0, 1)


@pytest.mark.parametrize("zone", [b"Nowhere/Town", b"Africa/Lagos"])
def test_a_zone_that_is_unknown_or_differs_gives_way_to_the_offset(tmp_path, zone):
    chunks = [(kind, body.replace(b"Europe/Paris", zone)) for kind, body in chunks_of(VERSION_1.read_bytes())]
    (tmp_path / "in").write_bytes(joined(chunks))
    assert zone in (tmp_path / "in").read_bytes()
    assert shown(tmp_path, "in")[1:] == ROWS


def test_ragged_and_long_rows_keep_their_order(tmp_path):
    lines = ["\t".join([f"{i:05}"] * (1 + i % 5)) for i in range(60_000)]
    lines[30_000:30_003] = ["30000\t" + "x" * 6_000_000] * 3
    (tmp_path / "in").write_text("\n".join(lines))
    script = (
        "STORE (ORDER (LOAD 'in') BY $0) INTO 'bin' USING BinStorage(); STORE (LOAD 'bin' USING BinStorage()) INTO '-';"
    )
    assert output_of(tmp_path, script, threads=8).decode().splitlines() == lines


def test_numbers_of_every_range_are_kept(tmp_path):
    rng = random.Random(1)
    spans = [0, 1, *(2**bits - less for bits in range(8, 64, 8) for less in (1, 0)), 2**64 - 1]
    columns = [[least, least + span, ""] for span in spans for least in (-(2**63), 2**63 - 1 - span, -span // 2)]
    lines = ["\t".join(str(rng.choice(column)) for column in columns) for _ in range(30)]
    (tmp_path / "in").write_text("\n".join(lines))
    script = f"""a = LOAD 'in' AS ({", ".join(f"c{i}:long" for i in range(len(columns)))});
                 STORE a INTO 'bin' USING BinStorage(); STORE (LOAD 'bin' USING BinStorage()) INTO '-';"""
    assert output_of(tmp_path, script).decode().splitlines() == lines


def test_an_untyped_column_keeps_each_type_and_zone(tmp_path):
    (tmp_path / "in").write_text("1\t2021-06-01T08:00:00+05:30\n2\t2021-06-01T08:00:00-01:00\n")
    script = """a = LOAD 'in' AS (n:int, time:chararray);
                b = FOREACH a GENERATE TOMAP('1', 5, '2', 'five', 'x', 1.5) AS m, n, ToDate(time) AS time;
                c = UNION (FOREACH b GENERATE m#'1' AS v, n, time), (FOREACH b GENERATE m#'2' AS v, n + 2 AS n, time);
                d = ORDER c BY n; DUMP d;
                STORE d INTO 'bin' USING BinStorage(); e = LOAD 'bin' USING BinStorage(); DUMP e;"""
    lines = output_of(tmp_path, script).decode().splitlines()
    assert lines[:4] == lines[4:]
    assert lines[1:3] == ["(5,2,2021-06-01T08:00:00.000-01:00)", "(five,3,2021-06-01T08:00:00.000+05:30)"]


def test_files_may_be_joined_piped_compressed_or_empty(tmp_path):
    assert shown(tmp_path, "-", input=VERSION_1.read_bytes() * 2) == ["Schema for a unknown.", *ROWS * 2]
    script = f"""a = LOAD '{VERSION_1}' USING BinStorage(); STORE a INTO 'small.gz' USING BinStorage();
                 STORE (LIMIT a 0) INTO 'none' USING BinStorage();"""
    output_of(tmp_path, script)
    assert shown(tmp_path, "none,small.gz") == [f"a: {TYPES}", *ROWS]


def test_later_files_take_the_types_of_the_first(tmp_path):
    (tmp_path / "text").write_text("5000000000\t7\tx\n")
    script = """STORE (LOAD 'text' AS (a:long, b:int)) INTO 'narrow' USING BinStorage();
                STORE (LOAD 'text' AS (a:double, b:long, c)) INTO 'wide' USING BinStorage();"""
    output_of(tmp_path, script)
    assert shown(tmp_path, "wide,narrow") == ["a: {double,long,bytearray}", "(5.0E9,7,x)", "(5.0E9,7,)"]
    padded = "a = LOAD 'narrow,wide' USING BinStorage() AS (a:double, b:chararray, c); DUMP a;"
    assert output_of(tmp_path, padded) == b"(5.0E9,7,)\n(5.0E9,7,x)\n"
    narrowed = "a = LOAD 'narrow,wide' USING BinStorage() AS (a, b, c); DUMP a;"
    assert "its $0 is double, not long" in error_of(tmp_path, narrowed)
    assert "its rows have more fields" in error_of(tmp_path, COPY.replace("'in'", "'narrow,wide'"))


def test_a_cut_or_a_changed_byte_is_an_error(tmp_path):
    data = VERSION_1.read_bytes()
    (tmp_path / "in").mkdir()
    (tmp_path / "in/1").write_bytes(data)
    ends = [len(joined(list(chunks_of(data))[:count])) for count in range(3)]
    for at in [*range(0, len(data), 23), *ends, len(data) - 1]:
        (tmp_path / "in/2").write_bytes(data[:at])
        assert '"in/2" is cut off' in error_of(tmp_path), at
        (tmp_path / "in/2").write_bytes(data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :])
        assert '"in/2" is ' in error_of(tmp_path), at


def test_nonsense_with_right_checksums_never_crashes(tmp_path):
    rng = random.Random(1)
    codes = set()
    for _ in range(50):
        chunks = list(chunks_of(VERSION_1.read_bytes()))
        body = chunks[rng.random() < 0.8][1]
        body[rng.randrange(len(body))] = rng.choice([rng.randrange(17), rng.randrange(256)])
        (tmp_path / "in").write_bytes(joined(chunks))
        result = run(tmp_path, "a = LOAD 'in' USING BinStorage(); b = DISTINCT a; DUMP b;")
        assert b"Sanitizer" not in result.stderr
        codes.add(result.returncode)
    assert {0, 2} <= codes <= {0, 2, 6}


def test_endless_nesting_is_an_error(tmp_path):
    column = b"\x0e" + b"\x0c\x02" * 100_000 + b"\x00"
    rows = b"\x02\x02\x02\x00" + struct.pack("<I", len(column)) + column
    (tmp_path / "in").write_bytes(joined([(b"H", b"\x02\x01"), (b"R", rows), (b"E", b"")]))
    assert "a value is malformed" in error_of(tmp_path)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\x01\x02\x03n\x00\x00\x00\x01\x0a\x00\x00\x00\x03", "was written by Apache Pig's BinStorage"),
        (b"fig\t3\n", "is not a BinStorage file"),
        (joined([(b"H", b"\x04"), (b"E", b"")]), "version 2 of BinStorage's format, which needs a later mpig"),
    ],
)
def test_other_files_are_refused(tmp_path, data, message):
    (tmp_path / "in").write_bytes(data)
    assert message in error_of(tmp_path)
