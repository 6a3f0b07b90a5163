"""Functions that have a quick way give what a plain model in Python does, with and without the optimiser."""

import math
import random
import re

import pytest
from support import mpig_output

MODES = [[], ["-t", "All"], ["--memory", "16M", "--threads", "4"]]


def dump(folder, lines, script, options=()):
    (folder / "in.tsv").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return mpig_output(*options, "-e", f"{script} DUMP r;", cwd=folder).splitlines()


@pytest.mark.parametrize("separators", [' ",()*', "a", "é,"])
def test_tokenize_at_every_length(tmp_path, separators):
    draw = random.Random(1)
    alphabets = ["ab ,", "a" * 40 + "é ", ' *"x', "b"]
    lines = ["".join(draw.choices(alphabet, k=length)) for length in range(1, 200) for alphabet in alphabets]
    script = f"r = FOREACH (LOAD 'in.tsv' AS s:chararray) GENERATE BagToString(TOKENIZE(s, '{separators}'), '|');"
    words = (re.findall(f"[^{re.escape(separators)}]+", line) for line in lines)
    assert dump(tmp_path, lines, script) == [f"({'|'.join(each)})" for each in words]


def test_case_and_search_at_every_length(tmp_path):
    draw = random.Random(2)
    lines = ["".join(draw.choices("@AZ[`az{ab", k=length)) for length in range(1, 300)]
    script = """r = FOREACH (LOAD 'in.tsv' AS s:chararray)
        GENERATE UPPER(s), LOWER(s), INDEXOF(s, 'aza'), REPLACE(s, 'ab', '<$0\\\\$>');"""
    expected = [f"({s.upper()},{s.lower()},{s.find('aza')},{s.replace('ab', '<ab$>')})" for s in lines]
    assert dump(tmp_path, lines, script) == expected


@pytest.mark.parametrize(
    "pattern", ["[^a-z]", "[^a-z]+", r"\s+", r"\W", "[aé]+", r"[\]a]", "[a][b]", "[]a]+", "[a]\\+"]
)
def test_one_class_of_characters(tmp_path, pattern):
    draw = random.Random(4)
    lines = ["".join(draw.choices("aab ]+é", k=1 + i % 20)) for i in range(400)]
    quoted = pattern.replace("\\", "\\\\")
    script = f"r = FOREACH (LOAD 'in.tsv' AS s:chararray) GENERATE REPLACE(s, '{quoted}', '<$0>');"
    expected = [re.sub(pattern, r"<\g<0>>", line, flags=re.ASCII) for line in lines]
    assert dump(tmp_path, lines, script) == [f"({line})" for line in expected]


def grouped_numbers():
    """Groups of every size, some with few different numbers, and with nulls."""
    draw = random.Random(3)
    sizes = [*range(1, 40), 1000, 30000, 30001]
    rows = [
        (key, draw.randint(-spread, spread))
        for key, size in enumerate(sizes)
        for spread in [draw.choice([0, 2, 100000])]
        for _ in range(size)
    ]
    rows += [(key, None) for key in range(0, len(sizes) + 1, 2)]
    draw.shuffle(rows)
    groups = {}
    for place, (key, number) in enumerate(rows):
        groups.setdefault(key, []).append((number, place))
    return [f"{key}\t{'' if n is None else n}\t{place}" for place, (key, n) in enumerate(rows)], sorted(groups.items())


LINES, GROUPS = grouped_numbers()
GROUPED = "g = GROUP (LOAD 'in.tsv' AS (k:int, n:int, place:int)) BY k; r = FOREACH g"


def shown(*fields):
    return "(" + ",".join("" if field is None else str(field) for field in fields) + ")"


@pytest.mark.parametrize("options", MODES)
def test_quantiles(tmp_path, options):
    script = f"""DEFINE Steps StreamingQuantile('33'); DEFINE Ends Quantile('1.0', '0.0');
        {GROUPED} {{ sorted = ORDER $1 BY n; GENERATE Median(sorted.n), Ends(sorted.n), Steps($1.n); }};"""

    def row(members):
        ns = sorted(float(n) for n, _ in members if n is not None)
        if not ns:
            return shown(None, None, None)
        steps = (ns[max(math.ceil(len(ns) * i / 32), 1) - 1] for i in range(33))
        return shown(shown((ns[(len(ns) - 1) // 2] + ns[len(ns) // 2]) / 2), shown(ns[-1], ns[0]), shown(*steps))

    assert dump(tmp_path, LINES, script, options) == [row(members) for _, members in GROUPS]


@pytest.mark.parametrize("options", MODES)
def test_best_tuples(tmp_path, options):
    script = f"""{GROUPED} {{ sorted = ORDER $1 BY n;
        GENERATE TOP(3, 0, $1.(n, place)), MaxTupleBy1stField($1.(n, place)),
            FirstTupleFromBag(sorted.place, null); }};"""

    def row(members):
        best = sorted(members, key=lambda member: math.inf if member[0] is None else -member[0])
        least = min(members, key=lambda member: -math.inf if member[0] is None else member[0])
        top = "{" + ",".join(shown(*member) for member in best[:3]) + "}"
        return shown(top, None if best[0][0] is None else shown(*best[0]), shown(least[1]))

    assert dump(tmp_path, LINES, script, options) == [row(members) for _, members in GROUPS]


@pytest.mark.parametrize(
    ("order", "call", "needs_bag"),
    [
        ("n", "Median(sorted.n)", False),
        ("n, place", "Median(sorted.(n, k))", False),
        ("n", "StreamingMedian($1.place)", False),
        ("n", "TOP(3, 1, $1)", False),
        ("n", "ExtremalTupleByNthField($1)", False),
        ("n", "FirstTupleFromBag(sorted, null)", False),
        ("n DESC", "Median(sorted.n)", True),
        ("place", "Median(sorted.n)", True),
        ("n", "TOP(3, 2, sorted)", True),
        ("n", "TOP(group, 1, $1)", True),
    ],
)
def test_a_bag_is_built_only_where_it_is_needed(tmp_path, order, call, needs_bag):
    (tmp_path / "in.tsv").touch()
    plan = mpig_output(
        "-e", f"{GROUPED} {{ sorted = ORDER $1 BY {order}; GENERATE {call}; }}; EXPLAIN r;", cwd=tmp_path
    )
    assert ("AGGREGATE" not in plan) == needs_bag
