"""Dropout, by its properties and never by one mask."""

import numpy as np

import normlab as nl

from .layers import FULLY_CONNECTED, layer

RATES, SHAPE = (0.2, 0.7), (100, 80)
MARGIN = 0.04  # By Hoeffding's bound, 8,000 fair draws exceed it with a chance below 1e-10.


def _inputs(draw: nl.Draw) -> list[nl.Arguments]:
    x = draw.alternating(SHAPE[0] * SHAPE[1]).reshape(SHAPE)
    return [{"x": x, "dropout_param": {"mode": "train", "p": p}} for p in RATES]


def _expect(name: str, yours: nl.Array, expected: nl.Array, done: nl.Pass) -> None:
    if not nl.close(yours, expected):
        raise nl.Failed(nl.describe(name, yours, expected), tried=done.returned.tried)


def _require_dropping(t: nl.Trial, subject: nl.Subject) -> None:
    out = DROPOUT.run(t.code, _inputs(t.draw)[0]).out
    if out.shape != SHAPE or not 0 < np.count_nonzero(out) < out.size:
        message = f"This can be judged once {DROPOUT.name} drops some entries and keeps others."
        raise nl.Blocked(message, on=DROPOUT.name)


def _require_output(t: nl.Trial, backward: nl.Backward) -> None:
    nl.require_forward(t, backward, lambda: _require_dropping(t, backward))


@nl.check(weight=4, essential=True)
def training(t: nl.Trial, dropout: nl.Function) -> None:
    """training drops a fraction p of the entries, and divides the rest by 1 - p"""
    for p, arguments in zip(RATES, _inputs(t.draw), strict=True):
        done, scaled = dropout.run(t.code, arguments), arguments["x"] / (1 - p)
        if abs((rate := np.mean(done.out == 0)) - p) > MARGIN:
            raise nl.Failed(f"At p = {p}, yours dropped {rate:.1%} of a large array.")
        _expect("out", done.out, scaled * (done.out != 0 if done.out.shape == SHAPE else 1), done)


@nl.check(weight=2, essential=True, needs=[_require_dropping])
def testing(t: nl.Trial, dropout: nl.Function) -> None:
    """test mode returns its input"""
    x = t.draw.uniform((6, 5))
    done = dropout.run(t.code, {"x": x, "dropout_param": {"mode": "test", "p": RATES[0]}})
    _expect("out", done.out, x, done)


@nl.check(weight=4, essential=True, needs=[_require_output])
def same_mask(t: nl.Trial, backward: nl.Backward) -> None:
    """the backward pass uses the mask and the scale of its own forward pass"""
    for arguments in _inputs(t.draw):
        done, dout = DROPOUT.run(t.code, arguments), t.draw.uniform(SHAPE)
        dx = backward.run(t.code, dout, done).values["dx"]
        _expect("dx", dx, dout * done.out / arguments["x"], done)


DROPOUT = layer("Dropout", FULLY_CONNECTED, _inputs, "x", forbidden=["dropout", "autograd"])
CHECKS = [training(DROPOUT), testing(DROPOUT), same_mask(nl.backward_of(DROPOUT))]
