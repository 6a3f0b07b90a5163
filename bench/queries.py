"""Times mpig against the DuckDB shell on the queries in bench/workloads, as whole processes that run in turn.

Both read the same text files with the same threads and write their result to a file. The results are compared.
"""

from __future__ import annotations

import argparse
import re
import resource
import shutil
import statistics
import sys
from pathlib import Path

from harness import MPIG, data_folder, duckdb, new_parser, print_table, run
from workload import Query, read_workload

WORKLOADS = ["web", "tpch", "sensors", "films"]
SIZES = {"small": 10_000, "large": 10_000_000}
SMALL_RUNS_FACTOR = 3  # Short runs are noisier.


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_command(command: list[str], out: Path) -> tuple[float, float]:
    """Wall and CPU seconds."""
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    cpu_before = children_cpu()
    return run(command[0], command)[0], children_cpu() - cpu_before


def race(query: Query, data: Path, runs: int) -> list[float]:
    """The median wall and CPU seconds of DuckDB, then of mpig."""
    theirs, ours, script = data / "duckdb-out", data / "mpig-out", data / f"{query.name}.pig"
    script.write_text(query.pig(data, ours))
    for table in query.tables:
        table.warm(data)
    commands = [(duckdb(query.sql(data, theirs)), theirs), ([MPIG, str(script)], ours)]
    rounds = [[seconds for each in commands for seconds in time_command(*each)] for _ in range(runs)]
    if not query.answers_agree(data, theirs, ours):
        sys.exit(f"the answers to {query.name} differ")
    return [statistics.median(column) for column in zip(*rounds)]


def time_workload(name: str, rows: int, runs: int, folder: Path, options: argparse.Namespace) -> None:
    queries = [query for query in read_workload(name) if re.search(options.only, query.name)]
    data = folder / f"{name}-{rows}-seed{options.seed}"
    data.mkdir(exist_ok=True)
    for table in (table for query in queries for table in query.tables):
        table.generate(data, rows, options.seed)
    lines, ratios = [], []
    for query in queries:
        theirs, their_cpu, ours, our_cpu = race(query, data, runs)
        ratios.append(theirs / ours)
        lines.append([query.name, f"{theirs:.3f}", f"{ours:.3f}", f"{ratios[-1]:.2f}x", f"{their_cpu / our_cpu:.2f}x"])
    if lines:
        lines.append(["Geometric mean", "", "", f"{statistics.geometric_mean(ratios):.2f}x", ""])
        print_table(f"{name}, {rows:,} rows", ["", "DuckDB, s", "mpig, s", "Speed-up", "In CPU time"], lines)


def main() -> None:
    parser = new_parser("queries", __doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES), help="10,000 and 10 million rows")
    parser.add_argument("--only", default="", metavar="REGEX", help="the queries to run")
    options = parser.parse_args()
    with data_folder(options, "duckdb") as folder:
        for name in options.workloads:
            for size in options.sizes:
                rows = max(SIZES["small"], round(SIZES[size] * options.scale))
                runs = options.runs * (SMALL_RUNS_FACTOR if size == "small" else 1)
                time_workload(name, rows, runs, folder, options)


if __name__ == "__main__":
    main()
