"""Keeps events on this replica's disk while the database is away, and moves them on when it returns."""

import threading
import time
from collections.abc import Iterable, Sequence

import structlog

from bridge.store import erasures
from bridge.store.database import StoreUnavailable
from bridge.store.erasures import Erasure
from bridge.store.queue.arrivals import Arrival, restored
from bridge.store.queue.commits import Arrivals, Outcome, SharedCommits, parts
from bridge.store.queue.inbox import BacklogFull, Inbox
from bridge.store.schema import EventState
from bridge.store.spool import Spool
from bridge.translate.mentions import Mentions
from bridge.translate.rules import Rules

log = structlog.get_logger(__name__)

POLL_SECONDS = 0.5


class SpoolingInbox:
    """Stands in for a worker's `Inbox`."""

    def __init__(self, inbox: Inbox, spool: Spool) -> None:
        self._inbox = inbox
        self.spool = spool
        self._drain = Drain(spool, inbox)
        self.losses = inbox.losses
        self._commits = SharedCommits("spool", self._answer, inbox.database.limits.stuck_seconds)
        # Why the database is taken to be away. Until a probe succeeds, no producer waits for it.
        self.outage: StoreUnavailable | None = None
        self._closing = threading.Event()
        self._drainer = threading.Thread(target=self._drain_until_closed, name="spool drain", daemon=True)
        self._drainer.start()

    async def store_async(self, arrivals: Sequence[Arrival]) -> list[bool]:
        """As `Inbox.store_async`. A spooled event counts as new unless the spool has it already."""
        return [is_new for part in parts(arrivals) for is_new in await self._store_part(part)]

    def check_ready(self) -> None:
        """Raises StoreUnavailable unless the spool or the database can take an event."""
        try:
            self._commits.probe(self._inbox.database.limits.spool_after_seconds)
        except StoreUnavailable as error:
            if outage := self.outage:
                raise _neither(outage, error) from None
            self._inbox.check_ready()

    def check_alive(self) -> None:
        self._inbox.check_alive()
        self._commits.check_alive()

    def close(self) -> None:
        self._closing.set()
        self._drainer.join(self._inbox.database.limits.answer_seconds)
        self._commits.close()
        self._inbox.close()
        self.spool.close()

    async def _store_part(self, arrivals: Sequence[Arrival]) -> list[bool]:
        limits = self._inbox.database.limits
        if not (outage := self.outage):
            try:
                return await self._inbox.store_async(
                    arrivals, limits.spool_after_seconds if self.spool.room() else None
                )
            except BacklogFull:
                # The database works, and the cap is there to refuse.
                raise
            except StoreUnavailable as error:
                if not self.outage:
                    log.warning("events go to the spool", error=str(error))
                outage = self.outage = StoreUnavailable(error.cause, error.remedy)
        # The note of a rejection is not worth an event's place.
        is_kept = [arrival["state"] != EventState.REJECTED for arrival in arrivals]
        kept = [arrival for arrival, keep in zip(arrivals, is_kept, strict=True) if keep]
        try:
            is_new = iter(await self._commits.store_async(kept, limits.answer_seconds))
        except StoreUnavailable as error:
            raise _neither(outage, error) from None
        return [keep and next(is_new) for keep in is_kept]

    def _answer(self, requests: list[Arrivals]) -> list[Outcome]:
        is_new = iter(self.spool.add([arrival for request in requests for arrival in request]))
        return [[next(is_new) for _ in request] for request in requests]

    def _drain_until_closed(self) -> None:
        is_busy = False
        while not self._closing.wait(0 if is_busy else POLL_SECONDS):
            is_busy = False
            try:
                self._probe_database()
                is_busy = not self.outage and self._drain.step()
            except StoreUnavailable as error:
                # The status and the metrics show a spool that does not empty.
                log.debug("the spool waits", error=str(error))
            except Exception:
                log.exception("draining the spool raised")
                self._closing.wait(10)

    def _probe_database(self) -> None:
        if self.outage:
            try:
                # Not `check_ready`, which is content with a commit from just before the outage.
                self._inbox.store_acknowledged([])
            except StoreUnavailable as error:
                self.outage = error
            else:
                self.outage = None
                log.info("events go to the database again")


class Drain:
    """Commits spooled events to the database, then removes them. After a crash between, they are duplicates."""

    def __init__(self, spool: Spool, inbox: Inbox) -> None:
        self._spool, self._inbox = spool, inbox
        # Events that the database itself refuses. They stay for a release that can store them, and hold up no other.
        self._refused: set[int] = set()
        # The erasures whose events have been taken out of the spool.
        self._applied: set[Erasure] = set()
        # True at first, since the last process may have been killed before it cleared the log.
        self._has_removed = True

    def is_done(self) -> bool:
        return not self._spool.has_events(but_for=self._refused)

    def step(self) -> bool:
        """Says whether it found anything to move."""
        if self.is_done():
            if self._has_removed:
                self._spool.clear_wal()
                self._has_removed = False
            return False
        with self._spool.turn_to_drain() as is_ours:
            oldest = self._spool.oldest(self._refused) if is_ours else {}
            if oldest:
                self._has_removed = True
                if not self._remove_erased(min(arrival["received_at"] for arrival in oldest.values())):
                    self._move(oldest)
        return bool(oldest)

    def _remove_erased(self, since: float) -> bool:
        """Takes out of the whole spool what has been erased since that time. Says whether there was any."""
        with self._inbox.database.read() as connection:
            erased = [one for one in erasures.since(connection, since) if one not in self._applied]
        if not erased:
            return False
        waiting = self._spool.received_until(max(one.erased_at for one in erased))
        if ids := _erased_events(waiting, erased, self._inbox.rules()):
            self._spool.remove(ids)
            log.info("spooled events were erased meanwhile, and are dropped", events=len(ids))
        self._applied.update(erased)
        return bool(ids)

    def _move(self, events: dict[int, Arrival]) -> None:
        try:
            self._inbox.store_acknowledged(list(events.values()))
        except StoreUnavailable:
            raise
        except Exception as error:  # noqa: BLE001 - one event's fault must not stop the others
            if len(events) > 1:
                for number, arrival in events.items():
                    self._move({number: arrival})
                return
            # If the database takes no write at all, the event is not at fault.
            self._inbox.store_acknowledged([])
            self._refused.update(events)
            # The error's text could quote the event.
            log.error("the database refuses a spooled event", error=type(error).__name__)
        else:
            self._spool.remove(events.keys())


def drain_before_stopping(spool: Spool, inbox: Inbox, seconds: float) -> None:
    """For when the workers have ended. What cannot be moved in that time waits for the next start."""
    if not (events := spool.contents().events):
        return
    log.info("draining the spool", events=events)
    drain, deadline = Drain(spool, inbox), time.monotonic() + seconds

    def work() -> None:
        try:
            while time.monotonic() < deadline and not drain.is_done():
                if not drain.step():
                    # A worker that is being killed, or another replica on this folder, has the turn.
                    time.sleep(POLL_SECONDS)
        except StoreUnavailable as error:
            log.warning("the spool cannot be drained", error=str(error))

    # In a thread, which can be left behind in the middle of a step.
    thread = threading.Thread(target=work, name="last drain", daemon=True)
    thread.start()
    thread.join(seconds)
    if left := spool.contents().events:
        log.error("events stay in the spool until a bridge starts on it again", events=left, folder=str(spool.folder))


def _neither(database: StoreUnavailable, spool: StoreUnavailable) -> StoreUnavailable:
    return type(spool)(f"{database.cause.rstrip('.')}. Nor can the spool take events: {spool.cause}", spool.remedy)


def _erased_events(spooled: Iterable[tuple[int, Arrival]], erased: Sequence[Erasure], rules: Rules) -> list[int]:
    """Returns the ids of the spooled events that an erasure would have deleted, had they been in the database.

    As there, one event that names an erased dataset takes its run's others along.
    """
    erased_at = {one.key: one.erased_at for one in erased}
    datasets = [(one.erased_at, Mentions(one.is_of_dataset, one.has_word, rules)) for one in erased if one.word_hash]
    seen: list[tuple[int, float, list[str]]] = []
    for number, arrival in spooled:
        keys = _keys(arrival)
        for at, mentions in datasets:
            if arrival["received_at"] <= at and _names(arrival, mentions):
                erased_at[keys[0]] = max(at, erased_at.get(keys[0], at))
        seen.append((number, arrival["received_at"], keys))
    return [number for number, received_at, keys in seen if any(received_at <= erased_at.get(key, 0) for key in keys)]


def _keys(arrival: Arrival) -> list[str]:
    """Returns the keys under which an erasure may cover the event. The first is its run's, or else its own."""
    namespace, name = arrival["job_namespace"], arrival["job_name"]
    if name is None:
        return [(arrival["digest"] or b"").hex()]
    run = erasures.run_key(namespace, name, arrival["run_id"])
    return [run, erasures.job_key(namespace, name), erasures.job_key(None, name)]


def _names(arrival: Arrival, mentions: Mentions) -> bool:
    if arrival["kind"] is None or arrival["payload"] is None:
        return False
    run = (arrival["job_namespace"] or "", arrival["job_name"] or "", arrival["run_id"] or "")
    event = restored(arrival["kind"], arrival["payload"], *run)
    return mentions.in_stored_event(event, arrival["key_name"], is_skipped=arrival["state"] == EventState.SKIPPED)
