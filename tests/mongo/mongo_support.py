"""Starts real servers on the loopback address, and runs mpig against them or against a dump folder."""

import contextlib
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import bson
import pymongo
import pytest

ROOT = Path(__file__).resolve().parents[2]
MPIG = Path(os.environ.get("MPIG", ROOT / "build" / "mpig")).resolve()
PASSWORD = "s3cret-0ink"


def tool(name):
    path = shutil.which(name)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


class Server:
    """A mongod that demands a password. `client` is logged in as its root user."""

    def __init__(self, folder, *options):
        self.port = free_port()
        self.client = None
        (folder / "data").mkdir()
        command = [tool("mongod"), "--dbpath", folder / "data", "--logpath", folder / "log", "--auth", *options]
        command += ["--bind_ip", "127.0.0.1", "--port", str(self.port), "--nounixsocket"]
        command += ["--wiredTigerCacheSizeGB", "0.5", "--setParameter", "enableTestCommands=1"]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)

    def is_listening(self):
        assert self.process.poll() is None, "mongod did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def set_up(self, is_replica_set=False):
        wait_for(self.is_listening, "mongod")
        with pymongo.MongoClient("127.0.0.1", self.port, directConnection=True) as first:
            if is_replica_set:
                first.admin.command("replSetInitiate")
                wait_for(lambda: first.admin.command("ismaster")["ismaster"], "a primary")
            first.admin.command("createUser", "root", pwd=PASSWORD, roles=["root"])
        self.client = pymongo.MongoClient(self.uri(), directConnection=True)

    def stop(self):
        if self.client:
            self.client.close()
        self.process.kill()
        self.process.wait()

    def uri(self, path="", user="root", password=PASSWORD):
        return f"mongodb://{user}:{password}@127.0.0.1:{self.port}/{path}"

    def run_tool(self, name, *arguments):
        command = [tool(name), "--uri", self.uri("?authSource=admin"), *arguments]
        result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
        assert result.returncode == 0, result.stderr

    @contextlib.contextmanager
    def failing(self, commands, mode="alwaysOn", **effect):
        """Makes the server delay or fail these commands when mpig sends them."""
        data = {"failCommands": commands, "appName": "mpig", **effect}
        self.client.admin.command("configureFailPoint", "failCommand", mode=mode, data=data)
        try:
            yield
        finally:
            self.client.admin.command("configureFailPoint", "failCommand", mode="off")

    def open_cursors(self, collection):
        match = {"type": "idleCursor", "ns": collection.full_name}
        found = self.client.admin.aggregate([{"$currentOp": {"idleCursors": True}}, {"$match": match}])
        return [entry["cursor"]["cursorId"] for entry in found]


@contextlib.contextmanager
def profiled(database):
    """Gives a list that, afterwards, holds the commands that mpig sent."""
    commands = []
    database.command("profile", 2)
    try:
        yield commands
    finally:
        database.command("profile", 0)
        commands += [entry["command"] for entry in database.system.profile.find({"appName": "mpig"})]
        database.system.profile.drop()


class Run:
    """One mpig process. However it ends, it must not have shown the password."""

    def __init__(self, target, script, *options, zone="UTC"):
        command = [MPIG, *(["--mongo", target] if target else []), *options]
        command += [script] if isinstance(script, Path) else ["-e", script]
        environment = {**os.environ, "TZ": zone}
        environment.pop("MPIG_MONGO", None)
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdout=pipe, stderr=pipe, encoding="utf-8", env=environment)

    def finish(self):
        try:
            self.stdout, self.stderr = self.process.communicate(timeout=120)
        finally:
            self.process.kill()
        assert PASSWORD not in self.stdout + self.stderr
        assert "Sanitizer" not in self.stderr, self.stderr
        return self.process.returncode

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
