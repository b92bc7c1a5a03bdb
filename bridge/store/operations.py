"""The record of what operators did. A long operation keeps its position here, so it survives a restart."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, exists, func, insert, literal_column, select, update

from bridge.store.database import Database
from bridge.store.queue.arrivals import bounded
from bridge.store.schema import deletions, events, operations, runs

IS_RUNNING = operations.c.state == literal_column("'running'")


class Action(StrEnum):
    REPLAY = "replay"
    DISCARD = "discard"
    PAUSE = "pause"
    RESUME = "resume"
    CANCEL = "cancel"
    RETRACT = "retract"
    ERASE = "erase"
    VERIFY = "verify"


class OperationState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    CANCELLED = "cancelled"
    FAILED = "failed"


@dataclass(frozen=True)
class OperationRecord:
    id: int
    # Text, not Action: a newer release on the same database may have recorded others.
    action: str
    actor: str
    state: OperationState
    created_at: float
    finished_at: float | None
    matched: int
    processed: int
    subject: dict[str, Any]
    # As JSON. The action's module gives it a type.
    position: Any
    # Of the processed events or links, those that delivery has still to write or delete.
    waiting: int
    error: str | None = None
    result: dict[str, Any] | None = None

    def error_in(self, place: str) -> str | None:
        label, error = _label(place), self.error or ""
        return error.removeprefix(label) if error.startswith(label) else None


def record(
    connection: Connection,
    action: Action,
    actor: str,
    subject: dict[str, Any],
    matched: int,
    now: float,
    position: object = None,
) -> int:
    """An operation with a position is left running. Any other is already done."""
    done = position is None
    row = insert(operations).values(
        action=action,
        actor=actor,
        state=OperationState.DONE if done else OperationState.RUNNING,
        created_at=now,
        finished_at=now if done else None,
        matched=matched,
        processed=matched if done else 0,
        subject=orjson.dumps(subject).decode(),
        position=None if done else orjson.dumps(position).decode(),
    )
    return int(connection.execute(row.returning(operations.c.id)).scalar_one())


def get(connection: Connection, operation_id: int) -> OperationRecord | None:
    return next(iter(_find(connection, operations.c.id == operation_id, limit=1)), None)


def newest(connection: Connection, limit: int, before: int | None = None) -> list[OperationRecord]:
    return _find(connection, *([operations.c.id < before] if before else []), limit=limit)


def running(connection: Connection) -> list[OperationRecord]:
    return _find(connection, IS_RUNNING, limit=None)


def claim(connection: Connection, seen: OperationRecord) -> bool:
    """Locks it for one step, unless it has been cancelled or has moved on since it was read."""
    query = select(operations.c.position).where(operations.c.id == seen.id, IS_RUNNING).with_for_update()
    position = connection.scalar(query)
    return position is not None and bool(orjson.loads(position) == seen.position)


def advance(connection: Connection, operation_id: int, position: object, processed: int) -> None:
    step = {"position": orjson.dumps(position).decode(), "processed": operations.c.processed + processed}
    connection.execute(update(operations).where(operations.c.id == operation_id).values(step))


def report(connection: Connection, operation_id: int, place: str, error: str | None) -> None:
    """Says what holds it up in a place, such as a destination, or that nothing does. That leaves another's standing."""
    label, ours = _label(place), update(operations).where(operations.c.id == operation_id)
    if error is None:
        ours = ours.where(operations.c.error.startswith(label, autoescape=True))
    connection.execute(ours.values(error=error and bounded(label + error)))


def deleting_destinations(connection: Connection, operation_id: int) -> set[str]:
    """Those whose delivery has still to delete for it."""
    query = select(deletions.c.destination).where(deletions.c.operation_id == operation_id).distinct()
    return set(connection.scalars(query))


def set_result(connection: Connection, operation_id: int, result: object) -> None:
    ours = update(operations).where(operations.c.id == operation_id)
    connection.execute(ours.values(result=orjson.dumps(result).decode()))


def lock(connection: Connection, operation_id: int) -> OperationRecord | None:
    """For an operation that several destinations advance, each its own part. None if it has ended."""
    query = select(operations.c.id).where(operations.c.id == operation_id, IS_RUNNING).with_for_update()
    return get(connection, operation_id) if connection.scalar(query) else None


def finish_once_delivered(database: Database, operation_id: int, now: float) -> None:
    """For one that has nothing more to plan. It is done when its writes and deletions are made."""
    writes, removals = runs.c.amended_by == operation_id, deletions.c.operation_id == operation_id
    with database.read() as connection:
        if connection.scalar(select(exists().where(writes) | exists().where(removals))):
            return
    with database.write() as connection:
        finish(connection, operation_id, OperationState.DONE, now)


def finish(connection: Connection, operation_id: int, state: OperationState, now: float) -> bool:
    ending = update(operations).where(operations.c.id == operation_id, IS_RUNNING)
    return connection.execute(ending.values(state=state, finished_at=now, position=None)).rowcount == 1


def _label(place: str) -> str:
    return f"In {place}: "


def _find(connection: Connection, *where: ColumnElement[bool], limit: int | None) -> list[OperationRecord]:
    replayed = select(func.count()).where(events.c.replay_id == operations.c.id)
    to_delete = select(func.coalesce(func.sum(deletions.c.links), 0)).where(deletions.c.operation_id == operations.c.id)
    waiting = (replayed.scalar_subquery() + to_delete.scalar_subquery()).label("waiting")
    rows = connection.execute(select(operations, waiting).where(*where).order_by(operations.c.id.desc()).limit(limit))
    return [
        OperationRecord(
            row.id,
            row.action,
            row.actor,
            OperationState(row.state),
            row.created_at,
            row.finished_at,
            row.matched,
            row.processed,
            orjson.loads(row.subject),
            orjson.loads(row.position) if row.position else None,
            int(row.waiting),
            row.error,
            orjson.loads(row.result) if row.result else None,
        )
        for row in rows
    ]
