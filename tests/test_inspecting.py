"""--stats, --rehearse, ILLUSTRATE, EXPLAIN's options and the progress bar. See also cases/inspecting.cases."""

import gzip
import os
import re

import pexpect
import pytest
from support import MPIG, run_mpig

ORDERS = [(i, i % 50, ["fig", "plum", "pear"][i % 3], i * 7 % 1000) for i in range(30000)]
LOADS = """orders = LOAD 'orders' AS (id:int, user:int, item:chararray, price:int);
users = LOAD 'users' AS (id:int, city:chararray);
"""
JOINED = LOADS + "j = JOIN orders BY user, users BY id;\n"
ENDLESS = "a = LOAD 'orders'; b = LOAD 'users'; c = LOAD 'orders'; r = FILTER (CROSS a, b, c) BY $0 == $6 AND $1 != $7;"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "orders").write_text("".join("\t".join(map(str, order)) + "\n" for order in ORDERS))
    (tmp_path / "users").write_text("".join(f"{i}\t{'Oslo' if i == 41 else 'Rome'}\n" for i in range(50)))
    (tmp_path / "tmp").mkdir()
    return tmp_path


def run(folder, script, *options, code=0, stdin=""):
    result = run_mpig("--tmp", "tmp", *options, *(["-e", script] if script else []), cwd=folder, input=stdin)
    assert result.returncode == code, result.stderr
    return result


def steps(result):
    """Each line of --stats as (alias, rows in, rows out, note), cut at the ends of the headings."""
    heading, *lines = result.stderr[: result.stderr.index("\nread ")].splitlines()
    ends = [heading.index(name) + len(name) for name in ["line", "rows in", "rows out", "time"]]
    return [
        (line.split(" ")[0], line[ends[0] : ends[1]].strip(), line[ends[1] : ends[2]].strip(), line[ends[3] :].strip())
        for line in lines
    ]


def test_stats_without_rules_count_what_each_alias_holds(folder):
    script = (
        JOINED
        + """f = FILTER j BY city == 'Oslo' AND price > 500; p = FOREACH f GENERATE item, price;
        g = GROUP p BY item; t = FOREACH g GENERATE FLATTEN(p.price); d = DISTINCT t; o = ORDER d BY $0;
        SPLIT o INTO low IF $0 < 700, high OTHERWISE; u = UNION low, high; r = RANK u;"""
    )
    found = steps(run(folder, script + "DUMP r;", "--stats", "-t", "All"))[:-1]
    assert " ".join(step[0] for step in found) == "orders users j f p g t d o low high u r"
    run(folder, script + "".join(f"STORE {step[0]} INTO 'out/{step[0]}';" for step in found))
    for alias, _, rows_out, note in found:
        (part,) = (folder / "out" / alias).glob("part*")
        assert (rows_out, note) == (f"{len(part.read_text().splitlines()):,}", "")


@pytest.mark.parametrize("threads", ["1", "4"])
def test_stats_tell_of_moved_and_merged_steps(folder, threads):
    script = (
        JOINED
        + """f = FILTER j BY city == 'Oslo' AND price > 500; p = FOREACH f GENERATE item, price;
        g = GROUP p BY item; t = FOREACH g { d = DISTINCT p.price; GENERATE group, COUNT(d), SUM(p.price); };
        o = ORDER t BY $2; best = LIMIT o 2; DUMP best;"""
    )
    dear = [order for order in ORDERS if order[3] > 500]
    both = str(sum(order[1] == 41 for order in dear))
    result = run(folder, script, "--stats", "--threads", threads)
    assert steps(result) == [
        ("orders", "", "30,000", ""),
        ("f", "30,000", f"{len(dear):,}", "ran before j"),
        ("users", "", "50", ""),
        ("f", "50", "1", "ran before j"),
        ("j", f"{len(dear):,} + 1", both, ""),
        ("p", both, both, "merged into g"),
        ("g", both, "3", ""),
        ("t", "3", "3", ""),
        ("o", "3", "2", "kept only the first 2, for a LIMIT; stopped once no more was needed"),
        ("best", "2", "2", ""),
        ("", "2", "2", ""),
    ]
    assert f'read 30,000 rows, {(folder / "orders").stat().st_size / 1024:.1f} KB, from "orders"' in result.stderr
    assert "spilled nothing" in result.stderr
    assert result.stdout == run(folder, script).stdout


def test_stats_count_spilled_bytes(folder):
    result = run(folder, LOADS + "o = ORDER orders BY price; STORE o INTO 'out';", "--stats", "--memory", "1k")
    assert re.search(r"spilled [\d.]+ [KM]B", result.stderr)


@pytest.mark.parametrize(
    ("statements", "line", "cause"),
    [
        ("f = FILTER j BY price < 0;\nr = DISTINCT f;", 4, "FILTER was given 30,000 and kept none"),
        ("r = JOIN orders BY item, users BY city;", 4, "JOIN was given 30,000 + 50 and matched none"),
        ("r = FILTER j BY city == 'Oslo' AND user == 7;", 3, "matched none, after the FILTER on line 4 had run first"),
        ("f = FOREACH users GENERATE FLATTEN(TOKENIZE(''));\nr = ORDER f BY $0;", 4, "only empty bags"),
        ("g = GROUP j BY item;\nr = LIMIT g 0;", 5, "LIMIT asks for none"),
        ("e = LOAD 'tmp' AS (id:int);\nr = JOIN orders BY id, e BY id;", 4, "LOAD found none"),
        ("g = GROUP j BY item;\nf = FILTER g BY COUNT(j) < 5;\nr = FOREACH f GENERATE group;", 5, "given 3 and kept"),
    ],
)
def test_stats_point_at_the_step_that_emptied_the_result(folder, statements, line, cause):
    result = run(folder, f"{JOINED}{statements}\nDUMP r;", "--stats")
    (note,) = re.findall(r"-e:(\d+):\d+: note: (.*)", result.stderr)
    assert note[0] == str(line)
    assert cause in note[1]


def contents(folder):
    return {path: (path.stat().st_mode, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def test_a_rehearsal_changes_nothing(folder):
    (folder / "old").mkdir()
    (folder / "old/part").write_text("kept\n")
    commands = [
        "sh touch made", "mkdir made", "cp users made2", "mv old moved", "rm moved", "rmf users", "fs -touchz empty",
        "fs -chmod 600 orders", "fs -appendToFile orders users", "fs -getmerge old merged", "fs -rmdir tmp",
    ]  # fmt: skip
    script = (
        LOADS
        + "DEFINE c `cat` STDERR('logs'); s = STREAM users THROUGH c; STORE s INTO 'deep/er/out.gz';\n"
        + "STORE users INTO 'mongodb://host/d.c'; STORE users INTO 'parts' USING MultiStorage('parts', '1');\n"
        + "EXPLAIN -out plan users;\nPROFILE users;\n"
        + "\n".join(commands)
    )
    before = contents(folder)
    result = run(folder, script, "--rehearse", "--mongo", "dump")
    run(folder, "", "--rehearse", "--profile", "users", "--using", "PigStorage", "--html", "page.html")
    assert contents(folder) == before
    assert re.findall("not run: (.*)", result.stderr) == commands
    assert result.stderr.count("50 rows would be") == 3


def test_a_rehearsal_follows_a_script_through_its_own_outputs(folder):
    script = (
        LOADS
        + """rmf o*t.gz
        STORE (FILTER users BY id > 47) INTO 'out.gz' USING PigStorage(',', '-schema');
        again = LOAD 'out.gz' USING PigStorage(','); DUMP (FOREACH again GENERATE id + 1);
        cat out.gz
        ls users"""
    )
    (folder / "out.gz").mkdir()
    (folder / "out.gz/part-m-00000.gz").write_bytes(gzip.compress(b"1,stale\n"))
    before = contents(folder)
    result = run(folder, script, "--rehearse", "--remap", "/=nowhere/")
    assert contents(folder) == before
    assert result.stdout.startswith("(49)\n(50)\n")
    assert "users" in result.stdout
    assert "not run, as it reads what would have changed: cat out.gz" in result.stderr


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("STORE users INTO 'tmp';", 'output "tmp" already exists'),
        ("rmf tmp/part\nSTORE users INTO 'tmp';", 'output "tmp" already exists'),
        ("STORE users INTO 'out'; exec; STORE users INTO './out/';", "already exists"),
        ("mkdir out\nSTORE users INTO 'out';", "already exists"),
        ("ASSERT users BY id < 49; STORE users INTO 'out';", "assertion failed"),
        ("rmf .", "refusing to remove"),
        ("sh touch made\nDUMP (LOAD 'made');", "an earlier sh was not run"),
    ],
)
def test_a_rehearsal_fails_where_the_run_would(folder, script, message):
    assert message in run(folder, LOADS + script, "--rehearse", code=2).stderr


def tables(result):
    """The rows that ILLUSTRATE shows for each alias."""
    found = {}
    for block in result.stdout.split("\n\n"):
        if alias := re.match(r"line \d+: (\w+) =", block):
            rows = [line.strip("│").split("│") for line in block.splitlines() if line.startswith("│")][2:]
            found[alias[1]] = [[cell.strip() for cell in row] for row in rows]
    return found


def test_illustrate_finds_real_rows_that_reach_the_end(folder):
    shown = tables(run(folder, JOINED + "f = FILTER j BY city == 'Oslo' AND price > 900; ILLUSTRATE f;"))
    assert len(shown["f"]) == 2
    assert len(shown["orders"]) <= 6
    assert all(row == [str(field) for field in ORDERS[int(row[0])]] for row in shown["orders"])
    assert shown["j"] == [order + user for order in shown["orders"] for user in shown["users"] if order[1] == user[0]]
    assert ["0", "Rome"] in shown["users"]


def test_illustrate_reads_no_more_than_it_needs(folder):
    (folder / "late.gz").write_text("not gzip, so reading this far would fail")
    script = "a = LOAD 'orders,late.gz' AS (id:int); c = FOREACH (GROUP a ALL) GENERATE COUNT(a); ILLUSTRATE c;"
    assert tables(run(folder, script, "--threads", "1"))["c"] == [["3"]]


def test_illustrate_keeps_the_rows_that_an_assertion_needs(folder):
    script = LOADS + "c = FOREACH (GROUP users ALL) GENERATE COUNT(users); ASSERT c BY $0 > 4; ILLUSTRATE c;"
    assert tables(run(folder, script))["c"] == [["5"]]


def test_illustrate_reads_standard_input_once(folder):
    script = "a = LOAD '-' AS (n:int); b = FILTER a BY n > 20; ILLUSTRATE b;"
    assert tables(run(folder, script, stdin="".join(f"{i}\n" for i in range(50))))["b"] == [["21"], ["22"], ["23"]]


def test_a_plan_is_saved_to_a_file_or_a_folder(folder):
    (folder / "plan").write_text("longer than the plan\n" * 100)
    result = run(folder, LOADS + "EXPLAIN -out plan users; EXPLAIN -dot -out tmp users; EXPLAIN users;")
    assert (folder / "plan").read_text() == result.stdout
    assert (folder / "tmp/plan.dot").read_text().startswith("digraph plan {")


def on_terminal(folder, script, redirection="", **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    arguments = ["-c", f'exec "$0" --threads 1 -e "$1" {redirection}', str(MPIG), script]
    environment.update({"TERM": "xterm", **variables})
    return pexpect.spawn("bash", arguments, cwd=folder, env=environment, encoding="utf-8", dimensions=(24, 80))


@pytest.mark.parametrize(("no_color", "name"), [("", "orders"), ("1", "orders.gz")])
def test_the_bar_has_a_rate_and_the_time_left_and_is_erased(folder, no_color, name):
    (folder / "orders.gz").write_bytes(gzip.compress((folder / "orders").read_bytes(), compresslevel=0))
    script = ENDLESS.replace("orders", name) + "STORE r INTO 'out';"
    child = on_terminal(folder, script, NO_COLOR=no_color)
    child.expect(r"\x1b\[K([^\r]* left)\r")
    line = child.match[1]
    child.sendintr()
    child.expect(r"\r\x1b\[K[^\r]*interrupted")
    child.expect(pexpect.EOF)
    plain = re.sub(r"\x1b\[[\d;]*m", "", line)
    assert re.fullmatch(r"LOAD [ac] █+░+ +\d\d%  [\d,]+ rows  [\d.]+ KB/s  0:\d\d left", plain)
    assert len(plain) < 80
    assert (plain == line) == bool(no_color)


def test_the_bar_is_only_on_a_terminal_and_gives_way_to_rows(folder):
    """All read pipes. Those that must show no bar start first, and end after the last has shown it."""
    ways = {"file": ("2>log", "xterm"), "dumb": ("", "dumb"), "shown": ("", "xterm")}
    children, pipes = {}, {}
    for name, (redirection, kind) in ways.items():
        os.mkfifo(folder / name)
        children[name] = on_terminal(folder, f"a = LOAD '{name}'; DUMP a;", redirection, TERM=kind, NO_COLOR="1")
        pipes[name] = (folder / name).open("w")
    for _ in range(2):
        children["shown"].expect_exact("\x1b[KLOAD a  0:01 so far\r")
    for pipe in pipes.values():
        with pipe:
            pipe.write("fig\n")
    assert children["shown"].read().endswith("\r\x1b[K(fig)\r\n")
    assert children["dumb"].read() == children["file"].read() == "(fig)\r\n"
    assert (folder / "log").read_text() == ""


def test_quick_work_shows_no_bar(folder):
    assert on_terminal(folder, LOADS + "DUMP (LIMIT users 1);").read() == "(0,Rome)\r\n"


def test_stats_show_a_profile_as_one_step(folder):
    result = run(folder, LOADS + "PROFILE users;", "--stats")
    assert re.findall(r"(LOAD|PROFILE) +\d+ +(\S+)", result.stderr) == [("LOAD", "50"), ("PROFILE", "50")]
    assert "ran out" not in result.stderr
