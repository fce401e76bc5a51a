"""A small kit on tensors, for the tests of the worker's edge."""

from normlab import Function, Part, gradients, inputs_unchanged, values

NAME = "tensors"
TITLE = "Tensors"
LIBRARY = "torch"


def inputs(draw):
    for n, d in (3, 5), (4, 2):
        yield {"x": draw.uniform((n, d), -2, 2), "w": draw.uniform((d,), 1, 2)}


scale = Function(
    "Scale.forward", "work.py", inputs, backward="Scale.backward", gradients=["x", "w"]
)
rms = Function("rms", "work.py", inputs)
twice = Function("twice", "work.py", inputs, uses=[scale])
slope = Function("slope", "work.py", inputs, uses=[rms])
curve = Function("curve", "work.py", inputs)  # which runs rms, and has no stand-in for it

PARTS = [
    Part("scale", "Scaling", 20, [values(scale), gradients(scale)]),
    Part("rms", "RMS", 20, [values(rms), inputs_unchanged(rms)]),
    Part("twice", "Scaling twice", 20, [values(twice)]),
    Part("slope", "A slope by autograd", 20, [values(slope)]),
    Part("curve", "Another slope", 20, [values(curve)]),
]
