"""Where students keep their files: in this kit's layout, or in CS231n's."""

import re

from normlab import Layout

ASSIGNMENT_NUMBER = r"(?i)(?<![a-z])(?:assignment|a)[ _-]?(\d)(?!\d)[^/]*/cs231n/"


def other_assignments(paths: list[str]) -> list[str]:
    """Of CS231n's assignments, ours is the second. The third comes with its staff's batch norm."""
    numbers = {path: match[1] for path in paths if (match := re.search(ASSIGNMENT_NUMBER, path))}
    others = ("1", "3") if "2" in numbers.values() else ("3",)
    return [path for path, number in numbers.items() if number in others]


LAYOUT = Layout(
    packages=("assignment", "cs231n", "solutions"),
    subfolders=("classifiers",),
    starter=r"\b(get|setdefault|zeros|zeros_like|seed|astype)\(|\(filter_size - 1\) //? 2",
    other_assignments=other_assignments,
)
