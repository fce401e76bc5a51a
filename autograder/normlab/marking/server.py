"""Run the marking pages on this computer, and keep the folder's files up to date meanwhile."""

import logging
import multiprocessing
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path

from ..classroom import publish
from ..errors import UserError
from ..reports.text import printable
from .site import NO_PROXY, Proxy

LOOPBACK = "127.0.0.1"
# Always the same where it is free, so that open tabs and tunnels outlive a restart.
USUAL_PORT = 8231
REFRESH_SECONDS = 5
MAX_REQUEST_BYTES = 1 << 20


def serve(out: Path, port: int | None, open_browser: bool, public_url: str | None = None) -> None:
    """Serve until Ctrl-C."""
    # Imported here, since the process that writes the files loads this module too.
    from waitress.server import create_server

    from .access import Keys
    from .app import create_app

    proxy = NO_PROXY if public_url is None else Proxy.at(public_url)
    if proxy.origin and port is None:
        port = USUAL_PORT  # The proxy would not find another.
    with _listen(port) as listener:
        with publish.settled(out):
            pass
        keys = Keys()
        app = create_app(out, keys, proxy)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(app, sockets=[listener], max_request_body_size=MAX_REQUEST_BYTES)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token="
        with _files_kept_current(out, lambda why: app.config.update(STALE_FILES=why)):
            print(f"Marking {out} at\n\n  {address}{keys.token}\n")
            if proxy.origin:
                print(f"or through the proxy at\n\n  {app.config['SITE'].link(keys.token)}\n")
            print("Keep that to yourself. The Markers page makes a link for each assistant.")
            print("Each mark is saved as it is made. Stop with Ctrl-C.", flush=True)
            if open_browser:
                # A browser in the terminal does not return until it is closed.
                link = address + keys.ticket()
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
            server.run()
    print(f"\nStopped. Every mark is in {out}.")


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return socket.create_server((LOOPBACK, 0))
        raise UserError(f"cannot use port {port} ({error}). Choose another --port.") from None


@contextmanager
def _files_kept_current(out: Path, report: Callable[[str], None]) -> Iterator[None]:
    """Rewriting a large class's reports takes seconds, so another process does it.

    After each round, `report` is given why the files are out of date, or else "".
    """
    processes = multiprocessing.get_context("spawn")
    stop, server_is_running = processes.Pipe(duplex=False)
    outcomes, writers_end = processes.Pipe(duplex=False)
    writer = processes.Process(target=_refresh_until, args=[stop, writers_end, out])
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


def _refresh_until(stop: Connection, outcomes: Connection, out: Path) -> None:
    """`stop` can be read once the server has ended, even by a kill. One last round follows."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    last_round = False
    said: list[str] = []
    while not last_round:
        last_round = bool(wait([stop], REFRESH_SECONDS))
        try:
            lines, trouble = publish.refresh(out), ""
        except (UserError, OSError) as error:
            trouble = str(error)
            lines = [f"The marks are saved, but the files in {out} are out of date: {trouble}"]
        with suppress(OSError):  # The server may have been killed.
            outcomes.send(trouble)
        if lines and (lines != said or last_round):
            print(printable("\n".join(lines)), flush=True)
        said = lines
