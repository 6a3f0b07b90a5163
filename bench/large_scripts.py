"""Scripts and inputs that are large in one way each, at any size, with their answers."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

STATEMENTS, VALUES, COLUMNS, LINE_BYTES = 10_000, 100_000, 10_000, 100_000_000
ROWS = {"rows": "1\tone\n2\ttwo\n3\tthree\n"}
LOAD = "LOAD 'rows' AS (x:int, y:chararray)"


@dataclass
class Job:
    script: str
    answer: str
    files: dict[str, str] = field(default_factory=lambda: ROWS)
    name: str = "script.pig"

    def lay_out(self, folder: Path) -> Path:
        """Gives the path of the script, which is to run in `folder`."""
        for name in ("out", "warehouse"):
            shutil.rmtree(folder / name, ignore_errors=True)
        for name, text in {**self.files, self.name: self.script}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return folder / self.name


Maker = Callable[[int], Job]
SHAPES: dict[str, tuple[int, Maker]] = {}


def shape(size: int) -> Callable[[Maker], Maker]:
    def add(make: Maker) -> Maker:
        SHAPES[make.__name__.replace("_", " ")] = size, make
        return make

    return add


def each(template: str, numbers: int | Iterable[int], separator: str = ", ") -> str:
    """The template for each number, which is `{i}` in it."""
    return separator.join(template.format(i=i) for i in (range(numbers) if isinstance(numbers, int) else numbers))


def summed(statements: str, answer: int) -> Job:
    """The statements start from `a` and `b`, and the answer is the sum of `x` in what they leave as `a`."""
    return Job(
        f"a = {LOAD}; b = {LOAD};\n{statements}\nDUMP (FOREACH (GROUP a ALL) GENERATE SUM($1.x));", f"({answer})\n"
    )


def chain(step: str, count: int) -> str:
    return each(step, count // step.count(";"), "\n")


@shape(STATEMENTS)
def chained_foreach(n: int) -> Job:
    return summed(chain("a = FOREACH a GENERATE x + 1 AS x, y;", n), 6 + 3 * n)


@shape(STATEMENTS)
def chained_filter(n: int) -> Job:
    return summed(chain("a = FILTER a BY x != {i} + 3;", n), 3)


@shape(STATEMENTS)
def chained_foreach_and_filter(n: int) -> Job:
    return summed(chain("a = FOREACH a GENERATE x, UPPER(y) AS y; a = FILTER a BY x != {i} + 3;", n), 3)


@shape(STATEMENTS)
def chained_order_and_filter(n: int) -> Job:
    return summed(chain("a = ORDER a BY y; a = FILTER a BY x != {i} + 3;", n), 3)


@shape(STATEMENTS)
def chained_limit(n: int) -> Job:
    return summed(chain("a = LIMIT a 2;", n), 3)


@shape(STATEMENTS)
def chained_group(n: int) -> Job:
    return summed(chain("g = GROUP a BY x; a = FOREACH g GENERATE group + 1 AS x, MAX(a.y) AS y;", n), 6 + 3 * (n // 2))


@shape(STATEMENTS)
def chained_join(n: int) -> Job:
    return summed(chain("j = JOIN a BY x, b BY x; a = FOREACH j GENERATE a::x AS x, b::y AS y;", n), 6)


@shape(STATEMENTS)
def chained_outer_join(n: int) -> Job:
    return summed(chain("j = JOIN a BY x FULL, b BY x; a = FOREACH j GENERATE a::x AS x;", n), 6)


@shape(STATEMENTS)
def chained_union(n: int) -> Job:
    return summed(chain(f"c = {LOAD}; a = UNION a, c;", n) + "a = FILTER a BY x < 3;", 3 + 3 * (n // 2))


@shape(STATEMENTS)
def chained_union_and_foreach(n: int) -> Job:
    """Each step brings in rows, which pass through all the later ones."""
    step = f"c = {LOAD}; a = UNION a, c; a = FOREACH a GENERATE x + 1 AS x, y;"
    return summed(chain(step, n) + "a = FILTER a BY x < 4;", 8)


@shape(STATEMENTS)
def chained_wrapping(n: int) -> Job:
    step = "a = FOREACH a GENERATE (bytearray)TOBAG(x) AS x; a = FOREACH a GENERATE FLATTEN((bag{{(int)}})x) AS x;"
    return summed(chain(step, n), 6)


@shape(STATEMENTS)
def chained_scalars(n: int) -> Job:
    return summed(chain("s = FILTER a BY y == 'one'; a = FOREACH b GENERATE x + s.x AS x, y;", n), 6 + 3 * (n // 2))


@shape(STATEMENTS)
def chained_macros(n: int) -> Job:
    macro = "DEFINE step(r, k) RETURNS s { $s = FOREACH $r GENERATE x + $k AS x, y; };"
    return summed(macro + chain("%declare k{i} 1\na = step(a, $k{i});", n), 6 + 3 * n)


@shape(STATEMENTS)
def branches_of_one_load(n: int) -> Job:
    return summed(chain("f{i} = FILTER a BY x == {i};", n) + f"a = UNION {each('f{i}', n)};", 6)


@shape(STATEMENTS)
def branches_of_split(n: int) -> Job:
    split = f"SPLIT a INTO {each('f{i} IF x == {i} + 2', n)}, rest OTHERWISE;"
    return summed(f"{split} a = UNION {each('f{i}', n)}, rest;", 6)


@shape(STATEMENTS)
def loads(n: int) -> Job:
    return summed(chain(f"f{{i}} = {LOAD};", n) + f"a = UNION {each('f{i}', n)};", 6 * n)


@shape(STATEMENTS)
def stores(n: int) -> Job:
    statements = chain("f = FILTER a BY x > {i}; STORE f INTO 'out/{i}';", n)
    return summed(statements + "a = LOAD 'out/*' AS (x:int);", 14)


@shape(STATEMENTS)
def dumps(n: int) -> Job:
    script = f"a = {LOAD}; a = LIMIT a 1;" + chain("f = FOREACH a GENERATE {i}; DUMP f;", n)
    return Job(script, each("({i})\n", n // 2, ""))


@shape(VALUES)
def in_numbers(n: int) -> Job:
    return summed(f"a = FILTER a BY x IN ({each('{i}', range(2, 2 * n + 2, 2))});", 2)


@shape(VALUES)
def in_strings(n: int) -> Job:
    members = each("'{i}'", n)
    return summed(f"a = FILTER a BY y IN ({members}, 'three');", 3)


@shape(VALUES)
def in_mixed_types(n: int) -> Job:
    return summed(f"a = FILTER a BY x IN ({each('{i}', range(3, n))}, 2.0, 3000000000L, null);", 5)


@shape(VALUES)
def chained_or(n: int) -> Job:
    return summed(f"a = FILTER a BY {each('x == {i}', range(3, n), ' OR ')};", 3)


@shape(VALUES)
def chained_and(n: int) -> Job:
    return summed(f"a = FILTER a BY {each('x != {i}', range(3, n), ' AND ')};", 3)


@shape(VALUES)
def case_branches(n: int) -> Job:
    return summed(f"a = FOREACH a GENERATE (CASE x {each('WHEN {i} THEN {i}0', n, ' ')} END) AS x;", 60)


@shape(VALUES)
def map_literal(n: int) -> Job:
    entries = each("'{i}'#{i}", n)
    return summed(f"a = FOREACH a GENERATE x + [{entries}]#'7' AS x;", 27)


def wide(statements: str, n: int, answer: str | None = None) -> Job:
    """The statements start from two rows of `n` numbers as `a`. By default they leave the same."""
    rows = [each("{i}", range(first, first + n), "\t") + "\n" for first in (0, 1)]
    script = f"a = LOAD 'rows' AS ({each('c{i}:int', n)});\n{statements}\nSTORE a INTO '-';"
    return Job(script, answer or "".join(rows), {"rows": "".join(rows)})


@shape(COLUMNS)
def columns_in_foreach(n: int) -> Job:
    return wide(f"a = FOREACH a GENERATE {each('c{i} * 1 AS d{i}', n)}; a = FILTER a BY d0 >= 0;", n)


@shape(COLUMNS)
def columns_in_choices(n: int) -> Job:
    return wide(f"a = FOREACH a GENERATE {each('(c{i} IS NOT NULL ? c{i} : 0)', n)};", n)


@shape(COLUMNS)
def columns_in_join(n: int) -> Job:
    other = f"b = FOREACH a GENERATE {each('c{i} AS d{i}', n)};"
    return wide(f"{other} j = JOIN a BY c0, b BY d0; a = FOREACH (ORDER j BY c0) GENERATE {each('d{i}', n)};", n)


@shape(COLUMNS)
def columns_as_keys(n: int) -> Job:
    return wide(f"a = FOREACH (GROUP (DISTINCT a) BY ({each('c{i}', n)})) GENERATE FLATTEN(group);", n)


@shape(COLUMNS)
def columns_in_aggregates(n: int) -> Job:
    answer = each("{i}", range(1, 2 * n, 2), "\t") + "\n"
    return wide(f"a = FOREACH (GROUP a ALL) GENERATE {each('SUM(a.c{i})', n)};", n, answer)


@shape(COLUMNS)
def columns_in_bags(n: int) -> Job:
    return wide(f"a = FOREACH (GROUP a BY c0) {{ s = ORDER a BY c1; GENERATE FLATTEN(s.({each('c{i}', n)})); }};", n)


@shape(COLUMNS)
def columns_in_union(n: int) -> Job:
    return wide("a = UNION ONSCHEMA (FILTER a BY c0 == 0), (FILTER a BY c0 == 1);", n)


@shape(COLUMNS)
def columns_of_bad_values(n: int) -> Job:
    job = wide("", n, ("\t" * (n - 1) + "\n") * 20)
    return Job(job.script, job.answer, {"rows": ("\t".join(["n/a"] * n) + "\n") * 20})


@shape(COLUMNS)
def columns_in_many_rows(n: int) -> Job:
    steps = f"a = FOREACH (ORDER a BY c0) GENERATE {each('c{i} + 1', n)}; a = FILTER a BY $0 == 2;"
    return Job(wide(steps, n).script, "2" + "\t" * (n - 1) + "\n", {"rows": each("{i}\n", 2000, "")})


def add_round_trip(name: str, storer: str, loader: str) -> None:
    def make(n: int) -> Job:
        using = loader.replace("SCHEMA", each("c{i}:int", n))
        return wide(f"STORE a INTO 'out' USING {storer}; a = LOAD 'out' USING {using};", n)

    SHAPES[f"columns in {name}"] = COLUMNS, make


add_round_trip("text", "PigStorage('|', '-schema')", "PigStorage('|')")
add_round_trip("CSV", "CSV()", "CSV()")
add_round_trip("CSV, by name", "CSV()", "CSV() AS (SCHEMA)")
add_round_trip("JSON", "JsonStorage()", "JsonLoader()")
add_round_trip("BSON", "BSONStorage()", "BSONLoader('id', 'SCHEMA')")
add_round_trip("Avro", "AvroStorage()", "AvroStorage()")
add_round_trip("BinStorage", "BinStorage()", "BinStorage()")


def wide_map(load: str, line: str, generate: str, n: int) -> Job:
    """Each of 20 lines has the keys k0, k1 and so on, and `generate` gives their values in turn."""
    script = f"a = LOAD 'maps.json' {load}; STORE (FOREACH a GENERATE {generate}) INTO '-';"
    return Job(script, (each("{i}", n, "\t") + "\n") * 20, {"maps.json": (line + "\n") * 20})


def wide_document(n: int) -> str:
    return json.dumps({f"k{i}": i for i in range(n)})


@shape(COLUMNS)
def keys_of_a_text_map(n: int) -> Job:
    return wide_map("AS m:map[]", f"[{each('k{i}#{i}', n, ',')}]", each("m#'k{i}'", n), n)


@shape(COLUMNS)
def keys_of_a_document(n: int) -> Job:
    return wide_map("USING ExtendedJson()", wide_document(n), each("$0#'k{i}'", n), n)


@shape(COLUMNS)
def keys_of_a_whole_document(n: int) -> Job:
    load = "USING ExtendedJson(); a = FILTER a BY SIZE($0) > 0"
    return wide_map(load, wide_document(n), each("$0#'k{i}'", n), n)


@shape(COLUMNS)
def keys_of_a_JSON_map(n: int) -> Job:
    return wide_map("USING JsonLoader('m:map[]')", f'{{"m": {wide_document(n)}}}', each("m#'k{i}'", n), n)


@shape(COLUMNS)
def keys_in_a_cast(n: int) -> Job:
    return wide_map(
        "USING ExtendedJson()", wide_document(n), f"FLATTEN((tuple({each('k{i}:int', n)}))(bytearray)$0)", n
    )


@shape(COLUMNS)
def keys_in_a_block(n: int) -> Job:
    lookups = each("m#'k{i}'", n)
    load = f"AS m; a = FOREACH (GROUP a ALL) {{ c = FOREACH a GENERATE {lookups}; GENERATE c; }}"
    return wide_map(load, f"[{each('k{i}#{i}', n, ',')}]", "FLATTEN(c)", n)


@shape(COLUMNS)
def positions_of_an_array(n: int) -> Job:
    load = "USING BSONLoader(); a = FOREACH a GENERATE (tuple())$0#'list' AS t"
    return wide_map(load, json.dumps({"list": list(range(n))}), each("t.${i}", n), n)


def long_line(load: str, line: str, generate: str, answer: int) -> Job:
    script = f"a = LOAD 'line' {load}; a = ORDER a BY $0; DUMP (FOREACH a GENERATE {generate});"
    return Job(script, f"({answer})\n", {"line": line + "\n"})


@shape(LINE_BYTES)
def line_of_text(n: int) -> Job:
    return long_line("AS (x:int, y:chararray)", "1\t" + "oink " * (n // 5), "SIZE(UPPER(y))", n // 5 * 5)


@shape(LINE_BYTES)
def line_of_fields(n: int) -> Job:
    return long_line("", "123456789\t" * (n // 10), "SIZE(TOTUPLE(*))", n // 10 + 1)


@shape(LINE_BYTES)
def line_of_csv(n: int) -> Job:
    return long_line("USING CSV()", 'x,y\n1,"' + 'o,""ink""\n' * (n // 10) + '"', "SIZE(y)", n // 10 * 8)


@shape(LINE_BYTES)
def line_of_json(n: int) -> Job:
    line = json.dumps({"x": 1, "y": 'o"ink\n  ' * (n // 10)})
    return long_line("USING JsonLoader('x:int, y:chararray')", line, "SIZE(y)", n // 10 * 8)


@shape(LINE_BYTES)
def line_in_regex(n: int) -> Job:
    return long_line("AS y:chararray", "little pig" * (n // 10), "SIZE(REPLACE(y, 't+l', ''))", n // 10 * 7)


@shape(LINE_BYTES)
def run_in_regex(n: int) -> Job:
    return long_line("AS y:chararray", "a" * (n - 2) + "cb", "SIZE(REPLACE(y, 'a*b', ''))", n - 1)


@shape(LINE_BYTES)
def rare_match_in_regex(n: int) -> Job:
    return long_line("AS y:chararray", "little pig" * (n // 10) + "let", "SIZE(REPLACE(y, 'pigle+t', ''))", n - 3)


def hive(statements: str, answer: object, columns: str = "x INT, y STRING", rows: str = ROWS["rows"]) -> Job:
    table = f"CREATE EXTERNAL TABLE t ({columns}) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' LOCATION 't';"
    return Job(f"{table}\n{statements};", f"{answer}\n", {"t/rows": rows}, "script.hql")


@shape(STATEMENTS)
def hive_statements(n: int) -> Job:
    return hive(chain("SET hivevar:v={i}; SELECT ${{v}} FROM t LIMIT 1;", n), each("{i}", n // 2, "\n"))


@shape(STATEMENTS)
def hive_chained_with(n: int) -> Job:
    steps = ", ".join(f"t{i + 1} AS (SELECT x + 1 AS x FROM t{i} WHERE x > 0)" for i in range(n))
    return hive(f"WITH t0 AS (SELECT x FROM t), {steps} SELECT sum(x) FROM t{n}", 6 + 3 * n)


@shape(STATEMENTS)
def hive_names_of_a_with(n: int) -> Job:
    """Each query names the first."""
    steps = each("u{i} AS (SELECT x + {i} AS x FROM source)", n)
    return hive(f"WITH source AS (SELECT x FROM t), {steps} SELECT sum(x) FROM u{n - 1}", 3 + 3 * n)


@shape(STATEMENTS)
def hive_union_all(n: int) -> Job:
    return hive(f"SELECT sum(x) FROM ({each('SELECT x FROM t WHERE x = {i}', n, ' UNION ALL ')}) u", 6)


@shape(VALUES)
def hive_values(n: int) -> Job:
    return hive(f"SELECT max(col2) FROM VALUES {each('(1, {i})', n)}", n - 1)


@shape(VALUES)
def hive_in(n: int) -> Job:
    return hive(f"SELECT sum(x) FROM t WHERE x IN ({each('{i}', range(3, n))})", 3)


@shape(VALUES)
def hive_chained_or(n: int) -> Job:
    return hive(f"SELECT sum(x) FROM t WHERE {each('x = {i}', range(3, n), ' OR ')}", 3)


@shape(VALUES)
def hive_case_branches(n: int) -> Job:
    return hive(f"SELECT sum(CASE x {each('WHEN {i} THEN {i}0', n, ' ')} END) FROM t", 60)


def wide_hive(statements: str, n: int) -> Job:
    """The statements print the one row of `t`."""
    row = each("{i}", n, "\t")
    return hive(statements, row, each("c{i} INT", n), row + "\n")


@shape(COLUMNS)
def hive_columns_in_join(n: int) -> Job:
    return wide_hive(f"SELECT {each('b.c{i} * 1 AS d{i}', n)} FROM t a JOIN t b ON a.c0 = b.c0 ORDER BY d0", n)


@shape(COLUMNS)
def hive_columns_in_using(n: int) -> Job:
    return wide_hive(f"SELECT * FROM t a JOIN t b USING ({each('c{i}', n)})", n)


@shape(COLUMNS)
def hive_columns_in_on(n: int) -> Job:
    return wide_hive(f"SELECT a.* FROM t a JOIN t b ON {each('a.c{i} = b.c{i}', n, ' AND ')}", n)


@shape(COLUMNS)
def hive_columns_in_order_by(n: int) -> Job:
    return wide_hive(f"SELECT {each('c{i} AS d{i}', n)} FROM t ORDER BY {each('d{i}', n)}", n)


@shape(COLUMNS)
def hive_columns_in_json(n: int) -> Job:
    return wide_hive("CREATE TABLE u STORED AS JSONFILE AS SELECT * FROM t; SELECT * FROM u", n)


@shape(COLUMNS)
def hive_columns_as_keys(n: int) -> Job:
    return wide_hive(f"SELECT {each('c{i}', n)} FROM t GROUP BY {each('c{i}', n)}", n)


@shape(COLUMNS)
def hive_columns_in_aggregates(n: int) -> Job:
    return wide_hive(f"SELECT {each('max(c{i})', n)} FROM t", n)


@shape(COLUMNS)
def hive_columns_in_tables(n: int) -> Job:
    return wide_hive("CREATE TABLE u AS SELECT * FROM t; INSERT OVERWRITE TABLE u SELECT * FROM t; SELECT * FROM u", n)


@shape(COLUMNS)
def hive_keys_of_a_map(n: int) -> Job:
    query = "SELECT sum(m[k]) FROM t LATERAL VIEW explode(map_keys(m)) e AS k"
    return hive(query, 10 * n * (n - 1), "m MAP<STRING, INT>", (each("k{i}\3{i}", n, "\2") + "\n") * 20)


@shape(LINE_BYTES)
def hive_line(n: int) -> Job:
    return hive("SELECT length(upper(y)) FROM t", n // 5 * 5, rows="1\t" + "oink " * (n // 5) + "\n")
