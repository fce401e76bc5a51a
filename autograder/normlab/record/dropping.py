"""Dropping a student leaves them out of every list, report and upload. The record keeps them."""

import os
from collections.abc import Collection

from ..errors import UserError
from .store import RESULT, Record, folder_name
from .store.database import STATE, STUDENTS


def drop(record: Record, student: str, who: str) -> None:
    """Their attempts and marks stay, for `restore`. Raises UserError for the only student."""
    with record.writing():
        if [each.id for each in record.roll()] == [student]:
            raise UserError(f"{student} is the only student, and a class cannot be empty.")
        if record.set_dropped(student, True):
            record.log([(student, "dropped")], who)


def restore(record: Record, student: str, who: str) -> None:
    """Undo `drop`."""
    with record.writing():
        if record.set_dropped(student, False):
            record.log([(student, "brought back")], who)


def erase(record: Record, student: str) -> None:
    """Remove a dropped student's code, answers and results for good. Their marks stay."""
    db, theirs = record.db, "attempt IN (SELECT id FROM attempts WHERE student = ?)"
    with record.writing():
        record.remember(similar=record.similar_json())
        for table in "code", "answers", "picture_uses", "results":
            db.execute(f"DELETE FROM {table} WHERE {theirs}", [student])
        db.execute("DELETE FROM attempts WHERE student = ?", [student])
        db.execute("DELETE FROM students WHERE student = ?", [student])
        db.execute("DELETE FROM lookalikes WHERE ? IN (student, other)", [student])
        db.execute("DELETE FROM pictures WHERE name NOT IN (SELECT name FROM picture_uses)")


def require_nobody_lost(record: Record, expected: Collection[str] = ()) -> None:
    """Raise UserError if a student has a result on disk, but is neither recorded nor expected."""
    top = record.out / STUDENTS
    known = [student for (student,) in record.db.execute("SELECT student FROM students")]
    folders = set(map(folder_name, [*known, *expected]))
    for name in sorted(os.listdir(top)) if top.is_dir() else ():
        if name not in folders and (top / name / RESULT).exists():
            raise UserError(
                f"{top / name} is not in {record.out / STATE}, which must be damaged or an old "
                "copy. Put back the newest one, grade a download that has this student, or "
                "delete that folder."
            )
