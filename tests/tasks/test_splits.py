"""However files are divided, their splits give the rows and warnings of one read, in order."""

import bz2
import gzip
import json
import os
import random
import re

import bson
import pytest
from support import mpig_output, run_mpig, write_files
from task_support import divided_output, hidden, run_divided, split_size, waiting_job

PIGGYBANK = "org.apache.pig.piggybank.storage"
ROWS = [{"n": n, "s": "x" * (n * 7 % 11)} for n in range(8)]


def lines(form, ends=("\n",)):
    return "".join(form.format(**row) + ends[row["n"] % len(ends)] for row in ROWS).encode()


def documents(rows):
    return b"".join(map(bson.encode, rows))


JSON_LOADER = "USING JsonLoader('n:int, s:chararray')"
QUOTED = b"n,s\n" + lines('{n},"{s}\n{n},""\n"')
SMALL = {
    "tabs": (lines("{n}\t{s}"), "AS (n:int, s)"),
    "mixed line ends": (b"\xef\xbb\xbf" + lines("{n}\t{s}", ["\r\n", "\r", "\n\n", "\r\r\n"]) + b"8\tend", ""),
    "marks inside": (lines("\ufeff{n}"), "USING TextLoader"),
    "paths": (lines("{n},{s}"), "USING PigStorage(',', '-tagPath')"),
    "header": (
        b"n,s\r\n" + lines("{n},{s}"),
        f"USING {PIGGYBANK}.CSVExcelStorage(',', 'NO_MULTILINE', 'UNIX', 'SKIP_INPUT_HEADER')",
    ),
    "quoted line breaks": (QUOTED, f"USING {PIGGYBANK}.CSVExcelStorage(',', 'YES_MULTILINE')"),
    "csv": (QUOTED, "USING CSV"),
    "csv with totals": (b"name;n\n" + lines("total;{n},5\na;1") + b"Total;7\n", "USING CSV('totals=skip')"),
    "fixed width": (b"head\n" + lines("{n:3}{s}"), f"USING {PIGGYBANK}.FixedWidthLoader('-3,4-', 'SKIP_HEADER')"),
    "pattern": (lines("{n} {s}"), f"USING {PIGGYBANK}.MyRegExLoader('(\\\\d) (x*)')"),
    "xml": (b"<all>" + lines("<r>\n{n}\n</r>") + b"</all>", f"USING {PIGGYBANK}.XMLLoader('r')"),
    "json lines": (lines('{{"s": "}} {{", "n": {n}}}'), JSON_LOADER),
    "pretty json": ("\n".join(json.dumps({**row, "m": [{}, {}]}, indent=0) for row in ROWS).encode(), JSON_LOADER),
    "json array": (json.dumps(ROWS, indent=0).encode(), JSON_LOADER),
    "json named only at first": (b'{"s": "a", "n": 1}\n' + lines('{{"p": {n}, "q": "b"}}'), JSON_LOADER),
    "documents in documents": (
        documents({"n": n, "b": documents([{"n": -1}] * 2)} for n in range(5)),
        "USING BSONLoader('id', 'n:int')",
    ),
}


def check_sizes(folder, load, sizes):
    """Gives the number of splits at each size."""
    whole = run_mpig("-e", f"a = {load}; DUMP a;", cwd=folder)
    assert whole.returncode == 0 and whole.stdout, whole.stderr
    script = f"a = {load};" + "".join(f"{split_size(size)} DUMP a;" for size in sizes)
    stdout, counts = divided_output(script, cwd=folder)
    assert stdout == whole.stdout * len(sizes)
    return counts


@pytest.mark.parametrize("kind", SMALL)
def test_a_cut_may_fall_anywhere(tmp_path, kind):
    data, using = SMALL[kind]
    write_files(tmp_path, {"in": data})
    counts = check_sizes(tmp_path, f"LOAD 'in' {using}", [1, 2, 7, 13, 29, 50, len(data) - 1, len(data)])
    assert counts[0] >= 5 and counts[-1] == 1


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Rows of every length up to more than a piece of a file, in each format that mpig writes."""
    folder, chance = tmp_path_factory.mktemp("large"), random.Random(1)
    lengths = [300_000 if n in (900, 901) else chance.randrange(200) for n in range(12_000)]
    (folder / "in").write_text("".join(f"{n}\t{'x' * length}\n" for n, length in enumerate(lengths)))
    storers = ["PigStorage", "CSV", "JsonStorage", "AvroStorage", "BinStorage", "BSONStorage"]
    stores = "".join(f"STORE a INTO '{storer}' USING {storer}();" for storer in storers)
    mpig_output("-e", f"a = LOAD 'in' AS (n:int, s:chararray); {stores}", cwd=folder)
    return folder


@pytest.mark.parametrize(
    "load",
    [
        "'PigStorage'",
        "'CSV' USING CSV",
        "'JsonStorage' USING JsonLoader",
        "'AvroStorage' USING AvroStorage",
        "'BinStorage' USING BinStorage",
        "'BSONStorage' USING BSONLoader('id', 'n:int, s:chararray')",
    ],
)
def test_large_files_of_each_format(large, load):
    counts = check_sizes(large, f"LOAD {load}", [70_000, 1_000_000])
    assert counts[0] >= 10 and counts[1] in (2, 3)


def test_small_files_share_a_split_and_compressed_ones_stay_whole(tmp_path):
    numbers = "".join(f"{n * n}\n" for n in range(200)).encode()
    files = {f"in/day={n}/part": b"%d\n" % n for n in range(10)}
    write_files(tmp_path, files | {"in/e": b"", "in/y.gz": gzip.compress(numbers), "in/z.bz2": bz2.compress(numbers)})
    assert check_sizes(tmp_path, "LOAD 'in,in/day=1'", [10, 10_000]) == [5, 1]
    assert divided_output("SET pig.splitCombination false; a = LOAD 'in'; DUMP a;", cwd=tmp_path)[1] == [13]
    pruned = "a = LOAD 'in' AS (n); b = FILTER a BY day >= 7; DUMP b;"
    assert divided_output(split_size(2) + pruned, cwd=tmp_path) == ("(7,7)\n(8,8)\n(9,9)\n", [5])


def test_converted_text_stays_whole(tmp_path):
    write_files(tmp_path, {"in": "n,s\n1,a\n2,b\n".encode("utf-16")})
    assert check_sizes(tmp_path, "LOAD 'in' USING CSV('encoding=utf-16')", [3]) == [1]


def test_no_files_make_one_empty_split(tmp_path):
    (tmp_path / "in").mkdir()
    assert divided_output("a = LOAD 'in'; STORE a INTO 'out';", cwd=tmp_path) == ("", [1])
    assert sorted(os.listdir(tmp_path / "out")) == ["_SUCCESS", "part-m-00000"]


def test_a_warning_is_given_once_and_names_the_line_in_the_file(tmp_path):
    write_files(tmp_path, {"in": b"1\n2\n3\nfour\n5\n", "near": b"n\n1\n2\n3\n4\nfive\n"})
    for script in "a = LOAD 'in' AS (n:int); DUMP a;", "a = LOAD 'near' USING CSV; DUMP a;":
        whole = run_mpig("-e", split_size(2) + script, cwd=tmp_path)
        assert "warning" in whole.stderr
        assert run_divided(split_size(2) + script, cwd=tmp_path)[0] == whole


@pytest.mark.parametrize("storer", ["BinStorage", "BSONStorage", "AvroStorage"])
def test_a_file_that_is_cut_off_still_fails(large, tmp_path, storer):
    write_files(tmp_path, {"in": next((large / storer).glob("part*")).read_bytes()[:1_000_000]})
    loader = storer.replace("BSONStorage", "BSONLoader")
    result, _ = run_divided(split_size(300_000) + f"a = LOAD 'in' USING {loader}; STORE a INTO 'out';", cwd=tmp_path)
    assert re.search(r"is cut off at byte \d{6}", result.stderr)
    assert os.listdir(tmp_path) == ["in"]


def test_a_worker_reads_only_the_file_that_the_driver_found(tmp_path):
    write_files(tmp_path, {"home/in": b"1\n2\n"})
    with waiting_job("a = LOAD 'in'; DUMP a;", cwd=tmp_path / "home") as job:
        with hidden(tmp_path / "home"):
            assert 'a worker cannot see "in"' in job.failing_attempt(0)
        os.utime(tmp_path / "home/in", (1, 1))
        assert '"in" is not the file that the driver found' in job.failing_attempt(0)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("a = LOAD '-'; DUMP a;", 'workers cannot read "-", which is a pipe here'),
        (split_size(0) + "a = LOAD 'in'; DUMP a;", "pig.maxCombinedSplitSize must be at least 1"),
    ],
)
def test_refusals(tmp_path, script, message):
    write_files(tmp_path, {"in": b"1\n"})
    result, _ = run_divided(script, cwd=tmp_path)
    assert result.returncode and message in result.stderr
