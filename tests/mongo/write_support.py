"""Runs STOREs on any kind of server or on a dump folder, and reads back what they wrote."""

import json

import pytest
from mongo_support import Run, location, read_dump, write_dump

SERVERS = ["server", "replica_set", "cluster"]


class Place:
    """One database. A script's `@name` stands for the quoted location of that collection."""

    def __init__(self, folder, name):
        self.folder, self.name = folder, name

    def load(self, rows, schema):
        """The statement that loads these tuples, or single values, as `a`."""
        rows = (row if isinstance(row, tuple) else [row] for row in rows)
        (self.folder / "rows").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
        return f"a = LOAD '{self.folder}/rows' AS ({schema});"

    def numbers(self, numbers):
        return self.load(numbers, "id:int")

    def run(self, script, *options, target=None):
        for collection in ["in", "out", "other"]:
            script = script.replace(f"@{collection}", f"'{location(f'{self.name}.{collection}')}'")
        return Run(target or self.target, script, *options)

    def ids(self, collection="out"):
        return sorted(document["_id"] for document in self.documents(collection))

    def contents(self, collection="out"):
        """The documents without their "_id", in an order that depends only on what they hold."""
        return ordered({k: v for k, v in d.items() if k != "_id"} for d in self.documents(collection))


class OnServer(Place):
    def __init__(self, folder, name, deployment):
        super().__init__(folder, name)
        self.deployment, self.target = deployment, deployment.uri()

    @property
    def db(self):
        return self.deployment.client[self.name]

    def add(self, documents, collection="out"):
        """By a command, since the driver's own method refuses some keys."""
        assert "writeErrors" not in self.db.command("insert", collection, documents=list(documents))

    def documents(self, collection="out"):
        return list(self.db[collection].find())

    def collections(self):
        return sorted(name for name in self.db.list_collection_names() if name != "system.profile")


class InDump(Place):
    @property
    def target(self):
        return self.folder / "dump"

    def add(self, documents, collection="out"):
        old = self.documents(collection) if collection in self.collections() else []
        write_dump(self.target, f"{self.name}.{collection}", [*old, *documents])

    def documents(self, collection="out"):
        return read_dump(self.target, f"{self.name}.{collection}")

    def collections(self):
        files = (self.target / self.name).glob("*")
        return sorted(path.name.removesuffix(".bson") for path in files if path.suffix != ".json")


@pytest.fixture
def place(request, tmp_path, db_name):
    """On the standalone server, unless the test is marked with `on`."""
    kind = getattr(request, "param", "server")
    if kind == "dump":
        return InDump(tmp_path, db_name)
    return OnServer(tmp_path, db_name, request.getfixturevalue(kind))


def on(*kinds):
    return pytest.mark.parametrize("place", kinds, indirect=True)


everywhere = on(*SERVERS, "dump")


def ordered(documents):
    return sorted(documents, key=lambda document: json.dumps(document, sort_keys=True, default=str))


def update(*arguments):
    """A STORE of `a` with MongoUpdateStorage."""
    quoted = ", ".join("'" + argument.replace("$", "\\$") + "'" for argument in arguments)
    return f"STORE a INTO @out USING MongoUpdateStorage({quoted});"
