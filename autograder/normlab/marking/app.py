"""The Flask application: its views, the marker's name, and what becomes of an error."""

import secrets
from functools import partial
from pathlib import Path

from flask import Blueprint, Flask, abort, g, jsonify, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from ..classroom.answers_page import picture_type
from ..errors import UserError
from ..record import rubric
from ..record.opening import opened
from ..record.store import database
from ..reports.pages import TEMPLATES
from . import access, answers, kit_notes, links, overview, rubrics, students, web
from .site import NO_PROXY, Proxy, SiteAddress

A_YEAR = 365 * 24 * 3600
# An SVG picture that is opened in a tab of its own is a document, and could hold a script.
PICTURE_HEADERS = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
    "Cache-Control": "private, max-age=3600",
}

views = Blueprint("app", __name__)


def create_app(out: Path, keys: access.Keys, proxy: Proxy = NO_PROXY) -> Flask:
    with opened(out) as record:
        course = record.course
        for question, worth in course.questions.items():
            rubric.seed(record, question, kit_notes.starting_rubric(course.kit, question, worth))
        cache = overview.ClassCache(record)
        # The folder keeps its random path, so that open tabs outlive a restart.
        site = SiteAddress(proxy, record.setting("pages_root") or f"/{secrets.token_hex(12)}")
        record.remember(pages_root=site.random_path)
        record.touch()  # The stored class list may come from another version of normlab.
    app = Flask(__name__)
    app.config.update(FOLDER=out, SITE=site, CACHE=cache, VISITS=answers.Visits(), STALE_FILES="")
    access.mount(app, site)
    app.before_request(access.require_own_origin)
    app.before_request(partial(_require_marker, keys))
    app.after_request(access.add_headers)
    app.teardown_request(web.close_record)
    for module in overview, answers, rubrics, students, links:
        app.register_blueprint(module.views)
    app.register_blueprint(views)
    app.add_url_rule("/enter", "enter", methods=["GET", "POST"])  # `sign_in` answers it.
    return app


def _require_marker(keys: access.Keys) -> ResponseReturnValue | None:
    """Let a request through only with a token and a marker's name."""
    if request.endpoint in access.PUBLIC:
        return None
    try:
        if signed_in := access.sign_in(keys):
            return signed_in
        g.course = web.record().course
    except UserError as error:  # It is no fault of the request, so the browser tries again.
        abort(503, str(error))
    if web.marker() or request.endpoint == "app.marker":
        return None
    if request.method != "GET":
        abort(401, "Give your name first, in another tab.")
    return redirect(url_for("app.marker"))


@views.route("/marker", methods=["GET", "POST"])
def marker() -> ResponseReturnValue:
    if g.link_name:
        abort(403, f"Your link is for {g.link_name}, and marks under no other name.")
    if not (name := web.marker_name(request.form.get("name", ""))):
        return web.render("marker.html")
    response = redirect(url_for("overview.queue"))
    access.set_cookie(response, web.MARKER_COOKIE, name, web.site().proxy.path or "/", A_YEAR)
    return response


@views.get("/style.css")
def stylesheet() -> ResponseReturnValue:
    return send_file(TEMPLATES / "style.css")


@views.get("/pictures/<name>")
def picture(name: str) -> ResponseReturnValue:
    kind = picture_type(name)
    return web.record().picture(name) or abort(404), PICTURE_HEADERS | {"Content-Type": kind}


@views.app_errorhandler(HTTPException)
def refused(error: HTTPException) -> ResponseReturnValue:
    return _error(error.description or error.name, error.code or 500)


@views.app_errorhandler(UserError)
def not_saved(error: UserError) -> ResponseReturnValue:
    return _error(str(error), 409 if isinstance(error, rubric.Conflict) else 400)


@views.app_errorhandler(OSError)
@views.app_errorhandler(database.Error)
def out_of_reach(error: Exception) -> ResponseReturnValue:
    """Such as when the disk is full. The browser keeps a mark, and tries again."""
    return _error(f"The class record is out of reach ({error}). Is the disk full?", 503)


def _error(message: str, status: int) -> ResponseReturnValue:
    if request.accept_mimetypes.best == "application/json":
        return jsonify(error=message), status
    return web.render("error.html", message=message), status
