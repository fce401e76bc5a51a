"""What was last written or shown for each student, so that only changes need work or notice."""

from collections.abc import Mapping
from typing import Any, Literal

from .database import pack, unpack
from .settings import Settings

# The digest of a student's files, how they stood at the last summary, and their row of a list.
Output = Literal["published", "announced", "listing"]


class Outputs(Settings):
    def outputs(self, kind: Output) -> dict[str, str]:
        """For the class, in order of id. It is empty for a student who has none."""
        query = (
            f"SELECT student, coalesce({kind}, '') FROM students WHERE NOT dropped ORDER BY student"
        )
        return dict(self.db.execute(query))

    def set_outputs(self, kind: Output, texts: Mapping[str, str]) -> None:
        query = f"UPDATE students SET {kind} = ? WHERE student = ?"
        with self.writing():
            self.db.executemany(query, [(text, student) for student, text in texts.items()])

    def latest_changes(self) -> list[int | None]:
        """Differs after any new mark, version of a rubric item, or event."""
        tables = "marks", "rubric", "events"
        return [self.db.execute(f"SELECT max(id) FROM {table}").fetchone()[0] for table in tables]

    def sheet_students(self) -> set[str]:
        """Everyone who ever had a row in manual.csv."""
        return {id for (id,) in self.db.execute("SELECT DISTINCT student FROM sheet_rows")}

    def has_sheet_row(self, version: str) -> bool:
        query = "SELECT 1 FROM sheet_rows WHERE version = ?"
        return bool(self.db.execute(query, [version]).fetchone())

    def sheet_versions(self, student: str) -> list[str]:
        """Of a student's row, oldest first."""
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
