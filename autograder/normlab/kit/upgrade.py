"""Load a kit's package, even one from `normlab init` of 0.2.0, whose imports have moved.

Each file that is still as released is read from today's built-in kit. Nothing on disk changes.
Any other file with such an import is outdated. The kit then loads, so that its graded folders
open, but `require_current` keeps its checks from running.
"""

import hashlib
import importlib.util
import re
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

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


def load(package: str, folder: Path) -> ModuleType:
    """Import a folder under this name."""
    sys.meta_path.insert(0, _Finder(package, folder))
    try:
        return importlib.import_module(package)
    except Exception:
        require_current(folder)
        raise


def python_files(checks: Path) -> dict[str, Path]:
    """Where to read each Python file of a kit's checks, by its path in that folder."""
    files = _listed(checks)
    if not any(MOVED.search(_text(path)) for path in files.values()):
        return files
    today, own = _listed(edition.kit_root() / "checks"), _edited(checks)
    outdated = {name for name in own if MOVED.search(_text(own[name]))} - {"__init__.py"}
    return today | own | {name: today[name] for name in outdated & today.keys()}


def require_current(checks: Path) -> None:
    """Raise UserError, with the upgrade step, if a file is outdated."""
    for name, path in _edited(checks).items():
        if found := MOVED.search(text := _text(path)):
            line, today = (
                text.count("\n", 0, found.start()) + 1,
                edition.kit_root() / "checks" / name,
            )
            step = "Import these names from `normlab` itself: see docs/extending.md."
            if today.exists() and name != "__init__.py":
                step = f"Copy {today} over it, and make your edits again."
            raise UserError(
                f"{path}, line {line}, imports from the engine of normlab 0.2.0, which has moved:"
                f" {found[1]}. {step}"
            )


class _Finder:
    """Imports the modules of a package from the files that `python_files` chose."""

    def __init__(self, package: str, folder: Path) -> None:
        self._package, self._folder, self._files = package, folder, python_files(folder)

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package != self._package or not (file := self._files.get(f"{module or '__init__'}.py")):
            return None
        return importlib.util.spec_from_file_location(
            name,
            file,
            loader=_Redirecting(name, str(file)) if MOVED.search(_text(file)) else None,
            submodule_search_locations=None if module else [str(self._folder)],
        )


class _Redirecting(SourceFileLoader):
    """Looks for an outdated file's imports in normlab.kit, where most of them went."""

    def get_code(self, fullname: str) -> CodeType:
        text = re.sub(r"\bnormlab\.(?:checks|judge)\b", "normlab.kit", _text(Path(self.path)))
        return compile(text.replace("normlab.parts", "normlab.kit.parts"), self.path, "exec")


def _edited(checks: Path) -> dict[str, Path]:
    """The files that are not as that release had them."""
    files = _listed(checks).items()
    return {name: path for name, path in files if _fingerprint(name, _text(path)) not in RELEASED}


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace")


def _listed(folder: Path) -> dict[str, Path]:
    """No import reaches a hidden folder, such as Jupyter's checkpoints."""
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*.py"))}
    return {name: path for name, path in paths.items() if "/." not in f"/{name}"}


def _fingerprint(name: str, text: str) -> str:
    return hashlib.sha256(f"{name}\n{text}".encode()).hexdigest()[:12]
