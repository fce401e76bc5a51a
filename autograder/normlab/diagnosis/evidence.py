"""Which of the student's values are true values.

A value is *known* if the reference computes it too, in any arrangement, or if it is the measured
gradient of something in the student's own forward pass. That alone does not make it right for the
use that is made of it. Of any other value nothing is known, since right code takes many roads.
"""

import ast
import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

import numpy as np

from ..worker.summary import Summary
from .goal import FLOOR, TOLERANCE, Goal
from .trace import Assignment, Traced, Value, ancestors

SLOPE_TOLERANCE = 1e-6
GRADIENT_PREFIXES = ("d", "d_", "grad_", "dL_d", "dl_d")


class Evidence:
    """The trace of the call that a Goal is about, compared with the reference's.

    Attributes:
        crashed: the statements that an exception passed through, the innermost last.
        known: for each known value, the reference's name for it, if it has one.
        misnamed: the values that are named as the gradient of a variable, and are not that.
        cleared: the values whose numbers are not in doubt: those known, and what went into them.
        moved: those that are another's entries, or some of them, in another arrangement.
    """

    def __init__(self, traced: Traced, goal: Goal) -> None:
        self.traced, self.goal, self.crashed = traced, goal, traced.statements_at(goal.error)
        self.known: dict[Value, str] = {}
        self.moved = {value for value in traced.values if _is_moved(value)}
        self._arranged: set[Value] = set()
        self._given = [value.summary for value in traced.values if not value.site]
        self._wanted = {traced.results.get(leaf) for leaf in goal.wanted}
        self._by_node: dict[ast.AST, list[Value]] = defaultdict(list)
        for value in traced.values:
            if value.site:
                self._by_node[value.site.node].append(value)
        self._compare()
        self.misnamed = set(filter(self._belies_its_name, traced.values))
        self.known = {value: n for value, n in self.known.items() if value not in self.misnamed}
        self.moved -= self.misnamed
        self._clear()

    def is_settled(self, value: Value) -> bool:
        """Whether a value is sound, and is not the wrong result itself."""
        return self.is_sound(value) and (value in self.moved or value not in self._wanted)

    def is_sound(self, value: Value) -> bool:
        """Whether a value is cleared, and is not merely cleared numbers that may be misplaced."""
        if value in self.moved:
            return value in self._arranged
        return value in self.cleared and not value.setting

    def is_odd_mask(self, value: Value) -> bool:
        """Whether a tensor that owes nothing to the inputs is not the reference's, as it lies."""
        is_constant = self.traced.has_tensors and value.setting and value.summary.size > 1
        return is_constant and value not in self._arranged

    def is_proved(self, value: Value) -> bool:
        """Whether a value was computed from the inputs, and is known by more than chance."""
        is_computed = value.site is not None and value not in self.moved
        is_known = value in self.known and _is_telling(value.summary)
        return is_computed and is_known and self.is_settled(value)

    def is_handed_up(self, value: Value) -> bool:
        """Whether a helper got it from a layer, as `affine_relu_forward` gets its result."""
        site = value.site
        return bool(site and site.calls_own_code and site.statement.function != self.traced.entry)

    def calls_a_layer(self, assignment: Assignment) -> bool:
        """Whether a model's statement only takes what a layer returns."""
        site = assignment.value and assignment.value.site
        is_call = assignment.statement.is_call
        return bool(self.goal.is_model and site and site.calls_own_code and is_call)

    def keeps_its_word(self, value: Value, name: str) -> bool:
        """Whether a value is what a name says: the reference's of that name, or that gradient."""
        if any(_is_slope(value.summary, slope) for slope in self._slopes(value, name)[0]):
            return True
        return says(name, self.known.get(value, ""))

    def is_always_settled(self, node: ast.AST) -> bool:
        """Arithmetic that changes next to nothing, such as adding eps, shows nothing either."""
        values = self._by_node.get(node, ())
        is_idle = isinstance(node, ast.BinOp) and not self.moved.isdisjoint(values)
        return bool(values) and all(map(self.is_settled, values)) and not is_idle

    def axes_before(self, node: ast.AST) -> int:
        """How many axes the array has that an expression such as a sum works on."""
        values = self._by_node.get(node, ())
        return max((len(source.shape) for each in values for source in each.sources), default=0)

    def slice(self) -> list[Value]:
        """The wrong results and all that went into them since the last settled values.

        After a crash there are no results, and this is every value in doubt. The oldest is first.
        """
        traced = self.traced
        if self.goal.error:
            return [v for v in traced.values if self._is_doubtful(v) and not v.random]
        leaves = self.goal.wanted or traced.results
        return self.leading_to(traced.results[leaf] for leaf in leaves if leaf in traced.results)

    def leading_to(self, values: Iterable[Value]) -> list[Value]:
        found = set(ancestors(values, lambda value: not value.site or self.is_settled(value)))
        return [value for value in self.traced.values if value in found]

    def doubtful(self) -> list[Value]:
        return list(filter(self._is_doubtful, self.slice()))

    def _is_doubtful(self, value: Value) -> bool:
        return not (value in self.cleared or value in self.moved or value.setting)

    def _compare(self) -> None:
        values, truth = self.traced.values, self.goal.truth
        if not values or not truth:
            return
        mine = np.array([value.summary for value in values])[:, None]
        right = truth.summaries.astype(float)
        agree = np.abs(mine - right) <= TOLERANCE * right[:, 3:4] + FLOOR
        same_values = agree[:, :, 2:5].all(axis=2)
        same_places = (same_values & agree[:, :, 5] & (mine[:, :, 1] == right[:, 1])).any(axis=1)
        for value, matches, placed in zip(values, same_values, same_places, strict=True):
            if value.random or not value.summary.size:
                continue
            if value.summary.rms <= 100 * FLOOR and not (value.setting or self.goal.is_model):
                matches &= np.array(truth.names) == (value.name or "?")  # Any two zeros are alike.
            if matches.any():
                names = [truth.names[index] for index in np.flatnonzero(matches).tolist()]
                self.known[value] = max(names, key=lambda n: (says(value.name, n), bool(n)))
            if any(_is_slope(value.summary, slope) for *_, slope in self.traced.slopes):
                placed, self.known[value] = True, self.known.get(value, "")
            if placed:
                self._arranged.add(value)

    def _clear(self) -> None:
        telling = [
            value
            for value in self.known
            if value not in self.moved and _is_telling(value.summary)
            if not any(has_same_values(value.summary, each) for each in self._given)
        ]
        self._arranged.update(proved := ancestors(telling))
        self.cleared = set(self.known)
        for value in self.traced.values:
            if value.site is None or (value in self.moved and value.sources[0] in self.cleared):
                self.cleared.add(value)
        # A right value can hide a wrong one, in a sum or beside a zero. So it clears only what has
        # no other way to the wrong result.
        self.cleared |= set(proved).difference(() if self.goal.error else self.slice())
        self.cleared -= self.misnamed

    def _slopes(self, value: Value, name: str) -> tuple[list[float], list[float]]:
        """Those of the forward variable whose gradient a name stands for: in all, and by use."""
        uses = [
            (site.statement.function, slope)
            for site, form, slope in self.traced.slopes
            if form == value.summary.form
            if name in (prefix + site.text for prefix in GRADIENT_PREFIXES)
        ]
        totals = [sum(slope for f, slope in uses if f is function) for function in dict(uses)]
        return totals, [slope for _, slope in uses]

    def _belies_its_name(self, value: Value) -> bool:
        """As a `dvar` that is not the gradient of `var`.

        This is asked of statistics only. A whole batch may also flow through a call such as np.var,
        where no variable shows it. A variable that is assigned twice may be half done.
        """
        is_known = self.known.get(value) and _is_telling(value.summary)
        if is_known or all(value.summary.size >= each.size for each in self._given):
            return False
        if not (value.named_in and (slopes := [*chain(*self._slopes(value, value.name))])):
            return False
        statements = value.named_in.function.statements
        is_final = sum(value.name in each.writes for each in statements if each.reads) == 1
        return is_final and not any(_is_slope(value.summary, slope) for slope in slopes)


def says(name: str, meaning: str) -> bool:
    """Whether a student's name is the reference's, or ends in it, as `batch_var` does in `var`."""
    name = name.removeprefix("self.")
    is_alike = name.startswith("d") == meaning.startswith("d")  # both gradients, or neither
    return bool(meaning) and is_alike and f"_{name}".lower().endswith(f"_{meaning}".lower())


def has_same_values(one: Summary, other: Summary) -> bool:
    return math.dist(one[2:5], other[2:5]) <= TOLERANCE * other.rms * 2 < math.inf


def is_same(one: Summary, other: Summary) -> bool:
    slack = 2 * (TOLERANCE * other.rms + FLOOR)
    return one[:2] == other[:2] and math.dist(one, other) <= slack < math.inf


def _is_moved(value: Value) -> bool:
    if not value.site or not value.sources or value.setting:
        return False
    is_cut_out = isinstance(node := value.site.node, ast.Subscript) and type(node.ctx) is ast.Load
    return is_cut_out or has_same_values(value.summary, value.sources[0].summary)


def _is_telling(summary: Summary) -> bool:
    """Zeros, constants and masks can be right by accident."""
    is_mask = math.isclose(summary.magnitude, summary.rms * summary.rms, rel_tol=1e-5)
    is_constant = summary.size > 1 and math.isclose(summary.magnitude, summary.rms, rel_tol=1e-5)
    return summary.rms > 100 * FLOOR and not (is_mask or is_constant)


def _is_slope(summary: Summary, slope: float) -> bool:
    return summary.rms > 100 * FLOOR and abs(summary.order - slope) <= SLOPE_TOLERANCE * summary.rms
