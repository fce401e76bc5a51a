"""Mechanical mutants: every way to change one operator, constant, name or statement of a file.

A slip (slips.py) imitates a student. A mutant is as small as can be, and tests a kit's inputs.
"""

import ast
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

OPERATORS = {
    ast.Add: "-", ast.Sub: "+", ast.Mult: "/", ast.Div: "*", ast.Pow: "*", ast.FloorDiv: "*",
    ast.MatMult: "*", ast.Gt: "<", ast.GtE: "<", ast.BitAnd: "|", ast.BitOr: "&",
    ast.Eq: "!=", ast.NotEq: "==", ast.Lt: ">", ast.LtE: "<", ast.Is: "is not", ast.NotIn: "in",
}  # fmt: skip
SWAPS = ("sum mean", "zeros ones", "zeros_like ones_like", "randn rand", "max min")


class Mutant(NamedTuple):
    """Attributes:
    change: the line as it is afterwards, or the statement that is left out.
    """

    definition: str
    file: str
    line: int
    change: str
    text: str


def mutants(
    file: str, source: str, lines: Container[int], swaps: Iterable[str] = SWAPS
) -> Iterator[Mutant]:
    """Those of the code that begins on these lines. Each of `swaps` is two names to exchange."""
    names = {a: b for pair in swaps for a, b in (pair.split(), pair.split()[::-1])}
    rows = source.split("\n")

    def offset(line: int, column: int) -> int:
        """A syntax tree counts columns in bytes."""
        before = rows[line - 1].encode()[:column].decode()
        return sum(len(row) + 1 for row in rows[: line - 1]) + len(before)

    for top in ast.parse(source).body:
        if not isinstance(top, ast.FunctionDef | ast.ClassDef):
            continue
        for node in (each for each in _code(top) if each.lineno in lines):
            start = offset(node.lineno, node.col_offset)
            end = offset(node.end_lineno or 0, node.end_col_offset or 0)
            for new in _rewrites(node, names):
                text = source[:start] + new + source[end:]
                line = text.split("\n")[node.lineno - 1].strip()
                change = f"without {source[start:end]}" if new == "pass" else line
                yield Mutant(top.name, file, node.lineno, change, text)


def _rewrites(node: ast.AST, names: Mapping[str, str]) -> Iterator[str]:
    """What could stand in a node's place."""
    text = ast.unparse
    match node:
        case ast.BinOp(left, op, right):
            if type(op) in OPERATORS:
                yield f"(({text(left)}) {OPERATORS[type(op)]} ({text(right)}))"
            yield from (f"({text(left)})", f"({text(right)})")
        case ast.Compare(left, [comparison], [right]) if type(comparison) in OPERATORS:
            yield f"({text(left)} {OPERATORS[type(comparison)]} {text(right)})"
        case ast.BoolOp(_, values):
            yield from map(text, values)
        case ast.UnaryOp(_, operand):
            yield text(operand)
        case ast.Constant(bool(value)):
            yield str(not value)
        case ast.Constant(int(value)):
            yield from (f"({value + 1})", f"({value - 1})")
        case ast.Constant(float(value)):
            yield str(value * 1.01 or 0.01)
        case ast.Name(name, ast.Load()) if name in names:
            yield names[name]
        case ast.Attribute(owner, name) if name in names:
            yield f"({text(owner)}).{names[name]}"
        case ast.Call(ast.Attribute(_, "minimum" | "maximum" | "clip" | "abs"), arguments):
            yield from (f"({text(each)})" for each in arguments)  # a bound that no input reaches
        case ast.Call(ast.Attribute(_, "where"), [_, chosen, otherwise]):
            yield from (f"({text(chosen)})", f"({text(otherwise)})")
        case ast.Assign() | ast.AugAssign() | ast.Raise() | ast.Expr(ast.Call()):
            yield "pass"


def _code(node: ast.AST) -> Iterator[ast.expr | ast.stmt]:
    """Every statement and expression, but for annotations and the text of errors."""
    if isinstance(node, ast.expr | ast.stmt):
        yield node
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in ("annotation", "returns", "exc"):
                yield from _code(child)
