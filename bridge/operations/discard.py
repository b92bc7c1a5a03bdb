"""Discard: deletes stored events, a page at a time. What they drew stays."""

import math
from functools import partial

from bridge.operations import stored_events
from bridge.operations.stored_events import EVENTS_PER_STEP, EventsAnswer
from bridge.settings import Settings
from bridge.store import operations
from bridge.store.database import Database
from bridge.store.operations import Action, OperationRecord, OperationState
from bridge.store.queue import bulk
from bridge.store.queue.filters import EventFilter


def preview(database: Database, _settings: Settings, wanted: EventFilter, now: float) -> EventsAnswer:
    return stored_events.preview(database, Action.DISCARD, wanted, now)


def start(database: Database, settings: Settings, wanted: EventFilter, actor: str, now: float) -> EventsAnswer:
    return stored_events.start(database, Action.DISCARD, wanted, actor, now, partial(step, database, settings, now=now))


def step(database: Database, _settings: Settings, operation: OperationRecord, now: float) -> bool:
    position = stored_events.position_of(operation)
    with database.read() as connection:
        taken = [position.take(connection, operation, place, EVENTS_PER_STEP) for place in list(position.after)]
    with database.write() as connection:
        if not operations.claim(connection, operation):
            return False
        pages = [bulk.hold_unchanged(connection, events) for events in taken]
        unchanged_since = math.inf if operation.preview_id else operation.created_at
        deleted = bulk.delete_unchanged(database, connection, pages, unchanged_since, now)
        operations.advance(connection, operation.id, position.to_json(), deleted)
        if not position.after:
            operations.finish(connection, operation.id, OperationState.DONE, now)
    return bool(position.after)
