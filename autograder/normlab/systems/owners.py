"""A student's or a group's share of a download."""

from dataclasses import dataclass, field

from ..intake import tree
from ..intake.tree import Folder, Item
from .identity import Identity


@dataclass
class Owner:
    """Someone's files, and what the course system says of them.

    Attributes:
        name: the id that they get unless another has it too.
        claimed: the download's own names for all that is theirs.
        earlier: the files of each attempt that a later one replaced.
    """

    name: str
    identity: Identity
    files: Folder = field(default_factory=dict)
    claimed: list[str] = field(default_factory=list)
    earlier: list[Folder] = field(default_factory=list)

    def add(self, entry: str, name: str | None, item: Item) -> None:
        """Take an entry of the download, under the name that the student gave it."""
        self.claimed.append(entry)
        if name and name not in self.files:
            self.files |= tree.build([(name, item)])
        else:
            self.files[entry] = {name: item} if name else item

    def folder(self) -> Folder:
        """Their files, without the name of a folder that only says whose they are."""
        if len(self.files) == 1:
            ((name, only),) = self.files.items()
            if name in self.claimed and tree.is_folder(only):
                return {"": only}
        return self.files


Owners = dict[str, Owner]
