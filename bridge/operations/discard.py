"""Discard: deletes stored events, a page at a time. What they drew stays."""

import math

from bridge.operations import stored_events
from bridge.operations.records import show_operation
from bridge.operations.stored_events import EVENTS_PER_STEP, EventPosition, EventsAnswer, ListPosition
from bridge.settings import Settings
from bridge.store import operations
from bridge.store.database import Database
from bridge.store.operations import Action, OperationRecord, OperationState
from bridge.store.queue import bulk
from bridge.store.queue.filters import EventFilter
from bridge.store.schema import EventState

# Discarding a pending event loses lineage, so it has to be asked for.
DEFAULT_STATES = (EventState.DELIVERED, EventState.SKIPPED, EventState.FAILED, EventState.REJECTED)


def narrowed(wanted: EventFilter) -> EventFilter:
    return EventFilter.model_validate({"state": DEFAULT_STATES, **wanted.given()})


def preview(database: Database, _settings: Settings, wanted: EventFilter, now: float) -> EventsAnswer:
    return stored_events.preview(database, Action.DISCARD, wanted, narrowed(wanted), now)


def start(database: Database, settings: Settings, wanted: EventFilter, actor: str, now: float) -> EventsAnswer:
    """Takes the first step too, so that a small one has its effect when this returns."""
    answer, operation = stored_events.start(database, Action.DISCARD, wanted, narrowed(wanted), actor, now)
    if operation.state is OperationState.RUNNING:
        step(database, settings, operation, now)
    return answer.model_copy(update={"operation": show_operation(database, operation.id)})


def step(database: Database, _settings: Settings, operation: OperationRecord, now: float) -> bool:
    position: ListPosition | EventPosition
    listed, pages, unchanged_since = [], [], math.inf
    with database.read() as connection:
        if operation.preview_id:
            position = ListPosition.from_json(operation.position)
            for destination in list(position.after):
                listed.append(position.take(connection, operation.preview_id, destination, EVENTS_PER_STEP))
        else:
            wanted = narrowed(EventFilter.model_validate(operation.subject))
            position, unchanged_since = EventPosition.from_json(operation.position), operation.created_at
            for destination in list(position.after):
                pages.append(position.take(connection, wanted, unchanged_since, destination, EVENTS_PER_STEP))
    with database.write() as connection:
        if not operations.claim(connection, operation):
            return False
        pages += [bulk.hold_unchanged(connection, events) for events in listed]
        deleted = bulk.delete_unchanged(database, connection, pages, unchanged_since, now)
        operations.advance(connection, operation.id, position.to_json(), deleted)
        if not position.after:
            operations.finish(connection, operation.id, OperationState.DONE, now)
    return bool(position.after)
