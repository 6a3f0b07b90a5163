"""Times mpig against itself as threads, rows and memory change. The parts are:
threads   one thread against all, on 10 million rows
growth    the time per row at 10 million rows and at 100 million
spilling  5 GB with the default budget and under --memory 256M; the answers are compared
dump      the peak memory of the daily count on dumps of 2 and of 100 million documents
"""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import bson
import events
from dataset import DATABASE, INPUT, OUTPUT
from harness import MPIG, data_folder, new_parser, print_table, run
from jobs import UNTYPED
from workload import Query, read_workload

ROWS, ROWS_IN_5_GB, DOCUMENTS, DUMP_COPIES = 10_000_000, 46_000_000, 2_000_000, 50
BUDGET_MB = 256
SAMPLE = ["group_few", "group_many_texts", "distinct", "join_large_to_large", "order_numbers", "rank", "regex"]

SUMMARY = f"result = FOREACH (GROUP r ALL) GENERATE {', '.join(f'MAX(r.${i})' for i in range(13))};"
HOLDING_EVERYTHING = {
    "ORDER": "result = ORDER events BY millis;",
    "RANK": "result = RANK events BY price DESC;",
    "DISTINCT": "result = DISTINCT events;",
    "GROUP with bags": "result = GROUP events BY visitor;",
    "GROUP with aggregates": "result = FOREACH (GROUP events BY url) GENERATE group, COUNT(events), MAX(events.seen);",
    "JOIN": f"b = FOREACH events GENERATE id + 1 AS k, url; r = JOIN events BY id, b BY k; {SUMMARY}",
    "JOIN, half the rows on one key": "b = FOREACH events GENERATE (id % 2 == 0 ? 1L : id) AS k, url;"
    f"r = JOIN events BY id, b BY k; {SUMMARY}",
    "One sorted bag": "result = FOREACH (GROUP events ALL) { s = ORDER events BY price; GENERATE FLATTEN(s.id); };",
}


@dataclass
class Measure:
    seconds: float
    megabytes: float
    checksum: str


def measure(arguments: list[str], runs: int, sink: str = "> /dev/null") -> Measure:
    """The median time and the highest peak. No disk is timed, and by default no reader takes a core."""
    command = f"set -o pipefail; {shlex.join(['/usr/bin/time', '--format=%M', MPIG, *arguments])} {sink}"
    results = [run("mpig", ["bash", "-c", command]) for _ in range(runs)]
    peak = max(int(process.stderr.split()[-1]) for _, process in results)
    return Measure(statistics.median(seconds for seconds, _ in results), peak / 1024, results[0][1].stdout)


def script(query: Query, folder: Path, rows: int, seed: int) -> list[str]:
    data = folder / f"web-{rows}-seed{seed}"
    data.mkdir(exist_ok=True)
    for table in query.tables:
        table.generate(data, rows, seed)
        table.warm(data)
    loads = "".join(table.pig(data) for table in query.tables)
    return ["--tmp", str(folder), "-e", f"{loads}{query.sections['pig']} STORE result INTO '-';"]


def scaled(count: int, options: argparse.Namespace) -> int:
    return max(10_000, round(count * float(options.scale)))


def sample() -> list[Query]:
    return [query for query in read_workload("web") if query.name in SAMPLE]


def time_threads(folder: Path, options: argparse.Namespace) -> None:
    rows, cores, lines = scaled(ROWS, options), len(os.sched_getaffinity(0)), []
    for query in sample():
        arguments = script(query, folder, rows, options.seed)
        one, every = (measure(["--threads", str(n), *arguments], options.runs).seconds for n in (1, cores))
        lines.append([query.name, f"{one:.3f}", f"{every:.3f}", f"{one / every:.2f}x"])
    print_table(f"Threads, {rows:,} rows", ["", "1 thread, s", f"{cores} threads, s", "Speed-up"], lines)


def time_growth(folder: Path, options: argparse.Namespace) -> None:
    sizes, lines = [scaled(ROWS, options), 10 * scaled(ROWS, options)], []
    for query in sample():
        few, many = (1e9 * measure(script(query, folder, n, options.seed), options.runs).seconds / n for n in sizes)
        lines.append([query.name, f"{few:.0f}", f"{many:.0f}", f"{many / few:.2f}x"])
    print_table("Time per row", ["", *(f"{n:,} rows, ns" for n in sizes), "Growth"], lines)


def time_spilling(folder: Path, options: argparse.Namespace) -> None:
    rows, tables, lines = scaled(ROWS_IN_5_GB, options), sample()[0].tables, []
    for name, pig in HOLDING_EVERYTHING.items():
        arguments = script(Query(name, False, {"pig": pig}, tables), folder, rows, options.seed)
        limits: list[list[str]] = [[], ["--memory", f"{BUDGET_MB}M"]]
        free, bound = (measure([*limit, *arguments], options.runs, "| cksum") for limit in limits)
        if free.checksum != bound.checksum:
            sys.exit(f"the answers to {name} differ")
        times = [f"{free.seconds:.2f}", f"{bound.seconds:.2f}", f"{bound.seconds / free.seconds:.2f}x"]
        lines.append([name, *times, f"{free.megabytes:.0f}", f"{bound.megabytes:.0f}"])
    header = ["", "By default, s", "Spilling, s", "Ratio", "Peak by default, MB", "Peak spilling, MB"]
    print_table(f"--memory {BUDGET_MB}M, {rows:,} rows", header, lines)


def time_dump(folder: Path, options: argparse.Namespace) -> None:
    count, dump, lines = scaled(DOCUMENTS, options), folder / "huge-dump", []
    path, output = (dump / DATABASE / f"{name}.bson" for name in (INPUT, OUTPUT))
    shutil.rmtree(dump, ignore_errors=True)
    events.write_dump(path, count, 130, options.seed)
    documents = path.read_bytes()
    for copies in (1, DUMP_COPIES):
        with path.open("ab") as file:
            file.writelines([documents] * (copies - 1))
        result = measure(["--mongo", str(dump), str(UNTYPED.script)], 1)
        if sum(row["Total"] for row in bson.decode_all(output.read_bytes())) != copies * count:
            sys.exit("the counts do not add up to the number of documents")
        for stored in output.parent.glob(f"{OUTPUT}.*"):
            stored.unlink()
        size = f"{path.stat().st_size / 1e9:.2f}"
        lines.append([f"{copies * count:,} documents", size, f"{result.seconds:.2f}", f"{result.megabytes:.1f}"])
    shutil.rmtree(dump)
    print_table("The daily count from a dump", ["", "Size, GB", "Time, s", "Peak memory, MB"], lines)


PARTS = {"threads": time_threads, "growth": time_growth, "spilling": time_spilling, "dump": time_dump}


def main() -> None:
    parser = new_parser("scaling", __doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    with data_folder(options) as folder:
        for part in options.parts:
            PARTS[part](folder, options)


if __name__ == "__main__":
    main()
