"""Trace some requests, and read the record as a graph of values.

The record comes from a worker, so it may be anything. Reading it raises one of UNREADABLE, or else
gives a graph of bounded size about the submission's own statements.
"""

import ast
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import dropwhile, permutations
from typing import Any, NamedTuple

import numpy as np

from ..source.functions import Program, SourceFunction, Statement, variable
from ..worker.protocol import Call, Error, Patch, Ref, Replay, Request, Swap, Trace, Visit
from ..worker.summary import Summary
from ..worker.tracer import GIVEN, MAX_SOURCES, MAX_VALUES
from .instrument import Instrumented, Site

Ask = Callable[[Sequence[Patch], Replay], Any]  # have a request performed on patched code

UNREADABLE = (TypeError, ValueError, LookupError, AttributeError, OverflowError, RecursionError)
ALLOCATIONS = tuple(f".{f}{s}" for f in ("zeros", "ones", "empty", "full") for s in ("", "_like"))
MAX_FUNCTIONS = 24
MAX_RECORDS = 2 * MAX_VALUES
OVERHEAD = 25  # what any one run costs, in statements
ENTRIES_TO_A_STATEMENT = 500


@dataclass(eq=False)
class Value:
    """One array or number that the code computed, or was given.

    Attributes:
        site: what computed it. None if it was given.
        entries: the value itself, if it is small enough to have been sent.
        name: the first that it was assigned to, and `named_in` the statement that did so.
        random: whether a random draw went into it.
        setting: whether it owes nothing to the input arrays, as eps, a size or an array of zeros.
    """

    site: Site | None
    sources: list["Value"]
    summary: Summary
    shape: tuple[int, ...]
    entries: np.ndarray | float | None
    name: str = ""
    named_in: Statement | None = None
    random: bool = field(init=False)
    setting: bool = field(init=False)

    def __post_init__(self) -> None:
        callee = self.site.callee if self.site else ""
        self.random = "rand" in callee or "rng" in callee or any(s.random for s in self.sources)
        if self.site is None:
            self.setting = self.summary.size == 1
        else:
            is_derived = not self.random and all(source.setting for source in self.sources)
            self.setting = is_derived or callee.endswith(ALLOCATIONS)

    @property
    def is_noise(self) -> bool:
        """Whether it is random, and owes nothing to the input arrays."""
        return self.random and all(each.random for each in ancestors([self], lambda v: v.setting))


class Assignment(NamedTuple):
    """A value that is given a name, or returned. One that crashed has no value."""

    site: Site
    turn: int
    value: Value | None

    @property
    def statement(self) -> Statement:
        return self.site.statement

    @property
    def is_size(self) -> bool:
        """Whether it is of a whole number, even one that is held as a float."""
        value = self.value
        return bool(value and value.setting and not value.shape and value.summary.rms % 1 == 0)

    @property
    def is_computed(self) -> bool:
        """Whether it takes arithmetic, and is not just read from a shape or a dict."""
        return any(isinstance(node, ast.BinOp | ast.AugAssign) for node in self.statement.nodes)

    @property
    def only_returns(self) -> bool:
        """Whether it returns a variable as it is."""
        return isinstance(self.statement.node, ast.Return) and bool(variable(self.site.node))

    @property
    def key(self) -> tuple[str, int, str, int]:
        """The same in a trace of the code with a small edit. What is returned goes by position."""
        statement, name = self.statement, self.site.text
        if isinstance(statement.node, ast.Return):
            whole = statement.node.value
            name = str(whole.elts.index(self.site.node) if isinstance(whole, ast.Tuple) else 0)
        return statement.function.path, statement.lines[0], name, self.turn


class Traced:
    """What some requests did, statement by statement.

    Attributes:
        ran: the statements that ran, in the order of their first run.
        entry: the function that the last request calls.
        steps: how many runs of a statement there were.
        values, assignments: in the order of their making. Empty if there were too many to keep.
        results: the value behind each leaf of the last reply.
        kinds: of each variable of each function, as the Tracer names them.
        kind_of: the same, for each expression.
        slopes: for a backward pass, each array of the forward pass, its form, and its slope.
        only_constructs: whether the last request that runs any code is for a constructor.
        has_tensors, has_graph: whether any value was a tensor, and one that autograd follows.
    """

    def __init__(self, code: Instrumented, record: dict[str, Any]) -> None:
        self.code, self.functions, self.steps = code, code.functions, max(int(record["steps"]), 1)
        self.ran = list(dict.fromkeys(code.statements[i] for i in record["ran"][:MAX_RECORDS]))
        self.entry = code.statements[record["entry"]].function if self.ran else None
        self.only_constructs = bool(self.entry and self.entry.is_constructor)
        self.has_tensors, self.has_graph = bool(record["has_tensors"]), bool(record["has_graph"])
        self.kind_of: dict[ast.AST, str] = {}
        self.kinds: dict[SourceFunction, dict[str, str]] = {
            function: {} for function in self.functions
        }
        for number, kind in record["kinds"][:MAX_RECORDS]:
            self.kind_of[(site := code.sites[number]).node] = str(kind)
            if name := variable(site.node):
                self.kinds[site.statement.function][name] = str(kind)
        self.values: list[Value] = []
        self.assignments: list[Assignment] = []
        self.results: dict[str, Value] = {}
        self.slopes: list[tuple[Site, float, float]] = []
        if not record["full"]:
            self._read_values(code.sites, record)

    def statements_at(self, error: Error | None) -> list[Statement]:
        """Those that an exception passed through, the innermost last."""
        return [
            statement
            for path, line in (error.frames if error else ())
            for statement in self.ran
            if statement.function.path == path and statement.lines[0] <= line <= statement.lines[1]
        ]

    @cached_property
    def work(self) -> int:
        """Of running the requests once more. It is counted in statements, and never in seconds."""
        entries = min(sum(value.summary.size for value in self.values), 1e9)
        return OVERHEAD + int(self.steps + entries / ENTRIES_TO_A_STATEMENT)

    @cached_property
    def last_call(self) -> set[Statement]:
        """The statements from the entry's first onwards."""
        return set(dropwhile(lambda each: each.function is not self.entry, self.ran))

    @cached_property
    def agreed_tuples(self) -> set[ast.AST]:
        """Those that one function packs and another unpacks, with the same names in order."""
        tuples = [
            (node, each.function, [getattr(item, "id", "") for item in node.elts])
            for each in self.ran
            for node in each.nodes
            if isinstance(node, ast.Tuple)
        ]
        return {
            node
            for (node, function, names), (other, its_function, its_names) in permutations(tuples, 2)
            if names == its_names and all(names) and function is not its_function
            if type(node.ctx) is not type(other.ctx)
        }

    @cached_property
    def steady_sizes(self) -> list[Assignment]:
        """The first assignment of each whole number that never changes."""
        sizes = [each for each in self.assignments if each.is_size]
        seen = {(each.site, each.value.summary.skew) for each in sizes if each.value}
        counts = Counter(site for site, _ in seen)
        return [each for each in sizes if each.turn == 0 and counts[each.site] == 1]

    def read_by(self, statements: Iterable[Statement]) -> list[Value]:
        """The last value of each variable that some statements read."""
        read = {_scoped(each, name) for each in statements for name in each.reads}
        latest = {_scoped(each.statement, each.site.text): each.value for each in self.assignments}
        return [value for variable, value in latest.items() if value and variable in read]

    def descendants(self, values: Iterable[Value | None]) -> set[Value]:
        """All that was computed from some values."""
        origins = set(values)
        found: set[Value] = set()
        for value in self.values:
            if any(source in origins or source in found for source in value.sources):
                found.add(value)
        return found

    def upstream(self, leaves: Sequence[str]) -> list[str]:
        """Some results, without those that were computed from another of them."""
        downstream = self.descendants(map(self.results.get, leaves))
        return [leaf for leaf in leaves if self.results.get(leaf) not in downstream]

    def _read_values(self, sites: Sequence[Site], record: dict[str, Any]) -> None:
        summaries = np.asarray(record["summaries"], float)[:MAX_RECORDS].tolist()
        columns = (record[name] for name in ("sites", "sources", "shapes", "values"))
        for summary, site, numbers, sides, entries in zip(summaries, *columns, strict=False):
            sources = [self.values[number] for number in numbers[:MAX_SOURCES]]
            made_at, shape = None if site == GIVEN else sites[site], tuple(map(int, sides[:8]))
            is_parameter = shape and made_at and made_at.statement.function.is_constructor
            if is_parameter and not self.only_constructs:  # A check puts its own numbers there.
                made_at, sources = None, []
            if not isinstance(entries, np.ndarray | int | float):
                entries = entries.item() if isinstance(entries, np.number) else None
            self.values.append(Value(made_at, sources, Summary(*summary), shape, entries))
        for site, number, turn in record["assignments"][:MAX_RECORDS]:
            value = self.values[number]
            self.assignments.append(Assignment(sites[site], int(turn), value))
            if not value.name:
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
    *,
    slopes: bool = False,
    swaps: Sequence[Swap] = (),
    largest: int = 1,
) -> Traced:
    """Of all functions that run, but the trusted ones and those under them. See Trace too."""
    begins = ask(program.patches, Visit(chain, list(program.sources), sorted(trusted)))
    found = (program.function(path, max(int(line), 1)) for path, line in begins[:MAX_FUNCTIONS])
    code = _instrumented(tuple(dict.fromkeys(filter(None, found))))
    request = Trace(chain, _douts(chain) if slopes else [], swaps, largest)
    return Traced(code, ask(program.patched(code.patches).patches, request))


def ancestors(
    values: Iterable[Value], stop: Callable[[Value], bool] = lambda value: False
) -> list[Value]:
    """Some values and all that went into them, short of those at which to stop."""
    found: dict[Value, None] = {}
    waiting = list(values)
    while waiting:
        if (value := waiting.pop()) not in found and not stop(value):
            found[value] = None
            waiting += value.sources
    return list(found)


def _scoped(statement: Statement, name: str) -> tuple[SourceFunction | None, str]:
    """All the methods of a class share an attribute such as self.eps."""
    return None if name.startswith("self.") else statement.function, name


_instrumented = lru_cache(maxsize=64)(Instrumented)


def _douts(chain: Sequence[Request]) -> list[np.ndarray]:
    match chain:
        case [Call(), Call(args=[*douts, Ref()])]:
            return [dout for dout in douts if isinstance(dout, np.ndarray)]
    return []
