"""Keep a folder's files up to date while it is being marked.

Rewriting a large class's reports takes seconds, so another process does it.
"""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path

from ..classroom import publish
from ..errors import UserError
from ..reports.text import printable

SECONDS = 5.0  # between rounds


@contextmanager
def files_kept_current(out: Path, report: Callable[[str], None]) -> Iterator[None]:
    """After each round, `report` is given why the files are out of date, or else ""."""
    processes = multiprocessing.get_context("spawn")
    stop, server_is_running = processes.Pipe(duplex=False)
    outcomes, writers_end = processes.Pipe(duplex=False)
    writer = processes.Process(target=_refresh_until, args=[stop, writers_end, out, SECONDS])
    writer.start()
    writers_end.close()

    def listen() -> None:
        with outcomes, suppress(EOFError):
            while True:
                report(outcomes.recv())
        report("The process that writes them has ended. Start `normlab mark` again.")

    threading.Thread(target=listen, daemon=True).start()
    try:
        yield
    finally:
        server_is_running.close()
        writer.join()


def _refresh_until(stop: Connection, outcomes: Connection, out: Path, seconds: float) -> None:
    """`stop` becomes readable when the server ends, even by a kill. One last round follows."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    last_round = False
    printed: list[str] = []
    while not last_round:
        last_round = bool(wait([stop], seconds))
        try:
            lines, problem = publish.refresh(out), ""
        except (UserError, OSError) as error:
            problem = str(error)
            lines = [f"The marks are saved, but the files in {out} are out of date: {problem}"]
        with suppress(OSError):  # The server may have been killed.
            outcomes.send(problem)
        if lines and (lines != printed or last_round):
            print(printable("\n".join(lines)), flush=True)
        printed = lines
