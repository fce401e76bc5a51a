"""Who may use the marking pages: whoever has the token, from a page that this server sent."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from flask import Flask, abort, redirect, request
from werkzeug.wrappers import Response

# Any port will do, since a tunnel may use another. Another name may be a stranger's, pointed here.
HOSTS = ("127.0.0.1", "localhost")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
COOKIE = "normlab-token"
PUBLIC = ("static", "app.stylesheet")  # The page that asks for the token uses these too.
NO_TOKEN = "Open the address that `normlab mark` printed, with its token. It is new at each start."


@dataclass
class Keys:
    """The token lasts as long as the server runs."""

    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    _tickets: set[str] = field(default_factory=set)

    def ticket(self) -> str:
        """A token for one use. Other users of this computer can read a browser's command line."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return ticket

    def is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), self.token.encode())

    def admit(self, given: str) -> bool:
        if given in self._tickets:
            self._tickets.discard(given)
            return True
        return self.is_token(given)


def guard(app: Flask, keys: Keys, root: str) -> None:
    """The address's token is traded for a cookie, which every request then needs.

    A browser sends a host's cookies to all its ports, but only for addresses under their path.
    So the pages and the cookie lie under `root`, a path that no other server can guess.
    """
    unmounted = app.wsgi_app

    def mounted(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        head, rest = environ["PATH_INFO"][: len(root)], environ["PATH_INFO"][len(root) :]
        if secrets.compare_digest(head.encode(), root.encode()):
            environ |= {"SCRIPT_NAME": root, "PATH_INFO": rest}
        return unmounted(environ, start_response)

    app.wsgi_app = mounted  # type: ignore[method-assign]

    @app.before_request
    def check() -> Response | None:
        if request.host.partition(":")[0] not in HOSTS:
            abort(403, "These pages answer only at 127.0.0.1 and localhost.")
        # A browser names the origin of every request that can change something.
        if (request.origin or request.method != "GET") and f"{request.origin}/" != request.host_url:
            abort(403, "This request did not come from the marking pages.")
        if keys.admit(request.args.get("token", "")):
            response = redirect(f"{root}/")
            response.set_cookie(COOKIE, keys.token, path=root, httponly=True, samesite="Lax")
            return response
        admitted = request.script_root and keys.is_token(request.cookies.get(COOKIE, ""))
        if not admitted and request.endpoint not in PUBLIC:
            abort(401, NO_TOKEN)
        return None

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response
