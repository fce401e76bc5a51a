"""Which statement the experiments point to. A wrong line is worse than none.

Each statement that an experiment leaves under suspicion is a *contender*. The rules narrow them
down in turn. Where several are left they fit equally, and no one line is given.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from ..source.functions import Statement
from ..worker.protocol import Error
from ..worker.summary import CHANGED
from .candidate import Candidate
from .evidence import Evidence
from .search import Found
from .suspects import overwriting
from .swaps import TrueValue
from .trace import Assignment, Value

# These exceptions say what is wrong with the very statement that raises them.
SELF_EVIDENT = ("NameError", "ImportError", "SyntaxError", "MemoryError")
MISUSE = re.compile(r"^(?!.*NoneType).*(has no attribute|argument|not callable)")


@dataclass(frozen=True)
class Contender:
    """A statement, and the experiment that mends the call there, if any does."""

    statement: Statement
    edit: Candidate | None = None
    true_value: TrueValue | None = None

    @property
    def is_confirmed(self) -> bool:
        return bool(self.edit or self.true_value)


@dataclass(frozen=True)
class Case:
    """What the rules have to go by.

    Attributes:
        blamed: the path and line of each statement that was given for another check.
        merit: how many of the part's checks pass with an edit.
    """

    evidence: Evidence
    blamed: Collection[tuple[str, int]]
    merit: Callable[[Candidate], int]

    def values(self, contender: Contender) -> list[Value]:
        assignments = self.evidence.traced.assignments
        return [a.value for a in assignments if a.value and a.statement is contender.statement]


def earliest(evidence: Evidence, true_values: Iterable[TrueValue]) -> list[TrueValue]:
    """The first that shows a fault in its own statement, after any that may do so."""
    found: list[TrueValue] = []
    last: list[TrueValue] = []
    for each in true_values:
        if found and found[-1].assignment.statement is each.assignment.statement:
            continue
        value = each.assignment.value
        if value is None or _is_at_fault(evidence, each, value):
            return [*found, each]
        if each.is_result:
            last = [each]  # With every value true, a step is missing after the last.
        elif each.name and not evidence.keeps_its_word(value, each.assignment.site.text):
            found.append(each)
    return [*found, *last]


def _is_at_fault(evidence: Evidence, true_value: TrueValue, value: Value) -> bool:
    """A true value can work where nothing is wrong, as the true dx does before `dx = dcentred`."""
    statement, name = true_value.assignment.statement, true_value.assignment.site.text
    if not evidence.is_sound(value) or true_value.is_as_named:
        return True
    if true_value.is_result and statement.is_in_loop:
        return True
    if value.named_in is not statement:  # It only gets a second name here.
        return bool(true_value.name) or true_value.is_result
    # The reference gives a name to the value that is needed, and none to the one that is there.
    is_half_done = bool(true_value.name) and not evidence.known.get(value)
    return is_half_done and not (true_value.is_result or evidence.keeps_its_word(value, name))


def contenders(evidence: Evidence, swapped: Sequence[TrueValue], found: Found) -> list[Contender]:
    """The statements where an edit works, and those that the true values do not clear."""
    at = {each.assignment.statement: each for each in swapped}
    unclear = dict.fromkeys([*(_feeding(evidence, swapped[-1].assignment) if at else ()), *at])
    edits = [each for each in found.edits if found.passes or not at or each.statement in unclear]
    edited = {each.statement: each for each in edits}
    return [Contender(each, edited.get(each), at.get(each)) for each in edited | unclear]


def _feeding(evidence: Evidence, assignment: Assignment) -> list[Statement]:
    """Those whose values go into an assignment, and are not known to be right."""
    traced, statement, value = evidence.traced, assignment.statement, assignment.value
    own = [each for each in traced.assignments if each.statement.function is statement.function]
    if value is None:
        latest = {each.site.text: each.value for each in own if each.site.text in statement.reads}
        values = list(filter(None, latest.values()))
    elif value.site and value.site.statement is statement or evidence.is_handed_up(value):
        values = value.sources
    else:
        values = [] if evidence.is_sound(value) else [value]
    made = (each for each in evidence.leading_to(values) if not each.setting)
    found = [*(each.site.statement for each in made if each.site), statement]
    # The sizes and indices of a loop cannot be followed as arrays are, so they go by name.
    sizes = {a.statement: a.statement.writes for a in own if a.is_size and a.is_computed}
    for user in found:  # it grows on the way
        read = {name for each in (user, *user.headers) for name in each.reads}
        if user.is_in_loop and not evidence.goal.is_model:
            found += [each for each in sizes if sizes[each] & read and each not in found]
    return found


def given_before(case: Case, left: list[Contender]) -> list[Contender]:
    """One fault gets one line, in all the checks that it fails."""
    confirmed = (each for each in left if each.is_confirmed)
    return [
        c for c in confirmed if (c.statement.function.path, c.statement.lines[0]) in case.blamed
    ]


def small_edit(case: Case, left: list[Contender]) -> list[Contender]:
    """A true value shows that the fault is there or before. A small edit shows that it is there."""
    return [each for each in left if each.edit]


def mends_most_checks(case: Case, left: list[Contender]) -> list[Contender]:
    """An edit that only makes up for a fault elsewhere tends to fail on other inputs."""
    merits = [case.merit(each.edit) if each.edit else 0 for each in left]
    return [each for each, merit in zip(left, merits, strict=True) if merit == max(merits)]


def misnamed(case: Case, left: list[Contender]) -> list[Contender]:
    """A `dvar` that is not the gradient of `var` is wrong, whatever could make up for it."""
    wrong = case.evidence.misnamed
    return [c for c in left if c.is_confirmed and wrong.intersection(case.values(c))][:1]


def confirmed_twice(case: Case, left: list[Contender]) -> list[Contender]:
    """Both a true value and an edit work there."""
    return [each for each in left if each.edit and each.true_value]


def unpacks(case: Case, left: list[Contender]) -> list[Contender]:
    """A cache is the forward pass's to lay out, and the backward pass has to follow it."""
    return [each for each in left if each.edit and each.statement.unpacks]


def never_used(case: Case, left: list[Contender]) -> list[Contender]:
    """A result that goes to a name which nothing reads was meant for another name."""

    def is_unused(statement: Statement) -> bool:
        read = {name for each in statement.function.statements for name in each.reads}
        return bool(statement.writes - read - {"_"})

    return [each for each in left if each.edit and is_unused(each.statement)]


def calls_the_helper(case: Case, left: list[Contender]) -> list[Contender]:
    """If either a helper or a call of it can be changed, the helper was the wrong one to call."""
    helpers = {each.statement.function.node.name for each in left}
    return [each for each in left if each.edit and each.statement.reads & helpers]


RULES = [
    given_before,
    small_edit,
    mends_most_checks,
    calls_the_helper,
    misnamed,
    unpacks,
    never_used,
    confirmed_twice,
]


def narrowed(case: Case, left: list[Contender]) -> list[Contender]:
    """A rule that keeps none of them has nothing to say."""
    for rule in RULES:
        if len(left) > 1:
            left = rule(case, left) or left
    return left


def seen_directly(evidence: Evidence) -> Statement | None:
    """A statement that was caught in the act, so that no experiment is needed."""
    error, crashed = evidence.goal.error, evidence.crashed
    if error and crashed and is_self_evident(error):
        path, line = error.frames[-1]
        first, last = crashed[-1].lines
        return crashed[-1] if path == crashed[-1].function.path and first <= line <= last else None
    if crashed and _reads_only_arguments(evidence, crashed[0]):
        return crashed[0]
    if evidence.goal.wanted == [CHANGED] and len(changing := overwriting(evidence.traced)) == 1:
        return changing[0]
    return None


def _reads_only_arguments(evidence: Evidence, statement: Statement) -> bool:
    """Whether it takes apart what the check has passed in, which no earlier line has touched."""
    function = statement.function
    written = {name for each in function.statements for name in each.writes}
    is_given = not statement.reads & written
    return is_given and function is evidence.traced.entry and len(statement.writes) > 1


def is_self_evident(error: Error) -> bool:
    is_misuse = error.kinds[0] in ("AttributeError", "TypeError") and MISUSE.match(error.text)
    if "UnboundLocalError" in error.kinds:  # the branch that assigns it did not run
        return False
    return bool(is_misuse) or any(kind in error.kinds for kind in SELF_EVIDENT)
