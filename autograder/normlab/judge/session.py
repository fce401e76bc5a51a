"""Grade the parts of one submission."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..kit.parts import Part
from ..result import CheckResult
from .bench import Bench
from .scoring import Outcome, score

if TYPE_CHECKING:
    from .follow_through import FollowThrough

CAUSES = ("failed", "todo")


class Session:
    """One submission's turn, on the parts that the bench's course grades."""

    def __init__(self, bench: Bench) -> None:
        self._bench, worth = bench, bench.course.parts
        self._points = {
            p: worth[name] for name, p in bench.course.kit.parts.items() if name in worth
        }
        self._outcomes: list[Outcome] = []

    @cached_property
    def follow_through(self) -> "FollowThrough":
        """Right work never needs it, and so never imports it."""
        from .follow_through import FollowThrough

        return FollowThrough(self._bench)

    def grade(self, locating: bool) -> list[CheckResult]:
        bench = self._bench
        # The code as handed in has its turn first, before any edit has been tried in its worker.
        handed_in = {
            part: [bench.outcome(part.check_id(check), check) for check in part.checks]
            for part in self._points
        }
        results = [
            result for part in handed_in for result in self._grade(part, handed_in[part], locating)
        ]
        self._link_blocked(results)
        return results

    def failing(self) -> list[str]:
        """The parts that the code does not pass as it is, with no repairs and no stand-ins."""
        return [
            part.name
            for part in self._points
            if not all(self._bench.passes_unaided(part.check_id(c), c) for c in part.checks)
        ]

    def attention(self) -> str | None:
        """Why the checks so far give no score, if they do not."""
        bench = self._bench
        if errors := {id: 0 for (id, _), each in bench.outcomes.items() if each.status == "error"}:
            return f"The grader itself failed in {', '.join(errors)}."
        if bench.remote.attention:
            return bench.remote.attention
        for error in (outcome.error for outcome in self._outcomes):
            if error and error.other_numpy and error.frames:
                path, line = error.frames[-1]
                return (
                    f"{bench.submission.own_name(path)}, line {line}, runs only under another"
                    " version of numpy, so the work may well be right."
                )
        return None

    def remarks(self) -> list[str]:
        return self._bench.remarks()

    def _grade(self, part: Part, outcomes: Sequence[Outcome], locating: bool) -> list[CheckResult]:
        is_troubled = locating and any(
            outcome.status in ("failed", "blocked") for outcome in outcomes
        )
        if is_troubled:
            outcomes = self.follow_through.outcomes(part)
        self._outcomes += outcomes
        results = score(
            part, self._points[part], outcomes, self._bench.key, self._bench.course.waived
        )
        if is_troubled:
            self.follow_through.point_out(results)
        return results

    def _link_blocked(self, results: list[CheckResult]) -> None:
        """Point each blocked check at the nearest one that holds it up."""
        subjects = [check.subject for part in self._points for check in part.checks]
        troubled = [(s, r) for s, r in zip(subjects, results, strict=True) if r.status in CAUSES]
        for subject, result in zip(subjects, results, strict=True):
            if result.status == "blocked":
                needed = [subject, subject.partner, *subject.uses]
                nearest = sorted(troubled, key=lambda pair: pair[1].part != result.part)
                causes = (r.id for each in needed for s, r in nearest if each in (s, s.partner))
                result.blocked_by = next(causes, "")
