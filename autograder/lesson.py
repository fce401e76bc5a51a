"""What a notebook's check cell calls."""

import atexit
import traceback
from dataclasses import replace

from . import kit
from .course import Course, default_file, load
from .errors import UserError
from .judge import Judge
from .reports import tables, text
from .result import Result
from .selfcheck import judge_path

PRACTICE = "This part is practice, and is not graded."

# The judge stays warm from one cell to the next, beside the course that it reads its parts from.
_warm: list[tuple[Judge, Course]] = []


def check(*parts: str) -> None:
    """Check these parts, or all the graded ones, on the files as last saved, and show a table."""
    from IPython.display import display

    try:
        course = load(default_file(kit.ROOT))
        shown = _render(_grade(course.only(parts)), course)
    except UserError as error:
        shown = {"text/plain": text.printable(str(error))}
    except Exception:  # A check cell never stops "Run all".
        shown = {"text/plain": f"The check itself failed.\n\n{traceback.format_exc()}"}
    display(shown, raw=True)


def _grade(course: Course) -> Result:
    if not _warm:
        own = replace(course, parts={})
        _warm.append((Judge(own), own))
    judge, own = _warm[0]
    own.parts.clear()
    own.parts.update(course.parts)
    result = None
    try:
        result = judge_path(judge, course, kit.ASSIGNMENT)
        return result
    finally:
        if result is None or result.attention:  # After an interrupt or a fault, start afresh.
            _dismiss()


@atexit.register
def _dismiss() -> None:
    if _warm:
        _warm.pop()[0].close()


def _render(result: Result, course: Course) -> dict[str, str]:
    if not result.checks:
        return {"text/plain": text.verdict(result)}
    words, html = [], []
    for name, checks in result.by_part().items():
        practice = name not in course.parts
        words += [text.part(checks), PRACTICE * practice]
        html += [tables.part(checks), f"<p>{PRACTICE}</p>" * practice]
    return {"text/plain": text.paragraphs(words), "text/html": "".join(html)}
