"""Messages between the judge and a worker: JSON, with the bytes of its arrays behind it.

Decoding executes nothing, and refuses whatever encode could not have written.
"""

import json
import math
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

MAX_BYTES = 4 << 20
HEADER = struct.Struct("<II")  # the sizes of the JSON and of the arrays
DTYPES = {dtype.str: dtype for dtype in map(np.dtype, "?bhiqBHIQefd")}  # bools, ints and floats


class WireError(ValueError):
    """A message is too large or malformed."""


def encode(message: Any) -> bytes:
    """Anything that is neither JSON nor an array of real numbers is sent as its type's name."""
    buffers = bytearray()

    def stand_in(value: Any) -> Any:
        if not isinstance(value, np.ndarray | np.generic):
            return f"<{type(value).__name__}>"
        array = np.asarray(value)
        if array.dtype.str not in DTYPES:
            if array.dtype.kind != "f":
                return f"<{array.dtype} array>"
            array = array.astype(float)
        if len(buffers) + array.nbytes > MAX_BYTES:
            raise WireError(f"a result of shape {array.shape} is far too large")
        if array.ndim == 0:
            return array.item()
        description = {"$array": [array.dtype.str, array.shape, len(buffers)]}
        buffers.extend(array.tobytes())
        return description

    text = json.dumps(message, default=stand_in, skipkeys=True).encode()
    return HEADER.pack(len(text), len(buffers)) + text + buffers


def decode(read: Callable[[int], bytes], limit: int = MAX_BYTES) -> Any:
    """Decode the next message, taking its bytes from read(count). Its arrays are read-only."""
    try:
        text_size, buffers_size = HEADER.unpack(read(HEADER.size))
        if text_size + buffers_size > limit:
            raise WireError("the message is too large")
        body = read(text_size + buffers_size)

        def revive(item: dict[str, Any]) -> Any:
            if "$array" not in item:
                return item
            dtype, shape, start = item["$array"]
            if not all(type(n) is int and 0 <= n <= limit for n in (*shape, start)):
                raise WireError("an array is described wrongly")
            flat = np.frombuffer(body, DTYPES[dtype], math.prod(shape), text_size + start)
            return flat.reshape(shape)

        return json.loads(body[:text_size].decode(), object_hook=revive)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError, struct.error) as error:
        raise WireError(str(error)) from error
