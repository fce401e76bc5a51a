"""One person is one student: telling who in a download is already in the class record."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace

from ..errors import UserError
from .folders import EXTENSION
from .identity import Identity
from .owners import Owners
from .registry import SYSTEMS, system_of
from .system import Known, assignments

MAX_ID_BYTES = 100

UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*]|^[. ]|[. ]$')
WINDOWS_DEVICE = re.compile(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))")
# What a browser or an instructor adds to the name of a second submission.
AGAIN = re.compile(r"(?<=.)( ?\(\d+\)|[ _-]+(v\d+|new|final|fixed|late|copy|resubmi[a-z]+))$")


def bare(name: str) -> str:
    """Without regard to case, or to the suffix that `unique_ids` may have added."""
    return re.sub(r"~[0-9a-f]{6}$", "", name).casefold()


def original(name: str) -> str:
    """`ada` for the folders `ada`, `Ada (1)` and `ada_resubmitted`."""
    return AGAIN.sub("", bare(name))


def unique_ids(wanted: dict[str, str], taken: Collection[str] = ()) -> dict[str, str]:
    """Turn the name that each key asks for into a safe id that no other has, in any letter case.

    All who ask for the same one lose it, so nobody inherits a namesake's marks.
    """
    ids = {key: _safe(name) for key, name in wanted.items()}
    while True:
        counts = Counter(id.upper().casefold() for id in (*ids.values(), *taken))
        clashing = [key for key, id in ids.items() if counts[id.upper().casefold()] > 1]
        if not clashing:
            return ids
        for key in clashing:
            digest = hashlib.sha256((key + ids[key]).encode(errors="replace")).hexdigest()
            ids[key] = f"{_safe(wanted[key])}~{digest[:6]}"


def _safe(name: str) -> str:
    short = name.encode(errors="replace")[:MAX_ID_BYTES].decode(errors="ignore")
    return WINDOWS_DEVICE.sub("_", UNSAFE.sub("_", short.strip())) or "_"


def identify(owners: Owners, known: Known) -> dict[str, str]:
    """The student id of each owner: the recorded one where that is certain, or else a new one."""
    asked = unique_ids({key: owner.name for key, owner in owners.items()})
    holders: dict[str, list[str]] = defaultdict(list)
    for student, identity in known.items():
        for proof in _proofs(student, identity):
            holders[proof].append(student)
        holders[f"id {bare(student)}"].append(student)

    has_folders = not all(identity.system for identity in known.values())
    candidates: dict[str, list[str]] = {}
    for key, owner in owners.items():
        # A folder named after a student is theirs, whichever of the two came first.
        name = bare(_safe(owner.name))
        proofs = _proofs(asked[key], owner.identity)
        proofs.append(f"folder {name}" if owner.identity.system else f"id {name}")
        if (
            owner.identity.system and has_folders
        ):  # Format 1 took each name of some systems for a student.
            for entry in owner.claimed:
                stem = bare(_safe(EXTENSION.sub("", entry)))
                proofs += [f"folder {bare(_safe(entry))}", f"folder {stem}"]
        candidates[key] = [student for proof in proofs for student in holders.get(proof, ())]
    ids = {key: id for key, id in asked.items() if id in candidates[key]}
    taken = set(ids.values())
    for key in sorted(owners.keys() - ids.keys()):
        if free := [student for student in candidates[key] if student not in taken]:
            ids[key] = free[0]
            taken.add(free[0])
    new = {key: owner.name for key, owner in owners.items() if key not in ids}
    return ids | unique_ids(new, known.keys())


def _proofs(student: str, identity: Identity) -> list[str]:
    if not identity.system:
        return [f"folder {bare(student)}"]
    return [f"{identity.system} {proof}" for proof in system_of(identity).proofs(student, identity)]


def inherit(identity: Identity, recorded: Identity) -> Identity:
    """What the download says of a student, with what only an earlier download or export told."""
    return replace(system_of(identity).inherit(identity, recorded), hand_in=recorded.hand_in)


def lookalikes(present: Known, known: Known) -> dict[str, list[str]]:
    """For students in a download, those missing from it who may be the same person or group."""
    absent: dict[str, list[str]] = defaultdict(list)
    for student, identity in known.items():
        if student not in present:
            for sign in (*_signs(student, identity), f"id {bare(student)}"):
                absent[sign].append(student)
    if not absent:
        return {}
    found = {}
    for student, identity in present.items():
        signs = _signs(student, identity)
        if not identity.system:
            signs.append(f"id {original(student)}")
        found[student] = sorted({other for sign in signs for other in absent[sign]})
    return found


def _signs(student: str, identity: Identity) -> list[str]:
    signs = [f"{identity.system} {sign}" for sign in system_of(identity).signs(identity)]
    return _proofs(student, identity) + signs


def other_assignment(present: Known, known: Known) -> str | None:
    """The evidence, if a download's names show that it is not of the recorded assignment."""
    for system in SYSTEMS:
        new, old = (
            {who: identity for who, identity in students.items() if identity.system == system.name}
            for students in (present, known)
        )
        if evidence := system.other_assignment(new, old):
            return evidence
    return None


def refuse_mixture(owners: Owners, download: str) -> None:
    # Without a receipt, and so without a name, Blackboard's title is only a guess.
    named = [owner.identity for owner in owners.values() if owner.identity.name]
    if len(titles := sorted(assignments(named))) > 1:
        raise UserError(
            f"{download} mixes the assignments {titles[0]!r} and {titles[1]!r}. "
            "Give each download a folder of its own."
        )
