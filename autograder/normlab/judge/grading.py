"""Grade one submission in one pass over the parts: outcomes, then points, then lines."""

from typing import TYPE_CHECKING

from ..kit.parts import Part
from ..kit.verdicts import Blocked
from ..result import CheckResult, Suspect, Where
from .explain import missing_file
from .runner import CheckRunner
from .scoring import Outcome, score

if TYPE_CHECKING:
    from ..diagnosis.finding import Finding, Step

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
        outcomes, findings = _follow_through(runner, parts, locating)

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
            blockers.sort(key=lambda c: (outcomes[c.id].crash != crash, c.part != result.part))
            result.blocked_by = blockers[0].id if blockers else ""
        if result.id in findings:
            _point_out(runner, result, findings[result.id])
    return results, _attention(runner, [outcomes[id] for id in checks])


def steps(runner: CheckRunner, part: Part) -> "list[Step]":
    """The student's own steps in the first of a part's checks that fails, or else its first."""
    from .follow_through import FollowThrough
    from .owners import groups_of

    judge = FollowThrough(runner)
    checks = [(group, id) for group in groups_of(part) for id in group.checks]
    failed = [pair for pair in checks if judge.outcome(*pair).status == "failed"]
    group, id = (failed or checks)[0]
    investigator = judge.investigator(group)
    return list((investigator.diagnose(id) if failed else investigator.describe(id)).steps)


def _follow_through(
    runner: CheckRunner, parts: list[Part], locating: bool
) -> "tuple[dict[str, Outcome], dict[str, Finding]]":
    """Right work never gets here, and so never imports the rest of the judge."""
    from .follow_through import FollowThrough
    from .owners import groups_of

    judge = FollowThrough(runner, locating)
    groups = {id: group for part in parts for group in groups_of(part) for id in group.checks}
    outcomes = {id: judge.outcome(group, id) for id, group in groups.items()}
    failed = [id for id in outcomes if locating and outcomes[id].status == "failed"]
    return outcomes, {id: judge.investigator(groups[id]).diagnose(id) for id in failed}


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
