"""The convolution, the pool and the given layers. Students write loops, so inputs are small."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from normlab import Arguments, Check, Code, Draw, Function, Inputs, Pass, gradients, values

CONVOLUTIONAL, FULLY_CONNECTED = "convolutional_networks.py", "fully_connected_networks.py"
Shape = tuple[int, ...]


def layer(name: str, file: str, inputs: Inputs, of: str, **more: Any) -> Function:
    """A class with the static methods forward and backward."""
    more |= {"backward": f"{name}.backward", "gradients": of.split()}
    return Function(f"{name}.forward", file, inputs, **more)


def _conv(draw: Draw, x: Shape, w: Shape, stride: int, pad: int) -> Arguments:
    return draw.arrays(x=x, w=w, b=w[:1]) | {"conv_param": {"stride": stride, "pad": pad}}


def _pool(draw: Draw, shape: Shape, height: int, width: int, stride: int) -> Arguments:
    """No two entries tie, and most are negative."""
    count = math.prod(shape)
    x = np.argsort(draw.uniform((count,))).reshape(shape) - 0.75 * count
    return {"x": x, "pool_param": {"pool_height": height, "pool_width": width, "stride": stride}}


def squares(draw: Draw) -> list[Arguments]:
    return [
        _conv(draw, (2, 3, 4, 4), (4, 3, 3, 3), 1, 1),
        _conv(draw, (3, 2, 5, 5), (2, 2, 3, 3), 2, 2),
    ]


def oblongs(draw: Draw) -> list[Arguments]:
    return [_conv(draw, (2, 3, 3, 6), (2, 3, 3, 2), 2, 1)]


def unpadded(draw: Draw) -> list[Arguments]:
    return [_conv(draw, (2, 2, 4, 4), (3, 2, 2, 2), 1, 0)]


def tiles(draw: Draw) -> list[Arguments]:
    return [_pool(draw, (2, 3, 4, 4), 2, 2, 2), _pool(draw, (3, 2, 6, 6), 3, 3, 3)]


def overlaps(draw: Draw) -> list[Arguments]:
    return [_pool(draw, (2, 3, 5, 5), 3, 3, 1)]


def gaps(draw: Draw) -> list[Arguments]:
    return [_pool(draw, (2, 3, 9, 5), 3, 2, 3)]


def _checks(function: Function, corners: dict[Inputs, str]) -> list[Check]:
    checks = [values(function), gradients(function)]
    for inputs, words in corners.items():
        for claim, what in (values, "output"), (gradients, "gradient"):
            name, title = f"{inputs.__name__}_{what}", f"the {what} is right with {words}"
            checks.append(claim(function, inputs, name=name, title=title, weight=1))
    return checks


def features(draw: Draw) -> list[Arguments]:
    return [draw.arrays(x=(4, 2, 3), w=(6, 5), b=(5,))]


def signs(draw: Draw) -> list[Arguments]:
    return [draw.arrays(x=(4, 2, 3))]


class Strided(Function):
    """Gets an x that is not contiguous, as spatial batch norm's output is not.

    A Linear that calls `view` then fails its own checks, and costs the network nothing.
    """

    def run(self, code: Code, arguments: Arguments, situation: str = "") -> Pass:
        flipped = arguments | {"x": arguments["x"].swapaxes(-1, -2).copy()}
        x = super().run(code, flipped, situation).returned.argument(0).at(".mT")
        return replace(super().run(code, arguments | {"x": x}, situation), arguments=arguments)


LINEAR = Strided(
    "Linear.forward", FULLY_CONNECTED, features, backward="Linear.backward", gradients=[*"xwb"]
)
RELU = layer("ReLU", FULLY_CONNECTED, signs, "x")
CONV = layer("Conv", CONVOLUTIONAL, squares, "x w b", forbidden=["conv2d", "autograd"])
POOL = layer("MaxPool", CONVOLUTIONAL, tiles, "x", forbidden=["max_pool2d", "autograd"])
CONV_CHECKS = _checks(CONV, {oblongs: "unequal sides", unpadded: "no padding"})
POOL_CHECKS = _checks(POOL, {overlaps: "windows that overlap", gaps: "unequal sides and gaps"})
