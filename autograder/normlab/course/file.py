"""Reading course.toml. Whatever could be a slip is refused, with its cause."""

import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from .. import catalogue
from ..errors import UserError, require_known
from ..kit import Kit, builtin
from ..result import points
from ..sandbox.limits import Limits
from . import late
from .model import GIVEN, LEFT_OUT, PRACTICE, Course, core_parts
from .questions import questions
from .roles import settle

Table = dict[str, Any]

# Under the lower ends, right code fails.
LIMIT_RANGES = {"seconds": (2, 600), "memory_mb": (64, 65536)}
TOP = ("kit", "title", "due", "term")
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


def read_toml(path: Path) -> Table:
    import tomli

    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomli.loads(text.replace("\N{NO-BREAK SPACE}", " "))  # from a web page
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomli.TOMLDecodeError as error:
        line = error.doc.split("\n")[error.lineno - 1].strip()
        raise UserError(f"{path} is not valid TOML: {error}\n    {line}") from None


def read(path: Path) -> Course:
    file, folder = read_toml(path), path.resolve().parent
    with _blaming(path):
        kit = Kit(_folder("kit", file["kit"], folder)) if "kit" in file else builtin()
    with _blaming(kit.root):
        if not kit.parts:
            raise UserError("PARTS in checks/__init__.py is empty.")
    with _blaming(path):
        return _course(file, kit, folder)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Start the message of an error with the place to look."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _course(file: Table, kit: Kit, folder: Path) -> Course:
    _check_layout(file, kit)
    section = {name: file.get(name, {}) for name in SECTIONS}
    parts, ungraded = _parts(section["parts"], section["bonus"], kit)
    graded_questions, left_out_questions = _questions(section["questions"], kit)
    due, late_table = _deadline(_with_iso_dates(file))
    earlier = section["similarity"].get("compare_with")
    course = Course(
        parts=parts,
        questions=graded_questions,
        limits=_limits(section["limits"]),
        kit=kit,
        title=_text("title", file.get("title", "")),
        due=due,
        ungraded=ungraded,
        left_out_questions=left_out_questions,
        waived=_waived(section["waived"], kit),
        settings=_settings(section["settings"], kit),
        late_table=late_table,
        hide_results=_one_of(
            "hide_results", section["gradescope"].get("hide_results", False), (False, True)
        ),
        compare_with=None if earlier is None else _folder("compare_with", earlier, folder),
        term=_path("term", file["term"], folder) if "term" in file else None,
        bonus=frozenset(section["bonus"]),
        max_attempts=_attempts(section["gradescope"].get("max_attempts")),
    )
    return settle(course, named=section["parts"])


def _check_layout(file: Table, kit: Kit) -> None:
    """Every section and key has to be known, and in its place."""
    keys: dict[str, Collection[str]] = {**FIXED_KEYS, "parts": kit.parts, "settings": kit.settings}
    keys["bonus"] = kit.parts

    def in_place(key: str, section: str) -> None:
        if key in keys.get(section, ()):
            return
        if key in TOP and section:
            raise UserError(f"{key} belongs at the top of the file, above the first [heading].")
        for home, names in keys.items():
            if key in names:
                raise UserError(f"{key} belongs under [{home}].")

    for name, table in file.items():
        if name in TOP:
            continue
        if name not in SECTIONS or not isinstance(table, dict):
            in_place(name, "")
        require_known(name, [*TOP, *SECTIONS], "section")
        if not isinstance(table, dict):
            raise UserError(f"write [{name}] as a heading, with `name = value` lines under it.")
        for key in table:
            if (name, key) == ("late", "due") or (
                name == "questions" and key in questions(kit.notebooks)
            ):
                continue
            in_place(key, name)
            if name in FIXED_KEYS:
                require_known(key, FIXED_KEYS[name], f"[{name}] key")


def _parts(table: Table, bonus: Table, kit: Kit) -> tuple[dict[str, float], dict[str, str]]:
    """The points of the graded parts, and the roles of others. With no points, the core's count."""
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
    """A table's numbers and its words, each in the order of the lessons."""
    for name in table:
        require_known(name, [*valid, OTHERS], kind)
    table = {name: _plain_word(value) for name, value in table.items()}
    if OTHERS in table:
        _one_of(OTHERS, table[OTHERS], roles)
    graded, ungraded = {}, {}
    for name in valid:
        value = table.get(name, table.get(OTHERS))
        if value in roles:
            ungraded[name] = value
        elif value is not None:
            graded[name] = _points(name, value, f", or else {_choices(roles)}")
    return graded, ungraded


def _points(name: str, value: Any, otherwise: str = "") -> float:
    _number(name, value, 0, math.inf, otherwise)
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
        changes = catalogue.load(kit.root).changes.values()
        require_known(name, [one.id for one in changes if one.kind == "mistake"], "mistake")
    return frozenset(name for names in table.values() for name in names)


def _settings(table: Table, kit: Kit) -> Table:
    for name, value in table.items():
        require_known(name, kit.settings, "setting")
        _one_of(name, value, kit.settings[name])
    return table


def _deadline(file: Table) -> tuple[str, Table]:
    """The due date, and the late policy with that date in it."""
    table = file.get("late", {})
    if "due" in file and "due" in table:
        raise UserError("due is given twice. Keep the one at the top of the file.")
    due = _text("due", file.get("due", table.get("due", "")))
    if table and due:
        table = table | {"due": due}
    policy = late.parse(table)
    return (policy.due.isoformat() if policy else due), table


def _with_iso_dates(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_iso_dates(item) for key, item in value.items()}
    return value.isoformat() if isinstance(value, date) else value


def _limits(table: Table) -> Limits:
    for name, value in table.items():
        _number(name, value, *LIMIT_RANGES[name])
    limits = Limits(**table)
    return replace(limits, memory_mb=int(limits.memory_mb))


def _attempts(value: Any) -> int | None:
    if value is None:
        return None
    _number("max_attempts", value, 1, math.inf)
    if value != int(value):
        raise UserError(f"max_attempts must be a whole number. It is {value}.")
    return int(value)


def _number(name: str, value: Any, low: float, high: float, otherwise: str = "") -> None:
    if type(value) not in (int, float) or not math.isfinite(value) or not low <= value <= high:
        span = f"from {low} to {high}" if math.isfinite(high) else f"of {low} or more"
        raise UserError(
            f"{name} must be a number {span}, without quotes{otherwise}. It is {value!r}."
        )


def _text(name: str, value: object) -> str:
    if not isinstance(value, str) or "\n" in value:
        raise UserError(f"{name} must be one line of text, in quotes. It is {value!r}.")
    return value.strip()


def _path(name: str, value: object, base: Path) -> Path:
    return (base / Path(_text(name, value)).expanduser()).resolve()


def _folder(name: str, value: object, base: Path) -> Path:
    path = _path(name, value, base)
    if not path.is_dir():
        raise UserError(f"{name} must name a folder, starting from this file's. There is no {path}")
    return path


def _one_of(name: str, value: Any, allowed: Collection[Any]) -> Any:
    if value not in allowed:
        raise UserError(f"{name} must be {_choices(allowed)}. It is {value!r}.")
    return value


def _choices(values: Collection[object]) -> str:
    """Spelt as in TOML."""
    words = [f'"{value}"' if isinstance(value, str) else str(value).lower() for value in values]
    return " or ".join(words)
