"""A read that is disturbed gives every document once, or fails and stores nothing."""

import contextlib
import signal
import socket

import pytest
from mongo_support import Run, load
from numbered import LARGE, copy_numbers, dump_numbers, fill, numbers
from support import wait_for

ONE_CURSOR, IN_RANGES = ["--threads", "1"], ["--threads", "4"]
ways = pytest.mark.parametrize(("command", "options"), [("getMore", ONE_CURSOR), ("find", IN_RANGES)])


def tally(collection):
    """A script whose one row changes if a document is lost or repeated."""
    sums = "COUNT_STAR(a), SUM(a.n)"
    return f"a = {load(collection.full_name, 'n:int')}; b = FOREACH (GROUP a ALL) GENERATE {sums}; DUMP b;"


def tally_of(count):
    return [f"({count},{sum(range(count))})"]


def held_up(server, command, milliseconds=20_000, skip=3):
    """Lets a read start, and then makes the server sit on the command."""
    return server.failing([command], mode={"skip": skip}, blockConnection=True, blockTimeMS=milliseconds)


def running_reads(server):
    match = {"appName": "mpig", "op": {"$in": ["query", "getmore"]}}
    return list(server.client.admin.aggregate([{"$currentOp": {}}, {"$match": match}]))


def test_a_killed_cursor(server, large, db):
    with held_up(server, "getMore", 300, skip=1) as wait_until_hit:
        run = Run(server.uri(), copy_numbers(large, db), *ONE_CURSOR)
        wait_until_hit()
        large.database.command("killCursors", "large", cursors=wait_for(lambda: server.open_cursors(large), "a cursor"))
        run.fails("cannot read", "the cursor was lost")
    assert db.list_collection_names() == []


@ways
def test_a_connection_that_keeps_dropping(server, large, db, ranges, command, options):
    with server.failing([command], mode={"skip": 3}, closeConnection=True):
        Run(server.uri(), copy_numbers(large, db), *options).fails('cannot read "fixed.large"')
    assert db.list_collection_names() == []
    assert server.open_cursors(large) == []


@pytest.mark.parametrize("command", ["listCollections", "find"])
def test_a_connection_dropped_before_the_first_batch(server, large, command):
    with server.failing([command], mode={"times": 1}, closeConnection=True):
        assert numbers(Run(server.uri(), dump_numbers(large), *ONE_CURSOR)) == list(range(LARGE))


def test_ranges_go_on_after_a_dropped_connection(server, large, ranges):
    with server.failing(["find"], mode={"skip": 4}, closeConnection=True) as wait_until_hit:
        run = Run(server.uri(), tally(large), *IN_RANGES)
        wait_until_hit()
    assert run.succeeds().rows == tally_of(LARGE)


@contextlib.contextmanager
def stopped_midway(server, script):
    """Gives a read through one cursor and one in ranges, which go on when the block ends."""
    runs = []
    try:
        for command, options in [("getMore", ONE_CURSOR), ("find", IN_RANGES)]:
            with held_up(server, command, 200) as wait_until_hit:
                runs.append(Run(server.uri(), script, *options))
                wait_until_hit()
                runs[-1].process.send_signal(signal.SIGSTOP)
        yield runs
    finally:
        for run in runs:
            run.process.send_signal(signal.SIGCONT)


def test_a_primary_that_steps_down(replica_set, db_name, ranges):
    """Both kinds of read stay on their member, which is now a secondary."""
    collection = replica_set.client[db_name].c
    fill(collection, LARGE)
    with stopped_midway(replica_set, tally(collection)) as runs:
        replica_set.step_down()
    assert [run.succeeds().rows for run in runs] == [tally_of(LARGE)] * 2


def test_a_server_that_is_killed(own_server, ranges):
    fill(own_server.client.d.c, LARGE)
    with stopped_midway(own_server, tally(own_server.client.d.c)) as runs:
        own_server.kill()
    for run in runs:
        assert run.fails("cannot ", own_server.hosts).stdout == ""


@pytest.mark.parametrize("condition", ["n >= 0", "n + 0 >= 0"], ids=["by index", "by scan"])
def test_one_cursor_is_exact_under_inserts_and_deletes(server, db, condition):
    fill(db.c, 3000)
    db.c.create_index("n")
    script = f"a = {load(db.c.full_name, 'n:int')}; b = FILTER a BY {condition}; DUMP b;"
    with held_up(server, "getMore", 200, skip=0) as wait_until_hit:
        run = Run(server.uri(), script, *ONE_CURSOR)
        wait_until_hit()
        db.c.delete_many({"n": {"$gte": 990, "$lt": 1010}})
        db.c.insert_many({"n": n} for n in range(3000, 3010))
        read = numbers(run)
    assert len(read) == len(set(read))
    assert {*range(990), *range(1010, 3000)} <= set(read) <= set(range(3010))


@pytest.mark.parametrize(("command", "skip"), [("find", 0), ("getMore", 1)])
def test_ctrl_c_while_the_server_searches(server, large, db, command, skip):
    with held_up(server, command, skip=skip) as wait_until_hit:
        run = Run(server.uri(), copy_numbers(large, db), *ONE_CURSOR)
        wait_until_hit()
        run.process.send_signal(signal.SIGINT)
        assert run.finish() == 130
        wait_for(lambda: not running_reads(server), "the search to end")
    assert server.open_cursors(large) == []
    assert db.list_collection_names() == []


def test_ctrl_c_leaves_no_cursor_on_any_shard(cluster, db_name):
    collection = cluster.client[db_name].c
    cluster.shard(collection)
    fill(collection, 3000)
    with held_up(cluster, "getMore", skip=0) as wait_until_hit:
        run = Run(cluster.uri(), tally(collection))
        wait_until_hit()
        assert cluster.open_cursors(collection)
        run.process.send_signal(signal.SIGINT)
        assert run.finish() == 130
    wait_for(lambda: not cluster.open_cursors(collection), "the shards to drop their cursors")


def test_ctrl_c_between_capped_batches(server, large):
    run = Run(server.uri(), tally(large), "-Dmpig.mongo.max_docs_per_second=1")
    wait_for(lambda: server.open_cursors(large), "a cursor")
    run.process.send_signal(signal.SIGINT)
    assert run.finish() == 130
    assert run.stdout == ""
    assert server.open_cursors(large) == []


def test_ctrl_c_while_a_server_does_not_answer():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        uri = f"mongodb://127.0.0.1:{silent.getsockname()[1]}/?connectTimeoutMS=600000"
        run = Run(uri, f"a = {load('d.c')}; DUMP a;")
        with silent.accept()[0]:
            run.process.send_signal(signal.SIGINT)
            assert run.finish() == 130
