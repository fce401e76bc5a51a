"""Tell whether normlab or the kit has changed, and whether that can change a result."""

import importlib.util
import re
import zlib
from pathlib import Path

from .. import edition
from ..course import Course
from ..record.digest import digest

# The engine's files that only show, export or release results. Any other can change a result.
# builtin/ is a kit, and counts as one. systems/ finds whose files are whose, which any edit redoes.
NOT_FOR_RESULTS = (
    *("builtin/", "commands/", "marking/", "release/", "reports/", "similarity/", "systems/"),
    *("classroom/term/", "student/", "verify/"),
    *("__main__.py", "cli.py", "lesson.py", "course/final.py", "course/late.py"),
    *(
        f"classroom/{name}.py"
        for name in (
            *("answers_page", "demo", "doubts", "feedback", "gradebook", "history", "publish"),
            *("columns", "replay", "student_reports", "summary"),
        )
    ),
    *(
        f"record/{name}.py"
        for name in (
            *("dropping", "manual", "manual_sheet", "marks", "question_grade", "rubric"),
            *("similar", "totals", "store/events", "store/marks", "store/outputs", "store/rubric"),
        )
    ),
)

STRING = "|".join(rf"{q * 3}(?:[^\\]|\\.)*?{q * 3}|{q}(?:[^{q}\\\n]|\\.)*{q}" for q in "\"'")
COMMENT = r"#(?! (?:BEGIN|END) SOLUTION)[^\n]*"
PLAIN = r"""[^#'"\n]*[^#'"\s]"""
# Blank lines and comments match outside the group, so `findall` gives all else.
CODE = re.compile(rf"(?s)\n *(?:{COMMENT})?(?=\n)| *{COMMENT}|({STRING}|\n?{PLAIN}|.)")
DOCSTRING = re.compile(r'(?s)(?:\A|(?<=:)\n +)""".*?"""')


def grader_digest(course: Course) -> str:
    """Changes with what can change a result: the engine's and the kit's code, and numpy."""
    kit, numpy = course.kit, importlib.util.find_spec("numpy")
    engine = [
        path
        for path in _files(edition.PACKAGE, "*.py")
        if not path.relative_to(edition.PACKAGE).as_posix().startswith(NOT_FOR_RESULTS)
    ]
    own = [*_files(kit.assignment, "*.py"), *_files(kit.solutions, "*.py")]
    own += [path for _, path in sorted(kit.check_files.items())]
    own += kit.imported_files.values()
    code = [DOCSTRING.sub("", bare(path)).strip() for path in engine] + [bare(path) for path in own]
    data = [path for path in _files(kit.checks, "*") if path.suffix != ".py"]
    data += [*_files(kit.solutions / "mistakes", "*.txt")]
    data.append(Path(str(numpy and numpy.origin)).with_name("version.py"))
    # A check's docstring is its title, even in the engine.
    titles = [check.title for part in kit.parts.values() for check in part.checks]
    return digest([zlib.crc32(text.encode()) for text in code], _checksums(data), titles)


def files_digest(course: Course) -> str:
    """Changes with any edit to the engine or the lessons. Work is then read and reported again."""
    engine = [
        path for end in ("py", "html", "css", "js") for path in _files(edition.PACKAGE, f"*.{end}")
    ]
    return digest(_checksums([*engine, *sorted(course.kit.notebooks.glob("*.ipynb"))]))


def bare(path: Path) -> str:
    """A Python file without comments and blank lines. A parser would be too slow for each run."""
    text = "\n" + path.read_text("utf-8-sig", "replace")
    return "".join(CODE.findall(text)).strip()


def _files(folder: Path, pattern: str) -> list[Path]:
    """All but hidden files, and Python's caches."""
    hidden = re.compile(r"[/\\](\.|__pycache__)")
    found = [p for p in folder.rglob(pattern) if not hidden.search(str(p), len(str(folder)))]
    return sorted(filter(Path.is_file, found), key=str)


def _checksums(paths: list[Path]) -> list[int]:
    return [zlib.crc32(path.read_bytes()) for path in paths]
