"""Find out which entries a layer pools, by moving one input and watching the outputs."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from normlab import PUBLIC_SEED, Array, Code, Draw, Failed, Reading, Trial, close, probe

if TYPE_CHECKING:
    from .layers import Layer


@probe
def influence(code: Code, draw: Draw, layer: "Layer") -> Iterator[Reading]:
    """Which outputs move, by more than a thousandth, with each of some changes to the inputs."""
    inputs = layer.example(draw)
    x, first = inputs["x"], np.zeros_like(inputs["x"])
    first.flat[0] = 3 * x.max()
    changes = [("first", "x", x + first), ("first", "x", x - first), ("scale", "x", 2 * x)]
    changes += [(name, name, inputs[name] + 1) for name in ("gamma", "beta") if name in inputs]
    base = layer.run(code, inputs).out
    if base.shape == x.shape and np.isfinite(base).all():
        for quantity, name, value in changes:
            done = layer.run(code, inputs | {name: value})
            if done.out.shape == base.shape:
                moved = ~(np.abs(done.out - base) <= 1e-3 * np.abs(base).max())
                yield Reading(quantity, quantity, moved.astype(float), done.returned.tried)


def normalises(t: Trial, layer: "Layer") -> bool:
    """Whether one entry of x affects others, gamma and beta count, and the scale of x does not."""
    moved = _moved(t.readings(influence(layer), PUBLIC_SEED).arrays())
    count = {quantity: int(mask.sum()) for quantity, mask in moved.items()}
    affine = count.get("gamma") and count.get("beta") and count.get("scale") == 0
    return count.get("first", 0) > 1 and bool(affine or not layer.standardises)


def wrong_pooling(t: Trial, layer: "Layer") -> Failed | None:
    """For a layer that normalises, but over other entries than it should."""
    if not (layer.standardises and normalises(t, layer)):
        return None
    if _only_misplaced(t, layer):
        return Failed(
            "With gamma one and beta zero, the right values come out.", "entries-misplaced"
        )
    probe = influence(layer)
    yours = _moved(t.readings(probe, PUBLIC_SEED).arrays())["first"]
    right = _moved(t.key.expected(probe, PUBLIC_SEED))["first"]
    if _extent(yours) == _extent(right):
        return None
    mistake = "statistics-wrong-axis"
    if yours.ndim == 4 and yours.any(axis=(0, 1)).sum() == 1:
        mistake = "statistics-per-pixel"
    elif "G" in layer.inputs.cases[0].args:
        mistake = "wrong-groups"
    return Failed(
        f"Moving the first entry of x moves your outputs in {_extent(yours)}."
        f" It should move those in {_extent(right)}.",
        mistake,
    )


def _only_misplaced(t: Trial, layer: "Layer") -> bool:
    neutral = layer.output("given eps")
    yours, expected = (
        t.readings(neutral).arrays().get("out"),
        t.key.expected(neutral, t.seed)["out"],
    )
    if not yours or close(yours[0], expected[0]):
        return False
    return close(np.sort(yours[0], axis=None), np.sort(expected[0], axis=None))


def _moved(readings: dict[str, list[Array]]) -> dict[str, Array]:
    return {quantity: np.any(masks, axis=0) for quantity, masks in readings.items()}


def _extent(moved: Array) -> str:
    where = np.nonzero(moved)
    examples, features = (sorted(set(indices.tolist())) for indices in where[:2])
    if moved.ndim == 2:
        return f"rows {examples} and columns {features}"
    pixels = moved.any(axis=(0, 1))
    return f"examples {examples} and channels {features}, at {pixels.sum()} of {pixels.size} pixels"
