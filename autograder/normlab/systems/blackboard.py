"""Blackboard: `HW2_aquill_attempt_2026-03-01-09-15-00_code.py`, and a receipt for each attempt."""

import re
from collections import defaultdict
from contextlib import suppress

from ..errors import UserError
from ..intake.tree import MB, Folder
from .gradebook import Gradebook, Person
from .identity import Identity
from .owners import Owner, Owners, latest, text_of
from .system import Known, System

# The word is "attempt" in the site's language.
ENTRY = re.compile(
    r"(?P<who>.+?)_(?P<word>[^\W\d_]+)_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)",
    re.DOTALL,
)
RECEIPT = re.compile(r"[^:\n]{1,30}: (?P<name>.{,200}) \((?P<login>.{1,200})\)\s")


class Blackboard(System):
    name = "blackboard"
    gives_times = True
    has_fixed_ids = True

    def owners(self, download: Folder, title: str) -> Owners:
        matches = list(filter(None, map(ENTRY.fullmatch, download)))
        # hw2_ada_2026-03-01-09-15-00_code.py fits too, with "ada" as the word for "attempt".
        # Blackboard's own word is in several students' names, or in a receipt's.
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
                attempts[who][time] = self._attempt(download, who, word, time)
            if match["file"]:
                attempts[who][time].add(match.string, match["file"], download[match.string])
            else:
                attempts[who][time].claimed.append(match.string)
        return {who: latest(by_time) for who, by_time in attempts.items()}

    def _attempt(self, download: Folder, who: str, word: str, time: str) -> Owner:
        """Only the receipt tells the login from the title, if either has underscores."""
        receipt = None
        with suppress(UserError):
            receipt = RECEIPT.match(text_of(download, f"{who}_{word}_{time}.txt", MB))
        login = (
            receipt["login"]
            if receipt and who.endswith(receipt["login"])
            else who.rpartition("_")[2]
        )
        name, title = receipt["name"] if receipt else "", who.removesuffix(login).removesuffix("_")
        identity = Identity(self.name, name, login=login, assignment=title, submitted=time)
        return Owner(login, identity)

    def match_keys(self, student: str, identity: Identity) -> list[str]:
        return [login.casefold() for login in self.aliases(identity)]

    def other_assignment(self, new: Known, old: Known) -> str | None:
        # An attempt that is already recorded shows that only the title has changed.
        renamed = any(new[who].submitted == old[who].submitted for who in new.keys() & old.keys())
        return None if renamed else super().other_assignment(new, old)

    def aliases(self, identity: Identity) -> list[str]:
        return [identity.login] if identity.login else []

    def find(self, student: str, identity: Identity, book: Gradebook) -> list[Person]:
        return book.known_as(*self.aliases(identity))
