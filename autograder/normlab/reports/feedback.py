"""What to say under each check. The terminal, notebooks, pages and Gradescope only lay it out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from ..result import CheckResult, Result, Suspect
from .losses import Loss, losses


@dataclass
class CheckGroup:
    """Neighbouring checks of one part that share an explanation, which follows the last of them.

    Attributes:
        cause: the loss that the checks show, if they failed.
        is_repeat: an earlier group has explained the cause, so this group only points there.
        suspects: the faulty statement, or the few that fit the evidence equally.
        finding: what is still right, and what first goes wrong.
        hints: a paragraph for each named mistake.
        evidence: what is wrong, with the inputs and what the code printed.
    """

    checks: list[CheckResult]
    cause: Loss | None = None
    is_repeat: bool = False
    suspects: Sequence[Suspect] = ()
    finding: str = ""
    hints: Sequence[str] = ()
    evidence: str = ""

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(f"Note: {note}" for c in self.checks for note in c.notes))


def by_part(result: Result) -> dict[str, list[CheckGroup]]:
    """The checks of each part, in their order."""
    found = losses(result)
    causes = {id(check): loss for loss in found for check in loss.checks}
    dependants = {id(check) for loss in found for check in loss.dependants}

    def explanation(check: CheckResult) -> object:
        return causes.get(id(check)) or (check.status, check.evidence, check.notes)

    def group(checks: list[CheckResult]) -> CheckGroup:
        first = checks[0]
        if id(first) in dependants:  # Past its first line, the evidence repeats the cause's.
            return CheckGroup(checks, evidence=first.evidence.partition("\n")[0])
        return _group(checks, causes.get(id(first)))

    return {
        part: [group(list(neighbours)) for _, neighbours in groupby(checks, explanation)]
        for part, checks in result.by_part().items()
    }


def _group(checks: list[CheckResult], loss: Loss | None) -> CheckGroup:
    first = checks[0]
    cause = loss if first.status == "failed" else None
    if loss and loss.waits_on:
        evidence = (
            f"These points are waiting on the crash in {loss.waits_on.file}, line"
            f" {loss.waits_on.line}, which is charged to another part. Mend that line first."
        )
        return CheckGroup(checks, evidence=evidence)
    if loss and first is loss.first:
        return CheckGroup(
            checks,
            cause,
            suspects=loss.suspects,
            finding=loss.located.finding,
            hints=_hints(loss),
            evidence=replace(first, hints={}).message,
        )
    if cause:
        return CheckGroup(checks, cause, is_repeat=True)
    return CheckGroup(checks, evidence=first.message)


def _hints(loss: Loss) -> list[str]:
    """Results of earlier releases have their hints inside each check's evidence.

    Only the first check's evidence is shown, so the other checks' mistakes are named instead.
    """
    hints = {id: hint for check in loss.checks for id, hint in check.hints.items()}
    return [
        hints.get(id) or f"Known mistake: {summary}."
        for id, summary in loss.mistakes.items()
        if id in hints or id not in loss.first.mistakes
    ]
