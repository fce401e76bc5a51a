"""Every HTML page is a Jinja template on one shell, with one stylesheet."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ..result import points
from . import tables, text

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
    templates.filters |= {"points": points, "signed": text.signed, "counted": text.counted}
    templates.filters |= {"with_code": _with_code, "kit_html": _kit, "student_html": _student}
    templates.filters["comment_html"] = _comment
    return templates


_shared_environment = cache(environment)


def render(template: str, **values: object) -> bytes:
    """A page that stands alone: it needs no other file, and no network."""
    return _shared_environment().get_template(template).render(values).encode(errors="replace")


def _printable(value: object) -> object:
    return text.printable(value) if type(value) is str else value


def _kit(markdown: str) -> Markup:
    from .markup import kit_html

    return kit_html(markdown)


def _student(markdown: str) -> Markup:
    from .markup import student_html

    return student_html(markdown)


def _comment(words: str) -> Markup:
    from .markup import comment_html

    return comment_html(text.printable(words))


def _with_code(words: str) -> Markup:
    return Markup(tables.with_code(words))


@cache
def _inline(name: str) -> Markup:
    return Markup((TEMPLATES / name).read_text(encoding="utf-8"))


@cache
def _digest(name: str) -> str:
    """By this, a content security policy allows one inline script and no other."""
    return "sha256-" + base64.b64encode(hashlib.sha256(_inline(name).encode()).digest()).decode()
