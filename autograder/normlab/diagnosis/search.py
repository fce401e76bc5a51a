"""Look for a small edit that mends a failed check. It is bounded by counts, so results repeat."""

import ast
import itertools
import keyword
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..source.calls import PROSE
from ..source.functions import Program, Statement
from ..worker.protocol import Call, Screen
from .candidate import Candidate, together
from .edits import Scope, reduces
from .evidence import Evidence
from .goal import Goal, differing
from .ranking import candidates
from .rewrites import QUOTED_WORD, exchanges, respellings
from .suspects import agreed_tuples, suspects
from .trace import Ask, Traced

BATCH = 50
MAX_CANDIDATES = 320
MAX_GUESSES = 30  # where no result is known to be wrong, and only the check itself can tell
OVERHEAD = 25  # what any one run costs, in statements
ENTRIES_TO_A_STATEMENT = 500
MAX_PERFECT = 8  # of one rank that are put to the check
MAX_PARTIAL = 6  # edits that mend only some results, and are offered to the judge
THOROUGH_BUDGET = 500_000  # statements, for a search that a later part's points depend on
MISSING = re.compile(r"(?:name|variable|attribute) '(\w+)'")


class Budget:
    """The work that is left for one part. It is counted in statements, and never in seconds."""

    left = 120_000


def work(traced: Traced) -> int:
    """Of running a traced call once more."""
    entries = min(sum(value.summary.size for value in traced.values), 1e9)
    return OVERHEAD + int(traced.steps + entries / ENTRIES_TO_A_STATEMENT)


class Found(NamedTuple):
    """The likeliest edits that work, one for each statement.

    Attributes:
        passes: whether the check passes with them. If not, they only mend a wrong result.
    """

    edits: Sequence[Candidate] = ()
    passes: bool = False


class Scored(NamedTuple):
    """An edit, with how many of the wanted leaves are still wrong, and how many of all leaves."""

    candidate: Candidate
    wanted: int
    wrong: int


def search(
    ask: Ask,
    passes: Callable[[Program], bool],
    program: Program,
    evidence: Evidence,
    budget: Budget,
    places: Mapping[Statement, int],
) -> Found:
    """Rank by rank, until some edit works."""
    goal, cost = evidence.goal, work(evidence.traced)
    limit = min(MAX_CANDIDATES if goal.wanted else MAX_GUESSES, max(budget.left, 0) // 2 // cost)
    queue = itertools.islice(_candidates(program, evidence, places), limit)
    for _, group in itertools.groupby(queue, lambda candidate: candidate.rank):
        rank = list(group)
        budget.left -= cost * len(rank)
        scored = sorted(_screen(ask, program, evidence, rank), key=lambda each: each[1:])
        perfect = [each.candidate for each in scored if not each.wanted]
        found: list[Candidate] = []
        untried = (each for each in perfect if budget.left > 0 and _is_elsewhere(each, found))
        for candidate in itertools.islice(untried, MAX_PERFECT if goal.wanted else None):
            if passes(program.patched(candidate.patches())):
                found.append(candidate)
        if found:
            return Found(found, True)
        if goal.target and not goal.error and (found := _best_of(scored, goal)):
            return Found(found)
    return Found()


def _best_of(scored: Sequence[Scored], goal: Goal) -> list[Candidate]:
    """The edits that mend the most results, for a check that has a further fault."""
    mending = [each for each in scored if each.wanted < len(goal.wanted)]
    if goal.is_model and len(goal.wanted) == 1:
        mending = [each for each in mending if not each.candidate.only_skips]
    found: list[Candidate] = []
    for each in mending:
        if each[1:] == mending[0][1:] and _is_elsewhere(each.candidate, found):
            found.append(each.candidate)
    return found


def _is_elsewhere(candidate: Candidate, others: Sequence[Candidate]) -> bool:
    return all(candidate.texts.keys().isdisjoint(other.texts) for other in others)


def _candidates(
    program: Program, evidence: Evidence, places: Mapping[Statement, int]
) -> Iterator[Candidate]:
    traced, goal = evidence.traced, evidence.goal
    return itertools.chain(
        respellings(program, traced.functions, _wanted_words(goal, traced)),
        exchanges(traced, places),
        candidates(places, _scopes(program, goal, traced), _is_right(evidence)),
    )


def every_edit(program: Program, evidence: Evidence, everywhere: bool) -> Iterator[Candidate]:
    """The edits of the statements under suspicion and then, if asked, of all that ran."""
    traced, goal = evidence.traced, evidence.goal
    scope = _scopes(program, goal, traced)
    everything = itertools.chain(
        _candidates(program, evidence, suspects(evidence)),
        candidates(
            dict.fromkeys(traced.ran if everywhere else (), 0),
            lambda s: replace(scope(s), is_open=True),
            lambda node: False,
        ),
    )
    seen: set[object] = set()
    for candidate in everything:
        if (texts := tuple(candidate.texts.items())) not in seen:
            seen.add(texts)
            yield candidate


def screened(
    ask: Ask, program: Program, evidence: Evidence, queue: Iterable[Candidate]
) -> Iterator[Candidate]:
    """The candidates that mend all the wrong results of a call, and then those that mend most."""
    partial: list[Scored] = []
    queue = itertools.islice(queue, THOROUGH_BUDGET // work(evidence.traced))
    for each in _screen(ask, program, evidence, queue):
        if not each.wanted:
            yield each.candidate
        elif each.wanted < len(evidence.goal.wanted):
            partial.append(each)
    partial.sort(key=lambda each: each[1:])
    yield from (each.candidate for each in partial[:MAX_PARTIAL])


def _is_right(evidence: Evidence) -> Callable[[ast.AST], bool]:
    traced, agreed = evidence.traced, agreed_tuples(evidence.traced)
    crashing = {node for each in evidence.crashed for node in each.nodes if type(node) is ast.Call}
    is_rightly_drawn = evidence.goal.is_random_and_rightly_shaped

    def is_right(node: ast.AST) -> bool:
        if node in crashing:
            return False  # even if it was right in the turns before
        if traced.has_tensors and evidence.crashed and reduces(node):
            return False  # its numbers can be right, and yet lack the axis that keepdim keeps
        if is_rightly_drawn and traced.kind_of.get(node) == "int":
            return True  # another size would mend nothing, and could make a huge array
        return node in agreed or set(evidence.verdicts(node)) == {True}

    return is_right


def _screen(
    ask: Ask, program: Program, evidence: Evidence, candidates: Iterable[Candidate]
) -> Iterator[Scored]:
    """Run the failing call with each candidate, a batch to a request. Those that crash drop out."""
    traced, goal, queue = evidence.traced, evidence.goal, iter(candidates)
    leaves = goal.truth.leaves if goal.truth else []
    while batch := list(itertools.islice(queue, BATCH)):
        patches = program.patched(together(batch, traced.functions)).patches
        request = Screen(goal.chain, [()] * len(batch), leaves, 10 * traced.steps + 5000)
        for candidate, rows in zip(batch, ask(patches, request), strict=True):
            if rows is not None:
                wrong = differing(goal.truth, np.asarray(rows, float)) if goal.truth else []
                yield Scored(candidate, sum(leaf in goal.wanted for leaf in wrong), len(wrong))


def _scopes(program: Program, goal: Goal, traced: Traced) -> Callable[[Statement], Scope]:
    missing = MISSING.search(goal.error.text) if goal.error else None
    frames = goal.error.frames if goal.error else ()
    pattern = r"[A-Za-z_]\w*" if missing else r"def (\w+)"
    known = sorted(
        {
            name
            for text in program.sources.values()
            for name in re.findall(pattern, PROSE.sub("", text))
        }
        - {missing and missing[1], *keyword.kwlist}
    )

    def scope(statement: Statement) -> Scope:
        function, (first, last) = statement.function, statement.lines
        ran = [each for each in traced.ran if each.function is function]
        earlier = itertools.takewhile(lambda each: each is not statement, ran)
        names = [*function.parameters, *(name for each in earlier for name in sorted(each.writes))]
        kinds = traced.kinds[function]
        names += [name for name in kinds if name.startswith("self.")]
        read = {name for each in ran for name in each.reads}
        return Scope(
            kinds={name: kinds.get(name, "") for name in names if name != "self"},
            unread={*names, *statement.writes} - read,
            crashes=any(path == function.path and first <= n <= last for path, n in frames),
            missing=missing[1] if missing else "",
            known=known,
            numbers=list(_defaults(goal).values()),
            is_noise=any(v.is_noise for v in traced.values if v.named_in is statement),
            has_tensors=traced.has_tensors,
        )

    return scope


def _defaults(goal: Goal) -> dict[str, str]:
    """The numbers of at most three digits among the reference's variables, by name."""
    steps = zip(goal.truth.names, goal.truth.summaries.tolist(), strict=True) if goal.truth else ()
    numbers = {name: row[4] for name, row in steps if name and row[0] == 1 and row[4] % 1}
    return {
        name: f"{n:.3g}"
        for name, n in numbers.items()
        if math.isclose(n, float(f"{n:.3g}"), rel_tol=1e-6)
    }


def _wanted_words(goal: Goal, traced: Traced) -> list[str]:
    """Keys that should be in the results or were given, and that the code may have misspelt."""
    words = [step for leaf in goal.wanted if leaf not in goal.yours for step in leaf.split("/")]
    for call in (request for request in goal.chain if isinstance(request, Call)):
        for argument in [*call.args, *call.kwargs.values()]:
            if isinstance(argument, dict):
                words += [*argument, *(v for v in argument.values() if isinstance(v, str))]
            elif isinstance(argument, str):
                words.append(argument)
    stems = {word.rstrip("0123456789") for word in words} - {"", "value", "options", "changed"}
    text = "".join(function.text for function in traced.functions)
    absent = {stem for stem in stems if not re.search(rf"""['"]{re.escape(stem)}[\d{{%'"]""", text)}
    if goal.error and "KeyError" in goal.error.kinds:
        return sorted({*stems, *QUOTED_WORD.findall(goal.error.text)})
    return sorted(absent)
