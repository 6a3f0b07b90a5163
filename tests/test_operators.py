"""Each operator on enough rows for many splits, buckets and table flushes, against the same job in Python."""

import math
import random
from collections import Counter, defaultdict
from itertools import groupby

import pytest
from support import mpig_output

COUNT = 200_000


@pytest.fixture(scope="module")
def rows():
    rng = random.Random(1)
    hot_or_rare = [7 if rng.random() < 0.2 else rng.randrange(-(10**6), 10**6) for _ in range(COUNT)]
    return [(i, key, f"https://example.org/{rng.randrange(3000)}") for i, key in enumerate(hot_or_rare)]


MODES = {
    "one-thread": ["--threads", "1"],
    "sixteen-threads": ["--threads", "16"],
    "spilling": ["--threads", "3", "--memory", "4M"],
}


@pytest.fixture(scope="module", params=MODES)
def dump(request, rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("rows") / "rows"
    path.write_text("".join(f"{i}\t{key}\t{url}\n" for i, key, url in rows))

    def run(script):
        script = f"a = LOAD '{path}' AS (id:int, key:long, url:chararray); {script} DUMP r;"
        return mpig_output(*MODES[request.param], "-e", script).splitlines()

    return run


def lines(rows):
    return [f"({','.join(map(str, row))})" for row in rows]


def first_difference(got, want):
    """Keeps pytest from printing whole relations."""
    return next((pair for pair in zip([*got, None], [*want, None]) if pair[0] != pair[1]), None)


def test_order_is_stable(dump, rows):
    assert not first_difference(dump("r = ORDER a BY key DESC;"), lines(sorted(rows, key=lambda row: -row[1])))
    assert not first_difference(dump("r = ORDER a BY url;"), lines(sorted(rows, key=lambda row: row[2])))


def test_top_rows_are_the_first_of_a_stable_sort(dump, rows):
    assert dump("r = LIMIT (ORDER a BY url) 500;") == lines(sorted(rows, key=lambda row: row[2])[:500])


def test_limit_takes_the_first_rows(dump, rows):
    want = lines([row for row in rows if row[1] > 0][:50_000])
    assert not first_difference(dump("r = LIMIT (FILTER a BY key > 0) 50000;"), want)


def test_union_of_two_branches_of_one_scan_keeps_their_order(dump, rows):
    want = lines([row for row in rows if row[1] > 0] + [row for row in rows if row[1] <= 0])
    assert not first_difference(dump("SPLIT a INTO x IF key > 0, y OTHERWISE; r = UNION x, y;"), want)


def test_rank(dump, rows):
    ranks, dense_ranks = [], []
    for dense_rank, (_, tied) in enumerate(groupby(sorted(rows, key=lambda row: row[1]), lambda row: row[1]), 1):
        rank = len(ranks) + 1
        for row in tied:
            ranks.append((rank, *row))
            dense_ranks.append((dense_rank, *row))
    assert not first_difference(dump("r = RANK a BY key;"), lines(ranks))
    assert not first_difference(dump("r = RANK a BY key DENSE;"), lines(dense_ranks))
    assert not first_difference(dump("r = RANK a;"), lines((row[0] + 1, *row) for row in rows))


def test_groups_come_in_key_order_and_bags_in_input_order(dump, rows):
    ids = defaultdict(list)
    for i, key, _ in rows:
        ids[key].append(i)
    bags = [(key, "{" + ",".join(f"({i})" for i in ids[key]) + "}") for key in sorted(ids)]
    assert not first_difference(dump("r = FOREACH (GROUP a BY key) GENERATE group, a.id;"), lines(bags))
    totals = [(key, len(ids[key]), sum(ids[key])) for key in sorted(ids)]
    assert not first_difference(
        dump("r = FOREACH (GROUP a BY key) GENERATE group, COUNT(a), SUM(a.id);"), lines(totals)
    )


def test_many_groups_of_long_texts_come_in_key_order(dump, rows):
    """A key holds a copy of plain text only, and Java puts U+1F600 before U+FF21."""
    tails = ["", "\x01", "\U0001f600", "\uff21"]
    texts = Counter(f"https://example.org/{key // 40}{tails[i % 4]}" for i, key, _ in rows if key >= 0)
    got = dump("""b = FOREACH (FILTER a BY key >= 0) GENERATE CONCAT('https://example.org/', (chararray)(key / 40),
            (CASE id % 4 WHEN 0 THEN '' WHEN 1 THEN '\\u0001' WHEN 2 THEN '\U0001f600' ELSE '\uff21' END)) AS text;
        r = FOREACH (GROUP b BY text) GENERATE group, COUNT(b);""")
    assert not first_difference(got, lines(sorted(texts.items(), key=lambda row: row[0].encode("utf-16-be"))))


def test_nested_distinct_and_top(dump, rows):
    got = dump("""r = FOREACH (GROUP a BY url) {
        keys = DISTINCT a.key; best = ORDER a BY key DESC; two = LIMIT best 2;
        GENERATE group, COUNT(keys), BagToString(two.id);
    };""")
    want = []
    for url, members in groupby(sorted(rows, key=lambda row: row[2]), lambda row: row[2]):
        best = sorted(members, key=lambda row: -row[1])
        want.append((url, len({row[1] for row in best}), f"{best[0][0]}_{best[1][0]}"))
    assert not first_difference(got, lines(want))


@pytest.mark.parametrize("sides", ["a BY key FULL, b BY id", "b BY id FULL, a BY key"])
def test_full_outer_join_of_a_relation_with_itself(dump, rows, sides):
    got = dump(f"b = FOREACH a GENERATE id; j = JOIN {sides}; r = FOREACH j GENERATE a::id, b::id;")
    want = [(i, key if 0 <= key < COUNT else "") for i, key, _ in rows]
    want += [("", i) for i in set(range(COUNT)) - {key for _, key, _ in rows}]
    assert not first_difference(sorted(got), sorted(lines(want)))


def test_a_sample_that_is_read_twice_is_drawn_once(dump):
    got = Counter(dump("s = SAMPLE a 0.1; x = FOREACH s GENERATE id; y = FOREACH s GENERATE id; r = UNION x, y;"))
    assert set(got.values()) == {2}
    assert 0.09 * COUNT < len(got) < 0.11 * COUNT


def test_bags_that_span_many_ranges(dump, rows):
    got = dump("""r = FOREACH (GROUP a BY (key == 7 ? 0 : 1 + id % 2)) {
        by_url = ORDER a BY url DESC; GENERATE group, FLATTEN(by_url.id);
    };""")
    by_url = sorted(rows, key=lambda row: row[2], reverse=True)
    want = sorted(((0 if key == 7 else 1 + i % 2, i) for i, key, _ in by_url), key=lambda row: row[0])
    assert not first_difference(got, lines(want))
    assert not first_difference(dump("r = FOREACH (GROUP a ALL) GENERATE FLATTEN(a);"), lines(rows))


def test_join_on_a_key_that_many_rows_of_both_sides_have(dump, rows):
    got = dump("""b = FOREACH (FILTER a BY id < 60) GENERATE key AS k, id AS n; j = JOIN a BY key, b BY k;
        r = FOREACH (GROUP j BY n) GENERATE group, SUM(j.id);""")
    sums = Counter()
    for i, key, _ in rows:
        sums[key] += i
    assert got == lines((i, sums[key]) for i, key, _ in rows[:60])


def test_equal_keys_keep_the_zone_of_the_first_row(dump, rows):
    """Rows reach a group by a table, by a backlog and by a spill file, in any order."""
    got = dump("""b = FOREACH a GENERATE ToDate(ToString(ToDate((key % 60000) * 1000)),
            'yyyy-MM-dd\\'T\\'HH:mm:ss.SSSZ', (id % 3 == 0 ? '+01:00' : '+02:00')) AS time;
        r = FOREACH (GROUP b BY time) GENERATE ToUnixTime(group), ToString(group, 'Z'), COUNT(b);""")
    ids = defaultdict(list)
    for i, key, _ in rows:
        ids[int(math.fmod(key, 60000))].append(i)
    want = [(key, "+0200" if ids[key][0] % 3 else "+0100", len(ids[key])) for key in sorted(ids)]
    assert not first_difference(got, lines(want))


@pytest.mark.parametrize("test", ["IsEmpty(b)", "NOT IsEmpty(b)", "COUNT(b) > 1", "SIZE(b) < 2"])
def test_groups_that_are_chosen_by_another_input(dump, rows, test, tmp_path):
    others = [key for i, key, _ in rows if i % 50 == 0]
    (tmp_path / "b").write_text("".join(f"{key}\n" for key in others) + "\n")
    got = dump(f"""b = LOAD '{tmp_path}/b' AS (key:long); c = FOREACH a GENERATE id, (id % 97 == 0 ? null : key) AS key;
        r = FOREACH (FILTER (COGROUP c BY key, b BY key) BY {test}) GENERATE FLATTEN(c.id);""")
    counts = Counter(others)
    passes = {"I": lambda n: n == 0, "N": lambda n: n > 0, "C": lambda n: n > 1, "S": lambda n: n < 2}[test[0]]
    keyed = sorted((key if i % 97 else math.inf, i) for i, key, _ in rows)
    assert not first_difference(got, lines((i,) for key, i in keyed if passes(counts[key])))
