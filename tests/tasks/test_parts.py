"""Whatever attempts at its tasks do, a STORE into files holds each row once, or does not appear."""

import gzip
import os

import pytest
from support import finish, mpig_output, wait_for, write_files
from task_support import divided_output, files_in, hidden, split_size, waiting_job

NUMBERS = "".join(f"{n % 2}\t{n}\n" for n in range(10, 22))
LOAD = split_size(20) + "a = LOAD '{}' AS (k:int, n:int);"
MULTI = "USING org.apache.pig.piggybank.storage.MultiStorage('out', '0')"


@pytest.fixture
def load(tmp_path):
    write_files(tmp_path, {"in": NUMBERS.encode()})
    (tmp_path / "home").mkdir()
    return LOAD.format(tmp_path / "in")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.mark.parametrize(
    ("storer", "loader"),
    [
        ("'out' USING PigStorage(',', '-schema')", "'out' USING PigStorage(',')"),
        ("'out.gz'", "'out.gz'"),
        ("'out' USING CSV", "'out' USING CSV"),
        ("'out' USING JsonStorage", "'out' USING JsonLoader"),
        ("'out' USING AvroStorage", "'out' USING AvroStorage"),
        ("'out' USING BinStorage", "'out' USING BinStorage"),
        ("'out' USING BSONStorage", "'out' USING BSONLoader('id', 'k:int, n:int')"),
        ("'mongodb://server.invalid/db.out'", "'mongodb://server.invalid/db.out' AS (k:int, n:int)"),
    ],
)
def test_each_format_reads_back_in_order(load, home, storer, loader):
    assert divided_output(f"{load} STORE a INTO {storer};", "--mongo", "dump", cwd=home)[1] == [3]
    assert mpig_output("--mongo", "dump", "-e", f"a = LOAD {loader}; STORE a INTO '-';", cwd=home) == NUMBERS
    assert len(os.listdir(home)) == 1


def test_only_the_chosen_attempts_are_committed(load, home):
    with waiting_job(f"{load} STORE a INTO 'new/out'; STORE a INTO 'keys' {MULTI};", cwd=home) as job:
        first, second = job.attempt_all(), job.attempt_all()
        assert all(name.startswith(".") for name in os.listdir(home))
        job.commit([first[0], second[1], first[2]])
    parts = [f"keys/{key}/{key}-000{part}" for key in (0, 1) for part in range(3)]
    files = files_in(home)
    assert list(files) == [*parts, "keys/_SUCCESS", "new/out/_SUCCESS", *(f"new/out/part-m-0000{n}" for n in range(3))]
    assert b"".join(data for name, data in files.items() if name.startswith("new")).decode() == NUMBERS
    assert files["keys/1/1-0002"] == b"1\t19\n1\t21\n"
    assert sorted(os.listdir(home)) == ["keys", "new"]


def test_rows_go_through_the_driver_from_a_worker_that_lacks_its_disk(load, home):
    with waiting_job(f"{load} STORE a INTO 'out.gz'; STORE a INTO 'keys' {MULTI};", cwd=home) as job:
        with hidden(home):
            distant = job.attempt(1)
        job.commit([job.attempt(0), distant, job.attempt(2)])
    assert b"".join(map(gzip.decompress, files_in(home / "out.gz").values())).decode() == NUMBERS
    assert files_in(home)["keys/0/0-0001"] == b"0\t14\n0\t16\n"


def test_rows_keep_their_zones_on_the_way(tmp_path):
    write_files(tmp_path, {"in": b"Asia/Kolkata\nAmerica/Lima\nEurope/Oslo\n"})
    time = "ToDate('2020-07-01', 'yyyy-MM-dd', zone)"
    script = f"{split_size(1)} a = LOAD 'in' AS (zone:chararray); b = FOREACH a GENERATE {time}, {{({time})}}; DUMP b;"
    with waiting_job(script, cwd=tmp_path) as job:
        assert job.commit(job.attempt_all()) == mpig_output("-e", script, cwd=tmp_path)


@pytest.mark.parametrize("target", ["'out'", "'mongodb://server.invalid/db.out'"])
@pytest.mark.parametrize("order", [None, [0, 1], [0, 2], [0, 1, 1, 2], [0, 1, 2, 2]])
def test_a_job_that_lacks_or_repeats_a_part_leaves_nothing(load, home, target, order):
    with waiting_job(f"{load} STORE a INTO {target};", "--mongo", "dump", cwd=home) as job:
        receipts = job.attempt_all()
        assert job.end(order and [receipts[task] for task in order]).returncode == 2
    assert os.listdir(home) == []


def test_a_staged_file_that_has_changed_is_refused(load, home):
    with waiting_job(f"{load} STORE a INTO 'out';", cwd=home) as job:
        receipts = job.attempt_all()
        next(home.glob(".*/.*/output/part-m-00001")).write_text("")
        assert '"out/part-m-00001" is not as the task that wrote it left it' in job.end(receipts).stderr
    assert os.listdir(home) == []


@pytest.mark.parametrize("using", ["", MULTI])
def test_attempts_that_are_killed_or_outlive_the_job_add_nothing(load, home, tmp_path, using):
    pause = tmp_path / "pause"
    command = f"cat; if [ -e {pause} ]; then echo >> {pause}; while [ -e {pause} ]; do sleep 0.01; done; fi"
    with waiting_job(
        f"{load} b = STREAM a THROUGH `{command}` AS (k, n); STORE b INTO 'out' {using};", cwd=home
    ) as job:
        receipts = job.attempt_all()
        pause.touch()
        (killed, _), (late, _) = job.start_attempt(0), job.start_attempt(1)
        wait_for(lambda: pause.stat().st_size == 2, "both attempts")
        killed.kill()
        job.commit(receipts)
        committed = files_in(home)
        pause.unlink()
        finish(killed), finish(late)
    assert files_in(home) == committed and os.listdir(home) == ["out"]
    assert sorted(b"".join(committed.values()).decode().splitlines()) == sorted(NUMBERS.splitlines())
