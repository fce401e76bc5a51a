"""Checking one's own work on the public seed, and packing it to hand in."""

import os
import sys
from pathlib import Path

from . import sandbox
from .course import Course
from .errors import UserError
from .files import read_folder, write_zip
from .judge import Judge
from .reports import text
from .result import Result


def judge_path(judge: Judge, course: Course, path: Path, secret: int | None = None) -> Result:
    """Grade what is at a path. If that cannot be read, the result says why."""
    from .intake import load

    student = path.resolve().name.removesuffix(".zip")
    try:
        submission = load(path, course)
    except UserError as error:
        return Result(student, course.max_score, attention=str(error))
    return judge.grade(submission, student, secret)


def run(path: Path, course: Course) -> Result:
    if not path.exists():
        raise UserError(f"there is no file or folder called {path}.")
    box = sandbox.choose()
    if not box.confined:
        print(box.notice, file=sys.stderr)
    with Judge(course, box, preview=True) as judge:
        return judge_path(judge, course, path)


def show(result: Result, command: str) -> None:
    if not sys.stdout.isatty():
        print(text.report(result, command))
        return
    # Windows' old console would print the codes themselves.
    capable = os.environ.get("TERM", "dumb") != "dumb" or "WT_SESSION" in os.environ
    paint = text.coloured if capable and not os.environ.get("NO_COLOR") else text.plain
    print(text.report(result, command, paint, min(os.get_terminal_size().columns, 100)))


def pack(root: Path, target: Path, course: Course, command: str) -> bool:
    """Zip the work, then check the zip itself. Unfinished work is packed all the same."""
    if not (root / "assignment").is_dir():
        raise UserError(f"{root.resolve()} has no assignment/ in it. Run this where that is.")
    code = read_folder(root / "assignment", "assignment", "**/*.py")
    code.pop("assignment/normlab.py", None)  # It only lets the commands run from that folder.
    write_zip(target, code | read_folder(root / "notebooks", "notebooks", "*.ipynb"))
    result = run(target, course)
    show(result, command)
    if not result.attention:
        print(f"\nHand in {target.resolve()}\nIt holds your code and notebooks as last saved.")
    return not result.attention
