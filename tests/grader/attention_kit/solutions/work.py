import numpy as np


def attention_forward(q, k, v):
    """Return (softmax(q k^T / sqrt(D)) v, cache), even where the scores are huge."""
    # BEGIN SOLUTION
    scale = 1 / np.sqrt(q.shape[1])
    scores = q @ k.T * scale
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    weights = weights / weights.sum(axis=1, keepdims=True)
    out = weights @ v
    cache = q, k, v, weights, scale
    return out, cache
    # END SOLUTION


def attention_backward(dout, cache):
    """Return (dq, dk, dv)."""
    # BEGIN SOLUTION
    q, k, v, weights, scale = cache
    dv = weights.T @ dout
    dweights = dout @ v.T
    dscores = weights * (dweights - (dweights * weights).sum(axis=1, keepdims=True))
    dq = dscores @ k * scale
    dk = dscores.T @ q * scale
    return dq, dk, dv
    # END SOLUTION


def multihead_forward(x, w, heads):
    """Let each head attend to its own columns of x, then multiply by w. Return (out, cache)."""
    # BEGIN SOLUTION
    results = [attention_forward(each, each, each) for each in np.split(x, heads, axis=1)]
    joined = np.hstack([result[0] for result in results])
    out = joined @ w
    cache = joined, w, [result[1] for result in results]
    return out, cache
    # END SOLUTION


def multihead_backward(dout, cache):
    """Return (dx, dw)."""
    # BEGIN SOLUTION
    joined, w, caches = cache
    dw = joined.T @ dout
    pieces = np.split(dout @ w.T, len(caches), axis=1)
    dx = np.hstack([sum(attention_backward(pieces[i], caches[i])) for i in range(len(caches))])
    return dx, dw
    # END SOLUTION


def clip(g, limit):
    """Return g, shortened to the length `limit` if it is longer."""
    # BEGIN SOLUTION
    length = np.sqrt((g**2).sum())
    factor = min(1, limit / length)
    return g * factor
    # END SOLUTION


def clipped_momentum(w, dw, config=None):
    """Step by a velocity that keeps 0.9 of itself and loses rate * clip(dw, limit).

    config holds rate (default 0.1), limit (default 2) and velocity. Return (next_w, config).
    """
    # BEGIN SOLUTION
    config = {"rate": 0.1, "limit": 2, "velocity": 0, **(config or {})}
    step = config["rate"] * clip(dw, config["limit"])
    config["velocity"] = 0.9 * config["velocity"] - step
    return w + config["velocity"], config
    # END SOLUTION


def pool(x, mask):
    """Return the root mean square of each column, over the rows that a mask keeps, or over all."""
    # BEGIN SOLUTION
    squares = x**2
    if mask is None:
        mean = squares.sum(axis=0) / len(x)
    else:
        kept = squares * mask[:, None]
        mean = kept.sum(axis=0) / mask.sum()
    return np.sqrt(mean)
    # END SOLUTION
