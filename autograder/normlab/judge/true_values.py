"""If this statement gave the right value, would the rest be right?

Each value that the reference computes is tried in turn as a statement's result. That never needs to
know how the statement was broken.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from functools import cached_property, partial
from typing import Any

from ..diagnosis.calls import digest
from ..diagnosis.candidate import Candidate
from ..diagnosis.diagnoser import Diagnoser
from ..diagnosis.evidence import Evidence
from ..diagnosis.search import screened
from ..diagnosis.suspects import suspects
from ..kit.key import Key, Reference
from ..source.functions import Function, Program, Statement, spliced
from ..worker.protocol import TRUE_VALUE, Call, Patch, Patched, Request, Visit
from ..worker.summary import leaves
from .operations import Pool, Recipe, results_of
from .runner import CheckRunner, Watcher
from .versions import TrueValue, Version

SHARE = 2 / 3  # the most of a result's operations that true values may take between them
MAX_STATEMENTS = 2  # that get true values for one failed check

Variables = dict[Statement, dict[str, object]]


class TrueValues:
    """The search for one failed check, on the call that its evidence is about."""

    def __init__(self, runner: CheckRunner, diagnoser: Diagnoser, evidence: Evidence) -> None:
        self._runner, self._diagnoser, self._evidence = runner, diagnoser, evidence
        self._chain = evidence.goal.chain

    @cached_property
    def _pool(self) -> Pool:
        return _pool(self._runner.key, self._chain)

    def fixes(self, version: Version) -> Iterator[Version]:
        """Those with which the call gives the right results."""
        spent = sum(len(value.recipe.operations) for value in version.true_values)
        options = list(self._options(version, self._pool.allowance - spent))
        yield from self._that_mend(version, options)
        # With two faults, a true value for the first only brings more of the later values right.
        first = self._most_helpful(version, options)
        if first:
            spent += len(first.true_values[0].recipe.operations)
            options = list(self._options(version + first, self._pool.allowance - spent))
            yield from (first + second for second in self._that_mend(version + first, options))

    def _options(self, version: Version, allowance: float) -> Iterator[tuple[Candidate, TrueValue]]:
        """Each statement under suspicion, with each value that can be made from its variables."""
        evidence = self._evidence
        places = suspects(evidence)
        distances = {each.lines: distance for each, distance in places.items()}
        # A variable can be wrong for its use, and yet equal some value of the reference's.
        read = {name for each in places for name in each.reads}
        distances = {
            s.lines: len(places) for s in evidence.traced.ran if s.writes & read
        } | distances
        variables_at = self._variables(version, self._program(version))
        seen = [pair for pair in variables_at.items() if pair[0].lines in distances]
        for statement, variables in sorted(seen, key=lambda pair: distances[pair[0].lines]):
            known = {self._pool.find(value): name for name, value in reversed(variables.items())}
            recipes = self._pool.recipes({n: name for n, name in known.items() if n is not None})
            affordable = [each for each in recipes.values() if len(each.operations) <= allowance]
            for node in results_of(statement) if statement.stands_alone else ():
                for recipe in sorted(affordable, key=lambda each: len(each.operations)):
                    yield _option(statement, node, recipe)

    def _that_mend(
        self, version: Version, options: Sequence[tuple[Candidate, TrueValue]]
    ) -> Iterator[Version]:
        program, values = self._program(version), {id(c): value for c, value in options}
        offered = version + Version(true_values=tuple(values.values()))
        ask = partial(self._diagnoser.ask_of, partial(self._runner.backend, offered))
        for candidate in screened(ask, program, self._evidence, [c for c, _ in options]):
            yield _version(program, candidate, values[id(candidate)])

    def _most_helpful(
        self, version: Version, options: Sequence[tuple[Candidate, TrueValue]]
    ) -> Version | None:
        """The option for one of the first doubtful statements that gives most true variables."""
        evidence, program = self._evidence, self._program(version)
        doubtful = [value.site.statement for value in evidence.doubtful() if value.site]
        lines = [*dict.fromkeys(each.lines for each in doubtful)][:MAX_STATEMENTS]
        lines += [each.lines for each in evidence.traced.ran[-1:] if evidence.goal.error]

        offered = version + Version(true_values=tuple(value for _, value in options))

        def true_variables(patches: Sequence[Patch]) -> int:
            last = list(self._variables(offered, program.patched(patches)).values())[-1:]
            return len({self._pool.find(v) for each in last for v in each.values()} - {None})

        chosen = [option for option in options if option[0].statement.lines in lines]
        best = max(chosen, key=lambda option: true_variables(option[0].patches()), default=None)
        if best and true_variables(best[0].patches()) > true_variables(()):
            return _version(program, *best)
        return None

    def _program(self, version: Version) -> Program:
        return Program(self._runner.text(version).sources)

    def _variables(self, version: Version, program: Program) -> Variables:
        found = (program.function(f.path, f.line) for f in self._evidence.traced.functions)

        def run(patches: Sequence[Patch], watcher: Watcher) -> None:
            connect = partial(self._runner.backend, version, watcher=watcher)
            self._diagnoser.ask_of(connect, patches, Visit(self._chain, [], []))

        return _watch(list(filter(None, found)), self._chain, run)


def _option(statement: Statement, node: ast.expr, recipe: Recipe) -> tuple[Candidate, TrueValue]:
    value = TrueValue(recipe)
    start, end = statement.function.span(node)
    call = f"{TRUE_VALUE}({value.name!r}, locals())"
    if isinstance(statement.node, ast.AugAssign):
        start, call = statement.function.span(statement.node.target)[1], f" = {call}"
        end = statement.span[1]
    text = spliced(statement.text, [(start, end, call)], statement.span[0])
    return Candidate(0, {statement: text}), value


def _version(program: Program, candidate: Candidate, value: TrueValue) -> Version:
    return Version(rows=program.changed_rows(candidate.patches()), true_values=(value,))


def _watch(
    functions: Sequence[Function],
    chain: Sequence[Request],
    run: Callable[[Sequence[Patch], Watcher], None],
) -> Variables:
    """The variables before each statement that a chain's last call runs, on its first turn."""
    statements = [s for f in functions for s in f.statements if not s.is_header]
    entry = getattr(chain[-1], "name", "").rpartition(".")[2]
    seen: Variables = {}

    def watcher(name: str, variables: dict[str, object]) -> None:
        statement = statements[int(name)]
        if statement.function.node.name == entry and statement is _first(statement.function):
            seen.clear()
        seen.setdefault(statement, variables)

    def look(statement: Statement) -> tuple[int, int, str]:
        call = f"{TRUE_VALUE}({str(statements.index(statement))!r}, locals()); "
        return statement.span[0], statement.span[0], call

    run([f.patch(look(s) for s in f.statements if not s.is_header) for f in functions], watcher)
    return seen


def _first(function: Function) -> Statement:
    return next(each for each in function.statements if not each.is_header)


_pools: dict[tuple[Key, str], Pool] = {}


def _pool(key: Key, chain: Sequence[Request]) -> Pool:
    """The values of the reference and its alternatives, for a call on the public inputs."""
    if (key, name := digest(chain)) not in _pools:
        pool, results = Pool(), []
        for reference in key.right_solutions({getattr(each, "name", "") for each in chain}):
            results += _take_in(pool, reference, chain)
        recipes = pool.recipes(dict.fromkeys(pool.inputs, ""))
        found = filter(None, (recipes.get(n) for n in map(pool.find, results) if n is not None))
        pool.allowance = SHARE * max((len(each.operations) for each in found), default=0)
        _pools[key, name] = pool
    return _pools[key, name]


def _take_in(pool: Pool, reference: Reference, chain: Sequence[Request]) -> list[object]:
    """Add the operations of one right solution to a pool, and return the call's results."""
    sources = reference.submission.sources
    file_of = reference.submission.file_of
    chain = [r._replace(file=file_of(r.name, r.file)) if isinstance(r, Call) else r for r in chain]
    with redirect_stdout(None):  # An alternative may print.
        begins: Any = reference("", "", [Visit(chain, list(sources), [])])[0]
    functions = filter(None, (Program(sources).function(*begin) for begin in begins))
    results: list[object] = []

    def run(patches: Sequence[Patch], watcher: Watcher) -> None:
        reference.watcher = watcher
        with redirect_stdout(None):
            results.extend(leaves(reference("", "", [Patched(patches), *chain])[-1]).values())

    for statement, variables in _watch(list(functions), chain, run).items():
        namespace = vars(reference.runner.package.file(statement.function.path))
        pool.add(statement, variables, namespace, reference.runner.edge)
    return results
