"""AdamW. Its steps, decay and eps are all large here, so that each one shows."""

from collections.abc import Iterator

import numpy as np

from normlab import Arguments, Draw, Optimiser, Part, Setup, layer_state, layer_values

from .guards import once_right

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
    changed = "set_groups", {"settings": {"lr": 0.6, "weight_decay": 0.1}}
    yield Setup({"params": [w, b], **SETTINGS}, {}, [pair(draw), changed, pair(draw)])


def missing_gradients(draw: Draw) -> Iterator[Setup]:
    calls = [pair(draw) | {"w": None}, pair(draw), pair(draw) | {"b": None}, pair(draw)]
    calls.append(pair(draw) | {"b": np.zeros(3)})
    yield Setup({"params": [*pair(draw).values()], **SETTINGS}, {}, calls)


def checkpoint(draw: Draw) -> Iterator[Setup]:
    nothing: Arguments = {}
    calls = pair(draw), ("save_state", nothing), pair(draw), ("restore_state", nothing), pair(draw)
    yield Setup({"params": [*pair(draw).values()], **SETTINGS}, {}, calls)


def defaults(draw: Draw) -> Iterator[Setup]:
    """Small parameters show lr. A large lr shows the decay, and tiny gradients show eps."""
    yield Setup({"params": [each / 1000 for each in pair(draw).values()]}, {}, [pair(draw)])
    calls = [pair(draw) | {"b": draw.alternating(3) * 1e-8} for _ in range(3)]
    yield Setup({"params": [*pair(draw).values()], "lr": 0.5}, {}, calls)


adamw = Optimiser("AdamW", "optim.py", steps, forbidden=["adam", "adamw"])

usual = layer_values(adamw, name="steps", title="each step moves the parameters rightly", weight=10)
corners = {
    groups: "each group has its own settings, which may change between steps",
    missing_gradients: "a parameter sits a step out if its gradient is None, but not if it is zero",
    checkpoint: "loading a state_dict brings back t, m and v",
    defaults: "the settings have the defaults that the stub gives them",
}
unchanged = layer_state(
    adamw,
    ["grad"],
    steps,
    name="gradients_unchanged",
    title="a step leaves the gradients as they were",
    weight=1,
)
checks = [
    usual,
    *(
        layer_values(adamw, s, name=s.__name__, title=title, weight=1)
        for s, title in corners.items()
    ),
    once_right(usual, unchanged),
]

PARTS = [Part("adamw", "AdamW", 15, checks)]
