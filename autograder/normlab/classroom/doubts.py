"""Why a new attempt may not be the one that should count."""

from collections.abc import Collection
from typing import NamedTuple

from ..record import migrate
from ..record.store import Record
from ..record.store.attempts import Attempt
from ..record.work import Work
from ..systems.entry import DownloadEntry

SETTLE = "Grade the newest download or, if this one is the newest, grade it with --newest."
REPLACED = f"These seem to be the files of an attempt that a later one replaced. {SETTLE}"


class Age(NamedTuple):
    """What is known of when a download was made.

    Attributes:
        dated: the time of its newest file, or 0.
        is_newest: the instructor has said that no later download was graded.
        in_place: the students whose recorded work was read from this same folder of the
            instructor's. Any change to their files is an edit, whatever its date.
    """

    dated: float
    is_newest: bool
    in_place: Collection[str] = ()


def newest_file(entries: Collection[DownloadEntry]) -> float:
    """The time of the students' newest file. 0 if the course system puts attempts in order."""
    if all(entry.identity.is_ordered for entry in entries):
        return 0
    return max((file.modified() for entry in entries for _, file in entry.files()), default=0)


def about(record: Record, earlier: list[Attempt], work: Work, age: Age) -> tuple[str, float]:
    """The doubts about work that follows the `earlier` attempts, and the date to record for it."""
    is_dated = bool(age.dated) and not work.identity.is_ordered
    if is_dated:
        earlier = [migrate.with_date(record, attempt, work) for attempt in earlier]
    latest = max((attempt.dated for attempt in earlier), default=0)
    dated = age.dated if is_dated else latest
    if age.is_newest or work.student in age.in_place:
        return _lost_files(record, earlier, work), max(dated, latest + 0.001)
    # A file that is copied gets a new time, so work keeps the date that it first came with.
    dated = next((attempt.dated for attempt in earlier if attempt.digest == work.digest), dated)
    doubts = _lost_files(record, earlier, work), _order(record, earlier, work, dated)
    return " ".join(filter(None, doubts)), dated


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
    """The doubt if this work may be older than an attempt that is already recorded."""
    if not earlier:
        return ""
    if migrate.may_be_older(record, earlier, work):
        return f"{migrate.UNORDERED} {SETTLE}"
    if earlier[-1].identity.is_older(work.identity):
        return ""
    # Work is ordered by its date, and then by when it was first graded.
    ranks: dict[str, tuple[float, int]] = {}
    for attempt in earlier:
        if attempt.code:
            ranks.setdefault(attempt.digest, (attempt.dated, len(ranks)))
    rank = ranks.get(work.digest, (dated, len(ranks)))
    return REPLACED if any(other > rank for other in ranks.values()) else ""
