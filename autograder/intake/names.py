"""What a file's name says, after browsers, Drive and course systems have added to it."""

import re

from ..parts import GRADED_FILES

PYTHON = re.compile(r"(.+?)(\.py)+(\.txt)?", re.IGNORECASE | re.DOTALL)
# layers (1), layers-2, layers-<UUID>: a second file of that name came, perhaps the newer one.
REPEAT = re.compile(r"( ?\(\d+\)|[- ]\d+|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$", re.I)
BACKUP = re.compile(
    r"(?<![a-z])(old(er)?|backups?|bak|copy|orig(inal)?|prev(ious)?|archived?|checkpoint)(?![a-z])",
    re.IGNORECASE,
)
SECOND_ASSIGNMENT = re.compile(r"(?<![a-z])(assignment|a)[ _-]?2(?!\d).*/cs231n/", re.IGNORECASE)


def module(path: str) -> str | None:
    """The name that a Python file had before it was repeated: `layers` for `a/layers (1).py`."""
    match = PYTHON.fullmatch(path.rpartition("/")[2][-255:])
    if not match:
        return None
    stem = match[1]
    while (shorter := REPEAT.sub("", stem)) not in (stem, ""):
        stem = shorter
    return stem


def graded_name(stem: str) -> str | None:
    """The graded file that goes by this module name, if there is one."""
    name = f"{stem.lower()}.py"
    return name if name in GRADED_FILES else None


def code_folder(path: str) -> str:
    """The folder that a graded file's imports start from: empty, or ending in a slash."""
    return re.sub(r"(?i)(?:^|(?<=/))(classifiers/)?[^/]*$", "", path, count=1)


def is_notebook(path: str) -> bool:
    return path.lower().endswith((".ipynb", ".ipynb.txt", ".ipynb.json"))
