"""Your code, as it is on disk right now."""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, NamedTuple

PACKAGE = "assignment"


class Code(NamedTuple):
    """The three files that you edit."""

    layers: ModuleType
    variants: ModuleType
    fc_net: ModuleType


def load() -> Code:
    """Import your files afresh, with any helper modules of yours beside them."""
    for name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
        del sys.modules[name]
    importlib.invalidate_caches()
    # Python would trust its bytecode after an edit of the same length in the same second.
    for source in Path(importlib.import_module(PACKAGE).__path__[0]).glob("*.py"):
        Path(importlib.util.cache_from_source(str(source))).unlink(missing_ok=True)
    return Code(*(importlib.import_module(f"{PACKAGE}.{name}") for name in Code._fields))


@contextmanager
def your_code(what: str = "this") -> Iterator[Code]:
    """Run a block on your latest code. If it meets a stub, say so and go on."""
    code = load()
    try:
        yield code
    except NotImplementedError as missing:
        print(f"To see {what}, first {missing}.")


def watch(action: Callable[[], object]) -> dict[str, list[Any]]:
    """Run `action`, and return the first argument of every call, by the function's name.

    This looks inside a network without knowing how it is written. The names come in the order
    of their first calls.
    """
    calls: dict[str, list[Any]] = {}

    def record(frame: FrameType, event: str, _: object) -> None:
        code = frame.f_code
        if event == "call" and code.co_argcount:
            calls.setdefault(code.co_name, []).append(frame.f_locals.get(code.co_varnames[0]))

    before = sys.getprofile()
    sys.setprofile(record)
    try:
        action()
    finally:
        sys.setprofile(before)
    return calls
