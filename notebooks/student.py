"""Your code, as it is on disk right now."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray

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


def inputs_to(function: str, net: Any, X: Array, y: Array) -> list[Array]:
    """The first argument of each call to a function, during one training pass of a network.

    This looks on as a debugger does, so it need not know how the network is written.
    """
    inputs = []

    def record(frame: FrameType, event: str, arg: object) -> None:
        if frame.f_code.co_name == function:
            inputs.append(np.copy(frame.f_locals[frame.f_code.co_varnames[0]]))

    before = sys.gettrace()
    sys.settrace(record)
    try:
        net.loss(X, y)
    finally:
        sys.settrace(before)
    if not inputs:
        raise NotImplementedError(f"make FullyConnectedNet call {function}")
    return inputs
