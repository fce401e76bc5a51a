"""Which call of a failed check to look into, and which of its results have to change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from ..kit.compare import close
from ..kit.probe import Probe
from ..kit.verdicts import Crashed, Verdict
from ..worker.protocol import Call, Error, Outline, Patch, Request, Screen, Swap
from ..worker.summary import ABSENT, CHANGED, Summary, leaves, summarise
from .calls import MAX_CALLS, PublicRun
from .trace import Ask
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

    @cached_property
    def target(self) -> str:
        """The leaf that a true value has to mend. Empty if none is fit for that."""
        if not self.truth or not self.wanted:
            return ""
        leaf = self.wanted[0]
        if leaf in self.truth.random:
            return leaf if self.truth.is_sample else ""
        return leaf if self.truth.result(leaf).size > 1 or _is_telling(self.truth, leaf) else ""

    @cached_property
    def is_misshapen(self) -> bool:
        """Whether the target is missing, or has another shape than the reference's."""
        assert self.truth
        return self.yours.get(self.target, ABSENT)[:2] != self.truth.result(self.target)[:2]

    @cached_property
    def is_random_and_rightly_shaped(self) -> bool:
        truth = self.truth
        return bool(
            truth and self.target and {*self.wanted} <= {*truth.random} and not self.is_misshapen
        )

    @cached_property
    def wrong(self) -> set[str]:
        """All the leaves that differ from the reference's, whether the check minds or not."""
        names = self.truth.leaves if self.truth else ()
        return self._differing(np.array([self.yours.get(leaf, ABSENT) for leaf in names]))

    def screen(
        self, ask: Ask, patches: Sequence[Patch], experiments: Sequence[Sequence[Swap]], steps: int
    ) -> Iterator[set[str] | None]:
        """For each experiment, the leaves that are wrong. None if it crashes or runs on."""
        names = self.truth.leaves if self.truth else []
        for rows in ask(patches, Screen(self.chain, experiments, names, 10 * steps + 5000)):
            yield None if rows is None else self._differing(np.asarray(rows, float))

    def is_met(self, wrong: set[str]) -> bool:
        """Whether an experiment that leaves these leaves wrong has mended the target at no cost."""
        if self.error and any(leaf.startswith("/value") for leaf in wrong):
            return False
        return self.target not in wrong and wrong <= self.wrong

    def _differing(self, rows: np.ndarray) -> set[str]:
        """The leaves whose summaries, given in the truth's order, are not the reference's."""
        if not (self.truth and self.truth.leaves):
            return set()
        is_near = np.abs(rows - self.truth.results) <= self._slack
        return set(compress(self.truth.leaves, ~is_near.all(axis=1)))

    @cached_property
    def _slack(self) -> np.ndarray:
        """By how much each number of each leaf's summary may differ."""
        truth = self.truth
        assert truth
        slack = np.outer(TOLERANCE * truth.results[:, 3] + FLOOR, [0, 0, 1, 1, 1, 1])
        for leaf in truth.random:
            result = truth.result(leaf)
            stray = STRAY * result.rms / result.size**0.5 if truth.is_sample else np.inf
            slack[truth.leaves.index(leaf), 2:] = stray, stray, stray, np.inf
        return slack


def goal_of(run: PublicRun, truths: Truths) -> Goal | None:
    """None if the check called nothing."""
    if run.verdict and run.verdict.error:
        for position, reply in run.replies:
            if isinstance(reply, Crashed) and reply.error is run.verdict.error:
                truth = truths.of(chain := run.chain(position))
                # Right code may lay out an object otherwise.
                wanted = list(truth.leaves) if truth and not isinstance(chain[-1], Outline) else []
                return Goal(chain, truth, wanted, {}, reply.error)
    requests, reading = _complaint(run)
    goals = []
    for position, reply in run.replies[:MAX_CALLS]:
        if not isinstance(reply, Verdict) and (position in requests or not requests):
            goals.append(goal := goal_of_call(run.chain(position), truths, reply))
            if quoted := [leaf for leaf in goal.wanted if repr(goal.yours.get(leaf)) == reading]:
                return replace(goal, wanted=quoted)
            if CHANGED in goal.wanted and not requests:
                return replace(goal, wanted=[CHANGED])
    return max(goals, key=_promise, default=None)


def goal_of_call(chain: list[Request], truths: Truths, reply: object) -> Goal:
    yours = {leaf: summarise(value) for leaf, value in leaves(reply).items()}
    if not (truth := truths.of(chain)) or not truth.leaves:
        return Goal(chain, None, [], yours)
    goal = Goal(chain, truth, [], yours)
    return replace(goal, wanted=[leaf for leaf in truth.leaves if leaf in goal.wrong])


def _promise(goal: Goal) -> tuple[int, ...]:
    """Best is a call with a wrong array. With nothing wrong, it is the one that runs most code."""
    if not (goal.wanted and goal.truth):
        return 0, bool(goal.yours), len(goal.chain)
    has_array = any(goal.truth.result(leaf).size > 1 for leaf in goal.wanted)
    return 1, _is_telling(goal.truth, goal.wanted[0]), has_array


def _is_telling(truth: Truth, leaf: str) -> bool:
    """A count, a constant array and a random one can be right by accident."""
    result = truth.result(leaf)
    is_count = result.size == 1 and result.rms == round(result.rms)
    is_constant = result.size > 1 and result.magnitude >= result.rms * (1 - TOLERANCE)
    return not (is_count or is_constant or leaf in truth.random)


def _complaint(run: PublicRun) -> tuple[range, str]:
    """If the verdict rests on a comparison: where its probe's requests are, and the reading.

    The reading is its summary as text, so that nan equals nan.
    """
    match run.verdict and run.verdict.comparison:
        case (Probe() as probe, str(quantity)) if not run.trial.readings(probe).interruption:
            readings = run.trial.readings(probe)
            expected = run.trial.key.expected(probe, run.trial.seed)[quantity]
            pairs = zip(readings.arrays()[quantity], expected, strict=False)
            wrong = (repr(summarise(mine)) for mine, right in pairs if not close(mine, right))
            return readings.positions, next(wrong, "")
    return range(0), ""
