"""Set a download beside the record: whose work is new, and what is doubtful about it.

Everything is read before anything is recorded, since a download may turn out to be the wrong one.
"""

import errno
import pickle
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import IO

from ..result import Result
from ..systems.roster import Entry
from . import identical, marks, migrate
from .database import pack
from .record import Attempt, Record, Student
from .work import Work


@dataclass
class Download:
    """The work that was read, which waits in a temporary file so that memory stays small.

    Attributes:
        known: the class as the record has it.
        codes: the digest of each student's code, as it will be once this download is recorded.
        places: where each student's work is in the file.
    """

    known: dict[str, Student]
    file: IO[bytes]
    codes: dict[str, str] = field(init=False)
    places: dict[str, int] = field(default_factory=dict)
    _picture_places: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.codes = {id: student.code for id, student in self.known.items()}

    def add(self, work: Work) -> None:
        self.codes[work.student] = work.code
        for name, data in work.pictures.items():  # Much of a class has the same plots.
            if name not in self._picture_places:
                self._picture_places[name] = self._put(data)
        self.places[work.student] = self._put((replace(work, pictures={}), list(work.pictures)))

    def work(self, student: str, with_pictures: bool = True) -> Work:
        self.file.seek(self.places[student])
        work, names = pickle.load(self.file)
        for name in names if with_pictures else ():
            self.file.seek(self._picture_places[name])
            work.pictures[name] = pickle.load(self.file)
        assert isinstance(work, Work)
        return work

    def _put(self, thing: object) -> int:
        place = self.file.seek(0, 2)
        pickle.dump(thing, self.file)
        return place


@contextmanager
def receiving(record: Record, known: dict[str, Student]) -> Iterator[Download]:
    """The temporary file is in the graded folder, since the usual place for one may be memory."""
    try:
        with tempfile.TemporaryFile(dir=record.out) as file:
            yield Download(known, file)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT) and not error.filename:
            error.filename = str(record.out)
        raise


def is_new_attempt(student: Student | None, work: Work) -> bool:
    """The same files handed in again are a new attempt too, if the course system says so."""
    return not student or student.digest != work.digest or student.identity.is_older(work.identity)


def save(record: Record, work: Work, result: Result, setup: str, cohort: str) -> None:
    """Record work as a new attempt, with its result, within the caller's transaction."""
    earlier = record.attempts(work.student)
    attempt = record.add_attempt(work, _doubt(record, earlier, work))
    record.add_result(attempt, result, setup, cohort)
    identical.inherit(record, work.student)
    if earlier and migrate.has_same_code(record, earlier[-1], work):
        _carry_override(record, work.student, earlier[-1].code)


def update(record: Record, student: Student, work: Work) -> None:
    """The attempt is the same, but a name may have changed, or a plot have been drawn again."""
    record.db.execute(
        "UPDATE attempts SET attention = ?, about = ?, origins = ? WHERE id = ?",
        [
            work.attention,
            pack(work.identity.to_json()),
            pack(work.submission.origins),
            student.attempt,
        ],
    )
    record.store_files(student.attempt, work)
    record.touch(student.id)


def _doubt(record: Record, earlier: list[Attempt], work: Work) -> str:
    if not earlier:
        return ""
    parts = [record.course.kit.parts[name] for name in record.course.parts]
    needed = {file for part in parts for file in part.definitions.values()}
    had = {file for attempt in earlier for file in attempt.origins}
    if not work.attention and (lost := needed & had - work.submission.origins.keys()):
        return f"{' and '.join(sorted(lost))} came with an earlier attempt, but not with this one."
    # Where a course system gives no order, only the work itself can show that a download is old.
    if work.identity.system and not earlier[-1].identity.is_older(work.identity):
        in_order_seen = list(dict.fromkeys(attempt.digest for attempt in earlier if attempt.code))
        if work.digest in in_order_seen[:-1]:
            return (
                "These are the files of an attempt that a later one replaced. "
                "If this download is an old one, grade the newest again."
            )
    return ""


def _carry_override(record: Record, student: str, earlier_code: str) -> None:
    slot = marks.slots(record, student)[marks.OVERRIDE]
    if slot.mark and slot.mark.decision.basis == earlier_code != slot.basis:
        decision = replace(slot.mark.decision, basis=slot.basis, source="upgrade")
        marks.append(record, [student], marks.OVERRIDE, decision, slot.mark.who)


def note_lookalikes(record: Record, entries: Mapping[str, Entry]) -> None:
    """Remember who may be the same person. Two who are in one download are not."""
    before = set(record.db.execute("SELECT student, other FROM lookalikes"))
    pairs = {pair for pair in before if not all(id in entries for id in pair)}
    for id, entry in entries.items():
        for other in entry.lookalikes:
            pairs |= {(id, other), (other, id)}
    if pairs != before:
        record.db.execute("DELETE FROM lookalikes")
        record.db.executemany("INSERT INTO lookalikes VALUES (?, ?)", pairs)
        record.touch()
