"""What normlab asks of a course system."""

import re
from collections.abc import Iterable, Mapping

from ..intake.tree import Folder
from .book import Book, Person, Remarks
from .identity import Author, Identity
from .owners import Owners

Known = Mapping[str, Identity]

TEAM_WORD = re.compile(r"(?i)\b(team|group|groupe|gruppe|groep|grupo|gruppo|[eé]quipe|equipo|pair)")
NUMBERED_PERSON = re.compile(r"(?i)student|user|participant")


class System:
    """A system overrides what it knows better than these defaults.

    Attributes:
        name: as in `Identity.system`.
        book: reads its gradebook's export, if it has one that can be filled.
        gives_times: its download says when each attempt came.
        ordinary_names: files can get names like its own by chance.
        needs_export: only its export says when work came.
        has_fixed_ids: authors with different ids are different people, whatever their names.
        has_lasting_numbers: its numbers for people hold in every assignment.
        files_under_member: a team's work has one member's id, and no export lists the others.
        reports_advice: how to upload a zip of reports. Empty if it takes none.
    """

    name = ""
    book: type[Book] | None = None
    gives_times = False
    ordinary_names = False
    needs_export = False
    has_fixed_ids = False
    has_lasting_numbers = True
    files_under_member = False
    reports_advice = ""

    def owners(self, download: Folder, title: str) -> Owners:
        """Whose files are whose, of those that it named. `title` is the download's own name."""
        raise NotImplementedError

    def proofs(self, student: str, identity: Identity) -> list[str]:
        """Two submissions that share a proof are the same student's. The strongest come first."""
        return [identity.id or identity.name]

    def signs(self, identity: Identity) -> list[str]:
        """Two submissions that share a sign may be the same student's."""
        return []

    def inherit(self, identity: Identity, recorded: Identity) -> Identity:
        """What a download says of a student, with what only an earlier one told."""
        return identity

    def amend(self, identity: Identity, paths: Iterable[str]) -> Identity:
        """A recorded identity, with what the paths of the student's files add to it."""
        return identity

    def other_assignment(self, new: Known, old: Known) -> str | None:
        """The evidence, if a download's names show that it is not of the recorded assignment."""
        ours, theirs = assignments(old.values()), assignments(new.values())
        if ours and theirs and ours.isdisjoint(theirs):
            return f"it is of assignment {min(theirs)!r}, and the class was graded on {min(ours)!r}"
        return None

    def aliases(self, identity: Identity) -> list[str]:
        """The lasting ids of a student, or of a group's members. A course file may use them."""
        return []

    def authors(self, student: str, identity: Identity) -> list[Author]:
        """Those whom the download names. Empty if it is anonymous."""
        return [Author(identity.name or student, tuple(self.aliases(identity)))]

    def looks_like_team(self, name: str, identity: Identity) -> bool:
        """Whether the name is a team's, and the download does not list its members."""
        return bool(TEAM_WORD.search(name))

    def find(self, student: str, identity: Identity, book: Book) -> list[Person]:
        """Whom a submission is from: one person, a group, or nobody. A doubt means nobody."""
        return book.find(identity) if type(book) is self.book else []

    def report_names(self, roll: Known, book: Book | None, remarks: Remarks) -> dict[str, str]:
        """Each student's entry in the zip of reports. Whoever gets none is put in `remarks`."""
        return {}

    def report(self, name: str, files: dict[str, bytes]) -> bytes:
        """The entry of that name, from the files of a student's report."""
        return files["report.html"]


def assignments(identities: Iterable[Identity]) -> set[str]:
    return {identity.assignment for identity in identities if identity.assignment}
