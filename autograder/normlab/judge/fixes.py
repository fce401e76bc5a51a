"""Put right the faulty statements of one group, for the sake of the parts that run them too.

A statement gets its true value. Where no value can serve, as for a bound, a key, a `return` or a
syntax error, it gets a small edit. Either counts only if the failed check then passes.
"""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice
from typing import TypeVar

from ..kit.model import Model
from ..kit.verdicts import Stopped, Unusable, Verdict
from ..locate.evidence import Evidence
from ..locate.locator import Effort, Located, Locator, Place
from ..locate.search import every_edit, screened
from ..locate.steps import Step
from ..locate.trace import UNREADABLE
from ..source.syntax import mendings
from .owners import Group
from .runner import CheckRunner
from .true_values import TrueValues
from .versions import HANDED_IN, Version

T = TypeVar("T")

MAX_FAULTS = 3  # of one group that are put right together
MAX_FIXES = 3  # of one kind, for one fault, that are offered to a later part
MAX_TRIES = 24  # candidates for one fault that are put to its check
MAX_DEAD_ENDS = 2  # failed checks of one group that are searched in vain


class Investigator:
    """Looks into a group's own faults.

    Args:
        version: the one on which the group is judged.
        trusted: the functions of other parts that are right, and so are not looked into.
    """

    def __init__(
        self, runner: CheckRunner, group: Group, version: Version, trusted: Collection[str]
    ) -> None:
        self._runner, self._group, self._version, self._trusted = runner, group, version, trusted
        self._effort = Effort()
        self._located: dict[object, Located] = {}
        self._dead_ends: set[object] = set()

    @property
    def has_true_values(self) -> bool:
        """A model's statements only pass values from layer to layer, so it has no use for them."""
        subject = self._group.subject
        return not (isinstance(subject, Model) and subject.uses)

    def locate(self, id: str) -> Located:
        """The line of a failed check. Checks that fail by one fault share what is found."""
        runner, check = self._runner, self._group.checks[id]
        outcome = runner.outcome(id, check, self._version)
        if isinstance(outcome.verdict, Stopped):
            return Located()
        if (symptom := outcome.crash or id) not in self._located:
            repaired = [each for each in self._located.values() if each.repair]
            for known in repaired:
                if runner.passes(id, check, self._version + Version(rows=known.repair)):
                    return known
            # A further fault is looked for in the code with the earlier ones put right.
            rows = repaired[-1].repair if repaired else ()
            locator = self._locator(id, self._version + Version(rows=rows))
            found = self._in_own_time(locator.locate) or locator.at(outcome.error)
            self._located[symptom] = found._replace(repair=found.repair and rows + found.repair)
        return self._located[symptom]

    def steps(self, id: str, place: Place | None) -> list[Step]:
        locator = self._locator(id, Version(self._version.stand_ins))
        return self._in_own_time(partial(locator.steps, place)) or []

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
        runner, locator = self._runner, self._locator(id, version)
        outcome, program = runner.outcome(id, self._group.checks[id], version), locator.program
        if outcome.error and outcome.crash and "SyntaxError" in outcome.error.kinds:
            yield (Version(rows=rows) for rows in mendings(program, *outcome.crash))
        evidence = locator.examine(everything=True)
        is_worth_it = thorough or self._group.checks[id] in self._group.part.essential
        if evidence and is_worth_it and self.has_true_values and runner.key.reference():
            yield TrueValues(runner, locator, evidence).fixes(version)
        if version == self._version and (repair := self.locate(id).repair):
            yield iter([Version(rows=repair)])
        if evidence and thorough:
            yield self._edits(locator, evidence)

    def _edits(self, locator: Locator, evidence: Evidence) -> Iterator[Version]:
        program, everywhere = locator.program, not self.has_true_values
        for edit in screened(
            locator.ask, program, evidence, every_edit(program, evidence, everywhere)
        ):
            yield Version(rows=program.changed_rows(edit.patches()))

    def _locator(self, id: str, version: Version) -> Locator:
        runner = self._runner
        return Locator(
            id,
            self._group.checks[id],
            runner.text(version),
            runner.course.settings,
            runner.key,
            partial(runner.backend, version),
            runner.remote.attempt,
            self._trusted,
            self._effort,
        )

    def _in_own_time(self, search: Callable[[], T | None]) -> T | None:
        """A search costs the student no time. The worst that a worker can do is to end it."""
        with self._runner.remote.own_time(self._runner.course.limits.seconds):
            try:
                return search()
            except (Verdict, SyntaxError, *UNREADABLE):
                return None
