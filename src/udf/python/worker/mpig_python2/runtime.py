"""Python 2's operators, builtins and methods, where they differ. Its str and unicode are both str here."""

from __future__ import annotations

import codecs
import functools
import itertools
import math
import operator
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

BYTE_CODECS = ("hex", "base64", "zlib")


def divide(a: Any, b: Any) -> Any:
    return a // b if isinstance(a, int) and isinstance(b, int) else a / b


class Divisor:
    """The right side of `/=`, so that the left is still evaluated once."""

    __array_ufunc__ = None  # NumPy then leaves the division to this class.

    def __init__(self, value: object) -> None:
        self.value = value

    def __rtruediv__(self, dividend: object) -> Any:
        return divide(dividend, self.value)


def rank(value: object) -> tuple[int, str]:
    """Values of different types are in this order: None, numbers, and the rest by their type's name."""
    if value is None or isinstance(value, (int, float)):
        return int(value is not None), ""
    return 2, "unicode" if isinstance(value, str) else type(value).__name__


def cmp(a: Any, b: Any) -> int:
    try:
        return int(a > b) - int(a < b)
    except TypeError:
        if rank(a) != rank(b):
            return cmp(rank(a), rank(b))
        if isinstance(a, (tuple, list)):
            return next(filter(None, map(cmp, a, b)), len(a) - len(b) and cmp(len(a), len(b)))
        if isinstance(a, dict):
            return cmp((len(a), sorted_list(a.items())), (len(b), sorted_list(b.items())))
        if a is None:
            return 0
        raise


def ordering(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def holds(a: object, b: object) -> Any:
        try:
            return compare(a, b)
        except TypeError:
            return compare(cmp(a, b), 0)

    return holds


less, at_most, greater, at_least = map(ordering, (operator.lt, operator.le, operator.gt, operator.ge))
Ordered = functools.cmp_to_key(cmp)
only = operator.itemgetter(0)


def by_cmp(kind: type) -> type:
    """Gives a class that has __cmp__ the comparisons that it lacks."""

    def method(compare: Callable[[int, int], bool]) -> Callable[[Any, object], bool]:
        return lambda self, other: compare(self.__cmp__(other), 0)

    for name in ("__lt__", "__le__", "__gt__", "__ge__", "__eq__", "__ne__"):
        if name not in vars(kind):
            setattr(kind, name, method(getattr(operator, name)))
    return kind


def in_any_order(choose: Callable[..., Any], items: list[Any], key: Any, **options: object) -> Any:
    try:
        return choose(items, key=key, **options)
    except TypeError:
        return choose(items, key=lambda item: Ordered(key(item) if key else item), **options)


def sorted_list(items: Iterable[Any], cmp: Any = None, key: Any = None, reverse: bool = False) -> Any:
    if not cmp:
        return in_any_order(sorted, list(items), key, reverse=reverse)
    wrap = functools.cmp_to_key(cmp)
    return sorted(items, key=lambda item: wrap(key(item) if key else item), reverse=reverse)


def sort(items: list[Any], *arguments: Any, **options: Any) -> None:
    items[:] = sorted_list(items, *arguments, **options)


def extreme(choose: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *items, key=None, **options: in_any_order(
        choose, list(items[0] if len(items) == 1 else items), key, **options
    )


def map_list(function: Any, *sequences: Iterable[Any]) -> list[Any]:
    if len(sequences) == 1:
        return list(map(function, *sequences) if function else sequences[0])
    rows = itertools.zip_longest(*sequences)
    return list(itertools.starmap(function, rows) if function else rows)


def filter_list(function: Any, items: Iterable[Any]) -> Any:
    kept = filter(function, items)
    return "".join(kept) if isinstance(items, str) else tuple(kept) if isinstance(items, tuple) else list(kept)


def round_half_away(number: Any, ndigits: int = 0) -> float:
    number = float(number)
    if not math.isfinite(number):
        return float(number)
    top, bottom = abs(number).as_integer_ratio()
    up, down = (10**ndigits, 1) if ndigits >= 0 else (1, 10**-ndigits)
    steps = (2 * top * up + bottom * down) // (2 * bottom * down)
    return math.copysign(steps * down / up, number)


class Encoded(str):
    """What `encode` gives: still text, so that it mixes with other text, but as long as its bytes."""

    raw: bytes

    def __len__(self) -> int:
        return len(self.raw)


def raw_bytes(value: Any) -> Any:
    return value.raw if isinstance(value, Encoded) else value.encode() if isinstance(value, str) else value


def from_bytes(raw: bytes, encoding: str = "utf-8") -> str:
    if raw.isascii():
        return raw.decode()
    try:
        text = Encoded(raw, encoding)
    except UnicodeDecodeError:
        text = Encoded(raw, "latin-1")
    text.raw = raw
    return text


def encode(text: str, encoding: str = "utf-8", errors: str = "strict") -> str:
    if encoding in BYTE_CODECS:
        return from_bytes(codecs.getencoder(encoding)(raw_bytes(text))[0])
    return from_bytes(text.encode(encoding, errors), encoding)


def decode(text: Any, encoding: str = "utf-8", errors: str = "strict") -> Any:
    decoded = codecs.decode(raw_bytes(text), encoding, errors)
    return from_bytes(decoded) if isinstance(decoded, bytes) else decoded


def to_text(value: Any = "", *how: str, **options: str) -> Any:
    if how or options:
        return decode(value, *how, **options)
    if type(value) is float:
        return format(value, ".12")
    if isinstance(value, (bytes, bytearray)):
        return from_bytes(bytes(value))
    return value if isinstance(value, Encoded) else str(value)


def converter(function: object) -> object:
    """For a call of `str` or `unicode`, which may be the user's own variables."""
    return to_text if function is str else function


def translate(text: str, table: Any, unwanted: str = "") -> str:
    return text.translate(dict.fromkeys(map(ord, unwanted))).translate(table or {})


def view(name: str, shape: Callable[[Any], object]) -> Callable[[Any], object]:
    return lambda mapping: shape(getattr(mapping, name)())


# By name: the types that have Python 2's method, and its body. Other objects keep their own.
METHODS: dict[str, tuple[Any, Callable[..., object]]] = {
    "has_key": (dict, operator.contains),
    "sort": (list, sort),
    "encode": (str, encode),
    "decode": (str, decode),
    "translate": (str, translate),
    "next": ((), next),
    **{name: (dict, view(name, list)) for name in ("keys", "values", "items")},
    **{"iter" + name: (dict, view(name, iter)) for name in ("keys", "values", "items")},
    **{"view" + name: (dict, operator.methodcaller(name)) for name in ("keys", "values", "items")},
}
ATTRIBUTES = {*METHODS, "message"}


def attribute(owner: Any, name: str) -> Any:
    if name == "message":
        if isinstance(owner, BaseException) and not hasattr(owner, name):
            return owner.args[0] if len(owner.args) == 1 else ""
        return owner.message
    kinds, body = METHODS[name]
    if type(owner) is kinds:
        is_own = False
    elif isinstance(owner, kinds):
        is_own = any(
            name in vars(kind) and kind.__module__ not in ("builtins", "collections") for kind in type(owner).__mro__
        )
    else:
        is_own = hasattr(owner, name) or not hasattr(owner, "__next__" if name == "next" else "keys")
    return getattr(owner, name) if is_own else functools.partial(body, owner)


def print_to(file: Any, *values: object, end: str = "\n") -> None:
    print(*values, file=file, end=end)


def exception(kind: Any, value: Any, trace: Any = None) -> Any:
    """For `raise kind, value, trace`."""
    if not isinstance(value, kind):
        value = kind(*value) if isinstance(value, tuple) else kind(value)
    return value.with_traceback(trace)


BUILTINS: dict[str, object] = {
    "StandardError": Exception,
    "apply": lambda function, arguments=(), options=None: function(*arguments, **options or {}),
    "basestring": str,
    "cmp": cmp,
    "file": open,
    "filter": filter_list,
    "intern": sys.intern,
    "long": int,
    "map": map_list,
    "max": extreme(max),
    "min": extreme(min),
    "range": lambda *bounds: list(range(*bounds)),
    "reduce": functools.reduce,
    "reload": lambda module: module,
    "round": round_half_away,
    "sorted": sorted_list,
    "unichr": chr,
    "unicode": str,
    "xrange": range,
    "zip": lambda *sequences: list(zip(*sequences)),
}
