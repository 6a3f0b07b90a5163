"""The manual of functions is current, and every example in it is true."""

import re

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
        yield name, define, expression, result
        for java_class in CLASS.findall(entry):
            if options:
                by_class = f"DEFINE {name} {java_class}({options});"
                yield java_class, by_class, expression, result
                continue
            by_class = re.sub(rf"(?:\w+\.)*\b{name}\(", f"{java_class}(", expression)
            assert f"{java_class}(" in by_class, f"the example of {name} does not call it"
            yield java_class, "", by_class, result


def test_manual_is_current():
    assert mpig_output("--functions") == MANUAL, "run: build/mpig --functions > docs/functions.md"


def test_examples(tmp_path):
    """Each is a script of its own, but one process runs them all."""
    (tmp_path / "one.tsv").write_text("1\n")
    wanted = []
    for number, (name, define, expression, result) in enumerate(examples()):
        path = tmp_path / f"{number}-{name}.pig"
        path.write_text(f"{define}\none = LOAD 'one.tsv';\nDUMP (FOREACH one GENERATE {expression});", encoding="utf-8")
        wanted.append((path.name, f"({result})"))
    printed = mpig_output(input="".join(f"exec {name}\n" for name, _ in wanted), cwd=tmp_path).split("\n")[:-1]
    assert [(name, line) for (name, _), line in zip(wanted, printed)] == wanted
    assert len(printed) == len(wanted) > 0
