"""Small edits that may mend a syntax error: a bracket, a colon, a comma, a quote or an indent."""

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
    code = [n for n, row in enumerate(rows[: line - first + 1]) if row.strip()[:1] not in ("", "#")]
    for number, above in list(zip(code, [0, *code], strict=False))[: -LINES_ABOVE - 2 : -1]:
        for row in dict.fromkeys(_rows_like(rows[number][:MAX_WIDTH], rows[above])):
            error = first_error([*rows[:number], row, *rows[number + 1 :]])
            if error is None or error > line - first + LINES_ABOVE:
                yield (Row(path, first + number, row),)


def _rows_like(row: str, above: str) -> Iterator[str]:
    code = row.partition("#")[0].rstrip()
    yield unicodedata.normalize("NFKC", row).translate(str.maketrans("‘’“”−", "''\"\"-"))
    yield from (code + ending for ending in (":", ")", "]", "}", "):", ",", "'", '"'))
    for indent in (indent_of(above), indent_of(above) + "    ", indent_of(above)[:-4]):
        yield indent + code.lstrip()
    yield code.replace(" = ", " == ", 1)
    for bracket in re.finditer(r"[][()]", code):
        yield code[: bracket.start()] + code[bracket.end() :]
    for gap in reversed([each.start() for each in re.finditer(r"(?<=\S)[ ,:\])]", code)]):
        yield from (code[:gap] + mark + code[gap:] for mark in ")],'\"")
    yield indent_of(above) + "pass"
