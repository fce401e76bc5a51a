"""Which statement the experiments point to. A wrong line is worse than none.

Each statement that an experiment leaves under suspicion is a *contender*. The rules narrow them
down in turn. Where several are left they fit equally, and no one line is given.
"""

import ast
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from ..source.functions import Statement
from ..worker.protocol import Error
from ..worker.summary import CHANGED
from .candidate import Candidate
from .evidence import Evidence, has_same_values
from .search import Found
from .suspects import overwriting
from .swaps import TrueValue
from .trace import Value

# These exceptions say what is wrong with the very statement that raises them.
SELF_EVIDENT = ("NameError", "ImportError", "SyntaxError", "MemoryError")
MISUSE = re.compile("has no attribute|argument|not callable")
# These are about a value of the wrong type, which an earlier statement may have made.
WRONG_TYPE = re.compile("NoneType|'(float|int)' object|must be")


class Contender(NamedTuple):
    """A statement, and the experiment that mends the call there, if any does."""

    statement: Statement
    edit: Candidate | None = None
    true_value: TrueValue | None = None

    @property
    def is_confirmed(self) -> bool:
        return bool(self.edit or self.true_value)


class Tie(NamedTuple):
    """What the rules have to go by. `merit` is how many of the part's checks pass with an edit."""

    evidence: Evidence
    blamed: Collection[tuple[str, int]]
    merit: Callable[[Candidate], int]


def earliest(evidence: Evidence, true_values: Iterable[TrueValue]) -> list[TrueValue]:
    """The first that shows a fault in its own statement, after any that may do so."""
    found: list[TrueValue] = []
    last: list[TrueValue] = []
    for each in true_values:
        value, name = each.assignment.value, each.assignment.site.text
        if found and found[-1].assignment.statement is each.assignment.statement:
            continue
        if value is None:
            return [*found, each]
        original = [other for other in last if other.assignment.value is value]
        if each.assignment.only_returns:
            if original:
                continue
        elif _is_as_in_reference(evidence, each, value):
            continue
        if not evidence.is_sound(value):
            return [*found, each]
        if any(sign(evidence, each, value) for sign in SIGNS):
            return [*found, each] if each.is_as_named else [*found, *original, each]
        if each.is_result:
            last = [each]  # With every value true, a step is missing after the last.
        elif not evidence.keeps_its_word(value, name):
            found.append(each)
    return [*found, *last]


def _is_as_in_reference(evidence: Evidence, true_value: TrueValue, value: Value) -> bool:
    """Whether the reference has this very value under this name, and it is not needed again.

    In a loop, a name has a value for each turn.
    """
    is_named = true_value.assignment.site.text.removeprefix("self.") == evidence.known.get(value)
    is_misplaced = has_same_values(true_value.summary, value.summary)
    return is_named and not (is_misplaced or true_value.is_as_named)


def named_for_another(evidence: Evidence, true_value: TrueValue, value: Value) -> bool:
    """The student's own name is that of the value that is needed."""
    return true_value.is_as_named


def result_of_a_loop(evidence: Evidence, true_value: TrueValue, value: Value) -> bool:
    """A loop fills in the result, so a later line that only hands it on is not at fault."""
    return true_value.is_result and true_value.assignment.statement.is_in_loop


def only_renamed(evidence: Evidence, true_value: TrueValue, value: Value) -> bool:
    """The statement gives a value a second name, where it should compute the next."""
    return value.named_in is not true_value.assignment.statement


def half_done(evidence: Evidence, true_value: TrueValue, value: Value) -> bool:
    """The reference has a name for the value that is needed, and none for the one that is there."""
    is_as_named = evidence.keeps_its_word(value, true_value.assignment.site.text)
    return not (true_value.is_result or evidence.known.get(value) or is_as_named)


# Signs that a statement is at fault, although the value that it makes is a true value. Another true
# value can work where nothing is wrong, as the true dx does before `dx = dcentred`.
SIGNS = [named_for_another, result_of_a_loop, only_renamed, half_done]


def uncleared(evidence: Evidence, swapped: Sequence[TrueValue]) -> list[Contender]:
    """The statements where true values work, and those that feed the last with doubtful values."""
    if not swapped:
        return []
    *earlier, last = swapped
    statement, value = last.assignment.statement, last.assignment.value
    # No other arrangement mends wrong numbers, so the fault is before a reshape of those.
    while value and _is_reshaped(value) and (site := value.sources[0].site):
        if has_same_values(last.summary, value.summary):
            break
        statement, value = site.statement, value.sources[0]
    at = {each.assignment.statement: each for each in earlier}
    # A layer is right for what it is given, unless that was already the value that is needed.
    # Where a cache is unpacked, it may as well have been packed wrongly.
    sources = value.sources if value else ()
    is_needless = any(has_same_values(last.summary, each.summary) for each in sources)
    if not statement.unpacks and (is_needless or not evidence.calls_a_layer(last.assignment)):
        at[statement] = last
    unclear = dict.fromkeys([*_feeding(evidence, statement, value), *at])
    return [Contender(each, None, at.get(each)) for each in unclear]


def is_decided(left: Sequence[Contender]) -> bool:
    return len(left) == 1 and left[0].is_confirmed


def contenders(unclear: Sequence[Contender], found: Found) -> list[Contender]:
    """With the statements where an edit works. True values outweigh one that mends only a part."""
    left = {each.statement: each for each in unclear}
    for edit in found.edits:
        if found.passes or not unclear or edit.statement in left:
            before = left.get(edit.statement, Contender(edit.statement))
            left[edit.statement] = before._replace(edit=edit)
    return list(left.values())


def _is_reshaped(value: Value) -> bool:
    is_method = value.site is not None and isinstance(value.site.node, ast.Call | ast.Attribute)
    is_alike = len(value.sources) == 1 and value.summary.size == value.sources[0].summary.size
    return is_method and is_alike and has_same_values(value.summary, value.sources[0].summary)


def _feeding(evidence: Evidence, statement: Statement, value: Value | None) -> list[Statement]:
    """A statement, after those whose values go into its own and are not known to be right."""
    traced = evidence.traced
    own = [each for each in traced.assignments if each.statement.function is statement.function]
    if value is None:
        values = traced.read_by([statement])
    elif value.site and value.site.statement is statement or evidence.is_handed_up(value):
        values = value.sources
    else:
        values = [] if evidence.is_sound(value) else [value]
    made = (v for v in evidence.leading_to(values) if not v.setting or evidence.is_odd_mask(v))
    found = [*(each.site.statement for each in made if each.site), statement]
    # The sizes and indices of a loop cannot be followed as arrays are, so they go by name.
    sizes = [each.statement for each in own if each.is_size and each.is_computed]
    sizes += [s for s in traced.ran if s.function is statement.function and s.is_in_loop]
    for user in found:  # it grows on the way
        read = {name for each in (user, *user.headers) for name in each.reads}
        if user.is_in_loop and not evidence.goal.is_model:
            found += [s for s in sizes if s.writes & read and not (s.is_header or s in found)]
    return found


def given_before(tie: Tie, left: list[Contender]) -> list[Contender]:
    """One fault gets one line, in all the checks that it fails."""
    confirmed = (each for each in left if each.is_confirmed)
    return [c for c in confirmed if c.statement.place in tie.blamed]


def best_edit(tie: Tie, left: list[Contender]) -> list[Contender]:
    """A true value shows that the fault is there or before, and an edit that it is there.

    An edit that only makes up for a fault elsewhere tends to fail the part's other checks.
    """
    edits = {each.statement: each.edit for each in left if each.edit}
    merits = {s: tie.merit(edit) if len(edits) > 1 else 0 for s, edit in edits.items()}
    return [c for c in left if c.edit and merits[c.statement] == max(merits.values())]


def ends_the_draw(tie: Tie, left: list[Contender]) -> list[Contender]:
    """A mask's lost scale can be put back anywhere, but belongs in the mask's last step."""
    noise = [value.named_in for value in tie.evidence.traced.values if value.is_noise]
    drawing = [each for each in left if each.edit and each.statement in noise]
    return sorted(drawing, key=lambda each: noise.index(each.statement))[-1:]


def never_used(tie: Tie, left: list[Contender]) -> list[Contender]:
    """A result that one branch gives to a name which nothing reads was meant for another name."""
    unused = (each for each in left if each.edit and each.statement.is_unused)
    return [each for each in unused if each.statement.is_in_branch]


def calls_the_helper(tie: Tie, left: list[Contender]) -> list[Contender]:
    """If either a helper or a call of it can be changed, the helper was the wrong one to call."""
    helpers = {each.statement.function.node.name for each in left}
    return [each for each in left if each.edit and each.statement.reads & helpers]


RULES = [given_before, best_edit, calls_the_helper, never_used, ends_the_draw]


def narrowed(tie: Tie, left: list[Contender]) -> list[Contender]:
    """A rule that keeps none of them has nothing to say."""
    for rule in RULES:
        if len(left) > 1:
            left = rule(tie, left) or left
    return left


def speaks_for_itself(evidence: Evidence) -> Statement | None:
    """The exception is of a kind that only the statement that raises it can cause."""
    if not ((error := evidence.goal.error) and is_self_evident(error)):
        return None
    return next(iter(evidence.traced.statements_at(error._replace(frames=error.frames[-1:]))), None)


def unpacks_an_argument(evidence: Evidence) -> Statement | None:
    """The crash is in taking apart what the check passed in, which no earlier line has touched."""
    for statement in evidence.crashed[:1]:
        written = {name for each in statement.function.statements for name in each.writes}
        is_given = statement.function is evidence.traced.entry and not statement.reads & written
        if is_given and len(statement.writes) > 1:
            return statement
    return None


def overwrites_an_argument(evidence: Evidence) -> Statement | None:
    """An argument has changed, and only one statement writes into an argument."""
    changing = overwriting(evidence.traced) if evidence.goal.wanted == [CHANGED] else []
    return changing[0] if len(changing) == 1 else None


# Ways to catch a statement in the act, so that no experiment is needed.
SIGHTINGS = [speaks_for_itself, unpacks_an_argument, overwrites_an_argument]


def seen_directly(evidence: Evidence) -> Statement | None:
    return next(filter(None, (sighting(evidence) for sighting in SIGHTINGS)), None)


def is_self_evident(error: Error) -> bool:
    if error.kinds[0] in ("AttributeError", "TypeError"):
        return bool(MISUSE.search(error.text)) and not WRONG_TYPE.search(error.text)
    if "UnboundLocalError" in error.kinds:  # the branch that assigns it did not run
        return False
    return any(kind in error.kinds for kind in SELF_EVIDENT)
