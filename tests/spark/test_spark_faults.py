"""What goes wrong on a cluster, and what the user is then told."""

import os
import re
import signal
from pathlib import Path

import pexpect
import pytest
from repl_support import Repl
from spark_cluster import descendants
from spark_support import FOUR_SPLITS, LOADS, ORDER_COUNT, SECRET, on_one_machine, on_spark, parts, rows
from support import MPIG, environment, finish, run_mpig, start_mpig, wait_for


def gate(folder, passes):
    """A STREAM command. Its first runs pass their rows on at once; the others wait for the file "open"."""
    (folder / "waiting").mkdir()
    (folder / "gate.sh").write_text(f"""cd {folder}
        for n in $(seq {passes}); do mkdir passed$n 2>/dev/null && exec cat; done
        touch waiting/$$
        until [ -e open ]; do sleep 0.02; done
        exec cat""")
    return f"`sh {folder}/gate.sh`"


def await_waiting(folder, count):
    wait_for(lambda: len(os.listdir(folder / "waiting")) >= count, "tasks to reach the gate")
    return [int(name) for name in os.listdir(folder / "waiting")]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def test_the_first_error_comes_with_its_line_and_row(cluster, folder):
    script = "ASSERT orders BY id < 2000 OR id % 1000 != 5, 'a bad id';\nSTORE orders INTO 'out';"
    result = on_spark(cluster, folder, script)
    assert result == on_one_machine(folder, script)
    assert result.returncode == 2 and "-e:3:1: error" in result.stderr and "orders:2006" in result.stderr
    assert sorted(os.listdir(folder)) == ["orders", "users"]


def test_a_task_that_fails_is_tried_again(cluster, folder):
    command = f"`mkdir {folder}/failed 2>/dev/null && exit 1; mkdir {folder}/killed 2>/dev/null && kill -9 $PPID; cat`"
    script = f"DUMP (STREAM users THROUGH {command});".replace("$PPID", "\\$PPID")
    assert rows(on_spark(cluster, folder, script)) == rows(on_one_machine(folder, "DUMP users;"))
    assert (folder / "killed").exists()


def test_a_task_that_always_fails_has_its_own_message(cluster, folder):
    script = "\nDUMP (STREAM users THROUGH `echo no good >&2; exit 3`);"
    result = on_spark(cluster, folder, script)
    assert result.returncode == 2 and "-e:4:" in result.stderr and "exited with code 3" in result.stderr


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (None, r'the Spark worker \S+ has no mpig; it looked for ".*/mpig"'),
        ('[ "$1" = --version ] && echo mpig 0.0.7', r'worker \S+ has mpig 0.0.7 in ".*/mpig", but this is mpig \d'),
        ("echo no libbson >&2; exit 127", r'worker \S+ cannot run ".*/mpig": no libbson'),
    ],
    ids=["missing", "another-version", "broken"],
)
def test_a_worker_without_this_mpig(cluster, folder, program, message):
    if program:
        (folder / "mpig").write_text(f"#!/bin/sh\n{program}\n")
        (folder / "mpig").chmod(0o755)
    result = on_spark(cluster, folder, "DUMP users;", f"-Dmpig.spark.program={folder}/mpig")
    assert result.returncode == 2 and re.search(message, result.stderr), result.stderr


def test_progress_is_shown_and_ctrl_c_cancels_the_job(cluster, folder):
    script = LOADS + f"STORE (STREAM orders THROUGH {gate(folder, 2)}) INTO 'out';"
    arguments = [*cluster.options, FOUR_SPLITS, "-e", script]
    variables = environment(TERM="xterm", NO_COLOR="1")
    child = pexpect.spawn(str(MPIG), arguments, cwd=folder, env=variables, encoding="utf-8", timeout=60)
    child.expect(r"LOAD orders █+░+ +50%  [\d,]+ rows")
    commands = await_waiting(folder, 2)
    child.sendintr()
    assert "interrupted" in child.read() and child.wait() == 130
    wait_for(lambda: all(map(has_ended, commands)), "the tasks to end")
    wait_for(lambda: cluster.application("jobs?status=running") == [], "the job to end")
    assert not list(folder.glob("*out*"))


def test_passwords_stay_out_of_command_lines_logs_and_the_ui(cluster, folder):
    """The password is in the script, in the settings, and in the error of a task that Spark tries again."""
    location = f"mongodb://user:{SECRET}@127.0.0.1/db.c"
    (folder / "script.pig").write_text(
        LOADS
        + f"""held = STREAM users THROUGH {gate(folder, 0)};
              DUMP (STREAM held THROUGH `exit 1 # {location}`);"""
    )
    process = start_mpig(*cluster.options, "script.pig", cwd=folder)
    await_waiting(folder, 1)
    pids = [pid for root in (cluster.server, *cluster.workers) for pid in descendants(root.pid)]
    lines = [read_proc(pid, "cmdline") + read_proc(pid, "environ") * is_driver(pid) for pid in pids[1:]]
    (folder / "open").touch()
    result = finish(process)
    assert result.returncode == 2 and "user:***@" in result.stderr
    assert any("--task" in line for line in lines) and any("SparkSubmit" in line for line in lines)
    logs = [path.read_text() for path in cluster.log_folder.rglob("*") if path.suffix == ".log" or "std" in path.name]
    pages = [str(cluster.application(page)) for page in ("environment", "jobs", "stages?status=failed&details=true")]
    assert "spark.hadoop.fs.s3a.secret.key" in pages[0] and "mpig reports" in pages[2]
    for text in *lines, *logs, *pages, result.stderr:
        assert SECRET not in text and SECRET.encode().hex() not in text


def read_proc(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def is_driver(pid):
    return "mpig_driver.py" in read_proc(pid, "cmdline")


def test_spark_local_keeps_one_application_for_a_whole_session(running_cluster, folder):
    with Repl(folder, "-x", "spark_local", "--format=pig", FOUR_SPLITS, **running_cluster.variables) as repl:
        repl.enter(LOADS.splitlines()[0])
        assert "(0," in repl.enter("DUMP (LIMIT orders 1);")
        (application,) = folder.glob("mpig-spark-*")
        started = descendants(repl.process.pid)
        assert "orders:10" in repl.enter("bad = FILTER orders BY Assert(id < 9); DUMP bad;")
        repl.enter("STORE (FOREACH (GROUP orders ALL) GENERATE COUNT(orders)) INTO 'out';")
        assert parts(folder / "out") == [[str(ORDER_COUNT)]]
        assert list(folder.glob("mpig-spark-*")) == [application]
    wait_for(lambda: all(map(has_ended, started)), "Spark to end")
    assert not application.exists()


def run_and_kill_a_worker(cluster, folder, script):
    """It dies with part of the first stage's output, while each worker is in a task of the second."""
    process = start_mpig(*cluster.options, "-Dpig.maxCombinedSplitSize=15000", "-e", LOADS + script, cwd=folder)
    try:
        await_waiting(folder, 2)
        cluster.kill_worker()  # The other may have joined too late for the first stage.
        cluster.start_worker()
    except BaseException:
        process.send_signal(signal.SIGINT)
        raise
    (folder / "open").touch()
    return finish(process)


def test_killing_a_worker_in_mid_job_leaves_the_answer_exact(cluster, folder):
    """Rows are dealt by a random key, so a task that drew anew would lose some and repeat others."""
    script = f"""dealt = FOREACH (GROUP orders BY RANDOM() PARALLEL 6) GENERATE FLATTEN(orders);
                 STORE (STREAM dealt THROUGH {gate(folder, 2)}) INTO 'out';"""
    result = run_and_kill_a_worker(cluster, folder, script)
    assert (result.returncode, result.stderr) == (0, "")
    assert sorted(sum(parts(folder / "out"), [])) == sorted((folder / "orders").read_text().splitlines())
    assert "Lost executor" in (cluster.log_folder / "driver.log").read_text()


def test_a_job_starts_over_if_a_lost_task_cannot_be_repeated(cluster, folder):
    script = f"""ids = FOREACH orders GENERATE id;
                 keyed = STREAM ids THROUGH `sed "s/^/\\$\\$\\t/"` AS (key, id:int);
                 dealt = FOREACH (GROUP keyed BY (key, id) PARALLEL 6) GENERATE FLATTEN(keyed.id);
                 STORE (STREAM dealt THROUGH {gate(folder, 2)}) INTO 'out';"""
    result = run_and_kill_a_worker(cluster, folder, script)
    assert result.returncode == 0 and "the job starts over" in result.stderr, result.stderr
    assert sorted(map(int, sum(parts(folder / "out"), []))) == list(range(ORDER_COUNT))


def test_a_master_that_spark_refuses(running_cluster, folder):
    variables = environment(**running_cluster.variables)
    result = run_mpig("-x", "spark", "--master", "oink", "-e", LOADS + "DUMP users;", cwd=folder, env=variables)
    assert result.returncode == 2 and "could not start" in result.stderr and "Master must" in result.stderr
