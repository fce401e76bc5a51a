"""The class record: who is in a graded folder, what each handed in, and how it fared."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, NamedTuple

from ... import late
from ...course import Course
from ...errors import UserError
from ...intake.answer import UNREAD, Answer, Block
from ...reports.text import waiting
from ...result import Result, points
from ...submission import Submission
from ...systems.identity import Identity
from ..work import Work
from . import database
from .database import STUDENTS, pack, unpack

if TYPE_CHECKING:
    from ...similarity import Pair

RESULT = "result.json"
# How the digest starts of an answer that only an earlier attempt had.
CARRIED = "earlier-"
NOT_IN_LATEST = Block("notice", "[The latest attempt has no answer. This is from an earlier one.]")

ROLL = """
SELECT s.student, s.attempt, s.result, s.stamp, a.code, a.digest, a.blank, a.doubt, a.about,
    a.attention, r.setup, r.summary,
    (SELECT min(other) FROM lookalikes l JOIN students o ON o.student = l.other
     WHERE l.student = s.student AND NOT o.dropped)
FROM students s JOIN attempts a ON a.id = s.attempt JOIN results r ON r.id = s.result
"""


@dataclass(slots=True)
class Student:
    """A student's current attempt and result, in brief.

    Attributes:
        attempt, result: their ids in the record.
        stamp: of the outside of their files, when last read. Blank to have them read again.
        code, digest, blank: as in `Work`.
        setup: the digest of the setup that gave the result. Blank if the judge gave no score,
            so that the next run tries again.
        doubt: why a score, even if there is one, may not be the one that counts.
        score: None if there is a doubt, or another reason for `attention`.
        parts: the points for each part.
        waiting: the points that wait on each crash, and its place.
    """

    id: str
    attempt: int
    result: int
    stamp: str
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


@dataclass(frozen=True)
class Attempt:
    """Something that a student handed in, with its latest result.

    Attributes:
        number: from 1, for each student.
        seen: when it was first graded, in ISO form.
        setup, cohort: with these, its result can be had again.
        doubt: as in `Student`.
        dated: the time of the download's newest file, where the course system gives no order.
    """

    id: int
    number: int
    seen: str
    identity: Identity
    code: str
    digest: str
    origins: dict[str, str]
    score: float | None
    attention: str | None
    setup: str
    cohort: str
    doubt: str
    dated: float


class Event(NamedTuple):
    """Something that was done to a student's grade, other than a mark. `at` is in ISO form."""

    at: str
    who: str
    what: str


class Record:
    """One connection to a folder's record. Get one from `opened`, for each thread."""

    def __init__(self, out: Path, db: Connection) -> None:
        self.out, self.db = out, db

    def writing(self) -> AbstractContextManager[None]:
        return database.transaction(self.db)

    def reading(self) -> AbstractContextManager[None]:
        return database.transaction(self.db, write=False)

    def folder(self, student: str) -> Path:
        return self.out / STUDENTS / folder_name(student)

    def setting(self, name: str, default: Any = None) -> Any:
        row = self.db.execute("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
        return unpack(row[0]) if row else default

    def remember(self, **settings: object) -> None:
        """Only what differs is written, so that a rerun need not wait for the disk."""
        for name, value in settings.items():
            if self.setting(name) != value:
                self.db.execute("REPLACE INTO settings VALUES (?, ?)", [name, pack(value)])

    @cached_property
    def course(self) -> Course:
        if not (text := self.setting("course")):
            raise UserError(f"grading into {self.out} did not finish. Run `normlab grade` again.")
        return Course.loads(text, self.out)

    @cached_property
    def policy(self) -> late.Policy | None:
        return late.parse(self.course.late_table)

    def touch(self, *students: str) -> None:
        """Note that the final grade of these students, or else of anyone, may have changed."""
        if students:
            query = "UPDATE students SET listing = NULL WHERE student = ?"
            self.db.executemany(query, [[student] for student in students])
        else:
            self.db.execute("UPDATE students SET listing = NULL")

    def roll(self, dropped_too: bool = False) -> list[Student]:
        """Everyone, in order of id."""
        query = f"{ROLL} WHERE ? OR NOT s.dropped ORDER BY s.student"
        return [_student(*row) for row in self.db.execute(query, [dropped_too])]

    def touched(self) -> Iterator[Student]:
        """Those whose final grade may have changed since the class was last listed."""
        query = f"{ROLL} WHERE s.listing IS NULL AND NOT s.dropped"
        return (_student(*row) for row in self.db.execute(query))

    def student(self, id: str, dropped_too: bool = False) -> Student:
        """Raises KeyError for one who is not in the class."""
        query = f"{ROLL} WHERE s.student = ? AND (? OR NOT s.dropped)"
        row = self.db.execute(query, [id, dropped_too]).fetchone()
        if row is None:
            raise KeyError(id)
        return _student(*row)

    def attempts(self, student: str) -> list[Attempt]:
        """Oldest first. The last one counts."""
        rows = self.db.execute(
            "SELECT a.id, seen, about, code, digest, origins, summary, setup, cohort, doubt, dated "
            "FROM attempts a JOIN results r ON r.id = "
            "(SELECT max(id) FROM results WHERE attempt = a.id) WHERE student = ? ORDER BY a.id",
            [student],
        )
        attempts: list[Attempt] = []
        for id, seen, identity, code, digest, origins, summary, *rest in rows:
            score, _, attention, *_ = unpack(summary)
            work = Identity.from_json(unpack(identity)), code, digest, unpack(origins)
            number = len(attempts) + 1
            attempts.append(Attempt(id, number, seen, *work, score, attention, *rest))
        return attempts

    def gradings(self, attempt: int) -> list[tuple[str, str, float | None, str | None]]:
        """The time, setup, score and reason for attention of each result, oldest first."""
        query = "SELECT graded, setup, summary FROM results WHERE attempt = ? ORDER BY id"
        rows = [
            (at, setup, unpack(brief)) for at, setup, brief in self.db.execute(query, [attempt])
        ]
        return [(at, setup, brief[0], brief[2]) for at, setup, brief in rows]

    def result(self, student: str, attempt: int | None = None) -> Result:
        """The result that counts or, given an attempt's id, what the grader last made of that."""
        current = self.student(student, dropped_too=True)
        identity, stored = self.db.execute(
            "SELECT about, result FROM attempts a JOIN results r ON r.attempt = a.id "
            "WHERE a.id = ? AND student = ? ORDER BY r.id DESC LIMIT 1",
            [attempt or current.attempt, student],
        ).fetchone()
        result = replace(Result.from_json(unpack(stored)), about=unpack(identity))
        return result if attempt else replace(result, attention=current.attention)

    def results(self) -> Iterator[Result]:
        """Everyone's, read one at a time."""
        return (self.result(student.id) for student in self.roll())

    def code(self, attempt: int) -> Submission:
        query = "SELECT submission FROM code WHERE attempt = ?"
        return Submission(**unpack(self.db.execute(query, [attempt]).fetchone()[0]))

    def unreadable(self, attempt: int) -> str | None:
        """Why an attempt's code could not be given to the judge, if it could not."""
        query = "SELECT attention FROM attempts WHERE id = ?"
        return self.db.execute(query, [attempt]).fetchone()[0] or None

    def answers(self, student: str) -> dict[str, Answer]:
        rows = self.db.execute(
            "SELECT question, answer FROM students JOIN answers USING (attempt) WHERE student = ?",
            [student],
        )
        return {question: Answer.from_json(unpack(answer)) for question, answer in rows}

    def answers_of(self, attempt: int) -> dict[str, tuple[str, Answer]]:
        """Each with its digest."""
        query = "SELECT question, digest, answer FROM answers WHERE attempt = ?"
        rows = self.db.execute(query, [attempt])
        return {name: (digest, Answer.from_json(unpack(answer))) for name, digest, answer in rows}

    def answer(self, student: str, question: str) -> Answer | None:
        return self.answers(student).get(question)

    def picture(self, name: str) -> bytes | None:
        row = self.db.execute("SELECT data FROM pictures WHERE name = ?", [name]).fetchone()
        return row[0] if row else None

    def similar(self) -> list["Pair"]:
        """The pairs whose code is worth a look, most alike first."""
        from ...similarity import Pair

        return [Pair.from_json(pair) for pair in self.similar_json()]

    def similar_json(self) -> list[dict[str, Any]]:
        """The same, without the time that it takes to import the search."""
        hidden = self.left_out()
        pairs = self.setting("similar", [])
        return [pair for pair in pairs if hidden.isdisjoint([pair["student"], pair["other"]])]

    def add_attempt(self, work: Work, doubt: str = "", dated: float = 0) -> int:
        """Return its id. It counts once it has a result."""
        id = self.db.execute(
            "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [work.student, database.now(), work.code, work.digest, work.blank, work.attention]
            + [doubt, pack(work.identity.to_json()), pack(work.submission.origins), dated],
        ).lastrowid
        assert id is not None
        self.store_files(id, work)
        return id

    def store_files(self, attempt: int, work: Work) -> None:
        """Keep an attempt's code, answers and pictures, in place of an earlier reading of them."""
        code = attempt, work.fingerprint, pack(vars(work.submission))
        self.db.execute("REPLACE INTO code VALUES (?, ?, ?)", code)
        query = "DELETE FROM answers WHERE attempt = ? AND digest NOT LIKE ?"
        self.db.execute(query, [attempt, f"{CARRIED}%"])
        for question, answer in work.answers.items():
            row = attempt, question, work.answer_digests[question], pack(answer.to_json())
            self.db.execute("INSERT INTO answers VALUES (?, ?, ?, ?)", row)
        for name, data in work.pictures.items():
            self.db.execute("INSERT OR IGNORE INTO pictures VALUES (?, ?)", [name, data])
            self.db.execute("INSERT OR IGNORE INTO picture_uses VALUES (?, ?)", [attempt, name])

    def carry_answers(self, attempt: int, work: Work) -> None:
        """Give an attempt the answers that it lacks, from the last attempts that had them.

        Students often resubmit only their code. A marker then decides, with the answer in view.
        """
        rows = self.db.execute(
            "SELECT question, max(a.id), w.digest, answer FROM attempts a "
            "JOIN answers w ON w.attempt = a.id "
            "WHERE student = ? AND w.digest != a.blank AND w.digest NOT LIKE ? GROUP BY question",
            [work.student, f"{CARRIED}%"],
        )
        for question, _, digest, stored in rows.fetchall():
            if question not in (UNREAD, *work.answers):
                answer = Answer.from_json(unpack(stored))
                answer = replace(answer, blocks=(NOT_IN_LATEST, *answer.blocks))
                row = attempt, question, CARRIED + digest, pack(answer.to_json())
                self.db.execute("INSERT INTO answers VALUES (?, ?, ?, ?)", row)

    def set_doubt(self, student: Student, doubt: str, dated: float) -> None:
        """For their current attempt. The date goes to every attempt with the same work."""
        self.db.execute("UPDATE attempts SET doubt = ? WHERE id = ?", [doubt, student.attempt])
        query = "UPDATE attempts SET dated = ? WHERE student = ? AND digest = ?"
        self.db.execute(query, [dated, student.id, student.digest])

    def set_identity(self, student: Student, identity: Identity) -> None:
        """For their current attempt."""
        query = "UPDATE attempts SET about = ? WHERE id = ?"
        self.db.execute(query, [pack(identity.to_json()), student.attempt])
        self.touch(student.id)

    def add_result(self, attempt: int, result: Result, setup: str, cohort: str) -> None:
        """Make this the student's current attempt and result."""
        brief = [result.score, part_scores(result), result.attention, result.remarks]
        summary = pack([*brief, *waiting(result)])
        id = self.db.execute(
            "INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            [attempt, database.now(), setup, cohort, summary, pack(result.to_json())],
        ).lastrowid
        self.db.execute("INSERT OR IGNORE INTO students (student) VALUES (?)", [result.student])
        self.db.execute(
            "UPDATE students SET attempt = ?, result = ?, listing = NULL WHERE student = ?",
            [attempt, id, result.student],
        )

    def left_out(self) -> set[str]:
        """The students who have been dropped."""
        return {id for (id,) in self.db.execute("SELECT student FROM students WHERE dropped")}

    def set_dropped(self, student: str, dropped: bool) -> bool:
        """Return whether that changed anything."""
        query = "UPDATE students SET dropped = ? WHERE student = ? AND dropped != ?"
        if changed := self.db.execute(query, [dropped, student, dropped]).rowcount:
            self.touch()
        return bool(changed)

    def log(self, events: Iterable[tuple[str, str]], who: str) -> None:
        """Add to the history what was done to each student."""
        rows = [(student, who, database.now(), what) for student, what in events]
        with self.writing():
            self.db.executemany("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", rows)

    def log_upload(self, file: Path, totals: Iterable[tuple[str, float]]) -> None:
        """Note the total that each student has in a file that was written for a course system."""
        events = (
            (id, f"{total} written to {file.name} for upload") for id, total in dict(totals).items()
        )
        self.log(events, database.user())

    def events(self, student: str) -> list[Event]:
        query = "SELECT at, who, what FROM events WHERE student = ? ORDER BY id"
        return [Event(*row) for row in self.db.execute(query, [student])]


def part_scores(result: Result) -> dict[str, float]:
    by_part = result.by_part().items()
    return {part: points(sum(check.score for check in checks)) for part, checks in by_part}


def folder_name(student: str) -> str:
    """A student's folder is named in UTF-8, whatever the locale."""
    return os.fsdecode(student.encode())


def _student(
    id: str,
    attempt: int,
    result: int,
    stamp: str,
    code: str,
    digest: str,
    blank: str,
    doubt: str,
    identity: bytes,
    unreadable: str | None,
    setup: str,
    summary: bytes,
    lookalike: str | None,
) -> Student:
    score, parts, attention, remarks, *crashes = unpack(summary)
    if attention and not unreadable:
        setup = ""
    known = Identity.from_json(unpack(identity))
    doubt = doubt or known.doubt
    if lookalike:
        doubt = (
            f"This may be the same person or group as {lookalike}. "
            "If so, drop the one that should not count, with `normlab drop`."
        )
    if doubt and not attention:
        attention = f"{doubt} As it stands, the code earns {score}: an override accepts that."
        score = None
    work = stamp, code, digest, blank, known, setup, doubt
    return Student(
        id, attempt, result, *work, score, parts, attention, remarks, tuple(map(tuple, crashes))
    )


@contextmanager
def opened(out: Path, create: bool = False, only_to_read: bool = False) -> Iterator[Record]:
    """Open a folder's record, bringing an older format up to date. It takes no lock.

    Args:
        only_to_read: the folder may be read-only.
    """
    if not database.exists(out):
        if not create:
            raise UserError(f"{out} is not a folder that `normlab grade` wrote.")
        out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        state = out / database.STATE
        if only_to_read and not database.is_writable(out):
            state = stack.enter_context(database.scratch_copy(out))
        db = stack.enter_context(database.connected(out, state))
        if database.version(db) < database.FORMAT:
            from ..migrate import upgrade

            upgrade(Record(out, db))
        yield Record(out, db)
