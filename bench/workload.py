"""Reads a file of bench/workloads: tables that DuckDB generates, and queries on them in Pig and in SQL.

=== table NAME FORM   FORM is tsv, json, bson (for mpig; DuckDB reads the same rows as JSON) or files (of 1,000 rows)
--- columns           NAME TYPE, ... in SQL
--- pig               Optional: what follows the location in its LOAD
--- sql               Its rows. $rows is the size, and pick(i, salt, n) is a seeded number below n
=== query NAME        With "ordered", the first column must come in the same order
--- pig               Defines `result`, and may define `result2` and so on. It may read $data/NAME.tsv
--- sql               A SELECT for each result, after any other statements
"""

from __future__ import annotations

import itertools
import math
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import MPIG, duckdb, run

PIG_TYPES = {"BIGINT": "long", "INTEGER": "int", "DOUBLE": "double"}
TSV = "delim='\t', header=false, quote='', escape=''"
TO_TSV = TSV.replace("=", " ")
ROWS_IN_SMALL_FILE = 1000


def ask_duckdb(sql: str) -> list[list[str]]:
    return [line.split("|") for line in run("duckdb", duckdb(sql))[1].stdout.splitlines()]


def read_tsv(path: Path, columns: list[tuple[str, str]]) -> str:
    files = f"{path}/part*" if path.is_dir() else path
    return f"read_csv('{files}', {TSV}, auto_detect=false, columns={dict(columns)})"


@dataclass
class Table:
    name: str
    form: str
    sections: dict[str, str]

    @property
    def columns(self) -> list[tuple[str, str]]:
        return re.findall(r"(\w+) (\w+(?:\(.*?\))?(?:\[\])?)", self.sections["columns"])

    def path(self, folder: Path, form: str = "") -> Path:
        return folder / f"{self.name}.{form or self.form}"

    def pig(self, folder: Path) -> str:
        schema = ", ".join(f"{name}:{PIG_TYPES.get(kind, 'chararray')}" for name, kind in self.columns)
        return f"{self.name} = LOAD '{self.path(folder)}' {self.sections.get('pig', f'AS ({schema})')};\n"

    def sql(self, folder: Path) -> str:
        source = read_tsv(self.path(folder), self.columns)
        if self.form in ("json", "bson"):
            source = f"read_json('{self.path(folder, 'json')}', format='nd', columns={dict(self.columns)})"
        return f"CREATE VIEW {self.name} AS FROM {source};\n"

    def warm(self, folder: Path) -> None:
        """Brings its files into the page cache, which whoever ran first would otherwise pay for."""
        run("find", ["sh", "-c", 'find "$0".* -type f -exec cat {} + >/dev/null', str(folder / self.name)])

    def generate(self, folder: Path, rows: int, seed: int) -> None:
        if self.path(folder).exists():
            return
        print(f"generating {self.path(folder)}", file=sys.stderr)
        draft = folder / "draft"
        names = ", ".join(name for name, _ in self.columns)
        options = TO_TSV if self.form in ("tsv", "files") else "format json"
        ask_duckdb(
            f"CREATE MACRO pick(i, salt, n) AS (hash((i * 32 + salt) * 1000 + {seed}) >> 8)::BIGINT % n;"
            f"COPY (FROM ({self.sections['sql'].replace('$rows', str(rows))}) t({names})) TO '{draft}' ({options})"
        )
        if self.form == "files":
            draft = cut_into_files(draft)
        elif self.form == "bson":
            lines = draft.rename(self.path(folder, "json"))
            schema = self.sections["pig"].split("'")[3]
            load = f"LOAD '{lines}' USING JsonLoader('{schema}')"
            run("mpig", [MPIG, "-e", f"a = {load}; STORE a INTO '{draft}' USING BSONStorage();"])
        draft.rename(self.path(folder))


def cut_into_files(path: Path) -> Path:
    folder = path.with_suffix(".parts")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with path.open("rb") as lines:
        for number, part in enumerate(iter(lambda: b"".join(itertools.islice(lines, ROWS_IN_SMALL_FILE)), b"")):
            (folder / f"part-{number:06}").write_bytes(part)
    path.unlink()
    return folder


@dataclass
class Query:
    name: str
    is_ordered: bool
    sections: dict[str, str]
    tables: list[Table]

    @property
    def results(self) -> list[str]:
        return sorted(set(re.findall(r"\bresult\d*\b", self.sections["pig"])))

    def pig(self, data: Path, out: Path) -> str:
        loads = "".join(table.pig(data) for table in self.tables)
        stores = "".join(f"STORE {result} INTO '{out / result}';\n" for result in self.results)
        return f"{loads}{self.sections['pig'].replace('$data', str(data))}\n{stores}"

    def sql_parts(self, data: Path) -> tuple[str, list[str]]:
        statements = self.sections["sql"].split(";\n")
        first = len(statements) - len(self.results)
        return "".join([t.sql(data) for t in self.tables] + [s + ";" for s in statements[:first]]), statements[first:]

    def sql(self, data: Path, out: Path) -> str:
        set_up, selects = self.sql_parts(data)
        return set_up + "".join(f"COPY ({s}) TO '{out / name}' ({TO_TSV});" for s, name in zip(selects, self.results))

    def answers_agree(self, data: Path, one: Path, other: Path) -> bool:
        set_up, selects = self.sql_parts(data)
        for select, name in zip(selects, self.results):
            types = [row[0] for row in ask_duckdb(f"{set_up} SELECT column_type FROM (DESCRIBE {select})")]
            a, b = (summarise(out / name, types, self.is_ordered) for out in (one, other))
            if a[0] != b[0] or not all(math.isclose(float(x), float(y), rel_tol=1e-9) for x, y in zip(a[1:], b[1:])):
                return False
        return True


def summarise(path: Path, types: list[str], is_ordered: bool) -> list[str]:
    """A checksum of all but the real numbers, whose last digits may vary; then a weighted sum for each of those."""
    columns = [(f"c{i}", kind if kind == "DOUBLE" else "VARCHAR") for i, kind in enumerate(types)]
    exact = ", ".join(["0", *(name for name, kind in columns if kind != "DOUBLE")])
    place = "row_number() OVER ()" if is_ordered else "0"
    weight = f"(1 + hash({exact}) % 1000)"
    order = "place * c0" if types[0] == "DOUBLE" else "hash(place, c0) % 1000000"
    sums = [f"{weight} * {name}" for name, kind in columns if kind == "DOUBLE"] + [order]
    return ask_duckdb(
        f"SELECT concat(count(*), ' ', sum(hash({exact}))), {', '.join(f'coalesce(sum({s}), 0)' for s in sums)} "
        f"FROM (SELECT *, {place} AS place FROM {read_tsv(path, columns)})"
    )[0]


def read_workload(name: str) -> list[Query]:
    tables: list[Table] = []
    queries = []
    for entry in (Path(__file__).parent / "workloads" / f"{name}.txt").read_text().split("\n=== ")[1:]:
        heading, *parts = entry.split("\n--- ")
        kind, title, *flags = heading.split()
        sections = {part.split("\n", 1)[0]: part.split("\n", 1)[1].strip() for part in parts}
        if kind == "table":
            tables.append(Table(title, flags[0], sections))
        else:
            used = [table for table in tables if re.search(rf"\b{table.name}\b", sections["sql"])]
            queries.append(Query(title, "ordered" in flags, sections, used))
    return queries
