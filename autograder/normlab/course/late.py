"""The course file's [late] section: when work is due, and what lateness costs."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple

from ..errors import UserError
from ..result import points
from . import validate
from .final import Lateness

DAY = timedelta(days=1)
MOST_DAYS = 365
RANGES = {
    "grace_minutes": (0, 1440),
    "percent_per_day": (0, 100),
    "max_percent": (0, 100),
    "slip_days": (0, MOST_DAYS),
}
KEYS = ("due", "zone", *RANGES, "deduct", "extensions", "slip_days_left")


class SlipDays(NamedTuple):
    """A number of slip days, as a range. `doubt` says why the exact number is not known."""

    fewest: int
    most: int
    doubt: str = ""

    def less(self, used: "SlipDays") -> "SlipDays":
        fewest, most = max(0, self.fewest - used.most), max(0, self.most - used.fewest)
        doubt = self.doubt or used.doubt
        return SlipDays(fewest, most, doubt if fewest < most else "")


@dataclass(frozen=True)
class Policy:
    """A course's late policy. Days go by the clock of the course's zone, even when clocks change.

    Attributes:
        percent_per_day: of the full marks, for each day begun.
        deduct: False if the course system takes the points off itself.
        extensions: a later due time, by student.
        slip_days_left: by student, in place of `slip_days`.
    """

    due: datetime
    percent_per_day: float
    grace_minutes: float = 0
    max_percent: float = 100
    slip_days: int = 0
    deduct: bool = True
    extensions: dict[str, datetime] = field(default_factory=dict)
    slip_days_left: dict[str, int] = field(default_factory=dict)

    def for_student(self, id: str, names: Iterable[str]) -> "Policy":
        """The policy of one submission, whose authors go by `names`.

        It has their longest extension and their fewest slip days, both under `id`.
        """
        known, id = {name.casefold() for name in names}, id.casefold()
        due = [self.extensions[name] for name in known & self.extensions.keys()]
        left = [self.slip_days_left[name] for name in known & self.slip_days_left.keys()]
        return replace(
            self,
            extensions={id: max(due)} if due else {},
            slip_days_left={id: min(left)} if left else {},
        )

    def lateness(self, student: str, submitted: datetime, max_total: float) -> Lateness:
        """What a submission at this time costs. A time without a zone is in the course's zone."""
        due = self.extensions.get(student.casefold(), self.due)
        over = _in_zone(submitted, self.due.tzinfo) - due - timedelta(minutes=self.grace_minutes)
        days = max(0, math.ceil(over / DAY))
        free = min(days, self.slip_days_left.get(student.casefold(), self.slip_days))
        percent = min(self.max_percent, (days - free) * self.percent_per_day)
        return Lateness(days, free, points(max_total * percent / 100) if self.deduct else 0)


def parse(table: Mapping[str, object]) -> Policy | None:
    """Read the section, or raise UserError. A due time alone is no policy."""
    if set(table) <= {"due"}:
        return None
    for key in table:
        if key not in KEYS:
            raise UserError(f"[late] has no setting called {key!r}. It has: {', '.join(KEYS)}.")
    for key in "due", "percent_per_day":
        if key not in table:
            raise UserError(f"[late] needs {key}.")
    due = _time("due", table["due"])
    zone = _zone(table["zone"]) if "zone" in table else due.tzinfo
    if zone is None:
        raise UserError('[late] needs the zone of its due time, such as zone = "Europe/Berlin".')
    due = _in_zone(due, zone)
    numbers = {
        key: validate.number(key, table[key], *RANGES[key]) for key in RANGES if key in table
    }
    if not isinstance(deduct := table.get("deduct", True), bool):
        raise UserError(f"deduct must be true or false, without quotes. It is {deduct!r}.")
    return Policy(
        due,
        numbers["percent_per_day"],
        numbers.get("grace_minutes", 0),
        numbers.get("max_percent", 100),
        whole_days("slip_days", table.get("slip_days", 0)),
        deduct,
        {who: _extension(who, value, due) for who, value in _by_student(table, "extensions")},
        {who: whole_days(who, value) for who, value in _by_student(table, "slip_days_left")},
    )


def _in_zone(time: datetime, zone: tzinfo | None) -> datetime:
    return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)


def _time(name: str, value: object) -> datetime:
    """A date alone is refused, since it may mean the start of that day or its end."""
    if isinstance(value, datetime):
        return value
    if isinstance(value, str) and ":" in value:
        try:
            return datetime.fromisoformat(value.strip().replace("Z", "+00:00"))
        except ValueError:
            pass
    raise UserError(f"{name} must be a date and time, such as 2026-03-01 23:59:00. It is {value}.")


def _zone(name: object) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        raise UserError(
            f'there is no zone called {name!r}. Write it like "America/Los_Angeles" or "UTC".'
        ) from None


def whole_days(name: str, value: object) -> int:
    return validate.whole_number(name, value, 0, MOST_DAYS, "days")


def _extension(student: str, value: object, due: datetime) -> datetime:
    if isinstance(value, int | float):
        return due + whole_days(student, value) * DAY
    extended = _in_zone(_time(student, value), due.tzinfo)
    if extended < due:
        raise UserError(f"the extension for {student} ends before the work is due.")
    return extended


def _by_student(table: Mapping[str, object], key: str) -> list[tuple[str, object]]:
    entries = table.get(key, {})
    if not isinstance(entries, dict) or any(isinstance(value, dict) for value in entries.values()):
        raise UserError(
            f'write [late.{key}] as a heading, with lines such as "ada.quill" = 2 under it. '
            "A name with a dot in it needs the quotes."
        )
    return [(name.strip().casefold(), value) for name, value in entries.items()]
