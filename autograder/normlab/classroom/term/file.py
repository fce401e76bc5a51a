"""Reading term.toml."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...course import Course, late, validate
from ...course.validate import errors_in, read_toml
from ...errors import UserError, require_known

KEYS = ("slip_days", "assignments", "students")


@dataclass(frozen=True)
class Term:
    """What a term file says.

    Attributes:
        folders: each assignment's graded folder, in order, by its name in the file.
        students: for each person whom the file names, the ids of their submissions.
    """

    path: Path
    slip_days: int
    folders: dict[str, Path]
    students: dict[str, list[str]]


def read(path: Path) -> Term:
    if not path.is_file():
        raise UserError(f"there is no term file {path}.")
    file = read_toml(path)
    with errors_in(path):
        for key in file:
            require_known(key, KEYS, "key")
        for key in "slip_days", "assignments":
            if key not in file:
                raise UserError(f"give {key}, above the first [heading].")
        days = late.whole_days("slip_days", file["slip_days"])
        folders = _folders(file["assignments"], path.resolve().parent)
        return Term(path.resolve(), days, folders, _students(file.get("students", {})))


def of(course: Course, out: Path) -> Term | None:
    """The term that a course names. Raises UserError if the two disagree."""
    if not course.term:
        return None
    term = read(course.term)
    if out.resolve() not in term.folders.values():
        raise UserError(
            f"{out} is not among the assignments of {term.path}. Add it there, or grade into "
            f"one of these: {', '.join(term.folders)}."
        )
    if course.late_table.get("slip_days", term.slip_days) != term.slip_days:
        raise UserError(
            f"[late] and {term.path} give different slip_days. Remove the line from [late]."
        )
    return term


def _folders(names: Any, base: Path) -> dict[str, Path]:
    if not names or not _is_texts(names):
        raise UserError('assignments must list graded folders, as ["hw1/graded", "hw2/graded"].')
    folders: dict[str, Path] = {}
    for name in map(str.strip, names):
        folder = validate.path("assignments", name.replace("\\", "/"), base)
        if folder in folders.values():
            raise UserError(f"assignments has {name} twice.")
        folders[name] = folder
    return folders


def _students(table: Any) -> dict[str, list[str]]:
    if not isinstance(table, dict) or not all(map(_is_texts, table.values())):
        raise UserError(
            'write [students] as a heading, with lines such as "ada.quill" = ["ada", "quill_41"] '
            "under it."
        )
    return table


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) and item.strip() for item in value)
