"""Batch norm as a module and as an autograd.Function, and RMSNorm.

The essential checks use no default setting, and a large eps, so that a slip in any of them shows.
"""

from collections.abc import Iterator
from dataclasses import replace

from normlab import (
    Arguments,
    Array,
    Blocked,
    Check,
    Draw,
    Failed,
    Function,
    Module,
    Part,
    Setup,
    Trial,
    Verdict,
    gradients,
    inputs_unchanged,
    layer_gradients,
    layer_state,
    layer_values,
    module_state_dict,
    values,
)

from .guards import any_axes, holds, minding_own_backward

FINISHED = ["batch_norm", "instance_norm", "layer_norm", "group_norm", "rms_norm"]
PARAMETERS = ["weight", "bias"]
BUFFERS = ["running_mean", "running_var", "num_batches_tracked"]


def affine(draw: Draw, features: int) -> dict[str, Array]:
    return {"weight": draw.alternating(features), "bias": draw.uniform((features,))}


def batch(draw: Draw, *shape: int) -> Arguments:
    return {"x": draw.uniform(shape, -4, 8)}


def rows(draw: Draw) -> int:
    """Enough for the variance to be much the same on every seed, but few for `debug`."""
    return 4 if draw.plain else 16


def training(draw: Draw) -> Iterator[Setup]:
    for features, eps, momentum, sizes in (3, 0.5, 0.3, (rows(draw), 12)), (12, 1.0, 0.6, (12,)):
        arguments = {"num_features": features, "eps": eps, "momentum": momentum}
        yield Setup(arguments, affine(draw, features), [batch(draw, n, features) for n in sizes])


def evaluation(draw: Draw) -> Iterator[Setup]:
    running = {"running_mean": draw.uniform((4,)), "running_var": draw.uniform((4,), 0.2, 3)}
    calls = batch(draw, 5, 4), batch(draw, 1, 4)
    yield Setup({"num_features": 4, "eps": 0.1}, affine(draw, 4) | running, [("eval", {}), *calls])


def back_to_training(draw: Draw) -> Iterator[Setup]:
    calls = ("eval", {}), batch(draw, 5, 4), ("train", {}), batch(draw, 2, 4)  # type: ignore[var-annotated]
    yield Setup({"num_features": 4}, affine(draw, 4), calls)
    yield Setup({"num_features": 4}, affine(draw, 4), [("no_grad", {}), batch(draw, 3, 4)])


def small_batch(draw: Draw) -> Iterator[Setup]:
    """Its variance is near the default eps."""
    yield Setup({"num_features": 3}, affine(draw, 3), [{"x": draw.uniform((rows(draw), 3)) / 200}])


def function_inputs(draw: Draw) -> Iterator[Arguments]:
    for size, features, eps in (rows(draw), 3, 0.5), (12, 12, 1.0):
        yield batch(draw, size, features) | affine(draw, features) | {"eps": eps}


def vectors(draw: Draw, *shape: int, eps: float = 0.5) -> Setup:
    dim = shape[-1]
    return Setup({"dim": dim, "eps": eps}, {"weight": draw.alternating(dim)}, [batch(draw, *shape)])


def sequences(draw: Draw) -> Iterator[Setup]:
    yield vectors(draw, 2, 3, rows(draw))
    yield vectors(draw, 2, 12, 12, eps=1.0)


def small_vectors(draw: Draw) -> Iterator[Setup]:
    """Their mean square is near the default eps."""
    yield Setup({"dim": 5}, {"weight": draw.alternating(5)}, [{"x": draw.uniform((2, 3, 5)) / 500}])


def other_axes(draw: Draw) -> Iterator[Setup]:
    for leading in (3,), (2, 4, 3), ():
        yield vectors(draw, *leading, 5)


function = Function(
    "BatchNormFunction",
    "modules.py",
    function_inputs,
    gradients=["x", *PARAMETERS],
    autograd=True,
    forbidden=[*FINISHED, "autograd"],
    stand_in="type('BatchNormFunction', (), {'apply': lambda x, weight, bias, eps: "
    "torch.nn.functional.batch_norm(x, None, None, weight, bias, True, eps=eps)})",
)
module = Module(
    "BatchNorm1d",
    "modules.py",
    training,
    gradients=["x"],
    parameters=PARAMETERS,
    uses=[function],
    forbidden=FINISHED,
)
rmsnorm = Module(
    "RMSNorm",
    "modules.py",
    sequences,
    gradients=["x"],
    parameters=["weight"],
    forbidden=FINISHED,
    stand_in="lambda dim, eps=1e-6: torch.nn.RMSNorm(dim, eps)",
)

in_eval = layer_values(
    module, evaluation, name="eval", title="after eval(), it uses the running statistics"
)
buffers = layer_state(
    module, BUFFERS, title="each batch moves the buffers, and leaves them no graph", weight=4
)
unchanged = inputs_unchanged(function)


def more_than_a_wrapper(check: Check) -> Check:
    """A stand-in for BatchNormFunction earns nothing for a module with no work of its own."""

    def run(t: Trial) -> None:
        check.run(t)
        instance = module.build(t.code, next(training(t.draw)))
        module.run(instance, batch(t.draw, 4, 3))
        has_stood_in = t.code.ask_graph(module, instance.last, "has_stood_in") is True
        if has_stood_in and not (holds(buffers, t) or holds(in_eval, t)):
            raise Blocked(
                "BatchNormFunction does this work for your module, and is not right yet. This waits"
                " for that function, or for the module's own work: its buffers, or eval()."
            )

    return replace(check, run=run)


def nothing_overwritten(t: Trial) -> None:
    unchanged.run(t)
    done = function.run(t.code, next(function_inputs(t.draw)))
    try:
        reply = t.code.ask_graph(
            function, done.returned, "overwrites", *function.douts(done, t.draw)
        )
    except Verdict:
        return  # The check of the gradients charges a backward pass that does not run.
    if reply is True:
        raise Failed("BatchNormFunction.backward changed the caller's dout.", "changes-its-input")


DEFAULT_EPS = "eps has the default that the stub gives it"
module_checks = [
    module_state_dict(module, initial=[*PARAMETERS, *BUFFERS], weight=3),
    more_than_a_wrapper(
        layer_values(module, title="in training, it uses the batch's statistics", weight=5)
    ),
    buffers,
    replace(in_eval, essential=True, weight=5),
    more_than_a_wrapper(minding_own_backward(layer_gradients(module, weight=5))),
    layer_state(
        module,
        BUFFERS,
        back_to_training,
        name="modes",
        title="the buffers rest after eval(), and move after train(), even under no_grad",
        weight=1,
    ),
    more_than_a_wrapper(
        layer_values(module, small_batch, name="defaults", title=DEFAULT_EPS, weight=1)
    ),
    minding_own_backward(
        layer_gradients(
            module,
            evaluation,
            name="eval_gradients",
            title="gradients flow after eval() too",
            weight=1,
        )
    ),
]
rmsnorm_checks = [
    module_state_dict(rmsnorm, initial=["weight"]),
    layer_values(rmsnorm),
    minding_own_backward(layer_gradients(rmsnorm, weight=2)),
    replace(any_axes(layer_values(rmsnorm), layer_values(rmsnorm, other_axes)), weight=1),
    layer_values(rmsnorm, small_vectors, name="defaults", title=DEFAULT_EPS, weight=1),
]
function_checks = [values(function, weight=3), gradients(function, weight=6)]

PARTS = [
    Part("batchnorm_module", "Batch norm as a module", 25, module_checks),
    Part(
        "batchnorm_function",
        "Batch norm's backward pass by hand",
        20,
        [*function_checks, replace(unchanged, run=nothing_overwritten)],
    ),
    Part("rmsnorm", "RMSNorm", 10, rmsnorm_checks),
]
