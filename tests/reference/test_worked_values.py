"""Values that were worked out on paper."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from solutions import layers, variants


def column(*values):
    return np.array(values, dtype=float)[:, None]


def scalars(*values):
    return [np.array([value], dtype=float) for value in values]


def test_forward():
    options = {"mode": "train", "eps": 0}
    out, _ = layers.batchnorm_forward(column(2, 4, 6, 8), *scalars(2, 1), options)
    assert_allclose(out, 1 + column(-6, -2, 2, 6) / np.sqrt(5))
    assert_allclose([options["running_mean"], options["running_var"]], [[0.5], [0.5]])


def test_running_statistics():
    options = {"mode": "train", "running_mean": np.zeros(1), "running_var": np.ones(1)}
    steps = {(2, 3): (0.2, 1.2), (1, 2): (0.28, 1.28), (-1, 4): (0.152, 1.552)}
    for (mean, var), expected in steps.items():
        layers.batchnorm_forward(mean + column(-1, 1) * np.sqrt(var), *scalars(1, 0), options)
        assert_allclose([*options["running_mean"], *options["running_var"]], expected)


@pytest.mark.parametrize("backward", [layers.batchnorm_backward, layers.batchnorm_backward_alt])
def test_three_point_gradient(backward):
    options = {"mode": "train", "eps": 1 / 3}
    out, cache = layers.batchnorm_forward(column(1, 2, 3), *scalars(2, 0.5), options)
    dx, dgamma, dbeta = backward(column(1, 2, 4), cache)
    assert_allclose(out, column(-1.5, 0.5, 2.5))
    assert_allclose(dx, column(-2 / 3, -2 / 3, 4 / 3))
    assert_allclose([*dgamma, *dbeta], [3, 7])


def test_pytorch_convention():
    options = {"mode": "train", "eps": 1 / 3, "momentum": 0.5}

    def run(x, mode):
        options["mode"] = mode
        out, _ = variants.batchnorm_torch_forward(x, *scalars(2, 0.5), options)
        return out, [*options["running_mean"], *options["running_var"]]

    assert_allclose(run(column(1, 2, 3), "train")[1], [1, 1])
    assert_allclose(run(column(2), "test")[0], [[2.2320508]])
    assert_allclose(run(column(2, 4, 6), "train")[1], [2.5, 2.5])


def test_one_example_gives_beta():
    out, _ = layers.batchnorm_forward(column(7), *scalars(2, 0.5), {"mode": "train"})
    assert out == 0.5
