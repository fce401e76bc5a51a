"""Which rows of a gradebook belong to which submission. A doubtful match is no match."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from . import sheets


@dataclass(frozen=True, eq=False)
class Person:
    """A student's row in a gradebook.

    Attributes:
        id: the course system's own number for them.
        aliases: student numbers, logins and email addresses.
    """

    cells: list[str]
    name: str
    id: str
    aliases: tuple[str, ...] = ()
    group: str = ""

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"


class Directory:
    """The people in one course system's gradebook."""

    def __init__(self, system: str, people: Iterable[Person]) -> None:
        self.system = system
        self.index: dict[tuple[str, str], dict[Person, None]] = {}
        for person in people:
            logins = [alias.partition("@")[0] for alias in person.aliases]
            keys = [("alias", alias) for alias in (person.id, *person.aliases, *logins)]
            keys += [("id", person.id), ("group", _words(person.group))]
            for kind, key in (*keys, ("name", _words(person.name))):
                if key := sheets.loose(key):
                    self.index.setdefault((kind, key), {})[person] = None

    def find(self, student: str, about: dict[str, Any]) -> list[Person]:
        """Whom a submission is from: one person, a group, or nobody."""
        if about.get("system") == self.system == "canvas":
            return self._one("id", about.get("id"))
        if about.get("system") == self.system == "moodle":
            return self._moodle(about["name"], about["id"])
        if "members" in about:
            return [p for m in about["members"] for p in self._known_as(m["sid"], m["email"])]
        if about.get("system") in ("canvas", "moodle"):
            return []
        return self._known_as(about.get("login", student)) or self._named(student)

    def typed(self, id: str) -> Person | None:
        """Who has an id that an instructor typed."""
        return next(iter(self._known_as(id)), None)

    def _moodle(self, name: str, id: str | None) -> list[Person]:
        # A group's number looks just like a participant's, so the name has to agree.
        if members := self.index.get(("group", _words(name))):
            return list(members)
        return [
            person
            for person in self._one("id", id)
            if set(_words(name).split()) & set(_words(f"{person.name} {person.cells[0]}").split())
        ]

    def _known_as(self, *aliases: str) -> list[Person]:
        found = {person for alias in aliases for person in self._all("alias", alias)}
        return list(found) if len(found) == 1 else []

    def _named(self, name: str) -> list[Person]:
        return self._one("name", _words(name)) if " " in _words(name) else []

    def _one(self, kind: str, key: str | None) -> list[Person]:
        found = self._all(kind, key)
        return found if len(found) == 1 else []

    def _all(self, kind: str, key: str | None) -> list[Person]:
        return list(self.index.get((kind, sheets.loose(key or "")), ()))


def _words(name: str) -> str:
    """The same for `Quill, Ada` and `ada_quill`."""
    return " ".join(sorted(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold())))
