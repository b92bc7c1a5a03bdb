"""What replay and discard share: a filter over stored events, the list of what it matched, and a way through that."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from pydantic import Field, model_validator
from sqlalchemy import Connection, RowMapping

from bridge.operations import previews
from bridge.operations.previews import Confirmable, Listing, OperationPlan, PreviewAnswer
from bridge.operations.records import show_operation
from bridge.operations.requests import PREVIEW_SECONDS
from bridge.store import operations
from bridge.store import previews as stored_previews
from bridge.store.counts import tallies
from bridge.store.database import Database
from bridge.store.operations import Action, OperationRecord, OperationState
from bridge.store.queue import browse, bulk
from bridge.store.queue.browse import Cursor
from bridge.store.queue.filters import EventFilter
from bridge.store.schema import EventState

# For each destination. Also about the most events that one replay keeps queued for one.
EVENTS_PER_STEP = 1000
EVENTS_PER_READ = 5000
NEWEST_LISTED = 10
# For a filter that names no state. Discarding a pending event loses lineage, so that has to be asked for.
DEFAULT_STATES = {
    Action.REPLAY: (EventState.DELIVERED, EventState.SKIPPED, EventState.FAILED),
    Action.DISCARD: (EventState.DELIVERED, EventState.SKIPPED, EventState.FAILED, EventState.REJECTED),
}

# When each event entered its state, by its id. It is only ever compared with itself, so clocks may differ.
ListedEvents = dict[int, float]


class BulkRequest(Confirmable, EventFilter):
    @model_validator(mode="after")
    def _has_a_filter(self) -> Self:
        if not self.given():
            raise ValueError('give at least one filter, such as {"state": "failed"}')
        return self


class EventsAnswer(PreviewAnswer):
    rest_of_runs: int = Field(description="For a replay: other failed or skipped events of those runs, which go along")
    newest: list[int] = Field(description=f"The ids of the newest {NEWEST_LISTED} that matched")


@dataclass
class ListPosition:
    """Of an operation that goes through its preview's list."""

    # The key of the last page taken, in each destination that has more. So one that is down holds up no other's share.
    after: dict[str, bytes]

    @classmethod
    def from_json(cls, stored: dict[str, str]) -> Self:
        return cls({destination: bytes.fromhex(key) for destination, key in stored.items()})

    def to_json(self) -> dict[str, str]:
        return {destination: key.hex() for destination, key in self.after.items()}

    def take(self, connection: Connection, operation: OperationRecord, destination: str, limit: int) -> ListedEvents:
        """The destination's next pages: as many as fit, but at least one. The position moves past them."""
        taken: ListedEvents = {}
        preview_id = operation.preview_id or ""
        while page := stored_previews.next_page(connection, preview_id, destination, self.after[destination]):
            key, listed = page
            if taken and len(taken) + len(listed) > limit:
                return taken
            taken.update(listed)
            self.after[destination] = key
        del self.after[destination]
        return taken


@dataclass
class FilterPosition:
    """Of an operation that has no list, and goes by its filter and the time at which it was asked for."""

    # The last event taken in each destination that has more.
    after: dict[str, Cursor | None]

    @classmethod
    def from_json(cls, stored: dict[str, str]) -> Self:
        return cls({destination: Cursor.parse(cursor) if cursor else None for destination, cursor in stored.items()})

    def to_json(self) -> dict[str, str]:
        return {destination: str(cursor or "") for destination, cursor in self.after.items()}

    def take(self, connection: Connection, operation: OperationRecord, destination: str, limit: int) -> ListedEvents:
        """The destination's next events. The position moves past them."""
        wanted = _with_default_states(Action(operation.action), EventFilter.model_validate(operation.subject))
        asked_at = operation.created_at
        # Without an end, the operation would chase live traffic for ever.
        end = datetime.fromtimestamp(asked_at + 0.001, UTC)
        wanted = wanted.model_copy(update={"until": min(wanted.until or end, end), "destination": destination})
        rows, following = bulk.unchanged_page(connection, wanted, asked_at, self.after[destination], limit)
        if following:
            self.after[destination] = following
        else:
            del self.after[destination]
        return {row["id"]: row["changed_at"] for row in rows}


def position_of(operation: OperationRecord) -> ListPosition | FilterPosition:
    if operation.preview_id:
        return ListPosition.from_json(operation.position)
    return FilterPosition.from_json(operation.position)


class _EventListing:
    """Pages of half a step, for each destination. A run's unsent events are never split between two."""

    def __init__(self) -> None:
        self.listing, self.events = Listing(), 0
        # A replay has nothing to do for these, such as a DatasetEvent.
        self.without_run = 0
        self.open_pages: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
        self._unsent_ids: set[int] = set()

    def add(self, rows: Sequence[RowMapping]) -> None:
        for row in rows:
            self._add_together([row])

    def add_whole_runs(self, connection: Connection, rows: Sequence[RowMapping]) -> None:
        of_runs = [row for row in rows if row["run_key"]]
        self.without_run += len(rows) - len(of_runs)
        together: dict[bytes, dict[int, RowMapping]] = {row["run_key"]: {} for row in of_runs}
        for row in (*of_runs, *bulk.unsent_of_runs(connection, list(together))):
            if row["id"] not in self._unsent_ids:
                together[row["run_key"]].setdefault(row["id"], row)
        for run in together.values():
            if unsent := [number for number, row in run.items() if row["state"] in bulk.UNSENT]:
                self._unsent_ids.update(unsent)
                self._add_together(list(run.values()))
            else:
                self.add(list(run.values()))

    def close(self) -> Listing:
        for destination, page in self.open_pages.items():
            if page:
                self.listing.add(destination, page)
        return self.listing

    def _add_together(self, rows: Sequence[RowMapping]) -> None:
        destination = rows[0]["destination"]
        self.open_pages[destination] += [(row["id"], row["changed_at"]) for row in rows]
        self.events += len(rows)
        if len(self.open_pages[destination]) >= EVENTS_PER_STEP // 2:
            self.listing.add(destination, self.open_pages[destination])
            self.open_pages[destination] = []


def preview(database: Database, action: Action, wanted: EventFilter, now: float) -> EventsAnswer:
    narrowed = _with_default_states(action, wanted)
    found, matched, newest = _EventListing(), 0, deque[int](maxlen=NEWEST_LISTED)
    deadline, after = time.monotonic() + PREVIEW_SECONDS, None
    while True:
        with database.read() as connection:
            rows, after = browse.page(
                connection, narrowed, after, EVENTS_PER_READ, oldest_first=True, columns=bulk.LISTED
            )
            if action is Action.REPLAY:
                found.add_whole_runs(connection, rows)
            else:
                found.add(rows)
        matched += len(rows)
        newest.extendleft(row["id"] for row in rows)
        if after is None or time.monotonic() > deadline:
            break
    rest_of_runs = max(0, found.events + found.without_run - matched)
    shown = {"matched": matched, "rest_of_runs": rest_of_runs, "newest": list(newest), "complete": after is None}
    stored = {"answer": shown, "listed": found.events, "destinations": sorted(found.open_pages)}
    preview_id = previews.save(database, action, wanted, None, stored, found.close(), now)
    return EventsAnswer.model_validate(shown | {"dry_run": True, "operation": None, "preview": preview_id})


def start(
    database: Database,
    action: Action,
    wanted: EventFilter,
    actor: str,
    now: float,
    step: Callable[[OperationRecord], bool],
) -> EventsAnswer:
    """Records the operation and takes its first step, so that a small one has its effect when this returns."""
    if not (preview_id := previews.sent_with(wanted)):
        answer = preview(database, action, wanted, now)
        preview_id = answer.preview if answer.complete else None
    if preview_id:
        stored = previews.find(database, action, wanted, preview_id)
        answer = EventsAnswer.model_validate(stored.shown["answer"] | {"dry_run": False, "operation": None})
        position = ListPosition(dict.fromkeys(stored.shown["destinations"], b"")).to_json()
        plan = OperationPlan(previews.subject_of(stored, wanted), answer.matched, stored.shown["listed"], position)
        operation = previews.confirm(database, action, stored, lambda: plan, actor, now)
    else:
        plan = _unlisted(database, action, wanted)
        answer = answer.model_copy(update={"dry_run": False, "preview": None, "matched": plan.matched})
        operation = previews.start_unlisted(database, action, plan, actor, now)
    with database.read() as connection:
        record = operations.get(connection, operation.id)
    if record and record.state is OperationState.RUNNING:
        step(record)
    return answer.model_copy(update={"operation": show_operation(database, operation.id)})


def _with_default_states(action: Action, wanted: EventFilter) -> EventFilter:
    return EventFilter.model_validate({"state": DEFAULT_STATES[action], **wanted.given()})


def _unlisted(database: Database, action: Action, wanted: EventFilter) -> OperationPlan:
    with database.read() as connection:
        matched = browse.count(connection, _with_default_states(action, wanted))
        counts = tallies.read(connection).values
    names = {name for state in EventState for name, number in counts[state].items() if number}
    position = FilterPosition({name: None for name in sorted(names) if wanted.destination in (None, name)})
    return OperationPlan(wanted.given(), matched, matched, position.to_json())
