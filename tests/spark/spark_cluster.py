"""A standalone Spark cluster on loopback: a master, two workers with a core each, and one application.

The tests use it, and so does bench/cluster.py.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

LOOPBACK = "127.0.0.1"
WORKER_COUNT = 2
STARTING_LIMIT_S = 180
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"  # For a JVM that handles no rows.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + STARTING_LIMIT_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)


def descendants(pid: int) -> list[int]:
    """The process and all below it, parents first."""
    children = []
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            children += path.read_text().split()
    return [pid, *(below for child in children for below in descendants(int(child)))]


def kill_tree(process: subprocess.Popen[bytes]) -> None:
    for pid in descendants(process.pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.wait()


class Cluster:
    """`prefix` is a conda prefix with pyspark and Java. All that Spark writes goes in `folder`."""

    def __init__(self, prefix: Path, folder: Path) -> None:
        self.folder = folder
        self.log_folder = folder / "logs"
        self.log_folder.mkdir(parents=True)
        self.home = next(prefix.glob("lib/python3*/site-packages/pyspark")).resolve()
        self.variables = {
            "JAVA_HOME": str(prefix / "lib/jvm"),
            "PYSPARK_PYTHON": str(prefix / "bin/python"),
            "SPARK_HOME": str(self.home),
            "SPARK_CONF_DIR": str(folder),
            "SPARK_LOCAL_IP": LOOPBACK,
            "SPARK_LOCAL_DIRS": str(folder / "local"),
            "SPARK_SCALA_VERSION": "2.13",
            "SPARK_DAEMON_JAVA_OPTS": f"{QUICK_JVM} -Dspark.master.rest.enabled=false",
        }
        port, self.master_ui_port, self.ui_port = free_ports(3)
        self.url = f"spark://{LOOPBACK}:{port}"
        self.socket = folder / "application"
        self.options = ["-x", "spark", "--attach", str(self.socket)]
        self.server: subprocess.Popen[bytes] | None = None
        self.workers: list[subprocess.Popen[bytes]] = []
        self.started_count = 0
        self.master = self.start_daemon("master.Master", "--port", port, "--webui-port", self.master_ui_port)

    def start(self, name: str, command: Sequence[object]) -> subprocess.Popen[bytes]:
        self.started_count += 1
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("MPIG_", "SPARK_"))}
        with (self.log_folder / f"{self.started_count}-{name}.log").open("wb") as log:
            return subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=kept | self.variables,
            )

    def start_daemon(self, kind: str, *arguments: object) -> subprocess.Popen[bytes]:
        command = [self.home / "bin/spark-class", f"org.apache.spark.deploy.{kind}", "--host", LOOPBACK]
        return self.start(kind.partition(".")[0], [*command, *arguments])

    def read_json(self, port: int, path: str) -> Any:
        try:
            with DIRECT.open(f"http://{LOOPBACK}:{port}/{path}") as reply:
                return json.load(reply)
        except (OSError, ValueError):
            return {}

    def live_workers(self) -> int:
        return int(self.read_json(self.master_ui_port, "json/").get("aliveworkers", -1))

    def start_worker(self) -> None:
        """It does not wait for the worker."""
        wait_until(lambda: self.live_workers() >= 0, "Spark's master")
        size = ["--cores", 1, "--memory", "4g", "--webui-port", free_ports(1)[0]]
        work = self.log_folder / f"work-{self.started_count}"  # An executor's log is there.
        self.workers.append(self.start_daemon("worker.Worker", *size, "--work-dir", work, self.url))

    def start_workers(self) -> None:
        while len(self.workers) < WORKER_COUNT:
            self.start_worker()
        wait_until(lambda: self.live_workers() == WORKER_COUNT, "Spark's workers")

    def kill_worker(self, having: int | None = None) -> None:
        """As if its machine had failed: the oldest, or the one with the process `having` below it."""
        worker = next(worker for worker in self.workers if having in (None, *descendants(worker.pid)))
        self.workers.remove(worker)
        kill_tree(worker)

    def settings(self) -> dict[str, object]:
        return {"spark.master": self.url, "spark.driver.host": LOOPBACK, "spark.driver.bindAddress": LOOPBACK}

    def serve(self, mpig: Path, settings: dict[str, object]) -> None:
        """Starts the application that `options` attach to."""
        own = {"spark.ui.port": self.ui_port, "mpig.spark.log": self.log_folder / "driver.log"}
        options = [f"-D{key}={value}" for key, value in (self.settings() | own | settings).items()]
        self.server = self.start("mpig", [mpig, "-x", "spark", "--tmp", self.folder, "--serve", self.socket, *options])

    def application(self, path: str) -> Any:
        """From the application's UI."""
        applications = self.read_json(self.ui_port, "api/v1/applications")
        return applications and self.read_json(self.ui_port, f"api/v1/applications/{applications[0]['id']}/{path}")

    def await_executors(self) -> None:
        def are_ready() -> bool:
            if self.server and self.server.poll() is not None:
                raise RuntimeError("".join(path.read_text() for path in self.log_folder.glob("*-mpig.log")))
            return len(self.application("executors")) == 1 + len(self.workers)

        wait_until(are_ready, "Spark's executors")

    def stop_serving(self) -> None:
        if self.server:
            self.server.terminate()
            self.server.wait()
        self.server = None

    def stop(self) -> None:
        self.stop_serving()
        for process in *self.workers, self.master:
            kill_tree(process)
