"""Random scripts over many batches of dirty data must give one answer, whatever the rules and threads.

MPIG_SEEDS=first:last tries other seeds.
"""

import os
import random
from dataclasses import dataclass, replace

import pytest
from support import run_mpig

SEEDS = range(*map(int, os.environ.get("MPIG_SEEDS", "0:80").split(":")))
MODES = [
    ["-t", "All", "-M", "--threads", "1"],
    ["--threads", "1"],
    ["--threads", "7"],
    ["--threads", "3", "--memory", "256K"],
]
ZONES = ["UTC", "America/New_York", "Australia/Lord_Howe"]
COLUMNS = {"id": "long", "k": "int", "s": "chararray", "d": "double", "t": "long", "u": "bytearray", "b": "bag"}
SCHEMA = "id:long, k:int, s:chararray, d:double, t:long, u, b:{(n:int, w:chararray)}"
WORDS = [
    "fig",
    "plum",
    "Fig",
    "éclair",
    "😀",
    "～",
    "a-very-long-shared-prefix-1",
    "a-very-long-shared-prefix-2",
    "1",
    "-",
]


def random_line(rng, serial):
    def maybe(text):
        return rng.choice(["", "", "oops"]) if rng.random() < 0.08 else text

    bag = ",".join(f"({maybe(rng.randrange(5))},{rng.choice(WORDS)})" for _ in range(rng.randrange(4)))
    fields = [
        serial,
        maybe(rng.randrange(-20, 200)),
        maybe(rng.choice(WORDS)),
        maybe(rng.randrange(-400, 400) / 4),  # Quarters, so that sums are exact in any order.
        maybe(1_709_900_000_000 + rng.randrange(40 * 86_400_000)),
        maybe(rng.choice([rng.randrange(9), rng.randrange(9) / 2, rng.choice(WORDS)])),
        maybe("{" + bag + "}"),
    ]
    return "\t".join(map(str, fields[: rng.choice([7] * 20 + [3])])) + "\n"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    rng = random.Random(0)
    for name, count in [("large", 20_000), ("small", 60)]:
        (folder / name).write_text("".join(random_line(rng, serial) for serial in range(count)), encoding="utf-8")
    return folder


@dataclass(frozen=True)
class Relation:
    alias: str
    fields: dict  # Names to types.
    is_ordered: bool = True  # Whether mpig promises the order of its rows.
    growth: int = 0  # How many steps have multiplied its rows.


class Writer:
    """Writes a script in which every step is well typed."""

    def __init__(self, seed, data):
        self.rng = random.Random(seed)
        self.lines = [f"SET pig.datetime.default.tz '{self.rng.choice(ZONES)}';"]
        self.small = self.add(f"LOAD '{data}/small' AS ({SCHEMA})", COLUMNS)
        self.relations = [self.add(f"LOAD '{data}/large' AS ({SCHEMA})", COLUMNS)]

    def add(self, statement, fields, like=None, **changes):
        alias = f"r{len(self.lines)}"
        self.lines.append(f"{alias} = {statement};")
        return replace(like or Relation(alias, fields), alias=alias, fields=fields, **changes)

    def field(self, fields, *types):
        names = [name for name, kind in fields.items() if kind in types]
        return self.rng.choice(names) if names else None

    def expr(self, fields, kind, depth=2):
        rng = self.rng
        name = self.field(fields, kind)
        if name and (depth == 0 or rng.random() < 0.5):
            return name
        if depth == 0:
            untyped = self.field(fields, "bytearray")
            constant = {"int": "3", "long": "1710054000000L", "double": "0.5", "chararray": "'fig'"}[kind]
            return f"({kind}){untyped}" if untyped and rng.random() < 0.7 else constant

        def sub(of):
            return self.expr(fields, of, depth - 1)

        def when():
            return f"ToDate({self.expr(fields, 'long', 0)})"

        forms = {
            "int": [
                lambda: f"({sub('int')} {rng.choice('+-/%')} {sub('int')})",
                lambda: f"Get{rng.choice(['Day', 'Hour', 'Month', 'Week'])}({when()})",
            ],
            "long": [lambda: f"({sub('long')} + {sub('int')})", lambda: f"SIZE({sub('chararray')})"],
            "double": [lambda: f"({sub('double')} - {sub('int')})"],
            "chararray": [
                lambda: f"CONCAT({sub('chararray')}, '-', (chararray){sub('int')})",
                lambda: f"UPPER({sub('chararray')})",
                lambda: f"ToString({when()}, '{rng.choice(['yyyy-MM-dd', 'EEE HH', 'MM Z', 'mm'])}')",
            ],
        }[kind]
        return rng.choice([*forms, lambda: f"({self.condition(fields, 0)} ? {sub(kind)} : {sub(kind)})"])()

    def condition(self, fields, depth=1):
        rng = self.rng
        if depth and rng.random() < 0.5:
            left, right = self.condition(fields, depth - 1), self.condition(fields, depth - 1)
            return f"({left} {rng.choice(['AND', 'OR', 'AND NOT'])} {right})"
        kind = rng.choice(["int", "double", "chararray"])
        left = self.expr(fields, kind, depth)
        comparison = f"{rng.choice(['<', '>=', '!=', '>'])} {self.expr(fields, kind, 0)}"
        members = "IN ('fig', 'plum', '1')" if kind == "chararray" else "IN (1, 2, 3, 50)"
        return f"({left} {rng.choice([comparison, comparison, members, 'IS NOT NULL'])})"

    def items(self, fields, count):
        kinds = self.rng.choices(["int", "int", "long", "double", "chararray", "chararray"], k=count)
        return [(self.expr(fields, kind), kind) for kind in kinds]

    def generate(self, source, items, block="", **changes):
        listed = ", ".join(f"{text} AS f{i}" for i, (text, _) in enumerate(items))
        body = f"{{ {block} GENERATE {listed}; }}" if block else f"GENERATE {listed}"
        fields = {f"f{i}": kind for i, (_, kind) in enumerate(items)}
        return self.add(f"FOREACH {source.alias} {body}", fields, source, **changes)

    def step_filter(self, source):
        return self.add(f"FILTER {source.alias} BY {self.condition(source.fields)}", source.fields, source)

    def step_foreach(self, source):
        kept = [(name, kind) for name, kind in source.fields.items() if self.rng.random() < 0.6]
        return self.generate(source, kept + self.items(source.fields, 2))

    def step_flatten(self, source):
        bag = self.field(source.fields, "bag")
        if not bag:
            return self.step_foreach(source)
        flattened = [(f"FLATTEN({bag}.n)", "int")] + [(f"FLATTEN({bag}.w)", "chararray")] * (source.growth == 0)
        return self.generate(source, self.items(source.fields, 2) + flattened, growth=source.growth + 1)

    def step_distinct(self, source):
        narrow = self.generate(source, self.items(source.fields, 2))
        return self.add(f"DISTINCT {narrow.alias}", narrow.fields, narrow, is_ordered=True)

    def sort_keys(self, source):
        """Every field, where ties would show an order that is not promised."""
        names = list(source.fields)
        self.rng.shuffle(names)
        return ", ".join(name + self.rng.choice(["", " DESC"]) for name in names[: 2 if source.is_ordered else None])

    def step_order(self, source):
        if "bag" in source.fields.values() and not source.is_ordered:
            source = self.generate(source, self.items(source.fields, 3))
        return self.add(f"ORDER {source.alias} BY {self.sort_keys(source)}", source.fields, source, is_ordered=True)

    def step_limit(self, source):
        if not source.is_ordered or self.rng.random() < 0.6:
            source = self.step_order(source)
        return self.add(f"LIMIT {source.alias} {self.rng.choice([1, 50, 3000, 9000])}", source.fields, source)

    def step_rank(self, source):
        by = f" BY {self.rng.choice(list(source.fields))} DESC{self.rng.choice(['', ' DENSE'])}"
        ranked = self.add(
            f"RANK {source.alias}{by if not source.is_ordered else self.rng.choice([by, ''])}", {}, source
        )
        return self.generate(ranked, [("$0", "long"), *source.fields.items()])

    def step_union(self, source):
        kinds = ["int", "chararray", "double"]
        inputs = [source, self.rng.choice(self.relations)]
        parts = [self.generate(each, [(self.expr(each.fields, kind), kind) for kind in kinds]) for each in inputs]
        changes = {"is_ordered": all(each.is_ordered for each in inputs), "growth": max(each.growth for each in inputs)}
        return self.add(f"UNION {parts[0].alias}, {parts[1].alias}", parts[0].fields, **changes)

    def step_scalar(self, source):
        other = self.rng.choice(self.relations)
        numbers = self.generate(other, [(self.expr(other.fields, "int"), "int")])
        mean = self.add(f"FOREACH (GROUP {numbers.alias} ALL) GENERATE AVG({numbers.alias}.f0) AS mean", {})
        condition = f"{self.expr(source.fields, 'int')} <= {mean.alias}.mean"
        return self.add(f"FILTER {source.alias} BY {condition}", source.fields, source)

    def step_join(self, source):
        """With a side that has few rows for a key, and which may itself come from the other side."""
        rng = self.rng
        kinds = rng.choices(["int", "chararray"], k=rng.choice([1, 1, 2]))
        base = rng.choice([self.small, source, rng.choice(self.relations)])
        other = self.generate(base, [(self.expr(base.fields, kind, 1), kind) for kind in kinds])
        if base is not self.small or source.growth:
            other = self.add(f"DISTINCT {other.alias}", other.fields)
        sides = [
            f"{source.alias} BY ({', '.join(self.expr(source.fields, kind, 1) for kind in kinds)})",
            f"{other.alias} BY ({', '.join(other.fields)})",
        ]
        rng.shuffle(sides)
        fields = {f"{each.alias}::{name}": kind for each in (source, other) for name, kind in each.fields.items()}
        statement = f"JOIN {sides[0]} {rng.choice(['', '', 'LEFT', 'RIGHT', 'FULL'])}, {sides[1]}"
        joined = self.add(statement, fields, is_ordered=False, growth=source.growth + 1)
        return self.step_foreach(self.step_filter(joined) if rng.random() < 0.6 else joined)

    def bag_use(self, source, name):
        """A nested block over the bag of `source`, and one item that uses it."""
        rng, bag, block = self.rng, source.alias, ""
        if rng.random() < 0.5:
            block, bag = f"{name}a = FILTER {bag} BY {self.condition(source.fields)};", f"{name}a"
        kind = rng.choice(["int", "double", "chararray"])
        block += f" {name}b = FOREACH {bag} GENERATE {self.expr(source.fields, kind, 1)} AS v;"
        values = f"{name}b"
        if rng.random() < 0.3:
            block, values = f"{block} {name}c = DISTINCT {values};", f"{name}c"
        uses = [(f"COUNT({values})", "long"), (f"SIZE({bag})", "long"), (f"MAX({values})", kind)]
        if kind != "chararray":
            uses.append((f"SUM({values}.v)", "long" if kind == "int" else "double"))
        if source.is_ordered and rng.random() < 0.4:
            block += f" {name}d = ORDER {bag} BY {self.sort_keys(source)}; {name}e = LIMIT {name}d 3;"
            uses = [(f"BagToString({name}e.$0)", "chararray"), (f"SIZE(BagToString({values}))", "long")]
        return block, rng.choice(uses)

    def step_group(self, source):
        rng = self.rng
        kinds = rng.choices(["int", "chararray"], k=rng.choice([1, 1, 2]))
        inputs = [source] + [self.small] * (rng.random() < 0.3)
        clauses = [f"{each.alias} BY ({', '.join(self.expr(each.fields, kind) for kind in kinds)})" for each in inputs]
        groups = self.add(f"GROUP {', '.join(clause + rng.choice(['', '', ' INNER']) for clause in clauses)}", {})
        if rng.random() < 0.2:
            groups = self.add(f"FILTER {groups.alias} BY COUNT_STAR({source.alias}) > 1", {})
        uses = [self.bag_use(rng.choice(inputs), f"n{i}") for i in range(rng.randint(1, 3))]
        keys = [(f"group.${i}" if len(kinds) > 1 else "group", kind) for i, kind in enumerate(kinds)]
        return self.generate(groups, keys + [item for _, item in uses], " ".join(block for block, _ in uses))

    def write(self):
        """Returns the script, and the relations that it stores."""
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")] + [self.step_group] * 3
        for _ in range(self.rng.randint(2, 6)):
            source = self.relations[-1] if self.rng.random() < 0.7 else self.rng.choice(self.relations)
            self.relations.append(self.rng.choice(steps)(source))
        stored = [self.relations[-1], *self.rng.sample(self.relations[:-1], self.rng.randint(0, 1))]
        return "\n".join(self.lines + [f"STORE {each.alias} INTO '{each.alias}';" for each in stored]), stored


@pytest.mark.parametrize("seed", SEEDS)
def test_every_mode_gives_the_same_answer(seed, data, tmp_path):
    script, stored = Writer(seed, data).write()
    answers = []
    for number, mode in enumerate(MODES):
        folder = tmp_path / str(number)
        folder.mkdir()
        run = run_mpig(*mode, "-e", script, cwd=folder, encoding=None)
        assert run.returncode == 0, f"{mode}\n{script}\n{run.stderr.decode()}"
        outputs = [next((folder / each.alias).glob("part-*")).read_bytes().split(b"\n") for each in stored]
        answers.append([lines if each.is_ordered else sorted(lines) for each, lines in zip(stored, outputs)])
        agrees = answers[-1] == answers[0]
        assert agrees, f"{mode}\n{script}"
