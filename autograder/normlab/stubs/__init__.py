"""assignment/ as students get it. It is always made afresh, from the marked solutions."""

import ast
import re
from collections.abc import Iterable
from functools import cache

from ..course import Course
from ..errors import UserError
from ..kit import Kit, sources
from .regions import SolutionFile, joined
from .statements import TopStatement, import_of, reach, statements, used


def stubs(course: Course) -> dict[str, str]:
    """Every file of assignment/ by name, with given parts finished and left-out parts gone."""
    kit = course.kit
    written = _definitions(kit, [*course.parts, *course.practice])
    # Other code needs the parts that a kit marks as given. Leaving one out drops only its lesson.
    given = [*course.given, *(name for name in course.left_out if kit.parts[name].given)]
    shown = _shown(kit, _definitions(kit, given) - written)
    _refuse_leak(course, given, shown)
    files = sources(kit.assignment)
    files |= {name: _solutions(kit)[name].stub(shown) for name in kit.files}
    _refuse_private_imports(kit, files)
    unwanted = _definitions(kit, course.left_out) - written - _definitions(kit, given)
    return _without(unwanted, files) if unwanted else files


def graded_stubs(kit: Kit) -> dict[str, str]:
    """Every file of assignment/ by name, with every part unwritten."""
    return stubs(Course(kit=kit).only(["all"]))


def solution_texts(kit: Kit, definition: str) -> list[str]:
    """The text of each marked region in a graded function or class."""
    return [
        "\n".join(file.lines[number] for number in region[1:-1])
        for file in _solutions(kit).values()
        for statement in file.statements
        for region in file.regions
        if definition in statement.defines and region[0] in statement.lines
    ]


@cache
def _solutions(kit: Kit) -> dict[str, SolutionFile]:
    """The solution files that parts name. Students get nothing of any other file there."""
    texts = sources(kit.solutions)
    files = {name: SolutionFile(name, texts[name]) for name in kit.files if name in texts}
    for part in kit.parts.values():
        for name, home in part.definitions.items():
            if home not in files:
                raise UserError(
                    f"part {part.name} names the file {home!r}, but solutions/ has only: "
                    f"{', '.join(texts)}."
                )
            found = [s for s in files[home].statements if name in s.defines]
            if not found:
                raise UserError(f"solutions/{home} has no {name}, which part {part.name} grades.")
            if not any(region[0] in found[-1].lines for region in files[home].regions):
                raise UserError(
                    f"solutions/{home}, line {found[-1].node.lineno}: put `# BEGIN SOLUTION` and "
                    f"`# END SOLUTION` inside {name}, around the lines that students write."
                )
    return files


def _definitions(kit: Kit, parts: Iterable[str]) -> set[str]:
    return {name for part in parts for name in kit.parts[part].definitions}


def _shown(kit: Kit, definitions: set[str]) -> set[TopStatement]:
    """The statements that hold the solution to these definitions, their helpers included.

    Another part's function is not included, since a call to it runs the student's own code.
    """
    others = _definitions(kit, kit.parts) - definitions
    files = _solutions(kit).values()
    among = [s for file in files for s in file.statements if s.is_import or not s.defines & others]
    secret = {s for file in files for s in file.statements if file.holds_solution(s)}
    return reach(definitions, among) & secret


def _refuse_leak(course: Course, given: list[str], shown: set[TopStatement]) -> None:
    """Raise UserError if the code of a given part includes a helper that solves a graded part."""
    kit = course.kit
    for graded in course.parts:
        leaked = shown & _shown(kit, _definitions(kit, [graded]))
        if helpers := [statement for statement in leaked if not statement.is_import]:
            helper = min(helpers, key=lambda statement: statement.lines[0])
            giver = next(name for name in given if helper in _shown(kit, _definitions(kit, [name])))
            raise UserError(
                f"{giver} cannot be given while {graded} is graded: both solutions rest on "
                f"{min(helper.defines)} in {helper.file}, which students would get. "
                f'Make {giver} "practice" or "left out", or give both.'
            )


def _refuse_private_imports(kit: Kit, files: dict[str, str]) -> None:
    for path in kit.solutions.glob("*.py"):
        if path.name in files:
            continue
        for name in kit.files:
            if _imports(files[name], path.name):
                raise UserError(
                    f"students' {name} would import solutions/{path.name}, which they do not get. "
                    "Move that file to assignment/, or the import into a solution region."
                )


def _without(unwanted: set[str], files: dict[str, str]) -> dict[str, str]:
    """The files without these definitions, their imports and the dict entries that name them.

    A definition stays if the code that remains calls it. A file that loses its last
    definition is removed, unless another file imports it.
    """
    parsed = {name: statements(name, text) for name, text in files.items()}
    gone = set(unwanted)
    for statement in (s for found in parsed.values() for s in found):
        if not statement.defines & unwanted and not _rows(statement, unwanted):
            gone -= statement.uses
    kept = {}
    for name, found in parsed.items():
        lines = [[line] for line in files[name].split("\n")]
        for statement in found:
            removed = statement.lines if statement.defines & gone else _rows(statement, gone)
            for number in removed:
                lines[number] = []
            if statement.is_import and statement.defines & gone:
                lines[statement.lines[0]] = import_of(statement, statement.defines - gone)
        kept[name] = joined(lines)
    emptied = [name for name in kept if _has_code(files[name]) and not _has_code(kept[name])]
    for name in emptied:
        if not any(_imports(text, name) for text in kept.values()):
            del kept[name]
    return kept


def _has_code(text: str) -> bool:
    return bool(re.search(r"(?m)^(def|class) ", text))


def _imports(text: str, file: str) -> bool:
    module = re.escape(file.removesuffix(".py"))
    return bool(re.search(rf"(?m)^\s*(from|import) .*\b{module}\b", text))


def _rows(statement: TopStatement, names: set[str]) -> list[int]:
    """In a dict that has one line for each entry, the lines that mention any of these names."""
    table = getattr(statement.node, "value", None)
    if not isinstance(table, ast.Dict):
        return []
    numbers = [table.lineno, *(value.lineno for value in table.values), table.end_lineno]
    if len(set(numbers)) < len(numbers) or any(v.lineno != v.end_lineno for v in table.values):
        return []
    return [value.lineno - 1 for value in table.values if used(value) & names]
