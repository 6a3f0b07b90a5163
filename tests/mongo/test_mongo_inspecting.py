"""--stats, --rehearse and ILLUSTRATE against a server."""

from mongo_support import PASSWORD, Run, into, load, location
from numbered import LARGE, fill


def test_stats_count_what_the_server_sent(server, db):
    fill(db.c, 500)
    script = f"a = {load(db.c.full_name, 'n:int')};\nb = FILTER a BY n >= {{}};\nDUMP b;"
    report = Run(server.uri(), script.format(480), "--stats").succeeds().stderr
    assert "read 20 documents" in report
    assert "the source may have applied the FILTER on line 2" in report
    report = Run(server.uri(), script.format(500), "--stats").succeeds().stderr
    assert "this LOAD found none, or none for the FILTER on line 2" in report


def test_illustrate_has_the_server_find_rare_rows(server, large):
    address = server.uri(large.full_name + "?authSource=admin")
    script = f"a = LOAD '{address}' AS (n:int); b = FILTER a BY n == {LARGE - 1}; ILLUSTRATE b;"
    before = server.documents_returned()
    shown = Run(None, script).succeeds().stdout
    assert shown.count(f"│ {LARGE - 1} │") == 2
    assert server.documents_returned() - before < 300
    assert PASSWORD not in shown


def test_a_rehearsal_sends_no_write(server, db, large):
    fill(db.old, 5)
    script = rf"""a = {load(large.full_name, "n:int")};
        STORE a {into(db.name + ".new")};
        STORE a INTO '{location(db.old.full_name)}' USING MongoUpdateStorage('{{n: "\$n"}}', '{{\$inc: {{seen: 1}}}}');
        STORE a INTO '{location(db.old.full_name)}' USING MongoStorage('{{n: 1}}, {{unique: true}}');
        DUMP ({load(db.old.full_name, "n:int")});
        SET mpig.mongo.write replace;
        STORE a {into(db.old.full_name)};"""

    def writes():
        commands = server.client.admin.command("serverStatus")["metrics"]["commands"]
        names = ["insert", "update", "delete", "create", "createIndexes", "drop", "renameCollection", "findAndModify"]
        return [commands[name]["total"] for name in names]

    before = writes()
    run = Run(server.uri(), script, "--rehearse").succeeds()
    assert writes() == before
    assert db.list_collection_names() == ["old"]
    assert len(run.rows) == 5
    for phrase in [
        f'{LARGE:,} rows would be inserted into "{db.name}.new" on {server.hosts}',
        'would be sent as updates to "',
        ' }, { "$inc" : { "seen" : 1 } }, { "upsert" : true })',
        "with the index n_1",
        "this LOAD reads what is there now, which line 4 would have changed",
        "would be put in place of all that is in",
    ]:
        assert phrase in run.stderr


def test_a_rehearsal_refuses_what_the_run_would(server, db):
    fill(db.c, 1)
    db.command("create", "view", viewOn="c")
    script = f"a = {load(db.c.full_name, 'n:int')}; STORE a {into(db.name + '.view')};"
    Run(server.uri(), script, "--rehearse").fails("it is a view")
