"""Times scripts that are large in one way each, at half their size and at all of it.

Where the cost is in proportion, the second takes twice as long as the first.
"""

from __future__ import annotations

import os
import re
import statistics
import sys
from pathlib import Path

from harness import MPIG, data_folder, new_parser, print_table, run
from large_scripts import SHAPES, Job


def measure(name: str, job: Job, folder: Path, runs: int) -> tuple[float, int]:
    """The median of the seconds, and the peak memory in MB."""
    os.chdir(folder)
    times = []
    for _ in range(runs):
        script = job.lay_out(folder)
        seconds, process = run(name, ["/usr/bin/time", "--format=%M", MPIG, str(script)])
        if process.stdout != job.answer:
            sys.exit(f"{name} gave the wrong answer")
        times.append(seconds)
    return statistics.median(times), int(process.stderr.split()[-1]) // 1024


def main() -> None:
    parser = new_parser("limits", __doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="the scripts whose names match")
    options = parser.parse_args()
    rows = []
    with data_folder(options) as folder:
        for name, (full_size, make) in SHAPES.items():
            if not re.search(options.only, name):
                continue
            size = int(full_size * options.scale)
            half, _ = measure(name, make(size // 2), folder, options.runs)
            whole, peak = measure(name, make(size), folder, options.runs)
            rows.append([name, f"{size:,}", f"{half:.2f}", f"{whole:.2f}", f"{whole / half:.1f}x", str(peak)])
    print_table("Large scripts", ["Script", "Size", "Half, s", "Whole, s", "Growth", "Peak, MB"], rows)


if __name__ == "__main__":
    main()
