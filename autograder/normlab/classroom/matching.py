"""Which rows of a gradebook belong to which submission. A doubtful match is no match."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from .. import sheets
from ..systems.identity import Identity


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


class Directory:
    """The people in one course system's gradebook."""

    def __init__(self, system: str, people: Iterable[Person]) -> None:
        self.system = system
        self.index: dict[tuple[str, str], dict[Person, None]] = {}
        for person in people:
            logins = [alias.partition("@")[0] for alias in person.aliases]
            keys = [("alias", alias) for alias in (*person.aliases, *logins)]
            keys += [("id", person.id), ("group", _letters(person.group))]
            for kind, key in (*keys, ("name", _words(person.name))):
                if key := sheets.loose(key):
                    self.index.setdefault((kind, key), {})[person] = None

    def find(self, student: str, identity: Identity) -> list[Person]:
        """Whom a submission is from: one person, a group, or nobody."""
        if identity.system == self.system == "canvas":
            return self._canvas(identity)
        if identity.system == self.system == "moodle":
            return self._moodle(identity.name, identity.id)
        if identity.system == self.system == "brightspace":
            return self._brightspace(identity.name)
        if identity.system == "gradescope":
            return [p for m in identity.members for p in self._known_as(m.sid, m.email)]
        if identity.system in ("canvas", "moodle", "brightspace"):
            return []
        if identity.login:
            return self._known_as(identity.login)
        # Nobody names a folder after a Moodle participant's number, which no student knows.
        by_id = self._all("id", student) if self.system == "canvas" else []
        return _single([*by_id, *self._all("alias", student)] or self._named(student))

    def typed(self, id: str) -> Person | None:
        """Who has an id that an instructor typed."""
        id = id.removeprefix("#")  # as Brightspace's export has it
        return next(iter(_single([*self._all("id", id), *self._all("alias", id)])), None)

    def _canvas(self, identity: Identity) -> list[Person]:
        # team_3_41_7001_code.py is the group team_3's, unless user 3 is called Team.
        if identity.reads_two_ways:
            name, _, number = identity.name.rpartition("_")
            is_group = number.isdigit()
            if not is_group:
                name, number = identity.name, identity.id or ""
            users = self._all("id", number)
            if is_group == any(sorted(_letters(name)) == sorted(_letters(p.name)) for p in users):
                return []
        ids = [identity.id, *identity.member_ids]
        return [person for id in ids for person in _single(self._all("id", id))]

    def _brightspace(self, name: str) -> list[Person]:
        """Its download has a number that its gradebook lacks. Some sites add the username."""
        username, _, rest = name.partition(" ")
        users = [p for p in self._all("alias", username) if _words(p.name) == _words(rest)]
        return _single(users or self._all("name", _words(name)))

    def _moodle(self, name: str, id: str | None) -> list[Person]:
        # A group's number looks just like a participant's, so the name has to agree.
        if members := self._all("group", _letters(name)):
            return members if len({person.group for person in members}) == 1 else []
        return [
            person
            for person in _single(self._all("id", id))
            if not set(_split(name)).isdisjoint(_split(person.name))
            or _letters(f"{name}{id}") in map(_letters, person.cells)  # blind: "Participant 5521"
        ]

    def _known_as(self, *aliases: str) -> list[Person]:
        return _single([person for alias in aliases for person in self._all("alias", alias)])

    def _named(self, name: str) -> list[Person]:
        return self._all("name", _words(name)) if " " in _words(name) else []

    def _all(self, kind: str, key: str | None) -> list[Person]:
        return list(self.index.get((kind, sheets.loose(key or "")), ()))


def _single(found: list[Person]) -> list[Person]:
    return found[:1] if len(set(found)) == 1 else []


def _words(name: str) -> str:
    """The same for `Quill, Ada` and `ada_quill`."""
    return " ".join(sorted(_split(name)))


def _letters(name: str) -> str:
    """What is left of a name when Moodle has made it fit for a file."""
    return "".join(_split(name))


def _split(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold())
