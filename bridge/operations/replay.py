"""Replay: makes settled events pending again, a page at a time, behind live traffic."""

from bridge.errors import InvalidRequest
from bridge.operations import stored_events
from bridge.operations.records import BulkAnswer, started
from bridge.operations.requests import configured
from bridge.operations.stored_events import EVENTS_PER_STEP, EventPosition
from bridge.settings import Settings
from bridge.store import operations
from bridge.store.database import Database
from bridge.store.operations import Action, OperationRecord, OperationState
from bridge.store.queue import browse, bulk
from bridge.store.queue.filters import EventFilter
from bridge.store.schema import EventState

DEFAULT_STATES = (EventState.DELIVERED, EventState.SKIPPED, EventState.FAILED)
# The cause and the remedy.
NOT_REPLAYABLE = {
    EventState.PENDING: ("pending events are on their way already.", "To end their backoff, resume the destination."),
    EventState.REJECTED: ("a rejected event's body was never stored.", "Mend the producer, and have it send again."),
}


def narrowed(wanted: EventFilter) -> EventFilter:
    return EventFilter.model_validate({"state": DEFAULT_STATES, **wanted.given()})


def preview(database: Database, _settings: Settings, wanted: EventFilter, _now: float) -> BulkAnswer:
    for state in wanted.state or ():
        if state in NOT_REPLAYABLE:
            raise InvalidRequest(*NOT_REPLAYABLE[state], field="state")
    with database.read() as connection:
        return BulkAnswer(matched=browse.count(connection, narrowed(wanted)), dry_run=True, operation=None)


def start(database: Database, settings: Settings, wanted: EventFilter, actor: str, now: float) -> BulkAnswer:
    """Takes the first step too, so that a small one has its effect when this returns."""
    matched = preview(database, settings, wanted, now).matched
    operation = stored_events.record(database, Action.REPLAY, wanted, matched, actor, now)
    step(database, settings, operation, now)
    return BulkAnswer(matched=matched, dry_run=False, operation=started(database, operation.id))


def step(database: Database, settings: Settings, operation: OperationRecord, now: float) -> bool:
    """Queues a page for each destination that has room. It is done when all that it queued is settled."""
    wanted = narrowed(EventFilter.model_validate(operation.subject))
    position, pages = EventPosition.from_json(operation.position), []
    with database.read() as connection:
        for destination in list(position.after):
            # The events of a destination that is no longer configured move to others, so all of them count.
            queued_in = destination if destination in configured(settings) else None
            room = EVENTS_PER_STEP - bulk.count_queued(connection, operation.id, queued_in)
            if room >= EVENTS_PER_STEP // 2:
                pages.append(position.take(connection, wanted, operation.created_at, destination, room))
    if not pages and (position.after or operation.waiting):
        return False
    with database.write() as connection:
        if not operations.claim(connection, operation):
            return False
        # A run is judged whole. Were its START replayed and its FAIL left out, it would draw links that never were.
        whole_runs = (EventState.SKIPPED, EventState.FAILED)
        queued = bulk.requeue(database, connection, operation.id, pages, whole_runs, now)
        operations.advance(connection, operation.id, position.to_json(), queued)
        if not position.after and not bulk.count_queued(connection, operation.id):
            operations.finish(connection, operation.id, OperationState.DONE, now)
    return bool(position.after)
