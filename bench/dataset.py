"""Generated events, both as a dump and in a mongod of their own that requires authentication."""

from __future__ import annotations

import os
import secrets
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bson
import events
import pymongo

DATABASE, INPUT, OUTPUT = "DatabaseName", "InputCollection", "OutputCollection"
USER = "bench"

Document = dict[str, Any]


@dataclass
class Dataset:
    count: int
    dump: Path
    uri: str
    client: Any
    server_pid: int

    def server_cpu(self) -> float:
        """The seconds that the server has used so far."""
        user, system = Path(f"/proc/{self.server_pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def take_output(self) -> list[Document]:
        """Removes and returns what was stored, on the server or in the dump."""
        documents = list(self.client[DATABASE][OUTPUT].find())
        self.client[DATABASE][OUTPUT].drop()
        for path in (self.dump / DATABASE).glob(f"{OUTPUT}.*"):
            documents += bson.decode_all(path.read_bytes()) if path.suffix == ".bson" else []
            path.unlink()
        return documents


@contextmanager
def running_mongod(folder: Path, access: str = "--auth") -> Iterator[tuple[str, int]]:
    """Gives its address and process id."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["mongod", access, "--bind_ip=127.0.0.1", f"--port={port}", "--nounixsocket", f"--dbpath={folder}/db"]
    with (folder / "mongod.log").open("w") as log, subprocess.Popen(command, stdout=log) as server:
        try:
            yield f"127.0.0.1:{port}", server.pid
        finally:
            server.terminate()


@contextmanager
def open_dataset(root: Path, count: int, size: int, seed: int, log_days: int = 0) -> Iterator[Dataset]:
    """Generates and loads the data, unless an earlier run left it whole in `root`.

    With `log_days`, the events are in the order of their times, over so many days."""
    folder = root / (f"events-{count}x{size}-seed{seed}" + (f"-{log_days}days" if log_days else ""))
    dump, password_file = folder / "dump", folder / "password"
    is_new = not password_file.exists()
    password = secrets.token_hex(16) if is_new else password_file.read_text()
    if is_new:
        print(f"generating and loading {count:,} documents of {size} bytes", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True, mode=0o700)
        (folder / "db").mkdir()
        events.write_dump(
            dump / DATABASE / f"{INPUT}.bson", count, size, seed, days=log_days or events.DAYS, is_log=log_days > 0
        )

    with running_mongod(folder) as (address, pid):
        uri = f"mongodb://{USER}:{password}@{address}/?authSource=admin"
        if is_new:
            with pymongo.MongoClient(address) as first_client:
                first_client.admin.command("createUser", USER, pwd=password, roles=["root"])
            config = folder / "restore.yaml"
            config.write_text(f"uri: {uri}\n")
            subprocess.run(["mongorestore", "--quiet", f"--config={config}", str(dump)], check=True)
        with pymongo.MongoClient(uri) as client:
            client.admin.command("fsync")  # Or a checkpoint of the load would fall in some timed run.
            password_file.write_text(password)
            dataset = Dataset(count, dump, uri, client, pid)
            dataset.take_output()
            yield dataset
