"""Checking one's own work on the public seed. Each kit's assignment/test_checks.py imports this."""

import os
import sys
from pathlib import Path

from . import sandbox
from .course import Course
from .errors import UserError
from .judge import Judge
from .reports import text
from .result import Result
from .sandbox.launch import Launcher


def judge_path(judge: Judge, course: Course, path: Path, secret: int | None = None) -> Result:
    """Grade what is at a path. If that cannot be read, the result says why."""
    from .intake import load

    student = path.resolve().name.removesuffix(".zip")
    try:
        submission = load(path, course)
    except UserError as error:
        return Result(student, course.max_score, attention=str(error))
    return judge.grade(submission, student, secret)


def run(path: Path, course: Course, launcher: Launcher | None = None) -> Result:
    if not path.exists():
        raise UserError(f"there is no file or folder called {path}.")
    box = sandbox.choose()
    if not box.confined:
        print(box.notice, file=sys.stderr)
    with Judge(course, box, preview=True, launcher=launcher) as judge:
        return judge_path(judge, course, path)


def show(result: Result, command: str) -> None:
    if not sys.stdout.isatty():
        print(text.report(result, command))
        return
    # Windows' old console would print the codes themselves.
    capable = os.environ.get("TERM", "dumb") != "dumb" or "WT_SESSION" in os.environ
    paint = text.coloured if capable and not os.environ.get("NO_COLOR") else text.plain
    print(text.report(result, command, paint, min(os.get_terminal_size().columns, 100)))
