"""Times mpig's writes to a server, as whole processes that run in turn.

What each run leaves on the server is checked. The parts are:
  incremental  examples/daily_incremental.pig over the last of 100 days, against its run over all
  import       JSON lines to a collection, against mongoimport with as many workers
  upsert       JSON lines merged into a collection by _id, against the same
"""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from datetime import datetime, timezone
from pathlib import Path

import events
from backups import SIZES, export_of, tool
from dataset import DATABASE, INPUT, OUTPUT, Dataset, open_dataset
from harness import BUILD, CORES, Entrant, Row, data_folder, mpig, new_parser, print_table, race, run, speed_up

PARTS = {"incremental": "All days", "import": "mongoimport", "upsert": "mongoimport"}  # With their peers.
LOG_EVENTS, LOG_DAYS = 10_000_000, 100
STORE = f"STORE a INTO 'mongodb://host/{DATABASE}.{OUTPUT}'"


def time_incremental(data: Dataset, runs: int) -> Row:
    """The state is that of a daily job, whose last run came just after the last day had begun."""
    database = data.client[DATABASE]
    database[INPUT].create_index("RecordDate")
    example = (BUILD.parent / "examples" / "daily_incremental.pig").read_text()
    script = example.replace("/logs.events", f"/{DATABASE}.{INPUT}").replace("/logs.", f"/{DATABASE}.")
    command = mpig(script, "--mongo", data.uri)
    last_ms = events.FIRST_DAY_MS + (LOG_DAYS - 1) * events.DAY_MS
    last_day = f"{datetime.fromtimestamp(last_ms / 1000, timezone.utc):%F}"

    def forget_all() -> None:
        database.metrics.drop()
        database.watermarks.drop()

    def forget_last_day() -> None:
        database.metrics.delete_many({"Day": last_day})
        database.watermarks.update_one({}, {"$set": {"Day": last_day}})

    def counts(_: str) -> list[tuple[str, str, int]]:
        found = sorted((row["Day"], row["SourceName"], row["Total"]) for row in database.metrics.find())
        return found if sum(total for _, _, total in found) == data.count else []

    forget_all()
    run("mpig", command)
    title = f"{data.count:,} events over {LOG_DAYS} days"
    entrants = [Entrant(command, counts, forget) for forget in (forget_last_day, forget_all)]
    return speed_up(title, *race(title, entrants, runs))


def time_loading(part: str, data: Dataset, title: str, runs: int) -> Iterator[Row]:
    database = data.client[DATABASE]
    lines = export_of(data, "lines")

    def digest(_: str) -> str:
        return str(database.command("dbHash", collections=[OUTPUT])["collections"][OUTPUT])

    def make_empty() -> None:
        database[OUTPUT].drop()
        database.create_collection(OUTPUT)

    def fill_half() -> None:
        database[INPUT].aggregate([{"$limit": data.count // 2}, {"$set": {"Bytes": 0}}, {"$out": OUTPUT}])

    def count_merged(_: str) -> tuple[int, int]:
        """Not the digest, since an upsert may put a document's fields in another order."""
        (row,) = database[OUTPUT].aggregate([{"$group": {"_id": 0, "n": {"$sum": 1}, "bytes": {"$sum": "$Bytes"}}}])
        return row["n"], row["bytes"]

    def against_mongoimport(case: str, prepare: Callable[[], object], statements: str, *options: str) -> Row:
        ours = mpig(f"a = LOAD '{lines}' USING ExtendedJson(); {statements};", "--mongo", data.uri)
        theirs = tool("mongoimport", data, OUTPUT, f"--file={lines}", f"--numInsertionWorkers={CORES}", *options)
        answer = digest if part == "import" else count_merged
        entrants = [Entrant(command, answer, prepare) for command in (ours, theirs)]
        return speed_up(f"{title}, {case}", *race(case, entrants, runs))

    if part == "import":
        yield against_mongoimport("new collection", database[OUTPUT].drop, STORE)
        yield against_mongoimport("existing one", make_empty, STORE)
        yield against_mongoimport(
            "existing one, unordered", make_empty, f"SET mongo.output.bulk.ordered false; {STORE}"
        )
    else:
        yield against_mongoimport(
            "half of them new", fill_half, f"{STORE} USING MongoStorage('update [_id]')", "--mode=merge"
        )


def time_part(part: str, options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    if part == "incremental":
        with open_dataset(
            folder, max(LOG_DAYS, round(LOG_EVENTS * options.scale)), 130, options.seed, LOG_DAYS
        ) as data:
            yield time_incremental(data, options.runs)
        return
    for count, size in SIZES:
        scale = options.scale / (10 if part == "upsert" else 1)
        with open_dataset(folder, max(10, round(count * scale)), size, options.seed) as data:
            yield from time_loading(part, data, f"{data.count:,} documents of {size} bytes", options.runs)


def main() -> None:
    parser = new_parser("writes", __doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    with data_folder(options, "mongod", "mongoimport") as folder:
        for part in options.parts:
            print_table(part, ["", "mpig, s", f"{PARTS[part]}, s", "Speed-up"], list(time_part(part, options, folder)))


if __name__ == "__main__":
    main()
