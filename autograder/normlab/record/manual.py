"""manual.csv as a way into the record and out of it.

Each row carries a version, and the record remembers what each version of a row showed. So a cell
is an edit only if it differs from what its own row was given. Where a cell may be either an edit
or a leftover, the mark is held. A row without a version is compared with the last one written. It
confirms no held mark, and its new marks are held if the work has changed.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..errors import UserError
from ..files import write_atomic
from ..result import points
from ..systems import sheets
from . import manual_sheet, marks, rubric
from .digest import digest
from .manual_sheet import FILE_NAME, VERSION, ManualSheet
from .marks import LATE_DAYS, TEXTS, Slot
from .store import Record
from .store.database import user
from .store.marks import Decision, Value
from .store.students import Student

HELD = re.compile(r"\s*\(held\)$", re.IGNORECASE)
OTHER_WORK = "comes from another folder's manual.csv, and may have been given for other work."
EARLIER_WORK = f"was typed into a row without {VERSION}, and may have been given for earlier work."


class Cell(NamedTuple):
    """What a cell says: a number or a text, or None if it is blank."""

    content: float | str | None = None
    held: bool = False

    def __str__(self) -> str:
        text = "" if self.content is None else str(self.content)
        return f"{text} (held)".lstrip() if self.held else text


class Shown(NamedTuple):
    """A cell as it was written: the id of the mark behind it, and what a new mark was for."""

    cell: Cell
    mark: int
    basis: str
    out_of: float | None


class Row(NamedTuple):
    """What is known of the version of a row.

    Attributes:
        version: a row that has none goes by the digest of the file.
        shown: by field. It is empty for a foreign row.
        is_foreign: another record wrote the row, as in a copy of the folder.
    """

    version: str
    shown: dict[str, Shown]
    is_latest: bool = False
    is_foreign: bool = False


@dataclass
class Edits:
    """What a reading of the file found, with a line to print for each thing.

    Attributes:
        decisions: each with its student and field.
        corrections: the places in `decisions` of those that replace a mark from the same version.
        doubted: the marks that are now held, since the file may or may not mean to change them.
        outdated: the newer marks that the file, being an old copy, does not have.
        unconfirmed: the held marks that a row without a version repeats.
        waiting: the foreign rows whose student has not been graded here.
    """

    decisions: list[tuple[str, str, Decision]] = field(default_factory=list)
    corrections: list[int] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    doubted: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    unconfirmed: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)


class Manual:
    """One use of a folder's manual.csv.

    Args:
        newcomers: students who are not in the record yet, and may have rows.
    """

    def __init__(self, record: Record, newcomers: Collection[str] = ()) -> None:
        self.record, self.path = record, record.out / FILE_NAME
        self.content = file_digest(record)
        self.items = {name: rubric.items(record, name) for name in record.course.questions}
        # Whoever was erased may keep their row.
        known = record.ids() | record.sheet_students()
        self.table: ManualSheet = manual_sheet.read(
            self.path, known | {*newcomers}, record.course, self._is_foreign
        )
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
                self.record.add_mark([student], name, decision, user())
            if edits.decisions:  # From now on, the file as we last wrote it would be a change.
                self.record.remember(sheet=None)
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
                version = self._remember(student, cells, slots)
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
        edits = Edits(waiting=self.table.waiting)
        if self.content == self.record.setting("sheet"):  # It is as we last wrote it.
            return edits
        for student in self.record.roll(dropped_too=True):
            if student.id in self.table.rows:
                row, slots = self._row(student.id), marks.slots(self.record, student)
                for name, typed in self._typed(student.id).items():
                    if typed != self._cell(slots[name]):
                        self._compare(student, row, slots[name], typed, edits)
        # A file that lacks marks may be a second marker's copy, who never saw what they typed over.
        for place in edits.corrections if edits.doubted else ():
            id, name, decision = edits.decisions[place]
            dispute = f"{name} may have been typed differently into two copies of {FILE_NAME}."
            edits.decisions[place] = id, name, replace(decision, dispute=dispute)
        return edits

    def _compare(self, student: Student, row: Row, slot: Slot, typed: Cell, edits: Edits) -> None:
        """Decide what is meant by a cell that differs from the record."""
        id, name, current = student.id, slot.field, self._cell(slot)
        shown = row.shown.get(name, Shown(Cell(), 0, slot.basis, slot.out_of))
        history = [mark for mark in self.record.marks(id) if mark.field == name]
        since = [mark for mark in history if mark.id > shown.mark]
        same = [m for m in history if self._cell(replace(slot, mark=m)).content == typed.content]
        is_same = typed.content == current.content
        # With no version, a script or an old copy may only be repeating an earlier mark.
        if same and row.version == self.content and typed.content is not None:
            if current.held and same[-1] == slot.mark:
                edits.unconfirmed.append(f"{id}: {name} is {_spelt(current)}")
                return
            shown = shown._replace(basis=same[-1].decision.basis)
        # A file that stays open in a spreadsheet is saved again and again under one version.
        taken_before = any(mark in since and mark.decision.sheet == row.version for mark in same)
        is_old = taken_before or typed == shown.cell
        is_own = bool(since) and since[-1].decision.sheet == row.version

        def decided(dispute: str = "") -> tuple[str, str, Decision]:
            value = self._value(id, name, typed, slot.value)
            if is_same:
                value = slot.value  # with its rubric items
            return id, name, Decision(value, *shown[2:], FILE_NAME, row.version, dispute)

        def doubt(why: str) -> None:
            """The record's mark stays, but is held. The file's goes into the history."""
            values = f"{name} is {_spelt(current)}, but {FILE_NAME} was saved with {_spelt(typed)}"
            held = replace(since[-1].decision, sheet=row.version, dispute=f"{values}. {why}")
            edits.decisions += [decided(), (id, name, replace(held, source=FILE_NAME))]
            edits.doubted.append(f"{id}: {values}")

        if row.is_foreign and since and not is_own and not taken_before:
            if not is_same:
                doubt("That file came from another folder, and either may be the newer.")
        elif is_old and is_own and not since[-1].decision.dispute and (typed.held or not is_same):
            doubt("That may undo the mark, or be a copy from before it.")
        elif is_old:
            if taken_before or not row.is_latest:
                edits.outdated.append(f"{id}: {name} is {_spelt(current)}")
        elif not (is_same and is_own):  # The file that gave a held mark does not confirm it.
            dispute = f"{name} is marked as held in {FILE_NAME}." if typed.held else ""
            if since and not is_same and not is_own:
                dispute = (
                    f"{name} was typed into an old copy of {FILE_NAME}, "
                    f"after {since[-1].who} had made it {_spelt(current)}."
                )
            elif row.is_foreign and not typed.held:
                is_for_this = row.version.startswith(work_tag(self.record, student))
                dispute = "" if is_for_this else f"{name} {OTHER_WORK}"
            elif row.version == self.content and typed.content is not None:
                is_repeated = any(not mark.decision.dispute for mark in same)
                if not is_repeated and self._has_changed(id, slot):
                    dispute = f"{name} {EARLIER_WORK}"
            if is_own:
                edits.corrections.append(len(edits.decisions))
            edits.decisions.append(decided(dispute))
            edits.changed.append(f"{id}: {name} {_spelt(current)} -> {_spelt(typed)}")

    def _has_changed(self, student: str, slot: Slot) -> bool:
        """Whether the file was ever written when a mark in this slot was for something else."""
        versions = self.record.sheet_versions(student)
        cells = (self.record.sheet_row(student, version).get(slot.field) for version in versions)
        bases = {slot.basis, *(Shown(*cell).basis for cell in cells if cell)}
        return len({basis.removesuffix(marks.IN_DOUBT) for basis in bases}) > 1

    def _is_foreign(self, version: str) -> bool:
        return bool(version) and not self.record.has_sheet_row(version)

    def _row(self, student: str) -> Row:
        written = self.record.sheet_versions(student)
        latest = next(reversed(written), "")
        version = self.table.cells(student).get(VERSION, "")
        if version and version not in written:
            return Row(version, {}, is_foreign=True)
        stored = self.record.sheet_row(student, version or latest)
        shown = {name: Shown(Cell(*cell), *rest) for name, (cell, *rest) in stored.items()}
        return Row(version or self.content, shown, is_latest=version in ("", latest))

    def _remember(self, student: Student, cells: dict[str, Cell], slots: dict[str, Slot]) -> str:
        """Store what a row is about to show, and return its version."""
        shown = {
            name: (tuple(cell), slots[name].mark_id, slots[name].basis, slots[name].out_of)
            for name, cell in cells.items()
        }
        version = work_tag(self.record, student) + digest(student.id, shown)[:8]
        self.record.add_sheet_row(student.id, version, shown)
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


def work_tag(record: Record, student: Student) -> str:
    """How a row's version starts, by which any record can tell what the row's marks were for."""
    course, due = record.course, record.policy and record.policy.due.timestamp()
    tag = digest(student.id, student.digest, course.best_score, course.questions, due)
    return f"v{tag[:6]}"  # With a letter first, it is never a number.


def release_marks(record: Record, student: Student) -> None:
    """Let a foreign row's marks count, now that the work that they were for has been graded."""
    for slot in marks.slots(record, student).values():
        if (
            slot.mark
            and slot.mark.decision.dispute.endswith(OTHER_WORK)
            and slot.mark.decision.sheet.startswith(work_tag(record, student))
        ):
            marks.carry(record, student.id, slot, FILE_NAME)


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
