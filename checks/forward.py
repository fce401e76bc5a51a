"""Checks on a layer's training output."""

from collections.abc import Iterator

import numpy as np

from normlab import (
    Arguments,
    Check,
    Code,
    Crashed,
    Draw,
    Failed,
    Reading,
    Trial,
    Unwritten,
    check,
    close,
    describe,
    expect_unchanged,
    fail_on,
    outputs,
    probe,
)

from .layers import Case, Layer, with_options
from .pooling import wrong_pooling

DEFAULT_EPS = 1e-5


def forward_checks(layer: Layer, vets_mode: bool = True) -> list[Check]:
    """With vets_mode, the contract of a layer that has modes is to refuse any other."""
    checks = [output_values(layer)]
    if layer.standardises:
        checks.append(output_eps(layer))
    checks += [output_edges(layer), forward_inputs_unchanged(layer)]
    if layer.has_modes and vets_mode:
        checks.append(unknown_mode(layer))
    return checks


def require_normalising(t: Trial, layer: Layer) -> None:
    layer.require_nearly_right(t)


@check(weight=10, essential=True)
def output_values(t: Trial, layer: Layer) -> None:
    """the training output follows the definition"""
    if fault := t.fault(layer.output(), "out"):
        out, shape = t.readings(layer.output()).arrays()["out"][0], layer.inputs.cases[0].shape
        if not fault.mistakes and (out.ndim > len(shape) or out.size > np.prod(shape)):
            raise Failed(fault, "gamma-broadcast")
        fail_on([fault, None if fault.mistakes else wrong_pooling(t, layer)])


@check(weight=2)
def output_eps(t: Trial, layer: Layer) -> None:
    """eps, given or default, does its job when the variance is tiny or zero"""
    expect_eps(t, layer, "train")
    t.expect(constant_input(layer), "out")
    if evidence := t.difference(layer.output("zero eps"), "out"):
        as_default = _acts_as_default(t, layer, 0.0)
        raise Failed(evidence, *(["zero-taken-for-missing"] if as_default else []))


@check(weight=1)
def output_edges(t: Trial, layer: Layer) -> None:
    """the output is right for unusual shapes and extreme settings"""
    try:
        edges = outputs(layer, layer.edge_batches())
        if evidence := t.difference(edges, "out"):  # A fault that shows elsewhere is named there.
            raise Failed(evidence)
        if layer.has_modes:
            _expect_one_example(t, layer)
    except Crashed as crash:
        if t.readings(layer.output()).interruption:
            raise
        raise Crashed(crash.error, crash, "edge-case-crash") from None


@check(weight=1)
def forward_inputs_unchanged(t: Trial, layer: Layer) -> None:
    """the forward pass leaves its input arrays as they were"""
    arguments = layer.example(t.draw)
    expect_unchanged(layer.run(t.code, arguments).changed, layer.name)
    layer.require_nearly_right(t)
    out = layer.run(t.code, _in_float32(arguments)).returned.value
    if isinstance(out, list) and getattr(out[0], "dtype", None) != np.float32:
        t.note("float32 came back as float64. That costs nothing here, but it slows training.")


@check(weight=1, needs=[require_normalising])
def unknown_mode(t: Trial, layer: Layer) -> None:
    """a mode other than "train" or "test" raises ValueError"""
    expect_value_error(t, layer, layer.example(t.draw, mode="eval"))


@probe
def constant_input(code: Code, draw: Draw, layer: Layer) -> Iterator[Reading]:
    arguments = layer.example(draw, "default eps")
    done = layer.run(code, arguments | {"x": np.full_like(arguments["x"], 0.25)})
    yield Reading("out", "out", done.out, done.returned.tried.then("with all of x the same"))


def expect_eps(t: Trial, layer: Layer, mode: str) -> None:
    given, default = (layer.output(scale, mode) for scale in ("given eps", "default eps"))
    evidence = t.difference(default, "out")
    if evidence and not (
        t.difference(given, "out")
        or t.difference(layer.output("wide", mode), "out")
        or _acts_as_default(t, layer, DEFAULT_EPS, mode)
    ):
        raise Failed(evidence, "eps-wrong-default")
    faults = [t.fault(each, "out") for each in (given, default)]
    if any(faults) and not t.difference(layer.output("wide", mode), "out"):
        t.note("The output is right for a large variance, and wrong only for a small one.")
    fail_on(faults)


def expect_value_error(t: Trial, layer: Layer, arguments: Arguments, *mistakes: str) -> None:
    try:
        tried = layer.run(t.code, arguments).returned.tried
    except Crashed as crash:
        if "ValueError" not in crash.error.kinds:
            fault = Crashed(crash.error, f"Expected a ValueError, but got {crash}")
            fault.tried = crash.tried
            raise fault from None
    except Unwritten:
        raise Failed("Expected a ValueError, but got None.", *mistakes) from None
    else:
        raise Failed("Expected a ValueError, but got a result.", *mistakes, tried=tried)


def _acts_as_default(t: Trial, layer: Layer, eps: float, mode: str = "train") -> bool:
    """Whether the output is the same with this eps as with none."""
    arguments = layer.example(t.draw, "default eps", mode)
    given = layer.run(t.code, with_options(arguments, eps=eps))
    return close(given.out, layer.run(t.code, arguments).out)


def _expect_one_example(t: Trial, layer: Layer) -> None:
    """One value has no spread, so the output is beta. PyTorch refuses it, and so may a student."""
    edge = layer.edges[-1]
    shape = (1, 3, *[1] * (len(edge.shape) - 2))
    arguments = layer.example(t.draw, case=Case(shape, options=edge.options))
    try:
        done = layer.run(t.code, arguments)
    except Crashed as crash:
        if "ValueError" in crash.error.kinds:
            return
        raise
    beta = arguments["beta"].reshape(shape)
    if not close(done.out, beta):
        raise Failed(describe("out", done.out, beta), tried=done.returned.tried)


def _in_float32(values: Arguments) -> Arguments:
    arrays = {k: v.astype(np.float32) for k, v in values.items() if isinstance(v, np.ndarray)}
    dicts = {k: _in_float32(v) for k, v in values.items() if isinstance(v, dict)}
    return values | arrays | dicts
