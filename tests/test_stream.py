"""STREAM with more data than a pipe holds, with each format at its ends, and with mpig being stopped."""

import signal
import subprocess
import sys
from pathlib import Path

import bson
import pytest
from support import finish, start_mpig, wait_for

COUNT = 60_000  # About 3 MB: many splits, and more than every buffer on the way.
FIELDS = "n:int, word:chararray"
LOAD = f"a = LOAD 'in' AS ({FIELDS});"
LINES = [f"{n}\té{'x' * (n % 80)}" for n in range(COUNT)]
AVRO = '{"type":"record","name":"r","fields":[{"name":"n","type":["null","int"]},{"name":"word","type":["null","string"]}]}'  # noqa: E501


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").write_text("".join(f"{line}\n" for line in LINES), encoding="utf-8")
    return tmp_path


def start(folder, script, threads=4, **options):
    return start_mpig("--threads", str(threads), "-e", f"{LOAD} {script}", cwd=folder, **options)


def lines_of(folder, script, threads=4):
    """The rows of `b`."""
    process = start(folder, f"{script} STORE b INTO '-';", threads)
    _, output, messages = finish(process)
    assert (process.returncode, messages) == (0, "")
    return output.splitlines()


@pytest.mark.parametrize("threads", [1, 8])
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat", LINES),
        ("tac", LINES[::-1]),  # Reads everything before it prints.
        ("seq 400000; wc -l", [*map(str, range(1, 400_001)), str(COUNT)]),  # Prints much before it reads.
        ("sed 'p;p'", [line for line in LINES for _ in range(3)]),
        ("head -3", LINES[:3]),
        ("true", []),
        ("exec > /dev/null; cat", []),
        ("printf 'no line end'", ["no line end"]),
    ],
    ids=["cat", "tac", "prints-first", "multiplies", "head", "reads-nothing", "closes-its-output", "unended"],
)
def test_neither_side_blocks_the_other(folder, command, expected, threads):
    assert lines_of(folder, f"b = STREAM a THROUGH `{command}`;", threads) == expected


@pytest.mark.parametrize(
    ("clauses", "command"),
    [
        ("INPUT(stdin USING BSONStorage()) OUTPUT(stdout USING BSONLoader('id', 'n, word'))", "cat"),
        ("INPUT(stdin USING ExtendedJson()) OUTPUT(stdout USING ExtendedJson())", "cat"),
        ("INPUT(stdin USING JsonStorage()) OUTPUT(stdout USING JsonLoader())", "cat"),
        ("INPUT(stdin USING BinStorage()) OUTPUT(stdout USING BinStorage())", "cat"),
        (f"INPUT(stdin USING AvroStorage('{AVRO}')) OUTPUT(stdout USING AvroStorage('{AVRO}'))", "cat"),
        ("INPUT(stdin USING CSV()) OUTPUT(stdout USING CSV())", "cat"),
        ("INPUT(stdin USING CSV()) OUTPUT(stdout USING CSV('encoding=latin1'))", "iconv -c -f UTF-8 -t latin1"),
        ("INPUT('given') OUTPUT('taken')", "cp given taken"),
        ("INPUT('given')", "cat given"),
        ("OUTPUT('taken')", "cat > taken"),
    ],
    ids=["bson", "extended-json", "json", "bin", "avro", "csv", "latin1", "files", "input-file", "output-file"],
)
def test_formats_and_channels(folder, clauses, command):
    assert lines_of(folder, f"DEFINE copy `{command}` {clauses}; b = STREAM a THROUGH copy AS ({FIELDS});") == LINES
    assert [path.name for path in folder.iterdir()] == ["in"]


def test_a_program_works_on_the_documents_of_a_dump(folder):
    documents = [{"_id": bson.ObjectId(), "n": bson.Int64(n), "tags": ["a", {"b": n}]} for n in range(100)]
    (folder / "docs.bson").write_bytes(b"".join(map(bson.encode, documents)))
    (folder / "mark.py").write_text(
        "import sys, bson\n"
        "for document in bson.decode_file_iter(sys.stdin.buffer):\n"
        "    sys.stdout.buffer.write(bson.encode({**document, 'is_odd': document['n'] % 2 == 1}))\n"
    )
    script = f"""
        DEFINE mark `{sys.executable} mark.py` INPUT(stdin USING BSONStorage()) OUTPUT(stdout USING BSONLoader());
        marked = STREAM (LOAD 'docs.bson' USING BSONLoader()) THROUGH mark;
        STORE marked INTO 'out' USING BSONStorage();"""
    assert finish(start(folder, script)) == (0, "", "")
    stored = (folder / "out" / "part-m-00000.bson").read_bytes()
    assert bson.decode_all(stored) == [{**document, "is_odd": document["n"] % 2 == 1} for document in documents]


def test_a_command_that_stops_reading_ends_an_endless_load(folder):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        process = start(folder, "b = STREAM (LOAD '-') THROUGH `head -2`; DUMP b;", stdin=endless.stdout)
        assert finish(process) == (0, "(y)\n(y)\n", "")
        endless.kill()


def test_other_readers_of_its_input_still_get_every_row(folder):
    assert lines_of(folder, "b = UNION (STREAM a THROUGH `head -1`), a;") == [LINES[0], *LINES]


def is_running(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def helper_pid(folder):
    path = folder / "pid"
    return int(wait_for(lambda: path.exists() and path.read_text(), "the command to start"))


HELPER = "sleep 600 > /dev/null & echo $! > pid;"


@pytest.mark.parametrize("command", ["yes", "cat > /dev/null; yes"])
def test_a_limit_ends_an_endless_command_and_all_that_it_started(folder, command):
    assert lines_of(folder, f"b = LIMIT (STREAM a THROUGH `{HELPER} {command}`) 2;") == ["y", "y"]
    wait_for(lambda: not is_running(helper_pid(folder)), "the command to end")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("first", ["", "cat;", "cat; exec >&-;"], ids=["writing", "reading", "waiting"])
def test_no_process_outlives_mpig(folder, first, number):
    process = start(folder, f"b = STREAM a THROUGH `{first} {HELPER} wait`; STORE b INTO 'out';")
    pid = helper_pid(folder)
    process.send_signal(number)
    finish(process)
    assert process.returncode != 0
    assert not (folder / "out").exists()
    wait_for(lambda: not is_running(pid), "the command to end")


def test_a_failure_before_the_command_does_not_look_like_the_end_of_its_input(folder):
    script = f"ASSERT a BY n < {COUNT - 1}; b = STREAM a THROUGH `cat; touch finished`; STORE b INTO 'out';"
    assert "assertion failed" in finish(start(folder, script)).stderr
    assert [path.name for path in folder.iterdir()] == ["in"]


@pytest.mark.parametrize("command", ["cat; exit 3", "head -1; exit 3"])
def test_a_failure_after_many_rows_stores_nothing(folder, command):
    process = start(folder, f"b = STREAM a THROUGH `{command}`; STORE b INTO 'out';")
    assert "exited with code 3" in finish(process).stderr
    assert process.returncode == 2
    assert [path.name for path in folder.iterdir()] == ["in"]
