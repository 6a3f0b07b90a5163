"""Walks whole documents, for characterize_collection.pig and schema_generator.pig."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

from pig_util import outputSchema

Document = dict[str, Any]
Path = tuple[str, ...]

ELEMENT = "[]"  # The step from an array to what it holds.
TYPES = {
    type(None): "null",
    bool: "boolean",
    float: "double",
    Decimal: "bigdecimal",
    datetime: "datetime",
    str: "chararray",
    bytes: "binary",
    dict: "object",
    list: "array",
}
WIDENED = {frozenset({"int", "long"}): "long", frozenset({"int", "double"}): "double"}


def type_of(path: Path, value: object) -> str:
    """Python has one type of integer, and is given an ObjectId as text, so those two are told by their looks."""
    if type(value) is int:
        return "int" if -(2**31) <= value < 2**31 else "long"
    if path[-1] == "_id" and isinstance(value, str) and re.fullmatch("[0-9a-f]{24}", value):
        return "objectid"
    return TYPES[type(value)]


def walk(value: object, path: Path = ()) -> Iterator[tuple[Path, int, object]]:
    """All that lies inside `value`, each with its path and its position in its object."""
    if isinstance(value, dict):
        members = [((*path, key), position, member) for position, (key, member) in enumerate(value.items())]
    elif isinstance(value, list):  # An array is a bag, with each element in a tuple of its own.
        members = [((*path, ELEMENT), 0, element) for (element,) in value]
    else:
        return
    for inner, position, member in members:
        yield inner, position, member
        yield from walk(member, inner)


@outputSchema("found:{(field:chararray, type:chararray, value)}")
def values(document: Document) -> Iterator[tuple[str, str, object]]:
    """An object or array has no value of its own."""
    for path, _, value in walk(document):
        field = ".".join(path).replace(f".{ELEMENT}", ELEMENT)
        yield field, type_of(path, value), None if isinstance(value, (dict, list)) else value


@outputSchema("found:{(path:chararray, type:chararray, position:int)}")
def shapes(document: Document) -> Iterator[tuple[str, str, int]]:
    """The path is in JSON, since a key may hold any separator."""
    for path, position, value in walk(document):
        yield json.dumps(path), type_of(path, value), position


class Shape:
    """What was seen at one path."""

    def __init__(self) -> None:
        self.types: set[str] = set()
        self.position = float("inf")
        self.members: defaultdict[str, Shape] = defaultdict(Shape)

    def has_only_names(self) -> bool:
        return bool(self.members) and all(re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) for key in self.members)

    def as_tuple(self) -> str:
        keys = sorted(self.members, key=lambda key: (self.members[key].position, key))
        return "(" + ", ".join(f"{key}:{self.members[key].as_type()}" for key in keys) + ")"

    def as_bag(self) -> str:
        element = self.members.get(ELEMENT)
        if element and "object" not in element.types:
            return f"{{(item:{element.as_type()})}}"
        if element and element.types == {"object"} and element.has_only_names():
            return f"{{{element.as_tuple()}}}"
        return "{}"

    def as_type(self) -> str:
        """A field is left untyped unless one of Pig's types holds all its values."""
        types = frozenset(self.types - {"null"})
        if types == {"object"}:
            return self.as_tuple() if self.has_only_names() else "map[]"
        if types == {"array"}:
            return self.as_bag()
        if len(types) == 1 and not types & {"objectid", "binary"}:
            return min(types)
        return WIDENED.get(types, "bytearray")


@outputSchema("schema:chararray")
def schema(seen: list[tuple[str, str, int]]) -> str:
    """What follows AS in a LOAD, from the rows of `shapes`."""
    root = Shape()
    for path, type_name, position in seen:
        shape = root
        for key in json.loads(path):
            shape = shape.members[key]
        shape.types.add(type_name)
        shape.position = min(shape.position, position)
    if not root.has_only_names():
        raise ValueError("some keys cannot be names in Pig; mpig --schema writes a LOAD that reaches them")
    return root.as_tuple()
