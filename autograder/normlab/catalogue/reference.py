"""The reference solution as syntax trees: its definitions, and the steps of each function."""

import ast
import builtins
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import accumulate

Definition = ast.FunctionDef | ast.ClassDef
Step = ast.Assign | ast.AnnAssign | ast.AugAssign | ast.For | ast.Return | ast.Expr


class BrokenEdit(Exception):
    """An edit does not fit the reference."""


class File:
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
    def top_level(self) -> dict[str, ast.stmt]:
        """The statement that defines, assigns or imports each of the file's names."""
        statements: dict[str, ast.stmt] = {}
        for statement in self.tree.body:
            names = [statement.name] if isinstance(statement, Definition) else bound(statement)
            statements |= dict.fromkeys(names, statement)
        return statements


class Function:
    """A function or a method of the reference."""

    def __init__(self, name: str, node: ast.FunctionDef, file: File) -> None:
        self.name, self.node, self.file = name, node, file
        self.steps = sorted(
            (statement for statement in ast.walk(node) if isinstance(statement, Step)),
            key=lambda statement: statement.lineno,
        )
        self._found: dict[str, tuple[Step, ast.expr | None]] = {}

    @cached_property
    def locals(self) -> set[str]:
        return bound(self.node.args).union(*map(bound, self.node.body))

    def can_read(self, name: str) -> bool:
        return name in self.locals or name in self.file.top_level or hasattr(builtins, name)

    def find(self, name: str) -> tuple[Step, ast.expr | None]:
        """The one step that has this name, and the expression that gives it its value, if any."""
        if name not in self._found:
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
            self._found[name] = found[0]
        return self._found[name]


class Reference:
    """The files of the reference. They are parsed only when something needs their trees.

    Attributes:
        unreadable: once they are, what is wrong with each file that had to be left out.
    """

    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts
        self.unreadable: dict[str, str] = {}
        self._functions: dict[str, Function] = {}

    @cached_property
    def definitions(self) -> dict[str, tuple[Definition, File]]:
        """Each top-level function and class. Of two with one name, the later file's counts."""
        files = []
        for name, text in self._texts.items():
            try:
                files.append(File(name, text))
            except SyntaxError as error:
                self.unreadable[name] = f"SyntaxError: {error}"
        return {
            node.name: (node, file)
            for file in files
            for node in file.tree.body
            if isinstance(node, Definition)
        }

    def function(self, name: str) -> Function:
        """By its name, or as "Class.method"."""
        if name not in self._functions:
            definition, _, method = name.partition(".")
            node, file = self.definitions.get(definition, (None, None))
            if method and isinstance(node, ast.ClassDef):
                node = {n.name: n for n in node.body if isinstance(n, Definition)}.get(method)
            if file is None or not isinstance(node, ast.FunctionDef):
                raise BrokenEdit(f"the reference has no function called {name}")
            self._functions[name] = Function(name, node, file)
        return self._functions[name]

    def functions(self, files: Collection[str]) -> Iterator[Function]:
        """Every function and method in these files."""
        for name, (node, file) in self.definitions.items():
            if file.name in files and isinstance(node, ast.FunctionDef):
                yield self.function(name)
            elif file.name in files:
                methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
                yield from (self.function(f"{name}.{method.name}") for method in methods)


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


def assignments(step: Step) -> Iterator[tuple[ast.expr, ast.expr | None]]:
    """Each target of a step, with its own expression. One that is unpacked has none."""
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


def _values(step: Step, does: str) -> list[ast.expr | None]:
    """The expressions in which a step does this: returns, calls something or assigns something."""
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
    """The one way to write an expression, whatever its spaces and quotes were."""
    return ast.unparse(ast.parse(expression, mode="eval"))
