"""One change to try, and the patches that put it, or many at once, in force."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..source.functions import SourceFunction, Splice, Statement
from ..worker.patch import HOOK
from ..worker.protocol import Patch


class Candidate(NamedTuple):
    """New text for some statements. The first of them is the one to blame."""

    rank: int
    texts: Mapping[Statement, str]

    @property
    def statement(self) -> Statement:
        return next(iter(self.texts))

    def patches(self) -> list[Patch]:
        """The changed functions. Every line keeps its number."""
        return _patches(
            (statement, _as_long_as(statement, text)) for statement, text in self.texts.items()
        )


def together(candidates: Sequence[Candidate], functions: Iterable[SourceFunction]) -> list[Patch]:
    """All the candidates in one version of the code, so that it is compiled only once.

    The worker picks a candidate by its number. Every `while` counts its turns.
    """
    choices: dict[Statement, list[tuple[str, str]]] = defaultdict(list)
    for number, candidate in enumerate(candidates):
        for statement, text in candidate.texts.items():
            choices[statement].append((f"{HOOK}.candidate == {number}", text))
    loops = [s for f in functions for s in f.statements if isinstance(s.node, ast.While)]
    return _patches((each, _choice(each, choices[each])) for each in {*choices, *loops})


def _choice(statement: Statement, choices: list[tuple[str, str]]) -> str:
    """The choices stand side by side, since WebAssembly's stack cannot compile a long `elif`."""
    if statement.is_header:
        options = "".join(f"{test} and [({text})] or " for test, text in choices)
        return f"({HOOK}.at(0) or ({options}[({statement.text})])[0])"
    start = statement.span[0]
    indent = statement.function.indent(start)
    opening = ""
    if statement.function.before(start).strip():  # it follows its header on one line
        indent += " "
        opening = f"\n{indent}"
    options = "".join(f"if {test}:\n{indent} {text}\n{indent}" for test, text in choices)
    return (
        f"{opening}{options}if not ({' or '.join(test for test, _ in choices)}): {statement.text}"
    )


def _as_long_as(statement: Statement, text: str) -> str:
    blank_lines = "\n" * statement.text.count("\n")
    if statement.is_header:
        return f"({ast.unparse(ast.parse(f'({text})'))}{blank_lines})"
    return "; ".join(map(ast.unparse, ast.parse(text).body)).replace(":\n   ", ":") + blank_lines


def _patches(texts: Iterable[tuple[Statement, str]]) -> list[Patch]:
    splices: dict[SourceFunction, list[Splice]] = defaultdict(list)
    for statement, text in texts:
        splices[statement.function].append((*statement.span, text))
    return [function.patch(each) for function, each in splices.items()]
