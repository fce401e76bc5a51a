"""Setting up a worker's process. As a program, it is one unconfined worker on stdin and stdout."""

import os
import sys
from pathlib import Path

from . import wire
from .serve import receive, serve


def limit_memory(megabytes: int) -> None:
    """Allow this much on top of what the process has now. Only Linux enforces such a limit."""
    if sys.platform == "linux":
        import resource

        pages = int(Path("/proc/self/statm").read_text().split()[0])
        allowed = pages * resource.getpagesize() + (megabytes << 20)
        ceiling = resource.getrlimit(resource.RLIMIT_AS)[1]
        if ceiling != resource.RLIM_INFINITY:
            allowed = min(allowed, ceiling)
        resource.setrlimit(resource.RLIMIT_AS, (allowed, allowed))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def silence() -> None:
    """Redirect stdin, stdout and stderr to the null device."""
    null = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(null, stream)
    os.close(null)


def line(incoming: int, outgoing: int) -> wire.Exchange:
    """The line to the judge, over two descriptors. The process ends when the judge hangs up."""
    reader, writer = (
        open(incoming, "rb", closefd=False),  # noqa: SIM115
        open(outgoing, "wb", closefd=False),  # noqa: SIM115
    )

    def exchange(message: bytes) -> object:
        writer.write(message)
        writer.flush()
        if not reader.peek(1):
            os._exit(0)
        return receive(reader.read)

    return exchange


def main(memory_mb: int, libraries: list[str]) -> None:
    exchange = line(os.dup(0), os.dup(1))
    limit_memory(memory_mb)
    silence()
    serve(exchange, libraries)
