"""The count per source and day agrees with the server's own aggregation, live and from a dump."""

import random
import shutil
from collections import Counter
from datetime import datetime, timedelta

import pytest
from mongo_support import Run, into, load, profiled, read_dump
from support import ROOT

EXAMPLE = ROOT / "examples" / "daily.pig"
PUBLISHED = ROOT.parent / "shared" / "acceptance" / "daily.pig"

# As the connector's users write it: no types, dates by way of text, and empty arguments.
UNTYPED = f"""
    raw = {load("logs.events", "key,SourceName,RecordDate", "key")};
    timed = FOREACH raw GENERATE SourceName AS source, ToDate(UnixToISO(RecordDate)) AS time;
    days = FOREACH timed GENERATE source,
        CONCAT((chararray)GetYear(time), '/', (chararray)GetMonth(time), '/', (chararray)GetDay(time)) AS day;
    totals = FOREACH (GROUP days BY (source, day)) GENERATE group.source, group.day, COUNT(days) AS Total;
    STORE totals {into("logs.untyped", "", "")};
"""

zones = pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
places = pytest.mark.parametrize("place", ["live", "dump"])


@pytest.fixture(scope="module")
def dump(server, tmp_path_factory):
    """Enough events to be read in parts, over days that include a change to summer time."""
    rng = random.Random(1)
    start = datetime(2024, 3, 5)
    events = [
        {
            "Host": f"node{rng.randrange(9)}",
            "RecordDate": start + timedelta(milliseconds=rng.randrange(10 * 86_400_000)),
            "SourceName": f"söurce-{rng.randrange(12)}",
            "Note": "x" * rng.randrange(40),
        }
        for _ in range(60_000)
    ]
    server.client.logs.events.insert_many(events)
    server.client.logs.events.aggregate([{"$out": {"db": "DatabaseName", "coll": "InputCollection"}}])
    folder = tmp_path_factory.mktemp("dump")
    for database in ["logs", "DatabaseName"]:
        server.run_tool("mongodump", "--db", database, "--out", folder)
    return folder


def server_counts(server, zone):
    day = {"$dateToString": {"date": "$RecordDate", "format": "%Y-%m-%d", "timezone": zone}}
    groups = server.client.logs.events.aggregate([{"$group": {"_id": ["$SourceName", day], "n": {"$sum": 1}}}])
    return Counter((*group["_id"], group["n"]) for group in groups)


@pytest.fixture
def stored(server, dump, tmp_path, place, zone):
    """Runs a script, and gives the documents that it stored under a name."""

    def run(script, name):
        if place == "dump":
            shutil.copytree(dump, tmp_path / "dump")
            Run(tmp_path / "dump", script, zone=zone).succeeds()
            return read_dump(tmp_path / "dump", name)
        database, collection = name.split(".")
        server.client[database].drop_collection(collection)
        Run(server.uri(), script, "--threads", "3", zone=zone).succeeds()
        return list(server.client[database][collection].find())

    return run


@zones
@places
def test_example(server, stored, zone):
    documents = stored(EXAMPLE, "logs.daily")
    assert Counter((d["SourceName"], d["Day"], d["Total"]) for d in documents) == server_counts(server, zone)


@zones
@places
def test_untyped_script(server, stored, zone):
    documents = stored(UNTYPED, "logs.untyped")
    counts = Counter((d["source"], f"{datetime.strptime(d['day'], '%Y/%m/%d'):%F}", d["Total"]) for d in documents)
    assert counts == server_counts(server, zone)


@pytest.mark.skipif(not PUBLISHED.exists(), reason="the published script is not beside the checkout")
@zones
@places
def test_published_script(server, stored, zone):
    documents = stored(PUBLISHED, "DatabaseName.OutputCollection")
    assert {tuple(d) for d in documents} == {("_id", "SourceName", "Total")}
    expected = Counter((source, total) for source, _, total in server_counts(server, zone))
    assert Counter((d["SourceName"], d["Total"]) for d in documents) == expected


@zones
@places
@pytest.mark.parametrize(
    ("script", "table"),
    [(EXAMPLE.with_suffix(".hql"), "daily"), (PUBLISHED.with_suffix(".hql"), "summarytable")],
    ids=["example", "published"],
)
def test_hiveql(server, dump, tmp_path, place, zone, script, table):
    if not script.exists() and script.parent == PUBLISHED.parent:
        pytest.skip("the published script is not beside the checkout")
    Run(dump if place == "dump" else server.uri(), script, "--warehouse", tmp_path, zone=zone).succeeds()
    rows = (line.split("\1") for line in (tmp_path / table / "000000_0").read_text().splitlines())
    assert Counter((source, day, int(total)) for day, source, total in rows) == server_counts(server, zone)


def test_mongorestore_reads_the_output(server, dump, db, tmp_path):
    shutil.copytree(dump, tmp_path / "dump")
    for _ in range(2):
        Run(tmp_path / "dump", EXAMPLE).succeeds()
    names = ["--nsInclude", "logs.daily", "--nsFrom", "logs.daily", "--nsTo", f"{db.name}.daily"]
    server.run_tool("mongorestore", *names, "--dir", tmp_path / "dump")
    once = server_counts(server, "UTC")
    assert Counter((d["SourceName"], d["Day"], d["Total"]) for d in db.daily.find()) == once + once


@pytest.mark.parametrize("threads", ["1", "2"])
def test_only_the_used_fields_are_fetched(server, dump, threads):
    script = f"""a = {load("logs.events", "Host, SourceName, Note")};
        b = FOREACH (GROUP a BY SourceName) GENERATE group, COUNT_STAR(a); DUMP b;"""
    with profiled(server.client.logs) as commands:
        assert len(Run(server.uri(), script, "--threads", threads).succeeds().rows) == 12
    reads = [command for command in commands if "find" in command and "showRecordId" not in command]
    assert reads
    assert all(read["projection"] == {"_id": 1, "SourceName": 1} for read in reads)
