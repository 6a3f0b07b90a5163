"""A LOAD with no USING."""

from datetime import datetime

import pytest
from mongo_support import Run, load, location, write_dump

ORDERS = [
    {"_id": 1, "id": "own", "at": datetime(2024, 7, 1), "tags": ["a", "b"], "to": {"city": "Oslo", "via": [1]}},
    {"_id": 2, "at": datetime(2024, 1, 1), "tags": [], "items": [{"sku": "x", "n": 2}, {"sku": "y", "n": 3}]},
    {"_id": 3, "tags": ["a"], "to": "[city#Rome]"},
]
LOAD = f"LOAD '{location('d.c')}'"


@pytest.fixture
def run(tmp_path):
    write_dump(tmp_path, "d.c", ORDERS)
    return lambda script, *options: Run(tmp_path, script, *options, zone="Europe/Oslo")


SCRIPTS = {
    "AS binds by name": (
        f"b = {LOAD} AS (tags, id:long, at);",
        ["({(a),(b)},1,2024-07-01T02:00:00.000+02:00)", "({},2,2024-01-01T01:00:00.000+01:00)", "({(a)},3,)"],
    ),
    "id beside _id": (f"b = {LOAD} AS (u__id, id);", ["(1,own)", "(2,)", "(3,)"]),
    "a date as text": (f"b = LIMIT ({LOAD} AS (at:chararray)) 1;", ["(2024-07-01T02:00:00.000+02:00)"]),
    "names": (
        "b = FOREACH a GENERATE id, document#'id', GetHour(at), SIZE(tags);",
        ["(1,own,2,2)", "(2,,1,0)", "(3,,,1)"],
    ),
    "paths": ("b = FOREACH a GENERATE to.city, to#'via';", ["(Oslo,{(1)})", "(,)", "(,)"]),
    "flatten": ("b = FOREACH (FOREACH a GENERATE FLATTEN(items) AS i) GENERATE i#'sku';", ["()", "(x)", "(y)", "()"]),
    "a cast names the members": (
        "b = FOREACH (FILTER a BY id == 2) GENERATE FLATTEN((bag{tuple(n:int, sku:chararray)})items);",
        ["(2,x)", "(3,y)"],
    ),
    "in a group": (
        "b = FOREACH (GROUP a BY SIZE(tags) > 0) { c = FILTER a BY id > 1; GENERATE group, SUM(a.id), c.id; };",
        ["(false,2.0,{(2)})", "(true,4.0,{(3)})"],
    ),
    "after a join": (
        f"c = {LOAD}; b = FOREACH (JOIN a BY id, c BY (int)id + 1) GENERATE a::id, c::tags; b = ORDER b BY id;",
        ["(2,{(a),(b)})", "(3,{})"],
    ),
    "a scalar": ("c = FILTER a BY id == 1; b = FOREACH (FILTER a BY at < c.at) GENERATE id;", ["(2)"]),
    "bags for the connector": (
        f"SET mpig.mongo.arrays bag;b = FOREACH (LIMIT ({load('d.c', 'at, tags, to')}) 1) GENERATE at, tags, to#'via';",
        ["(1719792000000,{(a),(b)},{(1)})"],
    ),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_scripts(run, name):
    script, rows = SCRIPTS[name]
    for options in [[], ["-t", "All"]]:
        assert run(f"a = {LOAD}; {script} DUMP b;", *options).succeeds().rows == rows


def test_describe(run):
    script = f"a = {LOAD}; DESCRIBE a; b = FOREACH a GENERATE id, to.city; DESCRIBE b;"
    assert run(script).succeeds().rows == ["a: {document: map[]}", "b: {id: bytearray,city: bytearray}"]


def test_a_misspelt_name_gets_a_warning(run):
    assert '"tgas" is missing in 3 rows' in run(f"b = FOREACH ({LOAD}) GENERATE tgas; DUMP b;").succeeds().stderr


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (f"a = {LOAD}; c = {LOAD}; b = FOREACH (CROSS a, c) GENERATE at;", 'as in "c::at"'),
        (f"b = FOREACH (FOREACH ({LOAD}) GENERATE document AS d) GENERATE at;", '"at" does not exist'),
        (f"SET mpig.mongo.arrays list; b = {LOAD};", 'must be "bag" or "tuple"'),
    ],
)
def test_mistakes(run, script, message):
    run(f"{script} DUMP b;").fails(message)
