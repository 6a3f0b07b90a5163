"""What every suite of benchmarks needs: options, a folder for data, timing and tables."""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
MPIG, CLIENT = str(BUILD / "mpig"), str(BUILD / "bench-client")
CORES = len(os.sched_getaffinity(0))

Row = list[str]


def mpig(script: str, *options: str) -> list[str]:
    return [MPIG, *options, "-e", script]


def duckdb(sql: str, threads: int | None = None) -> list[str]:
    setting = f"SET threads = {threads}; " if threads else ""
    return ["duckdb", "-no-init", "-bail", "-list", "-noheader", "-c", setting + sql]


def run(name: str, command: list[str]) -> tuple[float, subprocess.CompletedProcess[str]]:
    start = time.perf_counter()
    process = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "TZ": "UTC"}, check=False)
    seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"{name} failed with exit code {process.returncode}:\n{process.stderr}")
    return seconds, process


@dataclass(frozen=True)
class Entrant:
    command: list[str]
    answer: Callable[[str], object] = str  # It is given what was printed.
    prepare: Callable[[], object] = lambda: None


def time_in_turn(entrants: list[Entrant], runs: int) -> tuple[list[float], list[object]]:
    """The median seconds of each, after a round that warms the caches. Then the answers of that round and the last."""
    seconds: list[list[float]] = [[] for _ in entrants]
    answers = []
    for number in range(1 + runs):
        for entrant, times in zip(entrants, seconds):
            entrant.prepare()
            taken, process = run(entrant.command[0], entrant.command)
            times.append(taken)
            if number in (0, runs):
                answers.append(entrant.answer(process.stdout))
    return [statistics.median(times[1:]) for times in seconds], answers


def race(title: str, entrants: list[Entrant], runs: int) -> list[float]:
    """The same, for entrants that must all give one answer."""
    medians, answers = time_in_turn(entrants, runs)
    if not answers[0] or any(answer != answers[0] for answer in answers):
        sys.exit(f"{title}: the answers differ, or are empty")
    return medians


def empty(folder: Path) -> None:
    """Also syncs, so that nobody waits for another's output to reach the disk."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    os.sync()


def speed_up(title: str, ours: float, theirs: float) -> Row:
    return [title, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.2f}x"]


def print_table(title: str, header: Row, rows: list[Row]) -> None:
    print(f"\n{title}\n")
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    for first, *rest in [header, rule, *rows]:
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]), "|", flush=True)


def new_parser(suite: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"bench/run {suite}", description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=5, help="of each contender (default: 5)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the sizes of the data")
    parser.add_argument("--seed", type=int, default=1, help="for the data")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the data here for later runs")
    return parser


@contextmanager
def data_folder(options: argparse.Namespace, *peers: str) -> Iterator[Path]:
    """Also prints what is about to be compared."""
    if options.runs < 1:
        sys.exit("--runs must be at least 1")
    versions = [run(program, [program, "--version"])[1].stdout.splitlines()[0] for program in (MPIG, *peers)]
    print("; ".join([*versions, f"{CORES} cores"]))
    with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
