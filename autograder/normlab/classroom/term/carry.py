"""Carrying slip days through a term's folders. Each folder records its own students' days."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from ...course.final import FinalGrade
from ...course.late import MOST_DAYS, SlipDays
from ...errors import UserError
from ...record import manual, manual_sheet, totals
from ...record.digest import digest
from ...record.opening import opened
from ...record.setup import require_same_course
from ...record.store import Record, database
from ...reports.text import counted
from ..summary import listed
from . import file, ledger
from .assignment import TermAssignment, entries
from .file import Term

# Takes in a folder's manual.csv, writes the files that are out of date, and gives lines to print.
Publish = Callable[[Record], list[str]]
Grades = Mapping[str, FinalGrade]


@dataclass
class OpenTerm:
    """A term whose folders are open and up to date.

    Attributes:
        assignments: up to the last assignment that has a folder.
        records: the records that could be opened, by assignment.
        lines: paragraphs about what changed.
    """

    assignments: list[TermAssignment] = field(default_factory=list)
    records: dict[str, Record] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    count: ledger.Ledger = field(init=False)


def recount(record: Record, publish: Publish, since: Grades | None = None) -> list[str]:
    """Recount the term of an open folder, and write its other folders. Return what changed.

    Args:
        since: the folder's grades before an export was taken in, to give each net change.
    """
    try:
        term = file.of(record.course, record.out)
    except UserError as error:
        unknown = SlipDays(0, MOST_DAYS, f"The term cannot be used: {error}")
        lines = _store(record, str(record.out), dict.fromkeys(record.ids(), unknown), since)
    else:
        if not term:
            return []
        with opened_term(term, publish, record, since) as folders:
            lines = folders.lines
    record.remember(term_signature=signature(record))
    return lines


def signature(record: Record) -> str | None:
    """Changes when someone edits the term file, or another folder's manual.csv."""
    if not (path := record.course.term):
        return None
    try:
        term = file.read(path)
    except UserError as error:
        return str(error)
    others = [out / manual_sheet.FILE_NAME for out in term.folders.values()]
    others = [sheet for sheet in others if sheet.parent != record.out.resolve()]
    return digest([each.exists() and each.stat().st_mtime_ns for each in (path, *others)])


@contextmanager
def opened_term(
    term: Term, publish: Publish, own: Record | None = None, since: Grades | None = None
) -> Iterator[OpenTerm]:
    """Count the slip days, record them, and write each folder that no other command is using."""
    folders, writable = OpenTerm(), set()
    with ExitStack() as stack:
        for name, out in term.folders.items():
            folders.assignments.append(assignment := TermAssignment(name))
            try:
                if own and out == own.out.resolve():
                    record = own
                elif not database.exists(out):
                    assignment.exists = False
                    raise UserError("it has not been graded, or its folder has moved.")
                else:
                    record = stack.enter_context(opened(out, only_to_read=True))
                assignment.policy = record.policy
                assignment.in_term = record.course.term == term.path
                folders.records[name] = record
                try:
                    if record is not own and _take_in(record, stack, publish, name, folders.lines):
                        writable.add(name)
                    require_same_course(record)
                finally:
                    assignment.entries = entries(record)
            except UserError as error:
                assignment.problem = f"{name} cannot be counted: {error}"
        while folders.assignments and not folders.assignments[-1].exists:  # They are still to come.
            folders.assignments.pop()
        folders.count = ledger.count(term, folders.assignments)
        for assignment in folders.assignments:
            if (name := assignment.name) in folders.records and assignment.in_term:
                record = folders.records[name]
                available = folders.count.available.get(name, {})
                folders.lines += _store(record, name, available, since if record is own else None)
                if name in writable:
                    folders.lines += publish(record)
        yield folders


def _take_in(
    record: Record, stack: ExitStack, publish: Publish, name: str, lines: list[str]
) -> bool:
    """Take in another folder's manual.csv. Return whether this command may write its files."""
    if not record.is_finished:
        raise UserError("grading into it has not finished.")
    if not database.is_writable(record.out):  # The record is a copy.
        manual.Manual(record).take_in()
        return False
    if stack.enter_context(database.lock(record.out, "files", wait=2)):
        lines += [f"In {name}: {paragraph}" for paragraph in publish(record)]
        return True
    if record.setting("published", [None])[-1] != manual.file_digest(record):
        raise UserError("another normlab command is using it.")
    return False


def _store(
    record: Record, name: str, available: Mapping[str, SlipDays], since: Grades | None
) -> list[str]:
    """Record the slip days, and log each grade that they change. Return what to print."""
    with record.writing():
        old = record.slip_days()
        if old == available and since is None:
            return []
        before = totals.final_grades(record)
        if old != available:
            record.set_slip_days(available)
        after = totals.final_grades(record)
        counted_before = [id for id in after if id in old or record.uploads(id)]
        changes = _changes(counted_before, before, after)
        if before != after:  # The files are now out of date.
            record.remember(published=[None, record.setting("published", [None])[-1]])
        record.log(
            [(id, f"slip days recounted: {text}") for id, text in changes.items()], "the term"
        )
    uploaded = totals.outdated_uploads(record, after)
    cause = "The term's slip days"
    if since is not None and since != before:
        cause, changes = "This export and the term's slip days", _changes(after, since, after)
    lines = [
        f"{id}: {text}{totals.upload_advice(uploaded, after[id])}" for id, text in changes.items()
    ]
    return [listed(f"{cause} changed these grades in {name}:", lines)] if lines else []


def _changes(ids: Iterable[str], before: Grades, after: Grades) -> dict[str, str]:
    pairs = {id: (_standing(before[id]), _standing(after[id])) for id in ids}
    return {id: f"{old} -> {new}" for id, (old, new) in pairs.items() if old != new}


def _standing(grade: FinalGrade) -> str:
    if totals.is_penalty_held(grade):
        return "held"
    late = f"{counted(grade.late.slip_days, 'slip day')}, penalty {grade.late.penalty}"
    return late if grade.total is None else f"total {grade.total} ({late})"
