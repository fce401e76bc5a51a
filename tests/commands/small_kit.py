"""A kit that is quick to grade and to release: two functions and a class."""

from commands.support import course_of, write

SOLUTION = '''\
import numpy as np


def clip(x, limit):
    """Bound x above by the limit."""
    # BEGIN SOLUTION
    return np.minimum(x, limit)
    # END SOLUTION


def double(x):
    # BEGIN SOLUTION
    return 2 * x
    # END SOLUTION


class Scale:
    def __init__(self, factor):
        self.factor = factor

    def forward(self, x):
        # BEGIN SOLUTION
        return self.factor * x
        # END SOLUTION

    def backward(self, dout):
        # BEGIN SOLUTION
        return dout * self.factor
        # END SOLUTION
'''
CHECKS = """\
from normlab import Function, Part, Reading, Subject, check, probe, values

NAME, TITLE = "small", "Small"


def below(draw):
    yield {"x": draw.uniform((3, 4), 1, 2), "limit": 3.0}


def plain(draw):
    yield {"x": draw.uniform((3, 4))}


@probe
def passes(code, draw, subject, *methods):
    layer = code.construct(subject, 3.0)
    for method in methods:
        returned = layer.call(method, draw.uniform((2, 3)))
        value = returned.value
    yield Reading(method, method, value, returned.tried)


@check()
def right(t, subject, *methods):
    t.expect(passes(subject, *methods))


clip, double = Function("clip", "work.py", below), Function("double", "work.py", plain)
scale = Subject("Scale", "work.py")
PARTS = [
    Part("attention", "Clipping", 12, [values(clip)]),
    Part("total", "Doubling", 5, [values(double)]),
    Part("forward", "Forward", 1, [right(scale, "forward")]),
    Part("backward", "Backward", 1, [right(scale, "forward", "backward")]),
]
"""
NO_LIMIT = SOLUTION.replace("np.minimum(x, limit)", "x + 0")
NO_DOUBLE = SOLUTION.replace("return 2 * x", "raise NotImplementedError")


def small_course(folder, toml="", solution=SOLUTION, checks=CHECKS, hidden=""):
    """Write the kit, with a course file, and load that."""
    solutions = {"work.py": solution} | ({"checks": {"secret.py": hidden}} if hidden else {})
    write(folder, {"solutions": solutions, "checks": {"__init__.py": checks}})
    write(folder, {"assignment": {"__init__.py": ""}, "notebooks": {}})
    return course_of(folder, toml)
