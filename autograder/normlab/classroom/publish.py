"""Keep a graded folder's files in step with its record. Any of them can be written again."""

import json
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ..course.final import FinalGrade
from ..errors import UserError
from ..files import PARTIAL, write_atomic
from ..record import dropping, manual, similar, totals
from ..record.digest import digest
from ..record.manual import Manual
from ..record.opening import opened
from ..record.setup import require_same_course
from ..record.store import Record, database
from ..record.store.database import RESULT, STUDENTS
from ..record.store.students import RecordedStudent, folder_name
from ..reports.student import Reports
from ..result import Result
from ..systems import sheets
from .class_pages import write_class_pages
from .summary import edit_lines
from .term import carry

GRADES, SIMILAR = "grades.csv", "similar.csv"


@contextmanager
def exclusive(out: Path, create: bool = False) -> Iterator[Record]:
    """Open the record, check it for damage, and keep other commands from writing the folder.

    The marking pages can still save marks meanwhile.
    """
    with ExitStack() as stack:
        record = stack.enter_context(opened(out, create))
        # Refuse at once if another command runs, but wait for a refresh by the marking pages.
        for name, wait in ("command", 0.2), ("files", 300):
            if not stack.enter_context(database.lock(out, name, wait)):
                raise UserError(f"another normlab command is using {out}. Let it finish.")
        record.check()
        yield record


@contextmanager
def settled(out: Path, alone: bool = False) -> Iterator[Record]:
    """Open a finished record exclusively, with manual.csv taken in and every file up to date.

    Args:
        alone: skip the recount of the term, which the caller will do.
    """
    with exclusive(out) as record:
        if not record.is_finished:
            raise UserError(f"grading into {out} did not finish. Run `normlab grade` again.")
        dropping.require_nobody_lost(record)
        require_same_course(record)
        sheet = Manual(record)
        if not record.setting("searched"):
            similar.search(record)
        if lines := Publisher(record).everything(sheet, alone):
            print("\n\n".join(lines), end="\n\n")
        yield record


def refresh(out: Path) -> list[str]:
    """Take in manual.csv, and rewrite what new marks have changed. Return lines to print.

    It does nothing while a command is using the folder, since that command will do the same.
    """
    with opened(out) as record, database.lock(out, "files", wait=0) as ours:
        if not ours or not record.setting("finished"):
            return []
        if _is_published(record) and record.setting("term_signature") == carry.signature(record):
            return []
        return Publisher(record).everything(Manual(record))


def catch_up(record: Record) -> list[str]:
    """Like `refresh`, for a folder that is already open and locked. The term is not recounted."""
    return [] if _is_published(record) else Publisher(record).everything(Manual(record), alone=True)


def _is_published(record: Record) -> bool:
    state = [record.latest_changes(), manual.file_digest(record)]
    return bool(record.setting("published") == state)


def exchange(sheet: Manual) -> list[str]:
    """Take in manual.csv, and write it back. Return the paragraphs to print."""
    lines = edit_lines(sheet.take_in())
    try:
        sheet.write_back()
    except PermissionError:  # as on Windows, while a spreadsheet has it open
        lines.append(f"{sheet.path} could not be brought up to date. Close it, if it is open.")
    return lines


class Publisher:
    """Writes only the files that are missing or out of date."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.html = record.setting("html", False)
        self.reports = Reports(record.course, self.html)
        self.suffixes = [".ipynb", ".html"] if self.html else [".ipynb"]
        self.style = digest(record.setting("course"), record.setting("grader"), self.html)
        self.grades: dict[str, FinalGrade] = {}
        # The digest of each student's files that have been written since this object was made.
        self.written: dict[str, str] = {}

    def everything(self, sheet: Manual, alone: bool = False) -> list[str]:
        """Take in manual.csv, and write the whole folder. Return the paragraphs to print.

        Args:
            alone: skip the recount of the term, and leave its other folders as they are.
        """
        record = self.record
        changes = record.latest_changes()
        lines = exchange(sheet)
        if not alone:
            lines += carry.recount(record, catch_up)
        roll, self.grades = record.roll(), totals.final_grades(record)
        published = record.outputs("published")
        for student in roll:
            grade = self.grades[student.id]
            last_written = self.written.get(student.id, published[student.id])
            if last_written != self._digest_on_disk(student, grade):
                self.student(student, grade)
        for id in record.dropped_ids():
            self._withdraw(id)
        record.set_outputs("published", self.written)
        published |= self.written
        self._class_pages(digest([(published[student.id], student.signature) for student in roll]))
        rows = [_row(record, student, self.grades[student.id]) for student in roll]
        sheets.write(record.out / GRADES, [list(rows[0]), *(list(row.values()) for row in rows)])
        columns = ["student", "other", "score"]
        pairs = [[pair[name] for name in columns] for pair in record.similar_json()]
        sheets.write(record.out / SIMILAR, [columns, *pairs])
        record.remember(published=[changes, sheet.content])
        return lines

    def student(self, student: RecordedStudent, grade: FinalGrade) -> None:
        """Write a student's result and reports."""
        (result,) = self.record.results([student])
        text = json.dumps(result.to_json()).encode() + b"\n"
        files = self.reports.files(reported(result, grade), grade)
        folder = self.record.folder(student.id)
        for name, data in (files | {RESULT: text}).items():
            write_atomic(folder / name, data)
        self.written[student.id] = self._digest(student, grade, text)

    def _withdraw(self, student: str) -> None:
        """Remove what we wrote for a dropped student. Anything else in their folder stays."""
        folder = self.record.folder(student)
        for name in RESULT, "report.ipynb", "report.html":
            (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()

    def _digest_on_disk(self, student: RecordedStudent, grade: FinalGrade) -> str | None:
        """The digest that the student's files have now, or None if one is missing."""
        # A string, since thousands of Paths are slow.
        folder = f"{self.record.out}/{STUDENTS}/{folder_name(student.id)}"
        names = [RESULT, *(f"report{suffix}" for suffix in self.suffixes)]
        if not all(os.path.exists(f"{folder}/{name}") for name in names):
            return None
        with open(f"{folder}/{RESULT}", "rb") as file:
            return self._digest(student, grade, file.read())

    def _digest(self, student: RecordedStudent, grade: FinalGrade, result: bytes) -> str:
        inputs = self.style, student.result, student.identity.to_json(), student.attention, grade
        return digest(inputs, zlib.crc32(result))

    def _class_pages(self, students: str) -> None:
        names = ["answers.html", *(f"class_report{suffix}" for suffix in self.suffixes)]
        state = digest(students, self.record.setting("similar"))
        missing = not all((self.record.out / name).exists() for name in names)
        if missing or self.record.setting("class_pages") != state:
            write_class_pages(self.record, self.grades, self.html)
            self.record.remember(class_pages=state)


def reported(result: Result, grade: FinalGrade) -> Result:
    """The result as its student sees it. An override settles a doubt, so the checks then show."""
    if result.checks and result.attention and grade.override is not None:
        return replace(result, attention=None)
    return result


def sweep(record: Record) -> None:
    """Remove the partly written files that a killed run left."""
    for folder in [""] if record.setting("finished") else ["", f"{STUDENTS}/*/"]:
        for draft in record.out.glob(f"{folder}.*{PARTIAL}"):
            draft.unlink()


def _row(record: Record, student: RecordedStudent, grade: FinalGrade) -> Mapping[str, sheets.Cell]:
    parts = {} if student.attention else student.parts
    first: dict[str, sheets.Cell] = {
        "student": student.id,
        "score": grade.score,
        "max_score": grade.max_score,
    }
    last: dict[str, sheets.Cell] = {
        "adjustment": grade.adjustment or None,
        "override": grade.override,
        "total": grade.total,
        "max_total": grade.max_total,
        "name": grade.name,
        "late": "late" if grade.late.days or student.identity.late else None,
        "comment": grade.comment,
        "attention": " ".join(grade.decisions) or student.attention,
    }
    if record.policy:
        last["days_late"] = grade.late.days or None
        last["slip_days_used"] = grade.late.slip_days or None
        last["late_penalty"] = grade.late.penalty or None
    fixed, course = [*first, *last], record.course
    for part in course.parts:
        first[sheets.free_heading(part, "part", [*fixed, *course.questions])] = parts.get(part)
    for mark in grade.questions:
        first[sheets.free_heading(mark.question, "question", [*fixed, *course.parts])] = mark.points
    return first | last
