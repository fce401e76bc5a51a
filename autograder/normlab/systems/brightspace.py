"""Brightspace: `4101-880 - Ada Quill - Mar 1, 2026 915 AM/code.py`, and its export of grades."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime

from ..intake.tree import Folder
from .gradebook import Grade, Gradebook, Person, Remarks, Table, cell, has, single, texts, words
from .identity import Identity
from .owners import Owner, Owners, latest
from .sheets import Sheet
from .system import System

ENTRY = re.compile(
    r"(?P<id>\d+)-(?P<assignment>\d+) - (?P<name>.+?) - "
    r"(?P<time>(?:(?! - ).){,20}\d{4}(?:(?! - ).){1,20}?)(?: - (?P<file>.+))?",
    re.DOTALL,
)
TIMES = ("%b %d %Y %I%M %p", "%d %b %Y %I%M %p", "%b %d %Y %H%M", "%d %b %Y %H%M")

IDS = ("OrgDefinedId", "Org Defined ID", "Username")
END = "End-of-Line Indicator"
ITEM = re.compile(r"(.*?) Points Grade(?: *<.*>)?", re.DOTALL | re.IGNORECASE)


class BrightspaceGradebook(Gradebook):
    """The upload has only what the import needs: who, the one grade, and the end of the line."""

    headings = "Brightspace's OrgDefinedId or Username"
    advice = "Upload it under Grades > Enter Grades > Import."
    above_maximum = (
        'Above the maximum. Tick "Can Exceed" in the grade item before you upload, or Brightspace '
        "lowers these grades"
    )

    @staticmethod
    def fits(headings: set[str], column: str | None) -> bool:
        return has(headings, *IDS) and (has(headings, END) or any(map(ITEM.fullmatch, headings)))

    def __init__(self, sheet: Sheet, column: str | None) -> None:
        super().__init__(sheet, column)
        self.column = self.assignment(ITEM.fullmatch, column)
        self.ids = self.columns(*IDS)
        if maximum := re.search(r"(?i)Max.?Points: ?([^\s>]+)", sheet.header[self.column]):
            self.maximum = self.read_maximum(maximum[1])
        names, aliases = self.columns("First Name", "Last Name"), self.columns(*IDS, "Email")
        for cells in sheet.rows.values():
            known_as = tuple(alias.removeprefix("#") for alias in texts(cells, aliases))
            if id := next(filter(None, known_as[: len(self.ids)]), None):
                self.people.append(Person(cells, " ".join(texts(cells, names)), id, known_as))

    def find(self, identity: Identity) -> list[Person]:
        """Match by name: the export lacks the download's number. Some sites add a username."""
        username, _, rest = identity.name.partition(" ")
        users = [p for p in self.all("alias", username) if words(p.name) == words(rest)]
        return single(users or self.all("name", words(identity.name)))

    def is_locked(self, person: Person) -> bool:
        return cell(person.cells, self.column).casefold() == "exempt"

    def uploads(self, grades: dict[Person, Grade], remarks: Remarks) -> dict[str, Table]:
        header = self.sheet.header
        rows: Table = [[*texts(header, self.ids), header[self.column], END]]
        rows += [[*texts(p.cells, self.ids), grade.points, "#"] for p, grade in grades.items()]
        return {"": rows}


class Brightspace(System):
    name = "brightspace"
    gradebook = BrightspaceGradebook
    gives_times = True
    has_fixed_ids = True

    def owners(self, download: Folder, title: str) -> Owners:
        attempts: dict[str, dict[str, Owner]] = defaultdict(dict)
        for match in filter(None, map(ENTRY.fullmatch, download)):
            id, assignment, name = match.group("id", "assignment", "name")
            # Attempts with unreadable times are merged, so differing files need attention.
            time = _time(match["time"])
            identity = Identity(self.name, name, id, assignment=assignment, submitted=time or None)
            owner = attempts[f"{id}-{assignment}"].setdefault(time, Owner(f"{name}_{id}", identity))
            owner.add(match.string, match["file"], download[match.string])
        return {key: latest(by_time) for key, by_time in attempts.items()}

    def aliases(self, identity: Identity) -> list[str]:
        return [identity.id] if identity.id else []


def _time(text: str) -> str:
    """The ISO form of `Mar 1, 2026 915 AM` or `1 March 2026 21_15`. Empty for any other."""
    text = " ".join(re.sub(r"[,.:_]|(?<=[A-Za-z]{3})[a-z]+", "", text).split())
    text = re.sub(r"\b(\d{3})\b", r"0\1", text)  # Unpadded, 115 would be read as 11:05.
    for layout in TIMES:
        with suppress(ValueError):
            return datetime.strptime(text, layout).isoformat()
    return ""
