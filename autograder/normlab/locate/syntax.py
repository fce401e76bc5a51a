"""Mend a function that does not compile: a bracket, a colon or an indent, on one line."""

import re
from collections.abc import Iterator

from ..source.functions import DEFINITION, Program, parse
from ..worker.protocol import Patch

LINES_ABOVE = 2  # Python may notice a slip only on a later line


def mendings(program: Program, path: str, line: int) -> Iterator[tuple[int, Patch]]:
    """Each version of the function around a line that compiles, with the line that it changes."""
    rows = program.rows(path)
    first = next((n for n in range(line, 0, -1) if DEFINITION.match(rows[n - 1])), 0)
    if not first:
        return
    following = re.compile(rf"[ \t]{{0,{len(_indent(rows[first - 1]))}}}(def |class |@)")
    last = next((n for n in range(line, len(rows)) if following.match(rows[n])), len(rows))
    code = [n for n in range(first, line + 1) if rows[n - 1].strip()[:1] not in ("", "#")]
    for number, above in list(zip(code[1:], code, strict=False))[: -LINES_ABOVE - 2 : -1]:
        for row in _rows_like(rows[number - 1], rows[above - 1]):
            text = "\n".join([*rows[first - 1 : number - 1], row, *rows[number:last]]).rstrip()
            if parse(path, first, text):
                yield number, Patch(path, first, text)


def _rows_like(row: str, above: str) -> Iterator[str]:
    code = row.partition("#")[0].rstrip()
    yield from (code + ending for ending in (")", "]", ":", "):"))
    for bracket in list(re.finditer(r"[)\]]", code))[:-7:-1]:
        yield code[: bracket.start()] + code[bracket.end() :]
        yield code[: bracket.end()] + ")" + code[bracket.end() :]
    for indent in (_indent(above), _indent(above) + "    ", _indent(above)[:-4]):
        yield indent + code.lstrip()
    yield code.replace(" = ", " == ", 1)


def _indent(row: str) -> str:
    return row[: len(row) - len(row.lstrip())]
