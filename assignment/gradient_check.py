"""Given code: measure a gradient by nudging the input, to compare with a backward pass."""

from collections.abc import Callable

import numpy as np

Array = np.ndarray


def numeric_gradient(
    f: Callable[[Array], Array | float], x: Array, dout: Array | float = 1.0, step: float = 1e-6
) -> Array:
    """Return what a backward pass should: the slope of sum(f(x) * dout) in each entry of x.

    Each entry is nudged both ways in place and then put back, so x may be one of a network's
    parameters, with an f that ignores its argument. That is two calls for each entry: keep x
    small. f must be repeatable, so give dropout a seed.

    Args:
        f: returns an array shaped like dout, or a number.
        x: float64, since in float32 rounding swamps so small a step.
        dout: the gradient at f's output.
        step: the size of the nudge.
    """
    if x.dtype != np.float64:
        raise TypeError(f"a gradient check needs float64, not {x.dtype}")
    slope = np.zeros_like(x)
    for index in np.ndindex(x.shape):
        original = x[index]
        try:
            x[index] = original + step
            above = np.sum(f(x) * dout)
            x[index] = original - step
            below = np.sum(f(x) * dout)
        finally:
            x[index] = original
        slope[index] = (above - below) / (2 * step)
    return slope


def gradient_error(yours: Array, measured: Array, floor: float = 1e-2) -> float:
    """The largest difference, relative to the largest measured entry. Expect under 1e-6.

    Some gradients are truly zero, and measuring them gives only rounding noise. So a gradient
    smaller than `floor` counts as being of that size.
    """
    if yours.shape != measured.shape:
        raise ValueError(f"the gradient has shape {yours.shape}, and should have {measured.shape}")
    return float(abs(yours - measured).max() / max(abs(measured).max(), floor))
