"""Your code, as it is on disk right now."""

import sys
from types import FrameType
from typing import Any

import numpy as np

from normlab.lesson import Files as Code
from normlab.lesson import few_prints, remedy, your_code
from normlab.lesson import latest_files as load

__all__ = ["Code", "few_prints", "inputs_to", "load", "remedy", "your_code"]

Array = np.ndarray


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
