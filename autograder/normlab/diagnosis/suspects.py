"""The statements that are worth editing, and how far each is from the wrong value."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..source.functions import Function, Statement
from ..worker.summary import CHANGED, KEYS
from .evidence import Evidence
from .trace import Assignment, Traced, Value, ancestors

MAX_DISTANCE = 3


def suspects(evidence: Evidence, swapped: Sequence[Assignment] = ()) -> dict[Statement, int]:
    """The distance is 0 for a statement that crashed or made a wrong value, and one more for each
    step back to those that steer it or supply its other variables.

    Args:
        swapped: the assignments at which a true value works. What follows the last is right.
    """
    traced, crashed, made = evidence.traced, evidence.crashed, _implicated(evidence)
    later = traced.descendants(a.value for a in swapped[-1:] if a.value and not a.value.random)
    made = [value for value in made if value not in later]
    distances = {value.site.statement: 1 if crashed else 0 for value in made if value.site}
    distances |= {each.statement: 0 for each in swapped}
    if len(evidence.goal.chain) > 1 and not evidence.goal.is_model:
        # A draw in the forward pass cannot be cleared, but it has had checks of its own.
        drawn = (value.site.statement for value in made if value.site and value.random)
        distances |= {each: 2 for each in drawn if each.function is not traced.entry}
    distances |= dict.fromkeys([*crashed, *_without_a_value(evidence), *_discarding(evidence)], 0)
    settled = _settled(evidence)
    distances = distances or {each: 1 for each in traced.ran if each not in settled}
    helpers = {value.site.statement.function.node.name for value in made if value.site}
    # Results and caches are packed where a function returns. A model's own results rarely matter.
    is_model = evidence.goal.is_model
    for statement in traced.ran:
        if statement.reads & helpers:
            distances.setdefault(statement, 0 if is_model else 1)
        elif isinstance(statement.node, ast.Return) and statement.function is not traced.entry:
            distances.setdefault(statement, 2 if is_model else 1)
        elif isinstance(statement.node, ast.Return) and not (is_model and evidence.doubtful()):
            distances.setdefault(statement, 1)
    for distance in range(MAX_DISTANCE):
        waiting = [each for each in distances if distances[each] == distance]
        for statement in waiting:  # it grows on the way
            for other, gap in _suppliers(traced, statement, settled):
                if distance + gap < distances.get(other, MAX_DISTANCE + 1):
                    distances[other] = distance + gap
                    if not gap:
                        waiting.append(other)
    if (error := evidence.goal.error) and "TypeError" in error.kinds:  # no header is to blame
        distances = {each: d for each, d in distances.items() if not (each.is_header and d)}
    passed_on = {*later, *(a.value for a in swapped[-1:] if a.value and not a.value.random)}
    cleared = {a.statement for a in traced.assignments if a.value in passed_on}
    cleared -= {each.statement for each in swapped}
    cleared -= {*(value.site.statement for value in made if value.site), *_discarding(evidence)}
    for statement in cleared:
        distances.pop(statement, None)
    # A lost factor can be put back further down, so of two repairs the earlier is the likelier.
    # The cause of a crash is likelier to be just before it.
    order = sorted(traced.ran, key=lambda each: distances.get(each, 0) - each.unpacks)
    # Of the steps that shape a draw, though, the last is where its scale belongs.
    draws = dict.fromkeys(v.site.statement for v in reversed(made) if v.site and v.is_noise)
    order = [*draws, *order]
    if crashed:
        order = [*(each for each in reversed(traced.ran) if each not in crashed), *crashed]
    return {each: distances[each] for each in order if each in distances}


def _implicated(evidence: Evidence) -> list[Value]:
    """The slice or, if a layer that is right is the first to go wrong, the slice up to that."""
    made = evidence.slice()
    for first in evidence.doubtful()[:1]:
        if first.site and first.site.calls_own_code and not first.random:
            return ancestors([first], lambda value: value not in made)
    return made


def _without_a_value(evidence: Evidence) -> Iterator[Statement]:
    """Suspects for a wanted result that is missing, or that is an overwritten argument."""
    goal, traced = evidence.goal, evidence.traced
    if goal.error:
        if "NoneType" in goal.error.text:  # a helper may have lost its `return`
            yield from (each for each in traced.ran if each.is_ending)
        return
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


def _discarding(evidence: Evidence) -> Iterator[Statement]:
    """Those that assign a right array to a name that nothing reads."""
    for value in evidence.traced.values:
        if value.named_in and value.name.isidentifier() and evidence.is_proved(value):
            is_read = any(value.name in each.reads for each in value.named_in.function.statements)
            if not is_read and value.site and value.site.calls_own_code:
                yield value.named_in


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
        elif _passes_on(statement) and statement.reads <= given:
            given |= statement.writes
        else:
            given -= statement.writes
    return found


def _settled(evidence: Evidence) -> set[Statement]:
    """Those whose variables are all right arrays, or are unpacked just as they were packed."""
    traced = evidence.traced
    made = [(v.site.statement, v) for v in traced.values if v.site and not v.setting]
    settled = {statement for statement, _ in made}
    settled -= {statement for statement, value in made if not evidence.is_settled(value)}
    agreed = agreed_tuples(traced)
    for statement in traced.ran:
        kinds = traced.kinds[statement.function]
        if _passes_on(statement) or any(kinds.get(name) == "int" for name in statement.writes):
            settled.discard(statement)
        match statement.node:
            case ast.Assign([target], ast.Name()) if target in agreed:
                settled.add(statement)
    return settled


def agreed_tuples(traced: Traced) -> set[ast.AST]:
    """The tuples that one function packs and another unpacks with the same names in order."""
    by_names: dict[tuple[str, ...], list[tuple[ast.Tuple, Function]]] = defaultdict(list)
    for statement in traced.ran:
        for node in statement.nodes:
            if isinstance(node, ast.Tuple) and all(names := _names(node)):
                by_names[names].append((node, statement.function))
    return {
        node
        for group in by_names.values()
        for node, function in group
        if any(type(other.ctx) is not type(node.ctx) and f is not function for other, f in group)
    }


def _suppliers(
    traced: Traced, statement: Statement, settled: set[Statement]
) -> Iterator[tuple[Statement, int]]:
    """The headers above a statement, and what assigns to its variables, with their distances."""
    yield from ((header, 1) for header in statement.headers)
    for other in traced.ran:
        names = statement.reads & other.writes
        if other in settled or not names or other.function is not statement.function:
            continue
        if _passes_on(other) and "array" in map(traced.kinds[other.function].get, names):
            yield other, 0  # `dz = dout` may have lost its factor
        else:
            yield other, 1


def _passes_on(statement: Statement) -> bool:
    """Whether a statement gives a variable a second name."""
    match statement.node:
        case ast.Assign([ast.Name()], ast.Name()):
            return True
        case ast.Assign([ast.Tuple()], ast.Tuple(items)):
            return any(isinstance(item, ast.Name) for item in items)
    return False


def _names(node: ast.Tuple) -> tuple[str, ...]:
    return tuple(getattr(item, "id", "") for item in node.elts)


def _is_in_place(statement: Statement) -> bool:
    stores = (node for node in statement.nodes if isinstance(node, ast.Subscript))
    is_update = isinstance(statement.node, ast.AugAssign | ast.Expr)
    return is_update or any(isinstance(node.ctx, ast.Store) for node in stores)
