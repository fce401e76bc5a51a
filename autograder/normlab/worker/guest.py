"""A worker in WebAssembly. sandbox/wasm_host.py runs `prepare` once, then `work` in each copy."""

import gc
import io
import os
import random
import time

import _host  # type: ignore[import-not-found]

from . import imports, scratch
from .serve import receive, serve, warm_up


def prepare() -> None:
    warm_up()
    vars(time)["sleep"] = _spin
    scratch.install()
    imports.install(_exchange)
    gc.freeze()


def work() -> None:
    random.seed()
    try:
        serve(_exchange)
    finally:
        os._exit(1)


def _exchange(message: bytes) -> object:
    return receive(io.BytesIO(_host.call(message)).read)


def _spin(seconds: float) -> None:
    """The host refuses to wait, so that all of a worker's time shows as CPU time."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass
