"""JSON files that are larger than a block, in every layout, against Python's own parser."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest

MPIG = Path(os.environ.get("MPIG", Path(__file__).resolve().parents[1] / "build" / "mpig")).resolve()
SCHEMA = "s:chararray, i:int, n:long, d:double, at:(x:long, s:chararray), parts:{(n:long, m:map[double])}"
LOAD = f"a = LOAD 'in.json' USING JsonLoader('{SCHEMA}');"

LAYOUTS = {
    "lines": lambda rows: "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows),
    "windows": lambda rows: "\ufeff" + "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows),
    "one line": lambda rows: "".join(map(json.dumps, rows)),
    "commas": lambda rows: ",\n".join(map(json.dumps, rows)),
    "pretty": lambda rows: "\n".join(json.dumps(row, indent="\t") for row in rows),
    "not indented": lambda rows: "\n".join(json.dumps(row, indent=0) for row in rows),
    "array": json.dumps,
    "pretty array": lambda rows: json.dumps(rows, indent=2) + "\n",
}


def random_row(rng):
    def text():
        return "".join(rng.choices('ab {}[],:"\\\né😀', k=rng.choice([0, 3, 15, 16, 70])))

    def number(bits):
        return rng.choice([1, -1]) * rng.getrandbits(rng.randint(1, bits))

    def real():
        return rng.choice([number(60) / 10 ** rng.randint(0, 12), rng.random() * 10 ** rng.randint(-20, 20)])

    parts = [{"n": number(63), "m": {text(): real(), "k": real()}} for _ in range(rng.randrange(3))]
    return {"s": text(), "i": number(31), "n": number(63), "d": real(), "at": {"x": 0, "s": text()}, "parts": parts}


@pytest.fixture(scope="module")
def rows():
    rng = random.Random(1)
    return [random_row(rng) for _ in range(3000)]


def run(folder, text, script):
    (folder / "in.json").write_bytes(text.encode())
    command = [MPIG, "--threads", "3", "-e", script]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False, timeout=60)


def stored(folder, text, script):
    result = run(folder, text, script + " STORE b INTO '-' USING JsonStorage();")
    assert (result.returncode, result.stderr) == (0, "")
    return [json.loads(line) for line in result.stdout.split("\n")[:-1]]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(tmp_path, rows, layout):
    assert stored(tmp_path, LAYOUTS[layout](rows), LOAD + "b = FOREACH a GENERATE *;") == rows


def test_keys_that_move_and_keys_that_never_repeat(tmp_path, rows):
    rng = random.Random(2)
    mixed = [dict(rng.sample([*row.items(), (f"extra {i}" * (i % 7), [row])], 7)) for i, row in enumerate(rows)]
    script = LOAD + "b = FOREACH a GENERATE n, at.s, FLATTEN(parts.m); b = FOREACH b GENERATE n, s, m#'k' AS k;"
    wanted = [{"n": row["n"], "s": row["at"]["s"], "k": part["m"]["k"]} for row in rows for part in row["parts"]]
    assert stored(tmp_path, LAYOUTS["lines"](mixed), script) == wanted


def test_a_bad_line_spoils_only_itself(tmp_path, rows):
    rng = random.Random(3)
    lines = [json.dumps(row) for row in rows]
    text = "".join(f"{line[: rng.randrange(1, len(line))] if i % 3 == 0 else line}\n" for i, line in enumerate(lines))
    result = run(tmp_path, text, LOAD + "b = FOREACH a GENERATE n; DUMP b;")
    assert result.stdout.splitlines() == [f"({row['n'] if i % 3 else ''})" for i, row in enumerate(rows)]
    assert "is not a JSON object in 1000 rows" in result.stderr


@pytest.mark.parametrize("layout", ["array", "pretty array"])
@pytest.mark.parametrize("last", ["}]", "]", "},", "}", '"'])
def test_a_cut_off_array_is_an_error(tmp_path, rows, layout, last):
    text = LAYOUTS[layout](rows).rstrip()[:-1]
    result = run(tmp_path, text[: text.rfind(last) + len(last)] if last in text else text, LOAD + "STORE a INTO 'out';")
    assert result.returncode == 2
    assert "cut off" in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_record_larger_than_a_block(tmp_path):
    rows = [{"s": 'x{"\\' * 300_000}, {"s": "y"}]
    for layout in ("lines", "pretty", "array"):
        assert stored(tmp_path, LAYOUTS[layout](rows), LOAD + "b = FOREACH a GENERATE s;") == rows


@pytest.mark.parametrize("schema", ["v", "v:map[]", "other"])
def test_nesting_has_a_limit(tmp_path, schema):
    text = '{"v":' * 100_000 + "1" + "}" * 100_000 + "\n"
    result = run(tmp_path, text, f"a = LOAD 'in.json' USING JsonLoader('{schema}'); DUMP a;")
    assert (result.returncode, result.stdout) == (0, "()\n")
