"""Discard: deletes stored events, a page at a time. What they drew stays."""

from bridge.operations import stored_events
from bridge.operations.records import BulkAnswer, started
from bridge.operations.stored_events import EVENTS_PER_STEP, EventPosition
from bridge.settings import Settings
from bridge.store import operations
from bridge.store.database import Database
from bridge.store.operations import Action, OperationRecord, OperationState
from bridge.store.queue import browse, bulk
from bridge.store.queue.filters import EventFilter
from bridge.store.schema import EventState

# Discarding a pending event loses lineage, so it has to be asked for.
DEFAULT_STATES = (EventState.DELIVERED, EventState.SKIPPED, EventState.FAILED, EventState.REJECTED)


def narrowed(wanted: EventFilter) -> EventFilter:
    return EventFilter.model_validate({"state": DEFAULT_STATES, **wanted.given()})


def preview(database: Database, _settings: Settings, wanted: EventFilter, _now: float) -> BulkAnswer:
    with database.read() as connection:
        return BulkAnswer(matched=browse.count(connection, narrowed(wanted)), dry_run=True, operation=None)


def start(database: Database, settings: Settings, wanted: EventFilter, actor: str, now: float) -> BulkAnswer:
    """Takes the first step too, so that a small one has its effect when this returns."""
    matched = preview(database, settings, wanted, now).matched
    operation = stored_events.record(database, Action.DISCARD, wanted, matched, actor, now)
    step(database, settings, operation, now)
    return BulkAnswer(matched=matched, dry_run=False, operation=started(database, operation.id))


def step(database: Database, _settings: Settings, operation: OperationRecord, now: float) -> bool:
    wanted = narrowed(EventFilter.model_validate(operation.subject))
    position = EventPosition.from_json(operation.position)
    with database.read() as connection:
        pages = [
            position.take(connection, wanted, operation.created_at, destination, EVENTS_PER_STEP)
            for destination in list(position.after)
        ]
    with database.write() as connection:
        if not operations.claim(connection, operation):
            return False
        deleted = bulk.delete_unchanged(database, connection, pages, operation.created_at, now)
        operations.advance(connection, operation.id, position.to_json(), deleted)
        if not position.after:
            operations.finish(connection, operation.id, OperationState.DONE, now)
    return bool(position.after)
