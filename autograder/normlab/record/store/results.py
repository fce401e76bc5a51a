"""What the grader made of each attempt."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ...reports.text import waiting
from ...result import Result, points
from . import database
from .database import pack, unpack
from .students import RecordedStudent, StudentTables

RESULTS = "SELECT about, result FROM attempts a JOIN results r ON r.attempt = a.id"


class PastResult(NamedTuple):
    """A result in brief. `at` is in ISO form, and `setup` is a digest."""

    at: str
    setup: str
    score: float | None
    attention: str | None


class ResultTables(StudentTables):
    def gradings(self, attempt: int) -> list[PastResult]:
        """Every result that an attempt has had, oldest first."""
        query = "SELECT graded, setup, summary FROM results WHERE attempt = ? ORDER BY id"
        found = []
        for at, setup, summary in self.db.execute(query, [attempt]):
            score, _, attention, *_ = unpack(summary)
            found.append(PastResult(at, setup, score, attention))
        return found

    def result(self, student: str, attempt: int | None = None) -> Result:
        """The result that counts or, given an attempt's id, that attempt's latest result."""
        current = self.student(student, dropped_too=True)
        query = f"{RESULTS} WHERE a.id = ? AND student = ? ORDER BY r.id DESC LIMIT 1"
        result = _result(*self.db.execute(query, [attempt or current.attempt, student]).fetchone())
        return result if attempt else replace(result, attention=current.attention)

    def results(self, roll: Iterable[RecordedStudent]) -> Iterator[Result]:
        """The results that counted when the roll was read, but for students erased since.

        A stored result never changes, so each is read by itself, and no writer has to wait.
        """
        for student in roll:
            if row := self.db.execute(f"{RESULTS} WHERE r.id = ?", [student.result]).fetchone():
                yield replace(_result(*row), attention=student.attention)

    def add_result(self, attempt: int, result: Result, setup: str, class_digest: str) -> None:
        """Make this the student's current attempt and result."""
        parts, crashes = part_scores(result), waiting(result)
        summary = pack([result.score, parts, result.attention, result.remarks, *crashes])
        id = self.db.execute(
            "INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            [attempt, database.now(), setup, class_digest, summary, pack(result.to_json())],
        ).lastrowid
        self.db.execute("INSERT OR IGNORE INTO students (student) VALUES (?)", [result.student])
        self.db.execute(
            "UPDATE students SET attempt = ?, result = ?, listing = NULL WHERE student = ?",
            [attempt, id, result.student],
        )


def part_scores(result: Result) -> dict[str, float]:
    by_part = result.by_part().items()
    return {part: points(sum(check.score for check in checks)) for part, checks in by_part}


def _result(identity: bytes, stored: bytes) -> Result:
    return replace(Result.from_json(unpack(stored)), about=unpack(identity))
