"""If this statement gave the right value, would the rest be right?

Each value that the reference computes is tried in turn as a statement's result. That never needs to
know how the statement was broken.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from functools import partial
from typing import Any

from ..diagnosis.calls import digest
from ..diagnosis.candidate import Candidate
from ..diagnosis.diagnoser import Diagnoser
from ..diagnosis.evidence import Evidence
from ..diagnosis.search import screened
from ..diagnosis.suspects import suspects
from ..kit.key import Key, Reference
from ..source.functions import Program, SourceFunction, Statement, spliced
from ..worker.protocol import TRUE_VALUE, Call, Patch, Patched, Request, Visit
from ..worker.summary import leaves
from .operations import Recipe, ValuePool, results_of
from .runner import CheckRunner, Watcher
from .versions import Version

SHARE = 2 / 3  # the most of a result's operations that true values may take between them
MAX_STATEMENTS = 2  # that get true values for one failed check

Variables = dict[Statement, dict[str, object]]


def true_values(
    runner: CheckRunner, diagnoser: Diagnoser, evidence: Evidence, version: Version
) -> Iterator[Version]:
    """The fixes with which the call that the evidence is about gives the right results."""
    search = ValueSearch(runner, diagnoser, evidence, version)
    yield from search.fixes()
    # With two faults, a true value for the first only brings more of the later values right.
    if first := search.most_helpful():
        seconds = ValueSearch(runner, diagnoser, evidence, version + first).fixes()
        yield from (first + second for second in seconds)


class ValueSearch:
    """Tries each statement under suspicion with each value that can be made from its variables."""

    def __init__(
        self, runner: CheckRunner, diagnoser: Diagnoser, evidence: Evidence, version: Version
    ) -> None:
        self._runner, self._diagnoser, self._evidence = runner, diagnoser, evidence
        self._pool = _pool(runner.key, evidence.goal.chain)
        self._program = Program(runner.text(version).sources)
        self._options = list(self._find_options(version))
        self._offered = version + Version(true_values=tuple(r for _, r in self._options))

    def fixes(self) -> Iterator[Version]:
        recipes = {id(candidate): recipe for candidate, recipe in self._options}
        ask = partial(self._diagnoser.ask_of, partial(self._runner.backend, self._offered))
        for each in screened(ask, self._program, self._evidence, [c for c, _ in self._options]):
            yield self._fix(each, recipes[id(each)])

    def most_helpful(self) -> Version | None:
        """The option for one of the first doubtful statements that gives most true variables."""
        evidence = self._evidence
        doubtful = [value.site.statement for value in evidence.doubtful() if value.site]
        lines = [*dict.fromkeys(each.lines for each in doubtful)][:MAX_STATEMENTS]
        lines += [each.lines for each in evidence.traced.ran[-1:] if evidence.goal.error]

        def true_variables(patches: Sequence[Patch]) -> int:
            last = list(self._variables(self._offered, patches).values())[-1:]
            return len({self._pool.find(v) for each in last for v in each.values()} - {None})

        best, most = None, true_variables(())
        for candidate, recipe in (o for o in self._options if o[0].statement.lines in lines):
            if (count := true_variables(candidate.patches())) > most:
                best, most = self._fix(candidate, recipe), count
        return best

    def _find_options(self, version: Version) -> Iterator[tuple[Candidate, Recipe]]:
        allowance = self._pool.allowance - sum(len(r.operations) for r in version.true_values)
        places = suspects(self._evidence)
        # A variable can be wrong for its use, and yet equal some value of the reference's.
        read = {name for each in places for name in each.reads}
        distances = {s.lines: len(places) for s in self._evidence.traced.ran if s.writes & read}
        distances |= {each.lines: distance for each, distance in places.items()}
        seen = [pair for pair in self._variables(version).items() if pair[0].lines in distances]
        for statement, variables in sorted(seen, key=lambda pair: distances[pair[0].lines]):
            known = {self._pool.find(value): name for name, value in reversed(variables.items())}
            recipes = self._pool.recipes({n: name for n, name in known.items() if n is not None})
            affordable = [each for each in recipes.values() if len(each.operations) <= allowance]
            for node in results_of(statement) if statement.stands_alone else ():
                for recipe in sorted(affordable, key=lambda each: len(each.operations)):
                    yield _asking(statement, node, recipe), recipe

    def _fix(self, candidate: Candidate, recipe: Recipe) -> Version:
        return Version(rows=self._program.changed_rows(candidate.patches()), true_values=(recipe,))

    def _variables(self, version: Version, patches: Sequence[Patch] = ()) -> Variables:
        program, chain = self._program.patched(patches), self._evidence.goal.chain
        found = (program.function(f.path, f.line) for f in self._evidence.traced.functions)

        def run(patches: Sequence[Patch], watcher: Watcher) -> None:
            connect = partial(self._runner.backend, version, watcher=watcher)
            self._diagnoser.ask_of(connect, patches, Visit(chain, [], []))

        return _watch(list(filter(None, found)), chain, run)


def _asking(statement: Statement, node: ast.expr, recipe: Recipe) -> Candidate:
    """The statement, with one of its results asked of the judge."""
    start, end = statement.function.span(node)
    call = f"{TRUE_VALUE}({recipe.name!r}, locals())"
    if isinstance(statement.node, ast.AugAssign):
        start, call = statement.function.span(statement.node.target)[1], f" = {call}"
        end = statement.span[1]
    text = spliced(statement.text, [(start, end, call)], statement.span[0])
    return Candidate(0, {statement: text})


def _watch(
    functions: Sequence[SourceFunction],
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


def _first(function: SourceFunction) -> Statement:
    return next(each for each in function.statements if not each.is_header)


_pools: dict[tuple[Key, str], ValuePool] = {}


def _pool(key: Key, chain: Sequence[Request]) -> ValuePool:
    """The values of the reference and its alternatives, for a call on the public inputs."""
    if (key, name := digest(chain)) not in _pools:
        pool, results = ValuePool(), []
        for reference in key.right_solutions({getattr(each, "name", "") for each in chain}):
            results += _take_in(pool, reference, chain)
        recipes = pool.recipes(dict.fromkeys(pool.inputs, ""))
        found = filter(None, (recipes.get(n) for n in map(pool.find, results) if n is not None))
        pool.allowance = SHARE * max((len(each.operations) for each in found), default=0)
        _pools[key, name] = pool
    return _pools[key, name]


def _take_in(pool: ValuePool, reference: Reference, chain: Sequence[Request]) -> list[object]:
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
