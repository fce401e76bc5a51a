"""Validate what student code returns, and describe a value briefly for a message."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TypeGuard

import numpy as np

from ..worker.protocol import DEFER, Error
from .verdicts import Crashed, Failed

Array = np.ndarray


def numbers(value: object, name: str) -> Array:
    """The value as an array of floats."""
    if isinstance(value, str) and DEFER in value:  # the placeholder of a deferred crash
        raise Crashed(Error(["RuntimeError"], value, []), f"{name} comes from a crash.")
    try:
        array = np.asarray(value)
        if array.dtype.kind in "biuf" and array.size:
            return array.astype(float, copy=False)
    except ValueError:  # ragged lists
        pass
    raise Failed(f"{name} should be an array of real numbers, but is {kind_of(value)}.")


def exact(value: object, name: str) -> Array:
    """The value as an array of floats or else of integers, which are compared exactly."""
    floats, array = numbers(value, name), np.asarray(value)
    return floats if array.dtype.kind == "f" else array.astype(np.int64)


def unpacked(value: object, names: Sequence[str], function: str) -> list[object]:
    """A function's result as a list with an item for each name. One name is the whole result."""
    items = [value] if len(names) == 1 else value
    if not is_sequence(items, len(names)):
        wanted = ", ".join(names)
        raise Failed(f"{function} should return ({wanted}), but returned {kind_of(value)}.")
    return items


def entries(value: object) -> dict[str, object]:
    """The value if it is a dict, and else an empty dict."""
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
    if isinstance(value, str):  # An object that the worker cannot send arrives as "<its type>".
        return value[:60].strip("<>")
    return "None" if value is None else type(value).__name__
