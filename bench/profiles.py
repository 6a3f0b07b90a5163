"""Times --profile on tweet-like documents, from a dump and live, against npm's mongodb-schema on the whole collection.

Each is a whole process. They must agree on how often each field occurs.
"""

from __future__ import annotations

import json
import shutil
import sys
from pathlib import Path

import pymongo
import tweets
from dataset import running_mongod
from harness import MPIG, Entrant, data_folder, new_parser, print_table, race, run

COUNT = 120_000
DATABASE, COLLECTION = "twitter", "tweets"
PEER = "mongodb-schema, live"


def field_counts(printed: str) -> dict[str, int]:
    """By paths as the peer writes them, which do not show arrays."""
    rows = map(json.loads, printed.splitlines())
    return {row["path"].replace("[]", ""): row["count"] for row in rows if not row["path"].endswith("[]")}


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
        peer = ["node", str(Path(__file__).with_name("mongodb_schema.js")), uri, DATABASE, COLLECTION]
        entrants = {
            "mpig, dump": Entrant([*profile, str(dump)], field_counts),
            "mpig, live": Entrant([*profile, f"{uri}/{DATABASE}.{COLLECTION}"], field_counts),
            PEER: Entrant(peer, lambda printed: dict(json.loads(printed))),
        }
        return dict(zip(entrants, race("the counts of fields", list(entrants.values()), runs)))


def main() -> None:
    options = new_parser("profiles", __doc__).parse_args()
    count = max(100, round(COUNT * options.scale))
    with data_folder(options, "mongod", "node") as folder:
        seconds = time_profiles(folder / f"tweets-{count}-seed{options.seed}", count, options.seed, options.runs)
    rows = [[name, f"{taken:.3f}", f"{seconds[PEER] / taken:.1f}x"] for name, taken in seconds.items()]
    print_table(f"{count:,} tweets", ["", "Seconds", "Speed-up"], rows)


if __name__ == "__main__":
    main()
