"""From a failed check to a line."""

import contextlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..kit.check import Check
from ..kit.code import Code
from ..kit.key import Key
from ..kit.transcript import Backend
from ..kit.verdicts import Crashed, Failed, Stopped, Verdict
from ..source.functions import Program, Statement
from ..submission import Submission
from ..worker.protocol import Error, Method, Patch, Replay
from ..worker.summary import CHANGED, leaves
from . import finding
from .blame import blame, by_its_name, crashes_by_itself, is_corroborated
from .calls import Rehearsal, rehearse
from .candidate import Candidate
from .evidence import Evidence
from .goal import goal_of
from .search import Budget, search, work
from .steps import Step, steps
from .suspects import overwriting, suspects
from .syntax import mendings
from .trace import UNREADABLE, Traced, trace
from .truth import truths

MAX_EDITS = 3  # in one repair
MAX_MENDINGS = 8  # of a syntax error, that are put to the check
REQUEST = 100  # what one costs, in statements


class Place(NamedTuple):
    path: str
    line: int
    end_line: int


class Located(NamedTuple):
    """What was found out about one failed check.

    Attributes:
        repair: patches with which the check passes on the public inputs. Never show them.
        removal: patches that take the repaired statements out instead.
        repaired: where the repair is, even if it could as well be elsewhere and has no `place`.
    """

    place: Place | None = None
    finding: str = ""
    repair: tuple[Patch, ...] = ()
    removal: tuple[Patch, ...] = ()
    repaired: Place | None = None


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
        trusted: functions that pass their own checks, and so are not looked into.
        mended: the statements that other parts have had repaired.
    """

    id: str
    check: Check
    submission: Submission
    settings: Mapping[str, str]
    key: Key
    connect: Callable[[Sequence[Patch]], Backend]
    trusted: Collection[str]
    mended: Collection[Place]
    effort: Effort

    def locate(self, patches: Sequence[Patch]) -> Located | None:
        """None if nothing could be traced, which is the worst that the worker can bring about."""
        with contextlib.suppress(Verdict, SyntaxError, *UNREADABLE):
            return self._locate(Program(self.submission.sources, patches))
        return None

    def steps(self, patches: Sequence[Patch], faulty: Place | None) -> list[Step]:
        """Those of the call that goes wrong or, if the check passes, of its longest."""
        program = Program(self.submission.sources, patches)
        with contextlib.suppress(Verdict, SyntaxError, *UNREADABLE):
            if evidence := self._examine(program, self._rehearse(program)):
                return steps(evidence, faulty[:2] if faulty else None)
        return []

    def _examine(self, program: Program, run: Rehearsal) -> Evidence | None:
        if not (goal := goal_of(run, truths(self.key, self.id, self.check))):
            return None
        # A model is given its parameters, so its constructor has little part in its results.
        trusted = (
            {*self.trusted, "__init__"} if isinstance(goal.chain[-1], Method) else self.trusted
        )
        traced = trace(self._ask, program, goal.chain, trusted, slopes=not goal.error)
        return Evidence(traced, replace(goal, wanted=traced.upstream(goal.wanted)))

    def _rehearse(self, program: Program) -> Rehearsal:
        code = Code(self.connect(program.patches), self.submission, self.settings)
        return rehearse(self.id, self.check, code, self.key)

    def _locate(self, program: Program) -> Located | None:
        """Edit by edit, for as long as each mends a wrong result, until the check passes."""
        if_mended = if_not = None
        for _ in range(MAX_EDITS):
            run = self._rehearse(program)
            if isinstance(run.verdict, Crashed) and "SyntaxError" in run.verdict.error.kinds:
                return if_not or self._mend_syntax(program, *run.verdict.error.frames[-1])
            is_wrong = isinstance(run.verdict, Failed) and not isinstance(run.verdict, Stopped)
            if not is_wrong or not (evidence := self._examine(program, run)):
                break
            crashed = _statements_at(evidence.traced, evidence.goal.error)
            if evidence.goal.error and not crashed:
                break
            course = frozenset(evidence.traced.ran), *evidence.goal.wanted[:1]
            if course in self.effort.dead_ends:
                return if_not or self.effort.dead_ends[course]
            places = self._suspects(evidence, crashed)
            found = search(self._ask, self._passes, program, evidence, places, self.effort.budget)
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
                removal = tuple(edit.removal().patches())
                if_mended = if_mended._replace(removal=removal, repaired=_place(edit.statement))
            program = program.patched(edit.patches())
            if found.passes:
                return if_mended._replace(repair=program.patches)
        return if_not

    def _suspects(self, evidence: Evidence, crashed: list[Statement]) -> dict[Statement, int]:
        """A mended one comes first: what satisfied another part may not be what was meant."""
        places = suspects(evidence, crashed)
        again = {each: 0 for each in places if _place(each) in self.mended}
        return again | places | again

    def _mend_syntax(self, program: Program, path: str, line: int) -> Located | None:
        for number, patch in islice(mendings(program, path, line), MAX_MENDINGS):
            if self._passes(mended := program.patched([patch])):
                place = Place(path, number, number)
                return Located(place, repair=mended.patches, repaired=place)
        return None

    def _passes(self, program: Program) -> bool:
        run = self._rehearse(program)
        results = (value for _, reply in run.replies for value in leaves(reply).values())
        entries = sum(np.size(value) for value in results)
        self.effort.budget.left -= work(REQUEST * len(run.trial.code.transcript.requests), entries)
        if isinstance(run.verdict, Stopped):
            raise run.verdict
        return run.verdict is None

    def _ask(self, patches: Sequence[Patch], request: Replay) -> Any:
        file = self.submission.file_of(self.check.subject.name, self.check.subject.file)
        return self.connect(patches)("looking for the line", file, [request])[0]  # type: ignore[list-item]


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


def _statements_at(traced: Traced, error: Error | None) -> list[Statement]:
    """The traced statements that an exception passed through, the innermost last."""
    return [
        statement
        for path, line in (error.frames if error else ())
        for statement in traced.ran
        if statement.function.path == path and statement.lines[0] <= line <= statement.lines[1]
    ]
