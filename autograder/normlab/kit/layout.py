"""How a kit's files may be arranged in what students hand in."""

from collections.abc import Callable, Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    """What a kit knows about its students' folders. Most kits need only the defaults.

    Attributes:
        packages: names for the folder that holds the code, as import lines spell them.
        subfolders: folders inside that one, in which a graded file may be.
        starter: a regular expression for the calls and arithmetic that the stubs already have.
            A file with any other call or arithmetic has been worked on.
        other_assignments: takes the paths of all copies of a file, and returns the paths that
            belong to other homework.
    """

    packages: tuple[str, ...] = ("assignment", "solutions")
    subfolders: tuple[str, ...] = ()
    starter: str = ""
    other_assignments: Callable[[list[str]], Collection[str]] | None = None
