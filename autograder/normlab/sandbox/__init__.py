"""Where student code runs. `choose` picks the sandbox that this machine can give.

Importing this package is cheap, so that a worker can warm up while numpy loads in the judge.
"""

import importlib.util
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..worker import seccomp
from .launch import Launcher

VARIABLE = "NORMLAB_SANDBOX"
WASM_LIBRARIES = ("wasmtime", "psutil", "platformdirs")


@dataclass(frozen=True)
class Sandbox:
    """One way to run workers.

    Attributes:
        name: "seccomp", "WebAssembly" or "none".
        private: the paths that a worker must fail to reach, before any student code runs.
    """

    name: str
    private: tuple[Path, ...] = ()

    @property
    def confined(self) -> bool:
        return self.name != "none"

    @property
    def notice(self) -> str:
        """A line for the user."""
        if self.confined:
            return f"Student code runs in the {self.name} sandbox."
        return "No sandbox: the code runs with all of your own rights."

    def launcher(self) -> Launcher:
        """Begin to warm up, and return at once."""
        if self.name == "seccomp":
            from .forker import Forker

            return Forker()
        if self.name == "WebAssembly":
            from .wasm import WasmLauncher

            return WasmLauncher()
        from .spawner import Spawner

        return Spawner()

    def require_libraries(self, libraries: tuple[str, ...]) -> None:
        """Raise UserError if workers here cannot have a kit's libraries."""
        if self.name == "WebAssembly":
            _require_only_numpy(libraries)


NONE = Sandbox("none")


def choose(
    private: Iterable[Path] = (), required: bool = False, libraries: tuple[str, ...] = ()
) -> Sandbox:
    """seccomp where there is that. Elsewhere, WebAssembly if a sandbox is required, or else none.

    NORMLAB_SANDBOX=webassembly asks for WebAssembly on any machine.
    """
    wanted = os.environ.get(VARIABLE, "").strip().lower()
    if wanted not in ("", "webassembly"):
        raise UserError(f"{VARIABLE} may be webassembly or empty, but is {wanted!r}.")
    paths = tuple(path.resolve() for path in private)
    if not wanted and seccomp.available():
        return Sandbox("seccomp", paths)
    if not wanted and not required:
        return NONE
    _require_only_numpy(libraries)
    if not all(map(importlib.util.find_spec, WASM_LIBRARIES)):
        raise UserError(
            "student code has to be confined by WebAssembly here, which is not installed."
            " Install normlab with its `wasm` extra: pip install '.[wasm]'"
        )
    from .wasm import compile_once

    compile_once()
    return Sandbox("WebAssembly", paths)


def _require_only_numpy(libraries: tuple[str, ...]) -> None:
    if libraries:
        kit = "a PyTorch kit" if "torch" in libraries else f"a kit that imports {libraries[0]}"
        raise UserError(
            f"{kit} needs Linux, WSL 2 or Gradescope to be graded. The sandbox here would be"
            " WebAssembly, which has only numpy."
        )
