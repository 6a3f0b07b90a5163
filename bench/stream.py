"""Times LOAD, STREAM through `cat` and STORE against the same script without the STREAM.

The target is at most 2.5 times as long. The two outputs are compared.
"""

from __future__ import annotations

import filecmp
import os
import re
import shutil
import statistics
import sys

from files import PIG_SCHEMA, ROWS, TSV, UNTYPED, Bench
from harness import data_folder, new_parser, print_table, run

SIZES = {"small": ROWS // 1000, "large": ROWS}

# Each has what follows USING in the LOAD, the clauses of the DEFINE, and the AS of the STREAM.
CASES = {
    "typed fields": (TSV.loader, "", f"AS ({PIG_SCHEMA})"),
    "untyped fields": (UNTYPED.loader, "", UNTYPED.loader.removeprefix(TSV.storer)),
    "no schema": (TSV.storer, "", ""),
    "typed fields, sent as BSON": (
        TSV.loader,
        f"INPUT(stdin USING BSONStorage('id')) OUTPUT(stdout USING BSONLoader('id', '{PIG_SCHEMA}'))",
        "",
    ),
    "typed fields, sent as JSON lines": (
        TSV.loader,
        f"INPUT(stdin USING JsonStorage()) OUTPUT(stdout USING JsonLoader('{PIG_SCHEMA}'))",
        "",
    ),
}


def compare(bench: Bench, title: str) -> list[str]:
    """The first round only warms the caches."""
    loader, clauses, schema = CASES[title]
    load = f"a = LOAD '{bench.folder / TSV.file}' USING {loader};"
    scripts = {"plain": load, "streamed": f"{load} DEFINE copy `cat` {clauses}; a = STREAM a THROUGH copy {schema};"}
    seconds: dict[str, list[float]] = {name: [] for name in scripts}
    for _ in range(1 + bench.runs):
        for name, script in scripts.items():
            shutil.rmtree(bench.folder / name, ignore_errors=True)
            os.sync()
            seconds[name].append(run(title, bench.mpig(f"{script} STORE a INTO '{bench.folder / name}';"))[0])
    first, second = (bench.folder / name / "part-m-00000" for name in scripts)
    if not filecmp.cmp(first, second, shallow=False):
        sys.exit(f"{title}: {first} and {second} differ")
    plain, streamed = (statistics.median(times[1:]) for times in seconds.values())
    return [title, f"{plain:.3f}", f"{streamed:.3f}", f"{streamed / plain:.2f}"]


def main() -> None:
    parser = new_parser("stream", __doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES), help="10,000 and 10 million rows")
    parser.add_argument("--only", default="", metavar="REGEX", help="time only the rows whose title matches")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    with data_folder(options) as folder:
        for size in options.sizes:
            rows = max(SIZES["small"], round(SIZES[size] * options.scale))
            bench = Bench(folder / f"sales-{rows}-{options.seed}", options.threads, options.runs, options.only)
            bench.generate(rows, options.seed)
            table = [compare(bench, title) for title in CASES if re.search(options.only, title)]
            print_table(f"{rows:,} rows", ["", "Without STREAM, s", "With, s", "Ratio"], table)


if __name__ == "__main__":
    main()
