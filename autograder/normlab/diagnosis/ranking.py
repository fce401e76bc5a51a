"""The changes worth trying on some suspect statements, the likeliest first."""

import ast
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from ..source.functions import Splice, Statement, children, spliced
from .candidate import Candidate
from .edits import LAST_RESORT, LIKELY, Edit, Editor, Scope
from .rewrites import REORDERED, rewrites_of

PLACEHOLDER = re.compile(r"[\w, ]+=( *None,?)+")  # as in a stub
MAX_RANK = LAST_RESORT + 1


def candidates(
    suspects: Mapping[Statement, int],
    scope: Callable[[Statement], Scope],
    is_right: Callable[[ast.AST], bool],
) -> Iterator[Candidate]:
    """Rank by rank: edits of one statement, and then the same edit wherever it fits.

    Args:
        suspects: how far each statement is from the wrong value. That adds to its edits' rank.
        is_right: whether an expression is known to be right, and so needs no edit inside.
    """
    edits: dict[Statement, list[Edit]] = {}
    rewrites: dict[Statement, list[Candidate]] = {}
    seen: set[object] = set()
    for rank in range(MAX_RANK + 1):
        alike: dict[str, list[tuple[Statement, Edit]]] = defaultdict(list)
        whole: list[Candidate] = []
        singles: list[list[tuple[Statement, Edit]]] = []
        for statement, distance in suspects.items():
            earliest = distance + (REORDERED if statement.unpacks else LIKELY)
            if earliest > rank or not _is_editable(statement):
                continue
            if statement not in edits:
                around = scope(statement)
                edits[statement] = _edits(statement, around, is_right, is_near=not distance)
                rewrites[statement] = list(rewrites_of(statement, around, suspects))
            now = (c for c in rewrites[statement] if max(c.rank + distance, 0) == rank)
            whole += [each._replace(rank=rank) for each in now]
            for edit in edits[statement]:
                if edit.rank + distance == rank:
                    singles.append([(statement, edit)])
                if edit.label and edit.rank < LAST_RESORT and edit.rank <= rank:
                    alike[edit.label].append((statement, edit))
        groups = (sorted(g, key=lambda pair: pair[0].lines) for g in alike.values() if len(g) > 1)
        edited = (_edited(rank, each) for each in itertools.chain(singles, groups))
        for candidate in itertools.chain(whole, edited):
            if (texts := tuple(candidate.texts.items())) not in seen:
                seen.add(texts)
                yield candidate


def _edits(
    statement: Statement, scope: Scope, is_right: Callable[[ast.AST], bool], is_near: bool
) -> list[Edit]:
    editor = Editor(statement, scope)
    edits = _expression_edits(editor, statement.head, statement.node, is_right)
    if is_near:
        return [*edits, *_lost_factors(editor, statement)]
    return [edit for edit in edits if edit.rank < LAST_RESORT]


def _is_editable(statement: Statement) -> bool:
    return statement.stands_alone and not PLACEHOLDER.fullmatch(statement.text)


def _edited(rank: int, edits: Iterable[tuple[Statement, Edit]]) -> Candidate:
    splices: dict[Statement, list[Splice]] = defaultdict(list)
    for statement, edit in edits:
        splices[statement].append((edit.start, edit.end, edit.text))
    return Candidate(rank, {s: spliced(s.text, each, s.span[0]) for s, each in splices.items()})


def _expression_edits(
    editor: Editor, node: ast.AST, parent: ast.AST, is_right: Callable[[ast.AST], bool]
) -> Iterator[Edit]:
    if isinstance(node, ast.expr):
        yield from editor.terms(node, parent)
        if is_right(node):
            return
        yield from editor.edits(node, parent)
    if not isinstance(node, ast.JoinedStr):
        for child in children(node):
            yield from _expression_edits(editor, child, node, is_right)


def _lost_factors(editor: Editor, statement: Statement) -> Iterator[Edit]:
    """A factor for the whole of what is assigned or returned."""
    value = getattr(statement.head, "value", None)
    if not isinstance(statement.head, ast.stmt) or value is None:
        return
    wholes = value.elts if isinstance(value, ast.Tuple) else [value]
    if isinstance(value, ast.IfExp):
        wholes = [value.body, value.orelse]
    for whole in wholes:
        if isinstance(whole, ast.BinOp | ast.Call | ast.Compare | ast.UnaryOp | ast.Name):
            span = statement.function.span(whole)
            yield from (Edit(rank, *span, f"({text})") for rank, text in editor.factors(whole))
