"""Times --profile on tweet-like documents, from a dump and live, against npm's mongodb-schema on the whole collection.

Each is a whole process. They must agree on how often each field occurs.
"""

from __future__ import annotations

import json
import shutil
import statistics
import sys
from pathlib import Path

import pymongo
import tweets
from dataset import running_mongod
from harness import MPIG, data_folder, new_parser, print_table, run

COUNT = 120_000
DATABASE, COLLECTION = "twitter", "tweets"
PEER = "mongodb-schema, live"


def field_counts(name: str, printed: str) -> dict[str, int]:
    """By paths as the peer writes them, which do not show arrays."""
    if name == PEER:
        return dict(json.loads(printed))
    rows = map(json.loads, printed.splitlines())
    return {row["path"].replace("[]", ""): row["count"] for row in rows if not row["path"].endswith("[]")}


def race(commands: dict[str, list[str]], runs: int) -> dict[str, float]:
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    answers = [field_counts(name, run(name, commands[name])[1].stdout) for name in commands if name != PEER]  # Warms.
    for _ in range(runs):
        for name, command in commands.items():
            taken, process = run(name, command)
            seconds[name].append(taken)
            if field_counts(name, process.stdout) != answers[0]:
                sys.exit(f"{name}: the counts differ")
    return {name: statistics.median(times) for name, times in seconds.items()}


def time_profiles(folder: Path, count: int, seed: int, runs: int) -> dict[str, float]:
    dump, is_loaded = folder / "dump" / DATABASE / f"{COLLECTION}.bson", folder / "loaded"
    if not is_loaded.exists():
        print(f"generating and loading {count:,} tweets", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "db").mkdir(parents=True)
        tweets.write_dump(dump, count, seed)
    with running_mongod(folder, "--noauth") as (address, _):
        uri = f"mongodb://{address}"
        if not is_loaded.exists():
            run("mongorestore", ["mongorestore", "--quiet", f"--uri={uri}", str(folder / "dump")])
            with pymongo.MongoClient(uri) as client:
                client.admin.command("fsync")
            is_loaded.touch()
        profile = [MPIG, "--format", "json", "--profile"]
        commands = {
            "mpig, dump": [*profile, str(dump)],
            "mpig, live": [*profile, f"{uri}/{DATABASE}.{COLLECTION}"],
            PEER: ["node", str(Path(__file__).with_name("mongodb_schema.js")), uri, DATABASE, COLLECTION],
        }
        return race(commands, runs)


def main() -> None:
    options = new_parser("profiles", __doc__).parse_args()
    count = max(100, round(COUNT * options.scale))
    with data_folder(options, "mongod", "node") as folder:
        seconds = time_profiles(folder / f"tweets-{count}-seed{options.seed}", count, options.seed, options.runs)
    rows = [[name, f"{taken:.3f}", f"{seconds[PEER] / taken:.1f}x"] for name, taken in seconds.items()]
    print_table(f"{count:,} tweets", ["", "Seconds", "Speed-up"], rows)


if __name__ == "__main__":
    main()
