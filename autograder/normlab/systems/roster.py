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
from ..intake import names, tree, zips
from ..intake.handin import MAX_FILES
from ..intake.tree import MB, Folder, OnDisk, Refused, Unreadable
from ..intake.wanted import Wanted
from . import same_student
from .entry import Entry, Received, together
from .folders import EXTENSION, FOLDERS
from .identity import Identity
from .owners import Owners
from .registry import recognise
from .system import Known

__all__ = ["Entry", "OneSubmission", "OtherAssignment", "Received", "scan"]

MAX_DIRECTORY = 256 * MB
MAX_TAR = 16 * 1024 * MB
MAX_TAR_FILES = 1_000_000
MAX_VERSIONS = 3

# The kinds of file whose content can change a result or an answer.
READ: tuple[str, ...] = (".py", ".txt", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")
READ += (*names.ARCHIVES, *names.NOTEBOOKS)


class OneSubmission(UserError):
    """What was given as a class is one student's work."""


class OtherAssignment(UserError):
    """A download is not of the assignment that the class was graded on."""


def scan(
    path: Path,
    course: Course,
    known: Known | None = None,
    same_assignment: bool = False,
) -> list[Entry]:
    """Everyone in a folder or archive of submissions, sorted by id.

    Args:
        known: what the course system said of each student who is already in the class record.
        same_assignment: go on even if the download's names seem to be another assignment's.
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
    if not same_assignment and (evidence := same_student.other_assignment(present, known)):
        raise OtherAssignment(
            f"{path} seems to be another assignment's download: {evidence}. "
            "Grade it into a new folder or, if it is the same one, add --same-assignment."
        )
    lookalikes = same_student.lookalikes(present, known)
    entries = [
        Entry(
            id,
            present[id],
            _stamp(present[id], versions[key], owners[key].earlier),
            wanted,
            versions[key],
            tuple(owners[key].earlier),
            tuple(lookalikes.get(id, ())),
        )
        for key, id in ids.items()
    ]
    return sorted(entries, key=lambda entry: entry.student)


def _open(file: OnDisk) -> Folder:
    if not names.is_tar(file.path):
        return zips.contents(file, MAX_DIRECTORY)
    import atexit
    import tempfile

    from ..intake import tars

    # The copy needs a name, since other processes read the students' files from it.
    scratch = tempfile.TemporaryDirectory(prefix="normlab-")
    atexit.register(scratch.cleanup)
    with open(f"{scratch.name}/class.tar", "wb") as copy:
        if not tars.decompress(file, copy, MAX_TAR):
            raise Unreadable(f"is past the limit of {MAX_TAR // MB} MB. Unpack it first")
    return tars.contents(OnDisk(copy.name), MAX_TAR_FILES, file.stamp())


def _wrapped(folder: Folder, name: str, packed: bool, wanted: Wanted) -> Owners:
    """The class, if it is a course system's or sits inside a wrapper folder."""
    if owners := recognise(folder, name):
        return owners
    candidates = FOLDERS.owners(folder)
    if len(candidates) != 1:
        return {}
    (inner_name,) = candidates
    item = folder[inner_name]
    with suppress(Unreadable, OSError):  # then it is one student, who will hear why
        if isinstance(item, OnDisk) and inner_name.lower().endswith(".zip"):
            return recognise(_open(item), "")
        if tree.is_folder(item):
            inner = tree.listing(item)
            if owners := _wrapped(inner, inner_name, packed, wanted):
                return owners
            owners = FOLDERS.owners(inner)
            # A lone student can have a few folders too. Archives are the likelier to be wrapped.
            if not _is_one_submission(inner, wanted) and (
                inner_name == name or len(owners) >= (2 if packed else 4)
            ):
                return owners
    return {}


def _is_one_submission(folder: Folder, wanted: Wanted) -> bool:
    """Whether this is mostly what one student's folder has in it."""
    entries = FOLDERS.owners(folder)
    code = [name for name in entries if names.module(name) or names.is_notebook(name)]
    own = [name for name in entries if wanted.is_own_folder(name)]
    telling = own or any(wanted.file(names.module(name) or "") for name in code)
    whole_kit = tree.is_kit(folder) and "notebooks" in folder
    return whole_kit or (bool(telling) and 2 * len(code + own) > len(entries))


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
    """Each student's files. A folder or archive that is named after another owner is theirs too."""
    versions: dict[str, dict[str, Folder]] = {}
    first: dict[str, str] = {}
    # submission.zip, submission (1).zip and many more like them are different students.
    series = Counter(
        map(same_student.original, {same_student.bare(o.name) for o in owners.values()})
    )
    # The course system's owners come first, then the shortest names, then folders before archives.
    ranks = {key: (not o.identity.system, len(o.name), len(key), key) for key, o in owners.items()}
    for key in sorted(owners, key=ranks.__getitem__):
        owner = owners[key]
        original = same_student.original(owner.name)
        if original in first and series[original] <= MAX_VERSIONS:
            holder = first[original]
        else:
            holder = first.setdefault(same_student.bare(owner.name), key)
        if owner.identity.system:
            versions[key] = {owner.claimed[0] if owner.claimed else key: owner.folder()}
        else:
            versions.setdefault(holder, {})[owner.claimed[0]] = owner.folder()
    return versions


def _stamp(identity: Identity, versions: dict[str, Folder], earlier: list[Folder]) -> str:
    stamps = [
        (path, file.stamp() if isinstance(file, Refused) or path.lower().endswith(READ) else "")
        for path, file in islice(tree.walk(together(versions)), MAX_FILES + 1)
    ]
    text = json.dumps(
        [replace(identity, hand_in=None).to_json(), stamps, len(earlier)], sort_keys=True
    )
    return hashlib.sha256(text.encode()).hexdigest()[:32]
