"""The gradebook of each course system: what its export says, and what to upload."""

import re
from dataclasses import dataclass
from html import escape
from pathlib import Path

from .. import sheets
from ..errors import UserError
from ..sheets import Cell, Sheet
from .matching import Person

CANVAS_NAMES = ("Student", "LastName", "FirstName")
CANVAS_ALIASES = ("SIS User ID", "SIS Login ID", "Integration ID")
CANVAS_IDENTITY = (*CANVAS_NAMES, "ID", *CANVAS_ALIASES, "Root Account", "Section")
CANVAS_ASSIGNMENT = re.compile(r"(.*?)\s*\((\d+)\)", re.DOTALL)
UNMASK = (
    "Post the assignment's grades in Canvas, which ends the anonymity. Then grade a new download "
    "into the same folder, which keeps every mark, and export the gradebook again."
)

# Moodle writes its headings in the user's language. These are the English and the German ones.
MOODLE = {
    "id": ("Identifier", "ID"),
    "name": ("Full name", "Vollständiger Name"),
    "status": ("Status",),
    "group": ("Group", "Gruppe"),
    "grade": ("Grade", "Bewertung"),
    "maximum": ("Maximum grade", "Bestwertung"),
    "scale": ("Scale", "Skala"),
    "changeable": ("Grade can be changed", "Bewertung kann geändert werden"),
    "modified": ("Last modified (grade)", "Zuletzt geändert (Bewertung)"),
    "feedback": ("Feedback comments", "Feedback als Kommentar"),
}
# Such as "Submitted for grading - 2 days 3 hours late"
MOODLE_LATE = re.compile(r"\d.* (late|zu spät|verspätet)\b")
MOODLE_ALIASES = ("Email address", "E-Mail-Adresse", "ID number", "Username")

BRIGHTSPACE_IDS = ("OrgDefinedId", "Org Defined ID", "Username")
BRIGHTSPACE_END = "End-of-Line Indicator"
BRIGHTSPACE_ITEM = re.compile(r"(.*?) Points Grade(?: *<.*>)?", re.DOTALL | re.IGNORECASE)

FORMULA_START = re.compile(r'(?:^|(?<=[;\t]))(?:[ "]*[=+\-@])+')


@dataclass(frozen=True)
class Grade:
    """`replaced` are the earlier comments, which an earlier upload may have left in the book."""

    points: float
    comment: str
    replaced: tuple[str, ...] = ()


class Canvas:
    """Only the one assignment goes back, so that no other's newer grades are overwritten."""

    system = "canvas"
    advice = "Upload it under Grades > Import."
    allows_bonus = True
    allows_bom = False  # Before LastName, one makes the import fail.

    def __init__(self, sheet: Sheet, column: str | None) -> None:
        self.sheet = sheet
        self.column = _assignment(sheet, CANVAS_ASSIGNMENT, column)
        self.kept = sorted([*_columns(sheet, CANVAS_IDENTITY), self.column])
        self.people: list[Person] = []
        self.preamble = [sheet.header]
        self.maximum: float | None = None
        names, aliases = _columns(sheet, CANVAS_NAMES), _columns(sheet, CANVAS_ALIASES)
        id = self.id_column = sheet.column("ID") or 0
        for cells in sheet.rows.values():
            name = ", ".join(filter(None, _texts(cells, names)))
            if sheets.heading(name) == "points possible":
                self.maximum = _maximum(sheet, cells[self.column])
                self.preamble.append(cells)
            elif _cell(cells, id):
                self.people.append(Person(cells, name, _cell(cells, id), _texts(cells, aliases)))
        if {_cell(person.cells, self.column).upper() for person in self.people} == {"N/A"}:
            raise UserError(
                f"{sheet.path} has N/A for everyone under {sheet.header[self.column]!r}, as it "
                f"does during anonymous marking, when Canvas refuses imports. {UNMASK}"
            )

    def is_locked(self, person: Person) -> bool:
        return _cell(person.cells, self.column).upper() in ("EX", "N/A")

    def rows(self, grades: dict[Person, Grade]) -> list[list[Cell]]:
        rows = [_with(cells, {}) for cells in self.preamble]
        for person, grade in grades.items():
            # A spreadsheet may have saved the id 41 as 41.0, which Canvas would not know.
            changes: dict[int, Cell] = {self.id_column: sheets.loose(person.id)}
            rows.append(_with(person.cells, changes | {self.column: grade.points}))
        return [[row[index] for index in self.kept] for row in rows]


class Moodle:
    system = "moodle"
    advice = (
        'Upload it with "Upload grading worksheet". If Moodle skips rows, allow it to update '
        "records that were modified more recently."
    )
    allows_bonus = False
    allows_bom = True

    def __init__(self, sheet: Sheet, column: str | None) -> None:
        self.sheet = sheet
        at = self.at = {key: sheet.column(*names) for key, names in MOODLE.items()}
        if at["scale"] is not None:
            raise UserError(f"{sheet.path} is graded on a scale. Set the grade type to Point.")
        if at["grade"] is None:  # Another language: the columns still come in Moodle's order.
            at["grade"] = sheet.column(column or "")
            at |= {"id": 0, "name": 1, "maximum": (at["grade"] or 0) + 1}
        elif at["modified"] is None or at["id"] is None:
            raise UserError(
                f"{sheet.path} lacks {MOODLE['id'][0]!r} or {MOODLE['modified'][0]!r}, which "
                "Moodle needs. Download the grading worksheet again."
            )
        self.column = at["grade"] or 0
        self.people: list[Person] = []
        self.maximum: float | None = None
        aliases = _columns(sheet, MOODLE_ALIASES)
        for cells in sheet.rows.values():
            if id := re.search(r"\d+$", _cell(cells, at["id"])):
                name, group = _cell(cells, at["name"]), _cell(cells, at["group"])
                self.people.append(Person(cells, name, id[0], _texts(cells, aliases), group))
                self.maximum = self.maximum or _maximum(sheet, _cell(cells, at["maximum"]))

    def is_locked(self, person: Person) -> bool:
        return _cell(person.cells, self.at["changeable"]).casefold() in ("no", "nein")

    def is_late(self, person: Person) -> bool:
        return bool(MOODLE_LATE.search(_cell(person.cells, self.at["status"])))

    def rows(self, grades: dict[Person, Grade]) -> list[list[Cell]]:
        rows = [_with(self.sheet.header, {})]
        for person, grade in grades.items():
            changes: dict[int, Cell] = {self.column: grade.points}
            if (feedback := self.at["feedback"]) is not None:
                changes[feedback] = _feedback(person.cells[feedback], grade)
            rows.append(_with(person.cells, changes))
        return rows


class Brightspace:
    """The upload has only what the import needs: who, the one grade, and the end of the line."""

    system = "brightspace"
    advice = "Upload it under Grades > Enter Grades > Import."
    allows_bonus = True
    allows_bom = False

    def __init__(self, sheet: Sheet, column: str | None) -> None:
        self.sheet = sheet
        self.column = _assignment(sheet, BRIGHTSPACE_ITEM, column)
        self.ids = _columns(sheet, BRIGHTSPACE_IDS)
        said = re.search(r"(?i)Max.?Points: ?([^\s>]+)", sheet.header[self.column])
        self.maximum = _maximum(sheet, said[1]) if said else None
        self.people: list[Person] = []
        names = _columns(sheet, ("First Name", "Last Name"))
        aliases = self.ids + _columns(sheet, ("Email",))
        for cells in sheet.rows.values():
            known_as = tuple(alias.removeprefix("#") for alias in _texts(cells, aliases))
            if id := next(filter(None, known_as[: len(self.ids)]), None):
                self.people.append(Person(cells, " ".join(_texts(cells, names)), id, known_as))

    def is_locked(self, person: Person) -> bool:
        return _cell(person.cells, self.column).casefold() == "exempt"

    def rows(self, grades: dict[Person, Grade]) -> list[list[Cell]]:
        header = self.sheet.header
        rows: list[list[Cell]] = [[*_texts(header, self.ids), header[self.column], BRIGHTSPACE_END]]
        rows += [[*_texts(p.cells, self.ids), grade.points, "#"] for p, grade in grades.items()]
        return rows


Book = Canvas | Moodle | Brightspace


def _assignment(sheet: Sheet, pattern: re.Pattern[str], wanted: str | None) -> int:
    """The one column that fits `pattern` and is `wanted`, by its heading, title or id."""
    matches = map(pattern.fullmatch, sheet.header)
    titles = {index: match for index, match in enumerate(matches) if match}
    if not titles:
        raise UserError(
            f"{sheet.path} has no assignment with points. Publish it, and export it again."
        )
    found = [
        index
        for index, title in titles.items()
        if not wanted or sheets.heading(wanted) in map(sheets.heading, (title[0], *title.groups()))
    ]
    if len(found) != 1:
        choices = ", ".join(repr(titles[index][0]) for index in found or titles)
        raise UserError(f"say which column of {sheet.path} with --column: {choices}.")
    return found[0]


def _maximum(sheet: Sheet, cell: str) -> float | None:
    """None if the gradebook sets no maximum."""
    if cell.strip() and sheets.number(cell) is None:
        raise UserError(f"{sheet.path} has {cell!r} for the most points, which is no number.")
    return sheets.number(cell) or None


def _feedback(earlier: str, grade: Grade) -> str:
    """Moodle's feedback is HTML. What others wrote there stays, and the comment follows it."""
    earlier = _no_formula(earlier.strip())
    for replaced in grade.replaced:
        ours = "|".join(map(re.escape, _spellings(replaced)))
        earlier = re.sub(f"(^|<br>)({ours})$", "", earlier)
    html, guarded = _spellings(grade.comment)
    if html in earlier or guarded in earlier:
        return earlier
    return _no_formula("<br>".join(filter(None, [earlier, html])))


def _spellings(comment: str) -> tuple[str, str]:
    """A comment as HTML, and the same as it would be at the start of a cell."""
    html = escape(comment, quote=False).replace("\n", "<br>")
    return html, _no_formula(html)


def _no_formula(html: str) -> str:
    """Spell the characters that start a formula so that only a browser sees them."""
    return FORMULA_START.sub(lambda run: "".join(f"&#{ord(c)};" for c in run[0]), html)


def read(path: Path, column: str | None) -> Book:
    def system(headings: set[str]) -> type[Book] | None:
        def has(*names: str) -> bool:
            return not headings.isdisjoint(map(sheets.heading, filter(None, names)))

        if has("ID") and has(*CANVAS_NAMES):
            return Canvas
        if has(*BRIGHTSPACE_IDS) and (
            has(BRIGHTSPACE_END) or any(map(BRIGHTSPACE_ITEM.fullmatch, headings))
        ):
            return Brightspace
        return Moodle if len(headings) > 3 and has(*MOODLE["grade"], column or "") else None

    sheet = sheets.read(
        path,
        lambda headings: system(headings) is not None,
        "Canvas's Student and ID, Moodle's Identifier and Grade, or Brightspace's OrgDefinedId or "
        "Username. For Moodle in another language, name the grade column with --column",
    )
    kind = system(set(map(sheets.heading, sheet.header)))
    assert kind is not None
    book = kind(sheet, column)
    if not book.people:
        raise UserError(f"{path} lists no students with an id. Export it again.")
    return book


def _columns(sheet: Sheet, names: tuple[str, ...]) -> list[int]:
    return [index for name in names if (index := sheet.column(name)) is not None]


def _cell(cells: list[str], index: int | None) -> str:
    return "" if index is None or index >= len(cells) else sheets.plain(cells[index])


def _texts(cells: list[str], indices: list[int]) -> tuple[str, ...]:
    return tuple(_cell(cells, index) for index in indices)


def _with(cells: list[str], changes: dict[int, Cell]) -> list[Cell]:
    return [changes.get(index, cell) for index, cell in enumerate(cells)]
