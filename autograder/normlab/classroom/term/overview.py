"""`normlab term`: everyone's totals and slip days, and who is falling behind."""

from collections.abc import Mapping
from pathlib import Path

from ...course.final import FinalGrade
from ...errors import UserError
from ...files import require_own
from ...record import recipients, totals
from ...reports.text import counted, paragraphs, printable
from ...systems import sheets
from ..publish import catch_up
from ..summary import OUTDATED, listed
from . import carry, file, people
from .people import TermStudent

FIRST, LAST = "student", "slip_days_left"
RECENT, LOW_PERCENT = 2, 60
BEHIND = (
    f"Falling behind (nothing handed in, or under {LOW_PERCENT}%, in one of the last {RECENT} "
    "graded assignments):"
)

# The final grades of each assignment that has any, by id.
Grades = Mapping[str, Mapping[str, FinalGrade]]


def write(path: Path, target: Path | None) -> str:
    """Write the table to `target`, and return the summary. Without a target, return both."""
    term = file.read(path)
    if target:
        require_own(target, "a term's table", lambda: _is_table(target))
    with carry.opened_term(term, catch_up) as folders:
        grades = {name: totals.final_grades(record) for name, record in folders.records.items()}
        outdated, displaced, held = [], [], []
        for name, record in folders.records.items():
            uploads = totals.outdated_uploads(record, grades[name])
            outdated += [f"{name}, {line}" for line in totals.upload_changes(uploads, grades[name])]
            displaced += [f"{name}, {line}" for line in recipients.displaced(record, grades[name])]
            for student in record.roll():
                if reasons := grades[name][student.id].decisions:
                    held.append(f"{name}, {student.id}: {' '.join(reasons)}")
                elif totals.lacks_time(record, student):
                    held.append(f"{name}, {student.id}: No worksheet has given its time yet.")
                    del grades[name][student.id]
    assignments, count = folders.assignments, folders.count
    everyone = [p for p in count.left if any(map(p.counting, p.entries))]
    everyone.sort(key=lambda person: person.label)
    table: list[list[sheets.Cell]] = [[FIRST, *term.folders, LAST]]
    for person in everyone:
        found = [_grade(person, name, grades) for name in term.folders]
        days = count.left[person]
        left = days.fewest if days.fewest == days.most else None
        cells = [grade.total if grade else None for grade in found]
        table.append([sheets.guard(person.label), *cells, left])
    if target:
        sheets.write(target, table)
    graded = [each.name for each in assignments if each.entries]
    head = counted(len(everyone), "student")
    head += f", {len(graded)} of {len(term.folders)} assignments graded."
    behind = [f"{p.label}: {why}" for p in everyone if (why := _behind(p, graded, grades))]
    unknown = [
        f"{person.label}: {days.fewest} to {days.most}. {days.doubt}"
        for person in everyone
        if (days := count.left[person]).fewest != days.most
    ]
    problems = [each.problem for each in assignments if each.problem]
    outside = [each.name for each in assignments if each.entries and not each.in_term]
    return paragraphs(
        [
            *folders.lines,
            f"{head} Wrote {target}." if target else f"{head}\n\n{_aligned(table)}",
            listed(BEHIND, behind) or "Nobody is falling behind.",
            listed(OUTDATED, outdated),
            listed(f"{recipients.HEADING}:", displaced),
            listed("These need your attention:", [*dict.fromkeys(count.doubts), *held]),
            listed("These have an undecided number of slip days left:", unknown),
            listed("Not counted:", problems),
            listed("These give slip days by their own [late], for they name no term:", outside),
            listed(
                "[students] names these, but no folder has them:", people.unused(term, assignments)
            ),
        ]
    )


def _is_table(path: Path) -> bool:
    try:
        return bool(sheets.read(path, lambda found: sheets.heading(LAST) in found, LAST))
    except UserError:
        return False


def _grade(person: TermStudent, assignment: str, grades: Grades) -> FinalGrade | None:
    entries = person.counting(assignment)
    return grades.get(assignment, {}).get(entries[0].id) if len(entries) == 1 else None


def _behind(person: TermStudent, graded: list[str], grades: Grades) -> str:
    """Why a person is falling behind. A dropped submission, or one with no total, is no sign."""
    reasons = []
    for name in graded[-RECENT:] if person.ids else ():
        grade = _grade(person, name, grades)
        if name not in person.entries:
            reasons.append(f"nothing in {name}")
        elif (
            grade and grade.total is not None and 100 * grade.total < LOW_PERCENT * grade.max_total
        ):
            reasons.append(f"{grade.total}/{grade.max_total} in {name}")
    return ", ".join(reasons)


def _aligned(table: list[list[sheets.Cell]]) -> str:
    rows = [["-" if cell is None else printable(str(cell)) for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
