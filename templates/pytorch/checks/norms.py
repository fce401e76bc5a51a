"""Batch norm as a module and as an autograd.Function, and RMSNorm.

The essential checks use no default setting, and a large eps, so that a slip in any of them shows.
"""

from collections.abc import Iterator
from dataclasses import replace

from normlab import (
    Arguments,
    Array,
    Draw,
    Function,
    Module,
    Part,
    Setup,
    gradients,
    inputs_unchanged,
    layer_gradients,
    layer_state,
    layer_values,
    module_state_dict,
    values,
)

from .axes import any_axes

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


def function_inputs(draw: Draw) -> Iterator[Arguments]:
    for size, features, eps in (rows(draw), 3, 0.5), (12, 12, 1.0):
        yield batch(draw, size, features) | affine(draw, features) | {"eps": eps}


def vectors(draw: Draw, *shape: int, eps: float = 0.5) -> Setup:
    dim = shape[-1]
    return Setup({"dim": dim, "eps": eps}, {"weight": draw.alternating(dim)}, [batch(draw, *shape)])


def sequences(draw: Draw) -> Iterator[Setup]:
    yield vectors(draw, 2, 3, rows(draw))
    yield vectors(draw, 2, 12, 12, eps=1.0)


def other_axes(draw: Draw) -> Iterator[Setup]:
    for leading in (3,), (2, 4, 3), ():
        yield vectors(draw, *leading, 5)


module = Module(
    "BatchNorm1d",
    "modules.py",
    training,
    gradients=["x"],
    parameters=PARAMETERS,
    forbidden=FINISHED,
)
function = Function(
    "BatchNormFunction",
    "modules.py",
    function_inputs,
    gradients=["x", *PARAMETERS],
    autograd=True,
    forbidden=[*FINISHED, "autograd"],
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
module_checks = [
    module_state_dict(module, initial=[*PARAMETERS, *BUFFERS], weight=3),
    layer_values(module, title="in training, it uses the batch's statistics", weight=5),
    layer_state(
        module, BUFFERS, title="each batch moves the buffers, and leaves them no graph", weight=4
    ),
    replace(in_eval, essential=True, weight=5),
    layer_gradients(module, weight=5),
    layer_state(
        module,
        BUFFERS,
        back_to_training,
        name="modes",
        title="the buffers rest after eval(), and move again after train()",
        weight=2,
    ),
    layer_gradients(
        module, evaluation, name="eval_gradients", title="gradients flow after eval() too", weight=1
    ),
]
rmsnorm_checks = [
    module_state_dict(rmsnorm, initial=["weight"]),
    layer_values(rmsnorm),
    layer_gradients(rmsnorm, weight=2),
    any_axes(layer_values(rmsnorm), layer_values(rmsnorm, other_axes)),
]
function_checks = [values(function, weight=3), gradients(function, weight=6)]

PARTS = [
    Part("batchnorm_module", "Batch norm as a module", 25, module_checks),
    Part(
        "batchnorm_function",
        "Batch norm's backward pass by hand",
        20,
        [*function_checks, inputs_unchanged(function)],
    ),
    Part("rmsnorm", "RMSNorm", 10, rmsnorm_checks),
]
