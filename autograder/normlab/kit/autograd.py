"""Gradients that PyTorch's autograd works out, and the mistakes that spoil them."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..worker.protocol import AUTOGRAD
from .compare import error_ratios
from .subject import Subject
from .values import Array, is_sequence, numbers
from .verdicts import Failed, Unusable

if TYPE_CHECKING:
    from .code import Code, Returned
    from .probe import Probe
    from .trial import Trial

FAR = 100  # times the tolerance: more than any error that right outputs could hide
IN_PLACE = re.compile(
    r"requires grad is being used in an in-place|modified by an inplace operation"
)
DETACHED = re.compile(r"Can't call numpy\(\) on Tensor that requires grad")


def crash_mistakes(text: str) -> tuple[str, ...]:
    """The mistake that one of PyTorch's error messages shows."""
    patterns = {"in-place-step": IN_PLACE, "detached-step": DETACHED}
    return tuple(id for id, pattern in patterns.items() if pattern.search(text))


def refuse_borrowed(subject: Subject, reported: object) -> None:
    """Fail if a worker reports any of the subject's forbidden names."""
    for name in subject.partner.forbidden:
        if isinstance(reported, list) and any(type(r) is str and r == name for r in reported):
            what = "leaves its gradient to autograd" if name == AUTOGRAD else f"runs torch's {name}"
            raise Unusable(f"{subject.name} {what}. That earns nothing here.", "borrowed-work")


def backpropagate(
    code: "Code",
    subject: Subject,
    forward: "Returned",
    douts: Sequence[Array],
    names: Sequence[str],
    parameters: Sequence[str] = (),
) -> dict[str, Array]:
    """The gradients of a call's tracked arguments, and then of its module's parameters."""
    reply = code.ask_graph(subject, forward, "backward", list(douts), list(parameters))
    if not (is_sequence(reply, 2) and is_sequence(found := reply[0], len(names))):
        raise Failed(f"{subject.name} has no gradient for each of {', '.join(names)}.")
    code.habits[subject.name, "own backward"] = reply[1] is True
    return {name: numbers(item, name) for name, item in zip(names, found, strict=True)}


def graph_mistakes(t: "Trial", gradients: "Probe", name: str) -> list[str]:
    """For a wrong gradient behind right outputs. Autograd errs only where it is cut off."""
    if t.code.habits.get((gradients.subject.name, "own backward"), True):
        return []
    yours, expected = t.readings(gradients).arrays()[name], t.key.expected(gradients, t.seed)[name]
    is_far = len(yours) == len(expected) and FAR < max(error_ratios(yours, expected)) < math.inf
    return ["detached-step"] if is_far else []
