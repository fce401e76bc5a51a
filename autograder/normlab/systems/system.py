"""What normlab asks of a course system."""

import re
from collections.abc import Iterable, Mapping

from ..intake.tree import Folder
from .gradebook import Gradebook, Person, Remarks
from .identity import Author, Identity
from .owners import Owners

# Identities by student id.
Known = Mapping[str, Identity]

TEAM_WORD = re.compile(r"(?i)\b(team|group|groupe|gruppe|groep|grupo|gruppo|[eé]quipe|equipo|pair)")
NUMBERED_PERSON = re.compile(r"(?i)student|user|participant")


class System:
    """The defaults, which each course system overrides where it differs.

    Attributes:
        name: as in `Identity.system`.
        gradebook: the class that reads its export, if normlab can fill that in.
        gives_times: a download says when each attempt was handed in.
        ordinary_names: a file may have a name in its format by chance.
        needs_export: only the export says when work was handed in.
        has_fixed_ids: authors with different ids are different people, whatever their names.
        has_lasting_numbers: a person has the same number in every assignment.
        files_under_member: a team's work has one member's id, and no export lists the others.
        reports_advice: how to upload a zip of reports. Empty if the system takes none.
    """

    name = ""
    gradebook: type[Gradebook] | None = None
    gives_times = False
    ordinary_names = False
    needs_export = False
    has_fixed_ids = False
    has_lasting_numbers = True
    files_under_member = False
    reports_advice = ""

    def owners(self, download: Folder, title: str) -> Owners:
        """Group the entries that this system named by student. `title` is the download's name."""
        raise NotImplementedError

    def match_keys(self, student: str, identity: Identity) -> list[str]:
        """Submissions that share a key are one student's. The most reliable keys come first."""
        return [identity.id or identity.name]

    def possible_match_keys(self, identity: Identity) -> list[str]:
        """Submissions that share a key may be one student's, so the instructor has to decide."""
        return []

    def inherit(self, identity: Identity, recorded: Identity) -> Identity:
        """The identity from a download, completed by what only an earlier download said."""
        return identity

    def other_assignment(self, new: Known, old: Known) -> str | None:
        """Why a download's names show it to be another assignment's. None if they do not."""
        ours, theirs = assignments(old.values()), assignments(new.values())
        if ours and theirs and ours.isdisjoint(theirs):
            return f"it is of assignment {min(theirs)!r}, and the class was graded on {min(ours)!r}"
        return None

    def aliases(self, identity: Identity) -> list[str]:
        """The ids that a student, or a group's members, have all term. [late] may use them."""
        return []

    def authors(self, student: str, identity: Identity) -> list[Author]:
        """The people whom the download names. Empty if it is anonymous."""
        return [Author(identity.name or student, tuple(self.aliases(identity)))]

    def looks_like_team(self, name: str, identity: Identity) -> bool:
        """Whether the name is a team's, and the download does not list its members."""
        return bool(TEAM_WORD.search(name))

    def find(self, student: str, identity: Identity, book: Gradebook) -> list[Person]:
        """The gradebook's rows for a submission: a person's, a group's, or none if in doubt."""
        return book.find(identity) if type(book) is self.gradebook else []

    def report_names(self, roll: Known, book: Gradebook | None, remarks: Remarks) -> dict[str, str]:
        """Each student's file name in the zip of reports. `remarks` gets those left out."""
        return {}

    def report(self, name: str, files: dict[str, bytes]) -> bytes:
        """The content of the file of that name, made from the files of a student's report."""
        return files["report.html"]


def assignments(identities: Iterable[Identity]) -> set[str]:
    return {identity.assignment for identity in identities if identity.assignment}
