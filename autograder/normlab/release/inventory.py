"""What `normlab list` prints: the names that a course file can use."""

import json
from collections.abc import Callable

from .. import catalogue
from ..course import LEFT_OUT, PRACTICE, Course
from ..course.questions import questions

Rows = list[tuple[str, str, str]]


def table(course: Course, what: str) -> str:
    """A row for each part, say: its id, what this course does with it, and its title."""
    rows = [(what.upper(), "IN THIS COURSE", ""), *ROWS[what](course)]
    first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
    return "\n".join(f"{id:{first}}  {use:{second}}  {text}".rstrip() for id, use, text in rows)


def _parts(course: Course) -> Rows:
    return [
        (
            name,
            _points(course.parts.get(name), name in course.bonus) or course.role(name),
            part.title,
        )
        for name, part in course.kit.parts.items()
    ]


def _checks(course: Course) -> Rows:
    rows = []
    for name, part in course.kit.parts.items():
        for check in part.checks:
            id = part.check_id(check)
            rows.append((id, "waived" if id in course.waived else course.role(name), check.title))
    return rows


def _questions(course: Course) -> Rows:
    rows = []
    for id, question in questions(course.kit.notebooks).items():
        gone = id in course.left_out_questions or set(question.needs) & set(course.left_out)
        use = LEFT_OUT if gone else _points(course.questions.get(id)) or PRACTICE
        rows.append((id, use, question.title))
    return rows


def _mistakes(course: Course) -> Rows:
    return [
        (mistake.id, "waived" if mistake.id in course.waived else "charged", mistake.summary)
        for mistake in catalogue.load(course.kit.root).mistakes()
    ]


def _settings(course: Course) -> Rows:
    return [
        (name, json.dumps(course.settings[name]), " or ".join(map(json.dumps, allowed)))
        for name, allowed in course.kit.settings.items()
    ]


def _points(worth: float | None, bonus: bool = False) -> str:
    return "" if worth is None else f"{worth:g} {'bonus ' * bonus}points"


ROWS: dict[str, Callable[[Course], Rows]] = {
    "parts": _parts,
    "checks": _checks,
    "questions": _questions,
    "mistakes": _mistakes,
    "settings": _settings,
}
