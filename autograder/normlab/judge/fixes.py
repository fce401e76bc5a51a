"""Put right the faulty statements of one group, for the sake of the parts that run them too.

A statement gets its true value. Where no value can serve, as for a bound, a key, a `return` or a
syntax error, it gets a small edit. Either counts only if the failed check then passes.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar

from ..diagnosis.diagnoser import Diagnoser, Inquiry
from ..diagnosis.evidence import Evidence
from ..diagnosis.finding import Finding
from ..diagnosis.search import every_edit, screened
from ..diagnosis.trace import UNREADABLE
from ..kit.model import Model
from ..kit.verdicts import Stopped, Unusable, Verdict
from ..source.syntax import mendings
from ..worker.protocol import Error, Row
from .owners import Group
from .runner import CheckRunner
from .true_values import TrueValues
from .versions import HANDED_IN, Version

T = TypeVar("T")

BEHIND = "once the earlier fault is put right, "
MAX_FAULTS = 3  # of one group that are put right together
MAX_FIXES = 3  # of one kind, for one fault, that are offered to a later part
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

    @property
    def has_true_values(self) -> bool:
        """A model's statements only pass values from layer to layer, so it has no use for them."""
        subject = self._group.subject
        return not (isinstance(subject, Model) and subject.uses)

    def diagnose(self, id: str) -> Finding:
        """Where a failed check goes wrong. Checks that fail by one fault share what is found."""
        runner, check = self._runner, self._group.checks[id]
        outcome = runner.outcome(id, check, self._version)
        is_borrowed = outcome.verdict and "borrowed-work" in outcome.verdict.mistakes
        if isinstance(outcome.verdict, Stopped) or is_borrowed:  # No value is wrong there.
            return Finding()
        if (symptom := outcome.crash or id) not in self._findings:
            repaired = [each for each in self._findings.values() if each.repair]
            for known in repaired:
                if runner.passes(id, check, self._version + Version(rows=known.repair)):
                    return known
            rows: tuple[Row, ...] = ()
            found = self._diagnose(id, rows, outcome.error)
            if repaired and not found.repair:  # There may be a further fault behind a known one.
                found = self._diagnose(id, rows := repaired[-1].repair, outcome.error)
                found = replace(found, fault=found.fault and BEHIND + found.fault)
            same = (each for each in repaired if each.places == found.places)
            repair = found.repair and rows + found.repair
            self._findings[symptom] = replace(next(same, found), repair=repair)
        return self._findings[symptom]

    def _diagnose(self, id: str, rows: tuple[Row, ...], error: Error | None) -> Finding:
        diagnoser = self._diagnoser(id, self._version + Version(rows=rows))
        return self._in_own_time(diagnoser.diagnose) or diagnoser.at(error)

    def describe(self, id: str) -> Finding:
        """The steps of a check that passes."""
        diagnoser = self._diagnoser(id, Version(self._version.stand_ins))
        return self._in_own_time(diagnoser.describe) or Finding()

    def fixes(
        self, thorough: bool, fixed: Version = HANDED_IN, faults: int = MAX_FAULTS
    ) -> Iterator[Version]:
        """Ways to put right one fault, the first followed by those that go on to further faults."""
        runner, version = self._runner, self._version + fixed
        checks = self._group.checks
        outcomes = {id: runner.outcome(id, check, version) for id, check in checks.items()}
        passed = [id for id in checks if not outcomes[id].verdict]
        for id in sorted(checks, key=lambda id: checks[id] not in self._group.part.essential):
            outcome = outcomes[id]
            symptom = outcome.crash or id
            if not outcome.shows_fault or isinstance(outcome.verdict, Stopped):
                continue
            stops_the_rest = outcome.crash or isinstance(outcome.verdict, Unusable)
            if checks[id] in runner.extended and not stops_the_rest:
                continue  # the later checks judge only the rest
            if symptom in self._dead_ends or len(self._dead_ends) >= MAX_DEAD_ENDS:
                continue
            is_mended = False
            for fix in self._fixes_of(id, version, [id, *passed], thorough):
                yield fixed + fix
                if faults > 1 and not is_mended:
                    yield from islice(self.fixes(thorough, fixed + fix, faults - 1), MAX_FAULTS)
                is_mended = True
            if is_mended:
                return
            self._dead_ends.add(symptom)

    def _fixes_of(
        self, id: str, version: Version, to_pass: list[str], thorough: bool
    ) -> Iterator[Version]:
        """The first few of each kind with which a check passes, and those that passed still do."""
        runner, checks = self._runner, self._group.checks

        def works(fix: Version) -> bool:
            return all(runner.passes(each, checks[each], version + fix) for each in to_pass)

        kinds = self._candidates(id, version, thorough)
        while candidates := self._in_own_time(partial(next, kinds, None)):
            working = islice(filter(works, islice(candidates, MAX_TRIES)), MAX_FIXES)
            yield from iter(partial(self._in_own_time, partial(next, working, None)), None)

    def _candidates(self, id: str, version: Version, thorough: bool) -> Iterator[Iterator[Version]]:
        runner, diagnoser = self._runner, self._diagnoser(id, version)
        outcome, program = runner.outcome(id, self._group.checks[id], version), diagnoser.program
        if outcome.error and outcome.crash and "SyntaxError" in outcome.error.kinds:
            yield (Version(rows=rows) for rows in mendings(program, *outcome.crash))
        evidence = diagnoser.examine(everything=True)
        is_worth_it = thorough or self._group.checks[id] in self._group.part.essential
        if evidence and is_worth_it and self.has_true_values and runner.key.reference():
            yield TrueValues(runner, diagnoser, evidence).fixes(version)
        if version == self._version and (repair := self.diagnose(id).repair):
            yield iter([Version(rows=repair)])
        if evidence and thorough:
            yield self._edits(diagnoser, evidence)

    def _edits(self, diagnoser: Diagnoser, evidence: Evidence) -> Iterator[Version]:
        program, everywhere = diagnoser.program, not self.has_true_values
        for edit in screened(
            diagnoser.ask, program, evidence, every_edit(program, evidence, everywhere)
        ):
            yield Version(rows=program.changed_rows(edit.patches()))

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

    def _passing(self, rows: tuple[Row, ...]) -> int:
        version = self._version + Version(rows=rows)
        return sum(
            self._runner.passes(id, each, version) for id, each in self._group.checks.items()
        )

    def _in_own_time(self, search: Callable[[], T | None]) -> T | None:
        """A search costs the student no time. The worst that a worker can do is to end it."""
        with self._runner.remote.own_time(self._runner.course.limits.seconds):
            try:
                return search()
            except (Verdict, SyntaxError, *UNREADABLE):
                return None
