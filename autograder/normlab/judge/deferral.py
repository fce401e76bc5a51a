"""Get past a statement that crashes, for the parts that have no use for its result."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..source.functions import Program, Splice, Statement
from ..submission import Submission
from ..worker.protocol import DEFER, Frame, deferred_name
from ..worker.syntax import DEFINITION
from .versions import Version


class Deferral(NamedTuple):
    """Attributes:
    name: what the error says if the statement's value is used after all.
    gap_in: the function, if the statement is skipped, and so has no value to put off.
    """

    version: Version
    name: str
    gap_in: str = ""


def deferrals(submission: Submission, frames: Sequence[Frame]) -> Iterator[Deferral]:
    """For the statement that crashed, and then for the calls of each helper that led to it."""
    program, name, helper = Program(submission.sources), deferred_name(frames[-1]), None
    for path, line in reversed(frames):
        if not 0 < line <= len(program.rows(path)):
            return
        function, here = program.around(path, line), program.statements_at(path, line)
        statements = function.statements if function else []
        crashing = (each for each in statements if each in here or helper in each.reads)
        if function and (splices := [s for each in crashing for s in _put_off(each, name)]):
            rows = program.changed_rows([function.patch(splices)])
            yield Deferral(Version(rows=rows), name)
        if function and (skipped := next(filter(_can_be_skipped, reversed(here)), None)):
            lines = "\n" * skipped.text.count("\n")
            nothing = f"(False{lines})" if isinstance(skipped.node, ast.If) else f"pass{lines}"
            rows = program.changed_rows([function.patch([(*skipped.span, nothing)])])
            yield Deferral(Version(rows=rows), name, function.node.name)
        heading = DEFINITION.match(program.block(path, line)[1][0])  # even if it does not compile
        helper = heading and heading[3]


def _put_off(statement: Statement, name: str) -> list[Splice]:
    """Make an assignment or a call crash only when its value is used."""
    node = statement.node
    if (
        not isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr)
        or not node.value
    ):
        return []
    targets = getattr(node, "targets", [None])[0]
    count = len(targets.elts) if isinstance(targets, ast.Tuple | ast.List) else 0
    start, end = statement.function.span(node.value)
    return [(start, start, f"{DEFER}(lambda: ("), (end, end, f"), {name!r}, {count})")]


def _can_be_skipped(statement: Statement) -> bool:
    """Whether it gives no variable a value, in a plain function of which some is written."""
    function, node = statement.function, statement.node
    if not any(each.writes for each in function.statements if each.lines < statement.lines):
        return False
    is_store = any(type(n) is ast.Subscript and type(n.ctx) is ast.Store for n in statement.nodes)
    is_step = isinstance(node, ast.Expr | ast.If) and "print" not in statement.reads
    is_gap = statement.text.startswith("raise NotImplementedError")
    return is_gap or ((is_store or is_step) and "self" not in function.parameters)
