"""The changes worth trying on some suspect statements, the likeliest first."""

import ast
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from ..source.functions import Splice, Statement, children, spliced
from .candidate import Candidate
from .edits import DRAW, LAST_RESORT, LIKELY, Edit, Editor, Scope
from .rewrites import REORDERED, rewrites_of

PLACEHOLDER = re.compile(r"[\w, ]+=( *None,?)+")  # as in a stub
MAX_PAIRS = 80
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
        found: list[Iterable[Candidate]] = [whole]
        for statement, distance in suspects.items():
            earliest = distance + (REORDERED if statement.unpacks else LIKELY)
            if earliest > rank or not _is_editable(statement):
                continue
            if statement not in edits:
                around = scope(statement)
                edits[statement] = _edits(statement, around, is_right, is_near=not distance)
                rewrites[statement] = list(rewrites_of(statement, around, suspects))
            own = edits[statement]
            found.append(_single(rank, statement, [e for e in own if e.rank + distance == rank]))
            now = (c for c in rewrites[statement] if max(c.rank + distance, 0) == rank)
            whole += [each._replace(rank=rank) for each in now]
            for edit in own:
                if edit.label and edit.rank < LAST_RESORT and edit.rank <= rank:
                    alike[edit.label].append((statement, edit))
            if rank == MAX_RANK and not distance and DRAW.search(statement.text):
                # No trace can tell two slips in a draw apart, so they are mended together.
                likely = [(statement, edit) for edit in own if edit.rank == LIKELY]
                pairs = itertools.islice(itertools.combinations(likely, 2), MAX_PAIRS)
                found.append([_edited(rank, pair) for pair in pairs])
        groups = (sorted(g, key=lambda pair: pair[0].lines) for g in alike.values() if len(g) > 1)
        for candidate in itertools.chain(*found, map(partial(_edited, rank), groups)):
            if (texts := tuple(candidate.texts.items())) not in seen:
                seen.add(texts)
                yield candidate


def _single(rank: int, statement: Statement, edits: Iterable[Edit]) -> Iterator[Candidate]:
    return (_edited(rank, [(statement, edit)]) for edit in edits)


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
    """A factor for the whole of what is assigned or returned, or for one of its terms."""
    value = getattr(statement.head, "value", None)
    if not isinstance(statement.head, ast.stmt) or value is None:
        return
    wholes = value.elts if isinstance(value, ast.Tuple) else [value]
    if isinstance(value, ast.IfExp):
        wholes = [value.body, value.orelse]
    for whole in wholes:
        if isinstance(whole, ast.BinOp | ast.Call | ast.Compare | ast.UnaryOp | ast.Name):
            for node in dict.fromkeys([whole, *_terms(whole)]):
                span = statement.function.span(node)
                yield from (Edit(rank, *span, f"({text})") for rank, text in editor.factors(node))


def _terms(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        yield from _terms(node.left)
        yield from _terms(node.right)
    else:
        yield node
