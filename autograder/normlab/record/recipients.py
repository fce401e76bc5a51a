"""Which submission each uploaded grade came from, in case that submission is dropped."""

from collections.abc import Mapping
from typing import NamedTuple

from ..course.final import FinalGrade
from . import totals
from .aliases import Aliases
from .store import Record

HEADING = "Uploaded from a submission that is no longer theirs"


class Recipient(NamedTuple):
    """The last upload for one row of the gradebook.

    Attributes:
        student: the submission that the points came from.
        typed: the submission's gradebook_ids that named this person.
    """

    label: str
    ids: list[str]
    student: str
    typed: list[str]
    points: float


def read(record: Record) -> dict[str, Recipient]:
    """By the course system's id."""
    return {id: Recipient(*each) for id, each in record.setting("recipients", {}).items()}


def displaced(record: Record, grades: Mapping[str, FinalGrade]) -> list[str]:
    """A line for each uploaded grade whose submission is no longer that person's.

    A grade is left out if the person has another submission with the same total.
    """
    lost = [
        each
        for each in read(record).values()
        if each.student not in grades
        or (each.typed and {*each.typed}.isdisjoint(grades[each.student].gradebook_ids))
    ]
    aliases, lines = Aliases(record), []
    known = {student.id: aliases.of(student) for student in record.roll()} if lost else {}
    for each in lost:
        ids = {id.casefold() for id in each.ids}
        theirs = [grades[id] for id in grades if known[id] & ids]
        if not any(grade.total == each.points for grade in theirs):
            now = totals.total_in_words(theirs[0]) if theirs else "none: clear it"
            lines.append(f"{each.label}: uploaded as {each.points}, now {now}")
    return lines
