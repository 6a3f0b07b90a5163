"""Times the daily count in HiveQL against the same in Pig Latin, live and from a dump.

The HiveQL starts with no warehouse each time, so it pays for creating its two tables.
Every run's counts are checked against the server's.
"""

from __future__ import annotations

import shutil
import statistics
import sys
from collections import Counter
from pathlib import Path

from daily import SIZES, Answer, servers_answer, take_answer
from dataset import open_dataset
from harness import MPIG, data_folder, new_parser, print_table, run
from jobs import UNTYPED


def take_table(warehouse: Path) -> Answer:
    lines = (line for path in (warehouse / "summarytable").iterdir() for line in path.read_text().splitlines())
    rows = [line.split("\1") for line in lines]
    shutil.rmtree(warehouse)
    return Counter((("SourceName", source), ("Total", int(total))) for _, source, total in rows)


def main() -> None:
    parser = new_parser("hive_daily", __doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES), help="2M x 130 B; 500k x 2 KB")
    parser.add_argument("--pig", type=Path, default=UNTYPED.script, help="to time in place of bench/jobs/untyped.pig")
    parser.add_argument("--hive", type=Path, default=UNTYPED.script.with_name("daily.hql"), help="and of daily.hql")
    options = parser.parse_args()
    rows = []
    with data_folder(options, "mongod") as folder:
        warehouse = folder / "warehouse"
        for count, size in ((max(1, round(SIZES[name][0] * options.scale)), SIZES[name][1]) for name in options.sizes):
            with open_dataset(folder, count, size, options.seed) as data:
                answer = servers_answer(data, UNTYPED)
                for place, target in [("live", data.uri), ("from the dump", str(data.dump))]:
                    command, pig_times, hive_times = [MPIG, "--mongo", target], [], []
                    for _ in range(1 + options.runs):
                        pig_times.append(run("the Pig Latin", [*command, str(options.pig)])[0])
                        is_right = take_answer(data) == answer
                        hive_times.append(
                            run("the HiveQL", [*command, f"--warehouse={warehouse}", str(options.hive)])[0]
                        )
                        if not is_right or take_table(warehouse) != answer:
                            sys.exit("mpig gave a wrong answer")
                    pig, hive = statistics.median(pig_times[1:]), statistics.median(hive_times[1:])
                    rows.append([f"{count:,} x {size} B, {place}", f"{pig:.3f}", f"{hive:.3f}", f"{hive / pig:.2f}x"])
    print_table("The daily count", ["", "Pig Latin, s", "HiveQL, s", "Of Pig's time"], rows)


if __name__ == "__main__":
    main()
