"""Questions about a student's source that its behaviour cannot answer. Nothing here runs it."""

import ast
import re
import textwrap
from collections.abc import Iterator
from typing import Literal

from ..source.calls import reachable
from ..submission import Submission
from .subject import Subject

MAX_DEFINITION = 100_000  # characters
MAX_CALLED = 30
SMALL_STEP = 0.02
PLACEHOLDER = re.compile(r"pass$|\.\.\.$|raise NotImplementedError")


def definition(text: str, name: str) -> str:
    """The lines of the last function or method of this name. Parsing the whole file is slow."""
    start = max(text.rfind(f"def {name}("), text.rfind(f"def {name} ("))
    if start < 0:
        return ""
    start = text.rfind("\n", 0, start) + 1
    indent = text.index("def", start) - start
    own = text[start : start + MAX_DEFINITION]
    following = re.search(rf"\n[ \t]{{0,{indent}}}(?:def |class |@|if __name__)", own)
    return own[: following.start()] if following else own


def parse(lines: str) -> ast.FunctionDef | None:
    try:
        body = ast.parse(textwrap.dedent(lines)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return body[0] if body and isinstance(body[0], ast.FunctionDef) else None


def lines_of(submission: Submission, subject: Subject, method: str = "") -> str:
    """The source of a subject's function, or of one of its methods."""
    text = submission.sources.get(submission.file_of(subject.name, subject.file), "")
    if method:
        text = text.partition(f"class {subject.name}")[2].partition("\nclass ")[0]
    return definition(text, method or subject.name)


def reach(submission: Submission, subject: Subject, method: str = "") -> list[ast.FunctionDef]:
    """A function or method, and those of the submission's that it calls at any depth."""
    seen = {method or subject.name}

    def callees(function: ast.FunctionDef) -> Iterator[ast.FunctionDef]:
        for name in _called(function):
            if name not in seen and len(seen) < MAX_CALLED:
                seen.add(name)
                texts = submission.sources.values()
                yield from filter(None, (parse(definition(text, name)) for text in texts))

    return reachable(filter(None, [parse(lines_of(submission, subject, method))]), callees)


def does_arithmetic(submission: Submission, subject: Subject, method: str = "") -> bool:
    node = parse(lines_of(submission, subject, method))
    nodes = (inner for statement in (node.body if node else ()) for inner in ast.walk(statement))
    return any(isinstance(inner, ast.BinOp | ast.AugAssign) for inner in nodes)


def progress(submission: Submission, lines: str) -> Literal["stub", "unsure", "written"]:
    """How far a function has got, given its source.

    Work is arithmetic, or a call of another of the submission's functions. A stub has no work,
    and a written function has work and no empty branch.
    """
    if not (function := parse(lines)):
        return "unsure"
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    texts = submission.sources.values()
    if not any(isinstance(node, ast.BinOp | ast.AugAssign) for node in nodes) and not any(
        f"def {name}(" in text for name in _called(function) for text in texts
    ):
        return "stub"
    branches = [b for node in nodes if isinstance(node, ast.If) for b in (node.body, node.orelse)]
    has_gap = any(len(b) == 1 and PLACEHOLDER.match(ast.unparse(b[0])) for b in branches)
    return "unsure" if has_gap else "written"


def forgets_to_return(submission: Submission, subject: Subject, method: str) -> bool:
    """Whether a function works something out, and then runs off its end."""
    if not (node := parse(lines_of(submission, subject, method))):
        return False
    returns = any(isinstance(inner, ast.Return) and inner.value for inner in ast.walk(node))
    runs_out = not returns or not isinstance(node.body[-1], ast.Return | ast.If)
    return runs_out and does_arithmetic(submission, subject, method)


def differentiates_numerically(submission: Submission, subject: Subject, method: str) -> bool:
    """Whether a function, or one that it calls, divides a difference by a small constant step."""
    for function in reach(submission, subject, method):
        steps = _small_constants(function)
        for node in ast.walk(function):
            match node:
                case ast.BinOp(change, ast.Div(), step) if _is_small(step, steps):
                    if not isinstance(change, ast.Constant):
                        return True
    return False


def cache_mistake(submission: Submission, forward: Subject, backward: Subject) -> str | None:
    """What a forward and a backward pass do wrong with a cache that is a tuple of names."""
    packer, unpacker = (parse(lines_of(submission, each)) for each in (forward, backward))
    if not (packer and unpacker and len(unpacker.args.args) >= 2):
        return None
    tuples = list(filter(None, map(_cache_tuple, ast.walk(packer))))
    if len(tuples) != 1:
        return None
    packed, parameter = list(map(ast.unparse, tuples[0].elts)), unpacker.args.args[-1].arg
    for node in ast.walk(unpacker):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Name(cache)) if cache == parameter:
                pairs = zip(packed, map(ast.unparse, targets), strict=False)
                moved = any(after != before and after in packed for before, after in pairs)
                if moved and len(targets) == len(packed):
                    return "cache-order"
    return "cached-array-overwritten" if _overwrites(packer, packed, tuples[0].lineno) else None


def _cache_tuple(node: ast.AST) -> ast.Tuple | None:
    match node:
        case ast.Assign([ast.Name("cache")], ast.Tuple() as packed):
            return packed
        case ast.Return(ast.Tuple([_, *_, ast.Tuple() as packed])):
            return packed
    return None


def _overwrites(function: ast.FunctionDef, cached: list[str], packed_at: int) -> bool:
    """Whether a cached array is changed in place: once it is packed, or under another name."""
    aliases: dict[str, str] = {}
    statements = [node for node in ast.walk(function) if isinstance(node, ast.stmt)]
    for node in sorted(statements, key=lambda node: node.lineno):
        match node:
            case ast.Assign([ast.Name(name)], ast.Name(original)):
                aliases[name] = original
            case ast.Assign([ast.Name(name)]):
                aliases.pop(name, None)
            case ast.AugAssign(ast.Name(name)):
                if aliases.get(name) in cached or (name in cached and node.lineno > packed_at):
                    return True
    return False


def _called(function: ast.FunctionDef) -> Iterator[str]:
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
                yield name


def _small_constants(function: ast.FunctionDef) -> set[str]:
    arguments = function.args
    defaults = zip(reversed(arguments.args), reversed(arguments.defaults), strict=False)
    names = {argument.arg for argument, default in defaults if _is_small(default, set())}
    for node in ast.walk(function):
        match node:
            case ast.Assign([ast.Name(name)], value) if _is_small(value, names):
                names.add(name)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                pairs = zip(targets, values, strict=False)
                names |= {ast.unparse(target) for target, v in pairs if _is_small(v, names)}
    return names


def _is_small(node: ast.expr, names: set[str]) -> bool:
    match node:
        case ast.Constant(float(value)):
            return 0 < value < SMALL_STEP
        case ast.Name(name):
            return name in names
        case ast.BinOp(left, ast.Mult(), right):
            return _is_small(left, names) or _is_small(right, names)
    return False
