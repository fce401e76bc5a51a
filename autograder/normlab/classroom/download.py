"""Compare a download with the record, and record the work that is new.

All work is read before any is recorded, since the download may turn out to be the wrong one.
"""

import errno
import pickle
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import IO

from ..record import identical, manual, migrate
from ..record.store import Record
from ..record.store.students import RecordedStudent
from ..record.work import Work
from ..result import Result
from ..systems.entry import DownloadEntry
from ..systems.registry import system_of
from . import doubts
from .doubts import Age


@dataclass
class Download:
    """The work that has been read. It waits in a temporary file, so that memory stays small.

    Attributes:
        known: the class as the record has it.
        codes: the digest of each student's code, as it will be once this download is recorded.
        places: the offset of each student's work in the file.
    """

    known: dict[str, RecordedStudent]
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
def receiving(record: Record, known: dict[str, RecordedStudent]) -> Iterator[Download]:
    """An empty Download. Its file is in the graded folder, since /tmp may be in memory."""
    try:
        with tempfile.TemporaryFile(dir=record.out) as file:
            yield Download(known, file)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT) and not error.filename:
            error.filename = str(record.out)
        raise


def is_new_attempt(student: RecordedStudent | None, work: Work) -> bool:
    """The same files handed in again are a new attempt too, if the course system says so."""
    return not student or student.digest != work.digest or student.identity.is_older(work.identity)


def save(
    record: Record, work: Work, result: Result, setup: str, class_digest: str, age: Age
) -> None:
    """Record work as a new attempt, with its result, within the caller's transaction."""
    earlier = record.attempts(work.student)
    attempt = record.add_attempt(work)
    record.add_result(attempt, result, setup, class_digest)
    record.set_doubt(attempt, work, *doubts.about(record, earlier, work, age))
    # Where a file could not be read, the missing answers may be in that file.
    if earlier and not work.blank:
        record.carry_answers(attempt, work)
    if record.course.questions:
        identical.inherit(record, work.student)
    if earlier:
        migrate.carry_marks(record, earlier[0], work)
        manual.release_marks(record, record.student(work.student))


def update(record: Record, student: RecordedStudent, work: Work, age: Age) -> None:
    """Store an unchanged attempt again: a name may have changed, or a plot been drawn anew."""
    if age.is_newest:
        earlier = record.attempts(student.id)[:-1]
        record.set_doubt(student.attempt, work, *doubts.about(record, earlier, work, age))
    record.update_attempt(student, work)


def note_time(record: Record, path: Path, entries: Mapping[str, DownloadEntry], age: Age) -> None:
    """Record when each student's latest download was made, if only a worksheet has their times.

    That is the time of the download's newest file. A zip's times have no zone, so the time when
    the download was saved is an upper bound, in case the server's zone is ahead.
    """
    if not (ids := [id for id in entries if system_of(entries[id].identity).needs_export]):
        return
    saved = path.stat().st_mtime if path.is_file() and not age.is_newest else time.time()
    zone = record.policy.due.tzinfo if record.policy else None
    made = datetime.fromtimestamp(saved, zone).replace(tzinfo=None)
    if age.dated and not age.is_newest:
        made = min(made, datetime.fromtimestamp(age.dated))
    with record.writing():
        times = record.setting("downloaded", {})
        times |= {id: max(times.get(id, ""), made.isoformat(timespec="seconds")) for id in ids}
        record.remember(downloaded=times)
        for student in record.roll(dropped_too=True):
            hand_in = student.identity.hand_in
            if hand_in and (now := hand_in.with_download_time(times.get(student.id))) != hand_in:
                record.set_identity(student, replace(student.identity, hand_in=now))


def note_possible_duplicates(record: Record, entries: Mapping[str, DownloadEntry]) -> None:
    """Record who may be the same person. Two students who are in one download are not."""
    pairs = {pair for pair in record.possible_duplicates() if not all(id in entries for id in pair)}
    for id, entry in entries.items():
        for other in entry.possible_duplicates:
            pairs |= {(id, other), (other, id)}
    record.set_possible_duplicates(pairs)
