"""What a mark on a written answer tells its student."""

from ..course.final import QuestionGrade
from . import marks
from .marks import Slot
from .rubric import Item


def question_grade(slot: Slot, items: list[Item], held: bool) -> QuestionGrade:
    """An item is missed only if the marker could have given it, and it explains lost points."""
    worth, value = slot.out_of or 0, slot.value
    if held or slot.mark is None:
        return QuestionGrade(slot.field, None, worth)
    earned = marks.earned(slot, items)
    given = tuple((item.points, item.comment) for item in items if item.id in value.items)
    # Typed points other than 0 do not say which items were met.
    explained = earned is not None and earned < worth and not value.points
    missed = tuple(
        (item.points, item.comment)
        for item in items
        if explained and item.points > 0 and item.id not in value.items
        if item.added <= slot.mark.at
    )
    return QuestionGrade(slot.field, earned, worth, given, missed, value.text)
