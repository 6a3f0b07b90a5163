"""JSON files that are larger than a block, in every layout, against Python's own parser."""

import json
import random

import pytest
from support import run_mpig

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
CHANGES = ["", "", *'\\"ug0,:[]{}e.- \t']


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
    return run_mpig("--threads", "3", "-e", script, cwd=folder)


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


def test_a_line_is_malformed_exactly_when_python_says_so(tmp_path):
    """Most of each record is only skipped, under keys that the reader has learned to expect."""
    rng = random.Random(4)

    def line(number):
        text = "".join(
            rng.choices(["\\\\", '\\"', "\\u00e9", "\\uD83D\\uDE00", "\\/", "u", "a", "12"], k=rng.randrange(16))
        )
        sometimes = rng.choice(
            ["", '"often":null,', f'"{"long" * rng.choice([9, 20])}":[[true,{{"k":-1.5e3}}],false],']
        )
        rest = f'"o":{{{sometimes}"t":"{text}","{rng.randrange(2000)}":0.25}},"s":"{text}","d":{rng.random()}'
        at = rng.randrange(len(rest))
        return f'{{"n":{number},{rest[:at]}{rng.choice(CHANGES)}{rest[at + rng.randrange(2) :]}}}'

    lines, wanted = [], []
    for text in map(line, range(6000)):
        try:
            record, end = json.JSONDecoder().raw_decode(text)
        except ValueError:
            record, end = {}, len(text)
        if end == len(text):
            lines.append(text)
            wanted.append([record.get("n"), record.get("s") and record["s"].encode(errors="replace").decode()])
    assert 1000 < sum(n is None for n, _ in wanted) < 5000
    script = "a = LOAD 'in.json' USING JsonLoader('s:chararray, n:int'); STORE a INTO '-' USING JsonStorage();"
    rows = map(json.loads, run(tmp_path, "\n".join(lines), script).stdout.split("\n")[:-1])
    assert [[row["n"], row["s"]] for row in rows] == wanted


def test_numbers_of_every_length(tmp_path):
    rng = random.Random(5)
    wholes = ["0", *(str(rng.randrange(10**n, 10 ** (n + 1))) for n in range(22)), str(2**63 - 1), str(2**63)]
    fractions = [
        "",
        "e2",
        ".0",
        *("." + "".join(rng.choices("0012345789", k=k)) for k in range(1, 23) for _ in range(3)),
    ]
    texts = [sign + whole + fraction for sign in ("", "-") for whole in wholes for fraction in fractions]
    lines = "".join(f'{{"v":{text}}}\n' for text in texts)

    def values(loader, column):
        script = f"a = LOAD 'in.json' USING {loader}; b = FOREACH a GENERATE {column} AS v;"
        return [row["v"] for row in stored(tmp_path, lines, script)]

    assert values("JsonLoader('v:double')", "v") == list(map(float, texts))
    numbers = [json.loads(text) for text in texts]
    assert values("ExtendedJson()", "v") == [n if -(2**63) <= n < 2**63 else float(n) for n in numbers]
    as_java = values("JsonLoader('v:double')", "(chararray)v")
    wanted = [text if isinstance(n, int) else java for text, n, java in zip(texts, numbers, as_java)]
    assert values("JsonLoader('-nestedLoad')", "$0#'v'") == wanted
