"""The operations that are under way, whatever their action: the next step, and whom each waits for."""

from typing import Protocol

from bridge.operations import discard, replay, verify
from bridge.operations.erase import action as erase
from bridge.operations.requests import configured
from bridge.operations.retract import action as retract
from bridge.operations.retract.position import RetractPosition
from bridge.settings import Settings
from bridge.store import operations
from bridge.store.database import Database
from bridge.store.operations import Action, OperationRecord


class LongAction(Protocol):
    def step(self, database: Database, settings: Settings, operation: OperationRecord, now: float, /) -> bool: ...


LONG_ACTIONS: dict[str, LongAction] = {
    Action.REPLAY: replay,
    Action.DISCARD: discard,
    Action.VERIFY: verify,
    Action.RETRACT: retract,
    Action.ERASE: erase,
}


def step(database: Database, settings: Settings, operation: OperationRecord, now: float) -> bool:
    """Says whether another could follow at once. An action that only a newer release knows is left to that."""
    action = LONG_ACTIONS.get(operation.action)
    return action is not None and action.step(database, settings, operation, now)


def removed_destinations(database: Database, settings: Settings, operation: OperationRecord) -> set[str]:
    """Those that have still to read or delete for it, but are no longer configured."""
    with database.read() as connection:
        awaited = operations.deleting_destinations(connection, operation.id)
    if operation.action == Action.RETRACT:
        awaited.update(RetractPosition.from_json(operation.position).places)
    elif operation.action == Action.VERIFY:
        awaited.update(verify.VerifyPosition.from_json(operation.position).after)
    return awaited.difference(configured(settings))
