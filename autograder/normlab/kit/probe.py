"""A probe runs code on drawn inputs and records the outputs. It does not judge them.

The same probe runs on a student's code, on the reference and on each catalogued mistake.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

from .code import Code
from .draw import Draw
from .subject import Subject
from .values import Array
from .verdicts import Tried, Verdict

P = ParamSpec("P")
S = TypeVar("S", bound=Subject)


class Reading(NamedTuple):
    """One array. Readings of the same quantity are judged, and diagnosed, together.

    Attributes:
        label: what a message calls it.
        form: how the code gave the value, such as "list" or a dtype, if that was recorded.
    """

    quantity: str
    label: str
    value: Array
    tried: Tried
    form: str = ""


class Readings:
    """All that a probe read, and the verdict that cut it short, if one did.

    Attributes:
        positions: of its requests, in the code's transcript.
    """

    def __init__(self, readings: Iterator[Reading], code: Code) -> None:
        self.by_quantity: dict[str, list[Reading]] = {}
        self.interruption: Verdict | None = None
        start = len(code.transcript.requests)
        try:
            for reading in readings:
                self.by_quantity.setdefault(reading.quantity, []).append(reading)
        except Verdict as verdict:
            self.interruption = verdict.with_traceback(None)
        self.positions = range(start, len(code.transcript.requests))

    def of(self, quantity: str, count: int) -> list[Reading]:
        """The readings of a quantity, of which a finished probe has count."""
        readings = self.by_quantity.get(quantity, [])
        if len(readings) < count:
            raise self.interruption or KeyError(quantity)
        return readings

    def arrays(self) -> dict[str, list[Array]]:
        return {name: [r.value for r in group] for name, group in self.by_quantity.items()}


@dataclass(frozen=True, eq=False)
class Probe:
    """A procedure with its arguments. Equal arguments give the same object.

    Attributes:
        builds_on: for a probe of a backward pass, the probe of the forward pass that it runs first.
    """

    procedure: Callable[..., Iterator[Reading]]
    subject: Subject
    args: tuple[Hashable, ...]
    builds_on: "Probe | None" = None

    @cached_property
    def name(self) -> str:
        """The same in every process. It picks the inputs, and the entry in a handout's key."""
        return "/".join(map(_label, (self.subject, self.procedure, *self.args)))

    @property
    def is_on_own_inputs(self) -> bool:
        """Whether it tries a function on its usual inputs. Costly diagnoses are made only there."""
        return getattr(self.subject.partner, "inputs", None) in self.args

    def after(self, forward: "Probe") -> "Probe":
        return _probe(self.procedure, self.subject, self.args, forward)

    def run(self, code: Code, seed: str) -> Readings:
        return Readings(self.procedure(code, Draw(seed, self.name), self.subject, *self.args), code)


_probe = cache(Probe)


def probe(
    procedure: Callable[Concatenate[Code, Draw, S, P], Iterator[Reading]],
) -> Callable[Concatenate[S, P], Probe]:
    """Turn procedure(code, draw, subject, ...) into a function from the rest to a Probe.

    The rest are passed by position, and may be text, numbers, subjects and functions.
    """

    def bind(subject: S, /, *args: P.args, **kwargs: P.kwargs) -> Probe:
        if kwargs:
            raise TypeError(f"give the arguments of {procedure.__name__} by position")
        return _probe(procedure, subject, args)

    return bind


def _label(argument: object) -> str:
    if isinstance(argument, partial):
        return "-".join(map(_label, (argument.func, *argument.args, *argument.keywords.values())))
    if code := getattr(argument, "__code__", None):
        return f"lambda{code.co_firstlineno}" if code.co_name == "<lambda>" else code.co_name
    return str(getattr(argument, "label", argument))
