"""The WebAssembly sandbox, for machines without seccomp: workers run in wasm_host.py.

wasmtime is the boundary. The guest, which runs inside it, comes from wasm_wheel.py.
"""

import contextlib
import socket
import sys
import zipfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

import platformdirs
import psutil
import wasmtime

from ..files import write_atomic
from . import launch, library, wasm_host, wasm_wheel
from .clock import TICK, Clock
from .limits import Limits
from .spawner import Child

CACHE = platformdirs.user_cache_path("normlab") / f"guest-{wasm_wheel.SHA256[:12]}"
COMPILED = CACHE / f"wasmtime-{version('wasmtime')}.cwasm"
LIBRARY = CACHE / "lib" / "python315.zip"
RUN_HOST = """
import runpy, sys
sys.path.append(sys.argv.pop())
runpy.run_path(sys.argv.pop(), run_name="__main__")
"""
ENDINGS = {
    wasm_host.EXITED: launch.EXITED.format(""),
    wasm_host.CRASHED: launch.CRASHED.format(""),
    wasm_host.GARBLED: launch.GARBLED,
}


def compile_once(config: wasmtime.Config | None = None) -> None:
    """Fetch the guest's Python and compile it for this machine, unless that has been done."""
    engine = wasmtime.Engine(config)
    # wasmtime refuses a file that is cut short, or made for another processor.
    with contextlib.suppress(wasmtime.WasmtimeError):
        if COMPILED.exists() and LIBRARY.exists():
            wasm_host.load(engine, str(COMPILED)).close()
            return
    python, zipped_library = wasm_wheel.read_guest(CACHE)
    print(f"Compiling the sandbox into {CACHE}. This takes a minute, once.", file=sys.stderr)
    module = wasmtime.Module(engine, python)
    write_atomic(LIBRARY, zipped_library)
    write_atomic(COMPILED, bytes(module.serialize()))


class HostClock(Clock):
    """A guest cannot sleep, so the CPU time of its host is what counts."""

    def __init__(self, pid: int) -> None:
        self._process = psutil.Process(pid)
        self._ticks, self._cpu = 0, 0.0

    def cpu(self) -> float:
        try:
            return float(sum(self._process.cpu_times()[:2]))
        except psutil.Error:  # it has ended
            return 0.0

    def asleep(self) -> bool:
        """Count one tick in ten as sleep while the host's CPU time stands still.

        Under Wine the CPU time never moves, and a worker that hangs must still be stopped.
        """
        self._ticks += 1
        if self._ticks % 10:
            return False
        before, self._cpu = self._cpu, self.cpu()
        return self._cpu - before < TICK


class WasmLauncher:
    """A Launcher. One host serves worker after worker, until a worker hangs or crashes."""

    _is_configured = False

    def configure(self, limits: Limits, libraries: tuple[str, ...]) -> None:
        arguments = [COMPILED, LIBRARY.parent, limits.memory_mb]
        paths = [wasm_host.__file__, Path(wasmtime.__file__).parents[1]]
        self._program = ["-I", "-S", "-c", RUN_HOST, *map(str, [*arguments, *paths])]
        self._host, self._is_configured = Child(self._program), True

    def start(self) -> tuple[socket.socket, Clock]:
        if self._host.process.poll() is not None:
            self._host.end()
            self._host = Child(self._program)
        return self._host.line, HostClock(self._host.process.pid)

    def stop(self, idle: bool) -> None:
        """An idle worker is dismissed, and its host lives on. A busy worker's host is ended."""
        if idle:
            with contextlib.suppress(OSError):
                self._host.line.sendall(wasm_host.HEADER.pack(0, 0))
                return
        self._host.end()

    def cause_of_death(self) -> str | None:
        return ENDINGS.get(self._host.end(patience=10) or 0)

    def module(self, name: str) -> library.Module | None:
        path = name.replace(".", "/")
        for member, is_package in (f"{path}/__init__.pyc", True), (f"{path}.pyc", False):
            with contextlib.suppress(KeyError):
                return _library().read(member)[16:], is_package  # after the header of a .pyc
        return None

    def close(self) -> None:
        if self._is_configured:
            self._host.end()


@cache
def _library() -> zipfile.ZipFile:
    return zipfile.ZipFile(LIBRARY)
