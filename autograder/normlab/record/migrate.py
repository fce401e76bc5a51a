"""Make a new record, or bring a record of an older format up to date.

Format 1 kept each student's latest work in state.db, their result in result.json, and the marks
only in manual.csv. Those marks are taken in afterwards, like any others that are typed there.

Format 2 was in WAL mode, had no events, and did not keep the due time that `late_days` was for.
It dropped a student whose folder had been deleted, but only at its next command.

Some of what the older formats did not keep cannot be made up for in the upgrade. The public
functions after `upgrade` make allowance for that when new work or a new export comes.
"""

import hashlib
import json
import re
import sqlite3
from dataclasses import replace
from datetime import datetime, timezone
from typing import Any

from ..intake.answer import UNREAD, Answer, Block
from ..intake.blocks import PICTURE
from ..result import Result
from ..submission import Submission
from ..systems.canvas import Canvas
from ..systems.identity import Identity
from . import marks
from .store import Record, database
from .store.attempts import Attempt
from .store.database import pack, unpack
from .work import Work

# In place of the digest of a setup, which format 1 did not keep.
FORMAT_1 = "format 1"
LOST = "result.json was missing or edited. Run `normlab grade` again."
UNORDERED = "This differs from the work graded before the upgrade, and may be older."
WRITTEN_BACK = (
    "In the class, though their folder was deleted before the upgrade (to drop one: normlab drop "
    "DIR STUDENT)"
)


def upgrade(record: Record) -> None:
    """Bring a record up to date. It is one transaction, so a kill leaves the old format whole."""
    db = record.db
    if database.version(db) == database.FORMAT:
        return
    db.execute("PRAGMA journal_mode = DELETE")
    record.check()
    with record.writing():
        if database.version(db) == 0:
            database.create_tables(db)
        elif database.version(db) == 1:
            try:
                _from_format_1(record)
            except (ValueError, TypeError, KeyError, AttributeError):
                raise sqlite3.DatabaseError("a row cannot be read") from None
        elif database.version(db) == 2:
            _from_format_2(record)
        _flag_misread_groups(record)


def _flag_misread_groups(record: Record) -> None:
    """Format 1 could read Canvas's team_3_41_7001_code.py as user 3's 7001_code.py."""
    for student in record.roll(dropped_too=True):
        identity, paths = student.identity, record.attempts(student.id)[-1].origins.values()
        lacks_file_numbers = (
            identity.system == Canvas.name and identity.id and not identity.attachments
        )
        if lacks_file_numbers and any(re.match(r"\d+_", path) for path in paths):
            record.set_identity(student, replace(identity, reads_two_ways=True))


def _from_format_2(record: Record) -> None:
    db = record.db
    database.create_tables(db, database.NEW_IN_FORMAT_3)
    db.execute("ALTER TABLE attempts ADD COLUMN dated REAL DEFAULT 0")
    query = "SELECT id, mark FROM marks WHERE field = ?"
    for id, packed in db.execute(query, [marks.LATE_DAYS]).fetchall():
        mark = unpack(packed)
        mark["basis"] = marks.late_basis(record, mark["basis"])
        db.execute("UPDATE marks SET mark = ? WHERE id = ?", [pack(mark), id])
    for id, packed in db.execute("SELECT rowid, cells FROM sheet_rows").fetchall():
        worths = record.course.questions | {marks.OVERRIDE: record.course.max_score}
        cells = {name: [*shown, worths.get(name)] for name, shown in unpack(packed).items()}
        if shown := cells.get(marks.LATE_DAYS):
            shown[2] = marks.late_basis(record, str(shown[2]))
        db.execute("UPDATE sheet_rows SET cells = ? WHERE rowid = ?", [pack(cells), id])
    roll = [student.id for student in record.roll()]
    gone = [student for student in roll if not record.folder(student).is_dir()]
    if gone and gone != roll:
        record.remember(written_back=gone)
    record.remember(upgraded=True)
    record.touch()


def _from_format_1(record: Record) -> None:
    db = record.db
    settings = {name: json.loads(text) for name, text in db.execute("SELECT * FROM settings")}
    db.execute("DROP TABLE settings")
    db.execute("ALTER TABLE students RENAME TO old_students")
    database.create_tables(db)
    record.remember(**settings | {"finished": bool(settings.get("finished")), "upgraded": True})
    if "course" in settings:
        record.remember(only=list(record.course.parts))
    for student, written, work in db.execute("SELECT student, written, work FROM old_students"):
        result = _result(record, student, written)
        if result.attention == LOST and record.folder(student).is_dir():
            record.remember(finished=False)
        attempt = record.add_attempt(_work(student, json.loads(work)))
        _date(record, student, attempt)
        record.add_result(attempt, result, FORMAT_1, class_digest="")
        announced = json.dumps([attempt, FORMAT_1, result.score, 0])
        db.execute(
            "UPDATE students SET published = ?, announced = ? WHERE student = ?",
            [FORMAT_1, announced, student],
        )
    db.execute("DROP TABLE old_students")
    # Deleting a student's folder was the way to drop them. With all gone, grade again.
    roll = [student.id for student in record.roll()]
    gone = [student for student in roll if not record.folder(student).is_dir()]
    if gone == roll:
        record.remember(finished=False)
    else:
        for student in gone:
            record.set_dropped(student, True)


def _result(record: Record, student: str, checksum: str) -> Result:
    path = record.folder(student) / "result.json"
    if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != checksum:
        return Result(student, 0, attention=LOST)
    result = Result.from_json(json.loads(path.read_bytes()))
    if record.setting("course"):
        parts = record.course.kit.parts
        result.titles = {name: parts[name].title for name in result.by_part()}
    return result


def _date(record: Record, student: str, attempt: int) -> None:
    """Format 1 kept no times, so take the time of result.json."""
    if (path := record.folder(student) / "result.json").is_file():
        seen = datetime.fromtimestamp(int(path.stat().st_mtime), timezone.utc).isoformat()
        record.db.execute("UPDATE attempts SET seen = ? WHERE id = ?", [seen, attempt])


def _work(student: str, stored: dict[str, Any]) -> Work:
    submission = Submission(stored["sources"], stored["origins"])
    answers = {name: Answer((Block("markdown", text),)) for name, text in stored["answers"].items()}
    code = FORMAT_1 if stored["attention"] else submission.digest()
    return Work(
        student,
        Identity.from_json(stored["about"]),
        code,
        submission,
        answers,
        attention=stored["attention"],
    )


def written_back(record: Record) -> list[str]:
    """The students whose folder was deleted in format 2, which may have been meant to drop them."""
    return sorted({*record.setting("written_back", ())} & record.ids() - record.dropped_ids())


def forget_written_back(record: Record) -> None:
    record.forget("written_back")


def has_unknown_uploads(record: Record) -> bool:
    """Whether an upload may have been written before the record kept the digests of uploads."""
    return bool(record.setting("upgraded")) and not record.setting("uploads")


def with_date(record: Record, attempt: Attempt, work: Work) -> Attempt:
    """An attempt as it compares with dated work. Without a date, it is as old as its grading."""
    if attempt.dated:
        return attempt
    digest = work.digest if _is_same_work(record, attempt, work) else attempt.digest
    return replace(attempt, dated=datetime.fromisoformat(attempt.seen).timestamp(), digest=digest)


def may_be_older(record: Record, earlier: list[Attempt], work: Work) -> bool:
    """Whether work cannot be put after an attempt of format 1, which kept no file numbers."""
    first, last = earlier[0], earlier[-1]
    return bool(
        work.identity.attachments
        and first.identity.system
        and not first.identity.is_ordered
        and (first is last or UNORDERED in last.doubt)
        and record.gradings(first.id)[0].setup == FORMAT_1
        and not _is_same_work(record, first, work)
    )


def has_same_code(record: Record, attempt: Attempt, work: Work) -> bool:
    """Whether work has the code of an attempt from format 1, though the digests differ.

    Format 1 may have picked other helper files, and kept nothing of code that it could not read.
    """
    if attempt.code == FORMAT_1:
        return bool(work.attention)
    if attempt.setup != FORMAT_1 or work.attention:
        return False
    earlier, graded = record.code(attempt.id).sources, work.submission.origins
    return all(
        earlier.get(path) == text
        for path, text in work.submission.sources.items()
        if path.rpartition("/")[2] in graded
    ) and set(graded.values()) <= set(attempt.origins.values())


def _is_same_work(record: Record, attempt: Attempt, work: Work) -> bool:
    """Whether work has the code and the answers of an attempt from format 1."""
    old = {name: answer for name, (_, answer) in record.answers_of(attempt.id).items()}
    questions = (old.keys() | work.answers.keys()) - {UNREAD}
    return (attempt.code == work.code or has_same_code(record, attempt, work)) and all(
        _prose(old.get(name)) == _prose(work.answers.get(name)) for name in questions
    )


def carry_marks(record: Record, attempt: Attempt, work: Work) -> None:
    """Keep the marks of an attempt from format 1 if work has its code and answers."""
    if not has_same_code(record, attempt, work):
        return
    bases = {marks.OVERRIDE: attempt.code} | {
        name: digest
        for name, (digest, answer) in record.answers_of(attempt.id).items()
        if _prose(answer) == _prose(work.answers.get(name)) and name in work.answers
    }
    for name, slot in marks.slots(record, work.student).items():
        given = slot.mark and slot.mark.decision
        if given and not given.dispute and given.basis == bases.get(name) != slot.basis:
            marks.carry(record, work.student, slot, "upgrade")


def _prose(answer: Answer | None) -> str:
    """What both formats read of an answer. Format 1 left out code, and kept picture links."""
    text = "".join(text for kind, text in (answer or Answer()).blocks if kind == "markdown")
    return "".join(PICTURE.sub("", text).replace("[another version]", "").split())
