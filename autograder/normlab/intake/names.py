"""What a file's name says, after browsers, Drive and course systems have added to it."""

import re
from os.path import commonprefix

PYTHON = re.compile(r"(\.py)+(\.txt)?\Z", re.IGNORECASE)
# What is added when a second file of one name comes: code (1), code-2, code-<UUID>.
REPEAT = re.compile(r"( ?\(\d+\)|[- ]\d+|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$", re.I)
BACKUP = re.compile(
    r"(?<![a-z])(old(er)?|backups?|bak|copy|orig(inal)?|prev(ious)?|archived?|checkpoint)(?![a-z])",
    re.IGNORECASE,
)
TEST = re.compile(r"(?i)(?<![a-z])(conf|unit)?tests?(?![a-z])")
DATA_SET = re.compile(r"(?i)(?<![a-z])(data(sets?)?|cifar|mnist|coco|imagenet|v?env)(?![a-z])")

TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
ARCHIVES = (".zip", *TARS)
OTHER_ARCHIVES = (".rar", ".7z", ".gz", ".xz", ".bz2", ".zst")
NOTEBOOKS = (".ipynb", ".ipynb.txt", ".ipynb.json")
DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".pages")


def module(path: str) -> str | None:
    """A Python file's module name, less any repeat suffix: `code` for `a/code (1).py`."""
    stem, is_python = PYTHON.subn("", path.rpartition("/")[2])
    if not is_python:
        return None
    while not stem.isidentifier() and (shorter := REPEAT.sub("", stem)) != stem:
        stem = shorter
    return stem


def is_data_set(path: str, graded: list[str]) -> bool:
    """Whether a path is named like a data set or a virtual environment, and so holds no work.

    Folders that the path shares with the graded files are ignored: a student may be called Coco.
    """
    shared = commonprefix([path, *graded]).rfind("/") + 1
    return bool(DATA_SET.search(path[shared:]))


def is_archive(path: str) -> bool:
    """Whether this is an archive of a kind that can be opened."""
    return path.lower().endswith(".zip") or is_tar(path)


def may_hold_a_folder(path: str) -> bool:
    """Whether this is an archive of any kind."""
    return is_archive(path) or path.lower().endswith((".rar", ".7z"))


def is_tar(path: str) -> bool:
    """A browser puts its repeat suffix before the last dot, as in `hw.tar (1).gz`."""
    stem, dot, ending = path.lower().rpartition(".")
    return (REPEAT.sub("", stem) + dot + ending).endswith(TARS)


def is_notebook(path: str) -> bool:
    return path.lower().endswith(NOTEBOOKS)
