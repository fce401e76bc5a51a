"""Judge each part as if the code that belongs to other parts were right.

A check that does not pass as handed in runs again on a version of the code in which:

    the reference stands in for each faulty function that its subject is declared to use,
    each faulty statement of an earlier part is put right (fixes.py), and
    a crash in a statement that only another part needs is put off (deferral.py).

A part's own statements are never changed for it, so nothing that is supplied earns points.
"""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import tee

from ..diagnosis.finding import Finding
from ..kit.check import Check
from ..kit.function import Function
from ..kit.parts import Part
from ..kit.subject import Subject
from ..kit.update import Update
from ..kit.verdicts import Blocked, Stopped
from ..source.functions import Program
from ..worker.protocol import Frame
from .deferral import Deferral, deferrals
from .fixes import Investigator
from .owners import Group, Owners, groups_of
from .runner import CheckRunner
from .scoring import Outcome
from .versions import HANDED_IN, Version

MAX_DEFERRALS = 4

STOOD_IN = (
    "The grader's own {} stood in for yours here, since yours is wrong, unwritten or inexact."
    " {} is judged on its own lines alone."
)
CHARGED = 'A fault in {} is charged to "{}" alone. So this was judged as if that code were right.'
WAITS_FOR_CRASH = (
    'This waits for the crash in {}, line {}, which is charged to "{}". The grader could not get'
    " past it, so this may well be right."
)
WAITS_FOR_RETURN = (
    "This waits for {}, which does not return all that it should. The grader could not tell what"
    " you meant it to return, so this may well be right."
)
WAITS_FOR_GRADING = (
    "This needs {} to pass first. These points are only waiting: grading tries to judge your own"
    " lines here as if that were right."
)


class FollowThrough:
    """Args:
    locating: whether to find faulty statements, and put them right. Stand-ins alone are quicker.
    """

    def __init__(self, runner: CheckRunner, locating: bool = True) -> None:
        self._runner, self._is_locating = runner, locating
        self._has_reference = runner.key.reference() is not None
        self._owners = Owners(runner.course, runner.submission)
        self._versions: dict[Group, Version] = {}
        self._guessed: dict[Group, Group] = {}  # the owner whose `return` had to be guessed
        self._fixes: dict[tuple[Group, bool], Iterable[Version]] = {}
        self._investigators: dict[Group, Investigator] = {}
        self._blamed: set[tuple[str, int]] = set()

    def judge(self, parts: Iterable[Part]) -> tuple[dict[str, Outcome], dict[str, Finding]]:
        """What counts for each check, and where each failed one goes wrong."""
        outcomes: dict[str, Outcome] = {}
        findings: dict[str, Finding] = {}
        # A layer's line is found before a stand-in runs, after which its worker has to be replaced.
        for group in (group for part in parts for group in groups_of(part)):
            outcomes |= {id: self._final_outcome(group, id) for id in group.checks}
            failed = [id for id in group.checks if outcomes[id].status == "failed"]
            if failed and self._is_locating:
                findings |= self._investigator(group).findings(failed)
        return outcomes, findings

    def describe(self, part: Part) -> Finding:
        """The steps of the first check of a part that passes."""
        group = groups_of(part)[0]
        return self._investigator(group).describe(next(iter(group.checks)))

    def _final_outcome(self, group: Group, id: str) -> Outcome:
        """What counts for a check, with a note of anything that was put right for it."""
        version = self._version(group)
        outcome = self._outcome(group, id, version)
        if outcome.verdict and (waiting := self._waiting(group, id, outcome)):
            return Outcome(waiting)
        if isinstance(outcome.verdict, Blocked) and outcome.crash:  # which no other part pays for
            outcome = replace(outcome, verdict=outcome.verdict.cause)
        if not self._runner.remote.stopped and outcome.is_like(self._outcome(group, id)):
            return outcome
        notes = [*outcome.notes, *version.notes]
        if names := self._called(group, version):
            notes.append(STOOD_IN.format(" and ".join(names), group.subject.name))
        return replace(outcome, notes=notes)

    def _investigator(self, group: Group) -> Investigator:
        if group not in self._investigators:
            version, called = self._version(group), self._owners.called(group)
            trusted = {other.subject.name for other in called}
            if not group.subject.partner.uses:
                trusted -= {o.subject.name for o in called if not self._passes(o, version)}
            trusted |= {other.subject.name for other in self._owners.used(group)}
            self._investigators[group] = Investigator(
                self._runner, group, version, trusted, self._blamed
            )
        return self._investigators[group]

    def _version(self, group: Group) -> Version:
        """The version on which a group is judged."""
        if group not in self._versions:
            self._versions[group] = HANDED_IN  # in case the search leads back to this group
            if self._runner.remote.stopped or not self._passes(group):
                self._versions[group] = self._find_version(group)
            if self._is_locating:
                self._versions[group] = self._with_extended_right(group, self._versions[group])
        return self._versions[group]

    def _find_version(self, group: Group) -> Version:
        faulty = self._faulty_uses(group)
        replaceable = [each for each in faulty if self._can_stand_in(each.subject.partner)]
        version = self._put_right(group, faulty, replaceable)
        crashes = {each.crash for each in self._outcomes(group, version)} - {None}
        if replaceable and crashes - {each.crash for each in self._outcomes(group)}:
            # The code may read its own layers' caches, which a stand-in does not make.
            with_own_layers = self._put_right(group, faulty, [])
            return max(version, with_own_layers, key=lambda each: self._merit(group, each))
        return version

    def _put_right(self, group: Group, faulty: list[Group], replaced: list[Group]) -> Version:
        # A forward pass and its backward passes share a cache, so they are replaced together.
        partners = {each.subject.partner for each in replaced}
        subjects = (g.subject for g in self._owners.used(group) if g.subject.partner in partners)
        version = self._defer_crashes(group, Version(tuple(dict.fromkeys(subjects))))
        for owner in [*(g for g in faulty if g not in replaced), *self._owners.earlier(group)]:
            statuses = {each.status for each in self._outcomes(group, version)}
            if not (self._is_locating and statuses & {"failed", "blocked"}):
                break
            # Unwritten code has no statement to put right.
            if any(each.shows_fault for each in self._own_outcomes(owner)):
                version = self._with_best_fix(group, version, owner)
        return version

    def _with_best_fix(self, group: Group, version: Version, owner: Group) -> Version:
        """A statement can be put right in several ways, and not all suit the code that follows."""
        # Little is at stake within one part, so the search there is a short one.
        search = owner, owner.part is not group.part
        if search not in self._fixes:
            self._fixes[search] = self._investigator(owner).fixes(thorough=search[1])
        self._fixes[search], fixes = tee(self._fixes[search])  # each is found when first needed
        best, merit = version, (self._merit(group, version), 0.0)
        for fix in fixes:
            fixed = self._defer_crashes(group, version + fix + _charged_to(owner))
            if self._passes(group, fixed):
                return fixed
            new = self._merit(group, fixed), self._merit(owner, self._version(owner) + fix)
            # The owner's checks cannot tell whether a `return` hands on the cache that was meant.
            is_a_guess = not fix.true_values and any("return" in row.text for row in fix.rows)
            if is_a_guess:
                self._guessed[group] = owner
            if new > merit and (new[0] > merit[0] or not is_a_guess):
                best, merit = fixed, new
        return best

    def _with_extended_right(self, group: Group, version: Version) -> Version:
        """Repair what fails the checks that this group's extend, to see what lies behind that."""
        for id, check in group.checks.items():
            outcome = self._outcome(group, id, version)
            if check.extends and (outcome.passed_over or outcome.status == "failed"):
                fixed = version + self._repair_of(check.extends, group, version)
                if self._failing(group, fixed) <= {id, *self._failing(group, version)}:
                    version = fixed
        return version

    def _repair_of(self, check: Check, group: Group, version: Version) -> Version:
        """The edit that was found for an earlier part's check, if that check still fails."""
        for owner in self._owners.earlier(group):
            id = owner.part.check_id(check)
            if owner.checks.get(id) is not check:
                continue
            still_fails = self._outcome(owner, id, self._version(owner) + version).shows_fault
            if still_fails and (rows := self._investigator(owner).diagnose(id).repair):
                return Version(rows=rows) + _charged_to(owner)
        return HANDED_IN

    def _defer_crashes(self, group: Group, version: Version) -> Version:
        """Put off each crash whose statement this group does not need, and another pays for."""
        for _ in range(MAX_DEFERRALS):
            if (deferral := next(self._deferrals(group, version), None)) is None:
                break
            version += deferral
        return version

    def _deferrals(self, group: Group, version: Version) -> Iterator[Version]:
        for frames in dict.fromkeys(o.frames for o in self._outcomes(group, version) if o.frames):
            for way in deferrals(self._runner.text(version), frames):
                after = self._outcomes(group, version + way.version)
                if self._needs(group, version, way) or any(o.frames == frames for o in after):
                    continue
                if all(each.status == "todo" for each in after):
                    continue  # nothing is left to judge
                if way.gap_in and all(each.verdict for each in after):
                    continue
                payer = self._payer(group, frames[-1], unwritten_too=bool(way.gap_in))
                if payer := payer or self._needer(group, version, way):
                    yield way.version + _charged_to(payer)

    def _needs(self, group: Group, version: Version, way: Deferral) -> bool:
        """Whether it uses the value that is put off, or is wrong without the step in a gap."""
        if way.gap_in and way.gap_in != group.subject.name.rpartition(".")[2]:
            return False
        version += way.version
        if way.gap_in:
            outcomes = [self._outcome(group, id, version) for id in group.essential]
            verdicts = (each.verdict for each in outcomes if each.verdict)
            return any(each.status in ("failed", "todo") and not each.stub for each in verdicts)
        return any(o.error and way.name in o.error.text for o in self._outcomes(group, version))

    def _needer(self, group: Group, version: Version, way: Deferral) -> Group | None:
        """The first other graded group that uses what a crashing statement should have made."""
        reach = self._owners.reach(group)
        others = (
            g for g in self._owners.graded if g is not group and reach & self._owners.reach(g)
        )
        return next((other for other in others if self._needs(other, version, way)), None)

    def _payer(self, group: Group, crash: Frame, unwritten_too: bool = False) -> Group | None:
        """An earlier group that fails by the same crash."""
        for owner in self._owners.earlier(group):
            faults = (o for o in self._own_outcomes(owner) if o.shows_fault or unwritten_too)
            if any(crash in each.frames[-1:] for each in faults):
                return owner
        return None

    def _waiting(self, group: Group, id: str, outcome: Outcome) -> Blocked | None:
        """Why a check cannot be judged, if another part's fault is still in its way."""
        if outcome.status == "error":
            return None
        if not self._has_reference and (owners := self._supplied_in_grading(group, id)):
            # Several parts may check one function, so its name may be this check's own.
            names = (
                each.subject.name
                if each.subject.name != group.subject.name
                else f'the part "{each.part.title}" ({each.part.name})'
                for each in owners
            )
            text = WAITS_FOR_GRADING.format(" and ".join(dict.fromkeys(names)))
            text += f"\nAs it stands: {outcome.verdict}"
            waiting = Blocked(text, owners[0].subject.name, outcome.verdict)
            waiting.mistakes = outcome.verdict.mistakes if outcome.verdict else ()
            return waiting
        if not (crash := outcome.crash):
            return None
        if payer := self._payer(group, crash):
            file = self._runner.submission.own_name(crash.path)
            text = WAITS_FOR_CRASH.format(file, crash.line, payer.part.title)
            return Blocked(text, payer.subject.name, outcome.verdict)
        if (owner := self._guessed.get(group)) and self._unpacks(crash):
            return Blocked(WAITS_FOR_RETURN.format(owner.subject.name), owner.subject.name)
        return None

    def _unpacks(self, crash: Frame) -> bool:
        """Whether the statement that crashed takes a result or a cache apart."""
        statements = Program(self._runner.submission.sources).statements_at(*crash)
        targets = (target for each in statements for target in getattr(each.node, "targets", ()))
        return any(isinstance(target, ast.Tuple) for target in targets)

    def _supplied_in_grading(self, group: Group, id: str) -> list[Group]:
        """In a handout: the faulty groups for which grading has stand-ins or true values."""
        version = self._version(group)
        faulty = [g for g in self._faulty_uses(group) if not g.subject.stand_in]
        faulty = [g for g in faulty if not self._is_sound(g, version)]
        # A corner of given code, such as a softmax of huge scores, would hide all the feedback.
        given = (g for g in faulty if g.part.name in self._runner.course.given)
        cornered = [g for g in given if not any(self._outcome(g, i).verdict for i in g.essential)]
        faulty = [g for g in faulty if g not in cornered]
        # With no reference, a stand-in only shows that the check calls it.
        refusing = version + Version(tuple(dict.fromkeys(each.subject for each in faulty)))
        if faulty:
            self._runner.outcome(id, group.checks[id], refusing)
        called = self._called(group, refusing)
        owners = [each for each in self._faulty_uses(group) if each.subject.name in called]
        if self._outcome(group, id, version).status != "todo":
            for owner in self._owners.earlier(group):
                statuses = {o.status for o in self._outcomes(owner, self._version(owner) + version)}
                is_run = self._owners.runs_code_of(group, owner)
                if is_run and "failed" in statuses and self._investigator(owner).has_true_values:
                    owners.append(owner)
        return owners

    def _faulty_uses(self, group: Group) -> list[Group]:
        written = (each for each in self._owners.used(group) if not self._owners.is_supplied(each))
        return [each for each in written if not self._is_sound(each, HANDED_IN)]

    def _can_stand_in(self, subject: Subject) -> bool:
        has_numbers = self._has_reference and isinstance(subject, Function | Update)
        return has_numbers or bool(subject.stand_in)

    def _called(self, group: Group, version: Version) -> list[str]:
        """The faulty functions whose stand-ins were called."""
        called = {subject.name for subject in version.stand_ins if subject.stand_in}
        called |= self._runner.called.get(version, set())
        names = (each.subject.name for each in self._faulty_uses(group)) if called else ()
        return [name for name in dict.fromkeys(names) if name in called]

    def _outcome(self, group: Group, id: str, version: Version = HANDED_IN) -> Outcome:
        """A check that finds no fault as handed in is not run again, and nor is one that hung."""
        check = group.checks[id]
        # Once a function has hung, it is not called again where a stand-in can be.
        if not (version.stand_ins and self._runner.remote.stopped):
            own = self._runner.outcome(id, check)
            is_clear = not (own.verdict or (own.passed_over and version.rows))
            if is_clear or (isinstance(own.verdict, Stopped) and not version.stand_ins):
                return own
        return self._runner.outcome(id, check, version)

    def _outcomes(self, group: Group, version: Version = HANDED_IN) -> list[Outcome]:
        return [self._outcome(group, id, version) for id in group.checks]

    def _own_outcomes(self, group: Group) -> list[Outcome]:
        """Those that are left once other parts' faults have been put right."""
        return self._outcomes(group, self._version(group))

    def _merit(self, group: Group, version: Version) -> float:
        outcomes = zip(group.checks.values(), self._outcomes(group, version), strict=True)
        return sum(check.weight for check, outcome in outcomes if not outcome.verdict)

    def _failing(self, group: Group, version: Version) -> set[str]:
        return {id for id in group.checks if self._outcome(group, id, version).verdict}

    def _passes(self, group: Group, version: Version = HANDED_IN) -> bool:
        return not any(self._outcome(group, id, version).verdict for id in group.checks)

    def _is_sound(self, group: Group, version: Version) -> bool:
        return self._passes(group, version) and not self._runner.is_inexact(group.subject)


def _charged_to(owner: Group) -> Version:
    return Version(notes=(CHARGED.format(owner.subject.name, owner.part.title),))
