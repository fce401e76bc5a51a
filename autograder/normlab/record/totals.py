"""The final grade. grades.csv, the reports, the marking pages and uploads all get it from here."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..final import FinalGrade, Lateness
from ..late import DAY
from ..reports.text import on_crashes
from ..result import points
from ..systems import hand_ins
from . import marks, rubric
from .marks import ADJUSTMENT, BLANK, COMMENT, LATE_DAYS, OVERRIDE
from .question_grade import question_grade
from .store import Record
from .store.students import Student


class Row(NamedTuple):
    """What a list of the class shows of a final grade."""

    student: str
    name: str
    score: float | None
    total: float | None
    decisions: list[str]
    unmarked: list[str]
    waiting: Sequence[tuple[float, str]] = ()
    overridden: bool = False


def final_grade(record: Record, student: str) -> FinalGrade:
    with record.reading():
        return next(_final_grades(record, [record.student(student)]))


def final_grades(record: Record) -> dict[str, FinalGrade]:
    with record.reading():
        return {grade.student: grade for grade in _final_grades(record, record.roll())}


def listing(record: Record) -> list[Row]:
    """Everyone in order of id. A row is kept until something changes that it depends on."""
    rows = record.outputs("listing")
    if not all(rows.values()):
        with record.writing():
            rows = record.outputs("listing")
            new = {}
            for grade in _final_grades(record, record.touched()):
                row = grade.name, grade.code, grade.total, grade.decisions, grade.unmarked
                overridden = grade.override is not None
                new[grade.student] = json.dumps([grade.student, *row, grade.waiting, overridden])
            record.set_outputs("listing", new)
            rows |= new
    return [Row(*row) for row in json.loads(f"[{','.join(rows.values())}]")]


def waiting(grades: Iterable[Row | FinalGrade]) -> dict[str, str]:
    """The points that wait on a crash, in words by student. The dearest come first."""
    found = [grade for grade in grades if grade.waiting]
    found.sort(key=lambda grade: -sum(worth for worth, _ in grade.waiting))
    return {grade.student: on_crashes(grade.waiting) for grade in found}


def untimed(record: Record) -> list[str]:
    """The students of whom neither the download nor an instructor says when they handed in."""
    return [
        student.id
        for student in record.roll()
        if hand_ins.is_untimed(student.identity)
        and marks.slots(record, student)[LATE_DAYS].value.points is None
    ]


def known_as(student: Student) -> list[str]:
    """The ids by which the late policy may speak of a student, or of a member of their group."""
    return hand_ins.known_as(student.id, student.identity)


def _final_grades(record: Record, students: Iterable[Student]) -> Iterator[FinalGrade]:
    course = record.course
    max_total = marks.possible(course)
    items = {question: rubric.items(record, question) for question in course.questions}
    for student in students:
        slots = marks.slots(record, student)
        held = {field: reason for field, slot in slots.items() if (reason := slot.held)}
        # A held mark says nothing.
        values = {field: slot.value for field, slot in slots.items()} | dict.fromkeys(held, BLANK)
        questions = [question_grade(slots[name], items[name], name in held) for name in items]
        unmarked = [
            each.question
            for each in questions
            if each.points is None and each.max_points and each.question not in held
        ]
        override, adjustment = values[OVERRIDE].points, values[ADJUSTMENT].points or 0
        code = student.score if override is None else override
        lateness = _lateness(record, student, values[LATE_DAYS].points, max_total)
        total = None
        if code is not None and isinstance(lateness, Lateness) and not held and not unmarked:
            written = sum(each.points or 0 for each in questions)
            total = points(max(0, code + written + adjustment - lateness.penalty))
        yield FinalGrade(
            student.id,
            total,
            max_total,
            student.score,
            course.max_score,
            override,
            tuple(questions),
            adjustment,
            Lateness() if isinstance(lateness, str) else lateness,
            values[COMMENT].text,
            student.attention if override is None else None,
            tuple(held.items()),
            tuple(unmarked),
            needs_late_days=lateness if isinstance(lateness, str) and LATE_DAYS not in held else "",
            gradebook_ids=marks.gradebook_ids(slots),
            name=student.identity.name,
            waiting=student.waiting if override is None and not student.attention else (),
        )


def _lateness(
    record: Record, student: Student, typed_days: float | None, max_total: float
) -> Lateness | str:
    """The lateness, or else why the instructor has to give it."""
    if not (policy := record.policy):
        return Lateness()
    if typed_days is not None:
        return policy.lateness(known_as(student), policy.due + typed_days * DAY, max_total)
    return hand_ins.lateness(policy, student.id, student.identity, student.digest, max_total)
