"""The statements that are worth editing, and how far each is from the wrong value."""

import ast
from collections.abc import Iterator, Sequence

from ..source.functions import Statement
from ..worker.summary import CHANGED, KEYS
from . import tensors
from .edits import LAST_RESORT
from .evidence import Evidence
from .trace import Assignment, Traced

MAX_DISTANCE = 2
MISNAMED = -LAST_RESORT - 1  # the distance at which all edits come before any of another statement


def suspects(
    evidence: Evidence, swapped: Assignment | None = None, unclear: Sequence[Statement] = ()
) -> dict[Statement, int]:
    """The distance is 0 for a statement that crashed or made a wrong value, and one more for each
    step back to those that steer it or supply its other variables.

    Args:
        swapped: an assignment at which a true value works, so that what follows it is right.
        unclear: the statements that true values or other checks have left under suspicion.
    """
    traced, crashed = evidence.traced, evidence.crashed
    nearest = [*unclear, *crashed, *_without_a_value(evidence)]
    after: set[Statement] = set()
    if swapped:
        statement, value = swapped.statement, swapped.value
        nearest += [statement, *(each for each in statement.headers if type(each.node) is ast.For)]
        if value and not value.random:
            after = {each.site.statement for each in traced.descendants([value]) if each.site}
            after.intersection_update(traced.ran[traced.ran.index(statement) :])
    made = [v.site.statement for v in evidence.slice() if v.site and v.site.statement not in after]
    distances = dict.fromkeys(made, 1 if crashed else 0) | dict.fromkeys(nearest, 0)
    helpers = {statement.function.node.name for statement in distances}
    cleared = {each for each in after if each not in distances and not each.reads & helpers}

    distances = distances or dict.fromkeys(traced.ran, 1)
    for statement in traced.ran:
        if statement.reads & helpers:
            distances.setdefault(statement, 0)
        elif isinstance(statement.node, ast.Return):  # Results and caches are packed there.
            is_models_own = evidence.goal.is_model and statement.function is traced.entry
            if not (is_models_own and evidence.doubtful()):
                distances.setdefault(statement, 1)
    for distance in range(MAX_DISTANCE):
        for statement in [each for each in distances if distances[each] == distance]:
            for other in _suppliers(traced, statement):
                distances.setdefault(other, distance + 1)
    if traced.has_tensors:
        distances |= {s: 0 for s in distances if any(map(tensors.is_unbiased, s.nodes))}
    if not (traced.only_constructs or crashed):  # The check replaces a constructor's arrays.
        for each in (s for s in distances if s.function.is_constructor and s not in unclear):
            distances[each] += 1
    # A `dvar` that is not the gradient of `var` is edited before a later line can make up for it.
    misnamed = {value.named_in for value in evidence.misnamed}
    distances |= {each: MISNAMED for each in distances if each in misnamed}
    # A lost factor can be put back further down, so of two repairs the earlier is the likelier.
    # The cause of a crash is likelier to be just before it.
    order = [*(s for s in reversed(traced.ran) if s not in crashed), *crashed]
    order = order if crashed else traced.ran
    return {each: distances[each] for each in order if each in distances and each not in cleared}


def _without_a_value(evidence: Evidence) -> Iterator[Statement]:
    """For a result that is missing, thrown away or just an argument, or an argument overwritten."""
    goal, traced = evidence.goal, evidence.traced
    if traced.has_graph and (goal.error or traced.results.keys().isdisjoint(goal.wanted)):
        # Autograd made the result or crashed, and no traced statement did.
        yield from (each for each in traced.ran if _is_in_place(each) or any(tensors.mended(each)))
    if goal.error:
        if "NoneType" in goal.error.text:  # a helper may have lost its `return`
            yield from (each for each in traced.ran if each.is_ending)
        return
    given = [v for leaf in goal.wanted if (v := traced.results.get(leaf)) and not v.site]
    yield from (a.statement for a in traced.assignments if a.value in given and not a.only_returns)
    for statement in traced.ran:  # a call whose result is thrown away
        match statement.node:
            case ast.Assign(_, ast.Call(ast.Name() | ast.Subscript())) if statement.is_unused:
                yield statement
            case ast.Expr(ast.Call(ast.Name(name))) if name != "print":
                yield statement
    if CHANGED in goal.wanted:
        yield from overwriting(traced) or filter(_is_in_place, traced.ran)
    missing = [leaf for leaf in goal.wanted if leaf not in goal.yours]
    spare = goal.yours.keys() - goal.truth.leaves if goal.truth and KEYS in goal.wanted else ()
    words = {step.rstrip("0123456789") for leaf in (*missing, *spare) for step in leaf.split("/")}
    quoted = [quote + word for word in words - {""} for quote in "'\""]
    for statement in (each for function in traced.functions for each in function.statements):
        if statement.is_ending and missing:
            yield statement
        elif any(word in statement.text for word in quoted):
            while statement.parent and statement.parent not in traced.ran:
                statement = statement.parent
            yield from filter(None, [statement, statement.parent])


def overwriting(traced: Traced) -> list[Statement]:
    """Those that change an argument in place, under its own name or a second one."""
    found = []
    names = {function: set(function.parameters) for function in traced.functions}
    for statement in traced.ran:
        given = names[statement.function]
        if _is_in_place(statement):
            kinds = traced.kinds[statement.function]
            if {kinds.get(name) for name in statement.writes & given} & {"array", "list"}:
                found.append(statement)
        elif passes_on(statement) and statement.reads <= given:
            given |= statement.writes
        else:
            given -= statement.writes
    return found


def _suppliers(traced: Traced, statement: Statement) -> list[Statement]:
    """The headers above a statement, and the statements that assign to its variables."""
    own = (each for each in traced.ran if each.function is statement.function)
    return [*statement.headers, *(each for each in own if each.writes & statement.reads)]


def passes_on(statement: Statement) -> bool:
    """Whether a statement gives a variable a second name."""
    match statement.node:
        case ast.Assign([ast.Name() | ast.Attribute()], ast.Name()):
            return True
        case ast.Assign([ast.Tuple()], ast.Tuple(items)):
            return any(isinstance(item, ast.Name) for item in items)
    return False


def _is_in_place(statement: Statement) -> bool:
    stores = (node for node in statement.nodes if isinstance(node, ast.Subscript))
    is_update = isinstance(statement.node, ast.AugAssign | ast.Expr)
    return is_update or any(isinstance(node.ctx, ast.Store) for node in stores)
