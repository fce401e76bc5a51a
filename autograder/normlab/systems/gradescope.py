"""Gradescope's export of submissions: `submission_501/`, and an index of who made each."""

import re
from typing import Any

from ..errors import UserError
from ..intake.tree import MB, Folder
from .gradebook import Gradebook, Person
from .identity import Author, GroupMember, Identity
from .owners import Owner, Owners, text_of
from .system import System

INDEX = "submission_metadata.yml"


class Gradescope(System):
    name = "gradescope"
    gives_times = True

    def owners(self, download: Folder, title: str) -> Owners:
        """A submission's number changes with each upload, so the id comes from its authors."""
        export = re.fullmatch(r"assignment_(\d+)_export", title)
        owners: Owners = {}
        for entry, record in _index(text_of(download, INDEX, 1024 * MB)).items():
            people = tuple(
                GroupMember(*(str(person.get(f":{key}", "")) for key in GroupMember._fields))
                for person in record.get(":submitters") or []
                if isinstance(person, dict)
            )
            identity = Identity(
                self.name,
                ", ".join(person.name for person in people),
                entry.removeprefix("submission_"),
                assignment=export[1] if export else "",
                submitted=record.get(":created_at"),
                members=people,
            )
            name = "+".join(sorted(person.sid or person.email for person in people))
            owner = owners[entry] = Owner(name or entry, identity)
            if entry in download:
                owner.add(entry, record.get(":original_filename"), download[entry])
        return owners

    def match_keys(self, student: str, identity: Identity) -> list[str]:
        emails = sorted(member.email.casefold() for member in identity.members)
        sids = sorted(member.sid.casefold() for member in identity.members)
        groups = [f"members {ids}" for ids in (emails, sids) if ids and all(ids)]
        return [f"submission {identity.id}", *groups]

    def possible_match_keys(self, identity: Identity) -> list[str]:
        return [f"member {alias}" for alias in self.aliases(identity)]

    def aliases(self, identity: Identity) -> list[str]:
        return [id for member in identity.members for id in (member.sid, member.email) if id]

    def authors(self, student: str, identity: Identity) -> list[Author]:
        return [Author(m.name, tuple(filter(None, (m.sid, m.email)))) for m in identity.members]

    def looks_like_team(self, name: str, identity: Identity) -> bool:
        return False

    def find(self, student: str, identity: Identity, book: Gradebook) -> list[Person]:
        return [p for member in identity.members for p in book.known_as(member.sid, member.email)]


def _index(text: str) -> dict[str, dict[str, Any]]:
    if not text:
        return {}
    import yaml

    # Test results and history make up nearly all of the file, and YAML is slow to parse.
    text = re.sub(r"(?m)^  :(results|history):.*\n(?:(?:  [- ].*)?\n)*", "", text)
    try:
        index = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return {entry: dict(record) for entry, record in index.items()}
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise UserError(f"{INDEX} is damaged. Export the submissions again.") from error
