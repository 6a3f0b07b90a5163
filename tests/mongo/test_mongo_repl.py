"""The REPL against a server: completion, documents in a box, and Ctrl-C."""

from mongo_support import write_dump
from repl_support import Repl
from support import wait_for

ORDERS = [{"_id": 1, "total": 9.5, "ship": {"city": "Oslo"}}, {"_id": 2, "total": None, "gift": True}]


def test_completion_of_databases_collections_and_fields(server, tmp_path):
    server.client.market.orders.insert_many(ORDERS)
    with Repl(tmp_path, "--mongo", server.uri()) as repl:
        repl.complete_soon("a = LOAD 'mongodb://host/mark", "et.")
        repl.complete_soon("a = LOAD 'mongodb://host/market.o", "rders'")
        repl.enter("a = LOAD 'mongodb://host/market.orders'; b = FILTER a BY total > 1;")
        repl.complete_soon("c = FOREACH b GENERATE ship.", "city")
        repl.enter("STORE b INTO 'mongodb://host/market.large';")
        repl.complete_soon("a = LOAD 'mongodb://host/market.l", "arge'")


def test_completion_in_a_dump(tmp_path):
    write_dump(tmp_path / "dump", "shop.orders", ORDERS)
    with Repl(tmp_path, "--mongo", "dump") as repl:
        repl.complete_soon("a = LOAD 'mongodb://host/", "shop.")
        repl.complete_soon("a = LOAD 'mongodb://host/shop.", "orders'")
        repl.enter("a = LOAD 'mongodb://host/shop.orders';")
        repl.complete_soon("b = FILTER a BY gi", "ft")


def test_completion_goes_on_while_the_server_is_silent(server, db, tmp_path):
    db.orders.insert_many(ORDERS)
    typed = f"a = LOAD 'mongodb://host/{db.name}."
    with Repl(tmp_path, "--mongo", server.uri()) as repl:
        with server.fail_point("hangBeforeListCollections") as wait_until_hit:
            assert repl.line_after(typed + "\t") == typed
            wait_until_hit()
            assert repl.line_after(typed + "\t") == typed
            with Repl(tmp_path, "--mongo", server.uri()) as leaving:
                assert leaving.line_after(typed + "\t") == typed
        repl.complete_soon(typed, "orders'")


def test_ctrl_c_stops_the_work_on_the_server(server, db, tmp_path):
    db.slow.insert_many({"n": n} for n in range(100))
    running = {"ns": db.slow.full_name, "appName": "mpig"}

    def is_running():
        return bool(list(server.client.admin.aggregate([{"$currentOp": {}}, {"$match": running}])))

    with Repl(tmp_path, "--mongo", server.uri()) as repl:
        repl.enter(f"a = LOAD 'mongodb://host/{db.slow.full_name}';")
        repl.enter("""SET mpig.format pig; SET mongo.input.query '{"\\$where": "sleep(10000) || true"}';""")
        repl.process.sendline("DUMP a")
        wait_for(is_running, "the query")
        assert "interrupted" in repl.interrupt()
        wait_for(lambda: not is_running(), "the server to stop")
        assert "100 rows" in repl.enter("SET mongo.input.query '{}'; DUMP a")
