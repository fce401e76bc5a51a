"""Layers for sequences: N examples of T steps, with D features, H hidden units and V words."""

from typing import Any

import numpy as np

Array = np.ndarray


def sigmoid(x: Array) -> Array:
    return 0.5 * (1 + np.tanh(x / 2))


def softmax(x: Array) -> Array:
    """Over the last axis."""
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def attention_forward(q: Array, k: Array, v: Array, causal: bool = False) -> tuple[Array, Any]:
    """Return (softmax(q k^T / sqrt(D)) v, cache), for q and k (N, T, D), and v (N, T, any).

    With causal, step t attends only to the steps up to and including t.
    """
    # BEGIN SOLUTION
    scale = 1 / np.sqrt(q.shape[-1])
    scores = q @ k.swapaxes(1, 2) * scale
    if causal:
        scores = np.where(np.tri(q.shape[1], dtype=bool), scores, -np.inf)
    weights = softmax(scores)
    return weights @ v, (q, k, v, weights, scale)
    # END SOLUTION


def attention_backward(dout: Array, cache: Any) -> tuple[Array, ...]:
    """Return (dq, dk, dv)."""
    # BEGIN SOLUTION
    q, k, v, weights, scale = cache
    dweights = dout @ v.swapaxes(1, 2)
    dscores = weights * (dweights - (dweights * weights).sum(axis=-1, keepdims=True))
    dq = dscores @ k * scale
    dk = dscores.swapaxes(1, 2) @ q * scale
    dv = weights.swapaxes(1, 2) @ dout
    return dq, dk, dv
    # END SOLUTION


def multihead_forward(x: Array, w: Array, heads: int) -> tuple[Array, Any]:
    """Self-attention on x (N, T, D), by attention_forward. Return (out (N, T, D), cache).

    The thirds of x @ w (N, T, 3 D) are q, k and v. Each head takes the next D / heads columns of
    each, and the heads' outputs are put side by side.
    """
    # BEGIN SOLUTION
    pieces = np.split(x @ w, 3 * heads, axis=2)
    outs, caches = [], []
    for head in range(heads):
        q, k, v = pieces[head::heads]
        out, cache = attention_forward(q, k, v)
        outs.append(out)
        caches.append(cache)
    return np.concatenate(outs, axis=2), (x, w, caches)
    # END SOLUTION


def multihead_backward(dout: Array, cache: Any) -> tuple[Array, ...]:
    """Return (dx, dw)."""
    # BEGIN SOLUTION
    x, w, caches = cache
    douts = np.split(dout, len(caches), axis=2)
    grads = [attention_backward(douts[head], caches[head]) for head in range(len(caches))]
    dqkv = np.concatenate([grad[i] for i in range(3) for grad in grads], axis=2)
    dx = dqkv @ w.T
    dw = np.einsum("ntd,nte->de", x, dqkv)
    return dx, dw
    # END SOLUTION


def lstm_step_forward(x: Array, h: Array, c: Array, w: Array, b: Array) -> tuple[Array, Array, Any]:
    """One step, for x (N, D) and the state h, c (N, H). Return (next_h, next_c, cache).

    The quarters of [x, h] @ w + b (N, 4 H) give the gates i, f and o by a sigmoid, and g by tanh.
    Then next_c = f c + i g, and next_h = o tanh(next_c).
    """
    # BEGIN SOLUTION
    joined = np.hstack([x, h])
    ai, af, ao, ag = np.split(joined @ w + b, 4, axis=1)
    i, f, o, g = sigmoid(ai), sigmoid(af), sigmoid(ao), np.tanh(ag)
    next_c = f * c + i * g
    squashed = np.tanh(next_c)
    next_h = o * squashed
    return next_h, next_c, (joined, c, w, i, f, o, g, squashed)
    # END SOLUTION


def lstm_step_backward(dnext_h: Array, dnext_c: Array, cache: Any) -> tuple[Array, ...]:
    """Return (dx, dh, dc, dw, db)."""
    # BEGIN SOLUTION
    joined, c, w, i, f, o, g, squashed = cache
    dcell = dnext_c + dnext_h * o * (1 - squashed**2)
    dai = dcell * g * i * (1 - i)
    daf = dcell * c * f * (1 - f)
    dao = dnext_h * squashed * o * (1 - o)
    dag = dcell * i * (1 - g**2)
    da = np.hstack([dai, daf, dao, dag])
    dx, dh = np.split(da @ w.T, [-c.shape[1]], axis=1)
    return dx, dh, dcell * f, joined.T @ da, da.sum(axis=0)
    # END SOLUTION


def lstm_forward(x: Array, h0: Array, w: Array, b: Array) -> tuple[Array, Any]:
    """Run lstm_step_forward along x (N, T, D), from h0 and c = 0. Return (h (N, T, H), cache)."""
    # BEGIN SOLUTION
    h, c = h0, np.zeros_like(h0)
    states, caches = [], []
    for t in range(x.shape[1]):
        h, c, cache = lstm_step_forward(x[:, t], h, c, w, b)
        states.append(h)
        caches.append(cache)
    return np.stack(states, axis=1), caches
    # END SOLUTION


def lstm_backward(dout: Array, cache: Any) -> tuple[Array, ...]:
    """Return (dx, dh0, dw, db)."""
    # BEGIN SOLUTION
    dh, dc = np.zeros_like(dout[:, 0]), np.zeros_like(dout[:, 0])
    dxs, dw, db = [], np.zeros(()), np.zeros(())
    for t in reversed(range(len(cache))):
        dx, dh, dc, step_dw, step_db = lstm_step_backward(dout[:, t] + dh, dc, cache[t])
        dxs.append(dx)
        dw = dw + step_dw
        db = db + step_db
    return np.stack(dxs[::-1], axis=1), dh, dw, db
    # END SOLUTION


def embedding_forward(words: Array, table: Array) -> tuple[Array, Any]:
    """Look up integer words, of any shape, in table (V, D). Return (their rows, cache)."""
    # BEGIN SOLUTION
    out = table[words]
    return out, (words, table.shape)
    # END SOLUTION


def embedding_backward(dout: Array, cache: Any) -> Array:
    """Return dtable."""
    # BEGIN SOLUTION
    words, shape = cache
    chosen = np.eye(shape[0])[words.ravel()]
    return chosen.T @ dout.reshape(-1, shape[1])
    # END SOLUTION


def masked_loss(scores: Array, y: Array, mask: Array) -> tuple[float, Array]:
    """Return (loss, dscores), for scores (N, T, V), the right words y (N, T) and a mask (N, T).

    The loss is the cross-entropy, summed over the steps where mask is True, and divided by N.
    """
    # BEGIN SOLUTION
    probs = softmax(scores)
    right = np.eye(scores.shape[2])[y]
    share = mask[:, :, None] / len(scores)
    loss = -np.sum(share * right * np.log(probs))
    dscores = share * (probs - right)
    return loss, dscores
    # END SOLUTION
