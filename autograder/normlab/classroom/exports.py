"""Take in a gradebook's export: whose row is whose, their other ids, and when they handed in."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ..errors import UserError
from ..record import manual_sheet, marks, totals
from ..record.store import Record
from ..record.store.students import ExportedAuthors, RecordedStudent
from ..systems.gradebook import Gradebook, Person, Remarks
from ..systems.identity import Author, HandIn
from ..systems.registry import system_of
from . import publish
from .term import carry

NO_ROW = "Graded, but not found in the gradebook (say who with gradebook_ids in manual.csv)"
OLDER = "This worksheet is older than one that was given before, which still counts for"
CHANGED = "Totals that this export changed"
ANONYMOUS = "Left out, for the download did not say who they are"
GROUP_DROPPED = "In the gradebook_ids of a dropped student, and so no longer given that grade"

# The ids of each person's submissions. A person with more than one gets no grade.
Matches = dict[Person, list[str]]


def take_in(out: Path, book: Gradebook, remarks: Remarks) -> Matches:
    """Match the export's rows with the class, and record the ids and times that they give."""
    with publish.settled(out, alone=True) as record:
        before = totals.final_grades(record)
        roll = {student.id: student for student in record.roll()}
        matches = _match(record, book, remarks)
        with record.writing():
            _record_hand_ins(record, roll, _hand_ins(roll, book, matches), remarks)
            _record_authors(record, book, matches)
        if record.course.term:
            for paragraph in carry.recount(record, publish.catch_up, before):
                print(paragraph, end="\n\n")
            return matches
        for id, grade in totals.final_grades(record).items():
            if (old := before[id].total) != grade.total:
                change = " -> ".join("held" if t is None else str(t) for t in (old, grade.total))
                remarks[CHANGED].append(f"{id}: {change}")
    return matches


def _match(record: Record, book: Gradebook, remarks: Remarks) -> Matches:
    """The gradebook_ids that the instructor typed win over what the download says."""
    inferred: Matches = defaultdict(list)
    typed: Matches = defaultdict(list)
    for student in record.roll():
        identity = student.identity
        found = system_of(identity).find(student.id, identity, book)
        for person in dict.fromkeys(found):
            inferred[person].append(student.id)
        ids = marks.gradebook_ids(marks.slots(record, student))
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
    for id in sorted(record.dropped_ids()):
        slots = marks.slots(record, record.student(id, dropped_too=True))
        for named in map(book.typed, marks.gradebook_ids(slots)):
            if named and named not in typed:
                remarks[GROUP_DROPPED].append(f"{named}, with {id}")
    return inferred | typed


def _hand_ins(
    roll: dict[str, RecordedStudent], book: Gradebook, matches: Matches
) -> dict[str, HandIn]:
    """What the export says of each submission whose download gives no time."""
    rows: dict[str, list[Person]] = defaultdict(list)
    for person, students in matches.items():
        if len(students) == 1:
            rows[students[0]].append(person)
    found = {}
    for id, people in rows.items():
        identity, hand_in = roll[id].identity, book.hand_in(roll[id].digest, people)
        # The instructor's own folder may hold work that never went through the course system.
        if hand_in and (
            system_of(identity).needs_export or (not identity.system and hand_in.has_submission)
        ):
            found[id] = hand_in
    return found


def _record_hand_ins(
    record: Record, roll: dict[str, RecordedStudent], exported: dict[str, HandIn], remarks: Remarks
) -> None:
    recorded = {id: known for id in exported if (known := roll[id].identity.hand_in)}
    timed = [id for id in recorded if exported[id].last_change]
    # An export is older than the record if the last change in its rows is earlier.
    last_exported = max((exported[id].last_change for id in timed), default="")
    is_older = last_exported < max((recorded[id].last_change for id in timed), default="")
    downloaded = record.setting("downloaded", {})
    for id, hand_in in exported.items():
        student, known = roll[id], recorded.get(id)
        if known and is_older and hand_in.last_change <= known.last_change:
            if hand_in != known:
                remarks[OLDER].append(id)
            continue
        hand_in = hand_in.merged_with(known).with_download_time(downloaded.get(id))
        if hand_in != known:
            record.set_identity(student, replace(student.identity, hand_in=hand_in))


def _record_authors(record: Record, book: Gradebook, matches: Matches) -> None:
    """Keep the names and the lasting ids that the export gives, for [late] and for a term."""
    authors: dict[str, list[Author]] = defaultdict(list)
    for person, students in matches.items():
        ids = [person.id, *person.aliases] if book.public_ids else person.aliases
        for id in students:
            authors[id].append(Author(person.name, tuple(filter(None, ids))))
    record.add_exported_authors(
        {
            id: ExportedAuthors(people, marks.gradebook_ids(marks.slots(record, id)))
            for id, people in authors.items()
        }
    )
