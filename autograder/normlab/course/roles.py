"""Work out the roles of parts that share code with other parts, or are built on them."""

from collections.abc import Collection
from dataclasses import replace

from ..errors import UserError
from ..source.calls import top_level
from .model import GIVEN, GRADED, LEFT_OUT, Course


def settle(course: Course, named: Collection[str]) -> Course:
    """Change the roles of other parts to fit the given and the left-out parts.

    Raises UserError if such a part is graded, or is `named` in the course file.
    """
    for given in course.given:
        for name in (*course.parts, *course.practice):
            if shared := _definitions(course, given) & _definitions(course, name):
                problem = (
                    f"{given} cannot be given while {name} is {course.role(name)}: students "
                    f'write both in {min(shared)}. Give both, or make {given} "practice".'
                )
                course = _with_role(course, name, GIVEN, named, problem)
    while found := _built_on_left_out(course):
        name, missing = found
        problem = (
            f"{missing} cannot be left out while {name} is {course.role(name)}, since that is "
            f'built on it. Leave out both, or make {missing} "given" or "practice".'
        )
        course = _with_role(course, name, LEFT_OUT, named, problem)
    return course


def _with_role(
    course: Course, name: str, role: str, named: Collection[str], problem: str
) -> Course:
    if name in named or course.role(name) == GRADED:
        raise UserError(problem)
    return replace(course, ungraded=course.ungraded | {name: role})


def _built_on_left_out(course: Course) -> tuple[str, str] | None:
    """A part that stays in the course, and a left-out part whose code it needs."""
    parts = course.kit.parts
    dropped = [name for name in course.left_out if not parts[name].given]
    present = {each for name in parts if name not in dropped for each in _definitions(course, name)}
    for name in parts:
        if course.role(name) == LEFT_OUT:
            continue
        needed = set()
        for subject in parts[name].subjects:
            needed.add(top_level(subject.partner.name))
            for used in subject.uses:
                needed |= {top_level(used.name), top_level(getattr(used, "backward", ""))}
        for missing in dropped:
            if (needed - present) & _definitions(course, missing):
                return name, missing
    return None


def _definitions(course: Course, part: str) -> set[str]:
    return set(course.kit.parts[part].definitions)
