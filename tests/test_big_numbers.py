"""Bigdecimals on both sides of each size at which mpig changes how it works on them, against Python's."""

import random
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext

import pytest
from support import mpig_output

EXACT = Context(prec=500)


@pytest.fixture(scope="module")
def pairs():
    rng = random.Random(1)

    def number():
        digits = "".join(rng.choices("0019", k=rng.choice([1, 2, 4, 6, 7, 8, 9, 16, 17, 18, 19, 30])))
        point = rng.randrange(len(digits) + 1)
        fraction = f".{digits[point:]}" if point < len(digits) else ""
        return rng.choice(["", "-"]) + digits[:point] + fraction + rng.choice([""] * 20 + ["E+3", "e-9"])

    return [(number(), number()) for _ in range(6000)]


@pytest.fixture(scope="module")
def run(pairs, tmp_path_factory):
    path = tmp_path_factory.mktemp("numbers") / "pairs"
    path.write_text("".join(f"{i // 6}\t{a}\t{b}\n" for i, (a, b) in enumerate(pairs)))
    load = f"t = LOAD '{path}' AS (k:int, a:bigdecimal, b:bigdecimal);"
    return lambda script, *options: mpig_output(*options, "-e", f"{load} {script} STORE r INTO '-';").splitlines()


def as_java(*numbers):
    """Python prints a decimal as Java does, but it has a negative zero."""
    return "\t".join("" if n is None else str(n if n else n.copy_abs()) for n in numbers)


def quotient(a, b):
    scale = max(6, len(b.as_tuple().digits) + 1 - a.as_tuple().exponent)
    return (a / b).quantize(Decimal(1).scaleb(-scale), ROUND_HALF_UP) if b else None


def test_arithmetic(run, pairs):
    got = run("r = FOREACH t GENERATE a AS x, a + b, a - b, a * b, a / b, (a < b ? -1 : (a == b ? 0 : 1)), (long)a;")
    with localcontext(EXACT):
        for line, (a, b) in zip(got, ([Decimal(text) for text in pair] for pair in pairs), strict=True):
            low_bits = Decimal((int(a) + 2**63) % 2**64 - 2**63)
            assert line == as_java(a, a + b, a - b, a * b, quotient(a, b), a.compare(b), low_bits), (a, b)


@pytest.mark.parametrize("options", [[], ["-t", "All"], ["--memory", "0.01K"]])
@pytest.mark.parametrize("size", [1, 250])
def test_sums(run, pairs, options, size):
    got = run(f"r = FOREACH (GROUP t BY k / {size}) GENERATE SUM(t.a);", *options)
    numbers = [Decimal(a) for a, _ in pairs]
    with localcontext(EXACT):
        groups = [numbers[i : i + 6 * size] for i in range(0, len(numbers), 6 * size)]
        assert got == [as_java(sum(group[1:], group[0])) for group in groups]
