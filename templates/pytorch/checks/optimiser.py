"""AdamW. Its steps, decay and eps are all large here, so that each one shows."""

from collections.abc import Iterator

from normlab import Arguments, Draw, Optimiser, Part, Setup, layer_values

SETTINGS: Arguments = {"lr": 0.2, "betas": (0.7, 0.9), "eps": 0.05, "weight_decay": 0.4}


def pair(draw: Draw) -> Arguments:
    """Two parameters, or their gradients."""
    return draw.arrays(w=(2, 3), b=(3,))


def steps(draw: Draw) -> Iterator[Setup]:
    yield Setup({"params": [*pair(draw).values()], **SETTINGS}, {}, [pair(draw) for _ in range(3)])


def groups(draw: Draw) -> Iterator[Setup]:
    w, b = pair(draw).values()
    own: Arguments = {
        "params": [b],
        "lr": 0.5,
        "betas": (0.5, 0.6),
        "eps": 0.3,
        "weight_decay": 0.0,
    }
    yield Setup({"params": [{"params": [w]}, own], **SETTINGS}, {}, [pair(draw), pair(draw)])


def missing_gradients(draw: Draw) -> Iterator[Setup]:
    calls = [pair(draw) | {"w": None}, pair(draw), pair(draw) | {"b": None}, pair(draw)]
    yield Setup({"params": [*pair(draw).values()], **SETTINGS}, {}, calls)


adamw = Optimiser("AdamW", "optim.py", steps, forbidden=["adam", "adamw"])

checks = [
    layer_values(adamw, name="steps", title="each step moves the parameters rightly", weight=10),
    layer_values(adamw, groups, name="groups", title="each group has its own settings", weight=3),
    layer_values(
        adamw,
        missing_gradients,
        name="missing_gradients",
        title="a parameter without a gradient sits the step out",
        weight=2,
    ),
]

PARTS = [Part("adamw", "AdamW", 15, checks)]
