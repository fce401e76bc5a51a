"""Given code: the layers around the ones you write.

They set the pattern. A forward pass returns (out, cache), and its backward pass takes the
gradient at the output together with that cache.
"""

from typing import Any

import numpy as np

Array = np.ndarray


def affine_forward(x: Array, w: Array, b: Array) -> tuple[Array, Any]:
    """Flatten each of the N examples in x to D numbers, and apply w (D, M) and b (M,)."""
    return x.reshape(len(x), -1) @ w + b, (x, w)


def affine_backward(dout: Array, cache: Any) -> tuple[Array, Array, Array]:
    """Return dx, dw and db, shaped like x, w and b."""
    x, w = cache
    dx = (dout @ w.T).reshape(x.shape)
    dw = x.reshape(len(x), -1).T @ dout
    return dx, dw, dout.sum(axis=0)


def relu_forward(x: Array) -> tuple[Array, Any]:
    """Replace the negative entries of x by zero."""
    return np.maximum(x, 0), x


def relu_backward(dout: Array, cache: Any) -> Array:
    """Pass the gradient on where the input was positive."""
    return dout * (cache > 0)


def softmax_loss(x: Array, y: Array) -> tuple[float, Array]:
    """Return the mean cross-entropy of scores x (N, C) for labels y (N,), and its gradient."""
    shifted = x - x.max(axis=1, keepdims=True)  # so that exp cannot overflow
    log_probs = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    rows = np.arange(len(x))
    dx = np.exp(log_probs)
    dx[rows, y] -= 1
    return -float(log_probs[rows, y].sum()) / len(x), dx / len(x)
