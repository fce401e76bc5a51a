"""When two arrays count as equal, and how to put a difference into words."""

import itertools
import math
from functools import lru_cache

import numpy as np

Array = np.ndarray
Fingerprint = list[list[float]]

# Relative to the largest expected entry: above what float32 arithmetic does, and well below an
# error of 0.1%. docs/accuracy.md has the gap in which it lies.
TOLERANCE = 1e-4
# Naming a mistake takes a closer match than passing does.
MATCH = 1e-5
# As a share of the tolerance: the most that rounding does in float64.
EXACT = 1e-8
# For arrays that should be zero, such as the gradient of a bias that feeds batch norm.
FLOOR = 1e-11
# Among readings of one quantity, such an array is allowed this share of the largest's tolerance.
ZERO_SHARE = 0.1


def is_whole(expected: Array) -> bool:
    """Integers, such as indices and counts, have no rounding to allow for."""
    return expected.dtype.kind == "i"


def allowance(expected: Array) -> float:
    if is_whole(expected):
        return 0
    return TOLERANCE * float(np.abs(expected).max()) + FLOOR


def close(yours: Array, expected: Array) -> bool:
    if yours.shape != expected.shape:
        return False
    return bool(np.abs(yours - expected).max() <= allowance(expected))


def same(one: Array, other: Array) -> bool:
    """Whether two results of the same code are equal. Unlike close, it is never so by chance."""
    if one.shape != other.shape:
        return False
    return bool(np.abs(one - other).max() <= 1e-10 * np.abs(other).max() + FLOOR)


def error_ratios(yours: list[Array], expected: list[Array]) -> list[float]:
    """For each reading of one quantity, its worst error as a multiple of what is allowed.

    A reading that should be zero is allowed the rounding of the others, which it is made from.
    """
    # All in one array, since there can be dozens of small ones.
    pairs = zip(yours, expected, strict=True)
    mine = [a if a.shape == b.shape else np.full(b.shape, np.inf) for a, b in pairs]
    right = np.concatenate(expected, axis=None)
    starts = [0, *itertools.accumulate(array.size for array in expected[:-1])]
    errors = np.maximum.reduceat(np.abs(np.concatenate(mine, axis=None) - right), starts).tolist()
    sizes = np.maximum.reduceat(np.abs(right), starts).tolist()
    largest, ratios = max(sizes), []
    for one, other, error, size in zip(mine, expected, errors, sizes, strict=True):
        scale = size if size > largest * 1e-9 else largest * ZERO_SHARE
        if is_whole(other):
            ratios.append(0.0 if np.array_equal(one, other) else math.inf)
        else:
            ratios.append(math.inf if math.isnan(error) else error / (TOLERANCE * scale + FLOOR))
    return ratios


def fingerprint(arrays: list[Array]) -> Fingerprint:
    """Four numbers for each array: enough to recognise it by, and too few to rebuild it from."""
    rows = []
    for array in arrays:
        flat = array.ravel().astype(float, copy=False)
        form = sum(side * 100**axis for axis, side in enumerate(array.shape[:6]))
        if not math.isfinite(flat @ flat):
            finite = np.isfinite(flat)
            flat, form = np.where(finite, flat, 0), -form - int(finite.sum()) * 100**6
        rows.append([form, math.sqrt(flat @ flat), *(_weights(flat.size) @ flat).tolist()])
    return rows


def same_fingerprint(yours: Fingerprint, known: Fingerprint | None) -> bool:
    if known is None or len(yours) != len(known):
        return False
    for (form, *mine), (known_form, *theirs) in zip(yours, known, strict=True):
        slack = MATCH * theirs[0] + 10 * FLOOR
        if form != known_form or not all(
            abs(a - b) <= slack for a, b in zip(mine, theirs, strict=True)
        ):
            return False
    return True


@lru_cache(maxsize=256)
def _weights(size: int) -> Array:
    steps = np.arange(1.0, size + 1)
    return np.array([np.sin(steps**1.5), np.cos(steps**1.5)])


def describe(label: str, yours: Array, expected: Array, word: str = "expected") -> str:
    """What differs, and any pattern in the difference. It says what is there, and not why."""
    if yours.shape != expected.shape:
        flipped = yours.ndim == 2 and close(yours.T, expected)
        ending = " It is the transpose of the right array." if flipped else ""
        right = (
            f"be a vector of {expected.size}" if expected.ndim == 1 else f"have {expected.shape}"
        )
        return f"{label} has shape {yours.shape}, but should {right}.{ending}"

    broken = ~np.isfinite(yours)
    error = np.abs(yours - expected)
    wrong = broken | (error > allowance(expected))
    worst = np.unravel_index(np.argmax(broken if broken.any() else error), yours.shape)
    entry = f"{label}{list(map(int, worst))}" if yours.ndim else label
    digits = 6 if error[worst] > 1e-4 * abs(expected[worst]) else 9
    digits = 17 if is_whole(expected) else digits
    values = f"yours {yours[worst]:.{digits}g}, {word} {expected[worst]:.{digits}g}"
    if not yours.ndim:
        return f"{label}: {values}."
    if broken.any():
        return f"{broken.sum()} of {yours.size} entries are not finite. First is {entry}: {values}."
    pattern = "" if is_whole(expected) else _pattern(yours, expected, wrong)
    return f"{wrong.sum()} of {yours.size} entries differ. Worst is {entry}: {values}.{pattern}"


def _pattern(yours: Array, expected: Array, wrong: Array) -> str:
    if not yours.any():
        return " Yours is all zeros."
    if close(-yours, expected):
        return " Only the sign is wrong."
    if close(yours.T, expected):
        return " Yours is the transpose."
    if wrong.sum() == 1 or np.abs(expected).max() < FLOOR:
        return ""
    factor = (yours * expected).sum() / (expected**2).sum()
    if close(yours, factor * expected):
        return f" Every entry is {factor:.6g} times what it should be."
    if close(yours - (shift := (yours - expected).mean()), expected):
        return f" Every entry is off by the same {shift:.6g}."
    if close(np.sort(yours, axis=None), np.sort(expected, axis=None)):
        return " The values are right, but in the wrong places."
    if yours.ndim < 2:
        return ""
    names = ("row", "column") if yours.ndim == 2 else ("example", "channel")
    for axis, name in enumerate(names):
        others = tuple(i for i in range(yours.ndim) if i != axis)
        affected = np.flatnonzero(wrong.any(axis=others))
        if len(affected) == 1 < yours.shape[axis]:
            return f" Only {name} {affected[0]} is wrong."
        if yours.size < 3 * yours.shape[axis]:
            continue
        fit = (yours * expected).sum(others, keepdims=True) / (expected**2).sum(
            others, keepdims=True
        )
        if close(yours, fit * expected):
            return f" Each {name} is off by a factor of its own."
        if close(yours - (yours - expected).mean(others, keepdims=True), expected):
            return f" Each {name} is off by an amount of its own."
    return ""
