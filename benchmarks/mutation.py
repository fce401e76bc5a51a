"""Grade every mechanical mutant of the solutions: python -m benchmarks.mutation

A mutant that keeps full marks has to be in survivors.toml, with the reason why it is still right.
"""

import ast
import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import tomli
from tqdm import tqdm

from normlab import catalogue, kit, pool
from normlab.course import Course
from normlab.judge import Judge
from normlab.submission import Submission
from normlab.verify import parts_running

KIT = kit.builtin()
SURVIVORS = Path(__file__).with_name("survivors.toml")
OPERATORS = {
    ast.Add: "-", ast.Sub: "+", ast.Mult: "/", ast.Div: "*", ast.Pow: "*", ast.FloorDiv: "*",
    ast.MatMult: "*", ast.Gt: "<",
    ast.Eq: "!=", ast.NotEq: "==", ast.Lt: ">", ast.LtE: "<", ast.Is: "is not", ast.NotIn: "in",
}  # fmt: skip
SWAPS = (
    "gamma beta", "mean var", "sum mean", "zeros ones", "zeros_like ones_like", "z centred",
    "running_mean running_var", "dgamma dbeta", "dout dz", "randn rand", "rmax dmax", "r d",
    "height width", "rows columns", "top left", "i j", "beta1 beta2", "m v", "max min",
)  # fmt: skip
NAMES = {a: b for pair in SWAPS for a, b in (pair.split(), pair.split()[::-1])}


class Mutant(NamedTuple):
    definition: str
    line: str  # as it is afterwards
    file: str
    text: str

    @property
    def name(self) -> str:
        return f"{self.definition}: {self.line}"


def rewrites(node: ast.AST) -> Iterator[str]:
    """What could stand in a node's place."""
    text = ast.unparse
    match node:
        case ast.BinOp(left, op, right):
            yield f"(({text(left)}) {OPERATORS[type(op)]} ({text(right)}))"
            yield from (f"({text(left)})", f"({text(right)})")
        case ast.Compare(left, [comparison], [right]):
            yield f"({text(left)} {OPERATORS[type(comparison)]} {text(right)})"
        case ast.BoolOp(_, values):
            yield from map(text, values)
        case ast.UnaryOp(_, operand):
            yield text(operand)
        case ast.Constant(bool(value)):
            yield str(not value)
        case ast.Constant(int(value)):
            yield from (f"({value + 1})", f"({value - 1})")
        case ast.Constant(float(value)):
            yield str(value * 1.01)
        case ast.Name(name, ast.Load()) if name in NAMES:
            yield NAMES[name]
        case ast.Attribute(owner, name) if name in NAMES:
            yield f"({text(owner)}).{NAMES[name]}"
        case ast.Assign() | ast.AugAssign() | ast.Raise() | ast.Expr(ast.Call()):
            yield "pass"


def mutants() -> Iterator[Mutant]:
    for file, source in kit.sources(KIT.solutions).items():
        lines = source.splitlines(keepends=True)
        regions = [m.span() for m in re.finditer(r"(?s)# BEGIN SOLUTION.*?# END SOLUTION", source)]
        tops = [n for n in ast.parse(source).body if isinstance(n, ast.FunctionDef | ast.ClassDef)]
        for top in tops:
            for node in _code(top):
                start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
                end = start + len(ast.get_source_segment(source, node) or "")
                for new in rewrites(node) if any(a < start < b for a, b in regions) else ():
                    mutated = source[:start] + new + source[end:]
                    line = mutated.splitlines()[node.lineno - 1].strip()
                    done = f"without {source[start:end]}" if new == "pass" else line
                    yield Mutant(top.name, done, file, mutated)


def _code(node: ast.AST) -> Iterator[ast.expr | ast.stmt]:
    """Every statement and expression, but for annotations and the text of errors."""
    if isinstance(node, ast.expr | ast.stmt):
        yield node
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in ("annotation", "returns", "exc"):
                yield from _code(child)


@contextlib.contextmanager
def _service() -> Iterator[Callable[[Mutant], str]]:
    def fate(mutant: Mutant) -> str:
        """Grade one part at a time, since the first catches nearly all."""
        for part in parts_running(KIT, frozenset([mutant.definition])):
            judge.parts = {part: 10}
            submission = Submission(reference | {mutant.file: mutant.text})
            result = judge.grade(submission, "", 0, "mutants")
            if not result.passed:
                return "broke the grader" if result.attention else "caught"
        return "survived"

    reference = catalogue.load(KIT.root).reference
    with Judge(Course().only(["all"])) as judge:
        judge.locating = False
        yield fate


def main() -> bool:
    reasons = tomli.loads(SURVIVORS.read_text(encoding="utf-8"))
    explained = {mutant for group in reasons.values() for mutant in group}
    tasks = list(mutants())
    answers = tqdm(pool.run(_service, tasks, os.cpu_count() or 1), total=len(tasks), disable=None)
    left = [(mutant.name, fate) for mutant, fate in answers if fate != "caught"]
    faults = [
        f"{fate}: {name}" for name, fate in left if name not in explained or fate != "survived"
    ]
    faults += [f"listed, but did not survive: {name}" for name in explained - dict(left).keys()]
    print(
        *sorted(faults), f"{len(tasks) - len(left)} of {len(tasks)} mutants were caught.", sep="\n"
    )
    return not faults


if __name__ == "__main__":
    sys.exit(not main())
