"""Batch norm as most people work it out, through other intermediate values than the reference's.

Each value that these compute is a right one for a student to compute too. So they spell out every
step, and keep apart what the reference merges.
"""

from typing import Any

import numpy as np

from normlab import Array, Style, rewrite

Gradients = tuple[Array, Array, Array]


def forward_by_nodes(x: Array, gamma: Array, beta: Array, bn_param: dict[str, Any]) -> Any:
    """One node of the graph to a line, with a product by 1 / std in place of a division."""
    mode = bn_param["mode"]
    eps = bn_param.get("eps", 1e-5)
    momentum = bn_param.get("momentum", 0.9)
    N, D = x.shape
    running_mean = bn_param.get("running_mean", np.zeros(D, x.dtype))
    running_var = bn_param.get("running_var", np.zeros(D, x.dtype))
    if mode == "train":
        mu = 1 / N * np.sum(x, axis=0)
        xmu = x - mu
        sq = xmu**2
        var = 1 / N * np.sum(sq, axis=0)
        bn_param["running_mean"] = momentum * running_mean + (1 - momentum) * mu
        bn_param["running_var"] = momentum * running_var + (1 - momentum) * var
    elif mode == "test":
        xmu = x - running_mean
        var = running_var
    else:
        raise ValueError(f"unknown mode {mode!r}")
    sqrtvar = np.sqrt(var + eps)
    ivar = 1 / sqrtvar
    xhat = xmu * ivar
    gammax = gamma * xhat
    out = gammax + beta
    cache = (xhat, gamma, xmu, ivar, sqrtvar, var, eps)
    return out, cache


def backward_by_nodes(dout: Array, cache: Any) -> Gradients:
    xhat, gamma, xmu, ivar, sqrtvar, var, eps = cache
    N, D = dout.shape
    dbeta = np.sum(dout, axis=0)
    dgamma = np.sum(dout * xhat, axis=0)
    dxhat = dout * gamma
    divar = np.sum(dxhat * xmu, axis=0)
    dxmu1 = dxhat * ivar
    dsqrtvar = -1 / sqrtvar**2 * divar
    dvar = 0.5 * (1 / np.sqrt(var + eps)) * dsqrtvar
    dsq = 1 / N * np.ones((N, D)) * dvar
    dxmu2 = 2 * xmu * dsq
    dx1 = dxmu1 + dxmu2
    dmu = -np.sum(dx1, axis=0)
    dx2 = 1 / N * np.ones((N, D)) * dmu
    dx = dx1 + dx2
    return dx, dgamma, dbeta


def simplified_by_nodes(dout: Array, cache: Any) -> Gradients:
    xhat, gamma, _, ivar, *_ = cache
    N = dout.shape[0]
    dbeta = np.sum(dout, axis=0)
    dgamma = np.sum(dout * xhat, axis=0)
    dxhat = dout * gamma
    dx = 1 / N * ivar * (N * dxhat - np.sum(dxhat, axis=0) - xhat * np.sum(dxhat * xhat, axis=0))
    return dx, dgamma, dbeta


def forward_by_formulas(x: Array, gamma: Array, beta: Array, bn_param: dict[str, Any]) -> Any:
    """The formulas of the paper, with powers of var + eps. The cache holds x itself."""
    mode = bn_param["mode"]
    eps = bn_param.get("eps", 1e-5)
    momentum = bn_param.get("momentum", 0.9)
    N, D = x.shape
    running_mean = bn_param.get("running_mean", np.zeros(D, x.dtype))
    running_var = bn_param.get("running_var", np.zeros(D, x.dtype))
    if mode == "train":
        mean = np.sum(x, axis=0) / N
        var = np.sum((x - mean) ** 2, axis=0) / N
        bn_param["running_mean"] = running_mean + (1 - momentum) * (mean - running_mean)
        bn_param["running_var"] = running_var + (1 - momentum) * (var - running_var)
    elif mode == "test":
        mean = running_mean
        var = running_var
    else:
        raise ValueError(f"unknown mode {mode!r}")
    x_hat = (x - mean) * (var + eps) ** -0.5
    out = gamma * x_hat + beta
    cache = (x, x_hat, mean, var, gamma, eps)
    return out, cache


def backward_by_formulas(dout: Array, cache: Any) -> Gradients:
    x, x_hat, mean, var, gamma, eps = cache
    N = x.shape[0]
    dx_hat = dout * gamma
    dvar = np.sum(dx_hat * (x - mean) * -0.5 * (var + eps) ** -1.5, axis=0)
    dmean_direct = np.sum(dx_hat * (-1 / np.sqrt(var + eps)), axis=0)
    dmean_through_var = dvar * np.sum(-2 * (x - mean), axis=0) / N
    dmean = dmean_direct + dmean_through_var
    dx_direct = dx_hat / np.sqrt(var + eps)
    dvar_dx = 2 * (x - mean) / N
    dx = dx_direct + dvar * dvar_dx + dmean / N
    dgamma = np.sum(dout * x_hat, axis=0)
    dbeta = np.sum(dout, axis=0)
    return dx, dgamma, dbeta


def simplified_by_formulas(dout: Array, cache: Any) -> Gradients:
    x, x_hat, mean, var, gamma, eps = cache
    N = x.shape[0]
    dgamma = np.sum(dout * x_hat, axis=0)
    dbeta = np.sum(dout, axis=0)
    through_var = (x - mean) / (var + eps) * np.sum(dout * (x - mean), axis=0)
    dx = gamma * (var + eps) ** -0.5 / N * (N * dout - dbeta - through_var)
    return dx, dgamma, dbeta


ALTERNATIVES = [
    Style(
        "node-by-node",
        "batch norm takes one node of its graph at a time",
        rewrite("batchnorm_forward", forward_by_nodes)
        + rewrite("batchnorm_backward", backward_by_nodes)
        + rewrite("batchnorm_backward_alt", simplified_by_nodes),
    ),
    Style(
        "paper-formulas",
        "batch norm follows the formulas of its paper",
        rewrite("batchnorm_forward", forward_by_formulas)
        + rewrite("batchnorm_backward", backward_by_formulas)
        + rewrite("batchnorm_backward_alt", simplified_by_formulas),
    ),
]
