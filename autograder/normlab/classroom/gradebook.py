"""Filling in a course system's gradebook."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from .. import sheets
from ..errors import UserError
from ..final import FinalGrade
from ..reports.text import printable
from ..result import points
from ..systems.identity import Identity
from . import exports, manual_sheet, marks, publish, totals
from .database import STATE
from .exports import Grade
from .matching import Directory, Person
from .record import Record, Student, opened

ATTENTION = "Left out, for they need attention"
UNMARKED = "Left out, for a written question has no points in manual.csv"
NO_ROW = "Graded, but not found in the gradebook (say who with gradebook_ids in manual.csv)"
CLASH = "Left out, for more than one submission is theirs (choose with gradebook_ids in manual.csv)"
LOCKED = "Left as they are, being excused or locked in the gradebook"
CAPPED = "Lowered to the maximum, above which Moodle ignores a grade"
NO_SUBMISSION = "In the gradebook, but with no submission (left as they are)"
ANONYMOUS = "Left out, for Canvas's download did not say who they are"
LATE = "Left out, for the worksheet says that they were late. Give late_days, if only 0"
PENALISED = "A late penalty is already taken off. See that the course system takes off no more"

Remarks = dict[str, list[str]]


def fill(out: Path, export: Path, target: Path, column: str | None) -> str:
    """Write the class's grades into a copy of `export`. Return what the instructor should know."""
    keep_clear(target, out, export)
    book = exports.read(export, column)
    with opened(out) as record:
        possible = marks.possible(record.course)
    if book.maximum is not None and points(book.maximum) != possible:
        raise UserError(
            f"the gradebook has this assignment out of {points(book.maximum)}, but it was graded "
            f"out of {possible}. Change its points there, or in the course file."
        )
    with publish.settled(out) as record:
        roll = {student.id: _identity(record, student) for student in record.roll()}
        finals = totals.final_grades(record)
        comments = {student: _replaced_comments(record, finals[student]) for student in roll}
        untimed = set(totals.untimed(record)) if record.policy and record.policy.deduct else set()

    remarks: Remarks = defaultdict(list)
    claims = _claims(Directory(book.system, book.people), roll, finals, remarks)
    if not claims and ANONYMOUS in remarks:
        raise UserError(f"{out} was graded from an anonymous download. {exports.UNMASK}")
    if not claims:
        raise UserError(
            f"nobody in {export} matches a graded student, such as {min(roll)!r}. Is it this "
            "course's, with the students' names? If so, fill in gradebook_ids in "
            f"{out / manual_sheet.FILE_NAME}."
        )
    grades: dict[Person, Grade] = {}
    for person in book.people:
        theirs = claims.get(person, [])
        if len(theirs) != 1:
            students = "".join(f", {student}" for student in theirs)
            remarks[CLASH if theirs else NO_SUBMISSION].append(f"{person}{students}")
        elif book.is_locked(person):
            remarks[LOCKED].append(str(person))
        elif (total := (final := finals[theirs[0]]).total) is None:
            if final.decisions:
                remarks[ATTENTION].append(f"{final.student}: {' '.join(final.decisions)}")
            else:
                remarks[UNMARKED].append(final.student)
        elif final.student in untimed and isinstance(book, exports.Moodle) and book.is_late(person):
            remarks[LATE].append(final.student)
        else:
            if not book.allows_bonus and total > possible:
                remarks[CAPPED].append(f"{person}, from {total}")
                total = possible
            if final.late.penalty:
                remarks[PENALISED].append(f"{person}: {final.late.penalty}")
            grades[person] = Grade(total, final.comment, comments[final.student])
    if not grades:
        raise UserError(
            summary(f"nobody has a grade to upload, so {target} is not written.", remarks)
        )
    sheets.write(target, book.rows(grades), book.allows_bom)
    filled = f"{len(grades)} of {len(book.people)} students"
    heading = book.sheet.header[book.column]
    return summary(f"Wrote {target}, with {heading!r} for {filled}.\n{book.advice}", remarks)


def _replaced_comments(record: Record, grade: FinalGrade) -> tuple[str, ...]:
    """Newest first."""
    history = reversed(marks.history(record, grade.student))
    comments = (mark.value.text for mark in history if mark.field == marks.COMMENT)
    return tuple(text for text in comments if text and text != grade.comment)


def _identity(record: Record, student: Student) -> Identity:
    """Format 1 could read team_3_41_7001_code.py as user 3's 7001_code.py, and not say so."""
    identity = student.identity
    if identity.system == "canvas" and identity.id and not identity.attachments:
        paths = record.attempts(student.id)[-1].origins.values()
        if any(re.match(r"\d+_", path) for path in paths):
            return replace(identity, reads_two_ways=True)
    return identity


def _claims(
    directory: Directory, roll: dict[str, Identity], finals: dict[str, FinalGrade], remarks: Remarks
) -> dict[Person, list[str]]:
    """The submissions of each person. What the instructor typed counts before what is inferred."""
    inferred: dict[Person, list[str]] = defaultdict(list)
    typed: dict[Person, list[str]] = defaultdict(list)
    for student, identity in roll.items():
        found = directory.find(student, identity)
        for person in dict.fromkeys(found):
            inferred[person].append(student)
        ids = finals[student].gradebook_ids
        for id in ids:
            if not (named := directory.typed(id)):
                raise UserError(
                    f"{manual_sheet.FILE_NAME} gives {student} the gradebook id {id!r}, "
                    "which is not the id of one student in the gradebook."
                )
            if student not in typed[named]:
                typed[named].append(student)
        if ids:
            continue
        if not found:
            remarks[ANONYMOUS if identity.anonymous_id else NO_ROW].append(student)
        elif len(found) < len(identity.members):
            remarks[NO_ROW].append(f"{student} (not every member)")
    return inferred | typed


def keep_clear(target: Path, out: Path, *inputs: Path) -> None:
    ours = (out / name for name in (manual_sheet.FILE_NAME, "grades.csv", STATE))
    for path in (*inputs, *ours):
        if target.exists() and path.exists() and target.samefile(path):
            raise UserError(f"that would overwrite {path}. Choose another name.")


def summary(headline: str, remarks: Remarks) -> str:
    lists = [f"{title}: {len(who)}\n  " + "\n  ".join(who) for title, who in remarks.items()]
    return printable("\n\n".join([headline, *lists]))
