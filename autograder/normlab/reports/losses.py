"""Group a result's lost points by their cause, so that every report explains each cause once."""

from dataclasses import dataclass, field

from ..result import CheckResult, Result, Suspect, Where, points

WAITING = "Waiting on this crash, which is charged to another part. This code may well be right."


@dataclass(eq=False)
class Loss:
    """One cause, such as a faulty line or an unwritten function, and the checks that it cost.

    Attributes:
        checks: the checks that show the cause.
        dependants: the checks that the cause blocked, or that passed but earn less because of it.
        waits_on: the line of a crash in another part, if these checks only wait on that.
    """

    checks: list[CheckResult]
    dependants: list[CheckResult] = field(default_factory=list)
    waits_on: Where | None = None

    @property
    def first(self) -> CheckResult:
        return self.checks[0]

    @property
    def every_check(self) -> list[CheckResult]:
        return self.checks + self.dependants

    @property
    def located(self) -> CheckResult:
        """The check that says most about where the cause is."""
        return max(self.checks, key=lambda c: (bool(c.where), bool(c.suspects), bool(c.finding)))

    @property
    def where(self) -> Where | None:
        return self.waits_on or self.located.where

    @property
    def suspects(self) -> list[Suspect]:
        """The faulty statement, or else the few that fit the evidence equally."""
        located = self.located
        return [Suspect(located.where, located.excerpt)] if located.where else located.suspects

    @property
    def places(self) -> list[Where]:
        return [self.waits_on] if self.waits_on else [each.where for each in self.suspects]

    @property
    def mistakes(self) -> dict[str, str]:
        return {id: summary for check in self.checks for id, summary in check.mistakes.items()}

    @property
    def parts(self) -> list[str]:
        return list(dict.fromkeys(check.part for check in self.checks))

    @property
    def points(self) -> float:
        return points(sum(check.max_score - check.score for check in self.every_check))

    @property
    def reason(self) -> str:
        """One line for a list of losses."""
        if self.waits_on:
            return WAITING
        if self.mistakes:
            return f"Known mistake: {'; '.join(self.mistakes.values())}."
        if self.first.status == "failed" and not (self.first.error or self.first.stopped):
            return self.located.finding or f"Failed: {self.first.title}."
        return self.first.evidence.partition("\n")[0] or self.first.title

    def explains(self, check: CheckResult) -> bool:
        """Whether another check has this cause too. The surest sign that both have decides."""
        if self.waits_on or check.status != self.first.status:
            return False
        if check.where and self.where:
            return check.where == self.where
        if check.suspects and [each.where for each in check.suspects] == self.places:
            return True
        if check.part in self.parts and check.mistakes:
            return check.mistakes.keys() <= self.mistakes.keys()
        first = self.first
        if check.crash and first.crash:
            return (check.crash, check.error) == (first.crash, first.error)
        # In another part, the same words may be about other code. A traceback names its code.
        is_comparable = check.part in self.parts or check.status != "failed" or bool(check.error)
        return is_comparable and check.evidence == first.evidence


def losses(result: Result) -> list[Loss]:
    """Every check that did not pass, or earned less than its points, is in exactly one loss."""
    found: list[Loss] = []
    for check in result.checks:
        if check.status not in ("passed", "blocked"):
            _add(check, found)
    waiting = result.waiting
    crashes: dict[Where | None, Loss] = {}
    for check in waiting:
        crashes.setdefault(check.crash, Loss([], waits_on=check.crash)).checks.append(check)
    found += crashes.values()
    for check in result.checks:
        if (check.status == "blocked" and check not in waiting) or (
            check.status == "passed" and check.score < check.max_score
        ):
            if cause := _cause(check, found):
                cause.dependants.append(check)
            else:
                _add(check, found)
    return found


def without_bonus(result: Result, found: list[Loss]) -> list[Loss]:
    """The losses that keep work from full marks. A bonus that was not earned is no loss."""
    return [loss for loss in found if any(c.part not in result.bonus for c in loss.every_check)]


def _add(check: CheckResult, found: list[Loss]) -> None:
    if cause := next((loss for loss in found if loss.explains(check)), None):
        cause.checks.append(check)
    else:
        found.append(Loss([check]))


def _cause(check: CheckResult, found: list[Loss]) -> Loss | None:
    """The loss that has the check's blocker, or else the first loss in the check's own part."""
    for loss in found:
        if any(other.id == check.blocked_by for other in loss.every_check):
            return loss
    return next(
        (loss for loss in found if any(c.part == check.part for c in loss.every_check)), None
    )
