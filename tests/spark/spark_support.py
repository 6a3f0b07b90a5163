"""Data and ways to run a script, for the tests on Spark."""

import random

from support import run_mpig

ORDER_COUNT, USER_COUNT = 6000, 300
LOADS = """orders = LOAD 'orders' AS (id:int, user:int, item:chararray, price:int);
users = LOAD 'users' AS (user:int, city:chararray);
"""
FOUR_SPLITS = "-Dpig.maxCombinedSplitSize=30000"
SECRET = "s3cr3t-of-the-application"


def write_orders(folder):
    """Some keys are null, some have no match, and one is common."""
    rng = random.Random(1)
    with (folder / "orders").open("w") as file:
        for n in range(ORDER_COUNT):
            user = rng.choice(["", 7, *(rng.randrange(USER_COUNT + 50) for _ in range(8))])
            print(n, user, rng.choice(["fig", "plum", "açaí", "quince", ""]), rng.randrange(500), sep="\t", file=file)
    cities = ["Rome", "Oslo", "Lima"]
    (folder / "users").write_text("".join(f"{n - 20}\t{rng.choice(cities)}\n" for n in range(USER_COUNT)) + "\tGraz\n")


def on_spark(cluster, folder, script, *options):
    return run_mpig(*cluster.options, FOUR_SPLITS, *options, "-e", LOADS + script, cwd=folder)


def on_one_machine(folder, script, *options):
    return run_mpig(*options, "-e", LOADS + script, cwd=folder)


def rows(result):
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def parts(folder):
    return [path.read_text().splitlines() for path in sorted(folder.glob("part-*"))]
