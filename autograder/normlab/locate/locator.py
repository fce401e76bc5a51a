"""From a failed check to a line."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..kit.check import Check
from ..kit.code import Code
from ..kit.key import Key
from ..kit.transcript import Backend
from ..kit.verdicts import Failed, Stopped
from ..source.functions import Program, Statement
from ..submission import Submission
from ..worker.protocol import Error, Method, Patch, Replay, Row
from ..worker.summary import CHANGED, leaves
from . import finding
from .blame import blame, by_its_name, crashes_by_itself, is_corroborated, is_self_evident
from .calls import Rehearsal, rehearse
from .candidate import Candidate
from .evidence import Evidence
from .goal import goal_of
from .search import Budget, search, work
from .steps import Step, steps
from .suspects import overwriting, statements_at, suspects
from .trace import trace
from .truth import truths

MAX_EDITS = 3  # in one repair
REQUEST = 100  # what one costs, in statements


class Place(NamedTuple):
    path: str
    line: int
    end_line: int


class Located(NamedTuple):
    """What was found out about one failed check.

    Attributes:
        repair: lines with which the check passes on the public inputs. Never show them.
    """

    place: Place | None = None
    finding: str = ""
    repair: tuple[Row, ...] = ()


@dataclass
class Effort:
    """What the checks of one part share.

    Attributes:
        dead_ends: what was said where no repair was found, by the statements that ran and the
            result that was wrong. On other inputs, a search could succeed only by accident.
    """

    budget: Budget = field(default_factory=Budget)
    dead_ends: dict[object, Located] = field(default_factory=dict)


@dataclass
class Locator:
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
    attempt: Callable[[Callable[[], Any]], Any]
    trusted: Collection[str]
    effort: Effort

    @property
    def program(self) -> Program:
        return Program(self.submission.sources)

    def steps(self, faulty: Place | None) -> list[Step]:
        """Those of the call that goes wrong or, if the check passes, of its longest."""
        evidence = self.examine()
        return steps(evidence, faulty[:2] if faulty else None) if evidence else []

    def examine(self, everything: bool = False) -> Evidence | None:
        return self._examine(self.program, self._rehearse(self.program), everything)

    def at(self, error: Error | None) -> Located:
        """Where nothing could be traced, an exception may still speak for itself."""
        if error and error.frames and is_self_evident(error):
            path, line = error.frames[-1]
            if 0 < line <= len(self.program.rows(path)):
                return Located(Place(path, line, line))
        return Located()

    def ask(self, patches: Sequence[Patch], request: Replay) -> Any:
        return self.ask_of(self.connect, patches, request)

    def ask_of(
        self, connect: Callable[[Sequence[Patch]], Backend], patches: Sequence[Patch], request: Any
    ) -> Any:
        file = self.submission.file_of(self.check.subject.name, self.check.subject.file)
        return self.attempt(lambda: connect(patches)("looking for the line", file, [request]))[0]

    def _examine(
        self, program: Program, run: Rehearsal, everything: bool = False
    ) -> Evidence | None:
        if not (goal := goal_of(run, truths(self.key, self.id, self.check))):
            return None
        trusted = set(self.trusted)
        if isinstance(goal.chain[-1], Method) and not everything:
            trusted.add("__init__")  # A model is given its parameters, so this matters little.
        traced = trace(self.ask, program, goal.chain, trusted, slopes=not goal.error)
        return Evidence(traced, replace(goal, wanted=traced.upstream(goal.wanted)))

    def _rehearse(self, program: Program) -> Rehearsal:
        def run() -> Rehearsal:
            code = Code(self.connect(program.patches), self.submission, self.settings)
            return rehearse(self.id, self.check, code, self.key)

        return self.attempt(run)

    def locate(self) -> Located | None:
        """Edit by edit, for as long as each mends a wrong result, until the check passes."""
        program, if_mended, if_not = self.program, None, None
        for _ in range(MAX_EDITS):
            run = self._rehearse(program)
            error = run.verdict and run.verdict.error
            if error and (error.other_numpy or {"SyntaxError", "MemoryError"} & set(error.kinds)):
                break
            is_wrong = (error or isinstance(run.verdict, Failed)) and not isinstance(
                run.verdict, Stopped
            )
            if not is_wrong or not (evidence := self._examine(program, run)):
                break
            crashed = statements_at(evidence.traced, evidence.goal.error)
            if evidence.goal.error and not crashed:
                break
            course = frozenset(evidence.traced.ran), *evidence.goal.wanted[:1]
            if course in self.effort.dead_ends:
                return if_not or self.effort.dead_ends[course]
            places = suspects(evidence, crashed)
            found = search(self.ask, self._passes, program, evidence, places, self.effort.budget)
            if not found:
                if_not = self.effort.dead_ends[course] = if_not or _describe(evidence, crashed)
                break
            edit = found.candidate
            if not if_mended:
                if_mended = Located(None, finding.how_far(evidence))
                if not found.has_rival or is_corroborated(evidence, edit.statement):
                    if_mended = _describe(evidence, crashed, edit)
                # Far from the wrong value, an edit that mends one call may do so by accident.
                if_not = _describe(evidence, crashed) if places.get(edit.statement) else if_mended
            program = program.patched(edit.patches())
            if found.passes:
                return if_mended._replace(repair=self.program.changed_rows(program.patches))
        return if_not

    def _passes(self, program: Program) -> bool:
        run = self._rehearse(program)
        results = (value for _, reply in run.replies for value in leaves(reply).values())
        entries = sum(np.size(value) for value in results)
        self.effort.budget.left -= work(REQUEST * len(run.trial.code.transcript.requests), entries)
        if isinstance(run.verdict, Stopped):
            raise run.verdict
        return run.verdict is None


def _describe(
    evidence: Evidence, crashed: list[Statement], repair: Candidate | None = None
) -> Located:
    crash_line = crashed[-1].lines[0] if crashed else None
    if repair and not crashed and (named := by_its_name(evidence)):
        ran = evidence.traced.ran
        if (
            named.value in evidence.misnamed or evidence.factor(named.value)
        ) and repair.statement in ran[ran.index(named.statement) + 1 :]:
            repair = None  # it only makes up for the fault further down
    if repair:
        text = finding.at_statement(evidence, repair.statement, crash_line)
        return Located(_place(repair.statement), text)
    if crashed and crashes_by_itself(evidence, crashed):
        return Located(_place(crashed[-1]), finding.at_statement(evidence, crashed[-1], crash_line))
    if evidence.goal.wanted == [CHANGED] and len(changing := overwriting(evidence.traced)) == 1:
        return Located(_place(changing[0]), finding.OVERWRITES)
    if blamed := blame(evidence):
        return Located(_place(blamed.statement), finding.of_blame(evidence, blamed))
    return Located(None, finding.how_far(evidence))


def _place(statement: Statement) -> Place:
    if statement.is_ending:
        statement = statement.function.statements[-2]
    return Place(statement.function.path, *statement.lines)
