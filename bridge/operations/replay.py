"""Replay: makes settled events pending again, a page at a time, behind live traffic."""

from functools import partial

from sqlalchemy import Connection, RowMapping

from bridge.errors import InvalidRequest
from bridge.operations import stored_events
from bridge.operations.requests import configured
from bridge.operations.stored_events import EVENTS_PER_STEP, EventsAnswer
from bridge.settings import Settings
from bridge.store import operations
from bridge.store.database import Database
from bridge.store.operations import Action, OperationRecord, OperationState
from bridge.store.queue import bulk
from bridge.store.queue.filters import EventFilter
from bridge.store.schema import EventState

# The cause and the remedy.
NOT_REPLAYABLE = {
    EventState.PENDING: ("pending events are on their way already.", "To end their backoff, resume the destination."),
    EventState.REJECTED: ("a rejected event's body was never stored.", "Mend the producer, and have it send again."),
}


def preview(database: Database, _settings: Settings, wanted: EventFilter, now: float) -> EventsAnswer:
    _require_replayable(wanted)
    return stored_events.preview(database, Action.REPLAY, wanted, now)


def start(database: Database, settings: Settings, wanted: EventFilter, actor: str, now: float) -> EventsAnswer:
    _require_replayable(wanted)
    return stored_events.start(database, Action.REPLAY, wanted, actor, now, partial(step, database, settings, now=now))


def step(database: Database, settings: Settings, operation: OperationRecord, now: float) -> bool:
    """Queues a page for each destination that has room. It is done when all that it queued is settled."""
    position, taken = stored_events.position_of(operation), []
    with database.read() as connection:
        for destination in list(position.after):
            # The events of a destination that is no longer configured move to others, so all of them count.
            queued_in = destination if destination in configured(settings) else None
            room = EVENTS_PER_STEP - bulk.count_queued(connection, operation.id, queued_in)
            if room >= EVENTS_PER_STEP // 2:
                taken.append(position.take(connection, operation, destination, room))
    if not taken and (position.after or operation.waiting):
        return False
    with database.write() as connection:
        if not operations.claim(connection, operation):
            return False
        pages = [bulk.hold_unchanged(connection, events) for events in taken]
        if operation.preview_id:
            pages = [_of_runs_shown_whole(connection, page) for page in pages]
        queued = bulk.requeue(database, connection, operation.id, pages, now)
        operations.advance(connection, operation.id, position.to_json(), queued)
        if not position.after and not bulk.count_queued(connection, operation.id):
            operations.finish(connection, operation.id, OperationState.DONE, now)
    return bool(position.after)


def _require_replayable(wanted: EventFilter) -> None:
    for state in wanted.state or ():
        if state in NOT_REPLAYABLE:
            raise InvalidRequest(*NOT_REPLAYABLE[state], field="state")


def _of_runs_shown_whole(connection: Connection, rows: list[RowMapping]) -> list[RowMapping]:
    """A run's unsent events are replayed together. So a run with one that the preview did not show is left alone."""
    ids, run_keys = {row["id"] for row in rows}, {row["run_key"] for row in rows if row["run_key"]}
    changed = {row["run_key"] for row in bulk.unsent_of_runs(connection, run_keys) if row["id"] not in ids}
    return [row for row in rows if row["run_key"] not in changed]
