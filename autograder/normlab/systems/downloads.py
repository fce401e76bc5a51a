"""Whose files are whose, from the names that each course system gives them."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import Any

from ..errors import UserError
from ..intake import tree
from ..intake.tree import MB, Folder
from . import canvas
from .identity import Identity, Member
from .owners import Owner, Owners

MOODLE = re.compile(
    r"(?P<name>.+?)(?:_(?P<id>\d+))?_+assignsubmission_[a-z]+(?:_(?P<file>.*))?", re.DOTALL
)
# The word is "attempt" in the site's language.
BLACKBOARD = re.compile(
    r"(?P<who>.+?)_(?P<word>[^\W\d_]+)_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)",
    re.DOTALL,
)
BLACKBOARD_RECEIPT = re.compile(r"[^:\n]{1,30}: (?P<name>.{,200}) \((?P<login>.{1,200})\)\s")
BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-(?P<assignment>\d+) - (?P<name>.+?) - "
    r"(?P<time>[^-]{,20}\d{4}[^-]{1,20}?)(?: - (?P<file>.+))?",
    re.DOTALL,
)
BRIGHTSPACE_TIMES = ("%b %d %Y %I%M %p", "%d %b %Y %I%M %p", "%b %d %Y %H%M", "%d %b %Y %H%M")
GRADESCOPE_INDEX = "submission_metadata.yml"
EXTENSION = re.compile(r"(?<=.)(\.tar)?\.[A-Za-z0-9]{1,5}$")
# Files that an instructor keeps beside the submissions.
PAPERWORK = (".csv", ".html", ".json", ".log", ".md", ".toml", ".tsv", ".txt", ".xlsx", ".yml")


def moodle(download: Folder) -> Owners:
    owners: Owners = {}
    for entry, item in download.items():
        if match := MOODLE.fullmatch(entry):
            key = "_".join(filter(None, match.group("name", "id")))
            identity = Identity("moodle", match["name"], match["id"])
            owners.setdefault(key, Owner(key, identity)).add(entry, match["file"], item)
    return owners


def blackboard(download: Folder) -> Owners:
    matches = list(filter(None, map(BLACKBOARD.fullmatch, download)))
    # In hw2_ada_2026-03-01-09-15-00_code.py, the word is a student: it has no receipt, and is
    # nobody else's.
    users: dict[str, set[str]] = defaultdict(set)
    for match in matches:
        users[match["word"]].add(match["who"])
    words = {"attempt", "poging"} | {word for word in users if len(users[word]) > 1}
    words |= {match["word"] for match in matches if not match["file"]}

    attempts: dict[str, dict[str, Owner]] = defaultdict(dict)
    for match in matches:
        who, word, time = match.group("who", "word", "time")
        if word not in words:
            continue
        if time not in attempts[who]:
            attempts[who][time] = _blackboard_attempt(download, who, word, time)
        if match["file"]:
            attempts[who][time].add(match.string, match["file"], download[match.string])
        else:
            attempts[who][time].claimed.append(match.string)
    return {who: _latest(by_time) for who, by_time in attempts.items()}


def _blackboard_attempt(download: Folder, who: str, word: str, time: str) -> Owner:
    """Only the receipt tells the login from the assignment's title, if either has underscores."""
    said = None
    with suppress(UserError):
        said = BLACKBOARD_RECEIPT.match(_text(download, f"{who}_{word}_{time}.txt", MB))
    login = said["login"] if said and who.endswith(said["login"]) else who.rpartition("_")[2]
    name, title = said["name"] if said else "", who.removesuffix(login).removesuffix("_")
    identity = Identity("blackboard", name, login=login, assignment=title, submitted=time)
    return Owner(login, identity)


def brightspace(download: Folder) -> Owners:
    attempts: dict[str, dict[str, Owner]] = defaultdict(dict)
    for match in filter(None, map(BRIGHTSPACE.fullmatch, download)):
        id, assignment, name = match.group("id", "assignment", "name")
        # Attempts whose times cannot be read count as one, so differing files need attention.
        time = _brightspace_time(match["time"])
        identity = Identity("brightspace", name, id, assignment=assignment, submitted=time or None)
        owner = attempts[f"{id}-{assignment}"].setdefault(time, Owner(f"{name}_{id}", identity))
        owner.add(match.string, match["file"], download[match.string])
    return {key: _latest(by_time) for key, by_time in attempts.items()}


def _brightspace_time(text: str) -> str:
    """The ISO form of `Mar 1, 2026 915 AM` or `1 March 2026 21_15`. Empty for any other."""
    text = " ".join(re.sub(r"[,.:_]|(?<=[A-Za-z]{3})[a-z]+", "", text).split())
    text = re.sub(r"\b(\d{3})\b", r"0\1", text)  # Unpadded, 115 would be read as 11:05.
    for layout in BRIGHTSPACE_TIMES:
        with suppress(ValueError):
            return datetime.strptime(text, layout).isoformat()
    return ""


def _latest(attempts: dict[str, Owner]) -> Owner:
    """The attempt that counts, of one student's by their times."""
    *earlier, latest = (attempts[time] for time in sorted(attempts))
    for attempt in earlier:
        latest.claimed += attempt.claimed
        if attempt.identity.submitted:
            latest.earlier.append(attempt.folder())
        else:
            latest.files = latest.files | {attempt.claimed[0]: attempt.files}
    return latest


def gradescope(download: Folder) -> Owners:
    """A submission's number changes with each upload, so the id comes from who made it."""
    owners: Owners = {}
    for entry, record in _gradescope_index(_text(download, GRADESCOPE_INDEX, 1024 * MB)).items():
        people = [
            Member(*(str(person.get(f":{key}", "")) for key in Member._fields))
            for person in record.get(":submitters") or []
            if isinstance(person, dict)
        ]
        identity = Identity(
            "gradescope",
            ", ".join(person.name for person in people),
            entry.removeprefix("submission_"),
            submitted=record.get(":created_at"),
            members=tuple(people),
        )
        name = "+".join(sorted(person.sid or person.email for person in people))
        owner = owners[entry] = Owner(name or entry, identity)
        if entry in download:
            owner.add(entry, record.get(":original_filename"), download[entry])
    return owners


def _gradescope_index(text: str) -> dict[str, dict[str, Any]]:
    if not text:
        return {}
    import yaml

    # Test results and history make up nearly all of the file, and YAML is slow to parse.
    text = re.sub(r"(?m)^  :(results|history):.*\n(?:(?:  [- ].*)?\n)*", "", text)
    try:
        index = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return {entry: dict(record) for entry, record in index.items()}
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise UserError(f"{GRADESCOPE_INDEX} is damaged. Export the submissions again.") from error


def _text(download: Folder, name: str, limit: int) -> str:
    file = download.get(name)
    if file is None or isinstance(file, dict | str):
        return ""
    return tree.text(tree.read(name, file, limit))


def plain(download: Folder) -> Owners:
    """One folder, archive or other file for each student."""
    owners: Owners = {}
    for entry, item in download.items():
        if tree.is_folder(item):
            owners[entry] = Owner(entry, Identity(), {entry: item}, [entry])
        elif not entry.lower().endswith(PAPERWORK) or entry.lower().endswith(".py.txt"):
            owners[entry] = Owner(EXTENSION.sub("", entry), Identity(), {entry: item}, [entry])
    return owners


def recognise(download: Folder) -> Owners:
    """Everyone in a course system's download, or nobody if it is not one.

    What the system did not name, such as a folder added for a latecomer, is a student too.
    """
    systems = (gradescope, moodle, blackboard, brightspace, canvas.owners)
    # The system that explains the most names wins, whatever one student calls their file.
    readings = [system(download) for system in systems]
    owners = max(readings, key=lambda owners: len(_claimed(owners)))
    claimed = _claimed(owners)
    others = plain({entry: item for entry, item in download.items() if entry not in claimed})
    # Only Canvas's names are ordinary enough to come identity by chance.
    if not owners or (owners is readings[-1] and len(claimed) < len(others)):
        return {}
    return owners | {f"{entry}/": owner for entry, owner in others.items()}


def _claimed(owners: Owners) -> set[str]:
    return {entry for owner in owners.values() for entry in owner.claimed}
