"""What can be told of a file's functions without running it."""

import _ast as ast  # All that is needed of `ast`, and built in.

import pig_util

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

BLOCKS = ("body", "orelse", "handlers", "finalbody")
LITERALS = ("Constant", "Num", "Str", "List", "Dict", "Set")


def statements(node):
    # type: (Any) -> Iterator[Any]
    """Those outside functions and classes."""
    for block in BLOCKS:
        for statement in getattr(node, block, ()) if isinstance(getattr(node, block, ()), list) else ():
            yield statement
            if not isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
                for inner in statements(statement):
                    yield inner


def schema_decorator(node):
    # type: (Any) -> tuple[str | None, str | None]
    """Which of pig_util's it is, if any, and its argument if that is a literal."""
    callee = getattr(node, "func", None)
    name = getattr(callee, "id", None) or getattr(callee, "attr", None)
    if name not in pig_util.DECORATORS or len(node.args) != 1:
        return None, None
    field = {"Constant": "value", "Str": "s"}.get(type(node.args[0]).__name__)
    return name, getattr(node.args[0], field) if field else None


class Outline:
    def __init__(self, tree):
        # type: (ast.Module) -> None
        self.names = set()  # type: set[str]  # All that might be functions.
        self.schemas = {}  # type: dict[str, str | None]  # Of the functions whose `def` tells.
        self.written_schemas = {}  # type: dict[str, str]  # Even where other decorators have a say.
        self.is_complete = True
        for statement in statements(tree):
            if isinstance(statement, ast.FunctionDef):
                self.add_function(statement)
            elif isinstance(statement, ast.Assign) and type(statement.value).__name__ not in LITERALS:
                for target in statement.targets:
                    for part in getattr(target, "elts", [target]):
                        self.add_unknown(getattr(getattr(part, "value", part), "id", ""))
            elif isinstance(statement, ast.ImportFrom) and statement.module != "pig_util":
                for alias in statement.names:
                    self.add_unknown(alias.asname or alias.name)
                    self.is_complete &= alias.name != "*"

    def add_unknown(self, name):
        # type: (str) -> None
        self.names.add(name)
        self.schemas.pop(name, None)

    def add_function(self, function):
        # type: (ast.FunctionDef) -> None
        name = function.name
        is_redefined = name in self.names
        self.add_unknown(name)
        self.written_schemas.pop(name, None)
        decorators = dict(map(schema_decorator, function.decorator_list))
        schema = decorators.get("outputSchema")
        if schema:
            self.written_schemas[name] = schema
        if "schemaFunction" in decorators:
            self.names.remove(name)
        elif not is_redefined and (not decorators or (schema and len(decorators) == 1)):
            self.schemas[name] = schema
