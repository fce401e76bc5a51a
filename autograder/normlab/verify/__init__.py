"""Prove a kit: grade its reference, its stubs and its catalogue, then test the rules of a grade."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from .. import catalogue
from ..course import Course
from ..judge import Judge
from ..kit import Kit
from ..pool import Pool
from ..result import Result, points
from ..stubs import graded_stubs
from ..submission import Submission
from . import line_accuracy, mutation, rules

REFERENCE, STUBS = "reference", "stubs"


class VerifyRun(NamedTuple):
    """The reference, the stubs or a form of the catalogue, to be graded on these parts.

    Attributes:
        locating: whether to look for faulty lines too, which takes several times as long.
    """

    name: str
    parts: tuple[str, ...]
    seed: int = 0
    locating: bool = True

    @property
    def id(self) -> str:
        return self.name.partition("/")[0]


class RunResult(NamedTuple):
    """How one run was graded.

    Attributes:
        shares: the fraction of each part's points that it earned.
        naming: the parts in which its mistake was named.
        problem: what the grader got wrong, if anything.
    """

    shares: dict[str, float]
    naming: list[str]
    problem: str


RunResults = dict[VerifyRun, RunResult]


def run(course: Course, seeds: int, jobs: int, only: Collection[str] = ()) -> bool:
    """Return whether right work got full marks, each mistake was named, and the rules held.

    On the first seed, each form is graded on every part that runs the code that it edits. On the
    other seeds, a mistake is graded on one part that named it, with no search for its line.

    Args:
        only: leave out the changes to code that none of these parts runs.
    """
    kit, chosen = course.kit, tuple(only or course.kit.parts)
    graded_stubs(kit)  # This raises UserError for a missing function or region.
    changes = catalogue.load(kit.root)
    runs = [VerifyRun(REFERENCE, chosen), VerifyRun(STUBS, chosen)]
    for name in (name for name in changes.forms if name not in changes.broken):
        parts = parts_affected(kit, name)
        if not parts or not set(parts).isdisjoint(chosen):
            runs.append(VerifyRun(name, parts))

    with Pool(partial(_examiner, course.plain()), jobs) as pool:
        first = _examine_all(pool, runs)
        again = [
            VerifyRun(each.name, _parts_to_repeat(each, found, chosen), seed, locating=False)
            for seed in range(1, seeds)
            for each, found in first.items()
        ]
        later = _examine_all(pool, again)
    if not _report(course, first, later, changes.broken):
        return False
    print()
    rules_hold = rules.run(_graded(course, chosen), jobs)
    print()
    line_accuracy.report(course, jobs, only)
    print()
    mutation.report(course, jobs, chosen)
    return rules_hold


def parts_affected(kit: Kit, form: str) -> tuple[str, ...]:
    """The parts that run code which a form edits."""
    edited = catalogue.load(kit.root).forms[form].definitions
    return mutation.parts_running(kit, edited)


def examine(judge: Judge, run: VerifyRun) -> RunResult:
    """Grade one run, and say whether the grader got it right."""
    if not run.parts:
        return RunResult({}, [], "it edits code that no part runs")
    kit = judge.course.kit
    changes = catalogue.load(kit.root)
    if run.name == STUBS:
        files = graded_stubs(kit)
    elif run.name == REFERENCE:
        files = changes.reference
    else:
        files = changes.sources(run.name)
    judge.parts, judge.locating = dict.fromkeys(run.parts, 100), run.locating
    result = judge.grade(Submission(files), "", run.seed, "verify", numerical=run.name == REFERENCE)
    earned = {part: points(sum(c.score for c in group)) for part, group in result.by_part().items()}
    shares = {part: score / 100 for part, score in earned.items()}
    naming = [check.part for check in result.checks if run.id in check.mistakes]
    return RunResult(shares, naming, _problem(kit, run.id, result))


@contextlib.contextmanager
def _examiner(course: Course) -> Iterator[Callable[[VerifyRun], RunResult]]:
    with Judge(course) as judge:
        yield partial(examine, judge)


def _examine_all(pool: Pool[VerifyRun, RunResult], runs: list[VerifyRun]) -> RunResults:
    """In the order of the runs, whichever process finishes first."""
    found = dict(mutation.with_progress(pool.run(runs), len(runs), "run"))
    return {each: found[each] or RunResult({}, [], "the grader died") for each in runs}


def _graded(course: Course, chosen: Collection[str]) -> Course:
    """The chosen parts that carry points, or else all the chosen, with no waiver or setting."""
    paying = {name: worth for name, worth in course.parts.items() if worth and name in chosen}
    parts = paying or dict.fromkeys(chosen, 10)
    ordered = {name: parts[name] for name in course.kit.parts if name in parts}
    return replace(course, parts=ordered, assigned=(), waived=frozenset(), settings={})


def _parts_to_repeat(run: VerifyRun, found: RunResult, chosen: Collection[str]) -> tuple[str, ...]:
    naming = [part for part in found.naming if part in chosen] or found.naming
    return tuple(naming[:1] or [part for part in run.parts if part in chosen])


def _problem(kit: Kit, id: str, result: Result) -> str:
    """What the grader got wrong in a run's result, or "" if nothing."""
    unpassed = [check for check in result.checks if check.status != "passed"]
    for check in unpassed:
        if check.status == "error":
            return f"the check {check.id} is faulty. {check.message.strip().splitlines()[-1]}"
    if result.attention:
        return result.attention
    if id == STUBS:
        passed = [check.id for check in result.checks if check.status == "passed"]
        return f"unwritten code passes {', '.join(passed)}" if passed else ""
    if _is_right(kit, id):
        return f"it loses points in {unpassed[0].id}" if unpassed else ""
    if not any(check.status == "failed" for check in unpassed):
        return "it is not caught"
    named = {mistake for check in unpassed for mistake in check.mistakes}
    return "" if named == {id} else f"it is called {' and '.join(sorted(named)) or 'nothing'}"


def _is_right(kit: Kit, id: str) -> bool:
    return id == REFERENCE or catalogue.load(kit.root).changes[id].kind != "mistake"


def _report(
    course: Course, first: RunResults, later: RunResults, broken: Mapping[str, str]
) -> bool:
    """Print a row for each change, and one for each thing that is broken."""
    problems: dict[str, list[str]] = defaultdict(list)
    scores: dict[str, set[float]] = defaultdict(set)
    for each, found in first.items():
        scores[each.id].add(_score(course, found.shares))
    for each, found in (first | later).items():
        problem = found.problem
        if not problem and each.seed and found.shares != later[each._replace(seed=1)].shares:
            problem = "its score depends on the seed"
        where = f"{each.name}, seed {each.seed}" if each.seed else each.name
        problems[each.id].append(f"{where}: {problem}" if problem else "")

    print(f"{'Submission':32}{'Runs':>6}{f'Score of {course.max_score}':>18}  Verdict")
    for id in problems:
        low, high = min(scores[id]), max(scores[id])
        span = f"{low:g}" if low == high else f"{low:g} to {high:g}"
        wrong = next(filter(None, problems[id]), None)
        verdict = f"WRONG: {wrong}" if wrong else _verdict(course, id, low)
        print(f"{id:32}{len(problems[id]):6}{span:>18}  {verdict}")
    for name, reason in broken.items():
        print(f"{name:56}  BROKEN: {reason}")

    runs = [problem for group in problems.values() for problem in group]
    print(f"\n{runs.count('')} of {len(runs)} runs were graded rightly.")
    if broken:
        print("What is broken is left out of grading until you mend it.")
    return not any(runs) and not broken


def _score(course: Course, shares: Mapping[str, float]) -> float:
    """A run's score in the whole course. A part that its edit cannot affect counts in full."""
    return points(sum(shares.get(part, 1) * worth for part, worth in course.parts.items()))


def _verdict(course: Course, id: str, lowest: float) -> str:
    if id == STUBS:
        return "no marks"
    if _is_right(course.kit, id):
        return "full marks"
    if lowest == course.max_score:
        return "caught and named, in a part that is not graded"
    return "caught and named"
