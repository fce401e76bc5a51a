"""An instructor's own kit, made from a template. Each folder of templates/ is one."""

from pathlib import Path

from .. import catalogue, edition
from ..catalogue import renames
from ..course import FILE_NAME, Course
from ..errors import UserError, require_known
from ..files import write_atomic
from ..kit import Kit, builtin
from ..stubs import stubs
from .engine import kit_folder

FOLDERS = ("assignment", "checks", "data", "notebooks", "solutions")
NOTE = "# For trying the lessons. Students get a fresh stub of solutions/{0}: edit that one.\n"


def write(folder: Path, template: str | None = None) -> str:
    """Copy a template into a folder, overwriting nothing. Return some lines for the user."""
    files = _files(template or builtin().name)
    for name, data in files.items():
        path = folder / name
        if path.exists() and (name == FILE_NAME or path.read_bytes() != data):
            raise UserError(f"{path} exists, and init overwrites nothing. Choose a new folder.")
    for name, data in files.items():
        write_atomic(folder / name, data)
    return (
        f"Wrote your kit to {folder}. It holds the solutions, so keep it from students.\n"
        f"Edit {FILE_NAME}, notebooks/, solutions/ and checks/ there. Then, in that folder:\n\n"
        "    normlab verify\n"
        "    normlab handout --out homework"
    )


def _files(template: str) -> dict[str, bytes]:
    """The new kit's files. The course file is last, so an interrupted `init` can be run again."""
    found = sorted(edition.kit_root().glob(f"templates/*/{FILE_NAME}"))
    roots = {path.parent.name: path.parent for path in found}
    require_known(template, roots, "template")
    root = roots[template]
    # The built-in kit's template holds only the folders in which it differs from that kit.
    kit = builtin() if template == builtin().name else Kit(root)
    files: dict[str, bytes] = {}
    for name in FOLDERS:
        files |= kit_folder(root / name, "**/*") or kit_folder(kit.root / name, "**/*")
    files = {name: data for name, data in files.items() if not name.startswith("solutions/demo/")}
    blank = stubs(Course(kit=kit))
    for name in kit.files:
        files[f"assignment/{name}"] = (NOTE.format(name) + blank[name]).encode()
    files[renames.FILE] = catalogue.load(kit.root).list_locals().encode()
    return files | {FILE_NAME: (root / FILE_NAME).read_bytes()}
