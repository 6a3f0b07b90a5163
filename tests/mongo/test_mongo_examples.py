"""The examples that write: incremental counts, and a reshaping of a dump into a server."""

import random
from collections import Counter
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from bson import Binary, Decimal128, Int64, ObjectId
from mongo_support import Run, operations, write_dump
from support import ROOT, wait_for
from write_support import everywhere, on, ordered

FIRST_DAY = datetime(2024, 3, 7)  # Summer time starts in New York three days later.


class Counting:
    """daily_incremental.pig, in a database of the test's own."""

    def __init__(self, place):
        self.place, self.events, self.rng = place, [], random.Random(1)
        self.script = (ROOT / "examples" / "daily_incremental.pig").read_text().replace("/logs.", f"/{place.name}.")

    def add(self, start, days, count=60):
        times = (FIRST_DAY + timedelta(days=start + days * self.rng.random()) for _ in range(count))
        events = [{"SourceName": self.rng.choice("abc"), "RecordDate": time} for time in times]
        self.place.add(events, "events")
        self.events += events

    def run(self, *options):
        return self.place.run(self.script, *options)

    def kill_after(self, update_count):
        with self.place.deployment.fail_point("hangDuringBatchUpdate", {"skip": update_count}) as wait_until_hit:
            run = self.run("-Dmongo.output.batch.size=2")
            wait_until_hit()
            run.process.kill()
            run.finish()

    def watermark(self):
        return [mark["Day"] for mark in self.place.documents("watermarks")]

    def check(self, *options, zone="UTC"):
        self.run("-p", f"ZONE={zone}", *options).succeeds()
        expected = Counter(
            (event["SourceName"], f"{event['RecordDate'].replace(tzinfo=timezone.utc).astimezone(ZoneInfo(zone)):%F}")
            for event in self.events
        )
        metrics = [{"SourceName": source, "Day": day, "Total": total} for (source, day), total in expected.items()]
        assert self.place.contents("metrics") == ordered(metrics)
        assert self.place.collections() == ["events", "metrics", "watermarks"]


@pytest.fixture
def counting(place):
    return Counting(place)


@everywhere
def test_counts_grow_and_a_second_run_changes_nothing(counting):
    for start, days in [(0, 3.5), (3.5, 2)]:
        counting.add(start, days)
        counting.check(zone="America/New_York")
    counting.check(zone="America/New_York")
    assert counting.watermark() == ["2024-03-12"]


def test_only_the_new_days_are_fetched(counting, place):
    place.db.events.create_index("RecordDate")
    counting.add(0, 5, count=500)
    counting.check()
    counting.add(5, 1)
    with operations(place.db.events) as reads:
        counting.check()
    recent = sum(event["RecordDate"] >= FIRST_DAY + timedelta(days=4) for event in counting.events)
    assert recent <= sum(read["docsExamined"] for read in reads) <= recent + 2  # It may probe either end.


@on("dump")
def test_no_events_late_events_and_events_from_the_future(counting):
    counting.add(0, 0, count=0)
    counting.check()
    counting.add(0, 4)
    counting.add(400_000, 1, count=1)
    counting.check()
    assert counting.watermark() == ["2024-03-10"]
    counting.add(1, 4)
    counting.check("-p", "LATE_DAYS=2")


@pytest.mark.parametrize(("is_first_run", "updates_done"), [(True, 3), (True, 6), (False, 0), (False, 3), (False, 6)])
def test_killed_between_updates(counting, place, is_first_run, updates_done):
    """Two days of three sources take six updates, and the seventh moves the watermark."""
    counting.add(0, 0.5)
    if not is_first_run:
        counting.check()
    counting.add(0.5, 1)
    counting.kill_after(updates_done)
    busy = {"currentOp": 1, "appName": "mpig", "active": True}
    wait_for(lambda: not place.deployment.client.admin.command(busy)["inprog"], "the last batch")
    counting.add(1.5, 1)
    counting.check()


@on("replica_set")
def test_killed_with_a_transaction_open(counting, place):
    """The next run waits until the server has given that transaction up."""
    admin = place.deployment.client.admin
    counting.add(0, 1.5)
    counting.check()
    counting.add(1.5, 1)
    admin.command("setParameter", transactionLifetimeLimitSeconds=1)
    try:
        counting.kill_after(3)
        counting.check()
    finally:
        admin.command("setParameter", transactionLifetimeLimitSeconds=60)


def test_reshaping_a_dump_into_a_server(server, tmp_path):
    first, second, placed = ObjectId(), ObjectId(), datetime(2024, 1, 2, 3, 4, 5)
    items = [{"sku": "fig", "count": Int64(2), "price": Decimal128("1.50")}, {"sku": "nut", "sizes": [1, 2]}]
    buyer = {"email": "a@example.org", "address": {"city": "Oslo"}}
    orders = [
        {"_id": first, "placed": placed, "buyer": buyer, "items": items, "rare": Binary(b"\xff", 128)},
        {"_id": second, "buyer": {"email": "a@example.org"}, "items": []},
        {"_id": 3, "placed": "unknown", "buyer": {"email": "b@example.org"}, "items": items[1:]},
    ]
    write_dump(tmp_path, "shop.orders", orders)
    for _ in range(2):
        Run(server.uri(), ROOT / "examples" / "reshape_orders.pig", "-p", f"DUMP={tmp_path}").succeeds()
    shop = server.client.shop
    assert repr(list(shop.orders.find())) == repr(orders)
    assert list(shop.order_lines.find({}, {"_id": 0})) == [
        {"order_id": first, "placed": placed, **items[0]},
        {"order_id": first, "placed": placed, **items[1]},
        {"order_id": 3, "placed": "unknown", **items[1]},
    ]
    assert "sku_1" in shop.order_lines.index_information()
    assert list(shop.buyers.find({}, {"_id": 0})) == [
        {"email": "a@example.org", "orders": [{"order_id": first, "city": "Oslo"}, {"order_id": second, "city": None}]},
        {"email": "b@example.org", "orders": [{"order_id": 3, "city": None}]},
    ]
