"""`pack`: zip a student's work to hand in, and say what a marker would miss in it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from zipfile import ZipFile

from .. import selfcheck
from ..course import Course
from ..errors import UserError
from ..files import read_folder, require_own_zip, write_zip
from ..intake import cells
from ..intake.blocks import FORMATS, PICTURE
from ..intake.cells import Cell
from ..reports.text import printable
from . import progress

DEFAULT_NAME = "submission.zip"


def pack(root: Path, target: Path, course: Course, command: str) -> bool:
    """Zip the work, then check the zip itself. False if the code or a notebook cannot be read."""
    if not (root / "assignment").is_dir():
        raise UserError(f"{root.resolve()} has no assignment/ in it. Run this where that is.")
    # `write_zip` refuses any other suffix.
    if target.name != DEFAULT_NAME and target.suffix.lower() == ".zip":
        require_own_zip(target, "packed work", _is_packed)
    code = read_folder(root / "assignment", "assignment", "**/*.py")
    code.pop("assignment/normlab.py", None)  # It only lets the commands run from that folder.
    notebooks = read_folder(root / "notebooks", "notebooks", "*.ipynb")
    pictures: dict[str, bytes] = {}
    faults, remarks = [], []
    for path, data in notebooks.items():
        try:
            found = _cells(path, data)
        except UserError as error:
            faults.append(f"{error} No answer in it can be marked.")
            continue
        for link in _links(found):
            if picture := _picture(root, link):
                pictures |= picture
            else:
                remarks.append(f"{path} links to {link}, which is no picture in this folder.")
        remarks += [
            f'{path} still says "write here" for {question}.'
            for question, is_answered in progress.answered(found, course).items()
            if not is_answered
        ]
    if course.questions and not notebooks:
        remarks.append("There is no notebook in notebooks/, and so no written answer.")

    write_zip(target, code | notebooks | pictures)
    result = selfcheck.run(target, course)
    selfcheck.show(result, command)
    if faults or remarks:
        print(printable("\n  ".join(["\nBefore you hand in:", *faults, *remarks])))
    if is_whole := not result.attention and not faults:
        print(f"\nHand in {target.resolve()}\nIt holds your code and notebooks as last saved.")
    return is_whole


def _is_packed(archive: ZipFile) -> bool:
    code = [name for name in archive.namelist() if name.endswith(".py")]
    return bool(code) and all(name.startswith("assignment/") for name in code)


def _cells(path: str, data: bytes) -> list[Cell]:
    found = cells.read(path, data) if data.strip() else []
    # Jupyter leaves such a file behind whenever someone starts a new notebook.
    if not any(cell.text for cell in found) and not path.startswith("notebooks/Untitled"):
        raise UserError(f"{path} is empty. Save it again, or remove it.")
    return found


def _links(notebook: list[Cell]) -> Iterator[str]:
    """The files that a notebook's text shows as pictures."""
    for cell in notebook:
        for match in PICTURE.finditer("" if cell.is_code else cell.text):
            target = match["target"] or match["source"] or ""
            if not re.match(r"(?i)data:|attachment:|https?://", target):
                yield unquote(re.sub(r'\s"[^"]*"$', "", target).strip("<> "))


def _picture(root: Path, link: str) -> dict[str, bytes]:
    """The picture by its path in the zip. Nothing else is packed, whatever a link points to."""
    path = Path(os.path.normpath(Path("notebooks", link)))
    if path.anchor or ".." in path.parts or not os.path.isfile(root / path):
        return {}
    data = (root / path).read_bytes()
    return {path.as_posix(): data} if any(start.match(data) for start in FORMATS.values()) else {}
