"""Dropping a student leaves them out of every list, report and upload. The record keeps them."""

import os
from collections.abc import Collection

from ..errors import UserError
from .store import Record
from .store.database import RESULT, STATE, STUDENTS
from .store.students import folder_name


def drop(record: Record, student: str, who: str) -> None:
    """Drop a student, and keep their attempts and marks. Raises UserError for the last one."""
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


def require_nobody_lost(record: Record, expected: Collection[str] = ()) -> None:
    """Raise UserError if a student has a result on disk, but is neither recorded nor expected."""
    top = record.out / STUDENTS
    folders = set(map(folder_name, [*record.ids(), *expected]))
    for name in sorted(os.listdir(top)) if top.is_dir() else ():
        if name not in folders and (top / name / RESULT).exists():
            raise UserError(
                f"{top / name} is not in {record.out / STATE}, which must be damaged or an old "
                "copy. Put back the newest one, grade a download that has this student, or "
                "delete that folder."
            )
