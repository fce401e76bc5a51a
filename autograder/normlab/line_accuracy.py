"""How often the faulty line is found, measured on mechanical mutants of right work.

Each mutant differs from right work in one place. The right work is a second solution that shares
no code with the reference, and the reference as each right alternative rewrites it.
"""

import ast
import contextlib
import difflib
import random
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from . import catalogue
from .course import Course
from .judge import Judge
from .kit import Kit
from .pool import Pool
from .source.calls import CallGraph
from .source.functions import Function, Program, Statement, spliced
from .submission import Submission

SECOND_SOLUTION = "other_solution.txt"  # in solutions/: each file after a line "=== its/path.py"
SAMPLE = 150
OPERATORS = {ast.Add: "-", ast.Sub: "+", ast.Mult: "/", ast.Div: "*", ast.Pow: "*"}
COMPARISONS = {ast.Eq: "!=", ast.NotEq: "==", ast.Lt: ">", ast.Gt: "<"}
FOUND, MISSED, WRONG, ACCUSED, UNCAUGHT = "found", "missed", "wrong", "accused", "uncaught"


class Mutant(NamedTuple):
    """Right work with one change, and the parts that run the changed code.

    Attributes:
        line: where the changed statement begins.
        innocent: the lines of the same file that a right alternative has rewritten.
    """

    files: tuple[tuple[str, str], ...]
    parts: tuple[str, ...]
    path: str
    line: int
    innocent: frozenset[int] = frozenset()


def report(course: Course, jobs: int, only: Collection[str] = (), sample: int = SAMPLE) -> None:
    """Print the figures. They say how well the engine does on a kit, and cannot fail it."""
    kit, parts = course.kit, tuple(only or course.kit.parts)
    second = second_solution(kit)
    plain = list(mutants(kit, second or catalogue.load(kit.root).reference, parts, sample))
    beside = list(mutants_of_alternatives(kit, parts))
    everything = Course(kit=kit, limits=course.limits).only(["all"])
    with Pool(partial(_examiner, everything), jobs) as pool:
        fates = dict(pool.run([*plain, *beside]))
    count = Counter(fates[mutant] for mutant in plain)
    caught = len(plain) - count[UNCAUGHT]
    print(
        f"Of {caught} caught mutants of {'a second solution' if second else 'the reference'}, the"
        f" line was found for {count[FOUND]}, and another was given for {count[WRONG]}."
    )
    accused = [mutant for mutant in beside if fates[mutant] == ACCUSED]
    caught = sum(fates[mutant] != UNCAUGHT for mutant in beside)
    share = f"{len(accused)} of {caught}"
    if caught:
        print(f"With a mutant beside it, a right alternative was blamed in {share}.")
    for mutant in accused:
        print(f"  The mutant: {Program(dict(mutant.files)).rows(mutant.path)[mutant.line - 1]}")


def second_solution(kit: Kit) -> dict[str, str]:
    if not (path := kit.solutions / SECOND_SOLUTION).exists():
        return {}
    return dict(re.findall(r"(?ms)^=== (\S+)\n(.*?)(?=^=== |\Z)", path.read_text(encoding="utf-8")))


def mutants(
    kit: Kit, files: Mapping[str, str], parts: Collection[str], sample: int, seed: int = 0
) -> Iterator[Mutant]:
    """A sample of all the mutants in code that these parts run."""
    changes = [
        (statement, change, running)
        for statement, running in _statements(kit, files, parts)
        for change in _changes(statement)
    ]
    for statement, change, running in random.Random(seed).sample(
        changes, min(sample, len(changes))
    ):
        yield _mutant(files, statement, change, running)


def mutants_of_alternatives(kit: Kit, parts: Collection[str], seed: int = 0) -> Iterator[Mutant]:
    """For each right alternative, one mutant on another line of a function that it rewrites."""
    known, chooser = catalogue.load(kit.root), random.Random(seed)
    for name, form in known.forms.items():
        if form.change.kind == "mistake" or name in known.broken:
            continue
        files = known.sources(name)
        changed = {path: text for path, text in files.items() if text != known.reference.get(path)}
        new = {path: _new_lines(known.reference.get(path, ""), files[path]) for path in changed}
        changes = []
        for statement, running in _statements(kit, files, parts, form.definitions):
            function, (first, last) = statement.function, statement.lines
            lines = new.get(function.path, frozenset())
            is_beside = any(each.lines[0] in lines for each in function.statements)
            if is_beside and lines.isdisjoint(range(first, last + 1)):
                changes += [(statement, change, running) for change in _changes(statement)]
        if changes:
            mutant = _mutant(files, *chooser.choice(changes))
            yield mutant._replace(innocent=new[mutant.path])


def examine(judge: Judge, mutant: Mutant) -> str:
    """The fate of a mutant in the first part that catches it."""
    for part in mutant.parts:
        judge.parts = {part: 10}
        result = judge.grade(Submission(dict(mutant.files)), "", 0, "lines")
        if failed := [check for check in result.checks if check.status == "failed"]:
            places = {(c.where.file, c.where.line) for c in failed if c.where}
            others = places - {(mutant.path, mutant.line)}
            if any(path == mutant.path and line in mutant.innocent for path, line in others):
                return ACCUSED
            if others:
                return WRONG
            return FOUND if places else MISSED
    return UNCAUGHT


@contextlib.contextmanager
def _examiner(course: Course) -> Iterator[Callable[[Mutant], str]]:
    with Judge(course) as judge:
        yield partial(examine, judge)


def _statements(
    kit: Kit, files: Mapping[str, str], parts: Collection[str], within: Collection[str] = ()
) -> Iterator[tuple[Statement, tuple[str, ...]]]:
    """Each statement, or each in some definitions, with the parts whose own code it is."""
    reach, program = CallGraph(files), Program(files)
    subjects = {name for part in kit.parts.values() for name in part.definitions}
    runs = {
        name: reach.reach(*part.definitions, without=subjects)
        for name, part in kit.parts.items()
        if name in parts
    }
    for path in files:
        definition = ""
        for number, row in enumerate(program.rows(path), 1):
            if beginning := re.match(r"(?:def|class) (\w+)", row):
                definition = beginning[1]
            running = tuple(name for name in runs if definition in runs[name])
            is_chosen = running and (definition in within or not within)
            if is_chosen and re.match(r" {0,4}def ", row):
                function = program.function(path, number)
                yield from ((each, running) for each in (function.statements if function else ()))


def _changes(statement: Statement) -> Iterator[tuple[ast.expr, str]]:
    function = statement.function
    if not isinstance(statement.node, ast.Raise) and statement.lines[0] == statement.lines[1]:
        in_text = {n for j in statement.nodes if isinstance(j, ast.JoinedStr) for n in ast.walk(j)}
        for node in statement.nodes:
            if isinstance(node, ast.expr) and node not in in_text:
                yield from ((node, text) for text in _rewrites(node, function))


def _rewrites(node: ast.expr, function: Function) -> Iterator[str]:
    """Another operator, a lost operand, another number, or the variable next in order."""
    text, variables = function.source, [name for name in function.variables if name != "self"]
    match node:
        case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
            yield f"({text(left)}) {OPERATORS[type(operator)]} ({text(right)})"
            yield from (text(left), text(right))
        case ast.Compare(left, [comparison], [right]) if type(comparison) in COMPARISONS:
            yield f"({text(left)}) {COMPARISONS[type(comparison)]} ({text(right)})"
        case ast.UnaryOp(_, operand):
            yield text(operand)
        case ast.Constant(bool(value)):
            yield str(not value)
        case ast.Constant(int(value) | float(value)):
            yield str(value + 1)
        case ast.Name(name, ast.Load()) if name in variables[1:]:
            yield variables[variables.index(name) - 1]


def _mutant(
    files: Mapping[str, str],
    statement: Statement,
    change: tuple[ast.expr, str],
    parts: tuple[str, ...],
) -> Mutant:
    function, line = statement.function, statement.lines[0]
    rows = list(Program(files).rows(function.path))
    text = spliced(function.text, [(*function.span(change[0]), f"({change[1]})")])
    rows[line - 1] = text.split("\n")[line - function.line]
    mutated = {**files, function.path: "\n".join(rows)}
    return Mutant(tuple(mutated.items()), parts, function.path, line)


def _new_lines(before: str, after: str) -> frozenset[int]:
    matcher = difflib.SequenceMatcher(None, before.split("\n"), after.split("\n"), autojunk=False)
    changed = (block for block in matcher.get_opcodes() if block[0] != "equal")
    return frozenset(line + 1 for *_, start, end in changed for line in range(start, end))
