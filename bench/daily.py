"""Times mpig against MongoDB's own aggregation, as whole processes that run in turn.

Every run's answer is checked against the server's. The parts are:
  daily     the count for each source and day: live, on one cursor, and from a dump
  variants  the same count written in other ways, by hour, and with a sum
  memory    peak memory; with the small documents, also for ten times as many
  startup   a script that reads one line
"""

from __future__ import annotations

import argparse
import json
import statistics
import sys
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dataset import DATABASE, INPUT, Dataset, open_dataset
from harness import CLIENT, MPIG, data_folder, new_parser, print_table, run
from jobs import UNTYPED, VARIANTS, Job

SIZES = {"small": (2_000_000, 130), "large": (500_000, 2048)}  # Documents, and bytes in each.
PARTS = ["daily", "variants", "memory", "startup"]
ONE_CURSOR = "-Dmongo.input.split.create_input_splits=false"
STARTUP_RUNS = 21

Answer = Counter[tuple[tuple[str, Any], ...]]


@dataclass
class Contender:
    name: str
    command: list[str]
    only_fetches: bool = False
    seconds: list[float] = field(default_factory=list)
    server_seconds: list[float] = field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def take_answer(data: Dataset) -> Answer:
    return Counter(tuple(sorted(item for item in row.items() if item[0] != "_id")) for row in data.take_output())


def peers(data: Dataset, job: Job) -> list[Contender]:
    return [
        Contender(f"aggregation by {name}", [CLIENT, data.uri, DATABASE, INPUT, "aggregate", json.dumps(pipeline)])
        for name, pipeline in job.pipelines().items()
    ]


def mpig_live_and_dump(data: Dataset, job: Job) -> list[Contender]:
    return [
        Contender("mpig, live", [MPIG, "--mongo", data.uri, str(job.script)]),
        Contender("mpig, from the dump", [MPIG, "--mongo", str(data.dump), str(job.script)]),
    ]


def servers_answer(data: Dataset, job: Job) -> Answer:
    peer = peers(data, job)[0]
    run(peer.name, peer.command)
    answer = take_answer(data)
    if sum(dict(row)["Total"] * repeats for row, repeats in answer.items()) != data.count:
        sys.exit("the server's counts do not add up to the number of documents")
    return answer


def race(data: Dataset, contenders: list[Contender], answer: Answer, runs: int, warms_up: bool = True) -> None:
    """Runs each in turn, `runs` times, after a round that warms the caches."""
    for is_timed in [False] * warms_up + [True] * runs:
        for contender in contenders:
            cpu_before = data.server_cpu()
            seconds, process = run(contender.name, contender.command)
            if is_timed:
                contender.seconds.append(seconds)
                contender.server_seconds.append(data.server_cpu() - cpu_before)
            if not (int(process.stdout) == data.count if contender.only_fetches else take_answer(data) == answer):
                sys.exit(f"{contender.name} gave a wrong answer")


def print_race(title: str, peer: Contender, contenders: list[Contender]) -> None:
    peer_cpu = statistics.median(peer.server_seconds)
    rows = []
    for each in contenders:
        cpu = statistics.median(each.server_seconds)
        times = [f"{each.median:.3f}", f"{min(each.seconds):.3f}-{max(each.seconds):.3f}"]
        ratios = [f"{peer.median / each.median:.2f}x", f"{cpu:.2f}", f"{cpu / peer_cpu:.0%}" if peer_cpu else "-"]
        rows.append([each.name, *times, *ratios])
    print_table(title, ["", "Median, s", "Range, s", "Speed-up", "Server CPU, s", "Of the peer's"], rows)


def time_job(data: Dataset, job: Job, title: str, runs: int, others: list[Contender]) -> None:
    """The peer is whichever pipeline is fastest in a first, shorter race."""
    answer = servers_answer(data, job)
    candidates = peers(data, job)
    race(data, candidates, answer, runs=min(runs, 2))
    fastest = min(candidates, key=lambda candidate: min(candidate.seconds))
    peer = Contender(f"peer: {fastest.name}", fastest.command)
    contenders = [peer, *mpig_live_and_dump(data, job), *others]
    race(data, contenders, answer, runs)
    print_race(f"{job.script.name}, {title}", peer, contenders)
    print("\nPipelines tried:", ", ".join(f"{each.name} {min(each.seconds):.3f} s" for each in candidates))


def time_daily(data: Dataset, job: Job, title: str, runs: int) -> None:
    find = [CLIENT, data.uri, DATABASE, INPUT, "find", json.dumps({"projection": job.projection()})]
    bare = Contender("a bare projected cursor", find, only_fetches=True)
    single = Contender("mpig, live, one cursor", [MPIG, ONE_CURSOR, "--mongo", data.uri, str(job.script)])
    time_job(data, job, title, runs, [single, bare])
    print(f"On one cursor, mpig takes {single.median / bare.median:.0%} of the bare cursor's time.")


def peak_memory(data: Dataset, job: Job, title: str, runs: int) -> list[str]:
    """A table row of the highest peaks. GNU time measures, since a child of this process starts at our own peak."""
    answer = servers_answer(data, job)
    row = [title]
    for contender in mpig_live_and_dump(data, job):
        kilobytes = []
        for _ in range(runs):
            _, process = run(contender.name, ["/usr/bin/time", "--format=%M", *contender.command])
            kilobytes.append(int(process.stderr.split()[-1]))
            if take_answer(data) != answer:
                sys.exit(f"{contender.name} gave a wrong answer")
        row.append(f"{max(kilobytes) / 1024:.1f}")
    return row


def time_startup(folder: Path) -> None:
    path = folder / "one-line.tsv"
    path.write_text("fig\t3\n")
    script = f"a = LOAD '{path}' AS (k:chararray, v:int); b = FOREACH a GENERATE k, v + 1; DUMP b;"
    results = [run("mpig", [MPIG, "-e", script]) for _ in range(STARTUP_RUNS)]
    if any(process.stdout != "(fig,4)\n" for _, process in results):
        sys.exit("mpig gave a wrong answer")
    print(f"\nStart-up, to read and print one line: {1000 * statistics.median(s for s, _ in results):.1f} ms")


def run_parts(options: argparse.Namespace, folder: Path) -> None:
    daily = replace(UNTYPED, script=options.script)
    memory_rows = []
    for size_name in options.sizes if set(options.parts) != {"startup"} else []:
        count, size = SIZES[size_name]
        count = max(1, round(count * options.scale))
        title = f"{count:,} documents of {size} bytes"
        with open_dataset(folder, count, size, options.seed) as data:
            if "daily" in options.parts:
                time_daily(data, daily, title, options.runs)
            for job in VARIANTS if "variants" in options.parts else []:
                time_job(data, job, title, options.runs, [])
            if "memory" in options.parts:
                memory_rows.append(peak_memory(data, daily, title, options.runs))
        if "memory" in options.parts and size_name == "small":
            with open_dataset(folder, 10 * count, size, options.seed) as data:
                memory_rows.append(peak_memory(data, daily, f"{data.count:,} documents of {size} bytes", options.runs))
    if memory_rows:
        print_table(f"Peak memory, {daily.script.name}", ["", "Live, MB", "From the dump, MB"], memory_rows)
    if "startup" in options.parts:
        time_startup(folder)


def main() -> None:
    parser = new_parser("daily", __doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES), help="2M x 130 B; 500k x 2 KB")
    parser.add_argument(
        "--script",
        type=Path,
        default=UNTYPED.script,
        help="to time as the daily count, with the same input and output as bench/jobs/untyped.pig",
    )
    options = parser.parse_args()
    with data_folder(options, "mongod") as folder:
        run_parts(options, folder)


if __name__ == "__main__":
    main()
