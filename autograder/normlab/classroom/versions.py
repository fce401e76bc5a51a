"""Tell whether normlab or the kit has changed, and whether that can change a result."""

import importlib.util
import os
import re
import zlib
from pathlib import Path

from .. import edition
from ..course import Course
from ..record.digest import digest

# The engine's files that only show, export or release results. All others can change a result.
# builtin/ counts with the kit's code. Any edit to systems/ has the download read again anyway.
NOT_FOR_RESULTS = (
    *("builtin/", "commands/", "marking/", "release/", "reports/", "similarity/", "systems/"),
    *("classroom/term/", "student/", "verify/"),
    *("__main__.py", "cli.py", "lesson.py", "selfcheck.py", "course/final.py", "course/late.py"),
    *(
        f"classroom/{name}.py"
        for name in (
            *(
                "answers_page",
                "demo",
                "doubts",
                "exports",
                "feedback",
                "gradebook",
                "history",
                "publish",
            ),
            *("replay", "class_pages", "summary"),
        )
    ),
    *(
        f"record/{name}.py"
        for name in (
            *("dropping", "manual", "manual_sheet", "marks", "aliases", "recipients", "rubric"),
            *("similar", "totals", "store/events", "store/marks", "store/outputs", "store/rubric"),
        )
    ),
)

# A string in three quotes or in one, with Q for either kind of quote.
QUOTED = r"QQQ[^Q\\]*(?:(?:\\.|Q(?!QQ))[^Q\\]*)*QQQ|Q[^Q\\\n]*(?:\\.[^Q\\\n]*)*Q"
STRING = "|".join(QUOTED.replace("Q", quote) for quote in "\"'")
COMMENT = r"#(?! (?:BEGIN|END) SOLUTION)[^\n]*"
# Code up to the next string, comment or blank line.
PLAIN = r"""(?:\n?[^#'"\n]*[^#'"\s])+"""
# Blank lines and comments match outside the group, so `findall` returns only the code.
CODE = re.compile(rf"(?s)\n *(?:{COMMENT})?(?=\n)| *{COMMENT}|({STRING}|{PLAIN}|.)")
DOCSTRING = re.compile(r'(?s)(?:\A|(?<=:)\n +)""".*?"""')


def grader_digest(course: Course) -> str:
    """Changes with whatever can change a result: the engine's and the kit's code, and numpy."""
    kit = course.kit
    engine = [
        DOCSTRING.sub("", without_comments(path)).strip()
        for name, path in _files(edition.PACKAGE, ".py").items()
        if not name.startswith(NOT_FOR_RESULTS)
    ]
    kit_files = [
        *_files(kit.assignment, ".py").values(),
        *_files(kit.solutions, ".py").values(),
        *(path for _, path in sorted(kit.check_files.items())),
        *kit.imported_files.values(),
    ]
    code = [zlib.crc32(text.encode()) for text in (*engine, *map(without_comments, kit_files))]
    numpy = importlib.util.find_spec("numpy")
    data = [
        *(path for path in _files(kit.checks).values() if path.suffix != ".py"),
        *_files(kit.solutions / "mistakes", ".txt").values(),
        Path(str(numpy and numpy.origin)).with_name("version.py"),
    ]
    # A check's docstring is its title, even in the engine.
    titles = [check.title for part in kit.parts.values() for check in part.checks]
    return digest(code, _checksums(data), titles)


def files_digest(course: Course) -> str:
    """Changes with any edit to the engine or the lessons. Work is then read and reported again."""
    engine = _files(edition.PACKAGE, (".py", ".html", ".css", ".js")).values()
    return digest(_checksums([*engine, *sorted(course.kit.notebooks.glob("*.ipynb"))]))


def without_comments(path: Path) -> str:
    """A Python file without comments and blank lines. A parser would be too slow for each run."""
    text = "\n" + path.read_text("utf-8-sig", "replace")
    return "".join(CODE.findall(text)).strip()


def _files(top: Path, suffixes: str | tuple[str, ...] = "") -> dict[str, Path]:
    """The files under a folder, sorted by relative name, less hidden ones and Python's caches."""
    paths = []
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__pycache__"))]
        paths += [
            f"{folder}/{name}" for name in names if name.endswith(suffixes) and name[0] != "."
        ]
    start = len(str(top)) + 1
    return {
        path[start:].replace(os.sep, "/"): Path(path)
        for path in sorted(filter(os.path.isfile, paths))
    }


def _checksums(paths: list[Path]) -> list[int]:
    return [zlib.crc32(path.read_bytes()) for path in paths]
