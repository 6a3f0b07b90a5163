"""Times LOAD, STREAM through `cat` and STORE against the same script without the STREAM.

The target is at most 2.5 times as long. The two outputs are compared.
"""

from __future__ import annotations

import re

from files import PIG_SCHEMA, TSV, UNTYPED, Bench, sales_of_each_size
from harness import Entrant, empty, print_table, race, run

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
    loader, clauses, schema = CASES[title]
    load = f"a = LOAD '{bench.folder / TSV.file}' USING {loader};"
    out = bench.folder / "out"

    def checksum(_: str) -> str:
        return run("cksum", ["cksum", str(out / "a/part-m-00000")])[1].stdout

    scripts = [load, f"{load} DEFINE copy `cat` {clauses}; a = STREAM a THROUGH copy {schema};"]
    entrants = [
        Entrant(bench.mpig(f"{each} STORE a INTO '{out}/a';"), checksum, lambda: empty(out)) for each in scripts
    ]
    plain, streamed = race(title, entrants, bench.runs)
    return [title, f"{plain:.3f}", f"{streamed:.3f}", f"{streamed / plain:.2f}"]


def main() -> None:
    for rows, bench in sales_of_each_size("stream", __doc__):
        table = [compare(bench, title) for title in CASES if re.search(bench.only, title)]
        print_table(f"{rows:,} rows", ["", "Without STREAM, s", "With, s", "Ratio"], table)


if __name__ == "__main__":
    main()
