"""The solutions in a course's `compare_with`: an earlier class's, or public ones."""

import sys
from pathlib import Path

from ..course import Course
from ..errors import UserError
from ..intake import names, tree
from ..intake.copies import definitions
from ..intake.handin import StudentFiles
from ..intake.sources import MAX_SOURCE
from ..intake.tree import Folder
from ..intake.wanted import Wanted
from ..submission import Submission
from ..systems import roster
from ..systems.entry import together


def earlier_work(course: Course) -> dict[str, Submission]:
    """Each solution, under a name such as `last_year/ada`, which no student id can equal.

    Where a solution has several copies of a file, all are compared.
    """
    if not course.compare_with:
        return {}
    wanted = Wanted.by(course)
    found: dict[str, Submission] = {}
    for name, files in _solutions(course.compare_with, course).items():
        folders = _graded_code(files, wanted, name)
        for folder, sources in folders.items():
            place = f"{name.rstrip('/')}/{folder}" if len(folders) > 1 else name
            found[place] = Submission(sources, {file: file for file in sources})
    if not found:
        raise UserError(f"compare_with is {course.compare_with}, which holds no graded code.")
    return found


def _solutions(path: Path, course: Course) -> dict[str, Folder]:
    try:
        entries = roster.scan(path, course)
    except roster.OneSubmission:
        return {f"{path.name}/": tree.open_path(path)}
    return {f"{path.name}/{entry.student}": together(entry.versions) for entry in entries}


def _graded_code(files: Folder, wanted: Wanted, name: str) -> dict[str, dict[str, str]]:
    """The files with graded definitions, by their code folder and then by name."""
    graded = set().union(*wanted.files.values())
    folders: dict[str, dict[str, str]] = {}
    with StudentFiles(files) as handin:
        problems = [handin.refusal, *handin.unopened.values()]
        for path in filter(names.module, handin.files):
            try:
                text = tree.text(tree.read(path, handin.files[path], MAX_SOURCE))
            except UserError as error:
                problems.append(error)
                continue
            if definitions(text) & graded:
                folders.setdefault(wanted.code_folder(path), {})[path.rpartition("/")[2]] = text
    if problem := next(filter(None, problems), None):
        print(f"Not all of {name!r} is compared with: {str(problem)!r}", file=sys.stderr)
    return folders
