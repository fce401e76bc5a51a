"""answers.html: every student's written answers, question by question."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..course.questions import Question, questions
from ..intake.answer import UNREAD, Answer
from ..record.store import Record
from ..reports import pages

MAX_PICTURE_BYTES = 32 << 20


@dataclass
class Section:
    """One question's answers.

    Attributes:
        answers: each different answer, with the students who gave it.
        silent: the students who gave no answer.
    """

    question: Question
    answers: dict[Answer, list[str]] = field(default_factory=dict)
    silent: list[str] = field(default_factory=list)

    def add(self, student: str, answer: Answer | None) -> None:
        if answer and answer.blocks:
            self.answers.setdefault(replace(answer, experiment=()), []).append(student)
        else:
            self.silent.append(student)


@dataclass
class Pictures:
    """Puts pictures into the page for as long as there is room."""

    record: Record
    room: int = MAX_PICTURE_BYTES

    def address(self, name: str) -> str:
        data = self.record.picture(name)
        if data is None or len(data) > self.room:
            return ""
        self.room -= len(data)
        return f"data:{picture_type(name)};base64,{base64.b64encode(data).decode()}"


def picture_type(name: str) -> str:
    suffix = name.rpartition(".")[2]
    return "image/" + {"jpg": "jpeg", "svg": "svg+xml"}.get(suffix, suffix)


def page(record: Record, students: Sequence[str]) -> bytes:
    """The questions that carry points, then any others that somebody answered.

    The plots that a question is about are left to `normlab mark`: a class has thousands.
    """
    course, unread = record.course, {}
    sections = [Section(question) for question in questions(course.kit.notebooks).values()]
    for student in students:
        theirs = record.answers(student)
        for section in sections:
            section.add(student, theirs.get(section.question.id))
        if UNREAD in theirs:
            unread[student] = theirs[UNREAD]
    graded = [section for section in sections if section.question.id in course.questions]
    others = [s for s in sections if s.answers and s.question.id not in course.questions]
    return pages.render(
        "answers.html",
        course=course,
        students=len(students),
        sections=graded + others,
        unread=unread,
        address=Pictures(record).address,
    )
