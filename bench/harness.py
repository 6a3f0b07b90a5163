"""What every suite of benchmarks needs: options, a folder for data, timing and tables."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
MPIG, CLIENT = str(BUILD / "mpig"), str(BUILD / "bench-client")


def run(name: str, command: list[str]) -> tuple[float, subprocess.CompletedProcess[str]]:
    start = time.perf_counter()
    process = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "TZ": "UTC"}, check=False)
    seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"{name} failed with exit code {process.returncode}:\n{process.stderr}")
    return seconds, process


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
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
    print("; ".join([*versions, f"{len(os.sched_getaffinity(0))} cores"]))
    with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
