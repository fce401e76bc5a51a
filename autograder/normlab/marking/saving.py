"""From a marker's form to a mark in the record. Sending a form twice saves it once."""

from collections.abc import Mapping
from dataclasses import replace

from flask import request

from ..errors import UserError
from ..record import identical, marks
from ..record.marks import Slot
from ..record.store.marks import Decision, MarkValue
from . import web


def for_student(student: str, field: str) -> str:
    """Save the form's mark, and return the version that the field now has."""
    record, seen = web.record(), request.form["seen"]
    with record.writing():
        value = _typed_value(field)
        slot = marks.slots(record, student)[field]
        is_same_work = seen.endswith(f"-{slot.basis}")
        if is_same_work and _keeps_hold(slot):
            _change_comment({student: slot}, value.text, seen == slot.version)
        elif not (is_same_work and _is_given(slot, value)):
            marks.give(record, student, field, value, web.marker(), seen)
        return marks.slots(record, student)[field].version


def for_group(question: str, digest: str) -> str:
    """The same, for everyone who gave the answer with this digest."""
    record, seen = web.record(), request.form["seen"]
    with record.writing():
        value = _typed_value(question)
        group = identical.group(record, question, digest)
        if group and _keeps_hold(group.latest):
            _change_comment(group.slots, value.text, seen == group.version)
        elif not (group and all(_is_given(slot, value) for slot in group.slots.values())):
            identical.give_group(record, question, digest, value, web.marker(), seen)
        group = identical.group(record, question, digest)
    assert group  # or else `give_group` has raised
    return group.version


def typed_points() -> float | None:
    """The form's points, with a decimal point or comma. None if they are blank."""
    typed = request.form.get("points", "").strip()
    try:
        return float(typed.replace(",", ".").replace("\N{MINUS SIGN}", "-")) if typed else None
    except ValueError:
        raise UserError(f"{typed!r} is not a number.") from None


def _typed_value(field: str) -> MarkValue:
    """The mark in the form, as the record would store it."""
    items, text = tuple(request.form.getlist("item", int)), request.form.get("text", "")
    return marks.checked(web.record(), field, MarkValue(typed_points(), items, text))


def _is_given(slot: Slot, value: MarkValue) -> bool:
    """Whether this very mark stands. A colleague may agree, or a reply may have been lost."""
    return slot.value == value and not slot.held


def _keeps_hold(slot: Slot) -> bool:
    """Whether the form changes only the comment of held points, which does not confirm them."""
    is_scored = slot.value.points is not None or slot.value.items
    return bool(slot.held and is_scored) and request.form.get("text_only") == "true"


def _change_comment(slots: Mapping[str, Slot], text: str, is_up_to_date: bool) -> None:
    """Each student's mark still refers to the work that it was given for, and so stays held."""
    for student, slot in slots.items():
        if slot.value.text == text:
            continue
        if not is_up_to_date:
            raise marks.conflict(slot, slot.version)
        decision = slot.mark.decision if slot.mark else Decision(slot.value, slot.basis)
        decision = replace(decision, value=replace(slot.value, text=text), source="browser")
        web.record().add_mark([student], slot.field, decision, web.marker())
