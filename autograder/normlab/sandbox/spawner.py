"""No sandbox: Python starts afresh for each worker. It is for a student's own machine."""

import contextlib
import socket
import subprocess
import sys
import tempfile
import threading
from typing import IO, Any

from . import launch
from .clock import Clock, LinuxClock
from .limits import Limits


class Child:
    """A Python process, with a socket joined to its stdin and stdout.

    Windows can wait on a socket but not on a pipe, so two threads copy between the two.
    """

    def __init__(self, arguments: list[str], **options: Any) -> None:
        pipe = subprocess.PIPE
        self.process = launch.python(arguments, stdin=pipe, stdout=pipe, **options)
        self.line, theirs = socket.socketpair()
        if theirs.family in (socket.AF_INET, socket.AF_INET6):  # as on Windows
            for end in self.line, theirs:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        for source, sink in (
            (theirs.makefile("rb"), self.process.stdin),
            (self.process.stdout, theirs.makefile("wb")),
        ):
            threading.Thread(target=_copy, args=(source, sink, theirs), daemon=True).start()

    def end(self, patience: float = 0) -> int | None:
        """Return its exit code if it ends by itself within these seconds. If not, kill it."""
        with self.line:
            try:
                return self.process.wait(patience)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()
                return None


class Spawner:
    """A Launcher."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="normlab-", ignore_cleanup_errors=True)
        self._spare: Child | None = self._spawn()  # it warms up while numpy loads in the judge

    def configure(self, limits: Limits, libraries: tuple[str, ...]) -> None:
        self._settings = launch.worker_settings(limits, libraries)
        if self._spare:
            self._send_settings(self._spare)

    def start(self) -> tuple[socket.socket, Clock]:
        if self._spare:
            self._child, self._spare = self._spare, None
        else:
            self._child = self._spawn()
            self._send_settings(self._child)
        if sys.platform == "linux":
            return self._child.line, LinuxClock(self._child.process.pid)
        return self._child.line, Clock()

    def stop(self, idle: bool) -> None:
        self._child.end()

    def cause_of_death(self) -> str | None:
        code = self._child.end(patience=1)
        return "closed its line to the grader." if code is None else launch.describe_exit(code)

    def module(self, name: str) -> None:
        """These workers import for themselves."""

    def close(self) -> None:
        if self._spare:
            self._spare.end()
        self._folder.cleanup()

    def _spawn(self) -> Child:
        folder = tempfile.mkdtemp(dir=self._folder.name)
        homes = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), folder)
        return Child(launch.worker_program("process"), cwd=folder, env=homes)

    def _send_settings(self, child: Child) -> None:
        with contextlib.suppress(OSError):  # A child that has ended is noticed when it is started.
            child.line.sendall(self._settings)


def _copy(source: Any, sink: IO[bytes], line: socket.socket) -> None:
    with contextlib.suppress(OSError), line, source, sink:
        while data := source.read1():
            sink.write(data)
            sink.flush()
        line.shutdown(socket.SHUT_RDWR)
