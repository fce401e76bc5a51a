"""Run a student's recorded code on its recorded inputs again, for an appeal."""

from dataclasses import dataclass, replace

from ..course import Course
from ..errors import UserError
from ..record import setup
from ..record.store import Record
from ..record.store.database import STATE
from ..result import Result
from ..sandbox import Sandbox
from .jobs import required_sandbox
from .versions import grader_digest


@dataclass(frozen=True)
class Replay:
    """The result as it was recorded, and as it comes out now.

    Attributes:
        class_digest: the digest of the class's code, which with the secret seed gave the inputs.
        notes: why the two results may differ.
    """

    recorded: Result
    result: Result
    class_digest: str
    notes: list[str]

    @property
    def same(self) -> bool:
        """Whether every check has the same status and score."""
        first, second = (
            [(check.id, check.status, check.score) for check in result.checks]
            for result in (self.recorded, self.result)
        )
        return first == second


def replay(
    record: Record, student: str, attempt: int | None = None, sandbox: Sandbox | None = None
) -> Replay:
    """Replay the attempt with this id, or else the one that counts. Nothing is recorded."""
    from ..judge import Judge

    attempts = {each.id: each for each in record.attempts(student)}
    chosen = attempts[attempt or record.student(student, dropped_too=True).attempt]
    if reason := record.unreadable(chosen.id):
        raise UserError(f"the grader ran nothing of attempt {chosen.number}: {reason}")
    notes = []
    if used := setup.recorded(record, chosen.setup):
        course, secret = Course.loads(used.course, record.out), used.secret
        if used.grader != grader_digest(course):
            notes.append("normlab, the kit or numpy has changed since, so the checks may differ.")
    else:
        course, secret = record.course, record.setting("secret")
        notes.append("The inputs of this result were not recorded, so these are other ones.")
    box = sandbox or required_sandbox([record.out / STATE, course.kit.solutions], course)
    with Judge(course, box) as judge:
        result = judge.grade(record.code(chosen.id), student, secret, chosen.class_digest)
    recorded = record.result(student, chosen.id)
    return Replay(
        recorded, replace(result, about=chosen.identity.to_json()), chosen.class_digest, notes
    )
