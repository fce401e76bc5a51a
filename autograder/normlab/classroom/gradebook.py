"""Filling in a course system's gradebook."""

import csv
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..course.final import FinalGrade
from ..errors import UserError
from ..files import require_own
from ..record import manual_sheet, marks, migrate, recipients, totals
from ..record.aliases import Aliases
from ..record.digest import digest
from ..record.recipients import Recipient
from ..record.setup import lost_course_file
from ..record.store import Record, opened
from ..record.store.database import STATE
from ..record.store.students import Student
from ..reports.text import printable
from ..result import points
from ..systems import sheets
from ..systems.canvas import UNMASK
from ..systems.gradebook import Grade, Gradebook, Person, Remarks
from ..systems.identity import HandIn
from ..systems.registry import read_export, system_of
from . import publish
from .summary import NOBODY
from .term import carry

ATTENTION = "Left out, for they need attention"
UNMARKED = "Left out, for a written question has no points in manual.csv"
NO_ROW = "Graded, but not found in the gradebook (say who with gradebook_ids in manual.csv)"
CLASH = "Left out, for more than one submission is theirs (choose with gradebook_ids in manual.csv)"
LOCKED = "Left as they are, being excused or locked in the gradebook"
NO_SUBMISSION = "In the gradebook, but with no submission (left as they are)"
DROPPED = "Dropped from the class (left as they are)"
BY_HAND = (
    "Left as they are, for the gradebook has a grade that normlab did not write. To replace it, "
    "clear its cell in the export"
)
OLDER = "This worksheet is older than one that was given before, which still counts for"
OUTDATED = "Totals that differ from their last upload"
CHANGED = "Totals that this export changed"
ANONYMOUS = "Left out, for the download did not say who they are"
UNTIMED = (
    "Left out, for no worksheet has said when they handed in. Give one that has their time and "
    "status, or else late_days, if only 0"
)
PENALISED = "A late penalty is already taken off. See that the course system takes off no more"
LOST_COURSE = (
    "The course file is gone or is now another assignment's, so the points and late policy are as "
    "last graded (to use another, run `normlab grade` with --course)"
)
GROUP_DROPPED = "In the gradebook_ids of a dropped student, and so no longer given that grade"

# The submissions of each person.
Claims = dict[Person, list[str]]


def fill(out: Path, export: Path, target: Path, column: str | None) -> str:
    """Write the class's grades into a copy of `export`. Return what the instructor should know."""
    book = read_export(export, column)
    remarks: Remarks = defaultdict(list)
    paths = {end: target.with_stem(target.stem + end) for end in book.uploads({}, remarks)}
    with opened(out) as record:
        for path in paths.values():
            keep_clear(path, out, export)
            require_own(path, "an upload", partial(_is_upload, record, book, path))
        possible = marks.possible(record.course)
    if book.maximum is not None and points(book.maximum) != possible:
        raise UserError(
            f"the gradebook has this assignment out of {points(book.maximum)}, but it was graded "
            f"out of {possible}. Change its points there, or in the course file."
        )
    if not (claims := take_in(out, book, remarks)):
        if ANONYMOUS in remarks:
            raise UserError(f"{out} was graded from an anonymous download. {UNMASK}")
        raise UserError(
            f"nobody in {export} matches a graded student, such as {remarks[NO_ROW][0]!r}. Is it "
            "this course's, with the students' names? If so, fill in gradebook_ids in "
            f"{out / manual_sheet.FILE_NAME}."
        )
    with publish.settled(out) as record:
        grades = _grades(record, book, claims, remarks)
        note_changes(record, remarks)
        finals = totals.final_grades(record)
        if record.course.term and (uploads := totals.outdated_uploads(record, finals)):
            remarks[OUTDATED] = totals.then_and_now(uploads, finals)
        if displaced := recipients.displaced(record, finals):
            remarks[recipients.HEADING] = displaced
    if not grades:
        raise UserError(
            summary(f"nobody has a grade to upload, so {target} is not written.", remarks)
        )
    filled = f"{book.sheet.header[book.column]!r} for {len(grades)} of {len(book.people)} students"
    lines = [f"Wrote {target}, with {filled}.", book.advice]
    for end, rows in book.uploads(grades, remarks).items():
        if not rows:  # One from an earlier run would put old grades back.
            paths[end].unlink(missing_ok=True)
            continue
        sheets.write(paths[end], rows, book.allows_bom)
        if end:
            lines.append(f"Wrote {paths[end]} too. Upload that one first, in the same way.")
    with opened(out) as record:
        record.log_upload(target, [(claims[who][0], grade.points) for who, grade in grades.items()])
        _note_recipients(record, book, claims, grades, finals)
        written = {digest(path.read_bytes()) for path in paths.values() if path.exists()}
        record.remember(uploads=sorted(written.union(record.setting("uploads", ()))))
        migrate.forget_written_back(record)
    return summary("\n".join(lines), remarks)


def _note_recipients(
    record: Record,
    book: Gradebook,
    claims: Claims,
    grades: dict[Person, Grade],
    finals: dict[str, FinalGrade],
) -> None:
    """Someone who has no submission now is kept until an export no longer has their grade."""
    before, now = recipients.read(record), {}
    for person in book.people:
        if person in grades:
            student, ids = claims[person][0], [*filter(None, (person.id, *person.aliases))]
            typed = [id for id in finals[student].gradebook_ids if book.typed(id) is person]
            sent = grades[person].points
            now[person.id] = Recipient(str(person), ids + typed, student, typed, sent)
        elif last := before.get(person.id):
            is_there = book.other_grade(person) and not book.other_grade(person, last.points)
            if is_there or person in claims:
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
    # The upload for another assignment differs in that one's column.
    return sum(ours != theirs for ours, theirs in zip(header, found, strict=True)) <= 1


def note_changes(record: Record, remarks: Remarks) -> None:
    """Say what the instructor may have meant to change, and the record does not follow."""
    if file := lost_course_file(record):
        remarks[LOST_COURSE].append(str(file))
    if keys := Aliases(record).unmatched():
        remarks[NOBODY] = keys
    if students := migrate.written_back(record):
        remarks[migrate.WRITTEN_BACK] = students


def take_in(out: Path, book: Gradebook, remarks: Remarks) -> Claims:
    """Find everyone in an export, and record their ids and when they handed in."""
    with publish.settled(out, alone=True) as record:
        before = totals.final_grades(record)
        roll = {student.id: student for student in record.roll()}
        claims = _claims(record, book, list(roll.values()), remarks)
        rows: dict[str, list[Person]] = defaultdict(list)
        for person, students in claims.items():
            if len(students) == 1:
                rows[students[0]].append(person)
        with record.writing():
            said = {
                id: hand_in
                for id, people in rows.items()
                if (hand_in := _hand_in(roll[id], book, people))
            }
            _note_hand_ins(record, roll, said, remarks)
            _note_authors(record, book, claims)
        if record.course.term:
            for paragraph in carry.around(record, publish.catch_up, before):
                print(paragraph, end="\n\n")
        else:
            for id, grade in totals.final_grades(record).items():
                if (old := before[id].total) != grade.total:
                    change = " -> ".join(
                        "held" if t is None else str(t) for t in (old, grade.total)
                    )
                    remarks[CHANGED].append(f"{id}: {change}")
    return claims


def _note_authors(record: Record, book: Gradebook, claims: Claims) -> None:
    """Keep the names and lasting ids that the export gives, for [late] and for a term."""
    found: dict[str, list[list[str]]] = defaultdict(list)
    for person, students in claims.items():
        ids = [*([person.id] if book.public_ids else []), *filter(None, person.aliases)]
        for id in students:
            found[id].append([person.name, *ids])
    authors = {
        id: {"people": people, "typed": list(marks.gradebook_ids(marks.slots(record, id)))}
        for id, people in found.items()
    }
    record.remember(authors=record.setting("authors", {}) | authors)
    record.touch()


def _hand_in(student: Student, book: Gradebook, people: list[Person]) -> HandIn | None:
    identity, said = student.identity, book.hand_in(student.digest, people)
    # A folder of the instructor's may hold work that never went through the course system.
    if system_of(identity).needs_export or (not identity.system and said and said.has_submission):
        return said
    return None


def _note_hand_ins(
    record: Record, roll: dict[str, Student], said: dict[str, HandIn], remarks: Remarks
) -> None:
    """An export is older than the record if the last change in its rows is an earlier one."""
    recorded = {id: known for id in said if (known := roll[id].identity.hand_in)}
    timed = [id for id in recorded if said[id].last_change]
    now, then = (
        max((each[id].last_change for id in timed), default="") for each in (said, recorded)
    )
    downloaded = record.setting("downloaded", {})
    for id, hand_in in said.items():
        student, known = roll[id], recorded.get(id)
        if known and now < then and hand_in.last_change <= known.last_change:
            if hand_in != known:
                remarks[OLDER].append(id)
        elif (
            hand_in := hand_in.merged_with(known).with_download_time(downloaded.get(id))
        ) != known:
            record.set_identity(student, replace(student.identity, hand_in=hand_in))


def lacks_time(record: Record, student: Student) -> bool:
    """Whether a grade would go out unpenalised only because no export has given its time."""
    return (
        bool(record.policy and record.policy.deduct)
        and totals.awaits_time(student)
        and marks.slots(record, student)[marks.LATE_DAYS].value.points is None
    )


def _grades(
    record: Record, book: Gradebook, claims: Claims, remarks: Remarks
) -> dict[Person, Grade]:
    finals, grades = totals.final_grades(record), {}
    dropped, last = _dropped(record, book), recipients.read(record)
    rows = Counter(student for students in claims.values() for student in students)
    for person in book.people:
        theirs = claims.get(person, [])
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
        elif lacks_time(record, record.student(final.student)):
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
    """Each with the time when it was first given."""
    return {
        mark.value.text: mark.at
        for mark in reversed(record.marks(grade.student))
        if mark.field == marks.COMMENT and mark.value.text not in ("", grade.comment)
    }


def _dropped(record: Record, book: Gradebook) -> set[Person]:
    students = (record.student(id, dropped_too=True) for id in record.left_out())
    return {p for s in students for p in system_of(s.identity).find(s.id, s.identity, book)}


def _claims(record: Record, book: Gradebook, roll: list[Student], remarks: Remarks) -> Claims:
    """What the instructor typed counts before what is inferred."""
    inferred: Claims = defaultdict(list)
    typed: Claims = defaultdict(list)
    finals = totals.final_grades(record)
    for student in roll:
        identity = student.identity
        found = system_of(identity).find(student.id, identity, book)
        for person in dict.fromkeys(found):
            inferred[person].append(student.id)
        ids = finals[student.id].gradebook_ids
        for id in ids:
            if not (named := book.typed(id)):
                raise UserError(
                    f"{manual_sheet.FILE_NAME} gives {student.id} the gradebook id {id!r}, "
                    "which is not the id of one student in the gradebook."
                )
            if student.id not in typed[named]:
                typed[named].append(student.id)
        if ids:
            continue
        if not found:
            remarks[ANONYMOUS if identity.anonymous_id else NO_ROW].append(student.id)
        elif len(found) < len(identity.members):
            remarks[NO_ROW].append(f"{student.id} (not every member)")
    for id in sorted(record.left_out()):
        slots = marks.slots(record, record.student(id, dropped_too=True))
        for named in map(book.typed, marks.gradebook_ids(slots)):
            if named and named not in typed:
                remarks[GROUP_DROPPED].append(f"{named}, with {id}")
    return inferred | typed


def keep_clear(target: Path, out: Path, *inputs: Path) -> None:
    ours = (out / name for name in (manual_sheet.FILE_NAME, "grades.csv", STATE))
    for path in (*inputs, *ours):
        if target.exists() and path.exists() and target.samefile(path):
            raise UserError(f"that would overwrite {path}. Choose another name.")


def summary(headline: str, remarks: Remarks) -> str:
    lists = [f"{title}: {len(who)}\n  " + "\n  ".join(who) for title, who in remarks.items()]
    return printable("\n\n".join([headline, *lists]))
