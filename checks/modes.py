"""Checks on a layer's running statistics and test mode. Neither group leans on the other."""

import ast
from collections.abc import Iterator

import numpy as np

from normlab import (
    Blocked,
    Check,
    Code,
    Draw,
    Failed,
    Reading,
    Trial,
    Verdict,
    check,
    close,
    describe,
    expect_unchanged,
    fail_on,
    listed,
    numbers,
    outputs,
    probe,
    reach,
)

from .forward import expect_eps
from .layers import STATISTICS, Layer, statistics, with_options


def running_checks(layer: Layer) -> list[Check]:
    return [running_mean(layer), running_var(layer), running_defaults(layer), running_edges(layer)]


def testing_checks(layer: Layer) -> list[Check]:
    checks = (test_output, test_eps, test_changes_nothing, test_ignores_batch, test_edges)
    return [each(layer) for each in checks]


@probe
def training_steps(code: Code, draw: Draw, layer: Layer, start: str) -> Iterator[Reading]:
    """Three batches, from given statistics and settings, or from the defaults."""
    case = layer.inputs.cases[0 if start == "given" else -1]
    shape = case.small_shape() if draw.plain else case.shape
    settings: dict[str, object] = {"mode": "train", "eps": 1e-12}
    if start == "given":
        settings |= {"eps": 0.05, "momentum": 0.7} | statistics(draw, shape[1], 1, 1)
    options: object = settings
    missing = None
    for step in range(1, 4):
        x = draw.uniform(shape, -1, step + 1)
        arguments = layer.example(draw, case=case) | {"x": x, "options": options}
        returned = layer.run(code, arguments).returned
        options, stored = returned.argument(len(arguments) - 1), returned.options
        tried = returned.tried.then(f"training step {step}")
        for name in STATISTICS:
            if name in stored and not (step == 1 and _unmoved(stored[name], settings.get(name))):
                yield Reading(name, name, code.vector(stored[name], name), tried)
            else:
                missing = missing or _why_unmoved(code, layer, name, stored)
    if missing:  # last, so that the other statistic is still judged
        raise missing


@probe
def edge_steps(code: Code, draw: Draw, layer: Layer) -> Iterator[Reading]:
    """One batch of each unusual shape, at a momentum of zero and of one in turn."""
    for case, momentum in zip(layer.edges[::-1], (0.0, 1.0, 0.0), strict=False):
        arguments = layer.example(draw, case=case)
        start = statistics(draw, arguments["x"].shape[1], 500, 500)
        returned = layer.run(code, with_options(arguments, momentum=momentum, **start)).returned
        for name in STATISTICS:
            yield Reading(name, name, code.vector(returned.options.get(name), name), returned.tried)


@probe
def untrained(code: Code, draw: Draw, layer: Layer) -> Iterator[Reading]:
    """Test mode, with the statistics that a layer starts with."""
    done = layer.run(code, layer.example(draw, "default eps") | {"options": {"mode": "test"}})
    yield Reading("out", "out", done.out, done.returned.tried)


def _unmoved(after: object, before: object) -> bool:
    if not (isinstance(after, np.ndarray) and isinstance(before, np.ndarray)):
        return False
    return np.array_equal(after.ravel(), before.ravel())


def _why_unmoved(code: Code, layer: Layer, name: str, stored: dict[str, object]) -> Verdict:
    message = f"Training does not move {name!r}. Afterwards, bn_param has {listed(stored)}."
    own_keys = [key for key in stored if key not in STATISTICS]
    if any("run" in key and name.removeprefix("running_") in key for key in own_keys):
        return Failed(message, "statistic-misnamed")
    if not any(map(_uses_momentum, reach(code.submission, layer))):
        return code.unwritten(layer, f"{layer.name} does not update {name}", whole=False)
    return Failed(message, "running-never-updated")


def _uses_momentum(function: ast.FunctionDef) -> bool:
    """Whether it does arithmetic with the momentum, or with a name that was given its value."""
    names = {"momentum"}
    for node in ast.walk(function):
        if isinstance(node, ast.Assign) and "momentum" in ast.unparse(node.value):
            names |= {each.id for each in ast.walk(node.targets[0]) if isinstance(each, ast.Name)}
    sums = (node for node in ast.walk(function) if isinstance(node, ast.BinOp | ast.AugAssign))
    return any(
        getattr(each, "id", None) in names or getattr(each, "value", None) in ("momentum", 0.9, 0.1)
        for node in sums
        for each in ast.walk(node)
    )


def require_usual_statistics(t: Trial, layer: Layer) -> None:
    if any(t.difference(training_steps(layer, "given"), name) for name in STATISTICS):
        raise Blocked("This waits for the statistics to be right on ordinary inputs.")


def require_usual_testing(t: Trial, layer: Layer) -> None:
    if any(t.difference(layer.output(scale, "test"), "out") for scale in ("wide", "default eps")):
        raise Blocked("This waits for test mode to be right on ordinary inputs.")


@check(weight=4, essential=True)
def running_mean(t: Trial, layer: Layer) -> None:
    """running_mean follows the batches, at the momentum that is given"""
    t.expect(training_steps(layer, "given"), "running_mean")


@check(weight=4, essential=True)
def running_var(t: Trial, layer: Layer) -> None:
    """running_var follows the batches, whatever eps is"""
    t.expect(training_steps(layer, "given"), "running_var")


@check(weight=1)
def running_defaults(t: Trial, layer: Layer) -> None:
    """the statistics start, and move, as the defaults say"""
    given, default = (training_steps(layer, start) for start in ("given", "default"))
    faults = []
    for name in STATISTICS:
        wrong_anyway = t.difference(given, name)  # Such a fault is named there.
        if evidence := t.difference(default, name):
            faults.append(Failed(evidence, *([] if wrong_anyway else ["wrong-default"])))
    fail_on(faults)


@check(weight=1, needs=[require_usual_statistics])
def running_edges(t: Trial, layer: Layer) -> None:
    """they also move rightly for unusual shapes, and a momentum of 0 or 1"""
    t.expect(edge_steps(layer), *STATISTICS)


@check(weight=4, essential=True)
def test_output(t: Trial, layer: Layer) -> None:
    """test mode normalises with the running statistics"""
    t.expect(layer.output("wide", "test"), "out")


@check(weight=2)
def test_eps(t: Trial, layer: Layer) -> None:
    """test mode uses eps as training does"""
    expect_eps(t, layer, "test")


@check(weight=2, essential=True)
def test_changes_nothing(t: Trial, layer: Layer) -> None:
    """test mode leaves the running statistics and its inputs alone"""
    arguments = layer.example(t.draw, "given eps", "test")
    done = layer.run(t.code, arguments)
    for name in STATISTICS:
        before = arguments["options"][name]
        after = numbers(done.returned.options.get(name), f"After test mode, {name}").ravel()
        if not close(after, before):
            evidence = describe(name, after, before, "before")
            raise Failed(f"Test mode changed {name}. {evidence}", "test-updates-statistics")
    expect_unchanged(done.changed, "Test mode")
    _require_running_statistics(t, layer)


@check(weight=1, essential=True)
def test_ignores_batch(t: Trial, layer: Layer) -> None:
    """in test mode, an example gets the same output alone as in a batch"""
    arguments = layer.example(t.draw, mode="test")
    first = np.atleast_1d(layer.run(t.code, arguments).out)[:1]
    alone = layer.run(t.code, arguments | {"x": arguments["x"][:1]})
    if np.isfinite(first).all() and not close(alone.out, first):
        evidence = describe("out", alone.out, first, "in a batch")
        mistakes = t.diagnose(layer.output("wide", "test"), "out")
        batch_statistics = set(mistakes) & {"test-uses-batch-statistics"}
        raise Failed(evidence, *batch_statistics, tried=alone.returned.tried)
    _require_running_statistics(t, layer)


@check(weight=1, needs=[require_usual_testing])
def test_edges(t: Trial, layer: Layer) -> None:
    """test mode works for unusual shapes, and before any training"""
    for each in (outputs(layer, layer.edge_batches("test")), untrained(layer)):
        fail_on([t.difference(each, "out")])


def _require_running_statistics(t: Trial, layer: Layer) -> None:
    """Block a check that test mode could meet by doing nothing."""
    if not t.difference(layer.output("wide", "test"), "out"):
        return
    arguments = layer.example(t.draw, mode="test")
    base = layer.run(t.code, arguments).out
    for name in STATISTICS:
        doubled = with_options(arguments, **{name: 2 * arguments["options"][name]})
        if not np.isfinite(base).all() or close(layer.run(t.code, doubled).out, base):
            raise Blocked(f"This waits for a test mode whose output depends on {name}.")
