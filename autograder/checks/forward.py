"""Checks on a layer's training output."""

import numpy as np

from ..judge.compare import close
from ..judge.trial import Trial
from ..judge.verdicts import Blocked, Crashed, Failed, Stopped, Verdict, fail_on
from ..parts import Layer
from .layer_probes import constant_input, output, setup
from .registry import check


@check("forward", weight=8)
def output_values(t: Trial) -> None:
    """the training output follows the definition"""
    t.expect(output(t.subject, "wide", "train"), "out")


@check("forward", weight=3, when=lambda layer: layer.standardises)
def output_eps(t: Trial) -> None:
    """eps, given or default, does its job when the variance is tiny or zero"""
    expect_eps(t, "train")
    t.expect(constant_input(t.subject), "out")


@check("forward", weight=1, when=lambda layer: layer.edges)
def output_edges(t: Trial) -> None:
    """the output is right for the smallest shapes and the extreme settings"""
    try:
        t.expect(output(t.subject, "edges", "train"), "out")
    except Crashed as crash:
        usual = t.readings(output(t.subject, "wide", "train"))
        raise crash if usual.interruption else Crashed(crash.message, "edge-case-crash") from None


@check("forward", weight=2)
def forward_inputs_unchanged(t: Trial) -> None:
    """the forward pass leaves its input arrays as they were"""
    inputs, options = setup(t.draw, t.subject, t.subject.cases[0])
    expect_unchanged(t.student.forward(t.subject, inputs, options).changed, t.subject.forward)
    require_normalising(t)

    def single(values: dict) -> dict:
        return {k: v.astype("f4") if isinstance(v, np.ndarray) else v for k, v in values.items()}

    if t.student.forward(t.subject, single(inputs), single(options)).dtype != np.float32:
        t.note("float32 came back as float64. That costs nothing here, but it slows training.")


@check("forward", weight=1, when=lambda layer: layer.modes)
def unknown_mode(t: Trial) -> None:
    """a mode other than "train" or "test" raises ValueError"""
    require_normalising(t)
    expect_value_error(t, *setup(t.draw, t.subject, t.subject.cases[0], mode="eval"))


def expect_eps(t: Trial, mode: str) -> None:
    regimes = ("given eps", "default eps")
    faults = [t.fault(output(t.subject, regime, mode), "out") for regime in regimes]
    if any(faults) and not t.difference(output(t.subject, "wide", mode), "out"):
        t.note("The output is right for a large variance, and wrong only for a small one.")
    fail_on(faults)


def expect_unchanged(changed: list[str], function: str) -> None:
    if changed:
        names = " and ".join(dict.fromkeys(changed))
        raise Failed(f"{function} changed the caller's {names}.", "changes-its-input")


def expect_value_error(t: Trial, inputs: dict, options: dict, *mistakes: str) -> None:
    try:
        tried = t.student.forward(t.subject, inputs, options).tried
    except Crashed as crash:
        if not crash.message.startswith("ValueError"):
            raise Failed(f"Expected a ValueError, but got {crash.message}") from None
    except Stopped:
        raise
    except Verdict as verdict:
        raise Failed(f"Expected a ValueError. {verdict.message}") from None
    else:
        raise Failed(f"Expected a ValueError, but got a result.\nTried: {tried}", *mistakes)


def require_normalising(t: Trial) -> None:
    """Block a check that a forward pass could meet by doing nothing, unless it is nearly right.

    Nearly right means that the output depends on gamma and beta, that one entry of x affects
    others, and that scaling x changes little.
    """
    layer = t.subject
    if not t.difference(output(layer, "wide", "train"), "out"):
        return
    inputs, options = setup(t.draw, layer, layer.cases[0])
    x, base = inputs["x"], t.student.forward(layer, inputs, options).out

    def moved(**changes: np.ndarray) -> np.ndarray:
        """Which outputs these changes move by more than a thousandth."""
        out = t.student.forward(layer, inputs | changes, options).out
        same_shape = out.shape == base.shape
        return (
            ~(np.abs(out - base) <= 1e-3 * np.abs(base).max()) if same_shape else np.ones(1, bool)
        )

    nudged = x.copy()
    nudged.flat[0] += 3 * x.max()
    nearly = base.shape == x.shape and np.isfinite(base).all() and moved(x=nudged).sum() > 1
    if nearly and layer.standardises:
        affine = all(moved(**{name: inputs[name] + 1}).any() for name in ("gamma", "beta"))
        nearly = affine and not moved(x=2 * x).any()
    if not nearly:
        raise Blocked(f"This waits for {layer.forward}, which does not normalise yet.")


def prepare(t: Trial) -> None:
    """Before any check on a layer that may take gamma in several shapes, find the student's."""
    layer = t.subject
    if not isinstance(layer, Layer) or len(layer.gamma_shapes) == 1:
        return
    if layer in t.student.gamma_shapes:
        return
    usual = output(layer, "wide", "train")
    expected = t.key.expected(usual, t.seed)["out"]

    def merit(shape: tuple[int, ...]) -> tuple[int, int]:
        t.student.gamma_shapes[layer] = shape
        pairs = list(
            zip(usual.run(t.student, t.seed).arrays().get("out", []), expected, strict=False)
        )
        return sum(close(*pair) for pair in pairs), sum(a.shape == b.shape for a, b in pairs)

    t.student.gamma_shapes[layer] = max(layer.gamma_shapes, key=merit)
