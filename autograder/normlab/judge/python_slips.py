"""What a statement may have been meant to say, where the slip is in the Python and not the maths.

Such a statement mostly crashes before it has a value, so no true value can serve it.
"""

import ast
from collections.abc import Iterator

from ..diagnosis.candidate import Candidate
from ..diagnosis.edits import missing_name
from ..diagnosis.evidence import Evidence
from ..source.functions import Statement

KEYWORDS = ("axis", "dim", "dtype", "keepdim", "keepdims", "loc", "scale", "shape", "size")


def python_slips(evidence: Evidence) -> Iterator[Candidate]:
    """Those of the statement that crashed come first."""
    for statement in dict.fromkeys([*evidence.crashed[::-1], *evidence.traced.ran]):
        texts = [*_assignments(statement, evidence)]
        if evidence.goal.error and statement in evidence.crashed:
            for node in (each for each in statement.nodes if isinstance(each, ast.expr)):
                for text in _expressions(statement, node, evidence.goal.error.text):
                    texts.append(statement.replaced(node, text))
        if statement.stands_alone:
            yield from (Candidate(0, {statement: text}) for text in texts if _parses(text))


def _assignments(statement: Statement, evidence: Evidence) -> Iterator[str]:
    """For `==` in place of `=`, and for results that are given too few names."""
    source = statement.function.source
    match statement.node:
        case ast.Expr() if "==" in statement.text:
            yield statement.text.replace("==", "=", 1)
        case ast.Assign([target], value):
            is_tuple = type(value) is ast.Tuple or evidence.traced.kind_of.get(value) == "tuple"
            unpacks = type(target) is ast.Tuple
            if (unpacks and statement in evidence.crashed) or (is_tuple and not unpacks):
                names = ", ".join(source(each) for each in getattr(target, "elts", [target]))
                for name in [missing_name(evidence) or "_", *statement.function.variables]:
                    yield f"{names}, {name} = ({source(value)})"


def _expressions(statement: Statement, node: ast.expr, error: str) -> Iterator[str]:
    """New texts for one expression, by what the statement's exception says."""
    source = statement.function.source
    match node:
        case ast.Name(name) if f"'{name}'" in error:
            yield f"self.{name}"
        case ast.BinOp(left, ast.Add(), right) if "str" in error:
            yield f"({source(left)}) + str({source(right)})"
        case ast.Subscript(owner, key) if "not subscriptable" in error:
            yield f"{source(owner)}({source(key)})"
        case ast.Call(function, arguments) if "not callable" in error:
            index = ", ".join(map(source, arguments))
            yield f"{source(function)}[{index}]" if index else source(function)
        case ast.Call(function) if "argument" in error:
            for each in _argument_lists(statement, node):
                yield f"{source(function)}({', '.join(each)})"


def _argument_lists(statement: Statement, call: ast.Call) -> Iterator[list[str]]:
    """With one keyword left out or under another name, or with one more variable."""
    source = statement.function.source
    arguments, keywords = [*map(source, call.args)], [*map(source, call.keywords)]
    unused = [name for name in KEYWORDS if all(name != each.arg for each in call.keywords)]
    for keyword in call.keywords:
        others = [*arguments, *(each for each in keywords if each != source(keyword))]
        yield others
        yield from ([*others, f"{name}={source(keyword.value)}"] for name in unused)
    yield from ([*arguments, name, *keywords] for name in statement.function.variables)


def _parses(text: str) -> bool:
    """Candidates are compiled together, so one such as `f(x) = 1` would spoil the rest."""
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True
