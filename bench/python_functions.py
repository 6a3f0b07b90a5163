"""Times Python functions in mpig against a plain Python loop that reads the file, calls them and writes the results.

Both use the interpreter that runs this program, run in turn as whole processes, and must write the same bytes.
"""

from __future__ import annotations

import random
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import Entrant, data_folder, empty, mpig, new_parser, print_table, race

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


def time_job(folder: Path, job: Job, runs: int) -> list[str]:
    out = folder / "out"
    (folder / "loop.py").write_text(LOOP.format(job.loop_body))

    def with_engine(engine: str, *options: str) -> list[str]:
        script = f"""REGISTER '{folder}/functions.py' USING {engine};
                     a = LOAD '{folder / job.file}' AS (text:chararray, n:int);
                     STORE (FOREACH a GENERATE {job.expression}) INTO '{out}/a';"""
        return mpig(script, f"-Dmpig.python={sys.executable}", *options)

    loop = [sys.executable, "-B", str(folder / "loop.py"), str(folder / job.file), str(out / "part-0")]
    commands = [loop, with_engine("python"), with_engine("jython"), with_engine("python", "--threads", "1")]
    entrants = [
        Entrant(each, lambda _: next(out.rglob("part-*")).read_bytes(), lambda: empty(out)) for each in commands
    ]
    plain, *medians = race(job.title, entrants, runs)
    return [job.title, f"{plain:.3f}", *(f"{median:.3f} ({plain / median:.2f}x)" for median in medians)]


def main() -> None:
    options = new_parser("python_functions", __doc__).parse_args()
    with data_folder(options, sys.executable) as root:
        for share in (1, 0.001):
            rows = max(1, round(ROWS * options.scale * share))
            folder = root / f"python-{rows}-{options.seed}"
            generate(folder, rows, options.seed)
            header = ["", "Loop, s", "USING python, s", "USING jython, s", "One thread, s"]
            print_table(f"{rows:,} rows", header, [time_job(folder, job, options.runs) for job in JOBS])


if __name__ == "__main__":
    main()
