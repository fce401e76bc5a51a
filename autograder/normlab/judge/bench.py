"""Run one check on one version of a submission: as handed in, with stand-ins, or with repairs."""

import re
import traceback
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from .. import edition
from ..course import GIVEN, LEFT_OUT, Course
from ..kit import Kit, sources
from ..kit.backward import gradients
from ..kit.check import Check
from ..kit.code import Code
from ..kit.function import Function, values
from ..kit.key import Key
from ..kit.subject import Subject
from ..kit.transcript import Backend
from ..kit.trial import Trial
from ..kit.verdicts import Crashed, Stopped
from ..submission import Submission
from ..worker.protocol import Patch, Patched, Request
from .remote import Remote
from .scoring import Outcome

if TYPE_CHECKING:
    from .stand_ins import StandIns

Replaced = tuple[Subject, ...]  # the functions that are stood in for
Repairs = tuple[Patch, ...]

MAX_MESSAGE = 4000
OUTDATED = (
    "{}, line {}, uses an array of one number as that number. Newer versions of numpy refuse that,"
    " and the grader may have one. Take the number out with .item()."
)
STOOD_IN = (
    "The grader's own {} stood in for yours here, since yours is wrong, unwritten or inexact."
    " {} is judged on its own lines alone."
)
WAITING = (
    "This needs {}, which has to pass its own checks first. These points are only waiting: in"
    " grading, a right one stands in for yours."
)


class Bench:
    """Each check runs at most once on each version, whoever needs its outcome.

    Attributes:
        outcomes: by the check's id and the repairs in force.
        replaced: likewise, the stand-ins that an outcome rests on.
        stopped: the ids of the checks in which student code hung or ended its worker.
    """

    def __init__(
        self,
        course: Course,
        submission: Submission,
        remote: Remote,
        key: Key,
        seed: str,
        numerical: bool,
    ) -> None:
        self.course, self.submission, self.remote, self.key = course, submission, remote, key
        self.outcomes: dict[tuple[str, Repairs], Outcome] = {}
        self.replaced: dict[tuple[str, Repairs], Replaced] = {}
        self.stopped: set[str] = set()
        self._seed, self._numerical = seed, numerical
        self._trials: dict[tuple[Replaced, Repairs], Trial] = {}
        self._called: dict[Replaced, set[str]] = {}

    def outcome(self, id: str, check: Check, repairs: Repairs = ()) -> Outcome:
        """A check that passes as handed in is not run on a repaired copy."""
        if repairs and (self.passes(id, check) or id in self.stopped):
            repairs = ()
        return self.judged(id, check, repairs)

    def judged(self, id: str, check: Check, repairs: Repairs) -> Outcome:
        if (id, repairs) not in self.outcomes:
            judge = self._on_right_foundations if check.subject.uses else self._attempt
            try:
                outcome = judge(id, check, repairs)
            except Exception:
                self.remote.close()  # it may be in the middle of a reply
                outcome = Outcome("error", f"The grader itself failed.\n{traceback.format_exc()}")
            self.outcomes[id, repairs] = outcome
        return self.outcomes[id, repairs]

    def passes(self, id: str, check: Check, repairs: Repairs = ()) -> bool:
        return self.outcome(id, check, repairs).status == "passed"

    def passes_unaided(self, id: str, check: Check) -> bool:
        """Whether a check passes on the code as it is, with no stand-ins."""
        return self._attempt(id, check, ()).status == "passed"

    def remarks(self) -> list[str]:
        return list(dict.fromkeys(r for trial in self._trials.values() for r in trial.remarks))

    def _attempt(self, id: str, check: Check, repairs: Repairs, replaced: Replaced = ()) -> Outcome:
        return self.remote.attempt(lambda: self._run(id, check, self._trial(replaced, repairs)))

    def connect(self, replaced: Replaced, repairs: Sequence[Patch]) -> Backend:
        """A way to send requests to one version of the code."""
        names, stand_ins = [subject.name for subject in replaced], self._stand_ins(replaced)
        called = self._called.setdefault(replaced, set())
        first: list[Any] = [Patched(repairs)] if repairs else []

        def answer(name: str, args: list[Any], kwargs: dict[str, Any]) -> dict[str, object]:
            called.add(name)
            if stand_ins is None:
                return {"refused": "it does not pass its own checks"}
            return stand_ins.answer(name, args, kwargs)

        def send(activity: str, file: str, requests: list[Request]) -> list[object]:
            if replaced:
                activity += " with the grader's stand-ins"
            if repairs:
                activity += " on the grader's copy"
            with self.remote.rerunning() if replaced or repairs else nullcontext():
                replies = self.remote.ask(activity, file, first + requests, names, answer)
            return replies[len(first) :]

        return send

    def _faulty_foundations(self, subject: Subject, repairs: Repairs) -> tuple[list[str], Replaced]:
        """What a subject uses that fails its checks, and what has to be stood in for therefore.

        Every check on a function has run by the time it is stood in for, so that cannot help one.
        """
        faulty: list[Subject] = []
        replaced: list[Subject] = []
        for used in filter(self.is_students_own, subject.uses):
            checks = dict(self._checks_on(used))
            family = list(dict.fromkeys(check.subject for check in checks.values()))
            failing = [c.subject for id, c in checks.items() if not self.passes(id, c, repairs)]
            failing += [each for each in family if each in self._trial((), ()).inexact]
            faulty += failing
            if failing:
                # They share a cache. Without the reference, a call only shows what a check needs.
                replaced += family if self.key.reference() else failing
        return list(dict.fromkeys(each.name for each in faulty)), tuple(dict.fromkeys(replaced))

    def _run(self, id: str, check: Check, trial: Trial) -> Outcome:
        self.remote.printed, self.remote.outdated = "", []
        outcome = Outcome()
        verdict = check.verdict(trial, id)
        graded = [
            c for n, w in self.course.parts.items() if w for c in self.course.kit.parts[n].checks
        ]
        if not verdict and check.extends and check.extends not in graded:
            verdict = check.extends.verdict(trial, id)
        if verdict:
            outcome = Outcome(verdict.status, verdict.message[:MAX_MESSAGE], verdict.mistakes)
            outcome.inputs = list(dict.fromkeys(map(str, verdict.tried)))
            if verdict.status == "failed" and (printed := self.remote.printed.strip()):
                outcome.printed = printed
            if isinstance(verdict, Crashed):
                outcome.error = verdict.error
            if isinstance(verdict, Stopped):
                self.stopped.add(id)
        outcome.notes = trial.code.notes
        for path, line in self.remote.outdated[:1]:
            outcome.notes.append(OUTDATED.format(self.submission.own_name(path), line))
        return outcome

    def _on_right_foundations(self, id: str, check: Check, repairs: Repairs) -> Outcome:
        """Judge a subject's own lines, without charging it again for a fault in what it uses."""
        own = None
        if not self.remote.stopped:  # or a function that hung might be called again
            own = self._attempt(id, check, repairs)
            if own.status == "passed":
                return own
        faulty, replaced = self._faulty_foundations(check.subject, repairs)
        if not replaced:
            return own or self._attempt(id, check, repairs)

        outcome = self._attempt(id, check, repairs, replaced)
        names = " and ".join(name for name in faulty if name in self._called[replaced])
        if not names or (own and (own.status, own.message) == (outcome.status, outcome.message)):
            return own or outcome
        self.replaced[id, repairs] = replaced
        if self.key.reference():
            outcome.notes.append(STOOD_IN.format(names, check.subject.name))
        elif outcome.status != "passed":
            return Outcome("blocked", WAITING.format(names))
        return outcome

    def is_students_own(self, subject: Subject) -> bool:
        """Whether a function's file is anything but the reference's, as given code is."""
        path = self.submission.file_of(subject.name, subject.file)
        return _unmarked(self.submission.sources.get(path, "")) not in _reference_texts(
            self.course.kit
        )

    def _checks_on(self, used: Subject) -> Iterator[tuple[str, Check]]:
        """The kit's checks on a function and its backward passes, or else the generic ones."""
        parts = [p for p in self.course.kit.parts.values() if self.course.role(p.name) != LEFT_OUT]
        found = [(p, c) for p in parts for c in p.checks if c.subject.partner is used]
        for part, check in found:
            # With no stand-in to be had, a corner case of given code would hide all feedback.
            if check.essential or self.key.reference() or self.course.role(part.name) != GIVEN:
                yield part.check_id(check), check
        if not found and isinstance(used, Function):
            yield f"{used.name}.values", values(used)
            if used.backward:
                yield f"{used.name}.gradients", gradients(used)

    def _trial(self, replaced: Replaced, repairs: Repairs) -> Trial:
        if (replaced, repairs) not in self._trials:
            code = Code(self.connect(replaced, repairs), self.submission, self.course.settings)
            parts, worth = self.course.kit.parts, self.course.parts
            graded = {s for name in worth if worth[name] for s in parts[name].subjects}
            trial = Trial(code, self.key, self._seed, graded, self._numerical)
            self._trials[replaced, repairs] = trial
        return self._trials[replaced, repairs]

    def _stand_ins(self, replaced: Replaced) -> "StandIns | None":
        if not (replaced and (reference := self.key.reference())):
            return None
        from .stand_ins import StandIns

        return StandIns(
            reference.runner, {each.name: each for each in replaced}, self.course.settings
        )


@cache
def _reference_texts(kit: Kit) -> set[str]:
    """A handout has none. Its assignment folder is no substitute, since students work in it."""
    return set() if edition.HANDOUT else set(map(_unmarked, sources(kit.solutions).values()))


@lru_cache(maxsize=16)
def _unmarked(text: str) -> str:
    return re.sub(r"(?m)^ *# (BEGIN|END) SOLUTION\n", "", text)
