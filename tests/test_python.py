"""Python's worker processes: how many there are, how they end, and what does not fit a schema."""

import select
import signal
import sys

import pytest
from support import finish, start_mpig

CALL = "REGISTER u.py USING python; a = LOAD 'in' AS n:int; DUMP (FOREACH a GENERATE f(n));"


def start(folder, source, *options, script=CALL, rows=1):
    (folder / "u.py").write_text(source)
    (folder / "in").write_text("".join(f"{n}\n" for n in range(rows)))
    return start_mpig(f"-Dmpig.python={sys.executable}", *options, "-e", script, cwd=folder)


def run(*arguments, **options):
    return finish(start(*arguments, **options))


def test_results_that_lose_nothing_are_converted(tmp_path):
    fits = [
        ("double", "3", "3.0"),
        ("int", "3.0", "3"),
        ("int", "'12'", "12"),
        ("int", "''", ""),
        ("int", "True", "1"),
        ("long", "Decimal('1E+3')", "1000"),
        ("boolean", "0", "false"),
        ("chararray", "2.5", "2.5"),
        ("chararray", "b'ab'", "ab"),
        ("bigdecimal", "0.1", "0.1"),
        ("biginteger", "-2**63", "-9223372036854775808"),
        ("datetime", "'2020-01-02T03:04:05+01:00'", "2020-01-02T03:04:05.000+01:00"),
        ("(a:int, b:double)", "[1, 2]", "(1,2.0)"),
        ("(a:int)", "1", "(1)"),
        ("()", "[1, 2]", "(1,2)"),
        ("{(a:int, b:int)}", "([1, 2], (3, 4))", "{(1,2),(3,4)}"),
        ("{(a:int)}", "[None, 1]", "{(),(1)}"),
        ("{(m:map[])}", "[{'k': [[1]]}]", "{([k#{({(1)})}])}"),
        ("map[double]", "{1: 1}", "[1#1.0]"),
    ]
    schema = ", ".join(f"f{i}:{kind}" for i, (kind, _, _) in enumerate(fits))
    source = f"from decimal import *\n@outputSchema('{schema}')\ndef f(n): return {', '.join(fit[1] for fit in fits)}"
    assert run(tmp_path, source) == (0, f"(({','.join(fit[2] for fit in fits)}))\n", "")


@pytest.mark.parametrize(
    ("schema", "result", "message"),
    [
        ("x:int", "2.5", "2.5 for x:int"),
        ("x:int", "'2.5'", '"2.5" for x:int'),
        ("x:int", "2**31", "2147483648 for x:int"),
        ("x:long", "2**63", "9223372036854775808 for x:long"),
        ("x:long", "2.0**63", "9.223372036854776E18 for x:long"),
        ("x:long", "float('nan')", "NaN for x:long"),
        ("x:float", "1e300", "1.0E300 for x:float"),
        ("x:boolean", "2", "2 for x:boolean"),
        ("x:double", "'many'", '"many" for x:double'),
        ("x:chararray", "b'\\xff'", '"\\xff" for x:chararray'),
        ("x:chararray", "[1]", "a list of 1 for x:chararray"),
        ("t:(a:int, b:int)", "1, 2, 3", "a tuple of 3 for t:(a: int,b: int)"),
        ("b:{(a:int)}", "'text'", '"text" for b:{(a: int)}'),
        ("m:map[]", "{None: 1}", "None for key:chararray"),
        ("m:map[]", "{1: 1, '1': 2}", "a dict with two keys of the same text for m:map[]"),
        ("x", "eval('[' * 150 + ']' * 150)", "more than 200 levels"),
    ],
)
def test_a_result_that_does_not_fit(tmp_path, schema, result, message):
    code, _, stderr = run(tmp_path, f"@outputSchema('{schema}')\ndef f(n):\n if n == 1500: return {result}", rows=2000)
    assert code == 2
    assert f"error: f: its result does not fit its schema: it gave {message}" in stderr
    assert stderr.endswith('it was given "(1500)"\n  hint: the row is at in:1501\n')


@pytest.mark.parametrize("schema", ["x:int", "x:{(y:int)}"])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return object()", "TypeError: it returned an object of type object, which is no Pig value"),
        ("return [len]", "TypeError: it returned an object of type builtin_function_or_method"),
        ("next(iter(()))", "StopIteration"),
        ("raise SystemExit(0)", "SystemExit: 0"),
        ("f(n)", "RecursionError"),
    ],
)
def test_a_failure_names_its_row(tmp_path, schema, body, message):
    code, _, stderr = run(tmp_path, f"@outputSchema('{schema}')\ndef f(n):\n if n == 7: {body}", rows=9)
    assert code == 2
    assert f"error: f: {message}" in stderr
    assert stderr.endswith("the row is at in:8\n")


@pytest.mark.parametrize(
    ("body", "message"), [("os._exit(0)", "exited with code 0"), ("os.kill(os.getpid(), 9)", "was killed by signal 9")]
)
def test_a_worker_that_dies_fails_the_run(tmp_path, body, message):
    script = CALL.replace("DUMP", "STORE").replace("f(n))", "f(n)) INTO 'out'")
    code, _, stderr = run(tmp_path, f"import os\ndef f(n):\n if n == 3000: {body}", script=script, rows=5000)
    assert code == 2
    assert f"f: the Python process ({sys.executable}) {message}" in stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "u.py"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_mpig(tmp_path, ending):
    source = "import subprocess\ndef f(n):\n subprocess.Popen(['sleep', '600'])\n print('busy')\n while True: pass"
    with start(tmp_path, source) as process:
        assert process.stderr.readline() == "busy\n"
        process.send_signal(ending)
        assert process.wait(timeout=20) == (130 if ending == signal.SIGINT else -ending)
        hang_up = select.poll()  # It comes only when all that share mpig's standard error have gone.
        hang_up.register(process.stderr, select.POLLHUP)
        assert hang_up.poll(20_000)


def test_a_worker_ends_in_good_order(tmp_path):
    source = "import atexit\natexit.register(print, 'bye')\nlog = open('log', 'w')\ndef f(n): log.write('kept')"
    assert run(tmp_path, source) == (0, "()\n", "bye\n")
    assert (tmp_path / "log").read_text() == "kept"


def test_threads_have_a_worker_each_and_agree(tmp_path):
    source = """import glob, os, time
open(f'{os.getpid()}.pid', 'w').close()
deadline = time.time() + 20
@outputSchema('t:(pid:int, hash:long)')
def f():
    global deadline
    while deadline > time.time() and len(glob.glob('*.pid')) < 2:
        time.sleep(0.01)
    deadline = 0
    return os.getpid(), hash('text')"""
    script = """REGISTER u.py USING python; a = DISTINCT (FOREACH (LOAD 'in') GENERATE FLATTEN(f()));
                DUMP (FOREACH (GROUP a BY hash) GENERATE COUNT(a));"""
    assert run(tmp_path, source, "--threads", "2", script=script, rows=120_000) == (0, "(2)\n", "")
    assert len(list(tmp_path.glob("*.pid"))) == 2


def test_large_values_go_both_ways(tmp_path):
    source = """@outputSchema('s:chararray')
def wide(n): return str(n) * 3000
@outputSchema('b:{(s:chararray)}')
def turn(rows): return rows[::-1]
@outputSchema('m:map[int]')
def index(rows): return {row[0][:8]: len(row[0]) for row in rows}
def head(text): return text[:8]"""
    script = """REGISTER u.py USING python; a = FOREACH (LOAD 'in' AS n:int) GENERATE wide(n);
                b = FOREACH (GROUP a ALL) GENERATE turn(a);
                DUMP (FOREACH b GENERATE index(b)#'21002100');
                DUMP (FOREACH (FOREACH b GENERATE FLATTEN(b)) GENERATE head(s));"""
    expected = "(12000)\n" + "".join(f"({(str(n) * 8)[:8]})\n" for n in reversed(range(2500)))
    assert run(tmp_path, source, script=script, rows=2500) == (0, expected, "")


@pytest.mark.parametrize(
    ("source", "code", "runs"),
    [
        ("@outputSchema('n:int')\ndef f(n): pass", 0, False),
        ("def f(n): pass", 0, False),
        ("@outputSchema('n:integer')\ndef f(n): pass", 6, False),
        ("def g(n): pass", 6, False),
        ("def f(n) pass", 6, False),
        ("@outputSchema('n:int')\ndef f(n): pass\n@outputSchema(str(1))\ndef unused(): pass", 0, False),
        ("@outputSchema('n:' + 'integer')\ndef f(n): pass", 6, True),
        ("from math import floor as f", 0, True),
    ],
)
def test_checking_runs_a_file_only_for_a_schema_that_it_computes(tmp_path, source, code, runs):
    assert run(tmp_path, f"open('ran', 'w')\n{source}", "-c")[0] == code
    assert (tmp_path / "ran").exists() == runs


def test_the_users_environment_is_searched(tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/mine.py").write_text("SEVEN = 7")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    assert run(tmp_path, "import mine\ndef f(n): return mine.SEVEN") == (0, "(7)\n", "")


def test_a_group_beside_calls_builds_no_bags(tmp_path):
    script = """REGISTER u.py USING python; a = LOAD 'in' AS n:int;
                EXPLAIN (FOREACH (GROUP a BY f(n)) GENERATE f(group), f(COUNT(a)));"""
    _, plan, _ = run(tmp_path, "def f(n): return n", script=script)
    assert "aggregate" in plan.lower()
    assert plan.count("f(") == 3
