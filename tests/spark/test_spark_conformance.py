"""The conformance suites, with inputs cut into a split for every few lines."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import run_cases
from support import MPIG, ROOT

FOLDER = ROOT / "tests/conformance"
SUITES = ["group", "join", "relational"]
if os.environ.get("MPIG_SPARK_SWEEP"):
    SUITES = sorted(path.stem for path in FOLDER.glob("*.cases"))
WAYS = [[], ["-Ddefault_parallel=2", "-Dmpig.spark.broadcast_size=0"]]


def split_size(case):
    sizes = [len(section.content()) for section in case.find("file")]
    return max(sizes, default=0) // 3 + 1


@pytest.mark.parametrize("suite", SUITES)
def test_a_suite_gives_pigs_results(cluster, suite):
    """Cases take the ways in turn."""
    cases = run_cases.read_suite(FOLDER / f"{suite}.cases")

    def check(case, way):
        options = [*cluster.options, f"-Dpig.maxCombinedSplitSize={split_size(case)}", *way]
        return run_cases.check(case, [str(MPIG), *options], ["default"])

    with ThreadPoolExecutor(4) as pool:
        assert cases and not list(filter(None, pool.map(check, cases, itertools.cycle(WAYS))))
