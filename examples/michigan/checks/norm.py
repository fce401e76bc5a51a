"""Batch norm, for rows and for images."""

from collections.abc import Iterator

import normlab as nl

from .layers import CONVOLUTIONAL, Shape, layer

STATISTICS = "running_mean", "running_var"
BORROWED = "batch_norm", "autograd"


def _batch(draw: nl.Draw, shape: Shape, size: float, **options: object) -> nl.Arguments:
    """gamma = 1, beta = 0 and running statistics of 0 would hide mistakes."""
    width = shape[1:2]
    options["running_mean"] = size * draw.uniform(width)
    options["running_var"] = size**2 * draw.uniform(width, 0.5, 2)
    x = size * draw.uniform(shape, -1, 2)
    gamma, beta = draw.alternating(*width), draw.uniform(width)
    return {"x": x, "gamma": gamma, "beta": beta, "bn_param": {"mode": "train"} | options}


def rows(draw: nl.Draw) -> list[nl.Arguments]:
    return [_batch(draw, (7, 4), 3), _batch(draw, (5, 5), 2, momentum=0.7)]


def images(draw: nl.Draw) -> list[nl.Arguments]:
    return [_batch(draw, (2, 3, 4, 5), 3), _batch(draw, (3, 3, 3, 3), 2, momentum=0.7)]


def tiny(draw: nl.Draw) -> list[nl.Arguments]:
    return [_batch(draw, (7, 4), 0.03, eps=1e-3, mode=mode) for mode in ("train", "test")]


def testing(draw: nl.Draw) -> list[nl.Arguments]:
    return [_batch(draw, (count, 4), 3, mode="test") for count in (7, 1)]


@nl.probe
def statistics(code: nl.Code, draw: nl.Draw, norm: nl.Function) -> Iterator[nl.Reading]:
    for arguments in norm.inputs(draw):
        returned = norm.run(code, arguments).returned
        for name in STATISTICS:
            value = code.vector(returned.options.get(name), name, note=False)
            yield nl.Reading(name, name, value, returned.tried)


@nl.check(weight=2, essential=True)
def running(t: nl.Trial, norm: nl.Function) -> None:
    """training moves the running statistics towards the batch's"""
    t.expect(statistics(norm), *STATISTICS)


def forward_checks(norm: nl.Function) -> list[nl.Check]:
    return [
        nl.values(norm),
        running(norm),
        nl.values(norm, testing, name="test", title="test mode uses the running statistics"),
        nl.values(norm, tiny, name="eps", title="eps does its job on a tiny variance", weight=2),
    ]


def _require_output(t: nl.Trial, backward: nl.Backward) -> None:
    nl.require_output(t, backward, rows)


@nl.check(essential=True, needs=[_require_output])
def simplified(t: nl.Trial, backward: nl.Backward) -> None:
    """BatchNorm.backward_alt agrees with the slope of the forward pass"""
    nl.fail_on([nl.gradient_fault(t, backward, rows, name) for name in backward.names])
    nl.refuse_numerical(t, backward)


BATCH = layer("BatchNorm", CONVOLUTIONAL, rows, "x gamma beta", forbidden=BORROWED)
ALT = nl.backward_of(BATCH, "BatchNorm.backward_alt")
SPATIAL = layer(
    "SpatialBatchNorm", CONVOLUTIONAL, images, "x gamma beta", uses=[BATCH], forbidden=BORROWED
)
