"""Load a kit from `normlab init` of 0.2.0, whose checks import engine names that have moved.

Each file that is still as released is read from today's built-in kit. Nothing on disk changes.
"""

import hashlib
import importlib.util
import re
from importlib.machinery import ModuleSpec
from pathlib import Path

from .. import edition
from ..errors import UserError

# The `_fingerprint` of each file in that release's checks/.
RELEASED = """
    0500e91c707f 12c3cb90f00d 3d9e6b05de49 3edb57679e46 53ec3fc73439 60787d31d941 7581b30eb927
    7de06a3be4dc 82dc94fbbce6 83c2b3211b6f 85051400beb6 8fc184d69f5b 94f449aa8572 981fbc160f6e
    b782546a406e baf975329641 bd0d87a981fd c7089e28577d ce5b8275d80a d64508fc479b de4e71997e79
    e7e99c4d578d
"""
MOVED = re.compile(
    r"(?m)^[ \t]*(?:from|import) (normlab\.(?:checks|grader|key|parts|judge(?:\.| import )"
    r"(?:check|code|compare|draw|key|probe|source|subject|trial|values|verdicts))\b[\w.]*)"
)


def python_files(checks: Path) -> dict[str, Path]:
    """Where to read each Python file of a kit's checks, by its path in that folder."""
    files = _listed(checks)
    texts = {name: path.read_text("utf-8-sig", "replace") for name, path in files.items()}
    if not any(map(MOVED.search, texts.values())):
        return files
    own = {name: files[name] for name in files if _fingerprint(name, texts[name]) not in RELEASED}
    for name, path in own.items():
        if found := MOVED.search(texts[name]):
            line = texts[name].count("\n", 0, found.start()) + 1
            raise UserError(
                f"{path}, line {line}, imports from the engine of normlab 0.2.0, which has moved:"
                f" {found[1]}. Run `normlab init` in a new folder. If its checks/ has a file of"
                " this name, copy that over yours and make your edits again. If not, import these"
                " names as its files do."
            )
    return _listed(edition.kit_root() / "checks") | own


class Finder:
    """Imports the modules of a package from the files that `python_files` chose."""

    def __init__(self, package: str, files: dict[str, Path]) -> None:
        self._files = {f"{package}.{name.removesuffix('.py')}": files[name] for name in files}

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        file = self._files.get(name)
        return importlib.util.spec_from_file_location(name, file) if file else None


def _listed(folder: Path) -> dict[str, Path]:
    """No import reaches a hidden folder, such as Jupyter's checkpoints."""
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*.py"))}
    return {name: path for name, path in paths.items() if "/." not in f"/{name}"}


def _fingerprint(name: str, text: str) -> str:
    return hashlib.sha256(f"{name}\n{text}".encode()).hexdigest()[:12]
