"""Serve the marking pages on this computer."""

import logging
import socket
import threading
import webbrowser
from pathlib import Path

from waitress.server import create_server

from ..classroom import publish
from ..errors import UserError
from .access import Keys
from .app import create_app
from .refresh import files_kept_current
from .site import NO_PROXY, Proxy

LOOPBACK = "127.0.0.1"
# Used whenever it is free, so that open tabs and tunnels outlive a restart.
USUAL_PORT = 8231
MAX_REQUEST_BYTES = 1 << 20


def serve(out: Path, port: int | None, open_browser: bool, public_url: str | None = None) -> None:
    """Serve until Ctrl-C."""
    proxy = NO_PROXY if public_url is None else Proxy.at(public_url)
    if proxy.origin and port is None:
        port = USUAL_PORT  # The proxy would not find another port.
    with _listen(port) as listener:
        with publish.settled(out):
            pass  # Opening it so takes in manual.csv, and refuses an unfinished folder.
        keys = Keys()
        app = create_app(out, keys, proxy)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(app, sockets=[listener], max_request_body_size=MAX_REQUEST_BYTES)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token="
        with files_kept_current(out, lambda why: app.config.update(STALE_FILES=why)):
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
