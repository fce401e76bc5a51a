"""The operations that the reference performs in one call, and how to reach a value by them.

A true value is not a stored number. It is a few of these operations, applied in the judge to the
student's own variables. So it is right for any input, and only as right as those variables are.
"""

import ast
import copy
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from ..source.functions import Statement, variable
from ..worker.edge import Edge
from ..worker.summary import summarise

OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Compare, ast.Subscript, ast.Attribute)
SAME, NEAR = 1e-13, 1e-6  # between two of the reference's values, and a student's and one of those

_numbers = itertools.count()


@dataclass(frozen=True, eq=False)
class Operation:
    """One sub-expression of the reference. Values are known by their numbers in a ValuePool."""

    code: CodeType
    namespace: dict[str, Any]
    operands: tuple[int, ...]
    result: int

    def apply(self, operands: Sequence[object]) -> object:
        return eval(self.code, self.namespace, {f"_{i}": v for i, v in enumerate(operands)})


@dataclass(frozen=True, eq=False)
class Recipe:
    """A way to one value: a variable, or an operation on the results of other recipes.

    Attributes:
        operations: all that it takes.
        name: by which a line of student code asks the judge for the value.
    """

    source: str | Operation
    operands: tuple["Recipe", ...] = ()
    operations: frozenset[Operation] = frozenset()
    name: str = field(default_factory=lambda: f"value {next(_numbers)}")

    @property
    def variables(self) -> set[str]:
        if isinstance(self.source, str):
            return {self.source}
        return {name for each in self.operands for name in each.variables}

    def follow(self, variables: Mapping[str, object]) -> object:
        if isinstance(self.source, str):
            return variables[self.source]
        return self.source.apply([each.follow(variables) for each in self.operands])


class ValuePool:
    """The distinct values of one call, over the reference and its right alternatives.

    Attributes:
        inputs: the values that the call was given.
        allowance: how many of its operations true values may take between them.
    """

    def __init__(self) -> None:
        self.inputs: set[int] = set()
        self.allowance = 0.0
        self._summaries = np.zeros((0, 6))
        self._operations: dict[object, Operation] = {}

    def find(self, value: object, tolerance: float = NEAR) -> int | None:
        """The number of the nearest value, if one is near enough."""
        summary = _summary(value)
        if summary is None or not len(self._summaries):
            return None
        gaps = np.abs(self._summaries - summary)
        errors = np.where(gaps[:, :2].any(axis=1), np.inf, gaps.max(axis=1))
        nearest = int(errors.argmin())
        return nearest if errors[nearest] <= tolerance * summary[3] else None

    def recipes(self, known: Mapping[int, str]) -> dict[int, Recipe]:
        """The shortest recipe for each value that can be made from some that are known by name."""
        found = {number: Recipe(name) for number, name in known.items()}
        is_growing = True
        while is_growing:
            is_growing = False
            for operation in self._operations.values():
                if all(number in found for number in operation.operands):
                    operands = tuple(found[number] for number in operation.operands)
                    needed = frozenset([operation]).union(*(each.operations for each in operands))
                    before = found.get(operation.result)
                    if before is None or len(needed) < len(before.operations):
                        found[operation.result] = Recipe(operation, operands, needed)
                        is_growing = True
        return found

    def add(
        self,
        statement: Statement,
        variables: Mapping[str, object],
        namespace: dict[str, Any],
        edge: Edge,
    ) -> None:
        """Take in a statement of the reference, given its variables just before it ran."""

        def evaluate(node: ast.expr) -> object:
            """The value of an expression, or None if it is no number or cannot be repeated."""
            if name := variable(node):
                return variables.get(name)
            if not isinstance(node, OPERATIONS) or not _is_repeatable(node, namespace):
                return None
            operands: list[object] = []
            text = ast.unparse(_with_operands(node, evaluate, operands))
            numbers = tuple(self._number(each, is_input=True) for each in operands)
            operation = Operation(compile(text, "<true value>", "eval"), namespace, numbers, -1)
            try:
                with edge.running(operands):
                    value = edge.outward(operation.apply(edge.inward(copy.deepcopy(operands))))
            except Exception:  # it uses something that is neither a number nor the file's own
                return None
            if _summary(value) is not None and not isinstance(value, dict):
                result = self._number(value, is_input=False)
                self._operations.setdefault(
                    (text, numbers), Operation(operation.code, namespace, numbers, result)
                )
            return value

        for node in results_of(statement):
            if isinstance(statement.node, ast.AugAssign):
                node = ast.BinOp(statement.node.target, statement.node.op, node)
            evaluate(node)

    def _number(self, value: object, is_input: bool) -> int:
        if (number := self.find(value, SAME)) is None:
            number = len(self._summaries)
            self._summaries = np.vstack([self._summaries, np.asarray(_summary(value))])
            if is_input:
                self.inputs.add(number)
        return number


def results_of(statement: Statement) -> Iterable[ast.expr]:
    """The expressions whose values a statement assigns or returns."""
    match statement.node:
        case (
            ast.Assign(_, value)
            | ast.AugAssign(_, _, value)
            | ast.AnnAssign(_, _, value)
            | ast.Return(value)
        ) if value:
            return value.elts if isinstance(value, ast.Tuple) else [value]
    return []


def _with_operands(node: ast.AST, evaluate: Any, operands: list[object]) -> Any:
    """A copy of an expression in which each value is called _0, _1 and so on."""

    def replaced(child: object) -> object:
        if isinstance(child, list):
            return [replaced(each) for each in child]
        if not isinstance(child, ast.AST):
            return child
        if isinstance(child, ast.expr) and _summary(value := evaluate(child)) is not None:
            operands.append(value)
            return ast.Name(f"_{len(operands) - 1}")
        return _with_operands(child, evaluate, operands)

    return type(node)(**{name: replaced(child) for name, child in ast.iter_fields(node)})


def _is_repeatable(node: ast.expr, namespace: Mapping[str, object]) -> bool:
    """Not a random draw, and not a call of the reference's own code, which would be many steps."""
    if not isinstance(node, ast.Call):
        return True
    callee = ast.unparse(node.func)
    is_draw = any(word in callee for word in ("rand", "dropout", "bernoulli"))
    return not is_draw and not isinstance(namespace.get(callee), FunctionType)


def _summary(value: object) -> np.ndarray | None:
    """Any dict is taken for the dict of options."""
    if isinstance(value, dict):
        return np.zeros(6)
    if isinstance(value, np.ndarray | np.number | int | float) and np.size(value):
        summary = np.array(summarise(value))
        return summary if np.isfinite(summary).all() else None
    return None
