"""Four parts of Stanford's CS336, assignment 1, graded through tests/adapters.py alone."""

from dataclasses import replace

import normlab as nl

NAME, TITLE = "cs336-a1", "The parts of a transformer"
LIBRARY = "torch"
IMPORTS = ["einops", "jaxtyping"]  # Add "einx" if your students use it, and install it.
LAYOUT = nl.Layout(subfolders=("tests",))
FILE = "adapters.py"


def _features(draw: nl.Draw, shape: tuple[int, ...], size: float, eps: float) -> nl.Arguments:
    weights, x = draw.alternating(shape[-1]), size * draw.uniform(shape, -1, 2)
    return {"d_model": shape[-1], "eps": eps, "weights": weights, "in_features": x}


def sequences(draw: nl.Draw) -> list[nl.Arguments]:
    return [_features(draw, (2, 3, 6), 3, 1e-5)]


def tiny(draw: nl.Draw) -> list[nl.Arguments]:
    return [_features(draw, (2, 3, 6), 0.03, 1e-3)]


def ranks(draw: nl.Draw) -> list[nl.Arguments]:
    return [_features(draw, shape, 3, 1e-5) for shape in ((3, 6), (2, 3, 4, 6))]


def logits(draw: nl.Draw) -> list[nl.Arguments]:
    return [{"in_features": draw.uniform((3, 5), -3, 3), "dim": -1}]


def axes(draw: nl.Draw) -> list[nl.Arguments]:
    return [{"in_features": draw.uniform((2, 3, 4)), "dim": dim} for dim in (0, 1, 2)]


def large(draw: nl.Draw) -> list[nl.Arguments]:
    return [{"in_features": draw.uniform((3, 5)) + [[1000], [0], [-1000]], "dim": -1}]


def _attention(draw: nl.Draw, *batch: int) -> nl.Arguments:
    arrays = draw.arrays(Q=(*batch, 3, 6), K=(*batch, 5, 6), V=(*batch, 5, 4))
    noise = draw.uniform((*batch, 3, 5))
    mask = noise >= noise.mean(-1, keepdims=True)  # Every query sees some key, and not all.
    return {name: 2 * array for name, array in arrays.items()} | {"mask": mask}


def masked(draw: nl.Draw) -> list[nl.Arguments]:
    return [_attention(draw, 2), _attention(draw, 2, 4)]


def unmasked(draw: nl.Draw) -> list[nl.Arguments]:
    return [_attention(draw, 2) | {"mask": None}]


def _descent(draw: nl.Draw, **shapes: tuple[int, ...]) -> nl.Setup:
    """A large rate and decay, so that each shows. The two usual places for eps then agree."""
    options: nl.Arguments = {"lr": 0.1, "betas": (0.8, 0.95), "eps": 1e-10, "weight_decay": 0.3}
    params = [*draw.arrays(**shapes).values()]
    return nl.Setup({"params": params, **options}, {}, [draw.arrays(**shapes) for _ in range(4)])


def steps(draw: nl.Draw) -> list[nl.Setup]:
    return [_descent(draw, w=(3, 4)), _descent(draw, w=(3, 4), b=(5,))]


def skipping(draw: nl.Draw) -> list[nl.Setup]:
    setup = _descent(draw, w=(3, 4), b=(5,))
    return [replace(setup, calls=[draw.arrays(w=(3, 4)) | {"b": None}, *setup.calls])]


def _values(function: nl.Function, corners: dict[nl.Inputs, str]) -> list[nl.Check]:
    others = (
        nl.values(function, f, name=f.__name__, title=t, weight=1) for f, t in corners.items()
    )
    return [nl.values(function), *others]


rmsnorm = nl.Function("run_rmsnorm", FILE, sequences, forbidden=["rms_norm"])
softmax = nl.Function("run_softmax", FILE, logits, forbidden=["softmax"])
attention = nl.Function(
    "run_scaled_dot_product_attention", FILE, masked, forbidden=["scaled_dot_product"]
)
adamw = nl.Optimiser("get_adamw_cls()", FILE, steps, forbidden=["adam", "adamw"])

RMSNORM = _values(rmsnorm, {tiny: "eps does its job", ranks: "it takes any number of axes"})
SOFTMAX = _values(softmax, {axes: "it works along any axis", large: "it takes large inputs"})
ADAMW = [
    nl.layer_values(adamw, name="steps", title="each step moves the parameters as AdamW does"),
    nl.layer_values(adamw, skipping, name="skips", title="a gradient may be None", weight=1),
]
PARTS = [
    nl.Part("rmsnorm", "RMSNorm", 25, RMSNORM),
    nl.Part("softmax", "Softmax", 15, SOFTMAX),
    nl.Part("attention", "Attention", 30, _values(attention, {unmasked: "the mask is optional"})),
    nl.Part("adamw", "AdamW", 30, ADAMW),
]
