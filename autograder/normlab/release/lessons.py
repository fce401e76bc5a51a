"""A course's notebooks for students: only its parts, with their points, and no answer or output."""

import json
import re
from pathlib import Path
from typing import Any

from ..course import Course
from ..course.questions import Cell, Question, question_in, read_notebook, tags
from ..course.validate import errors_in
from ..errors import UserError, require_known

ANSWER = re.compile(r"^[\s#]*\*\*Answer\b", re.MULTILINE)
CHECK = re.compile(r"""\s*check\(\s*["'](\w+)["']\s*\)\s*(#.*)?\s*""")


def lessons(course: Course) -> dict[str, dict[str, Any]]:
    """Each notebook that has something for this course, by its file's name."""
    found = {}
    for path in sorted(course.kit.notebooks.glob("[!.]*.ipynb")):
        notebook = read_notebook(path)
        if cells := _cells(notebook["cells"], course, path):
            notebook["metadata"].pop("widgets", None)  # This holds output too.
            found[path.name] = notebook | {"cells": cells}
    return found


def encoded(notebook: dict[str, Any]) -> bytes:
    """As Jupyter would save it."""
    cells = [cell | {"source": cell["source"].splitlines(True)} for cell in notebook["cells"]]
    text = json.dumps(notebook | {"cells": cells}, indent=1, sort_keys=True, ensure_ascii=False)
    return f"{text}\n".encode()


def _cells(cells: list[Cell], course: Course, path: Path) -> list[Cell]:
    """The cells that stay. If the notebook's parts and graded questions are all gone, none do."""
    kept, about_parts, useful = [], False, False
    for cell, answer in _with_answers(cells):
        question = question_in(cell)
        taught, needed = _parts_taught(cell), _listed(tags(cell).get("needs", []))
        start = cell["source"].strip().partition("\n")[0][:60]
        with errors_in(f"{path}, in the cell that starts `{start}`"):
            for name in taught + needed:
                require_known(name, course.kit.parts, "part")
        missing = [name for name in taught if name in (*course.given, *course.left_out)]
        missing += [name for name in needed if name in course.left_out]
        graded = question is not None and question.id in course.questions
        if question and graded and missing:
            raise UserError(
                f"the question {question.id} carries points, but it goes with {missing[0]}, "
                f"which is {course.role(missing[0])}. Change one of the two in the course file."
            )
        about_parts |= bool(taught or needed)
        if missing or (question and question.id in course.left_out_questions):
            continue
        useful |= bool(taught or needed or graded)
        kept += _asked(question, cell, answer, course) if question else [_blank(cell, course)]
    return kept if useful or not about_parts else []


def _with_answers(cells: list[Cell]) -> list[tuple[Cell, Cell | None]]:
    """Each cell that is not an answer, paired with the answer cell that follows it, if any."""
    pairs: list[tuple[Cell, Cell | None]] = []
    for cell in cells:
        labelled = cell["cell_type"] == "markdown" and ANSWER.match(cell["source"])
        if not labelled and ("answer" not in tags(cell) or question_in(cell)):
            pairs.append((cell, None))
        elif pairs and pairs[-1][1] is None:
            pairs[-1] = pairs[-1][0], cell
    return pairs


def _parts_taught(cell: Cell) -> list[str]:
    checked = _checked(cell)
    return [checked] if checked else _listed(tags(cell).get("part", []))


def _checked(cell: Cell) -> str | None:
    """The part that a check cell checks."""
    call = CHECK.fullmatch(cell["source"]) if cell["cell_type"] == "code" else None
    if call and call[1] != "all":
        return call[1]
    return tags(cell).get("checks")


def _listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names


def _blank(cell: Cell, course: Course) -> Cell:
    """A cell without its output. A check cell gets its points as a comment."""
    if cell["cell_type"] != "code":
        return cell
    cell = cell | {"outputs": [], "execution_count": None}
    if part := _checked(cell):
        source = f"{cell['source'].rstrip()}  # {_worth(course.parts, part)}"
        if part in course.bonus:
            source += ", as a bonus"
        return _tagged(cell, source, tags(cell) | {"checks": part})
    return cell


def _asked(question: Question, cell: Cell, answer: Cell | None, course: Course) -> list[Cell]:
    """A question with its points, and the cell for its answer."""
    asked = ANSWER.split(cell["source"])[0]  # The author's answer may be in this cell too.
    source = f"{asked.rstrip()} ({_worth(course.questions, question.id)})"
    label = question.id if question.title == question.id else f"({question.title})"
    blank: Cell = {"cell_type": "markdown", "metadata": {}}
    if "id" in cell:  # Notebooks from before format 4.5 have none.
        blank["id"] = answer["id"] if answer else f"{cell['id'][:57]}-answer"
    return [
        _tagged(cell, source, tags(cell) | {"question": question.id}),
        _tagged(blank, f"**Answer {label}:** *write here*", {"answer": question.id}),
    ]


def _tagged(cell: Cell, source: str, new_tags: dict[str, Any]) -> Cell:
    return cell | {"source": source, "metadata": cell.get("metadata", {}) | {"normlab": new_tags}}


def _worth(points: dict[str, float], name: str) -> str:
    if name not in points:
        return "practice"
    return "1 point" if points[name] == 1 else f"{points[name]:g} points"
