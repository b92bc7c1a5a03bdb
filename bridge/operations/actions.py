"""What operators do, from the API and from the console: replay, discard, cancel, pause, resume."""

import time
from datetime import datetime
from typing import Any, Self

import structlog
from pydantic import BaseModel, Field, StrictBool, field_validator, model_validator

from bridge.errors import InvalidRequest, NoSuchThing
from bridge.events.times import moment
from bridge.settings import Settings
from bridge.store import destinations, operations
from bridge.store.database import Database
from bridge.store.operations import Action, OperationState
from bridge.store.queue import bulk
from bridge.store.queue.filters import EventFilter
from bridge.store.schema import EventState

log = structlog.get_logger(__name__)

NOT_REPLAYABLE = {
    EventState.PENDING: "pending events are on their way already. To end their backoff, resume the destination.",
    EventState.REJECTED: "a rejected event's body was never stored. Mend the producer, and have it send again.",
}


class Previewable(BaseModel):
    dry_run: StrictBool = Field(False, description="Only say what it would apply to")

    @field_validator("*", mode="before")
    @classmethod
    def _is_not_null(cls, value: object) -> object:
        # Most likely a script's unset variable. Dropping it would widen the filter.
        if value is None:
            raise ValueError("it is null. Give it a value, or leave it out")
        return value


class BulkRequest(Previewable, EventFilter):
    @model_validator(mode="after")
    def _has_a_filter(self) -> Self:
        if not self.given():
            raise ValueError('give at least one filter, such as {"state": "failed"}')
        return self


class Operation(BaseModel):
    id: int
    action: str
    actor: str
    state: OperationState
    subject: dict[str, Any] = Field(description="The filter, the destination or the operation that it applies to")
    matched: int
    completed: int = Field(
        description="Events, links or runs that it is through with. A replay adds the failed rest of each run"
    )
    error: str | None = Field(description="What holds it up or has ended it, with the remedy")
    result: dict[str, Any] | None = Field(description="What a verification has found")
    created_at: datetime
    finished_at: datetime | None


class BulkAnswer(BaseModel):
    matched: int
    dry_run: bool
    operation: Operation | None


class OperationQuery(BaseModel, extra="forbid"):
    limit: int = Field(50, ge=1, le=1000)
    cursor: int | None = Field(None, ge=1, le=2**53, description="`next_cursor` of the page before")


class OperationPage(BaseModel):
    operations: list[Operation]
    next_cursor: int | None


def run_in_bulk(database: Database, action: Action, wanted: BulkRequest, actor: str) -> BulkAnswer:
    for state in wanted.state or ():
        if action is Action.REPLAY and state in NOT_REPLAYABLE:
            raise InvalidRequest(NOT_REPLAYABLE[state], field="state")
    if wanted.dry_run:
        return BulkAnswer(matched=bulk.preview(database, action, wanted), dry_run=True, operation=None)
    operation = _logged(_shown(bulk.start(database, action, wanted, actor, time.time())))
    return BulkAnswer(matched=operation.matched, dry_run=False, operation=operation)


def cancel_operation(database: Database, operation_id: int, actor: str) -> Operation:
    return _shown(bulk.cancel(database, operation_id, actor, time.time()))


def set_paused(database: Database, settings: Settings, name: str, paused: bool, actor: str) -> Operation:
    known = [str(destination) for destination in settings.destinations]
    if name.lower() not in known:
        raise NoSuchThing(f"it is not configured. There are: {', '.join(known)}.", field="destination")
    return started(database, destinations.set_paused(database, name.lower(), paused, actor, time.time()))


def started(database: Database, operation_id: int) -> Operation:
    return _logged(show_operation(database, operation_id))


def show_operation(database: Database, operation_id: int) -> Operation:
    with database.read() as connection:
        return _shown(operations.get(connection, operation_id))


def list_operations(database: Database, query: OperationQuery) -> OperationPage:
    with database.read() as connection:
        found = operations.newest(connection, query.limit + 1, query.cursor)
    page = [_shown(operation) for operation in found[: query.limit]]
    return OperationPage(operations=page, next_cursor=page[-1].id if len(found) > query.limit else None)


def _shown(operation: operations.OperationRecord | None) -> Operation:
    if operation is None:
        raise NoSuchThing("there is no such operation. GET /api/v1/operations lists them.", field="id")
    return Operation(
        **{
            name: getattr(operation, name)
            for name in ("id", "action", "actor", "state", "subject", "matched", "error", "result")
        },
        completed=operation.processed - operation.waiting,
        created_at=moment(operation.created_at),
        finished_at=moment(operation.finished_at),
    )


def _logged(operation: Operation) -> Operation:
    log.info(f"operator action: {operation.action}", id=operation.id, actor=operation.actor, events=operation.matched)
    return operation
