"""Times mpig against the DuckDB shell on text files, as whole processes that run in turn.

Both are given the schema and the same threads, and their answers are compared. The parts are:
  scan     a filter and a small aggregate, from each format
  columns  an aggregate of every column, and the scan with untyped and with inferred fields
  convert  from each format to another
  small    the scan and a conversion, on a thousandth of the rows
"""

from __future__ import annotations

import argparse
import math
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import (
    CORES,
    Entrant,
    data_folder,
    duckdb,
    empty,
    mpig,
    new_parser,
    print_table,
    run,
    speed_up,
    time_in_turn,
)

ROWS = 10_000_000
SIZES = {"small": ROWS // 1000, "large": ROWS}
PARTS = ["scan", "columns", "convert", "small"]

# Each column's type in Pig and in DuckDB, and how it is made from the row's number i and a random r(N).
COLUMNS = {
    "id": ("long", "BIGINT", "i"),
    "sold": ("datetime", "TIMESTAMP", "make_timestamp((1704067200 + r(1) % 31536000) * 1000000)"),
    "customer": ("int", "INTEGER", "r(2) % 1000000"),
    "country": ("chararray", "VARCHAR", "pick(r(3), 'Brazil,Canada,France,India,Japan,Kenya,Peru,South Korea,Spain')"),
    "product": ("chararray", "VARCHAR", "pick(r(4), 'fig,plum,quince,mirabelle,açaí,apricot') || '-' || r(5) % 500"),
    "quantity": ("int", "INTEGER", "1 + r(6) % 50"),
    "price": ("double", "DOUBLE", "r(7) % 100000 / 100"),
    "note": (
        "chararray",
        "VARCHAR",
        """pick(r(8), 'ripe,dried,gift box,paid in full,left at the door')
           || CASE r(9) % 20 WHEN 0 THEN ' "fragile"' WHEN 1 THEN ', urgent' WHEN 2 THEN ', call first' ELSE '' END""",
    ),
}
PIG_SCHEMA = ", ".join(f"{name}:{types[0]}" for name, types in COLUMNS.items())
SQL_SCHEMA = "{" + ", ".join(f"{name}: '{types[1]}'" for name, types in COLUMNS.items()) + "}"


@dataclass(frozen=True)
class Format:
    name: str
    file: str
    loader: str  # What follows USING in a LOAD.
    storer: str
    reader: str  # DuckDB's, less the path and the columns.
    writer: str

    def load(self, folder: Path) -> str:
        return f"a = LOAD '{folder / self.file}' USING {self.loader};"

    def read(self, path: Path) -> str:
        return self.reader.format(f"'{path}', auto_detect = false, columns = {SQL_SCHEMA}")


TABS, QUOTES = "delim '\t', quote '', header false", """delim ',', quote '"', escape '"', header true"""
READ_TABS = "read_csv({}, delim = '\t', quote = '', escape = '', header = false)"
READ_QUOTES = """read_csv({}, delim = ',', quote = '"', escape = '"', header = true)"""
EXCEL = "CSVExcelStorage(',', 'YES_MULTILINE', 'UNIX', '{}')"

TSV = Format("TSV", "sales.tsv", f"PigStorage() AS ({PIG_SCHEMA})", "PigStorage()", READ_TABS, TABS)
GZIP = Format("gzipped TSV", "sales.tsv.gz", TSV.loader, TSV.storer, READ_TABS, TABS)
ZSTD = Format("TSV in zstd", "sales.tsv.zst", TSV.loader, TSV.storer, READ_TABS, TABS)
CSV = Format("quoted CSV", "sales.csv", f"CSV() AS ({PIG_SCHEMA})", "CSV()", READ_QUOTES, QUOTES)
EXCEL_CSV = Format(
    "quoted CSV, by CSVExcelStorage",
    CSV.file,
    f"{EXCEL.format('SKIP_INPUT_HEADER')} AS ({PIG_SCHEMA})",
    EXCEL.format("WRITE_OUTPUT_HEADER"),
    READ_QUOTES,
    QUOTES,
)
JSON = Format(
    "JSON lines",
    "sales.json",
    f"JsonLoader('{PIG_SCHEMA}')",
    "JsonStorage()",
    "read_json({}, format = 'newline_delimited')",
    "format json",
)
INFERRED = Format("quoted CSV with no AS", CSV.file, "CSV()", CSV.storer, READ_QUOTES, QUOTES)
UNTYPED = Format("untyped TSV", TSV.file, f"PigStorage() AS ({', '.join(COLUMNS)})", TSV.storer, READ_TABS, TABS)
CONVERSIONS = [(TSV, CSV), (TSV, JSON), (CSV, TSV), (CSV, JSON), (JSON, TSV), (JSON, CSV), (TSV, GZIP), (TSV, ZSTD)]


@dataclass(frozen=True)
class Query:
    name: str
    pig: str  # Makes `c` from `a`.
    sql: str


FILTERED = Query(
    "filter and aggregate",
    """b = FILTER a BY quantity > 25;
       c = FOREACH (GROUP b BY country) GENERATE group, COUNT_STAR(b), SUM(b.price);""",
    "SELECT country, count(*), sum(price) FROM {} WHERE quantity > 25 GROUP BY country",
)
EVERY_COLUMN = Query(
    "every column",
    """c = FOREACH (GROUP a BY country) GENERATE group, MAX(a.id), ToUnixTime(MAX(a.sold)), SUM(a.customer),
           MIN(a.product), SUM(a.quantity), SUM(a.price), MAX(a.note);""",
    """SELECT country, max(id), epoch(max(sold)), sum(customer), min(product), sum(quantity), sum(price), max(note)
       FROM {} GROUP BY country""",
)


@dataclass(frozen=True)
class Bench:
    folder: Path
    threads: int
    runs: int
    only: str

    def mpig(self, script: str) -> list[str]:
        return mpig(script, "--threads", str(self.threads))

    def duckdb(self, sql: str) -> list[str]:
        return duckdb(sql, self.threads)

    def generate(self, rows: int, seed: int) -> None:
        if (self.folder / "complete").exists():
            return
        self.folder.mkdir(exist_ok=True)
        columns = ", ".join(f"({made})::{sql} AS {name}" for name, (_, sql, made) in COLUMNS.items())
        made = re.sub(r"\br\((\d)\)", rf"(hash(i * 10 + \1 + {seed * 10**12}) >> 1)::BIGINT", columns)
        sql = f"""CREATE MACRO pick(n, words) AS string_split(words, ',')[1 + n % len(string_split(words, ','))];
                  CREATE TABLE sales AS SELECT {made} FROM range({rows}) AS numbers(i);"""
        for each in [TSV, GZIP, ZSTD, CSV, JSON]:
            quoted = ", force_quote (country, product, note)" if each is CSV else ""
            sql += f"COPY sales TO '{self.folder / each.file}' ({each.writer}{quoted});"
        run("DuckDB", self.duckdb(sql))
        (self.folder / "complete").touch()

    def race(self, title: str, script: str, sql: str) -> tuple[list[str], list[str]]:
        """A table row, and what each printed. Each may write in a folder of its name."""
        commands = {"mpig": self.mpig(script), "DuckDB": self.duckdb(sql)}
        entrants = [Entrant(each, prepare=partial(empty, self.folder / name)) for name, each in commands.items()]
        medians, printed = time_in_turn(entrants, self.runs)
        return speed_up(title, *medians), [str(each) for each in printed[-2:]]

    def ask(self, query: Query, source: Format) -> Iterator[list[str]]:
        title = f"{source.name}: {query.name}"
        if not re.search(self.only, title):
            return
        script = f"{source.load(self.folder)} {query.pig} STORE c INTO '-' USING PigStorage('|');"
        row, answers = self.race(title, script, query.sql.format(source.read(self.folder / source.file)))
        ours, theirs = ("|".join(sorted(answer.splitlines())).split("|") for answer in answers)
        if len(ours) < 2 or len(ours) != len(theirs) or not all(map(same_field, ours, theirs)):
            sys.exit(f"{title}: the answers differ:\n{answers[0]}\n{answers[1]}")
        yield row

    def convert(self, source: Format, target: Format) -> Iterator[list[str]]:
        title = f"{source.name} to {target.name}"
        if not re.search(self.only, title):
            return
        ours, theirs = self.folder / "mpig" / target.file, self.folder / "DuckDB" / target.file
        script = f"{source.load(self.folder)} STORE a INTO '{ours}' USING {target.storer};"
        sql = f"COPY (FROM {source.read(self.folder / source.file)}) TO '{theirs}' ({target.writer})"
        row, _ = self.race(title, script, sql)
        sums = [f"SELECT count(*), sum(hash(t)) FROM {target.read(path)} AS t;" for path in (ours / "part-*", theirs)]
        if len(set(run("DuckDB", self.duckdb("".join(sums)))[1].stdout.splitlines())) != 1:
            sys.exit(f"{title}: the outputs differ")
        for path in (ours, theirs):
            shutil.rmtree(path.parent)
        yield row

    def rows_of(self, part: str) -> Iterator[list[str]]:
        for source in [TSV, CSV, EXCEL_CSV, JSON, GZIP, ZSTD] if part in ("scan", "small") else []:
            yield from self.ask(FILTERED, source)
        if part == "columns":
            for source in [TSV, CSV, JSON]:
                yield from self.ask(EVERY_COLUMN, source)
            for source in [UNTYPED, INFERRED]:
                yield from self.ask(FILTERED, source)
        for source, target in {"convert": CONVERSIONS, "small": CONVERSIONS[:1]}.get(part, []):
            yield from self.convert(source, target)


def same_field(ours: str, theirs: str) -> bool:
    """Sums of doubles differ in their last digits, and are spelled differently."""
    try:
        return math.isclose(float(ours), float(theirs), rel_tol=1e-11)
    except ValueError:
        return ours == theirs


def sales_parser(suite: str, description: str | None) -> argparse.ArgumentParser:
    parser = new_parser(suite, description)
    parser.add_argument("--only", default="", metavar="REGEX", help="time only the rows whose title matches")
    parser.add_argument("--threads", type=int, default=CORES)
    return parser


def with_sales(folder: Path, rows: int, options: argparse.Namespace) -> Bench:
    bench = Bench(folder / f"sales-{rows}-{options.seed}", options.threads, options.runs, options.only)
    bench.generate(rows, options.seed)
    return bench


def sales_of_each_size(suite: str, description: str | None) -> Iterator[tuple[int, Bench]]:
    """For other suites on the same data. It reads their options."""
    parser = sales_parser(suite, description)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES), help="10,000 and 10 million rows")
    options = parser.parse_args()
    with data_folder(options, "duckdb") as folder:
        for size in options.sizes:
            rows = max(SIZES["small"], round(SIZES[size] * options.scale))
            yield rows, with_sales(folder, rows, options)


def main() -> None:
    parser = sales_parser("files", __doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    with data_folder(options, "duckdb") as folder:
        for part in options.parts:
            rows = max(100, round(ROWS * options.scale / (1000 if part == "small" else 1)))
            table = list(with_sales(folder, rows, options).rows_of(part))
            print_table(f"{part}, {rows:,} rows", ["", "mpig, s", "DuckDB, s", "Speed-up"], table)


if __name__ == "__main__":
    main()
