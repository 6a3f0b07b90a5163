"""Filters, limits and projections on the server: the same answers, from fewer documents.

MPIG_SEED and MPIG_ROUNDS make the differential test try other and more conditions."""

import os
import random
import re
from collections import defaultdict
from datetime import datetime, timedelta

import bson
import pytest
from bson import Binary, Code, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp, json_util
from bson.raw_bson import RawBSONDocument
from mongo_support import Run, load, location, operations, write_dump
from support import free_port

SEED = int(os.environ.get("MPIG_SEED", "1"))
ROUNDS = int(os.environ.get("MPIG_ROUNDS", "6"))
HEX = "5f5e10000102030405060708"
NEW_YEAR = datetime(2024, 1, 1)
NEW_YEAR_MS = 1704067200000
INF = float("inf")

STORED_SCALARS = [
    *[-6, -5, -1, 0, 1, 4, 5, 6, 2024, 2**31 - 1, -(2**31)],
    *map(Int64, [0, 5, 2**31, 2**32 + 5, 2**53, 2**53 + 1, 2**63 - 1, -(2**63), NEW_YEAR_MS, NEW_YEAR_MS - 1]),
    *[
        0.0,
        -0.0,
        0.1,
        0.10000000149011612,
        0.5,
        -0.5,
        4.9,
        5.0,
        5.5,
        -5.5,
        1e10,
        2.0**53,
        1e300,
        INF,
        -INF,
        float("nan"),
    ],
    *map(Decimal128, ["0.1", "5", "5.7", "-0", "4294967301", "1E+400", "1E-400", "NaN", "Infinity", "1704067200000.5"]),
    *["", "5", " 5 ", "5.0", "-5", "0.1", "NaN", "true", "a", "A", "ab", "aB", "a.b", "abc\n", "b", "B", "á", "é", "z"],
    *["\uffff", "\U0001f600", "a\U0001f600", "[a#1]", "2024-01-01", "2023-12-31T23:30:00-02:00", HEX],
    *[NEW_YEAR + timedelta(milliseconds=ms) for ms in [-3_600_000, -1, 0, 1, 999, 86_400_000]],
    *[datetime(1970, 1, 1) + timedelta(milliseconds=ms) for ms in [-1500, 0, 5]],
    *[True, False, None, ObjectId(HEX), ObjectId("0" * 23 + "5"), b"5", b"ab", Binary(bytes(range(16)), 4)],
    *[
        Timestamp(0, 5),
        Regex("ab"),
        Code("5"),
        Code("ab"),
        Code("5.5"),
        "aXb",
        Code("a", {}),
        MinKey(),
        MaxKey(),
        {},
        {"a": 5},
    ],
]
STORED_ARRAYS = [[], [None], [5], [1, 9], ["a"], [[5]], [NEW_YEAR], [{"v": 5}, 5]]

CONSTANTS = {
    "int": ["-5", "-1", "0", "1", "5", "6", "2024", "2147483647"],
    "long": ["-5L", "0L", "5L", "2147483648L", "9007199254740993L", "9223372036854775807L", f"{NEW_YEAR_MS}L"],
    "float": ["0.0F", "0.1F", "5.0F", "-5.5F", "1e10F"],
    "double": ["0.0", "-0.0", "0.1", "5.0", "5.5", "-5.5", "9007199254740992.0", "(1.0 / 0.0)", "(double)'NaN'"],
    "bigdecimal": ["(bigdecimal)'0.1'", "(bigdecimal)'5'", "(bigdecimal)'5.7'", "(bigdecimal)'0'"],
    "biginteger": ["(biginteger)'5'", "(biginteger)'9007199254740993'"],
    "boolean": ["true", "false"],
    "chararray": [f"'{text}'" for text in ["", "5", "5.0", "a", "A", "ab", "b", "é", "\uffff", "true", "Mon", HEX]],
    "datetime": ["ToDate('2024-01-01T00:00Z')", "ToDate('2024-01-01')", "ToDate(5L)", "ToDate(0L)"],
}
NUMBERS = ["int", "long", "float", "double"]
PATTERNS = ["a.*", "ab?", "ab*c?", r"a\\.b", "a|b", "(?i)a", "^5.*", "é+", "a{0}b", "2024-.*", r"\\[.*", "5f5e.*"]


def with_old_types(document):
    """PyMongo writes no symbol, undefined or invalid UTF-8, so these are patched into the bytes."""
    raw = bson.encode(document).replace(b"aXb", b"a\xffb")
    raw = re.sub(rb"\x0d([vw]\0....(ab|5.5)\0)", b"\x0e\\1", raw)
    return RawBSONDocument(raw.replace(b"\x7fw\0", b"\x06w\0"))


def documents(rng, has_arrays):
    values = STORED_SCALARS + STORED_ARRAYS * has_arrays
    for i, value in enumerate(values):
        holder = rng.choice(values) if rng.random() < 0.2 else {"v": rng.choice(values), "other": 1}
        yield {"_id": i, "v": value, "w": rng.choice(values), "d": holder, "at": NEW_YEAR}
    yield {"_id": len(values), "at": NEW_YEAR}


class Scripts:
    """Random conditions on `v`, `w` and `d.v`, which are all read as one type."""

    def __init__(self, rng, form, declared):
        self.rng, self.form, self.declared = rng, form, declared

    def load(self, name):
        kind = self.declared
        if self.form == "whole":
            return f"FOREACH ({load(name)}) GENERATE $0#'_id' AS id, $0#'v' AS v, $0#'w' AS w, $0#'d' AS d"
        fields = f"id:int, v:{kind}, w:{kind}, " + (
            f"d:(v:{kind}, other)" if self.form == "tuple" else f"d:map[{kind}]"
        )
        return f"LOAD '{location(name)}' AS ({fields})" if self.form == "native" else load(name, fields, "id")

    def operand(self):
        """An expression, and the type of what it may be compared with."""
        choice = self.rng.choice
        field, kind = choice(["v", "v", "v", "w", "d.v" if self.form == "tuple" else "d#'v'"]), self.declared
        if kind == "bytearray":
            kind = choice(list(CONSTANTS))
            field = choice([field, f"({kind}){field}"])
        if kind in NUMBERS and self.rng.random() < 0.4:
            other = choice(NUMBERS)
            return choice([field, f"({other}){field}"]), other
        if kind == "datetime" and self.rng.random() < 0.4:
            return choice(
                [(f"GetYear({field})", "int"), (f"ToMilliSeconds({field})", "long"), (f"ToUnixTime({field})", "long")]
            )
        if kind == "long" and self.rng.random() < 0.3:
            return f"ToDate((long){field})", "datetime"
        return field, kind

    def test(self):
        choice, dice = self.rng.choice, self.rng.random()
        operand, kind = self.operand()
        if dice < 0.1:
            return f"{operand} IS {choice(['', 'NOT '])}NULL"
        if dice < 0.25:
            return f"{operand} IN ({', '.join(self.rng.choices(CONSTANTS[kind], k=3))})"
        if dice < 0.5 and kind == "chararray":
            return choice(
                [f"{operand} MATCHES '{choice(PATTERNS)}'", f"STARTSWITH({operand}, {choice(CONSTANTS[kind])})"]
            )
        operator = choice(["==", "!="] if kind == "boolean" else ["==", "!=", "<", "<=", ">", ">="])
        is_raw = operand in ("v", "w") and kind in (self.declared, choice(list(CONSTANTS)))
        sides = [operand, "one.v" if is_raw and dice > 0.7 else choice(CONSTANTS[kind])]
        return f" {operator} ".join(sides[:: choice([1, 1, -1])])

    def condition(self, depth=0):
        dice = self.rng.random() + 0.2 * depth
        if dice < 0.15:
            return f"NOT ({self.condition(depth + 1)})"
        if dice < 0.4:
            return f"({self.condition(depth + 1)}) {self.rng.choice(['AND', 'OR'])} ({self.condition(depth + 1)})"
        return self.test()

    def query(self, name, number):
        condition = self.condition()
        if self.declared == "bytearray" and self.rng.random() < 0.2:
            condition = f"v {self.rng.choice(['==', '!=', '<', '>='])} one.v"
        return f"""one = {self.load(name)}; one = FILTER one BY id == {self.rng.randrange(len(STORED_SCALARS))};
            a = {self.load(name)}; b = FOREACH (FILTER a BY {condition}) GENERATE {number}, id; DUMP b;"""


def answers(target, script, *options):
    rows = Run(target, script, *options, zone="America/New_York").succeeds().rows
    found = defaultdict(list)
    for number, identity in sorted(tuple(map(int, row.strip("()").split(","))) for row in rows):
        found[number].append(identity)
    return found


ENGLISH = {"locale": "en", "strength": 1}
SINGLE = [[("v", 1)], [("w", 1)], [("d.v", 1)]]

# For each kind of collection: its options and its indexes.
COLLECTIONS = {
    "plain": ({}, []),
    "indexed": ({}, SINGLE),
    "without arrays": ({}, [*SINGLE, [("v", 1), ("w", 1)], [("d.v", 1), ("v", -1)]]),
    "collated": ({"collation": ENGLISH}, SINGLE),
    "wildcard": ({}, [[("$**", 1)]]),
    "time series": ({"timeseries": {"timeField": "at"}}, []),
}


@pytest.mark.parametrize("kind", COLLECTIONS)
def test_pushdown_never_changes_an_answer(server, db, tmp_path, kind):
    """The same documents in a dump, read with no optimiser, give the answers to compare with."""
    rng = random.Random(f"{SEED} {kind}")
    options, indexes = COLLECTIONS[kind]
    stored = list(documents(rng, has_arrays=kind != "without arrays"))
    if kind == "time series":  # On a newer server it cannot hold code with a scope.
        stored = [document for document in stored if repr(Code("a", {})) not in repr(document)]
    db.command("create", "c", **options)
    for keys in indexes:
        db.c.create_index(keys)
    raw = stored if kind == "collated" else list(map(with_old_types, stored))  # Its indexes would refuse symbols.
    db.c.insert_many(raw)
    write_dump(tmp_path, db.c.full_name, raw)
    writers = [Scripts(rng, form, declared) for form in ["tuple", "native"] for declared in CONSTANTS]
    writers += [Scripts(rng, form, "bytearray") for form in ["map", "native", "whole"]] * 3
    queries = [writer.query(db.c.full_name, number) for number, writer in enumerate(writers * ROUNDS)]

    script = tmp_path / "queries.pig"
    script.write_text("\n".join(queries))
    expected = answers(tmp_path, script, "-t", "All")
    before = server.documents_returned()
    actual = answers(server.uri(), script)
    for number, query in enumerate(queries):
        assert actual[number] == expected[number], (
            f"{query} {[stored[i] for i in {*actual[number]} ^ {*expected[number]}]}"
        )
    assert server.documents_returned() - before < 0.7 * len(stored) * len(queries)
    assert sum(map(bool, expected.values())) > len(queries) / 2


DAYS, PER_DAY = 100, 20
DAY_50 = "ToDate('2024-02-20')"


@pytest.fixture(scope="module")
def events(server):
    events = server.client.pushdown.events
    times = [NEW_YEAR + timedelta(days=i // PER_DAY, minutes=i % PER_DAY) for i in range(DAYS * PER_DAY)]
    events.insert_many(
        {
            "_id": ObjectId(f"{i:024x}"),
            "n": i,
            "at": at,
            "day": f"{at:%F}",
            "tag": f"t{i % 200}",
            "to": {"zip": i % 100, "x": 1},
        }
        for i, at in enumerate(times)
    )
    for path in ["n", "at", "day", "tag", "to.zip"]:
        events.create_index(path)
    events.database.state.insert_one({"since": NEW_YEAR + timedelta(days=DAYS - 1)})
    return events


TYPED = load("pushdown.events", "id:chararray, n:int, at:datetime, day:chararray, tag:chararray, to:(zip:int, x)", "id")
UNTYPED = load("pushdown.events", "n, at, day, tag, to")
NATIVE = f"LOAD '{location('pushdown.events')}'"


@pytest.mark.parametrize(
    ("source", "condition", "count"),
    [
        (TYPED, f"at >= {DAY_50} AND at < AddDuration({DAY_50}, 'P1D')", 20),
        (TYPED, "at >= ToDate('9/4/2024', 'd/M/yyyy') AND n % 1 == 0", 20),
        (TYPED, "GetYear(at) > 2024", 0),
        (TYPED, "at >= typed.since", 20),
        (TYPED, "day >= ToString(typed.since, 'yyyy-MM-dd')", 20),
        (TYPED, "n IN (3, 30, 300)", 3),
        (TYPED, f"n IN ({', '.join(map(str, range(0, 2000, 50)))})", 40),
        (TYPED, "NOT (n >= 10) OR tag == 't150'", 20),
        (TYPED, "tag IN ('t1', 't2')", 20),
        (TYPED, "STARTSWITH(tag, 't19')", 110),
        (TYPED, "day MATCHES '2024-04-.*'", 180),
        (TYPED, f"id == '{7:024x}'", 1),
        (TYPED, "to.zip == 7", 20),
        (UNTYPED, "ToDate(at) < ToDate('2024-01-02')", 20),
        (UNTYPED, "ToDate(UnixToISO(at)) < ToDate('2024-01-02')", 20),
        (UNTYPED, f"at < {NEW_YEAR_MS + 86_400_000}L", 20),
        (UNTYPED, "at >= untyped.since", 20),
        (UNTYPED, "to#'zip' == 7", 20),
        (load("pushdown.events"), "$0#'to'#'zip' == 7", 20),
        (NATIVE, "at >= typed.since", 20),
        (NATIVE, "at >= native.since", 20),
        (NATIVE, "to.zip == 7 AND n < 1000", 10),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) and "LOAD" not in value else "",
)
def test_an_index_is_used_and_only_matches_are_fetched(server, events, source, condition, count):
    script = f"""typed = {load("pushdown.state", "since:datetime")}; untyped = {load("pushdown.state", "since")};
        native = LOAD '{location("pushdown.state")}' AS (since); a = {source}; b = FILTER a BY {condition}; DUMP b;"""
    with operations(events) as reads:
        assert len(Run(server.uri(), script, "--threads", "1").succeeds().rows) == count
    assert sum(read["nreturned"] for read in reads) == count
    assert all("IXSCAN" in read["planSummary"] for read in reads)
    assert sum(read["keysExamined"] for read in reads) <= 2 * count + 20


def fetch(server, events, script, *options):
    """The rows, and how many documents were fetched for them."""
    with operations(events) as reads:
        rows = Run(server.uri(), f"a = {TYPED}; {script}", "--threads", "1", *options).succeeds().rows
    return len(rows), sum(read["nreturned"] for read in reads)


@pytest.mark.parametrize(
    ("script", "rows", "fetched"),
    [
        ("b = LIMIT a 5;", 5, 5),
        ("b = LIMIT a 0;", 0, 0),
        ("b = LIMIT (FILTER a BY n > 1000) 5;", 5, 5),
        ("b = LIMIT (FILTER a BY n % 2 == 1) 5;", 5, 15),
        ("b = FILTER (LIMIT a 5) BY n > 2;", 2, 5),
        ("SPLIT a INTO c IF n < 5, d IF tag == 't9'; b = UNION c, d;", 15, 15),
        ("b = UNION (FILTER a BY n < 5), a;", 2005, 2000),
        ("c = FILTER a BY n == 3; d = FILTER a BY n < c.n; b = UNION c, d;", 4, 2000),
        ("b = FILTER a BY n < 5 OR UPPER(tag) == 'T9';", 15, 2000),
        ("SET mongo.input.query '{tag: \"t1\"}'; b = FILTER a BY n < 1000;", 5, 5),
        ("SET mongo.input.limit 10; b = FILTER a BY n >= 8;", 2, 10),
        ("SET mongo.input.skip 1990; b = FILTER a BY n < 1992;", 2, 10),
        ("SET mongo.input.fields '{tag: 0}'; b = FILTER a BY tag IS NULL;", 2000, 2000),
    ],
)
def test_documents_fetched(server, events, script, rows, fetched):
    assert fetch(server, events, f"{script} DUMP b;") == (rows, fetched)


def test_every_key_of_a_compound_index_is_used(server, events, db):
    events.aggregate([{"$set": {"tag": {"$substr": ["$tag", 0, 2]}}}, {"$out": {"db": db.name, "coll": "c"}}])
    db.c.create_index([("tag", 1), ("at", -1)])
    source = load(db.c.full_name, "n:int, at:datetime, tag:chararray")
    script = f"a = {source}; b = FILTER a BY at >= ToDate('2024-04-09') AND n > 0 AND tag == 't1'; DUMP b;"
    with operations(db.c) as reads:
        assert len(Run(server.uri(), script, "--threads", "1").succeeds().rows) == 20
    assert sum(read["keysExamined"] for read in reads) < 50


def test_a_time_series_skips_buckets(server, db):
    db.command("create", "series", timeseries={"timeField": "at"})
    db.series.insert_many({"at": NEW_YEAR + timedelta(days=day)} for day in range(DAYS))
    script = f"a = {load(db.series.full_name, 'at:datetime')}; b = FILTER a BY at < ToDate('2024-01-03'); DUMP b;"
    with operations(db.series) as reads:
        assert len(Run(server.uri(), script).succeeds().rows) == 2
    assert 0 < sum(read["docsExamined"] for read in reads) < 10


@pytest.mark.parametrize(
    ("source", "expressions", "paths"),
    [
        ("", "$0#'a'#'b'#'c', $0#'a'#'d'", "a.b.c a.d"),
        ("", "$0#'a'#'b'#'c', $0#'a'#'b'", "a.b"),
        ("", "$0#'a'#'b.c', $0#'_id'#'b'", "a"),
        ("", "$0#'a'#'0'", "a"),
        ("", "$0#'a.b'", None),
        ("a:map[]", "a#'d', (a IS NULL ? 1 : 0)", "a"),
        ("a:map[(c:int, x)]", "a#'b'.c", "a.b.c"),
        ("a:(b:map[], d:int, u__e)", "a.b#'c', a.u__e", "a.b.c a._e"),
        ("a:{(d:int, x)}", "a.d", "a"),
    ],
)
def test_paths_are_projected_where_that_cannot_show(server, db, source, expressions, paths):
    whole = {"b": {"c": 1, "x": 2}, "d": 3, "_e": 4, "b.c": 5, "0": 6}
    values = [whole, {"b": 7}, {}, 8, "[d#9]", b"[d#9]", None, [whole, 10]]
    db.command("insert", "c", documents=[{"_id": {"b": i}, "a": a, "a.b": i} for i, a in enumerate(values)])
    script = f"a = {load(db.c.full_name, *[source] * bool(source))}; b = FOREACH a GENERATE {expressions}; DUMP b;"
    with operations(db.c) as reads:
        rows = Run(server.uri(), script, "--threads", "1").succeeds().rows
    assert rows == Run(server.uri(), script, "-t", "All").succeeds().rows
    assert [list(read["command"].get("projection", [])) for read in reads] == [["_id", *paths.split()] if paths else []]


def test_the_query_that_explain_prints_finds_the_same_documents(events):
    script = f"a = {TYPED}; b = FILTER a BY at >= {DAY_50} AND tag == 't1'; EXPLAIN b;"
    plan = Run(f"mongodb://127.0.0.1:{free_port()}", script).succeeds().stdout
    query = re.search(r"\.find\(EJSON\.deserialize\((.*)\), \{", plan).group(1)
    assert sorted(events.distinct("n", json_util.loads(query))) == [1001, 1201, 1401, 1601, 1801]


@pytest.mark.parametrize("member", ["{}", "'k{}'"], ids=["numbers", "strings"])
def test_a_long_in_list_still_narrows_the_read(server, db, tmp_path, member):
    values = [n if member == "{}" else f"k{n}" for n in range(100_000, 400_000, 1001)]
    db.c.insert_many({"v": value} for value in values)
    db.c.create_index("v")
    members = ", ".join(member.format(n) for n in range(100_000, 300_000, 2))
    source = load(db.c.full_name, "v:int" if member == "{}" else "v:chararray")
    (tmp_path / "long.pig").write_text(f"DUMP (FILTER ({source}) BY v IN ({members}));")
    before = server.documents_returned()
    rows = Run(server.uri(), f"run {tmp_path}/long.pig").succeeds().rows
    assert sorted(rows) == [f"({value})" for value in values[:200:2]]
    assert server.documents_returned() - before < len(values)
