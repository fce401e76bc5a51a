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

# Students, under the heading that the instructor reads of them.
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
        replaced: the earlier comments, which an earlier upload may have left in the book.
        revised: an upload has been written since one of those was given.
    """

    points: float
    comment: str
    replaced: tuple[str, ...] = ()
    revised: bool = False


class Book:
    """One assignment in an export.

    Attributes:
        headings: how to tell its export, for a message.
        advice: how to upload it.
        above_maximum: the remark on a grade above the maximum.
        lowers_bonus: such a grade has to be lowered to the maximum.
        public_ids: students know their `Person.id`, so a folder may be named after it.
        column: where the grades are.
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
        """Whom a submission from this system's own download is from."""
        raise NotImplementedError

    def is_locked(self, person: Person) -> bool:
        raise NotImplementedError

    def other_grade(self, person: Person, *ours: float) -> str:
        """The grade that the export has for a person, unless it is one of these."""
        there = cell(person.cells, self.column).strip()
        return "" if there == "-" or sheets.number(there) in ours else there

    def uploads(self, grades: dict[Person, Grade], remarks: Remarks) -> dict[str, Table]:
        """The tables to upload, in order, by what each adds to the file's name. Some are empty."""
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
        """Who has an id that an instructor typed."""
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
        """The one column whose heading matches and is `wanted`, as a whole or by title or id."""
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

    def most_points(self, text: str) -> float | None:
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
    return found[:1] if len(set(found)) == 1 else []


def words(name: str) -> str:
    """The same for `Quill, Ada` and `ada_quill`."""
    return " ".join(sorted(_split(name)))


def letters(name: str) -> str:
    """What is left of a name when a system has made it fit for a file."""
    return "".join(_split(name))


def _split(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold())
