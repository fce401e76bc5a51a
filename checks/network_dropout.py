"""Checks on a network with dropout, whatever masks it draws.

The gradients give the masks away. A unit that is dropped for a whole batch leaves a row of zeros
in the next layer's dW, and a column of zeros in its own.
"""

from dataclasses import replace

import numpy as np

from normlab import (
    Array,
    Check,
    Config,
    Draw,
    Failed,
    Trial,
    Tried,
    check,
    close,
    describe,
    expect_own_slope,
    same,
)

from .net import Net, batch, build, config, kind, net
from .network import bound, expect_option, regularisation, require_option, training

# A unit is dropped for all three examples about half the time. So with 40 of them in a layer,
# right code shows both fates all but once in 1e11 tries.
KEEP = 0.2
SIZES = (40, 42, 44, 40)
LABELS = np.arange(3)


def network_dropout_checks(model: Net) -> list[Check]:
    checks = (drops_hidden_units, dropout_modes, dropout_grads, with_batchnorm)
    penalty = replace(bound(regularisation, model), weight=2)
    return [penalty, *(bound(each, model) for each in checks)]


@check(weight=5, essential=True)
def drops_hidden_units(t: Trial, model: Net) -> None:
    """training drops units after every hidden layer, at the keep ratio, and nowhere else"""
    expect_option(t, model)
    _expect_dropping(t, None)


@check(weight=4, essential=True, needs=[require_option])
def dropout_modes(t: Trial, model: Net) -> None:
    """testing drops nothing, and training drops again afterwards"""
    _expect_switching(t, model)


@check(weight=5, essential=True, needs=[require_option])
def dropout_grads(t: Trial, model: Net) -> None:
    """with a seed, grads agrees with the slope of the loss"""
    _expect_gradients(t, model)


@check(weight=4, needs=[require_option])
def with_batchnorm(t: Trial, model: Net) -> None:
    """all of that holds together with batch norm"""
    _expect_dropping(t, "batchnorm")
    _expect_switching(t, net("batchnorm", model.keep))
    _expect_gradients(t, net("batchnorm", model.keep))


def _zeros(t: Trial, normalization: str | None) -> tuple[list[Array], list[Array], Tried]:
    """For each W, which rows and which columns of its gradient are zero, with every ReLU open."""
    chosen = config(t.draw, normalization, SIZES)
    model, params = net(normalization, KEEP).build(t.code, chosen), chosen.params
    model.set({k: np.abs(v) / 50 for k, v in params.items() if kind(k) == "W"})
    model.set({k: v + 5 for k, v in params.items() if kind(k) == "beta" or k == "b3"})
    grads = model.loss(t.draw.uniform((3, SIZES[0]), 1, 2), LABELS)[1]
    used = [model.gradient(grads, k, v) != 0 for k, v in params.items() if kind(k) == "W"]
    return [~dw.any(axis=1) for dw in used], [~dw.any(axis=0) for dw in used], model.tried


def _expect_dropping(t: Trial, normalization: str | None) -> None:
    rows, columns, tried = _zeros(t, normalization)
    for place, zeros in (("input", rows[0]), ("scores", columns[-1])):
        if zeros.any() and not zeros.all():
            raise Failed(f"Dropout acts on the {place}.", "layer-order", tried=tried)
    if spared := [i for i in range(1, len(rows)) if not rows[i].any()]:
        message = f"Nothing is dropped between hidden layer {spared[0]} and the next affine step."
        if columns[spared[0] - 1].any() or len(spared) < len(rows) - 1:
            raise Failed(message, "layer-order", tried=tried)
        x, y = batch(t.draw)
        losses = [build(t.code, t.draw, net(normalization, p)).loss(x, y)[0] for p in (KEEP, 1)]
        if not same(*losses):
            message = "Dropout changes the loss, but no unit is missing from the gradients."
            raise Failed(message, tried=tried)
        mistake = "dropout-skipped-with-batchnorm" if normalization else "option-ignored"
        raise Failed(message, mistake, tried=tried)

    (thinned, tried), (whole, _) = (_hidden_units(t, net(normalization, p)) for p in (KEEP, 1))
    kept = np.abs(thinned) > 1e-9
    if not (kept.any() and close(thinned * KEEP, whole * kept)):
        evidence = describe("h", thinned, whole * kept / KEEP)
        raise Failed(
            f"A hidden layer h is not what dropout should make of it. {evidence}", tried=tried
        )


def _hidden_units(t: Trial, options: Net) -> tuple[Array, Tried]:
    """What reaches the last layer. With its W at zero, its gradient spells that out."""
    sizes, draw = (6, 100, 4), t.draw.named("hidden units")
    chosen = config(draw, options.normalization, sizes)
    model, params = options.build(t.code, chosen), chosen.params
    model.set({"W2": np.zeros_like(params["W2"]), "b2": np.ones(4)})
    dw = model.gradient(model.loss(draw.uniform((3, 6)), LABELS)[1], "W2", params["W2"])
    return (dw[:, 3] - dw[:, :3].T) * len(LABELS), model.tried


def _expect_switching(t: Trial, options: Net) -> None:
    model, without = (build(t.code, t.draw, each) for each in (options, net(options.normalization)))
    x, y = batch(t.draw)
    for step in ("Before training", "After training"):
        for each in (model, without) if options.normalization else ():
            each.start_statistics(t.draw.named("statistics"))
        yours, expected = model.scores(x), without.scores(x)
        if not close(yours, expected):
            evidence = describe("scores", yours, expected, "without dropout")
            message = f"{step}, dropout alters the scores. {evidence}"
            mistakes = [] if same(model.scores(x), yours) else ["stays-in-train-mode"]
            raise Failed(message, *mistakes, tried=model.tried)
        if same(model.loss(x, y)[0], without.loss(x, y)[0]):
            message = "After testing, training drops nothing."
            raise Failed(message, "stays-in-test-mode", tried=model.tried)


def _expect_gradients(t: Trial, model: Net) -> None:
    try:
        _expect_own_slope(t, model)
    except Failed as fault:
        rows, columns, _ = _zeros(t, model.normalization)
        if type(fault) is not Failed or not rows[-1].any():
            raise
        if not columns[-2].any():
            raise Failed(fault, "dropout-missing-in-backward") from None
        if model.normalization and not t.difference(training(net(model.normalization)), "grads"):
            # Both steps are there. If each is right without the other, their order is not.
            _expect_own_slope(t, net(keep=model.keep))
            raise Failed(fault, "layer-order") from None
        raise


def _expect_own_slope(t: Trial, model: Net) -> None:
    def seeded(draw: Draw) -> Config:
        return config(draw, model.normalization, seed=draw.integer())

    expect_own_slope(t, model, seeded)
