"""A whole class: who is in it, and how to read each one's work."""

import hashlib
import json
import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import UserError
from ..parts import GRADED_FILES
from ..submission import Submission
from . import names, systems, tree, written, zips
from .handin import Handin
from .systems import Owners
from .tree import MB, Folder, OnDisk, Refused, Unreadable

MAX_DIRECTORY = 256 * MB
MAX_ID_BYTES = 100

UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*]|^[. ]|[. ]$')
WINDOWS_DEVICE = re.compile(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))")
# What one student's folder has in it, and a class's does not.
OWN_FOLDER = re.compile(r"(?i)(assignment|hw|homework)[ _-]?\d*|cs231n|classifiers|notebooks")


class Received(NamedTuple):
    submission: Submission
    answers: dict[str, str]


@dataclass(frozen=True)
class Entry:
    """One student's place in a download. Nothing of theirs has been read yet.

    Attributes:
        student: unique, even as a folder name on a disk that ignores case.
        about: what the course system says of them.
        stamp: changes whenever their files or `about` do.
    """

    student: str
    about: dict[str, Any]
    stamp: str
    files: Folder

    def read(self) -> Received:
        """Raises UserError, with the cause, for a student who needs attention."""
        with Handin(self.files) as handin:
            return Received(handin.submission(), written.answers(handin.files))


def scan(path: Path) -> list[Entry]:
    """Everyone in a folder or zip of submissions, sorted by id."""
    try:
        zipped = path.is_file()
        top = _unzip(OnDisk(str(path.resolve()))) if zipped else tree.open_path(path.resolve())
        owners = _wrapped(top, path.stem, zipped) or _students(top, path)
    except (Unreadable, OSError) as error:
        raise tree.failure(str(path), error) from error
    ids = unique_ids({key: owner.name for key, owner in owners.items()})
    entries = [
        Entry(ids[key], owner.about, _stamp(owner), owner.files) for key, owner in owners.items()
    ]
    return sorted(entries, key=lambda entry: entry.student)


def _unzip(file: OnDisk) -> Folder:
    return zips.contents(file, MAX_DIRECTORY)


def _wrapped(folder: Folder, name: str, zipped: bool) -> Owners:
    """The class, if it is a course system's or sits inside a wrapper folder."""
    if owners := systems.recognise(folder):
        return owners
    candidates = systems.plain(folder)
    if len(candidates) != 1:
        return {}
    (inner_name,) = candidates
    item = folder[inner_name]
    with suppress(Unreadable, OSError):  # then it is one student, who will hear why
        if isinstance(item, OnDisk) and tree.is_zip(inner_name):
            return systems.recognise(_unzip(item))
        if isinstance(item, dict | str):
            inner = tree.listing(item)
            if owners := _wrapped(inner, inner_name, zipped):
                return owners
            owners = systems.plain(inner)
            # A lone student can have a few folders too. Zips are the likelier to be wrapped.
            if not _is_one_submission(inner) and (
                inner_name == name or len(owners) >= (2 if zipped else 4)
            ):
                return owners
    return {}


def _is_one_submission(folder: Folder) -> bool:
    own = [n for n in folder if OWN_FOLDER.fullmatch(n) or names.graded_name(names.module(n) or "")]
    return bool(own) and len(folder) - len(own) <= 12


def _students(folder: Folder, path: Path) -> Owners:
    owners = {key: o for key, o in systems.plain(folder).items() if not _is_output(folder[key])}
    if not owners:
        raise UserError(f"{path} holds no submissions. Give each student a folder or a zip in it.")
    if not folder.keys().isdisjoint({*GRADED_FILES, "cs231n"}) or tree.is_kit(folder):
        raise UserError(
            f"{path} looks like one student's work. Use `normlab check` on it, "
            "or give the folder that has one folder or zip for each student."
        )
    return owners


def _is_output(item: tree.Item) -> bool:
    """Whether an earlier run wrote this folder among the submissions."""
    return isinstance(item, str) and os.path.exists(f"{item}/state.db")


def unique_ids(wanted: dict[str, str]) -> dict[str, str]:
    """Turn the name that each key asks for into a safe id that no other has.

    All who ask for the same one lose it, so nobody inherits a namesake's manual points.
    """
    ids = {key: _safe(name) for key, name in wanted.items()}
    while True:
        counts = Counter(id.upper().casefold() for id in ids.values())
        clashing = [key for key, id in ids.items() if counts[id.upper().casefold()] > 1]
        if not clashing:
            return ids
        for key in clashing:
            ids[key] = f"{_safe(wanted[key])}~{_digest(key + ids[key])[:6]}"


def _safe(name: str) -> str:
    short = name.encode(errors="replace")[:MAX_ID_BYTES].decode(errors="ignore")
    return WINDOWS_DEVICE.sub("_", UNSAFE.sub("_", short.strip())) or "_"


def _stamp(owner: systems.Owner) -> str:
    stamps = [
        (path, file.stamp() if isinstance(file, Refused) or _is_read(path) else "")
        for path, file in tree.walk(owner.files)
    ]
    return _digest(json.dumps([owner.about, stamps]))


def _is_read(path: str) -> bool:
    return path.lower().endswith((".py", ".txt", ".zip", ".ipynb", ".json"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
