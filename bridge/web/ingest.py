"""The routes that producers call."""

import time
from collections.abc import Callable, Iterable

from flask import Blueprint, Response, g, request

from bridge import metrics
from bridge.events.decode import decode, decode_array
from bridge.events.event import InvalidEvent
from bridge.intake.receiver import Caller, Receipt, as_refusal
from bridge.web.auth.access import Role, open_to
from bridge.web.problems import Refusal, json_response
from bridge.web.services import services

MAX_BATCH_EVENTS = 50_000

ingest = Blueprint("ingest", __name__)


# The Python client appends its own path to a URL that has one already. A redirect would lose the body.
@ingest.post("/api/v1/api/v1/lineage", strict_slashes=False)
@ingest.post("/api/v1/lineage", strict_slashes=False)
@open_to(Role.PRODUCER)
def single() -> Response:
    (receipt,) = _receive(lambda body: [decode(body)])
    if receipt.refusal:
        raise receipt.refusal
    # Always with a body: the Java client crashes on an answer that has none.
    return json_response({"status": "stored" if receipt.is_new else "duplicate"})


@ingest.post("/api/v1/api/v1/lineage/batch", strict_slashes=False)
@ingest.post("/api/v1/lineage/batch", strict_slashes=False)
@open_to(Role.PRODUCER)
def batch() -> Response:
    receipts = _receive(_as_batch)
    failed = [
        {"index": index, "reason": str(receipt.refusal), "retriable": False}
        for index, receipt in enumerate(receipts)
        if receipt.refusal
    ]
    summary = {
        "received": len(receipts),
        "successful": len(receipts) - len(failed),
        "failed": len(failed),
        "duplicates": sum(not receipt.is_new and not receipt.refusal for receipt in receipts),
    }
    return json_response(
        {"status": "partial_success" if failed else "success", "summary": summary, "failed_events": failed}
    )


@ingest.after_request
def measure(response: Response) -> Response:
    metrics.RECEIVE_SECONDS.labels(response.status_code).observe(time.monotonic() - g.began)
    return response


def _as_batch(body: bytes) -> Iterable[object]:
    if (array := decode_array(body)) is None:
        raise Refusal(400, "a batch is a JSON array of events. Send one event to /api/v1/lineage.", "body")
    number, documents = array
    if number > MAX_BATCH_EVENTS:
        raise Refusal(413, f"a batch holds at most {MAX_BATCH_EVENTS:,} events. Split it.", "body")
    return documents


def _receive(documents_of: Callable[[bytes], Iterable[object]]) -> list[Receipt]:
    bridge, environ = services(), request.environ
    caller = Caller(g.caller, f"{environ.get('REMOTE_ADDR', '')} {environ.get('HTTP_USER_AGENT', '')[:100]}".strip())
    size = None
    try:
        with bridge.bodies.read(request) as body:
            size = len(body)
            judged = bridge.receiver.judge(documents_of(body), caller, size)
    except (InvalidEvent, Refusal) as error:
        bridge.receiver.note_rejection(caller, as_refusal(error), size or request.content_length or 0)
        raise
    # Outside the block, so that the next body is parsed while this one is committed.
    return bridge.receiver.store(judged)
