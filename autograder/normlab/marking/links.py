"""Each marker's own link. The record has the marker's name, and only a hash of the token."""

import hashlib
import secrets

from flask import Blueprint, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from ..errors import UserError
from . import web

views = Blueprint("links", __name__, url_prefix="/markers")


def holder(token: str) -> str | None:
    """The name that this token was made for, unless it has been withdrawn."""
    return _names().get(_hash(token))


def _names() -> dict[str, str]:
    """The markers' names, by the hash of their token."""
    return dict(web.record().setting("marker_links", {}))


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


@views.before_request
def require_owner() -> None:
    if g.link_name:
        abort(403, "Only whoever runs `normlab mark` can make or withdraw links.")


@views.get("")
def show(**made: str) -> ResponseReturnValue:
    names = sorted(_names().values(), key=str.casefold)
    return web.render("links.html", names=names, made=made)


@views.post("")
def make() -> ResponseReturnValue:
    record, token = web.record(), secrets.token_urlsafe(24)
    if not (name := web.marker_name(request.form["name"])):
        raise UserError("A link needs its marker's name.")
    with record.writing():
        names = _names()
        if name.casefold() in map(str.casefold, names.values()):
            raise UserError(f"{name} has a link already. To replace it, withdraw it first.")
        record.remember(marker_links=names | {_hash(token): name})
    return show(name=name, link=web.site().link(token, request.host_url.rstrip("/")))


@views.post("/withdraw")
def withdraw() -> ResponseReturnValue:
    record, withdrawn = web.record(), request.form["name"]
    with record.writing():
        kept = {key: name for key, name in _names().items() if name != withdrawn}
        record.remember(marker_links=kept)
    return redirect(url_for("links.show"))
