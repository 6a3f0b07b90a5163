"""What a STORE to a server promises, above all when it fails."""

import bson
import pytest
from mongo_support import PASSWORD, Run, into


@pytest.fixture
def rows(tmp_path):
    """Gives the statement that loads these numbers as `a`."""

    def statement(numbers):
        (tmp_path / "rows").write_text("".join(f"{number}\n" for number in numbers))
        return f"a = LOAD '{tmp_path}/rows' AS (n:int);"

    return statement


def ids(collection):
    return [document["_id"] for document in collection.find()]


def test_a_new_collection_and_then_an_append(server, db, rows):
    Run(server.uri(), rows([1, 2]) + f"STORE a {into(db.out.full_name, 'n')};").succeeds()
    db.out.create_index("other")
    Run(server.uri(), rows([3]) + f"STORE a {into(db.out.full_name, 'n')};").succeeds()
    assert ids(db.out) == [1, 2, 3]
    assert "other_1" in db.out.index_information()
    assert db.list_collection_names() == ["out"]


def test_two_stores_into_one_new_collection(server, db, rows):
    Run(server.uri(), rows([1, 2]) + f"STORE a {into(db.out.full_name)};" * 2).succeeds()
    assert [document["n"] for document in db.out.find()] == [1, 2, 1, 2]
    assert db.list_collection_names() == ["out"]


def test_no_rows_make_an_empty_collection(server, db, rows):
    Run(server.uri(), rows([]) + f"STORE a {into(db.out.full_name)};").succeeds()
    assert db.list_collection_names() == ["out"]


def test_many_megabytes_keep_their_order(server, db, rows):
    script = f"b = FOREACH a GENERATE n, '{'x' * 2000}' AS filler; STORE b {into(db.out.full_name, 'n')};"
    Run(server.uri(), rows(range(7000)) + script).succeeds()
    assert ids(db.out) == list(range(7000))


def test_a_duplicate_key_leaves_no_new_collection(server, db, rows):
    script = rows([1, 2, 1]) + f"STORE a {into(db.out.full_name, 'n')};"
    Run(server.uri(), script).fails("duplicate key", "nothing was written")
    assert db.list_collection_names() == []


@pytest.mark.parametrize("effect", [{"errorCode": 8}, {"closeConnection": True}])
def test_a_failed_rename_leaves_no_staging_collection(server, db, rows, effect):
    with server.failing(["renameCollection"], **effect):
        Run(server.uri(), rows([1]) + f"STORE a {into(db.out.full_name)};").fails("cannot write to")
    assert db.list_collection_names() == []


def test_a_failed_append_says_what_was_written(server, db, rows):
    db.out.insert_one({"_id": 3})
    script = rows([1, 2, 3, 4]) + f"STORE a {into(db.out.full_name, 'n')};"
    run = Run(server.uri(), script).fails("duplicate key", "2 of 4 documents were written")
    assert "may have" not in run.stderr
    assert ids(db.out) == [3, 1, 2]
    with server.failing(["insert"], closeConnection=True):
        Run(server.uri(), script).fails("0 of 4 documents were written", "up to 4 more")


def test_an_append_to_a_replica_set_is_all_or_nothing(replica_set, rows):
    out, uri = replica_set.client.d.out, replica_set.uri("?replicaSet=pigs&w=majority&readPreference=nearest")
    store = f"STORE a {into('d.out', 'n')};"
    Run(uri, rows([3]) + store).succeeds()
    Run(uri, rows([1, 2, 3, 4]) + store).fails("duplicate key", "nothing was written")
    assert ids(out) == [3]
    with replica_set.failing(["insert"], mode={"times": 1}, errorCode=112):  # A write conflict, which is retried.
        Run(uri, rows([1, 2]) + store).succeeds()
    assert ids(out) == [3, 1, 2]


def test_a_row_over_16_mb_stops_the_run_before_any_write(server, db, tmp_path):
    db.out.insert_one({"_id": 0})
    (tmp_path / "rows").write_text("small\n" + "x" * (16 << 20) + "\n")
    script = f"a = LOAD '{tmp_path}/rows' AS (text:chararray); STORE a {into(db.out.full_name)};"
    Run(server.uri(), script).fails("16 MB")
    assert ids(db.out) == [0]


def test_a_row_of_exactly_16_mb_is_stored(server, db, tmp_path):
    length = (16 << 20) - len(bson.encode({"_id": bson.ObjectId(), "text": ""}))
    (tmp_path / "rows").write_text("small\n" + "x" * length + "\n")
    script = f"a = LOAD '{tmp_path}/rows' AS (text:chararray); STORE a {into(db.out.full_name)};"
    Run(server.uri(), script).succeeds()
    assert [len(document["text"]) for document in db.out.find()] == [5, length]


def test_unacknowledged_writes_and_views_are_refused(server, db, rows):
    db.command("create", "view", viewOn="out", pipeline=[])
    Run(server.uri("?w=0"), rows([1]) + f"STORE a {into(db.out.full_name)};").fails("w=0")
    Run(server.uri(), rows([1]) + f"STORE a {into(db.view.full_name)};").fails("it is a view")
    assert "out" not in db.list_collection_names()


def test_a_user_who_may_only_insert_into_the_target(server, db, rows):
    insert = {"resource": {"db": db.name, "collection": "out"}, "actions": ["insert"]}
    db.command("createRole", "inserter", privileges=[insert], roles=[])
    db.command("createUser", "inserter", pwd=PASSWORD, roles=["inserter"])
    uri = server.uri(db.name, user="inserter")
    Run(uri, rows([1, 2]) + f"STORE a {into(db.out.full_name, 'n')};").succeeds()
    Run(uri, rows([1, 2]) + f"STORE a {into(db.other.full_name)};").fails("not authorized", "0 of 2")
    assert ids(db.out) == [1, 2]
    assert db.list_collection_names() == ["out"]
