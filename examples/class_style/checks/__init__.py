"""A class with a forward pass, a backward pass and running statistics."""

from collections.abc import Iterator

from normlab import Draw, Layer, Part, Setup, layer_gradients, layer_state, layer_values

NAME = "batchnorm-class"
TITLE = "Batch normalisation as a class"


def training(draw: Draw, size: float = 3) -> Iterator[Setup]:
    """BW = 1 and Bb = 0 would hide mistakes."""
    for arguments in {"num_features": 4}, {"num_features": 4, "alpha": 0.7}:
        params = {"BW": draw.alternating(4)[None], "Bb": draw.uniform((1, 4))}
        yield Setup(arguments, params, [{"Z": size * draw.uniform((n, 4), -1, 2)} for n in (7, 5)])


def tiny(draw: Draw) -> Iterator[Setup]:
    """The variance is about eps."""
    return training(draw, 1e-4)


def evaluation(draw: Draw) -> Iterator[Setup]:
    """The statistics are set from outside. The second call shows whether the first moved them."""
    for size, setup in zip((3, 1e-4), training(draw), strict=True):
        mean, var = size * draw.uniform((1, 4)), size**2 * draw.uniform((1, 4), 0.5, 2)
        state = {**setup.attributes, "running_M": mean, "running_V": var}
        calls = [{"Z": size * draw.uniform((n, 4)), "eval": True} for n in (7, 1)]
        yield Setup(setup.arguments, state, calls)


bn = Layer(
    "BatchNorm1d", "batchnorm.py", training, gradients=["Z"], params={"BW": "dLdBW", "Bb": "dLdBb"}
)
eps = layer_values(bn, tiny, name="eps", title="eps does its job on a tiny variance", weight=1)

PARTS = [
    Part("forward", "The training output", 30, [layer_values(bn), eps]),
    Part("running", "The running statistics", 15, [layer_state(bn, ["running_M", "running_V"])]),
    Part("evaluation", "The output with eval", 15, [layer_values(bn, evaluation)]),
    Part("backward", "The backward pass", 40, [layer_gradients(bn)]),
]
