"""Replay and discard: operations over any number of events, done in short steps that each commit their position."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, RowMapping, delete, exists, func, select, update

from bridge.store import operations
from bridge.store.counts import tallies
from bridge.store.database import Database
from bridge.store.operations import Action, OperationRecord, OperationState
from bridge.store.queue import browse
from bridge.store.queue.browse import Cursor
from bridge.store.queue.filters import EventFilter
from bridge.store.queue.schedule import DueRow, make_due
from bridge.store.schema import IS_PENDING, REPLAY_LANE, EventState, events, runs

# Also the most events that one replay keeps queued for one destination.
STEP = 1000
# What a filter that names no state means. Discarding a pending event loses lineage, so it has to be asked for.
SETTLED = (EventState.DELIVERED, EventState.SKIPPED, EventState.FAILED)
DEFAULT_STATES = {Action.REPLAY: SETTLED, Action.DISCARD: (*SETTLED, EventState.REJECTED)}
PLACE = (events.c.id, events.c.received_at, events.c.run_key)


def narrowed(action: Action, wanted: EventFilter) -> EventFilter:
    return EventFilter.model_validate({"state": DEFAULT_STATES[action], **wanted.given()})


def preview(database: Database, action: Action, wanted: EventFilter) -> int:
    with database.read() as connection:
        return browse.count(connection, narrowed(action, wanted))


def start(database: Database, action: Action, wanted: EventFilter, actor: str, now: float) -> OperationRecord:
    """Records the operation and takes its first step, so that a small one has its effect when this returns."""
    matched = preview(database, action, wanted)
    with database.write() as connection:
        counts = tallies.read(connection).values
        # A position for each destination, so that one that is down holds up no other's share.
        names = {name for state in EventState for name, number in counts[state].items() if number}
        position = {name: "" for name in sorted(names) if wanted.destination in (None, name)}
        operation_id = operations.record(connection, action, actor, wanted.given(), matched, now, position)
    step(database, _current(database, operation_id), configured=names, now=now)
    return _current(database, operation_id)


def cancel(database: Database, operation_id: int, actor: str, now: float) -> OperationRecord | None:
    """No more events are taken. Those that a replay has queued already are still delivered."""
    with database.write() as connection:
        if operations.finish(connection, operation_id, OperationState.CANCELLED, now):
            cancelled = operations.get(connection, operation_id)
            spared = max(0, cancelled.matched - cancelled.processed) if cancelled else 0
            operations.record(connection, Action.CANCEL, actor, {"operation": operation_id}, spared, now)
        return operations.get(connection, operation_id)


def step(database: Database, operation: OperationRecord, configured: Collection[str], now: float) -> bool:
    """One step for each destination that has room. Says whether another could follow at once."""
    position, chosen = dict(operation.position or {}), []
    with database.read() as connection:
        for destination, cursor in list(position.items()):
            room = STEP - _queued(connection, operation, destination if destination in configured else None)
            if room >= STEP // 2:
                rows, following = _next_events(connection, operation, destination, cursor, room)
                chosen.append(rows)
                position[destination] = str(following)
                if following is None:
                    del position[destination]
    if not chosen and (position or operation.waiting):
        return False
    with database.write() as connection:
        if not operations.claim(connection, operation):
            return False
        changes: tallies.Changes = Counter()
        is_replay = operation.action == Action.REPLAY
        for rows in chosen:
            changes.update(
                _requeue(database, connection, operation, rows, now)
                if is_replay
                else _delete(connection, operation, rows)
            )
        operations.advance(connection, operation.id, position, sum(-n for n in changes.values() if n < 0))
        tallies.add(database, connection, changes, now)
        if not position and not _queued(connection, operation, None):
            operations.finish(connection, operation.id, OperationState.DONE, now)
    return bool(position)


def _current(database: Database, operation_id: int) -> OperationRecord:
    with database.read() as connection:
        operation = operations.get(connection, operation_id)
    assert operation is not None
    return operation


def _queued(connection: Connection, operation: OperationRecord, destination: str | None) -> int:
    """With no destination, all of them: the events of one that is no longer configured move to others."""
    there = [events.c.destination == destination] if destination else []
    return connection.execute(select(func.count()).where(events.c.replay_id == operation.id, *there)).scalar_one()


def _untouched(operation: OperationRecord) -> ColumnElement[bool]:
    """An event that has changed since the operator saw it is not one of those that were meant."""
    return events.c.changed_at <= operation.created_at


def _next_events(
    connection: Connection, operation: OperationRecord, destination: str, cursor: str, limit: int
) -> browse.RowPage:
    wanted = narrowed(Action(operation.action), EventFilter.model_validate(operation.subject))
    # Without an end, the operation would chase live traffic for ever.
    end = datetime.fromtimestamp(operation.created_at + 0.001, UTC)
    wanted = wanted.model_copy(update={"until": min(wanted.until or end, end), "destination": destination})
    after = Cursor.parse(cursor) if cursor else None
    return browse.page(connection, wanted, after, limit, oldest_first=True, columns=PLACE, also=[_untouched(operation)])


def _requeue(
    database: Database, connection: Connection, operation: OperationRecord, rows: Sequence[RowMapping], now: float
) -> tallies.Changes:
    # A run is judged whole. Were its START replayed and its FAIL left out, it would draw links that never were.
    siblings = events.c.run_key.in_({row["run_key"] for row in rows if row["run_key"]})
    chosen = events.c.id.in_([row["id"] for row in rows if row["run_key"]])
    changes: tallies.Changes = Counter()
    due = []
    for state in SETTLED:
        which = (
            chosen & (events.c.state.concat("") == state)
            if state is EventState.DELIVERED
            else siblings & (events.c.state == state)
        )
        requeue = update(events).where(which).returning(*browse.SUMMARY)
        requeue = requeue.values(
            state=EventState.PENDING, changed_at=now, replay_id=operation.id, cause=None, reason=None
        )
        for event in connection.execute(requeue).mappings():
            changes[state, event["destination"]] -= 1
            changes[EventState.PENDING, event["destination"]] += 1
            due.append(DueRow.of(event, due_at=now, lane=REPLAY_LANE))
    make_due(database, connection, due)
    return changes


def _delete(connection: Connection, operation: OperationRecord, rows: Sequence[RowMapping]) -> tallies.Changes:
    # The runs' locks come first, as in `RunQueue.record`.
    touched = runs.c.key.in_({row["run_key"] for row in rows if row["run_key"]})
    connection.execute(select(runs.c.key).where(touched).order_by(runs.c.key).with_for_update())
    doomed = delete(events).where(events.c.id.in_([row["id"] for row in rows]), _untouched(operation))
    gone = connection.execute(doomed.returning(events.c.state, events.c.destination, events.c.run_key)).all()
    changes: tallies.Changes = Counter()
    changes.subtract((state, destination) for state, destination, _ in gone)
    # A run that was waiting only for these stops trying.
    theirs = runs.c.key.in_({key for state, _, key in gone if state == EventState.PENDING})
    more = exists().where(events.c.run_key == runs.c.key, IS_PENDING)
    is_idle = (runs.c.taken == 0) & runs.c.amended_by.is_(None)
    connection.execute(update(runs).where(theirs, is_idle, ~more).values(due_at=None, tried_at=None))
    return changes
