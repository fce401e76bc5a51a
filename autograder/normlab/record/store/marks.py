"""Every mark that was given, and those that a latecomer with the same answer inherits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from . import database
from .database import pack, unpack
from .students import StudentTables

ANSWERS = """
SELECT s.student, coalesce(w.digest, a.blank), m.id, m.who, m.at, m.mark
FROM students s JOIN attempts a ON a.id = s.attempt
LEFT JOIN answers w ON w.attempt = s.attempt AND w.question = :question
LEFT JOIN marks m
    ON m.id = (SELECT max(id) FROM marks WHERE student = s.student AND field = :question)
WHERE NOT s.dropped AND (:answer IS NULL OR :answer = coalesce(w.digest, a.blank))
ORDER BY s.student
"""


@dataclass(frozen=True)
class MarkValue:
    """What a mark says. With nothing in it, it clears the field.

    Attributes:
        points: as typed. For a question, they take the place of the sum of its `items`.
        items: the ids of rubric items.
    """

    points: float | None = None
    items: tuple[int, ...] = ()
    text: str = ""


@dataclass(frozen=True)
class Decision:
    """A value, with what it was given for. Many students' marks can share one decision.

    Attributes:
        basis: identifies the answer, the code or the attempt that the value was given for.
        out_of: the full marks at the time, for a question or an override.
        source: "browser", "manual.csv" or "upgrade".
        sheet: the version of the row of manual.csv that it was typed into.
        dispute: why the mark is held from the start. Empty if it is not.
    """

    value: MarkValue
    basis: str
    out_of: float | None = None
    source: str = "browser"
    sheet: str = ""
    dispute: str = ""


@dataclass(slots=True)
class Mark:
    """A decision for one student. `at` is in ISO form."""

    id: int
    field: str
    who: str
    at: str
    decision: Decision

    @property
    def value(self) -> MarkValue:
        return self.decision.value

    @property
    def source(self) -> str:
        return self.decision.source


class MarkTables(StudentTables):
    def marks(self, student: str) -> list[Mark]:
        """Every mark that a student was ever given, oldest first."""
        query = "SELECT id, field, who, at, mark FROM marks WHERE student = ? ORDER BY id"
        rows = self.db.execute(query, [student])
        return [Mark(id, field, who, at, _decision(mark)) for id, field, who, at, mark in rows]

    def answer_marks(
        self, question: str, answer: str | None
    ) -> Iterator[tuple[str, str, Mark | None]]:
        """Each student with their answer's digest and their mark. `answer` selects one digest."""
        rows = self.db.execute(ANSWERS, {"question": question, "answer": answer})
        for student, digest, id, who, at, packed in rows:
            yield student, digest, Mark(id, question, who, at, _decision(packed)) if id else None

    def add_mark(self, students: Sequence[str], field: str, decision: Decision, who: str) -> None:
        """Record a mark without validating it, within the caller's transaction."""
        packed = pack(vars(decision) | {"value": list(vars(decision.value).values())})
        row = field, who, database.now(), packed
        query = "INSERT INTO marks VALUES (NULL, ?, ?, ?, ?, ?)"
        self.db.executemany(query, [(student, *row) for student in students])
        self.touch(*students)
        # Those who gave this answer may now have different marks, so a latecomer inherits none.
        query = "DELETE FROM shared_marks WHERE question = ? AND answer = ?"
        self.db.execute(query, [field, decision.basis])

    def share_mark(
        self, students: Sequence[str], question: str, decision: Decision, who: str
    ) -> None:
        """Add a mark, and keep it for latecomers with the same answer."""
        self.add_mark(students, question, decision, who)
        query = "INSERT INTO shared_marks SELECT ?, ?, max(id) FROM marks"
        self.db.execute(query, [question, decision.basis])

    def shared_mark(self, question: str, answer: str) -> tuple[Decision, str] | None:
        """What everyone whose answer has this digest was given, and by whom."""
        row = self.db.execute(
            "SELECT m.mark, who FROM shared_marks s JOIN marks m ON m.id = s.mark "
            "WHERE question = ? AND answer = ?",
            [question, answer],
        ).fetchone()
        return (_decision(row[0]), row[1]) if row else None


@lru_cache(2**16)
def _decision(packed: bytes) -> Decision:
    stored = unpack(packed)
    points, items, text = stored.pop("value")
    return Decision(MarkValue(points, tuple(items), text), **stored)
