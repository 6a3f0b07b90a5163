"""Loaders convert only the parts of nested documents that a script uses. That must never change an answer."""

import json
import random

import bson
import pytest
from mongo_support import Run

SCHEMA = (
    """a:(a:long, b:chararray, c:{(a:double)}), b:{(a:int, b:(a, c:chararray), c:map[])}, c:map[(a:int, b:{(c)})]"""
)
TYPED = [
    "GENERATE a.b, SIZE(b)",
    "GENERATE FLATTEN(a.c), c#'a'.a",
    "GENERATE FLATTEN(b.(b, c)) AS (t, m); b = FOREACH b GENERATE t.c, m#'a', m#'b'#'c'",
    "GENERATE FLATTEN(c#'b'.b), a IS NULL",
]
UNTYPED = [
    "GENERATE $0#'a'#'b', $0#'c'#'a'#'a', $0#'b'#'c' IS NULL",
    "GENERATE FLATTEN($0#'b') AS (m:map[]); b = FOREACH b GENERATE m#'a', m#'b'#'c'",
    "GENERATE FLATTEN($0#'a') AS x; b = FOREACH b GENERATE FLATTEN(x#'c') AS y; b = FOREACH b GENERATE y#'a'",
    "GENERATE FLATTEN($0#'b') AS x; b = FOREACH b GENERATE FLATTEN(x) AS y; b = FOREACH b GENERATE y#'b'",
    "GENERATE $0#'a'#'a' AS k, FLATTEN($0#'c'); b = FOREACH b GENERATE k",
]
LOADS = {
    "dump": (f"'{{}}/in.bson' AS ({SCHEMA})", TYPED),
    "dump, by BSONLoader": (f"'{{}}/in.bson' USING BSONLoader('id', '{SCHEMA}')", TYPED),
    "export": (f"'{{}}/in.json' USING ExtendedJson() AS ({SCHEMA})", TYPED),
    "JSON": (f"'{{}}/in.json' USING JsonLoader('{SCHEMA}')", TYPED),
    "untyped dump": ("'{}/in.bson'", UNTYPED),
    "untyped dump, by BSONLoader": ("'{}/in.bson' USING BSONLoader()", UNTYPED),
    "untyped export": ("'{}/in.json' USING ExtendedJson()", UNTYPED),
    "untyped export, by BSONLoader": ("'{}/in.json' USING BSONLoader()", UNTYPED),
    "untyped JSON": ("'{}/in.json' USING JsonLoader('-nestedLoad')", UNTYPED),
}


def random_document(rng, depth):
    keys = rng.sample(["a", "b", "c", "a key that is too long to be guessed"], rng.choice([0, 3, 3, 4, 4]))
    return {key: random_value(rng, depth - 1) for key in keys}


def random_value(rng, depth):
    kind = rng.random() if depth else 1
    if kind < 0.5:
        return random_document(rng, depth)
    if kind < 0.75:
        return [random_value(rng, depth - 1) for _ in range(rng.choice([0, 1, 1, 2, 12]))]
    return rng.choice([None, True, 7, -(2**40), 2.5, "8", "é\n"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("nested"), random.Random(1)
    documents = [random_document(rng, 5) for _ in range(1200)]
    (folder / "in.bson").write_bytes(b"".join(map(bson.encode, documents)))
    (folder / "in.json").write_text("\n".join(map(json.dumps, documents)))
    return folder


def rows_of(folder, name, *options):
    source, uses = LOADS[name]
    load = f"a = LOAD {source.replace('{}', str(folder))};"
    return Run(None, "".join(f"{load} b = FOREACH a {use}; DUMP b;" for use in uses), *options).succeeds().rows


@pytest.mark.parametrize("name", LOADS)
def test_pruning_changes_no_answer(folder, name):
    rows = rows_of(folder, name)
    assert len(set(rows)) > 100
    assert rows == rows_of(folder, name, "-t", "All")


@pytest.mark.parametrize("name", ["export", "untyped export", "untyped export, by BSONLoader"])
def test_an_export_gives_the_rows_of_the_dump(folder, name):
    assert rows_of(folder, name) == rows_of(folder, name.replace("export", "dump"))
