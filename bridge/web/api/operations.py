"""The operations API. Each view calls one function; its docstring is its summary in the OpenAPI document."""

import time

from flask import Blueprint, Response

from bridge.graph.formats.export import joined
from bridge.health import events
from bridge.health.events import EventDetail, EventPage, EventQuery, FailureQuery, Failures
from bridge.health.losses import Losses, list_losses
from bridge.health.replica import OutageStatus, replica_status
from bridge.health.status import Status
from bridge.operations import discard, mend, records, reload, replay, retract, verify
from bridge.operations.dismiss import DismissRequest, dismiss
from bridge.operations.erase import action as erase
from bridge.operations.erase.action import EraseAnswer, EraseRequest
from bridge.operations.mend import MendAnswer, MendRequest, ReloadPreview
from bridge.operations.pause import set_paused
from bridge.operations.records import BulkAnswer, Operation, OperationPage, OperationQuery
from bridge.operations.reload import ReloadRequest
from bridge.operations.retract import RetractAnswer, RetractRequest
from bridge.operations.stored_events import BulkRequest, EventsAnswer
from bridge.operations.verify import VerifyRequest
from bridge.store.queue.filters import EventFilter
from bridge.store.schema import EventState
from bridge.web.auth.access import Role, open_to
from bridge.web.auth.viewers import for_caller
from bridge.web.endpoints import answers_with, typed
from bridge.web.services import actor, may_operate, services

api = Blueprint("api", __name__, url_prefix="/api/v1")
ID = f"int(max={2**53})"


@api.get("/status")
@open_to(Role.VIEWER)
@typed
def status() -> Status | OutageStatus:
    """The health of the whole deployment, with exact counts.

    While the database is away, a replica with a spool gives only `state`, `problems`, `spool`, `mode` and `version`.
    """
    return for_caller(replica_status(services().database, services().settings, services().spooling, time.time()))


@api.get("/events")
@open_to(Role.VIEWER)
@typed
def list_events(query: EventQuery) -> EventPage:
    """Stored events, the newest first."""
    return events.list_events(services().database, query)


@api.get("/events/export")
@answers_with("application/x-ndjson")
@typed
def export_events(query: EventFilter) -> Response:
    """The scrubbed payloads as JSON Lines, the oldest first."""
    name = f"event-{query.id[0]}.json" if query.id and len(query.id) == 1 else "events.jsonl"
    lines = events.export_events(services().database, query)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(joined(lines), content_type="application/x-ndjson", headers=headers)


@api.get(f"/events/<{ID}:event_id>")
@open_to(Role.VIEWER)
@typed
def show_event(event_id: int) -> EventDetail:
    """One event, with its payload and its run's attempts, notes and writes."""
    return events.show_event(services().database, event_id, with_payload=may_operate())


@api.get("/failures")
@open_to(Role.VIEWER)
@typed
def list_failures(query: FailureQuery) -> Failures:
    """Failed or rejected events, grouped by cause."""
    return events.group_failures(services().database, EventState(query.state))


@api.get("/losses")
@open_to(Role.VIEWER)
@typed
def show_losses() -> Losses:
    """The events that were refused on receipt in the last day, and have not got in since."""
    return list_losses(services().database, time.time())


@api.post("/losses/dismiss")
@typed
def dismiss_losses(body: DismissRequest) -> Operation:
    """Accept losses, so that they leave the status."""
    return dismiss(services().database, body, actor(), time.time())


@api.post("/replay")
@typed
def replay_events(body: BulkRequest) -> EventsAnswer:
    """Translate events again under today's rules, and send what Dataplex lacks."""
    if body.dry_run:
        return replay.preview(services().database, services().settings, body, time.time())
    return replay.start(services().database, services().settings, body, actor(), time.time())


@api.post("/discard")
@typed
def discard_events(body: BulkRequest) -> EventsAnswer:
    """Delete events from the bridge. Pending ones go only if `state` names them."""
    if body.dry_run:
        return discard.preview(services().database, services().settings, body, time.time())
    return discard.start(services().database, services().settings, body, actor(), time.time())


@api.post("/retract")
@typed
def retract_links(body: RetractRequest) -> RetractAnswer:
    """Withdraw links from Dataplex and from the ledger: for good, or with `stale` until the rules draw them again."""
    if body.dry_run:
        return retract.preview(services().database, services().settings, body, time.time())
    return retract.start(services().database, services().settings, body, actor(), time.time())


@api.post("/erase")
@typed
def erase_subject(body: EraseRequest) -> EraseAnswer:
    """Delete a dataset or a job from the bridge and from Dataplex, with every stored event that names it."""
    if body.dry_run:
        return erase.preview(services().database, services().settings, body, time.time())
    return erase.start(services().database, services().settings, body, actor(), time.time())


@api.post("/verify")
@typed
def verify_runs(body: VerifyRequest) -> BulkAnswer:
    """Read delivered runs back from Dataplex. The operation's result says what is missing."""
    if body.dry_run:
        return verify.preview(services().database, services().settings, body, time.time())
    return verify.start(services().database, services().settings, body, actor(), time.time())


@api.post("/config/reload")
@typed
def reload_config(body: ReloadRequest) -> ReloadPreview:
    """Read the settings file again, and have every replica follow its rules and routes."""
    if body.dry_run:
        return mend.preview_reload(services().database, services().settings, time.time())
    answer = reload.start(services().database, services().settings, body.preview, actor(), time.time())
    services().follower.refresh()
    return ReloadPreview(**dict(answer))


@api.post("/mend")
@typed
def mend_lineage(body: MendRequest) -> MendAnswer:
    """Put the file's rules and routes in force, draw the links that they give, and withdraw those that they do not."""
    if body.dry_run:
        return mend.preview(services().database, services().settings, body, time.time())
    answer = mend.start(services().database, services().settings, body, actor(), time.time())
    services().follower.refresh()
    return answer


@api.get("/operations")
@open_to(Role.VIEWER)
@typed
def list_operations(query: OperationQuery) -> OperationPage:
    """What operators did, the newest first."""
    return records.list_operations(services().database, query)


@api.get(f"/operations/<{ID}:operation_id>")
@open_to(Role.VIEWER)
@typed
def show_operation(operation_id: int) -> Operation:
    """One operation and its progress."""
    return records.show_operation(services().database, operation_id)


@api.post(f"/operations/<{ID}:operation_id>/cancel")
@typed
def cancel_operation(operation_id: int) -> Operation:
    """Stop a running operation. Events that it has queued already are still delivered."""
    return records.cancel_operation(services().database, operation_id, actor(), time.time())


@api.post("/destinations/<project>/<location>/pause")
@typed
def pause(project: str, location: str) -> Operation:
    """Stop calling Google for a destination. Its events are still received."""
    return set_paused(services().database, services().settings, f"{project}/{location}", True, actor(), time.time())


@api.post("/destinations/<project>/<location>/resume")
@typed
def resume(project: str, location: str) -> Operation:
    """End a pause or a backoff, and try again at once."""
    return set_paused(services().database, services().settings, f"{project}/{location}", False, actor(), time.time())
