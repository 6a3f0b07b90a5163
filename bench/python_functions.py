"""Times Python functions in mpig against a plain Python loop that reads the file, calls them and writes the results.

Both use the interpreter that runs this program, run in turn as whole processes, and must write the same bytes.
"""

from __future__ import annotations

import random
import shutil
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import MPIG, data_folder, new_parser, print_table, run

ROWS = 5_000_000
FUNCTIONS = """
from pig_util import outputSchema

@outputSchema('s:chararray')
def shout(text):
    return text.upper()

@outputSchema('n:int')
def score(text, count):
    return len(text) * count % 97 if count > 10 else 0

@outputSchema('b:{(word:chararray)}')
def words(text):
    return text.split(' ')
"""
LOOP = """
import sys
from functions import *

def main():
    with open(sys.argv[1], encoding='utf-8') as lines, open(sys.argv[2], 'w', encoding='utf-8') as output:
        write = output.write
        for line in lines:
            {}

main()
"""


@dataclass(frozen=True)
class Job:
    title: str
    file: str
    expression: str
    loop_body: str


JOBS = [
    Job("text to text", "texts", "shout(text)", r"write(shout(line[:-1]) + '\n')"),
    Job("two fields to an int", "pairs", "score(text, n)", r"a, b = line.split('\t'); write(f'{score(a, int(b))}\n')"),
    Job("text to a bag", "texts", "FLATTEN(words(text))", r"write('\n'.join(words(line[:-1])) + '\n')"),
]


def generate(folder: Path, rows: int, seed: int) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "functions.py").write_text(FUNCTIONS)
    (folder / "pig_util.py").write_text("def outputSchema(schema): return lambda function: function\n")
    if (folder / "pairs").exists():
        return
    rng = random.Random(seed)
    fruits = ["fig", "plum", "quince", "mirabelle", "açaí", "apricot", "ripe", "dried"]
    texts = [f"{rng.choice(fruits)} {rng.choice(fruits)} {rng.randrange(1_000_000)}" for _ in range(rows)]
    (folder / "texts").write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    (folder / "pairs").write_text("".join(f"{text}\t{rng.randrange(100)}\n" for text in texts), encoding="utf-8")


def race(folder: Path, job: Job, runs: int) -> list[str]:
    ours, theirs = folder / "out", folder / "out.txt"
    (folder / "loop.py").write_text(LOOP.format(job.loop_body))

    def mpig(engine: str, *options: str) -> list[str]:
        script = f"""REGISTER '{folder}/functions.py' USING {engine};
                     a = LOAD '{folder / job.file}' AS (text:chararray, n:int);
                     STORE (FOREACH a GENERATE {job.expression}) INTO '{ours}';"""
        return [MPIG, f"-Dmpig.python={sys.executable}", *options, "-e", script]

    loop = [sys.executable, "-B", str(folder / "loop.py"), str(folder / job.file), str(theirs)]
    commands = [loop, mpig("python"), mpig("jython"), mpig("python", "--threads", "1")]
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(runs):
        theirs.unlink(missing_ok=True)
        for command, seconds in zip(commands, times):
            shutil.rmtree(ours, ignore_errors=True)
            seconds.append(run(job.title, command)[0])
            if command is not loop and next(ours.glob("part-*")).read_bytes() != theirs.read_bytes():
                sys.exit(f"{job.title}: the answers differ")
    plain, *medians = map(statistics.median, times)
    return [job.title, f"{plain:.3f}", *(f"{median:.3f} ({plain / median:.2f}x)" for median in medians)]


def main() -> None:
    options = new_parser("python_functions", __doc__).parse_args()
    with data_folder(options, sys.executable) as root:
        for share in (1, 0.001):
            rows = max(1, round(ROWS * options.scale * share))
            folder = root / f"python-{rows}-{options.seed}"
            generate(folder, rows, options.seed)
            header = ["", "Loop, s", "USING python, s", "USING jython, s", "One thread, s"]
            print_table(f"{rows:,} rows", header, [race(folder, job, options.runs) for job in JOBS])


if __name__ == "__main__":
    main()
