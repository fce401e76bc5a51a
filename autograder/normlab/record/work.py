"""What a student handed in, in the form that the record keeps."""

from dataclasses import dataclass, field
from functools import cached_property

from ..intake.answer import UNREAD, Answer
from ..submission import Submission
from ..systems.identity import Identity
from .digest import digest


@dataclass(frozen=True)
class Work:
    """One student's code and answers.

    Attributes:
        identity: what the course system said of them.
        code: a digest of the code or, if that needs attention, of all that they handed in.
        attention: why the code cannot be graded.
        unrelated: their files can be read, but none of them belongs to this assignment.
        fingerprint: what the search for copied work compares.
    """

    student: str
    identity: Identity
    code: str
    submission: Submission
    answers: dict[str, Answer] = field(default_factory=dict)
    pictures: dict[str, bytes] = field(default_factory=dict)
    attention: str | None = None
    unrelated: bool = False
    fingerprint: bytes | None = None

    @cached_property
    def answer_digests(self) -> dict[str, str]:
        """By question. A mark is given for a digest, and equal answers are marked together."""
        return {
            question: digest(answer.text) if answer.text else self.blank
            for question, answer in self.answers.items()
        }

    @property
    def blank(self) -> str:
        """The digest of a missing answer.

        If a file could not be read, the answer may be in it. The digest is then the student's own,
        so that they do not get the mark that was given to the blank answers.
        """
        return digest("unread", self.student) if self.attention or UNREAD in self.answers else ""

    @property
    def digest(self) -> str:
        """A digest of the code and the answers."""
        answered = [pair for pair in self.answer_digests.items() if pair[1] != self.blank]
        return digest(self.code, self.blank, sorted(answered))
