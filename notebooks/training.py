"""One training run of your network.

The seed fixes the initial weights, the order of the batches and the dropout masks, so two runs
with one seed differ only in their settings.
"""

import copy
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal
from unittest.mock import patch

import numpy as np

from assignment.blocks import relu_backward, relu_forward
from assignment.optim import SGD
from assignment.solver import History, Solver
from data.datasets import Splits

from .student import Code, inputs_to

Array = np.ndarray


@dataclass(frozen=True)
class Setup:
    """A network, and how to train it with plain SGD.

    Attributes:
        depth: the number of hidden layers.
        weight_scale: the std of the initial weights. "he" is sqrt(2 / inputs) in each layer.
        momentum: of the running statistics.
        relu_first: whether batch norm comes after the ReLU, not before it.
    """

    normalization: str | None = None
    depth: int = 3
    width: int = 64
    weight_scale: float | Literal["he"] = "he"
    keep: float = 1
    momentum: float = 0.9
    relu_first: bool = False
    learning_rate: float = 0.05
    batch_size: int = 64
    epochs: int = 3

    def __post_init__(self) -> None:
        if isinstance(self.weight_scale, str) and self.weight_scale != "he":
            raise ValueError(f'weight_scale must be a number or "he", not {self.weight_scale!r}')
        if self.relu_first and self.normalization != "batchnorm":
            raise ValueError('relu_first needs normalization="batchnorm"')
        if not 0 <= self.momentum <= 1:
            raise ValueError(f"momentum must be from 0 to 1, not {self.momentum}")
        if min(self.depth, self.width) < 1:
            raise ValueError("depth and width must be at least 1")
        if not 0 < self.keep <= 1:
            raise ValueError(f"keep is a probability above 0, not {self.keep}")


def build(mine: Code, setup: Setup, data: Splits, seed: int) -> Any:
    """An untrained FullyConnectedNet. Its weights are drawn again here, from the seed."""
    net = mine.fc_net.FullyConnectedNet(
        [setup.width] * setup.depth,
        input_dim=data.train[0].shape[1],
        dropout_keep_ratio=setup.keep,
        normalization=setup.normalization,
    )
    rng = np.random.default_rng(seed)
    for layer in range(1, setup.depth + 2):
        weights = net.params[f"W{layer}"]
        std = (2 / len(weights)) ** 0.5 if setup.weight_scale == "he" else setup.weight_scale
        weights[...] = rng.normal(0, std, weights.shape)
    for bn_param in net.bn_params:
        bn_param["momentum"] = setup.momentum
    _require_layers(mine, setup, net, data)
    return net


def train(
    mine: Code,
    setup: Setup,
    data: Splits,
    seed: int,
    observe: Callable[[Any, int], None] = lambda net, steps: None,
) -> tuple[Any, History]:
    """Build and train a network. `observe` sees it at the start and after every step."""
    swapped = _seeded_dropout(mine, seed) | (_relu_first(mine) if setup.relu_first else {})
    # A run that overflows is marked as diverged, so numpy need not warn of it too.
    with patch.dict(vars(mine.fc_net), swapped), np.errstate(all="ignore"):
        net = build(mine, setup, data, seed)
        observe(net, 0)
        solver = Solver(net, SGD(setup.learning_rate), setup.batch_size, seed)
        return net, solver.fit(data.train, data.validation, setup.epochs, lambda n: observe(net, n))


def _require_layers(mine: Code, setup: Setup, net: Any, data: Splits) -> None:
    """A network that ignored an option would be plotted under the wrong name, so refuse it."""
    X, y = (part[:4] for part in data.train)
    needed: list[tuple[str, tuple[Any, ...]]] = []
    if setup.normalization:
        needed.append((f"{setup.normalization}_forward", (X, X[0], X[0], {"mode": "train"})))
    if setup.keep < 1:
        needed.append(("dropout_forward", (X, {"mode": "train", "p": setup.keep})))
    layers = vars(mine.layers) | vars(mine.variants)
    for name, arguments in needed:
        layers[name](*arguments)  # A stub names itself.

    trial = copy.deepcopy(net)
    for name, _ in needed:
        inputs_to(name, trial, X, y)
    if setup.relu_first:
        into_norm = inputs_to("batchnorm_forward", trial, X, y)[0]
        into_last_layer = inputs_to("affine_forward", trial, X, y)[-1]
        if not into_last_layer.min() < 0 <= into_norm.min():
            raise NotImplementedError("call batchnorm_forward and relu_forward from fc_net.py")


def _seeded_dropout(mine: Code, seed: int) -> dict[str, Any]:
    """A name to replace in fc_net.py, so that every mask is new and yet repeatable."""
    seeds = itertools.count(seed * 10**7)

    def seeded(x: Array, dropout_param: dict[str, Any]) -> Any:
        return mine.layers.dropout_forward(x, dropout_param | {"seed": next(seeds)})

    return {"dropout_forward": seeded}


def _relu_first(mine: Code) -> dict[str, Any]:
    """Names to replace in fc_net.py, so that each ReLU moves in front of its batch norm."""

    def forward(x: Array, *others: Any) -> tuple[Array, Any]:
        active, relu_cache = relu_forward(x)
        out, cache = mine.layers.batchnorm_forward(active, *others)
        return out, (relu_cache, cache)

    def backward(dout: Array, caches: Any) -> tuple[Array, ...]:
        dactive, *others = mine.layers.batchnorm_backward(dout, caches[1])
        return relu_backward(dactive, caches[0]), *others

    return {
        "NORMALIZATIONS": {"batchnorm": (forward, backward)},
        "batchnorm_forward": forward,
        "batchnorm_backward": backward,
        "batchnorm_backward_alt": backward,
        "relu_forward": lambda x: (x, None),
        "relu_backward": lambda dout, cache: dout,
    }
