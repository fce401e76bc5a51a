"""What `grade` prints."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..course import Course
from ..course.final import FinalGrade
from ..errors import UserError
from ..record import migrate, recipients, setup, totals
from ..record.aliases import Aliases
from ..record.manual import Edits
from ..record.marks import LATE_DAYS
from ..record.store import Record
from ..record.store.database import STUDENTS
from ..record.store.students import RecordedStudent
from ..reports.text import counted, paragraphs, printable
from ..result import points
from ..sandbox import Sandbox

LISTED = 20
OUTDATED = "These totals differ from their last upload. Run `normlab gradebook` again:"
NOBODY = "[late] names these, but no graded student goes by them"

Item = TypeVar("Item")


@dataclass
class Tally:
    """What one run did.

    Attributes:
        graded: the students who got a new result.
        edits: paragraphs about manual.csv.
        older: the students whose attempt in the download is older than the recorded one.
        absent: the students who are not in the download.
        dropped: the dropped students who are in the download.
        back: the dropped students whom a new attempt brought back.
        erased: the erased students who are in the download.
    """

    graded: set[str] = field(default_factory=set)
    edits: list[str] = field(default_factory=list)
    older: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    back: list[str] = field(default_factory=list)
    erased: list[str] = field(default_factory=list)


class Announced(NamedTuple):
    """A student's state at the last summary. The next summary names every change since."""

    attempt: int
    setup: str
    score: float | None
    penalty: float


def plan(course: Course, course_file: Path | None, sandbox: Sandbox) -> str:
    parts, source = counted(len(course.parts), "part"), course_file or "no course file"
    return f"Grading {parts} out of {course.max_score} ({source}). {sandbox.notice}"


def progress(items: Iterable[Item], count: int, doing: str) -> Iterable[Item]:
    """The items, with a progress bar if there is a terminal to show it."""
    if not count or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # The monitor is a thread, which would keep the pool from forking.
    bar: Iterable[Item] = tqdm(items, doing, count, leave=False, unit="student")
    return bar


def edit_lines(edits: Edits) -> list[str]:
    """Paragraphs about the marks that manual.csv changed, and the marks that it could not."""
    old = "manual.csv was an old copy, so it has been brought up to date. These newer marks stand:"
    held = "These stay held, since their rows had no #version. To confirm one, remove (held) now:"
    doubt = "These are now held. Open manual.csv again, and remove (held), retype or clear each:"
    lists = [
        listed("Taken in from manual.csv:", edits.changed),
        listed(doubt, edits.doubted),
        listed(old, edits.outdated),
        _listed_briefly(
            "These rows of manual.csv wait until their student is graded here:", edits.waiting
        ),
        listed(held, edits.unconfirmed),
    ]
    return [text for text in lists if text]


def note_penalties(record: Record) -> None:
    """Record the present penalties, so that the summary names only this run's changes to them."""
    last_graded = record.afresh()  # `record` already has this run's course.
    with suppress(UserError):  # The earlier course's kit may be gone.
        grades, changed = totals.final_grades(last_graded), {}
        for id, old in _announced(record).items():
            if old.penalty != (penalty := grades[id].late.penalty):
                changed[id] = json.dumps(old._replace(penalty=penalty))
        record.set_outputs("announced", changed)


def _announced(record: Record) -> dict[str, Announced]:
    texts = record.outputs("announced")
    return {id: Announced(*json.loads(text)) for id, text in texts.items() if text}


def announce(record: Record, grades: Mapping[str, FinalGrade], tally: Tally) -> None:
    """Print the summary, and remember what it said."""
    roll, out = record.roll(), record.out
    before, uploads = _announced(record), totals.outdated_uploads(record, grades)
    now = {s.id: Announced(s.attempt, s.setup, s.score, grades[s.id].late.penalty) for s in roll}
    changes, hidden = [], []
    for id in now:
        old, new, override = before.get(id, now[id]), now[id], grades[id].override
        advice = totals.upload_advice(uploads, grades[id])
        if old.score != new.score and override is None:
            changes.append(_score_change(record, id, old, new) + advice)
        elif old.score != new.score:
            hidden.append(f"{_score_change(record, id, old, new)}. The override is {override}")
        if old.penalty != new.penalty:
            penalty = "held" if totals.is_penalty_held(grades[id]) else new.penalty
            changes.append(f"{id}: late penalty {old.penalty} -> {penalty}{advice}")
    decisions = [f"{id}: {reason}" for id, grade in grades.items() for reason in grade.decisions]
    held = any(grade.held for grade in grades.values())
    kept = f"Kept from an earlier download (to drop one: normlab drop {out} STUDENT):"
    waiting = [f"{id}: {words}" for id, words in totals.waiting(grades.values()).items()]
    above = [f"{id}: {g.total} out of {g.max_total}" for id, g in grades.items() if g.above_full]
    texts = [
        *dict.fromkeys(tally.edits),
        _head(roll, record.course, len(tally.graded & now.keys())),
        listed("These grades changed:", changes),
        listed("These grades stay as they were, since an override counts for the code:", hidden),
        listed(OUTDATED, totals.upload_changes(uploads, grades) if record.course.term else []),
        listed(f"{recipients.HEADING}:", recipients.displaced(record, grades)),
        _listed_briefly(
            "These need your attention, and stay out of uploads (see grades.csv):", decisions
        ),
        f"Confirm or retype a held mark in manual.csv, or with: normlab mark {out}" if held else "",
        _listed_briefly(
            "Points wait on a crash, in code that may be right. These grades stand:", waiting
        ),
        _unmarked(grades),
        _listed_briefly("These totals are above the maximum:", above),
        _listed_briefly("Worth knowing, though it costs nothing:", _remarks(roll)),
        *_late_notes(record),
        _listed_briefly(
            "These have a newer attempt than this download's, and that one counts:", tally.older
        ),
        _listed_briefly(kept, tally.absent),
        _listed_briefly("In the download, but dropped:", tally.dropped),
        listed("These were dropped, and are back with a new attempt:", sorted(tally.back)),
        listed("These were erased, and are back, since the download has them:", tally.erased),
        listed(f"{migrate.WRITTEN_BACK}:", migrate.written_back(record)),
        _output_paths(record),
    ]
    print(paragraphs(texts), flush=True)
    changed = {id: json.dumps(state) for id, state in now.items() if before.get(id) != state}
    record.set_outputs("announced", changed)


def _head(roll: list[RecordedStudent], course: Course, graded: int) -> str:
    head = f"{counted(len(roll), 'student')}: {graded} graded now, {len(roll) - graded} unchanged."
    if scores := [student.score for student in roll if student.score is not None]:
        mean = sum(scores) / len(scores)
        full = sum(_has_full_marks(student, course) for student in roll)
        head += f"\nMean {mean:.1f}, lowest {min(scores)}, {full} with full marks."
    return head


def _has_full_marks(student: RecordedStudent, course: Course) -> bool:
    """A bonus does not make up for a required point."""
    required = course.parts.keys() - course.bonus
    earned = (student.parts.get(part, 0) >= points(course.parts[part]) for part in required)
    return student.score is not None and all(earned)


def _unmarked(grades: Mapping[str, FinalGrade]) -> str:
    students = sum(bool(grade.unmarked) for grade in grades.values())
    return (
        f"No total yet for {counted(students, 'student')} with answers to mark." if students else ""
    )


def _score_change(record: Record, id: str, old: Announced, new: Announced) -> str:
    scores = ["no score" if each.score is None else str(each.score) for each in (old, new)]
    return f"{id}: code {' -> '.join(scores)}, because {_cause(record, id, old, new)}"


def _cause(record: Record, student: str, old: Announced, new: Announced) -> str:
    if old.attempt != new.attempt:
        *earlier, latest = record.attempts(student)
        if any(attempt.id == old.attempt and attempt.code == latest.code for attempt in earlier):
            return "the same code was graded again"
        if same := [attempt.number for attempt in earlier if attempt.code == latest.code]:
            return f"the code is that of attempt {same[0]} again"
        if latest.attention:
            return f"attempt {latest.number} needs attention"
        return f"attempt {latest.number} has other code"
    if not old.setup or not new.setup:
        return "the grader could not score it" if old.setup else "the grader could score it now"
    if old.setup == new.setup:
        return "it is in doubt" if new.score is None else "it is no longer in doubt"
    return setup.difference(record, old.setup, new.setup)


def _remarks(roll: list[RecordedStudent]) -> list[str]:
    students: dict[str, list[str]] = {}
    for student in roll:
        for remark in student.remarks:
            students.setdefault(remark, []).append(student.id)
    return [f"{', '.join(_shortened(ids))}: {remark}" for remark, ids in students.items()]


def _late_notes(record: Record) -> list[str]:
    """Warnings about the students to whom the late policy cannot be applied."""
    if not record.policy:
        return []
    notes = [_listed_briefly(f"{NOBODY}:", Aliases(record).unmatched())]
    if untimed := totals.untimed(record):
        notes.append(
            f"The download does not say when {counted(len(untimed), 'student')} handed in. "
            f"They count as on time, until a grading worksheet or {LATE_DAYS} says otherwise."
        )
    return notes


def _output_paths(record: Record) -> str:
    out = record.out
    report = out / ("class_report.html" if record.setting("html") else "class_report.ipynb")
    places: dict[str, object] = {
        "Grades": out / "grades.csv",
        "Class report": report,
        "Student reports": out / STUDENTS,
        "Written answers": out / "answers.html",
        "Your own marks": f"{out / 'manual.csv'}, or: normlab mark {out}",
    }
    if pairs := record.similar_json():
        places["Similar code"] = f"{out / 'similar.csv'} ({counted(len(pairs), 'pair')})"
    return "\n".join(f"{what:17}{path}" for what, path in places.items())


def listed(heading: str, items: Sequence[str]) -> str:
    lines = [printable(item).replace("\n", "\n    ") for item in items]
    return "\n  ".join([heading, *lines]) if items else ""


def _listed_briefly(heading: str, items: Sequence[str]) -> str:
    return listed(heading, _shortened(items))


def _shortened(items: Sequence[str]) -> Sequence[str]:
    if len(items) <= LISTED:
        return items
    return [*items[:LISTED], f"and {len(items) - LISTED} more"]
