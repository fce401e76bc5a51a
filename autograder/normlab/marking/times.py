"""When work came and when it was due, by the course's clock, which decides what is late."""

from datetime import datetime

from ..course.late import Policy
from ..record.store.attempts import Attempt
from ..systems.hand_ins import known_as
from ..systems.identity import Identity


def clock(time: datetime, policy: Policy | None) -> str:
    """A time without a zone is in the course's."""
    if policy:
        zone = policy.due.tzinfo
        time = time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)
    return f"{time:%Y-%m-%d %H:%M %Z}".strip()


def handed_in(attempt: Attempt, policy: Policy | None) -> str:
    """A time that cannot be read is given as the course system wrote it."""
    time = attempt.identity.time_of(attempt.digest)
    return clock(time, policy) if time else attempt.identity.submitted or "Not given"


def extension(student: str, identity: Identity, policy: Policy) -> str:
    """The student's own due time, from the course file or a worksheet, if it is later."""
    times = [policy.extensions.get(name.casefold()) for name in known_as(student, identity)]
    if (sheet := identity.hand_in) and sheet.due and sheet.is_readable:
        times.append(datetime.fromisoformat(sheet.due).replace(tzinfo=policy.due.tzinfo))
    latest = max(filter(None, times), default=policy.due)
    return clock(latest, policy) if latest > policy.due else ""
