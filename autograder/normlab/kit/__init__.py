"""A kit is one assignment, as a folder. The engine learns all that it knows of one from here.

Loading a kit runs its code, so never load one that came with a submission.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from .. import edition
from ..errors import UserError
from . import upgrade
from .layout import Layout

if TYPE_CHECKING:
    from .parts import Part

IMPORTS_BUILT_IN = re.compile(
    rb"(?m)^[ \t]*(?:(?:from|import) normlab\.builtin|from normlab import .*\bbuiltin)\b"
)
CPU_TORCH = "torch --index-url https://download.pytorch.org/whl/cpu"
PYPI_NAMES = {"cv2": "opencv-python-headless", "PIL": "pillow", "sklearn": "scikit-learn"}
# The first is a LIBRARY, and the others hold the reference.
NOT_IMPORTS = ("torch", "normlab", "solutions")


@dataclass(frozen=True)
class Kit:
    """The folders of one assignment, and what its checks/__init__.py declares.

    Attributes:
        public: see it as a handout does, without its hidden checks.
    """

    root: Path
    public: bool = False

    def __reduce__(self) -> tuple[type["Kit"], tuple[Path, bool]]:
        """Another process gets the path, and loads the kit for itself."""
        return Kit, (self.root, self.public)

    @property
    def assignment(self) -> Path:
        return self.root / "assignment"

    @property
    def checks(self) -> Path:
        return self.root / "checks"

    @property
    def check_files(self) -> dict[str, Path]:
        """The Python files of `checks` as they are loaded: an older kit gets some of today's."""
        self.require_current()
        return upgrade.python_files(self.checks)

    @property
    def imported_files(self) -> dict[str, Path]:
        """The Python files of the built-in checks, if this kit's checks import from them."""
        imports = any(IMPORTS_BUILT_IN.search(p.read_bytes()) for p in self.check_files.values())
        return builtin().check_files if imports else {}

    def require_current(self) -> None:
        """Raise UserError if the checks need an upgrade. Until then they load, but must not run."""
        upgrade.require_current(self.checks)

    @property
    def solutions(self) -> Path:
        return self.root / "solutions"

    @property
    def notebooks(self) -> Path:
        return self.root / "notebooks"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def name(self) -> str:
        """Tells this assignment from others. It stays the same when the folder is moved."""
        return str(self._declarations.NAME)

    @property
    def title(self) -> str:
        return str(self._declarations.TITLE)

    @property
    def layout(self) -> Layout:
        return getattr(self._declarations, "LAYOUT", Layout())

    @property
    def declared_libraries(self) -> tuple[str, ...]:
        """LIBRARY and IMPORTS, without numpy."""
        library = getattr(self._declarations, "LIBRARY", "numpy")
        imports = getattr(self._declarations, "IMPORTS", [])
        file = self.checks / "__init__.py"
        if library not in ("numpy", "torch"):
            raise UserError(f'LIBRARY in {file} is {library!r}, and has to be "numpy" or "torch".')
        if not isinstance(imports, list | tuple) or not all(
            str(name).isidentifier() and name not in NOT_IMPORTS for name in imports
        ):
            raise UserError(
                f'IMPORTS in {file} has to be a list of packages, such as ["einops"], without'
                f" {', '.join(NOT_IMPORTS)}."
            )
        return tuple(name for name in (library, *imports) if name != "numpy")

    @cached_property
    def libraries(self) -> tuple[str, ...]:
        """The packages that a worker loads besides numpy. With torch comes einops, if installed."""
        from ..worker.loader import ANNOTATIONS

        names = [name for name in self.declared_libraries if name not in ANNOTATIONS]
        if "torch" in names and "einops" not in names and find_spec("einops"):
            names.append("einops")
        return tuple(names)

    def require_libraries(self) -> None:
        if missing := [name for name in self.libraries if not find_spec(name)]:
            raise UserError(
                f"this assignment needs {' and '.join(missing)}, which this Python lacks. Run:\n"
                + "\n".join(f"    python -m pip install {each}" for each in pip_arguments(missing))
            )

    @cached_property
    def parts(self) -> "dict[str, Part]":
        """By name, in the order of the lessons."""
        from .hidden import all_parts

        parts = {part.name: part for part in all_parts(self._declarations, self.root, self.public)}
        if len(parts) < len(self._declarations.PARTS):
            raise UserError(f"two parts in {self.checks} have the same name.")
        return parts

    @property
    def settings(self) -> dict[str, tuple[str, ...]]:
        """The values that a course may give each of the kit's settings, the default first."""
        return getattr(self._declarations, "SETTINGS", {})

    def mend_starter(self, sources: dict[str, str]) -> dict[str, str]:
        """A submission's sources, without the faults that it may have from its starter code."""
        mend = getattr(self._declarations, "mend_starter", None)
        return mend(sources) if mend else sources

    @cached_property
    def files(self) -> dict[str, frozenset[str]]:
        """The graded functions and classes that each file is meant to define."""
        files: dict[str, frozenset[str]] = {}
        for part in self.parts.values():
            for name, file in part.definitions.items():
                files[file] = files.get(file, frozenset()) | {name}
        return files

    @cached_property
    def _declarations(self) -> ModuleType:
        module = import_folder(self.checks)
        for name in ("NAME", "TITLE", "PARTS"):
            if not hasattr(module, name):
                raise UserError(f"{self.checks / '__init__.py'} has to declare {name}.")
        return module


def pip_arguments(libraries: Sequence[str]) -> list[str]:
    """What follows each `pip install`. PyPI's torch for Linux brings gigabytes of CUDA."""
    others = " ".join(PYPI_NAMES.get(name, name) for name in libraries if name != "torch")
    return [CPU_TORCH] * ("torch" in libraries) + [others] * bool(others)


@cache
def builtin() -> Kit:
    """The kit that came with the engine."""
    return Kit(edition.kit_root())


@cache
def import_folder(folder: Path) -> ModuleType:
    """Import a kit's package by its path, under a name that no other kit's has."""
    name = f"kit_{hashlib.sha256(bytes(folder)).hexdigest()[:12]}_{folder.name}"
    if not (folder / "__init__.py").is_file():
        raise UserError(f"{folder / '__init__.py'} is missing, so this is not a whole kit.")
    return upgrade.load(name, folder)


def sources(folder: Path) -> dict[str, str]:
    """The Python files of one of a kit's folders, by name."""
    return {path.name: path.read_text(encoding="utf-8-sig") for path in sorted(folder.glob("*.py"))}
