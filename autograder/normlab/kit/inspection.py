"""Questions about a student's source that its behaviour cannot answer. Nothing here runs it."""

import ast
import re
from collections.abc import Iterator
from typing import Literal

from ..source.calls import reachable, top_level
from ..submission import Submission
from .subject import Subject

MAX_DEFINITION = 100_000  # characters
MAX_CALLED = 30  # the most functions that `reach` follows
SMALL_STEP = 0.02  # A constant below this may be the step of a finite difference.
PLACEHOLDER = re.compile(r"pass$|\.\.\.$|raise NotImplementedError")


def definition(text: str, name: str) -> str:
    """The source of the last function or method of this name, found without parsing the file."""
    headings = list(re.finditer(rf"(?m)^([ \t]*)def +{re.escape(name)} *\(", text))
    if not headings:
        return ""
    start, indent = headings[-1].start(), len(headings[-1][1])
    own = text[start : start + MAX_DEFINITION]
    following = re.search(rf"\n[ \t]{{0,{indent}}}(?:def |class |@|if __name__)", own)
    return own[: following.start()] if following else own


def parse(lines: str) -> ast.FunctionDef | None:
    """A method keeps its indentation, since a comment or a string in it may have none."""
    try:
        body = ast.parse(f"if 1:\n{lines}" if lines[:1].isspace() else lines).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    if body and isinstance(body[0], ast.If):
        body = body[0].body
    return body[0] if body and isinstance(body[0], ast.FunctionDef) else None


def lines_of(submission: Submission, subject: Subject, method: str = "") -> str:
    """The source of a subject's function, or of one of its methods."""
    text = submission.sources.get(submission.file_of(subject.name, subject.file), "")
    owner = top_level(subject.name)
    if method := method or subject.name.partition(".")[2]:
        return definition(_class_body(text, owner), method)
    return definition(text, owner)


def _class_body(text: str, name: str) -> str:
    """The source of the last class of this name, or "" if there is none."""
    _, *bodies = re.split(rf"(?m)^class +{name}\b", text)
    return re.split(r"\n(?:class|def) ", bodies[-1])[0] if bodies else ""


def reach(submission: Submission, subject: Subject, method: str = "") -> list[ast.FunctionDef]:
    """A function or method, and those of the submission's that it calls at any depth."""
    seen, texts = {method or subject.name}, submission.sources.values()

    def callees(function: ast.FunctionDef) -> Iterator[ast.FunctionDef]:
        for owner, name in _called(function):
            # Many classes have a `forward`, so `Conv.forward(x)` means only that class's.
            classes = [_class_body(t, owner) for t in texts if owner and f"class {owner}" in t]
            is_method = any(f"def {name}(" in body for body in classes)
            full_name = f"{owner}.{name}" if is_method else name
            if full_name in seen or len(seen) >= MAX_CALLED:
                continue
            seen.add(full_name)
            for text in classes if is_method else texts:
                if callee := parse(definition(text, name)):
                    yield callee

    start = parse(lines_of(submission, subject, method))
    return reachable([start], callees) if start else []


def body_nodes(function: ast.FunctionDef) -> list[ast.AST]:
    """Every node of a function but for its signature and decorators."""
    return [node for statement in function.body for node in ast.walk(statement)]


def has_arithmetic(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.BinOp | ast.AugAssign) for node in body_nodes(function))


def does_arithmetic(submission: Submission, subject: Subject) -> bool:
    function = parse(lines_of(submission, subject))
    return function is not None and has_arithmetic(function)


def progress(submission: Submission, lines: str) -> Literal["stub", "unsure", "written"]:
    """How far a function has got, given its source.

    Work is arithmetic, or a call of another of the submission's functions. A stub has no work,
    and a written function has work and no empty branch.
    """
    if not (function := parse(lines)):
        return "unsure"
    texts = submission.sources.values()
    calls_own = any(f"def {name}(" in text for _, name in _called(function) for text in texts)
    if not (calls_own or has_arithmetic(function)):
        return "stub"
    ifs = [node for node in body_nodes(function) if isinstance(node, ast.If)]
    branches = [branch for node in ifs for branch in (node.body, node.orelse)]
    has_gap = any(len(b) == 1 and PLACEHOLDER.match(ast.unparse(b[0])) for b in branches)
    return "unsure" if has_gap else "written"


def forgets_to_return(submission: Submission, subject: Subject, method: str) -> bool:
    """Whether a function works something out, and then runs off its end."""
    if not (node := parse(lines_of(submission, subject, method))):
        return False
    returns = any(isinstance(inner, ast.Return) and inner.value for inner in ast.walk(node))
    runs_out = not returns or not isinstance(node.body[-1], ast.Return | ast.If)
    return runs_out and has_arithmetic(node)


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
    """The id of a mistake in packing or unpacking a cache, if the cache is a tuple of names."""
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
    """Whether a cached array is changed in place, after it is packed or through an alias."""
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


def _called(function: ast.FunctionDef) -> Iterator[tuple[str, str]]:
    """For each call, the name before the dot, if there is one, and the function's."""
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Attribute(ast.Name(owner), name)):
                yield owner, name
            case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
                yield "", name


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
