"""What a student should do next."""

import re
from pathlib import Path

from ..course import Course
from ..course.questions import Cell, read_notebook, tags
from ..errors import UserError
from ..result import Result

HAND_IN = "To hand in, save everything and run this in a terminal: python -m normlab pack"
OWN_NAME = re.compile(r"""next_step\((?:after=)?["']([^"']+)""")  # in a lesson's last cell


def advice(result: Result, course: Course, notebooks: Path, after: str) -> list[str]:
    """The first graded thing that is not done, or else how to hand in.

    Args:
        notebooks: the student's own folder of them.
        after: the name of the notebook that they have just finished.
    """
    if result.attention:
        return []
    cells, damaged = _saved_cells(notebooks)
    copies = {path for path, cell in cells if _names_another(path, cell)}
    cells.sort(key=lambda each: each[0] in copies)
    lines = [f"{path} is damaged, so no answer in it can be read." for path in damaged]
    if unfinished := [check for check in result.required if check.status != "passed"]:
        # A check that waits is mended by another, so it is no place to start.
        part = min(unfinished, key=lambda check: check.status == "blocked").part
        places = [f", in {path}" for path, cell in cells if tags(cell).get("checks") == part]
        return [*lines, f"Next: {course.kit.parts[part].title} ({part}){''.join(places[:1])}."]

    kind = "required" if result.bonus else "graded"
    passes = "passes its visible checks" if result.withheld else "passes"
    lines.append(f"All the {kind} code {passes}. {_unanswered(cells, course) or HAND_IN}")
    lessons = [path for path, cell in cells if tags(cell) and path not in copies]
    if later := [path for path in lessons if after and Path(path).stem > after]:
        lines.append(f"The notebook after this one is {later[0]}.")
    return lines


def _names_another(path: str, cell: Cell) -> bool:
    """Whether a cell ends a lesson of another name, and so its notebook is a copy."""
    found = cell["cell_type"] == "code" and OWN_NAME.search(cell["source"])
    return bool(found and found[1] != Path(path).stem)


def _unanswered(cells: list[tuple[str, Cell]], course: Course) -> str:
    """Where the answers that carry points are still blank, if anywhere."""
    answers = [(path, cell) for path, cell in cells if tags(cell).get("answer") in course.questions]
    written = {tags(cell)["answer"] for _, cell in answers if "*write here*" not in cell["source"]}
    first = {tags(cell)["answer"]: path for path, cell in reversed(answers)}
    blank = sorted({path for question, path in first.items() if question not in written})
    if not blank:
        return ""
    return f'Next: the answers that carry points and still say "write here", in {", ".join(blank)}.'


def _saved_cells(notebooks: Path) -> tuple[list[tuple[str, Cell]], list[str]]:
    """Every cell with its notebook's path, in the lessons' order, and the unreadable paths."""
    cells, damaged = [], []
    for path in sorted(notebooks.glob("[!.]*.ipynb"), key=lambda path: path.stem):
        try:
            cells += [(f"notebooks/{path.name}", cell) for cell in read_notebook(path)["cells"]]
        except UserError:
            damaged.append(f"notebooks/{path.name}")
    return cells, damaged
