"""Times mpig on documents against MongoDB's tools, as whole processes that run in turn.

Their outputs are compared. The parts are:
  export  a collection to JSON lines, against mongoexport
  dump    a dump to canonical JSON lines, against bsondump
  forms   a count from each form of backup, against the same from the server
"""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dataset import DATABASE, INPUT, Dataset, open_dataset
from harness import Entrant, Row, data_folder, duckdb, empty, mpig, new_parser, print_table, race, run, speed_up

PARTS = ["export", "dump", "forms"]
SIZES = [(500_000, 130), (50_000, 2048)]  # Documents, and bytes in each.
ORDERS = 100_000
EVENTS = f"LOAD 'mongodb://host/{DATABASE}.{INPUT}'"

ORDERS_SQL = """SELECT i AS id, {name: 'customer ' || hash(i, 1) % 100000, town: 'town ' || hash(i, 2) % 500} AS buyer,
    [{sku: 'sku-' || hash(i, j, 3) % 1000, count: (1 + hash(i, j, 4) % 9)::INT, cents: (hash(i, j, 5) % 9999)::INT,
      weight: hash(i, j, 6) % 9999 / 100} FOR j IN range((hash(i, 7) % 7)::INT)] AS items,
    ['gift', 'urgent', 'fragile'][1:(hash(i, 8) % 4)::INT] AS tags"""


@dataclass(frozen=True)
class Bench:
    out: Path
    runs: int

    def race(self, title: str, ours: list[str], theirs: list[str], answer: Callable[[str], object]) -> Row:
        entrants = [Entrant(command, answer, lambda: empty(self.out)) for command in (ours, theirs)]
        return speed_up(title, *race(title, entrants, self.runs))

    def take_json(self, _: str) -> list[int]:
        """A hash of each document that was written, whichever way its dates and doubles are spelled."""

        def plain(value: dict[str, Any]) -> object:
            if isinstance(value.get("$date"), str):
                seconds, _, fraction = value["$date"].rstrip("Z").partition(".")
                return seconds, fraction.rstrip("0")
            return float(value["$numberDouble"]) if "$numberDouble" in value else value

        (path,) = self.out.rglob("*.json")
        with path.open(encoding="utf-8") as lines:
            return sorted(hash(repr(json.loads(line, object_hook=plain))) for line in lines)

    def dump_to_json(self, title: str, dump: Path) -> Row:
        ours = mpig(f"a = LOAD '{dump}'; STORE a INTO '{self.out}/a' USING ExtendedJson('canonical');")
        return self.race(
            title, ours, ["bsondump", "--quiet", f"--outFile={self.out}/a.json", str(dump)], self.take_json
        )


def tool(name: str, data: Dataset, collection: str, *options: str) -> list[str]:
    return [name, "--quiet", f"--uri={data.uri}", f"--db={DATABASE}", f"--collection={collection}", *options]


def made(path: Path, command: list[str]) -> Path:
    """Runs the command that writes `path`, unless an earlier run has."""
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        run(command[0], command)
    return path


def export_of(data: Dataset, name: str, *options: str) -> Path:
    path = data.dump.parent / name / f"{INPUT}.json"
    return made(path, tool("mongoexport", data, INPUT, f"--out={path}", *options))


def archive_of(data: Dataset, name: str, *options: str) -> Path:
    path = data.dump.parent / name
    return made(path, tool("mongodump", data, INPUT, f"--archive={path}", *options))


def sorted_lines(printed: str) -> list[str]:
    return sorted(printed.splitlines())


def time_forms(bench: Bench, data: Dataset, title: str) -> Iterator[Row]:
    script = f"""a = {EVENTS} AS (SourceName:chararray, Bytes:int);
                 b = FOREACH (GROUP a BY SourceName) GENERATE group, SUM(a.Bytes); DUMP b;"""
    for form, target in {
        "dump folder": data.dump,
        "archive": archive_of(data, "plain.archive"),
        "gzipped archive": archive_of(data, "gzipped.archive", "--gzip"),
        "export": export_of(data, "lines"),
        "export, pretty array": export_of(data, "array", "--jsonArray", "--pretty"),
    }.items():
        ours, live = mpig(script, "--mongo", str(target)), mpig(script, "--mongo", data.uri)
        yield bench.race(f"{title}: {form}", ours, live, sorted_lines)


def time_events(part: str, bench: Bench, data: Dataset, title: str) -> Iterator[Row]:
    if part == "export":
        ours = mpig(f"a = {EVENTS}; STORE a INTO '{bench.out}/a' USING JsonStorage();", "--mongo", data.uri)
        yield bench.race(title, ours, tool("mongoexport", data, INPUT, f"--out={bench.out}/a.json"), bench.take_json)
    elif part == "dump":
        yield bench.dump_to_json(title, data.dump / DATABASE / f"{INPUT}.bson")
    else:
        yield from time_forms(bench, data, title)


def orders_file(folder: Path, count: int, seed: int) -> Path:
    path = folder / f"orders-{count}-seed{seed}.json"
    return made(
        path, duckdb(f"COPY ({ORDERS_SQL} FROM range({seed * count}, {(seed + 1) * count}) AS t(i)) TO '{path}'")
    )


def main() -> None:
    parser = new_parser("backups", __doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    peers = dict(zip(PARTS, ["mongoexport", "bsondump", "mpig, live"]))
    tables: dict[str, list[Row]] = {part: [] for part in options.parts}
    with data_folder(options, "mongod", "mongoexport", "duckdb") as folder:
        bench = Bench(folder / "out", options.runs)
        for count, size in SIZES:
            with open_dataset(folder, max(10, round(count * options.scale)), size, options.seed) as data:
                for part in tables:
                    tables[part] += time_events(part, bench, data, f"{data.count:,} documents of {size} bytes")
        count = max(100, round(ORDERS * options.scale))
        if "dump" in tables:
            dump = folder / f"orders-{count}-seed{options.seed}.bson"
            orders = orders_file(folder, count, options.seed)
            made(dump, mpig(f"a = LOAD '{orders}' USING ExtendedJson(); STORE a INTO '{dump}';"))
            tables["dump"].append(bench.dump_to_json(f"{count:,} nested orders", dump / "part-m-00000.bson"))
        shutil.rmtree(bench.out)
    for part, rows in tables.items():
        print_table(part, ["", "mpig, s", f"{peers[part]}, s", "Speed-up"], rows)


if __name__ == "__main__":
    main()
