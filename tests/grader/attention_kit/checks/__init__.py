"""A kit that shares nothing with the built-in one, for the tests of the rules of a grade."""

from normlab import (
    Function,
    Part,
    Update,
    backward_changes_nothing,
    gradients,
    inputs_unchanged,
    steps,
    values,
)

NAME = "attention"
TITLE = "Attention"


def attention_inputs(draw):
    for n, m, d in (3, 5, 4), (4, 2, 3):
        yield {"q": draw.uniform((n, d)), "k": draw.uniform((m, d)), "v": draw.uniform((m, 6))}


def huge_scores(draw):
    q, k = draw.uniform((3, 4), 30, 31), draw.uniform((5, 4), 30, 30.1)
    yield {"q": q, "k": k, "v": draw.uniform((5, 6))}


def multihead_inputs(draw):
    for heads in 2, 3:
        yield {"x": draw.uniform((5, 6), -2, 2), "w": draw.uniform((6, 4)), "heads": heads}


def clip_inputs(draw):
    yield {"g": draw.uniform((3, 4), 2, 5), "limit": 1.5}
    yield {"g": draw.uniform((5,), 0.1, 0.2), "limit": 3.5}


def momentum_inputs(draw):
    for config in None, {"rate": 0.3, "limit": 0.7}:
        yield {"w": draw.uniform((3, 4)), "dw": draw.uniform((3, 4), 1, 3), "config": config}


def without_mask(draw):
    yield {"x": draw.uniform((4, 3)), "mask": None}


def with_mask(draw):
    yield {"x": draw.uniform((5, 3)), "mask": draw.alternating(5) > 0}


attention = Function(
    "attention_forward",
    "work.py",
    attention_inputs,
    backward="attention_backward",
    gradients=["q", "k", "v"],
)
multihead = Function(
    "multihead_forward",
    "work.py",
    multihead_inputs,
    backward="multihead_backward",
    gradients=["x", "w"],
    uses=[attention],
)
clip = Function("clip", "work.py", clip_inputs)
momentum = Update("clipped_momentum", "work.py", momentum_inputs, state=["velocity"], uses=[clip])
pool = Function("pool", "work.py", without_mask)

PARTS = [
    Part(
        "attention",
        "Attention",
        30,
        [
            values(attention),
            values(attention, huge_scores, name="huge_scores", weight=2),
            gradients(attention),
            backward_changes_nothing(attention),
        ],
    ),
    Part("multihead", "Several heads", 30, [values(multihead), gradients(multihead)]),
    Part("clip", "Clipping", 10, [values(clip), inputs_unchanged(clip)]),
    Part("momentum", "Clipped momentum", 10, [steps(momentum)]),
    Part("pool", "Pooling", 10, [values(pool)]),
    Part("masked_pool", "Pooling with a mask", 10, [values(pool, with_mask)]),
]
