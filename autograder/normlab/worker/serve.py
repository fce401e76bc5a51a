"""A worker's life: take one submission, then answer the judge's requests until it hangs up."""

import gc
import io
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import canary, scratch, wire
from .edge import seed_draws
from .host import Host
from .protocol import Call, Copy, Load, Request, pack, unpack

MAX_PRINTED = 600
READY = wire.encode("ready")
EXERCISE = """
from collections.abc import Callable, Sequence
from typing import Any
import __future__, copy, dataclasses, math
import numpy as np

def exercise(x: np.ndarray, options: dict[str, Any]) -> tuple[np.ndarray, Any]:
    y = np.exp(x @ np.random.randn(9, 9).astype(np.float32).T) - np.maximum(x, 0) * (x > 0)
    y[np.arange(9), 0] += np.log(np.sum(y**2, axis=1) + np.ones(9) / 2) + np.zeros_like(x)[0]
    return np.sqrt(y.var(axis=0)) + y.mean(axis=0) + y.max(axis=1, keepdims=True), None
"""

# Given up when memory runs out, so that there is enough to say where that happened.
_reserve = [bytes(4 << 20)]


class Tail(io.TextIOBase):
    """Takes the place of stdout and stderr, and remembers only the end."""

    text = ""
    encoding = "utf-8"

    def write(self, text: str) -> int:
        self.text = (self.text + text[-MAX_PRINTED:])[-MAX_PRINTED:]
        return len(text)

    def fileno(self) -> int:
        return 1

    def take(self) -> str:
        text, self.text = self.text, ""
        return text


def serve(exchange: wire.Exchange, libraries: Sequence[str] = ()) -> None:
    greeting = exchange(READY)
    if "private" in greeting:
        exchange(READY)
        exchange(wire.encode(canary.escape(greeting["private"])))
        return
    gc.set_threshold(20_000)  # Messages make many small objects, and no cycles.
    printed = sys.stdout = sys.stderr = Tail()
    np.seterr(all="ignore")
    seed_draws(greeting["seed"])
    sources, packages = greeting["sources"], greeting["packages"]
    scratch.allow_tofile(sources.values())
    host = Host(sources, packages, lambda ask: exchange(wire.encode(ask)), libraries)
    reply = READY
    while True:
        message = exchange(reply)
        if isinstance(message, dict):
            reply = _answer_batch(host, message["batch"], printed)
        else:
            requests, copy = message
            reply = _answer(host, requests, copy or Copy(), printed)


def receive(read: Callable[[int], bytes]) -> Any:
    """The judge's next message."""
    return wire.decode(read, trusted=True, unpack=unpack)


def warm_up() -> None:
    """Do once, for all workers, the setting up that numpy and Python put off until first use."""
    call = Call(0, "exercise.py", "exercise", [np.eye(9), {"n": 9}], {}, "first")
    message = wire.encode(pack([[Load("exercise.py"), call]]))
    host = Host({"exercise.py": EXERCISE}, [], dict)
    for _ in range(10):
        _answer_batch(host, receive(io.BytesIO(message).read), Tail())


def _answer_batch(host: Host, messages: list[list[Request]], printed: Tail) -> bytes:
    """Each reply is encoded at once, since later calls may overwrite its arrays."""
    replies, size = [], 0
    for requests in messages:
        reply = _answer(host, requests, Copy(), printed)
        replies.append(np.frombuffer(reply, np.uint8))
        size += len(reply)
        if not _reserve or size > wire.MAX_BYTES:
            return wire.encode(None)
    return wire.encode(replies)


def _answer(host: Host, requests: list[Request], copy: Copy, printed: Tail) -> bytes:
    try:
        return wire.encode(host.answer(requests, copy) | {"printed": printed.take()})
    except BaseException as error:
        if isinstance(error, MemoryError):
            _reserve.clear()
        return wire.encode({"errors": host.errors(error), "printed": printed.take()})
