"""One person is one student: telling who in a download is already in the class record."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from ..errors import UserError
from .downloads import EXTENSION
from .identity import Identity
from .owners import Owners

MAX_ID_BYTES = 100

UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*]|^[. ]|[. ]$')
WINDOWS_DEVICE = re.compile(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))")
# What a browser or an instructor adds to the name of a second submission.
AGAIN = re.compile(r"(?<=.)( ?\(\d+\)|[ _-]+(v\d+|new|final|fixed|late|copy|resubmi[a-z]+))$")

Known = Mapping[str, Identity]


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
    """Two submissions that share one of these are the same student's. The strongest come first."""
    system = identity.system
    if system == "canvas":
        name = identity.name
        proofs = [f"file {number}" for number in identity.attachments]
        if re.search(r"\d", name):  # No person's name has a digit.
            proofs.append(f"group {name}")
        elif not identity.attachments:  # Format 1 took the group team_3 for user 3.
            proofs.append(f"group {student}")
        proofs.append(f"user {identity.id or identity.anonymous_id}")
    elif system == "gradescope":
        proofs = [f"submission {identity.id}"]
        for field in ("email", "sid"):
            values = sorted(getattr(member, field).casefold() for member in identity.members)
            if values and all(values):
                proofs.append(f"{field} {values}")
    elif system == "blackboard":
        proofs = [(identity.login or "").casefold()]
    elif system:
        proofs = [identity.id or identity.name]
    else:
        return [f"folder {bare(student)}"]
    return [f"{system} {proof}" for proof in proofs]


def inherit(identity: Identity, recorded: Identity) -> Identity:
    """What the download says of a student, with what only an earlier one told of who they are."""
    if not identity.system:
        return recorded
    if not identity.system == recorded.system == "canvas" or not recorded.id:
        return identity
    if not identity.id:  # An anonymous download
        return replace(identity, name=recorded.name, id=recorded.id)
    if identity.name != recorded.name:
        return identity
    members = tuple(sorted({recorded.id, *recorded.member_ids} - {identity.id}))
    has_namesake = identity.has_namesake or recorded.has_namesake
    return replace(identity, member_ids=members, has_namesake=has_namesake)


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
    signs = _proofs(student, identity)
    # Canvas files a group's work under whichever member, and a group may be called anything.
    if identity.system == "canvas" and identity.name and not identity.has_namesake:
        signs.append(f"canvas name {identity.name}")
    for member in identity.members:
        signs += [
            f"member {getattr(member, field)}"
            for field in ("email", "sid")
            if getattr(member, field)
        ]
    return signs


def note_namesakes(owners: Owners) -> None:
    """Two who share a name in one Canvas download are different people, which is worth keeping."""
    canvas = [owner for owner in owners.values() if owner.identity.system == "canvas"]
    counts = Counter(owner.identity.name for owner in canvas)
    for owner in canvas:
        if owner.identity.name and counts[owner.identity.name] > 1:
            owner.identity = replace(owner.identity, has_namesake=True)


def other_assignment(present: Known, known: Known) -> str | None:
    """The evidence, if a download's names show that it is not of the recorded assignment."""
    for system in {identity.system for identity in present.values()}:
        new = {who: identity for who, identity in present.items() if identity.system == system}
        old = {who: identity for who, identity in known.items() if identity.system == system}
        if system == "moodle" and _renumbered(new, old):
            return "its participants have the same names, but other numbers"
        ours, theirs = _assignments(old), _assignments(new)
        # An attempt that is already recorded shows that only the title has changed.
        renamed = system == "blackboard" and any(
            identity.submitted == old[who].submitted for who, identity in new.items() if who in old
        )
        if ours and theirs and ours.isdisjoint(theirs) and not renamed:
            return f"it is of assignment {min(theirs)!r}, and the class was graded on {min(ours)!r}"
    return None


def _assignments(students: Known) -> set[str]:
    return {identity.assignment for identity in students.values() if identity.assignment}


def _renumbered(new: Known, old: Known) -> bool:
    """Moodle numbers the participants anew for each assignment."""
    names = {identity.name for identity in old.values()}
    namesakes = sum(identity.name in names for identity in new.values())
    return new.keys().isdisjoint(old) and 2 * namesakes > len(new)


def refuse_mixture(owners: Owners, download: str) -> None:
    # Without a receipt, and so without a name, Blackboard's title is only a guess.
    named = {key: owner.identity for key, owner in owners.items() if owner.identity.name}
    if len(assignments := sorted(_assignments(named))) > 1:
        raise UserError(
            f"{download} mixes the assignments {assignments[0]!r} and {assignments[1]!r}. "
            "Give each download a folder of its own."
        )
