"""Compile a file with a syntax error in it, so that only the broken statement is lost."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from types import CodeType

DEFINITION = re.compile(r"(?:\s*@.*\n)*([ \t]*)(def|class)\s+(\w+)")
CONTINUATION = re.compile(r"\s|#|[)\]}]|(else|elif|except|finally)\b|$")
UNFINISHED = re.compile("unterminated triple|never closed|unexpected EOF")
LONGEST_STATEMENT = 40  # in blocks; it bounds the search for the end of a string
HEADERS = {"if": "if", "elif": "elif", "else": "elif", "for": "while", "while": "while"}
HEADER = re.compile(rf"({'|'.join(HEADERS)})\b")
TARGET = re.compile(r"^(return |[^=]+=(?!=))")
MAX_BROKEN, MAX_ROWS = 8, 400  # statements, in a function of so many rows
SPAN = 4  # the most rows of one broken statement


@lru_cache(maxsize=64)
def compile_leniently(source: str, path: str) -> tuple[CodeType, str, tuple[SyntaxError, ...]]:
    """Return the code, the source that it came from, and the errors outside functions.

    A broken statement in a function raises its SyntaxError when it is reached. If it cannot be told
    from the rest, the whole function does. Any other broken statement is dropped.
    Every line keeps its number.
    """
    try:
        return compile(source, path, "exec", dont_inherit=True), source, ()
    except (SyntaxError, ValueError):
        dropped: list[SyntaxError] = []
        lines = re.sub("\r\n?", "\n", source).split("\n")
        repaired = "\n".join(_repair(lines, "", 0, path, dropped))
        return compile(repaired, path, "exec", dont_inherit=True), repaired, tuple(dropped)


def _repair(
    lines: list[str], indent: str, offset: int, path: str, dropped: list[SyntaxError]
) -> list[str]:
    """Repair a run of statements at one indentation, whose first line is number offset + 1."""
    starts = _block_starts(lines, indent)
    repaired: list[str] = []
    while len(starts) > 1:
        first = starts[0]
        # A string or a bracket can hold lines that look like the start of a statement.
        for count in range(1, min(len(starts), LONGEST_STATEMENT)):
            error = _error(lines[first : starts[count]], indent, offset + first, path)
            if error is None or not UNFINISHED.search(error.msg):
                break
        if error is None:
            repaired += lines[first : starts[count]]
        else:
            count, block = 1, lines[first : starts[1]]
            error = _error(block, indent, offset + first, path) or error
            repaired += _replace(block, error, offset + first, path, dropped)
        del starts[:count]
    return repaired


def _block_starts(lines: list[str], indent: str) -> list[int]:
    """Where each statement begins, and where the last ends.

    A stray line at the margin, with an indented one after it, stays with the function around it.
    """
    starts, decorated, in_function = [0], False, False
    code = [(i, line) for i, line in enumerate(lines) if line.strip()[:1] not in ("", "#")]
    for (i, line), (_, following) in zip(code, [*code[1:], (0, "")], strict=False):
        if not line.startswith(indent) or CONTINUATION.match(line, len(indent)):
            continue
        opens = line.split("#")[0].rstrip().endswith(tuple(":([{,\\"))
        defines = bool(DEFINITION.match(line)) or line.lstrip().startswith("@")
        if in_function and not (opens or defines) and following[: len(indent) + 1].isspace():
            continue
        if i and not decorated:
            starts.append(i)
        decorated, in_function = line.lstrip().startswith("@"), defines
    return [*starts, len(lines)]


def _error(block: list[str], indent: str, offset: int, path: str) -> SyntaxError | None:
    header = ["class _:"] if indent else []
    text = "\n".join([*header, *block, *([indent + "pass"] if indent else []), ""])
    try:
        compile(text, path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        line = min((getattr(error, "lineno", 1) or 1) - len(header), len(block))
        # Python's own text may cite a line, counted from the start of the block.
        message = re.sub(r" \(detected at line \d+\)| on line \d+", "", str(error.args[0]))
        return SyntaxError(message, (path, offset + max(line, 1), 0, ""))
    return None


def _replace(
    block: list[str], error: SyntaxError, offset: int, path: str, dropped: list[SyntaxError]
) -> list[str]:
    """As many lines as the broken block has, to stand in its place."""
    blank = [""] * (len(block) - 1)
    definition = DEFINITION.match("\n".join(block))
    if not definition:
        dropped.append(error)
        return ["", *blank]
    indent, kind, name = definition.groups()
    method = re.search(r"^([ \t]+)def ", "\n".join(block), re.MULTILINE)
    if kind == "class" and method and not indent:
        members = [block[0], *_repair(block[1:], method[1], offset + 1, path, dropped)]
        if _error(members, "", offset, path) is None:
            return members
    if kind == "def" and (contained := contain(block, offset, path)):
        return contained
    return [f"{indent}def {name}(*_, **__): {_raising(error)}", *blank]


def contain(block: list[str], offset: int, path: str) -> list[str] | None:
    """A function in which each broken statement raises its error, unless that cannot be had."""
    body = next((n + 1 for n, row in enumerate(block) if _code(row).endswith(":")), len(block))
    for _ in range(MAX_BROKEN if len(block) <= MAX_ROWS else 0):
        error = _error(block, indent_of(block[0]), offset, path)
        if error is None:
            return block
        broken, later = (error.lineno or 1) - offset - 1, None
        for end, attempt in _without_statement(block, body, broken, _raising(error)):
            if (row := first_error(attempt)) is None:
                return attempt
            if row >= end and row > broken:
                later = later or attempt
        if later is None:
            return None
        block = later
    return None


def first_error(block: list[str]) -> int | None:
    """The index of the first row of a function that Python refuses."""
    error = _error(block, indent_of(block[0]), 0, "")
    return (error.lineno or 1) - 1 if error else None


def indent_of(row: str) -> str:
    return row[: len(row) - len(row.lstrip(" \t"))]


def _without_statement(
    block: list[str], body: int, broken: int, raising: str
) -> Iterator[tuple[int, list[str]]]:
    """Guesses at the rows of the broken statement: where they end, and the block without them."""
    code = [n for n in range(body, broken + 1) if _code(block[n])]
    for start, above in list(zip(code, [body - 1, *code], strict=False))[::-1][:SPAN]:
        row = _code(block[start])
        if header := HEADER.match(row):
            forms = [f"{HEADERS[header[1]]} {raising}:"]
        else:
            forms = [f"{target[0]}{raising}" for target in TARGET.finditer(row)] + [raising]
        depth = indent_of(block[above])
        indents = dict.fromkeys([indent_of(block[start]), depth, depth + "    ", depth[:-4]])
        for end, indent, form in product(range(start + 1, start + SPAN + 1), indents, forms):
            if end <= len(block) and len(indent) > len(indent_of(block[0])):
                yield end, [*block[:start], indent + form, *[""] * (end - start - 1), *block[end:]]


def _code(row: str) -> str:
    return row.partition("#")[0].strip()


def _raising(error: SyntaxError) -> str:
    """An expression that raises the error."""
    statement = f"raise SyntaxError({error.msg!r}, {(error.filename, error.lineno, 0, '')!r})"
    return f"exec({statement!r})"


def statements_after(source: str, path: str, line: int) -> CodeType:
    """The code of the top-level statements that start below a line."""
    rest = [statement for statement in ast.parse(source).body if statement.lineno > line]
    return compile(ast.Module(rest, []), path, "exec", dont_inherit=True)


def is_guarded(source: str, line: int) -> bool:
    """Whether a line lies in the body of a try statement."""
    return "except" in source and any(
        isinstance(node, ast.Try) and node.lineno < line <= (node.body[-1].end_lineno or 0)
        for node in ast.walk(ast.parse(source))
    )
