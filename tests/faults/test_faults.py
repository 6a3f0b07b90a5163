"""Fails the 1st, 2nd, ... call of one kind, until a job gets through without meeting the fault.

Then, from some of those calls on, it fails them all, so that cleaning up meets the fault too.
Each run must give the right answer, or else name the cause and leave the folder as some number of its STOREs would.
"""

import bz2
import gzip
import itertools
import json
import os
import shutil
import sys
from dataclasses import dataclass

import bson
import pytest
from support import IS_SANITIZED, MPIG, bare_environment, finish, start_mpig, write_files

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer replaces the same functions")

# What a message must hold. A kind with no cause must not fail a run at all.
CAUSES = {
    "allocate": ["out of memory", "Cannot allocate memory", '"latin1" is not known'],  # iconv_open hides the cause.
    "thread": ["Resource temporarily unavailable"],
    "open": ["Too many open files"],
    "stat": ["Input/output error"],
    "read": ["Input/output error"],
    "write": ["No space left on device"],
    "short": [],
    "sync": ["Input/output error"],
    "rename": ["Input/output error"],
    "unnamed": [],  # A file system without O_TMPFILE, which only a job that spills meets.
}
LIBRARY = MPIG.with_name("libinject.so")
EXIT_AFTER_A_COMMIT = 3
LASTING_FAULTS_MAX = 20


@dataclass
class Job:
    files: dict
    start: str
    stores: list
    options: tuple = ()
    kinds: tuple = tuple(kind for kind in CAUSES if kind != "unnamed")
    set_up: str = ""  # Makes more of the earlier data.
    next_run: str = ""  # Finishes a change that was decided, and then cut short.


def lines(rows, delimiter="\t"):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows).encode()


def documents(*rows):
    return b"".join(map(bson.encode, rows))


SALES = [(n, ["fig", "plum", "pear"][n % 3], n * 7 % 10) for n in range(12)]
JOBS = {
    "files": Job(
        {
            "sales/a.gz": gzip.compress(lines(SALES[:4])),
            "sales/b.bz2": bz2.compress(lines(SALES[4:8])),
            "sales/c": lines(SALES[8:]),
            "prices/part": lines([("fig", 2.5), ("plum", 4)], ","),
            "prices/.pig_schema": json.dumps(
                {"fields": [{"name": "fruit", "type": 55}, {"name": "price", "type": 25}]}
            ).encode(),
            "totals/part-r-00000": b"the earlier totals\n",
        },
        """sales = LOAD 'sales' AS (id:int, fruit:chararray, kilos:int);
        priced = ORDER (JOIN sales BY fruit, (LOAD 'prices' USING PigStorage(',')) BY fruit) BY id;
        totals = FOREACH (GROUP sales BY fruit) GENERATE group, SUM(sales.kilos);""",
        [
            "STORE priced INTO 'new/folder/priced.zst';",
            "STORE totals INTO 'totals' USING PigStorage(',', '-overwrite true -schema');",
            "STORE sales INTO 'fruit' USING MultiStorage('fruit', '1', 'bz2');",
            "STORE (LOAD 'new/folder/priced.zst') INTO 'copy.gz';",
        ],
        ("--memory", "0.01K"),
        kinds=tuple(CAUSES),
    ),
    "dump": Job(
        {
            "dump/shop/sales.bson": documents(*({"_id": n, "fruit": fruit, "kilos": k} for n, fruit, k in SALES)),
            "dump/shop/archive.bson": documents({"_id": -1, "fruit": "kiwi", "kilos": 1}),
            "dump/shop/totals.bson": documents({"_id": "fig", "kilos": 1, "note": "stays"}, {"_id": "kiwi"}),
            "dump/shop/totals.metadata.json": b'{"options": {}, "indexes": [{"key": {"note": 1}, "name": "note_1"}]}',
        },
        """sales = LOAD 'mongodb://localhost/shop.sales' AS (id:int, fruit:chararray, kilos:int);
        totals = FOREACH (GROUP sales BY fruit) GENERATE group AS u__id, SUM(sales.kilos) AS kilos;""",
        [
            "STORE sales INTO 'mongodb://localhost/shop.archive';",
            "STORE totals INTO 'mongodb://localhost/shop.totals' USING MongoStorage('update [u__id]', '{kilos: 1}');",
        ],
        ("--mongo", "dump"),
    ),
    "hive": Job(
        {"sales/a": lines(SALES)},
        "",
        [
            "INSERT OVERWRITE TABLE kept PARTITION (fruit) SELECT id, kilos, fruit FROM sales WHERE fruit < 'plum';",
            "CREATE TABLE totals AS SELECT fruit, sum(kilos) AS kilos FROM kept GROUP BY fruit;",
        ],
        ("--hive",),
        set_up="""CREATE EXTERNAL TABLE sales (id INT, fruit STRING, kilos INT)
            ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' LOCATION 'sales';
            CREATE TABLE kept (id INT, kilos INT) PARTITIONED BY (fruit STRING);
            INSERT INTO TABLE kept PARTITION (fruit) SELECT -id, 1, fruit FROM sales WHERE fruit != 'pear';""",
        next_run="SELECT * FROM kept;",
    ),
    "stream": Job(
        {"sales": lines(SALES), "in": b"not the command's\n", "out": b"nor is this\n"},
        "DEFINE copy `cat in > out` INPUT('in') OUTPUT('out');",
        ["STORE (STREAM (LOAD 'sales') THROUGH copy) INTO 'copied';"],
        # If the command's folder cannot be listed, it is kept for the files that may be in it.
        kinds=("allocate", "write", "short"),
    ),
    "libraries": Job(
        {
            "in.csv": "Café,Sold,Price\nThé vert,2024-03-31T01:30:00Z,12345678901234567890.5\n".encode("latin-1"),
        },
        """SET pig.datetime.default.tz 'Europe/Paris'; SET avro.output.codec deflate;
        sales = LOAD 'in.csv' USING CSV('encoding=latin1') AS (cafe:chararray, sold:datetime, price:bigdecimal);
        made = FOREACH sales GENERATE UPPER(cafe) AS loud, REGEX_EXTRACT(cafe, '(\\\\S+) ', 1) AS word,
            ToString(sold, 'HH:mm') AS hour, price * price AS square, XPath('<a><b>x</b></a>', 'a/b') AS x;""",
        [
            "STORE made INTO 'made' USING AvroStorage();",
            "STORE (LOAD 'made' USING AvroStorage()) INTO 'json' USING JsonStorage();",
        ],
    ),
}


def contents(path):
    if not path.is_file():
        return None
    data = path.read_bytes()
    return data.replace(data[-16:], b"") if path.suffix == ".avro" else data  # Its marker is random.


class Folder:
    """Where a job runs. It is also the home and holds the temporary files, so that litter shows."""

    def __init__(self, path, job):
        self.path, self.job = path, job
        write_files(path, job.files)
        assert self.run_script(job.set_up).returncode == 0
        self.earlier_data = self.state()

    def state(self):
        return {str(path.relative_to(self.path)): contents(path) for path in self.path.rglob("*")}

    def run_script(self, text, fds=(), **variables):
        script = self.path.with_name("script")
        script.write_text(text)
        env = bare_environment(self.path, **{name: str(value) for name, value in variables.items()})
        return finish(start_mpig("--threads", "2", *self.job.options, script, cwd=self.path, env=env, pass_fds=fds))

    def run(self, store_count=None, **options):
        shutil.rmtree(self.path)
        write_files(self.path, {name: data for name, data in self.earlier_data.items() if data is not None})
        return self.run_script("\n".join([self.job.start, *self.job.stores[:store_count]]), **options)

    def states(self):
        """After none of the STOREs, the first, and so on."""
        for count in range(len(self.job.stores) + 1):
            assert self.run(count) == (0, "", "")
            yield self.state()

    def run_with_fault(self, kind, first, last):
        """The result, and whether the run came to the fault."""
        reader, writer = os.pipe()
        fault = {"FAULT_KIND": kind, "FAULT_FIRST": first, "FAULT_LAST": last, "FAULT_REPORT": writer}
        with open(reader, "rb") as report:
            with open(writer, "wb"):
                result = self.run(fds=[writer], LD_PRELOAD=LIBRARY, **fault)
            has_met = bool(report.read(1))
        if self.job.next_run and any(b'"unfinished"' in (data or b"") for data in self.state().values()):
            assert self.run_script(self.job.next_run).returncode == 0
        return result, has_met


def differences(state, other):
    return sorted(name for name in state.keys() | other.keys() if state.get(name, 0) != other.get(name, 0))


def judge(result, state, states, causes):
    """What is wrong with a run, or None."""
    if result.returncode == 0:
        wrong = differences(state, states[-1]) or result.stdout + result.stderr
        return f"it succeeded, but with {wrong}" if wrong else None
    if not 0 < result.returncode < 128 or "error: " not in result.stderr or not any(c in result.stderr for c in causes):
        return f"exit code {result.returncode}, and no clear message"
    if "all the documents were written" in result.stderr:  # But perhaps not the indexes, which are in another file.
        state, *states = ({k: v for k, v in each.items() if ".metadata" not in k} for each in [state, *states])
    if wrong := min((differences(state, allowed) for allowed in states), key=len):
        return f"it left {wrong}"
    if (result.returncode == EXIT_AFTER_A_COMMIT) != (state != states[0]):
        return f"exit code {result.returncode} misstates what was committed"
    return None


@pytest.mark.parametrize(("job", "kind"), [(name, kind) for name, job in JOBS.items() for kind in job.kinds])
def test_a_fault_gives_the_answer_or_a_clear_error(job, kind, tmp_path):
    folder = Folder(tmp_path / "folder", JOBS[job])
    states = list(folder.states())
    complaints = []

    def meets_fault(first, last):
        result, has_met = folder.run_with_fault(kind, first, last)
        if complaint := judge(result, folder.state(), states, CAUSES[kind]):
            message = result.stderr.replace(str(tmp_path), "").partition("\n")[0]
            complaints.append(f"call {first}{'' if first == last else ' on'}: {complaint}: {message}")
        return has_met

    end = next(number for number in itertools.count(1) if not meets_fault(number, number))
    assert end > 1, "the job makes no such call"
    for number in range(1, end, 1 + end // LASTING_FAULTS_MAX):
        meets_fault(number, sys.maxsize)
    assert not complaints, "\n".join(complaints)
