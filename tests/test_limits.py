"""What docs/limits.md states, under a cap on memory and time: a refusal past a limit, and the answer below it."""

import random
import re
import resource
import struct
import sys

import pytest
from support import IS_SANITIZED, ROOT, run_mpig

sys.path.append(str(ROOT / "bench"))
from large_scripts import LOAD, ROWS, SHAPES, Job, each, hive  # noqa: E402

MEMORY_CAP, CPU_SECONDS_CAP = 3 << 30, 10
AT_FULL_SIZE = [
    *["chained foreach and filter", "chained group", "chained join", "chained union"],
    *["in strings", "case branches", "columns in join", "columns in bags", "columns in CSV", "line of text"],
    *["keys of a whole document", "keys in a block", "positions of an array", "chained union and foreach"],
]


def set_caps():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))


def run_capped(job, folder, *options):
    """A sanitizer has memory and time of its own, and then only the outcome is checked."""
    caps = None if IS_SANITIZED else set_caps
    return run_mpig("--threads", "2", *options, job.lay_out(folder), cwd=folder, preexec_fn=caps)


def refusal(job, folder, *options):
    result = run_capped(job, folder, *options)
    assert result.returncode in (2, 6, 7), result.stderr[:1000]
    assert result.stdout == ""
    return result.stderr


@pytest.mark.parametrize("name", SHAPES)
def test_a_large_script_gives_its_answer(name, tmp_path):
    size, make = SHAPES[name]
    job = make(size if name in AT_FULL_SIZE and not IS_SANITIZED else min(size // 50, 1_000_000))
    result = run_capped(job, tmp_path)
    assert result.returncode == 0, result.stderr[:1000]
    assert result.stdout == job.answer


def test_the_branches_of_a_long_chain_keep_their_rows_apart(tmp_path):
    """They take turns with the same columns, over batches that grow."""
    choices = each("WHEN {i} THEN CONCAT('n', (chararray)(x + {i}))", 100, " ")
    tests = each("x % 1000 == {i} * 3", 100, " OR ")
    script = f"""a = UNION (LOAD 'few' AS (x:int)), (LOAD 'many' AS (x:int));
        DUMP (FOREACH (FILTER a BY {tests}) GENERATE (CASE x % 101 {choices} ELSE 'none' END));"""
    numbers = [6, 7, *range(9000)]
    files = {"few": "6\n7\n", "many": each("{i}\n", 9000, "")}
    kept = [x for x in numbers if x % 1000 in range(0, 300, 3)]
    answer = "".join("(none)\n" if x % 101 == 100 else f"(n{x + x % 101})\n" for x in kept)
    assert run_capped(Job(script, answer, files), tmp_path).stdout == answer


def generate(item):
    return f"a = FOREACH a GENERATE {item};"


WIDTH, ROW_COUNT = 1000, 1100
WIDE_SCHEMA = each("c{i}:int", WIDTH)
LOAD_WIDE = f"a = LOAD 'rows' AS ({WIDE_SCHEMA});"
LOAD_X, WIDENED = "LOAD 'rows' AS (x:int)", "x, " + each("(x + {i}) / 0", WIDTH - 1)
WIDE_ROWS = {
    "text": LOAD_WIDE,
    "JSON": f"a = LOAD 'rows.json' USING JsonLoader('{WIDE_SCHEMA}');",
    "documents": f"a = LOAD 'rows.json' USING ExtendedJson() AS ({WIDE_SCHEMA});",
    "regex": f"a = LOAD 'rows' USING MyRegExLoader('(.+)') AS ({WIDE_SCHEMA});",
    "narrow": f"a = FOREACH ({LOAD_X}) GENERATE {WIDENED};",
    "order": LOAD_WIDE + "a = ORDER a BY c0;",
    "group": LOAD_WIDE + "a = FOREACH (GROUP a BY c0 / 300) GENERATE FLATTEN(a);",
    "filter": LOAD_WIDE + "a = FILTER (CROSS a, (LOAD 'twice' AS k:int)) BY k + c0 >= 0;" + generate("c0 .. c999"),
    "spool": LOAD_WIDE + "s = FILTER a BY c0 == 0; a = FILTER a BY c0 >= s.c0;",
    "block": f"a = FOREACH (GROUP ({LOAD_X}) ALL) {{ b = FOREACH $1 GENERATE {WIDENED}; GENERATE FLATTEN(b); }};",
}


@pytest.mark.parametrize("name", WIDE_ROWS)
def test_wide_rows_come_whole_and_in_order_from_short_batches(name, tmp_path):
    files = {"rows": each("{i}\n", ROW_COUNT, ""), "rows.json": each('{{"c0": {i}}}\n', ROW_COUNT, "")}
    files["twice"] = "-9999\n0\n"
    script = WIDE_ROWS[name] + "STORE a INTO '-';"
    result = run_capped(Job(script, "", files), tmp_path)
    assert result.stdout == each("{i}" + "\t" * (WIDTH - 1) + "\n", ROW_COUNT, ""), result.stderr[:1000]


def test_a_row_is_blamed_from_a_slice_of_its_batch(tmp_path):
    choices = each("(x > {i} ? x : 0)", 1000)
    script = f"a = LOAD 'rows' AS (x:int, y); STORE (FOREACH a GENERATE (int)y, {choices}) INTO 'out';"
    assert "rows:901" in refusal(Job(script, "", {"rows": "1\t1\n" * 900 + "1\tx\n"}), tmp_path, "--strict")


def macros(count, calls):
    """Each calls the one before."""
    steps = (f"DEFINE m{i + 1}() RETURNS VOID {{ {f'm{i}();' * calls} }};" for i in range(count))
    return f"DEFINE m0() RETURNS VOID {{ }}; {''.join(steps)} m{count}();"


def block(step, count):
    return f"a = FOREACH a {{ {step * count} GENERATE x; }};"


PAST_A_LIMIT = {
    "brackets": (generate("(" * 100_000 + "x" + ")" * 100_000), "nested more than 1000 deep"),
    "sum": (generate("x" + " + x" * 100_000), "nested more than 1000 deep"),
    "inline relations": ("a = " + "DISTINCT (" * 100_000, "nested more than 1000 deep"),
    "deep block": (block("x = x + 1;", 3000), "nested more than 2000 deep"),
    "doubling block": (block("x = x + x;", 100), "more than 5000000 parts"),
    "doubling exponent": (generate("(bigdecimal)'1E9' * x AS x") + generate("x * x AS x") * 40, "1000000 places"),
    "chain": ("a = LIMIT a 9;" * 50_001, "a chain of more than 50000 operators"),
    "written schema": ("a = LOAD 'rows' AS (" + "x:(" * 100_000, "nested more than 200 deep"),
    "built schema": ("a = GROUP a ALL;" * 300, "nested more than 200 deep"),
    "written fields": (f"a = LOAD 'rows' AS ({each('c{i}', 100_001)});", "more than 100000 fields"),
    "position": ("a = LOAD 'rows';" + generate("$0 .. $999999999"), "must be below 100000"),
    "doubling row": (generate("1") + generate("*, *") * 100, "more than 100000 fields"),
    "doubling tuple": (generate("(x, y) AS x, (y, x) AS y") * 100, "more than 100000 fields"),
    "doubling join": ("a = CROSS (DISTINCT a), (DISTINCT a);" * 100, "more than 100000 fields"),
    "cube": (f"a = CUBE a BY CUBE({each('x + {i}', 40)});", "more than 65536"),
    "macro depth": (macros(200, 1), "nested more than 100 deep"),
    "macro expansion": (macros(60, 2), "expand to more than 16 MB"),
    "doubling parameter": ("%declare p ab\n" + "%declare p $p$p\n" * 100, "expand to more than 64 MB"),
    "many parameters": ("%declare p ab\n" + "%declare p $p$p\n" * 22 + "%declare q $p\n" * 9999, "more than 64 MB"),
    "run": ("run script.pig\n", "more than 64 deep"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_script_past_a_limit_is_refused(name, tmp_path):
    statements, limit = PAST_A_LIMIT[name]
    assert limit in refusal(Job(f"a = {LOAD};\n{statements}\nDUMP a;", ""), tmp_path)


WRAPPINGS = {
    "tuple": generate("(bytearray)TOTUPLE($0)"),
    "doubling": generate("(bytearray)TOTUPLE($0, $0)"),
    "bag": generate("(bytearray)TOBAG($0)"),
    "map": generate("(bytearray)TOMAP('k', $0)"),
    "row": generate("TOTUPLE(*), $1 .."),
    "brackets": generate("(bytearray)" + "TOTUPLE(" * 100 + "$0" + ")" * 100),
    "cast": generate("(bytearray)(bag{})(bytearray)TOTUPLE($0)"),
    "group": "a = FOREACH (GROUP a ALL) GENERATE (bytearray)$1;",
    "key": "a = FOREACH (GROUP a BY ($0, 1)) GENERATE (bytearray)group;",
    "top": "a = FOREACH (GROUP a ALL) { s = ORDER a BY $0; t = LIMIT s 1; GENERATE (bytearray)t; };",
    "block": "a = FOREACH a { " + "v = (bytearray)TOBAG($0); " + "v = (bytearray)TOBAG(v); " * 9 + "GENERATE v; };",
    "scalar": "s = FOREACH a GENERATE (bytearray)TOTUPLE($0) AS v; a = FOREACH first GENERATE s.v;",
}


def wrapped(statements, answer=""):
    return Job(f"first = LOAD 'rows'; a = LOAD 'rows';\n{statements}\nDUMP a;", answer, {"rows": "1\n"})


@pytest.mark.parametrize("name", WRAPPINGS)
def test_a_value_that_is_wrapped_without_end_is_refused(name, tmp_path):
    step = WRAPPINGS[name]
    job = wrapped(step * min(1100, 200_000 // len(step)))
    assert "a value is nested more than 1000 deep" in refusal(job, tmp_path)


def test_a_value_may_be_wrapped_up_to_the_limit_and_unwrapped_again(tmp_path):
    wrap, unwrap = WRAPPINGS["tuple"], generate("((tuple(bytearray))$0).$0")
    job = wrapped(wrap * 1000 + (unwrap + wrap) * 500 + "a = ORDER a BY $0;", "(" * 1001 + "1" + ")" * 1001 + "\n")
    for options in ([], ["-t", "All"]):
        assert run_capped(job, tmp_path, *options).stdout == job.answer
        assert "1000 deep" in refusal(wrapped(wrap * 1001), tmp_path, *options)


@pytest.mark.parametrize(("depth", "limit"), [(201, "more than 200 levels"), (100_000, "RecursionError")])
def test_a_deep_result_of_python_is_refused(depth, limit, tmp_path):
    source = "def wrap(value, depth):\n    for _ in range(depth):\n        value = (value,)\n    return value\n"
    statements = "REGISTER 'deep.py' USING streaming_python AS deep;" + generate(f"deep.wrap(x, {depth})")
    assert limit in refusal(Job(f"a = {LOAD}; {statements} DUMP a;", "", {**ROWS, "deep.py": source}), tmp_path)


HIVE_PAST_A_LIMIT = {
    "variables": ("SET hivevar:v=ab;" + "SET hivevar:v=${v}${v};" * 100, "expand to more than 16 MB"),
    "regex": ("SELECT 1 FROM t WHERE NOT concat(repeat('a', 60), y, 'c') RLIKE '(a|aa)+c'", "100 million steps"),
    "regex function": (
        "SELECT regexp_extract(concat(repeat('a', 60), y, 'c'), '(a|aa)+c', 0) FROM t",
        "100 million steps",
    ),
}


@pytest.mark.parametrize("name", HIVE_PAST_A_LIMIT)
def test_hiveql_past_a_limit_is_refused(name, tmp_path):
    statements, limit = HIVE_PAST_A_LIMIT[name]
    assert limit in refusal(hive(statements, ""), tmp_path)


def make_zeros(path, size):
    with path.open("wb") as file:
        file.truncate(size)


def test_a_huge_file_is_not_read_as_a_script(tmp_path):
    make_zeros(tmp_path / "huge", 1 << 36)
    assert "larger than 64 MB" in refusal(Job("IMPORT 'huge';", ""), tmp_path)


@pytest.mark.skipif(IS_SANITIZED, reason="it reads a gigabyte")
def test_a_line_that_never_ends_is_refused(tmp_path):
    make_zeros(tmp_path / "huge", 1 << 36)
    assert "longer than 1 GB" in refusal(Job("DUMP (LOAD 'huge' USING TextLoader());", ""), tmp_path)


def nested_bson(depth):
    heads = (struct.pack("<i", 5 + 8 * level) + b"\3a\0" for level in range(depth, 0, -1))
    return b"".join(heads) + b"\5\0\0\0\0" + b"\0" * depth


DEEP_JSON = b'{"a":' * 100_000 + b"1" + b"}" * 100_000 + b"\n"
DATA_PAST_A_LIMIT = {
    "deep BSON": ("in.bson", "BSONLoader()", nested_bson(100_000), "more than 200 deep"),
    "large BSON": ("in.bson", "BSONLoader()", struct.pack("<i", 1 << 30) + b"\0" * 100, "128 MB"),
    "deep Extended JSON": ("in.json", "ExtendedJson()", DEEP_JSON, "more than 200 deep"),
    "deep JSON": ("in.json", "JsonLoader('a:map[]')", DEEP_JSON, "more than 100 deep"),
    "CSV header": ("in.csv", "CSV()", b"name," * 100_000 + b"\n1\n", "250 KB"),
}


@pytest.mark.parametrize("name", DATA_PAST_A_LIMIT)
def test_data_past_a_limit_is_refused(name, tmp_path):
    file, loader, contents, limit = DATA_PAST_A_LIMIT[name]
    (tmp_path / file).write_bytes(contents)
    assert limit in refusal(Job(f"DUMP (LOAD '{file}' USING {loader});", ""), tmp_path, "--strict")


HARD_TEXT = "a" * 60 + "bc"
USES_OF_A_REGEX = [
    *(
        generate(f"{function}(y, 'PATTERN')")
        for function in ("REGEX_EXTRACT_ALL", "REGEX_SEARCH", "STRSPLIT", "STRSPLITTOBAG")
    ),
    generate("REGEX_EXTRACT(y, 'PATTERN', 1)"),
    generate("org.apache.pig.piggybank.evaluation.string.RegexMatch(y, 'PATTERN')"),
    generate("REPLACE(y, 'PATTERN', '')"),
    generate("org.apache.pig.piggybank.evaluation.string.REPLACE_MULTI(y, ['PATTERN'#''])"),
    generate(f"REPLACE('{HARD_TEXT}', 'PATTERN', '')"),
    "a = FILTER a BY NOT y MATCHES 'PATTERN';",
    "a = LOAD 'rows' USING MyRegExLoader('PATTERN');",
    f"DEFINE pluck PluckTuple('PATTERN'); {generate(f'y AS {HARD_TEXT}')} {generate('pluck(*)')}",
    "a = LOAD 'days' AS (x:int); a = FILTER a BY NOT day MATCHES 'PATTERN';",
]


def use_regex(use, pattern, folder):
    files = {"rows": f"1\t{HARD_TEXT}\n", f"days/day={HARD_TEXT}/part": "1\n"}
    return refusal(Job(f"a = {LOAD}; {use.replace('PATTERN', pattern)} DUMP a;", "", files), folder)


@pytest.mark.skipif(IS_SANITIZED, reason="the time is all PCRE2's")
@pytest.mark.parametrize("use", USES_OF_A_REGEX)
def test_a_regex_that_runs_out_of_work_is_an_error(use, tmp_path):
    assert "more than 100 million steps" in use_regex(use, "(a|aa)+c", tmp_path)


def search(generated, text, answer=""):
    return Job(f"DUMP (FOREACH (LOAD 'line' AS y:chararray) GENERATE {generated});", answer, {"line": text + "\n"})


@pytest.mark.skipif(IS_SANITIZED, reason="the time is all PCRE2's")
def test_a_search_that_reads_the_rest_from_each_position_is_an_error(tmp_path):
    job = search("REPLACE(y, '(?:aa)*b', '')", "pig " * 100_000 + "a" * 2_000_000 + "cb")
    assert "more than 3 seconds to search 100 KB" in refusal(job, tmp_path)


@pytest.mark.parametrize("pattern", ["(.*)x[yz]", "a.*[xy]", "a+b"])
def test_a_long_run_is_read_only_a_few_times(pattern, tmp_path):
    job = search(f"SIZE(REPLACE(y, '{pattern}', ''))", "a" * 10_000_000 + "cb", "(10000002)\n")
    assert run_capped(job, tmp_path).stdout == job.answer


@pytest.mark.parametrize(
    "pattern", ["x", "[x]y", "é+x|yé", "xyéxy", "(?<=é)x+(?!y)", "x*", "[xy]{4}", "x[^x]*x", "(?:é|éé){1,16}z", "y$"]
)
def test_a_long_text_has_the_same_matches_wherever_its_stretches_end(pattern, tmp_path):
    rng = random.Random(1)
    words = ["x", "y", "é", "xy", "-" * 30]
    text = "é" * 30 + "".join(rng.choices(words, k=100_000)) + "ézy"
    job = search(f"REPLACE(y, '{pattern}', '<$0>')", text)
    assert run_capped(job, tmp_path).stdout == "(" + re.sub(pattern, r"<\g<0>>", text) + ")\n"


def test_the_end_of_the_last_match_is_not_that_of_a_stretch(tmp_path):
    job = search(r"REPLACE(y, '\\Ga|c', 'X')", "aab" + "a" * 1_000_000 + "caab")
    assert run_capped(job, tmp_path).stdout == "(XXb" + "a" * 1_000_000 + "XXXb)\n"


@pytest.mark.parametrize(
    ("pattern", "limit"),
    [("(" * 5000 + "a" + ")" * 5000, "nested more than 80 deep"), (each("w{i}", 20_000, "|"), "more than 64 KB")],
    ids=["deep", "long"],
)
def test_a_regex_past_a_limit_is_not_taken_for_a_bad_one(pattern, limit, tmp_path):
    """A bad one would give REPLACE a null."""
    assert limit in use_regex(generate("REPLACE(y, 'PATTERN', '')"), pattern, tmp_path)
