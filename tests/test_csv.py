"""The CSV loaders and storers: one table saved in many ways, and large files beside Python's csv module."""

import csv
import io
import json
import random
import re
import signal
import subprocess

import pytest
from support import MPIG
from test_files import run

EXCEL = "org.apache.pig.piggybank.storage.CSVExcelStorage"

HEADER = ["id", "full_name", "price", "amount", "sold", "paid", "zip"]
ROWS = [
    ["1", "Lee, Ann", "1234.5", "1200", "2024-03-04T17:05:00", "true", "01234"],
    ["2", 'Bö "B"\nDiaz', "-7.25", "-2", "2024-12-25T00:00:00", "false", "75001"],
    ["3", "Cy", "", "15", "2023-07-08T08:00:00", "true", "00150"],
]
SCHEMA = "id:long, full_name:chararray, price:double, amount:long, sold:datetime, paid:boolean, zip:chararray"
LOADED = """\
(1,Lee, Ann,1234.5,1200,2024-03-04T17:05:00.000Z,true,01234)
(2,Bö "B"
Diaz,-7.25,-2,2024-12-25T00:00:00.000Z,false,75001)
(3,Cy,,15,2023-07-08T08:00:00.000Z,true,00150)
"""


def output_of(folder, script, **options):
    result = run(folder, script, **options)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout.decode()


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def respelled(delimiter=",", **columns):
    rows = [
        [columns[name][i] if name in columns else cell for name, cell in zip(HEADER, row)] for i, row in enumerate(ROWS)
    ]
    return saved([HEADER, *rows], delimiter=delimiter)


CLEAN = saved([HEADER, *ROWS])
WAYS = {
    "clean": CLEAN,
    "semicolons": respelled(";"),
    "tabs": respelled("\t"),
    "bars": respelled("|"),
    "sep line": "sep=:\n" + respelled(":"),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "crlf after rows only": saved([HEADER, *ROWS], lineterminator="\r\n"),
    "no last line break": CLEAN[:-1],
    "all quoted": saved([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "spaces around cells": "".join(
        " , ".join(saved([[cell]])[:-1] if cell else "" for cell in row) + " \n" for row in [HEADER, *ROWS]
    ),
    "empty rows": "\n" + saved([HEADER, [], ROWS[0], [""] * 7, [" \t"], *ROWS[1:], [], [""] * 7]),
    "empty last column": saved([[*row, ""] for row in [HEADER, *ROWS]]),
    "title": "Sales, by day\n" + CLEAN,
    "padded title": saved([["Sales 2024"] + [""] * 6, [""] * 7]) + CLEAN,
    "notes": "# Exported: 2024-01-31\nBy,Ann\nOn,2024-01-31\n\n" + CLEAN,
    "group names": "Who,,What,,,,\n" + CLEAN,
    "header as words": CLEAN.replace("id,full_name,price", "ID, Full  Name ,Prïce (€)"),
    "decimal commas": respelled(";", price=["1234,5", "-7,25", ""]),
    "thousands points": respelled(";", price=["1.234,5", "-7,25", ""], amount=["1.200", "-2", "15"]),
    "thousands commas": respelled(price=["1,234.50", "-7.25", ""], amount=["1,200", "-2", "15"]),
    "thousands spaces": respelled(
        ";", price=["1\u00a0234,5", "\u22127,25", ""], amount=["1\u202f200", "\u22122", "15"]
    ),
    "accounting": respelled(price=["$1,234.50", "($7.25)", ""], amount=["1200", "2-", "15"]),
    "exponents": respelled(price=["1.2345E+03", "-7.25e0", ""]),
    "capital booleans": respelled(paid=["TRUE", "False", "TRUE"]),
    "day first": respelled(sold=["04/03/2024 17:05", "25/12/2024", "08/07/2023 08:00:00"]),
    "month first": respelled(sold=["3/4/24 5:05 PM", "12/25/24 12:00 AM", "7/8/23 8:00\u202fam"]),
    "dates with points": respelled(sold=["04.03.2024 17:05", "25.12.2024", "8.7.2023 8:00"]),
    "year first": respelled(sold=["2024/03/04 17:05:00", "2024-12-25", "2023-07-08 08:00:00 UTC"]),
    "month names": respelled(sold=["4 Mar 2024 17:05", "Wednesday, December 25th, 2024", "08-Jul-23 08:00"]),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_one_table(tmp_path, way):
    (tmp_path / "in.csv").write_bytes(WAYS[way].encode())
    script = f"a = LOAD 'in.csv' USING CSV() AS ({SCHEMA}); DUMP a; b = LOAD 'in.csv' USING CSV(); DESCRIBE b; DUMP b;"
    described = "b: {" + SCHEMA.replace(" ", "").replace(":", ": ") + "}\n"
    assert output_of(tmp_path, script) == LOADED + described + LOADED


def test_each_file_of_a_folder_has_its_own_way(tmp_path):
    for i, text in enumerate([*WAYS.values(), saved([[*row[::-1], "more"] for row in [HEADER, *ROWS]])]):
        (tmp_path / f"{i:02}.csv").write_bytes(text.encode())
    assert output_of(tmp_path, f"a = LOAD '.' USING CSV() AS ({SCHEMA}); DUMP a;") == LOADED * (len(WAYS) + 1)


@pytest.mark.parametrize("encoding", ["windows-1252", "UTF-16"])
def test_other_encodings(tmp_path, encoding):
    text = CLEAN + CLEAN.partition("\n")[2] * 3000
    (tmp_path / "in.csv").write_bytes((text + "four,Di,1,1,,,\n").encode(encoding))
    result = run(tmp_path, f"a = LOAD 'in.csv' USING CSV('encoding={encoding}') AS ({SCHEMA}); DUMP a;")
    assert result.stdout.decode() == LOADED * 3001 + "(,Di,1.0,1,,,)\n"
    assert f'"four" at in.csv:{len(text.splitlines()) + 1}\n' in result.stderr.decode()


def test_columns_are_inferred_from_a_pipe(tmp_path):
    text = CLEAN + CLEAN.partition("\n")[2] * 3000
    assert output_of(tmp_path, "a = LOAD '-' USING CSV(); DUMP a;", input=text.encode()) == LOADED * 3001


def test_an_interrupt_ends_the_wait_for_a_pipe(tmp_path):
    command = [MPIG, "-e", "a = LOAD '-' USING CSV(); DUMP a;"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdin.write(CLEAN.encode() * 3000)  # More than a pipe holds, so mpig is reading.
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) != 0


@pytest.mark.parametrize("late", ["2.5", "007", "1,200", "many"])
def test_a_late_value_that_defies_its_inferred_type_is_an_error(tmp_path, late):
    (tmp_path / "in.csv").write_text("k;v\n" + "fig;3\n" * 100_000 + f"plum;{late}\n")
    result = run(tmp_path, "a = LOAD 'in.csv' USING CSV(); STORE a INTO 'out';")
    assert result.returncode > 0 and f'"v" is not a long: "{late}"'.encode() in result.stderr
    assert b"in.csv:100002" in result.stderr


def test_only_the_last_row_can_be_totals(tmp_path):
    (tmp_path / "in.csv").write_text("k,v\n" + "fig,1\nTotal,1\nTotal,1\n" * 50_000 + "\n" * 300_000)
    script = "a = LOAD 'in.csv' USING CSV('totals=skip'); b = FOREACH (GROUP a ALL) GENERATE SUM(a.v); DUMP b;"
    assert output_of(tmp_path, script) == "(149999)\n"


def awkward_rows(count, letters):
    rng = random.Random(3)
    rows = [
        [f"r{i}"] + ["".join(rng.choices(letters, k=rng.choice([1, 2, 5, 40]))) for _ in range(3)] for i in range(count)
    ]
    rows[count // 2][1] = 'a long one\n"' * 50_000
    return rows


def loaded_as_json(folder, location, loader):
    schema = "a:chararray, b:chararray, c:chararray, d:chararray"
    printed = output_of(
        folder, f"a = LOAD '{location}' USING {loader} AS ({schema}); STORE a INTO '-' USING JsonStorage();"
    )
    return [list(json.loads(line).values()) for line in printed.split("\n")[:-1]]


@pytest.mark.parametrize("loader", ["CSV()", f"{EXCEL}(',', 'YES_MULTILINE', 'UNIX', 'SKIP_INPUT_HEADER')"])
@pytest.mark.parametrize("letters", ['abc,""\né', ',"\n'])
def test_loading_agrees_with_python(tmp_path, loader, letters):
    rows = awkward_rows(20_000, letters)
    text = saved([list("abcd"), *rows]) + 'last,5" nail,x"",y"\n'
    (tmp_path / "in.csv").write_text(text, encoding="utf-8")
    assert loaded_as_json(tmp_path, "in.csv", loader) == [*rows, ["last", '5" nail', 'x""', 'y"']]


@pytest.mark.parametrize("storage", ["CSV()", "CSV('|')", f"{EXCEL}()"])
def test_stored_text_is_no_formula_and_loads_back(tmp_path, storage):
    rows = [*awkward_rows(20_000, "ab1=+-@'' \t,|\"\r\n＝"), ["last", "", " ", "-1.5"]]
    (tmp_path / "in").write_text("".join(json.dumps(dict(zip("abcd", row))) + "\n" for row in rows))
    load = "a = LOAD 'in' USING JsonLoader('a:chararray, b:chararray, c:chararray, d:chararray');"
    output_of(tmp_path, f"{load} STORE a INTO 'out' USING {storage};")
    assert loaded_as_json(tmp_path, "out", storage) == rows

    csv.field_size_limit(1 << 20)
    with (tmp_path / "out/part-m-00000").open(encoding="utf-8", newline="") as file:
        seen = list(csv.reader(file, delimiter="|" if "|" in storage else ","))[-len(rows) :]
    for cell, original in zip((cell for row in seen for cell in row), (cell for row in rows for cell in row)):
        assert cell in (original, "'" + original)
        assert not re.match(r"[=+\-@＝].", cell.strip(), re.DOTALL) or re.fullmatch(r"[-+][\d.]+", cell.strip())
