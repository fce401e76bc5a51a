"""A question's own page: its rubric, and the marks that its answers have."""

from collections import Counter

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from ..errors import UserError
from ..record import identical, marks, rubric
from ..record.identical import AnswerGroup
from . import answers, saving, web

views = Blueprint("rubrics", __name__, url_prefix="/questions/<name>")


@views.get("/")
def show(name: str) -> ResponseReturnValue:
    record, question = web.record(), answers.graded_question(name)
    with record.reading():
        items, groups = rubric.items(record, name), identical.groups(record, name)
        removed = rubric.items(record, name, removed=True)
    chosen = next((item for item in items if item.id == request.args.get("item", type=int)), None)
    listed = [
        (number, group)
        for number, group in enumerate(groups, 1)
        if not chosen or _holders([group])[chosen.id]
    ]
    return web.render(
        "question.html",
        question=question,
        items=items,
        removed=removed,
        holders=_holders(groups),
        chosen=chosen,
        page=web.ListPage.of(listed),
        address=answers.address,
        earned=marks.earned,
    )


def _holders(groups: list[AnswerGroup]) -> Counter[int]:
    """How many students have each item."""
    return Counter(id for each in groups for slot in each.slots.values() for id in slot.value.items)


def _typed_item() -> tuple[float, str]:
    if (points := saving.typed_points()) is None:
        raise UserError("An item needs points. Write 0 for a comment that changes nothing.")
    return points, request.form["text"].replace("\r\n", "\n").strip()


def _same_item(name: str) -> rubric.Item | None:
    """An item that equals the form's. A browser sends its form again if it gets no reply."""
    typed, items = _typed_item(), rubric.items(web.record(), name)
    return next((item for item in items if (item.points, item.comment) == typed), None)


@views.post("/rubric")
def add(name: str) -> ResponseReturnValue:
    record = web.record()
    with record.writing():
        item = _same_item(name) or rubric.add(record, name, *_typed_item(), web.marker())
    return {"item": item.id}


@views.post("/rubric/<int:id>")
def change(name: str, id: int) -> ResponseReturnValue:
    record = web.record()
    with record.writing():
        if not (same := _same_item(name)) or same.id != id:
            rubric.change(record, id, *_typed_item(), web.marker(), request.form["seen"])
        return {"seen": {item.id: item.version for item in rubric.items(record, name)}[id]}


@views.post("/rubric/<int:id>/remove")
def remove(name: str, id: int) -> ResponseReturnValue:
    """Refused unless the marker was told how many students have the item."""
    record = web.record()
    with record.writing():
        if any(item.id == id for item in rubric.items(record, name)):
            holders = _holders(identical.groups(record, name))[id]
            if holders != request.form.get("holders", type=int):
                raise rubric.Conflict(f"The students who have this item now number {holders}.")
            rubric.remove(record, id, web.marker(), request.form["seen"])
    return {}
