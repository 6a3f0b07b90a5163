"""Shows what the daily count costs an application that writes to the same server.

One client inserts documents one at a time at a steady pace, and never makes up for a turn that it
missed. It runs alone, and then beside each job. Last comes the time that mpig takes to obey Ctrl-C.
"""

from __future__ import annotations

import argparse
import json
import signal
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime

from daily import ONE_CURSOR, SIZES, Answer, Contender, peers, race, servers_answer
from dataset import DATABASE, Dataset, open_dataset
from harness import MPIG, data_folder, new_parser, print_table
from jobs import UNTYPED

WRITTEN = "WrittenCollection"


@dataclass
class Scene:
    job: Contender | None
    latencies: list[float] = field(default_factory=list)
    seconds: float = 0
    server_seconds: float = 0


def keep_busy(data: Dataset, job: Contender | None, answer: Answer, seconds: float) -> None:
    if job is None:
        time.sleep(seconds)
        return
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        race(data, [job], answer, runs=1, warms_up=False)


def play(data: Dataset, scene: Scene, answer: Answer, options: argparse.Namespace) -> None:
    collection = data.client[DATABASE][WRITTEN]
    cpu_before, start = data.server_cpu(), time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(keep_busy, data, scene.job, answer, options.seconds)
        while not job.done():
            time.sleep(-(time.perf_counter() - start) % (1 / options.rate))
            sent = time.perf_counter()
            collection.insert_one({"SourceName": "writer", "RecordDate": datetime.now(UTC), "Note": "x" * 60})
            scene.latencies.append(time.perf_counter() - sent)
        job.result()
    scene.seconds += time.perf_counter() - start
    scene.server_seconds += data.server_cpu() - cpu_before


def row_of(scene: Scene) -> list[str]:
    percentiles = statistics.quantiles(scene.latencies, n=100)
    return [
        scene.job.name if scene.job else "nothing",
        f"{len(scene.latencies) / scene.seconds:,.0f}",
        f"{1000 * percentiles[49]:.2f}",
        f"{1000 * percentiles[98]:.2f}",
        f"{scene.server_seconds / scene.seconds:.2f}",
        f"{scene.job.median:.2f}" if scene.job else "-",
    ]


def mpig(data: Dataset, *options: str) -> list[str]:
    return [MPIG, *options, "--mongo", data.uri, str(UNTYPED.script)]


def time_writer(data: Dataset, options: argparse.Namespace) -> None:
    answer = servers_answer(data, UNTYPED)
    cap = f"-Dmpig.mongo.max_docs_per_second={options.cap}"
    jobs = [
        Contender("mpig", mpig(data)),
        Contender("mpig, one cursor", mpig(data, ONE_CURSOR)),
        Contender(f"mpig, capped at {options.cap:,} a second", mpig(data, cap)),
        next(peer for peer in peers(data, UNTYPED) if peer.name.endswith("$mod")),
    ]
    scenes = [Scene(job) for job in [None, *jobs]]
    for scene in scenes * options.runs:
        play(data, scene, answer, options)
    data.client[DATABASE][WRITTEN].drop()
    header = ["Beside", "Inserts a second", "Median, ms", "p99, ms", "Server's cores", "The job, s"]
    title = f"A writer that aims at {options.rate:,} inserts a second, while {data.count:,} documents are counted"
    print_table(title, header, [row_of(scene) for scene in scenes])


def seconds_to_stop(data: Dataset, command: list[str]) -> float:
    def reads() -> int:
        counters = data.client.admin.command("serverStatus")["opcounters"]
        return int(counters["query"] + counters["getmore"])

    before = reads()
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while reads() == before and process.poll() is None:
            time.sleep(0.001)
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
        if process.wait() != 128 + signal.SIGINT:
            sys.exit("mpig ended before it could be interrupted")
        return time.perf_counter() - start


def time_interruption(data: Dataset, runs: int) -> None:
    slow_search = "-Dmongo.input.query=" + json.dumps({"$expr": {"$in": [-1, {"$range": [0, "$Bytes"]}]}})
    ways = {"in ranges": mpig(data), "one cursor": mpig(data, ONE_CURSOR), "a long search": mpig(data, slow_search)}
    rows = [
        [name, f"{1000 * max(seconds_to_stop(data, command) for _ in range(runs)):.0f}"]
        for name, command in ways.items()
    ]
    print_table("From Ctrl-C to the end of the process", ["Reading", "Slowest, ms"], rows)


def main() -> None:
    parser = new_parser("writer", __doc__)
    parser.add_argument("--rate", type=int, default=1000, help="inserts a second (default: 1000)")
    parser.add_argument("--cap", type=int, default=500_000, help="documents a second (default: 500000)")
    parser.add_argument("--seconds", type=float, default=2, help="beside each job, in each run (default: 2)")
    options = parser.parse_args()
    count, size = SIZES["small"]
    with (
        data_folder(options, "mongod") as folder,
        open_dataset(folder, max(1, round(count * options.scale)), size, options.seed) as data,
    ):
        time_writer(data, options)
        time_interruption(data, options.runs)


if __name__ == "__main__":
    main()
