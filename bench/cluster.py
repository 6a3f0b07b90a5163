"""Times `mpig -x spark` against Spark's DataFrame API, on a standalone cluster of two one-core workers.

Each run is a whole process that starts its own application, and the answers are compared. The parts are:
  start  one row, so only what it costs to start and stop
  daily  the count for each source and day, over 5.1 GB of events
  join   those events and 10 million users, both shuffled, and then totals by country, plan and source
  costs  what a task, a stage and a shuffled byte cost mpig, in an application that is already running
"""

from __future__ import annotations

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import MPIG, Entrant, data_folder, duckdb, mpig, new_parser, print_table, race, run, time_in_turn

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/spark"))
from spark_cluster import WORKER_COUNT, Cluster

EVENT_COUNT, USER_COUNT = 70_000_000, 10_000_000
SETTINGS = {"spark.executor.memory": "3g", "spark.ui.enabled": "false", "spark.sql.shuffle.partitions": 32}
PARTS = ["start", "daily", "join", "costs"]
SMALL_TASK_COUNT, CHAINED_STAGE_COUNT = 200, 20

LOADS = """events = LOAD '$folder/events.tsv'
               AS (time:long, source:chararray, user:long, bytes:int, host:chararray, path:chararray);
           users = LOAD '$folder/users.tsv' AS (id:long, name:chararray, country:chararray, plan:chararray, joined:int);
        """
JOBS = {
    "start": "result = LOAD '$folder/one.tsv' AS (word:chararray);",
    "daily": """dated = FOREACH events GENERATE source, ToString(ToDate(time), 'yyyy-MM-dd') AS day;
                result = FOREACH (GROUP dated BY (source, day)) GENERATE FLATTEN(group), COUNT_STAR(dated);""",
    "join": """joined = JOIN events BY user, users BY id;
               result = FOREACH (GROUP joined BY (country, plan, source))
                   GENERATE FLATTEN(group), COUNT_STAR(joined), SUM(joined.bytes);""",
}


def generate(folder: Path, scale: float, seed: int) -> None:
    if (folder / "one.tsv").exists():
        return
    folder.mkdir(exist_ok=True)
    user_count = max(int(USER_COUNT * scale), 1)
    tsv = "(delim '\t', quote '', header false)"
    sql = f"""
        CREATE MACRO r(i, column_) AS (hash(i * 10 + column_ + {seed * 10**12}) >> 1)::BIGINT;
        CREATE MACRO word(n) AS ['alpha', 'bravo', 'delta', 'gamma', 'kappa', 'lima', 'omega', 'zulu'][1 + n % 8];
        COPY (SELECT 1709251200000 + r(i, 1) % (30 * 86400000::BIGINT), word(r(i, 2)) || '-feed-' || r(i, 3) % 6,
                     r(i, 4) % {user_count * 11 // 10}, r(i, 5) % 100000, 'node' || r(i, 6) % 40,
                     '/shop/' || word(r(i, 7)) || '/item/' || r(i, 8) % 100000000
              FROM range({int(EVENT_COUNT * scale)}) AS numbers(i)) TO '{folder}/events.tsv' {tsv};
        COPY (SELECT i * 7919 % {user_count}, word(r(i, 9)) || '.' || i || '@example.org', 'country-' || r(i, 1) % 60,
                     word(r(i, 2) % 3), 2005 + r(i, 3) % 20
              FROM range({user_count}) AS numbers(i)) TO '{folder}/users.tsv' {tsv};"""
    run("DuckDB", duckdb(sql))
    (folder / "one.tsv").write_text("oink\n")


@dataclass(frozen=True)
class Bench:
    cluster: Cluster
    folder: Path
    scale: float
    runs: int

    @property
    def output(self) -> Path:
        return self.cluster.folder / "output"

    def entrant(self, command: list[str]) -> Entrant:
        return Entrant(
            command,
            lambda _: sorted(line for part in self.output.glob("part-*") for line in part.read_text().splitlines()),
            lambda: shutil.rmtree(self.output, ignore_errors=True),
        )

    def ours(self, script: str, *options: str) -> Entrant:
        # A smaller scale must not turn the join into a broadcast.
        scaled = f"-Dmpig.spark.broadcast_size={int(min(self.scale, 1) * (32 << 20))}"
        script = f"{LOADS} {script} STORE result INTO '{self.output}';"
        return self.entrant(mpig(script, scaled, *options, "-p", f"folder={self.folder}"))

    def compare(self, job: str) -> list[str]:
        settings = [f"{key}={value}" for key, value in (self.cluster.settings() | SETTINGS).items()]
        submit = [self.cluster.home / "bin/spark-submit", *(f"--conf={setting}" for setting in settings)]
        submit += Path(__file__).with_name("dataframe_jobs.py"), job, self.folder, self.output
        entrants = [
            self.ours(JOBS[job], "-x", "spark", *(f"-D{setting}" for setting in settings)),
            self.entrant(list(map(str, submit))),
            self.ours(JOBS[job], "--threads", str(WORKER_COUNT)),
        ]
        ours, theirs, alone = race(job, entrants, self.runs)
        return [job, f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.2f}x", f"{alone:.2f} s"]

    def time_attached(self, script: str, *options: str) -> float:
        return time_in_turn([self.ours(script, *self.cluster.options, *options)], self.runs)[0][0]

    def costs(self) -> list[list[str]]:
        """Each is the difference that more of one thing makes. The work of the cores is added up."""
        self.cluster.serve(Path(MPIG), {"spark.executor.memory": SETTINGS["spark.executor.memory"]})
        self.cluster.await_executors()
        (self.folder / "lines.tsv").write_text("oink\n" * SMALL_TASK_COUNT)
        nothing = "result = FILTER (LOAD '$folder/lines.tsv' AS (word)) BY word == 'moo';"
        tasks = self.time_attached(nothing, "-Dpig.maxCombinedSplitSize=5")
        job = self.time_attached(nothing)
        chain = nothing + "result = DISTINCT result PARALLEL 2;" * CHAINED_STAGE_COUNT
        stages = self.time_attached(chain)

        # A CROSS with one row passes every row through the shuffle if it has a PARALLEL, and otherwise none.
        crossed = """one = LOAD '$folder/one.tsv' AS (word); crossed = CROSS events, one {};
                     result = FILTER crossed
                         BY time + user + bytes + SIZE(source) + SIZE(host) + SIZE(path) < SIZE(one::word);"""
        shuffle = self.time_attached(crossed.format("PARALLEL 16")) - self.time_attached(crossed.format(""))
        stages_run = self.cluster.application("stages?status=complete")
        shuffled = max(stage["shuffleWriteBytes"] for stage in stages_run)
        text = (self.folder / "events.tsv").stat().st_size
        daily = self.time_attached(JOBS["daily"]) - job
        self.cluster.stop_serving()
        return [
            ["a job of one task", f"{job * 1000:.0f} ms"],
            ["one more stage", f"{(stages - job) / CHAINED_STAGE_COUNT * 1000:.0f} ms"],
            ["one more task, of one core", f"{(tasks - job) * WORKER_COUNT / (SMALL_TASK_COUNT - 1) * 1000:.0f} ms"],
            ["the daily count, of one core for each GB of text", f"{daily * WORKER_COUNT / text * 1e9:.1f} s"],
            ["a shuffle of every field, likewise", f"{shuffle * WORKER_COUNT / text * 1e9:.1f} s"],
            ["what that shuffle writes for each GB of text", f"{shuffled / text:.2f} GB"],
        ]


def main() -> None:
    parser = new_parser("cluster", __doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.set_defaults(runs=3)
    options = parser.parse_args()
    parts = options.parts or PARTS
    if not set(parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    with data_folder(options) as data:
        folder, scratch = data / f"cluster-{options.scale:g}-{options.seed}", data / "spark"
        generate(folder, options.scale, options.seed)
        shutil.rmtree(scratch, ignore_errors=True)
        cluster = Cluster(Path(os.environ["MPIG_SPARK"]), scratch)
        try:
            os.environ.update(cluster.variables)
            cluster.start_workers()
            bench = Bench(cluster, folder, options.scale, options.runs)
            size = (folder / "events.tsv").stat().st_size
            if jobs := [part for part in parts if part in JOBS]:
                print_table(
                    f"{size / 1e9:.2f} GB of events; medians of {options.runs}",
                    ["Job", "mpig -x spark", "DataFrame API", "Ratio", "mpig alone"],
                    [bench.compare(job) for job in jobs],
                )
            if "costs" in parts:
                print_table("In a running application", ["What", "Cost"], bench.costs())
        finally:
            cluster.stop()
            shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
