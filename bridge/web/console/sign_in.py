"""Signing in to the console with the admin's or a viewer's token, and out again."""

import re

import structlog
from flask import Blueprint, redirect, render_template, request
from werkzeug import Response

from bridge.web.auth import sessions
from bridge.web.auth.access import Role, open_to
from bridge.web.services import services

log = structlog.get_logger(__name__)

# Browsers read //host and /\host as another site, and skip tabs and line ends on the way.
OWN_PATH = re.compile(r"/(?![/\\])[^\x00-\x20\x7f]*")

sign_in_pages = Blueprint("sign_in_pages", __name__)


@sign_in_pages.get("/sign-in")
@open_to(Role.ANYONE)
def show_form() -> Response | str:
    return _form(is_wrong=False) if services().access.guards_the_rest else redirect("/", 303)


@sign_in_pages.post("/sign-in")
@open_to(Role.ANYONE)
def sign_in() -> Response | tuple[str, int]:
    access, token = services().access, request.form.get("token", "").strip()
    session = access.begin_session(token)
    if session is None:
        log.warning("a sign-in was refused", address=request.remote_addr)
        return _form(is_wrong=True), 429 if access.is_guessing(request, token) else 403
    response = redirect(_wanted_page(), 303)
    sessions.write_cookie(request, response, sessions.COOKIE, session)
    return response


@sign_in_pages.post("/sign-out")
@open_to(Role.ANYONE)
def sign_out() -> Response:
    response = redirect("/sign-in", 303)
    sessions.write_cookie(request, response, sessions.COOKIE, "")
    return response


def _form(*, is_wrong: bool) -> str:
    has_tokens = services().access.has_tokens
    return render_template("sign_in.html", is_wrong=is_wrong, has_tokens=has_tokens, wanted=_wanted_page())


def _wanted_page() -> str:
    path = request.values.get("next", "")
    return path if OWN_PATH.fullmatch(path) else "/"
