"""The convolution, the max pool, and the network that is built from them.

Students write four nested loops, so every input here is small.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from normlab import (
    Arguments,
    Array,
    Backward,
    Check,
    Code,
    Draw,
    Failed,
    Function,
    Inputs,
    Reading,
    Subject,
    Trial,
    backward_changes_nothing,
    backward_of,
    gradients,
    inputs_unchanged,
    outputs,
    probe,
    reach,
    values,
)

from .blocks import edge_checks

Shape = tuple[int, ...]

IMPORTS_FAST = re.compile(r"fast_layers import|import .*fast_layers")


def _conv(draw: Draw, images: Shape, filters: Shape, stride: int, pad: int) -> Arguments:
    """`filters` is how many there are, their height and their width."""
    count, *size = filters
    return {
        "x": draw.uniform(images),
        "w": draw.uniform((count, images[1], *size)),
        "b": draw.alternating(count),
        "conv_param": {"stride": stride, "pad": pad},
    }


def conv_inputs(draw: Draw) -> Iterator[Arguments]:
    if draw.plain:
        yield _conv(draw, (1, 1, 2, 2), (1, 2, 2), stride=2, pad=1)
        return
    yield _conv(draw, (2, 3, 4, 4), (4, 3, 3), stride=1, pad=1)
    yield _conv(draw, (3, 2, 5, 5), (2, 3, 3), stride=2, pad=2)


def conv_sides(draw: Draw) -> Iterator[Arguments]:
    yield _conv(draw, (2, 3, 3, 6), (2, 3, 2), stride=2, pad=1)
    yield _conv(draw, (1, 1, 5, 3), (1, 1, 5), stride=3, pad=1)
    yield _conv(draw, (70, 1, 1, 2), (1, 3, 2), stride=2, pad=1)


def conv_unpadded(draw: Draw) -> Iterator[Arguments]:
    yield _conv(draw, (2, 2, 4, 4), (3, 2, 2), stride=1, pad=0)
    yield _conv(draw, (2, 3, 3, 3), (2, 1, 1), stride=2, pad=0)


def _pool(draw: Draw, images: Shape, height: int, width: int, stride: int) -> Arguments:
    """Whole numbers in a random order, so that no two tie. Three in four are negative."""
    count = math.prod(images)
    ranks: Array = np.argsort(draw.uniform((count,)), kind="stable")
    x = (ranks - 3 * count // 4).astype(float).reshape(images)
    return {"x": x, "pool_param": {"pool_height": height, "pool_width": width, "stride": stride}}


def pool_inputs(draw: Draw) -> Iterator[Arguments]:
    if draw.plain:
        yield _pool(draw, (1, 1, 2, 4), 2, 2, stride=2)
        return
    yield _pool(draw, (2, 3, 6, 6), 2, 2, stride=2)
    yield _pool(draw, (3, 2, 6, 6), 3, 3, stride=3)


def pool_tiles(draw: Draw) -> Iterator[Arguments]:
    yield _pool(draw, (1, 2, 4, 4), 2, 2, stride=2)


def pool_overlap(draw: Draw) -> Iterator[Arguments]:
    yield _pool(draw, (2, 3, 5, 5), 3, 3, stride=1)
    yield _pool(draw, (2, 3, 7, 4), 3, 2, stride=2)


def pool_sides(draw: Draw) -> Iterator[Arguments]:
    yield _pool(draw, (2, 3, 9, 5), 3, 2, stride=3)
    yield _pool(draw, (1, 1, 4, 8), 1, 2, stride=3)
    yield _pool(draw, (70, 1, 1, 2), 1, 2, stride=1)


def _layer(name: str, speed: str, file: str, inputs: Inputs, arguments: list[str]) -> Function:
    forward, backward = f"{name}_forward_{speed}", f"{name}_backward_{speed}"
    return Function(forward, file, inputs, backward=backward, gradients=arguments)


CONV = _layer("conv", "naive", "layers.py", conv_inputs, ["x", "w", "b"])
POOL = _layer("max_pool", "naive", "layers.py", pool_inputs, ["x"])
# These two are given. CS231n's need compiling, so they fail their checks and ours stand in.
FAST_CONV = _layer("conv", "fast", "fast_layers.py", conv_inputs, ["x", "w", "b"])
FAST_POOL = _layer("max_pool", "fast", "fast_layers.py", pool_inputs, ["x"])


def conv_checks() -> list[Check]:
    sides = edge_checks(CONV, conv_sides, "unequal sides, and a large batch")
    output, slopes = edge_checks(CONV, conv_unpadded, "no padding")

    def slopes_unless_empty(t: Trial) -> None:
        _refuse_empty_dx(t)
        slopes.run(t)

    return _checks(CONV, [*sides, output, replace(slopes, run=slopes_unless_empty)])


def _refuse_empty_dx(t: Trial) -> None:
    """An empty array has no numbers to know a mistake by, so this one is known by its shape."""
    backward = backward_of(CONV)
    done = CONV.run(t.code, next(conv_unpadded(t.draw)))
    results = t.code.call(backward, [t.draw.uniform(done.out.shape), done.cache]).value
    dx = results[0] if isinstance(results, list | tuple) and results else None
    if isinstance(dx, np.ndarray) and dx.shape[2:] == (0, 0):
        message = f"dx has shape {dx.shape}, but x has {done.arguments['x'].shape}."
        raise Failed(message, "empty-without-padding", tried=done.returned.tried)


def pool_checks() -> list[Check]:
    output, slopes = edge_checks(POOL, pool_overlap, "windows that overlap")
    sides = edge_checks(POOL, pool_sides, "unequal sides, gaps between windows and a large batch")

    def slopes_with_names(t: Trial) -> None:
        fault = t.fault(overlap_routing(backward_of(POOL)), "dx")
        if fault and fault.mistakes and not t.difference(outputs(POOL, pool_overlap), "out"):
            raise fault
        slopes.run(t)

    tiles = edge_checks(POOL, pool_tiles, "2 x 2 windows on a single image")
    overlap = [output, replace(slopes, run=slopes_with_names)]
    return _checks(POOL, [*(replace(each, weight=0.25) for each in tiles), *overlap, *sides])


@probe
def overlap_routing(code: Code, draw: Draw, backward: Backward) -> Iterator[Reading]:
    """For the mistakes that tiles hide. `gradients` names mistakes on the usual inputs only."""
    done = POOL.run(code, next(pool_overlap(draw)))
    dx = backward.run(code, draw.uniform(done.out.shape), done).values["dx"]
    yield Reading("dx", "dx", dx, done.returned.tried.then(f"then {backward.name}"))


def _checks(layer: Function, edges: list[Check]) -> list[Check]:
    checks = [
        values(layer, weight=5),
        gradients(layer, weight=6),
        *edges,
        inputs_unchanged(layer, weight=0.5),
        backward_changes_nothing(layer, weight=0.5),
    ]
    return [_own_work_only(check) for check in checks]


def _own_work_only(check: Check) -> Check:
    """The same check, which a function fails if it hands its job to a given fast layer."""

    def run(t: Trial) -> None:
        check.run(t)
        if _uses_fast_layer(t, check.subject):
            raise Failed(f"{check.subject.name} uses a given fast layer. Write it yourself.")

    return replace(check, run=run)


def _uses_fast_layer(t: Trial, subject: Subject) -> bool:
    submission = t.code.submission
    text = submission.sources.get(t.code.file_of(subject), "")
    if not IMPORTS_FAST.search(text):
        return False
    if re.search(rf"(?m)_fast as {subject.name}\b|^{subject.name} *=.*_fast", text):
        return True
    return any(function.name.endswith("_fast") for function in reach(submission, subject))
