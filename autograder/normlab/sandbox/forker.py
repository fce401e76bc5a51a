"""The seccomp sandbox: workers are forked by worker/fork_server.py."""

import contextlib
import socket

from . import launch, library
from .clock import Clock, LinuxClock
from .limits import Limits


class Forker:
    """A Launcher."""

    def __init__(self) -> None:
        self._start_server()

    def configure(self, limits: Limits, libraries: tuple[str, ...]) -> None:
        self._limits, self._libraries = limits, libraries
        with contextlib.suppress(OSError):
            self._control.sendall(launch.worker_settings(limits, libraries))

    def start(self) -> tuple[socket.socket, Clock]:
        if self._server.poll() is not None:
            self.close()
            self._start_server()
            self.configure(self._limits, self._libraries)
        self._line, theirs = socket.socketpair()
        with theirs, contextlib.suppress(OSError):
            socket.send_fds(self._control, [b"+"], [theirs.fileno()])
        return self._line, LinuxClock(self._answer())

    def stop(self, idle: bool) -> None:
        self.cause_of_death()

    def cause_of_death(self) -> str | None:
        with self._line:
            with contextlib.suppress(OSError):
                self._control.sendall(b"-")
            return launch.describe_exit(self._answer())

    def module(self, name: str) -> library.Module | None:
        return library.find(name, self._libraries)

    def close(self) -> None:
        self._control.close()
        self._server.kill()
        self._server.wait()

    def _start_server(self) -> None:
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._server = launch.python(launch.worker_program("fork_server"), stdin=theirs)

    def _answer(self) -> int:
        """The server's next number. A server that has gone took its worker with it, by SIGKILL."""
        try:
            return int(self._control.recv(32))
        except (OSError, ValueError):
            self._server.wait()
            return -9
