"""The connection, and what a folder remembers: its course, and the setups it was graded under."""

from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from ...course import Course, late
from ...errors import UserError
from . import database
from .database import pack, unpack


class SettingsTables:
    def __init__(self, out: Path, db: Connection) -> None:
        self.out, self.db = out, db

    def writing(self) -> AbstractContextManager[None]:
        return database.transaction(self.db)

    def reading(self) -> AbstractContextManager[None]:
        return database.transaction(self.db, write=False)

    def check(self) -> None:
        """Read the whole file, so that damage stops a command before its first write."""
        if self.db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise database.Error("SQLite's own check fails")

    def setting(self, name: str, default: Any = None) -> Any:
        row = self.db.execute("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
        return unpack(row[0]) if row else default

    def remember(self, **settings: object) -> None:
        """Store settings. Equal values are skipped, so that a rerun need not wait for the disk."""
        for name, value in settings.items():
            if self.setting(name) != value:
                self.db.execute("REPLACE INTO settings VALUES (?, ?)", [name, pack(value)])

    def forget(self, name: str) -> None:
        self.db.execute("DELETE FROM settings WHERE name = ?", [name])

    @property
    def is_finished(self) -> bool:
        """Whether the last run of `grade` came to its end."""
        return bool(self.setting("finished") and not self.setting("under_way"))

    @cached_property
    def course(self) -> Course:
        if not (text := self.setting("course")):
            raise UserError(f"grading into {self.out} did not finish. Run `normlab grade` again.")
        return Course.loads(text, self.out)

    @cached_property
    def policy(self) -> late.Policy | None:
        return late.parse(self.course.late_table)

    def setup(self, digest: str) -> dict[str, Any] | None:
        row = self.db.execute("SELECT setup FROM setups WHERE digest = ?", [digest]).fetchone()
        return unpack(row[0]) if row else None

    def add_setup(self, digest: str, setup: dict[str, Any]) -> None:
        self.db.execute("INSERT OR IGNORE INTO setups VALUES (?, ?)", [digest, pack(setup)])
