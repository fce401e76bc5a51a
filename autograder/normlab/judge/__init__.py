"""Grade one submission: run a course's checks on it in a worker, and add up the points.

Importing this package is cheap, so that a worker can warm up while numpy loads here.
"""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from .. import edition
from ..course import GIVEN, Course
from ..kit import Kit, sources
from ..result import CheckResult, Result, Status
from ..sandbox import Sandbox, choose
from ..sandbox.launch import Launcher
from ..submission import Submission

if TYPE_CHECKING:
    from ..diagnosis.finding import Finding
    from ..kit.key import Key
    from .runner import CheckRunner


class Judge:
    """Grades submissions one after another, each in a worker of its own.

    Args:
        sandbox: where their code runs. It is proved before any of that does.
        key: the answer key, if not this installation's own.
        preview: give a part the score that it gets in the whole course, even if asked for alone.
        launcher: one of the sandbox's that has been warming up. The judge takes it over.

    Attributes:
        parts: the points of each part that it grades.
        locating: whether it looks for faulty lines, and charges each fault once.
    """

    def __init__(
        self,
        course: Course,
        sandbox: Sandbox | None = None,
        key: "Key | None" = None,
        preview: bool = False,
        launcher: Launcher | None = None,
    ) -> None:
        self.course, self.parts, self._key = course, course.parts, key
        self.locating, self._is_preview = True, preview
        course.kit.require_libraries()
        self.sandbox = sandbox or choose(libraries=course.kit.libraries)
        self.sandbox.require_libraries(course.kit.libraries)
        self.launcher = launcher or self.sandbox.launcher()
        self.launcher.configure(course.limits, course.kit.libraries)
        self._needs_proof = self.sandbox.confined
        subjects = [subject for part in course.kit.parts.values() for subject in part.subjects]
        self._subjects = {each for subject in subjects for each in (subject, *subject.uses)}
        # What is supplied is given whole, so the reference's copy of it is the finished one.
        self._given = sources(course.kit.assignment)
        if not edition.HANDOUT:
            known = {*self._given, *course.kit.files}  # and never a stray copy of a solution
            self._given |= {k: v for k, v in sources(course.kit.solutions).items() if k in known}

    def __enter__(self) -> "Judge":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.launcher.close()

    def grade(
        self,
        submission: Submission,
        student: str,
        secret: int | None = None,
        class_digest: str = "",
        numerical: bool = False,
    ) -> Result:
        """Grade on the public inputs or, given a secret, on inputs that no feedback has revealed.

        Args:
            class_digest: lets a class share its inputs, and so the key's work.
                It has to change whenever any of them does.
            numerical: check gradients by finite differences even if they equal the key's.
        """
        from ..kit.draw import PUBLIC_SEED
        from .grading import grade_parts
        from .scoring import hidden_points

        seed = PUBLIC_SEED
        if secret is not None:
            seed = hashlib.sha256(
                f"{secret}/{class_digest or submission.digest()}".encode()
            ).hexdigest()
        with self._runner(
            submission, seed, numerical, prefetch=bool(class_digest) and not numerical
        ) as runner:
            checks, attention = grade_parts(runner, self.locating)
        parts = [self.course.kit.parts[name] for name in self.parts]
        return Result(
            student,
            runner.course.max_score,
            checks,
            attention=attention or self._better_version(submission, seed, checks),
            files=dict(submission.origins),
            titles={part.name: part.title for part in parts},
            remarks=runner.remarks(),
            bonus=[name for name in self.parts if name in self.course.bonus],
            withheld={p.name: hidden_points(p, self.parts[p.name]) for p in parts if p.withheld},
        )

    def failing(self, submission: Submission) -> list[str]:
        """The parts that the code does not pass as it is, with nothing put right."""
        parts = [self.course.kit.parts[name] for name in self.parts]
        with self._runner(submission) as runner:
            return [
                part.name
                for part in parts
                if not all(runner.passes(part.check_id(check), check) for check in part.checks)
            ]

    def steps(self, submission: Submission, part: str) -> "tuple[Status, Finding]":
        """How a part fares, and the student's own variables in one of its calls, each marked."""
        from .grading import steps

        with self._runner(submission) as runner:
            return steps(runner, self.course.kit.parts[part])

    @contextmanager
    def _runner(
        self,
        submission: Submission,
        seed: str = "",
        numerical: bool = False,
        prefetch: bool = False,
    ) -> Iterator["CheckRunner"]:
        import numpy as np

        from ..kit.draw import PUBLIC_SEED
        from ..sandbox.connection import prove
        from .recording import record, worker_seed
        from .remote import Remote
        from .runner import CheckRunner

        if self._needs_proof:
            prove(self.launcher, self.sandbox.private)
            self._needs_proof = False
        assigned = self.course.assigned if self._is_preview else ()
        course = replace(self.course, parts=self.parts, assigned=assigned)
        submission, seed = self._with_given_files(submission), seed or PUBLIC_SEED
        packages = course.kit.layout.packages
        key = self._key or default_key(course.kit)
        parts = tuple(part for name, part in course.kit.parts.items() if name in self.parts)
        remote = Remote(self.launcher, course.limits, submission, packages, worker_seed(seed))
        with np.errstate(all="ignore"), closing(remote):
            if prefetch and (recording := record(key, parts, seed, (*course.settings.items(),))):
                remote.prefetch(recording, (each for part in parts for each in part.subjects))
            yield CheckRunner(course, submission, remote, key, seed, numerical)

    def _with_given_files(self, submission: Submission) -> Submission:
        """Add the given files that a submission lacks. What students write is never supplied."""
        absent = {"__init__.py"}
        for name, part in self.course.kit.parts.items():
            if name in self.parts or self.course.role(name) != GIVEN:
                absent.update(part.definitions.values())
        for subject in self._subjects:  # A supplied file must not hide the student's own.
            if submission.file_of(subject.name, subject.file) != subject.file:
                absent.add(subject.file)
        absent |= {path.rpartition("/")[2] for path in submission.sources}
        given = {name: text for name, text in self._given.items() if name not in absent}
        whole = given | self.course.kit.mend_starter(submission.sources)
        supplied = [path for path in whole if path not in submission.sources]
        return replace(submission, sources=whole, supplied=supplied)

    def _better_version(
        self, submission: Submission, seed: str, checks: list[CheckResult]
    ) -> str | None:
        """A reason for attention, if a version of a file that was passed over scores higher."""
        from .grading import grade_parts

        score = sum(check.score for check in checks)
        if all(check.status == "passed" for check in checks):
            return None
        for file, versions in submission.set_aside.items():
            for path, text in versions.items():
                swapped = submission.sources | {submission.path_of(file) or file: text}
                with self._runner(replace(submission, sources=swapped), seed) as runner:
                    other = grade_parts(runner, self.locating)[0]
                if sum(check.score for check in other) > score:
                    taken = submission.origins.get(file, file)
                    return f"{path} scores higher than {taken}, which was graded. Remove one."
        return None


@cache
def default_key(kit: Kit) -> "Key":
    """A handout's stored numbers, or else the reference and the catalogue."""
    if edition.HANDOUT:
        from .stored_key import StoredKey

        return StoredKey(edition.KEY)
    from .live_key import LiveKey

    return LiveKey(kit)
