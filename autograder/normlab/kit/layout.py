"""How a kit's files may be arranged in what students hand in."""

from collections.abc import Callable, Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    """What a kit knows about its students' folders. Most kits need only the defaults.

    Attributes:
        packages: names for the folder that holds the code, as import lines spell them.
        subfolders: folders inside that one, in which a graded file may be.
        starter: a regular expression for the calls and arithmetic that stubs already have.
            Any other call or arithmetic tells a student's work from an untouched copy.
        other_assignments: given the paths of a file's copies, those that belong to other homework.
    """

    packages: tuple[str, ...] = ("assignment", "solutions")
    subfolders: tuple[str, ...] = ()
    starter: str = ""
    other_assignments: Callable[[list[str]], Collection[str]] | None = None
