"""The console's guided way through a change of rules: preview, reload, replay, retract."""

import time

from flask import Blueprint, redirect, render_template
from pydantic import BaseModel, Field
from werkzeug.wrappers import Response

from bridge.errors import InvalidRequest, NotPossible
from bridge.health.config import read_config_status
from bridge.operations import records, replay
from bridge.operations.reload import action as reload
from bridge.operations.stored_events import DEFAULT_STATES, BulkRequest
from bridge.store.operations import Action
from bridge.web.console.csrf import form_values
from bridge.web.endpoints import validated
from bridge.web.services import actor, services

mend_pages = Blueprint("mend_pages", __name__)


class Replaying(BaseModel, extra="forbid"):
    operation: int | None = Field(None, ge=1, le=2**53)


@mend_pages.get("/mend")
def preview() -> tuple[str, int]:
    try:
        answer = reload.preview(services().database, services().settings)
    except InvalidRequest as problem:
        return render_template("mend.html", step=1, problem=problem, has_no_file=False), 400
    except NotPossible as problem:
        return render_template("mend.html", step=1, problem=problem, has_no_file=True), 200
    return render_template("mend.html", step=1, problem=None, answer=answer), 200


@mend_pages.post("/mend/reload")
def start_reload() -> Response:
    reload.start(services().database, services().settings, form_values().get("preview", ""), actor(), time.time())
    services().follower.catch_up()
    return redirect("/mend/replay", 303)


@mend_pages.get("/mend/replay")
def show_replay() -> str:
    database = services().database
    if operation_id := validated(Replaying, form_values()).operation:
        return render_template("mend.html", step=3, operation=records.show_operation(database, operation_id))
    with database.read() as connection:
        config = read_config_status(database, connection)
    is_ready = config.in_force is not None or not config.replicas
    shown = replay.preview(database, services().settings, _everything(), time.time()) if is_ready else None
    return render_template("mend.html", step=2, config=config, events=shown)


@mend_pages.post("/mend/replay")
def start_replay() -> Response:
    operation = replay.start(
        services().database, services().settings, _everything(**form_values()), actor(), time.time()
    ).operation
    assert operation is not None
    return redirect(f"/mend/replay?operation={operation.id}", 303)


def _everything(**values: str) -> BulkRequest:
    return validated(BulkRequest, values | {"state": ",".join(DEFAULT_STATES[Action.REPLAY])})
