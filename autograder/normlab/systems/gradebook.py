"""A course system's gradebook, as exported: who is in it, and how to look them up."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ..errors import UserError
from . import sheets
from .identity import HandIn, Identity
from .sheets import Cell, Sheet

# What to tell the instructor: lists of students, by heading.
Remarks = dict[str, list[str]]
Table = list[list[Cell]]


@dataclass(frozen=True, eq=False)
class Person:
    """A student's row in a gradebook.

    Attributes:
        name: blank under blind marking.
        id: the course system's own number for them.
        aliases: student numbers, logins and email addresses.
    """

    cells: list[str]
    name: str
    id: str
    aliases: tuple[str, ...] = ()
    group: str = ""

    def __str__(self) -> str:
        return f"{self.name or 'Participant'} ({self.id})"

    def row(self, changes: dict[int, Cell]) -> list[Cell]:
        return [changes.get(index, text) for index, text in enumerate(self.cells)]


@dataclass(frozen=True)
class Grade:
    """What to upload for a person.

    Attributes:
        replaced: the student's earlier comments, which an upload may have left in the gradebook.
        revised: an upload has been written since one of the earlier comments was given.
    """

    points: float
    comment: str
    replaced: tuple[str, ...] = ()
    revised: bool = False


class Gradebook:
    """One assignment in a gradebook's export.

    Attributes:
        headings: the columns by which this export is recognised, in words for an error.
        advice: how to upload the filled copy.
        above_maximum: the heading for grades above the maximum.
        lowers_bonus: a grade above the maximum has to be lowered to it.
        allows_bom: an upload may start with a byte order mark.
        public_ids: students know their `Person.id`, so a folder may be named after it.
        column: the index of the grades' column.
    """

    headings: str
    advice: str
    above_maximum = "Above the maximum, and written as they are"
    lowers_bonus = False
    allows_bom = False
    public_ids = False
    column: int

    def __init__(self, sheet: Sheet, column: str | None) -> None:
        self.sheet = sheet
        self.people: list[Person] = []
        self.maximum: float | None = None

    @staticmethod
    def fits(headings: set[str], column: str | None) -> bool:
        """Whether a row, as `sheets.heading` gives it, is the header of such an export."""
        raise NotImplementedError

    def find(self, identity: Identity) -> list[Person]:
        """The rows for a submission that came in this system's own download."""
        raise NotImplementedError

    def is_locked(self, person: Person) -> bool:
        raise NotImplementedError

    def other_grade(self, person: Person, *ours: float) -> str:
        """The grade that the export has for a person. Empty if it is blank or among `ours`."""
        there = cell(person.cells, self.column).strip()
        return "" if there == "-" or sheets.number(there) in ours else there

    def uploads(self, grades: dict[Person, Grade], remarks: Remarks) -> dict[str, Table]:
        """The tables to upload, in order, by the suffix of each file's name. Some may be empty."""
        raise NotImplementedError

    def hand_in(self, work: str, people: list[Person]) -> HandIn | None:
        """What these people's rows say of when they handed in."""
        return None

    def all(self, kind: str, key: str | None) -> list[Person]:
        """Everyone with this "id", "alias", "name" (as `words`) or "group" (as `letters`)."""
        return list(self._index.get((kind, sheets.loose(key or "")), ()))

    def known_as(self, *aliases: str) -> list[Person]:
        return single([person for alias in aliases for person in self.all("alias", alias)])

    def typed(self, id: str) -> Person | None:
        """The one person who has an id that the instructor typed."""
        id = id.removeprefix("#")  # as Brightspace's export has it
        return next(iter(single([*self.all("id", id), *self.all("alias", id)])), None)

    @cached_property
    def _index(self) -> dict[tuple[str, str], dict[Person, None]]:
        index: dict[tuple[str, str], dict[Person, None]] = {}
        for person in self.people:
            logins = [alias.partition("@")[0] for alias in person.aliases]
            keys = [("alias", alias) for alias in (*person.aliases, *logins)]
            keys += [("id", person.id), ("group", letters(person.group))]
            for kind, key in (*keys, ("name", words(person.name))):
                if key := sheets.loose(key):
                    index.setdefault((kind, key), {})[person] = None
        return index

    def columns(self, *names: str) -> list[int]:
        return [index for name in names if (index := self.sheet.column(name)) is not None]

    def assignment(self, match: Callable[[str], re.Match[str] | None], wanted: str | None) -> int:
        """The one assignment column that `wanted` names, by its heading, its title or its id."""
        sheet = self.sheet
        titles = {index: title for index, title in enumerate(map(match, sheet.header)) if title}
        if not titles:
            raise UserError(
                f"{sheet.path} has no assignment with points. Publish it, and export it again."
            )
        found = [
            index
            for index, title in titles.items()
            if not wanted or has({*map(sheets.heading, (title[0], *title.groups()))}, wanted)
        ]
        if len(found) != 1:
            choices = ", ".join(repr(titles[index][0]) for index in found or titles)
            raise UserError(f"say which column of {sheet.path} with --column: {choices}.")
        return found[0]

    def read_maximum(self, text: str) -> float | None:
        """None if the gradebook sets no maximum."""
        if text.strip() and sheets.number(text) is None:
            path = self.sheet.path
            raise UserError(f"{path} has {text!r} for the most points, which is no number.")
        return sheets.number(text) or None


def has(headings: set[str], *names: str) -> bool:
    return not headings.isdisjoint(map(sheets.heading, filter(None, names)))


def cell(cells: list[str], index: int | None) -> str:
    return "" if index is None or index >= len(cells) else sheets.plain(cells[index])


def texts(cells: list[str], indices: list[int]) -> tuple[str, ...]:
    return tuple(cell(cells, index) for index in indices)


def single(found: list[Person]) -> list[Person]:
    """The person, if the list has exactly one. Otherwise nobody."""
    return found[:1] if len(set(found)) == 1 else []


def words(name: str) -> str:
    """The same for `Quill, Ada` and `ada_quill`."""
    return " ".join(sorted(_split(name)))


def letters(name: str) -> str:
    """A name's letters and digits, which are all that survive in every system's file names."""
    return "".join(_split(name))


def _split(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold())
