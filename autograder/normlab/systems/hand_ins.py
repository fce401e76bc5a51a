"""The late penalty that follows from a course system's times, or the reason why it is unknown."""

from dataclasses import replace
from datetime import datetime, timedelta

from ..course.final import Lateness
from ..course.late import Policy
from .identity import HandIn, Identity
from .registry import system_of

BY_HOW_MUCH = "It was late, and the download does not say by how much. Give late_days."
UNREADABLE = "The time when it was handed in cannot be read. Give late_days, if only 0."
OTHER_FILES = (
    "These files came after the last worksheet. Give `normlab gradebook` a new one, or give "
    "late_days."
)
CHANGED = (
    "It was handed in again, perhaps with other files. Grade a new download, or give late_days."
)
ON_TIME_HERE = (
    "The worksheet calls it late, but its time is before the course's due time. See that the two "
    "have the same due time and zone, or give late_days."
)
ON_TIME_THERE = (
    "Its time is after the course's due time, but the worksheet does not call it late. See that "
    "the two have the same due time and zone, or give late_days."
)
LAST_MINUTE = "It came in the minute when a day ended, and no seconds are given. Give late_days."

# A worksheet cuts the seconds off.
REST_OF_MINUTE = timedelta(seconds=59)


def known_as(student: str, identity: Identity) -> list[str]:
    """The ids by which the late policy may speak of a student, or of a member of their group."""
    return [student, *system_of(identity).aliases(identity)]


def is_untimed(identity: Identity) -> bool:
    """Whether nothing has been said of when the work came."""
    return identity.late is None and not identity.hand_in and not system_of(identity).gives_times


def lateness(
    policy: Policy, student: str, identity: Identity, work: str, max_total: float
) -> Lateness | str:
    """The lateness of the work with this digest, or else what the instructor has to settle.

    Args:
        policy: the student's own, from `Policy.for_student`.
    """
    found = Lateness()
    if hand_in := identity.hand_in:
        found, doubt = _from_worksheet(policy, student, hand_in, max_total)
        doubt = doubt if hand_in.work == work else OTHER_FILES
    elif time := identity.time:
        found, doubt = policy.lateness(student, time, max_total), ""
    elif system_of(identity).gives_times:
        doubt = UNREADABLE
    else:
        doubt = BY_HOW_MUCH if identity.late else ""
    return doubt if doubt and policy.deduct else found


def _from_worksheet(
    policy: Policy, student: str, hand_in: HandIn, max_total: float
) -> tuple[Lateness, str]:
    """The lateness by the worksheet's last time, and the reason for doubting it, if any."""
    if not hand_in.times:
        return Lateness(), BY_HOW_MUCH if hand_in.late else ""
    if not hand_in.is_readable:
        return Lateness(), UNREADABLE

    def in_zone(text: str) -> datetime:
        return datetime.fromisoformat(text).replace(tzinfo=policy.due.tzinfo)

    if hand_in.due:
        policy = replace(policy, due=max(policy.due, in_zone(hand_in.due)))
    first, last = in_zone(hand_in.times[0]), in_zone(hand_in.times[-1])
    found = policy.lateness(student, last, max_total)
    if policy.lateness(student, first, max_total) != found:
        return found, CHANGED
    if hand_in.late is False:
        return found, ON_TIME_THERE if found.days else ""
    if hand_in.late and last + REST_OF_MINUTE <= policy.due:
        return found, ON_TIME_HERE
    same = policy.lateness(student, last + REST_OF_MINUTE, max_total) == found
    return found, "" if same else LAST_MINUTE
