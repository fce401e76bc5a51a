"""Grade mutants of a kit's reference. One that keeps full marks may show that inputs are weak."""

import random
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import TypeVar

from tqdm import tqdm

from .. import catalogue, pool
from ..course import Course
from ..judge import Judge
from ..kit import Kit, sources
from ..source.calls import top_level
from ..source.mutants import SWAPS, Mutant, mutants
from ..stubs.regions import SolutionFile
from ..submission import Submission

T = TypeVar("T")

SAMPLE = 200
CAUGHT, SURVIVED, BROKE = "caught", "survived", "broke the grader"
ADVICE = (
    "Each of these earns full marks. If one is wrong, add inputs that show it: unequal sides,\n"
    "settings other than the defaults, or values on both sides of a bound."
)


def report(course: Course, jobs: int, parts: Collection[str], sample: int = SAMPLE) -> None:
    """Print the mutants of these parts' code that no check catches. Some are right code."""
    kit = course.kit
    written = (name for part in parts for name in kit.parts[part].definitions)
    all_written = set().union(*kit.files.values())
    own = catalogue.load(kit.root).call_graph.reach(*written, without=all_written)
    every = [each for each in of_reference(kit) if each.definition in own]
    chosen = random.Random(0).sample(every, min(sample, len(every)))
    left = {each: fate for each, fate in fates(course, chosen, jobs) if fate != CAUGHT}
    drawn = f", a sample of {len(every)}. --part narrows it" if len(chosen) < len(every) else ""
    caught = f"{len(chosen) - len(left)} of {len(chosen)}"
    print(f"The checks caught {caught} mutants of the reference{drawn}.")
    if left:
        print(ADVICE)
    for each in sorted(left, key=lambda each: (each.file, each.line, each.change)):
        remark = "" if left[each] == SURVIVED else f"  (no score: it {BROKE})"
        print(f"  solutions/{each.file}, line {each.line}: {' '.join(each.change.split())}{remark}")


def of_reference(kit: Kit, swaps: Collection[str] = SWAPS) -> Iterator[Mutant]:
    """Every mutant of what students write."""
    for file, source in sources(kit.solutions).items():
        lines = {number + 1 for region in SolutionFile(file, source).regions for number in region}
        yield from mutants(file, source, lines, swaps)


def fates(course: Course, tasks: list[Mutant], jobs: int) -> Iterable[tuple[Mutant, str]]:
    """How each mutant fares in all the parts that run it, with no waiver or setting."""
    answers = pool.run(partial(_service, course.plain()), tasks, jobs)
    for mutant, fate in with_progress(answers, len(tasks), "mutant"):
        yield mutant, fate or BROKE


def with_progress(answers: Iterable[T], total: int, unit: str) -> Iterable[T]:
    """Show a progress bar on a terminal, while a pool's answers come in."""
    tqdm.monitor_interval = 0  # With tqdm's thread running, a pool would have to spawn, not fork.
    return tqdm(answers, total=total, unit=unit, disable=None, leave=False)


@cache
def parts_running(kit: Kit, definitions: frozenset[str]) -> tuple[str, ...]:
    """The parts in whose checks the reference may run any of these definitions."""
    reach = catalogue.load(kit.root).reach
    return tuple(
        name
        for name, part in kit.parts.items()
        if any(
            definitions & reach(*map(top_level, (s.name, s.partner.name))) for s in part.subjects
        )
    )


@contextmanager
def _service(course: Course) -> Iterator[Callable[[Mutant], str]]:
    def fate(mutant: Mutant) -> str:
        """Grade one part at a time, since the first part catches nearly every mutant."""
        submission = Submission(reference | {mutant.file: mutant.text})
        for part in parts_running(course.kit, frozenset([mutant.definition])):
            judge.parts = {part: 10}
            result = judge.grade(submission, "", 0, "mutants")
            if not result.passed:
                return BROKE if result.attention else CAUGHT
        return SURVIVED

    reference = catalogue.load(course.kit.root).reference
    with Judge(course) as judge:
        judge.locating = False
        yield fate
