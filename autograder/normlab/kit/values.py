"""Vet what student code returns, and put values into few words."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TypeGuard

import numpy as np

from ..worker.protocol import DEFER, Error
from .verdicts import Crashed, Failed

Array = np.ndarray


def numbers(value: object, name: str) -> Array:
    """The value as an array of floats."""
    if isinstance(value, str) and DEFER in value:  # so that the judge sees what was needed
        raise Crashed(Error(["RuntimeError"], value, []), f"{name} comes from a crash.")
    try:
        array = np.asarray(value)
        if array.dtype.kind in "biuf" and array.size:
            return array.astype(float, copy=False)
    except ValueError:  # ragged lists
        pass
    raise Failed(f"{name} should be an array of real numbers, but is {kind_of(value)}.")


def exact(value: object, name: str) -> Array:
    """The same, but integers and booleans become integers, which are compared exactly."""
    floats, array = numbers(value, name), np.asarray(value)
    return floats if array.dtype.kind == "f" else array.astype(np.int64)


def unpacked(value: object, names: Sequence[str], function: str) -> list[object]:
    """An item for each name. One name stands for the whole value."""
    items = [value] if len(names) == 1 else value
    if not is_sequence(items, len(names)):
        wanted = ", ".join(names)
        raise Failed(f"{function} should return ({wanted}), but returned {kind_of(value)}.")
    return items


def entries(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def is_sequence(value: object, length: int) -> TypeGuard[list[object]]:
    return isinstance(value, list | tuple) and len(value) == length


def listed(names: Iterable[object]) -> str:
    """Some of a student's keys, short enough to quote."""
    return ", ".join(repr(name)[:30] for name in islice(names, 24)) or "nothing"


def kind_of(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"{'one' if value.size else 'an empty'} array of shape {value.shape}"
    if isinstance(value, list | tuple):
        return f"{len(value)} values"
    if isinstance(value, str):  # what cannot cross from the worker comes as its type's name
        return value[:60].strip("<>")
    return "None" if value is None else type(value).__name__
