"""Who may use the marking pages: whoever has a token, from a page that this server sent."""

import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, abort, g, redirect, request
from werkzeug.wrappers import Response

from . import links, web
from .site import SiteAddress

# Any port will do, since a tunnel may use another. Any other host name could belong to a stranger
# who has pointed it at this computer.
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
NO_TOKEN = "Open your own link, or the address that `normlab mark` printed, with its token."
OLD_TOKEN = (
    "Your link has been withdrawn or is incomplete: ask for a new one, and open it in a new tab. "
    "If you run `normlab mark`, open the address that it printed, which is new at each start."
)


@dataclass
class Keys:
    """The token of whoever runs the server, which lasts as long as it runs."""

    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    _tickets: set[str] = field(default_factory=set)

    def ticket(self) -> str:
        """A token that works once, for the browser's command line, which other users can read."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return ticket

    def is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), self.token.encode())

    def admit(self, given: str) -> bool:
        """Whether this is the token or a ticket. A ticket is used up."""
        if given in self._tickets:
            self._tickets.discard(given)
            return True
        return self.is_token(given)


def mount(app: Flask, site: SiteAddress) -> None:
    """Put the pages under the site's root. A proxy may pass on its own path, or strip it."""
    unmounted = app.wsgi_app
    roots = {site.root: site.root, site.random_path: site.root, site.proxy.path: site.proxy.path}

    def mounted(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        environ["SCRIPT_NAME"] = site.proxy.path
        for prefix, root in roots.items():
            start = f"{path}/"[: len(prefix) + 1]
            if secrets.compare_digest(start.encode(), f"{prefix}/".encode()):
                environ |= {"SCRIPT_NAME": root, "PATH_INFO": path[len(prefix) :]}
                break
        return unmounted(environ, start_response)

    app.wsgi_app = mounted  # type: ignore[method-assign]


def require_own_origin() -> None:
    """Refuse other hosts and origins. No X-Forwarded header is read."""
    proxy = web.site().proxy
    origins = [proxy.origin] if proxy.origin else []
    if _host() in HOSTS:
        origins.append(request.host_url.rstrip("/"))
    elif not origins or _host() != proxy.host:
        abort(403, "These pages answer only at 127.0.0.1, localhost and their `--public-url`.")
    # A browser names the origin of every request that can change something.
    if (request.origin or request.method != "GET") and request.origin not in origins:
        abort(403, "This request did not come from the marking pages.")


def add_headers(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    if response.location:  # Flask's own redirects name the address that the proxy called.
        response.location = urlsplit(response.location)._replace(scheme="", netloc="").geturl()
    return response


def sign_in(keys: Keys) -> Response | None:
    """Trade a token for a cookie, or else require that cookie. Sets `g.link_name` for a link."""
    site = web.site()
    if request.endpoint == "enter":
        if request.method != "POST":
            return Response(web.render("enter.html"), mimetype="text/html")
        token = request.form.get("token", "")
        _link_name(keys, token)
    elif _host() in HOSTS and keys.admit(request.args.get("token", "")):
        token = keys.token
    else:
        token = request.cookies.get(COOKIE, "") if request.script_root == site.root else ""
        name = _link_name(keys, token)
        # A tab may hold what another marker typed, before this link was opened in the browser.
        if name and web.marker_name(request.form.get("marker", name)) != name:
            abort(401, f"This browser is now signed in as {name}. Open your own link in a new tab.")
        g.link_name = name
        return None
    response = redirect(f"{site.root}/")
    set_cookie(response, COOKIE, token, site.root)
    return response


def set_cookie(
    response: Response, name: str, value: str, path: str, age: int | None = None
) -> None:
    secure = request.origin == web.site().proxy.origin
    response.set_cookie(name, value, age, path=path, secure=secure, httponly=True, samesite="Lax")


def _link_name(keys: Keys, token: str) -> str | None:
    """The name on this token's link, or None for the server's own token. Refuses any other."""
    if keys.is_token(token):
        return None
    if not token:
        abort(401, NO_TOKEN)
    return links.holder(token) or abort(401, OLD_TOKEN)


def _host() -> str:
    return re.sub(r":\d+$", "", request.host.lower())
