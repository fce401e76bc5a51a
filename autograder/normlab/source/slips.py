"""Mechanical slips: ways to spoil one statement of right work, for testing the grader."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .functions import Program, SourceFunction, Splice, Statement, spliced

OPERATORS = {ast.Add: "-", ast.Sub: "+", ast.Mult: "/", ast.Div: "*", ast.Pow: "*"}
COMPARISONS = {ast.Eq: "!=", ast.NotEq: "==", ast.Lt: ">", ast.Gt: "<"}
KINDS = ("token", "unknown name", "whole value", "syntax error", "lost return")
CRASHES = ("unknown name", "syntax error")  # the kinds that stop the statement itself
DOUBLER = """

def _doubled(value):
    if isinstance(value, (tuple, list)) and value:
        return type(value)([_doubled(value[0]), *value[1:]])
    if isinstance(value, dict):
        return {key: _doubled(item) for key, item in value.items()}
    return value * 2 if hasattr(value, "__mul__") else value
"""


class Slip(NamedTuple):
    """New text for a statement of one line."""

    kind: str
    statement: Statement
    text: str

    @property
    def place(self) -> tuple[str, int]:
        return self.statement.function.path, self.statement.lines[0]

    def made_in(self, files: Mapping[str, str]) -> dict[str, str]:
        function, line = self.statement.function, self.statement.lines[0]
        rows = list(Program(files).rows(function.path))
        text = spliced(function.text, [(*self.statement.span, self.text)])
        rows[line - 1] = text.split("\n")[line - function.line]
        return {**files, function.path: "\n".join(rows)}

    def __str__(self) -> str:
        return f"{self.statement.function.path}, line {self.statement.lines[0]}: {self.text}"


def statements(files: Mapping[str, str]) -> Iterator[tuple[str, Statement]]:
    """Each statement of each function and method, with its top-level definition."""
    program = Program(files)
    for path in files:
        definition = ""
        for number, row in enumerate(program.rows(path), 1):
            if beginning := re.match(r"(?:def|class) (\w+)", row):
                definition = beginning[1]
            if re.match(r" {0,4}def ", row) and (function := program.function(path, number)):
                yield from ((definition, each) for each in function.statements)


def slips(statement: Statement) -> Iterator[Slip]:
    function, node = statement.function, statement.node
    if isinstance(node, ast.Raise | ast.Pass) or statement.lines[0] != statement.lines[1]:
        return

    def slip(kind: str, old: ast.expr, new: str) -> Slip:
        return Slip(kind, statement, statement.replaced(old, new))

    in_text = {n for j in statement.nodes if isinstance(j, ast.JoinedStr) for n in ast.walk(j)}
    for each in statement.nodes:
        if isinstance(each, ast.expr) and each not in in_text:
            yield from (slip("token", each, f"({text})") for text in _tokens(each, function))
            if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load):
                yield slip("unknown name", each, each.id + each.id[-1] + "_")
    if isinstance(node, ast.Assign) and any(isinstance(n, ast.BinOp) for n in statement.nodes):
        yield from (slip("whole value", node.value, text) for text in ("None", "0.5"))
    if (bracket := statement.text.rfind(")")) > 0:
        yield Slip(
            "syntax error", statement, statement.text[:bracket] + statement.text[bracket + 1 :]
        )
    if isinstance(node, ast.Return) and re.fullmatch(r"[\w, ]+", statement.text):
        yield Slip("lost return", statement, "pass")


def unwritten(files: Mapping[str, str], definition: str) -> dict[str, str]:
    """The files with a function, or each method of a class, as a stub. No line moves."""
    changed = dict(files)
    for function in _functions(files, definition):
        start = function.span(function.node.body[0])[0]
        stub = "raise NotImplementedError" + "\n" * function.text.count("\n", start)
        _splice(changed, function, [(start, len(function.text), stub)])
    return changed


def doubled(files: Mapping[str, str], definition: str) -> dict[str, str]:
    """The files with the first result of a function, or of each method, doubled. No line moves."""
    changed = dict(files)
    for function in _functions(files, definition):
        returns = (each.node for each in function.statements if isinstance(each.node, ast.Return))
        spans = [function.span(node.value) for node in returns if node.value]
        splices = [(a, b, f"_doubled(({function.text[a:b]}))") for a, b in spans]
        _splice(changed, function, splices)
    return {path: text + DOUBLER * (text != files[path]) for path, text in changed.items()}


def _functions(files: Mapping[str, str], definition: str) -> list[SourceFunction]:
    """Those of a definition, but for any that is nested in another."""
    found = [each.function for name, each in statements(files) if name == definition]
    functions = {(each.path, each.line): each for each in found}.values()
    return [each for each in functions if each.node.name == definition] or list(functions)


def _splice(files: dict[str, str], function: SourceFunction, splices: list[Splice]) -> None:
    rows = list(Program(files).rows(function.path))
    pairs = zip(function.text.split("\n"), spliced(function.text, splices).split("\n"), strict=True)
    for index, (old, new) in enumerate(pairs, function.line - 1):
        if new != old and rows[index : index + 1] and rows[index].rstrip() == old.rstrip():
            rows[index] = new  # and so never the `pass` that only marks where a function runs out
    files[function.path] = "\n".join(rows)


def _tokens(node: ast.expr, function: SourceFunction) -> Iterator[str]:
    """Another operator, a lost operand, another number, or the variable next in order."""
    text, variables = function.source, [name for name in function.variables if name != "self"]
    match node:
        case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
            yield f"({text(left)}) {OPERATORS[type(operator)]} ({text(right)})"
            yield from (text(left), text(right))
        case ast.Compare(left, [comparison], [right]) if type(comparison) in COMPARISONS:
            yield f"({text(left)}) {COMPARISONS[type(comparison)]} ({text(right)})"
        case ast.UnaryOp(_, operand):
            yield text(operand)
        case ast.Constant(bool(value)):
            yield str(not value)
        case ast.Constant(int(value) | float(value)):
            yield str(value + 1)
        case ast.Name(name, ast.Load()) if name in variables[1:]:
            yield variables[variables.index(name) - 1]
