"""Checks on the rules that only PyTorch's batch norm has."""

import itertools

from normlab import Arguments, Backward, Check, Failed, Trial, backward_of, check, close, numbers

from .backward import expect_gradients, require_dx, require_real_work
from .forward import expect_value_error, require_normalising
from .layers import STATISTICS, Case, Layer


def torch_checks(layer: Layer) -> list[Check]:
    backward = backward_of(layer)
    return [
        single_value(layer),
        untracked(layer),
        backward_after_test(backward, layer),
        cache_keeps_gamma(backward, layer),
    ]


@check(weight=3, needs=[require_normalising])
def single_value(t: Trial, layer: Layer) -> None:
    """training on one value per channel raises ValueError, and testing does not"""
    for shape in ((1, 3), (1, 3, 1, 1)):
        arguments = layer.example(t.draw, case=Case(shape))
        expect_value_error(t, layer, arguments, "torch-accepts-one-value")
    layer.run(t.code, layer.example(t.draw, mode="test", case=Case((1, 3))))
    layer.run(t.code, layer.example(t.draw, case=Case((2, 3))))


@check(weight=4, essential=True, needs=[require_normalising])
def untracked(t: Trial, layer: Layer) -> None:
    """without tracking, both modes use the batch's statistics and store none"""
    arguments = layer.example(t.draw, mode="test")
    training = layer.run(t.code, arguments | {"options": {"mode": "train"}}).out
    starts: list[Arguments] = [arguments["options"], {}]
    for start, mode in itertools.product(starts, ("test", "train")):
        options = start | {"mode": mode, "track_running_stats": False}
        done = layer.run(t.code, arguments | {"options": options})
        mistake, tried = "ignores-track-running-stats", done.returned.tried
        if not close(done.out, training):
            raise Failed("The output is not that of training mode.", mistake, tried=tried)
        for name in STATISTICS:
            after = done.returned.options.get(name)
            kept = name in start and close(numbers(after, name).ravel(), start[name])
            if not kept and after is not None:
                raise Failed(f"{name} was stored or changed.", mistake, tried=tried)


@check(weight=4, essential=True, needs=[require_real_work, require_dx])
def backward_after_test(t: Trial, backward: Backward, layer: Layer) -> None:
    """the gradients are right after a test-mode forward pass"""
    expect_gradients(t, backward, layer, "test")


@check(weight=2, needs=[require_real_work])
def cache_keeps_gamma(t: Trial, backward: Backward, layer: Layer) -> None:
    """changing gamma between the two passes leaves the gradients alone"""
    arguments = layer.example(t.draw)
    dout = t.draw.uniform(arguments["x"].shape)
    usual = backward.run(t.code, dout, layer.run(t.code, arguments)).values["dx"]
    done = layer.run(t.code, arguments)
    t.code.overwrite(layer, done.returned.argument(1), 2 * arguments["gamma"])
    after_update = backward.run(t.code, dout, done).values["dx"]
    if not (usual.any() and close(usual, after_update)):
        aliased = ["cache-shares-gamma"] if usual.any() and close(after_update, 2 * usual) else []
        raise Failed("dx is not the same once the caller has doubled gamma in place.", *aliased)
