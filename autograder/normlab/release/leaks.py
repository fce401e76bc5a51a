"""The last look at a handout: nothing in it may solve what students are to write."""

import ast
import re
from dataclasses import replace

from ..course import Course
from ..errors import UserError
from ..judge import Judge, default_key
from ..kit.code import Code
from ..kit.draw import PUBLIC_SEED
from ..kit.parts import Part
from ..kit.trial import Trial
from ..stubs import solution_texts, stubs
from ..stubs.regions import MARKER
from ..submission import Submission
from ..worker.protocol import Method
from .engine import kit_folder

SHORTEST = 60  # A solution with fewer characters could appear anywhere by chance.
ADVICE = "It would go into the handout, so move it to solutions/ or out of the kit."
MARK = "Put `# BEGIN SOLUTION` and `# END SOLUTION` around the lines that students write"


def refuse_solutions(texts: dict[str, str], course: Course) -> None:
    """Stop at a stray solution, such as a backup or a scratch notebook.

    Args:
        texts: what would go out, by its path in the kit.
    """
    kit = course.kit
    hidden = [part for part in kit.parts.values() if part.name in course.parts or not part.given]
    homes = {name: file for part in hidden for name, file in part.definitions.items()}
    definition = re.compile(rf"\b(?:def|class) +({'|'.join(homes)}) *[(:]")
    graded = [name for part in course.parts for name in kit.parts[part].definitions]
    bodies = {_squeezed(text): name for name in graded for text in solution_texts(kit, name)}
    secret = kit_folder(kit.solutions, "**/*")
    secret_files = {_squeezed(data.decode(errors="replace")): path for path, data in secret.items()}
    for path, text in texts.items():
        where = kit.root / path
        if path.removeprefix("assignment/") in kit.files:
            where = kit.solutions / where.name
        for name in definition.findall(text):
            if path != f"assignment/{homes[name]}":
                raise UserError(f"{where} defines {name}, which students are to write. {ADVICE}")
        if "SOLUTION" in text and any(map(MARKER.match, text.split("\n"))):
            raise UserError(f"{where} has a solution region, which only solutions/ may. {ADVICE}")
        squeezed = _squeezed(text)
        if len(squeezed) >= SHORTEST and squeezed in secret_files:
            raise UserError(f"{where} is a copy of {secret_files[squeezed]}. {ADVICE}")
        for body, name in bodies.items():
            if len(body) >= SHORTEST and body in squeezed:
                raise UserError(
                    f"{where} holds a copy of the solution to {name}, which students would get. "
                    "Take it out."
                )


def refuse_earning_stubs(course: Course) -> None:
    """Stop if the stubs earn a point, or have a checked method whose points only wait."""
    with Judge(replace(course, waived=frozenset())) as judge:
        judge.locating = False
        checks = judge.grade(Submission(stubs(course)), "").checks
    finished = finished_methods(course)
    if earning := [check.id for check in checks if check.score]:
        suspects = f" These methods have no markers: {', '.join(finished)}." if finished else ""
        raise UserError(
            f"the stubs earn points in {', '.join(earning)}, so the handout would give work away. "
            f"{MARK}, or make the check fail on unwritten code.{suspects}"
        )
    for part in (course.kit.parts[name] for name, worth in course.parts.items() if worth):
        computing = [name for name, method in finished.items() if _computes(method)]
        for name in sorted(
            _called_methods(course, part).intersection(computing) if computing else ()
        ):
            raise UserError(
                f"students would get {name} finished, though the part {part.name} checks it. "
                f"{MARK}. If it is meant to be given, move it to a base class."
            )


def finished_methods(course: Course) -> dict[str, ast.FunctionDef]:
    """By "Class.method", the methods of graded classes that ship with nothing left to write."""
    files = stubs(course)
    found: dict[str, ast.FunctionDef] = {}
    homes = {n: f for part in course.parts for n, f in course.kit.parts[part].definitions.items()}
    for name, file in homes.items():
        classes = (node for node in ast.parse(files[file]).body if isinstance(node, ast.ClassDef))
        body = [node for each in classes if each.name == name for node in each.body]
        methods = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
        unwritten = {n for n, m in methods.items() if "NotImplementedError" in ast.unparse(m)}
        found |= {f"{name}.{n}": methods[n] for n in methods if n not in {*unwritten, "__init__"}}
    return found


def _computes(method: ast.FunctionDef) -> bool:
    """Whether it does arithmetic, and does not just look something up or build on other methods."""
    nodes = [node for statement in method.body for node in ast.walk(statement)]
    callees = (ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call))
    is_alone = not any(re.fullmatch(r"self(\.\w+)?", callee) for callee in callees)
    return is_alone and any(isinstance(node, ast.BinOp | ast.AugAssign) for node in nodes)


def _called_methods(course: Course, part: Part) -> set[str]:
    """As "Class.method", those that a part's checks call themselves."""
    key = default_key(course.kit)
    reference = key.reference()
    assert reference is not None
    trial = Trial(Code(reference, reference.submission), key, PUBLIC_SEED)
    for check in part.checks:
        check.verdict(trial, part.check_id(check))
    methods = {each.name for each in trial.code.transcript.requests if isinstance(each, Method)}
    return {f"{name}.{method}" for name in part.definitions for method in methods}


def _squeezed(text: str) -> str:
    return "".join(text.split())
