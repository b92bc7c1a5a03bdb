"""Every refusal as JSON that names the cause, the field and the remedy."""

import time

import orjson
import structlog
from flask import Flask, Response, request
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from bridge.errors import BridgeError, InvalidRequest, NoSuchThing, NotPossible
from bridge.events.event import InvalidEvent
from bridge.store.database import StoreUnavailable

log = structlog.get_logger(__name__)

HINTS = {
    404: "No such route. Events go to POST /api/v1/lineage, so give producers the bridge's address with no path.",
    405: "This route does not take that method. See the Allow header.",
}
STATUSES = {InvalidRequest: 400, NoSuchThing: 404, NotPossible: 409}
OWN_FAULT = "The bridge hit a fault of its own. Its log has the details."

_logged_at = float("-inf")


class Refusal(BridgeError):
    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(message, field=field)
        self.status = status


def invalid(error: ValidationError, known: list[str]) -> Refusal:
    first = error.errors(include_input=False, include_url=False)[0]
    message = first["msg"].removeprefix("Value error, ").rstrip(".") + "."
    if first["type"] == "extra_forbidden":
        message = f"no such field. There are: {', '.join(known)}."
    field = ".".join(str(step) for step in first["loc"] if isinstance(step, str))[:100] or "body"
    return Refusal(400, message, field.encode(errors="replace").decode())


def status_of(error: BridgeError) -> int:
    if isinstance(error, Refusal):
        return error.status
    return next(status for kind, status in STATUSES.items() if isinstance(error, kind))


def json_response(document: object, status: int = 200) -> Response:
    return Response(orjson.dumps(document), status, content_type="application/json")


def problem(status: int, message: str, field: str | None = None) -> Response:
    response = json_response({"error": message, "field": field}, status)
    if status == 503:
        # Longer, and the Java client would give up; the Python client would hold up its job.
        response.headers["Retry-After"] = "1"
    elif status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def unavailable(error: BaseException) -> str:
    """The text of the 503 for an event that could not be stored. The log hears of it now and then."""
    global _logged_at
    if time.monotonic() - _logged_at > 10:
        _logged_at = time.monotonic()
        if isinstance(error, StoreUnavailable):
            log.error("answering 503", error=str(error))
        else:
            log.error("a commit raised", exc_info=error)
    return f"{str(error).rstrip('.')}. Try again." if isinstance(error, StoreUnavailable) else OWN_FAULT


def install_handlers(app: Flask) -> None:
    @app.errorhandler(Refusal)
    def refused(error: Refusal) -> Response:
        return problem(error.status, str(error), error.field)

    @app.errorhandler(InvalidRequest)
    @app.errorhandler(NoSuchThing)
    @app.errorhandler(NotPossible)
    def cannot_be_done(error: BridgeError) -> Response:
        return problem(status_of(error), str(error), error.field)

    @app.errorhandler(InvalidEvent)
    def not_an_event(error: InvalidEvent) -> Response:
        return problem(400, str(error), error.field)

    @app.errorhandler(StoreUnavailable)
    def cannot_store(error: StoreUnavailable) -> Response:
        return problem(503, unavailable(error))

    @app.errorhandler(HTTPException)
    def http_error(error: HTTPException) -> Response:
        response = problem(error.code or 500, HINTS.get(error.code or 500, error.name))
        response.headers.extend(header for header in error.get_headers() if header[0] == "Allow")
        return response

    @app.errorhandler(Exception)
    def unexpected(error: Exception) -> Response:
        log.error("a request raised", route=str(request.url_rule), exc_info=error)
        # 503 is the one status that every producer retries, and after a 500 some drop the event.
        status = 503 if request.blueprint == "ingest" else 500
        return problem(status, OWN_FAULT)
