"""The two jobs that grading processes do: read a student's work, and judge it.

They write nothing, so they can be ended at any moment.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..course import Course
from ..errors import UserError
from ..pool import Pool
from ..record.work import Work
from ..result import Result
from ..sandbox import Sandbox, choose
from ..submission import Submission
from ..systems.entry import DownloadEntry

if TYPE_CHECKING:
    from ..judge import Judge


@dataclass(frozen=True)
class Grading:
    """One submission to judge. With the secret, `class_digest` decides the inputs."""

    student: str
    submission: Submission
    class_digest: str


Job = DownloadEntry | Grading

CRASHED = "The grader stopped while it had this submission. Grade again."


@dataclass
class Service:
    """What each process of the pool runs. The judge is made on first need."""

    course: Course
    sandbox: Sandbox
    secret: int
    _cleanup: ExitStack = field(default_factory=ExitStack, init=False)

    @contextmanager
    def __call__(self) -> Iterator[Callable[[Job], Work | Result]]:
        with self._cleanup:
            yield lambda job: read(job) if isinstance(job, DownloadEntry) else self.grade(job)

    def grade(self, job: Grading) -> Result:
        result = self._judge.grade(job.submission, job.student, self.secret, job.class_digest)
        if result.attention:  # The next student gets a new judge, in case this one is damaged.
            self._cleanup.close()
            del self._judge
        return result

    @cached_property
    def _judge(self) -> "Judge":
        from ..judge import Judge

        return self._cleanup.enter_context(Judge(self.course, self.sandbox))


class Processes:
    """The pool, with one more try for a job whose process died."""

    def __init__(self, service: Service, count: int) -> None:
        self._pool: Pool[Job, Work | Result] = Pool(service, count)
        self._max_score = service.course.max_score

    def __enter__(self) -> "Processes":
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.__exit__(*exception)

    def read(self, entries: Iterable[DownloadEntry]) -> Iterator[Work]:
        """Work that could not be read for a fault of ours has no digest of its code."""
        for job, answer in self._run(entries):
            if isinstance(answer, Work):
                yield answer
            elif isinstance(job, DownloadEntry):
                yield Work(job.student, job.identity, "", Submission({}), attention=CRASHED)

    def grade(self, jobs: Iterable[Grading]) -> Iterator[Result]:
        """In the order that they finish."""
        for job, answer in self._run(jobs):
            if isinstance(answer, Result):
                yield answer
            else:
                yield Result(job.student, self._max_score, attention=CRASHED)

    def _run(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Work | Result | None]]:
        again = []
        for job, answer in self._pool.run(jobs):
            if answer is None:
                again.append(job)
            else:
                yield job, answer
        yield from self._pool.run(again)


def required_sandbox(private: list[Path], course: Course) -> Sandbox:
    """A sandbox that keeps student code from these paths."""
    try:
        return choose(private, required=True, libraries=course.kit.libraries)
    except UserError as error:
        raise UserError(
            f"{error}\nOnly --no-sandbox goes on without one, and gives that code all your rights."
        ) from None


def read(entry: DownloadEntry) -> Work:
    from ..similarity import fingerprint

    received = entry.receive()
    return Work(
        entry.student,
        entry.identity,
        entry.content() if received.attention else received.submission.digest(),
        received.submission,
        received.answers,
        received.pictures,
        received.attention,
        received.unrelated,
        fingerprint(received.submission),
    )
