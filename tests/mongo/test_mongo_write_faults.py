"""When a STORE meets a fault, it finishes all the same or says what it wrote."""

import contextlib
import re
import signal
import time

import pytest
from support import wait_for
from write_support import SERVERS, OnServer, everywhere, on, update

STORE = "STORE a INTO @out;"
REPLACE = "SET mpig.mongo.write replace;"
COUNT = update('{_id: "$id"}', "{$inc: {n: 1}}")
IN_TENS = ["-Dmongo.output.batch.size=10", "--threads", "1"]
IN_BATCHES = "SET mongo.output.bulk.ordered false;"  # So in no transaction.
THIRD_BATCH = {"skip": 2}


@contextlib.contextmanager
def held_up(place, script):
    """Gives a run of 100 rows in batches of ten, which the server keeps waiting until the block ends."""
    with place.deployment.fail_point("hangDuringBatchInsert", THIRD_BATCH) as wait_until_hit:
        run = place.run(place.numbers(range(100)) + script, *IN_TENS)
        wait_until_hit()
        yield run


@everywhere
def test_a_duplicate_key_leaves_no_new_collection(place):
    place.run(place.numbers([*range(50), 1]) + STORE, *IN_TENS).fails("duplicate key", "nothing was written")
    assert place.collections() == []


def test_a_duplicate_key_stops_an_append_to_a_lone_server(place):
    place.add([{"_id": 23}])
    run = place.run(place.numbers(range(50)) + STORE, *IN_TENS)
    assert "may have" not in run.fails("duplicate key", "23 of 50 documents were written: the first ones").stderr
    assert place.ids() == list(range(24))


@on("replica_set", "cluster", "dump")
def test_a_duplicate_key_undoes_an_append_elsewhere(place):
    place.add([{"_id": 23}])
    place.run(place.numbers(range(50)) + STORE, *IN_TENS).fails("duplicate key", "nothing was written")
    assert place.ids() == [23]


@on(*SERVERS)
def test_an_unordered_append_goes_on_past_duplicates(place):
    place.add([{"_id": 3}, {"_id": 23}])
    run = place.run(IN_BATCHES + place.numbers(range(50)) + STORE, "-Dmongo.output.batch.size=10")
    run.fails("duplicate key", "48 of 50 documents were written", "the server refused 2")
    assert place.ids() == list(range(50))


@on("cluster")
def test_a_large_append_to_shards_stops_after_the_batch_with_a_duplicate(place):
    place.deployment.shard(place.db.out)
    place.add([{"_id": 23}])
    run = place.run(place.numbers(range(100_001)) + STORE, *IN_TENS)
    run.fails("duplicate key", "29 of 100001 documents were written", "the server refused 1 of the first 30")
    assert place.ids() == list(range(30))


def test_a_refused_update(place):
    place.add([{"_id": 12, "n": "text"}])
    place.run(place.numbers(range(30)) + COUNT, *IN_TENS).fails("$inc", "12 of 30 updates were applied")
    assert place.ids() == list(range(13))


@on("server", "dump")
@pytest.mark.parametrize("store", [STORE, "STORE a INTO @other;", update("{_id: 0}", '{$set: {text: "$text"}}')])
def test_a_row_over_16_mb_changes_nothing(place, store):
    place.add([{"_id": 0}])
    place.run(place.load([*range(30), "x" * (16 << 20)], "text:chararray") + store, *IN_TENS).fails("16 MB")
    assert place.documents() == [{"_id": 0}]
    assert place.collections() == ["out"]


def test_a_failure_cancels_the_later_stores_and_counts_the_earlier(place):
    script = (
        place.numbers([1, 1])
        + "STORE a INTO @in USING MongoStorage;"
        + STORE
        + "STORE a INTO @other USING MongoStorage;"
    )
    run = place.run(script, "-Dmongo.output.batch.size=1").fails("duplicate key", "1 earlier STORE was committed")
    assert run.process.returncode == 3
    assert place.collections() == ["in"]


def test_a_dropped_connection_makes_staging_start_again(place):
    with place.deployment.failing(["update"], {"times": 1}, closeConnection=True) as wait_until_hit:
        place.run(place.numbers(range(30)) + COUNT, *IN_TENS).succeeds()
        wait_until_hit()
    assert place.contents() == 30 * [{"n": 1}]
    assert place.collections() == ["out"]


@pytest.mark.parametrize(
    ("command", "phrase"), [("insert", "nothing was written"), ("renameCollection", "not confirmed")]
)
def test_a_connection_that_keeps_dropping_leaves_no_new_collection(place, command, phrase):
    with place.deployment.failing([command], closeConnection=True):
        place.run(place.numbers(range(30)) + STORE, *IN_TENS).fails("cannot write to", phrase)
    assert place.collections() == []


@pytest.mark.parametrize(("command", "store"), [("insert", STORE), ("update", COUNT)])
def test_a_dropped_connection_to_a_lone_server_leaves_one_batch_in_doubt(place, command, store):
    place.db.create_collection("out")
    with place.deployment.failing([command], THIRD_BATCH, closeConnection=True):
        place.run(place.numbers(range(50)) + store, *IN_TENS).fails("20 of 50", "up to 10 more were sent")
    assert place.ids() == list(range(20))


@pytest.mark.parametrize(
    ("place", "command"),
    [
        ("replica_set", "insert"),
        ("replica_set", "commitTransaction"),
        ("cluster", "update"),
        ("cluster", "renameCollection"),
    ],
    indirect=["place"],
)
def test_a_dropped_connection_is_survived_where_writes_can_be_resent(place, command):
    rows = place.numbers(range(30))
    with place.deployment.failing([command], {"times": 1}, closeConnection=True) as wait_until_hit:
        place.run(rows + STORE + COUNT, *IN_TENS).succeeds()
        wait_until_hit()
    assert (place.ids(), place.contents()) == (list(range(30)), 30 * [{"n": 1}])
    assert place.collections() == ["out"]


@on("replica_set")
@pytest.mark.parametrize("command", ["update", "renameCollection"])
def test_what_was_done_but_not_confirmed_is_not_done_twice(place, command):
    stepped_down = {"code": 189, "errmsg": "stepped down"}
    with place.deployment.failing([command], {"times": 1}, writeConcernError=stepped_down):
        place.run(place.numbers([1]) + COUNT).succeeds()
    assert place.documents() == [{"_id": 1, "n": 1}]


@on("replica_set")
def test_a_write_that_too_few_members_confirm_is_in_doubt(place):
    place.db.create_collection("out")
    with place.deployment.failing(["insert"], writeConcernError={"code": 64, "errmsg": "waiting timed out"}):
        place.run(IN_BATCHES + place.numbers([1]) + STORE).fails("timed out", "0 of 1", "up to 1 more")


@on("replica_set")
@pytest.mark.parametrize("times", [1, 3], ids=["tried again", "given up for plain batches"])
def test_a_transaction_that_meets_other_writers(place, times):
    place.add([{"_id": 1, "n": 1}])
    with place.deployment.failing(["update"], {"times": times}, errorCode=112):
        target = place.deployment.uri("?replicaSet=pigs&readPreference=nearest")
        place.run(place.numbers([1, 2]) + COUNT, target=target).succeeds()
    assert place.documents() == [{"_id": 1, "n": 2}, {"_id": 2, "n": 1}]


@on("replica_set")
@pytest.mark.parametrize("way", ["staged", "in a transaction", "in batches"])
def test_a_primary_steps_down_and_each_update_is_applied_once(place, way):
    if way != "staged":
        place.db.create_collection("out")
    script = (IN_BATCHES if way == "in batches" else "") + COUNT
    with place.deployment.failing(["update"], THIRD_BATCH, blockConnection=True, blockTimeMS=200) as wait_until_hit:
        run = place.run(place.numbers(range(100)) + script, *IN_TENS)
        wait_until_hit()
        place.deployment.step_down()
    run.succeeds()
    assert (place.ids(), place.contents()) == (list(range(100)), 100 * [{"n": 1}])
    assert place.collections() == ["out"]


@on("replica_set")
def test_a_store_waits_for_an_election(place):
    members = place.deployment
    members.secondary.client.admin.command("replSetFreeze", 60)
    with members.failing(["update"], {"times": 1}, blockConnection=True, blockTimeMS=200) as wait_until_hit:
        run = place.run(place.numbers(range(30)) + COUNT, *IN_TENS)
        wait_until_hit()
        members.client.admin.command("replSetStepDown", 1, secondaryCatchUpPeriodSecs=0, force=True)
    time.sleep(1.5)  # Longer than the driver looks for a primary by itself.
    members.secondary.client.admin.command("replSetFreeze", 0)
    members.step_down()
    run.succeeds()
    assert place.contents() == 30 * [{"n": 1}]


def test_mongod_is_killed(own_server, tmp_path):
    appended, staged = OnServer(tmp_path, "appended", own_server), OnServer(tmp_path, "staged", own_server)
    appended.db.create_collection("out")
    admin, rows = own_server.client.admin, appended.numbers(range(100))
    admin.command("configureFailPoint", "hangDuringBatchInsert", mode=THIRD_BATCH)
    runs = []
    for each in [appended, staged]:
        runs.append(each.run(rows + STORE, *IN_TENS))
        wait_for(
            lambda: len(admin.command("currentOp", failpointMsg={"$exists": True})["inprog"]) == len(runs), "a batch"
        )
    admin.command("create", "flushes_the_journal", writeConcern={"j": True})
    own_server.kill()
    runs[0].fails("20 of 100 documents were written", "up to 10 more")
    runs[1].fails("nothing was written", "could not be dropped")
    own_server.restart()
    assert appended.ids() == list(range(20))
    assert re.fullmatch(r"mpig\.staging\.[0-9a-f.]+", staged.collections()[0])
    staged.run(staged.numbers([1]) + "STORE a INTO @other;").succeeds()
    assert staged.collections() == ["other"]


@on("server", "replica_set")
def test_ctrl_c_leaves_a_replaced_collection_as_it_was(place):
    place.add([{"_id": -1}])
    with held_up(place, REPLACE + STORE) as run:
        run.process.send_signal(signal.SIGINT)
    assert run.finish() == 130
    assert place.ids() == [-1]
    assert place.collections() == ["out"]


@pytest.mark.parametrize(
    ("place", "count", "phrase"),
    [("server", 30, "30 of 100 documents were written"), ("replica_set", 0, "nothing was written")],
    indirect=["place"],
)
def test_ctrl_c_during_an_append_says_what_was_written(place, count, phrase):
    place.db.create_collection("out")
    with held_up(place, STORE) as run:
        run.process.send_signal(signal.SIGINT)
    assert run.finish() == 130
    assert phrase in run.stderr
    assert place.ids() == list(range(count))


def test_a_later_run_clears_what_a_killed_one_left_but_not_what_a_live_one_uses(place):
    with held_up(place, STORE) as run:
        wait_for(lambda: any(name.endswith(".alive") for name in place.collections()), "a sign of life")
        staging = place.collections()
        place.run(place.numbers([]) + "STORE a INTO @other;").succeeds()
        assert place.collections() == [*staging, "other"]
        run.process.kill()
        run.finish()
    wait_for(lambda: place.db[staging[0]].count_documents({}) == 30, "the last batch")
    place.run(place.numbers([]) + "STORE a INTO @other;").succeeds()
    assert place.collections() == ["other"]


def test_staging_of_another_machine_is_cleared_after_an_hour_of_silence(place):
    now = int(time.time() * 1000)
    young, beating, silent = (f"mpig.staging.{born:x}.1.1.{i}" for i, born in enumerate([now, now - 4000_000, 1]))
    kept = [young, beating, "mpig.staging.mine"]
    for name in [*kept, silent]:
        place.db.create_collection(name)
    place.db[f"{beating}.alive"].update_one({}, {"$currentDate": {"at": True}}, upsert=True)
    place.run(place.numbers([]) + STORE).succeeds()
    assert place.collections() == sorted([*kept, f"{beating}.alive", "out"])


@pytest.mark.parametrize("loss", ["drop", "delete"])
def test_a_staging_collection_that_lost_documents_is_not_published(place, loss):
    with held_up(place, STORE) as run:
        staging = place.db[place.collections()[0]]
        staging.drop() if loss == "drop" else staging.delete_one({})
    run.fails("the server kept", "nothing was written")
    assert place.collections() == []


def test_a_collection_that_is_made_meanwhile_is_appended_to(place):
    with held_up(place, STORE) as run:
        place.db.out.update_one({"_id": -1}, {"$set": {"n": 1}}, upsert=True)
    run.succeeds()
    assert place.ids() == list(range(-1, 100))
    assert place.collections() == ["out"]
