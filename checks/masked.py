"""Batch norm over the real positions of padded sequences."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from normlab import (
    Arguments,
    Array,
    Check,
    Code,
    Draw,
    Failed,
    Function,
    Reading,
    Trial,
    backward_changes_nothing,
    backward_of,
    check,
    gradients,
    inputs_unchanged,
    listed,
    probe,
    require_a_gradient,
    require_output,
    same,
    values,
)

from .blocks import edge_checks
from .layers import STATISTICS, statistics

# Padding at the end, at the start, in the middle and throughout.
RAGGED = ["11100", "01111", "10101", "00000"]


def _call(
    draw: Draw, rows: list[str], features: int, size: float = 100, options: Arguments | None = None
) -> Arguments:
    """By default so large that eps does not matter. The padding holds numbers of the same size."""
    mask = np.array([[flag == "1" for flag in row] for row in rows])
    return {
        "x": draw.uniform((*mask.shape, features), -size, 2 * size),
        "mask": mask,
        "gamma": draw.alternating(features),
        "beta": draw.alternating(features),
        "bn_param": {"mode": "train"} | (options or {}),
    }


def masked_inputs(draw: Draw) -> Iterator[Arguments]:
    if draw.plain:
        yield _call(draw, ["11", "10"], 1, size=3)
        return
    yield _call(draw, RAGGED, 3)
    yield _call(draw, ["1111", "1100", "1110"], 6)


def masked_eps(draw: Draw) -> Iterator[Arguments]:
    yield _call(draw, RAGGED, 3, size=0.5, options={"eps": 0.3})
    yield _call(draw, RAGGED, 3, size=3e-3)


def masked_shapes(draw: Draw) -> Iterator[Arguments]:
    yield _call(draw, ["1111110"], 1)
    yield _call(draw, list("1011111"), 2)
    yield _call(draw, ["111", "111", "111"], 3)
    yield _call(draw, ["110", "011"] * 70, 2)


def masked_untrained(draw: Draw) -> Iterator[Arguments]:
    yield _call(draw, RAGGED, 3, size=3e-3, options={"mode": "test"})


def masked_testing(draw: Draw) -> Iterator[Arguments]:
    for rows in (RAGGED, ["10"]):
        yield _call(draw, rows, 3, options={"mode": "test", **statistics(draw, 3, 50, 100)})


MASKED = Function(
    "batchnorm_masked_forward",
    "variants.py",
    masked_inputs,
    backward="batchnorm_masked_backward",
    gradients=["x", "gamma", "beta"],
)


def masked_checks() -> list[Check]:
    title = "test mode normalises with the running statistics"
    untrained = "test mode works before any training"
    return [
        values(MASKED, weight=5),
        running_statistics(MASKED),
        replace(values(MASKED, masked_testing, name="test", title=title, weight=2), essential=True),
        values(MASKED, masked_untrained, name="untrained", title=untrained, weight=0.5),
        gradients(MASKED, weight=6),
        nan_in_padding(MASKED),
        *edge_checks(MASKED, masked_eps, "a variance that is as small as eps"),
        *edge_checks(MASKED, masked_shapes, "a side of one, no padding and a large batch"),
        inputs_unchanged(MASKED, weight=0.5),
        backward_changes_nothing(MASKED, weight=0.5),
    ]


@probe
def stored_statistics(code: Code, draw: Draw, layer: Function) -> Iterator[Reading]:
    """After a training step with given settings, the defaults or no momentum, and a test step."""
    given = statistics(draw, 3, 1, 1) | {"momentum": 0.7, "eps": 0.05}
    for options in (given, {}, given | {"momentum": 0.0}, given | {"mode": "test"}):
        returned = layer.run(code, _call(draw, RAGGED, 3, size=2, options=options)).returned
        for name in STATISTICS:
            if name not in returned.options:
                keys = listed(returned.options)
                raise Failed(f"After training, bn_param has no {name!r}. It has {keys}.")
            yield Reading(name, name, code.vector(returned.options[name], name), returned.tried)


@check(weight=3, essential=True)
def running_statistics(t: Trial, layer: Function) -> None:
    """the running statistics follow the real positions, and only in training"""
    t.expect(stored_statistics(layer))


def require_usual_output(t: Trial, layer: Function) -> None:
    require_output(t, backward_of(layer), layer.inputs)


@check(weight=2, needs=[require_usual_output])
def nan_in_padding(t: Trial, layer: Function) -> None:
    """NaN in the padding of x and dout changes nothing"""
    backward = backward_of(layer)
    arguments = _call(t.draw, RAGGED, 3)
    dout, is_real = t.draw.uniform(arguments["x"].shape), arguments["mask"][:, :, None]
    testing = {"bn_param": {"mode": "test", **statistics(t.draw, 3, 50, 100)}}

    def results(padding: float) -> dict[str, Array]:
        padded = arguments | {"x": np.where(is_real, arguments["x"], padding)}
        trained = layer.run(t.code, padded)
        found = {"out": trained.out}
        if trained.out.shape == dout.shape:
            found |= backward.run(t.code, np.where(is_real, dout, padding), trained).values
        return found | {"In test mode, out": layer.run(t.code, padded | testing).out}

    with_zeros, with_nan = results(0), results(np.nan)
    require_a_gradient(t, backward)
    for name, value in with_zeros.items():
        if np.isfinite(value).all() and not same(with_nan[name], value):
            message = f"{name} changes when the padding holds NaN in place of zero."
            # Where ordinary numbers get through too, the checks above say why.
            only_nan = all(same(other, with_zeros[key]) for key, other in results(1).items())
            raise Failed(message, *(["padding-times-zero"] if only_nan else []))
