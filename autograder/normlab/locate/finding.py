"""Put the evidence into words, in the student's own names. No sentence here shows a repair."""

import math
from collections.abc import Sequence

from ..source.functions import Statement
from ..worker.summary import CHANGED
from .blame import Blame
from .evidence import Evidence
from .trace import Value

OVERWRITES = "This writes into something that belongs to the caller."
FIRST_HERE = "the results first go wrong here"
MAX_NAMES = 3
MAX_NAME = 40
MULTIPLES = {
    -1: "has the wrong sign",
    2: "is twice what it should be",
    0.5: "is half what it should be",
}


def at_statement(evidence: Evidence, statement: Statement, crash_line: int | None) -> str:
    """For a statement in which a small change is known to mend the results."""
    if evidence.goal.wanted == [CHANGED] and crash_line is None:
        return OVERWRITES
    if crash_line is not None:
        first, last = statement.lines
        if first <= crash_line <= last:
            return _sentence(_right_before(evidence, statement), "this is where it crashes")
        fault = f"the crash on line {crash_line} starts here"
    elif statement.is_ending:
        fault = "the function ends here, and hands nothing back"
    elif statement.is_header:
        kind = "condition" if statement.function.source(statement.node)[0] in "ie" else "loop"
        fault = f"this {kind} does not cover the cases that it should"
    elif value := _own_value(evidence, statement):
        fault = _wrong(evidence, value)
    else:
        fault = FIRST_HERE
    return _sentence(_right_before(evidence, statement), fault)


def of_blame(evidence: Evidence, blame: Blame) -> str:
    value = _own_value(evidence, blame.statement) or blame.value
    if value.named_in and value.named_in.function is not blame.statement.function:
        return _sentence(_right_before(evidence, blame.statement), FIRST_HERE)
    name = _quoted(value)
    faults = {
        "computes": _wrong(evidence, value),
        "arranges": f"{name} has the right numbers, but not in the places where they are needed",
        "stops": f"{name} gets its last value here, and that is not yet the whole answer",
    }
    return _sentence(_right_before(evidence, blame.statement), faults[blame.reason])


def how_far(evidence: Evidence) -> str:
    """With no evidence for one statement, say what is right and what is left."""
    wrong = evidence.doubtful()
    statements = [value.site.statement for value in wrong if value.site]
    if (
        evidence.goal.error
        or not statements
        or not (right := _right_before(evidence, statements[0]))
    ):
        return ""
    lines = sorted({s.lines[0] for s in statements if s.function is statements[0].function})
    return _sentence(right, f"look at what follows, from line {lines[0]} on")


def _own_value(evidence: Evidence, statement: Statement) -> Value | None:
    """The first value that a statement names, and that is not known to be right."""
    named = [value for value in evidence.traced.values if value.named_in is statement]
    return next((v for v in named if v not in evidence.cleared and not v.setting), None)


def _wrong(evidence: Evidence, value: Value) -> str:
    name = _quoted(value)
    if not math.isfinite(value.summary.rms):
        return f"{name} is not finite"
    if not (factor := evidence.factor(value)):
        return f"{name} is the first value that goes wrong" if name[0] == "`" else FIRST_HERE
    simple = MULTIPLES.get(round(factor, 4), f"is {factor:.4g} times what it should be")
    return f"{name} {simple}"


def _right_before(evidence: Evidence, statement: Statement) -> list[str]:
    """The last names that are right when a statement first goes wrong, or else first runs."""
    traced = evidence.traced
    own = [v for v in traced.values if v.site and v.site.statement is statement]
    wrong = next(filter(evidence.is_doubtful, own), None)
    earlier = traced.ran[: traced.ran.index(statement)] if statement in traced.ran else traced.ran
    latest: dict[str, Value] = {}
    for value in traced.values:
        is_before = value.time < wrong.time if wrong else value.named_in in earlier
        if is_before and value.named_in and value.named_in.function is statement.function:
            latest.pop(value.name, None)
            latest[value.name] = value
    right = [
        _quoted(value)
        for name, value in latest.items()
        if name.isidentifier()
        and len(name) <= MAX_NAME
        and name not in statement.writes
        and evidence.is_proved(value)
    ]
    return right[-MAX_NAMES:]


def _sentence(right: Sequence[str], fault: str) -> str:
    if not right:
        return f"{fault[0].upper()}{fault[1:]}."
    *others, last = right
    names = f"{', '.join(others)} and {last} are" if others else f"{last} is"
    return f"{names} right; {fault}."


def _quoted(value: Value) -> str:
    is_quotable = 0 < len(value.name) <= MAX_NAME and "`" not in value.name
    return f"`{value.name}`" if is_quotable else "this result"
