"""What a class is graded under, and whether a course is the one that a folder belongs to."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..course import Course, default_file, load
from ..errors import UserError
from .digest import digest
from .store import Record

# The fields of a course that no result depends on.
NOT_FOR_CODE = (
    *("title", "due", "questions", "left_out_questions"),
    *("late_table", "hide_results", "max_attempts", "compare_with", "term"),
)
ELSEWHERE = "Grade it into another --out folder. If it is the same one, add --same-assignment."


@dataclass(frozen=True)
class GradingSetup:
    """All that decides a result, apart from the class's code.

    Attributes:
        course: as JSON, with paths relative to the graded folder.
        grader: the `grader_digest`.
    """

    course: str
    secret: int
    sandbox: str
    grader: str

    @cached_property
    def digest(self) -> str:
        course = {k: v for k, v in json.loads(self.course).items() if k not in NOT_FOR_CODE}
        return digest(course, self.secret, self.sandbox, self.grader)


def recorded(record: Record, digest: str) -> GradingSetup | None:
    stored = record.setup(digest)
    return GradingSetup(**stored) if stored else None


def difference(record: Record, old: str, new: str) -> str:
    """Why work was graded again, given the digests of two different setups."""
    was, now = recorded(record, old), recorded(record, new)
    if not was or not now:
        return "it was graded again after an upgrade"
    if replace(was, course=now.course).digest != was.digest:
        return "the course changed"
    if was.grader == now.grader:
        return "the seed changed" if was.secret != now.secret else "the sandbox changed"
    return "normlab, the kit or numpy changed"


def choose_course(
    out: Path,
    settings: Mapping[str, Any],
    given: Path | None,
    submissions: Path,
    same_assignment: bool,
) -> tuple[Course, Path | None]:
    """The course and its file. Raises UserError if the folder belongs to another course.

    Args:
        settings: the settings of the folder's record.
        given: the file that --course names.
        same_assignment: the user says that it is the same assignment.
    """
    local_file = None if given else default_file(Path(), submissions=submissions)
    file = given or _remembered(out, settings.get("course_file")) or local_file
    course = load(file)
    if not settings.get("course"):
        return course, file
    earlier = Course.loads(settings["course"], out)
    if course.kit.name != earlier.kit.name:
        raise UserError(
            f"{out} holds {earlier.kit.title}, but {file} is for {course.kit.title}. "
            "Grade it into another --out folder."
        )
    if same_assignment:
        return course, file
    _require_same_after_move(
        out, settings.get("place"), None if given else file, course, earlier, settings.get("only")
    )
    if local_file and file and not local_file.samefile(file) and load(local_file) != course:
        raise UserError(
            f"{out} was graded under {file}, but there is another course file here. "
            "Say which with --course, or grade into another --out folder."
        )
    is_new = not given and file and not settings.get("course_file")
    if is_new and course.parts != Course().parts:
        raise UserError(
            f"{out} was graded without a course file, and {file} gives other parts or points. "
            f"To grade everyone again under it, add --course {file}. "
            "If it is for another assignment, grade into another --out folder."
        )
    is_same_file = relative(file, out) == settings.get("course_file")
    if reason := _why_another_course(course, earlier, is_same_file):
        raise UserError(f"{file} looks like another assignment's: {reason}. {ELSEWHERE}")
    return course, file


def lost_course_file(record: Record) -> Path | None:
    """The folder's course file, if it is gone or now describes another assignment."""
    if not (name := record.setting("course_file")):
        return None
    if not (file := (record.out / name).resolve()).exists():
        return file
    course = load(file)
    other_kit = course.kit.name != record.course.kit.name
    is_reused = other_kit or _why_another_course(course, record.course, is_same_file=True)
    return file if is_reused else None


def require_same_course(record: Record) -> None:
    """Raise UserError if the course file has been edited since the class was graded."""
    if not (name := record.setting("course_file")) or lost_course_file(record):
        return
    course = load(file := (record.out / name).resolve())
    only = record.setting("only")
    _require_same_after_move(record.out, record.setting("place"), file, course, record.course, only)
    if replace(course.only(only or ()), assigned=record.course.assigned) != record.course:
        raise UserError(
            f"{file} has changed since {record.out} was graded. Run `normlab grade` again."
        )


def place(out: Path) -> str:
    """The parent of a graded folder. If it changes, the folder has moved."""
    return str(out.resolve().parent)


def _require_same_after_move(
    out: Path,
    graded_in: str | None,
    file: Path | None,
    course: Course,
    earlier: Course,
    only: list[str] | None,
) -> None:
    """Once a folder has moved, its relative path may lead to another course's file."""
    if not file or graded_in == place(out):
        return
    course = replace(course.only(only or ()), assigned=earlier.assigned)
    # If no place is recorded, the folder may not have moved, so only other points are refused.
    if course != earlier if graded_in else course.parts != earlier.parts:
        raise UserError(
            f"{file} is not the course that {out} was graded under, and {out} may have been moved "
            "beside it. Say which course file is meant: run `normlab grade` with --course."
        )


def relative(file: Path | None, out: Path) -> str | None:
    """A path relative to the graded folder, so that a course's folder can be moved whole."""
    if file is None:
        return None
    if file.resolve().anchor != out.resolve().anchor:  # on another of Windows' drives
        return str(file.resolve())
    return os.path.relpath(file.resolve(), out.resolve())


def _remembered(out: Path, name: str | None) -> Path | None:
    if not name:
        return None
    if not (path := (out / name).resolve()).exists():
        raise UserError(f"{out} was graded under {path}, which is gone. Give --course.")
    return path


def _why_another_course(course: Course, earlier: Course, is_same_file: bool) -> str:
    """Why `course` seems to be another assignment than `earlier`. Empty if it does not."""
    if {*course.assigned}.isdisjoint(earlier.assigned):
        return "it grades none of the parts that this folder was graded on"
    if course.title == earlier.title or course.kit.title in (course.title, earlier.title):
        return ""
    # A title may be reworded, as from "HW 2" to "Homework 2", but keeps its numbers.
    numbers, earlier_numbers = (set(re.findall(r"\d+", each.title)) for each in (course, earlier))
    if is_same_file and (numbers <= earlier_numbers or earlier_numbers <= numbers):
        return ""
    return f"its title is {course.title!r}, and this folder holds {earlier.title!r}"
