"""A student's or a group's share of a download."""

from dataclasses import dataclass, field

from ..intake import tree
from ..intake.tree import Folder, Item
from .identity import Identity


@dataclass
class Owner:
    """Someone's files, and what the course system says of them.

    Attributes:
        name: their student id, unless someone else has the same name.
        claimed: the names of their entries in the download.
        earlier: the files of each attempt that a later attempt replaced.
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
        """Their files. A single folder that is named after them is left out of the paths."""
        if len(self.files) == 1:
            ((name, only),) = self.files.items()
            if name in self.claimed and tree.is_folder(only):
                return {"": only}
        return self.files


Owners = dict[str, Owner]


def latest(attempts: dict[str, Owner]) -> Owner:
    """The attempt that counts, given one student's attempts by time."""
    *earlier, last = (attempts[time] for time in sorted(attempts))
    for attempt in earlier:
        last.claimed += attempt.claimed
        if attempt.identity.submitted:
            last.earlier.append(attempt.folder())
        else:  # An attempt without a time may be the latest, so its files count too.
            last.files = last.files | {attempt.claimed[0]: attempt.files}
            last.identity = attempt.identity
    return last


def text_of(download: Folder, name: str, limit: int) -> str:
    """A file that the system itself put in the download. Empty if it is not there."""
    file = download.get(name)
    if file is None or isinstance(file, dict | str):
        return ""
    return tree.text(tree.read(name, file, limit))
