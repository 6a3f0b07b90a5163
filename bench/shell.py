"""Times the REPL on a pseudo-terminal, from Ctrl-C or Tab to its answer, and DUMP's formats against DuckDB's.

The silent server is a socket that accepts connections and never replies.
"""

from __future__ import annotations

import os
import random
import socket
import statistics
import subprocess
import time
from pathlib import Path

import pexpect
import pymongo
from dataset import running_mongod
from harness import MPIG, data_folder, new_parser, print_table

ROWS, DOCUMENTS = 1_000_000, 20_000
PROMPT = "mpig> "
LOAD = "rows = LOAD 'rows.tsv' AS (user:chararray, n:long, share:double);"
ENDLESS = "few = LIMIT rows 3000; pairs = CROSS rows, few;"
SLOW_QUERY = """SET mongo.input.query '{"\\$where": "sleep(10000) || true"}';"""


def write_rows(path: Path, count: int, seed: int) -> None:
    rng = random.Random(seed)
    with path.open("w") as file:
        file.writelines(f"user {rng.randrange(count)}\t{i}\t{rng.randrange(10_000) / 100}\n" for i in range(count))


def time_key(folder: Path, typed: str, key: str, answer: str, pause: float) -> float:
    """Milliseconds from the key, which is pressed after the pause, to the answer."""
    env = {**os.environ, "TERM": "dumb", "PAGER": "", "MPIG_HISTORY": ""}
    repl = pexpect.spawn(MPIG, ["--memory", "256M"], cwd=folder, env=env, dimensions=(24, 500), searchwindowsize=100)
    repl.delaybeforesend = None
    repl.expect_exact(PROMPT)
    repl.send(typed)
    repl.expect_exact(pexpect.TIMEOUT, timeout=pause)
    start = time.perf_counter()
    repl.send(key)
    repl.expect_exact(answer)
    milliseconds = (time.perf_counter() - start) * 1000
    repl.close(force=True)
    return milliseconds


def time_keys(folder: Path, host: str, silent_host: str, runs: int) -> None:
    live, silent = (f"a = LOAD 'mongodb://{name}/bench.documents';" for name in (host, silent_host))
    queries = {
        "printing a box": f"{LOAD} {ENDLESS} DUMP pairs",
        "sorting": f"{LOAD} {ENDLESS} s = ORDER pairs BY $0; DUMP s",
        "grouping": f"{LOAD} {ENDLESS} d = DISTINCT pairs; DUMP d",
        "storing": f"{LOAD} {ENDLESS} STORE pairs INTO 'out';",
        "a slow query on the server": f"{live} {SLOW_QUERY} DUMP a",
        "a silent server": f"{silent} DUMP a",
    }
    completions = {
        "a declared field": f"{LOAD}\rb = FILTER rows BY sh",
        "a collection": f"a = LOAD 'mongodb://{host}/bench.",
        "a sampled field": f"{live}\rb = FILTER a BY seri",
        "a field on a silent server": f"{silent}\rb = FILTER a BY seri",
    }
    trials = {f"Ctrl-C: {name}": (typed + "\r", "\x03", PROMPT, 0.4) for name, typed in queries.items()}
    trials |= {f"Tab: {name}": (typed, "\t~", "~", 0.05) for name, typed in completions.items()}
    rows = []
    for name, trial in trials.items():
        times = [time_key(folder, *trial) for _ in range(runs)]
        rows.append([name, f"{statistics.median(times):.0f}", f"{max(times):.0f}"])
    print_table("From the key to the answer, in ms", ["Key", "Median", "Worst"], rows)


def time_output(command: list[str], folder: Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def time_formats(folder: Path, count: int, runs: int) -> None:
    query = "FROM read_csv('rows.tsv', delim='\t', columns={user: 'VARCHAR', n: 'BIGINT', share: 'DOUBLE'})"
    rows = []
    for name, mode in {"box": "box", "csv": "csv", "json": "jsonlines"}.items():
        commands = [[MPIG, "--format", name, "-e", LOAD + "DUMP rows"], ["duckdb", "-c", f".mode {mode}", "-c", query]]
        times = [[time_output(command, folder) for command in commands] for _ in range(runs)]
        own, peer = map(statistics.median, zip(*times))
        rows.append([name, f"{own:.2f}", f"{peer:.2f}", f"{peer / own:.1f}x"])
    print_table(f"Printing {count:,} rows, in seconds", ["Format", "mpig", "DuckDB", "Ratio"], rows)


def main() -> None:
    options = new_parser("shell", __doc__).parse_args()
    count = int(ROWS * options.scale)
    with data_folder(options, "duckdb") as folder, socket.create_server(("127.0.0.1", 0)) as silent:
        write_rows(folder / "rows.tsv", count, options.seed)
        (folder / "db").mkdir(exist_ok=True)
        with running_mongod(folder, "--noauth") as (host, _):
            client: pymongo.MongoClient = pymongo.MongoClient(host)
            client.bench.documents.drop()
            client.bench.documents.insert_many({"serial": i} for i in range(DOCUMENTS))
            client.close()
            time_keys(folder, host, f"127.0.0.1:{silent.getsockname()[1]}", options.runs)
        time_formats(folder, count, options.runs)


if __name__ == "__main__":
    main()
