"""Whose files are whose in a Canvas download: `quillada_LATE_41_7001_code.py`."""

import math
import re
from collections import Counter
from dataclasses import replace
from statistics import median_low

from ..intake import tree
from ..intake.tree import Folder
from .identity import Identity
from .owners import Owner, Owners

ENTRY = re.compile(
    r"(?:(?P<anonymous>(?:LATE_)?anon_[A-Za-z0-9]{5})"
    r"|(?P<name>[^ ]*?)(?P<late>_LATE|_late)?_(?P<id>\d{1,20}))"
    r"_(?:(?P<attachment>\d{1,20})_(?P<file>.+)|(?:text|link)\.html)",
    re.DOTALL,
)


def owners(download: Folder) -> Owners:
    found: Owners = {}
    matches = list(filter(None, map(ENTRY.fullmatch, download)))
    groups = _numbered_groups(matches)
    names, sure = set(), set()
    for match in matches:
        entry, group = match.string, ""
        other_reading = _as_group(match)
        if other_reading and entry in groups:
            match, group = other_reading, f"{match['name']}_{match['id']}"
        if anonymous := match["anonymous"]:
            key = name = anonymous.removeprefix("LATE_")
            identity = Identity("canvas", anonymous_id=key.removeprefix("anon_"), late=False)
        else:
            identity = Identity("canvas", group or match["name"], match["id"], late=False)
            key, name = match["id"], f"{identity.name}_{identity.id}"
        names.add(name)
        owner = found.setdefault(key, Owner(name, identity))
        owner.add(entry, match["file"], download[entry])
        if match["late"] or (anonymous and anonymous.startswith("LATE_")):
            owner.identity = replace(owner.identity, late=True)
        if match["attachment"]:
            owner.identity.attachments[match["attachment"]] = match["file"]
        if not other_reading:
            sure.add(key)
    # One plain name settles whose number it is, as layers.py does beside 1_intro.ipynb.
    for key in found.keys() - sure:
        found[key].identity = replace(found[key].identity, reads_two_ways=True)
    # ada_2026_03_hw.zip and bob_2026_03_hw.zip only look like Canvas: user ids do not repeat.
    has_files = any(not tree.is_folder(download[match.string]) for match in matches)
    return found if has_files and 2 * len(found) > len(names) else {}


def _as_group(match: re.Match[str]) -> re.Match[str] | None:
    """The other reading of `team_3_41_7001_code.py`: not user 3, but user 41 of group `team 3`."""
    if match["anonymous"] or match["late"]:
        return None
    other = ENTRY.fullmatch(match.string, match.end("id"))
    return other if other and not other["name"] else None


def _numbered_groups(matches: list[re.Match[str]]) -> set[str]:
    """Of the entries that read in two ways, those that are a group's."""
    readings = {match: _as_group(match) for match in matches}
    sure = [match for match, other in readings.items() if not other]
    sure_people = {match.group("name", "id") for match in sure}
    attachments = [int(match["attachment"]) for match in sure if match["attachment"]]
    uses = Counter(match.group("name", "id", "attachment") for match in matches)
    series = Counter(name for name, _ in {match.group("name", "id") for match in matches})
    typical = median_low(attachments) if attachments else None

    def is_group(user: re.Match[str], group: re.Match[str]) -> bool:
        if uses[user.group("name", "id", "attachment")] > 1:  # No two files share a number.
            return True
        if len(user["id"]) > 3 or user.group("name", "id") in sure_people:
            return False
        if not group["attachment"]:
            return True
        if typical is None:
            return series[user["name"]] > 1 or int(group["id"]) < int(group["attachment"])
        # One assignment's files get numbers of much the same size.
        as_user, as_group = (
            abs(math.log2((int(reading["attachment"]) + 1) / (typical + 1)))
            for reading in (user, group)
        )
        return as_user > max(1, as_group)

    return {user.string for user, group in readings.items() if group and is_group(user, group)}
