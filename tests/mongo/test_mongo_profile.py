"""--profile and --schema on a server."""

from mongo_support import PASSWORD, Run, write_dump
from support import run_mpig

DOCUMENTS = [{"_id": n, "id": -n, "to": {"zip": n % 3, "a b": [n]}, "tags": ["x"] * (n % 2)} for n in range(50)]


def describe(*arguments):
    process = run_mpig(*arguments)
    assert process.returncode == 0, process.stderr
    assert PASSWORD not in process.stdout + process.stderr
    return process.stdout


def address(server, name):
    return f"{server.uri(name).partition('?')[0]}?authSource=admin"


def test_a_collection_has_the_profile_of_its_dump(server, db, tmp_path):
    db.things.insert_many(DOCUMENTS)
    live = address(server, f"{db.name}.things")
    assert describe("--profile", live) == describe("--profile", write_dump(tmp_path, "db.things", DOCUMENTS))
    describe("--profile", live, "--html", tmp_path / "page.html")
    assert PASSWORD not in (tmp_path / "page.html").read_text()


def test_the_schema_takes_the_password_as_a_parameter(server, db):
    db.things.insert_many(DOCUMENTS)
    db.command("create", "plain", viewOn="things", pipeline=[{"$project": {"_id": 0, "id": 1}}])
    db.command("insert", "dotted", documents=[{"_id": 1, "a.b": 2, "a": {"b": 3}, "": 4}])
    for name, row in [("things", "(1,-1,[zip#1,a b#{(1)}],{(x)})"), ("plain", "(-1)"), ("dotted", "(1,2,[b#3],4)")]:
        statement = describe("--schema", address(server, f"{db.name}.{name}"))
        assert row in Run(None, f"{statement}DUMP {name};", "-p", f"PASSWORD={PASSWORD}").succeeds().rows
