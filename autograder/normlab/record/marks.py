"""What people decide: points for answers, overrides, adjustments, late days and comments.

Each of these is a *field* of a student, and a new mark never erases the mark before it. A mark has
a *basis*, which identifies the answer, the code or the attempt that it was given for. If the basis
changes, the mark is *held*: it does not count until someone gives it again.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..course import Course
from ..course.late import MOST_DAYS
from ..errors import UserError
from ..result import points as rounded
from . import rubric
from .rubric import MAX_TEXT, Conflict, Item
from .store import Record
from .store.attempts import CARRIED
from .store.marks import Decision, Mark, MarkValue
from .store.students import RecordedStudent

OVERRIDE, ADJUSTMENT, LATE_DAYS = "override", "adjustment", "late_days"
COMMENT, GRADEBOOK_IDS = "comment", "gradebook_ids"
TEXTS = (COMMENT, GRADEBOOK_IDS)
# Ends an override's basis while the attempt is in doubt, so that an earlier override is held.
IN_DOUBT = " in doubt"
RESUBMITTED = "A new submission has been graded meanwhile. Look at it first."


BLANK = MarkValue()


@dataclass(slots=True)
class Slot:
    """One field of one student, as it stands.

    Attributes:
        basis, out_of: the basis and the full marks that a new mark would get.
        mark: the latest mark, if there is one.
    """

    field: str
    basis: str
    out_of: float | None = None
    mark: Mark | None = None

    @property
    def value(self) -> MarkValue:
        return self.mark.value if self.mark else BLANK

    @property
    def mark_id(self) -> int:
        return self.mark.id if self.mark else 0

    @property
    def version(self) -> str:
        """Changes with the mark and with the basis."""
        return f"{self.mark_id}-{self.basis}"

    @property
    def held(self) -> str:
        """Why the mark does not count until someone gives it again. Empty if it counts."""
        if self.mark is None:
            return ""
        decision, value = self.mark.decision, self.mark.value
        if decision.dispute:
            return decision.dispute
        if value.points is None and not value.items:
            return ""
        if decision.basis != self.basis:
            if self.field == LATE_DAYS and decision.basis.split()[0] == self.basis.split()[0]:
                return f"The due time has moved since {LATE_DAYS} was given."
            if self.field in (OVERRIDE, LATE_DAYS):
                return f"The submission has changed since {self.field} was given."
            if not self.basis or self.basis.startswith(CARRIED):
                return f"The answer to {self.field} was marked, and the latest attempt has none."
            return f"The answer to {self.field} has changed since it was marked."
        if decision.out_of != self.out_of and value.points is not None:
            return (
                f"{self.field} was given out of {decision.out_of}, and is now out of {self.out_of}."
            )
        return ""


def fields(course: Course) -> list[str]:
    return [*course.questions, ADJUSTMENT, OVERRIDE, LATE_DAYS, *TEXTS]


def possible(course: Course) -> float:
    """Full marks for the code and the written questions."""
    return rounded(course.max_score + sum(course.questions.values()))


def slots(record: Record, student: str | RecordedStudent) -> dict[str, Slot]:
    """Every field of a student."""
    course = record.course
    with record.reading():
        current = record.student(student) if isinstance(student, str) else student
        answers = record.answer_digests(current.attempt) if course.questions else {}
        latest = {mark.field: mark for mark in record.marks(current.id)}
    bases: dict[str, tuple[str, float | None]] = {
        question: (answers.get(question, current.blank), worth)
        for question, worth in course.questions.items()
    }
    bases[OVERRIDE] = current.code + IN_DOUBT if current.doubt else current.code, course.best_score
    bases[LATE_DAYS] = late_basis(record, current.attempt), None
    # Without a late policy, late days do not count, so they are never held.
    if not record.policy and LATE_DAYS in latest:
        bases[LATE_DAYS] = latest[LATE_DAYS].decision.basis, None
    return {
        field: Slot(field, *bases.get(field, ("", None)), latest.get(field))
        for field in fields(course)
    }


def gradebook_ids(slots: dict[str, Slot]) -> tuple[str, ...]:
    """The ids, even if their mark is held, so that the whole group stays out of uploads."""
    return tuple(re.findall(r"[^\s,;]+", slots[GRADEBOOK_IDS].value.text))


def late_basis(record: Record, attempt: int | str) -> str:
    """The basis of `late_days`: the attempt, and the due time that the days count from."""
    return f"{attempt} {record.policy.due.timestamp() if record.policy else None}"


def give(record: Record, student: str, field: str, value: MarkValue, who: str, seen: str) -> None:
    """Save a mark. Raises Conflict unless `seen` is the version of its slot."""
    with record.writing():
        value = checked(record, field, value)
        slot = slots(record, student)[field]
        if slot.version != seen:
            raise conflict(slot, seen)
        record.add_mark([student], field, Decision(value, slot.basis, slot.out_of), who)


def conflict(slot: Slot, seen: str) -> Conflict:
    if slot.mark and seen.endswith(f"-{slot.basis}"):
        return Conflict(f"{slot.mark.who} has changed this meanwhile.")
    return Conflict(RESUBMITTED)


def carry(record: Record, student: str, slot: Slot, source: str) -> None:
    """Record a slot's mark again, with the slot's present basis."""
    assert slot.mark
    decision = replace(slot.mark.decision, basis=slot.basis, source=source, dispute="")
    record.add_mark([student], slot.field, decision, slot.mark.who)


def limits(course: Course, field: str) -> tuple[float, float]:
    """The least and the most that a field of numbers may hold."""
    if field == ADJUSTMENT:
        return -math.ceil(possible(course)), math.ceil(possible(course))
    if field == LATE_DAYS:
        return 0, MOST_DAYS
    return 0, course.best_score if field == OVERRIDE else course.questions[field]


def checked(record: Record, field: str, value: MarkValue) -> MarkValue:
    """The value as it is stored. Raises UserError for one that the field cannot hold."""
    if field not in fields(record.course):
        raise UserError(f"There is no field called {field!r}.")
    if len(value.text) > MAX_TEXT:
        raise UserError(f"A comment may have at most {MAX_TEXT:,} characters.")
    if value.items and not {*value.items} <= {item.id for item in rubric.items(record, field)}:
        raise Conflict("One of these rubric items has been removed meanwhile.")
    text = value.text.replace("\r\n", "\n").strip()
    value = replace(value, items=tuple(sorted({*value.items})), text=text)
    if value.points is None:
        return value
    if field in TEXTS:
        raise UserError(f"{field} takes text, not points.")
    if field == LATE_DAYS and not record.policy:
        raise UserError(f"{LATE_DAYS} would not count, since the course file has no [late].")
    low, high = limits(record.course, field)
    if not low <= value.points <= high or (field == LATE_DAYS and value.points % 1):
        kind = "whole number" if field == LATE_DAYS else "number"
        raise UserError(f"Write a {kind} from {low} to {high}, or leave it blank.")
    return replace(value, points=rounded(value.points))


def earned(slot: Slot, items: Iterable[Item]) -> float | None:
    """The points that a mark stands for under its question's rubric, whether held or not."""
    value = slot.value
    if value.points is not None:
        return value.points
    if not (given := [item.points for item in items if item.id in value.items]):
        return None
    return rounded(min(max(sum(given), 0), slot.out_of or 0))


def describe(value: MarkValue) -> str:
    """Such as `3.5`, `rubric items 2, 5` or `blank`."""
    parts = []
    if value.points is not None:
        parts.append(str(value.points))
    if value.items:
        parts.append("rubric items " + ", ".join(map(str, value.items)))
    if value.text:
        parts.append(f'"{value.text}"')
    return " ".join(parts) or "blank"
