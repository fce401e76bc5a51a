"""What a class's results add up to: what to reteach, and how the scores fell."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..result import Result, points
from . import text
from .losses import Loss, losses, without_bonus

# A part's outcome is the first of these statuses that any of its checks has.
OUTCOMES = {"failed": "Wrong", "todo": "Not written", "blocked": "Waiting", "passed": "Right"}


@dataclass
class Problem:
    """A named mistake, or a failure without a name, and the students who have it."""

    what: str
    parts: dict[str, None] = field(default_factory=dict)
    students: dict[str, None] = field(default_factory=dict)
    points_lost: float = 0

    @property
    def lost_each(self) -> float:
        return points(self.points_lost / len(self.students))


@dataclass(frozen=True)
class PartOutcomes:
    """How many students had each of the OUTCOMES in one part."""

    title: str
    outcomes: Counter[str]


class ClassSummary:
    """Made in one pass over the results. It is about the code alone, so marks do not change it.

    Attributes:
        biggest_loss: by student, the reason for the loss that cost them most.
        remarks: by remark, the students that it is about.
    """

    def __init__(self, results: Iterable[Result], max_score: float) -> None:
        self.max_score = max_score
        self.scores: list[float] = []
        self.parts: dict[str, PartOutcomes] = {}
        self.biggest_loss: dict[str, str] = {}
        self.remarks: dict[str, list[str]] = defaultdict(list)
        self._mistakes: dict[str, Problem] = {}
        self._unexplained: dict[tuple[str, str], Problem] = {}
        for result in results:
            self._add(result)

    def _add(self, result: Result) -> None:
        for remark in result.remarks:
            self.remarks[remark].append(result.student)
        if result.score is None:
            return
        self.scores.append(result.score)
        for name, checks in result.by_part().items():
            part = self.parts.setdefault(name, PartOutcomes(text.title(result, name), Counter()))
            statuses = {check.status for check in checks}
            part.outcomes[next(status for status in OUTCOMES if status in statuses)] += 1
        found = losses(result)
        if lost := without_bonus(result, found):
            self.biggest_loss[result.student] = max(lost, key=lambda loss: loss.points).reason
        for loss in found:
            if loss.first.status == "failed":
                problems = self._problems(loss)
                for problem in problems:
                    problem.students[result.student] = None
                    problem.parts[text.title(result, loss.first.part)] = None
                    problem.points_lost += loss.points / len(problems)

    def _problems(self, loss: Loss) -> list[Problem]:
        """Mistakes that fail the same checks together share the cost."""
        if loss.mistakes:
            named = loss.mistakes.items()
            return [self._mistakes.setdefault(id, Problem(summary)) for id, summary in named]
        if loss.first.error:
            key = "", f"the code stops with {loss.first.error}"
        elif loss.first.stopped:
            key = "", "the code hangs, or ends its process"
        else:
            key = loss.first.part, loss.first.title
        return [self._unexplained.setdefault(key, Problem(key[1]))]

    @property
    def median(self) -> float:
        return points(statistics.median(self.scores))

    @property
    def mean(self) -> float:
        return points(statistics.fmean(self.scores))

    @property
    def mistakes(self) -> list[Problem]:
        return _commonest_first(self._mistakes.values())

    @property
    def unexplained(self) -> list[Problem]:
        return _commonest_first(self._unexplained.values())

    @property
    def bands(self) -> dict[str, int]:
        """How many scored in each tenth of the range, from the top."""
        full = self.max_score
        counts = Counter(int(round(10 * s / full, 6)) if s < full else 10 for s in self.scores)
        bands = {"Full marks": counts[10]}
        for n in reversed(range(10)):
            bands[f"{points(full * n / 10)} to under {points(full * (n + 1) / 10)}"] = counts[n]
        return bands

    def share(self, count: int) -> str:
        """Never 0% for somebody, nor 100% for less than everybody."""
        percent = round(100 * count / len(self.scores))
        return f"{min(max(percent, 1), 99) if 0 < count < len(self.scores) else percent}%"


def _commonest_first(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda problem: (-len(problem.students), -problem.points_lost))
