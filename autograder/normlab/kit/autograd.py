"""The mistakes that show in PyTorch's own errors, and in the functions of torch that code runs."""

import re

from ..worker.protocol import AUTOGRAD
from .subject import Subject
from .verdicts import Borrowed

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
            raise Borrowed(f"{subject.name} {what}. That earns nothing here.", "borrowed-work")
