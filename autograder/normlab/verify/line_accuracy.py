"""How often the faulty line is found, measured on mechanical mutants of right work.

Each mutant differs from right work in one place. The right work is a second solution that shares
no code with the reference, and the reference as each right alternative rewrites it.
"""

import contextlib
import difflib
import random
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from .. import catalogue
from ..course import Course
from ..judge import Judge
from ..kit import Kit
from ..pool import Pool
from ..source.calls import CallGraph, top_level
from ..source.functions import Program
from ..source.slips import Slip, slips, statements
from ..submission import Submission

SECOND_SOLUTION = "other_solution.txt"  # in solutions/: each file after a line "=== its/path.py"
SAMPLE = 60
FOUND, MISSED, WRONG, ACCUSED, UNCAUGHT = "found", "missed", "wrong", "accused", "uncaught"


class PlacedMutant(NamedTuple):
    """Right work with one change, and the parts that run the changed code.

    Attributes:
        line: where the changed statement begins.
        innocent: the lines of the same file that a right alternative has rewritten.
    """

    files: tuple[tuple[str, str], ...]
    parts: tuple[str, ...]
    path: str
    line: int
    innocent: frozenset[int] = frozenset()


def report(course: Course, jobs: int, only: Collection[str] = (), sample: int = SAMPLE) -> None:
    """Print the figures. They say how well the engine does on a kit, and cannot fail it."""
    kit, parts = course.kit, tuple(only or course.kit.parts)
    second = list(mutants(kit, second_solution(kit), parts, sample))  # if it has these parts
    plain = second or list(mutants(kit, catalogue.load(kit.root).reference, parts, sample))
    beside = list(mutants_of_alternatives(kit, parts))
    everything = Course(kit=kit, limits=course.limits).only(["all"])
    with Pool(partial(_examiner, everything), jobs) as pool:
        fates = dict(pool.run([*plain, *beside]))
    count = Counter(fates[mutant] for mutant in plain)
    caught = len(plain) - count[UNCAUGHT]
    print(
        f"Of {caught} caught mutants of {'a second solution' if second else 'the reference'}, the"
        f" line was found for {count[FOUND]}, and another was given for {count[WRONG]}."
    )
    accused = [mutant for mutant in beside if fates[mutant] == ACCUSED]
    caught = sum(fates[mutant] != UNCAUGHT for mutant in beside)
    share = f"{len(accused)} of {caught}"
    if caught:
        print(f"With a mutant beside it, a right alternative was blamed in {share}.")
    for mutant in accused:
        print(f"  The mutant: {Program(dict(mutant.files)).rows(mutant.path)[mutant.line - 1]}")


def second_solution(kit: Kit) -> dict[str, str]:
    if not (path := kit.solutions / SECOND_SOLUTION).exists():
        return {}
    return dict(re.findall(r"(?ms)^=== (\S+)\n(.*?)(?=^=== |\Z)", path.read_text(encoding="utf-8")))


def mutants(
    kit: Kit, files: Mapping[str, str], parts: Collection[str], sample: int, seed: int = 0
) -> Iterator[PlacedMutant]:
    """A sample of all the mutants in code that these parts run."""
    changes = list(_slips(kit, files, parts))
    for slip, running in random.Random(seed).sample(changes, min(sample, len(changes))):
        yield _mutant(files, slip, running)


def mutants_of_alternatives(
    kit: Kit, parts: Collection[str], seed: int = 0
) -> Iterator[PlacedMutant]:
    """For each right alternative, one mutant on another line of a function that it rewrites."""
    known, chooser = catalogue.load(kit.root), random.Random(seed)
    for name, form in known.forms.items():
        if form.change.kind == "mistake" or name in known.broken:
            continue
        files = known.sources(name)
        changed = {path: text for path, text in files.items() if text != known.reference.get(path)}
        new = {path: _new_lines(known.reference.get(path, ""), files[path]) for path in changed}
        changes = []
        for slip, running in _slips(kit, files, parts, form.definitions):
            function, (first, last) = slip.statement.function, slip.statement.lines
            lines = new.get(function.path, frozenset())
            is_beside = any(each.lines[0] in lines for each in function.statements)
            if is_beside and lines.isdisjoint(range(first, last + 1)):
                changes.append((slip, running))
        if changes:
            mutant = _mutant(files, *chooser.choice(changes))
            yield mutant._replace(innocent=new[mutant.path])


def examine(judge: Judge, mutant: PlacedMutant) -> str:
    """The fate of a mutant in the first part that catches it."""
    for part in mutant.parts:
        judge.parts = {part: 10}
        result = judge.grade(Submission(dict(mutant.files)), "", 0, "lines")
        if failed := [check for check in result.checks if check.status == "failed"]:
            places = {(c.where.file, c.where.line) for c in failed if c.where}
            others = places - {(mutant.path, mutant.line)}
            if any(path == mutant.path and line in mutant.innocent for path, line in others):
                return ACCUSED
            if others:
                return WRONG
            return FOUND if places else MISSED
    return UNCAUGHT


@contextlib.contextmanager
def _examiner(course: Course) -> Iterator[Callable[[PlacedMutant], str]]:
    with Judge(course) as judge:
        yield partial(examine, judge)


def _slips(
    kit: Kit, files: Mapping[str, str], parts: Collection[str], within: Collection[str] = ()
) -> Iterator[tuple[Slip, tuple[str, ...]]]:
    """Each change of one token, or each in some definitions, with the parts whose code it is."""
    for slip, definition, running in slips_in_parts(kit, files, parts):
        if slip.kind == "token" and (definition in within or not within):
            yield slip, running


def slips_in_parts(
    kit: Kit, files: Mapping[str, str], parts: Collection[str]
) -> Iterator[tuple[Slip, str, tuple[str, ...]]]:
    """Each slip in the own code of some parts, with its definition and the parts that run it."""
    graph = CallGraph(files)
    subjects = {name for part in kit.parts.values() for name in part.definitions}
    used = (each for part in kit.parts.values() for s in part.subjects for each in s.uses)
    subjects |= {top_level(each.name) for each in used if each.file not in kit.files}  # given code
    runs = {
        name: graph.reach(*part.definitions, without=subjects)
        for name, part in kit.parts.items()
        if name in parts
    }
    for definition, statement in statements(files):
        if running := tuple(name for name in runs if definition in runs[name]):
            yield from ((slip, definition, running) for slip in slips(statement))


def _mutant(files: Mapping[str, str], slip: Slip, parts: tuple[str, ...]) -> PlacedMutant:
    return PlacedMutant(tuple(slip.made_in(files).items()), parts, *slip.place)


def _new_lines(before: str, after: str) -> frozenset[int]:
    matcher = difflib.SequenceMatcher(None, before.split("\n"), after.split("\n"), autojunk=False)
    changed = (block for block in matcher.get_opcodes() if block[0] != "equal")
    return frozenset(line + 1 for *_, start, end in changed for line in range(start, end))
