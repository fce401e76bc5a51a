"""What was last written or shown for each student, so that only changes are written again."""

from collections.abc import Mapping
from typing import Any, Literal

from .database import pack, unpack
from .settings import SettingsTables

# Columns of the students table:
#   published: the digest of the student's result.json and reports.
#   announced: their score and penalty at the last summary of `grade`.
#   listing: their row in the marking pages' list of the class.
Output = Literal["published", "announced", "listing"]


class OutputTables(SettingsTables):
    def outputs(self, kind: Output) -> dict[str, str]:
        """The column for the whole class, in order of id. A student without a value has ""."""
        query = (
            f"SELECT student, coalesce({kind}, '') FROM students WHERE NOT dropped ORDER BY student"
        )
        return dict(self.db.execute(query))

    def set_outputs(self, kind: Output, texts: Mapping[str, str]) -> None:
        query = f"UPDATE students SET {kind} = ? WHERE student = ?"
        with self.writing():
            self.db.executemany(query, [(text, student) for student, text in texts.items()])

    def latest_changes(self) -> list[int | None]:
        """A value that changes with every new mark, event, or version of a rubric item."""
        tables = "marks", "rubric", "events"
        return [self.db.execute(f"SELECT max(id) FROM {table}").fetchone()[0] for table in tables]

    def sheet_students(self) -> set[str]:
        """Everyone who ever had a row in manual.csv."""
        return {id for (id,) in self.db.execute("SELECT DISTINCT student FROM sheet_rows")}

    def has_sheet_row(self, version: str) -> bool:
        query = "SELECT 1 FROM sheet_rows WHERE version = ?"
        return bool(self.db.execute(query, [version]).fetchone())

    def sheet_versions(self, student: str) -> list[str]:
        """The versions of a student's row in manual.csv, oldest first."""
        query = "SELECT version FROM sheet_rows WHERE student = ? ORDER BY rowid"
        return [version for (version,) in self.db.execute(query, [student])]

    def sheet_row(self, student: str, version: str) -> dict[str, Any]:
        """What that version showed, by field. It is empty if there is no such version."""
        query = "SELECT cells FROM sheet_rows WHERE student = ? AND version = ?"
        row = self.db.execute(query, [student, version]).fetchone()
        return unpack(row[0]) if row else {}

    def add_sheet_row(self, student: str, version: str, cells: Mapping[str, Any]) -> None:
        """Make this the latest version of a student's row."""
        if self.sheet_versions(student)[-1:] != [version]:
            row = student, version, pack(cells)
            self.db.execute("REPLACE INTO sheet_rows VALUES (?, ?, ?)", row)
