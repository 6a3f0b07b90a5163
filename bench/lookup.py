"""Times examples/find_clicks.pig against scans of the same 1 GB, as whole processes that run in turn.

The files are a month of clicks, a file for each day, and the index is in a MongoDB server. The scans
filter on one city of 20,000. All are run on the disk, and mpig's over HTTP on this machine too.
With --cold, the files leave the page cache before each run.
"""

from __future__ import annotations

import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pymongo
from dataset import running_mongod
from harness import BUILD, MPIG, Entrant, data_folder, duckdb, mpig, new_parser, print_table, race, run

ROWS, DAYS, CITIES = 10_000_000, 30, 20_000
CITY = "City 1234"
EXAMPLES = BUILD.parent / "examples"
FIELDS = ["time", "user", "url", "city", "state", "country"]


class RangeHandler(BaseHTTPRequestHandler):
    """Serves ranges of the files below `root`."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    root: Path

    def do_GET(self) -> None:
        path = (self.root / self.path.lstrip("/")).resolve()
        if self.root not in path.parents:
            self.send_error(404)
            return
        status = path.stat()
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        length = min(last + 1, status.st_size) - first
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{first + length - 1}/{status.st_size}")
        self.send_header("Content-Length", str(length))
        self.send_header("Last-Modified", self.date_time_string(int(status.st_mtime)))
        self.end_headers()
        with path.open("rb") as file:
            self.connection.sendfile(file, first, length)

    def log_message(self, *_: object) -> None:
        pass


def generate(clicks: Path, rows: int, seed: int) -> list[Path]:
    files = [clicks / f"year=2012/month=3/day={day}/clicks.tsv" for day in range(1, DAYS + 1)]
    for day, path in enumerate(files):
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            count = rows // DAYS
            sql = f"""COPY (SELECT strftime(TIMESTAMP '2012-03-01' + to_microseconds(i * {86400 * 10**6 // count}),
                                            '%Y-%m-%dT%H:%M:%S.%f'),
                                   'user' || r % 999983, '/shop/item/' || md5(r::VARCHAR),
                                   'City ' || r % {CITIES}, 'State ' || r % 50, 'Land ' || r % 10
                            FROM (SELECT i, hash(i + {seed * 10**12}) AS r
                                  FROM range({day * count}, {(day + 1) * count}) AS numbers(i)))
                      TO '{path}' (delim '\t', header false)"""
            run("DuckDB", duckdb(sql))
    return files


def pig_scan(location: str) -> list[str]:
    schema = ", ".join(f"{name}:chararray" for name in FIELDS)
    return mpig(f"DUMP (ORDER (FILTER (LOAD '{location}' AS ({schema})) BY city == '{CITY}') BY time, user);")


def sql_scan(clicks: Path) -> list[str]:
    columns = ", ".join(f"{name}: 'VARCHAR'" for name in FIELDS)
    sql = f"""SELECT '(' || concat_ws(',', {", ".join(f"t.{name}" for name in FIELDS)}) || ')'
              FROM read_csv('{clicks}/**/*.tsv', delim = '\t', quote = '', escape = '', header = false,
                            auto_detect = false, hive_partitioning = false, columns = {{{columns}}}) AS t
              WHERE city = '{CITY}' ORDER BY t.time, t.user"""
    return duckdb(sql)


def evict(files: list[Path]) -> None:
    for path in files:
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def main() -> None:
    parser = new_parser("lookup", __doc__)
    parser.add_argument("--cold", action="store_true")
    options = parser.parse_args()
    os.environ["no_proxy"] = "*"
    with data_folder(options, "duckdb") as root:
        rows = max(DAYS, round(ROWS * options.scale))
        folder = root / f"clicks-{rows}-{options.seed}"
        clicks = RangeHandler.root = folder / "clicks"
        files = generate(clicks, rows, options.seed)
        (folder / "db").mkdir(exist_ok=True)
        ThreadingHTTPServer.request_queue_size = 128
        with (
            running_mongod(folder, "--noauth") as (host, _),
            ThreadingHTTPServer(("127.0.0.1", 0), RangeHandler) as web,
        ):
            threading.Thread(target=web.serve_forever, daemon=True).start()
            url, on_server = f"http://127.0.0.1:{web.server_port}", [MPIG, "--mongo", f"mongodb://{host}/"]
            pymongo.MongoClient(host).admin.command("ping")
            if not (folder / "indexed").exists():
                pymongo.MongoClient(host).admin.command("createUser", "bench", pwd="bench", roles=["readAnyDatabase"])
                taken, _ = run("mpig", [*on_server, "-p", f"CLICKS={clicks}", str(EXAMPLES / "index_clicks.pig")])
                print(f"The index took {taken:.1f} s to build")
                (folder / "indexed").touch()
            lookup = [*on_server, "-p", f"CITY={CITY}", str(EXAMPLES / "find_clicks.pig")]
            commands = {
                "lookup": lookup,
                "lookup, logging in": [*lookup, "--mongo", f"mongodb://bench:bench@{host}/"],
                "mpig's scan": pig_scan(str(clicks)),
                "DuckDB's scan": sql_scan(clicks),
                "lookup over HTTP": [*lookup, "--remap", f"{clicks}={url}"],
                "mpig's scan over HTTP": pig_scan(",".join(f"{url}/{path.relative_to(clicks)}" for path in files)),
            }
            entrants = [
                Entrant(each, prepare=lambda: evict(files if options.cold else [])) for each in commands.values()
            ]
            medians = dict(zip(commands, race(CITY, entrants, options.runs)))
            web.shutdown()
        table = [
            [name, f"{taken:.3f}", f"{taken / medians['lookup over HTTP' if 'HTTP' in name else 'lookup']:.1f}x"]
            for name, taken in medians.items()
        ]
        size = sum(path.stat().st_size for path in files)
        print_table(f"one city of {rows:,} clicks, {size / 1e6:,.0f} MB", ["", "Median, s", "Of the lookup's"], table)


if __name__ == "__main__":
    main()
