"""The reference solution as syntax trees: its definitions, and the steps of each function."""

import ast
import builtins
import re
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from itertools import accumulate

Definition = ast.FunctionDef | ast.ClassDef
StepNode = ast.Assign | ast.AnnAssign | ast.AugAssign | ast.For | ast.Return | ast.Expr


class BrokenEdit(Exception):
    """An edit does not fit the reference."""


class ParsedFile:
    """One parsed file. Positions count bytes, as those of a syntax tree do."""

    def __init__(self, name: str, text: str) -> None:
        self.name, self.data = name, text.encode()
        self.tree = ast.parse(text, name)
        self._line_starts = [0, *accumulate(map(len, self.data.splitlines(keepends=True)))]

    def span(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        """Where a node starts and ends. A definition starts at its first decorator."""
        assert node.end_lineno is not None and node.end_col_offset is not None
        decorators = node.decorator_list if isinstance(node, Definition) else []
        first_line = decorators[0].lineno if decorators else node.lineno
        start = self._line_starts[first_line - 1] + node.col_offset
        return start, self._line_starts[node.end_lineno - 1] + node.end_col_offset

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        """The top-level functions and classes, by name."""
        return {node.name: node for node in self.tree.body if isinstance(node, Definition)}

    @cached_property
    def names(self) -> set[str]:
        """The names that the file defines, assigns or imports."""
        others = (node for node in self.tree.body if not isinstance(node, Definition))
        return set(self.definitions).union(*map(bound, others))


class ReferenceFunction:
    """A function or a method of the reference."""

    def __init__(self, name: str, node: ast.FunctionDef, file: ParsedFile) -> None:
        self.name, self.node, self.file = name, node, file
        self.steps = sorted(
            (statement for statement in ast.walk(node) if isinstance(statement, StepNode)),
            key=lambda statement: statement.lineno,
        )
        self.find = cache(self._find)

    @cached_property
    def locals(self) -> set[str]:
        return bound(self.node.args).union(*map(bound, self.node.body))

    def can_read(self, name: str) -> bool:
        return name in self.locals or name in self.file.names or hasattr(builtins, name)

    def _find(self, name: str) -> tuple[StepNode, ast.expr | None]:
        """The only step that has this name, and the expression that it evaluates, if any."""
        does, _, reads = name.partition(" from ")
        candidates = self.steps
        if does == "return":
            candidates = self.steps[-1:]
        elif does == "early return":
            candidates, does = self.steps[:-1], "return"
        found = [(step, value) for step in candidates for value in _values(step, does)]
        if reads:
            wanted = _spelling(reads)
            found = [(step, value) for step, value in found if _reads(value or step, wanted)]
        if len(found) != 1:
            raise BrokenEdit(f"{self.name} has {len(found) or 'no'} steps called {name!r}")
        return found[0]


class ParsedReference:
    """The files of the reference. Each is parsed only when an edit needs it."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts
        self._parsed = cache(self._parse)
        self.definition, self.function = cache(self._definition), cache(self._function)

    def syntax_errors(self) -> dict[str, str]:
        """What is wrong with each file that cannot be parsed. No edit reaches such a file."""
        files = {name: self._parsed(name) for name in self._texts}
        return {k: f"SyntaxError: {v}" for k, v in files.items() if isinstance(v, SyntaxError)}

    def functions(self, files: Collection[str]) -> Iterator[ReferenceFunction]:
        """Every function and method in these files."""
        for file in map(self._parsed, files):
            if isinstance(file, SyntaxError):
                continue
            for name, node in file.definitions.items():
                if self.definition(name) != (node, file):
                    continue
                if isinstance(node, ast.FunctionDef):
                    yield self.function(name)
                else:
                    yield from (self.function(f"{name}.{method}") for method in _methods(node))

    def _parse(self, name: str) -> ParsedFile | SyntaxError:
        try:
            return ParsedFile(name, self._texts[name])
        except SyntaxError as error:
            return error

    def _definition(self, name: str) -> tuple[Definition, ParsedFile]:
        """A top-level function or class. If two files define the name, the later one counts."""
        heading = re.compile(rf"(?:def|class)\s+{re.escape(name)}\b")
        for file_name, text in reversed(self._texts.items()):
            if name in text and heading.search(text):
                file = self._parsed(file_name)
                if isinstance(file, ParsedFile) and name in file.definitions:
                    return file.definitions[name], file
        raise BrokenEdit(f"the reference has no function called {name}")

    def _function(self, name: str) -> ReferenceFunction:
        """By its name, or as "Class.method"."""
        owner, _, method = name.partition(".")
        node, file = self.definition(owner)
        if isinstance(node, ast.FunctionDef):
            return ReferenceFunction(name, node, file)
        if method not in _methods(node):
            raise BrokenEdit(f"the reference has no function called {name}")
        return ReferenceFunction(name, _methods(node)[method], file)


def _methods(owner: ast.ClassDef) -> dict[str, ast.FunctionDef]:
    return {node.name: node for node in owner.body if isinstance(node, ast.FunctionDef)}


def bound(tree: ast.AST) -> set[str]:
    """The names that some code assigns, imports, defines or takes as arguments."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name):
                names.add(name)
            case ast.alias(name, nickname):
                names.add(nickname or name.partition(".")[0])
    return names


def read(tree: ast.AST) -> set[str]:
    """The names that some code reads."""
    return {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}


def assignments(step: StepNode) -> Iterator[tuple[ast.expr, ast.expr | None]]:
    """Each target of a step and its expression. The targets of `a, b = pair` have None."""
    if isinstance(step, ast.Assign):
        for target in step.targets:
            yield from _pairs(target, step.value)
    elif isinstance(step, ast.AnnAssign | ast.AugAssign):
        yield step.target, step.value
    elif isinstance(step, ast.For):
        yield from _pairs(step.target, step.iter)


def _pairs(target: ast.expr, value: ast.expr | None) -> Iterator[tuple[ast.expr, ast.expr | None]]:
    if not isinstance(target, ast.Tuple):
        yield target, value
    elif isinstance(value, ast.Tuple) and len(value.elts) == len(target.elts):
        for pair in zip(target.elts, value.elts, strict=True):
            yield from _pairs(*pair)
    else:
        for item in target.elts:
            yield from _pairs(item, None)


def _values(step: StepNode, does: str) -> list[ast.expr | None]:
    """The expressions in which a step `does` one thing: "return", "function()" or "target"."""
    if does == "return":
        return [step.value] if isinstance(step, ast.Return) else []
    wanted = _spelling(does.removesuffix("()"))
    if does.endswith("()"):
        own_code = step.iter if isinstance(step, ast.For) else step
        calls = [node for node in ast.walk(own_code) if isinstance(node, ast.Call)]
        return [call for call in calls if ast.unparse(call.func) == wanted]
    return [value for target, value in assignments(step) if ast.unparse(target) == wanted]


def _reads(tree: ast.AST, wanted: str) -> bool:
    kinds = ast.Name | ast.Attribute | ast.Subscript
    return any(isinstance(n, kinds) and ast.unparse(n) == wanted for n in ast.walk(tree))


def _spelling(expression: str) -> str:
    """An expression with standard spaces and quotes."""
    return ast.unparse(ast.parse(expression, mode="eval"))
