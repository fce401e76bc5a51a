"""What was found, in the student's own names. No sentence here shows a repair.

The line, the sentence and the marked steps all come from one comparison: the call as it is
written, and the same call with the fault put right.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ..source.functions import Statement
from ..worker.protocol import TRUE_VALUE, Row
from ..worker.summary import CHANGED, Summary
from .evidence import Evidence, has_same_values, is_same
from .goal import TOLERANCE
from .trace import Assignment, Value, ancestors

MAX_PLACES = 3
MAX_NAMES = 3
MAX_NAME = 40
OVERWRITES = "this writes into something that belongs to the caller"
HERE = "the results go wrong here"
CALL = "the results go wrong at this call: look at what it is given, and at the steps around it"
TIE = "these {} statements fit the evidence equally, so look at each"
DIVISION = ". In Python, `/` always gives a float, and `//` rounds down to a whole number"
MULTIPLES = {
    -1: "has the wrong sign",
    2: "is twice what it should be",
    0.5: "is half what it should be",
}


class Place(NamedTuple):
    path: str
    line: int
    end_line: int


class TracedStep(NamedTuple):
    """One assignment, for a picture of the student's own code.

    Attributes:
        meaning: the reference's name for the value that it should have, if that has one.
        yours, expected: for a wrong step, if they are known and small.
    """

    function: str
    line: int
    name: str
    verdict: Literal["right", "wrong", "unknown"]
    meaning: str = ""
    yours: np.ndarray | float | None = None
    expected: np.ndarray | float | None = None


@dataclass(frozen=True)
class Finding:
    """All that is known of where one check goes wrong.

    Attributes:
        places: the faulty statement, or the two or three that fit equally.
        fault, right: what goes wrong there, and the last variables that are right before it.
        basis: the path and line of each other statement that went into those variables.
        blamed: the same of each statement that any check is given. Later findings add to it.
        repair: lines with which the check passes on the public inputs. Never show them.
    """

    places: Sequence[Place] = ()
    fault: str = ""
    steps: Sequence[TracedStep] = ()
    right: Sequence[str] = ()
    basis: frozenset[tuple[str, int]] = frozenset()
    blamed: Collection[tuple[str, int]] = ()
    repair: tuple[Row, ...] = ()

    @property
    def is_one_edit(self) -> bool:
        """Whether it has a repair, and that changes nothing but its one statement."""
        changed = {row[:2] for row in self.repair}
        return len(self.places) == 1 and changed == {self.places[0][:2]}

    @property
    def sentence(self) -> str:
        """A variable can be right in this call, and yet come from a line that fails another."""
        if not self.right or not self.basis.isdisjoint(self.blamed):
            return self.fault and f"{self.fault[0].upper()}{self.fault[1:]}."
        *others, last = (f"`{name}`" for name in self.right)
        names = f"{', '.join(others)} and {last} are" if others else f"{last} is"
        return f"{names} right; {self.fault}."


class Comparison:
    """Says what is right and what is wrong, given the statements that may be at fault.

    Args:
        mended: the evidence of the same call, with the first of those put right, if it can be.
    """

    def __init__(
        self, evidence: Evidence, statements: Sequence[Statement], mended: Evidence | None
    ) -> None:
        self._evidence, self._statements, self._mended = evidence, statements, mended
        self._assignments = [*evidence.traced.assignments]
        for statement in evidence.crashed[-1:]:
            for site in evidence.traced.code.skippable.get(statement, ())[:1]:
                turn = sum(each.site is site for each in self._assignments)
                self._assignments.append(Assignment(site, turn, None))
        after = {each.key: each.value for each in mended.traced.assignments} if mended else {}
        self._expected = {each: after.get(each.key) for each in self._assignments}
        self._used = set(ancestors(mended.traced.results.values() if mended else ()))
        known = filter(evidence.is_proved, evidence.traced.values)
        self._feeding = set(ancestors(source for value in known for source in value.sources))

    def finding(self, are_confirmed: bool = True) -> Finding:
        """Statements that no experiment has confirmed are only in doubt, and are not shown."""
        statements, steps = self._statements, self.steps()
        places = sorted(map(_place, statements))
        if not statements:
            return Finding((), "", steps)
        if len(statements) > MAX_PLACES or not are_confirmed:
            last = max(statements, key=lambda each: each.lines)
            if any(each.function is not last.function for each in statements):
                return Finding((), "", steps)
            line = f"line {last.lines[0]} of `{last.function.node.name}`"
            return Finding((), f"the results are wrong by {line}, so work back from there", steps)
        tie = TIE.format("two" if len(places) == 2 else "three")
        fault = self._fault(statements[0]) if len(places) == 1 else tie
        right = self._right_before()
        basis = {each.site.statement for each in ancestors(right.values()) if each.site}
        if any(TRUE_VALUE in each.text for each in basis):  # The grader made those numbers.
            return Finding(places, fault, steps)
        others = frozenset(place[:2] for place in map(_place, basis) if place not in places)
        return Finding(places, fault, steps, [*right], others)

    def steps(self) -> list[TracedStep]:
        """In the order in which they ran."""
        evidence, steps = self._evidence, []
        for each in self._assignments:
            function, line = each.statement.function.node.name, each.statement.lines[0]
            step = TracedStep(function, line, each.site.text, "unknown")
            if self._is_right(each) and each.value:
                step = step._replace(verdict="right", meaning=evidence.known[each.value])
            elif self._is_wrong(each) and self._mended and (expected := self._expected[each]):
                meaning = self._mended.known.get(expected, "")
                yours = each.value.entries if each.value else None
                step = TracedStep(*step[:3], "wrong", meaning, yours, expected.entries)
            elif leaf := self._wrong_result(each):
                step = step._replace(verdict="wrong", meaning=self._result_name(leaf))
            steps.append(step)
        return steps

    def _is_wrong(self, assignment: Assignment) -> bool:
        """Only with one statement at fault is it known what each value should have been."""
        value, expected = assignment.value, self._expected.get(assignment)
        if not expected or len(self._statements) != 1:
            return False
        return not (value and is_same(value.summary, expected.summary) and _alike(value, expected))

    def _is_right(self, assignment: Assignment) -> bool:
        """A known value is right if it goes into a right one, or is what its name says."""
        evidence, value = self._evidence, assignment.value
        if not value or assignment.statement in self._statements or not evidence.is_proved(value):
            return False
        if expected := self._expected.get(assignment):
            if not is_same(value.summary, expected.summary):
                return False
            if expected in self._used and len(self._statements) == 1:
                return True
        if any(value is evidence.traced.results.get(leaf) for leaf in evidence.goal.wrong):
            return False
        is_result = value in evidence.traced.results.values()
        is_as_named = evidence.keeps_its_word(value, assignment.site.text)
        return is_result or is_as_named or (value in self._feeding and bool(evidence.known[value]))

    def _wrong_result(self, assignment: Assignment) -> str:
        goal, results = self._evidence.goal, self._evidence.traced.results
        value = assignment.value
        return next((leaf for leaf in goal.wanted if value and results.get(leaf) is value), "")

    def _result_name(self, leaf: str) -> str:
        truth = self._evidence.goal.truth
        assert truth
        return next(
            (n for row, n, _ in truth.values() if n and is_same(row, truth.result(leaf))), ""
        )

    def _right_before(self) -> dict[str, Value]:
        """The last variables that are right, and that nothing changes from the fault onwards."""
        evidence, function = self._evidence, self._statements[0].function
        start = min(each.lines[0] for each in self._statements)
        written = {name for s in function.statements if s.lines[0] >= start for name in s.writes}
        latest: dict[str, Assignment] = {}
        for each in (a for a in self._assignments if a.statement.function is function):
            latest.pop(each.site.text, None)
            latest[each.site.text] = each
        # A `batch_var` or `var_x` that holds var + eps is a true value, but not as its name says.
        names = evidence.goal.truth.names if evidence.goal.truth else ()
        meanings = {name.lower() for name in names if len(name) > 1}
        right = [
            (name, each.value)
            for name, each in latest.items()
            if name.isidentifier() and len(name) <= MAX_NAME and name not in written
            if not each.statement.is_in_loop  # Its other turns may be wrong.
            if each.value and each.value.named_in is each.statement and self._is_right(each)
            if evidence.keeps_its_word(each.value, name)
            or meanings.isdisjoint(name.lower().split("_"))
        ]
        return dict(right[-MAX_NAMES:])

    def _fault(self, statement: Statement) -> str:
        evidence, crashed = self._evidence, self._evidence.crashed
        if evidence.goal.wanted == [CHANGED] and not crashed:
            return OVERWRITES
        if statement in crashed:
            return "this is where it crashes"
        if statement.is_ending:
            return "the function ends here, and hands nothing back"
        if statement.is_header:
            kind = "condition" if statement.function.source(statement.node)[0] in "ie" else "loop"
            return f"this {kind} does not pick out just the cases that it should"
        own = [each for each in self._assignments if each.statement is statement]
        own.sort(key=lambda each: not each.site.text.isidentifier())
        for each in filter(self._is_wrong, own):
            expected, name = self._expected[each], each.site.text
            if each.value and expected and len(name) <= MAX_NAME and "`" not in name:
                if each.value.site and each.value.site.calls_own_code and not crashed:
                    return CALL if statement.is_call else HERE
                is_result = self._mended and expected in self._mended.traced.results.values()
                fault = f"`{name}` {_difference(each.value, expected, statement, bool(is_result))}"
                return fault + (f". That causes the {self._crash()}" if crashed else "")
        return f"the {self._crash()} starts here" if crashed else HERE

    def _crash(self) -> str:
        statement = self._evidence.crashed[-1]
        is_here = statement.function.path == self._statements[0].function.path
        return f"crash on line {statement.lines[0]}" if is_here else "crash"


def _difference(value: Value, expected: Value, statement: Statement, is_result: bool) -> str:
    mine, right = value.summary, expected.summary
    if value.setting and not value.shape and not expected.shape and expected.setting:
        if isinstance(expected.entries, int) and not isinstance(value.entries, int):
            advice = DIVISION if "/" in statement.text.replace("//", "") else ""
            return f"is {value.entries}, and should be the whole number {expected.entries}{advice}"
        return f"is {mine.skew:g}, and should be {right.skew:g}"
    if math.isfinite(right.rms) and not math.isfinite(mine.rms):
        return "is not finite"
    is_moved = has_same_values(mine, right)
    if value.shape != expected.shape and (mine.size != right.size or is_moved):
        # The right numbers may be arranged in many ways on the way to a result.
        need = (
            "would work" if is_moved and mine.form != right.form and not is_result else "is needed"
        )
        return f"has shape {value.shape}, where {expected.shape} {need}"
    if is_moved and not value.random:
        return "has the right numbers, but not in the places where they are needed"
    if not value.random and (factor := _ratio(mine, right)):
        return MULTIPLES.get(round(factor, 4), f"is {factor:.4g} times what it should be")
    return "is not what it should be"


def _ratio(mine: Summary, right: Summary) -> float | None:
    """How many times too large an array is, if it is a multiple of another."""
    if mine[:2] != right[:2] or right.size * right.magnitude**2 <= 1.01 * right.rms**2:
        return None  # Any one number among zeros is a multiple of any other.
    ratio = math.copysign(mine.rms / right.rms, mine.order * right.order)
    expected = (abs(ratio) * right.magnitude, ratio * right.skew, ratio * right.order)
    pairs = zip((mine.magnitude, mine.skew, mine.order), expected, strict=True)
    is_multiple = all(abs(a - b) <= 5 * TOLERANCE * mine.rms for a, b in pairs)
    return ratio if is_multiple and round(ratio, 3) != 1 else None


def _alike(value: Value, other: Value) -> bool:
    """In shape, and in being whole numbers or not."""
    return len({(each.shape, isinstance(each.entries, int)) for each in (value, other)}) == 1


def _place(statement: Statement) -> Place:
    shown = statement.function.statements[-2] if statement.is_ending else statement
    return Place(statement.function.path, *shown.lines)
