"""Random joins, groups and subqueries over small tables full of nulls must give the rows that SQLite gives.

The queries keep to what means the same in both. Each seed is one script, so a failure names its query.
"""

import random
import sqlite3

import pytest
from support import mpig_output

TABLES = ["a", "b", "c", "none"]
COLUMNS = ["k", "x", "y"]
QUERIES_PER_SEED = 60
MODES = [[], ["-t", "All", "--threads", "1"], ["--threads", "8"]]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.alias_count = 0

    def chance(self, share):
        return self.random.random() < share

    def rows(self):
        return [[self.random.choice([None, 0, 1, 1, 2, 3]) for _ in COLUMNS] for _ in range(self.random.randint(3, 6))]

    def value(self, columns):
        one, other, number = self.random.choice(columns), self.random.choice(columns), self.random.randint(0, 3)
        forms = [f"{one} + {number}", f"{one} * {other}", f"coalesce({one}, {number})"]
        return self.random.choice([*forms, f"CASE WHEN {one} > {number} THEN {other} END"] + [one] * 8)

    def test(self, left, right):
        one, other, number = self.value(left), self.value(right), self.random.randint(0, 3)
        if self.chance(0.1):
            return f"({self.test(left, right)} OR NOT {self.test(right, left)})"
        pairs = [f"{one} = {other}", f"{other} = {one}"] * 3 + [
            f"{one} < {other}",
            f"{one} IS NOT DISTINCT FROM {other}",
        ]
        singles = [f"{one} IS NULL", f"{other} IS NOT NULL", f"{one} != {number}", f"{other} IN (1, {number})"]
        return self.random.choice(pairs + singles)

    def condition(self, left, right):
        return " AND ".join(self.test(left, right) for _ in range(self.random.choice([1, 1, 2, 2, 3])))

    def table(self, names, depth):
        self.alias_count += 1
        alias = f"t{self.alias_count}"
        source = f"({self.query(names, depth - 1)})" if depth and self.chance(0.25) else self.random.choice(names)
        return f"{source} {alias}", [f"{alias}.{column}" for column in COLUMNS]

    def tables(self, names, depth):
        text, columns = self.table(names, depth)
        for _ in range(self.random.choice([0, 1, 1, 2, 2, 3])):
            other, more = self.table(names, depth)
            kind = self.random.choice([",", "CROSS JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
            on = "" if kind in (",", "CROSS JOIN") else f" ON {self.condition(columns, more)}"
            text, columns = f"{text} {kind} {other}{on}", columns + more
        return text, columns

    def aggregate(self, columns):
        form = self.random.choice(
            ["count(*)", "count({})", "sum({})", "max({})", "count(DISTINCT {})", "sum(DISTINCT {})"]
        )
        return form.format(self.value(columns))

    def select(self, names, depth):
        text, columns = self.tables(names, depth)
        if self.chance(0.6):
            text += f" WHERE {self.condition(columns, columns)}"
        items = [self.value(columns) for _ in COLUMNS]
        if self.chance(0.35):
            keys = items[: self.random.randint(0, 2)]
            items = keys + [self.aggregate(columns) for _ in COLUMNS[len(keys) :]]
            text += f" GROUP BY {', '.join(keys)}" if keys else ""
            text += f" HAVING {self.aggregate(columns)} > 1" if self.chance(0.3) else ""
        named = ", ".join(f"{item} AS {name}" for item, name in zip(items, COLUMNS))
        return f"SELECT {'DISTINCT ' if self.chance(0.2) else ''}{named} FROM {text}"

    def order(self):
        places = self.random.sample(["1", "2", "3"], 3)
        ways = ["", " DESC", " NULLS LAST", " DESC NULLS FIRST"]
        return " ORDER BY " + ", ".join(place + self.random.choice(ways) for place in places)

    def query(self, names, depth):
        text = " UNION ALL ".join(self.select(names, depth) for _ in range(1 + self.chance(0.2)))
        return f"{text}{self.order()} LIMIT {self.random.randint(0, 8)}"

    def statement(self):
        names = TABLES[:-1] * 5 + TABLES[-1:]
        named = f"WITH w AS ({self.query(names, 0)}) " if self.chance(0.3) else ""
        return named + self.select(names + ["w"] * 10 if named else names, 1) + self.order()


def line_of(row, null):
    return "\t".join(null if value is None else str(value) for value in row) + "\n"


@pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 39), reason="this SQLite has no FULL JOIN")
@pytest.mark.parametrize("seed", range(6))
def test_queries_agree_with_sqlite(tmp_path, seed):
    generator, database, script = Generator(seed), sqlite3.connect(":memory:"), ""
    for name in TABLES:
        rows = [] if name == "none" else generator.rows()
        (tmp_path / name).mkdir()
        (tmp_path / name / "rows").write_text("".join(line_of(row, "\\N") for row in rows))
        definition = f"TABLE {name} ({', '.join(f'{column} INT' for column in COLUMNS)})"
        script += f"CREATE EXTERNAL {definition} ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' LOCATION '{name}';\n"
        database.execute(f"CREATE {definition}")
        database.executemany(f"INSERT INTO {name} VALUES (?, ?, ?)", rows)
    queries = [generator.statement() for _ in range(QUERIES_PER_SEED)]
    (tmp_path / "script.hql").write_text(script + "".join(f"{query};\nSELECT 'end';\n" for query in queries))
    answers = mpig_output(*MODES[seed % len(MODES)], "script.hql", cwd=tmp_path).split("end\n")
    for query, answer in zip(queries, answers[:-1], strict=True):
        assert answer == "".join(line_of(row, "NULL") for row in database.execute(query)), query
    database.close()
