"""The history of what is neither a mark nor a result: drops, uploads and recounts."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from . import database
from .settings import SettingsTables

UPLOAD = re.compile(r"([\d.]+) written to .* for upload", re.DOTALL)


class Event(NamedTuple):
    """One line of a student's history. `at` is in ISO form."""

    at: str
    who: str
    what: str


class EventTable(SettingsTables):
    def log(self, events: Iterable[tuple[str, str]], who: str) -> None:
        """Add to the history. Each event is a student's id and what was done."""
        rows = [(student, who, database.now(), what) for student, what in events]
        with self.writing():
            self.db.executemany("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", rows)

    def log_upload(self, file: Path, totals: Iterable[tuple[str, float]]) -> None:
        """Note the total that each student has in a file that was written for a course system."""
        events = (
            (id, f"{total} written to {file.name} for upload") for id, total in dict(totals).items()
        )
        self.log(events, database.user())

    def uploads(self, student: str) -> list[tuple[str, float]]:
        """The time and the total of each upload that was written for a student, oldest first."""
        found = ((event.at, UPLOAD.fullmatch(event.what)) for event in self.events(student))
        return [(at, float(match[1])) for at, match in found if match]

    def events(self, student: str) -> list[Event]:
        query = "SELECT at, who, what FROM events WHERE student = ? ORDER BY id"
        return [Event(*row) for row in self.db.execute(query, [student])]
