"""Put right the faulty statements of one group, for the sake of the parts that run them too.

A statement gets a small edit or its true value. Either counts only if the failed check then passes.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar

from ..diagnosis.candidate import Candidate
from ..diagnosis.diagnoser import Diagnoser, Inquiry
from ..diagnosis.evidence import Evidence
from ..diagnosis.finding import Finding
from ..diagnosis.search import every_edit, screened
from ..diagnosis.trace import UNREADABLE
from ..kit.model import Model
from ..kit.verdicts import Borrowed, Stopped, Unusable, Verdict
from ..source.syntax import mendings
from ..worker.protocol import Row
from .owners import Group
from .python_slips import python_slips
from .runner import CheckRunner
from .scoring import Outcome
from .true_values import true_values
from .versions import HANDED_IN, Version
from .wiring import lost_returns, rewirings

T = TypeVar("T")

BEHIND = "once the earlier fault is put right, "
MAX_FAULTS = 3  # of one group that are put right together
MAX_FIXES = 5  # of one kind, for one fault, that are offered to a later part
MAX_TRIES = 24  # candidates for one fault that are put to its check
MAX_DEAD_ENDS = 2  # failed checks of one group that are searched in vain


class Investigator:
    """Looks into a group's own faults.

    Args:
        version: the one on which the group is judged.
        trusted: the functions of other parts that are right, and so are not looked into.
        blamed: the path and line of each statement that any group has given. It adds its own.
    """

    def __init__(
        self,
        runner: CheckRunner,
        group: Group,
        version: Version,
        trusted: Collection[str],
        blamed: set[tuple[str, int]],
    ) -> None:
        self._runner, self._group, self._version, self._trusted = runner, group, version, trusted
        self._inquiry = Inquiry(self._passing, blamed)
        self._findings: dict[object, Finding] = {}
        self._dead_ends: set[object] = set()
        # A model's statements only pass values from layer to layer: see wiring.py.
        self.has_true_values = not (isinstance(group.subject, Model) and group.subject.uses)

    def findings(self, ids: Collection[str]) -> dict[str, Finding]:
        """One fault gets one line: that of the repair which mends the most checks."""
        found = {id: self.diagnose(id) for id in ids}
        repaired = {each.repair: each for each in found.values() if each.is_one_edit}
        # Ranking a repair runs every check with it, so a lone one is not ranked.
        for rows in sorted(repaired, key=self._passing) if len(repaired) > 1 else repaired:
            mended = (id for id in ids if not self._outcome(id, Version(rows=rows)).verdict)
            found |= dict.fromkeys(mended, repaired[rows])
        return found

    def diagnose(self, id: str) -> Finding:
        """Where a failed check goes wrong. Checks that fail by one fault share what is found."""
        outcome = self._outcome(id)
        if isinstance(outcome.verdict, Stopped | Borrowed):  # No value is wrong there.
            return Finding()
        if (symptom := outcome.crash or id) not in self._findings:
            repaired = [each for each in self._findings.values() if each.repair]
            for known in repaired:
                if not self._outcome(id, Version(rows=known.repair)).verdict:
                    return known
            # If an earlier fault shows in this check too, look for a further one behind it.
            rows = repaired[-1].repair if repaired else ()
            behind = self._outcome(id, Version(rows=rows))
            if behind.status != "failed" or behind.is_like(outcome):
                rows = ()
            found = self._search(id, Version(rows=rows))
            if rows:  # What is right there may be wrong as handed in.
                found = replace(found, fault=found.fault and BEHIND + found.fault, right=())
            same = (each for each in repaired if each.places == found.places)
            repair = found.repair and rows + found.repair
            self._findings[symptom] = replace(next(same, found), repair=repair)
        return self._findings[symptom]

    def describe(self, id: str) -> Finding:
        """The steps of a check that passes."""
        diagnoser = self._diagnoser(id, Version(self._version.stand_ins))
        return self._in_own_time(diagnoser.describe) or Finding()

    def fixes(
        self, thorough: bool, fixed: Version = HANDED_IN, faults: int = MAX_FAULTS
    ) -> Iterator[Version]:
        """Ways to put right one fault, the first followed by those that go on to further faults."""
        checks = self._group.checks
        passed = [id for id in checks if not self._outcome(id, fixed).verdict]
        for id in sorted(checks, key=lambda id: id not in self._group.essential):
            outcome = self._outcome(id, fixed)
            symptom = outcome.crash or id
            if not outcome.shows_fault or isinstance(outcome.verdict, Stopped):
                continue
            may_stop_the_rest = outcome.crash or isinstance(outcome.verdict, Unusable)
            if checks[id] in self._runner.extended and not (may_stop_the_rest or self._dead_ends):
                continue  # the later checks judge only the rest
            if symptom in self._dead_ends or len(self._dead_ends) >= MAX_DEAD_ENDS:
                continue
            is_mended = False
            for fix in self._fixes_of(id, fixed, passed, thorough):
                yield fixed + fix
                if faults > 1 and not is_mended:
                    yield from islice(self.fixes(thorough, fixed + fix, faults - 1), MAX_FAULTS)
                is_mended = True
            if is_mended:
                return
            self._dead_ends.add(symptom)

    def _fixes_of(
        self, id: str, fixed: Version, passed: list[str], thorough: bool
    ) -> Iterator[Version]:
        """The first few of each kind with which a check passes, and those that passed still do."""

        def works(fix: Version) -> bool:
            return not any(self._outcome(each, fixed + fix).verdict for each in (id, *passed))

        for candidates in self._each_in_own_time(self._candidates(id, fixed, thorough)):
            working = filter(works, islice(candidates, MAX_TRIES))
            yield from self._each_in_own_time(islice(working, MAX_FIXES))

    def _candidates(self, id: str, fixed: Version, thorough: bool) -> Iterator[Iterable[Version]]:
        """Each kind of fix, the cheapest first. The line's own repair costs nothing more."""
        version, outcome = self._version + fixed, self._outcome(id, fixed)
        diagnoser = self._diagnoser(id, version)
        program = diagnoser.program
        if outcome.error and outcome.crash and "SyntaxError" in outcome.error.kinds:
            yield (Version(rows=rows) for rows in mendings(program, *outcome.crash))
        if fixed == HANDED_IN and (repair := self.diagnose(id).repair):
            yield [Version(rows=repair)]
        if not (thorough or id in self._group.essential):
            return
        if not (evidence := diagnoser.examine()):
            return
        yield _promising(diagnoser, evidence, lost_returns(evidence.traced))
        yield _promising(diagnoser, evidence, python_slips(evidence))
        if self.has_true_values and self._runner.key.reference():
            yield true_values(self._runner, diagnoser, evidence, version)
        if thorough and not self.has_true_values:
            edits = rewirings(program, evidence.traced, self._trusted)
            yield _promising(diagnoser, evidence, edits)
        if thorough:
            edits = every_edit(program, evidence, everywhere=not self.has_true_values)
            yield _promising(diagnoser, evidence, edits)

    def _outcome(self, id: str, fix: Version = HANDED_IN) -> Outcome:
        return self._runner.outcome(id, self._group.checks[id], self._version + fix)

    def _passing(self, rows: tuple[Row, ...]) -> int:
        return sum(not self._outcome(id, Version(rows=rows)).verdict for id in self._group.checks)

    def _search(self, id: str, fix: Version) -> Finding:
        diagnoser = self._diagnoser(id, self._version + fix)
        return self._in_own_time(diagnoser.diagnose) or diagnoser.at(self._outcome(id, fix).error)

    def _diagnoser(self, id: str, version: Version) -> Diagnoser:
        runner = self._runner
        return Diagnoser(
            id,
            self._group.checks[id],
            runner.text(version),
            runner.course.settings,
            runner.key,
            partial(runner.backend, version),
            runner.remote.attempt,
            self._trusted,
            self._inquiry,
        )

    def _in_own_time(self, search: Callable[[], T | None]) -> T | None:
        """A search costs the student no time. The worst that a worker can do is to end it."""
        with self._runner.remote.own_time(self._runner.course.limits.seconds):
            try:
                return search()
            except (Verdict, SyntaxError, *UNREADABLE):
                return None

    def _each_in_own_time(self, search: Iterator[T]) -> Iterator[T]:
        while (found := self._in_own_time(lambda: next(search, None))) is not None:
            yield found


def _promising(
    diagnoser: Diagnoser, evidence: Evidence, edits: Iterable[Candidate]
) -> Iterator[Version]:
    """The edits with which the failed call gives the right results, or more of them."""
    for edit in screened(diagnoser.ask, diagnoser.program, evidence, edits):
        yield Version(rows=diagnoser.program.changed_rows(edit.patches()))
