"""The record of what operators did. A long operation keeps its position here, so it survives a restart."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import orjson
from sqlalchemy import (
    Connection,
    Executable,
    bindparam,
    exists,
    func,
    insert,
    literal_column,
    select,
    update,
)

from bridge.store import effects
from bridge.store.database import Database
from bridge.store.packing import json_text
from bridge.store.queue import permits as run_permits
from bridge.store.queue.arrivals import bounded
from bridge.store.schema import deletions, events, operations, permits, runs

IS_RUNNING = operations.c.state == literal_column("'running'")
# Built once, because idle loops ask again and again, and building costs more than asking.
_REPLAYED = select(func.count()).where(events.c.replay_id == operations.c.id)
_TO_DELETE = select(func.coalesce(func.sum(deletions.c.links), 0)).where(deletions.c.operation_id == operations.c.id)
_PERMITTED = select(func.coalesce(func.sum(permits.c.counted), 0)).where(
    permits.c.operation_id == operations.c.id, run_permits.IS_OPEN
)
_WAITING = (_REPLAYED.scalar_subquery() + _TO_DELETE.scalar_subquery() + _PERMITTED.scalar_subquery()).label("waiting")
_NEWEST_FIRST = select(operations, _WAITING).order_by(operations.c.id.desc())
_RUNNING = _NEWEST_FIRST.where(IS_RUNNING)
_BY_ID = _NEWEST_FIRST.where(operations.c.id == bindparam("id"))
# The key in the stored subject that holds the id of its preview.
PREVIEW = "preview"
# The position of an operation whose list is still being built.
LISTING = "listing"


class Action(StrEnum):
    REPLAY = "replay"
    DISCARD = "discard"
    PAUSE = "pause"
    RESUME = "resume"
    RETRY = "retry"
    CANCEL = "cancel"
    RETRACT = "retract"
    ERASE = "erase"
    VERIFY = "verify"
    RELOAD = "reload"
    MEND = "mend"
    DISMISS = "dismiss"
    RETIRE = "retire"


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
    # A destination, or the bridge itself. None for an error that the first release stored, which names its own.
    error_place: str | None = None
    result: dict[str, Any] | None = None
    # The preview whose list it goes through.
    preview_id: str | None = None
    # How much it means to go through. None if its effect is not counted.
    covered: int | None = None
    # How what it set going has ended, by `effects.Tally`.
    settled: Counter[str] = field(default_factory=Counter)

    def error_in(self, place: str) -> str | None:
        return self.error if self.error_place in (place, None) else None


def record(
    connection: Connection,
    action: Action,
    actor: str,
    subject: dict[str, Any],
    matched: int,
    now: float,
    position: object = None,
    *,
    covered: int | None = None,
    preview_id: str | None = None,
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
        covered=covered,
        subject=json_text(subject | ({PREVIEW: preview_id} if preview_id else {})),
        position=None if done else json_text(position),
    )
    return int(connection.execute(row.returning(operations.c.id)).scalar_one())


def get(connection: Connection, operation_id: int) -> OperationRecord | None:
    return next(iter(_find(connection, _BY_ID, id=operation_id)), None)


def newest(connection: Connection, limit: int, before: int | None = None) -> list[OperationRecord]:
    return _find(connection, _NEWEST_FIRST.where(*([operations.c.id < before] if before else [])).limit(limit))


def running(connection: Connection) -> list[OperationRecord]:
    return _find(connection, _RUNNING)


def claim(connection: Connection, seen: OperationRecord) -> bool:
    """Locks it for one step, unless it has been cancelled or has moved on since it was read."""
    query = select(operations.c.position).where(operations.c.id == seen.id, IS_RUNNING).with_for_update()
    position = connection.scalar(query)
    return position is not None and bool(orjson.loads(position) == seen.position)


def advance(connection: Connection, operation_id: int, position: object, processed: int) -> None:
    _update(connection, operation_id, position=json_text(position), processed=operations.c.processed + processed)


def report(connection: Connection, operation_id: int, place: str, error: str | None) -> None:
    """Says what holds it up in a place, such as a destination, or that nothing does. That leaves another's standing."""
    ours = update(operations).where(operations.c.id == operation_id)
    if error is None:
        ours = ours.where(operations.c.error.is_not(None), func.coalesce(operations.c.error_place, place) == place)
    connection.execute(ours.values(error=error and bounded(error), error_place=error and place))


def await_list(connection: Connection, operation: OperationRecord, preview_id: str) -> None:
    """Gives a running operation a preview that is still to be built."""
    subject = json_text(operation.subject | {PREVIEW: preview_id})
    _update(connection, operation.id, subject=subject, position=json_text(LISTING))


def begin_list(connection: Connection, operation_id: int, matched: int, covered: int, position: object) -> None:
    """Once its list is built. What it had processed before that stays counted."""
    counts = {"matched": operations.c.processed + matched, "covered": operations.c.processed + covered}
    _update(connection, operation_id, position=json_text(position), **counts)


def awaited_destinations(connection: Connection, operation_id: int) -> set[str]:
    """Those whose delivery has still to write or delete for it."""
    deleting = select(deletions.c.destination).where(deletions.c.operation_id == operation_id)
    planning = select(permits.c.destination).where(
        permits.c.operation_id == operation_id, run_permits.IS_OPEN, ~permits.c.may_leave
    )
    replaying = select(events.c.destination).where(
        events.c.replay_id == operation_id, ~exists().where(permits.c.run_key == events.c.run_key, permits.c.may_leave)
    )
    return set(connection.scalars(deleting.union(planning, replaying)))


def set_result(connection: Connection, operation_id: int, result: object) -> None:
    _update(connection, operation_id, result=json_text(result))


def lock(connection: Connection, operation_id: int) -> OperationRecord | None:
    """For an operation that several destinations advance, each its own part. None if it has ended."""
    query = select(operations.c.id).where(operations.c.id == operation_id, IS_RUNNING).with_for_update()
    return get(connection, operation_id) if connection.scalar(query) else None


def finish_once_delivered(database: Database, operation_id: int, now: float) -> None:
    """For one that has nothing more to plan. It is done when its writes and deletions are made."""
    unfinished = (
        exists().where(runs.c.amended_by == operation_id)
        | exists().where(deletions.c.operation_id == operation_id)
        | exists().where(events.c.replay_id == operation_id)
        | exists().where(permits.c.operation_id == operation_id, run_permits.IS_OPEN)
    )
    with database.read() as connection:
        if connection.scalar(select(unfinished)):
            return
    with database.write() as connection:
        is_ours = finish(connection, operation_id, OperationState.DONE, now)
        if is_ours and (failures := run_permits.take_failures(connection, operation_id)):
            set_result(connection, operation_id, {"failures": failures})


def finish(connection: Connection, operation_id: int, state: OperationState, now: float) -> bool:
    ending = update(operations).where(operations.c.id == operation_id, IS_RUNNING)
    return connection.execute(ending.values(state=state, finished_at=now, position=None)).rowcount == 1


def _update(connection: Connection, operation_id: int, **values: object) -> None:
    connection.execute(update(operations).where(operations.c.id == operation_id).values(values))


def _find(connection: Connection, query: Executable, **values: int) -> list[OperationRecord]:
    rows = connection.execute(query, values).all()
    # Read second, so that an operation which has ended never comes with counts from before its end.
    settled = effects.read(connection, [row.id for row in rows]) if rows else {}
    found = []
    for row in rows:
        subject = orjson.loads(row.subject)
        preview_id = subject.pop(PREVIEW, None)
        same = ("id", "action", "actor", "created_at", "finished_at", "matched", "processed", "covered")
        found.append(
            OperationRecord(
                **{name: getattr(row, name) for name in (*same, "error", "error_place")},
                state=OperationState(row.state),
                subject=subject,
                position=orjson.loads(row.position) if row.position else None,
                waiting=int(row.waiting),
                result=orjson.loads(row.result) if row.result else None,
                preview_id=preview_id,
                settled=settled[row.id],
            )
        )
    return found
