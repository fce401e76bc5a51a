"""ThreeLayerConvNet."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from normlab import (
    Arguments,
    Check,
    Config,
    Draw,
    Model,
    Trial,
    check,
    initial_params,
    loss_gradients,
    loss_values,
    predictions,
)

from .blocks import AFFINE, RELU, SOFTMAX
from .convolution import CONV, FAST_CONV, FAST_POOL, POOL


def _config(
    draw: Draw,
    image: tuple[int, int, int],
    filters: int,
    size: int,
    hidden: int = 6,
    classes: int = 4,
    examples: int = 3,
    **more: float,
) -> Config:
    """A network with known parameters, which keep most units alive and shut some off."""
    pooled = filters * (image[1] // 2) * (image[2] // 2)
    shapes = [(filters, image[0], size, size), (pooled, hidden), (hidden, classes)]
    fans_in = [image[0] * size**2, pooled, hidden]
    params = {}
    for i, (shape, fan_in) in enumerate(zip(shapes, fans_in, strict=True), 1):
        params[f"W{i}"] = draw.uniform(shape, -2 / fan_in**0.5, 2 / fan_in**0.5)
        params[f"b{i}"] = draw.alternating(shape[0] if i == 1 else shape[1], 0.5, 1)
    arguments: Arguments = {
        "input_dim": image,
        "num_filters": filters,
        "filter_size": size,
        "hidden_dim": hidden,
        "num_classes": classes,
        "dtype": np.float64,
    }
    x, y = draw.uniform((examples, *image)), draw.labels(examples, classes)
    return Config(arguments | more, params, x, y)


def usual(draw: Draw) -> Iterator[Config]:
    if draw.plain:
        yield _config(draw, (1, 2, 2), filters=2, size=1, hidden=2, classes=2, examples=2)
        return
    yield _config(draw, (2, 4, 4), filters=3, size=3)
    yield _config(draw, (1, 6, 6), filters=2, size=5, examples=2)


def penalised(draw: Draw) -> Iterator[Config]:
    yield _config(draw, (2, 4, 4), filters=3, size=3, reg=0.3)


def oblong(draw: Draw) -> Iterator[Config]:
    yield _config(draw, (3, 2, 6), filters=2, size=1, examples=1)


def wide(draw: Draw) -> Iterator[Config]:
    """Enough weights to judge their spread by, in each dtype, on square and oblong images."""
    yield _config(draw, (3, 6, 6), 8, 7, hidden=40, classes=30, weight_scale=0.37)
    config = _config(draw, (5, 4, 6), 9, 5, hidden=35, classes=30)
    defaults = {name: value for name, value in config.arguments.items() if name != "dtype"}
    yield replace(config, arguments=defaults)


# A network may be built on either kind of layer.
CONV_NET = Model(
    "ThreeLayerConvNet",
    "cnn.py",
    usual,
    uses=[AFFINE, RELU, SOFTMAX, CONV, POOL, FAST_CONV, FAST_POOL],
)


def conv_net_checks() -> list[Check]:
    net = CONV_NET
    return [
        initial_params(net, wide, weight=1),
        runs_as_built(net),
        predictions(net, weight=2),
        loss_values(net, weight=1.5),
        loss_gradients(net, weight=3),
        loss_values(net, penalised, name="penalty", title="reg adds the L2 penalty", weight=0.75),
        loss_gradients(
            net, penalised, name="penalty_grads", title="grads includes the penalty's", weight=0.75
        ),
        loss_values(
            net,
            oblong,
            name="oblong",
            title="the loss holds for one oblong image, and filters of one pixel",
            weight=0.5,
        ),
    ]


@check(weight=0.5, essential=True)
def runs_as_built(t: Trial, net: Model) -> None:
    """a new network can take a training step with its own params"""
    config = next(iter(net.configs(t.draw)))
    built = net.construct(t.code, config.arguments)
    built.match(config.shapes)
    _, grads = built.loss(config.x, config.y)
    for name, like in config.params.items():
        built.gradient(grads, name, like)
