"""A source file as numbered, coloured lines."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from ..reports.text import spelt_out

MAX_COLOURED = 60_000  # characters; colouring more would hold up the page


@dataclass(frozen=True)
class SourceLine:
    number: int
    text: str
    html: Markup
    marked: bool


def lines(source: str, marked: Iterable[tuple[int, int]] = ()) -> list[SourceLine]:
    """Numbered as Python numbers them. `marked` has the first and last line of each passage."""
    code = spelt_out(re.sub("\r\n?", "\n", source))
    if len(code) <= MAX_COLOURED:
        html = highlight(code, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    else:
        html = escape(code)
    numbers = {number for first, last in marked for number in range(first, last + 1)}
    rows = html.removesuffix("\n").split("\n")
    return [
        SourceLine(number, text, Markup(row), number in numbers)
        for number, (text, row) in enumerate(zip(code.split("\n"), rows, strict=False), 1)
    ]


def side_by_side(
    left: list[SourceLine], right: list[SourceLine]
) -> list[tuple[SourceLine | None, SourceLine | None, bool]]:
    """Rows of a line from each side, or a gap, and whether the two match."""
    from ..similarity.alignment import align  # It needs numpy, which is slow to import.

    return [
        (None if one is None else left[one], None if other is None else right[other], matches)
        for one, other, matches in align([a.text for a in left], [b.text for b in right])
    ]
