"""Checks on a handout before it is written: nothing in it may solve what students are to write."""

import ast
import re
from dataclasses import replace

from ..course import Course
from ..errors import UserError
from ..judge import Judge, default_key
from ..kit.code import Code
from ..kit.draw import PUBLIC_SEED
from ..kit.inspection import body_nodes, has_arithmetic
from ..kit.parts import Part
from ..kit.trial import Trial
from ..stubs import solution_texts, stubs
from ..stubs.regions import MARKER
from ..submission import Submission
from ..worker.protocol import Method
from .engine import kit_folder

Methods = dict[str, ast.FunctionDef]  # by "Class.method"

SHORTEST = 60  # A solution with fewer characters could appear anywhere by chance.
ADVICE = "It would go into the handout, so move it to solutions/ or out of the kit."
MARK = "Put `# BEGIN SOLUTION` and `# END SOLUTION` around the lines that students write"


def refuse_solutions(texts: dict[str, str], course: Course) -> None:
    """Stop at a stray solution, such as a backup or a scratch notebook.

    Args:
        texts: what would go out, by its path in the kit.
    """
    kit = course.kit
    unsolved = [part for part in kit.parts.values() if part.name in course.parts or not part.given]
    homes = {name: file for part in unsolved for name, file in part.definitions.items()}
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


def refuse_earning_stubs(course: Course, finished: Methods) -> None:
    """Raise UserError if the stubs earn a point. The `finished` methods are the likely cause."""
    with Judge(replace(course, waived=frozenset())) as judge:
        judge.locating = False
        checks = judge.grade(Submission(stubs(course)), "").checks
    if earning := [check.id for check in checks if check.score]:
        suspects = f" These methods have no markers: {', '.join(finished)}." if finished else ""
        raise UserError(
            f"the stubs earn points in {', '.join(earning)}, so the handout would give work away. "
            f"{MARK}, or make the check fail on unwritten code.{suspects}"
        )


def refuse_checked_methods(course: Course, finished: Methods) -> None:
    """Raise UserError if a check calls a finished method that does arithmetic of its own.

    The stubs may earn nothing by such a method, but only because its check waits for another.
    """
    computing = {name for name, method in finished.items() if _computes(method)}
    if not computing:
        return
    for part in (course.kit.parts[name] for name, worth in course.parts.items() if worth):
        if leaked := computing & _called_methods(course, part):
            raise UserError(
                f"students would get {min(leaked)} finished, though the part {part.name} checks "
                f"it. {MARK}. If it is meant to be given, move it to a base class."
            )


def finished_methods(course: Course) -> Methods:
    """The methods of graded classes that have nothing left to write, apart from constructors."""
    files = stubs(course)
    homes = {n: f for part in course.parts for n, f in course.kit.parts[part].definitions.items()}
    found: Methods = {}
    for name, file in homes.items():
        classes = (node for node in ast.parse(files[file]).body if isinstance(node, ast.ClassDef))
        body = [node for each in classes if each.name == name for node in each.body]
        methods = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
        for method, node in methods.items():
            if method != "__init__" and "NotImplementedError" not in ast.unparse(node):
                found[f"{name}.{method}"] = node
    return found


def _computes(method: ast.FunctionDef) -> bool:
    """Whether a method does arithmetic, and calls no other method of its object."""
    callees = (ast.unparse(node.func) for node in body_nodes(method) if isinstance(node, ast.Call))
    calls_own = any(re.fullmatch(r"self(\.\w+)?", callee) for callee in callees)
    return has_arithmetic(method) and not calls_own


def _called_methods(course: Course, part: Part) -> set[str]:
    """The methods that a part's checks call directly, as "Class.method"."""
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
