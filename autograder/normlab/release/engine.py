"""The files that any release carries: the engine, and folders of the kit."""

from pathlib import Path

from .. import edition
from ..course import Course
from ..files import read_folder

# What only an instructor's machine runs. A handout has all the rest.
INSTRUCTOR_ONLY = (
    "classroom",
    "marking",
    "record",
    "release",
    "similarity",
    "stubs",
    "systems",
    "verify",
)


def files(name: str, course: Course) -> dict[str, bytes]:
    """normlab/ for the edition "handout" or "gradescope", with this course fixed in it.

    It goes beside the kit's folders, and has the built-in checks if the kit imports them.
    """
    left_out = ("builtin", *INSTRUCTOR_ONLY) if name == "handout" else ("builtin",)
    found = read_folder(edition.PACKAGE, "normlab", "**/*.py")
    found = {path: data for path, data in found.items() if path.split("/")[1] not in left_out}
    for file, path in course.kit.imported_files.items():
        found["normlab/builtin/__init__.py"] = b""
        found[f"normlab/builtin/checks/{file}"] = path.read_bytes()
    return found | {
        f"normlab/{edition.STAMP.name}": f"{name}\n".encode(),
        f"normlab/{edition.COURSE.name}": course.released().dumps().encode(),
    }


def kit_folder(folder: Path, *patterns: str) -> dict[str, bytes]:
    """The files that match in one of a kit's folders, by their path in the kit."""
    found = read_folder(folder, folder.name, *patterns)
    return {path: data for path, data in found.items() if "/__pycache__/" not in path}
