"""If this assignment had a true value, would the call give the right result?

If so, the code after it is right, and the fault is there or before it. That never needs to know how
a statement was broken, and it compiles nothing.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..source.functions import Program
from ..worker.protocol import EVERY_TURN, Swap
from ..worker.summary import Summary, summarise
from ..worker.tracer import MAX_TURNS
from .evidence import Evidence, has_same_values, is_same, says
from .suspects import passes_on
from .trace import Ask, Assignment, Value, ancestors
from .truth import Truth

MAX_KNOWN = 12  # of the known values that lead to a wrong result, the last that are tried
MAX_DOUBTFUL = 12
MAX_FIRST_STEPS = 8
MAX_SIZES = 10
BUDGET = 20_000  # statements, which the assignments share
MIN_OPTIONS = 3


class TrueValue(NamedTuple):
    """An assignment that mends the call when it has another value.

    Attributes:
        name: the reference's for that value, if it has one.
        is_result: whether that value is simply the result, so that no later code was put to a test.
    """

    assignment: Assignment
    swaps: Sequence[Swap]
    name: str = ""
    is_result: bool = False

    @property
    def summary(self) -> Summary:
        return summarise(self.swaps[0].value)

    @property
    def is_as_named(self) -> bool:
        """Whether the student's own name for it says that it should be this value."""
        return says(self.assignment.site.text, self.name)


def true_values(ask: Ask, program: Program, evidence: Evidence) -> Iterator[TrueValue]:
    """Those that mend the first wrong result and spoil no other, the earliest assignment first."""
    traced, goal = evidence.traced, evidence.goal
    if not (truth := goal.truth) or not goal.target:
        return
    patches = program.patched(traced.code.patches).patches
    experiments = list(_sizes(evidence, truth)) if goal.is_misshapen else []
    experiments += filter(None, (_options(a, evidence, truth) for a in _assignments(evidence)))
    share = max(BUDGET // traced.work // max(len(experiments), 1), MIN_OPTIONS)
    for options in experiments:
        options = options if options[0].assignment.is_size else options[:share]
        outcomes = goal.screen(ask, patches, [each.swaps for each in options], traced.steps)
        pairs = zip(options, outcomes, strict=True)
        working = [option for option, wrong in pairs if wrong is not None and goal.is_met(wrong)]
        if working:
            yield min(working, key=lambda each: (not each.is_as_named, each.is_result))


def first_step(evidence: Evidence) -> list[TrueValue]:
    """The true values that the first unsound assignment may have been meant to have.

    They are for a call with a further fault, which no one value can mend.
    """
    truth, traced, leading = evidence.goal.truth, evidence.traced, set(evidence.slice())
    own = (each.value for each in traced.assignments if each.statement.function is traced.entry)
    value = next((each for each in own if each in leading and each and not each.setting), None)
    if not (truth and evidence.goal.target and value) or evidence.is_sound(value):
        return []
    is_moved = value in evidence.moved  # Then a helper that arranges it is at fault, if one does.
    naming = (each for each in traced.assignments if each.value is value)
    first = next(each for each in naming if is_moved or each.statement.function is traced.entry)
    return [
        each
        for each in _options(first, evidence, truth)
        if each.is_as_named or (is_moved and has_same_values(each.summary, value.summary))
    ][:MAX_FIRST_STEPS]


def _assignments(evidence: Evidence) -> list[Assignment]:
    """Those that lead to the wrong result or the crash."""
    traced, crashed = evidence.traced, evidence.crashed
    own = traced.assignments
    ends = traced.read_by(crashed) if crashed else [traced.results.get(evidence.goal.target)]
    leading = set(ancestors(filter(None, ends)))
    # A whole number cannot be followed as an array is, so it goes by name.
    read = traced.read_by(value.site.statement for value in leading if value.site)
    leading.update(value for value in read if isinstance(value.entries, int))
    found = [a for a in own if a.value in leading and a.value and _is_tried(evidence, a, a.value)]
    # Of a long loop, only the end is tried: what its turns have added up to.
    looping = {each.site for each in own if each.turn >= MAX_TURNS}
    last = {each.site: each for each in found}
    found = [each for each in found if each.site not in looping or each is last[each.site]]
    known = [each for each in found if each.value and evidence.is_sound(each.value)]
    doubtful = [each for each in found if each not in known]
    skipped = {*known[:-MAX_KNOWN], *doubtful[MAX_DOUBTFUL - 2 : -2]}
    found = [each for each in found if each not in skipped]
    for site in traced.code.skippable.get(crashed[-1], ()) if crashed else ():
        found.append(Assignment(site, sum(each.site is site for each in own), None))
    return found


def _is_tried(evidence: Evidence, assignment: Assignment, value: Value) -> bool:
    """Whether a true value for an assignment could show a fault in its own statement."""
    traced, statement = evidence.traced, assignment.statement
    if statement.unpacks and not traced.agreed_tuples.isdisjoint(statement.nodes):
        return False
    if assignment.only_returns:
        return statement.function is traced.entry and not evidence.goal.is_model
    if evidence.calls_a_layer(assignment) and evidence.is_sound(value):
        return False
    if value.setting:  # It counts if it is worked out, and not if it is only looked up.
        is_constant = not statement.reads and value.summary.rms > 0  # A zero only begins a sum.
        is_made = assignment.is_computed or passes_on(statement) or is_constant
        if assignment.is_size:
            return is_made and not statement.is_in_loop
        return is_made or value not in evidence.known or evidence.is_odd_mask(value)
    if statement in traced.last_call or passes_on(statement):
        return True
    # An earlier call's values have passed its own checks, unless they only went into a cache.
    return not (evidence.is_settled(value) or evidence.is_handed_up(value))


def _options(assignment: Assignment, evidence: Evidence, truth: Truth) -> list[TrueValue]:
    """The likeliest first: by its name, the result, and then those of the student's size."""
    value, goal, own_name = assignment.value, evidence.goal, assignment.site.text
    is_sound = value is not None and evidence.is_sound(value)
    # A tensor is worked out first, so that the true value can take its place in the graph.
    skips = value is None or not evidence.traced.has_tensors
    ranked: dict[object, tuple[tuple[bool, ...], TrueValue]] = {}
    result = truth.result(goal.target)
    for summary, name, entries in truth.values():
        fits = value is not None and summary.size == value.summary.size
        if entries is None or (isinstance(entries, int) and not says(own_name, name)):
            continue
        is_result = has_same_values(summary, result)
        if not (fits or goal.is_misshapen or name or is_result):
            continue
        if is_sound and not (name or is_result):
            continue  # That would be no sign of a fault.
        rank = not says(own_name, name), not is_result, not fits, not name
        for form in _forms(entries, value.shape if value and fits else None):
            key = np.shape(form), np.asarray(form).tobytes()
            is_own = value and key[0] == value.shape and is_same(summary, value.summary)
            if key not in ranked and not is_own:
                swap = Swap(assignment.site.number, assignment.turn, form, skips)
                ranked[key] = rank, TrueValue(assignment, [swap], name, is_result)
    return [option for _, option in sorted(ranked.values(), key=lambda pair: pair[0])]


def _forms(entries: np.ndarray | float, shape: tuple[int, ...] | None) -> list[np.ndarray | float]:
    """A true value as it is, and in the shape of the student's value."""
    if not isinstance(entries, np.ndarray):
        return [entries]
    if shape is None or entries.shape == shape:
        return [entries, entries.squeeze()]
    forms: list[np.ndarray | float] = [entries.reshape(shape), entries, entries.squeeze()]
    if len(shape) > 1:  # The reference may keep the channels last.
        channels = int(len(shape) > 2)
        others = shape[:channels] + shape[channels + 1 :]
        forms.append(np.moveaxis(entries.reshape(*others, -1), -1, channels))
    return forms


def _sizes(evidence: Evidence, truth: Truth) -> Iterator[list[TrueValue]]:
    """Each size alone, and then two together, since height and width go wrong in the same way."""
    sides = sorted({n for each in truth.entries for n in getattr(each, "shape", ())})
    computed = (each for each in evidence.traced.steady_sizes if each.is_computed)
    steady = [a for a in computed if a.statement.function is evidence.traced.entry][:MAX_SIZES]
    groups: Iterable[Sequence[Assignment]] = [*zip(steady), *itertools.pairwise(steady)]
    for group in groups:
        # Where several sizes work, the nearest to the student's own was meant.
        own = [each.value.summary.skew for each in group if each.value]
        every = itertools.product(sides[:MAX_SIZES], repeat=len(group))
        choices = sorted(every, key=partial(math.dist, own))
        sites = [each.site.number for each in group]
        swaps = (
            [Swap(site, EVERY_TURN, size) for site, size in zip(sites, sizes, strict=True)]
            for sizes in choices
        )
        if options := [TrueValue(group[0], each) for each in swaps]:
            yield options
