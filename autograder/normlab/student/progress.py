"""What a student should do next."""

import re
from pathlib import Path

from ..course import Course
from ..errors import UserError
from ..intake import cells
from ..intake.written import PLACEHOLDER
from ..result import Result

HAND_IN = "To hand in, save everything and run this in a terminal: python -m normlab pack"
OWN_NAME = re.compile(r"""next_step\((?:after=)?["']([^"']+)""")  # in a lesson's last cell

Notebooks = dict[str, list[cells.Cell]]  # by path


def advice(result: Result, course: Course, folder: Path, after: str) -> list[str]:
    """The first graded thing that is not done, or else how to hand in.

    Args:
        folder: the student's own notebooks.
        after: the name of the notebook that they have just finished.
    """
    if result.attention:
        return []
    saved, damaged = _read(folder)
    lessons = {path: saved[path] for path in saved if _is_lesson(path, saved[path])}
    notebooks = lessons | saved  # A lesson comes before its copies.
    lines = [f"{path} is damaged, so no answer in it can be read." for path in damaged]
    if unfinished := [check for check in result.required if check.status != "passed"]:
        # A blocked check is mended by mending its blocker, so it is no place to start.
        part = min(unfinished, key=lambda check: check.status == "blocked").part
        paths = (p for p in notebooks if any(c.tags.get("checks") == part for c in notebooks[p]))
        place = next((f", in {path}" for path in paths), "")
        return [*lines, f"Next: {course.kit.parts[part].title} ({part}){place}."]

    kind = "required" if result.bonus else "graded"
    passes = "passes its visible checks" if result.withheld else "passes"
    lines.append(f"All the {kind} code {passes}. {_unanswered(notebooks, course) or HAND_IN}")
    if later := [path for path in lessons if after and Path(path).stem > after]:
        lines.append(f"The notebook after this one is {later[0]}.")
    return lines


def answered(notebook: list[cells.Cell], course: Course) -> dict[str, bool]:
    """For each question in a notebook that carries points, whether "write here" is gone."""
    found: dict[str, bool] = {}
    for cell in notebook:
        if (question := str(cell.tags.get("answer"))) in course.questions:
            found[question] = found.get(question) or not PLACEHOLDER.search(cell.text)
    return found


def _unanswered(notebooks: Notebooks, course: Course) -> str:
    """Name the notebooks with a blank answer, unless another notebook has that answer."""
    first_in: dict[str, str] = {}
    done = set()
    for path, notebook in notebooks.items():
        for question, is_answered in answered(notebook, course).items():
            first_in.setdefault(question, path)
            if is_answered:
                done.add(question)
    if blank := ", ".join(sorted({first_in[question] for question in first_in.keys() - done})):
        return f'Next: the answers that carry points and still say "write here", in {blank}.'
    return ""


def _is_lesson(path: str, notebook: list[cells.Cell]) -> bool:
    """A scratch notebook has no tags, and a copy's last cell names the original."""
    names = {name for cell in notebook if cell.is_code for name in OWN_NAME.findall(cell.text)}
    return any(cell.tags for cell in notebook) and names <= {Path(path).stem}


def _read(folder: Path) -> tuple[Notebooks, list[str]]:
    """The notebooks in the lessons' order, and the paths of any that cannot be read."""
    notebooks, damaged = {}, []
    for file in sorted(folder.glob("[!.]*.ipynb"), key=lambda file: file.stem):
        path = f"notebooks/{file.name}"
        try:
            notebooks[path] = cells.read(path, file.read_bytes())
        except UserError:
            damaged.append(path)
    return notebooks, damaged
