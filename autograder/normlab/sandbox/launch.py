"""What every way of starting workers has in common."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any, Protocol

from . import library
from .clock import Clock
from .limits import Limits

START = Path(__file__).parents[1] / "worker" / "start.py"
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
# All that a worker inherits: what Python and numpy need in order to start.
INHERITED = ["SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]
if sys.platform == "win32":
    INHERITED += ["PATH", "PROCESSOR_ARCHITECTURE"]  # for conda's MKL, and for wasmtime

EXITED = "ended the Python process{}. Return a result instead."
CRASHED = "crashed the Python process{}."
GARBLED = "sent the grader something that it cannot read."
# No fault in a program raises these: SIGHUP, SIGINT, SIGKILL and SIGTERM.
OUTSIDE_SIGNALS = (1, 2, 9, 15)
WINDOWS_FAULTS = 0x80000000  # and above, as exit codes


class Launcher(Protocol):
    """Has at most one worker at a time. It may begin to load numpy as soon as it is made."""

    def configure(self, limits: Limits, libraries: tuple[str, ...]) -> None:
        """Say what workers may use. Call this once, before `start`."""

    def start(self) -> tuple[socket.socket, Clock]:
        """Return the line to a new worker, and its clock."""

    def stop(self, idle: bool) -> None:
        """End the worker. It is idle if it has answered all that it was asked."""

    def cause_of_death(self) -> str | None:
        """What a worker that hung up did, or None if something else killed it. This stops it."""

    def module(self, name: str) -> library.Module | None:
        """The module that a worker asks for, if it may have it."""

    def close(self) -> None: ...


def python(arguments: list[str], **options: Any) -> "subprocess.Popen[bytes]":
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    executable = sys.executable
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        # A virtual environment's python.exe only starts the real one, which is the one to time.
        executable = sys._base_executable
    return subprocess.Popen(
        [executable, "-X", "utf8", *arguments],
        env=ONE_THREAD | NO_GPU | inherited | options.pop("env", {}),
        start_new_session=True,  # Ctrl-C is for the judge, which then ends its workers in order
        **options,
    )


def worker_program(module: str) -> list[str]:
    """Python's arguments for running one of the worker's modules."""
    return ["-I", "-S", str(START), library.folders()["numpy"], module]


def worker_settings(limits: Limits, libraries: tuple[str, ...]) -> bytes:
    """What that program waits for on its stdin, once it has loaded numpy."""
    folders = list(dict.fromkeys(library.folders(libraries).values())) if libraries else []
    return json.dumps([limits.memory_mb, libraries, folders]).encode()


def describe_exit(code: int) -> str | None:
    """What student code did to end a process with this code, or None if it cannot have."""
    if -code in OUTSIDE_SIGNALS:
        return None
    if code < 0:
        return CRASHED.format(f" ({signal.strsignal(-code)})")
    if code >= WINDOWS_FAULTS:
        return CRASHED.format(f" (Windows error {code:#x})")
    return EXITED.format(f" (exit code {code})")
