"""The conformance suites and random scripts, with inputs cut into several splits."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import run_cases
from support import MPIG, ROOT, mpig_output
from test_random_scripts import Writer, data  # noqa: F401

FOLDER = ROOT / "tests/conformance"
SUITES, SEEDS = ["group", "join", "relational"], range(4)
if os.environ.get("MPIG_SPARK_SWEEP"):
    SUITES = sorted(path.stem for path in FOLDER.glob("*.cases"))
    SEEDS = range(60)
FOR_ONE_PART = ["csv-json/excel-store-header"]  # As in Pig, each part has a header.
WAYS = [[], ["-Ddefault_parallel=2", "-Dmpig.spark.broadcast_size=0"]]


def split_size(case):
    sizes = [len(section.content()) for section in case.find("file")]
    return max(sizes, default=0) // 3 + 1


@pytest.mark.parametrize("suite", SUITES)
def test_a_suite_gives_pigs_results(cluster, suite):
    """Cases take the ways in turn."""
    cases = [case for case in run_cases.read_suite(FOLDER / f"{suite}.cases") if case.name not in FOR_ONE_PART]

    def check(case, way):
        options = [*cluster.options, f"-Dpig.maxCombinedSplitSize={split_size(case)}", *way]
        return run_cases.check(case, [str(MPIG), *options], ["default"])

    with ThreadPoolExecutor(4) as pool:
        assert cases and not list(filter(None, pool.map(check, cases, itertools.cycle(WAYS))))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_script_gives_the_answer_of_one_machine(cluster, seed, data, tmp_path):  # noqa: F811
    script, stored = Writer(seed, data).write()
    size = max(path.stat().st_size for path in data.iterdir()) // 3
    options = [*cluster.options, f"-Dpig.maxCombinedSplitSize={size}", *WAYS[seed % len(WAYS)]]
    answers = []
    for name, mode in {"spark": options, "local": []}.items():
        (tmp_path / name).mkdir()
        mpig_output(*mode, "-e", script, cwd=tmp_path / name, encoding=None)
        paths = [(tmp_path / name / each.alias).glob("part-*") for each in stored]
        answers.append([sorted(line for path in parts for line in path.read_bytes().splitlines()) for parts in paths])
    agrees = answers[0] == answers[1]
    assert agrees, script
