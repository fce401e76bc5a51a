"""A Python file as its top-level statements: what each one defines, and what it refers to."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ..errors import UserError
from ..source.calls import reachable


@dataclass(frozen=True, eq=False)
class TopStatement:
    """One top-level statement.

    Attributes:
        lines: counted from 0, with its decorators and the comments directly above it.
    """

    file: str
    node: ast.stmt
    lines: range
    defines: frozenset[str]
    uses: frozenset[str]

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)


@lru_cache(maxsize=64)
def statements(file: str, text: str) -> Sequence[TopStatement]:
    try:
        body = ast.parse(text).body
    except SyntaxError as error:
        raise UserError(f"{file}, line {error.lineno}: {error.msg}") from None
    lines, found = text.split("\n"), []
    for node in body:
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
        while first and lines[first - 1].startswith("#") and "SOLUTION" not in lines[first - 1]:
            first -= 1
        span = range(first, node.end_lineno or node.lineno)
        found.append(TopStatement(file, node, span, _defined(node), used(node)))
    return found


def bound_name(alias: ast.alias) -> str:
    """The name that one item of an import line makes available."""
    return alias.asname or alias.name.partition(".")[0]


def used(node: ast.AST) -> frozenset[str]:
    """The names that some code refers to. `layers.helper` counts as `helper` too."""
    names = set()
    for inner in ast.walk(node):
        if isinstance(inner, ast.Name):
            names.add(inner.id)
        elif isinstance(inner, ast.Attribute):
            names.add(inner.attr)
        elif isinstance(inner, ast.alias) and inner.asname:
            names.add(inner.name)
    return frozenset(names)


def reach(names: Iterable[str], among: list[TopStatement]) -> set[TopStatement]:
    """The statements that define these names, those that they refer to, and so on."""

    def defining(wanted: frozenset[str]) -> list[TopStatement]:
        return [statement for statement in among if statement.defines & wanted]

    return set(reachable(defining(frozenset(names)), lambda statement: defining(statement.uses)))


def import_of(statement: TopStatement, names: Iterable[str]) -> list[str]:
    """The lines of an import statement, cut down to these names."""
    node, keep = statement.node, set(names)
    assert isinstance(node, ast.Import | ast.ImportFrom)
    items = [ast.unparse(alias) for alias in node.names if bound_name(alias) in keep]
    if not items:
        return []
    start = "import"
    if isinstance(node, ast.ImportFrom):
        start = f"from {'.' * node.level}{node.module or ''} import"
    if node.end_lineno == node.lineno or isinstance(node, ast.Import):
        return [f"{start} {', '.join(items)}"]
    return [f"{start} (", *(f"    {item}," for item in items), ")"]


def _defined(node: ast.stmt) -> frozenset[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return frozenset([node.name])
    if isinstance(node, ast.Import | ast.ImportFrom):
        return frozenset(map(bound_name, node.names))
    names = (inner for inner in ast.walk(node) if isinstance(inner, ast.Name))
    return frozenset(name.id for name in names if isinstance(name.ctx, ast.Store))
