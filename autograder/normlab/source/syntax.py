"""Small edits that may mend a syntax error: a bracket, a colon, a comma, a quote, and so on."""

import difflib
import keyword
import re
import unicodedata
from collections.abc import Iterator

from ..worker.protocol import Row
from ..worker.syntax import first_error, indent_of
from .functions import Program

LINES_ABOVE = 2  # Python may notice a slip only on a later line
MAX_WIDTH = 200


def mendings(program: Program, path: str, line: int) -> Iterator[tuple[Row, ...]]:
    """Each new text for a line, or for one just above it, that takes its syntax error away."""
    first, rows = program.block(path, line)
    yield from _sides_of_conflict(path, first, rows)
    code = [n for n, row in enumerate(rows[: line - first + 1]) if row.strip()[:1] not in ("", "#")]
    for number, above in list(zip(code, [0, *code], strict=False))[: -LINES_ABOVE - 2 : -1]:
        for row in dict.fromkeys(_rows_like(rows[number][:MAX_WIDTH], rows[above])):
            error = first_error([*rows[:number], row, *rows[number + 1 :]])
            if error is None or error > line - first + LINES_ABOVE:
                yield (Row(path, first + number, row),)


def _sides_of_conflict(path: str, first: int, rows: list[str]) -> Iterator[tuple[Row, ...]]:
    """The first merge conflict in some rows, settled for one side and then for the other."""
    markers = [n for n, row in enumerate(rows) if row.startswith(("<" * 7, "=" * 7, ">" * 7))]
    if len(markers) >= 3:
        start, middle, end = markers[:3]
        for dropped in [start, *range(middle, end + 1)], [*range(start, middle + 1), end]:
            yield tuple(Row(path, first + number, "") for number in dropped)


def _rows_like(row: str, above: str) -> Iterator[str]:
    code = row.partition("#")[0].rstrip()
    yield unicodedata.normalize("NFKC", row).translate(str.maketrans("‘’“”−", "''\"\"-"))
    yield from (code + ending for ending in (":", ")", "]", "}", "):", ",", "'", '"'))
    for indent in (indent_of(above), indent_of(above) + "    ", indent_of(above)[:-4]):
        yield indent + code.lstrip()
    yield code.replace(" = ", " == ", 1)
    for word in re.findall(r"^\s*(\w+)", code):
        yield from (
            code.replace(word, k, 1) for k in difflib.get_close_matches(word, keyword.kwlist)
        )
    for bracket in re.finditer(r"[][()]", code):
        yield code[: bracket.start()] + code[bracket.end() :]
    for gap in reversed([each.start() for each in re.finditer(r"(?<=\S)[ ,:\])]", code)]):
        yield from (code[:gap] + mark + code[gap:] for mark in ")],'\"")
    yield indent_of(above) + "pass"
