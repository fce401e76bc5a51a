"""A warm process that forks one confined worker at a time. It never sees a submission or a seed.

The judge sends it a socket to have a worker serve there, and one bare byte to have that worker
ended. When the judge goes away, for whatever reason, the server and its worker go too.
"""

import contextlib
import gc
import importlib
import os
import signal
import socket
from collections.abc import Callable

from . import imports, process, scratch
from .seccomp import Filter
from .serve import serve, warm_up

LINE = 3  # the descriptor of a worker's line to the judge
NOBODY = 65534

# Loading a module that is written in C needs the file system, so it has to happen here. Each
# Python and numpy has most of these. Left out are windows, databases, TLS and Python's own tests.
C_MODULES = """
    array binascii cmath fcntl grp mmap numpy.fft numpy.linalg.lapack_lite pyexpat resource select
    termios unicodedata zlib _bz2 _csv _decimal _heapq _lsprof _lzma _multiprocessing
    _posixsubprocess _queue _statistics
""".split()  # noqa: SIM905


def main(memory_mb: int, libraries: list[str]) -> None:
    # LINE is kept occupied, so that no other descriptor gets its number.
    control = socket.socket(fileno=os.dup2(0, LINE + 1))
    os.dup2(0, LINE)
    for name in C_MODULES:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    warm_up()
    confinement = Filter()
    exchange = process.line(LINE, LINE)
    process.limit_memory(memory_mb)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _leave_root()
    scratch.install()
    imports.install(exchange)
    gc.freeze()  # so that a worker's collector leaves the shared pages alone

    with contextlib.suppress(ConnectionError):  # the judge has gone
        while lines := socket.recv_fds(control, 1, 1)[1]:
            _run_worker(control, lines[0], confinement, lambda: serve(exchange, libraries))
    os._exit(0)


def _run_worker(
    control: socket.socket, line: int, confinement: Filter, work: Callable[[], None]
) -> None:
    """See one worker through its life, telling the judge its pid and then its exit code."""
    pid = os.fork()
    if pid == 0:
        try:
            os.dup2(line, LINE)
            os.closerange(LINE + 1, line + 1)
            process.silence()
            confinement.apply()
            work()
        finally:
            os._exit(1)
    os.close(line)
    control.sendall(b"%d" % pid)
    control.recv(1)
    os.kill(pid, signal.SIGKILL)
    control.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _leave_root() -> None:
    """The filter holds root too. This only leaves less to gain from a bug in the kernel."""
    with contextlib.suppress(OSError):  # not root, or in a container with one user
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
