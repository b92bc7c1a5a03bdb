"""What replay and discard share: a filter over stored events, and a way through them a page at a time."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from pydantic import model_validator
from sqlalchemy import Connection, RowMapping

from bridge.operations.requests import Previewable
from bridge.store import operations
from bridge.store.counts import tallies
from bridge.store.database import Database
from bridge.store.operations import Action, OperationRecord
from bridge.store.queue import bulk
from bridge.store.queue.browse import Cursor
from bridge.store.queue.filters import EventFilter
from bridge.store.schema import EventState

# For each destination. Also the most events that one replay keeps queued for one.
EVENTS_PER_STEP = 1000


class BulkRequest(Previewable, EventFilter):
    @model_validator(mode="after")
    def _has_a_filter(self) -> Self:
        if not self.given():
            raise ValueError('give at least one filter, such as {"state": "failed"}')
        return self


@dataclass
class EventPosition:
    # The last event taken in each destination that has more. So one that is down holds up no other's share.
    after: dict[str, Cursor | None]

    @classmethod
    def from_json(cls, stored: dict[str, str]) -> Self:
        return cls({destination: Cursor.parse(cursor) if cursor else None for destination, cursor in stored.items()})

    def to_json(self) -> dict[str, str]:
        return {destination: str(cursor or "") for destination, cursor in self.after.items()}

    def take(
        self, connection: Connection, wanted: EventFilter, asked_at: float, destination: str, limit: int
    ) -> list[RowMapping]:
        """The destination's next events. The position moves past them."""
        # Without an end, the operation would chase live traffic for ever.
        end = datetime.fromtimestamp(asked_at + 0.001, UTC)
        wanted = wanted.model_copy(update={"until": min(wanted.until or end, end), "destination": destination})
        rows, following = bulk.unchanged_page(connection, wanted, asked_at, self.after[destination], limit)
        if following:
            self.after[destination] = following
        else:
            del self.after[destination]
        return list(rows)


def record(
    database: Database, action: Action, wanted: EventFilter, matched: int, actor: str, now: float
) -> OperationRecord:
    """Records the operation, placed before the first event of each destination that has any."""
    with database.write() as connection:
        counts = tallies.read(connection).values
        names = {name for state in EventState for name, number in counts[state].items() if number}
        position = EventPosition({name: None for name in sorted(names) if wanted.destination in (None, name)})
        operation_id = operations.record(connection, action, actor, wanted.given(), matched, now, position.to_json())
        operation = operations.get(connection, operation_id)
    assert operation is not None
    return operation
