"""Checks on a layer's gradients."""

import ast

from normlab import (
    Backward,
    Blocked,
    Check,
    Crashed,
    Failed,
    Trial,
    backward_of,
    check,
    close,
    expect_repeatable,
    fail_on,
    follows_reference,
    gradient_fault,
    gradient_probe,
    reach,
    refuse_numerical,
    require_a_gradient,
    require_output,
)

from .layers import Batches, Layer, with_options
from .paths import misweighted
from .source import repeats


def backward_checks(layer: Layer, name: str = "") -> list[Check]:
    """The checks on a layer's backward pass or, by name, on a second one."""
    checks = [dx, dgamma, dbeta, gradients_eps] if layer.standardises else [dx]
    backward = backward_of(layer, name) if name else backward_of(layer)
    return [each(backward, layer) for each in (*checks, gradients_edges, backward_changes_nothing)]


def require_usual_output(t: Trial, backward: Backward, layer: Layer) -> None:
    require_output(t, backward, layer.inputs)


def require_edge_output(t: Trial, backward: Backward, layer: Layer) -> None:
    require_output(t, backward, layer.edge_batches())


def require_real_work(t: Trial, backward: Backward, layer: Layer) -> None:
    """An easy gradient earns nothing behind a forward pass that does not normalise."""
    require_output(t, backward, layer.inputs)
    if not follows_reference(t, backward, layer.inputs, "dx"):
        layer.require_nearly_right(t)
    _refuse_shortcuts(t, backward, layer)


def require_dx(t: Trial, backward: Backward, layer: Layer) -> None:
    if _fault(t, backward, layer.inputs, "dx"):
        raise Blocked("This waits for dx to be right on ordinary inputs.")


@check(weight=10, essential=True, needs=[require_usual_output])
def dx(t: Trial, backward: Backward, layer: Layer) -> None:
    """dx agrees with the slope of the forward pass"""
    fault = _fault(t, backward, layer.inputs, "dx")
    if fault and not (fault.mistakes or t.difference(layer.output(), "out")):
        raise Failed(fault, *misweighted(t, gradient_probe(backward, layer.inputs)))
    fail_on([fault])
    _refuse_shortcuts(t, backward, layer)


@check(weight=4, essential=True, needs=[require_real_work])
def dgamma(t: Trial, backward: Backward, layer: Layer) -> None:
    """dgamma agrees with the slope of the forward pass"""
    fail_on([_fault(t, backward, layer.inputs, "dgamma")])


@check(weight=3, essential=True, needs=[require_real_work])
def dbeta(t: Trial, backward: Backward, layer: Layer) -> None:
    """dbeta agrees with the slope of the forward pass"""
    fail_on([_fault(t, backward, layer.inputs, "dbeta")])


@check(weight=4, needs=[require_real_work, require_dx])
def gradients_eps(t: Trial, backward: Backward, layer: Layer) -> None:
    """the gradients hold when the variance is as small as eps"""
    faults = []
    for name in _already_right(t, backward, layer, "dx", "dgamma"):
        given, default = layer.batches("given eps"), layer.batches("default eps")
        if fault := _fault(t, backward, given, name) or _fault(t, backward, default, name):
            hard_coded = not _fault(t, backward, default, name)
            of_eps = hard_coded or _right_without_eps(t, backward, layer, name)
            if any(t.difference(layer.output(s), "out") for s in ("given eps", "default eps")):
                if of_eps and not _roots_without_eps(t, backward):
                    continue  # The forward pass has mishandled eps, and cached the result.
                of_eps = False
            fault = Failed(fault, *(["eps-differs-in-backward"] if of_eps else []))
            fault.message = f"{name} is right for a large variance, but not a small one. {fault}"
            faults.append(fault)
    fail_on(faults)


@check(weight=1, needs=[require_real_work, require_edge_output, require_dx])
def gradients_edges(t: Trial, backward: Backward, layer: Layer) -> None:
    """the gradients hold for unusual shapes and extreme settings"""
    names = _already_right(t, backward, layer, *backward.names)
    try:
        fail_on([_fault(t, backward, layer.edge_batches(), name) for name in names])
    except Crashed as crash:
        raise Crashed(crash.error, crash, "edge-case-crash") from None


@check(weight=3, needs=[require_real_work])
def backward_changes_nothing(t: Trial, backward: Backward, layer: Layer) -> None:
    """the backward pass leaves dout and the cache as they were"""
    expect_repeatable(t, backward, layer.example(t.draw, "default eps"))  # where eps would show
    require_a_gradient(t, backward)


def expect_gradients(t: Trial, backward: Backward, layer: Layer, mode: str) -> None:
    """Fail on a gradient that is right on ordinary training inputs, but not in this mode."""
    names = _already_right(t, backward, layer, *backward.names)
    inputs = [layer.batches(scale, mode) for scale in ("wide", "given eps")]
    faults = [_fault(t, backward, batches, name) for batches in inputs for name in names]
    if any(faults):
        mistakes = t.diagnose(gradient_probe(backward, inputs[0]), "dx")
        raise Failed(next(filter(None, faults)), *mistakes)


def _already_right(t: Trial, backward: Backward, layer: Layer, *names: str) -> list[str]:
    """Those that are right on ordinary inputs. A fault shows there first, and is named there."""
    return [name for name in names if not _fault(t, backward, layer.inputs, name)]


def _right_without_eps(t: Trial, backward: Backward, layer: Layer, name: str) -> bool:
    """With eps zero, shrinking x scales dx up by as much, and leaves the other gradients alone."""
    arguments = with_options(layer.example(t.draw), eps=0.0)
    dout, factor = t.draw.uniform(arguments["x"].shape), 2e-5
    statistics = {"running_mean": factor, "running_var": factor**2}
    options = arguments["options"]
    small = with_options(
        arguments | {"x": arguments["x"] * factor},
        **{key: options[key] * by for key, by in statistics.items() if key in options},
    )
    large_gradient, small_gradient = (
        backward.run(t.code, dout, layer.run(t.code, each)).values[name]
        for each in (arguments, small)
    )
    return close(small_gradient * (factor if name == "dx" else 1), large_gradient)


def _roots_without_eps(t: Trial, backward: Backward) -> bool:
    """Whether a backward pass works out a std of its own, with no eps under the root."""
    roots: list[ast.expr] = []
    for node in (n for function in reach(t.code.submission, backward) for n in ast.walk(function)):
        match node:
            case ast.Call(ast.Attribute(attr="sqrt" | "std") | ast.Name("sqrt")):
                roots.append(node)
            case ast.BinOp(_, ast.Pow(), power) | ast.Call(ast.Attribute(attr="power"), [_, power]):
                roots += [node] if any(s in ast.unparse(power) for s in (".5", "/")) else []
    return any("eps" not in ast.unparse(root) for root in roots)


def _refuse_shortcuts(t: Trial, backward: Backward, layer: Layer) -> None:
    refuse_numerical(t, backward)
    first = backward_of(layer)
    if backward is not first and t.once(
        ("repeats", backward), lambda: repeats(t.code, backward, first)
    ):
        remark = f"{backward.name} and {first.name} are the same: one calls or repeats the other."
        if t.code.settings.get("repeated_backward") == "charged":
            raise Failed(f"{remark} Your course asks for two derivations.")
        t.remarks.append(remark)


def _fault(t: Trial, backward: Backward, batches: Batches, name: str) -> Failed | None:
    return gradient_fault(t, backward, batches, name, batches.smooth)
