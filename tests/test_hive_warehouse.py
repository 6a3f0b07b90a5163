"""The warehouse: its stored form, crashes, several processes at once, HCatLoader, and HiveQL's ways into the shell."""

import json
import os
import random
import shutil
import signal
import stat

import pytest
from repl_support import Repl
from support import MPIG, ROOT, finish, mpig_output, run_mpig, start_mpig, wait_for, write_files

STORED = ROOT / "tests/data/warehouse-1"


@pytest.fixture
def hive(tmp_path):
    return lambda script, *options: mpig_output("--hive", *options, "-e", script, cwd=tmp_path)


@pytest.fixture
def catalog(tmp_path):
    return tmp_path / "warehouse/_catalog.json"


def hidden(folder):
    return sorted(path.name for path in folder.rglob(".*") if path.name != ".lock")


def has_staged_rows(folder, count=1):
    return sum(path.stat().st_size > 0 for path in folder.glob("warehouse/t/.*/*/*")) == count


def test_version_1_is_read_and_extended(tmp_path, hive, catalog):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    assert hive("SELECT * FROM kinds") == (
        "true\t1\t2\t3\t4\t0.5\t1.0E10\t12.30\té\n\x01\x10\tfour\tc \traw\t2020-02-29\t2020-02-29 01:02:03.004"
        '\t{"k":[{"a b":1}]}\n' + "\t".join(["NULL"] * 3 + ["5"] + ["NULL"] * 11) + "\n"
    )
    assert hive("SELECT * FROM sales; SELECT * FROM documents") == "fig\t2020\ta/b\nplum\t2021\tNULL\n1\tOslo\n"
    rebuilt = "ALTER INDEX who ON visits REBUILD; SELECT who, day, `_offsets` FROM default__visits_who__"
    assert hive(rebuilt, "--remap", "/data/visits=visits") == "a\t1\t[0]\nb\t2\t[0]\n"
    assert hive("INSERT INTO events VALUES ('web'); SELECT * FROM events", "--mongo", "dump") == "web\n"
    stored = json.loads((STORED / "warehouse/_catalog.json").read_text())["tables"]
    rewritten = json.loads(catalog.read_text())["tables"]
    assert [table for table in stored if "index" not in table] == [table for table in rewritten if "index" not in table]


def test_only_its_owner_can_read_the_catalog(tmp_path, catalog):
    for name in "ab":
        mpig_output("--hive", "-e", f"CREATE TABLE {name} (n INT)", cwd=tmp_path, umask=0)
        assert stat.S_IMODE(catalog.stat().st_mode) == 0o600
        catalog.chmod(0o644)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 2, "anything": []}', "has version 2, and this mpig reads up to 1"),
        ("", "is damaged: it is not JSON"),
        ('{"version": 1, "tables": [', "is damaged: it is not JSON"),
        ('{"version": 1}', '"tables" is missing or wrong'),
        ('{"version": 1, "tables": [{"name": "t", "external": false, "storage": "text"}]}', '"columns" is missing'),
    ],
)
def test_a_catalog_that_cannot_be_read_is_left_alone(tmp_path, catalog, text, message):
    write_files(tmp_path, {catalog: text.encode()})
    result = run_mpig("--hive", "-e", "CREATE TABLE u (n INT)", cwd=tmp_path)
    assert result.returncode == 2 and message in result.stderr
    assert catalog.read_text() == text


@pytest.mark.parametrize("statement", ["SELECT * FROM t", "INSERT INTO t VALUES (1)", "DROP TABLE t"])
def test_a_table_at_an_unknown_kind_of_location_is_refused(tmp_path, hive, catalog, statement):
    hive("CREATE TABLE t (n INT) LOCATION 'rows'")
    catalog.write_text(catalog.read_text().replace(str(tmp_path), "gs://bucket"))
    result = run_mpig("--hive", "-e", statement, cwd=tmp_path)
    assert result.returncode == 2 and "files at gs:// locations are not supported" in result.stderr


@pytest.mark.parametrize("done", range(5))
def test_an_unfinished_change_is_completed(tmp_path, hive, catalog, done):
    """The warehouse is as a crash would leave it after that many renames, and has since been moved."""
    hive("CREATE TABLE t (s STRING) PARTITIONED BY (p INT); INSERT INTO t VALUES ('old', 1), ('old', 2)")
    warehouse = tmp_path / "warehouse"
    write_files(warehouse, {f"t/.mpig-crash/output/{p}": b"new\n" for p in (1, 2)})
    removals = [{"from": f"t/p={p}/000000_0", "to": f"t/.mpig-crash/old-{p}"} for p in (1, 2)]
    additions = [{"from": f"t/.mpig-crash/output/{p}", "to": f"t/p={p}/000000_0"} for p in (1, 2)]
    unfinished = {"staging": "t/.mpig-crash", "removals": removals, "additions": additions}
    catalog.write_text(json.dumps(json.loads(catalog.read_text()) | {"unfinished": unfinished}))
    for move in (removals + additions)[:done]:
        (warehouse / move["from"]).rename(warehouse / move["to"])
    moved = warehouse.rename(tmp_path / "moved")
    assert hive("SELECT * FROM t", "--warehouse", "moved") == "new\t1\nnew\t2\n"
    assert "unfinished" not in (moved / catalog.name).read_text() and not hidden(moved)


def test_a_change_that_fails_halfway_is_taken_back(tmp_path, hive, catalog):
    hive("CREATE TABLE t (s STRING) PARTITIONED BY (p INT, q INT); INSERT INTO t VALUES ('old', 1, 1)")
    (tmp_path / "warehouse/t/p=2").write_text("in the way")
    before = catalog.read_text()
    result = run_mpig("--hive", "-e", "INSERT OVERWRITE TABLE t VALUES ('new', 1, 1), ('new', 2, 1)", cwd=tmp_path)
    assert result.returncode == 2 and "the table is as it was" in result.stderr
    assert hive("SELECT * FROM t") == "old\t1\t1\n"
    assert catalog.read_text() == before and not hidden(tmp_path)


@pytest.fixture
def waiting(tmp_path, hive):
    """Starts a statement that reads the table `slow`, and gives the process and the pipe that holds it up."""
    os.mkfifo(tmp_path / "pipe")
    hive("CREATE EXTERNAL TABLE slow (s STRING) LOCATION 'pipe'; CREATE TABLE t AS SELECT 'old' AS s")

    def start(statement):
        process = start_mpig("--hive", "-e", statement, cwd=tmp_path)
        return process, (tmp_path / "pipe").open("wb", buffering=0)

    return start


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_overwrite_keeps_the_old_rows(tmp_path, hive, waiting, how):
    process, pipe = waiting("INSERT OVERWRITE TABLE t SELECT * FROM slow")
    with pipe:
        pipe.write(b"new\n" * 300_000)
        process.send_signal(how)
        assert finish(process).returncode == {signal.SIGINT: 130, signal.SIGKILL: -9}[how]
    assert how == signal.SIGKILL or not hidden(tmp_path)
    assert hive("SELECT * FROM t; INSERT OVERWRITE TABLE t VALUES ('next'); SELECT * FROM t") == "old\nnext\n"


def test_a_writer_waits_for_a_reader(tmp_path, hive, waiting):
    reader, pipe = waiting("SELECT * FROM slow UNION ALL SELECT * FROM t")
    with pipe:
        writer = start_mpig("--hive", "-e", "INSERT OVERWRITE TABLE t VALUES ('new')", cwd=tmp_path)
        wait_for(lambda: has_staged_rows(tmp_path), "the staged rows")
        assert hive("CREATE TABLE other AS SELECT * FROM t; SELECT * FROM other") == "old\n"
    assert finish(reader) == (0, "old\n", "")
    assert finish(writer) == (0, "", "")
    assert hive("SELECT * FROM t") == "new\n"


@pytest.mark.parametrize("first", ["", "INSERT INTO archive SELECT s"])
def test_an_overwrite_from_its_own_rows_undoes_no_other_change(tmp_path, hive, waiting, first):
    """The reader holds them all up, until each has computed its rows."""
    hive("CREATE TABLE archive (s STRING)")
    reader, pipe = waiting("SELECT * FROM slow UNION ALL SELECT * FROM t")
    with pipe:
        scripts = ["INSERT INTO t VALUES ('added')", f"FROM t {first} INSERT OVERWRITE TABLE t SELECT upper(s)"]
        writers = [start_mpig("--hive", "-e", script, cwd=tmp_path) for script in scripts]
        wait_for(lambda: has_staged_rows(tmp_path, 2), "the staged rows")
        writers.append(start_mpig("--hive", "-e", scripts[1], cwd=tmp_path))
        wait_for(lambda: any(writer.poll() is not None for writer in writers), "one overwrite to give way")
    results = [finish(process) for process in [reader, *writers]]
    assert sorted(result.returncode for result in results) == [0, 0, 0, 2]
    assert any('another process is also writing "t"' in result.stderr for result in results)
    assert hive("SELECT * FROM t") == "OLD\nadded\n"
    assert hive("SELECT * FROM archive") == ("old\n" if first else "")


def test_two_overwrites_from_own_rows_never_wait_for_each_other(hive, waiting):
    hive("CREATE TABLE u AS SELECT 'other' AS s; CREATE TABLE archive (s STRING)")
    moving = "FROM {0} INSERT INTO {1} SELECT s INSERT OVERWRITE TABLE {2} SELECT upper(s)"
    first, pipe = waiting(moving.format("(SELECT * FROM t UNION ALL SELECT * FROM slow) x", "archive", "t"))
    with pipe:
        with pytest.raises(AssertionError, match='another process is also writing "t"'):
            hive(moving.format("u", "t", "u"))
        with pytest.raises(AssertionError, match='another process is also writing "archive"'):
            hive(moving.format("archive", "u", "archive"))
        hive(moving.format("u", "archive", "u"))
    assert finish(first) == (0, "", "")
    assert hive("SELECT * FROM t; SELECT * FROM u; SELECT * FROM archive") == "OLD\nOTHER\nother\nold\n"


def test_a_writer_waits_for_hcatloader(tmp_path, hive, waiting):
    script = "slow = LOAD 'pipe' AS (s:chararray); t = LOAD 't' USING HCatLoader(); DUMP (UNION slow, t)"
    reader = start_mpig("-e", script, cwd=tmp_path)
    with (tmp_path / "pipe").open("wb"):
        writer = start_mpig("--hive", "-e", "INSERT OVERWRITE TABLE t VALUES ('new')", cwd=tmp_path)
        wait_for(lambda: has_staged_rows(tmp_path), "the staged rows")
        assert hive("CREATE TABLE other AS SELECT * FROM t; SELECT * FROM other") == "old\n"
    assert finish(reader) == (0, "(old)\n", "")
    assert finish(writer) == (0, "", "")
    assert hive("SELECT * FROM t") == "new\n"


def test_hcatloader_reads_the_table_as_it_is_at_each_run(tmp_path, hive):
    hive("CREATE TABLE t (s STRING) PARTITIONED BY (p INT); INSERT INTO t VALUES ('old', 1)")
    changes = {
        "rows.hql": b"INSERT OVERWRITE TABLE t VALUES ('new', 1), ('new', 2)",
        "columns.hql": b"DROP TABLE t; CREATE TABLE t AS SELECT 1 AS n",
    }
    write_files(tmp_path, changes)
    steps = "".join(f"DUMP t;\nsh {MPIG} {name}\n" for name in changes)
    result = run_mpig("-e", f"t = LOAD 't' USING HCatLoader();\n{steps}DUMP t;", cwd=tmp_path)
    assert result.stdout == "(old,1)\n(new,1)\n(new,2)\n"
    assert result.returncode == 2 and 'the table "t" was defined anew after this LOAD was read' in result.stderr


def test_rows_for_a_table_that_was_replaced_are_refused(hive, waiting):
    process, pipe = waiting("INSERT INTO t SELECT * FROM slow")
    with pipe:
        hive("DROP TABLE t; CREATE TABLE t (n INT, m INT)")
        pipe.write(b"new\n")
    assert finish(process).returncode == 2
    assert hive("SELECT * FROM t") == ""


def test_no_change_is_lost_among_processes(tmp_path, hive):
    script = """CREATE TABLE IF NOT EXISTS t (n INT) PARTITIONED BY (p INT); CREATE TABLE own{0} AS SELECT {0} AS n;
        INSERT INTO t PARTITION (p = 0) VALUES ({0}); INSERT INTO t VALUES ({0}, 0), ({0}, {0})"""
    processes = [start_mpig("--hive", "-e", script.format(n), cwd=tmp_path) for n in range(1, 9)]
    assert [finish(process) for process in processes] == [(0, "", "")] * 8
    assert hive("SELECT count(*), sum(n), sum(p) FROM t; SHOW TABLES").split() == [
        *("24", "108", "36"),
        *(f"own{n}" for n in range(1, 9)),
        "t",
    ]
    assert "true" not in (tmp_path / "warehouse/_catalog.json").read_text().replace('crlf": "true', "")


@pytest.mark.parametrize(
    "clause",
    [
        "",
        r"ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\' COLLECTION ITEMS TERMINATED BY '|'",
        "PARTITIONED BY (p STRING) STORED AS JSONFILE",
    ],
)
def test_awkward_text_comes_back(tmp_path, hive, clause):
    rng = random.Random(1)

    def text(most=3):
        return "".join(rng.choices('\\Nnr,|/*%\n\r\1\2\3\4\x10é "', k=rng.randint(1, most)))

    rows = [
        {"s": rng.choice([text(), "", None]), "a": [text(), None], "m": {text(): [text(), ""]}, "p": text(1)}
        for _ in range(1500)
    ]
    write_files(tmp_path, {"in/a": "\n".join(map(json.dumps, rows)).encode()})
    script = f"""CREATE EXTERNAL TABLE j (s STRING, a ARRAY<STRING>, m MAP<STRING, ARRAY<STRING>>, p STRING)
        STORED AS JSONFILE LOCATION 'in'; CREATE TABLE t {clause} AS SELECT * FROM j; SELECT * FROM t"""
    found = map(json.loads, hive(script, "--format=json").split("\n")[:-1])
    assert sorted(found, key=json.dumps) == sorted(rows, key=json.dumps)


@pytest.mark.parametrize("storage", ["TEXTFILE", "JSONFILE"])
def test_hcatloader(tmp_path, hive, storage):
    hive(
        f"""CREATE TABLE t PARTITIONED BY (p INT) STORED AS {storage} AS
        SELECT 1.5 AS price, timestamp '2020-01-02 03:04:05' AS at, array('a') AS tags, map('k', 1) AS counts,
            array(named_struct('n', 1, 'more', array(named_struct('x', 2)))) AS items, p
        FROM (SELECT explode(array(1, 2)) AS p) AS numbers""",
        "--warehouse=tables",
    )
    write_files(tmp_path, {"tables/t/p=1/unread.gz": b"not gzip"})
    script = """t = LOAD 'default.T' USING org.apache.hive.hcatalog.pig.HCatLoader(); DESCRIBE t;
        kept = FILTER t BY p == 2; DUMP kept; DUMP (FOREACH kept GENERATE FLATTEN(items.n), counts#'k');"""
    assert mpig_output("-useHCatalog", "--warehouse=tables", "-e", script, cwd=tmp_path).splitlines() == [
        "t: {price: bigdecimal,at: datetime,tags: {innertuple: (innerfield: chararray)},counts: map[int],"
        "items: {innertuple: (n: int,more: {innertuple: (x: int)})},p: int}",
        "(1.5,2020-01-02T03:04:05.000Z,{(a)},[k#1],{(1,{(2)})},2)",
        "(1,1)",
    ]
    result = run_mpig("-e", script, cwd=tmp_path)
    assert result.returncode == 6 and 'table "t" does not exist' in result.stderr and "--warehouse" in result.stderr


def test_every_way_to_give_a_script(tmp_path):
    script = "\ufeff// As Windows saves it\r\nSET hivevar:n=1;\r\nSELECT ${n}, 'a;b'\r\n"
    for name in ["a.hql", "a.SQL", "a.q"]:
        write_files(tmp_path, {name: script.encode()})
        assert mpig_output(name, cwd=tmp_path) == mpig_output("-S", "-f", name, cwd=tmp_path) == "1\ta;b\n"
    assert mpig_output("--hive", input=script, cwd=tmp_path) == "1\ta;b\n"
    assert not (tmp_path / "warehouse").exists()


def test_stats(tmp_path, hive):
    hive("CREATE TABLE t AS SELECT explode(array(1, 2, 2)) AS n")
    result = run_mpig("--hive", "--stats", "-e", "INSERT INTO t SELECT n FROM t GROUP BY n", cwd=tmp_path)
    rows = [line.split() for line in result.stderr.splitlines()]
    assert rows[1][:4] == ["t", "FROM", "1", "3"] and ["t", "INSERT", "1", "2", "2"] in [row[:5] for row in rows]


def test_the_repl(tmp_path):
    with Repl(tmp_path, "--hive") as repl:
        assert repl.enter("CREATE TABLE sales (fruit STRING,", "  ... ") == ""
        assert repl.enter("kilos INT);") == ""
        assert repl.enter("INSERT INTO sales VALUES ('fig;', 3);") == "stored in TIME\n"
        assert 'table "slaes" does not exist' in repl.enter("SELECT * FROM slaes;")
        assert repl.enter("SET hivevar:password=hunter2;") == ""
        assert repl.enter("SELECT * FROM sal\tWHERE kil\t > 1;") == "fig;\t3\n1 row in TIME\n"
        assert "SHOW TABLES" in repl.enter("help")
    assert "hunter2" not in repl.history.read_text()
