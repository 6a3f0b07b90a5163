#!/usr/bin/env python3
"""Seeds the fuzz targets from the project's own test inputs, and runs them in turn.

It needs clang and libclang-rt-dev. The corpora, any input that fails and a record of each run stay in build-fuzz/.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS))
from run_cases import read_suite  # noqa: E402

BUILD, KEPT = TESTS.parent / "build-fuzz", TESTS / "fuzz/inputs"
RECORD = BUILD / "record.tsv"
TARGETS = re.findall(r'{"([a-z-]+)", fuzz_', (TESTS / "fuzz/trial.c").read_text())
FORMATS = {".csv": "csv", ".json": "json", ".bson": "bson", ".avro": "avro"}
FORMATS |= dict.fromkeys([".tsv", ".txt", ".log", ".xml"], "text")
LOADS_MAX = 16


def seeds_of_script(script: bytes) -> Iterator[tuple[str, bytes]]:
    yield "pig", script
    if re.search(rb"\$[{a-zA-Z]", script):
        yield "parameters", script + b"\0# a file\nb = '$a' # remark\nc=`x`\0a=1"
    strings = [text.replace(b"\\\\", b"\\") for text in re.findall(rb"'((?:[^'\\\n]|\\.)*)'", script)]
    for before, text in zip(strings, strings[1:]):
        if re.search(rb"ToDate|ToString|Duration", script):
            yield "dates", b"\n".join([text, before, b"Europe/Paris", text if text[:1] == b"P" else b"P1M", b"time"])
        if re.search(rb"(?i)MATCHES|REGEX|REPLACE|STRSPLIT", script):
            yield "regex", b"\n".join([text, b"$0", before])
        yield "packed", b"".join(bytes([kind, len(text) % 256]) + text for kind in range(11))


def seeds_of_file(target: str, contents: bytes) -> Iterator[tuple[str, bytes]]:
    yield from ((target, bytes([choice]) + contents) for choice in range(LOADS_MAX))
    if target == "bson":
        yield from (("packed", kind + contents) for kind in (b"\x0e", b"\x0f"))


def seeds() -> Iterator[tuple[str, bytes]]:
    for case in (case for suite in TESTS.glob("c*/*.cases") for case in read_suite(suite)):
        script = b"".join(section.content() for section in case.find("script"))
        yield from seeds_of_script(script) if case.script_name().endswith(".pig") else [("hive", script)]
        for file in case.find("file"):
            if target := FORMATS.get(Path(file.words[0]).suffix):
                yield from seeds_of_file(target, file.content())
    for path in TESTS.parent.glob("examples/*.pig"):
        yield from seeds_of_script(path.read_bytes())
    yield from (("hive", path.read_bytes()) for path in TESTS.parent.glob("examples/**/*.hql"))
    for call in re.findall(rb"    (.*)\n    --> ", (TESTS.parent / "docs/functions.md").read_bytes()):
        yield from seeds_of_script(b"DUMP (FOREACH (LOAD 'a') GENERATE %s);" % call)
    yield from seeds_of_file("bin-storage", (TESTS / "data/bin-storage-1").read_bytes())
    yield from ((path.parent.name, path.read_bytes()) for path in KEPT.glob("*/*"))


def plant(target: str, corpus: Path) -> None:
    corpus.mkdir(parents=True)
    for seed in {seed for name, seed in seeds() if name == target}:
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def build() -> None:
    options = ["-DCMAKE_C_COMPILER=clang", "-DMPIG_SANITIZE=address,undefined,fuzzer-no-link", "--log-level=WARNING"]
    subprocess.run(["cmake", "-S", TESTS.parent, "-B", BUILD, *options], check=True)
    subprocess.run(["cmake", "--build", BUILD, "--target", "fuzzer", "--parallel", str(os.cpu_count())], check=True)


def fuzz(target: str, seconds: int) -> bool:
    corpus, failures = BUILD / "corpus" / target, BUILD / "failures" / target
    if not corpus.exists():
        plant(target, corpus)
    failures.mkdir(parents=True, exist_ok=True)
    options = [f"-max_total_time={seconds}", "-max_len=4096", "-timeout=20", "-print_final_stats=1", "-print_funcs=0"]
    command = [
        f"{BUILD}/tests/fuzz/fuzzer",
        f"--target={target}",
        *options,
        f"-artifact_prefix={failures}/",
        str(corpus),
    ]
    before = os.times()
    run = subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace", check=False)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    runs, edges = (re.findall(rf"{label}: +(\d+)", run.stderr) or ["0"] for label in ("executed_units", "cov"))
    if run.returncode:
        print(re.sub(r"(?m)^(#\d+\t|INFO:).*\n", "", run.stderr))
    line = f"{target}\t{cpu:.1f} s of CPU\t{runs[-1]} runs\t{edges[-1]} edges\t{'FAILED' if run.returncode else 'ok'}"
    with RECORD.open("a") as record:
        for file in (sys.stdout, record):
            print(line, file=file, flush=True)
    return run.returncode == 0


def top_up(target: str, seconds: int) -> bool:
    RECORD.touch()
    runs = [line.split() for line in RECORD.read_text().splitlines()]
    lacking = seconds - sum(float(words[1]) for words in runs if words[0] == target)
    return lacking <= 0 or (fuzz(target, int(lacking) + 1) and top_up(target, seconds))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)} (default: all)")
    parser.add_argument("--seconds", type=int, default=300, help="for each target (default: 300)")
    parser.add_argument("--no-build", action="store_true", help="run the fuzzer as it was last built")
    parser.add_argument("--total", action="store_true", help="go on until the record has that many seconds of CPU")
    options = parser.parse_args()
    if not options.no_build:
        build()
    run = top_up if options.total else fuzz
    return sum(not run(target, options.seconds) for target in options.targets or TARGETS)


if __name__ == "__main__":
    sys.exit(main())
