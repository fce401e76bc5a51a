"""manual.csv as a table: whose row each is, and how to write it back as its owner laid it out."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from ..course import Course
from ..errors import UserError
from ..systems import sheets
from ..systems.sheets import Sheet
from . import marks

FILE_NAME = "manual.csv"
VERSION = "#version"


@dataclass
class ManualSheet:
    """The file as it was read.

    Attributes:
        rows: the number of each student's row.
        columns: the index of each column that normlab reads, by name.
        waiting: the students who are not in this record, and whose rows another record wrote.
    """

    sheet: Sheet
    rows: dict[str, int]
    columns: dict[str, int]
    waiting: list[str] = field(default_factory=list)

    def cells(self, student: str) -> dict[str, str]:
        """A student's cells by column name, for the columns that the file has."""
        row = self.sheet.rows[self.rows[student]]
        return {name: sheets.plain(row[index]) for name, index in self.columns.items()}

    def dumps(self, names: Iterable[str], changes: Mapping[str, Mapping[str, str]]) -> bytes:
        """The file with these columns, and these cells of each student. All else stays."""
        sheet, columns = self.sheet, dict(self.columns)
        header = list(sheet.header)
        for name in names:
            if name not in columns:
                columns[name] = len(header)
                header.append(name)
        added = [""] * (len(header) - len(sheet.header))
        kept = {number: row + added for number, row in sheet.rows.items()}
        new = []
        for student, cells in changes.items():
            if student in self.rows:
                row = kept[self.rows[student]]
            else:
                new.append(row := [""] * len(header))
                row[columns["student"]] = sheets.guard(student)
            for name, text in cells.items():
                row[columns[name]] = text
        table = [*sheet.titles, header, *kept.values(), *new]
        # With a BOM, Excel saves it back as UTF-8.
        return sheets.dumps(table, sheet.delimiter).encode("utf-8-sig", errors="replace")


def read(
    path: Path, students: Collection[str], course: Course, is_foreign: Callable[[str], bool]
) -> ManualSheet:
    """Raises UserError for a row or a column whose entries would not count.

    Args:
        is_foreign: whether a row's version is another record's.
    """
    if not path.exists() or not path.stat().st_size:
        return ManualSheet(Sheet(path, ["student"], {}, [], ","), {}, {"student": 0})
    sheet = sheets.read(path, lambda names: "student" in names, "a `student` column")
    ours = ["student", *marks.fields(course)]
    _check_columns(sheet, ours)
    columns = {name: at for name in (*ours, VERSION) if (at := sheet.column(name)) is not None}
    return _with_rows(sheet, columns, students, is_foreign)


def _check_columns(sheet: Sheet, ours: list[str]) -> None:
    """Refuse a column that may be a misspelt field. Any other column holds the user's notes."""
    known = set(map(sheets.heading, ours))
    for index, name in enumerate(sheet.header):
        if sheets.heading(name) in known or name.startswith("#"):
            continue
        cells = [row[index] for row in sheet.rows.values() if row[index].strip()]
        near = get_close_matches(sheets.heading(name), ours, n=1, cutoff=0.75)
        if cells and (near or any(sheets.number(cell) is not None for cell in cells)):
            raise UserError(
                f"{sheet.path}: column {index + 1}, {name!r}, would not count. Rename it to one "
                f"of {', '.join(near or ours[1:])}, or to '#{name}' to keep it as a note."
            )


def _with_rows(
    sheet: Sheet,
    columns: dict[str, int],
    students: Collection[str],
    is_foreign: Callable[[str], bool],
) -> ManualSheet:
    """Find each student's row. If a student has several, the row with entries counts."""
    exact = set(students)
    alike: dict[str, list[str]] = {}
    for student in students:
        alike.setdefault(sheets.loose(student), []).append(student)
    entries = [index for name, index in columns.items() if name not in ("student", VERSION)]

    rows: dict[str, int] = {}
    filled: set[str] = set()
    waiting = []
    for number, cells in sheet.rows.items():
        written = cells[columns["student"]]
        name = written if written in exact else sheets.plain(written)
        matches = [name] if name in exact else alike.get(sheets.loose(name), [])
        if not any(cells[index].strip() for index in entries):
            if len(matches) == 1:
                rows.setdefault(matches[0], number)
            continue
        version = sheets.plain(cells[columns[VERSION]]) if VERSION in columns else ""
        if name and not matches and is_foreign(version):
            waiting.append(name)
            continue
        if len(matches) != 1:
            raise sheet.error(number, unknown(name, matches or students))
        if matches[0] in filled:
            raise sheet.error(number, f"{name} is in row {rows[matches[0]]} too. Keep one.")
        rows[matches[0]] = number
        filled.add(matches[0])
    return ManualSheet(sheet, rows, columns, waiting)


def unknown(name: str, students: Iterable[str]) -> str:
    """What to say of a name that is no student's."""
    if not name:
        return "there are entries, but no student."
    nearest = "".join(get_close_matches(name, students, n=1, cutoff=0))
    return f"no graded student is called {name!r}. The nearest is {nearest!r}."
