"""The classic checks of this assignment, as a user of another grader would write them.

Each peer runs these same functions, on the package `assignment` in its working folder.
"""

from collections.abc import Callable

import numpy as np

from assignment.fc_net import FullyConnectedNet
from assignment.layers import batchnorm_backward, batchnorm_forward

Array = np.ndarray


def slopes(f: Callable[[], float], x: Array, step: float = 1e-5) -> Array:
    result = np.zeros_like(x)
    for index in np.ndindex(x.shape):
        old = x[index]
        x[index] = old + step
        above = f()
        x[index] = old - step
        result[index] = (above - f()) / (2 * step)
        x[index] = old
    return result


def batch() -> tuple[Array, Array, Array]:
    np.random.seed(231)
    return 5 * np.random.randn(4, 5) + 12, np.random.randn(5), np.random.randn(5)


def forward() -> None:
    x, gamma, beta = batch()
    out, _ = batchnorm_forward(x, gamma, beta, {"mode": "train"})
    assert np.allclose(out.mean(axis=0), beta) and np.allclose(out.std(axis=0), abs(gamma))


def running_statistics() -> None:
    x, gamma, beta = batch()
    options: dict = {"mode": "train"}
    batchnorm_forward(x, gamma, beta, options)
    assert np.allclose(options["running_mean"], 0.1 * x.mean(axis=0))
    assert np.allclose(options["running_var"], 0.1 * x.var(axis=0))


def evaluation() -> None:
    x, gamma, beta = batch()
    options = {"mode": "test", "running_mean": np.ones(5), "running_var": np.full(5, 4.0)}
    assert np.allclose(batchnorm_forward(x, gamma, beta, options)[0], gamma * (x - 1) / 2 + beta)


def layer_gradients() -> None:
    inputs, dout = batch(), np.random.randn(4, 5)
    claimed = batchnorm_backward(dout, batchnorm_forward(*inputs, {"mode": "train"})[1])

    def total() -> float:
        return (batchnorm_forward(*inputs, {"mode": "train"})[0] * dout).sum()

    for gradient, array in zip(claimed, inputs, strict=True):
        assert np.allclose(gradient, slopes(total, array), atol=1e-7)


def network_gradients(reg: float = 0) -> None:
    np.random.seed(231)
    x, y = np.random.randn(2, 15), np.random.randint(10, size=2)
    model = FullyConnectedNet(
        [20, 30], 15, 10, normalization="batchnorm", reg=reg, weight_scale=5e-2, dtype=np.float64
    )
    grads = model.loss(x, y)[1]
    # All are measured before any is judged, as in the notebook that prints them.
    measured = {k: slopes(lambda: model.loss(x, y)[0], v) for k, v in model.params.items()}
    assert all(np.allclose(grads[k], measured[k], rtol=1e-3, atol=1e-6) for k in measured)


def regularised_network_gradients() -> None:
    network_gradients(reg=3.14)
