"""No course system: a folder, archive or other file for each student."""

import re

from ..intake import tree
from ..intake.tree import Folder
from .gradebook import Gradebook, Person, single, words
from .identity import Author, Identity
from .owners import Owner, Owners
from .system import System

EXTENSION = re.compile(r"(?<=.)(\.tar)?\.[A-Za-z0-9]{1,5}$")
# Files that an instructor keeps beside the submissions.
PAPERWORK = (".csv", ".html", ".json", ".log", ".md", ".toml", ".tsv", ".txt", ".xlsx", ".yml")


class Folders(System):
    def owners(self, download: Folder, title: str = "") -> Owners:
        owners: Owners = {}
        for entry, item in download.items():
            if tree.is_folder(item):
                owners[entry] = Owner(entry, Identity(), {entry: item}, [entry])
            elif not entry.lower().endswith(PAPERWORK) or entry.lower().endswith(".py.txt"):
                owners[entry] = Owner(EXTENSION.sub("", entry), Identity(), {entry: item}, [entry])
        return owners

    def inherit(self, identity: Identity, recorded: Identity) -> Identity:
        return recorded

    def authors(self, student: str, identity: Identity) -> list[Author]:
        return [Author(student, (student,))]

    def find(self, student: str, identity: Identity, book: Gradebook) -> list[Person]:
        by_id = book.all("id", student) if book.public_ids else []
        by_name = book.all("name", words(student)) if " " in words(student) else []
        return single([*by_id, *book.all("alias", student)] or by_name)


FOLDERS = Folders()
