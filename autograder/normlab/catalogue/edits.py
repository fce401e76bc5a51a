"""How a catalogue says what is different from the reference.

An edit names a function, as "name" or "Class.method", and one step of it. A step is a statement,
and is named by what it does:

    "std"              the statement that assigns std, or the loop over it
    "params['b']"      likewise for an item or an attribute
    "relu_forward()"   the statement that calls relu_forward
    "return"           the return that ends the function
    "early return"     any other return

Where that fits several, add something that only one of them reads: "mean from x". A name has to
fit exactly one statement. Join edits with +, to make them together.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import EllipsisType
from typing import Literal, NamedTuple


class StepEdit(NamedTuple):
    """One piece of new code, and the step at which it goes.

    Attributes:
        item: to replace one value of a returned tuple, its index and the length of the tuple.
    """

    function: str
    kind: Literal["value", "before", "after", "instead", "body"]
    step: str
    code: str | Callable[..., object]
    item: tuple[int, int] | None = None


@dataclass(frozen=True)
class Edit:
    """Changes to steps of the reference, which are made together. Join two with +."""

    operations: tuple[StepEdit, ...]

    def __add__(self, other: "Edit") -> "Edit":
        return Edit(self.operations + other.operations)


def step(function: str, steps: Mapping[str, str] | None = None, /, **named: str) -> Edit:
    """Give steps other values. In a value, OLD stands for the one that the reference has.

    Examples:
        step("batchnorm_forward", std="np.sqrt(var) + eps")
        step("FullyConnectedNet.loss", {"grads[name]": "2 * OLD"})
    """
    values = {**(steps or {}), **named}
    return Edit(tuple(StepEdit(function, "value", name, code) for name, code in values.items()))


def returns(function: str, *values: str | EllipsisType) -> Edit:
    """End the function by returning these values. Write ... for one that stays as it is."""
    if len(values) == 1:
        return step(function, {"return": str(values[0])})
    operations = [
        StepEdit(function, "value", "return", value, (index, len(values)))
        for index, value in enumerate(values)
        if isinstance(value, str)
    ]
    return Edit(tuple(operations))


def before(function: str, step: str, *lines: str) -> Edit:
    """Run more statements just before a step."""
    return Edit((StepEdit(function, "before", step, "\n".join(lines)),))


def after(function: str, step: str, *lines: str) -> Edit:
    """Run more statements just after a step."""
    return Edit((StepEdit(function, "after", step, "\n".join(lines)),))


def instead(function: str, step: str, *lines: str) -> Edit:
    """Run other statements in place of a step. With none, leave the step out."""
    return Edit((StepEdit(function, "instead", step, "\n".join(lines) or "pass"),))


def rewrite(function: str, replacement: Callable[..., object]) -> Edit:
    """Give the function the body of another, which has the same arguments.

    The body runs in the reference's file, so it may use what that file defines or imports.
    """
    return Edit((StepEdit(function, "body", "", replacement),))
