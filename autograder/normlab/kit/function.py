"""A function of arrays, and the checks on what it returns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from ..worker.protocol import Ref
from .check import Check
from .code import Code, Returned
from .draw import Draw
from .inspection import does_arithmetic
from .probe import Probe, Reading, probe
from .subject import Subject
from .trial import Trial
from .values import Array, exact, unpacked
from .verdicts import Blocked, Failed

# One call's arguments, by name and in order. Each kit knows the types of its own.
Arguments = dict[str, Any]
Inputs = Callable[[Draw], Iterable[Arguments]]

NEARLY = 0.3  # how far an output may be from the right one, relative to its size


@dataclass(frozen=True)
class Pass:
    """The result of one call of a Function."""

    arguments: Arguments
    outputs: dict[str, Array]
    returned: Returned
    forms: dict[str, str] = field(default_factory=dict)  # see Reading.form

    @property
    def out(self) -> Array:
        """The first output."""
        return next(iter(self.outputs.values()))

    @property
    def cache(self) -> Ref:
        return self.returned.result.at(len(self.outputs))

    @property
    def changed(self) -> list[str]:
        """The arguments that the call overwrote."""
        return [name for i, name in enumerate(self.arguments) if i in self.returned.changed]


@dataclass(frozen=True, eq=False)
class Function(Subject):
    """A function that returns arrays or, if it has a backward pass, `(*outputs, cache)`.

    With `gradients` and no `backward`, it is a loss that returns `(loss, *gradients)`.

    Attributes:
        inputs: yields the arguments of each call to try, with numbers from the Draw.
        outputs: a name for each array that it returns.
        backward: the name of the function that takes a gradient for each output, and the cache.
        gradients: the arguments whose gradients are returned, in order.
        autograd: whether PyTorch's autograd gives those gradients. The function then returns only
            its outputs, and may be an autograd.Function.
    """

    inputs: Inputs
    _: KW_ONLY
    outputs: Sequence[str] = ("out",)
    backward: str = ""
    gradients: Sequence[str] = ()
    autograd: bool = False

    @property
    def is_loss(self) -> bool:
        """Whether it returns its own gradients."""
        return bool(self.gradients) and not (self.backward or self.autograd)

    @property
    def gradient_names(self) -> list[str]:
        return [f"d{name}" for name in self.gradients]

    @property
    def passed_on(self) -> Sequence[str]:
        """The outputs that later code builds on: all that have a gradient, or else the first."""
        return self.outputs if self.backward or self.autograd else self.outputs[:1]

    def run(self, code: Code, arguments: Arguments, situation: str = "") -> Pass:
        send = "first" if self.backward else "all"
        tracked = [*map([*arguments].index, self.gradients)] if self.autograd else None
        returned = code.call(self, list(arguments.values()), send, situation, tracked)  # type: ignore[arg-type]
        names = [*self.outputs, *(self.gradient_names if self.is_loss else [])]
        items = unpacked(returned.value, [*names, "cache"] if self.backward else names, self.name)
        if all(item is None for item in items[: len(names)]):
            # A stub may fill its cache, but it does no arithmetic.
            has_cache = any(item is not None for item in items)
            if not (has_cache and does_arithmetic(code.submission, self)):
                raise code.unwritten(self, f"{self.name} {situation}".strip() + " returns None")
        outputs, forms = {}, {}
        for name, item in zip(names, items, strict=False):
            outputs[name] = exact(item, f"The {name} of {self.name}")
            forms[name] = "list" if isinstance(item, list | tuple) else np.asarray(item).dtype.str
        return Pass(arguments, outputs, returned, forms)

    def out_shape(self, done: Pass) -> tuple[int, ...]:
        """The shape of the first gradient that the backward pass gets."""
        return done.out.shape

    def douts(self, done: Pass, draw: Draw) -> list[Array]:
        """A random gradient for each output."""
        others = (done.outputs[name].shape for name in self.outputs[1:])
        return [draw.uniform(shape) for shape in (self.out_shape(done), *others)]

    def require_nearly_right(self, t: Trial) -> None:
        """Raise Blocked while the output is far off. Useless code must not pass a corner check."""
        if not is_nearly_right(t, outputs(self, self.inputs), self.passed_on):
            raise self.far_from_right()

    def far_from_right(self) -> Blocked:
        message = f"This can be judged once the output of {self.name} is closer to right."
        return Blocked(message, on=self.name)


def is_wrong(t: Trial, probe: Probe, quantities: Iterable[str]) -> bool:
    """Whether any of these quantities differs from the reference's."""
    return any(t.difference(probe, name) for name in quantities)


def is_nearly_right(t: Trial, probe: Probe, quantities: Iterable[str]) -> bool:
    """Whether each quantity is near the reference's, or is that of a known mistake."""
    for name in quantities:
        if t.difference(probe, name):
            yours, expected = t.readings(probe).arrays()[name], t.key.expected(probe, t.seed)[name]
            if not (all(map(_near, yours, expected)) or t.suspects(probe, name)):
                return False
    return True


def _near(yours: Array, expected: Array) -> bool:
    if yours.shape != expected.shape:
        return False
    return bool(np.linalg.norm(yours - expected) <= NEARLY * np.linalg.norm(expected))


def read_outputs(returned: Returned, names: Sequence[str], method: str) -> Iterator[Reading]:
    """A reading for each array that a method has returned."""
    for name, item in zip(names, unpacked(returned.value, names, method), strict=True):
        yield Reading(name, name, exact(item, f"The {name} of {method}"), returned.tried)


@probe
def outputs(code: Code, draw: Draw, function: Function, inputs: Inputs) -> Iterator[Reading]:
    """What a function returns for each of some inputs."""
    for arguments in inputs(draw):
        done = function.run(code, arguments)
        for name, value in done.outputs.items():
            yield Reading(name, name, value, done.returned.tried, done.forms.get(name, ""))


def values(
    function: Function,
    inputs: Inputs | None = None,
    *,
    name: str = "values",
    title: str = "",
    weight: float = 4,
) -> Check:
    """The claim that a function returns what the reference does.

    Args:
        inputs: others than the function's own, such as edge cases. Give that check its own name.
    """

    def run(t: Trial) -> None:
        t.expect(outputs(function, inputs or function.inputs), *function.outputs)

    title = title or f"{function.name} returns the right values"
    return Check(name, title, function, run, weight, essential=inputs is None)


def inputs_unchanged(function: Function, weight: float = 1) -> Check:
    """The claim that a function does not overwrite its arguments."""

    def run(t: Trial) -> None:
        for arguments in function.inputs(t.draw):
            expect_unchanged(function.run(t.code, arguments).changed, function.name)
        function.require_nearly_right(t)

    title = "it leaves its input arrays as they were"
    return Check("inputs_unchanged", title, function, run, weight)


def expect_unchanged(changed: Sequence[str], function: str) -> None:
    """Fail if the function has overwritten any arguments. `changed` has their names."""
    if changed:
        names = " and ".join(dict.fromkeys(changed))
        raise Failed(f"{function} changed the caller's {names}.", "changes-its-input")
