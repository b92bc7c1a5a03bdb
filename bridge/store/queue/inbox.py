"""Stores arriving events. Requests that come during one commit share the next, and none waits when it is idle."""

import asyncio
import queue
import shutil
import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from sqlalchemy import Connection, delete, func, select

from bridge.store.counts import tallies
from bridge.store.counts.tallies import Total
from bridge.store.database import Database, StoreUnavailable
from bridge.store.queue.arrivals import Arrival
from bridge.store.queue.many_rows import ManyRows
from bridge.store.queue.schedule import SETTLE_SECONDS, DueRow, make_due
from bridge.store.schema import LIVE_LANE, EventState, events

# Producers give up after 5 s.
ANSWER_WITHIN_SECONDS = 4
MAX_EVENTS_PER_COMMIT = 1000
MAX_REJECTED_KEPT = 10_000
MIB = 1024 * 1024

Request = tuple[Sequence[Arrival], Future[list[bool]]]


class Inbox:
    def __init__(self, database: Database, max_backlog: int, min_free_disk_mb: int | None = None) -> None:
        self._database, self._max_backlog, self._min_free_disk_mb = database, max_backlog, min_free_disk_mb
        self._requests: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        unless_known = database.upsert(events).on_conflict_do_nothing(["digest", "destination"])
        self._events = ManyRows(database, unless_known, list(Arrival.__annotations__))
        self._committed_at = float("-inf")
        self._roomy_until: dict[str, float] = {}
        self._writer = threading.Thread(target=self._write_until_closed, name="inbox", daemon=True)
        self._writer.start()

    def store(self, arrivals: Sequence[Arrival]) -> list[bool]:
        """Returns once they are on disk, saying of each whether it was new. Otherwise raises StoreUnavailable."""
        return [is_new for part in _parts(arrivals) for is_new in _awaited(self._submit(part))]

    async def store_async(self, arrivals: Sequence[Arrival]) -> list[bool]:
        """`store`, for a caller on an event loop."""
        # Lets the loop judge the other events of its turn first, so that they all share one commit.
        await asyncio.sleep(0)
        stored: list[bool] = []
        for part in _parts(arrivals):
            answer = self._submit(part)
            try:
                async with asyncio.timeout(ANSWER_WITHIN_SECONDS):
                    stored += await asyncio.wrap_future(answer)
            except TimeoutError:
                raise _too_slow(answer) from None
        return stored

    def check_ready(self) -> None:
        """Raises StoreUnavailable unless a commit has just succeeded, or succeeds now."""
        if time.monotonic() - self._committed_at > 1:
            _awaited(self._submit([]))

    def close(self) -> None:
        self._requests.put(None)
        self._writer.join()

    def _submit(self, arrivals: Sequence[Arrival]) -> Future[list[bool]]:
        answer: Future[list[bool]] = Future()
        self._requests.put((arrivals, answer))
        return answer

    def _write_until_closed(self) -> None:
        while (first := self._requests.get()) is not None:
            group, size = [first], len(first[0])
            while size < MAX_EVENTS_PER_COMMIT and not self._requests.empty():
                if (request := self._requests.get()) is None:
                    self._requests.put(None)
                    break
                group.append(request)
                size += len(request[0])
            self._answer([request for request in group if request[1].set_running_or_notify_cancel()])

    def _answer(self, group: list[Request]) -> None:
        try:
            self._check_disk()
            group = self._without_full_destinations(group)
            is_new = iter(self._commit([arrival for arrivals, _ in group for arrival in arrivals]) if group else ())
        except Exception as error:  # noqa: BLE001 - handed to the requests that wait for it
            if len(group) > 1 and not isinstance(error, StoreUnavailable):
                # One request's row is at fault. The others must not pay for it.
                for request in group:
                    self._answer([request])
            else:
                for _, answer in group:
                    answer.set_exception(error)
        else:
            for arrivals, answer in group:
                answer.set_result([next(is_new) for _ in arrivals])

    def _commit(self, arrivals: list[Arrival]) -> list[bool]:
        with self._database.write() as connection:
            is_new = self._insert_events(connection, arrivals)
            new = [arrival for arrival, fresh in zip(arrivals, is_new, strict=True) if fresh]
            make_due(self._database, connection, [_due_row(a) for a in new if a["state"] == EventState.PENDING])
            changes = _tally(arrivals, is_new)
            if changes[EventState.REJECTED, ""]:
                changes[EventState.REJECTED, ""] -= _trim_rejected(connection, changes[EventState.REJECTED, ""])
            # With nothing to store, this is a readiness probe, and it has to prove that a write works.
            tallies.add(self._database, connection, changes or Counter([("probes_total", "")]), time.time())
        self._committed_at = time.monotonic()
        return is_new

    def _insert_events(self, connection: Connection, arrivals: list[Arrival]) -> list[bool]:
        inserted = Counter(self._events.insert(connection, arrivals, "digest", "destination"))
        is_new = []
        for arrival in arrivals:
            content = (arrival["digest"], arrival["destination"])
            is_new.append(inserted[content] > 0)
            inserted[content] -= 1
        return is_new

    def _check_disk(self) -> None:
        if self._database.path is None:
            return
        disk = shutil.disk_usage(self._database.path.parent)
        # The floor leaves delivery the room that it needs to work the backlog off.
        floor = min(256 * MIB, disk.total // 20) if self._min_free_disk_mb is None else self._min_free_disk_mb * MIB
        if disk.free < floor:
            raise StoreUnavailable(
                f"Only {disk.free // MIB} MiB of disk are free, under the floor of {floor // MIB} MiB. "
                "Enlarge the disk, or shorten BRIDGE_KEEP_DELIVERED_DAYS"
            )

    def _without_full_destinations(self, group: list[Request]) -> list[Request]:
        wanted = [{a["destination"] for a in arrivals if a["state"] == EventState.PENDING} for arrivals, _ in group]
        full = {destination for destination in set[str]().union(*wanted) if self._is_full(destination)}
        for (_, answer), destinations in zip(group, wanted, strict=True):
            if blocked := destinations & full:
                remedy = "Mend what `dataplex-bridge status` shows, or raise BRIDGE_MAX_BACKLOG"
                answer.set_exception(StoreUnavailable(f"The backlog for {min(blocked)} is at its cap. {remedy}"))
        return [request for request in group if not request[1].done()]

    def _is_full(self, destination: str) -> bool:
        if time.monotonic() < self._roomy_until.get(destination, 0):
            return False
        with self._database.read() as connection:
            backlog = tallies.count(connection, EventState.PENDING, destination)
            if backlog >= self._max_backlog:
                replayed = events.c.replay_id.is_not(None) & (events.c.destination == destination)
                backlog -= connection.execute(select(func.count()).where(replayed)).scalar_one()
        # Far below the cap, a look each second is enough.
        if backlog + 100_000 < self._max_backlog:
            self._roomy_until[destination] = time.monotonic() + 1
        return backlog >= self._max_backlog


def _parts(arrivals: Sequence[Arrival]) -> list[Sequence[Arrival]]:
    """A large batch takes turns with other requests. If it fails midway, its retry finds duplicates."""
    return [arrivals[start : start + MAX_EVENTS_PER_COMMIT] for start in range(0, len(arrivals), MAX_EVENTS_PER_COMMIT)]


def _too_slow(answer: Future[list[bool]]) -> StoreUnavailable:
    answer.cancel()
    return StoreUnavailable(f"The database took more than {ANSWER_WITHIN_SECONDS} s to commit")


def _awaited(answer: Future[list[bool]]) -> list[bool]:
    try:
        return answer.result(ANSWER_WITHIN_SECONDS)
    except TimeoutError:
        raise _too_slow(answer) from None


def _due_row(arrival: Any) -> DueRow:
    return DueRow.of(arrival, due_at=arrival["received_at"] + SETTLE_SECONDS, lane=LIVE_LANE)


def _tally(arrivals: list[Arrival], is_new: list[bool]) -> tallies.Changes:
    changes: tallies.Changes = Counter()
    for arrival, fresh in zip(arrivals, is_new, strict=True):
        state, producer = arrival["state"], arrival["producer"]
        if not fresh:
            changes[Total.DUPLICATE, producer] += 1
            continue
        changes[state, arrival["destination"]] += 1
        changes[Total.REJECTED if state == EventState.REJECTED else Total.RECEIVED, producer] += 1
        if state == EventState.SKIPPED:
            changes[Total.SKIPPED, arrival["destination"]] += 1
    return changes


def _trim_rejected(connection: Connection, added: int) -> int:
    excess = tallies.count(connection, EventState.REJECTED, "") + added - MAX_REJECTED_KEPT
    if excess <= 0:
        return 0
    oldest = (
        select(events.c.id).where(events.c.state == EventState.REJECTED).order_by(events.c.received_at, events.c.id)
    )
    doomed = oldest.limit(excess).with_for_update(skip_locked=True)
    return connection.execute(delete(events).where(events.c.id.in_(doomed))).rowcount
