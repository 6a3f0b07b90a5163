"""What the HiveQL parser refuses, and its limits."""

import re

import pytest
from support import mpig_output, run_mpig

# The name in the message, and a statement with «» around what the message must point at.
REFUSED = [
    ("a window function (OVER)", "SELECT row_number() «OVER» (ORDER BY a) FROM t"),
    ("a window function (OVER)", "SELECT sum(a) «over» w FROM t"),
    ("a subquery in an expression", "SELECT a FROM t WHERE a > «(SELECT» max(a) FROM t)"),
    ("a subquery after IN", "SELECT a FROM t WHERE a «NOT IN (SELECT» a FROM t)"),
    ("EXISTS", "SELECT a FROM t WHERE NOT «EXISTS (»SELECT 1)"),
    ("INTERVAL", "SELECT current_date - «INTERVAL» '1' DAY"),
    ("INTERVAL", "SELECT current_date + «interval» -1 days"),
    ("a subquery in an expression", "SELECT a FROM t WHERE a > «ALL (SELECT» a FROM t)"),
    ("TRIM with FROM", "SELECT «trim(BOTH» 'x' FROM 'xa')"),
    ("SUBSTRING with FROM", "SELECT substring('abc' «FROM» 2)"),
    ("a table function", "SELECT * FROM «explode»(array(1))"),
    ("LIKE ANY", "SELECT a «LIKE ANY» ('x', 'y') FROM t"),
    ("ESCAPE", "SELECT a LIKE 'x' «ESCAPE» '!' FROM t"),
    ("FILTER", "SELECT count(*) «FILTER (WHERE» a > 1) FROM t"),
    ("CAST with FORMAT", "SELECT CAST(a AS DATE «FORMAT» 'YYYY') FROM t"),
    ("TRANSFORM", "SELECT «TRANSFORM(»a) USING 'cat' FROM t"),
    ("a MAP or REDUCE script", "FROM t «MAP» a USING 'cat'"),
    ("UNION without ALL", "SELECT 1 «UNION» SELECT 2"),
    ("INTERSECT", "SELECT 1 «INTERSECT» SELECT 2"),
    ("EXCEPT", "SELECT a FROM t WHERE a > 1 «EXCEPT» SELECT 2"),
    ("ROLLUP", "SELECT a FROM t GROUP BY «ROLLUP(»a)"),
    ("WITH CUBE", "SELECT a FROM t GROUP BY a «WITH CUBE»"),
    ("GROUPING SETS", "SELECT a FROM t GROUP BY a «GROUPING SETS» (a, ())"),
    ("SORT BY", "SELECT a FROM t «sort  by» a"),
    ("DISTRIBUTE BY", "INSERT INTO t SELECT a FROM t GROUP BY a «DISTRIBUTE BY» a"),
    ("LEFT SEMI JOIN", "SELECT a FROM t «LEFT SEMI JOIN» u ON t.a = u.a"),
    ("NATURAL JOIN", "SELECT a FROM t «NATURAL» JOIN u"),
    ("TABLESAMPLE", "SELECT a FROM t «TABLESAMPLE»(10 PERCENT) s"),
    ("WITH RECURSIVE", "WITH «RECURSIVE» r AS (SELECT 1) SELECT * FROM r"),
    ("LIMIT with an offset", "SELECT a FROM t «LIMIT 2», 3"),
    ("OFFSET", "SELECT a FROM t LIMIT 2 «OFFSET» 3"),
    ("CLUSTERED BY", "CREATE TABLE u (a INT) «CLUSTERED BY» (a) INTO 4 BUCKETS"),
    ("PRIMARY KEY", "CREATE TABLE u (a INT, «PRIMARY KEY» (a) DISABLE)"),
    ("NOT NULL", "CREATE TABLE u (a INT «NOT NULL»)"),
    ("the type UNIONTYPE", "CREATE TABLE u (a ARRAY<«UNIONTYPE»<INT, STRING>>)"),
    ("an index AS 'BITMAP'", "CREATE INDEX i ON TABLE t (a) AS «'BITMAP'» WITH DEFERRED REBUILD"),
    ("ALTER TABLE ... ADD COLUMNS", "ALTER TABLE t «ADD COLUMNS» (b INT)"),
    ("ALTER TABLE ... RENAME", "ALTER TABLE t «RENAME» TO u"),
    ("a range of partitions", "ALTER TABLE t DROP PARTITION (p «<» 3)"),
    ("CREATE VIEW", "«CREATE VIEW» v AS SELECT 1"),
    ("CREATE DATABASE", "«create database» d"),
    ("CREATE TEMPORARY FUNCTION", "«CREATE TEMPORARY FUNCTION» f AS 'a.B'"),
    ("CREATE TEMPORARY TABLE", "«CREATE TEMPORARY TABLE» t (a INT)"),
    ("LOAD DATA", "«LOAD DATA» LOCAL INPATH 'x' INTO TABLE t"),
    ("UPDATE", "«UPDATE» t SET a = 1"),
    ("DELETE FROM", "«DELETE FROM» t"),
    ("TRUNCATE TABLE", "«TRUNCATE TABLE» t"),
    ("ADD FILE", "«ADD FILE» x.py"),
    ("SHOW FUNCTIONS", "«SHOW FUNCTIONS»"),
    ("DFS", "«dfs» -ls /"),
    ("a shell command", "«!»ls"),
    ("this kind of EXPLAIN", "EXPLAIN «FORMATTED» SELECT 1"),
    ("EXPLAIN of a statement that has no query", "«EXPLAIN» DROP TABLE t"),
]


@pytest.mark.parametrize(("name", "statement"), REFUSED)
def test_refused_by_name_before_any_work(tmp_path, name, statement):
    before, marked, after = re.split("[«»]", statement)
    (tmp_path / "script.hql").write_text(f"CREATE TABLE t (a INT); SELECT 1;\n{before}{marked}{after};\n")
    result = run_mpig("script.hql", cwd=tmp_path)
    message, _, underline, *_ = result.stderr.splitlines()
    assert message == f"script.hql:2:{len(before) + 1}: error: {name} is not supported"
    assert len(underline.split()[-1]) == len(marked)
    assert result.returncode != 0 and result.stdout == "" and not (tmp_path / "warehouse").exists()


def test_a_password_that_a_semicolon_cuts_is_not_shown(tmp_path):
    result = run_mpig("--hive", input="SET mongo.uri=mongodb://bob:se;cret@127.0.0.1/db.c;", cwd=tmp_path)
    assert "expected a HiveQL statement" in result.stderr and "cret" not in result.stderr


def chain(count, first, step):
    steps = "".join(f", t{i + 1} AS (SELECT {step} FROM t{i})" for i in range(count))
    return f"WITH t0 AS (SELECT {first}){steps} SELECT count(*) FROM t{count}"


DEEP = {
    "brackets": lambda n: "SELECT " + "(" * n + "1" + ")" * n,
    "sum": lambda n: "SELECT 1" + " + 0" * n,
    "prefixes": lambda n: "SELECT 1 WHERE " + "NOT " * n + "true",
    "calls": lambda n: "SELECT " + "abs(" * n + "1" + ")" * n,
    "subqueries": lambda n: "SELECT * FROM (" * (n // 2) + "SELECT 1" + ") t" * (n // 2),
    "bracketed queries": lambda n: "(" * n + "SELECT 1" + ")" * n,
    "bracketed tables": lambda n: "SELECT * FROM " + "(" * n + "(SELECT 1) t" + ")" * n,
    "joins": lambda n: "SELECT 1 FROM (SELECT 1) t" + "".join(f", (SELECT 1) t{i}" for i in range(n // 10)),
    "views": lambda n: "SELECT 1 FROM (SELECT array(1) a) t" + " LATERAL VIEW explode(a)" * (n // 10),
}


@pytest.mark.parametrize("kind", DEEP)
def test_nesting_is_bounded(tmp_path, kind):
    assert mpig_output("--hive", input=DEEP[kind](900), cwd=tmp_path) == "1\n"
    assert "nested more than 1000 deep" in run_mpig("--hive", input=DEEP[kind](20_000), cwd=tmp_path).stderr


def test_long_lists_are_not_deep(tmp_path):
    numbers = range(3000)
    script = f"""
        SELECT count(*), sum(col1) FROM VALUES {", ".join(f"({n})" for n in numbers)};
        SELECT x FROM (SELECT 2999 x) t WHERE ({" OR ".join(f"x = {n}" for n in numbers)}) AND x IN {tuple(numbers)};
        SELECT count(*) FROM ({" UNION ALL ".join(["SELECT 1"] * 1100)}) t;
        {chain(1100, "1 AS x", "x + 1 AS x")};"""
    assert mpig_output("--hive", input=script, cwd=tmp_path) == "3000\t4498500\n2999\n1100\n1\n"


@pytest.mark.parametrize("step", ["*, *", "struct(x, x) AS x", "array(x) AS x"])
def test_rows_cannot_grow_without_end(tmp_path, step):
    result = run_mpig("--hive", input=chain(300, "1 AS x", step), cwd=tmp_path)
    assert result.returncode != 0 and "more than" in result.stderr
