"""Read course.toml. Anything that could be a typing error is refused, with its cause."""

import re
from collections.abc import Collection
from datetime import date
from pathlib import Path
from typing import Any

from .. import catalogue
from ..errors import UserError, require_known
from ..kit import Kit, builtin
from ..result import points
from ..sandbox.limits import Limits
from . import late, validate
from .model import GIVEN, LEFT_OUT, PRACTICE, Course, core_parts
from .questions import questions
from .roles import settle
from .validate import Table, errors_in, read_toml

# Right code would fail with a lower limit.
LIMIT_RANGES = {"seconds": (2, 600), "memory_mb": (64, 65536)}
TOP_KEYS = ("kit", "title", "due", "term")
FIXED_KEYS: dict[str, Collection[str]] = {
    "limits": LIMIT_RANGES,
    "waived": ("checks", "mistakes"),
    "gradescope": ("hide_results", "max_attempts"),
    "similarity": ("compare_with",),
}
SECTIONS = ("parts", "bonus", "questions", "settings", "late", *FIXED_KEYS)
OTHERS = "others"  # stands for every part or question that the section does not name
# The columns of manual.csv that are not questions. A mark is stored under its column's name.
MARK_COLUMNS = "student adjustment override late_days comment gradebook_ids"


def read(path: Path) -> Course:
    file, folder = read_toml(path), path.resolve().parent
    with errors_in(path):
        kit = Kit(validate.folder("kit", file["kit"], folder)) if "kit" in file else builtin()
    with errors_in(kit.root):
        if not kit.parts:
            raise UserError("PARTS in checks/__init__.py is empty.")
    with errors_in(path):
        return _course(file, kit, folder)


def _course(file: Table, kit: Kit, folder: Path) -> Course:
    _check_layout(file, kit)
    section = {name: file.get(name, {}) for name in SECTIONS}
    parts, ungraded = _parts(section["parts"], section["bonus"], kit)
    graded_questions, left_out_questions = _questions(section["questions"], kit)
    due, late_table = _deadline(_with_iso_dates(file))
    earlier = section["similarity"].get("compare_with")
    hide_results = section["gradescope"].get("hide_results", False)
    attempts = section["gradescope"].get("max_attempts")
    course = Course(
        parts=parts,
        questions=graded_questions,
        limits=_limits(section["limits"]),
        kit=kit,
        title=validate.text("title", file.get("title", "")),
        due=due,
        ungraded=ungraded,
        left_out_questions=left_out_questions,
        waived=_waived(section["waived"], kit),
        settings=_settings(section["settings"], kit),
        late_table=late_table,
        hide_results=validate.one_of("hide_results", hide_results, (False, True)),
        compare_with=None if earlier is None else validate.folder("compare_with", earlier, folder),
        term=validate.path("term", file["term"], folder) if "term" in file else None,
        bonus=frozenset(section["bonus"]),
        max_attempts=None
        if attempts is None
        else validate.whole_number("max_attempts", attempts, 1),
    )
    return settle(course, named=section["parts"])


def _check_layout(file: Table, kit: Kit) -> None:
    """Raise UserError unless every section is known, and every key is under the right heading."""
    keys = {**FIXED_KEYS, "parts": kit.parts, "bonus": kit.parts, "settings": kit.settings}

    def refuse_misplaced(key: str, section: str) -> None:
        if key in keys.get(section, ()) or (section, key) == ("late", "due"):
            return
        if section == "questions" and key in questions(kit.notebooks):
            return
        if key in TOP_KEYS:
            raise UserError(f"{key} belongs at the top of the file, above the first [heading].")
        for home, names in keys.items():
            if key in names:
                raise UserError(f"{key} belongs under [{home}].")

    for name, table in file.items():
        if name in TOP_KEYS:
            continue
        if name not in SECTIONS or not isinstance(table, dict):
            refuse_misplaced(name, "")
        require_known(name, [*TOP_KEYS, *SECTIONS], "section")
        if not isinstance(table, dict):
            raise UserError(f"write [{name}] as a heading, with `name = value` lines under it.")
        for key in table:
            refuse_misplaced(key, name)
            if name in FIXED_KEYS:
                require_known(key, FIXED_KEYS[name], f"[{name}] key")


def _parts(table: Table, bonus: Table, kit: Kit) -> tuple[dict[str, float], dict[str, str]]:
    """Each graded part's points and each other's role. If none has points, the core is graded."""
    graded, roles = _points_and_roles(table, kit.parts, "part", (PRACTICE, GIVEN, LEFT_OUT))
    for name in bonus:
        require_known(name, kit.parts, "part")
        if name in table:
            raise UserError(f"{name} is under both [parts] and [bonus]. Keep one of the two lines.")
    if not graded:
        graded = {
            name: worth for name, worth in core_parts(kit).items() if name not in table | bonus
        }
    if not any(graded.values()):
        raise UserError("[parts] gives no points. Leave it out to grade the core parts.")
    graded |= {name: _points(name, worth) for name, worth in bonus.items()}
    graded = {name: graded[name] for name in kit.parts if name in graded}
    return graded, {name: role for name, role in roles.items() if name not in graded}


def _questions(table: Table, kit: Kit) -> tuple[dict[str, float], frozenset[str]]:
    """The points of the graded questions, and those that are left out."""
    if not table:
        return {}, frozenset()
    graded, roles = _points_and_roles(
        table, questions(kit.notebooks), "question", (PRACTICE, LEFT_OUT)
    )
    for name in graded:
        if name.casefold() in MARK_COLUMNS.split():
            raise UserError(
                f"a question that carries points cannot be called {name}, which is another column "
                "of manual.csv. Start it with another name: **Question new_name.**"
            )
    return graded, frozenset(name for name, role in roles.items() if role == LEFT_OUT)


def _points_and_roles(
    table: Table, valid: Collection[str], kind: str, roles: tuple[str, ...]
) -> tuple[dict[str, float], dict[str, str]]:
    """Split a table into its points and its roles, each in the order of the lessons."""
    for name in table:
        require_known(name, [*valid, OTHERS], kind)
    table = {name: _plain_word(value) for name, value in table.items()}
    if OTHERS in table:
        validate.one_of(OTHERS, table[OTHERS], roles)
    graded, ungraded = {}, {}
    for name in valid:
        value = table.get(name, table.get(OTHERS))
        if value in roles:
            ungraded[name] = value
        elif value is not None:
            graded[name] = _points(name, value, f", or else {validate.choices(roles)}")
    return graded, ungraded


def _points(name: str, value: Any, otherwise: str = "") -> float:
    validate.number(name, value, 0, otherwise=otherwise)
    if value != points(value):
        raise UserError(f"{name} has more than two decimals: {value}.")
    return points(value)


def _plain_word(value: Any) -> Any:
    """Let "Left-out" and "left_out" mean "left out"."""
    return re.sub(r"[-_\s]+", " ", value).strip().lower() if isinstance(value, str) else value


def _waived(table: Table, kit: Kit) -> frozenset[str]:
    for key, names in table.items():
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise UserError(f'{key} must be a list of ids, such as ["one", "another"].')
    for name in table.get("checks", []):
        ids = [part.check_id(check) for part in kit.parts.values() for check in part.checks]
        require_known(name, ids, "check")
    for name in table.get("mistakes", []):
        ids = [mistake.id for mistake in catalogue.load(kit.root).mistakes()]
        require_known(name, ids, "mistake")
    return frozenset(name for names in table.values() for name in names)


def _settings(table: Table, kit: Kit) -> Table:
    for name, value in table.items():
        require_known(name, kit.settings, "setting")
        validate.one_of(name, value, kit.settings[name])
    return table


def _deadline(file: Table) -> tuple[str, Table]:
    """The due date, and the late policy with that date in it."""
    table = file.get("late", {})
    if "due" in file and "due" in table:
        raise UserError("due is given twice. Keep the one at the top of the file.")
    due = validate.text("due", file.get("due", table.get("due", "")))
    if table and due:
        table = table | {"due": due}
    policy = late.parse(table)
    return (policy.due.isoformat() if policy else due), table


def _with_iso_dates(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_iso_dates(item) for key, item in value.items()}
    return value.isoformat() if isinstance(value, date) else value


def _limits(table: Table) -> Limits:
    limits: Table = {
        name: validate.number(name, table[name], *LIMIT_RANGES[name]) for name in table
    }
    if "memory_mb" in limits:
        limits["memory_mb"] = int(limits["memory_mb"])
    return Limits(**limits)
