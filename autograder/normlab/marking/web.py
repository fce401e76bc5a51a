"""What every view needs: the record, the marker and the templates."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar
from urllib.parse import quote, urlencode

from flask import current_app, g, request, url_for
from jinja2 import Environment

from ..record.opening import opened
from ..record.store import Record
from ..reports import pages
from .site import SiteAddress

PER_PAGE = 100
MAX_NAME = 40
MARKER_COOKIE = "normlab-marker"

T = TypeVar("T")


def record() -> Record:
    """This request's own connection, which is opened on first use."""
    if "record" not in g:
        g.cleanup = ExitStack()
        g.record = g.cleanup.enter_context(opened(current_app.config["FOLDER"]))
    own: Record = g.record
    return own


def close_record(_: BaseException | None) -> None:
    if "cleanup" in g:
        g.cleanup.close()


def site() -> SiteAddress:
    address: SiteAddress = current_app.config["SITE"]
    return address


def marker() -> str:
    """The name on the marker's link, or else the tab's name, or else the browser's latest name."""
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
class ListPage(Generic[T]):
    """The part of a long list that the request asks for."""

    rows: Sequence[T]
    number: int
    last: int
    total: int

    @classmethod
    def of(cls, rows: Sequence[T]) -> "ListPage[T]":
        last = max(len(rows) - 1, 0) // PER_PAGE + 1
        number = min(max(request.args.get("page", 1, int), 1), last)
        return cls(rows[(number - 1) * PER_PAGE : number * PER_PAGE], number, last, len(rows))
