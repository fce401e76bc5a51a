"""Answers that are the same word for word, and are marked once."""

from collections import defaultdict
from dataclasses import dataclass

from . import marks, rubric
from .marks import Slot
from .rubric import Conflict
from .store import Record
from .store.marks import Decision, MarkValue


@dataclass(slots=True)
class AnswerGroup:
    """Everyone who gave one answer. A missing answer has the empty digest.

    Attributes:
        slots: by student, in order of id.
        unmarked: the students who have no mark that counts.
    """

    digest: str
    slots: dict[str, Slot]
    unmarked: list[str]

    @property
    def marked(self) -> bool:
        return not self.unmarked

    @property
    def mixed(self) -> bool:
        """Whether their marks differ."""
        return len({(slot.value, bool(slot.held)) for slot in self.slots.values()}) > 1

    @property
    def latest(self) -> Slot:
        """The slot that was marked last."""
        return max(self.slots.values(), key=lambda slot: slot.mark_id)

    @property
    def students(self) -> list[str]:
        return list(self.slots)

    @property
    def version(self) -> str:
        """Changes whenever any student of the group gets a mark."""
        return str(self.latest.mark_id)


def groups(record: Record, question: str) -> list[AnswerGroup]:
    """In order of digest, which hides the students' names and stays fixed during marking."""
    return _groups(record, question, None)


def group(record: Record, question: str, answer: str) -> AnswerGroup | None:
    """The students whose answer has this digest, if there are any."""
    return next(iter(_groups(record, question, answer)), None)


def give_group(
    record: Record, question: str, answer: str, value: MarkValue, who: str, seen: str
) -> None:
    """Mark everyone whose answer has this digest.

    Raises Conflict unless `seen` is the group's version.
    """
    with record.writing():
        value = marks.checked(record, question, value)
        if not (them := group(record, question, answer)):
            raise Conflict(marks.RESUBMITTED)
        if them.version != seen:
            raise marks.conflict(them.latest, them.latest.version)
        decision = Decision(value, answer, record.course.questions[question])
        record.share_mark(them.students, question, decision, who)


def inherit(record: Record, student: str) -> None:
    """Give a latecomer's answers the marks that the same answers were given as a group."""
    for question, slot in marks.slots(record, student).items():
        is_unmarked = question in record.course.questions and slot.mark is None
        if is_unmarked and (shared := record.shared_mark(question, slot.basis)):
            record.share_mark([student], question, *shared)


def _groups(record: Record, question: str, answer: str | None) -> list[AnswerGroup]:
    worth, items = record.course.questions.get(question), rubric.items(record, question)
    by_answer: dict[str, dict[str, Slot]] = defaultdict(dict)
    for student, basis, mark in record.answer_marks(question, answer):
        by_answer[basis][student] = Slot(question, basis, worth, mark)
    return [
        AnswerGroup(digest, slots, [id for id, slot in slots.items() if not _counts(slot, items)])
        for digest, slots in sorted(by_answer.items())
    ]


def _counts(slot: Slot, items: list[rubric.Item]) -> bool:
    return not slot.held and marks.earned(slot, items) is not None
