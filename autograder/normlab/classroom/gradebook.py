"""`normlab gradebook`: fill the class's grades into a course system's export."""

import csv
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

from ..course.final import FinalGrade
from ..errors import UserError
from ..files import require_own
from ..record import manual_sheet, marks, migrate, recipients, totals
from ..record.aliases import Aliases
from ..record.digest import digest
from ..record.opening import opened
from ..record.recipients import Recipient
from ..record.setup import lost_course_file
from ..record.store import Record
from ..record.store.database import STATE
from ..reports.text import printable
from ..result import points
from ..systems import sheets
from ..systems.canvas import UNMASK
from ..systems.gradebook import Grade, Gradebook, Person, Remarks
from ..systems.registry import read_export, system_of
from . import publish
from .exports import ANONYMOUS, NO_ROW, Matches, take_in
from .summary import NOBODY

ATTENTION = "Left out, for they need attention"
UNMARKED = "Left out, for a written question has no points in manual.csv"
CLASH = "Left out, for more than one submission is theirs (choose with gradebook_ids in manual.csv)"
LOCKED = "Left as they are, being excused or locked in the gradebook"
NO_SUBMISSION = "In the gradebook, but with no submission (left as they are)"
DROPPED = "Dropped from the class (left as they are)"
BY_HAND = (
    "Left as they are, for the gradebook has a grade that normlab did not write. To replace it, "
    "clear its cell in the export"
)
OUTDATED = "Totals that differ from their last upload"
UNTIMED = (
    "Left out, for no worksheet has said when they handed in. Give one that has their time and "
    "status, or else late_days, if only 0"
)
PENALISED = "A late penalty is already taken off. See that the course system takes off no more"
LOST_COURSE = (
    "The course file is gone or is now another assignment's, so the points and late policy are as "
    "last graded (to use another, run `normlab grade` with --course)"
)


def fill(out: Path, export: Path, target: Path, column: str | None) -> str:
    """Write the class's grades into a copy of `export`. Return what the instructor should know."""
    book = read_export(export, column)
    remarks: Remarks = defaultdict(list)
    paths = {suffix: target.with_stem(target.stem + suffix) for suffix in book.uploads({}, remarks)}
    with opened(out) as record:
        for path in paths.values():
            require_not_an_input(path, out, export)
            require_own(path, "an upload", partial(_is_upload, record, book, path))
        possible = marks.possible(record.course)
    if book.maximum is not None and points(book.maximum) != possible:
        raise UserError(
            f"the gradebook has this assignment out of {points(book.maximum)}, but it was graded "
            f"out of {possible}. Change its points there, or in the course file."
        )
    if not (matches := take_in(out, book, remarks)):
        if ANONYMOUS in remarks:
            raise UserError(f"{out} was graded from an anonymous download. {UNMASK}")
        raise UserError(
            f"nobody in {export} matches a graded student, such as {remarks[NO_ROW][0]!r}. Is it "
            "this course's, with the students' names? If so, fill in gradebook_ids in "
            f"{out / manual_sheet.FILE_NAME}."
        )
    with publish.settled(out) as record:
        finals = totals.final_grades(record)
        grades = _grades(record, book, matches, finals, remarks)
        add_warnings(record, remarks)
        if record.course.term and (uploads := totals.outdated_uploads(record, finals)):
            remarks[OUTDATED] = totals.upload_changes(uploads, finals)
        if displaced := recipients.displaced(record, finals):
            remarks[recipients.HEADING] = displaced
    if not grades:
        raise UserError(
            summary(f"nobody has a grade to upload, so {target} is not written.", remarks)
        )
    filled = f"{book.sheet.header[book.column]!r} for {len(grades)} of {len(book.people)} students"
    lines = [f"Wrote {target}, with {filled}.", book.advice]
    for suffix, rows in book.uploads(grades, remarks).items():
        if not rows:  # A file from an earlier run would put old grades back.
            paths[suffix].unlink(missing_ok=True)
            continue
        sheets.write(paths[suffix], rows, book.allows_bom)
        if suffix:
            lines.append(f"Wrote {paths[suffix]} too. Upload that one first, in the same way.")
    with opened(out) as record:
        record.log_upload(
            target, [(matches[who][0], grade.points) for who, grade in grades.items()]
        )
        _record_recipients(record, book, matches, grades, finals)
        written = {digest(path.read_bytes()) for path in paths.values() if path.exists()}
        record.remember(uploads=sorted(written.union(record.setting("uploads", ()))))
        migrate.forget_written_back(record)
    return summary("\n".join(lines), remarks)


def _record_recipients(
    record: Record,
    book: Gradebook,
    matches: Matches,
    grades: dict[Person, Grade],
    finals: dict[str, FinalGrade],
) -> None:
    """Record who got which grade.

    Someone who has lost their submission stays recorded while the export still has their grade.
    """
    before, now = recipients.read(record), {}
    for person in book.people:
        if person in grades:
            student, ids = matches[person][0], [*filter(None, (person.id, *person.aliases))]
            typed = [id for id in finals[student].gradebook_ids if book.typed(id) is person]
            sent = grades[person].points
            now[person.id] = Recipient(str(person), ids + typed, student, typed, sent)
        elif last := before.get(person.id):
            is_there = book.other_grade(person) and not book.other_grade(person, last.points)
            if is_there or person in matches:
                now[person.id] = last
    record.remember(recipients=now)


def _is_upload(record: Record, book: Gradebook, path: Path) -> bool:
    """Whether this folder wrote the file, or it has an upload's columns and not an export's."""
    data, written = path.read_bytes(), record.setting("uploads", ())
    if digest(data) in written:
        return True
    first_line = data[: csv.field_size_limit()].decode("utf-8-sig", "replace").splitlines()[:1]
    found = next(csv.reader(line.replace("\0", "") for line in first_line), [])
    if found == book.sheet.header:
        return migrate.has_unknown_uploads(record)
    header = book.uploads({}, defaultdict(list))[""][0]
    if len(found) != len(header) or len(found) == len(book.sheet.header):
        return False
    # An upload for another assignment differs only in the heading of the grades.
    return sum(ours != theirs for ours, theirs in zip(header, found, strict=True)) <= 1


def add_warnings(record: Record, remarks: Remarks) -> None:
    """Add what the instructor may have meant to change, though no grade has followed."""
    if file := lost_course_file(record):
        remarks[LOST_COURSE].append(str(file))
    if keys := Aliases(record).unmatched():
        remarks[NOBODY] = keys
    if students := migrate.written_back(record):
        remarks[migrate.WRITTEN_BACK] = students


def _grades(
    record: Record,
    book: Gradebook,
    matches: Matches,
    finals: dict[str, FinalGrade],
    remarks: Remarks,
) -> dict[Person, Grade]:
    """What to upload for each person. `remarks` gets whoever is left out, and why."""
    grades = {}
    dropped, last = _dropped(record, book), recipients.read(record)
    rows = Counter(student for students in matches.values() for student in students)
    for person in book.people:
        theirs = matches.get(person, [])
        is_group = theirs and (rows[theirs[0]] > 1 or finals[theirs[0]].gradebook_ids)
        member = f", for {person}" if is_group else ""
        if not theirs and person in dropped:
            remarks[DROPPED].append(str(person))
        elif len(theirs) != 1:
            students = "".join(f", {student}" for student in theirs)
            remarks[CLASH if theirs else NO_SUBMISSION].append(f"{person}{students}")
        elif book.is_locked(person):
            remarks[LOCKED].append(str(person))
        elif (total := (final := finals[theirs[0]]).total) is None:
            if final.decisions:
                remarks[ATTENTION].append(f"{final.student}{member}: {' '.join(final.decisions)}")
            else:
                remarks[UNMARKED].append(final.student + member)
        elif totals.lacks_time(record, record.student(final.student)):
            remarks[UNTIMED].append(final.student + member)
        else:
            uploads = record.uploads(final.student)
            sent = min(total, final.max_total) if book.lowers_bonus else total
            ours = [written for _, written in uploads]
            ours += [last[person.id].points] if person.id in last else []
            if other := book.other_grade(person, sent, *ours):
                remarks[BY_HAND].append(f"{person}: {other} there, {total} here")
                continue
            if final.above_full:
                remarks[book.above_maximum].append(f"{person}: {total}")
            if final.late.penalty:
                remarks[PENALISED].append(f"{person}: {final.late.penalty}")
            replaced = _replaced_comments(record, final)
            revised = any(at <= uploads[-1][0] for at in replaced.values() if uploads)
            grades[person] = Grade(sent, final.comment, tuple(replaced), revised)
    return grades


def _replaced_comments(record: Record, grade: FinalGrade) -> dict[str, str]:
    """A student's earlier comments, each with the time when it was first given."""
    return {
        mark.value.text: mark.at
        for mark in reversed(record.marks(grade.student))
        if mark.field == marks.COMMENT and mark.value.text not in ("", grade.comment)
    }


def _dropped(record: Record, book: Gradebook) -> set[Person]:
    students = (record.student(id, dropped_too=True) for id in record.dropped_ids())
    return {p for s in students for p in system_of(s.identity).find(s.id, s.identity, book)}


def require_not_an_input(target: Path, out: Path, *inputs: Path) -> None:
    """Raise UserError if `target` is one of the inputs, or a file of the record."""
    ours = (out / name for name in (manual_sheet.FILE_NAME, "grades.csv", STATE))
    for path in (*inputs, *ours):
        if target.exists() and path.exists() and target.samefile(path):
            raise UserError(f"that would overwrite {path}. Choose another name.")


def summary(headline: str, remarks: Remarks) -> str:
    lists = [f"{title}: {len(who)}\n  " + "\n  ".join(who) for title, who in remarks.items()]
    return printable("\n\n".join([headline, *lists]))
