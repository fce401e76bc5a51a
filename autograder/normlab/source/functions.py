"""A submission's functions as statements, and the same functions with some text replaced.

Only the functions that a failed check ran are ever parsed.
"""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, islice
from typing import Any, TypeGuard

from ..worker.protocol import Patch, Row
from ..worker.syntax import contain, indent_of

Splice = tuple[int, int, str]  # put this text between two offsets

MAX_CHARACTERS = 30_000  # of one function
MAX_ENDINGS = 30  # a string can hold lines that look like the end of its function
DEFINITION = re.compile(r"\s*def\s")
INERT = (ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom)


@dataclass(eq=False)
class Statement:
    """A simple statement, or the header of an `if`, a `while` or a `for`.

    Attributes:
        head: what can be edited: the statement itself, or the header's test or iterable.
        parent: the header that it is under.
    """

    function: "SourceFunction"
    node: ast.stmt
    head: ast.stmt | ast.expr
    parent: "Statement | None"

    @property
    def is_header(self) -> bool:
        return self.head is not self.node

    @property
    def headers(self) -> "list[Statement]":
        """All that it is under, the innermost first."""
        return [self.parent, *self.parent.headers] if self.parent else []

    @property
    def is_in_loop(self) -> bool:
        return any(isinstance(each.node, ast.For | ast.While) for each in self.headers)

    @property
    def place(self) -> tuple[str, int]:
        """Its file and its first line."""
        return self.function.path, self.lines[0]

    @property
    def is_in_branch(self) -> bool:
        return self.parent is not None and isinstance(self.parent.node, ast.If)

    @property
    def is_ending(self) -> bool:
        """Whether this is the place where a function without a `return` runs out."""
        return self is self.function.statements[-1] and isinstance(self.node, ast.Pass)

    @property
    def unpacks(self) -> bool:
        """Whether it takes a tuple such as a cache apart."""
        match self.node:
            case ast.Assign([ast.Tuple()], ast.Name() | ast.Attribute(ast.Name(), "saved_tensors")):
                return True
        return False

    @property
    def is_call(self) -> bool:
        """Whether it only makes a call, and perhaps assigns or returns the result."""
        return isinstance(getattr(self.node, "value", None), ast.Call)

    @property
    def is_unused(self) -> bool:
        """Whether it assigns to a local variable that nothing reads."""
        read = {name for each in self.function.statements for name in each.reads}
        return any("." not in name for name in self.writes - read - {"_"})

    @property
    def stands_alone(self) -> bool:
        """Whether no semicolon joins it to another statement."""
        start, end = self.span
        is_followed = re.match(r"\s*;[ \t]*[^\s#]", self.function.text[end : end + 80])
        return not (is_followed or self.function.before(start).rstrip().endswith(";"))

    @property
    def lines(self) -> tuple[int, int]:
        shift = self.function.line_shift
        return self.node.lineno + shift, (self.head.end_lineno or self.node.lineno) + shift

    @cached_property
    def span(self) -> tuple[int, int]:
        return self.function.span(self.head)

    @cached_property
    def text(self) -> str:
        return self.function.source(self.head)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        found: list[ast.AST] = [self.head]
        for node in found:  # it grows on the way
            found += children(node)
        return found

    @cached_property
    def reads(self) -> set[str]:
        names = {variable(node) for node in self.nodes if _context(node) is ast.Load}
        if isinstance(self.node, ast.AugAssign):
            names |= self.writes
        return names - {""}

    @cached_property
    def writes(self) -> set[str]:
        """The variables that it assigns to, wholly or in part."""
        nodes = ast.walk(self.node.target) if isinstance(self.node, ast.For) else self.nodes
        names = set()
        for node in nodes:
            if _context(node) is ast.Store:
                while isinstance(node, ast.Subscript):
                    node = node.value
                names.add(variable(node))
        match self.node:
            case ast.Expr(ast.Call(ast.Attribute(owner))):  # such as caches.append(cache)
                names.add(variable(changed_in_place(self.node) or owner))
        return names - {""}

    def replaced(self, node: ast.expr, new: str) -> str:
        """Its text, with new text for one of its expressions."""
        return spliced(self.text, [(*self.function.span(node), new)], self.span[0])


class SourceFunction:
    """One function or method.

    Attributes:
        text: its source. Where it can run out without a `return`, a last `pass` marks the place.
        line_shift: turns the line numbers of its syntax tree into those of its file.
    """

    def __init__(self, path: str, line: int, text: str) -> None:
        self.path, self.line = path, line
        self._opening = "if 1:\n" if text[0].isspace() else ""
        self.line_shift = line - 1 - len(self._opening.splitlines())
        self.text = text
        self.node = self._parse()
        last = self.node.body[-1]
        if not isinstance(last, ast.Return | ast.Pass) and last.lineno > self.node.lineno:
            ending = ast.Pass(lineno=len(self._rows) + 1, col_offset=0)
            indent = self.indent(self.span(self.node.body[0])[0])
            ending.end_lineno, ending.col_offset = ending.lineno, len(indent)
            ending.end_col_offset = len(indent) + len("pass")
            self.node.body.append(ending)
            self.text += f"\n{indent}pass"
            self._index()
        self.statements = list(self._statements(self.node.body, None))

    @property
    def is_constructor(self) -> bool:
        return self.node.name == "__init__"

    @cached_property
    def parameters(self) -> list[str]:
        return [node.arg for node in ast.walk(self.node.args) if isinstance(node, ast.arg)]

    @cached_property
    def variables(self) -> list[str]:
        written = (name for statement in self.statements for name in sorted(statement.writes))
        return list(dict.fromkeys([*self.parameters, *written]))

    def span(self, node: ast.expr | ast.stmt | ast.keyword) -> tuple[int, int]:
        end = self._offset(node.end_lineno or 0, node.end_col_offset or 0)
        return self._offset(node.lineno, node.col_offset), end

    def source(self, node: ast.expr | ast.stmt | ast.keyword) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def before(self, offset: int) -> str:
        """The start of the line that an offset is in."""
        return self.text[self.text.rfind("\n", 0, offset) + 1 : offset]

    def indent(self, offset: int) -> str:
        start = self.before(offset)
        return start[: len(start) - len(start.lstrip())]

    def patch(self, splices: Iterable[Splice]) -> Patch:
        return Patch(self.path, self.line, spliced(self.text, splices))

    def _parse(self) -> ast.FunctionDef:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            node = ast.parse(self._opening + self.text).body[0]
        if isinstance(node, ast.If):
            node = node.body[0]
        if not isinstance(node, ast.FunctionDef):
            raise SyntaxError("not a function")
        self._index()
        return node

    def _index(self) -> None:
        self._rows = (self._opening + self.text).split("\n")
        lengths = (len(row) + 1 for row in self._rows)
        self._starts = list(accumulate(lengths, initial=-len(self._opening)))

    def _offset(self, line: int, column: int) -> int:
        row = self._rows[line - 1]
        if not row.isascii():  # the syntax tree counts bytes
            column = len(row.encode()[:column].decode())
        return self._starts[line - 1] + column

    def _statements(self, body: Iterable[ast.AST], parent: Statement | None) -> Iterator[Statement]:
        for node in body:
            if isinstance(node, ast.If | ast.While | ast.For):
                head = node.iter if isinstance(node, ast.For) else node.test
                yield (header := Statement(self, node, head, parent))
                yield from self._statements([*node.body, *node.orelse], header)
            elif hasattr(node, "body") or isinstance(node, ast.Match):
                inner = (n for n in ast.iter_child_nodes(node) if not isinstance(n, ast.expr))
                yield from self._statements(inner, parent)
            elif isinstance(node, ast.stmt) and not _is_inert(node):
                yield Statement(self, node, node, parent)


class Program:
    """A submission's sources, with some patches in force."""

    def __init__(self, sources: Mapping[str, str], patches: Iterable[Patch] = ()) -> None:
        self.sources = sources
        self._patches = {(patch.path, patch.line): patch for patch in patches}

    @property
    def patches(self) -> tuple[Patch, ...]:
        return tuple(self._patches.values())

    def patched(self, patches: Iterable[Patch]) -> "Program":
        return Program(self.sources, [*self.patches, *patches])

    def rows(self, path: str) -> list[str]:
        return _rows(self.sources[path])

    def function(self, path: str, line: int) -> SourceFunction | None:
        """The function that begins on a line, unless it is too long or cannot be parsed."""
        if patch := self._patches.get((path, line)):
            return parse(path, line, patch.text)
        rows = self.rows(path)
        for end in islice(_endings(rows, line - 1), MAX_ENDINGS):
            if function := parse(path, line, "\n".join(rows[line - 1 : end]).rstrip()):
                return function
        contained = contain(self.block(path, line)[1], line - 1, path)
        return parse(path, line, "\n".join(contained).rstrip()) if contained else None

    def block(self, path: str, line: int) -> tuple[int, list[str]]:
        """The first line and the rows of the function around a line, even a broken one."""
        rows = self.rows(path)
        first = next((n for n in range(line, 0, -1) if DEFINITION.match(rows[n - 1])), line)
        following = re.compile(rf"[ \t]{{0,{len(indent_of(rows[first - 1]))}}}(def |class |@)")
        last = next((n for n in range(line, len(rows)) if following.match(rows[n])), len(rows))
        return first, rows[first - 1 : last]

    def changed_rows(self, patches: Iterable[Patch]) -> tuple[Row, ...]:
        """What some patches change. A line may be added only where the file has an empty one."""
        found = []
        for path, line, text in patches:
            function, rows = self.function(path, line), self.rows(path)
            assert function
            pairs = zip(function.text.split("\n"), text.split("\n"), strict=False)
            for number, (old, new) in enumerate(pairs, line):
                is_taken = old.strip() == "pass" and "".join(rows[number - 1 : number]).strip()
                if new != old and is_taken in (False, "", "pass"):
                    found.append(Row(path, number, new))
        return tuple(found)

    def around(self, path: str, line: int) -> SourceFunction | None:
        """The nearest function that begins above a line."""
        return self.function(path, self.block(path, line)[0])

    def statements_at(self, path: str, line: int) -> list[Statement]:
        """Those that a line is part of. A worker may name a line that the file does not have."""
        function = self.around(path, line) if 0 < line <= len(self.rows(path)) else None
        statements = function.statements if function else ()
        return [each for each in statements if each.lines[0] <= line <= each.lines[1]]


def variable(node: ast.AST) -> str:
    """The name of a variable or of an attribute of self. Empty for anything else."""
    match node:
        case ast.Name(name) if name != "self":
            return name
        case ast.Attribute(ast.Name("self"), name):
            return f"self.{name}"
    return ""


def is_data(node: ast.AST) -> TypeGuard[ast.Attribute]:
    """Whether it is `tensor.data`, which has the tensor's entries and not its graph."""
    return isinstance(node, ast.Attribute) and node.attr == "data" and not variable(node)


def works_in_place(node: ast.AST) -> bool:
    """Whether it calls a method such as `mul_`."""
    match node:
        case ast.Call(ast.Attribute(_, name)):
            return name.endswith("_") and not name.startswith("_")
    return False


def changed_in_place(statement: ast.stmt) -> ast.expr | None:
    """The tensor that a statement such as `m.mul_(beta).add_(grad)` changes."""
    if not (isinstance(statement, ast.Expr) and works_in_place(statement.value)):
        return None
    node: Any = statement.value
    while works_in_place(node) or is_data(node):
        node = getattr(node, "func", node).value
    is_plain = not any(isinstance(each, ast.Call) for each in ast.walk(node))
    return node if is_plain and ast.unparse(node) not in ("nn.init", "torch.nn.init") else None


def children(node: ast.AST) -> list[ast.AST]:
    """Those that hold code, and so not operators and the like."""
    if isinstance(node, ast.Name | ast.Constant):
        return []
    return [child for child in ast.iter_child_nodes(node) if child._fields]


def spliced(text: str, splices: Iterable[Splice], origin: int = 0) -> str:
    """The text, which starts at offset origin, with the splices made. Overlapping ones are lost."""
    pieces, done = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[0]):
        if start - origin >= done:
            pieces += [text[done : start - origin], new]
            done = end - origin
    return "".join([*pieces, text[done:]])


def _context(node: ast.AST) -> type:
    return type(getattr(node, "ctx", None))


def _is_inert(node: ast.stmt) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or isinstance(node, INERT)


def _endings(rows: list[str], first: int) -> Iterator[int]:
    """The rows before which the function that begins at a row may end."""
    depth = len(rows[first]) - len(rows[first].lstrip())
    for number in range(first + 1, len(rows)):
        code = rows[number].lstrip()
        if code and code[0] not in "#)]}" and len(rows[number]) - len(code) <= depth:
            yield number
    yield len(rows)


@lru_cache(maxsize=16)
def _rows(source: str) -> list[str]:
    return re.split("\r\n?|\n", source)


@lru_cache(maxsize=128)
def parse(path: str, line: int, text: str) -> SourceFunction | None:
    """The function in a text that begins on a line, unless it is too long or does not compile."""
    try:
        return SourceFunction(path, line, text) if 0 < len(text) <= MAX_CHARACTERS else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
