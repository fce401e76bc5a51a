"""Marking written answers, one question at a time. Identical answers are marked together."""

import threading
import time
from collections.abc import Sequence

from flask import Blueprint, abort, current_app, redirect, request, url_for
from flask.typing import ResponseReturnValue

from ..course.questions import Question, questions
from ..intake.answer import UNREAD, Answer
from ..record import identical, marks, rubric
from ..record.identical import AnswerGroup
from . import kit_notes, saving, web

NO_ANSWER = "none"  # stands in an address for the empty digest of a blank answer
VISIT_SECONDS = 180

views = Blueprint("answers", __name__, url_prefix="/questions/<name>")


class Visits:
    """Which answer each marker has open, so that other markers are sent to other answers."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[str, str, float]] = {}
        self._choosing = threading.Lock()

    def note(self, marker: str, question: str, digest: str) -> None:
        self._latest[marker] = question, digest, time.monotonic()

    def of_others(self, marker: str, question: str) -> dict[str, str]:
        """The other markers by the digest of their answer."""
        return {
            digest: other
            for other, (theirs, digest, since) in self._latest.copy().items()
            if other != marker and theirs == question and time.monotonic() - since < VISIT_SECONDS
        }

    def claim(self, marker: str, question: str, digests: Sequence[str]) -> str | None:
        """Give a marker the first of these answers that nobody else has open."""
        with self._choosing:
            taken = self.of_others(marker, question)
            free = next((digest for digest in digests if digest not in taken), None)
            if free is not None:
                self.note(marker, question, free)
            return free


def graded_question(name: str) -> Question:
    course = web.record().course
    if name not in course.questions:
        abort(404, f"The course gives no points for a question called {name}.")
    return questions(course.kit.notebooks).get(name) or Question(name, name, "")


def address(name: str, digest: str, member: int | None = None) -> str:
    return url_for("answers.show", name=name, key=digest or NO_ANSWER, member=member)


def _digest(key: str) -> str:
    return "" if key == NO_ANSWER else key


@views.get("/next")
def next_unmarked(name: str) -> ResponseReturnValue:
    """The first unmarked answer past `after`, going round, that no other marker has open."""
    graded_question(name)
    after = _digest(request.args["after"]) if "after" in request.args else None
    waiting = [group.digest for group in identical.groups(web.record(), name) if not group.marked]
    if not waiting:
        return redirect(url_for("overview.queue", finished=name))
    waiting.sort(key=lambda digest: after is not None and digest <= after)
    free = current_app.config["VISITS"].claim(web.marker(), name, waiting)
    if free is None:
        return redirect(url_for("overview.queue", taken=name, key=waiting[0] or NO_ANSWER))
    return redirect(address(name, free))


@views.get("/students/<id>")
def of_student(name: str, id: str) -> ResponseReturnValue:
    graded_question(name)
    group = next((each for each in identical.groups(web.record(), name) if id in each.slots), None)
    if group is None:
        abort(404, f"The class has no student called {id}.")
    member = group.students.index(id) if len(group.students) > 1 else None
    return redirect(address(name, group.digest, member))


@views.get("/answers/<key>")
def show(name: str, key: str) -> ResponseReturnValue:
    record, question = web.record(), graded_question(name)
    with record.reading():
        groups = identical.groups(record, name)
        at = next((at for at, group in enumerate(groups) if group.digest == _digest(key)), None)
        if at is None:
            abort(404, "Nobody has this answer any more: a new submission has replaced it.")
        group = groups[at]
        member = request.args.get("member", type=int)
        if member is not None:
            member %= len(group.students)
        elif group.mixed and "all" not in request.args:
            # One mark for the group would replace differing marks, so the marker must ask for it.
            first = [*group.unmarked, *group.students][0]
            return redirect(address(name, group.digest, group.students.index(first)))
        student = group.students[member or 0]
        theirs = record.answers(student)
        attention = record.student(student).attention
        items = rubric.items(record, name)
        never_ran = _never_ran(question, group)
    visits = current_app.config["VISITS"]
    visits.note(web.marker(), name, group.digest)
    slot = group.latest if member is None else group.slots[student]
    return web.render(
        "answer_page.html",
        question=question,
        model=kit_notes.model_answer(record.course.kit, name),
        answer=theirs.get(name, Answer()),
        unread=theirs.get(UNREAD),
        attention=attention,
        never_ran=never_ran,
        key=key,
        group=group,
        member=member,
        student=student,
        slot=slot,
        items=items,
        earned=marks.earned(slot, items),
        also_here=visits.of_others(web.marker(), name).get(group.digest),
        number=at + 1,
        count=len(groups),
        marked=sum(group.marked for group in groups),
        earlier=address(name, groups[at - 1].digest),
        later=address(name, groups[(at + 1) % len(groups)].digest),
    )


def _never_ran(question: Question, group: AnswerGroup) -> list[int]:
    """The members who never ran the experiment. Identical answers can have different plots."""
    if not question.plots or not group.digest:
        return []
    answers = (web.record().answer(student, question.id) for student in group.students)
    return [member for member, answer in enumerate(answers) if answer and answer.not_run]


@views.post("/answers/<key>")
def give(name: str, key: str) -> ResponseReturnValue:
    graded_question(name)
    return {"seen": saving.for_group(name, _digest(key))}
