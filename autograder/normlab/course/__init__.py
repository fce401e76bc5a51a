"""The course: what an instructor chooses, and where that is read from."""

from pathlib import Path

from .. import edition
from ..errors import UserError
from ..sandbox.limits import Limits
from .model import GIVEN, GRADED, LEFT_OUT, PRACTICE, Course

__all__ = ["GIVEN", "GRADED", "LEFT_OUT", "PRACTICE", "Course", "Limits", "default_file", "load"]

FILE_NAME = "course.toml"


def default_file(folder: Path, submissions: Path | None = None) -> Path | None:
    """The course file in a folder, if it has one.

    A file among `submissions` may be a student's. It must not name a kit, since a kit is code.
    """
    path = folder / FILE_NAME
    if not edition.INSTALLED or not path.exists():
        return None
    if submissions and folder.resolve().is_relative_to(submissions.resolve()):
        from .validate import read_toml

        if "kit" in read_toml(path):
            raise UserError(
                f"{path} names a kit, whose code would run outside the sandbox.\n"
                f"If this folder is your own, add: --course {path}\n"
                "If it is a student's, run the command from outside it."
            )
    return path


def load(path: Path | None) -> Course:
    """The course in a trusted TOML file. A handout or Gradescope zip has only its own course."""
    if not edition.INSTALLED:
        return Course.loads(edition.COURSE.read_text(encoding="utf-8"))
    if path is None:
        return Course()
    from .file import read

    return read(path)
