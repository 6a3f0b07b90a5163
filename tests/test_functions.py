"""The manual of functions is current, and every example in it is true."""

import re

import pytest
from support import ROOT, mpig_output

MANUAL = (ROOT / "docs/functions.md").read_text(encoding="utf-8")

CLASS = re.compile(r"^(?:Class:|or) `([\w.]+\.\w+)`$", re.M)
EXAMPLE = re.compile(r"^(?:    DEFINE \w+ [\w.]+\((.*)\);\n)?    (.+)\n    --> ?(.*)$", re.M)


def examples():
    """Each example by the function's short name, and then through each of its Java classes."""
    for entry in MANUAL.split("\n### ")[1:]:
        name = entry.split("\n", 1)[0]
        ((options, expression, result),) = EXAMPLE.findall(entry)
        define = "".join(re.findall(r"^    (DEFINE .*;)$", entry, re.M))
        if options:
            define = f"DEFINE {name} {name}({options});"
        yield pytest.param(define, expression, result, id=name)
        for java_class in CLASS.findall(entry):
            if options:
                by_class = f"DEFINE {name} {java_class}({options});"
                yield pytest.param(by_class, expression, result, id=java_class)
                continue
            by_class = re.sub(rf"(?:\w+\.)*\b{name}\(", f"{java_class}(", expression)
            assert f"{java_class}(" in by_class, f"the example of {name} does not call it"
            yield pytest.param("", by_class, result, id=java_class)


def test_manual_is_current():
    assert mpig_output("--functions") == MANUAL, "run: build/mpig --functions > docs/functions.md"


@pytest.mark.parametrize(("define", "expression", "result"), list(examples()))
def test_example(tmp_path, define, expression, result):
    (tmp_path / "one.tsv").write_text("1\n")
    (tmp_path / "script.pig").write_text(
        f"{define}\none = LOAD 'one.tsv';\nr = FOREACH one GENERATE {expression};\nDUMP r;\n",
        encoding="utf-8",
    )
    assert mpig_output("script.pig", cwd=tmp_path) == f"({result})\n"
