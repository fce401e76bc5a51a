"""Turn an edit into new source text. The rest of a file stays as it is, comments included."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from .edits import Edit, StepEdit
from .reference import BrokenEdit, ParsedFile, ParsedReference, ReferenceFunction, bound, read
from .renames import Origins, new_names, rename


class Splice(NamedTuple):
    """Code that takes the place of a span of a file. In it, OLD stands for what was there."""

    file: ParsedFile
    start: int
    end: int
    code: str


def resolve(edit: Edit, reference: ParsedReference, listed: Mapping[str, Origins]) -> list[Splice]:
    """The splices that make an edit. Raise BrokenEdit if it uses an unknown step or name.

    Args:
        listed: each function's locals as they were when the edits were written. See renames.py.
    """
    splices: list[Splice] = []
    trees: dict[ReferenceFunction, list[ast.Module]] = {}
    for operation in edit.operations:
        function = reference.function(operation.function)
        code = operation.code if isinstance(operation.code, str) else _body(operation.code)
        try:
            if names := new_names(function, listed.get(function.name, {})):
                code = rename(code, names)
                operation = operation._replace(step=_rename_step(operation.step, names))
            trees.setdefault(function, []).append(ast.parse(code))
            splices.append(_splice(function, operation, code))
        except SyntaxError as error:
            raise BrokenEdit(f"{(error.text or code).strip()!r} is not Python") from None
    for function, new_code in trees.items():
        needed = set().union(*map(read, new_code)).difference(["OLD"], *map(bound, new_code))
        if unknown := sorted(name for name in needed if not function.can_read(name)):
            raise BrokenEdit(f"{function.name} has nothing called {' or '.join(unknown)}")
    return splices


def apply(splices: Iterable[Splice], file: ParsedFile, start: int, end: int) -> str:
    """The text of a file from `start` to `end`, after the splices that lie in there.

    If two splices have the same span, the second one's OLD is the result of the first. If they
    overlap in any other way, only the outer one is made.
    """
    inside = [s for s in splices if s.file is file and start <= s.start and s.end <= end]
    pieces: list[str] = []
    position, last_span = start, None
    # At one position, insertions come first, and then the longest span.
    for _, left, right, code in sorted(inside, key=lambda s: (s.start, s.start < s.end, -s.end)):
        if left >= position:
            pieces += [file.data[position:left].decode(), file.data[left:right].decode()]
            position, last_span = right, (left, right)
        if (left, right) == last_span:
            pieces[-1] = f"({pieces[-1]})".join(re.split(r"\bOLD\b", code))
    return "".join(pieces) + file.data[position:end].decode()


def _splice(function: ReferenceFunction, operation: StepEdit, code: str) -> Splice:
    file = function.file
    if operation.kind == "body":
        body = _statements(function.node)
        start, end = file.span(body[0])[0], file.span(body[-1])[1]
        return Splice(file, start, end, code.replace("\n", "\n" + " " * body[0].col_offset))

    step, value = function.find(operation.step)
    if operation.kind == "value":
        if operation.item:
            index, count = operation.item
            if not isinstance(value, ast.Tuple) or len(value.elts) != count:
                raise BrokenEdit(f"{function.name} does not end by returning {count} values")
            value = value.elts[index]
        if value is None:
            raise BrokenEdit(f"in {function.name}, {operation.step!r} has no value of its own")
        return Splice(file, *file.span(value), code)

    start, end = file.span(step)
    new_line = "\n" + " " * step.col_offset
    code = code.replace("\n", new_line)
    if operation.kind == "before":
        return Splice(file, start, start, code + new_line)
    if operation.kind == "after":
        return Splice(file, end, end, new_line + code)
    return Splice(file, start, end, code)


def _rename_step(step: str, names: Mapping[str, str]) -> str:
    halves = step.split(" from ")
    return " from ".join(
        half if half.endswith("return") else rename(half, names) for half in halves
    )


def _body(replacement: Callable[..., object]) -> str:
    node = ast.parse(textwrap.dedent(inspect.getsource(replacement))).body[0]
    if not isinstance(node, ast.FunctionDef):
        raise BrokenEdit("a replacement has to be written with def")
    return "\n".join(map(ast.unparse, _statements(node)))


def _statements(node: ast.FunctionDef) -> list[ast.stmt]:
    """A function's body without its docstring."""
    return node.body[1:] if ast.get_docstring(node) and len(node.body) > 1 else node.body
