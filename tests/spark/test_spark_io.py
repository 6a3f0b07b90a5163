"""What goes into and out of a job on Spark: collections, files, functions and passwords."""

import collections
import contextlib
import datetime
from pathlib import Path

import pytest
from mongo_support import PASSWORD, Run, Server, location, running
from repl_support import Repl
from spark_cluster import descendants
from support import ROOT, finish, run_mpig, start_mpig, wait_for, write_files
from task_support import files_in, split_size

ROW_COUNT, KEY_COUNT = 48_000, 5
ROW_SIZE, SPLIT_COUNT = 100, 8
LAST_PART = f".mpig-*/*/output/part-m-0000{SPLIT_COUNT - 1}"

# The first attempt to come to the last row stops there, and leaves its task's process id.
PAUSING = b"""
import os, time

@outputSchema('n:int')
def passing(n):
    if n %% 1000 == 0:
        with open('passed', 'a') as file:
            print(n, file=file)
    if n == %d and not os.path.exists('paused'):
        with open('pausing', 'w') as file:
            file.write(str(os.getppid()))
        os.rename('pausing', 'paused')
        while not os.path.exists('go on'):
            time.sleep(0.01)
    return n
""" % (ROW_COUNT - 1)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running(Server(tmp_path_factory.mktemp("mongod"), "--auth")) as server:
        yield server


def test_the_daily_count_goes_from_one_collection_into_another(cluster, server):
    start = datetime.datetime(2024, 3, 8)
    events = [(f"s{n % 3}", start + datetime.timedelta(minutes=7 * n)) for n in range(1000)]
    logs = server.client.logs
    logs.events.insert_many({"SourceName": name, "RecordDate": time, "Note": "x" * 3000} for name, time in events)
    Run(server.uri(), ROOT / "examples/daily.pig", "-Dmongo.input.split_size=1", *cluster.options).succeeds()
    expected = collections.Counter((name, str(time.date())) for name, time in events)
    assert sorted((row["SourceName"], row["Day"], row["Total"]) for row in logs.daily.find()) == sorted(
        (*key, count) for key, count in expected.items()
    )
    newest_load = next(stage for stage in cluster.application("stages") if "LOAD" in stage.get("description", ""))
    assert newest_load["numCompleteTasks"] == 3


def command_lines(cluster):
    for pid in (pid for root in (cluster.server, *cluster.workers) for pid in descendants(root.pid)):
        with contextlib.suppress(OSError):
            yield Path(f"/proc/{pid}/cmdline").read_text(errors="replace")


def logs_and_pages(cluster):
    yield from (path.read_text() for path in cluster.log_folder.rglob("*") if path.match("*.log") or path.match("std*"))
    yield from (str(cluster.application(page)) for page in ("environment", "jobs", "stages"))


@contextlib.contextmanager
def paused_in_mid_write(cluster, server, folder):
    """Gives the id of a task that has written some of its rows. Afterwards each must have counted once."""
    rows = "".join(f"{n % KEY_COUNT}\t{n}\t".ljust(ROW_SIZE - 1, "x") + "\n" for n in range(ROW_COUNT)).encode()
    write_files(folder, {"in": rows, "pausing.py": PAUSING})
    counters = server.client.counters[folder.name]
    counters.insert_many({"_id": key, "count": 0} for key in range(KEY_COUNT))
    script = f"""
        {split_size(len(rows) // SPLIT_COUNT)} REGISTER 'pausing.py' USING python AS u;
        a = LOAD 'in' AS (k:int, n:int, s); b = FOREACH a GENERATE k, u.passing(n), s; STORE b INTO 'out';
        c = FILTER b BY n % 100 < {KEY_COUNT};
        STORE c INTO '{location(counters.full_name)}'
            USING MongoUpdateStorage('{{_id: "\\$k"}}', '{{\\$inc: {{count: 1}}}}');
    """
    process = start_mpig(*cluster.options, "--mongo", server.uri(), "-e", script, cwd=folder)
    try:
        wait_for(lambda: (folder / "paused").exists() or process.poll() is not None, "a task to pause")
        [begun] = folder.glob(LAST_PART)
        assert 0 < begun.stat().st_size < len(rows) // SPLIT_COUNT
        assert not (folder / "out").exists() and not counters.find_one({"count": {"$gt": 0}})
        assert not any(PASSWORD in line for line in command_lines(cluster))
        yield int((folder / "paused").read_text()), process
    finally:
        (folder / "go on").touch()
        result = finish(process)
    assert result.returncode == 0, result.stderr
    assert b"".join(files_in(folder / "out").values()) == rows
    assert [counter["count"] for counter in counters.find()] == [ROW_COUNT // 100] * KEY_COUNT
    assert not list(folder.glob(".*"))
    assert not any(PASSWORD in text for text in logs_and_pages(cluster))


def test_a_duplicate_attempt_writes_nothing_during_the_job_or_after_it(cluster, server, tmp_path):
    """Spark speculates only on another host, so the test starts the duplicate, with the task's own input."""

    def repeat():
        with (tmp_path / "task").open("rb") as task:
            return run_mpig(*arguments, stdin=task, encoding=None).returncode

    with paused_in_mid_write(cluster, server, tmp_path) as (pid, process):
        (tmp_path / "task").write_bytes(Path(f"/proc/{pid}/fd/0").read_bytes())
        arguments = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[1:-1]
        assert repeat() == 0
        assert len(list(tmp_path.glob(LAST_PART))) == 2
        (tmp_path / "go on").touch()
        process.wait()
        assert repeat() == 0


def test_python_and_shipped_files_reach_workers_that_lack_the_drivers_folder(cluster, tmp_path):
    home = tmp_path / "home"
    function = b"@outputSchema('s:chararray')\ndef f(n):\n    import helper\n    return helper.word + str(n)\n"
    files = {"f.py": function, "helper.py": b"word = 'imported'", "add.sh": b'#!/bin/sh\nsed "s/^/$(cat word)/"\n'}
    write_files(home, files | {"data/w": b"cached-"})
    # The first stage moves the folder away, so the tasks of the second have only what they were sent.
    write_files(tmp_path, {"in": b"1\n2\n1\n"})
    script = f"""
        REGISTER 'f.py' USING python AS u; DEFINE add `add.sh` SHIP('add.sh') CACHE('data/w#word');
        a = LOAD '{tmp_path}/in' AS (n:int); b = STREAM a THROUGH `mv {home} {tmp_path}/away; cat` AS (n:int);
        c = DISTINCT b PARALLEL 2; d = FOREACH c GENERATE u.f(n); e = STREAM d THROUGH add;
        STORE e INTO '{tmp_path}/out';
    """
    result = run_mpig(*cluster.options, "-e", script, cwd=home)
    assert result.returncode == 0, result.stderr
    assert sorted(b"".join(files_in(tmp_path / "out").values()).split()) == [b"cached-imported1", b"cached-imported2"]


def test_a_worker_that_is_killed_in_mid_write_leaves_files_and_counters_exact(cluster, server, tmp_path):
    with paused_in_mid_write(cluster, server, tmp_path) as (task, _):
        cluster.kill_worker(having=task)
        cluster.start_worker()
    repeated = [
        int(n) for n, count in collections.Counter((tmp_path / "passed").read_text().split()).items() if count > 1
    ]
    assert min(repeated) < ROW_COUNT - ROW_COUNT // SPLIT_COUNT, "a task that had ended was lost too, and run again"


def test_workers_follow_the_repl_through_its_failures_and_its_editor(cluster, tmp_path):
    write_files(tmp_path, {"in.csv": b"n\n1\n"})
    with Repl(tmp_path, *cluster.options, "--format=pig", EDITOR="sed -i s/9/2/") as repl:
        repl.enter("a = LOAD 'in.csv' USING CSV;")
        repl.enter("DEFINE half(r) RETURNS t { $t = FILTER $r BY n > 5; u = FILTER $t BY nope; };")
        assert "error" in repl.enter("a = half(a);")
        assert "error" in repl.enter("rm absent; a = LIMIT a 0;")
        repl.process.send("b = FOREACH a GENERATE n * 9;\x18\x05")
        repl.read_to("n * 2;")
        repl.enter("")
        assert "(2)" in repl.enter("DUMP b;")
        assert "(1)" in repl.enter("STORE a INTO 'out'; DUMP (LOAD 'in.csv' USING CSV);")
