"""Changes to whole statements: their order, their presence, and the keys and names they spell."""

import ast
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache

from ..source.functions import Program, SourceFunction, Statement, variable
from ..worker.protocol import Call
from . import tensors
from .edits import LIKELY, POSSIBLE, SYMBOLS, SpanEdit, missing_name
from .evidence import Evidence

QUOTED = r"""(?<=['"]){}(?=[\d{{%'"])"""  # a key, or the start of a numbered one
QUOTED_WORD = re.compile(QUOTED.format("[A-Za-z_]+"))
REORDERED = LIKELY - 1  # the rank of unpacking a tuple in the order in which it was packed

Rewrite = tuple[int, dict[Statement, str]]  # a rank, and new text for each statement


def rewrites(
    evidence: Evidence, statement: Statement, suspects: Iterable[Statement]
) -> Iterator[SpanEdit]:
    changes = _changes(statement, suspects)
    if evidence.traced.has_tensors and not statement.is_header:
        changes = itertools.chain(((LIKELY, t) for t in tensors.mended(statement)), changes)
    alone = ((rank, {statement: text}) for rank, text in changes)
    for rank, texts in [*alone, *_with_others(statement)]:
        is_evasive = statement in evidence.crashed and "pass" in texts.values()
        if not is_evasive and all(each.stands_alone for each in texts):
            yield _edit(rank, texts)


def respellings(program: Program, evidence: Evidence) -> Iterator[SpanEdit]:
    """Replace a quoted word by one like it that is wanted: all through its file, or once."""
    statements = [s for f in evidence.traced.functions for s in f.statements if s.stands_alone]
    uses: dict[str, list[Statement]] = defaultdict(list)
    for statement in statements:
        for word in dict.fromkeys(QUOTED_WORD.findall(statement.text)):
            uses[word].append(statement)
    for new in _wanted_words(evidence, uses):
        for old in get_close_matches(new, [word for word in uses if word != new], 2, 0.55):
            quoted = re.compile(QUOTED.format(old))
            paths = dict.fromkeys(each.function.path for each in uses[old])
            everywhere = [*uses[old], *(s for p in paths for s in _quoting(program, p, quoted))]
            for group in (everywhere, *zip(uses[old])):
                yield _edit(LIKELY, {each: quoted.sub(new, each.text) for each in group})


def renamings(evidence: Evidence) -> Iterator[SpanEdit]:
    """Give the name that is not defined to a variable that nothing reads."""
    if not (missing := missing_name(evidence)) or not evidence.crashed:
        return
    statements: Sequence[Statement] = evidence.crashed[-1].function.statements
    if is_attribute := f"self.{missing}" in evidence.crashed[-1].reads:
        missing = f"self.{missing}"
        statements = [each for f in evidence.traced.functions for each in f.statements]
    reads = Counter(name for each in statements for name in each.reads)
    # A name that is read only once is as likely to be misspelt there, where it crashes.
    rank = LIKELY if reads[missing] > 1 else POSSIBLE
    for statement in (each for each in statements if isinstance(each.node, ast.Assign)):
        for node in (each for each in statement.nodes if isinstance(each, ast.expr)):
            name = variable(node)
            if name in statement.writes and not reads[name] and ("." in name) == is_attribute:
                yield SpanEdit(rank, [(statement, (*statement.function.span(node), missing))])


def _edit(rank: int, texts: dict[Statement, str]) -> SpanEdit:
    return SpanEdit(rank, [(each, (*each.span, text)) for each, text in texts.items()])


def _wanted_words(evidence: Evidence, spelt: Iterable[str]) -> list[str]:
    """Keys that should be in the results or were given, and that the code may have misspelt."""
    goal = evidence.goal
    words = [step for leaf in goal.wanted if leaf not in goal.yours for step in leaf.split("/")]
    for call in (request for request in goal.chain if isinstance(request, Call)):
        for argument in [*call.args, *call.kwargs.values()]:
            items = [*argument, *argument.values()] if isinstance(argument, dict) else [argument]
            words += [item for item in items if isinstance(item, str)]
    stems = {word.rstrip("0123456789") for word in words} - {"", "value", "options", "changed"}
    if goal.error and "KeyError" in goal.error.kinds:
        return sorted({*stems, *QUOTED_WORD.findall(goal.error.text)})
    return sorted(stems.difference(spelt))


def _quoting(program: Program, path: str, quoted: re.Pattern[str]) -> Iterator[Statement]:
    lines = [n for n, row in enumerate(program.rows(path), 1) if quoted.search(row)]
    for function in filter(None, dict.fromkeys(program.around(path, n) for n in lines[:20])):
        yield from (s for s in function.statements if quoted.search(s.text) and s.stands_alone)


def _changes(statement: Statement, suspects: Iterable[Statement]) -> Iterator[tuple[int, str]]:
    function, text, source = statement.function, statement.text, statement.function.source
    match statement.node:
        case ast.Pass():
            yield from ((LIKELY, f"return {names}") for names in _results(function))
        case ast.Return(ast.expr() as value):
            results = [source(each) for each in getattr(value, "elts", [value])]
            for name, n in itertools.product(_unread(function), range(len(results), -1, -1)):
                yield LIKELY, "return " + ", ".join([*results[:n], name, *results[n:]])
        case ast.Expr(ast.Tuple() | ast.Name() | ast.BinOp()):
            yield LIKELY, f"return {text}"
        case ast.Expr(ast.Call(_, [ast.Name(name), *_])):
            yield POSSIBLE, f"{name} = {text}"
        case ast.If():
            yield LIKELY, f"not ({text})"
            yield POSSIBLE, "True"
        case ast.For():
            yield POSSIBLE, f"list({text})[::-1]"
        case ast.AugAssign(target, operator, value) if symbol := SYMBOLS.get(type(operator)):
            yield LIKELY, f"{source(target)} = {source(target)} {symbol} ({source(value)})"
            for other in sorted({"", *"+-*/"} - {symbol}):
                yield LIKELY, f"{source(target)} {other}= ({source(value)})"
        case ast.Assign([ast.Name() | ast.Subscript() as target], value):
            rank = LIKELY if statement.is_in_loop else POSSIBLE
            yield rank, f"{source(target)} += ({source(value)})"
        case ast.Assign([ast.Tuple()], value):
            for packed in (n for each in suspects if each is not statement for n in each.nodes):
                names = [getattr(item, "id", "_") for item in getattr(packed, "elts", ())]
                if len(statement.writes & set(names)) > 1:
                    yield REORDERED, f"{', '.join(names)} = ({source(value)})"


def _with_others(statement: Statement) -> Iterator[Rewrite]:
    """Changes that take in a statement's neighbours, or the users of what it makes."""
    statements, node = statement.function.statements, statement.node
    if statement in (stray := _stray_ifs(statement.function)):
        yield LIKELY, {statement: statement.text} | _as_elifs(stray)
    if not isinstance(node, ast.Assign | ast.AugAssign | ast.Expr):
        return
    # Take a step out, together with any that use what only it makes, such as its cache.
    others = [each for each in statements if each is not statement]
    own = statement.writes.difference(statement.function.parameters, *(s.writes for s in others))
    users = [each for each in others if each.reads & own]
    if own != statement.writes and all(isinstance(each.node, ast.Assign) for each in users):
        yield LIKELY, dict.fromkeys([statement, *users], "pass")
    for later in statements[statements.index(statement) + 1 :][:1]:
        if _is_next(statement, later) and isinstance(later.node, ast.Assign):
            yield POSSIBLE, {statement: later.text, later: statement.text}
            if statement.writes <= statement.reads and later.writes <= later.reads:
                yield POSSIBLE, {statement: "pass", later: "pass"}  # two updates too many


@lru_cache(maxsize=16)
def _stray_ifs(function: SourceFunction) -> dict[Statement, Statement]:
    """Each `if` with an `else` that may be meant as `elif`, and the `if` just before it."""
    ifs = [each for each in function.statements if isinstance(each.node, ast.If)]
    return {
        later: earlier
        for earlier, later in itertools.combinations(ifs, 2)
        if getattr(later.node, "orelse", None) and later.reads & earlier.reads
        if _is_next(earlier, later)
    }


def _is_next(one: Statement, other: Statement) -> bool:
    siblings = [each for each in one.function.statements if each.parent is one.parent]
    return (one, other) in itertools.pairwise(siblings)


def _as_elifs(stray: dict[Statement, Statement]) -> dict[Statement, str]:
    """New texts with which no branch of a stray `if` runs after the branch before."""
    return {
        each: f"if not ({earlier.text}): {each.text}"
        for later, earlier in stray.items()
        for each in later.function.statements
        if later in each.headers and not each.is_header
        if not later.function.before(each.span[0]).strip()
    }


def _unread(function: SourceFunction) -> list[str]:
    """The last few variables that are only assigned, updated or filled in."""
    read = {name for each in function.statements for name in each.reads - each.writes}
    return [name for name in function.variables if name not in (*read, *function.parameters)][-4:]


def _results(function: SourceFunction) -> Iterator[str]:
    """What a function that forgot its `return` may have meant: variables that it never reads."""
    assigned = [name for name in function.variables if name not in function.parameters]
    for pool, count in itertools.product((_unread(function), assigned[-5:]), (2, 3, 1)):
        yield from map(", ".join, itertools.permutations(pool, count))
