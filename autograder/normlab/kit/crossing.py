"""Make sure that an argument reaches a student's code as it reaches the reference.

The reference runs in the judge's process, where any object can be passed. A worker gets only what
a message can hold.
"""

from typing import Any, NamedTuple

import numpy as np

from ..worker.protocol import Ref, Rng, Step
from ..worker.wire import CODES

DEPTH = 3  # to which the parts of a result are followed
SCALARS = (int, float, np.integer, np.floating, np.bool_, type(None))


class Origin(NamedTuple):
    """Where a part of a result is in the worker, and the items with which it came."""

    value: object
    ref: Ref
    items: list[tuple[Step, object]]


class Crossing:
    """A result that is passed back, such as a cache, is replaced by a Ref to the original."""

    def __init__(self) -> None:
        self._origins: dict[int, Origin] = {}

    def received(self, value: object, ref: Ref, depth: int = DEPTH) -> None:
        if isinstance(value, (np.ndarray, *SCALARS)) or not depth:
            return
        if isinstance(value, str) and not value.startswith("<"):  # it is no object's type name
            return
        self._origins[id(value)] = origin = Origin(value, ref, _items(value))
        for step, item in origin.items:
            self.received(item, ref.at(step), depth - 1)

    def argument(self, value: Any) -> Any:
        """What to send. A value that cannot cross is a TypeError, which is the kit's fault."""
        if type(value) is np.ndarray and value.dtype in CODES:
            return value
        if id(value) in self._origins and self._is_as_received(value):
            return self._origins[id(value)].ref
        if isinstance(value, (*SCALARS, str, Ref, Rng)):
            return value
        if type(value) is dict:
            return {self.argument(key): self.argument(item) for key, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(self.argument, value))
        if isinstance(value, type) and np.dtype(value) in CODES:
            return value
        kind = f"{value.dtype} array" if type(value) is np.ndarray else type(value).__name__
        raise TypeError(
            f"a {kind} cannot be sent to a student's code. Pass real arrays, numbers, text, lists,"
            " tuples, dicts, draw.generator(), or what that code has returned in this check."
        )

    def _is_as_received(self, value: object) -> bool:
        if not (origin := self._origins.get(id(value))):
            return True
        items = _items(value)
        return len(items) == len(origin.items) and all(
            step == old_step and item is old and self._is_as_received(item)
            for (step, item), (old_step, old) in zip(items, origin.items, strict=True)
        )


def _items(value: object) -> list[tuple[Step, object]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list | tuple) else []
