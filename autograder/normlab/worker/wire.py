"""Messages between the judge and a worker: JSON, with the bytes of its arrays behind it.

Decoding executes nothing, and refuses whatever encode could not have written.
"""

import json
import math
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

MAX_BYTES = 4 << 20  # of the arrays in one message from a worker
MAX_JSON = 256 << 10
MAX_STRING = 4000
HEADER = struct.Struct("<II")  # the sizes of the JSON and of the arrays
DTYPES = {dtype.str: dtype for dtype in map(np.dtype, "?bhiqBHIQefd")}  # bools, ints and floats
CODES = {dtype: code for code, dtype in DTYPES.items()}

# A worker's line to the judge: it sends one encoded message, and returns the decoded answer.
Exchange = Callable[[bytes], Any]


class WireError(ValueError):
    """A message is too large or malformed."""


def encode(message: Any) -> bytes:
    """Anything that is neither JSON nor an array of real numbers is sent as its type's name."""
    buffers = bytearray()

    def stand_in(value: Any) -> Any:
        if type(value) is not np.ndarray:
            if not isinstance(value, (np.ndarray, np.generic)):
                return f"<{type(value).__name__}>"
            value = np.asarray(value)
        if value.dtype not in CODES:
            if value.dtype.kind != "f":
                return f"<{value.dtype} array>"
            value = value.astype(float)
        if len(buffers) + value.nbytes > MAX_BYTES:
            raise WireError(f"a result of shape {value.shape} is far too large")
        if value.ndim == 0:
            return value.item()
        buffers.extend(value.tobytes())
        return {"$": (CODES[value.dtype], *value.shape)}

    text = json.JSONEncoder(default=stand_in, skipkeys=True).encode(message).encode()
    return b"".join((HEADER.pack(len(text), len(buffers)), text, buffers))


def decode(
    read: Callable[[int], bytes],
    trusted: bool = False,
    unpack: Callable[[dict[str, Any]], Any] | None = None,
) -> Any:
    """Decode the next message, taking its bytes from read(count). Its arrays are read-only.

    Unless it is trusted, which only the judge is, its size is limited and its strings are cut.
    `unpack` may turn each of its dicts into another object.
    """
    start = 0

    def revive(item: dict[str, Any]) -> Any:
        nonlocal start
        if "$" not in item:
            return unpack(item) if unpack else item
        code, *shape = item["$"]
        if min(shape) < 0:
            raise WireError("an array has a negative side")
        array = np.ndarray(shape, DTYPES[code], buffers, start)
        if not array.size and math.prod(filter(None, shape)) > MAX_BYTES:
            raise WireError("an empty array has huge sides")
        start += array.nbytes
        return array

    try:
        text_size, buffers_size = HEADER.unpack(read(HEADER.size))
        if not trusted and (text_size > MAX_JSON or buffers_size > MAX_BYTES):
            raise WireError("the message is too large")
        text, buffers = read(text_size).decode(), read(buffers_size)
        message = json.JSONDecoder(object_hook=revive).raw_decode(text)[0]
        if not trusted and (text_size > MAX_STRING or "\\u" in text):
            return _tidy(message)
        return message
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError, struct.error) as error:
        raise WireError(str(error)) from error


def _tidy(value: Any) -> Any:
    """Cut every string short, and replace the halves of characters, which no file can hold."""
    if isinstance(value, str):
        return value[:MAX_STRING].encode(errors="replace").decode()
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    if isinstance(value, dict):
        return {_tidy(key): _tidy(item) for key, item in value.items()}
    return value
