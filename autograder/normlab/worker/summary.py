"""Six numbers that recognise an array, and are too few to rebuild it from."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from .arrays import entries

Number = np.ndarray | np.number | float

MAX_LEAVES = 200
CHANGED = "/changed"  # the leaf that counts the arguments which a call overwrote
RAISED = "/raised "  # with the name of an exception: the one leaf of a call that should raise it
KEYS = "/"  # the leaf that counts the entries of a dict that was asked for


class Summary(NamedTuple):
    """The three moments stay the same when an array is reshaped, transposed or broadcast.

    Attributes:
        form: stands for the shape, without its axes of length one.
        order: a projection, which changes when entries change places.
    """

    size: float
    form: float
    magnitude: float
    rms: float
    skew: float
    order: float


ABSENT = Summary(0, 0, 0, 0, 0, 0)


def is_number(value: object) -> bool:
    """Whether this is a float or an array of real numbers. A lone integer is a size or an index."""
    if isinstance(value := entries(value), np.ndarray):
        return value.dtype.kind in "biuf"
    return isinstance(value, float | np.floating)


def is_integer(value: object) -> bool:
    return type(value) is int or isinstance(value, np.integer)


def summarise(value: Number) -> Summary:
    array = np.asarray(entries(value), float)
    flat, size, form = array.ravel(), array.size, 0
    if not size:
        return ABSENT
    for side in array.shape:
        if side > 1:
            form = (form * 131 + side) % 1_000_003
    rms = math.sqrt(flat.dot(flat) / size)
    if rms == math.inf and 0 < np.isneginf(flat).sum() < size:
        return summarise(np.where(np.isneginf(array), -1.0, array))  # as in masked scores
    if not math.isfinite(rms):  # The other moments would only warn.
        return Summary(size, form, rms, rms, math.nan, math.nan)
    magnitudes = np.abs(flat)
    skew = float(flat.dot(magnitudes)) / size / rms if rms else 0.0
    order = float(flat.dot(direction(size)))
    return Summary(size, form, float(magnitudes.sum()) / size, rms, skew, order)


@lru_cache(maxsize=256)
def direction(size: int) -> np.ndarray:
    """A fixed vector of about unit length, with no pattern that an array is likely to share."""
    return np.cos(np.arange(1.0, size + 1) ** 1.5) / math.sqrt(size)


def leaves(reply: object) -> dict[str, Number]:
    """The numbers in a reply, each under the way to it, such as "/value/1/W2"."""
    return dict(islice(_leaves(reply, "" if isinstance(reply, dict) else "/value"), MAX_LEAVES))


def _leaves(value: object, path: str) -> Iterator[tuple[str, Number]]:
    if isinstance(value, np.ndarray | np.number | float | int):
        if is_number(value) or isinstance(value, int | np.integer):
            yield path, value
    elif path == CHANGED and isinstance(value, list):
        yield path, len(value)
    elif path.count("/") < 4 and isinstance(value, dict | list | tuple):
        if not path and isinstance(value, dict) and "changed" not in value:
            yield KEYS, len(value)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{path}/{key}")
