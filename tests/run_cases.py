#!/usr/bin/env python3
"""Runs script cases against mpig. README.md beside this file describes the format."""

from __future__ import annotations

import argparse
import base64
import codecs
import difflib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

TIME_LIMIT_S = 60
MODES = {
    "default": [],
    "plain": ["-t", "All", "--threads", "1"],
    "threaded": ["--threads", "16"],
    "spilling": ["--threads", "2", "--memory", "0.01K"],
}
CLOSERS = {"(": ")", "{": "}", "[": "]"}
FLOAT = re.compile(r"-?\d+\.\d+(?:E-?\d+)?")


@dataclass
class Section:
    kind: str
    words: list[str]
    lines: list[str] = field(default_factory=list)

    def content(self) -> bytes:
        if "base64" in self.words:
            return base64.b64decode("".join(self.lines))
        if "escaped" in self.words:
            return codecs.escape_decode("".join(self.lines).encode())[0]
        return "".join(line + "\n" for line in self.lines).encode()


@dataclass
class Case:
    name: str
    flags: list[str]
    fixtures: list[Section]
    sections: list[Section] = field(default_factory=list)

    def find(self, kind: str) -> list[Section]:
        return [s for s in self.fixtures + self.sections if s.kind == kind]

    def script_name(self) -> str:
        return next((word for s in self.find("script") for word in s.words if "." in word), "script.pig")

    def arguments(self) -> list[str]:
        return [word for s in self.find("args") for word in s.words] + [self.script_name()]

    def lay_out(self, folder: Path) -> None:
        for section in self.find("file"):
            path = folder / section.words[0]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(section.content())
        (folder / self.script_name()).write_bytes(b"".join(s.content() for s in self.find("script")))


def split_lines(data: bytes) -> list[str]:
    lines = data.decode(errors="backslashreplace").split("\n")
    return lines[:-1] if lines[-1] == "" else lines


def read_suite(path: Path) -> list[Case]:
    current = preamble = Case(path.stem, [], [])
    cases = []
    for line in split_lines(path.read_bytes()):
        if line.startswith("=== "):
            name, *flags = line[4:].split()
            current = Case(f"{path.stem}/{name}", flags, preamble.sections)
            cases.append(current)
        elif line.startswith("--- "):
            kind, *words = shlex.split(line[4:])
            current.sections.append(Section(kind, words))
        elif current.sections:
            current.sections[-1].lines.append(line)
    return cases


def stored_lines(path: Path) -> list[str] | None:
    """The lines of a STORE's part files, in name order; None if there is no such output."""
    if not path.exists():
        return None
    files = [path] if path.is_file() else sorted(p for p in path.rglob("*") if p.is_file() and p.name[0] not in "._")
    return [line for file in files for line in split_lines(file.read_bytes())]


def sort_members(line: str, unordered: str) -> str:
    """Sort the members of each bag or map whose opening bracket is in `unordered`."""
    stack: list[tuple[str, list[str]]] = [("", [""])]
    for char in line:
        opener, members = stack[-1]
        if char in CLOSERS:
            stack.append((char, [""]))
        elif char == CLOSERS.get(opener):
            stack.pop()
            stack[-1][1][-1] += opener + ",".join(sorted(members) if opener in unordered else members) + char
        elif char == "," and opener:
            members.append("")
        else:
            members[-1] += char
    return stack[0][1][0] if len(stack) == 1 else line


def canonical(lines: list[str], flags: list[str]) -> list[str]:
    if "approx" in flags:
        digits = 5 if "float" in flags else 10
        lines = [FLOAT.sub(lambda m: f"{float(m[0]):.{digits}e}", line) for line in lines]
    unordered = "{" if "json" in flags else "[" if "bag-order" in flags else "[{"
    lines = [sort_members(line, unordered) for line in lines]
    return lines if "ordered" in flags else sorted(lines)


def compare(what: str, want: list[str], got: list[str] | None, flags: list[str]) -> str | None:
    if got is None:
        return f"{what} was not written"
    want, got = canonical(want, flags), canonical(got, flags)
    if want == got:
        return None
    at = next((i for i, (w, g) in enumerate(zip(want, got)) if w != g), min(len(want), len(got)))
    return f"{what}, line {at + 1}: want {want[at : at + 1]} of {len(want)} lines, got {got[at : at + 1]} of {len(got)}"


def judge_exit(case: Case, run: subprocess.CompletedProcess[bytes]) -> str | None:
    message = " ".join(split_lines(run.stderr)[:2])
    if run.returncode < 0 or b"Sanitizer" in run.stderr or b": runtime error: " in run.stderr:
        return f"crashed:\n{run.stderr.decode(errors='replace')}"
    codes = [int(section.words[0]) for section in case.find("exit")]
    if case.find("error") and not codes:
        return None if run.returncode and message else "want a message and a non-zero exit"
    want = codes[-1] if codes else 0
    return None if run.returncode == want else f"want exit {want}, got {run.returncode}: {message}"


def judge_section(section: Section, case: Case, run: subprocess.CompletedProcess[bytes], folder: Path) -> str | None:
    if section.kind == "stdout":
        flags = case.flags if case.script_name().endswith(".pig") else [*case.flags, "json"]
        return compare("stdout", section.lines, split_lines(run.stdout), flags)
    if section.kind == "output":
        return compare(section.words[0], section.lines, stored_lines(folder / section.words[0]), case.flags)
    if section.kind == "stderr":
        difference = difflib.unified_diff(section.lines, split_lines(run.stderr), "want", "got", lineterm="")
        return "\n".join(["stderr differs", *difference]) if section.lines != split_lines(run.stderr) else None
    if section.kind == "absent":
        found = [path.name for pattern in section.words for path in folder.glob(pattern)]
        return f"{found[0]} exists" if found else None
    return None if section.kind in ("file", "args", "script", "error", "exit") else f"unknown section {section.kind}"


def run_once(case: Case, command: list[str]) -> str | None:
    """Returns why the case failed, or None."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        case.lay_out(folder)
        environment = {key: value for key, value in os.environ.items() if not key.startswith("MPIG_")}
        try:
            run = subprocess.run(
                command + case.arguments(),
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIME_LIMIT_S,
                env={**environment, "TZ": "UTC"},
                check=False,
            )
        except subprocess.TimeoutExpired:
            return f"no answer in {TIME_LIMIT_S} s"
        run.stdout, run.stderr = (text.replace(bytes(folder.resolve()), b"HERE") for text in (run.stdout, run.stderr))
        faults = (judge_section(section, case, run, folder) for section in case.fixtures + case.sections)
        return judge_exit(case, run) or next(filter(None, faults), None)


def check(case: Case, command: list[str], modes: list[str]) -> str | None:
    for mode in ["default"] if "once" in case.flags else modes:
        fault = run_once(case, command + MODES[mode])
        if fault:
            return f"FAIL {case.name} ({mode}): {fault}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mpig", help="the program to test")
    parser.add_argument("suites", nargs="+", type=Path, help=".cases files, or folders of them")
    parser.add_argument("-k", default="", metavar="REGEX", help="run only the cases whose name matches")
    parser.add_argument("--mode", action="append", choices=MODES, help="run only in this mode")
    options = parser.parse_args()

    command = [os.path.abspath(options.mpig)]
    modes = options.mode or list(MODES)
    paths = [p for s in options.suites for p in (sorted(s.rglob("*.cases")) if s.is_dir() else [s])]
    cases = [case for path in paths for case in read_suite(path) if re.search(options.k, case.name)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(filter(None, pool.map(lambda case: check(case, command, modes), cases)))
    for failure in failures:
        print(failure)
    print(f"{len(cases) - len(failures)} passed, {len(failures)} failed")
    return 1 if failures or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
