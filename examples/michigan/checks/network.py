"""DeepConvNet, with and without batch norm."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

import normlab as nl

from .layers import CONV, CONVOLUTIONAL, LINEAR, POOL, RELU
from .norm import BATCH, SPATIAL

CHANNELS, SIDE, CLASSES = 2, 8, 5


def _config(
    draw: nl.Draw, filters: list[int], pools: list[int], batchnorm: bool, reg: float = 0.0
) -> nl.Config:
    params = {}
    for i, (before, after) in enumerate(zip([CHANNELS, *filters], filters, strict=False), 1):
        params[f"W{i}"] = draw.uniform((after, before, 3, 3), -0.4, 0.4)
        params[f"b{i}"] = draw.uniform((after,), 0, 0.5)
        if batchnorm:
            params[f"gamma{i}"] = draw.alternating(after)
            params[f"beta{i}"] = draw.uniform((after,), 0, 0.5)
    last, features = len(filters) + 1, filters[-1] * (SIDE >> len(pools)) ** 2
    params[f"W{last}"] = draw.uniform((features, CLASSES), -0.3, 0.3)
    params[f"b{last}"] = draw.uniform((CLASSES,))
    shape = CHANNELS, SIDE, SIDE
    arguments: nl.Arguments = {"input_dims": shape, "num_filters": filters, "max_pools": pools}
    arguments |= {"batchnorm": batchnorm, "num_classes": CLASSES, "weight_scale": 0.05, "reg": reg}
    arguments |= {"dtype": np.float64, "device": "cpu"}
    return nl.Config(arguments, params, draw.uniform((3, *shape)), draw.labels(3, CLASSES))


def plain(draw: nl.Draw) -> Iterator[nl.Config]:
    yield _config(draw, [3, 4, 3], [0, 2], False)


def usual(draw: nl.Draw) -> Iterator[nl.Config]:
    yield from plain(draw)
    yield _config(draw, [3, 4, 3], [0, 2], True)


def penalised(draw: nl.Draw) -> Iterator[nl.Config]:
    for batchnorm in False, True:
        yield _config(draw, [3, 4], [0, 1], batchnorm, reg=0.3)


def unpooled(draw: nl.Draw) -> Iterator[nl.Config]:
    for batchnorm in False, True:
        yield _config(draw, [3, 4], [0], batchnorm)


def wide(draw: nl.Draw) -> Iterator[nl.Config]:
    for batchnorm in False, True:
        yield _config(draw, [12, 6], [1], batchnorm)


USES = [LINEAR, RELU, CONV, POOL, BATCH, SPATIAL]
NET = nl.Model("DeepConvNet", CONVOLUTIONAL, plain, uses=USES)


def _passes(
    configs: Callable[[nl.Draw], Iterator[nl.Config]], words: str, essential: bool = False
) -> list[nl.Check]:
    name, weight = configs.__name__, 3 if essential else 1
    loss = nl.loss_values(NET, configs, name=f"{name}_loss", title=f"the loss is right {words}")
    grads = nl.loss_gradients(NET, configs, name=f"{name}_grads", title=f"grads is right {words}")
    return [replace(each, weight=weight, essential=essential) for each in (loss, grads)]


CHECKS = [
    nl.initial_params(NET, wide, names=False),
    nl.predictions(NET),
    *_passes(usual, "with and without batch norm", essential=True),
    *_passes(penalised, "with a penalty"),
    *_passes(unpooled, "when the last layer does not pool"),
]
