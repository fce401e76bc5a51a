"""Turn the outcomes of a part's checks into points."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from ..kit.key import Key
from ..kit.parts import Part
from ..result import CheckResult, Status, points
from ..worker.protocol import Error

HINT = "Your results match a known mistake: {}. {}"
WAIVED = "Your course does not charge for this."
HALVED = "Without this, the part earns at most half its points, so its other checks earn less."


@dataclass
class Outcome:
    """How one check ended."""

    status: Status = "passed"
    message: str = ""
    mistakes: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)
    error: Error | None = None
    inputs: list[str] = field(default_factory=list)
    printed: str = ""


def score(
    part: Part, worth: float, outcomes: Sequence[Outcome], key: Key, waived: Collection[str]
) -> list[CheckResult]:
    results: list[CheckResult] = []
    noted: set[str] = set()
    shares = split(worth, [check.weight for check in part.checks])
    for check, share, outcome in zip(
        part.checks, shares, _waive(part, outcomes, waived), strict=True
    ):
        wordings = {id: wording for id in outcome.mistakes if (wording := key.wording(id))}
        results.append(
            CheckResult(
                id=part.check_id(check),
                part=part.name,
                title=check.title,
                status=outcome.status,
                score=share if outcome.status == "passed" else 0,
                max_score=share,
                evidence=outcome.message,
                inputs=outcome.inputs,
                printed=outcome.printed,
                hints={id: HINT.format(*wording) for id, wording in wordings.items()},
                mistakes={id: summary for id, (summary, _) in wordings.items()},
                notes=[note for note in dict.fromkeys(outcome.notes) if note not in noted],
                error=outcome.error.kinds[0] if outcome.error else "",
            )
        )
        noted.update(outcome.notes)
    _hold_to_half(part, worth, results)
    return results


def split(total: float, weights: Sequence[float]) -> list[float]:
    """Share out points by weight, in hundredths that add up exactly."""
    shares, given, weight_so_far = [], 0.0, 0.0
    for weight in weights:
        weight_so_far += weight
        shares.append(points(points(total * weight_so_far / sum(weights)) - given))
        given += shares[-1]
    return shares


def _hold_to_half(part: Part, worth: float, results: list[CheckResult]) -> None:
    """Code that computes the wrong thing keeps at most half, however many small claims it meets."""
    pairs = zip(part.checks, results, strict=True)
    missed = [result for check, result in pairs if check.essential and result.status != "passed"]
    earned, half = [result.score for result in results], int(worth * 50) / 100
    if missed and sum(earned) > half:
        for result, share in zip(results, split(half, earned), strict=True):
            result.score = share
        missed[0].notes.append(HALVED)


def _waive(part: Part, outcomes: Sequence[Outcome], waived: Collection[str]) -> list[Outcome]:
    """Pass the checks that the course waives, those that fail only by a mistake that it waives,
    and those that were blocked by nothing else. Unwritten code earns nothing this way."""
    if not waived:
        return list(outcomes)
    is_waived = [
        part.check_id(check) in waived
        or bool(outcome.mistakes and all(id in waived for id in outcome.mistakes))
        for check, outcome in zip(part.checks, outcomes, strict=True)
    ]
    pairs = list(zip(outcomes, is_waived, strict=True))
    failures = [free for outcome, free in pairs if outcome.status == "failed"]
    unblocked = bool(failures) and all(failures)
    return [
        replace(
            outcome,
            status="passed",
            message="",
            mistakes=(),
            notes=[WAIVED],
            error=None,
            inputs=[],
            printed="",
        )
        if (outcome.status == "failed" and free) or (outcome.status == "blocked" and unblocked)
        else outcome
        for outcome, free in pairs
    ]
