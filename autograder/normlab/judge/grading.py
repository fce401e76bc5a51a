"""Grade one submission in one pass over the parts: outcomes, then points, then lines."""

from typing import TYPE_CHECKING

from ..kit.parts import Part
from ..kit.verdicts import Blocked
from ..result import CheckResult, Status, Suspect, Where
from .missing_files import missing_file
from .runner import CheckRunner
from .scoring import Outcome, score

if TYPE_CHECKING:
    from ..diagnosis.finding import Finding

NEIGHBOURS = 2
MAX_EXCERPT = 12  # lines of the statement itself
MAX_WIDTH = 200


def grade_parts(runner: CheckRunner, locating: bool) -> tuple[list[CheckResult], str | None]:
    """The result of each check, and the reason why they give no score, if there is one."""
    course = runner.course
    parts = [part for name, part in course.kit.parts.items() if name in course.parts]
    checks = {part.check_id(check): check for part in parts for check in part.checks}
    # All the code runs as handed in first, before any edit has been tried in its worker.
    outcomes = {
        id: runner.outcome(id, check)
        for id, check in checks.items()
        if not (runner.remote.stopped and check.subject.partner.uses)
    }
    findings: dict[str, Finding] = {}
    if len(outcomes) < len(checks) or any(each.verdict for each in outcomes.values()):
        from .follow_through import FollowThrough  # Right work never imports the rest of the judge.

        outcomes, findings = FollowThrough(runner, locating).judge(parts)

    results = []
    for part in parts:
        own = [outcomes[part.check_id(check)] for check in part.checks]
        results += score(part, course.parts[part.name], own, runner.key, course.waived)
    causes = [each for each in results if each.status in ("failed", "todo")]
    for result in (each for each in results if each.status != "passed"):
        verdict, crash = outcomes[result.id].verdict, outcomes[result.id].crash
        if crash and result.status != "todo":
            result.crash = Where(runner.submission.own_name(crash.path), crash.line, crash.line)
        if isinstance(verdict, Blocked):
            name = verdict.on or checks[result.id].subject.name
            blockers = [each for each in causes if checks[each.id].subject.name == name]
            blockers.sort(
                key=lambda c: (c.hidden, outcomes[c.id].crash != crash, c.part != result.part)
            )
            result.blocked_by = blockers[0].id if blockers else ""
        if result.id in findings:
            _point_out(runner, result, findings[result.id])
    return results, _attention(runner, [outcomes[id] for id in checks])


def steps(runner: CheckRunner, part: Part) -> "tuple[Status, Finding]":
    """How a part fares, with the finding that its report leads with, or the steps of right code."""
    from ..diagnosis.finding import Finding
    from .follow_through import FollowThrough

    follow_through = FollowThrough(runner)
    outcomes, findings = follow_through.judge([part])
    if found := list(findings.values()):
        return "failed", next((each for each in found if each.places), found[0])
    if status := next((each.status for each in outcomes.values() if each.verdict), None):
        return status, Finding()
    return "passed", follow_through.describe(part)


def _point_out(runner: CheckRunner, result: CheckResult, finding: "Finding") -> None:
    from ..source.functions import Program

    result.finding, neighbours = finding.sentence, NEIGHBOURS if len(finding.places) == 1 else 0
    for path, first, last in finding.places:
        rows = Program(runner.submission.sources).rows(path)
        end = min(last, first + MAX_EXCERPT) + neighbours
        numbers = range(max(first - neighbours, 1), min(end, len(rows)) + 1)
        where = Where(runner.submission.own_name(path), first, last)
        excerpt = [(n, rows[n - 1][:MAX_WIDTH]) for n in numbers]
        if len(finding.places) == 1:
            result.where, result.excerpt = where, excerpt
        else:
            result.suspects.append(Suspect(where, excerpt))


def _attention(runner: CheckRunner, outcomes: list[Outcome]) -> str | None:
    if faulty := runner.faulty_checks():
        return f"The grader itself failed in {', '.join(faulty)}."
    if runner.remote.attention:
        return runner.remote.attention
    for outcome in outcomes:
        if outcome.error and (reason := missing_file(outcome.error, runner.submission)):
            return reason
        if outcome.error and outcome.error.other_numpy and outcome.crash:
            return (
                f"{runner.submission.own_name(outcome.crash.path)}, line {outcome.crash.line}, runs"
                " only under another version of numpy, so the work may well be right."
            )
    return None
