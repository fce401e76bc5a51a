"""Changes to whole statements: their order, their presence, and the keys that they spell."""

import ast
import difflib
import itertools
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import partial

from ..source.functions import Function, Program, Statement
from . import tensors
from .candidate import Candidate
from .edits import LIKELY, POSSIBLE, Scope
from .trace import Traced

IN_PLACE = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
QUOTED_WORD = re.compile(r"""(?<=['"])[A-Za-z_]+(?=[\d{%]|['"])""")
REORDERED = LIKELY - 1  # the rank of unpacking a tuple in the order in which it was packed


def rewrites_of(
    statement: Statement, scope: Scope, suspects: Iterable[Statement]
) -> Iterator[Candidate]:
    if scope.has_tensors and not statement.is_header:
        yield from (Candidate(LIKELY, {statement: text}) for text in tensors.mended(statement))
    for rank, texts in _rewrites(statement, suspects):
        is_evasive = scope.crashes and "pass" in texts.values()  # any crash goes away like this
        if not is_evasive and all(each.stands_alone for each in texts):
            yield Candidate(rank, texts)


def respellings(
    program: Program, functions: Sequence[Function], wanted: Iterable[str]
) -> Iterator[Candidate]:
    """Replace a quoted word by one like it that is wanted: all through its file, or once."""
    statements = [s for f in functions for s in f.statements if s.stands_alone]
    uses: dict[str, list[Statement]] = defaultdict(list)
    for statement in statements:
        for word in dict.fromkeys(QUOTED_WORD.findall(statement.text)):
            uses[word].append(statement)
    for new in wanted:
        for old in difflib.get_close_matches(new, [word for word in uses if word != new], 2, 0.55):
            quoted = re.compile(rf"""(?<=['"]){old}(?=[\d{{%]|['"])""")
            paths = dict.fromkeys(each.function.path for each in uses[old])
            everywhere = [*uses[old], *(s for p in paths for s in _quoting(program, p, quoted))]
            for group in (everywhere, *([each] for each in uses[old])):
                yield Candidate(LIKELY, {each: quoted.sub(new, each.text) for each in group})


def exchanges(traced: Traced, suspects: Container[Statement]) -> Iterator[Candidate]:
    """Two neighbouring sizes, such as a height and a width, each in the other's place.

    That is tried in the indices and loops together, and in each statement and the next like it.
    """
    for one, other in itertools.pairwise(traced.steady_sizes):
        names, function = (one.site.text, other.site.text), one.statement.function
        if one.value and other.value and one.value.summary == other.value.summary:
            continue
        users = [s for s in function.statements if s in suspects and s.reads & set(names)]
        users = [each for each in users if each.stands_alone]
        word = re.compile(rf"(?<![\w.'\"])({'|'.join(map(re.escape, names))})\b")
        looping = [each for each in users if each.is_header or each.is_in_loop]
        for group in dict.fromkeys([*zip(users), *itertools.pairwise(users), tuple(looping)]):
            if set(names) <= {name for each in group for name in each.reads}:
                exchanged = partial(word.sub, lambda found, n=names: n[found[0] == n[0]])
                yield Candidate(LIKELY, {each: exchanged(each.text) for each in group})


def _quoting(program: Program, path: str, quoted: re.Pattern[str]) -> Iterator[Statement]:
    lines = [n for n, row in enumerate(program.rows(path), 1) if quoted.search(row)]
    for function in dict.fromkeys(program.around(path, line) for line in lines[:20]):
        for statement in function.statements if function else ():
            if quoted.search(statement.text) and statement.stands_alone:
                yield statement


def _rewrites(
    statement: Statement, suspects: Iterable[Statement]
) -> Iterator[tuple[int, dict[Statement, str]]]:
    """Changes to a statement as a whole."""
    function, node = statement.function, statement.node
    if statement.is_ending or isinstance(node, ast.Pass):
        yield from ((LIKELY, {statement: f"return {names}"}) for names in _results(function))
    elif isinstance(node, ast.Return) and node.value:
        yield from (
            (LIKELY, {statement: f"{statement.text}, {name}"}) for name in _unread(function)
        )
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Tuple | ast.Name | ast.BinOp):
        yield LIKELY, {statement: f"return {statement.text}"}
    elif isinstance(node, ast.If):
        yield LIKELY, {statement: f"not ({statement.text})"}
        yield POSSIBLE, {statement: "True"}
    elif isinstance(node, ast.For):
        yield POSSIBLE, {statement: f"list({statement.text})[::-1]"}
    elif isinstance(node, ast.Assign | ast.AugAssign | ast.Expr):
        yield from _removals(statement)
        yield from ((rank, {statement: text}) for rank, text in _assignments(statement, suspects))
        later = function.statements[function.statements.index(statement) + 1 :][:1]
        for other in later:
            if other.parent is statement.parent and isinstance(other.node, ast.Assign):
                yield POSSIBLE, {statement: other.text, other: statement.text}
                if statement.writes <= statement.reads and other.writes <= other.reads:
                    yield POSSIBLE, {statement: "pass", other: "pass"}  # two updates too many


def _removals(statement: Statement) -> Iterator[tuple[int, dict[Statement, str]]]:
    """Take a step out, together with any that use what only it makes, such as its cache."""
    others = [each for each in statement.function.statements if each is not statement]
    own = statement.writes - {name for each in others for name in each.writes}
    own -= set(statement.function.parameters)
    users = [each for each in others if each.reads & own]
    if own != statement.writes and all(isinstance(each.node, ast.Assign) for each in users):
        yield LIKELY, dict.fromkeys([statement, *users], "pass")


def _assignments(statement: Statement, suspects: Iterable[Statement]) -> Iterator[tuple[int, str]]:
    source = statement.function.source
    match statement.node:
        case ast.AugAssign(target, operator, value) if type(operator) in IN_PLACE:
            name, symbol = source(target), IN_PLACE[type(operator)]
            yield LIKELY, f"{name} = {name} {symbol} ({source(value)})"
            for other in ("", *IN_PLACE.values()):
                if other != symbol:
                    yield LIKELY, f"{name} {other}= ({source(value)})"
        case ast.Assign([ast.Name() | ast.Subscript() as target], value):
            rank = LIKELY if statement.is_in_loop else POSSIBLE
            yield rank, f"{source(target)} += ({source(value)})"
        case ast.Expr(ast.Call(_, [ast.Name(name), *_])):
            yield POSSIBLE, f"{name} = {statement.text}"
        case ast.Assign([ast.Tuple()], value):
            # Unpack in the order in which the same names were packed.
            for packer in suspects:
                for packed in (n for n in packer.nodes if isinstance(n, ast.Tuple)):
                    names = [getattr(item, "id", "_") for item in packed.elts]
                    if packer is not statement and len(statement.writes & set(names)) > 1:
                        yield REORDERED, f"{', '.join(names)} = ({source(value)})"


def _unread(function: Function) -> list[str]:
    read = {name for statement in function.statements for name in statement.reads}
    return [name for name in function.variables if name not in (*read, *function.parameters)][-4:]


def _results(function: Function) -> Iterator[str]:
    """What a function that forgot its `return` may have meant: variables that it never reads."""
    assigned = [name for name in function.variables if name not in function.parameters]
    for pool in (_unread(function), assigned[-5:]):
        for count in (2, 3, 1):
            yield from map(", ".join, itertools.permutations(pool, count))
