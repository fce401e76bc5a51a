"""From a failed check to a finding."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from ..kit.check import Check
from ..kit.code import Code
from ..kit.key import Key
from ..kit.transcript import Backend
from ..kit.verdicts import Failed, Stopped
from ..source.functions import Program, Statement
from ..submission import Submission
from ..worker.protocol import Error, Patch, Replay, Request, Row
from ..worker.summary import leaves
from . import choice
from .calls import PublicRun, public_run
from .candidate import Candidate
from .evidence import Evidence, is_same
from .finding import Comparison, Finding, Place
from .goal import Goal, goal_of, goal_of_call
from .search import Found, candidates, search
from .suspects import suspects
from .swaps import first_step, true_values
from .trace import ENTRIES_TO_A_STATEMENT, Traced, trace
from .truth import truths

MAX_EDITS = 3  # in one repair
MAX_CANDIDATES = 320
MAX_NEARBY = 80  # where true values have already confirmed one formula
MAX_GUESSES = 30  # where no result is known to be wrong, and only the check itself can tell
REQUEST = 100  # what one costs, in statements
LARGEST_SHOWN = 200  # entries of a step


@dataclass
class Inquiry:
    """What the checks of one part share.

    Attributes:
        merit: how many of them pass with some lines changed.
        blamed: the path and line of each statement that has been given, in this part or another.
        budget: the work that is left for edits, in statements.
        dead_ends: the findings that came with no repair, by the statements that ran and the result
            that was wrong. On other inputs, a search could succeed only by accident.
    """

    merit: Callable[[tuple[Row, ...]], int] = lambda rows: 0
    blamed: set[tuple[str, int]] = field(default_factory=set)
    budget: int = 120_000
    dead_ends: dict[object, Finding] = field(default_factory=dict)


@dataclass
class Diagnoser:
    """Looks into one failed check.

    Attributes:
        connect: gives a way to send requests to the submission, with patches in force.
        attempt: runs some requests, and runs them again if their worker is lost.
        trusted: functions that pass their own checks, and so are not looked into.
    """

    id: str
    check: Check
    submission: Submission
    settings: Mapping[str, str]
    key: Key
    connect: Callable[[Sequence[Patch]], Backend]
    attempt: Callable[[Callable[[], Any]], Any] = lambda run: run()
    trusted: Collection[str] = ()
    inquiry: Inquiry = field(default_factory=Inquiry)

    @property
    def program(self) -> Program:
        return Program(self.submission.sources)

    def diagnose(self) -> Finding | None:
        """None if the code cannot be traced."""
        evidence = self._examine_failure(self.program)
        return self._finding(evidence) if evidence else None

    def diagnose_call(self, chain: list[Request]) -> Finding:
        """The same for one call that gives a wrong result, with the requests that lead to it."""
        reply = self.connect(())("looking for the line", "", chain)[-1]
        goal = goal_of_call(chain, truths(self.key, self.id, self.check), reply)
        return self._finding(self._evidence(self.program, goal))

    def _finding(self, evidence: Evidence) -> Finding:
        inquiry = self.inquiry
        symptom = frozenset(evidence.traced.ran), *evidence.goal.wanted[:1]
        if symptom in inquiry.dead_ends:
            return inquiry.dead_ends[symptom]

        left, repair = self._experiment(evidence)
        seen = None if any(each.edit for each in left) else choice.seen_directly(evidence)
        if seen:
            left = [c for c in left if c.statement is seen] or [choice.Contender(seen)]
        elif not (choice.is_decided(left) or any(each.edit for each in left)):
            left = self._first_fault(evidence) or left
        mended = self._mended(evidence, left[0]) if len(left) == 1 else None
        comparison = Comparison(evidence, [each.statement for each in left], mended)
        finding = comparison.finding(bool(seen) or all(each.is_confirmed for each in left))
        finding = replace(finding, repair=repair, blamed=inquiry.blamed)
        if len(finding.places) == 1:
            inquiry.blamed.add(finding.places[0][:2])
        return finding if repair else inquiry.dead_ends.setdefault(symptom, finding)

    def _experiment(self, evidence: Evidence) -> tuple[list[choice.Contender], tuple[Row, ...]]:
        """The statements that true values and edits point to, and a repair if there is one."""
        program, inquiry = self.program, self.inquiry
        swapped = choice.earliest(evidence, true_values(self.ask, program, evidence))
        unclear = choice.uncleared(evidence, swapped)
        is_near = choice.is_decided(unclear) and swapped[-1].assignment.is_computed
        last = swapped[-1].assignment if swapped else None
        blamed = [each for each in evidence.traced.ran if each.place in inquiry.blamed]
        places = suspects(evidence, last, [*(each.statement for each in unclear), *blamed])
        found = self._search(program, evidence, places, MAX_NEARBY if is_near else MAX_CANDIDATES)
        tie = choice.Tie(evidence, inquiry.blamed, self._merit)
        left = choice.narrowed(tie, choice.contenders(unclear, found))
        repair = self._repair(left[0].edit, found.passes) if left and left[0].edit else ()
        # An edit that mends only a part of the results may do so by accident.
        return left if repair or found.passes or unclear else [], repair

    def describe(self) -> Finding | None:
        """The steps of the longest call of a check that passes."""
        evidence = self.examine()
        return Comparison(evidence, (), None).finding() if evidence else None

    def examine(self) -> Evidence | None:
        return self._examine(self.program, self._run_check(self.program))

    def at(self, error: Error | None) -> Finding:
        """Where nothing could be traced, an exception may still speak for itself."""
        if error and error.frames and choice.is_self_evident(error):
            path, line = error.frames[-1]
            if 0 < line <= len(self.program.rows(path)):
                return Finding([Place(path, line, line)])
        return Finding()

    def ask(self, patches: Sequence[Patch], request: Replay) -> Any:
        return self.ask_of(self.connect, patches, request)

    def ask_of(
        self, connect: Callable[[Sequence[Patch]], Backend], patches: Sequence[Patch], request: Any
    ) -> Any:
        file = self.submission.file_of(self.check.subject.name, self.check.subject.file)
        return self.attempt(lambda: connect(patches)("looking for the line", file, [request]))[0]

    def _examine_failure(self, program: Program) -> Evidence | None:
        run = self._run_check(program)
        error = run.verdict and run.verdict.error
        if error and (error.other_numpy or {"SyntaxError", "MemoryError"} & set(error.kinds)):
            return None
        if isinstance(run.verdict, Stopped) or not (error or isinstance(run.verdict, Failed)):
            return None
        evidence = self._examine(program, run)
        if evidence and evidence.goal.error and not evidence.crashed:
            # Autograd's backward pass crashes outside the code that is at fault.
            return evidence if evidence.traced.has_graph else None
        return evidence

    def _examine(self, program: Program, run: PublicRun) -> Evidence | None:
        goal = goal_of(run, truths(self.key, self.id, self.check))
        return self._evidence(program, goal) if goal else None

    def _evidence(self, program: Program, goal: Goal) -> Evidence:
        trusted, slopes = self.trusted, not goal.error
        traced = trace(self.ask, program, goal.chain, trusted, slopes=slopes, largest=LARGEST_SHOWN)
        if traced.only_constructs and traced.has_tensors:
            # A module may draw its parameters and order them as it likes.
            goal = replace(goal, truth=None, wanted=[])
        # A result that is right when its call runs alone was spoilt by an earlier call.
        wanted = [leaf for leaf in goal.wanted if not _is_right_now(goal, traced, leaf)]
        return Evidence(traced, replace(goal, wanted=traced.upstream(wanted)))

    def _search(
        self,
        program: Program,
        evidence: Evidence,
        places: Mapping[Statement, int],
        most: int = MAX_CANDIDATES,
    ) -> Found:
        inquiry, work = self.inquiry, evidence.traced.work

        def queue() -> Iterator[Candidate]:
            affordable = max(inquiry.budget, 0) // 2 // work
            is_blind = not (evidence.goal.wanted or evidence.goal.error)
            limit = min(MAX_GUESSES if is_blind else most, affordable)
            for candidate in islice(candidates(program, evidence, places), limit):
                inquiry.budget -= work
                yield candidate

        def passes(candidate: Candidate) -> bool:
            return inquiry.budget > 0 and self._passes(program.patched(candidate.patches()))

        return search(self.ask, passes, program, evidence, queue())

    def _first_fault(self, evidence: Evidence) -> list[choice.Contender]:
        """With a further fault behind it, a true value can only bring the next values right."""

        def true_steps(each: Evidence) -> set[object]:
            proved = (value for value in each.traced.values if each.is_proved(value))
            return {v.site.statement.lines for v in proved if v.site and v.sources}

        for option in first_step(evidence):
            contender = choice.Contender(option.assignment.statement, None, option)
            mended = self._mended(evidence, contender)
            if mended and true_steps(mended) - true_steps(evidence) - {contender.statement.lines}:
                return [contender]
        return []

    def _mended(self, evidence: Evidence, contender: choice.Contender) -> Evidence | None:
        """The same call, with the experiment that worked."""
        program, goal = self.program, evidence.goal
        swaps = contender.true_value.swaps if contender.true_value and not contender.edit else ()
        if contender.edit:
            program = program.patched(contender.edit.patches())
        elif not swaps:
            return None
        trusted = self.trusted
        traced = trace(self.ask, program, goal.chain, trusted, swaps=swaps, largest=LARGEST_SHOWN)
        return Evidence(traced, Goal(goal.chain, goal.truth, [], {}))

    def _repair(self, first: Candidate, passes: bool) -> tuple[Row, ...]:
        """Edit by edit, for as long as each mends a wrong result, until the check passes."""
        program = self.program.patched(first.patches())
        for _ in range(MAX_EDITS - 1):
            if passes or not (evidence := self._examine_failure(program)):
                break
            edits, passes = self._search(program, evidence, suspects(evidence))
            if not edits:
                break
            program = program.patched(edits[0].patches())
        return self.program.changed_rows(program.patches) if passes else ()

    def _merit(self, edit: Candidate) -> int:
        return self.inquiry.merit(self.program.changed_rows(edit.patches()))

    def _run_check(self, program: Program) -> PublicRun:
        def run() -> PublicRun:
            code = Code(self.connect(program.patches), self.submission, self.settings)
            return public_run(self.id, self.check, code, self.key)

        return self.attempt(run)

    def _passes(self, program: Program) -> bool:
        run = self._run_check(program)
        results = (value for _, reply in run.replies for value in leaves(reply).values())
        entries = sum(np.size(value) for value in results)
        requests = len(run.trial.code.transcript.requests)
        self.inquiry.budget -= REQUEST * requests + entries // ENTRIES_TO_A_STATEMENT
        if isinstance(run.verdict, Stopped):
            raise run.verdict
        return run.verdict is None


def _is_right_now(goal: Goal, traced: Traced, leaf: str) -> bool:
    value = traced.results.get(leaf)
    return bool(value and goal.truth and is_same(value.summary, goal.truth.result(leaf)))
