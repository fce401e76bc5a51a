"""Write calls to the tracer (worker/tracer.py) into functions. Every line keeps its number."""

import ast
import builtins
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..source.functions import (
    SourceFunction,
    Splice,
    Statement,
    changed_in_place,
    children,
    is_data,
)
from ..worker.patch import HOOK

COMPUTING = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Compare, ast.Subscript, ast.Attribute, ast.Dict)


@dataclass(eq=False)
class Site:
    """An expression whose value is recorded, or the target of an assignment."""

    number: int
    statement: Statement
    node: ast.expr

    @cached_property
    def text(self) -> str:
        return " ".join(self.statement.function.source(self.node).split())

    @cached_property
    def callee(self) -> str:
        """The text before the brackets, if it is a call."""
        function = self.statement.function
        return function.source(self.node.func) if isinstance(self.node, ast.Call) else ""

    @property
    def calls_own_code(self) -> bool:
        """Whether it calls a function such as another layer, and not numpy or a method."""
        is_own = self.callee.isidentifier() and not hasattr(builtins, self.callee)
        return is_own or self.callee.endswith("]")


class Instrumented:
    """Some functions, ready to be traced. A trace speaks of statements and sites by number.

    Attributes:
        skippable: the sites of each statement whose values need not be worked out to be swapped.
    """

    def __init__(self, functions: Sequence[SourceFunction]) -> None:
        self.functions = functions
        self.statements: list[Statement] = []
        self.sites: list[Site] = []
        self.skippable: dict[Statement, list[Site]] = {}
        self.patches = [
            function.patch([s for each in function.statements for s in self._statement(each)])
            for function in functions
        ]

    def _site(self, statement: Statement, node: ast.expr) -> int:
        self.sites.append(Site(len(self.sites), statement, node))
        return len(self.sites) - 1

    def _statement(self, statement: Statement) -> list[Splice]:
        number, (start, end) = len(self.statements), statement.span
        self.statements.append(statement)
        node, opening = statement.node, f"{HOOK}.at({number})"
        if statement.is_header:
            opening, closing = f"({opening} or (", "))"
        else:
            if isinstance(node, ast.AugAssign):
                site = self._site(statement, node.target)
                opening += f"; {HOOK}.read({site}, {ast.unparse(node.target)})"
            opening += "; "
            closing = "".join(f"; {each}" for each in self._afterwards(statement, number))
        splices, closings = [(start, start, opening)], []
        for target, value in _results(node):
            site = self._site(statement, target)
            self.skippable.setdefault(statement, []).append(self.sites[site])
            first, last = statement.function.span(value)
            splices.append((first, first, f" {HOOK}.named({site}, ({HOOK}.skips({site}) or [("))
            closings.append((last, last, ")])[0])"))
        self._expression(statement, statement.head, splices)
        return [*splices, *closings, (end, end, closing)]

    def _afterwards(self, statement: Statement, number: int) -> Iterator[str]:
        """Statements that report what one has assigned to, and let that be swapped."""
        if tensor := changed_in_place(statement.node):
            yield f"{HOOK}.filled({self._site(statement, tensor)}, {number}, {ast.unparse(tensor)})"
        for target in _targets(statement.node):
            site, text = self._site(statement, target), ast.unparse(target)
            if isinstance(statement.node, ast.AugAssign):
                yield f"{HOOK}.wrote({site}, {number}, {text})"
            if not _results(statement.node):
                yield f"{text} = {HOOK}.named({site}, {text})"
            whole = target
            while isinstance(whole, ast.Subscript) or is_data(whole):
                whole = whole.value
            if whole is not target:
                site = self._site(statement, whole)
                yield f"{HOOK}.filled({site}, {number}, {ast.unparse(whole)})"

    def _expression(self, statement: Statement, node: ast.AST, splices: list[Splice]) -> None:
        is_target = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        if is_target or isinstance(node, ast.JoinedStr):
            return
        opening, end = "", 0
        if isinstance(node, ast.Name) and node.id in statement.function.variables:
            opening = f"({HOOK}.read({self._site(statement, node)}, "
        elif isinstance(node, COMPUTING):
            opening = f"({HOOK}.made({self._site(statement, node)}, {HOOK}.mark(), "
        if opening and isinstance(node, ast.expr):
            start, end = statement.function.span(node)
            splices.append((start, start, opening))
        for child in children(node):
            if isinstance(node, ast.Call) and child is node.func and type(child) is ast.Attribute:
                child = child.value
            self._expression(statement, child, splices)
        if opening:
            splices.append((end, end, "))"))


def _results(node: ast.stmt) -> list[tuple[ast.expr, ast.expr]]:
    """What is assigned to one target, or returned, each after the expression that names it."""
    match node:
        case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
            return [] if isinstance(target, ast.Tuple | ast.List) else [(target, value)]
        case ast.Return(ast.expr() as value):
            items = value.elts if isinstance(value, ast.Tuple) else [value]
            return [(item, item) for item in items if not isinstance(item, ast.Starred)]
    return []


def _targets(node: ast.AST) -> Iterator[ast.expr]:
    match node:
        case ast.Assign(targets) | ast.Tuple(targets) | ast.List(targets):
            for target in targets:
                yield from _targets(target)
        case ast.AugAssign(target) | ast.AnnAssign(target, _, ast.expr()):
            yield target
        case ast.Name() | ast.Attribute() | ast.Subscript():
            yield node
