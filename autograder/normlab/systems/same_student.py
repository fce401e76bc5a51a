"""Match the students in a download with those in the class record, and name the new ones."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace

from ..errors import UserError
from .folders import EXTENSION
from .identity import Identity
from .owners import Owners
from .registry import system_of
from .system import Known, assignments

MAX_ID_BYTES = 100

UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*]|^[. ]|[. ]$')
WINDOWS_DEVICE = re.compile(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))")
# What a browser or an instructor adds to the name of a second submission.
RESUBMITTED = re.compile(r"(?<=.)( ?\(\d+\)|[ _-]+(v\d+|new|final|fixed|late|copy|resubmi[a-z]+))$")


def normalised(name: str) -> str:
    """A name in lower case, without the suffix that `unique_ids` may have added."""
    return re.sub(r"~[0-9a-f]{6}$", "", name).casefold()


def original(name: str) -> str:
    """`ada` for the folders `ada`, `Ada (1)` and `ada_resubmitted`."""
    return RESUBMITTED.sub("", normalised(name))


def unique_ids(wanted: dict[str, str], taken: Collection[str] = ()) -> dict[str, str]:
    """Turn each key's name into an id that is safe as a folder name, and unique in any case.

    If several ask for one name, all get a suffix, so that nobody inherits a namesake's marks.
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
    """Each owner's student id: the recorded id where the match is certain, or else a new id."""
    natural = unique_ids({key: owner.name for key, owner in owners.items()})
    recorded: dict[str, list[str]] = defaultdict(list)
    for student, identity in known.items():
        for match_key in (*_match_keys(student, identity), f"id {normalised(student)}"):
            recorded[match_key].append(student)

    has_folders = not all(identity.system for identity in known.values())
    matches: dict[str, list[str]] = {}
    for key, owner in owners.items():
        match_keys = _match_keys(natural[key], owner.identity)
        # A folder that is named after a student, or after one of their entries, is theirs.
        if not owner.identity.system:
            match_keys.append(f"id {normalised(_safe(owner.name))}")
        elif has_folders:
            entries = (name for each in owner.claimed for name in (each, EXTENSION.sub("", each)))
            match_keys += [f"folder {normalised(_safe(name))}" for name in (owner.name, *entries)]
        matches[key] = [student for each in match_keys for student in recorded.get(each, ())]

    ids = {key: id for key, id in natural.items() if id in matches[key]}
    taken = set(ids.values())
    for key in sorted(owners.keys() - ids.keys()):
        if free := [student for student in matches[key] if student not in taken]:
            ids[key] = free[0]
            taken.add(free[0])
    new = {key: owner.name for key, owner in owners.items() if key not in ids}
    return ids | unique_ids(new, known.keys())


def _match_keys(student: str, identity: Identity) -> list[str]:
    if not identity.system:
        return [f"folder {normalised(student)}"]
    keys = system_of(identity).match_keys(student, identity)
    return [f"{identity.system} {key}" for key in keys]


def inherit(identity: Identity, recorded: Identity) -> Identity:
    """The identity from a download, completed by what only an earlier download or export said."""
    return replace(system_of(identity).inherit(identity, recorded), hand_in=recorded.hand_in)


def possible_duplicates(present: Known, known: Known) -> dict[str, list[str]]:
    """For each student in a download, the absent students who may be the same person or group."""
    absent: dict[str, list[str]] = defaultdict(list)
    for student, identity in known.items():
        if student not in present:
            for key in (*_possible_match_keys(student, identity), f"id {normalised(student)}"):
                absent[key].append(student)
    if not absent:
        return {}
    found = {}
    for student, identity in present.items():
        keys = _possible_match_keys(student, identity)
        if not identity.system:
            keys.append(f"id {original(student)}")
        found[student] = sorted({other for key in keys for other in absent[key]})
    return found


def _possible_match_keys(student: str, identity: Identity) -> list[str]:
    keys = system_of(identity).possible_match_keys(identity)
    return _match_keys(student, identity) + [f"{identity.system} {key}" for key in keys]


def refuse_mixture(owners: Owners, download: str) -> None:
    """Raise UserError if one download holds work for two assignments."""
    # Without a receipt, and so without a name, Blackboard's title is only a guess.
    named = [owner.identity for owner in owners.values() if owner.identity.name]
    if len(titles := sorted(assignments(named))) > 1:
        raise UserError(
            f"{download} mixes the assignments {titles[0]!r} and {titles[1]!r}. "
            "Give each download a folder of its own."
        )
