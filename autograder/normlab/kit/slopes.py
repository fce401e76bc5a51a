"""Numerical gradients: does a claimed gradient agree with the slope of the student's own code?"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from .compare import describe
from .draw import Draw
from .probe import Reading
from .values import Array
from .verdicts import Failed

Point = dict[str, Array]  # values for some of a function's inputs, by name

DIRECTIONS = 3
TOLERANCE = 1e-6  # relative to the size of the gradient
NOISE = 1e-14  # the rounding error of one evaluation, relative to its value
MOST_ENTRIES = 64  # A larger gradient takes too many calls to measure entry by entry.


def slope_fault(
    forward: Callable[[Point], Iterable[Array]],
    douts: Sequence[Array],
    name: str,
    value: Array,
    claim: Reading,
    draw: Draw,
) -> Failed | None:
    """How the gradient of one input differs from the slope of sum(outputs * douts).

    A gradient that is all zeros fails too, since code that ignores the input would agree with it.

    Args:
        forward: returns the outputs, with these values in place of the usual inputs.
        name, value: the input.
        claim: its gradient, as the student's code gave it.
    """

    def total(point: Point) -> float:
        return sum(
            float(np.sum(out * dout)) if out.shape == np.shape(dout) else np.nan
            for out, dout in zip(forward(point), douts, strict=False)
        )

    value, gradient = np.asarray(value), claim.value
    if gradient.ndim <= 1 and gradient.size == value.size:  # Code.vector took its spare axes.
        gradient = gradient.reshape(value.shape)
    step = 1e-5 * (float(np.abs(value).max()) or 1)
    evidence = disagreement(total, {name: value}, {claim.label: gradient}, step, draw)
    if not evidence and not gradient.any():
        evidence = f"{claim.label} is all zeros."
    return Failed(evidence, tried=claim.tried) if evidence else None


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
    # An error spreads backwards, so report the wrong gradient that is nearest the loss.
    name, label = next((pair for pair in reversed(pairs) if not agrees([pair])), pairs[0])
    if point[name].size > MOST_ENTRIES:
        return f"{label} disagrees with the slope that your own forward pass has."
    units = np.eye(point[name].size).reshape(-1, *point[name].shape)
    measured = np.reshape([slope({name: unit})[0] for unit in units], point[name].shape)
    return describe(label, claimed[label], measured, "measured on your forward pass")
