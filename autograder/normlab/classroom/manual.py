"""manual.csv as a way into the record and out of it.

Each row carries a version, and the record remembers what each version of a row showed. So a cell
is an edit only if it differs from what its own row was given, and an old copy of the file undoes
nothing. A row without a version is compared with the last one written, and confirms no held mark.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .. import sheets
from ..errors import UserError
from ..files import write_atomic
from ..result import points
from . import manual_sheet, marks, rubric
from .database import digest, pack, unpack, user
from .manual_sheet import FILE_NAME, VERSION, ManualSheet
from .marks import LATE_DAYS, TEXTS, Decision, Mark, Slot, Value
from .record import Record, Student

HELD = re.compile(r"\s*\(held\)$", re.IGNORECASE)


class Cell(NamedTuple):
    """What a cell says: a number or a text, or None if it is blank."""

    content: float | str | None = None
    held: bool = False

    def __str__(self) -> str:
        text = "" if self.content is None else str(self.content)
        return f"{text} (held)".lstrip() if self.held else text


@dataclass
class Edits:
    """What a reading of the file found, with a line to print for each thing.

    Attributes:
        decisions: each with its student and field.
        outdated: the newer marks that the file, being an old copy, does not have.
        unconfirmed: the held marks that a row without a version repeats.
    """

    decisions: list[tuple[str, str, Decision]] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    unconfirmed: list[str] = field(default_factory=list)


class Manual:
    """One use of a folder's manual.csv.

    Args:
        newcomers: students who are not in the record yet, and may have rows.
    """

    def __init__(self, record: Record, newcomers: Collection[str] = ()) -> None:
        self.record, self.path = record, record.out / FILE_NAME
        self.content = file_digest(record)
        self.items = {name: rubric.items(record, name) for name in record.course.questions}
        # Whoever was dropped may keep their row.
        query = "SELECT student FROM students UNION SELECT student FROM sheet_rows"
        known = {student for (student,) in record.db.execute(query)}
        self.table: ManualSheet = manual_sheet.read(self.path, known | {*newcomers}, record.course)
        self.newcomers = [student for student in newcomers if student in self.table.rows]

    def check(self) -> None:
        """Raise UserError for any cell that could not be taken in."""
        self._edits()
        for student in self.newcomers:
            for name, cell in self._typed(student).items():
                self._value(student, name, cell, Value())

    def take_in(self) -> Edits:
        """Save the edits: all, or none if one is wrong."""
        with self.record.writing():
            edits = self._edits()
            for student, name, decision in edits.decisions:
                marks.append(self.record, [student], name, decision, user())
        return edits

    def write_back(self) -> None:
        """Make the file say what the record does. Its order, its notes and its spelling stay."""
        record = self.record
        names = marks.fields(record.course)
        if not record.policy and LATE_DAYS not in self.table.columns:
            names.remove(LATE_DAYS)
        changes = {}
        with record.writing():
            for student in record.roll():
                slots = marks.slots(record, student)
                cells = {name: self._cell(slots[name]) for name in names}
                version = self._remember(student.id, cells, slots)
                typed = self._typed(student.id) if student.id in self.table.rows else {}
                different = {n: str(cell) for n, cell in cells.items() if typed.get(n) != cell}
                changes[student.id] = different | {VERSION: version}
        data = self.table.dumps([*names, VERSION], changes)
        if file_digest(record) == self.content:  # If it was saved meanwhile, that is read next.
            write_atomic(self.path, data)
            self.content = digest(data)
            # A newcomer's row has yet to be taken in.
            record.remember(sheet=None if self.newcomers else self.content)

    def _edits(self) -> Edits:
        edits = Edits()
        if self.content == self.record.setting("sheet"):  # It is as we last wrote it.
            return edits
        for student in self.record.roll(dropped_too=True):
            if student.id in self.table.rows:
                self._compare(student, edits)
        return edits

    def _compare(self, student: Student, edits: Edits) -> None:
        """Find the edits in one student's row."""
        version, shown, is_latest = self._shown(student.id)
        slots = marks.slots(self.record, student)
        for name, typed in self._typed(student.id).items():
            slot, current = slots[name], self._cell(slots[name])
            if typed == current:
                continue
            was, mark_id, basis = shown.get(name, (Cell(), 0, slot.basis))
            history = marks.history(self.record, student.id)
            since = [mark for mark in history if mark.field == name and mark.id > mark_id]
            same = [
                mark
                for mark in history
                if mark.field == name
                and self._cell(replace(slot, mark=mark)).content == typed.content
            ]
            # With no version, a script or an old copy may only be repeating an earlier mark.
            if same and version == self.content and typed.content is not None:
                if current.held and same[-1] == slot.mark:
                    edits.unconfirmed.append(f"{student.id}: {name} is {_spelt(current)}")
                    continue
                basis = same[-1].decision.basis
            # A file that stays open in a spreadsheet is saved again and again under one version.
            taken_before = any(mark in since and mark.decision.sheet == version for mark in same)
            if taken_before or (typed == was and not is_latest):
                edits.outdated.append(f"{student.id}: {name} is {_spelt(current)}")
            elif typed != was and (decision := self._edit(student.id, slot, typed, version, since)):
                edits.decisions.append((student.id, name, replace(decision, basis=basis)))
                edits.changed.append(f"{student.id}: {name} {_spelt(current)} -> {_spelt(typed)}")

    def _edit(
        self, student: str, slot: Slot, typed: Cell, version: str, since: list[Mark]
    ) -> Decision | None:
        """What an edited cell decides, given the marks made since its row was written."""
        name, current = slot.field, self._cell(slot)
        value = self._value(student, name, typed, slot.value)
        dispute = f"{name} is marked as held in {FILE_NAME}." if typed.held else ""
        if typed.content == current.content:
            if slot.mark and slot.mark.decision.sheet == version:
                return None  # This very file gave the mark that is held, so it confirms nothing.
            value = slot.value  # with its rubric items
        elif since and since[-1].decision.sheet != version:
            dispute = (
                f"{name} was typed into an old copy of {FILE_NAME}, "
                f"after {since[-1].who} had made it {_spelt(current)}."
            )
        return Decision(value, slot.basis, slot.out_of, FILE_NAME, version, dispute)

    def _shown(self, student: str) -> tuple[str, dict[str, tuple[Cell, int, str]], bool]:
        """A row's version, what that showed, and whether it is the last one written.

        A row that has no version of ours goes by the digest of the file.
        For each field, it gives the cell, the id of the mark behind it, and the basis of the time.
        """
        query = "SELECT version, cells FROM sheet_rows WHERE student = ? ORDER BY rowid"
        written = dict(self.record.db.execute(query, [student]))
        latest = next(reversed(written), "")
        version = self.table.cells(student).get(VERSION, "")
        if version in written:
            stored = unpack(written[version])
        else:
            version, stored = self.content, unpack(written[latest]) if latest else {}
        shown = {name: (Cell(*cell), id, basis) for name, (cell, id, basis) in stored.items()}
        return version, shown, version in (latest, self.content)

    def _remember(self, student: str, cells: dict[str, Cell], slots: dict[str, Slot]) -> str:
        """Store what a row is about to show, and return its version."""
        shown = {
            name: (tuple(cell), slots[name].mark_id, slots[name].basis)
            for name, cell in cells.items()
        }
        version = f"v{digest(student, shown)[:8]}"  # With a letter first, it is never a number.
        query = "SELECT version, max(rowid) FROM sheet_rows WHERE student = ?"
        if self.record.db.execute(query, [student]).fetchone()[0] != version:
            row = student, version, pack(shown)
            self.record.db.execute("REPLACE INTO sheet_rows VALUES (?, ?, ?)", row)
        return version

    def _typed(self, student: str) -> dict[str, Cell]:
        """A student's marks, as the file has them."""
        cells = self.table.cells(student)
        return {n: _parsed(n, text) for n, text in cells.items() if n not in ("student", VERSION)}

    def _cell(self, slot: Slot) -> Cell:
        """A student's mark, as the file should have it."""
        if slot.field in TEXTS:
            return Cell(_parsed(slot.field, sheets.plain(slot.value.text)).content, bool(slot.held))
        return Cell(marks.earned(slot, self.items.get(slot.field, ())), bool(slot.held))

    def _value(self, student: str, name: str, cell: Cell, before: Value) -> Value:
        """What a cell sets its field to. A comment on an answer has no cell, so it stays."""
        content = cell.content
        if name in TEXTS:
            value = Value(text=str(content or ""))
        else:
            # No number passes the check for its range.
            value = Value(float("nan") if isinstance(content, str) else content, text=before.text)
        try:
            return marks.checked(self.record, name, value)
        except UserError as error:
            problem = f"{name} is {self.table.cells(student)[name][:80]!r} for {student}. {error}"
            raise self.table.sheet.error(self.table.rows[student], problem) from None


def file_digest(record: Record) -> str:
    with suppress(FileNotFoundError):
        return digest((record.out / FILE_NAME).read_bytes())
    return "missing"


def _parsed(name: str, text: str) -> Cell:
    if not text:
        return Cell()
    text, held = HELD.subn("", text.replace("\r\n", "\n"))
    number = None if name in TEXTS else sheets.number(text)
    return Cell((text or None) if number is None else points(number), bool(held))


def _spelt(cell: Cell) -> str:
    if isinstance(cell.content, str):
        return repr(str(cell))
    return str(cell) or "blank"
