"""A whole class: who is in a download."""

import hashlib
import json
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ..course import Course
from ..errors import UserError
from ..intake import names, tree
from ..intake.handin import MAX_FILES
from ..intake.tree import Folder, OnDisk, Refused, Unreadable
from ..intake.wanted import Wanted
from . import same_student
from .entry import DownloadEntry, together
from .folders import EXTENSION, FOLDERS
from .identity import Identity
from .owners import Owners
from .registry import recognise
from .system import Known

MAX_VERSIONS = 3

# The kinds of file whose content can change a result or an answer.
READ_SUFFIXES: tuple[str, ...] = (".py", ".txt", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")
READ_SUFFIXES += (*names.ARCHIVES, *names.NOTEBOOKS)


class OneSubmission(UserError):
    """What was given as a class is one student's work."""


def scan(path: Path, course: Course, known: Known | None = None) -> list[DownloadEntry]:
    """Everyone in a folder or archive of submissions, sorted by id.

    Args:
        known: what the course system said of each student who is already in the class record.
    """
    wanted, known = Wanted.by(course), known or {}
    try:
        packed = path.is_file()
        top = _open(OnDisk(str(path.resolve()))) if packed else tree.open_path(path.resolve())
        name = EXTENSION.sub("", path.name)
        owners = _wrapped(top, name, packed, wanted) or _students(top, path, wanted)
    except (Unreadable, OSError) as error:
        raise tree.failure(str(path), error) from error
    same_student.refuse_mixture(owners, str(path))
    versions = _versions(owners)
    ids = same_student.identify({key: owners[key] for key in versions}, known)
    present = {
        id: same_student.inherit(owners[key].identity, known.get(id, Identity()))
        for key, id in ids.items()
    }
    duplicates = same_student.possible_duplicates(present, known)
    entries = [
        DownloadEntry(
            id,
            present[id],
            _signature(present[id], versions[key], owners[key].earlier),
            wanted,
            versions[key],
            tuple(owners[key].earlier),
            tuple(duplicates.get(id, ())),
        )
        for key, id in ids.items()
    ]
    return sorted(entries, key=lambda entry: entry.student)


def _open(file: OnDisk) -> Folder:
    # The archive modules are slow to import, and a download may be a folder.
    if names.is_tar(file.path):
        from ..intake import tars

        return tars.download(file)
    from ..intake import zips

    return zips.download(file)


def _wrapped(folder: Folder, name: str, packed: bool, wanted: Wanted) -> Owners:
    """The class, if it is a course system's or sits inside a wrapper folder."""
    if owners := recognise(folder, name):
        return owners
    candidates = FOLDERS.owners(folder)
    if len(candidates) != 1:
        return {}
    (inner_name,) = candidates
    item = folder[inner_name]
    # What cannot be opened is one student, whose report says why.
    with suppress(Unreadable, OSError):
        if isinstance(item, OnDisk) and inner_name.lower().endswith(".zip"):
            return recognise(_open(item), "")
        if tree.is_folder(item):
            inner = tree.listing(item)
            if owners := _wrapped(inner, inner_name, packed, wanted):
                return owners
            owners = FOLDERS.owners(inner)
            # One student may have a few folders too. An archive is more likely to have a wrapper.
            if not _is_one_submission(inner, wanted) and (
                inner_name == name or len(owners) >= (2 if packed else 4)
            ):
                return owners
    return {}


def _is_one_submission(folder: Folder, wanted: Wanted) -> bool:
    """Whether most of a folder's entries are what a single student hands in."""
    entries = FOLDERS.owners(folder)
    code = [name for name in entries if names.module(name) or names.is_notebook(name)]
    own = [name for name in entries if wanted.is_own_folder(name)]
    has_graded_work = own or any(wanted.file(names.module(name) or "") for name in code)
    whole_kit = tree.is_kit(folder) and "notebooks" in folder
    return whole_kit or (bool(has_graded_work) and 2 * len(code + own) > len(entries))


def _students(folder: Folder, path: Path, wanted: Wanted) -> Owners:
    if _is_one_submission(folder, wanted):
        raise OneSubmission(
            f"{path} looks like one student's work. Use `normlab check` on it, "
            "or give the folder that has one folder or zip for each student."
        )
    if not (owners := FOLDERS.owners(folder)):
        raise UserError(f"{path} holds no submissions. Give each student a folder or a zip in it.")
    return owners


def _versions(owners: Owners) -> dict[str, dict[str, Folder]]:
    """Each student's files. A folder or archive named after another owner joins that owner."""
    versions: dict[str, dict[str, Folder]] = {}
    first: dict[str, str] = {}
    # submission.zip, submission (1).zip and many more like them are different students.
    series = Counter(
        map(same_student.original, {same_student.normalised(o.name) for o in owners.values()})
    )
    # The course system's owners come first, then the shortest names, then folders before archives.
    ranks = {key: (not o.identity.system, len(o.name), len(key), key) for key, o in owners.items()}
    for key in sorted(owners, key=ranks.__getitem__):
        owner = owners[key]
        original = same_student.original(owner.name)
        if original in first and series[original] <= MAX_VERSIONS:
            holder = first[original]
        else:
            holder = first.setdefault(same_student.normalised(owner.name), key)
        if owner.identity.system:
            versions[key] = {owner.claimed[0] if owner.claimed else key: owner.folder()}
        else:
            versions.setdefault(holder, {})[owner.claimed[0]] = owner.folder()
    return versions


def _signature(identity: Identity, versions: dict[str, Folder], earlier: list[Folder]) -> str:
    files = []
    for path, file in islice(tree.walk(together(versions)), MAX_FILES + 1):
        matters = isinstance(file, Refused) or path.lower().endswith(READ_SUFFIXES)
        files.append((path, file.signature() if matters else ""))
    text = json.dumps(
        [replace(identity, hand_in=None).to_json(), files, len(earlier)], sort_keys=True
    )
    return hashlib.sha256(text.encode()).hexdigest()[:32]
