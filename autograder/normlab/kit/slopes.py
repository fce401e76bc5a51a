"""Numerical gradients: does a claimed gradient agree with the slope of the student's own code?"""

from collections.abc import Callable, Iterable

import numpy as np

from .compare import describe
from .draw import Draw

Array = np.ndarray
Point = dict[str, Array]

DIRECTIONS = 3
TOLERANCE = 1e-6  # relative to the size of the gradient
NOISE = 1e-14  # of one evaluation, relative to its value


def weighted(outs: Iterable[Array], douts: Iterable[Array]) -> float:
    """The number whose gradient a backward pass should return."""
    pairs = zip(outs, douts, strict=False)
    return sum(float(np.sum(out * d)) if out.shape == np.shape(d) else np.nan for out, d in pairs)


def slope_fault(
    f: Callable[[Point], float], name: str, value: Array, label: str, claimed: Array, draw: Draw
) -> str | None:
    """How the claimed gradient of one array is not the slope of f. Zeros earn nothing."""
    value = np.asarray(value)
    if claimed.ndim <= 1 and claimed.size == value.size:  # it had spare axes
        claimed = claimed.reshape(value.shape)
    step = 1e-5 * (float(np.abs(value).max()) or 1)
    evidence = disagreement(f, {name: value}, {label: claimed}, step, draw)
    return evidence or (None if claimed.any() else f"{label} is all zeros.")


def disagreement(
    f: Callable[[Point], float], point: Point, claimed: Point, step: float, draw: Draw
) -> str | None:
    """Compare along a few random directions, and go entry by entry only to explain a failure.

    Args:
        f: a number that depends on the arrays in point.
        claimed: the gradient for each of those arrays, in the same order, by its label.
    """
    pairs = list(zip(point, claimed, strict=True))
    for name, label in pairs:
        if claimed[label].shape != point[name].shape:
            return describe(label, claimed[label], point[name])

    def slope(direction: Point) -> tuple[float, float]:
        """The central difference, and how much of it may be rounding."""
        above, below = (
            f(point | {name: point[name] + h * v for name, v in direction.items()})
            for h in (step, -step)
        )
        return (above - below) / (2 * step), NOISE * (abs(above) + 1) / step

    def agrees(chosen: list[tuple[str, str]]) -> bool:
        size = np.sqrt(sum((claimed[label] ** 2).sum() for _, label in chosen))
        for _ in range(DIRECTIONS):
            direction = {name: draw.uniform(point[name].shape) for name, _ in chosen}
            predicted = sum((claimed[label] * direction[name]).sum() for name, label in chosen)
            measured, noise = slope(direction)
            if not abs(measured - predicted) <= TOLERANCE * size + noise < np.inf:
                return False
        return True

    if agrees(pairs):
        return None
    # The gradient nearest the loss that is wrong is where the trouble starts.
    name, label = next((pair for pair in reversed(pairs) if not agrees([pair])), pairs[0])
    units = np.eye(point[name].size).reshape(-1, *point[name].shape)
    if len(units) > 64:
        return f"{label} disagrees with the slope that your own forward pass has."
    measured = np.reshape([slope({name: unit})[0] for unit in units], point[name].shape)
    return describe(label, claimed[label], measured, "measured on your forward pass")
