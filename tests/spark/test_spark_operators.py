"""Each operator in several tasks, against the same script on one machine."""

import re

import pytest
from spark_support import ORDER_COUNT, on_one_machine, on_spark, parts, rows
from support import wait_for

SMALL_TASKS = "-Dpig.exec.reducers.bytes.per.reducer=40000"
NO_BROADCAST = "-Dmpig.spark.broadcast_size=0"
SPILLING = "--memory=0.01K"

IN_ORDER = {
    "order": "r = ORDER orders BY item DESC, price % 7;",
    "top": "r = LIMIT (ORDER orders BY price DESC) 40;",
    "limit": "r = LIMIT (FILTER orders BY price > 100) 2000;",
    "rank": "r = RANK orders BY price / 3 DESC;",
    "dense-rank": "r = RANK orders BY user DENSE PARALLEL 3;",
    "row-numbers": "odd = FILTER orders BY id % 2 == 1; r = RANK odd;",
    "bags": "r = COGROUP orders BY user, users BY user;",
    "folds": """r = FOREACH (GROUP orders BY (user, item) PARALLEL 3) {
                    cheap = ORDER orders BY price; first = LIMIT cheap 2; prices = DISTINCT orders.price;
                    GENERATE group, AVG(orders.price), first, COUNT(prices); };""",
    "distinct": "r = LIMIT (DISTINCT (FOREACH orders GENERATE price, item) PARALLEL 2) 1500;",
    "split-and-union": """SPLIT orders INTO low IF price < 50, high IF price > 450;
                          r = RANK (UNION high, low, (FOREACH users GENERATE 0, user, city, 0));""",
    "scalars": """mean = FOREACH (GROUP orders ALL) GENERATE AVG(orders.price) AS price, COUNT(orders) AS n;
                  dear = FILTER orders BY price > mean.price; r = LIMIT dear mean.n / 4;""",
    "zones": """timed = FOREACH orders GENERATE id % 3 AS k, TOTUPLE(ToDate('2024-06-01 12:00', 'yyyy-MM-dd HH:mm',
                    (id < 3000 ? 'Asia/Tokyo' : (id % 2 == 0 ? 'Europe/Paris' : 'America/Lima'))));
                r = ORDER timed BY k;""",
}
IN_ANY_ORDER = {
    "broadcast": ("r = JOIN orders BY user LEFT, users BY user;", []),
    "held-side-kept": ("r = JOIN orders BY user FULL, users BY user;", []),
    "computed-keys": ("r = JOIN users BY (user + 1, 1) LEFT, orders BY (user, id % 2);", [NO_BROADCAST, SPILLING]),
    "self-join": ("x = FOREACH orders GENERATE id; r = JOIN orders BY price, x BY id;", [NO_BROADCAST]),
    "cross": ("r = CROSS (LIMIT users 3), orders PARALLEL 3;", []),
    "stream": ("r = STREAM orders THROUGH `cut -f 1,3`;", []),
}


@pytest.mark.parametrize("script", IN_ORDER.values(), ids=IN_ORDER)
def test_rows_and_their_order_are_those_of_one_machine(cluster, folder, script):
    script += "DUMP r;"
    expected = rows(on_one_machine(folder, script))
    assert expected and rows(on_spark(cluster, folder, script, SMALL_TASKS)) == expected


@pytest.mark.parametrize(("script", "options"), IN_ANY_ORDER.values(), ids=IN_ANY_ORDER)
def test_rows_are_those_of_one_machine(cluster, folder, script, options):
    script += "DUMP r;"
    expected = sorted(rows(on_one_machine(folder, script)))
    assert expected and sorted(rows(on_spark(cluster, folder, script, SMALL_TASKS, *options))) == expected


def test_several_stores_share_their_stages(cluster, folder):
    """The first stage feeds a JOIN and other things too, so its shuffle is not shaped like the second's."""
    script = """STORE users INTO '$out/users';
                STORE (FOREACH (GROUP users BY city) GENERATE group, COUNT(users)) INTO '$out/cities';
                STORE (JOIN orders BY user, users BY user PARALLEL 3) INTO '$out/joined';
                STORE (UNION users, (FOREACH orders GENERATE user, item)) INTO '$out/both';"""
    rows(on_one_machine(folder, script, "-p", "out=local"))
    rows(on_spark(cluster, folder, script, "-p", "out=spark", NO_BROADCAST))
    for name, count in {"users": 1, "cities": 1, "joined": 3, "both": 2}.items():
        written = parts(folder / "spark" / name)
        assert len(written) == count
        assert sorted(sum(written, [])) == sorted(*parts(folder / "local" / name))


def test_parallel_sets_the_parts_and_ranges_are_even(cluster, folder):
    script = """SET default_parallel 2;
                STORE (ORDER orders BY price PARALLEL 4) INTO 'sorted';
                STORE (ORDER orders BY price / 1000) INTO 'tied';
                STORE (GROUP orders BY id) INTO 'grouped';
                STORE (FOREACH (GROUP orders ALL) GENERATE COUNT(orders)) INTO 'counted';"""
    rows(on_spark(cluster, folder, script))
    ranges = parts(folder / "sorted")
    assert [round(len(part) / ORDER_COUNT * 4) for part in ranges] == [1] * 4
    prices = [int(line.split("\t")[3]) for part in ranges for line in part]
    assert prices == sorted(prices)
    for name in "tied", "grouped":
        assert [round(len(part) / ORDER_COUNT * 2) for part in parts(folder / name)] == [1] * 2
    assert sum(parts(folder / "tied"), []) == (folder / "orders").read_text().splitlines()
    assert parts(folder / "counted") == [[str(ORDER_COUNT)]]


def test_aggregates_combine_and_a_small_side_is_broadcast(cluster, folder):
    """So the stage that reads the orders shuffles next to nothing."""
    script = """\njoined = JOIN orders BY user, users BY user;
                DUMP (FOREACH (GROUP joined BY city) GENERATE group, MAX(joined.id), SUM(joined.price));"""
    title = "stage 2: LOAD (orders, line 1)"
    known = {stage["stageId"] for stage in cluster.application("stages")}
    assert rows(on_spark(cluster, folder, script)) == rows(on_one_machine(folder, script))
    (stage,) = wait_for(
        lambda: [
            stage
            for stage in cluster.application("stages?status=complete")
            if stage["stageId"] not in known and stage.get("description") == title and stage["numTasks"] == 4
        ],
        "the stage in Spark's UI",
    )
    assert 0 < stage["shuffleWriteBytes"] < 2000


def test_a_relation_that_is_read_twice_has_the_same_random_values(cluster, folder):
    script = """drawn = FOREACH orders GENERATE id, RANDOM() AS x, UniqueID() AS name;
                again = FOREACH (GROUP drawn BY id) GENERATE group AS id, MAX(drawn.x) AS x;
                same = FILTER (JOIN drawn BY id, again BY id) BY drawn::x == again::x;
                r = FOREACH (GROUP same ALL) {
                    xs = DISTINCT same.drawn::x; names = DISTINCT same.name;
                    GENERATE COUNT(same), COUNT(xs), COUNT(names); };
                DUMP r;"""
    assert rows(on_spark(cluster, folder, script)) == [f"({ORDER_COUNT},{ORDER_COUNT},{ORDER_COUNT})"]


def test_profile(cluster, folder):
    script = "PROFILE (JOIN orders BY user, users BY user); DUMP (LIMIT users 1);"
    assert rows(on_spark(cluster, folder, script)) == rows(on_one_machine(folder, script))


def test_a_dump_that_is_larger_than_one_fetch(cluster, folder):
    script = "r = FOREACH orders GENERATE id, SPRINTF('%6000s', item); DUMP r;"
    expected = rows(on_one_machine(folder, script))
    assert rows(on_spark(cluster, folder, script, "-Dpig.maxCombinedSplitSize=1000000")) == expected


def test_warnings_and_stats_are_those_of_one_machine(cluster, folder):
    script = """\nr = FOREACH (GROUP orders BY (id > 2000 ? (int)item : 0)) GENERATE group, COUNT(orders);
                DUMP (JOIN r BY group, (FILTER users BY user < 0) BY user);"""
    told = [
        re.sub(r" +[\d.]+ m?s\b", "", run.stderr).split()
        for run in (on_spark(cluster, folder, script, "--stats"), on_one_machine(folder, script, "--stats"))
    ]
    assert told[0] == told[1]
    assert {"warning:", "6,000", "ran"} <= set(told[0])
