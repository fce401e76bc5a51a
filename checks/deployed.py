"""RMSNorm, folding batch norm into an affine layer, and merging the moments of several devices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from normlab import (
    Arguments,
    Check,
    Code,
    Draw,
    Function,
    Pass,
    Trial,
    backward_changes_nothing,
    check,
    close,
    expect_unchanged,
    gradients,
    inputs_unchanged,
    numbers,
    values,
)

from .blocks import edge_checks
from .layers import STATISTICS, statistics


@dataclass(frozen=True, eq=False)
class WithVectors(Function):
    """A function of which some outputs are vectors. These may have spare axes of length one."""

    vectors: Sequence[str] = ()

    def run(self, code: Code, arguments: Arguments, situation: str = "") -> Pass:
        done = super().run(code, arguments, situation)
        flat = {name: code.vector(done.outputs[name], name) for name in self.vectors}
        return replace(done, outputs=done.outputs | flat)


def _rmsnorm(draw: Draw, shape: tuple[int, ...], size: float, **options: float) -> Arguments:
    x = draw.uniform(shape, -size, 2 * size)
    return {"x": x, "gamma": draw.alternating(shape[-1]), "rms_param": options}


def rmsnorm_inputs(draw: Draw) -> Iterator[Arguments]:
    """So large that eps does not matter."""
    if draw.plain:
        yield _rmsnorm(draw, (2, 3), 3)
        return
    yield _rmsnorm(draw, (4, 7), 100)
    yield _rmsnorm(draw, (2, 3, 5), 100)


def rmsnorm_eps(draw: Draw) -> Iterator[Arguments]:
    yield _rmsnorm(draw, (4, 5), 0.5, eps=0.3)
    tiny = _rmsnorm(draw, (3, 4), 3e-3)
    yield tiny | {"x": tiny["x"] * [[1], [0], [1]]}


def rmsnorm_shapes(draw: Draw) -> Iterator[Arguments]:
    for shape in ((5,), (1, 4), (4, 4), (2, 1, 3, 4), (130, 3)):
        yield _rmsnorm(draw, shape, 100)


RMSNORM = Function(
    "rmsnorm_forward",
    "variants.py",
    rmsnorm_inputs,
    backward="rmsnorm_backward",
    gradients=["x", "gamma"],
)


def rmsnorm_checks() -> list[Check]:
    return [
        values(RMSNORM, weight=5),
        gradients(RMSNORM, weight=6),
        *edge_checks(RMSNORM, rmsnorm_eps, "entries that are as small as eps, or zero"),
        *edge_checks(RMSNORM, rmsnorm_shapes, "one to four axes, equal sides and a large batch"),
        inputs_unchanged(RMSNORM, weight=0.5),
        backward_changes_nothing(RMSNORM, weight=0.5),
    ]


def _fold(draw: Draw, inputs: int, units: int, std: float, **options: float) -> Arguments:
    """Weights that give outputs of about this std, as the running statistics say."""
    return {
        "w": std * draw.uniform((inputs, units)),
        "b": std * draw.uniform((units,)),
        "gamma": draw.alternating(units),
        "beta": draw.uniform((units,)),
        "bn_param": statistics(draw, units, std, std) | options,
    }


def fold_inputs(draw: Draw) -> Iterator[Arguments]:
    if draw.plain:
        yield _fold(draw, 2, 3, std=2)
        return
    yield _fold(draw, 6, 4, std=100)
    yield _fold(draw, 5, 5, std=100)


def fold_eps(draw: Draw) -> Iterator[Arguments]:
    yield _fold(draw, 3, 4, std=0.5, eps=0.3)
    yield _fold(draw, 3, 4, std=3e-3)


def fold_shapes(draw: Draw) -> Iterator[Arguments]:
    yield _fold(draw, 1, 4, std=100)
    yield _fold(draw, 4, 1, std=100)


FOLD = WithVectors("batchnorm_fold", "variants.py", fold_inputs, ["b"], outputs=["w", "b"])


def fold_checks() -> list[Check]:
    return [
        values(
            FOLD, weight=7, title="the new layer gives what the affine layer and batch norm gave"
        ),
        *edge_checks(FOLD, fold_eps, "a running variance that is as small as eps"),
        *edge_checks(FOLD, fold_shapes, "one input, and one unit"),
        inputs_unchanged(FOLD, weight=0.5),
        statistics_unchanged(FOLD),
    ]


@check(weight=0.5)
def statistics_unchanged(t: Trial, fold: Function) -> None:
    """it leaves the running statistics as they were"""
    arguments = next(fold_eps(t.draw))
    before, after = arguments["bn_param"], t.code.call(fold, [*arguments.values()], "first").options
    changed = [
        name for name in STATISTICS if not close(numbers(after.get(name), name), before[name])
    ]
    expect_unchanged(changed, fold.name)
    fold.require_nearly_right(t)


def _devices(draw: Draw, counts: list[int], features: int) -> Arguments:
    """An empty device has no moments, and one with a single example has no variance."""
    column, shape = np.array(counts)[:, None], (len(counts), features)
    return {
        "counts": np.array(counts),
        "means": draw.uniform(shape, -2, 4) * (column > 0),
        "variances": draw.uniform(shape, 0.5, 2) * (column > 1),
    }


def sync_inputs(draw: Draw) -> Iterator[Arguments]:
    if draw.plain:
        yield _devices(draw, [2, 6], 1)
        return
    yield _devices(draw, [5, 2, 9], 4)
    yield _devices(draw, [3, 8, 1, 4], 4)


def sync_empty(draw: Draw) -> Iterator[Arguments]:
    yield _devices(draw, [0, 6, 0, 3], 3)
    yield _devices(draw, [4, 0], 3)


def sync_shapes(draw: Draw) -> Iterator[Arguments]:
    yield _devices(draw, [7], 3)
    yield _devices(draw, [4, 4, 4], 1)
    yield _devices(draw, [1, 1, 1, 1, 1], 2)
    yield _devices(draw, [300_000, 70_000], 3)


MOMENTS = ["mean", "variance"]
SYNC = WithVectors("merge_moments", "variants.py", sync_inputs, MOMENTS, outputs=MOMENTS)


def sync_checks() -> list[Check]:
    return [
        values(SYNC, weight=7, title="it gives the mean and the variance of all the examples"),
        *edge_checks(SYNC, sync_empty, "devices with no examples"),
        *edge_checks(SYNC, sync_shapes, "one device, one feature, and tiny or huge batches"),
        inputs_unchanged(SYNC),
    ]
