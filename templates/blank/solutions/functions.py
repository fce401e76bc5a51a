"""The functions to write."""

import numpy as np


def standardise(x: np.ndarray) -> np.ndarray:
    """Shift and scale each column of x (N, D) to mean 0 and variance 1. Divide by N, not N - 1."""
    # BEGIN SOLUTION
    centred = x - x.mean(axis=0)
    std = np.sqrt(np.mean(centred**2, axis=0))
    return centred / std
    # END SOLUTION
