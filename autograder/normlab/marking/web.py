"""What every view needs: the record, the marker, forms and templates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar
from urllib.parse import quote, urlencode

from flask import current_app, g, request, url_for
from jinja2 import Environment

from ..errors import UserError
from ..record import marks
from ..record.marks import Slot
from ..record.store import Record
from ..record.store.marks import Decision, Value
from ..reports import pages
from .site import Site

PER_PAGE = 100
MAX_NAME = 40
MARKER_COOKIE = "normlab-marker"

Row = TypeVar("Row")


def record() -> Record:
    """This request's own connection."""
    opened: Record = g.record
    return opened


def site() -> Site:
    served: Site = current_app.config["SITE"]
    return served


def marker() -> str:
    """The link's name, or else the one that the tab sends, or else the browser's latest."""
    typed = request.form.get("marker") or request.cookies.get(MARKER_COOKIE, "")
    return g.get("link_name") or marker_name(typed)


def marker_name(typed: str) -> str:
    return " ".join(typed.split())[:MAX_NAME].rstrip()


def render(template: str, **values: object) -> bytes:
    page = _templates().get_template(template)
    shared = {"course": g.get("course"), "marker": marker(), "site": site()}
    shared["has_link"] = bool(g.get("link_name"))
    shared["stale_files"] = current_app.config["STALE_FILES"]
    return page.render(values | shared).encode(errors="replace")


@cache
def _templates() -> Environment:
    templates = pages.environment(Path(__file__).with_name("templates"))
    templates.globals |= {"url_for": url_for, "request": request, "here": here, "link": link}
    return templates


def here(**changes: object) -> str:
    """This page's address, with some of its query changed."""
    return "?" + urlencode(request.args.to_dict() | changes)


def link(student: str) -> str:
    """The address of a student's page. A page may have thousands, and url_for is slower."""
    return f"{request.script_root}/students/{quote(student, safe='')}"


@dataclass
class Page(Generic[Row]):
    """The part of a long list that the request asks for."""

    rows: Sequence[Row]
    number: int
    last: int
    total: int

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Page[Row]":
        last = max(len(rows) - 1, 0) // PER_PAGE + 1
        number = min(max(request.args.get("page", 1, int), 1), last)
        return cls(rows[(number - 1) * PER_PAGE : number * PER_PAGE], number, last, len(rows))


def typed_points() -> float | None:
    """The form's points, with a decimal point or comma. None if they are blank."""
    typed = request.form.get("points", "").strip()
    try:
        return float(typed.replace(",", ".").replace("\N{MINUS SIGN}", "-")) if typed else None
    except ValueError:
        raise UserError(f"{typed!r} is not a number.") from None


def typed_value(field: str) -> Value:
    """The mark in the form, as the record would store it."""
    items = tuple(request.form.getlist("item", int))
    return marks.checked(
        record(), field, Value(typed_points(), items, request.form.get("text", ""))
    )


def already_given(slot: Slot, value: Value) -> bool:
    """Whether this very mark stands. A colleague may agree, or a reply may have been lost."""
    return slot.value == value and not slot.held


def keeps_hold(slot: Slot) -> bool:
    """Whether the form changes only the comment of held points, which does not confirm them."""
    is_scored = slot.value.points is not None or slot.value.items
    return bool(slot.held and is_scored) and request.form.get("text_only") == "true"


def comment_on_held(slots: Mapping[str, Slot], text: str, is_seen: bool) -> None:
    """Give these students' marks another comment. Each stays a mark for what it was given for."""
    for student, slot in slots.items():
        if slot.value.text == text:
            continue
        if not is_seen:
            raise marks.conflict(slot, slot.version)
        decision = slot.mark.decision if slot.mark else Decision(slot.value, slot.basis)
        decision = replace(decision, value=replace(slot.value, text=text), source="browser")
        record().add_mark([student], slot.field, decision, marker())


def give(student: str, field: str) -> dict[str, str]:
    """Save the form's mark for one student, and reply with the version that it now has."""
    with record().writing():
        value, seen = typed_value(field), request.form["seen"]
        slot = marks.slots(record(), student)[field]
        is_same_work = seen.endswith(f"-{slot.basis}")
        if keeps_hold(slot) and is_same_work:
            comment_on_held({student: slot}, value.text, seen == slot.version)
        elif not (already_given(slot, value) and is_same_work):
            marks.give(record(), student, field, value, marker(), seen)
        return {"seen": marks.slots(record(), student)[field].version}
