"""When work came and when it was due, by the course's clock, which decides what is late."""

from datetime import datetime

from ..course.late import Policy
from ..record.store.attempts import Attempt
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


def extension(identity: Identity, policy: Policy) -> str:
    """A student's later due time, from their own policy or a worksheet. Empty if they have none."""
    times = list(policy.extensions.values())
    if (sheet := identity.hand_in) and sheet.due and sheet.is_readable:
        times.append(datetime.fromisoformat(sheet.due).replace(tzinfo=policy.due.tzinfo))
    latest = max(times, default=policy.due)
    return clock(latest, policy) if latest > policy.due else ""
