"""Share out a part's points, given how each of its checks ended."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ..kit.check import Check
from ..kit.key import Key
from ..kit.parts import Part
from ..kit.verdicts import Stopped, Unusable, Verdict
from ..result import CheckResult, Status, points
from ..worker.protocol import Error, Frame

MAX_EVIDENCE = 4000
HINT = "Your results match a known mistake: {}. {}"
WAIVED = "Your course does not charge for this."
HALVED = "Without this, the part earns at most half its points, so its other checks earn less."
HALVED_WITH_THE_REST = "This earns less, since the part is held to half its points."


@dataclass(frozen=True)
class Outcome:
    """How one run of a check ended. One that passed has no verdict."""

    verdict: Verdict | None = None
    notes: Sequence[str] = field(default_factory=list)
    printed: str = ""
    passed_over: bool = False  # a fault that seems to be another part's

    @property
    def status(self) -> Status:
        return self.verdict.status if self.verdict else "passed"

    @property
    def error(self) -> Error | None:
        return self.verdict.error if self.verdict else None

    @property
    def frames(self) -> tuple[Frame, ...]:
        """Where the code stopped, by a crash or at something unwritten."""
        error = self.verdict and (self.verdict.error or self.verdict.stub)
        return tuple(error.frames) if error else ()

    @property
    def shows_fault(self) -> bool:
        """Whether some statement is wrong, and not just unwritten or waiting for another check."""
        return self.status == "failed" or (self.status == "blocked" and self.crash is not None)

    @property
    def crash(self) -> Frame | None:
        """The line of the student's that raised an exception."""
        return self.error.frames[-1] if self.error and self.error.frames else None

    def is_like(self, other: "Outcome") -> bool:
        """Whether a student would read the same in both."""
        return (self.status, str(self.verdict)) == (other.status, str(other.verdict))


def score(
    part: Part, worth: float, outcomes: Sequence[Outcome], key: Key, waived: Collection[str]
) -> list[CheckResult]:
    """The visible checks are paid first, so what they earn never depends on a hidden one."""
    outcomes, shares = _waive(part, outcomes, waived), split(worth, part.weights)
    results: list[CheckResult] = []
    noted: set[str] = set()
    for check, share, outcome in zip(part.checks, shares[: len(outcomes)], outcomes, strict=True):
        earned = share if outcome.status == "passed" else 0
        title = check.title + " (hidden)" * check.hidden
        result = CheckResult(part.check_id(check), part.name, title, outcome.status, earned, share)
        result.hidden = check.hidden
        result.notes = [note for note in dict.fromkeys(outcome.notes) if note not in noted]
        noted.update(outcome.notes)
        if outcome.verdict:
            _fill_in(result, outcome, outcome.verdict, key)
        results.append(result)

    missed = [
        result
        for check, outcome, result in zip(part.checks, outcomes, results, strict=True)
        if outcome.verdict and (check in part.essential or isinstance(outcome.verdict, Unusable))
    ]
    room = int(worth * 50) / 100
    for hidden in False, True:
        paid = [result for result in results if result.hidden == hidden]
        causes = [result for result in missed if result.hidden <= hidden]
        scores = [result.score for result in paid]
        if causes and points(sum(scores)) > room:
            for result, share in zip(paid, split(room, scores), strict=True):
                result.score = share
            if causes[0].hidden == hidden:
                causes[0].notes.append(HALVED)
            else:
                paid[0].notes.append(HALVED_WITH_THE_REST)
        room = max(0, points(room - sum(result.score for result in paid)))
    return results


def hidden_points(part: Part, worth: float) -> float:
    """What a part's hidden checks hold together, whether they are here or withheld."""
    visible = sum(not check.hidden for check in part.checks)
    return points(sum(split(worth, part.weights)[visible:]))


def split(total: float, weights: Sequence[float]) -> list[float]:
    """Share out points by weight, in hundredths that add up exactly."""
    shares, given, weight_so_far = [], 0.0, 0.0
    for weight in weights:
        weight_so_far += weight
        shares.append(points(points(total * weight_so_far / sum(weights)) - given))
        given += shares[-1]
    return shares


def _fill_in(result: CheckResult, outcome: Outcome, verdict: Verdict, key: Key) -> None:
    result.evidence = verdict.message[:MAX_EVIDENCE]
    result.inputs = list(dict.fromkeys(map(str, verdict.tried)))
    for id in verdict.mistakes:
        if wording := key.wording(id):
            result.mistakes[id], result.hints[id] = wording[0], HINT.format(*wording)
    if verdict.status == "failed":
        result.printed = outcome.printed
        result.error = verdict.error.kinds[0] if verdict.error else ""
        result.stopped = isinstance(verdict, Stopped)


def _waive(part: Part, outcomes: Sequence[Outcome], waived: Collection[str]) -> list[Outcome]:
    """Pass each waived check, each that fails only by waived mistakes, and those that waited for
    nothing else."""
    free = []
    for check, outcome in zip(part.checks, outcomes, strict=True):
        mistakes = set(outcome.verdict.mistakes if outcome.verdict else ())
        free.append(part.check_id(check) in waived or bool(mistakes and mistakes.issubset(waived)))
    rows = list(zip(part.checks, free, outcomes, strict=True))

    def is_unblocked(check: Check) -> bool:
        failures = [f for c, f, o in rows if o.status == "failed" and c.hidden <= check.hidden]
        return bool(failures) and all(failures)

    return [
        Outcome(notes=[WAIVED])
        if outcome.verdict and (is_free or (outcome.status == "blocked" and is_unblocked(check)))
        else outcome
        for check, is_free, outcome in rows
    ]
