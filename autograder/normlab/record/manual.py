"""Take the edits in manual.csv into the record, and write the record's marks back into the file.

Each row has a version, and the record keeps what each version showed. So a cell is an edit only
if it differs from what its own version showed. If a cell may be either an edit or left over from
an old copy, the mark is held.

A row without a version is compared with the last version written. Such a row confirms no held
mark, and its new marks are held if the student's work has ever changed.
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
from .store.marks import Decision, MarkValue
from .store.students import RecordedStudent

HELD = re.compile(r"\s*\(held\)$", re.IGNORECASE)
OTHER_WORK = "comes from another folder's manual.csv, and may have been given for other work."
EARLIER_WORK = f"was typed into a row without {VERSION}, and may have been given for earlier work."


class MarkCell(NamedTuple):
    """What a cell says: a number or a text, or None if it is blank."""

    content: float | str | None = None
    held: bool = False

    def __str__(self) -> str:
        text = "" if self.content is None else str(self.content)
        return f"{text} (held)".lstrip() if self.held else text


class WrittenCell(NamedTuple):
    """A cell as normlab wrote it, with the id of its mark, and the slot's basis at the time."""

    cell: MarkCell
    mark: int
    basis: str
    out_of: float | None


class RowVersion(NamedTuple):
    """What the record knows of the version of a row.

    Attributes:
        version: for a row without a version, the digest of the file.
        shown: the cells as they were written, by field. It is empty for a foreign row.
        is_foreign: another record wrote the row, such as that of a copy of the folder.
    """

    version: str
    shown: dict[str, WrittenCell]
    is_latest: bool = False
    is_foreign: bool = False


@dataclass
class Edits:
    """What was found in the file. All but the first two attributes are lines to print.

    Attributes:
        decisions: the marks to record, each with its student and field.
        corrections: the indices of the decisions that replace a mark from the same version.
        changed: the cells that were edited.
        doubted: the marks that are now held, since the file may or may not mean to change them.
        outdated: the newer marks that the file lacks, because it is an old copy.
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
    """A folder's manual.csv, as it is when this object is made.

    Args:
        newcomers: students who are not in the record yet, and may have rows.
    """

    def __init__(self, record: Record, newcomers: Collection[str] = ()) -> None:
        self.record, self.path = record, record.out / FILE_NAME
        self.content = file_digest(record)
        self.items = {name: rubric.items(record, name) for name in record.course.questions}
        # An erased student may still have a row.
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
                self._value(student, name, cell, MarkValue())

    def take_in(self) -> Edits:
        """Save the edits: all, or none if one is wrong."""
        with self.record.writing():
            edits = self._edits()
            for student, name, decision in edits.decisions:
                self.record.add_mark([student], name, decision, user())
            # Marks have changed, so even the file as last written has to be compared again.
            if edits.decisions:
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
                version = self._store_version(student, cells, slots)
                typed = self._typed(student.id) if student.id in self.table.rows else {}
                different = {n: str(cell) for n, cell in cells.items() if typed.get(n) != cell}
                changes[student.id] = different | {VERSION: version}
        data = self.table.dumps([*names, VERSION], changes)
        # A file that was saved meanwhile is left for the next command to read.
        if file_digest(record) == self.content:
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
        # A file with doubted cells may be a second marker's copy. That marker never saw the marks
        # that their corrections replace, so hold the corrections too.
        for place in edits.corrections if edits.doubted else ():
            id, name, decision = edits.decisions[place]
            dispute = f"{name} may have been typed differently into two copies of {FILE_NAME}."
            edits.decisions[place] = id, name, replace(decision, dispute=dispute)
        return edits

    def _compare(
        self, student: RecordedStudent, row: RowVersion, slot: Slot, typed: MarkCell, edits: Edits
    ) -> None:
        """Decide what a cell means that differs from the record, and add that to `edits`."""
        id, name, current = student.id, slot.field, self._cell(slot)
        shown = row.shown.get(name, WrittenCell(MarkCell(), 0, slot.basis, slot.out_of))
        history = [mark for mark in self.record.marks(id) if mark.field == name]
        newer = [mark for mark in history if mark.id > shown.mark]  # than the row
        equal = [m for m in history if self._cell(replace(slot, mark=m)).content == typed.content]
        is_same = typed.content == current.content  # Only "(held)" differs.
        is_unversioned = row.version == self.content and typed.content is not None

        if is_unversioned and equal:  # A script or an old copy may only be repeating a mark.
            if current.held and equal[-1] == slot.mark:
                edits.unconfirmed.append(f"{id}: {name} is {_in_words(current)}")
                return
            shown = shown._replace(basis=equal[-1].decision.basis)
        # A file that stays open in a spreadsheet is saved again and again under one version.
        taken_before = any(mark in newer and mark.decision.sheet == row.version for mark in equal)
        is_old = taken_before or typed == shown.cell
        gave_current = bool(newer) and newer[-1].decision.sheet == row.version

        def record_typed(dispute: str = "") -> None:
            value = self._value(id, name, typed, slot.value)
            if is_same:
                value = slot.value  # with its rubric items
            decision = Decision(value, shown.basis, shown.out_of, FILE_NAME, row.version, dispute)
            edits.decisions.append((id, name, decision))

        def hold_current(why: str) -> None:
            """Keep the record's mark, but hold it. The file's mark goes into the history."""
            both = (
                f"{name} is {_in_words(current)}, but {FILE_NAME} was saved with {_in_words(typed)}"
            )
            held = replace(
                newer[-1].decision, source=FILE_NAME, sheet=row.version, dispute=f"{both}. {why}"
            )
            record_typed()
            edits.decisions.append((id, name, held))
            edits.doubted.append(f"{id}: {both}")

        def reason_to_hold_typed() -> str:
            if newer and not is_same and not gave_current:
                return (
                    f"{name} was typed into an old copy of {FILE_NAME}, "
                    f"after {newer[-1].who} had made it {_in_words(current)}."
                )
            if row.is_foreign and not typed.held:
                is_for_this_work = row.version.startswith(work_tag(self.record, student))
                return "" if is_for_this_work else f"{name} {OTHER_WORK}"
            has_counted = any(not mark.decision.dispute for mark in equal)
            if is_unversioned and not has_counted and self._basis_has_changed(id, slot):
                return f"{name} {EARLIER_WORK}"
            return f"{name} is marked as held in {FILE_NAME}." if typed.held else ""

        if row.is_foreign and newer and not gave_current and not taken_before:
            if not is_same:
                hold_current("That file came from another folder, and either may be the newer.")
        elif is_old:
            if gave_current and not newer[-1].decision.dispute and (typed.held or not is_same):
                hold_current("That may undo the mark, or be a copy from before it.")
            elif taken_before or not row.is_latest:
                edits.outdated.append(f"{id}: {name} is {_in_words(current)}")
        elif not (is_same and gave_current):  # The row that gave a held mark does not confirm it.
            if gave_current:
                edits.corrections.append(len(edits.decisions))
            record_typed(reason_to_hold_typed())
            edits.changed.append(f"{id}: {name} {_in_words(current)} -> {_in_words(typed)}")

    def _basis_has_changed(self, student: str, slot: Slot) -> bool:
        """Whether the slot had another basis at any time when the file was written."""
        versions = self.record.sheet_versions(student)
        cells = (self.record.sheet_row(student, version).get(slot.field) for version in versions)
        bases = {slot.basis, *(WrittenCell(*cell).basis for cell in cells if cell)}
        return len({basis.removesuffix(marks.IN_DOUBT) for basis in bases}) > 1

    def _is_foreign(self, version: str) -> bool:
        return bool(version) and not self.record.has_sheet_row(version)

    def _row(self, student: str) -> RowVersion:
        written = self.record.sheet_versions(student)
        latest = next(reversed(written), "")
        version = self.table.cells(student).get(VERSION, "")
        if version and version not in written:
            return RowVersion(version, {}, is_foreign=True)
        stored = self.record.sheet_row(student, version or latest)
        shown = {
            name: WrittenCell(MarkCell(*cell), *rest) for name, (cell, *rest) in stored.items()
        }
        return RowVersion(version or self.content, shown, is_latest=version in ("", latest))

    def _store_version(
        self, student: RecordedStudent, cells: dict[str, MarkCell], slots: dict[str, Slot]
    ) -> str:
        """Store what a row is about to show, and return its version."""
        shown = {
            name: (tuple(cell), slots[name].mark_id, slots[name].basis, slots[name].out_of)
            for name, cell in cells.items()
        }
        version = work_tag(self.record, student) + digest(student.id, shown)[:8]
        self.record.add_sheet_row(student.id, version, shown)
        return version

    def _typed(self, student: str) -> dict[str, MarkCell]:
        """A student's marks, as the file has them."""
        cells = self.table.cells(student)
        return {n: _parsed(n, text) for n, text in cells.items() if n not in ("student", VERSION)}

    def _cell(self, slot: Slot) -> MarkCell:
        """A student's mark, as the file should have it."""
        if slot.field in TEXTS:
            return MarkCell(
                _parsed(slot.field, sheets.plain(slot.value.text)).content, bool(slot.held)
            )
        return MarkCell(marks.earned(slot, self.items.get(slot.field, ())), bool(slot.held))

    def _value(self, student: str, name: str, cell: MarkCell, before: MarkValue) -> MarkValue:
        """The value that a cell stands for. A comment on an answer has no cell, so it is kept."""
        content = cell.content
        if name in TEXTS:
            value = MarkValue(text=str(content or ""))
        else:
            # Text in a field of numbers becomes NaN, which fails the check of the range.
            value = MarkValue(
                float("nan") if isinstance(content, str) else content, text=before.text
            )
        try:
            return marks.checked(self.record, name, value)
        except UserError as error:
            problem = f"{name} is {self.table.cells(student)[name][:80]!r} for {student}. {error}"
            raise self.table.sheet.error(self.table.rows[student], problem) from None


def work_tag(record: Record, student: RecordedStudent) -> str:
    """The start of a row's version. It tells any record which work the row's marks were for."""
    course, due = record.course, record.policy and record.policy.due.timestamp()
    tag = digest(student.id, student.digest, course.best_score, course.questions, due)
    return f"v{tag[:6]}"  # The letter keeps a spreadsheet from reading a number.


def release_marks(record: Record, student: RecordedStudent) -> None:
    """Confirm the marks from a foreign row, now that the work that they were for is graded."""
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


def _parsed(name: str, text: str) -> MarkCell:
    if not text:
        return MarkCell()
    text, held = HELD.subn("", text.replace("\r\n", "\n"))
    number = None if name in TEXTS else sheets.number(text)
    return MarkCell((text or None) if number is None else points(number), bool(held))


def _in_words(cell: MarkCell) -> str:
    if isinstance(cell.content, str):
        return repr(str(cell))
    return str(cell) or "blank"
