"""Why a new attempt may not be the one that should count."""

import zipfile
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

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
    """

    dated: float
    is_newest: bool


def newest_file(download: Path, entries: Iterable[Entry]) -> float:
    """Its time, where the course system gives no order of its own. Otherwise 0."""
    if not any(_is_unordered(entry.identity) for entry in entries):
        return 0
    with suppress(OSError, ValueError, zipfile.BadZipFile):
        if download.is_dir():
            return max(path.lstat().st_mtime for path in download.rglob("*") if path.is_file())
        with zipfile.ZipFile(download) as archive:
            return datetime(*max(file.date_time for file in archive.infolist())).timestamp()
    return 0


def about(record: Record, earlier: list[Attempt], work: Work, age: Age) -> tuple[str, float]:
    """The doubts about work that follows these attempts, and the date to keep for it."""
    latest = max((attempt.dated for attempt in earlier), default=0)
    dated = age.dated if age.dated and _is_unordered(work.identity) else latest
    if age.is_newest:
        return _lost_files(record, earlier, work), max(dated, latest + 0.001)
    # A file that is copied gets a new time, so work keeps the date that it first came with.
    dated = next((attempt.dated for attempt in earlier if attempt.digest == work.digest), dated)
    doubts = _lost_files(record, earlier, work), _order(record, earlier, work, dated)
    return " ".join(filter(None, doubts)), dated


def _is_unordered(identity: Identity) -> bool:
    return bool(identity.system) and not identity.attachments and not identity.time


def _lost_files(record: Record, earlier: list[Attempt], work: Work) -> str:
    parts = [record.course.kit.parts[name] for name in record.course.parts]
    needed = {file for part in parts for file in part.definitions.values()}
    had = {file for attempt in earlier for file in attempt.origins}
    if not work.attention and (lost := needed & had - work.submission.origins.keys()):
        return f"{' and '.join(sorted(lost))} came with an earlier attempt, but not with this one."
    return ""


def _order(record: Record, earlier: list[Attempt], work: Work, dated: float) -> str:
    if not earlier or not work.identity.system:
        return ""
    first, last = earlier[0], earlier[-1]
    # Format 1 did not keep the numbers that put Canvas's uploads in order.
    if (
        work.identity.attachments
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
