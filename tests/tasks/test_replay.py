"""A worker makes the driver's plan with none of the driver's surroundings, and repeats no effect."""

import os

import pytest
from support import MPIG, environment, mpig_output, write_files
from task_support import divided_output, hidden, run_divided, waiting_job


@pytest.fixture
def home(tmp_path):
    write_files(tmp_path, {"in": b"1\n2\n", "home/empty": b""})
    return tmp_path / "home"


def test_every_fact_is_replayed(home, tmp_path):
    stores = "STORE a INTO 'typed' USING PigStorage(',', '-schema'); STORE a INTO 'avro' USING AvroStorage;"
    mpig_output("-e", f"a = LOAD '../in' AS (n:int); {stores} STORE a INTO 'bin' USING BinStorage;", cwd=home)
    files = {
        ".pigbootup": "SET job.name boot;",
        "settings": "pig.import.search.path=lib",
        "parameters": "FROM_FILE=file",
        "lib/twice.pig": "DEFINE twice(r) RETURNS t { $t = FOREACH $r GENERATE n * 2 AS n; };",
        "called.pig": f"a = LOAD '{tmp_path}/in' AS (n:int);",
        "sub/table.csv": "n,s\n1,a\n",
    }
    write_files(home, {name: text.encode() for name, text in files.items()})
    script = """
        %declare TICKED `echo run >> log; echo ticked`
        IMPORT 'twice.pig';
        run called.pig
        typed = LOAD 'typed' USING PigStorage(','); t = FOREACH typed GENERATE n;
        avro = LOAD 'avro' USING AvroStorage; v = FOREACH avro GENERATE n;
        bin = LOAD 'bin' USING BinStorage; w = FOREACH bin GENERATE $0;
        cd sub
        table = LOAD 'table.csv' USING CSV; x = FOREACH table GENERATE s;
        sh echo run >> ../log
        DESCRIBE table; EXPLAIN -out plan x;
        b = twice(a);
        c = FOREACH b GENERATE n, '$GIVEN $FROM_FILE $TICKED', ToString(ToDate(0L)), ToMilliSeconds(CurrentTime());
        DUMP c;
    """
    variables = environment(TZ="America/Lima", HOME=str(home))
    with waiting_job(script, "-P", "settings", "-m", "parameters", "-p", "GIVEN=given", cwd=home, env=variables) as job:
        with hidden(home):
            first, second = job.attempt(0), job.attempt(0)
        assert first.read_bytes()[-60:] == second.read_bytes()[-60:]
        described, *rows = job.commit([first]).splitlines()
    assert described == "table: {n: long,s: chararray}"
    assert [row.rpartition(",")[0] for row in rows] == [
        f"({n},given file ticked,1969-12-31T19:00:00.000-05:00" for n in (2, 4)
    ]
    assert (home / "log").read_text() == "run\nrun\n"


def test_earlier_segments_and_commands_are_not_run_again(home):
    script = """
        a = LOAD '../in'; STORE a INTO 'first' USING PigStorage(',', '-schema'); mv first moved
        b = LOAD 'moved'; c = STREAM b THROUGH `cat; echo run >> log`; DUMP c;
        rmf moved
        ILLUSTRATE a; STORE a INTO 'moved';
        d = LOAD 'moved'; e = JOIN d BY $0, a BY $0; DUMP e;
    """
    stdout, counts = divided_output(script, cwd=home)
    assert counts == [1, 1, 1, 1]
    assert stdout.startswith("(1)\n(2)\n") and stdout.endswith("\n(1,1)\n(2,2)\n") and stdout.count("(1)") == 1
    assert (home / "log").read_text() == "run\n"


def test_attempts_draw_the_same_random_values(home):
    script = "a = LOAD '../in'; b = FOREACH a GENERATE RANDOM(); STORE b INTO 'out';"
    with waiting_job(script, cwd=home) as job:
        job.attempt(0), job.attempt(0)
        first, second = (path.read_text() for path in home.glob(".*/.*/output/part-m-00000"))
    assert first == second and len(set(first.split())) == 2


def test_a_damaged_recording_is_refused(home):
    with waiting_job("a = LOAD '../in'; DUMP a;", cwd=home) as job:
        task = job.folder / "0"
        task.write_bytes(task.read_bytes().replace(b"DUMP a", b"DUMP b"))
        assert "the driver's recording is damaged" in job.failing_attempt(0)


PYTHON_2 = os.environ.get("MPIG_PYTHON2")
PYTHON = {
    "udf/f.py": b"""
import os, sys
sys.path.append(os.path.join(os.path.dirname(__file__), 'lib'))
import beside, further
from package.inner import word

@outputSchema('s:chararray')
def f(n):
    import late
    return '%s %s %s %s' % (beside.word, further.word, word, late.word)
""",
    "udf/beside.py": b"from second import word",
    "udf/second.py": b"word = 'beside'",
    "udf/lib/further.py": b"word = 'further'",
    "udf/package/__init__.py": b"",
    "udf/package/inner.py": b"import os\nword = open(os.path.dirname(__file__) + '/word.txt').read()",
    "udf/package/word.txt": b"packaged",
    "late.py": b"from on_the_path import word",
    "searched/on_the_path.py": b"word = 'late'",
    "udf/unused.py": b"secret = 'not needed'",
}


@pytest.mark.parametrize(
    ("engine", "path", "program"),
    [("jython", "udf/f.py", "python3"), ("python", "{home}/udf/f.py", "python3"), ("jython", "udf/f.py", PYTHON_2)],
)
def test_python_and_its_imports_reach_a_worker(home, tmp_path, engine, path, program):
    if not program:
        pytest.skip("MPIG_PYTHON2 does not name an interpreter")
    write_files(home, PYTHON)
    script = f"""
        SET mpig.python '{program}'; REGISTER '{path.format(home=home)}' USING {engine} AS u;
        a = LOAD '{tmp_path}/in'; b = FOREACH a GENERATE u.f($0); DUMP b;
    """
    with waiting_job(script, cwd=home, env=environment(PYTHONPATH=f"{home}/absent:{home}/searched")) as job:
        assert b"not needed" not in (job.folder / "0").read_bytes()
        job.attempt_all()
        with hidden(home):
            receipts = job.attempt_all()
        assert not list(job.folder.glob("mpig-*"))
        assert job.commit(receipts) == "(beside further packaged late)\n" * 2


def test_a_file_that_is_too_large_to_send_must_be_shared(home, tmp_path):
    write_files(home, {"huge": b""})
    os.truncate(home / "huge", 200 << 20)
    script = f"DEFINE c `cat; wc -c < huge` SHIP('huge'); a = LOAD '{tmp_path}/in'; b = STREAM a THROUGH c; DUMP b;"
    with waiting_job(script, cwd=home) as job:
        with hidden(home):
            assert "only 128 MB of files are sent to workers" in job.failing_attempt(0)
        assert job.commit(job.attempt_all()) == f"(1)\n(2)\n({200 << 20})\n"


def test_shipped_files_reach_a_worker(home, tmp_path):
    files = {"bin/tag.sh": b"#!/bin/sh\ncat - words lookup/a", "data/w": b"cached\n", "lookup/a": b"in a folder\n"}
    write_files(home, files | {"last.sh": b"cat; echo unasked"})
    script = f"""
        DEFINE tag `tag.sh` SHIP('bin/tag.sh', 'lookup') CACHE('{home}/data/w#words');
        a = LOAD '{tmp_path}/in'; b = STREAM a THROUGH tag; c = STREAM b THROUGH `sh last.sh`; DUMP c;
    """
    with waiting_job(script, cwd=home) as job:
        with hidden(home):
            receipts = job.attempt_all()
        assert job.commit(receipts) == "(1)\n(2)\n(cached)\n(in a folder)\n(unasked)\n"
    assert sorted(os.listdir(home)) == ["bin", "data", "empty", "last.sh", "lookup"]


def test_a_worker_uses_the_drivers_copy_of_a_file_that_differs(home):
    write_files(home, {"words": b"sent\n"})
    script = "DEFINE add `cat - words` SHIP('words'); a = LOAD '../in'; b = STREAM a THROUGH add; DUMP b;"
    with waiting_job(script, cwd=home) as job:
        write_files(home, {"words": b"the worker's own\n"})
        assert job.commit(job.attempt_all()) == "(1)\n(2)\n(sent)\n"


def test_a_missing_shipped_file_is_found_before_any_task(home):
    result, counts = run_divided(
        "DEFINE c `cat` SHIP('x'); a = LOAD '../in'; b = STREAM a THROUGH c; DUMP b;", cwd=home
    )
    assert counts == [0] and '"x" does not exist' in result.stderr


def test_hiveql_is_replayed_with_the_catalog_as_it_was(home):
    script = """
        SET pig.maxCombinedSplitSize=2;
        CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2), (3); SHOW TABLES;
        CREATE TABLE p (n INT) PARTITIONED BY (odd INT); INSERT INTO p PARTITION (odd) SELECT n, n % 2 FROM t;
        DROP TABLE t; CREATE TABLE t AS SELECT odd, n FROM p WHERE odd = 1; SELECT * FROM t;
    """
    assert divided_output(script, "--hive", cwd=home) == ("t\n1\t1\n1\t3\n", [1, 3, 2, 2])


def test_hcatloader_is_replayed_with_the_partitions_of_its_run(home):
    write_files(home, {"more.hql": b"INSERT INTO p VALUES (2, 2)"})
    mpig_output("--hive", "-e", "CREATE TABLE p (n INT) PARTITIONED BY (k INT); INSERT INTO p VALUES (1, 1)", cwd=home)
    script = f"SET pig.maxCombinedSplitSize 2; p = LOAD 'p' USING HCatLoader();\nsh {MPIG} more.hql\nDUMP p;"
    assert divided_output(script, cwd=home) == ("(1,1)\n(2,2)\n", [2])
