"""The REPL, driven through a pseudo-terminal. Those of its tests that need a server are in mongo/."""

import json
import os
import signal
import unicodedata

import pytest
from repl_support import MORE, PROMPT, Repl

LOAD = "a = LOAD 'in.tsv' AS (fruit:chararray, weight:int);"
ENDLESS = "m = LOAD 'many'; n = LOAD 'many'; o = LOAD 'many'; r = FILTER (CROSS m, n, o) BY $0 != $2;"
BOX = """\
┌───────────┬────────┐
│ fruit     │ weight │
│ chararray │ int    │
├───────────┼────────┤
│ fig       │      3 │
│ plum      │      8 │
└───────────┴────────┘
2 rows in TIME
"""


def fill(folder):
    (folder / "in.tsv").write_text("fig\t3\nplum\t8\n")
    (folder / "many").write_text("".join(f"{i}\n" for i in range(5000)))
    return folder


@pytest.fixture
def folder(tmp_path):
    return fill(tmp_path)


@pytest.fixture
def repl(folder):
    with Repl(folder) as repl:
        repl.enter(LOAD)
        yield repl


def width(line):
    return sum(2 if unicodedata.east_asian_width(character) == "W" else 1 for character in line)


def test_statements_span_lines_and_dump_is_a_box(repl):
    repl.enter("b = FILTER a", prompt=MORE)
    assert 'End it with ";"' in repl.enter("", prompt=MORE)
    assert repl.enter("BY weight > 0;") == ""
    assert repl.enter("DUMP b") == repl.enter("\\d") == BOX
    assert repl.enter("SET mpig.format pig; \\d a") == "(fig,3)\n(plum,8)\n2 rows in TIME\n"


def test_grunts_commands(repl, folder):
    (folder / "heavy.pig").write_text("heavy = FILTER a BY weight > $LEAST;")
    (folder / "own.pig").write_text("own = LOAD 'in.tsv'; STORE own INTO 'copy';")
    assert repl.enter("run -param LEAST=5 heavy.pig") == ""
    repl.enter("exec own.pig")
    assert repl.enter("aliases") == "aliases: [a, heavy]\n"
    assert repl.enter("history") == f"1   {LOAD}\n2   heavy = FILTER a BY weight > 5;\n"
    assert repl.enter("history -n").startswith(LOAD)
    assert repl.enter("\\de") == "heavy: {fruit: chararray,weight: int}\n"
    assert "in.tsv" in repl.enter("\\e")
    assert repl.enter("STORE heavy INTO 'out';") == "stored in TIME\n"
    repl.enter("cd out")
    assert "part-m-00000" in repl.enter("ls")
    assert repl.enter("cat part-m-00000 ../copy") == "plum\t8\nfig\t3\nplum\t8\n"
    assert repl.history.read_text().endswith("../copy\n")


@pytest.mark.parametrize("word", ["quit", "exit;", "\\q"])
def test_quitting(folder, word):
    process = Repl(folder).process
    process.sendline(word)
    process.read()
    assert process.wait() == 0


def test_help(repl):
    assert "Ctrl-R" in repl.enter("help")
    assert "--> STRASSE" in repl.enter("help upper")
    assert "c = JOIN a BY x" in repl.enter("help Join")
    assert "Copies files" in repl.enter("help copyToLocal")
    assert "fs -getmerge" in repl.enter("help commands")
    assert " ToDate " in repl.enter("help functions").replace("\n", " ")
    assert 'did you mean "UPPER"?' in repl.enter("help UPER")


def test_a_failure_leaves_the_aliases_as_they_were(repl):
    repl.enter("DEFINE half(x) RETURNS y { $y = LIMIT $x 1; z = FOREACH $y GENERATE absent; };")
    for failing in ["a = FOREACH a GENERATE absent;", "a = half(a);", "a = LIMIT a;", "SPLIT a INTO a IF x, b IF y;"]:
        assert "error" in repl.enter(failing)
        assert repl.enter("\\d") == BOX
    assert repl.enter("aliases") == "aliases: [a]\n"
    assert repl.enter("history -n") == LOAD + "\n"


def test_ctrl_c_drops_what_is_typed(repl):
    repl.enter("b = FILTER a", prompt=MORE)
    repl.process.send("BY wei")
    repl.read_to("wei")
    repl.interrupt()
    assert repl.enter("\\d") == BOX


def test_ctrl_c_ends_a_search(repl):
    repl.enter("sh echo ran >> log")
    repl.process.send("\x12ran\x03")
    repl.read_to("^C")
    repl.read_to(PROMPT)
    repl.enter("")
    assert repl.enter("cat log") == "ran\n"


@pytest.mark.parametrize("work", ["DUMP r;", "g = FOREACH (GROUP r ALL) GENERATE COUNT(r); STORE g INTO 'out';"])
def test_ctrl_c_stops_a_query_and_keeps_the_aliases(repl, folder, work):
    repl.enter(ENDLESS)
    repl.process.sendline("DESCRIBE a; " + work)
    repl.read_to("a: {")
    repl.process.kill(signal.SIGINT)
    repl.process.kill(signal.SIGINT)
    repl.read_to("interrupted")
    repl.read_to(PROMPT)
    repl.process.sendline("DUMP a")
    repl.read_to("2 rows")
    repl.read_to(PROMPT)
    assert not (folder / "out").exists()


def test_history_is_private_and_an_entry_comes_back_whole(folder):
    (folder / ".mpig_history").touch(mode=0o644)
    with Repl(folder) as first, Repl(folder) as second:
        first.enter("a = LOAD 'in.tsv'", prompt=MORE)
        second.enter("pwd")
        second.enter("pwd")
        first.enter("AS (fruit:chararray, weight:int);")
    assert first.history.read_text() == "pwd\na = LOAD 'in.tsv'\n\tAS (fruit:chararray, weight:int);\n"
    assert first.history.stat().st_mode & 0o777 == 0o600
    with Repl(folder) as repl:
        repl.enter("\x1b[A")
        assert repl.enter("\\d") == BOX
        assert repl.line_after("\x12pw\x05") == "pwd"


def test_history_masks_secrets_only_in_the_file(repl):
    masked = {
        "m = LOAD 'mongodb://ann:hunter2@127.0.0.1/d.c';": "m = LOAD 'mongodb://ann:***@127.0.0.1/d.c';",
        "SET fs.s3a.secret.key 'hunter2';": "SET fs.s3a.secret.key '***';",
        "%declare DB_PASSWORD 'hunter2 \\' too'": "%declare DB_PASSWORD '***'",
        "run -param apiKey=hunter2 -p pwd=hunter2 absent.pig": "run -param apiKey=*** -p pwd=*** absent.pig",
        "tokens = FILTER a BY fruit == 'pass';": "tokens = FILTER a BY fruit == 'pass';",
        "sh PGPASSWORD=hunter2 true": "sh PGPASSWORD=*** true",
        "sh echo --password hunter2": "sh echo --password ***",
    }
    for entry in masked:
        repl.enter(entry)
    assert repl.history.read_text().splitlines()[1:] == list(masked.values())
    assert "hunter2" not in repl.enter("history")
    assert repl.enter("\x1b[A\x1b[A") == "--password hunter2\n"


def test_history_does_not_grow_for_ever(folder):
    (folder / ".mpig_history").write_text("".join(f"a{i} =\n\tb;\n" for i in range(9000)))
    with Repl(folder) as repl:
        assert repl.history.read_text() == "".join(f"a{i} =\n\tb;\n" for i in range(7000, 9000))


def test_history_that_cannot_be_kept_is_a_warning(folder):
    with Repl(folder, MPIG_HISTORY="absent/history") as repl:
        assert 'warning: cannot keep history in "absent/history"' in repl.greeting
        assert repl.enter(LOAD) == ""


def test_the_editor_gets_the_whole_entry(folder):
    with Repl(folder, EDITOR="sed -i s/color/weight/", TMPDIR=str(folder)) as repl:
        repl.enter("a = LOAD 'in.tsv' AS (fruit:chararray, color:int", prompt=MORE)
        repl.process.send(");\x18\x05")
        repl.read_to("weight:int")
        repl.process.send("\r")
        repl.read_to(PROMPT)
        assert repl.enter("\\d") == BOX
    assert not list(folder.glob("mpig-*"))


@pytest.fixture(scope="module")
def completing(tmp_path_factory):
    folder = fill(tmp_path_factory.mktemp("completing"))
    (folder / "old data").mkdir()
    (folder / "orders.json").write_text(json.dumps({"total": 1, "ship": {"city": "Oslo", "zip code": 1}}) + "\n")
    os.mkfifo(folder / "pipe.bson")
    with Repl(folder, size=(24, 200)) as repl:
        repl.enter(
            LOAD + " apples = LOAD 'in.tsv' AS (fruit, place:(town, zone)); both = JOIN a BY fruit, apples BY fruit;"
        )
        repl.enter(
            "by_fruit = GROUP a BY fruit; orders = LOAD 'orders.json' USING ExtendedJson(); p = LOAD 'pipe.bson';"
        )
        yield repl


@pytest.mark.parametrize(
    ("typed", "added"),
    [
        ("DESC", "RIBE "),
        ("x = fore", "ach "),
        ("x = FOREACH (GR", "OUP "),
        ("DUMP app", "les "),
        ("\\d bo", "th "),
        ("x = JOIN a BY fruit, app", "les "),
        ("x = JOIN a BY fruit, apples BY p", "lace"),
        ("x = FILTER a ", ""),
        ("x = FILTER a B", "Y "),
        ("x = FILTER a BY w", "eight"),
        ("x = FOREACH a GENERATE weight, fruit, UPP", "ER("),
        ("x = FOREACH a GENERATE weight AS w:lo", "ng"),
        ("x = FOREACH apples GENERATE place.t", "own"),
        ("x = FOREACH both GENERATE wei", "ght"),
        ("x = FOREACH both GENERATE a::w", "eight"),
        ("x = FOREACH both GENERATE apples::", ""),
        ("x = FOREACH by_fruit GENERATE group, SUM(a.w", "eight"),
        ("x = FOREACH (GROUP a BY fruit) GENERATE gr", "oup"),
        ("x = FOREACH by_fruit { s = ORDER ", "a "),
        ("x = FOREACH by_fruit { s = ORDER a BY w", "eight"),
        ("x = FOREACH by_fruit { s = LIMIT a 1; GENERATE s.f", "ruit"),
        ("x = FILTER apples BY fruit == a.w", "eight"),
        ("x = FILTER a BY fruit == 'in", ""),
        ("x = LOAD 'in", ".tsv'"),
        ("x = LOAD 'ol", "d data/"),
        ("x = LOAD 'in.tsv' USING TextL", "oader("),
        ("cat ./in", ".tsv "),
        ("help ToDa", "te"),
        ("SET mpig.f", "ormat "),
        ("SET mpig.format j", "son"),
        ("x = FOREACH p GENERATE d", "ocument"),
    ],
)
def test_completion(completing, typed, added):
    assert completing.line_after(typed + "\t") == typed + added


def test_completion_mends_case(completing):
    assert completing.line_after("x = FOREACH a GENERATE uppe\t") == "x = FOREACH a GENERATE UPPER("


def test_completion_samples_documents(completing):
    completing.complete_soon("x = FOREACH orders GENERATE ship.c", "ity")
    assert completing.line_after("x = FILTER orders BY ship#'z\t").endswith("ship#'zip code'")
    assert completing.line_after("x = FOREACH (GROUP orders ALL) GENERATE orders.t\t").endswith("orders.total")


def test_completion_lists_and_sees_earlier_lines(repl):
    repl.enter("b = FOREACH a", prompt=MORE)
    repl.process.send("\tGENERATE \t")
    repl.process.expect(r"fruit +weight")
    repl.read_to("GENERATE ")
    repl.enter("w\t;")
    assert repl.history.read_text().endswith("b = FOREACH a\n\t    GENERATE weight;\n")


def test_a_box_cuts_text_to_fit_but_no_number(folder):
    rows = "".join(f"{'語' * (30 + i)}x\t{10**17 + i}\t{'word ' * 30}\n" for i in range(30))
    (folder / "wide").write_text(rows)
    with Repl(folder, size=(24, 61)) as repl:
        repl.enter("w = LOAD 'wide' AS (a:chararray, n:long, b:chararray);")
        *box, summary = repl.enter("\\d").splitlines()
        assert {width(line) for line in box} == {61}
        assert box[4] == "│ 語語語語語語語語… │ 100000000000000000 │ word word word … │"
        assert summary.startswith("30 rows in TIME; to see what is cut")
        repl.process.setwinsize(24, 40)
        one = repl.enter("one = LIMIT w 1; \\d")
        assert {width(line) for line in one.splitlines()[:-1]} == {40}
        assert (one.count("語"), one.count("word"), one.count("…")) == (30, 30, 0)


def test_too_many_fields_are_shown_one_to_a_line(folder):
    with Repl(folder, size=(24, 30)) as repl:
        repl.enter(LOAD)
        repl.enter("b = FOREACH a GENERATE *, 0.5 AS share;")
        assert repl.enter("\\d") == (
            "┌────────┬───────────┬──────┐\n"
            "│ fruit  │ chararray │ fig  │\n"
            "│ weight │ int       │ 3    │\n"
            "│ share  │ double    │ 0.5  │\n"
            "├────────┼───────────┼──────┤\n"
            "│ fruit  │ chararray │ plum │\n"
            "│ weight │ int       │ 8    │\n"
            "│ share  │ double    │ 0.5  │\n"
            "└────────┴───────────┴──────┘\n"
            "2 rows in TIME\n"
        )


def test_only_what_overflows_is_paged(folder):
    with Repl(folder, PAGER="tee paged | wc -l") as repl:
        repl.enter(LOAD)
        assert repl.enter("\\d") == BOX
        assert repl.enter("m = LOAD 'many'; \\d") == "5005\n5000 rows in TIME\n"
    assert "│ 4999      │" in (folder / "paged").read_text()


def test_warnings_wait_for_the_pager(folder):
    with Repl(folder, PAGER="wc -l") as repl:
        assert repl.enter("m = LOAD 'many' AS (b:boolean); \\d").startswith("5005\n<input>:1:5: warning")


def test_leaving_the_pager_stops_the_query(folder):
    with Repl(folder, PAGER="head -n 1") as repl:
        repl.enter(ENDLESS)
        assert repl.enter("DUMP r; DESCRIBE m").endswith("┐\nstopped before the last row\nSchema for m unknown.\n")


def test_a_missing_pager_is_an_error(folder):
    with Repl(folder, PAGER="absent-pager") as repl:
        assert "error: cannot run the pager" in repl.enter("m = LOAD 'many'; \\d")


@pytest.mark.parametrize(
    ("options", "variables", "has_colour"),
    [
        ([], {}, True),
        ([], {"NO_COLOR": ""}, True),
        ([], {"NO_COLOR": "1"}, False),
        (["--color=always"], {"NO_COLOR": "1"}, True),
        (["--color=never"], {}, False),
    ],
)
def test_colour(folder, options, variables, has_colour):
    with Repl(folder, *options, TERM="xterm", **variables) as repl:
        repl.enter(LOAD)
        assert ("\x1b[0;1mfruit" in repl.enter("\\d")) == has_colour
        assert ("\x1b[0;1;31merror" in repl.enter("\\d absent")) == has_colour
