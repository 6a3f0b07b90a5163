"""Times the formats of docs/formats.md against the DuckDB shell, as whole processes that run in turn.

Both have the same rows and threads, and their answers are compared. DuckDB reads the same file where it is text.
It has no Avro or BinStorage, so there it has Parquet with the same compression, which is its best case.
"""

from __future__ import annotations

import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from files import COLUMNS, EVERY_COLUMN, FILTERED, PIG_SCHEMA, TSV, Bench, Format, Query, sales_of_each_size
from harness import print_table, run

LINES = "read_csv({}, delim = '\x01', quote = '', escape = '', header = false, columns = {{line: 'VARCHAR'}})"
AS_LINES = "delim '\x01', quote '', header false"


@dataclass(frozen=True)
class Source(Format):
    """`reader` has a place for the path alone, and `writer` selects the lines of the file from `sales`."""

    def read(self, path: Path) -> str:
        return self.reader.format(f"'{path}'")


@dataclass(frozen=True)
class Binary(Format):
    """`writer` is Parquet's compression."""

    def read(self, path: Path) -> str:
        return f"read_parquet('{path}.parquet')"

    def store(self, path: Path) -> str:
        codec = {"uncompressed": "null", "gzip": "deflate", "zstd": "zstandard"}.get(self.writer, self.writer)
        return f"SET avro.output.codec {codec}; STORE a INTO '{path}' USING {self.storer};"

    def options(self) -> str:
        return f"format parquet, compression {self.writer}"


def avro(codec: str, compression: str) -> Binary:
    return Binary(f"Avro, {codec}", f"sales-{codec}", "AvroStorage()", "AvroStorage()", "", compression)


BIN = Binary("BinStorage", "sales-bin", f"BinStorage() AS ({PIG_SCHEMA})", "BinStorage()", "", "uncompressed")
BINARY = [BIN, avro("plain", "uncompressed"), avro("snappy", "snappy"), avro("deflate", "gzip")]

LOG_FIELDS = "host, identity, user, time, method, country:chararray, protocol, quantity:int, price:long"
COMMON_LINE = """format('10.{}.{}.7 - - [{} +0000] "GET /{} HTTP/1.1" {} {}', customer % 250, id % 250,
    strftime(sold, '%d/%b/%Y:%H:%M:%S'), replace(country, ' ', '+'), quantity, (price * 100)::INT)"""
AGENT = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0 Safari/537.36"
COMBINED_LINE = f"""{COMMON_LINE} || format(' "https://shop.example/{{}}" "{AGENT}"', product)"""


def read_log(more_columns: str) -> str:
    """Splitting at blanks is DuckDB's fastest way, although it would not do for every log."""
    columns = "a: 'TEXT', b: 'TEXT', c: 'TEXT', d: 'TEXT', e: 'TEXT', request: 'TEXT', quantity: 'INT', price: 'BIGINT'"
    return f"""(SELECT split_part(request, ' ', 2) AS country, * FROM read_csv({{}}, delim = ' ', quote = '"',
                auto_detect = false, columns = {{{{{columns}{more_columns}}}}}))"""


PATTERN = r'"\w+ (\S+) [^"]*" (\d+) (\d+)'
WIDTHS = dict(zip(COLUMNS, [10, 24, 8, 12, 16, 4, 8, 32]))
ENDS = {name: sum(list(WIDTHS.values())[: i + 1]) for i, name in enumerate(WIDTHS)}
RANGES = ", ".join(f"{ENDS[name] - width + 1}-{ENDS[name]}" for name, width in WIDTHS.items())
FIXED_LINE = " || ".join(f"lpad({name}::TEXT, {width}, ' ')" for name, width in WIDTHS.items()).replace(
    "sold::TEXT", "strftime(sold, '%Y-%m-%dT%H:%M:%S.000Z')"
)
FIXED_FIELDS = ", ".join(
    f"ltrim(substr(line, {ENDS[name] - width + 1}, {width}))::{COLUMNS[name][1]} AS {name}"
    for name, width in WIDTHS.items()
)
TEXT = [
    Source("common log", "common.log", f"CommonLogLoader() AS ({LOG_FIELDS})", "", read_log(""), COMMON_LINE),
    Source(
        "combined log",
        "combined.log",
        f"CombinedLogLoader() AS ({LOG_FIELDS}, referer, agent)",
        "",
        read_log(", referer: 'TEXT', agent: 'TEXT'"),
        COMBINED_LINE,
    ),
    Source(
        "regex",
        "common.log",
        f"MyRegExLoader({PATTERN!r}) AS (country:chararray, quantity:int, price:long)",
        "",
        f"""(SELECT m.a AS country, m.b::INT AS quantity, m.c::BIGINT AS price
             FROM (SELECT regexp_extract(line, '{PATTERN}', ['a', 'b', 'c']) AS m FROM {LINES}))""",
        COMMON_LINE,
    ),
    Source(
        "fixed width",
        "sales.txt",
        f"FixedWidthLoader('{RANGES}', 'USE_HEADER', '{PIG_SCHEMA}')",
        "",
        f"(SELECT {FIXED_FIELDS} FROM {LINES})",
        FIXED_LINE,
    ),
]
XML = Source(
    "XML, an element on each line",
    "sales.xml",
    "XMLLoader('sale') AS (line:chararray)",
    "",
    LINES,
    " || ".join(["'<sale>'", *(f"'<{name}>' || {name} || '</{name}>'" for name in COLUMNS), "'</sale>'"]),
)
SEARCH = Query(
    "search and count",
    "c = FOREACH (GROUP (FILTER a BY line MATCHES '.*Peru.*') ALL) GENERATE COUNT($1), MAX($1.line);",
    "SELECT count(*), max(line) FROM {} WHERE line LIKE '%Peru%'",
)
EVERY_STORED_COLUMN = Query(
    EVERY_COLUMN.name, EVERY_COLUMN.pig.replace("ToUnixTime(MAX(a.sold))", "MAX(a.sold) / 1000"), EVERY_COLUMN.sql
)


def generate(bench: Bench) -> None:
    folder = bench.folder
    if (folder / "formats-complete").exists():
        return
    sql = f"CREATE TABLE sales AS FROM {TSV.read(folder / TSV.file)};"
    for file, line in {each.file: each.writer for each in [*TEXT, XML]}.items():
        sql += f"COPY (SELECT {line} FROM sales) TO '{folder / file}' ({AS_LINES});"
    for each in BINARY:
        sql += f"COPY sales TO '{folder / each.file}.parquet' ({each.options()});"
        shutil.rmtree(folder / each.file, ignore_errors=True)
        run("mpig", bench.mpig(TSV.load(folder) + each.store(folder / each.file)))
    run("DuckDB", bench.duckdb(sql))
    (folder / "formats-complete").touch()


def store(bench: Bench, title: str, statement: str, select: str, options: str) -> Iterator[list[str]]:
    """From TSV. Text outputs are compared, and the loads above check what the other storers write."""
    if not re.search(bench.only, title):
        return
    ours, theirs = bench.folder / "mpig/out", bench.folder / "DuckDB/out"
    sql = f"COPY (SELECT {select} FROM {TSV.read(bench.folder / TSV.file)}) TO '{theirs}' ({options})"
    row, _ = bench.race(title, TSV.load(bench.folder) + statement, sql)
    if "parquet" not in options:
        globs = [f"'{ours}/**/*-0000*'", f"'{theirs}/*/*'" if theirs.is_dir() else f"'{theirs}'"]
        sums = "".join(f"SELECT count(*), sum(hash(line)) FROM {LINES.format(glob)};" for glob in globs)
        if len(set(run("DuckDB", bench.duckdb(sums))[1].stdout.splitlines())) != 1:
            sys.exit(f"{title}: the outputs differ")
    yield row


def rows_of(bench: Bench) -> Iterator[list[str]]:
    for source in [*TEXT, *BINARY]:
        yield from bench.ask(FILTERED, source)
    yield from bench.ask(SEARCH, XML)
    out = bench.folder / "mpig/out"
    for each in BINARY:
        yield from bench.ask(EVERY_COLUMN if each is BIN else EVERY_STORED_COLUMN, each)
    for each in BINARY:
        yield from store(bench, f"TSV to {each.name}", each.store(out), "*", each.options())
    statement = f"STORE a INTO '{out}' USING FixedWidthStorer('{RANGES}');"
    yield from store(bench, "TSV to fixed width", statement, FIXED_LINE, AS_LINES)
    columns = "id, customer, country, product, quantity, price, note"
    for key, compression in [("country", "none"), ("country", "gz"), ("product", "none")]:
        statement = f"""b = FOREACH a GENERATE {columns}; STORE b INTO '{out}'
                        USING MultiStorage('', '{columns.split(", ").index(key)}', '{compression}');"""
        options = f"{TSV.writer}, partition_by ({key}), write_partition_columns"
        options += ", compression gzip, file_extension 'csv.gz'" if compression == "gz" else ""
        yield from store(bench, f"TSV to a folder for each {key}, {compression}", statement, columns, options)


def main() -> None:
    for rows, bench in sales_of_each_size("formats", __doc__):
        generate(bench)
        print_table(f"{rows:,} rows", ["", "mpig, s", "DuckDB, s", "Speed-up"], list(rows_of(bench)))


if __name__ == "__main__":
    main()
