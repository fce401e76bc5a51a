"""Load a kit's checks/, even one that `normlab init` of 0.2.0 copied, whose imports have moved.

In such a kit, each file that is still as 0.2.0 had it is read from today's built-in kit instead.
Nothing on disk changes. An edited or added file with an old import is *outdated*. The kit still
loads, so that its graded folders open, but `require_current` keeps its checks from running.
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
from ..source.modules import import_file

# The start of the SHA-256 of each file in the checks/ of 0.2.0: see _is_as_released.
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
    """Import a folder as the package of this name."""
    if not _old_imports(folder):
        return import_file(package, folder / "__init__.py")
    sys.meta_path.insert(0, _OldKitFinder(package, folder))
    try:
        return importlib.import_module(package)
    except Exception:
        require_current(folder)
        raise


def python_files(checks: Path) -> dict[str, Path]:
    """Where to read each Python file of a kit's checks, by its path in that folder."""
    files = _listed(checks)
    if not (old_imports := _old_imports(checks)):
        return files
    chosen = _listed(edition.kit_root() / "checks")
    for name, path in files.items():
        is_outdated_copy = name in old_imports and _todays_copy(name)
        if not (is_outdated_copy or _is_as_released(name, _text(path))):
            chosen[name] = path
    return chosen


def require_current(checks: Path) -> None:
    """Raise UserError if a file is outdated, and say how to upgrade it."""
    for name, found in _old_imports(checks).items():
        if _is_as_released(name, text := found.string):
            continue
        line = text.count("\n", 0, found.start()) + 1
        advice = "Import these names from `normlab` itself: see docs/extending.md."
        if copy := _todays_copy(name):
            advice = f"Copy {copy} over it, and make your edits again."
        raise UserError(
            f"{checks / name}, line {line}, imports from the engine of normlab 0.2.0, which has"
            f" moved: {found[1]}. {advice}"
        )


class _OldKitFinder:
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
            loader=_OutdatedLoader(name, str(file)) if MOVED.search(_text(file)) else None,
            submodule_search_locations=None if module else [str(self._folder)],
        )


class _OutdatedLoader(SourceFileLoader):
    """Looks for an outdated file's imports in normlab.kit, where most of them went."""

    def get_code(self, fullname: str) -> CodeType:
        text = re.sub(r"\bnormlab\.(?:checks|judge)\b", "normlab.kit", _text(Path(self.path)))
        return compile(text.replace("normlab.parts", "normlab.kit.parts"), self.path, "exec")


def _old_imports(checks: Path) -> dict[str, re.Match[str]]:
    """The first import that has moved, in each file that has one. Today's kits have none."""
    texts = {name: _text(path) for name, path in _listed(checks).items()}
    # The first test only saves time.
    suspects = {name: text for name, text in texts.items() if " normlab." in text}
    return {name: found for name, text in suspects.items() if (found := MOVED.search(text))}


def _todays_copy(name: str) -> Path | None:
    """The built-in kit's file of this name. A kit's `__init__.py` is always its own."""
    path = edition.kit_root() / "checks" / name
    return path if name != "__init__.py" and path.exists() else None


def _is_as_released(name: str, text: str) -> bool:
    return hashlib.sha256(f"{name}\n{text}".encode()).hexdigest()[:12] in RELEASED


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace")


def _listed(folder: Path) -> dict[str, Path]:
    """The Python files by their path in a folder, but for hidden ones, as Jupyter's backups are."""
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*.py"))}
    return {name: path for name, path in paths.items() if "/." not in f"/{name}"}
