"""Checks that each source folder includes only itself and the folders before it in LAYERS."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    "base",
    "data",
    "expr",
    "io",
    "udf",
    "stdlib",
    "lexer",
    "parser",
    "planner",
    "hive",
    "exec",
    "profile",
    "cluster",
    "shell",
]
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')


def faults_in(path: Path) -> Iterator[str]:
    layer = path.parts[1] if path.parts[0] == "src" else path.parts[0]
    if layer not in LAYERS:
        yield f"{path}: its folder is not in LAYERS, in scripts/check_includes.py"
        return
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        include = INCLUDE.match(line)
        if include and (include[1].split("/")[0] not in allowed or ".." in include[1]):
            yield f'{path}:{number}: "{include[1]}" is not in one of {", ".join(allowed)}'


def main() -> int:
    paths = sorted(path for root in ("src", "stdlib") for path in Path(root).rglob("*.[ch]"))
    faults = [fault for path in paths for fault in faults_in(path)]
    for fault in faults:
        print(fault)
    return 1 if faults or not paths else 0


if __name__ == "__main__":
    sys.exit(main())
