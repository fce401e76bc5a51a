"""Prove the grader: grade the reference, the stubs and the whole catalogue, and print a table."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Callable, Iterator

from tqdm import tqdm

from .. import kit
from ..classroom import pool
from ..course import Course
from ..judge import Judge
from ..result import Result, points
from ..submission import Submission
from . import ALTERNATIVES, CHANGES, EDITS
from .change import sources

Task = tuple[str, int]  # what to grade, and the secret seed
Finding = tuple[float, str]  # the score, and what the grader got wrong

BASELINES = ("reference", "stubs")


def run(course: Course, seeds: int, jobs: int) -> bool:
    """Return whether all right work got full marks, and each mistake was caught and named."""
    tasks = [(name, seed) for name in (*BASELINES, *EDITS) for seed in range(seeds)]
    findings: dict[str, list[Finding]] = defaultdict(list)
    answers = pool.run(functools.partial(_service, course), tasks, jobs)
    for (name, seed), finding in tqdm(answers, total=len(tasks), disable=None, leave=False):
        score, problem = finding or (0, "the grader died")
        findings[name.partition("/")[0]].append(
            (score, problem and f"{name}, seed {seed}: {problem}")
        )

    print(f"{'Submission':32}{'Runs':>6}{'Score':>16}  Verdict")
    for id in (*BASELINES, *CHANGES):
        scores, problems = zip(*findings[id], strict=True)
        span = " to ".join(f"{score:g}" for score in sorted({min(scores), max(scores)}))
        verdict = next((f"WRONG: {p}" for p in problems if p), _verdict(id, min(scores), course))
        print(f"{id:32}{len(scores):6}{span:>16}  {verdict}")
    wrong = sum(bool(problem) for group in findings.values() for _, problem in group)
    print(
        f"\n{len(tasks) - wrong} of {len(tasks)} runs were graded rightly, out of {course.max_score}."
    )
    return not wrong


def examine(judge: Judge, name: str, seed: int) -> tuple[Result, str]:
    """Grade one of BASELINES or EDITS. Every part is graded, so that each mistake can show."""
    files = kit.sources(kit.ASSIGNMENT) if name == "stubs" else sources(EDITS.get(name, ()))
    result = judge.grade(Submission(files), name, seed, numerical=name == "reference")
    return result, _problem(name.partition("/")[0], result)


def _problem(id: str, result: Result) -> str:
    unpassed = [check for check in result.checks if check.status != "passed"]
    named = {mistake for check in unpassed for mistake in check.mistakes}
    if result.attention:
        return result.attention
    if id == "stubs":
        return f"scored {result.score}" if result.score else ""
    if _is_right(id):
        return f"lost points in {unpassed[0].id}" if unpassed else ""
    if not any(check.status == "failed" for check in unpassed):
        return "not caught"
    return "" if named == {id} else f"called {' and '.join(sorted(named)) or 'nothing'}"


def _is_right(id: str) -> bool:
    return id == "reference" or CHANGES[id] in ALTERNATIVES


def _verdict(id: str, lowest: float, course: Course) -> str:
    if id == "stubs":
        return "no marks"
    if _is_right(id):
        return "full marks"
    return "caught and named" + " (in a part that this course leaves out)" * (
        lowest == course.max_score
    )


@contextlib.contextmanager
def _service(course: Course) -> Iterator[Callable[[Task], Finding]]:
    with Judge(course.only(["all"])) as judge:

        def answer(task: Task) -> Finding:
            result, problem = examine(judge, *task)
            return points(sum(c.score for c in result.checks if c.part in course.parts)), problem

        yield answer
