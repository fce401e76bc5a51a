"""Trace some requests, and read the record as a graph of values.

The record comes from a worker, so it may be anything. Reading it raises one of UNREADABLE, or else
gives a graph of bounded size about the submission's own statements.
"""

import ast
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from ..source.functions import Function, Program, Statement, variable
from ..worker.protocol import Call, Patch, Ref, Replay, Request, Trace, Visit
from ..worker.summary import Summary
from ..worker.tracer import GIVEN, MAX_SOURCES, MAX_VALUES
from .instrument import Instrumented, Site

Ask = Callable[[Sequence[Patch], Replay], Any]  # have a request performed on patched code

UNREADABLE = (TypeError, ValueError, LookupError, AttributeError, OverflowError, RecursionError)
MAX_FUNCTIONS = 24
MAX_RECORDS = 2 * MAX_VALUES


@dataclass(eq=False)
class Value:
    """One array or float that the code computed, or was given.

    Attributes:
        site: what computed it. None if it was given.
        time: how many statements had begun by then.
        name: the first that it was assigned to, and `named_in` the statement that did so.
        random: whether a random draw went into it.
        setting: whether it owes nothing to the input arrays, as eps or an array of zeros.
    """

    site: Site | None
    sources: list["Value"]
    summary: Summary
    time: int
    name: str = ""
    named_in: Statement | None = None
    random: bool = field(init=False)
    setting: bool = field(init=False)

    def __post_init__(self) -> None:
        self.random = bool(self.site and self.site.draws) or any(s.random for s in self.sources)
        if self.site is None:
            self.setting = self.summary.size == 1
        elif self.site.allocates:
            self.setting = True
        else:
            self.setting = not self.random and all(source.setting for source in self.sources)

    @property
    def is_reduction(self) -> bool:
        is_call = self.site is not None and isinstance(self.site.node, ast.Call)
        return is_call and any(source.summary.size > self.summary.size for source in self.sources)


class Traced:
    """What some requests did, statement by statement.

    Attributes:
        ran: the statements that ran, in the order of their first run.
        entry: the function that the last request calls.
        steps: how many runs of a statement there were.
        values: in the order of their making. Empty if there were too many to keep.
        results: the value behind each leaf of the last reply.
        kinds: of each variable of each function, as the Tracer names them.
        kind_of: the same, for each expression.
        slopes: for a backward pass, each array of the forward pass, its form, and its slope.
    """

    def __init__(self, code: Instrumented, record: dict[str, Any]) -> None:
        self.functions, self.steps = code.functions, max(int(record["steps"]), 1)
        self.ran = list(dict.fromkeys(code.statements[i] for i in record["ran"][:MAX_RECORDS]))
        self._history = [code.statements[i] for i in record["history"][:MAX_RECORDS]]
        self.entry = code.statements[record["entry"]].function if self.ran else None
        self.kind_of: dict[ast.AST, str] = {}
        self.kinds: dict[Function, dict[str, str]] = {function: {} for function in self.functions}
        for number, kind in record["kinds"][:MAX_RECORDS]:
            self.kind_of[(site := code.sites[number]).node] = str(kind)
            if name := variable(site.node):
                self.kinds[site.statement.function][name] = str(kind)
        self.values: list[Value] = []
        self.results: dict[str, Value] = {}
        self.slopes: list[tuple[Site, float, float]] = []
        if not record["full"]:
            self._read_values(code.sites, record)

    def caller(self, value: Value) -> Statement | None:
        """The statement of the entry function during which a value was made."""
        earlier = reversed(self._history[: value.time])
        return next((each for each in earlier if each.function is self.entry), None)

    def upstream(self, leaves: Sequence[str]) -> list[str]:
        """Some results, without those that were computed from another of them."""
        values = {self.results[leaf] for leaf in leaves if leaf in self.results}
        downstream: set[Value] = set()
        for value in self.values:
            if any(source in values or source in downstream for source in value.sources):
                downstream.add(value)
        return [leaf for leaf in leaves if self.results.get(leaf) not in downstream]

    def _read_values(self, sites: Sequence[Site], record: dict[str, Any]) -> None:
        summaries = np.asarray(record["summaries"], float)[:MAX_RECORDS].tolist()
        for site, numbers, summary, time in zip(
            record["sites"], record["sources"], summaries, record["times"], strict=False
        ):
            sources = [self.values[number] for number in numbers[:MAX_SOURCES]]
            made_at = None if site == GIVEN else sites[site]
            self.values.append(Value(made_at, sources, Summary(*summary), int(time)))
        for site, number in record["names"][:MAX_RECORDS]:
            if not (value := self.values[number]).name:
                value.name, value.named_in = sites[site].text, sites[site].statement
        for leaf, number in record["results"].items():
            if number is not None:
                self.results[leaf] = self.values[number]
        self.slopes = [
            (sites[n], float(form), float(slope)) for n, form, slope in record["slopes"][:100]
        ]


def trace(
    ask: Ask,
    program: Program,
    chain: Sequence[Request],
    trusted: Collection[str] = (),
    slopes: bool = False,
) -> Traced:
    """Trace every function that the requests run, except the trusted ones and all under them."""
    begins = ask(program.patches, Visit(chain, list(program.sources), sorted(trusted)))
    found = (program.function(path, max(int(line), 1)) for path, line in begins[:MAX_FUNCTIONS])
    code = _instrumented(tuple(dict.fromkeys(filter(None, found))))
    dout = _dout(chain) if slopes else None
    return Traced(code, ask(program.patched(code.patches).patches, Trace(chain, dout)))


def ancestors(values: Iterable[Value], stop: Callable[[Value], bool]) -> list[Value]:
    """Some values and all that went into them, short of those at which to stop."""
    found: dict[Value, None] = {}
    waiting = list(values)
    while waiting:
        if (value := waiting.pop()) not in found and not stop(value):
            found[value] = None
            waiting += value.sources
    return list(found)


_instrumented = lru_cache(maxsize=64)(Instrumented)


def _dout(chain: Sequence[Request]) -> np.ndarray | None:
    match chain:
        case [Call(), Call(args=[np.ndarray() as dout, Ref()])]:
            return dout
    return None
