"""The parts and their checks. Students get this folder, so keep solutions out of it."""

from collections.abc import Iterator

from normlab import Arguments, Draw, Function, Part, values

NAME = "my-assignment"  # Tells this assignment from your others. Choose it before you grade.
TITLE = "My assignment"


def standardise_inputs(draw: Draw) -> Iterator[Arguments]:
    yield {"x": draw.uniform((5, 3), -4, 4)}
    yield {"x": draw.uniform((3, 7))}


standardise = Function("standardise", "functions.py", standardise_inputs)

PARTS = [Part("standardise", "Standardising columns", 10, [values(standardise)])]
