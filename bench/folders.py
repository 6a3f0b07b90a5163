"""Times mpig against the DuckDB shell on 10,000 small files in year=/month=/day= folders.

Both are given the schema and the same threads, run in turn as whole processes, and must agree.
"""

from __future__ import annotations

import random
import sys
from pathlib import Path

from files import Bench
from harness import CORES, data_folder, new_parser, print_table

FILES = 10_000
FILES_IN_A_DAY = 10
SIZES = [10, 200]  # Rows in a file.
CONDITIONS = {"all files": "quantity > 25", "one month's, by folder": "quantity > 25 AND year = 2001 AND month = 3"}


def generate(folder: Path, file_count: int, rows: int, seed: int) -> None:
    if (folder / "_SUCCESS").exists():
        return
    rng = random.Random(seed)
    countries = ["Brazil", "Canada", "France", "India", "Japan", "Kenya", "Peru"]
    for number in range(file_count):
        day = number // FILES_IN_A_DAY
        path = folder / f"year={2001 + day // 336}/month={1 + day // 28 % 12}/day={1 + day % 28}/part-{number:05}"
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (f"{number * rows + i}\t{rng.choice(countries)}\t{rng.randrange(1, 51)}\n" for i in range(rows))
        path.write_text("".join(lines))
    (folder / "_SUCCESS").touch()


def ask(bench: Bench, sales: Path, title: str) -> list[str]:
    condition = CONDITIONS[title]
    script = f"""a = LOAD '{sales}' AS (id:long, country:chararray, quantity:int);
                 b = FILTER a BY {condition.replace("=", "==")};
                 c = FOREACH (GROUP b BY country) GENERATE group, COUNT_STAR(b), SUM(b.id);
                 STORE c INTO '-' USING PigStorage('|');"""
    sql = f"""SELECT country, count(*), sum(id)
              FROM read_csv('{sales}/*/*/*/*', delim = '\t', quote = '', escape = '', header = false,
                            auto_detect = false, columns = {{id: 'BIGINT', country: 'VARCHAR', quantity: 'INTEGER'}},
                            hive_partitioning = {"year" in condition})
              WHERE {condition} GROUP BY country ORDER BY country"""
    row, (ours, theirs) = bench.race(title, script, sql)
    if ours != theirs:
        sys.exit(f"{title}: the answers differ:\n{ours}\n{theirs}")
    return row


def main() -> None:
    parser = new_parser("folders", __doc__)
    parser.add_argument("--threads", type=int, default=CORES)
    options = parser.parse_args()
    with data_folder(options, "duckdb") as root:
        file_count = max(1, round(FILES * options.scale))
        for rows in SIZES:
            bench = Bench(root / f"folders-{file_count}-{rows}-{options.seed}", options.threads, options.runs, "")
            generate(bench.folder / "sales", file_count, rows, options.seed)
            table = [ask(bench, bench.folder / "sales", title) for title in CONDITIONS]
            print_table(f"{file_count:,} files of {rows} rows", ["", "mpig, s", "DuckDB, s", "Speed-up"], table)


if __name__ == "__main__":
    main()
