"""Causal attention, and the block that is built on it and on RMSNorm."""

from collections.abc import Iterator

import numpy as np

from normlab import (
    Arguments,
    Draw,
    Function,
    Module,
    Part,
    Setup,
    gradients,
    layer_gradients,
    layer_values,
    module_state_dict,
    values,
)

from .guards import any_axes, minding_own_backward
from .norms import rmsnorm

DIM, HIDDEN = 4, 6
SHAPES = {
    **dict.fromkeys(["norm1.weight", "norm2.weight"], (DIM,)),
    **{f"{name}.weight": (DIM, DIM) for name in ("query", "key", "value", "proj")},
    "up.weight": (HIDDEN, DIM),
    "down.weight": (DIM, HIDDEN),
}


def tokens(draw: Draw, *leading: int, length: int = 4, width: int = 3) -> Arguments:
    q, k = (draw.uniform((*leading, length, width), -2, 2) for _ in range(2))
    return {"q": q, "k": k, "v": draw.uniform((*leading, length, 5))}


def batches(draw: Draw) -> Iterator[Arguments]:
    yield tokens(draw, 2)
    yield tokens(draw, 1, length=5, width=5)


def other_axes(draw: Draw) -> Iterator[Arguments]:
    yield tokens(draw)
    yield tokens(draw, 2, 6)


def large_scores(draw: Draw) -> Iterator[Arguments]:
    """Near 2048 and -2048, and exact in float32. Then zero, which is no sign of a mask."""
    for sign in 1, -1:
        k = 32 + draw.integers((2, 3, 4), -2, 3) / 32
        yield {"q": np.full(k.shape, sign * 32.0), "k": k, "v": draw.uniform((2, 3, 5))}
    yield tokens(draw, 2) | {"q": np.zeros((2, 4, 3))}


def block_setup(draw: Draw, *leading: int) -> Setup:
    calls = [{"x": draw.uniform((*leading, 3, DIM), -2, 2)}]
    return Setup({"dim": DIM, "hidden": HIDDEN}, draw.arrays(**SHAPES), calls)


def blocks(draw: Draw) -> Iterator[Setup]:
    yield block_setup(draw, 2)


def other_blocks(draw: Draw) -> Iterator[Setup]:
    yield block_setup(draw)
    yield block_setup(draw, 2, 5)


attention = Function(
    "causal_attention",
    "modules.py",
    batches,
    gradients=["q", "k", "v"],
    autograd=True,
    forbidden=["scaled_dot_product", "multi_head_attention", "flex_attention"],
    stand_in="lambda q, k, v: "
    "torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)",
)
block = Module(
    "Block",
    "modules.py",
    blocks,
    gradients=["x"],
    parameters=list(SHAPES),
    uses=[rmsnorm, attention],
    forbidden=["multi_head_attention", "transformer_encoder_layer"],
)

attention_checks = [
    values(attention, weight=8),
    minding_own_backward(gradients(attention, weight=4)),
    any_axes(values(attention), values(attention, other_axes)),
    values(
        attention, large_scores, name="large_scores", title="scores may be large, or zero", weight=1
    ),
]
block_checks = [
    module_state_dict(block),
    layer_values(block, weight=7),
    minding_own_backward(layer_gradients(block, weight=4)),
    any_axes(layer_values(block), layer_values(block, other_blocks)),
]

PARTS = [
    Part("attention", "Causal attention", 15, attention_checks),
    Part("block", "A pre-norm block", 15, block_checks),
]
