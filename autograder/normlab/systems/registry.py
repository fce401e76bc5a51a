"""Every course system, and telling which one a download or an export is from."""

from pathlib import Path

from ..errors import UserError
from ..intake.tree import Folder
from . import sheets
from .blackboard import Blackboard
from .brightspace import Brightspace
from .canvas import Canvas
from .folders import FOLDERS
from .gradebook import Gradebook
from .gradescope import Gradescope
from .identity import Identity
from .moodle import Moodle
from .owners import Owners
from .system import System

# If two systems fit equally well, a download goes to the earlier and an export to the later.
SYSTEMS = (Gradescope(), Moodle(), Blackboard(), Brightspace(), Canvas())
GRADEBOOKS = [system.gradebook for system in reversed(SYSTEMS) if system.gradebook]
BY_NAME = {system.name: system for system in (*SYSTEMS, FOLDERS)}


def system_of(identity: Identity) -> System:
    return BY_NAME[identity.system]


def recognise(download: Folder, title: str) -> Owners:
    """Everyone in a course system's download. Empty if no system made the download.

    An entry that the system did not name, such as a folder added for a latecomer, is a student too.
    """
    # The system that explains the most names wins, whatever one student calls their file.
    readings = {system: system.owners(download, title) for system in SYSTEMS}
    system = max(readings, key=lambda system: len(_claimed_names(readings[system])))
    owners, claimed = readings[system], _claimed_names(readings[system])
    others = FOLDERS.owners({name: item for name, item in download.items() if name not in claimed})
    if not owners or (system.ordinary_names and len(claimed) < len(others)):
        return {}
    return owners | {f"{entry}/": owner for entry, owner in others.items()}


def _claimed_names(owners: Owners) -> set[str]:
    return {entry for owner in owners.values() for entry in owner.claimed}


def read_export(path: Path, column: str | None) -> Gradebook:
    """Read a gradebook's export. `column` names the assignment, where there are several."""

    def fitting(headings: set[str]) -> list[type[Gradebook]]:
        return [kind for kind in GRADEBOOKS if kind.fits(headings, column)]

    expected = ", or ".join(kind.headings for kind in GRADEBOOKS)
    sheet = sheets.read(path, lambda headings: bool(fitting(headings)), expected)
    book = fitting(set(map(sheets.heading, sheet.header)))[0](sheet, column)
    if not book.people:
        raise UserError(f"{path} lists no students with an id. Export it again.")
    return book
