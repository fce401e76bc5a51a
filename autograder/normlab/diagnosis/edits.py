"""Small changes to one expression: the inverses of the slips that people make with arrays.

An edit's rank is how far-fetched it is. LIKELY ones replace or remove something. LAST_RESORT ones
add a factor or a term, which can also make up for a fault in another statement.
"""

import ast
import builtins
import difflib
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..source.functions import Statement, variable
from .tensors import DIVISOR

LIKELY, POSSIBLE, LAST_RESORT = 0, 1, 2

OPERATORS: dict[type, tuple[str, ...]] = {
    ast.Add: ("-", "*"),
    ast.Sub: ("+", "/"),
    ast.Mult: ("/", "+", "@", "**"),
    ast.Div: ("*", "//", "-"),
    ast.FloorDiv: ("/", "*"),
    ast.Pow: ("*",),
    ast.MatMult: ("*",),
    ast.Lt: (">", "<="),
    ast.LtE: (">=", "<"),
    ast.Gt: ("<", ">="),
    ast.GtE: ("<=", ">"),
    ast.Eq: ("!=",),
    ast.NotEq: ("==", "<"),
    ast.Is: ("is not",),
    ast.IsNot: ("is",),
}
CONFUSED = (
    ("mean", "sum"),
    ("var", "std"),
    ("sqrt", "square"),
    ("exp", "log"),
    ("max", "min"),
    ("argmax", "argmin"),
    ("maximum", "minimum"),
    ("rand", "randn"),
    ("uniform", "normal"),
    ("zeros", "ones"),
    ("zeros_like", "ones_like"),
    ("dot", "multiply"),
    ("sqrt", "rsqrt"),
    ("triu", "tril"),
    ("softmax", "log_softmax"),
    ("relu", "gelu"),
)
COMPARISON = re.compile(r"[<>=!]+|is\s+not|is")
DRAW = re.compile(r"\b(rand(om|n)?|rng)\b")
NUMBERS = ("array", "float", "int")
MODULES = ("np", "numpy", "torch", "F", "nn")
REDUCTIONS = {"sum", "mean", "average", "var", "std", "max", "min", "amax", "amin"}
AXIS, KEEP = ("axis", "dim"), ("keepdims", "keepdim")  # in numpy, and in PyTorch


class Edit(NamedTuple):
    """New text for a span. Edits with the same label undo the same slip in different places."""

    rank: int
    start: int
    end: int
    text: str
    label: str = ""


@dataclass
class Scope:
    """What an edit may bring into a statement.

    Attributes:
        kinds: of each variable that has a value by then, as in a trace. Empty if unknown.
        unread: the variables that the function never read. Such a one was often meant to be.
        crashes: whether the statement raised an exception.
        missing: the name that was not defined, after a crash of that kind.
        known: the names of the submission's functions and, if one is missing, all its words.
        numbers: the round ones that the reference names, which are its documented defaults.
        is_noise: whether it makes a random array, such as a mask. Only a number can scale that.
        is_open: whether any variable is worth trying anywhere, whatever its kind.
        has_tensors: whether the arrays are PyTorch's.
    """

    kinds: Mapping[str, str]
    unread: set[str]
    crashes: bool
    missing: str
    known: Sequence[str]
    numbers: Sequence[str]
    is_noise: bool
    is_open: bool = False
    has_tensors: bool = False

    def of_kind(self, *kinds: str) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]

    def rank(self, name: str, otherwise: int) -> int:
        return otherwise - 1 if name in self.unread else otherwise


class Editor:
    """The edits of one statement's expressions."""

    def __init__(self, statement: Statement, scope: Scope) -> None:
        self._function, self._scope = statement.function, scope

    def edits(self, node: ast.expr, parent: ast.AST) -> Iterator[Edit]:
        start, end = self._function.span(node)
        old = self._function.source(node)
        for rank, text in self._replacements(node, parent):
            yield Edit(rank, start, end, f"({text})", _label(old, text))
        if isinstance(node, ast.Call):
            yield from self._axes(node)
            yield from self._swaps(node.args, LIKELY)
            yield from self._callees(node)
            yield from self._brackets(node) if self._scope.crashes else ()
        elif isinstance(node, ast.Tuple | ast.List):
            # Of a result that is unpacked in the wrong order, a later use is the likelier fault.
            rank = POSSIBLE if isinstance(node.ctx, ast.Store) else LIKELY
            yield from self._swaps(node.elts, rank)
        elif isinstance(node, ast.Compare):
            yield from self._comparisons(node)

    def terms(self, node: ast.expr, parent: ast.AST) -> Iterator[Edit]:
        """What is under a root, a log or a power may be right, and yet lack a term such as eps."""
        match parent:
            case ast.Call(_, [operand]) if _callee(parent) in ("sqrt", "log"):
                pass
            case ast.BinOp(operand, ast.Pow()) | ast.Call(ast.Attribute(_, "power"), [operand, _]):
                pass
            case _:
                return
        unread = [name for name in self._scope.of_kind("") if name in self._scope.unread]
        for name in [*self._scope.of_kind("float"), *unread] if operand is node else ():
            text = f"({self._text(node)} + {name})"
            yield Edit(self._scope.rank(name, POSSIBLE), *self._span(node), text, f"plus {name}")

    def factors(self, node: ast.expr, rank: int = LAST_RESORT) -> Iterator[tuple[int, str]]:
        """The expression with a factor that may have been lost."""
        text = self._text(node)
        for factor in ("* -1", "* 2", "/ 2"):
            yield rank, f"{text} {factor}"
        kinds = ("float", "int") if self._scope.is_noise else NUMBERS
        for name in self._scope.of_kind(*kinds):
            yield self._scope.rank(name, rank), f"{text} * {name}"
            yield rank, f"{text} / {name}"

    def _text(self, node: ast.expr) -> str:
        return f"({self._function.source(node)})"

    def _replacements(self, node: ast.expr, parent: ast.AST) -> Iterator[tuple[int, str]]:
        scope = self._scope
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            if isinstance(node, ast.Name) and node.id in scope.unread:
                yield from ((LIKELY, other) for other in scope.of_kind("array"))
            return
        if name := variable(node):
            yield from self._variable(name, parent)
        if scope.has_tensors:
            yield from self._setting(node, parent)
        if isinstance(parent, ast.Assign) and scope.is_open:
            yield from self._whole_value(node)
        match node:
            case ast.Constant(bool(value)):
                yield LIKELY, str(not value)
            case ast.Constant(int(value) | float(value)):
                yield from self._number(value, parent)
            case ast.Constant(str(key)) if isinstance(parent, ast.Subscript):
                yield from ((POSSIBLE, f"{key!r} + str({n})") for n in scope.of_kind("int"))
            case ast.UnaryOp(_, operand):
                yield LIKELY, self._text(operand)
                if isinstance(parent, ast.Slice):  # `pad:-pad` is empty when pad is 0
                    yield LIKELY, f"{self._text(node)} or None"
            case ast.BinOp():
                yield from self._arithmetic(node)
            case ast.BoolOp(operator, values):
                other = " or " if isinstance(operator, ast.And) else " and "
                yield LIKELY, other.join(map(self._text, values))
                yield from ((LIKELY, self._text(value)) for value in values)
                if isinstance(last := values[-1], ast.BoolOp):  # `a or b and c` lacks brackets
                    first, *rest = map(self._text, last.values)
                    either = " or ".join([*map(self._text, values[:-1]), first])
                    yield LIKELY, " and ".join([f"({either})", *rest])
            case ast.Attribute(owner, "T"):
                yield LIKELY, self._text(owner)
            case ast.Attribute(owner, name) if name == scope.missing:
                for known in difflib.get_close_matches(name, scope.known, 4, 0.5):
                    yield LIKELY, f"{self._text(owner)}.{known}"
            case ast.Call():
                yield from self._call(node)
            case ast.Dict([_, *_]):  # made afresh, where a kept one was meant
                for kept, index in itertools.product(scope.of_kind("list"), scope.of_kind("int")):
                    yield from ((LIKELY, f"{kept}[{at}]") for at in (index, f"{index} - 1"))
        if _is_bound(node, parent):
            yield LIKELY, f"{self._text(node)} + 1"
            yield LIKELY, f"{self._text(node)} - 1"

    def _setting(self, node: ast.expr, parent: ast.AST) -> Iterator[tuple[int, str]]:
        """The number that a method of a tensor multiplies by, or fills in."""
        match parent:
            case ast.keyword("alpha" | "value"):
                yield LIKELY, f"-{self._text(node)}"
                yield LIKELY, f"1 - {self._text(node)}"
            case ast.Call(ast.Attribute(_, "masked_fill" | "masked_fill_"), [_, fill]) if (
                fill is node
            ):
                yield LIKELY, "float('-inf')"

    def _whole_value(self, node: ast.expr) -> Iterator[tuple[int, str]]:
        """What a model may have meant to assign: another variable, or a count of its layers."""
        counts = [
            *self._scope.of_kind("int"),
            *(f"len({n})" for n in self._scope.of_kind("list", "")),
        ]
        if isinstance(node, ast.Constant):
            yield from ((POSSIBLE, name) for name in self._scope.kinds)
            yield from ((POSSIBLE, f"{n} + {k}") for n in counts for k in (0, 1, -1))
        elif self._function.source(node) in counts:
            yield from ((POSSIBLE, f"{self._text(node)} + {k}") for k in (1, -1))

    def _variable(self, name: str, parent: ast.AST) -> Iterator[tuple[int, str]]:
        scope = self._scope
        if name == scope.missing:
            alike = difflib.get_close_matches(
                name, {*scope.kinds, *scope.known, *dir(builtins)}, 4, 0.5
            )
            yield from ((LIKELY, other) for other in dict.fromkeys([*alike, *scope.kinds]))
        if name not in scope.kinds:
            return
        kind = scope.kinds[name]
        # A variable of another kind is worth trying only where this one looks out of place.
        is_odd = kind not in NUMBERS and (scope.crashes or isinstance(parent, ast.Tuple))
        is_sized = isinstance(parent, ast.Attribute) and parent.attr == "shape"
        for other, other_kind in scope.kinds.items():
            if other != name and (is_odd or (kind and other_kind in (kind, ""))):
                yield (LIKELY if is_sized else scope.rank(other, POSSIBLE)), other
            elif other != name and (scope.crashes or scope.is_open):
                yield LAST_RESORT, other
        if kind == "float":
            yield POSSIBLE, f"1 - {name}"
        elif kind == "int":
            yield POSSIBLE, f"{name} + 1"
            yield POSSIBLE, f"{name} - 1"
            yield LAST_RESORT, f"2 * {name}"
        elif kind in ("array", "list"):
            yield (POSSIBLE if kind == "list" else LAST_RESORT), f"{name}.copy()"

    def _number(self, value: float, parent: ast.AST) -> Iterator[tuple[int, str]]:
        if isinstance(parent, ast.keyword) and parent.arg == "axis" and not self._scope.has_tensors:
            return
        others = [value + 1, value - 1]
        if isinstance(value, float):
            others = [value * 2, value / 2, *others]
        yield from ((LIKELY, repr(other)) for other in others)
        if value:
            yield POSSIBLE, repr(-value)
        if isinstance(value, float):
            yield from ((LIKELY, number) for number in self._scope.numbers)
        for name in self._scope.of_kind(type(value).__name__):
            yield self._scope.rank(name, POSSIBLE), name

    def _arithmetic(self, node: ast.BinOp) -> Iterator[tuple[int, str]]:
        left, right = self._text(node.left), self._text(node.right)
        for index, symbol in enumerate(OPERATORS.get(type(node.op), ())):
            yield (POSSIBLE if index else LIKELY), f"{left} {symbol} {right}"
        yield LIKELY, left
        yield LIKELY, right
        symbol = ast.unparse(ast.BinOp(ast.Name("a"), node.op, ast.Name("b")))[2:-2]
        if isinstance(node.op, ast.Sub | ast.Div | ast.MatMult):
            yield LIKELY, f"{right} {symbol} {left}"
        # A root whose bracket closes too early.
        match node.left:
            case ast.Call(function, [argument], []):
                callee = self._function.source(function)
                yield LIKELY, f"{callee}({self._text(argument)} {symbol} {right})"
            case ast.BinOp(first, ast.Pow(), power):
                yield LIKELY, f"({self._text(first)} {symbol} {right}) ** {self._text(power)}"

    def _call(self, node: ast.Call) -> Iterator[tuple[int, str]]:
        owner = [node.func.value] if isinstance(node.func, ast.Attribute) else []
        for part in [*owner, *node.args[:2]]:
            is_module = self._function.source(part).partition(".")[0] in MODULES
            if not isinstance(part, ast.Starred) and not (is_module and part in owner):
                yield LIKELY, self._text(part)
        callee = self._function.source(node.func)
        if DRAW.search(callee):  # a draw of the wrong shape, or in place of zeros
            for name in self._scope.of_kind("array"):
                yield POSSIBLE, f"{callee}(*{name}.shape)"
                yield POSSIBLE, f"{callee}({name}.shape)"
            yield POSSIBLE, f"0 * {self._text(node)}"

    def _comparisons(self, node: ast.Compare) -> Iterator[Edit]:
        start, end = self._span(node.left)[1], self._span(node.comparators[0])[0]
        if old := COMPARISON.search(self._function.text, start, end):
            for symbol in OPERATORS.get(type(node.ops[0]), ()):
                label = f"{self._function.source(node)} with {symbol}"
                yield Edit(LIKELY, *old.span(), symbol, label)

    def _callees(self, node: ast.Call) -> Iterator[Edit]:
        end = self._span(node.func)[1]
        name = _callee(node)
        others = [other for pair in CONFUSED if name in pair for other in pair]
        if isinstance(node.func, ast.Name) and name in self._scope.known:
            others += difflib.get_close_matches(name, self._scope.known, 4, 0.6)
        for other in others:
            if other != name and (self._scope.has_tensors or other != "rsqrt"):
                yield Edit(LIKELY, end - len(name), end, other, f"{name} to {other}")

    def _axes(self, node: ast.Call) -> Iterator[Edit]:
        if _callee(node) not in REDUCTIONS or not isinstance(node.func, ast.Attribute):
            return
        keywords = {keyword.arg: keyword for keyword in node.keywords}
        is_method = self._function.source(node.func.value) not in MODULES
        operands = node.args[: 0 if is_method else 1]
        given = [*node.args[len(operands) :], *(k.value for k in node.keywords if k.arg in AXIS)]
        old = self._function.source(given[0]) if given else "None"
        axes = [old, "0", "1", "-1", "None"]
        keeps = not keywords.keys().isdisjoint(KEEP)
        spelling = self._scope.has_tensors
        divisor = "".join(f", {ast.unparse(k)}" for k in node.keywords if k.arg in DIVISOR)
        start = self._span(operands[0])[1] if operands else self._span(node.func)[1]
        # From the end of the operand, so that an edit inside the operand can go with this one.
        brackets = re.match(r"[\s)]*(?=[,)])|\s*\(", self._function.text[start:])
        if not brackets or any(isinstance(o, ast.GeneratorExp | ast.Starred) for o in operands):
            return
        start, end = min(start + brackets.end(), self._span(node)[1] - 1), self._span(node)[1] - 1
        for axis, keep in itertools.product(dict.fromkeys(axes), (keeps, not keeps)):
            if (axis, keep) != (old, keeps):
                text = f"{AXIS[spelling]}={axis}, {KEEP[spelling]}={keep}{divisor}"
                text = f", {text}" if operands else text
                rank = LIKELY if axis in (old, "0", "1") else POSSIBLE
                yield Edit(rank, start, end, text, f"axis {old} to {axis}, {keep}")

    def _brackets(self, node: ast.Call) -> Iterator[Edit]:
        """Some functions take a shape as one argument, and others as several."""
        if node.args and not any(isinstance(each, ast.Starred) for each in node.args):
            start, end = self._span(node.args[0])[0], self._span(node.args[-1])[1]
            text = self._function.text[start:end]
            if text.count("(") == text.count(")"):
                yield Edit(
                    LIKELY, start, end, f"({text})" if node.args[1:] else f"*{text}", "shape"
                )

    def _swaps(self, items: Sequence[ast.expr], rank: int) -> Iterator[Edit]:
        """Two arguments, or two items of a tuple, change places."""
        for (i, first), (j, second) in itertools.combinations(enumerate(items), 2):
            (start, first_end), (second_start, end) = self._span(first), self._span(second)
            between = self._function.text[first_end:second_start]
            text = self._function.source(second) + between + self._function.source(first)
            if not isinstance(first, ast.Starred) and not isinstance(second, ast.Starred):
                yield Edit(rank if j == i + 1 or len(items) <= 4 else POSSIBLE, start, end, text)

    def _span(self, node: ast.expr) -> tuple[int, int]:
        return self._function.span(node)


def _label(old: str, new: str) -> str:
    """Height and width go wrong in the same way, under other names."""
    if new.endswith(" or None") or new.count("//") > old.count("//"):
        return "or None" if new.endswith(" or None") else "/ to //"
    return f"{old} to {new}"


def reduces(node: ast.AST) -> bool:
    """Whether an expression has a sum, a mean or the like in it."""
    return any(type(each) is ast.Call and _callee(each) in REDUCTIONS for each in ast.walk(node))


def _callee(node: ast.Call) -> str:
    match node.func:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
    return ""


def _is_bound(node: ast.expr, parent: ast.AST) -> bool:
    """Whether an expression is an argument of range."""
    return isinstance(parent, ast.Call) and _callee(parent) == "range" and node is not parent.func
