"""Why a new attempt may not be the one that should count."""

import zipfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ..intake import names
from ..record import migrate
from ..record.store import Record
from ..record.store.attempts import Attempt
from ..record.work import Work
from ..systems.entry import Entry
from ..systems.identity import Identity

SETTLE = "Grade the newest download or, if this one is the newest, grade it with --newest."
REPLACED = f"These seem to be the files of an attempt that a later one replaced. {SETTLE}"
UNORDERED = f"This differs from the work graded before the upgrade, and may be older. {SETTLE}"


class Age(NamedTuple):
    """What is known of when a download was made.

    Attributes:
        dated: the time of its newest file, or 0.
        is_newest: the instructor says so.
        in_place: the students whose recorded work was read from this same folder of the
            instructor's. A change to it is an edit, whatever its date.
    """

    dated: float
    is_newest: bool
    in_place: Collection[str] = ()


def newest_file(download: Path, entries: Iterable[Entry]) -> float:
    """Its time, where the course system gives no order of its own. Otherwise 0."""
    if not any(_is_unordered(entry.identity) for entry in entries):
        return 0
    with suppress(OSError, ValueError, zipfile.BadZipFile):
        if download.is_dir():
            return max(path.lstat().st_mtime for path in download.rglob("*") if path.is_file())
        if names.is_tar(str(download.resolve())):
            import tarfile

            with suppress(tarfile.TarError, EOFError), tarfile.open(download) as tar:
                return max(member.mtime for member in tar if member.isfile())
        with zipfile.ZipFile(download) as archive:
            return datetime(*max(file.date_time for file in archive.infolist())).timestamp()
    return 0


def about(record: Record, earlier: list[Attempt], work: Work, age: Age) -> tuple[str, float]:
    """The doubts about work that follows these attempts, and the date to keep for it."""
    is_dated = bool(age.dated) and _is_unordered(work.identity)
    if is_dated:
        earlier = [_with_date(record, attempt, work) for attempt in earlier]
    latest = max((attempt.dated for attempt in earlier), default=0)
    dated = age.dated if is_dated else latest
    if age.is_newest or work.student in age.in_place:
        return _lost_files(record, earlier, work), max(dated, latest + 0.001)
    # A file that is copied gets a new time, so work keeps the date that it first came with.
    dated = next((attempt.dated for attempt in earlier if attempt.digest == work.digest), dated)
    doubts = _lost_files(record, earlier, work), _order(record, earlier, work, dated)
    return " ".join(filter(None, doubts)), dated


def _with_date(record: Record, attempt: Attempt, work: Work) -> Attempt:
    """An older format kept no date, so the attempt may be as new as its first grading."""
    if attempt.dated:
        return attempt
    # That release may have read the same files into another digest.
    digest = work.digest if migrate.is_same_work(record, attempt, work) else attempt.digest
    return replace(attempt, dated=datetime.fromisoformat(attempt.seen).timestamp(), digest=digest)


def _is_unordered(identity: Identity) -> bool:
    return not identity.attachments and not identity.time


def _lost_files(record: Record, earlier: list[Attempt], work: Work) -> str:
    """The doubt if a graded file of an earlier attempt is missing from this work."""
    missing = {file for attempt in earlier for file in attempt.origins}
    missing -= work.submission.origins.keys()
    if not missing or work.attention:
        return ""
    parts = [record.course.kit.parts[name] for name in record.course.parts]
    if lost := missing & {file for part in parts for file in part.definitions.values()}:
        return f"{' and '.join(sorted(lost))} came with an earlier attempt, but not with this one."
    return ""


def _order(record: Record, earlier: list[Attempt], work: Work, dated: float) -> str:
    if not earlier:
        return ""
    first, last = earlier[0], earlier[-1]
    # Format 1 did not keep the numbers that put Canvas's uploads in order.
    if (
        work.identity.attachments
        and first.identity.system
        and _is_unordered(first.identity)
        and (first is last or UNORDERED in last.doubt)
    ):
        is_format_1 = record.gradings(first.id)[0][1] == migrate.FORMAT_1
        if is_format_1 and not migrate.is_same_work(record, first, work):
            return UNORDERED
    if last.identity.is_older(work.identity):
        return ""
    # Of two with one date, the newer is the one that was first seen later.
    ranks: dict[str, tuple[float, int]] = {}
    for attempt in earlier:
        if attempt.code:
            ranks.setdefault(attempt.digest, (attempt.dated, len(ranks)))
    rank = ranks.get(work.digest, (dated, len(ranks)))
    return REPLACED if any(other > rank for other in ranks.values()) else ""
