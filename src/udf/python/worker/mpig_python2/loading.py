"""Parses a Python 2 file, and turns what means something else in Python 3 into calls of `runtime`."""

from __future__ import annotations

import ast
import builtins
import warnings
from importlib.util import decode_source

from . import modules, runtime
from .syntax import RUNTIME, rewrite

ORDERINGS = {ast.Lt: "less", ast.LtE: "at_most", ast.Gt: "greater", ast.GtE: "at_least"}
RENAMED_METHODS = {"__nonzero__": "__bool__", "next": "__next__", "__div__": "__truediv__", "__unicode__": "__str__"}


def from_runtime(name: str) -> ast.expr:
    return ast.Attribute(ast.Name(RUNTIME, ast.Load()), name, ast.Load())


def call(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(from_runtime(function), list(arguments), []), arguments[0])


def statement_at(place: ast.AST, source: str) -> ast.stmt:
    statement = ast.parse(source).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, place)
    return statement


def unpackings(function: ast.Lambda | ast.FunctionDef) -> list[ast.Assign]:
    """`(k, v) = name`, for each parameter that was a tuple."""
    names = [parameter.arg for parameter in function.args.args if parameter.arg.startswith(RUNTIME)]
    found = [statement_at(function, f"{bytes.fromhex(name[len(RUNTIME) :]).decode()} = {name}") for name in names]
    return [statement for statement in found if isinstance(statement, ast.Assign)]


class Python2Meaning(ast.NodeTransformer):
    def __init__(self, has_true_division: bool) -> None:
        self.has_true_division = has_true_division

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, ast.Div) and not self.has_true_division:
            return ast.copy_location(call("divide", node.left, node.right), node)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        self.generic_visit(node)
        if isinstance(node.op, ast.Div) and not self.has_true_division:
            node.value = call("Divisor", node.value)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if not all(type(operator) in ORDERINGS for operator in node.ops):
            return node
        if len(node.ops) == 1:
            return ast.copy_location(call(ORDERINGS[type(node.ops[0])], node.left, node.comparators[0]), node)
        node.left, *node.comparators = (call("Ordered", operand) for operand in (node.left, *node.comparators))
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        if node.attr in runtime.ATTRIBUTES and isinstance(node.ctx, ast.Load):
            return ast.copy_location(call("attribute", node.value, ast.Constant(node.attr)), node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in ("str", "unicode"):
            node.func = call("converter", node.func)
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        self.generic_visit(node)
        if loops := [
            ast.comprehension(unpacking.targets[0], ast.List([unpacking.value], ast.Load()), [], 0)
            for unpacking in unpackings(node)
        ]:
            node.body = call("only", ast.copy_location(ast.ListComp(node.body, loops), node))
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        self.generic_visit(node)
        node.body[:0] = unpackings(node)
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        self.generic_visit(node)
        methods = {member.name for member in node.body if isinstance(member, ast.FunctionDef)}
        for old, new in RENAMED_METHODS.items():
            if old in methods and new not in methods:
                node.body.append(statement_at(node, f"{new} = {old}"))
        if "__cmp__" in methods:
            node.decorator_list.append(from_runtime("by_cmp"))
        return node


def parse(source: bytes, path: str) -> tuple[ast.AST, dict[str, object]]:
    """The tree, and the builtins that it must be run with."""
    warnings.filterwarnings("ignore", category=SyntaxWarning)  # Of such things as "\d", which were fine.
    rewritten, futures = rewrite(decode_source(source))
    tree = compile(rewritten, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)  # ast.parse would add a frame.
    Python2Meaning("division" in futures).visit(tree)
    return ast.fix_missing_locations(tree), {
        **vars(builtins),
        **runtime.BUILTINS,
        RUNTIME: runtime,
        "__import__": modules.import_old,
    }
