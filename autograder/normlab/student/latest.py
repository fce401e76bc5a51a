"""A student's code as it is on disk right now, for a notebook's own cells to run."""

import importlib
import importlib.util
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

PACKAGE = "assignment"
MAX_PRINTS = 20


class Files:
    """Your files: `mine.name` is assignment/name.py.

    Each is imported when first used, so a slip in one stops only the cells that need it.
    """

    def __getattr__(self, name: str) -> ModuleType:
        if name.startswith("_"):  # Python and Jupyter ask for these. They are not files.
            raise AttributeError(name)
        module = importlib.import_module(f"{PACKAGE}.{name}")
        setattr(self, name, module)
        return module


def latest_files() -> Files:
    """Forget the files as they were imported before, so that your latest edit counts."""
    for name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
        del sys.modules[name]
    importlib.invalidate_caches()
    # Python would trust its bytecode after an edit of the same length in the same second.
    for source in _folder().glob("*.py"):
        Path(importlib.util.cache_from_source(str(source))).unlink(missing_ok=True)
    return Files()


@contextmanager
def your_code(what: str = "this") -> Iterator[Files]:
    """Run a block on your latest code. If that is unwritten or raises, say so and go on."""
    try:
        with few_prints():
            yield latest_files()
    except (Exception, SystemExit) as error:
        print(f"To see {what}, first {remedy(error)}")


@contextmanager
def few_prints(limit: int = MAX_PRINTS) -> Iterator[list[str]]:
    """Show only the first prints that your files make. Yields a list that gets each one's line."""
    show, folder = print, str(_folder())
    places: list[str] = []

    def limited(*args: Any, **options: Any) -> None:
        frame = sys._getframe(1)
        if frame.f_code.co_filename.startswith(folder):
            places.append(f"{Path(frame.f_code.co_filename).name}, line {frame.f_lineno}")
            if limit and len(places) == limit + 1:
                show(f"The print in {places[-1]}, and all later ones, are hidden.")
            if len(places) > limit:
                return
        show(*args, **options)

    with patch("builtins.print", limited):
        yield places


def remedy(error: BaseException) -> str:
    """What to do about an error: write the missing function, or mend the lines that raised."""
    if isinstance(error, NotImplementedError):
        return f"{str(error) or 'write the part that raises NotImplementedError'}."
    frames = traceback.extract_tb(error.__traceback__)
    yours = [frame for frame in frames if Path(frame.filename).parent == _folder()]
    if not yours and not isinstance(error, SyntaxError):
        yours = frames[-1:]  # What your code returned was of no use to this line.
    lines = traceback.format_list(yours[-3:]) + traceback.format_exception_only(error)
    return "mend this error:\n" + "".join(lines).replace(str(_folder()), PACKAGE)


def _folder() -> Path:
    return Path(importlib.import_module(PACKAGE).__path__[0])
