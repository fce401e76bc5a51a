"""Which call of a failed check to look into, and which of its results have to change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..kit.compare import close
from ..kit.probe import Probe
from ..kit.verdicts import Crashed, Verdict
from ..worker.protocol import Call, Error, Outline, Request
from ..worker.summary import ABSENT, CHANGED, Summary, leaves, summarise
from .calls import MAX_CALLS, Rehearsal
from .truth import Truth, Truths

TOLERANCE = 2e-6  # relative. It lies above the rounding of a stored summary.
FLOOR = 1e-11
STRAY = 8  # standard errors by which the moments of a random array may differ


@dataclass
class Goal:
    """One call that goes wrong. A *leaf* is a number or an array in its reply.

    Attributes:
        chain: the requests that lead to the call, and the call.
        wanted: the leaves that are wrong or missing. Empty if none is known to be.
        yours: the summary of each leaf that the code gave.
    """

    chain: list[Request]
    truth: Truth | None
    wanted: list[str]
    yours: Mapping[str, Summary]
    error: Error | None = None

    @property
    def is_model(self) -> bool:
        return not isinstance(self.chain[-1], Call)

    @property
    def target(self) -> str:
        """The leaf that a true value has to mend. Empty if none is fit for that."""
        if not self.truth or not self.wanted:
            return ""
        leaf = self.wanted[0]
        if leaf in self.truth.random:
            return leaf if self.truth.is_sample else ""
        return leaf if self.truth.result(leaf).size > 1 or self.is_telling(leaf) else ""

    @property
    def is_misshapen(self) -> bool:
        """Whether the target is missing, or has another shape than the reference's."""
        assert self.truth
        return self.yours.get(self.target, ABSENT)[:2] != self.truth.result(self.target)[:2]

    def is_met(self, wrong: Sequence[str]) -> bool:
        """Whether an experiment that leaves these leaves wrong has mended the target at no cost."""
        if self.error:
            return self.target not in wrong and not any(leaf.startswith("/value") for leaf in wrong)
        return self.target not in wrong and set(wrong) <= set(self.wrong)

    @cached_property
    def wrong(self) -> list[str]:
        """All the leaves that differ from the reference's, whether the check minds or not."""
        if not self.truth:
            return []
        rows = [self.yours.get(leaf, ABSENT) for leaf in self.truth.leaves]
        return differing(self.truth, np.array(rows, float))

    @property
    def is_random_and_rightly_shaped(self) -> bool:
        if not (truth := self.truth) or not self.wanted:
            return False
        return all(
            leaf in truth.random and self.yours.get(leaf, ABSENT)[:2] == truth.result(leaf)[:2]
            for leaf in self.wanted
        )

    def is_telling(self, leaf: str) -> bool:
        assert self.truth
        result = self.truth.result(leaf)
        is_whole = result.size == 1 and result.rms == round(result.rms)
        is_constant = result.size > 1 and result.magnitude >= result.rms * (1 - TOLERANCE)
        return not (is_whole or is_constant or leaf in self.truth.random)


def differing(truth: Truth, rows: np.ndarray) -> list[str]:
    """The leaves whose summaries, given in the truth's order, are not the reference's."""
    right = truth.results.astype(float)
    gaps = np.abs(rows - right)
    slack = TOLERANCE * right[:, 3] + FLOOR
    for leaf in truth.random:
        row = truth.leaves.index(leaf)
        stray = STRAY * right[row, 3] / right[row, 0] ** 0.5
        gaps[row, 5], slack[row] = 0, stray if truth.is_sample else np.inf
    same = (gaps[:, :2] == 0).all(axis=1) & (gaps[:, 2:] <= slack[:, None]).all(axis=1)
    return [leaf for leaf, is_same in zip(truth.leaves, same, strict=True) if not is_same]


def goal_of(run: Rehearsal, truths: Truths) -> Goal | None:
    """None if the check called nothing."""
    if run.verdict and run.verdict.error:
        for position, reply in run.replies:
            if isinstance(reply, Crashed) and reply.error is run.verdict.error:
                truth = truths.of(chain := run.chain(position))
                wanted = list(truth.leaves) if truth and not _only_looks(chain) else []
                return Goal(chain, truth, wanted, {}, reply.error)
    answered = [each for each in run.replies[:MAX_CALLS] if not isinstance(each[1], Verdict)]
    requests, reading = _complaint(run)
    if requests:
        answered = [(position, reply) for position, reply in answered if position in requests]
    replies = [(position, _summaries(reply)) for position, reply in answered]
    for position, yours in replies:
        if quoted := [leaf for leaf, summary in yours.items() if _is_same(summary, reading)]:
            goal = _goal(run.chain(position), truths, yours)
            if set(quoted) & set(goal.wanted):
                goal.wanted = [leaf for leaf in goal.wanted if leaf in quoted]
                return goal
    goals = [_goal(run.chain(position), truths, yours) for position, yours in replies]
    for goal in goals:
        if CHANGED in goal.wanted and not requests:
            return replace(goal, wanted=[CHANGED])
    return max(goals, key=_promise, default=None)


def goal_of_call(chain: list[Request], truths: Truths, reply: object) -> Goal:
    return _goal(chain, truths, _summaries(reply))


def _only_looks(chain: Sequence[Request]) -> bool:
    """Whether it builds an object and looks at its layout, in which right code may differ."""
    return isinstance(chain[-1], Outline)


def _promise(goal: Goal) -> tuple[int, ...]:
    """Best is a call with a wrong array. With nothing wrong, it is the one that runs most code."""
    if not (goal.wanted and goal.truth):
        return 0, bool(goal.yours), len(goal.chain)
    is_telling = goal.is_telling(goal.wanted[0])
    return 1, is_telling, any(goal.truth.result(leaf).size > 1 for leaf in goal.wanted)


def _goal(chain: list[Request], truths: Truths, yours: Mapping[str, Summary]) -> Goal:
    if not (truth := truths.of(chain)) or not truth.leaves:
        return Goal(chain, None, [], yours)
    goal = Goal(chain, truth, [], yours)
    return replace(goal, wanted=goal.wrong)


def _complaint(run: Rehearsal) -> tuple[range, Summary | None]:
    """If the verdict rests on a comparison: where its probe's requests are, and the reading."""
    match run.verdict and run.verdict.comparison:
        case (Probe() as probe, str(quantity)) if not run.trial.readings(probe).interruption:
            readings = run.trial.readings(probe)
            expected = run.trial.key.expected(probe, run.trial.seed)[quantity]
            wrong = _unlike(readings.arrays()[quantity], expected)
            return readings.positions, next(map(summarise, wrong), None)
    return range(0), None


def _unlike(yours: Sequence[np.ndarray], expected: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    return (mine for mine, right in zip(yours, expected, strict=False) if not close(mine, right))


def _summaries(reply: object) -> dict[str, Summary]:
    return {leaf: summarise(value) for leaf, value in leaves(reply).items()}


def _is_same(one: Summary, other: Summary | None) -> bool:
    return other is not None and repr(one) == repr(other)  # so that nan equals nan
