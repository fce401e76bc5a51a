"""The final grade. grades.csv, the reports, the marking pages and uploads all get it from here."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..course.final import FinalGrade, Lateness, QuestionGrade
from ..course.late import DAY, MOST_DAYS, Policy, SlipDays
from ..reports.text import on_crashes
from ..result import points
from ..systems import hand_ins
from ..systems.registry import system_of
from . import marks, rubric
from .aliases import Aliases
from .marks import ADJUSTMENT, BLANK, COMMENT, LATE_DAYS, OVERRIDE, Slot
from .store import Record
from .store.students import RecordedStudent

NOT_COUNTED = SlipDays(0, MOST_DAYS, "Run `normlab term`.")


class ListedGrade(NamedTuple):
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


def listing(record: Record) -> list[ListedGrade]:
    """The class in order of id. Each row is cached in the record until `touch` clears it."""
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
    return [ListedGrade(*row) for row in json.loads(f"[{','.join(rows.values())}]")]


def waiting(grades: Iterable[ListedGrade | FinalGrade]) -> dict[str, str]:
    """The points that wait on a crash, in words by student. The largest amounts come first."""
    found = [grade for grade in grades if grade.waiting]
    found.sort(key=lambda grade: -sum(worth for worth, _ in grade.waiting))
    return {grade.student: on_crashes(grade.waiting) for grade in found}


def untimed(record: Record) -> list[str]:
    """The students with no time of handing in, and no `late_days`."""
    return [
        student.id
        for student in record.roll()
        if hand_ins.is_untimed(student.identity) and not _has_late_days(record, student)
    ]


def is_penalty_held(grade: FinalGrade) -> bool:
    """Whether the late penalty waits for `late_days` to be given or confirmed."""
    return bool(grade.needs_late_days) or LATE_DAYS in dict(grade.held)


def awaits_time(student: RecordedStudent) -> bool:
    """Whether only an export can say when the work came, and none has."""
    return system_of(student.identity).needs_export and hand_ins.is_untimed(student.identity)


def lacks_time(record: Record, student: RecordedStudent) -> bool:
    """Whether a grade may be without its late penalty only because no export has given a time."""
    deducts = bool(record.policy and record.policy.deduct)
    return deducts and awaits_time(student) and not _has_late_days(record, student)


def _has_late_days(record: Record, student: RecordedStudent) -> bool:
    return marks.slots(record, student)[LATE_DAYS].value.points is not None


def outdated_uploads(record: Record, grades: Mapping[str, FinalGrade]) -> dict[str, float]:
    """The last uploaded total of each student whose total has changed since.

    A total above the maximum may have been uploaded as the maximum, and that is no change.
    """
    last = {id: points(uploads[-1][1]) for id in grades if (uploads := record.uploads(id))}
    return {
        id: sent
        for id, sent in last.items()
        if sent != grades[id].total and not (grades[id].above_full and sent == grades[id].max_total)
    }


def upload_changes(uploads: Mapping[str, float], grades: Mapping[str, FinalGrade]) -> list[str]:
    return [
        f"{id}: uploaded as {sent}, now {total_in_words(grades[id])}"
        for id, sent in uploads.items()
    ]


def total_in_words(grade: FinalGrade) -> str:
    return "held: settle the hold first" if grade.total is None else str(grade.total)


def upload_advice(uploads: Mapping[str, float], grade: FinalGrade) -> str:
    """What to add to a line about a changed grade, given the `outdated_uploads`."""
    if grade.student not in uploads:
        return ""
    first = "settle the hold, then " if grade.total is None else ""
    return f". Uploaded as {uploads[grade.student]}: {first}upload it again"


def _final_grades(record: Record, students: Iterable[RecordedStudent]) -> Iterator[FinalGrade]:
    course = record.course
    max_total = marks.possible(course)
    items = {question: rubric.items(record, question) for question in course.questions}
    slip_days = record.slip_days() if course.term else None
    aliases = Aliases(record)
    for student in students:
        slots = marks.slots(record, student)
        held = {field: reason for field, slot in slots.items() if (reason := slot.held)}
        # A held mark counts as blank.
        values = {field: slot.value for field, slot in slots.items()} | dict.fromkeys(held, BLANK)
        questions = [_question_grade(slots[name], items[name], name in held) for name in items]
        unmarked = [
            each.question
            for each in questions
            if each.points is None and each.max_points and each.question not in held
        ]
        override, adjustment = values[OVERRIDE].points, values[ADJUSTMENT].points or 0
        code = student.score if override is None else override
        days = None if slip_days is None else slip_days.get(student.id, NOT_COUNTED)
        late = _in_term(aliases.policy(student), days, student, values[LATE_DAYS].points, max_total)
        total = None
        if code is not None and isinstance(late, Lateness) and not held and not unmarked:
            written = sum(each.points or 0 for each in questions)
            total = points(max(0, code + written + adjustment - late.penalty))
        yield FinalGrade(
            student.id,
            total,
            max_total,
            student.score,
            course.max_score,
            override,
            tuple(questions),
            adjustment,
            Lateness() if isinstance(late, str) else late,
            values[COMMENT].text,
            student.attention if override is None else None,
            tuple(held.items()),
            tuple(unmarked),
            needs_late_days=late if isinstance(late, str) and LATE_DAYS not in held else "",
            gradebook_ids=marks.gradebook_ids(slots),
            name=student.identity.name,
            waiting=student.waiting if override is None and not student.attention else (),
        )


def _question_grade(slot: Slot, items: list[rubric.Item], held: bool) -> QuestionGrade:
    worth, value = slot.out_of or 0, slot.value
    if held or slot.mark is None:
        return QuestionGrade(slot.field, None, worth)
    earned = marks.earned(slot, items)
    given = tuple((item.points, item.comment) for item in items if item.id in value.items)
    missed: tuple[tuple[float, str], ...] = ()
    # Missed items explain lost points. Typed points other than 0 do not say which were missed.
    if earned is not None and earned < worth and not value.points:
        available = [item for item in items if item.points > 0 and item.added <= slot.mark.at]
        missed = tuple((i.points, i.comment) for i in available if i.id not in value.items)
    return QuestionGrade(slot.field, earned, worth, given, missed, value.text)


def _in_term(
    policy: Policy | None,
    days: SlipDays | None,
    student: RecordedStudent,
    typed_days: float | None,
    max_total: float,
) -> Lateness | str:
    """The lateness, given the term's slip `days`. A text says why it is not known."""
    if not policy:
        return Lateness()
    if days is None:
        return lateness(policy, student, typed_days, max_total)
    worst, best = (
        lateness(replace(policy, slip_days=n, slip_days_left={}), student, typed_days, max_total)
        for n in (days.fewest, days.most)
    )
    if isinstance(worst, Lateness) and isinstance(best, Lateness) and worst.penalty != best.penalty:
        return f"It was late, and the slip days that were left are not known. {days.doubt}"
    return worst


def lateness(
    policy: Policy, student: RecordedStudent, typed_days: float | None, max_total: float
) -> Lateness | str:
    """The lateness under the student's own policy. A text says why it is not known."""
    if typed_days is not None:
        return policy.lateness(student.id, policy.due + typed_days * DAY, max_total)
    return hand_ins.lateness(policy, student.id, student.identity, student.digest, max_total)
