"""Losses: the events that the bridge refused on receipt, and that nothing has made up for yet.

A loss is recovered when its job gets the same type of event in. If its job is not known, it is recovered when its
sender gets any event in. It also ends when an operator dismisses it, or a day after its last refusal.
"""

import hashlib
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from enum import StrEnum
from typing import NamedTuple

import orjson
import structlog
from sqlalchemy import ColumnElement, Connection, bindparam, case, delete, select

from bridge.store.counts.schema import losses
from bridge.store.database import Database, StoreUnavailable
from bridge.store.queue.arrivals import MAX_REASON_LENGTH, Arrival, bounded

log = structlog.get_logger(__name__)

KEPT_SECONDS = 86_400
# For each code, since a request needs no key to add one. Further refusals are counted in one more loss.
MAX_LOSSES = 2_000
OTHERS = "too many to list"
# In place of an event type that could not be read. The job's next COMPLETE recovers such a loss.
UNKNOWN_TYPE = "unknown"
PAUSE_SECONDS = 0.1
POLL_SECONDS = 1
# Another process may be slow to save the refusal that an event has recovered, above all after a database outage.
REMEMBERED_SECONDS = 30

# What has to get in to recover a loss: a job's namespace, name and event type, or else a sender.
Subject = tuple[str | None, str, str | None] | str


class LossCode(StrEnum):
    UNAVAILABLE = "unavailable"
    UNAUTHORIZED = "unauthorized"
    REJECTED = "all_rejected"
    WRONG_PATH = "wrong_path"


class Loss(NamedTuple):
    code: str
    job_namespace: str | None
    job_name: str | None
    event_type: str | None
    # These three are of the last refusal: the address and the client, the name of its key, and what it was told.
    sender: str
    producer: str | None
    answer: str
    refusals: int
    first_at: float
    last_at: float

    @property
    def id(self) -> str:
        whose = (self.job_namespace, self.job_name, self.event_type) if self.job_name else self.sender
        return hashlib.sha256(orjson.dumps((self.code, whose))).hexdigest()[:12]

    @property
    def recovered_by(self) -> Subject:
        if not self.job_name:
            return self.sender
        return self.job_namespace, self.job_name, "COMPLETE" if self.event_type == UNKNOWN_TYPE else self.event_type


def read(connection: Connection, now: float) -> list[Loss]:
    """Returns the open losses, the latest first."""
    query = select(*losses.c[Loss._fields]).where(losses.c.last_at > now - KEPT_SECONDS)
    return list(map(Loss._make, connection.execute(query.order_by(losses.c.last_at.desc(), losses.c.id))))


def add(database: Database, new_losses: Collection[Loss], now: float) -> None:
    insert = database.upsert(losses)
    old, new = losses.c, insert.excluded
    is_later = new.last_at > old.last_at
    merged = {
        "refusals": old.refusals + new.refusals,
        "first_at": case((new.first_at < old.first_at, new.first_at), else_=old.first_at),
        **{name: case((is_later, new[name]), else_=old[name]) for name in ("sender", "producer", "answer", "last_at")},
    }
    with database.write() as connection:
        connection.execute(delete(losses).where(has_expired(now)))
        stored = dict(connection.execute(select(losses.c.id, losses.c.code)).all())
        fitting = _MergedLosses(stored)
        fitting.add(new_losses)
        # In one order, so that two replicas cannot wait for each other's rows.
        rows = [{"id": loss_id, **loss._asdict()} for loss_id, loss in sorted(fitting.losses.items())]
        connection.execute(insert.on_conflict_do_update(["id"], set_=merged), rows)


def has_expired(now: float) -> ColumnElement[bool]:
    return losses.c.last_at <= now - KEPT_SECONDS


def end(connection: Connection, ended: Collection[Loss]) -> None:
    """Deletes these, except one that has had another refusal since it was read."""
    unchanged = losses.c.id == bindparam("loss"), losses.c.last_at <= bindparam("read_at")
    if rows := [{"loss": loss.id, "read_at": loss.last_at} for loss in sorted(ended, key=lambda loss: loss.id)]:
        connection.execute(delete(losses).where(*unchanged), rows)


def has_job(connection: Connection, namespace: str | None, name: str) -> bool:
    return connection.scalar(select(losses.c.id).where(*_of_job(namespace, name)).limit(1)) is not None


def forget_job(connection: Connection, namespace: str | None, name: str) -> None:
    connection.execute(delete(losses).where(*_of_job(namespace, name)))


def _of_job(namespace: str | None, name: str) -> list[ColumnElement[bool]]:
    in_namespace = [losses.c.job_namespace == bounded(namespace)] if namespace else []
    return [losses.c.job_name == bounded(name), *in_namespace]


class _MergedLosses:
    """Adds up losses by id, within MAX_LOSSES. `codes` has the code of each id that takes up room already."""

    def __init__(self, codes: dict[str, str]) -> None:
        self.losses: dict[str, Loss] = {}
        self._ids = set(codes)
        self._sizes = Counter(codes.values())

    def add(self, new_losses: Iterable[Loss]) -> None:
        for loss in new_losses:
            loss_id = loss.id
            if loss_id not in self._ids and self._sizes[loss.code] >= MAX_LOSSES:
                loss = loss._replace(job_namespace=None, job_name=None, event_type=None, sender=OTHERS)
                loss_id = loss.id
            if loss_id not in self._ids:
                self._ids.add(loss_id)
                self._sizes[loss.code] += 1
            if other := self.losses.get(loss_id):
                latest = loss if loss.last_at >= other.last_at else other
                first_at = min(loss.first_at, other.first_at)
                loss = latest._replace(refusals=loss.refusals + other.refusals, first_at=first_at)
            self.losses[loss_id] = loss


class LossLog:
    """One process's refusals and accepted events. A thread takes them to the store, so no answer waits for that."""

    def __init__(self, database: Database, clock: Callable[[], float] = time.time) -> None:
        self._database = database
        self._clock = clock
        self._lock = threading.Lock()
        self._unsaved = _MergedLosses({})
        # When each subject last got in. The newer one takes the older one's place every REMEMBERED_SECONDS.
        self._accepted_at: dict[Subject, float] = {}
        self._accepted_earlier_at: dict[Subject, float] = {}
        self._forget_at = 0.0
        self._thread: threading.Thread | None = None
        self._has_refusals = threading.Event()
        self._closing = threading.Event()

    def refused(self, new_losses: Iterable[Loss]) -> None:
        with self._lock:
            self._unsaved.add(new_losses)
            self._start()
        self._has_refusals.set()

    def accepted(self, arrivals: Iterable[Arrival], sender: str) -> None:
        with self._lock:
            for arrival in arrivals:
                namespace, name = arrival["job_namespace"] or "", arrival["job_name"] or ""
                job = namespace[:MAX_REASON_LENGTH], name[:MAX_REASON_LENGTH], arrival["event_type"]
                self._accepted_at[job] = self._accepted_at[sender] = arrival["received_at"]
            self._start()

    def close(self) -> None:
        self._closing.set()
        self._has_refusals.set()
        if thread := self._thread:
            thread.join()

    def single_pass(self) -> None:
        """Saves the refusals, and ends the losses that have been recovered."""
        now = self._clock()
        with self._lock:
            new_losses = list(self._unsaved.losses.values())
            self._unsaved = _MergedLosses({})
        try:
            if new_losses:
                add(self._database, new_losses, now)
        except StoreUnavailable:
            # Most likely that is why they were refused. The status tells of them once it is back.
            with self._lock:
                self._unsaved.add(new_losses)
            raise
        with self._database.read() as connection:
            recovered = [
                loss for loss in read(connection, now) if self._last_accepted_at(loss.recovered_by) > loss.last_at
            ]
        if recovered:
            with self._database.write() as connection:
                end(connection, recovered)
        if now >= self._forget_at:
            self._forget_at = now + REMEMBERED_SECONDS
            with self._lock:
                self._accepted_earlier_at, self._accepted_at = self._accepted_at, {}

    def _last_accepted_at(self, subject: Subject) -> float:
        return self._accepted_at.get(subject) or self._accepted_earlier_at.get(subject, 0)

    def _start(self) -> None:
        if self._thread is None:
            self._thread = threading.Thread(target=self._run_until_idle, name="losses", daemon=True)
            self._thread.start()

    def _run_until_idle(self) -> None:
        while not self._closing.is_set():
            self._has_refusals.clear()
            try:
                self.single_pass()
            except StoreUnavailable as error:
                log.debug("losses wait for the database", error=str(error))
                self._forget_at = self._clock() + REMEMBERED_SECONDS
            except Exception:
                log.exception("saving losses raised")
            with self._lock:
                if not (self._unsaved.losses or self._accepted_at or self._accepted_earlier_at):
                    self._thread = None
                    return
            self._has_refusals.wait(POLL_SECONDS)
            self._closing.wait(PAUSE_SECONDS)
