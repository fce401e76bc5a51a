"""Look for a small edit that mends a failed check. It is bounded by counts, so results repeat."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..source.functions import Program, Splice, Statement, spliced
from .candidate import Candidate, together
from .edits import LAST_RESORT, Editor, SpanEdit
from .evidence import Evidence
from .rewrites import REORDERED, renamings, respellings, rewrites
from .suspects import suspects
from .trace import Ask

BATCH = 50
MAX_PERFECT = 8  # of one rank that are put to the check
MAX_PARTIAL = 6  # edits that mend only some results, and are offered to the judge
MAX_RANK = LAST_RESORT + 1
THOROUGH_BUDGET = 500_000  # statements, for a search that a later part's points depend on
PLACEHOLDER = re.compile(r"[\w, ]+=( *None,?)+")  # as in a stub


class Found(NamedTuple):
    """The likeliest edits that work, one for each statement.

    Attributes:
        passes: whether the check passes with them. If not, they only mend a wrong result.
    """

    edits: Sequence[Candidate] = ()
    passes: bool = False


class Scored(NamedTuple):
    """How many of the wanted leaves an edit leaves wrong, and how many of all leaves.

    Attributes:
        spoils: whether one of those was right without the edit.
    """

    candidate: Candidate
    wanted: int
    wrong: int
    spoils: bool


def search(
    ask: Ask,
    passes: Callable[[Candidate], bool],
    program: Program,
    evidence: Evidence,
    queue: Iterable[Candidate],
) -> Found:
    """Rank by rank, until some edit works. One that spoils another result only moves the fault."""
    goal = evidence.goal
    partial: list[Candidate] = []
    for _, rank in itertools.groupby(queue, lambda candidate: candidate.rank):
        harmless = (each for each in _screen(ask, program, evidence, rank) if not each.spoils)
        scored = sorted(harmless, key=lambda each: each[1:])
        perfect = (each.candidate for each in scored if not each.wanted)
        if found := _apart(perfect, passes, MAX_PERFECT if goal.wanted else None):
            return Found(found, True)
        if scored and goal.target and not goal.error and scored[0].wanted < len(goal.wanted):
            partial = partial or _apart(s.candidate for s in scored if s[1:] == scored[0][1:])
    return Found(partial)


def screened(
    ask: Ask, program: Program, evidence: Evidence, queue: Iterable[Candidate]
) -> Iterator[Candidate]:
    """The candidates that mend all the wrong results of a call, and then those that mend most."""
    partial: list[Scored] = []
    queue = itertools.islice(queue, THOROUGH_BUDGET // evidence.traced.work)
    for each in _screen(ask, program, evidence, queue):
        if not each.wanted:
            yield each.candidate
        elif each.wanted < len(evidence.goal.wanted):
            partial.append(each)
    partial.sort(key=lambda each: each[1:])
    yield from (each.candidate for each in partial[:MAX_PARTIAL])


def candidates(
    program: Program, evidence: Evidence, places: Mapping[Statement, int]
) -> Iterator[Candidate]:
    """The likeliest first. A statement's distance from the wrong value adds to its edits' rank."""
    return _distinct(_ranked(program, evidence, places, is_open=False))


def every_edit(program: Program, evidence: Evidence, everywhere: bool) -> Iterator[Candidate]:
    """The edits of the statements under suspicion and then, if asked, of all that ran."""
    near = _ranked(program, evidence, suspects(evidence), is_open=False)
    ran = dict.fromkeys(evidence.traced.ran if everywhere else (), 0)
    return _distinct(itertools.chain(near, _ranked(program, evidence, ran, is_open=True)))


def _ranked(
    program: Program, evidence: Evidence, places: Mapping[Statement, int], is_open: bool
) -> Iterator[SpanEdit]:
    """Rank by rank: single edits, and then the same edit wherever it fits."""
    editable = [s for s in places if s.stands_alone and not PLACEHOLDER.fullmatch(s.text)]
    due: dict[int, list[SpanEdit]] = defaultdict(list)
    for edit in [*renamings(evidence), *respellings(program, evidence)]:
        due[edit.rank].append(edit)
    alike: dict[str, list[SpanEdit]] = defaultdict(list)
    for rank in range(min([0, *places.values()]) + REORDERED, MAX_RANK + 1):
        for statement in editable:
            if (distance := places[statement]) + (REORDERED if statement.unpacks else 0) != rank:
                continue  # Its edits are made only when the first of them is due.
            editor = Editor(program, evidence, statement, is_open)
            factors = editor.lost_factors() if distance <= 0 else ()
            for edit in [*rewrites(evidence, statement, places), *editor.edits(), *factors]:
                if edit.rank < LAST_RESORT or distance <= 0:
                    due[max(edit.rank + distance, rank)].append(edit)
                if edit.rank < LAST_RESORT and edit.label:
                    alike[edit.label].append(edit)
        yield from (edit._replace(rank=rank) for edit in due[rank])
        for edits in alike.values():
            if len(splices := [e.splices[0] for e in edits if e.rank <= rank]) > 1:
                yield SpanEdit(rank, sorted(splices, key=lambda pair: pair[0].lines))


def _distinct(edits: Iterable[SpanEdit]) -> Iterator[Candidate]:
    seen: set[object] = set()
    for edit in edits:
        if (key := tuple(edit.splices)) not in seen:
            seen.add(key)
            splices: dict[Statement, list[Splice]] = defaultdict(list)
            for statement, splice in edit.splices:
                splices[statement].append(splice)
            texts = {s: spliced(s.text, each, s.span[0]) for s, each in splices.items()}
            yield Candidate(edit.rank, texts)


def _apart(
    queue: Iterable[Candidate],
    works: Callable[[Candidate], bool] = lambda candidate: True,
    tries: int | None = None,
) -> list[Candidate]:
    """The first that works at each statement."""
    found: list[Candidate] = []
    untried = (c for c in queue if all(c.texts.keys().isdisjoint(each.texts) for each in found))
    for candidate in itertools.islice(untried, tries):
        if works(candidate):
            found.append(candidate)
    return found


def _screen(
    ask: Ask, program: Program, evidence: Evidence, queue: Iterable[Candidate]
) -> Iterator[Scored]:
    """Run the failing call with each candidate. Those that crash drop out."""
    goal, queue = evidence.goal, iter(queue)
    while batch := list(itertools.islice(queue, BATCH)):
        patches = program.patched(together(batch, evidence.traced.functions)).patches
        outcomes = goal.screen(ask, patches, [()] * len(batch), evidence.traced.steps)
        for candidate, wrong in zip(batch, outcomes, strict=True):
            if wrong is not None:
                wanted = wrong.intersection(goal.wanted)
                yield Scored(candidate, len(wanted), len(wrong), not wrong <= goal.wrong)
