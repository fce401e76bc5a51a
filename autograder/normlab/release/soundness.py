"""A quick test of an instructor's own kit, so that an error in it never reaches students."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from .. import catalogue
from ..course import Course
from ..errors import UserError
from ..judge import Judge
from ..kit import builtin
from ..kit.draw import PUBLIC_SEED, Draw
from ..kit.function import Function
from ..kit.update import Update
from ..result import CheckResult
from ..stubs import graded_stubs
from ..submission import Submission


class FailingReference(UserError):
    """The kit's solution fails a check. `verify` reports this, and other commands stop at it."""


def require_sound(course: Course, parts: Iterable[str]) -> None:
    """Raise UserError unless the reference passes these parts, with numerical gradient checks.

    The built-in kit is skipped, since the project's tests cover it.
    """
    kit, course = course.kit, course.only(list(parts))
    if kit == builtin():
        return
    graded_stubs(kit)  # This raises UserError for a missing function or region.
    for name in course.parts:
        for subject in kit.parts[name].subjects:
            if isinstance(subject.partner, Function | Update):
                _require_inputs(subject.partner)
    # A setting may be meant for other starter code, so passing without the settings is enough.
    failure = _first_failure(course) and _first_failure(replace(course, settings={}))
    if failure:
        raise FailingReference(
            f"the kit's own solution does not pass {failure.id}, so no student could.\n"
            f"{failure.message}"
        )


def require_fitting_settings(course: Course, parts: Iterable[str]) -> None:
    """Raise UserError if a setting would fail students who do as the handout says."""
    defaults = replace(course, settings={}).settings
    chosen = [name for name, value in course.settings.items() if value != defaults[name]]
    if chosen and (failure := _first_failure(course.only(list(parts)))):
        raise UserError(
            f"with this {' and '.join(chosen)}, code that does as the stubs say fails "
            f"{failure.id}. Take the setting out for a handout: it is for grading work that "
            "began from other starter code."
        )


def _first_failure(course: Course) -> CheckResult | None:
    reference = Submission(catalogue.load(course.kit.root).reference)
    with Judge(course) as judge:
        checks = judge.grade(reference, "", numerical=True).checks
    return next((check for check in checks if check.status != "passed"), None)


def _require_inputs(subject: Function | Update) -> None:
    """Raise UserError for the commonest errors in a subject's function of inputs."""
    first, second = (list(subject.inputs(Draw(PUBLIC_SEED, ""))) for _ in range(2))
    start = f"the inputs of {subject.name}"
    if not first or not all(isinstance(arguments, Mapping) for arguments in first):
        raise UserError(f'{start} must yield a dict for each call, such as: yield {{"x": ...}}')
    for one, again in zip(first, second, strict=False):
        for name in subject.gradients if isinstance(subject, Function) else ():
            if name not in one:
                raise UserError(
                    f"`gradients` must name arguments, but {start} have no {name!r}. "
                    f"They have: {', '.join(one)}."
                )
        for name, value in one.items():
            if isinstance(value, np.ndarray) and value.tobytes() != again[name].tobytes():
                raise UserError(
                    f"{start} give another {name} each time, so the student and the reference "
                    "would meet different ones. Take every random number from `draw`."
                )
