"""What a notebook's cells call. Each works on the files as last saved, and none stops "Run all"."""

import importlib.util
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from . import intake, selfcheck
from .course import Course, default_file, load
from .diagnosis.finding import Finding, TracedStep
from .errors import UserError
from .locate import steps as traced
from .reports import feedback, tables, text
from .result import Result, Status
from .student import progress, warm
from .student.latest import Files, few_prints, latest_files, remedy, your_code
from .submission import Submission

__all__ = [
    "Files",
    "Finding",
    "TracedStep",
    "check",
    "debug",
    "failing",
    "few_prints",
    "finding",
    "latest_files",
    "next_step",
    "remedy",
    "steps",
    "your_code",
]

PRACTICE = "This part is practice, and is not graded."


def check(*parts: str) -> None:
    """Check these parts, or all the graded ones, and show a table."""
    with _reporting_errors():
        course = _course()
        result = _grade(course, parts)
        if not result.checks:
            raise UserError(text.verdict(result))
        words, html = [], []
        for name, groups in feedback.by_part(result).items():
            remarks = [] if name in course.parts else [PRACTICE]
            if any(group.cause for group in groups):
                remarks.append(f'To follow it on small numbers, run debug("{name}") in a new cell.')
            words += [text.part(result, groups), *remarks]
            html += [tables.part(result, groups), *map(tables.verbatim, remarks)]
        _display(text.paragraphs(words), "".join(html))


def debug(part: str) -> None:
    """Run a part's first failing case here, on small numbers. print and breakpoint() work."""
    from .student import debugging

    with _reporting_errors():
        course = _course()
        debugging.run(_grade(course, [part]), course, _root() / "assignment")


def next_step(after: str = "") -> None:
    """Show the score so far, and what to do next.

    Args:
        after: the name of the notebook that this cell ends.
    """
    with _reporting_errors():
        course = _course()
        result = _grade(course)
        advice = progress.advice(result, course, _root() / "notebooks", after)
        _display(text.paragraphs([text.verdict(result), *advice]))


def failing(*parts: str) -> list[str]:
    """Which of these parts do not pass their checks. A part that the course gives never fails."""
    with _reporting_errors():
        course = _course()
        if written := [name for name in (*course.parts, *course.practice) if name in parts]:
            with warm.judge(course, written) as judge:
                return judge.failing(_submission(course))
    return []


def finding(part: str) -> tuple[Status, Finding] | None:
    """A part's status, and its finding, which has the student's steps. None after an error."""
    with _reporting_errors():
        course = _course()
        with warm.judge(course, [part]) as judge:
            return judge.steps(_submission(course), part)
    return None


def steps(part: str) -> list[traced.Step]:
    """The assignments that the student's code makes in one call of a part's checks, in order."""
    found = finding(part)
    return traced.steps(found[1]) if found else []


@contextmanager
def _reporting_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        _display(text.printable(str(error)))
    except Exception:
        _display(f"The check itself failed.\n\n{traceback.format_exc()}")


def _display(plain: str, html: str = "") -> None:
    from IPython.display import display

    display({"text/plain": plain, "text/html": html} if html else {"text/plain": plain}, raw=True)


def _root() -> Path:
    """The folder whose assignment/ the notebook's other cells import, wherever normlab is."""
    spec = importlib.util.find_spec("assignment")
    if spec is None or not spec.submodule_search_locations:
        raise UserError("Run the notebook's first cell, which finds your assignment/ folder.")
    return Path(next(iter(spec.submodule_search_locations))).parent


def _course() -> Course:
    """The notebook already runs this folder's code, so its course file may name a kit."""
    return load(default_file(_root()))


def _submission(course: Course) -> Submission:
    return intake.load(_root() / "assignment", course)


def _grade(course: Course, parts: Sequence[str] = ()) -> Result:
    with warm.judge(course, parts) as judge:
        result = selfcheck.judge_path(judge, course.only(parts), _root() / "assignment")
    if result.attention:
        warm.close()  # The judge may have met a fault.
    return result
