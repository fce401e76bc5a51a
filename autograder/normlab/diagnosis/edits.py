"""Small changes to one expression: the inverses of the slips that people make with arrays.

An edit's rank is how far-fetched it is. LIKELY ones replace or remove something. LAST_RESORT ones
add a factor or a term, which can also make up for a fault in another statement.
"""

import ast
import builtins
import itertools
import keyword
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from ..source.calls import PROSE
from ..source.functions import Program, Splice, Statement, children, spliced, variable
from .evidence import Evidence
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
SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.MatMult: "@"}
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
DRAW = re.compile(r"\b(rand(om|n)?|rng)\b")
MISSING = re.compile(r"(?:name|variable|attribute) '(\w+)'")
NUMBERS = ("array", "float", "int")
MODULES = ("np", "numpy", "torch", "F", "nn")
REDUCTIONS = {"sum", "mean", "average", "var", "std", "max", "min", "amax", "amin"}
AXIS, KEEP = ("axis", "dim"), ("keepdims", "keepdim")  # in numpy, and in PyTorch


class SpanEdit(NamedTuple):
    """New text for some spans. Edits with the same label undo the same slip in different places."""

    rank: int
    splices: Sequence[tuple[Statement, Splice]]
    label: str = ""


Replacement = tuple[int, str]  # a rank, and new text for an expression


class Editor:
    """The edits of one statement's expressions.

    Args:
        is_open: whether to try any variable anywhere, even inside what is known to be right.
    """

    def __init__(
        self, program: Program, evidence: Evidence, statement: Statement, is_open: bool
    ) -> None:
        self._evidence, self._statement, self._is_open = evidence, statement, is_open
        self._source, self._has_tensors = statement.function.source, evidence.traced.has_tensors
        self._crashes = statement in evidence.crashed
        self._missing = missing_name(evidence)
        self._known = _words(tuple(program.sources.values()), self._missing)

        function = statement.function
        ran = [each for each in evidence.traced.ran if each.function is function]
        earlier = itertools.takewhile(lambda each: each is not statement, ran)
        kinds = evidence.traced.kinds[function]
        names = [*function.parameters, *(name for each in earlier for name in sorted(each.writes))]
        names += [name for name in kinds if name.startswith("self.")]
        # The variables that have a value by then. One that nothing reads was often meant to be.
        self._kinds = {name: kinds.get(name, "") for name in names if name != "self"}
        self._unread = {*names, *statement.writes}.difference(*(each.reads for each in ran))

    def edits(self) -> Iterator[SpanEdit]:
        return self._inside(self._statement.head, self._statement.node)

    def lost_factors(self) -> Iterator[SpanEdit]:
        head = self._statement.head
        if isinstance(head, ast.stmt) and (value := getattr(head, "value", None)):
            wholes = value.elts if isinstance(value, ast.Tuple) else [value]
            for whole in [value.body, value.orelse] if isinstance(value, ast.IfExp) else wholes:
                yield from (self._edit(whole, *change) for change in self._factors(whole))

    def _inside(self, node: ast.AST, parent: ast.AST) -> Iterator[SpanEdit]:
        if isinstance(node, ast.expr) and not isinstance(node, ast.Starred):
            yield from self._terms(node, parent)
            if not self._is_open and self._is_right(node):
                return
            for rank, text in self._changes(node, parent):
                yield self._edit(node, rank, text, _label(self._source(node), text))
            if isinstance(node, ast.Call):
                yield from self._other_calls(node)
            if not _is_target(node):
                yield from self._windows(node, parent)
        if not isinstance(node, ast.JoinedStr):
            for child in children(node):
                yield from self._inside(child, node)

    def _is_right(self, node: ast.expr) -> bool:
        evidence = self._evidence
        if self._crashes and isinstance(node, ast.Call):
            return False  # even if it was right in the turns before
        if evidence.crashed and any(map(_reduces, ast.walk(node))):
            return False  # its numbers can be right, and yet lack the axis that keepdim keeps
        if (
            evidence.goal.is_random_and_rightly_shaped
            and evidence.traced.kind_of.get(node) == "int"
        ):
            return True  # another size would mend nothing, and could make a huge array
        return node in evidence.traced.agreed_tuples or evidence.is_always_settled(node)

    def _edit(self, node: ast.expr, rank: int, text: str, label: str = "") -> SpanEdit:
        start, end = self._statement.function.span(node)
        text = text if isinstance(node, ast.Tuple) else f"({text})"  # It may hold slices.
        return SpanEdit(rank, [(self._statement, (start, end, text))], label)

    def _text(self, node: ast.expr) -> str:
        return f"({self._source(node)})"

    def _of_kind(self, *kinds: str) -> list[str]:
        return [name for name, kind in self._kinds.items() if kind in kinds]

    def _rank(self, name: str, otherwise: int) -> int:
        return otherwise - 1 if name in self._unread else otherwise

    def _terms(self, node: ast.expr, parent: ast.AST) -> Iterator[SpanEdit]:
        """What is under a root, a log or a power may be right, and yet lack a term such as eps."""
        is_power = isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Pow)
        is_function = _callee(parent) in ("sqrt", "log", "power")
        if (is_power or is_function) and node in children(parent)[is_function:][:1]:
            unread = (name for name in self._of_kind("") if name in self._unread)
            for name in [*self._of_kind("float"), *unread]:
                text = f"{self._text(node)} + {name}"
                yield self._edit(node, self._rank(name, POSSIBLE), text, f"plus {name}")

    def _windows(self, node: ast.expr, parent: ast.AST) -> Iterator[SpanEdit]:
        """A window that ends at its own length, or that moves by one and not by the stride."""
        text, statement = self._text(node), self._statement
        if isinstance(parent, ast.Slice) and parent.lower and node is parent.upper:
            yield self._edit(node, POSSIBLE, f"{self._text(parent.lower)} + {text}", "from start")
        counters = {name for each in statement.headers for name in each.writes}
        if variable(node) not in counters or isinstance(getattr(parent, "op", None), ast.Mult):
            return
        indices = (each.slice for each in statement.nodes if isinstance(each, ast.Subscript))
        if not any(each is node or each is parent and type(each) is ast.Tuple for each in indices):
            for name in (each for each in self._of_kind("int", "") if each not in counters):
                yield self._edit(node, LIKELY, f"{text} * {name}", f"times {name}")

    def _factors(self, node: ast.expr) -> Iterator[Replacement]:
        """All that is assigned or returned, with a factor or a term that may have been lost."""
        if not isinstance(node, ast.BinOp | ast.Call | ast.Compare | ast.UnaryOp | ast.Name):
            return
        text, values = self._text(node), self._evidence.traced.values
        yield from ((LAST_RESORT, f"{text} {factor}") for factor in ("* -1", "* 2", "/ 2"))
        is_mask = any(value.is_noise for value in values if value.named_in is self._statement)
        for name in self._of_kind("float", "int") if is_mask else self._of_kind(*NUMBERS):
            yield self._rank(name, LAST_RESORT), f"{text} * {name}"
            yield LAST_RESORT, f"{text} / {name}"
        for name in sorted(self._unread.intersection(self._of_kind("array", ""))):
            yield from ((POSSIBLE, f"{text} {sign} {name}") for sign in "+-")

    def _changes(self, node: ast.expr, parent: ast.AST) -> Iterator[Replacement]:
        text = self._text(node)
        if isinstance(node, ast.Tuple | ast.List):
            # Of a result that is unpacked in the wrong order, a later use is the likelier fault.
            yield from self._swaps(node, node.elts, isinstance(node.ctx, ast.Load))
        if _is_target(node):
            if isinstance(node, ast.Name) and node.id in self._unread:
                yield from ((LIKELY, other) for other in self._of_kind("array", "float"))
            return
        if name := variable(node):
            yield from self._variables(name, parent)
        match node:
            case ast.Constant(bool(value)):
                yield LIKELY, str(not value)
            case ast.Constant(int(value) | float(value)):
                yield from self._numbers(value, parent)
            case ast.Constant(str(key)) if isinstance(parent, ast.Subscript):
                yield from ((POSSIBLE, f"{key!r} + str({n})") for n in self._of_kind("int"))
            case ast.UnaryOp(_, operand):
                yield LIKELY, self._text(operand)
                if isinstance(parent, ast.Slice):  # `pad:-pad` is empty when pad is 0
                    yield LIKELY, f"{text} or None"
            case ast.BinOp():
                yield from self._arithmetic(node)
            case ast.Compare(left, [operator], [right]):
                for symbol in OPERATORS.get(type(operator), ()):
                    yield LIKELY, f"{self._text(left)} {symbol} {self._text(right)}"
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
            case ast.Attribute(owner, self._missing):
                for known in get_close_matches(self._missing, self._known, 4, 0.5):
                    yield LIKELY, f"{self._text(owner)}.{known}"
            case ast.Call():
                yield from self._calls(node)
            case ast.Dict([_, *_]):  # made afresh, where a kept one was meant
                for kept, index in itertools.product(self._of_kind("list"), self._of_kind("int")):
                    yield from ((LIKELY, f"{kept}[{at}]") for at in (index, f"{index} - 1"))
        match parent:
            case ast.Call(ast.Name("range"), bounds) if node in bounds:
                yield from ((LIKELY, f"{text} + {step}") for step in (1, -1))
            case ast.keyword("alpha" | "value"):  # what a method of a tensor multiplies by
                yield from ((LIKELY, f"{start} - {text}") for start in (0, 1))
            case ast.Call(_, [_, fill]) if fill is node and "masked_fill" in _callee(parent):
                yield LIKELY, "float('-inf')"

    def _variables(self, name: str, parent: ast.AST) -> Iterator[Replacement]:
        if name == self._missing:
            alike = get_close_matches(name, {*self._kinds, *self._known, *dir(builtins)}, 4, 0.5)
            yield from ((LIKELY, other) for other in [*alike, *self._kinds])
        if (kind := self._kinds.get(name)) is None:
            return
        # A variable of another kind is worth trying only where this one looks out of place.
        is_odd = kind not in NUMBERS and (self._crashes or isinstance(parent, ast.Tuple))
        is_sized = isinstance(parent, ast.Attribute) and parent.attr == "shape"
        for other, other_kind in self._kinds.items():
            if other != name and (is_odd or (kind and other_kind in (kind, ""))):
                yield (LIKELY if is_sized else self._rank(other, POSSIBLE)), other
            elif other != name and (self._crashes or self._is_open):
                yield LAST_RESORT, other
        if kind == "float":
            yield POSSIBLE, f"1 - {name}"
        elif kind == "int":
            yield from ((POSSIBLE, f"{name} + {step}") for step in (1, -1))

    def _numbers(self, value: float, parent: ast.AST) -> Iterator[Replacement]:
        if isinstance(parent, ast.keyword) and parent.arg == "axis" and not self._has_tensors:
            return
        others, truth = [value + 1, value - 1], self._evidence.goal.truth
        if isinstance(value, float):
            others = [value * 2, value / 2, *others, *(truth.defaults() if truth else ())]
        yield from ((LIKELY, repr(other)) for other in others)
        if value:
            yield POSSIBLE, repr(-value)
        for name in self._of_kind(type(value).__name__):
            yield self._rank(name, POSSIBLE), name

    def _arithmetic(self, node: ast.BinOp) -> Iterator[Replacement]:
        left, right = self._text(node.left), self._text(node.right)
        for index, symbol in enumerate(OPERATORS.get(type(node.op), ())):
            yield (POSSIBLE if index else LIKELY), f"{left} {symbol} {right}"
        yield from ((LIKELY, side) for side in (left, right))
        if not (symbol := SYMBOLS.get(type(node.op), "")):
            return
        if symbol in "-/@":
            yield LIKELY, f"{right} {symbol} {left}"
        match node.left:  # a root whose bracket closes too early
            case ast.Call(function, [argument], []):
                yield LIKELY, f"{self._source(function)}({self._text(argument)} {symbol} {right})"
            case ast.BinOp(first, ast.Pow(), power):
                yield LIKELY, f"({self._text(first)} {symbol} {right}) ** {self._text(power)}"

    def _calls(self, node: ast.Call) -> Iterator[Replacement]:
        """What it works on, in place of the call; other orders of arguments; and other draws."""
        for operand in [*self._owner(node), *node.args[:2]]:
            if not isinstance(operand, ast.Starred):
                yield LIKELY, self._text(operand)
        yield from self._swaps(node, node.args)
        if DRAW.search(callee := self._source(node.func)):  # of the wrong shape, or for zeros
            for name, star in itertools.product(self._of_kind("array"), ("*", "")):
                yield POSSIBLE, f"{callee}({star}{name}.shape)"
            yield POSSIBLE, f"0 * {self._text(node)}"

    def _other_calls(self, node: ast.Call) -> Iterator[SpanEdit]:
        """A call of a function that is often confused with it, or along other axes."""
        name, callee = _callee(node), self._source(node.func)
        others = [other for pair in CONFUSED if name in pair for other in pair]
        if isinstance(node.func, ast.Name) and name in self._known:
            others += get_close_matches(name, self._known, 4, 0.6)
        for other in others:
            if other != name and (self._has_tensors or other != "rsqrt"):
                text = callee.removesuffix(name) + other
                yield self._edit(node.func, LIKELY, text, f"{name} to {other}")
        if any(isinstance(each, ast.Starred) for each in node.args):
            return
        arguments = [*map(self._text, node.args)]
        if self._crashes and arguments and not node.keywords:
            # Some functions take a shape as one argument, and others as several.
            shape = f"({', '.join(arguments)})" if arguments[1:] else f"*{arguments[0]}"
            yield self._edit(node, LIKELY, f"{callee}({shape})", "shape")
        if not _reduces(node):
            return
        operands = arguments[: 0 if self._owner(node) else 1]
        given = [*node.args[len(operands) :], *(k.value for k in node.keywords if k.arg in AXIS)]
        old = self._source(given[0]) if given else "None"
        keeps = any(each.arg in KEEP for each in node.keywords)
        divisor = [self._source(each) for each in node.keywords if each.arg in DIVISOR]
        axes = dict.fromkeys([old, "0", "1", "-1", "None"])
        count = 0 if old.isidentifier() and given else self._evidence.axes_before(node)
        groups = [(str(each), keeps) for each in _groups(count)]  # A variable is wrong elsewhere.
        for axis, keep in [*itertools.product(axes, (keeps, not keeps)), *groups]:
            if (axis, keep) != (old, keeps):
                along = f"{AXIS[self._has_tensors]}={axis}, {KEEP[self._has_tensors]}={keep}"
                text = f"{callee}({', '.join([*operands, along, *divisor])})"
                rank = LIKELY if axis in (old, "0", "1") else POSSIBLE
                yield self._edit(node, rank, text, f"axis {old} to {axis}, {keep}")

    def _owner(self, node: ast.Call) -> list[ast.expr]:
        """The object whose method is called, unless that is a module."""
        match node.func:
            case ast.Attribute(owner) if self._source(owner).partition(".")[0] not in MODULES:
                return [owner]
        return []

    def _swaps(
        self, node: ast.expr, items: Sequence[ast.expr], is_likely: bool = True
    ) -> Iterator[Replacement]:
        """Two arguments, or two items of a tuple, change places."""
        span = self._statement.function.span
        for (i, one), (j, other) in itertools.combinations(enumerate(items), 2):
            if not isinstance(one, ast.Starred) and not isinstance(other, ast.Starred):
                swap = [(*span(one), self._source(other)), (*span(other), self._source(one))]
                rank = LIKELY if is_likely and (j == i + 1 or len(items) <= 4) else POSSIBLE
                yield rank, spliced(self._source(node), swap, span(node)[0])


def missing_name(evidence: Evidence) -> str:
    """The variable or attribute that was not defined, if that is why the code crashed."""
    found = MISSING.search(evidence.goal.error.text) if evidence.goal.error else None
    return found[1] if found else ""


@lru_cache(maxsize=4)
def _words(sources: tuple[str, ...], missing: str) -> list[str]:
    """The names of a submission's functions or, if a name is missing, all its other words."""
    if not missing:
        return sorted({name for text in sources for name in re.findall(r"def (\w+)\(", text)})
    words = {word for text in sources for word in re.findall(r"[A-Za-z_]\w*", PROSE.sub("", text))}
    return sorted(words - {missing, *keyword.kwlist})


def _label(old: str, new: str) -> str:
    """Height and width go wrong in the same way, under other names."""
    if new.endswith(" or None"):
        return "or None"
    return "/ to //" if new.count("//") > old.count("//") else f"{old} to {new}"


def _groups(count: int) -> Iterator[tuple[int, ...]]:
    """Several of an array's axes: all from one onwards, all before one, and all but one."""
    axes = tuple(range(count))
    for n in axes:
        yield from (g for g in (axes[n:], axes[:n], axes[:n] + axes[n + 1 :]) if 1 < len(g) < count)


def _is_target(node: ast.expr) -> bool:
    """Whether it is assigned to or deleted, so that no formula can take its place."""
    return isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)


def _reduces(node: ast.AST) -> bool:
    """Whether it is a sum, a mean or the like."""
    return _callee(node) in REDUCTIONS and isinstance(getattr(node, "func", 0), ast.Attribute)


def _callee(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return name
    return ""
