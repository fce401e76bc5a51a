"""CSV files, as spreadsheets save them and open them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..errors import UserError
from ..files import write_atomic

MAX_BYTES = 64 * 2**20
MAX_TITLE_ROWS = 20

# Moodle puts a whole online text into one cell.
csv.field_size_limit(MAX_BYTES)

# Control characters, but for tabs and line breaks. Terminals obey them, and spreadsheets may stop.
CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
# A formula after a semicolon or a tab, where some spreadsheets start a new cell.
INNER_FORMULA = re.compile(r"(?<=[;\t])'?(?=[ \"]*[=+\-@])")
# The last comma or point is the decimal mark, since nobody gives thousands of points.
NUMBER = re.compile(
    r"([+-]?) ?(\d{1,3}(?:[., ]\d{3})+(?=[.,])|\d{0,9})(?:[.,](\d*))?(E[+-]0\d)?", re.ASCII
)

# Ids that a spreadsheet would turn into a date or a rounded number.
FRAGILE_ID = re.compile(
    r"(?i)\d{12,}|\d+[-.e][\d.-]+"
    r"|(\d+[ -]?)?(jan|feb|mar(ch)?|apr(il)?|may|june?|july?|aug|sept?|oct|nov|dec)(?(1)|[ -]?\d+)"
)

Cell = str | float | None


@dataclass
class Sheet:
    """A table whose rows are as wide as its header.

    Attributes:
        rows: by the number that a spreadsheet shows beside each. Blank ones are left out.
        titles: the rows above the header.
    """

    path: Path
    header: list[str]
    rows: dict[int, list[str]]
    titles: list[list[str]]
    delimiter: str

    def column(self, *names: str) -> int | None:
        """Where the column is that has one of these names."""
        wanted = {heading(name) for name in names}
        found = [i for i, name in enumerate(self.header) if heading(name) in wanted]
        if len(found) > 1:
            raise UserError(f"{self.path} has two {self.header[found[0]]!r} columns. Keep one.")
        return found[0] if found else None

    def error(self, row: int, problem: str) -> UserError:
        return UserError(f"{self.path}, row {row}: {problem}")


def read(path: Path, is_header: Callable[[set[str]], bool], expected: str) -> Sheet:
    """Read the table under the first row whose headings satisfy `is_header`."""
    text = _text(path)
    for delimiter in ",;\t|":
        for count, row in enumerate(islice(_parse(text, delimiter, path), MAX_TITLE_ROWS)):
            if is_header(set(map(heading, row))):
                rows = list(_parse(text, delimiter, path, strict=True))
                header = [name.strip() for name in row]
                return _with_rows(Sheet(path, header, {}, rows[:count], delimiter), rows)
    raise UserError(f"{path} has no header row with {expected}.")


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is past the limit of {MAX_BYTES // 2**20} MB for a table.")
        return path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise UserError(f'{path} is not UTF-8 text. Save it again as "CSV UTF-8".') from None


def _parse(text: str, delimiter: str, path: Path, strict: bool = False) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=strict)
    line = 1
    try:
        for row in reader:
            yield row
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: a quote is not closed properly ({error}).") from None


def _with_rows(sheet: Sheet, rows: list[list[str]]) -> Sheet:
    width, first = len(sheet.header), len(sheet.titles) + 1
    for row_number, row in enumerate(rows[first:], first + 1):
        if not "".join(row).strip() or [cell.strip() for cell in row] == sheet.header:
            continue
        if len(row) > width:
            raise sheet.error(
                row_number,
                f"there are {len(row)} cells under {width} headings. "
                f'Put "quotes" around any cell with {sheet.delimiter!r} in it.',
            )
        sheet.rows[row_number] = row + [""] * (width - len(row))
    return sheet


def heading(name: str) -> str:
    """A column's name, without regard to case, spaces and underscores."""
    return re.sub(r"[\s_-]+", " ", plain(name).casefold())


def plain(cell: str) -> str:
    """A cell's text, without padding or the apostrophe that keeps it from being a formula."""
    text = INNER_FORMULA.sub("", unicodedata.normalize("NFC", CONTROL.sub("", cell)).strip())
    guarded = text.startswith("'") and (
        text[1:2].isdigit() or FORMULA.match(text, 1) or FRAGILE_ID.fullmatch(text, 1)
    )
    return text[1:] if guarded else text


def guard(id: str) -> str:
    """An id, written so that it comes back from a spreadsheet as it went in."""
    return f"'{id}" if FRAGILE_ID.fullmatch(id) else id


def loose(id: str) -> str:
    """An id, without what a spreadsheet or a typist may change: case and leading zeros."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", " ".join(plain(id).casefold().split()))


def number(cell: str) -> float | None:
    """The value of `7.5`, `7,5`, `-2` or `7.5E+00`. None for anything that is not a number."""
    text = unicodedata.normalize("NFKC", plain(cell)).replace("−", "-").replace("–", "-")
    match = NUMBER.fullmatch(text)
    if not match or not (match[2] or match[3]):
        return None
    return float(f"{match[1]}0{re.sub('[., ]', '', match[2])}.{match[3] or 0}{match[4] or ''}")


def dumps(rows: Iterable[Sequence[Cell]], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(map(_without_formula, row) for row in rows)
    return text.getvalue()


def _without_formula(cell: Cell) -> Cell:
    if not isinstance(cell, str):
        return cell
    cell = CONTROL.sub("", cell)
    if FORMULA.match(cell) and cell.strip() != "-" and number(cell) is None:
        cell = f"'{cell}"
    return INNER_FORMULA.sub("'", cell)


def write(path: Path, rows: Iterable[Sequence[Cell]], bom: bool = True) -> None:
    """Write a table in which no text is a formula. Excel needs a BOM to see more than ASCII."""
    text = dumps(rows)
    encoding = "utf-8-sig" if bom and not text.isascii() else "utf-8"
    write_atomic(path, text.encode(encoding, errors="replace"))


def free_heading(name: str, kind: str, taken: Iterable[str]) -> str:
    """A column's name, or a name such as "total (part)" if another column has it."""
    is_taken = name.casefold() in map(str.casefold, taken)  # A spreadsheet's lookup ignores case.
    return f"{name} ({kind})" if is_taken else name
