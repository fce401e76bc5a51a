"""The steps of a network around its normalisation: affine, ReLU and softmax."""

import math
from collections.abc import Iterator

import numpy as np

from normlab import (
    Arguments,
    Array,
    Check,
    Draw,
    Failed,
    Function,
    Inputs,
    Trial,
    backward_changes_nothing,
    check,
    gradients,
    inputs_unchanged,
    outputs,
    refuse_numerical,
    values,
)


def edge_checks(function: Function, inputs: Inputs, what: str) -> list[Check]:
    """A check on the output for these other inputs, and one on any gradients.

    They are named after the inputs: for affine_shapes, `shapes` and `shapes_gradients`.
    """
    name = inputs.__name__.partition("_")[2]
    checks = [values(function, inputs, name=name, title=f"the output holds for {what}", weight=1)]
    if function.backward:
        title = f"the gradients hold for {what}"
        checks.append(gradients(function, inputs, name=f"{name}_gradients", title=title, weight=1))
    return checks


def both_signs(draw: Draw, shape: tuple[int, ...]) -> Array:
    """Entries that are well away from zero."""
    return draw.alternating(math.prod(shape)).reshape(shape)


def _affine(draw: Draw, shape: tuple[int, ...], width: int) -> Arguments:
    w = draw.uniform((math.prod(shape[1:]), width))
    return {"x": draw.uniform(shape), "w": w, "b": draw.alternating(width)}


def affine_inputs(draw: Draw) -> Iterator[Arguments]:
    if draw.plain:
        yield _affine(draw, (2, 2, 2), 3)
        return
    yield _affine(draw, (7, 2, 3), 5)
    yield _affine(draw, (3, 4), 6)
    yield _affine(draw, (4, 2, 1, 3), 2)


def affine_shapes(draw: Draw) -> Iterator[Arguments]:
    for shape, width in (((1, 3), 4), ((4, 1), 3), ((3, 4), 1), ((4, 4), 4), ((130, 3), 2)):
        yield _affine(draw, shape, width)


def relu_inputs(draw: Draw) -> Iterator[Arguments]:
    yield {"x": both_signs(draw, (2, 3) if draw.plain else (6, 5))}


def relu_shapes(draw: Draw) -> Iterator[Arguments]:
    for shape, size in (((4,), 1e-7), ((1, 3), 1e4), ((2, 3, 2, 3), 1)):
        yield {"x": size * both_signs(draw, shape)}


def _softmax(draw: Draw, examples: int, classes: int, spread: float = 3) -> Arguments:
    x = draw.uniform((examples, classes), -spread, spread)
    return {"x": x, "y": draw.labels(examples, classes)}


def softmax_inputs(draw: Draw) -> Iterator[Arguments]:
    yield _softmax(draw, 2, 3) if draw.plain else _softmax(draw, 7, 4)
    if not draw.plain:
        yield _softmax(draw, 3, 5)


def softmax_shapes(draw: Draw) -> Iterator[Arguments]:
    for examples, classes in ((1, 4), (4, 4), (130, 2)):
        yield _softmax(draw, examples, classes, spread=1)


def softmax_large_scores(draw: Draw) -> Iterator[Arguments]:
    """Far from zero but near each other, and in steps that float32 can hold."""
    for offset in (2000, -2000):
        arguments = _softmax(draw, 5, 3)
        yield arguments | {"x": (arguments["x"] * 64).round() / 64 + offset}


AFFINE = Function(
    "affine_forward",
    "blocks.py",
    affine_inputs,
    backward="affine_backward",
    gradients=["x", "w", "b"],
)
RELU = Function("relu_forward", "blocks.py", relu_inputs, backward="relu_backward", gradients=["x"])
SOFTMAX = Function("softmax_loss", "blocks.py", softmax_inputs, outputs=["loss", "dx"])


def affine_checks() -> list[Check]:
    return [
        values(AFFINE, weight=3),
        gradients(AFFINE, weight=4),
        *edge_checks(AFFINE, affine_shapes, "a side of one, equal sides and a large batch"),
        inputs_unchanged(AFFINE, weight=0.5),
        backward_changes_nothing(AFFINE, weight=0.5),
    ]


def relu_checks() -> list[Check]:
    """A ReLU may overwrite its arguments, as those of libraries can."""
    edges = edge_checks(RELU, relu_shapes, "any number of axes, and tiny or huge entries")
    return [values(RELU, weight=4), gradients(RELU, weight=4), *edges]


def softmax_checks() -> list[Check]:
    [shapes] = edge_checks(SOFTMAX, softmax_shapes, "one example, equal sides and a large batch")
    return [mean_loss(SOFTMAX), gradient(SOFTMAX), shapes, large_scores(SOFTMAX)]


@check(weight=4, essential=True)
def mean_loss(t: Trial, softmax: Function) -> None:
    """the loss is the mean cross-entropy"""
    t.expect(outputs(softmax, softmax.inputs), "loss")


@check(weight=4, essential=True)
def gradient(t: Trial, softmax: Function) -> None:
    """dx is the gradient of the mean cross-entropy"""
    t.expect(outputs(softmax, softmax.inputs), "dx")
    refuse_numerical(t, softmax)


@check(weight=1)
def large_scores(t: Trial, softmax: Function) -> None:
    """adding thousands to every score changes nothing"""
    large = outputs(softmax, softmax_large_scores)
    for name in softmax.outputs:
        if evidence := t.difference(large, name):
            is_finite = all(np.isfinite(value).all() for value in t.readings(large).arrays()[name])
            if not is_finite and not t.difference(outputs(softmax, softmax.inputs), name):
                raise Failed(evidence, "softmax-overflows")
    t.expect(large)
