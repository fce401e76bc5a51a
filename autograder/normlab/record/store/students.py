"""Who is in the class, who was dropped, and who may be the same person."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...course.late import SlipDays
from ...systems.identity import Author, Identity
from .database import STUDENTS, unpack
from .settings import SettingsTables

if TYPE_CHECKING:
    from ...similarity import Pair

ROLL = """
SELECT s.student, s.attempt, s.result, s.stamp, a.code, a.digest, a.blank, a.doubt, a.about,
    a.attention, r.setup, r.summary,
    (SELECT min(other) FROM lookalikes l JOIN students o ON o.student = l.other
     WHERE l.student = s.student AND NOT o.dropped)
FROM students s JOIN attempts a ON a.id = s.attempt JOIN results r ON r.id = s.result
"""


@dataclass(slots=True)
class RecordedStudent:
    """A student's current attempt and result, in brief.

    Attributes:
        attempt, result: their ids in the record.
        signature: the signature of the student's files when they were last read. If it is empty,
            the next run reads the files again.
        code, digest, blank: as in `Work`.
        setup: the digest of the setup that gave the result. It is empty if the judge gave no
            score, so that the next run tries again.
        doubt: why this attempt may not be the one that should count.
        score: None if there is a doubt, or any other reason for `attention`.
        parts: the points for each part.
        waiting: the points that wait on each crash, with the crash's place.
    """

    id: str
    attempt: int
    result: int
    signature: str
    code: str
    digest: str
    blank: str
    identity: Identity
    setup: str
    doubt: str
    score: float | None
    parts: dict[str, float]
    attention: str | None
    remarks: list[str]
    waiting: tuple[tuple[float, str], ...]


class ExportedAuthors(NamedTuple):
    """A submission's authors, as the last gradebook export had them.

    Attributes:
        typed: the submission's gradebook_ids when that export was read.
    """

    people: list[Author]
    typed: tuple[str, ...]


class StudentTables(SettingsTables):
    def folder(self, student: str) -> Path:
        return self.out / STUDENTS / folder_name(student)

    def touch(self, *students: str) -> None:
        """Note that these students' final grades may have changed. With no student, everyone's."""
        if students:
            query = "UPDATE students SET listing = NULL WHERE student = ?"
            self.db.executemany(query, [[student] for student in students])
        else:
            self.db.execute("UPDATE students SET listing = NULL")

    def roll(self, dropped_too: bool = False) -> list[RecordedStudent]:
        """Everyone, in order of id."""
        query = f"{ROLL} WHERE ? OR NOT s.dropped ORDER BY s.student"
        return [_student(*row) for row in self.db.execute(query, [dropped_too])]

    def touched(self) -> Iterator[RecordedStudent]:
        """The students whose final grade may have changed since the class was last listed."""
        query = f"{ROLL} WHERE s.listing IS NULL AND NOT s.dropped"
        return (_student(*row) for row in self.db.execute(query))

    def student(self, id: str, dropped_too: bool = False) -> RecordedStudent:
        """Raises KeyError for a student who is not in the class."""
        query = f"{ROLL} WHERE s.student = ? AND (? OR NOT s.dropped)"
        row = self.db.execute(query, [id, dropped_too]).fetchone()
        if row is None:
            raise KeyError(id)
        return _student(*row)

    def ids(self) -> set[str]:
        """Every student's id, dropped or not."""
        return {id for (id,) in self.db.execute("SELECT student FROM students")}

    def set_signature(self, student: str, signature: str) -> None:
        self.db.execute("UPDATE students SET stamp = ? WHERE student = ?", [signature, student])

    def dropped_ids(self) -> set[str]:
        """The students who have been dropped."""
        return {id for (id,) in self.db.execute("SELECT student FROM students WHERE dropped")}

    def set_dropped(self, student: str, dropped: bool) -> bool:
        """Return whether that changed anything."""
        query = "UPDATE students SET dropped = ? WHERE student = ? AND dropped != ?"
        if changed := self.db.execute(query, [dropped, student, dropped]).rowcount:
            self.touch()
        return bool(changed)

    def erase(self, student: str) -> None:
        """Remove a dropped student's code, answers and results for good. Their marks stay."""
        db, theirs = self.db, "attempt IN (SELECT id FROM attempts WHERE student = ?)"
        with self.writing():
            self.remember(similar=self.similar_json())
            if (authors := self.setting("authors", {})).pop(student, None):
                self.remember(authors=authors)
            for table in "code", "answers", "picture_uses", "results":
                db.execute(f"DELETE FROM {table} WHERE {theirs}", [student])
            db.execute("DELETE FROM attempts WHERE student = ?", [student])
            db.execute("DELETE FROM students WHERE student = ?", [student])
            db.execute("DELETE FROM lookalikes WHERE ? IN (student, other)", [student])
            db.execute("DELETE FROM pictures WHERE name NOT IN (SELECT name FROM picture_uses)")

    def exported_authors(self) -> dict[str, ExportedAuthors]:
        """By student."""
        return {
            student: ExportedAuthors(
                [Author(name, tuple(ids)) for name, *ids in stored["people"]],
                tuple(stored["typed"]),
            )
            for student, stored in self.setting("authors", {}).items()
        }

    def add_exported_authors(self, authors: Mapping[str, ExportedAuthors]) -> None:
        stored = {
            student: {"people": [[name, *ids] for name, ids in people], "typed": list(typed)}
            for student, (people, typed) in authors.items()
        }
        self.remember(authors=self.setting("authors", {}) | stored)
        self.touch()

    def slip_days(self) -> dict[str, SlipDays]:
        """The days that each student may use here, as the term last counted them."""
        return {id: SlipDays(*days) for id, days in self.setting("slip_days", {}).items()}

    def set_slip_days(self, days: Mapping[str, SlipDays]) -> None:
        self.remember(slip_days=dict(days))
        self.touch()

    def possible_duplicates(self) -> set[tuple[str, str]]:
        return set(self.db.execute("SELECT student, other FROM lookalikes"))

    def set_possible_duplicates(self, pairs: set[tuple[str, str]]) -> None:
        if pairs != self.possible_duplicates():
            self.db.execute("DELETE FROM lookalikes")
            self.db.executemany("INSERT INTO lookalikes VALUES (?, ?)", pairs)
            self.touch()

    def similar(self) -> list["Pair"]:
        """The pairs whose code is worth a look, most alike first."""
        from ...similarity import Pair

        return [Pair.from_json(pair) for pair in self.similar_json()]

    def similar_json(self) -> list[dict[str, Any]]:
        """The same pairs as JSON, which spares the slow import of `similarity`."""
        hidden = self.dropped_ids()
        pairs = self.setting("similar", [])
        return [pair for pair in pairs if hidden.isdisjoint([pair["student"], pair["other"]])]


def folder_name(student: str) -> str:
    """A student's folder is named in UTF-8, whatever the locale."""
    return os.fsdecode(student.encode())


def _student(
    id: str,
    attempt: int,
    result: int,
    signature: str,
    code: str,
    digest: str,
    blank: str,
    doubt: str,
    identity: bytes,
    unreadable: str | None,
    setup: str,
    summary: bytes,
    possible_duplicate: str | None,
) -> RecordedStudent:
    score, parts, attention, remarks, *crashes = unpack(summary)
    if attention and not unreadable:
        setup = ""
    known = Identity.from_json(unpack(identity))
    doubt = doubt or known.doubt
    if possible_duplicate:
        doubt = (
            f"This may be the same person or group as {possible_duplicate}. "
            "If so, drop the one that should not count, with `normlab drop`."
        )
    if doubt and not attention:
        attention = f"{doubt} As it stands, the code earns {score}: an override accepts that."
        score = None
    work = signature, code, digest, blank, known, setup, doubt
    return RecordedStudent(
        id, attempt, result, *work, score, parts, attention, remarks, tuple(map(tuple, crashes))
    )
