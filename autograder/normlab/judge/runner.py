"""Run one check on one version of a submission, in the sandbox."""

import traceback
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from ..course import Course
from ..kit.check import Check
from ..kit.code import Code
from ..kit.key import Key
from ..kit.subject import Subject
from ..kit.transcript import Backend
from ..kit.trial import Trial
from ..kit.verdicts import Verdict
from ..submission import Submission
from ..worker.protocol import TRUE_VALUE, Copy, Patch, Patched, Request, rewritten
from .remote import Remote
from .scoring import Outcome
from .stand_ins import StandIns
from .versions import HANDED_IN, Version

OUTDATED = (
    "{}, line {}, uses an array of one number as that number. Newer versions of numpy refuse that,"
    " and the grader may have one. Take the number out with .item()."
)

# Is told the name and the variables that a statement gives when it asks for a true value.
Watcher = Callable[[str, dict[str, object]], None]


class GraderFault(Verdict):
    """The fault is in the engine or in the kit, and not in the student's code."""

    status = "error"


class CheckRunner:
    """Each check runs at most once on each version, whoever needs its outcome.

    Attributes:
        graded: the checks that carry points.
        extended: the checks that those extend.
        called: for each version, the stand-ins that student code has called.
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
        self.graded = {check for part in course.paying for check in part.checks}
        self.extended = {check.extends for check in self.graded}
        self.called: dict[Version, set[str]] = {}
        self._seed, self._numerical = seed, numerical
        self._outcomes: dict[tuple[str, Version], Outcome] = {}
        self._trials: dict[Version, Trial] = {}
        self._supplied: frozenset[object] = frozenset()  # what the present worker has been given

    def outcome(self, id: str, check: Check, version: Version = HANDED_IN) -> Outcome:
        if (id, version) not in self._outcomes:
            try:
                outcome = self.remote.attempt(lambda: self._run(id, check, version))
            except Exception:
                self.remote.close()  # it may be in the middle of a reply
                outcome = Outcome(
                    GraderFault(f"The grader itself failed.\n{traceback.format_exc()}")
                )
            self._outcomes[id, version] = outcome
        return self._outcomes[id, version]

    def passes(self, id: str, check: Check, version: Version = HANDED_IN) -> bool:
        return self.outcome(id, check, version).status == "passed"

    def is_inexact(self, subject: Subject) -> bool:
        """Whether its numbers were right, but not to the last digit or not of the same type."""
        return self._trial(HANDED_IN).is_inexact(subject)

    def faulty_checks(self) -> list[str]:
        """The ids of those in which the grader itself has failed."""
        return sorted({id for (id, _), each in self._outcomes.items() if each.status == "error"})

    def remarks(self) -> list[str]:
        return list(dict.fromkeys(r for trial in self._trials.values() for r in trial.remarks))

    def text(self, version: Version) -> Submission:
        """The submission with a version's lines in it."""
        return replace(self.submission, sources=rewritten(self.submission.sources, version.rows))

    def backend(
        self, version: Version, patches: Sequence[Patch] = (), watcher: Watcher | None = None
    ) -> Backend:
        """Runs a version, with any patches on top of it."""
        stand_ins = StandIns(self.key, version, self.course.settings)
        names = TRUE_VALUE, *(s.name for s in version.stand_ins if not s.stand_in)
        expressions = tuple((s.name, s.stand_in) for s in version.stand_ins if s.stand_in)
        changed = Copy(names, version.rows, expressions)
        first: list[Any] = [Patched(patches)] if patches else []

        def answer(name: str, args: list[Any], kwargs: dict[str, Any]) -> dict[str, object]:
            if watcher and name == TRUE_VALUE and args[0] not in version.recipes:
                watcher(*args)
                return {"value": None, "options": {}}
            self._supplied = version.supplies
            self.called.setdefault(version, set()).add(name)
            return stand_ins.answer(name, args, kwargs)

        def send(activity: str, file: str, requests: list[Request]) -> list[object]:
            if not self._supplied <= version.supplies:
                # Code could keep what one part was given, and pass it off as another part's work.
                self.remote.close()
                self._supplied = frozenset()
            is_changed = version != HANDED_IN or bool(patches)
            if is_changed:
                activity += " with the grader's stand-ins" if version.stand_ins else ""
                activity += " on the grader's copy" if version.rows or patches else ""
            copy = changed if version != HANDED_IN or watcher else None
            with self.remote.rerunning() if is_changed else nullcontext():
                replies = self.remote.ask(activity, file, first + requests, copy, answer)
            return replies[len(first) :]

        return send

    def _run(self, id: str, check: Check, version: Version) -> Outcome:
        self.remote.printed, self.remote.outdated = "", []
        extended = check.extends if check.extends not in self.graded else None
        if version == HANDED_IN and not extended and self.remote.is_known_to_pass(id):
            return Outcome()
        trial = self._trial(version)
        verdict = check.verdict(trial, id)
        if not verdict and extended:
            verdict = extended.verdict(trial, id)
        notes = trial.code.notes
        for path, line in self.remote.outdated[:1]:
            notes.append(OUTDATED.format(self.submission.own_name(path), line))
        return Outcome(verdict, notes, self.remote.printed.strip(), trial.passed_over)

    def _trial(self, version: Version) -> Trial:
        if version not in self._trials:
            code = Code(self.backend(version), self.submission, self.course.settings)
            self._trials[version] = Trial(code, self.key, self._seed, self._numerical)
        return self._trials[version]
