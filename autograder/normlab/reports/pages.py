"""Every HTML page is a Jinja template on one shell, with one stylesheet."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from . import markup, tables, text
from .breakdown import rubric_rows

TEMPLATES = Path(__file__).with_name("templates")


def environment(*more_templates: Path) -> Environment:
    """All that a template prints is escaped, and has its control characters spelt out."""
    templates = Environment(
        loader=FileSystemLoader([*more_templates, TEMPLATES]),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals |= {"text": text, "inline": _inline, "digest": _digest}
    templates.filters |= {
        "points": text.number,
        "signed": text.signed,
        "counted": text.counted,
        "rubric_rows": rubric_rows,
        "with_code": _with_code,
        "kit_html": markup.kit_html,
        "student_html": markup.student_html,
        "comment_html": markup.comment_html,
    }
    return templates


_shared_environment = cache(environment)


def render(template: str, **values: object) -> bytes:
    """A page that stands alone: it needs no other file, and no network."""
    return _shared_environment().get_template(template).render(values).encode(errors="replace")


def _printable(value: object) -> object:
    return text.printable(value) if type(value) is str else value


def _with_code(words: str) -> Markup:
    return Markup(tables.with_code(words))


@cache
def _inline(name: str) -> Markup:
    return Markup((TEMPLATES / name).read_text(encoding="utf-8"))


@cache
def _digest(name: str) -> str:
    """The hash by which a content security policy allows one inline script and no other."""
    return "sha256-" + base64.b64encode(hashlib.sha256(_inline(name).encode()).digest()).decode()
