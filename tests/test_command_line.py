"""The ways to start mpig, its exit codes, and signals."""

import signal

import pytest
from support import run_mpig, start_mpig

SCRIPT = "a = LOAD 'in.tsv' AS (k:chararray, v:int); b = FILTER a BY v > 3; DUMP b;"
ENDLESS = "a = LOAD 'many'; b = LOAD 'many'; c = LOAD 'many'; r = FILTER (CROSS a, b, c) BY $0 != $2;"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in.tsv").write_text("fig\t3\nplum\t8\n")
    (tmp_path / "many").write_text("".join(f"{i}\n" for i in range(5000)))
    (tmp_path / "script.pig").write_text(SCRIPT)
    return tmp_path


def run(folder, *arguments, stdin=""):
    return run_mpig(*arguments, cwd=folder, input=stdin)


@pytest.mark.parametrize(
    "arguments", [["script.pig"], ["-f", "script.pig"], ["-x", "local", "script.pig"], ["-e", SCRIPT], [], ["-"]]
)
def test_ways_to_give_a_script(folder, arguments):
    result = run(folder, *arguments, stdin=SCRIPT)
    assert (result.returncode, result.stdout, result.stderr) == (0, "(plum,8)\n", "")


def test_help_and_version(folder):
    assert "--mongo TARGET" in run(folder, "--help").stdout
    assert run(folder, "--version").stdout == run(folder, "-version").stdout == "mpig 0.1.0\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--thread=2"], 'did you mean "threads"?'),
        (["--threads", "0"], "--threads takes a number from 1"),
        (["--memory", "512"], "--memory takes a size such as 256M"),
        (["--memory=4GX"], "--memory takes a size"),
        (["--mongo"], "--mongo must be followed by TARGET"),
        (["absent.pig"], "No such file"),
        (["-t", "push_filter"], 'did you mean "push_filters"?'),
        (["-Dmpig.mongo.mising=empty"], 'did you mean "mpig.mongo.missing"?'),
    ],
)
def test_bad_arguments(folder, arguments, message):
    result = run(folder, *arguments)
    assert result.returncode == 4
    assert message in result.stderr


def test_dry_run_writes_the_substituted_script_for_its_owner_only(folder):
    (folder / "script.pig").write_text("a = LOAD '$IN'; STORE a INTO 'out';\n")
    assert run(folder, "-r", "-p", "IN=in.tsv", "script.pig").returncode == 0
    written = folder / "script.pig.substituted"
    assert written.read_text() == "a = LOAD 'in.tsv'; STORE a INTO 'out';\n"
    assert written.stat().st_mode & 0o077 == 0
    assert not (folder / "out").exists()


def test_dry_run_writes_no_secret(folder):
    script = """DEFINE save(r) RETURNS void {{ STORE $r INTO 'mongodb://ann:{}@db.invalid/d.c'; }};
        SET fs.s3a.secret.key '{}';
        a = LOAD 'mongodb://db.invalid:27017/d.{}' AS (mail); b = FILTER a BY mail == 'ann@example.org';
        c = STREAM b THROUGH `mysql -p{}`;
        save(c);"""
    (folder / "script.pig").write_text(script.format("$LOGIN", "hunter3", "$PASSENGERS", "$DB_PASSWORD"))
    options = ["-r", "-p", "LOGIN=hunter2", "-p", "DB_PASSWORD=hunter4", "-p", "PASSENGERS=people"]
    assert "script.pig.substituted, with *** for each secret" in run(folder, *options, "script.pig").stderr
    substituted = (folder / "script.pig.substituted").read_text()
    assert substituted == script.format("***", "***", "people", "***")
    assert run(folder, *options, "-e", (folder / "script.pig").read_text()).stdout == substituted
    expanded = (folder / "script.pig.expanded").read_text()
    assert "ann:***@db.invalid" in expanded
    assert "hunter" not in expanded


def test_a_closed_pipe_ends_the_run_quietly(folder):
    with start_mpig("-e", ENDLESS + "DUMP r;", cwd=folder) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_output(folder, signal_number):
    before = sorted(folder.iterdir())
    script = ENDLESS + "g = FOREACH (GROUP r ALL) GENERATE COUNT(r); STORE g INTO 'out'; DESCRIBE g;"
    with start_mpig("-e", script, cwd=folder) as process:
        process.stdout.readline()
        process.send_signal(signal_number)
        assert (process.stderr.read(), process.wait()) == ("mpig: error: interrupted\n", 130)
    assert sorted(folder.iterdir()) == before
