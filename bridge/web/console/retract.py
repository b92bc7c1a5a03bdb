"""The console's pages for withdrawing links."""

from flask import Blueprint, redirect, render_template
from werkzeug.wrappers import Response

from bridge.errors import InvalidRequest, NotPossible
from bridge.operations import mending
from bridge.operations.mending import RetractAnswer, RetractRequest
from bridge.web.console.csrf import form_values
from bridge.web.endpoints import validated
from bridge.web.problems import Refusal, status_of
from bridge.web.services import actor, services

retract_pages = Blueprint("retract_pages", __name__)


@retract_pages.get("/retract")
def preview() -> tuple[str, int]:
    values, answer, problem = form_values(), None, None
    try:
        answer = _retract(values, dry_run=True) if values else None
    except (Refusal, InvalidRequest, NotPossible) as refusal:
        problem = refusal
    return render_template("retract.html", values=values, answer=answer, problem=problem), (
        status_of(problem) if problem else 200
    )


@retract_pages.post("/retract")
def start() -> Response:
    operation = _retract(form_values(), dry_run=False).operation
    assert operation is not None
    return redirect(f"/operations/{operation.id}", 303)


def _retract(values: dict[str, str], *, dry_run: bool) -> RetractAnswer:
    wanted = validated(RetractRequest, {**values, "stale": "stale" in values, "dry_run": dry_run})
    return mending.retract_links(services().database, services().settings, wanted, actor())
