"""Run workers in WebAssembly, one after another, on stdin and stdout.

    python wasm_host.py COMPILED_PYTHON LIBRARY_FOLDER MEMORY_MB

It starts the guest's Python once, and keeps a copy of its memory. Each worker is a new instance
that begins from that copy, and is given no folder, socket or environment. It runs as a script,
and never sees the reference or the judge's seed.
"""

import os
import queue
import struct
import sys
import threading
from pathlib import Path

import wasmtime

HEADER = struct.Struct("<II")  # as in worker/wire.py. A bare header of zeros ends the worker.
LARGEST_MESSAGE = 64 << 20
# How this process ends when a worker does. Any other code means that it was killed.
EXITED, CRASHED, GARBLED = 64, 65, 66
PAGE = 1 << 16
GUEST_STACK, THREAD_STACK = 1900 << 10, 8 << 20  # wasmtime allows a guest under 2 MB
NOT_SUPPORTED = 58  # in WASI

PREPARE = """
import sys, types
package = sys.modules["worker"] = types.ModuleType("worker")
package.__path__ = ["/worker"]
import worker.guest
worker.guest.prepare()
"""


def load(engine: wasmtime.Engine, compiled: str) -> wasmtime.Module:
    """Mapping the file is quicker than reading it, but fails under Wine, which tests Windows."""
    if sys.platform == "win32":
        return wasmtime.Module.deserialize(engine, Path(compiled).read_bytes())
    return wasmtime.Module.deserialize_file(engine, compiled)


class Dismissed(Exception):
    """The judge has finished with this worker."""


class Guest:
    """One instance of Python."""

    def __init__(self, linker: wasmtime.Linker, module: wasmtime.Module, wasi: wasmtime.WasiConfig):
        self.store = wasmtime.Store(linker.engine)
        self.store.set_wasi(wasi)
        exports = linker.instantiate(self.store, module).exports(self.store)
        memory, allocate, turn = (exports[name] for name in ("memory", "host_alloc", "turn"))
        assert isinstance(memory, wasmtime.Memory)
        assert isinstance(allocate, wasmtime.Func) and isinstance(turn, wasmtime.Func)
        self.memory, self._allocate, self._turn = memory, allocate, turn

    def view(self) -> memoryview:
        """The guest's whole memory. The view is valid only until the guest next runs."""
        return memoryview(self.memory.get_buffer_ptr(self.store)).cast("B")

    def give(self, data: bytes) -> int:
        """Copy bytes into the guest's memory, and return their address."""
        address = self._allocate(self.store, len(data)) % 2**32
        if not address:
            raise MemoryError
        self.view()[address : address + len(data)] = data
        return int(address)

    def run(self, code: str) -> int:
        return int(self._turn(self.store, self.give(code.encode()), len(code)))


class WasmHost:
    def __init__(self, compiled: str, inbox: "queue.SimpleQueue[bytes]") -> None:
        config = wasmtime.Config()
        config.max_wasm_stack = GUEST_STACK
        engine = wasmtime.Engine(config)
        self._inbox = inbox
        self._module = load(engine, compiled)
        self._linker = wasmtime.Linker(engine)
        self._linker.define_wasi()
        self._linker.allow_shadowing = True
        word = wasmtime.ValType.i32()
        kind = wasmtime.FuncType([word] * 4, [word])
        self._linker.define_func("host", "call", kind, self._exchange)
        self._linker.define_func(
            "wasi_snapshot_preview1", "poll_oneoff", kind, lambda *_: NOT_SUPPORTED
        )

    def prepare(self, library: str) -> None:
        """Load numpy and the worker's code, and keep the pages that this changes."""
        wasi = wasmtime.WasiConfig()
        wasi.inherit_stderr()
        wasi.preopen_dir(library, "/usr/local/lib", False)
        wasi.preopen_dir(str(Path(__file__).parents[1] / "worker"), "/worker", False)
        warm, blank = self._new(wasi), self._new(wasmtime.WasiConfig())
        if warm.run(PREPARE) != 0:
            raise RuntimeError("the worker could not be loaded")
        before, after = blank.view(), warm.view()
        self._size, self._pages = len(after), {}
        for start in range(0, self._size, PAGE):
            if (page := bytes(after[start : start + PAGE])) != bytes(before[start : start + PAGE]):
                self._pages[start] = page

    def work(self, memory_mb: int) -> None:
        """Run one worker until it is dismissed. If it exits or crashes, this process ends too."""
        guest = self._guest = self._new(wasmtime.WasiConfig())
        guest.store.set_limits(memory_size=self._size + (memory_mb << 20))
        guest.memory.grow(guest.store, (self._size - len(guest.view())) // PAGE)
        memory = guest.view()
        for start, page in self._pages.items():
            memory[start : start + PAGE] = page
        try:
            guest.run("worker.guest.work()")
        except Dismissed:
            guest.store.close()
            return
        except wasmtime.ExitTrap:
            pass
        except Exception:
            os._exit(CRASHED)
        os._exit(EXITED)

    def _new(self, wasi: wasmtime.WasiConfig) -> Guest:
        return Guest(self._linker, self._module, wasi)

    def _exchange(self, *words: int) -> int:
        """Pass one message to the judge, and the answer back. `words` are untrusted addresses."""
        start, size, address_slot, size_slot = (word % 2**32 for word in words)
        message = bytes(self._guest.view()[start : start + min(size, LARGEST_MESSAGE)])
        # Allow exactly one message, or the judge would read the surplus as the next worker's.
        if len(message) < HEADER.size or len(message) != _length(message):
            os._exit(GARBLED)
        sys.stdout.buffer.write(message)
        sys.stdout.buffer.flush()
        answer = self._inbox.get()
        if len(answer) == HEADER.size:
            raise Dismissed
        address = self._guest.give(answer)
        struct.pack_into("<I", self._guest.view(), address_slot, address)
        struct.pack_into("<I", self._guest.view(), size_slot, len(answer))
        return 0


def _length(message: bytes) -> int:
    return int(HEADER.size + sum(HEADER.unpack_from(message)))


def main(compiled: str, library: str, memory_mb: str) -> None:
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def host_workers() -> None:
        try:
            host = WasmHost(compiled, inbox)
            host.prepare(library)
            while True:
                host.work(int(memory_mb))
        except Exception as error:
            print(f"WebAssembly: {error}", file=sys.stderr, flush=True)
            os._exit(1)

    # This thread listens, so that a worker which hangs cannot outlive the judge.
    threading.stack_size(THREAD_STACK)
    threading.Thread(target=host_workers, daemon=True).start()
    while header := sys.stdin.buffer.read(HEADER.size):
        inbox.put(header + sys.stdin.buffer.read(_length(header) - HEADER.size))
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
