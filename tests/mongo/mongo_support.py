"""Starts real servers on the loopback address, and runs mpig against them or against a dump folder."""

import contextlib
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bson
import pymongo
from support import environment, finish, free_port, is_listening, start_mpig, tool, wait_for

PASSWORD = "s3cret-0ink"


class Deployment:
    """What the three kinds of server share. `client` is logged in as the root user."""

    def uri(self, path="", user="root", password=PASSWORD):
        return f"mongodb://{user}:{password}@{self.hosts}/{path}"

    def run_tool(self, name, *arguments):
        command = [tool(name), "--uri", self.uri("?authSource=admin"), *arguments]
        result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
        assert result.returncode == 0, result.stderr

    @contextlib.contextmanager
    def failing(self, commands, mode="alwaysOn", **effect):
        """Makes the server delay or fail these commands when mpig sends them."""
        data = {"failCommands": commands, "appName": "mpig", **effect}
        with self.fail_point("failCommand", mode, **data) as wait_until_hit:
            yield wait_until_hit

    @contextlib.contextmanager
    def fail_point(self, name, mode="alwaysOn", **data):
        """Gives a function that waits until the fail point has been hit."""
        admin = self.client.admin
        before = admin.command("configureFailPoint", name, mode=mode, data=data)["count"]
        try:
            yield lambda: admin.command("waitForFailPoint", name, timesEntered=before + 1, maxTimeMS=60_000)
        finally:
            admin.command("configureFailPoint", name, mode="off")

    def documents_returned(self):
        return self.client.admin.command("serverStatus")["metrics"]["document"]["returned"]

    def open_cursors(self, collection):
        match = {"type": "idleCursor", "ns": collection.full_name}
        found = self.client.admin.aggregate([{"$currentOp": {"idleCursors": True}}, {"$match": match}])
        return [entry["cursor"]["cursorId"] for entry in found]


class Server(Deployment):
    """One mongod or mongos. It demands a password, unless it is a part of a cluster."""

    def __init__(self, folder, *options, program="mongod"):
        self.port = free_port()
        self.hosts = f"127.0.0.1:{self.port}"
        self.client = None
        folder.mkdir(exist_ok=True)
        self.command = [tool(program), "--logpath", folder / "log", "--logappend", "--nounixsocket", *options]
        self.command += ["--bind_ip", "127.0.0.1", "--port", str(self.port)]
        self.command += parameters(enableTestCommands=1, diagnosticDataCollectionEnabled="false")
        if program == "mongod":
            self.command += ["--dbpath", folder, "--wiredTigerCacheSizeGB", "0.25"]
        self.launch()

    def launch(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL)

    def is_listening(self):
        assert self.process.poll() is None, f"{self.command[0]} did not start"
        return is_listening(self.port)

    def connect(self, **options):
        wait_for(self.is_listening, "a server")
        if self.client is not None:
            self.client.close()
        self.client = pymongo.MongoClient(self.hosts, directConnection=True, **options)

    def log_in(self):
        self.connect(username="root", password=PASSWORD)

    def add_root(self):
        self.client.admin.command("createUser", "root", pwd=PASSWORD, roles=["root"])

    def set_up(self):
        self.connect()
        self.add_root()
        self.log_in()

    def is_primary(self):
        return self.client.admin.command("ismaster")["ismaster"]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        """Starts it again after `kill`, with the writes that had reached its journal."""
        self.launch()
        self.log_in()

    def stop(self):
        # With no server left, closing would wait half a minute for one.
        if self.client is not None and self.process.poll() is None:
            self.client.close()
        self.kill()


def parameters(**values):
    return [f"--setParameter={name}={value}" for name, value in values.items()]


def new_member(folder, set_name, *options):
    return Server(folder, "--replSet", set_name, "--oplogSize", "200", *options)


def initiate(member, set_name):
    member.connect()
    member.client.admin.command("replSetInitiate", {"_id": set_name, "members": [{"_id": 0, "host": member.hosts}]})
    wait_for(member.is_primary, "a primary")


class ReplicaSet(Deployment):
    """Two members that demand a password. `client`, and so a fail point, goes to the primary."""

    def __init__(self, folder):
        key = folder / "key"
        key.write_text("onlyfortests")
        key.chmod(0o600)
        self.members = [new_member(folder / name, "pigs", "--keyFile", key) for name in ["a", "b"]]
        self.primary, self.secondary = self.members
        self.hosts = ",".join(member.hosts for member in self.members)

    @property
    def client(self):
        return self.primary.client

    def set_up(self):
        initiate(self.primary, "pigs")
        self.primary.add_root()
        self.primary.log_in()
        self.secondary.log_in()
        config = self.client.admin.command("replSetGetConfig")["config"]
        config["version"] += 1
        config["members"].append({"_id": 1, "host": self.secondary.hosts})
        config["settings"].update(heartbeatIntervalMillis=100, electionTimeoutMillis=3_600_000)
        self.client.admin.command("replSetReconfig", config)
        self.client.admin.command("appendOplogNote", data={}, writeConcern={"w": 2})

    def step_down(self):
        """Swaps the members' roles. `client` then goes to the new primary."""

        def has_won():
            with contextlib.suppress(pymongo.errors.OperationFailure):
                self.secondary.client.admin.command("replSetStepUp")
            return self.secondary.is_primary()

        wait_for(has_won, "an election")
        self.primary, self.secondary = self.secondary, self.primary
        wait_for(lambda: not self.secondary.is_primary(), "the old primary to step down")

    def stop(self):
        for member in self.members:
            member.stop()


class Cluster(Deployment):
    """Two shards, "s0" and "s1", behind a mongos. `client`, and so a fail point, goes to the mongos."""

    def __init__(self, folder):
        self.config = new_member(folder / "config", "config", "--configsvr")
        self.shards = {name: new_member(folder / name, name, "--shardsvr") for name in ["s0", "s1"]}
        self.router = Server(folder / "router", "--configdb", f"config/{self.config.hosts}", program="mongos")
        self.hosts = self.router.hosts

    @property
    def client(self):
        return self.router.client

    def set_up(self):
        sets = {"config": self.config, **self.shards}
        with ThreadPoolExecutor() as pool:
            list(pool.map(initiate, sets.values(), sets.keys()))
        self.router.set_up()
        for name, shard in self.shards.items():
            self.client.admin.command("addShard", f"{name}/{shard.hosts}")
        self.client.admin.command("balancerStop")

    def shard(self, collection, key="_id"):
        """Spreads an empty collection over both shards, by the hash of `key`."""
        self.client.admin.command("shardCollection", collection.full_name, key={key: "hashed"})

    def stop(self):
        for part in [self.router, self.config, *self.shards.values()]:
            part.stop()


@contextlib.contextmanager
def running(deployment):
    try:
        deployment.set_up()
        yield deployment
    finally:
        deployment.stop()


@contextlib.contextmanager
def profile(database):
    """Gives a list that, afterwards, holds the profiler's entries for what mpig sent."""
    entries = []
    database.command("profile", 2)
    try:
        yield entries
    finally:
        database.command("profile", 0)
        entries += database.system.profile.find({"appName": "mpig"})
        database.system.profile.drop()


@contextlib.contextmanager
def profiled(database):
    """The same, with only the commands."""
    commands = []
    with profile(database) as entries:
        yield commands
    commands += [entry["command"] for entry in entries]


@contextlib.contextmanager
def operations(collection):
    """The same, with the entries that fetched a batch of this collection."""
    reads = []
    with profile(collection.database) as entries:
        yield reads
    reads += [e for e in entries if collection.name in (e["command"].get("find"), e["command"].get("collection"))]


class Run:
    """One mpig process. However it ends, it must not have shown the password."""

    def __init__(self, target, script, *options, zone="UTC"):
        arguments = [*(["--mongo", target] if target else []), *options]
        arguments += [script] if isinstance(script, Path) else ["-e", script]
        self.process = start_mpig(*arguments, env=environment(TZ=zone))

    def finish(self):
        code, self.stdout, self.stderr = finish(self.process)
        assert PASSWORD not in self.stdout + self.stderr
        return code

    def succeeds(self):
        assert self.finish() == 0, self.stderr
        self.rows = self.stdout.splitlines()
        return self

    def fails(self, *phrases):
        assert 0 < self.finish() < 128, self.stderr
        for phrase in phrases:
            assert phrase in self.stderr
        return self


def location(name):
    """Always run with --mongo, which replaces all of this but the name."""
    return f"mongodb://nobody:{PASSWORD}@server.invalid/{name}"


def load(name, *arguments):
    return f"LOAD '{location(name)}' USING MongoLoader({', '.join(map(repr, arguments))})"


def into(name, *arguments):
    return f"INTO '{location(name)}' USING MongoInsertStorage({', '.join(map(repr, arguments))})"


def write_dump(folder, name, documents):
    path = folder / (name.replace(".", "/", 1) + ".bson")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(bson.encode(document) for document in documents))
    return path


def read_dump(folder, name):
    return bson.decode_all((folder / (name.replace(".", "/", 1) + ".bson")).read_bytes())
