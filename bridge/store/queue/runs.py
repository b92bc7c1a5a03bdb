"""One destination's queue of runs: take those that are due, store their plans, record their outcomes."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, partial
from typing import Any, NamedTuple

from sqlalchemy import Boolean, Connection, Executable, Select, bindparam, case, func, select, update

from bridge.plan.processes import ProcessRecord
from bridge.plan.removal import Permit
from bridge.plan.writes import DrawnColumns
from bridge.store import effects
from bridge.store.catalog import entries as catalog
from bridge.store.counts import tallies, usage
from bridge.store.counts.tallies import Total
from bridge.store.counts.usage import Usage
from bridge.store.database import Database
from bridge.store.leases import Lease, fenced, fenced_step, update_in_steps
from bridge.store.ledger import recording as ledger
from bridge.store.ledger.batches import SettledRun
from bridge.store.ledger.removal import LedgerJob
from bridge.store.ledger.rows import in_chunks
from bridge.store.ledger.unfounded import withdraw_unfounded
from bridge.store.queue import failed_runs, permits, processes
from bridge.store.queue.arrivals import bounded
from bridge.store.queue.ordering import in_order
from bridge.store.queue.permits import ServedPermit
from bridge.store.queue.remembered import RunScope
from bridge.store.schema import IS_PENDING, LANES, LIVE_LANE, RENEWAL_LANE, REPLAY_LANE, EventState, events, runs
from bridge.translate.ids import process_id
from bridge.translate.lineage import Link, LinkIdentity

# Bounds the memory of one take, however long the backlog. A run with more events is folded over several takes.
MAX_EVENTS_PER_TAKE = 2000
MAX_BYTES_PER_TAKE = 32 * 1024 * 1024
# The types of event that neither begin nor end a run.
PROGRESS_TYPES = ("RUNNING", "OTHER")
TOTALS = {EventState.DELIVERED: Total.DELIVERED, EventState.SKIPPED: Total.SKIPPED, EventState.FAILED: Total.FAILED}


class TakeOrder(Enum):
    """Which of the due runs a take prefers. A run is untried unless its last try failed."""

    DUE = auto()
    UNTRIED_FIRST = auto()
    NEWEST_UNTRIED = auto()
    # The newest untried run, or else the one whose last try is longest ago, due or not.
    PROBE = auto()


class PendingEvent(NamedTuple):
    id: int
    kind: str
    key_name: str | None
    changed_at: float
    event_type: str | None
    replay_id: int | None
    # Of its JSON.
    size: int
    payload: bytes
    scrubbing: int | None


@dataclass(slots=True)
class DueRun:
    key: bytes
    job_namespace: str
    job_name: str
    run_id: str
    producer: str
    first_received_at: float
    last_received_at: float
    replays: int
    amended_by: int | None
    lane: int
    # Packed, or None before the first plan.
    history: bytes | None
    memory: bytes | None
    folded: bytes | None
    events: list[PendingEvent] = field(default_factory=list)
    permits: list[Permit] = field(default_factory=list)
    taken_at: float = field(default=math.inf, kw_only=True)

    @property
    def job(self) -> tuple[str, str]:
        return self.job_namespace, self.job_name

    @property
    def is_for_renewal(self) -> bool:
        return self.lane == RENEWAL_LANE and not (self.events or self.permits or self.amended_by)


class StoredPlan(NamedTuple):
    key: bytes
    folded: bytes | None
    memory: bytes | None


class Settlement(NamedTuple):
    state: EventState
    cause: str | None = None
    reason: str | None = None


class RemovedLinks(NamedTuple):
    """What the removal of a run's links means for the rest of its job."""

    job_namespace: str
    job_name: str
    operation_id: int
    # Column links that Dataplex had from this run, and on which the job's other runs may have counted.
    columns: set[LinkIdentity]
    # Those that it drew before it failed. An operation sees to the ledger itself.
    failed: list[Link]


@dataclass(slots=True)
class Outcome:
    key: bytes
    # By event id. Only events that the plan folded: one that arrived since stays pending.
    settled: dict[int, Settlement] = field(default_factory=dict)
    # Packed, or None for no change.
    history: bytes | None = None
    memory: bytes | None = None
    # Set if the try did not succeed.
    tried_at: float | None = None
    # A COMPLETE that came after this has had no try, whatever became of this one.
    taken_at: float = math.inf
    retry_at: float | None = None
    # `retry_at` only gathers the run's progress events, so it does not hold if its end or a replay has come meanwhile.
    is_debounced: bool = False
    wake_at: float | None = None
    # Where it waits, unless it has pending events.
    lane: int = LIVE_LANE
    # A failure with no pending event to carry it. The run's last event does, so that an operator sees it.
    # If its events have expired, the run itself does, until an outcome says that it `is_written`.
    late_failure: Settlement | None = None
    is_written: bool = False
    written_process: ProcessRecord | None = None
    lost_process_id: str | None = None
    # The process's id, and the column links that this run has written for it.
    written_columns: tuple[str, DrawnColumns] | None = None
    served: list[ServedPermit] = field(default_factory=list)
    removed: RemovedLinks | None = None
    renewed_links: int = 0
    settled_run: SettledRun | None = None
    usage: Usage | None = None


class _StillPending(NamedTuple):
    """Of the events, or else the permits, that an outcome has not settled."""

    since: float | None = None
    any_is_live: bool = True
    all_are_progress: bool = True
    completed_at: float | None = None


DUE_COLUMNS = [runs.c[name] for name in DueRun.__slots__ if name not in ("events", "permits", "taken_at")]
ONE_RUN = update(runs).where(runs.c.key == bindparam("run"))


class RunQueue:
    def __init__(self, database: Database, lease: Lease, *, keeps_catalog: bool = False) -> None:
        self.keeps_catalog = keeps_catalog
        self.database = database
        self.lease = lease
        self.destination = lease.name
        self._scheduled = (runs.c.destination == self.destination) & runs.c.due_at.is_not(None)

    def next_due_at(self) -> float | None:
        with self.database.read() as connection:
            return min((at for at in connection.execute(self._earliest_of_lanes).one() if at is not None), default=None)

    @cached_property
    def _earliest_of_lanes(self) -> Executable:
        lanes = (self._waiting(lane).with_only_columns(func.min(runs.c.due_at)) for lane in LANES)
        return select(*(lane.scalar_subquery() for lane in lanes))

    def take(
        self,
        now: float,
        limit: int,
        order: TakeOrder = TakeOrder.DUE,
        *,
        due_since: float = 0,
        open_runs: Collection[bytes] = (),
    ) -> list[DueRun]:
        """Live runs before replayed ones, and renewals last. Each stays taken until its outcome is recorded."""
        keys: list[bytes] = []
        # Only the lease's holder takes runs, so choosing them needs no lock.
        with self.database.read() as connection:
            for query in self._candidates(now, order, due_since):
                if len(keys) < limit:
                    keys += connection.scalars(query.where(runs.c.key.not_in(keys)).limit(limit - len(keys)))
            is_probe = order in (TakeOrder.NEWEST_UNTRIED, TakeOrder.PROBE)
            keys = in_order(
                connection, self.destination, keys, open_runs, self.database.limits.settle_seconds, is_probe=is_probe
            )
            keys, event_ids = _what_fits(connection, keys)
        if not keys:
            return []
        # Read only now: until a run is marked as taken, a retraction or an erasure may change it.
        with fenced(self.database, self.lease) as connection:
            self._lock(connection, keys)
            marked = update(runs).where(runs.c.key.in_(keys), runs.c.due_at.is_not(None)).values(taken=1)
            found = {row.key: DueRun(*row, taken_at=now) for row in connection.execute(marked.returning(*DUE_COLUMNS))}
            for key, its_permits in permits.of_runs(connection, list(found)).items():
                found[key].permits = its_permits
        pending = select(events.c.run_key, *(events.c[name] for name in PendingEvent._fields))
        with self.database.read() as connection:
            for key, *event in connection.execute(pending.where(events.c.id.in_(event_ids)).order_by(events.c.id)):
                if key in found:
                    found[key].events.append(PendingEvent(*event))
        return [found[key] for key in keys if key in found]

    def orphans(self, active: Collection[bytes]) -> list[DueRun]:
        """Runs that are marked as taken although nobody works on them. Their events are not loaded."""
        with self.database.read() as connection:
            rows = connection.execute(select(*DUE_COLUMNS).where(self._scheduled, runs.c.taken == 1))
            return [DueRun(*row) for row in rows if row.key not in active]

    def store_plans(self, plans: Sequence[StoredPlan], described: Collection[ProcessRecord], now: float) -> None:
        if not plans and not described:
            return
        with fenced(self.database, self.lease) as connection:
            if plans:
                rows = [{"run": plan.key, "folded": plan.folded, "memory": plan.memory} for plan in sorted(plans)]
                connection.execute(ONE_RUN, rows)
            processes.save(self.database, connection, self.destination, described, now)

    def record(self, outcomes: Sequence[Outcome], now: float) -> None:
        """Settles the events, gives the runs back, and notes what they wrote, all in one transaction.

        Only what is too much for one goes first, in steps that are harmless to repeat.
        """
        if not outcomes:
            return
        settled_runs = [outcome.settled_run for outcome in outcomes if outcome.settled_run]
        step = partial(fenced_step, self.database, self.lease)
        recording = (self.destination, settled_runs, now)
        needs_ledger = not ledger.record_if_large(self.database, step, *recording)
        needs_entries = self.keeps_catalog and not catalog.record_if_large(self.database, step, *recording)
        with fenced(self.database, self.lease) as connection:
            # A receiver locks a run after it inserts the event. So with the lock held, either `_reschedule` sees
            # its event, or it makes the run due after us. Ids would not tell: they commit out of order.
            self._lock(connection, [outcome.key for outcome in outcomes])
            changes = self._settle(connection, outcomes, now)
            changes[Total.RENEWED, self.destination] += sum(outcome.renewed_links for outcome in outcomes)
            served = [(outcome.key, permit) for outcome in outcomes for permit in outcome.served]
            permits.serve(self.database, connection, self.destination, served, now)
            _reschedule(connection, outcomes, self.database.limits.settle_seconds, now)
            self._mark_processes(connection, outcomes, now)
            for removed in filter(None, (outcome.removed for outcome in outcomes)):
                self._redraw_columns(connection, removed, now)
            if needs_ledger:
                ledger.record(self.database, connection, *recording)
            if needs_entries:
                catalog.record(self.database, connection, *recording)
            usage.add(self.database, connection, self.destination, (o.usage for o in outcomes if o.usage), now)
            tallies.add(self.database, connection, changes, now)
        for removed in (outcome.removed for outcome in outcomes if outcome.removed and outcome.removed.failed):
            # Apart, since it needs the ledger to itself.
            with fenced(self.database, self.lease) as connection:
                job = LedgerJob(self.destination, removed.job_namespace, removed.job_name)
                withdraw_unfounded(self.database, connection, job, removed.failed, now)

    def end_backoff(self, now: float) -> None:
        """Ends every run's backoff."""
        waiting = select(runs.c.key).where(self._scheduled, runs.c.tried_at.is_not(None), runs.c.due_at > now)
        some = runs.c.key.in_(waiting.limit(self.database.limits.rows_per_step).with_for_update(skip_locked=True))
        update_in_steps(self.database, self.lease, update(runs).where(some).values(due_at=now))

    def _candidates(self, now: float, order: TakeOrder, due_since: float) -> list[Select[*tuple[Any, ...]]]:
        lanes = [self._waiting(lane).where(runs.c.due_at.between(due_since, now)) for lane in LANES]
        untried = [lane.where(runs.c.tried_at.is_(None)) for lane in lanes]
        oldest = [lane.order_by(runs.c.due_at) for lane in lanes]
        newest = [lane.order_by(runs.c.due_at.desc()) for lane in untried]
        tried = select(runs.c.key).where(self._scheduled, runs.c.taken == 0, runs.c.tried_at.is_not(None))
        return {
            TakeOrder.DUE: oldest,
            TakeOrder.UNTRIED_FIRST: [untried[0].order_by(runs.c.due_at), *oldest],
            TakeOrder.NEWEST_UNTRIED: newest,
            TakeOrder.PROBE: [*newest, tried.order_by(runs.c.tried_at)],
        }[order]

    def _waiting(self, lane: int) -> Select[*tuple[Any, ...]]:
        return select(runs.c.key).where(self._scheduled, runs.c.taken == 0, runs.c.lane == lane)

    def _lock(self, connection: Connection, keys: list[bytes]) -> None:
        if not self.database.is_sqlite:
            connection.execute(select(runs.c.key).where(runs.c.key.in_(keys)).order_by(runs.c.key).with_for_update())

    def _mark_processes(self, connection: Connection, outcomes: Sequence[Outcome], now: float) -> None:
        written = {o.written_process.id: o.written_process for o in outcomes if o.written_process}
        processes.mark_written(connection, self.destination, written.values(), now)
        columns: dict[str, DrawnColumns | None] = {}
        for outcome in outcomes:
            if (removed := outcome.removed) and removed.columns:
                columns[process_id(removed.job_namespace, removed.job_name)] = None
            columns |= [outcome.written_columns] if outcome.written_columns else []
        processes.mark_columns(connection, self.destination, columns)
        processes.mark_lost(connection, self.destination, {o.lost_process_id for o in outcomes if o.lost_process_id})

    def _redraw_columns(self, connection: Connection, removed: RemovedLinks, now: float) -> None:
        """Has the job's newest run that left these column links to another run write them itself."""
        if not removed.columns:
            return
        job = RunScope(self.destination, removed.job_namespace, removed.job_name)
        if key := permits.run_to_redraw(connection, job, removed.operation_id, removed.columns):
            permits.add(connection, {key: Permit(removed.operation_id)}, now)

    def _settle(self, connection: Connection, outcomes: Sequence[Outcome], now: float) -> tallies.Changes:
        groups: defaultdict[tuple[EventState, Settlement], list[int]] = defaultdict(list)
        for outcome in outcomes:
            for event_id, settlement in outcome.settled.items():
                groups[EventState.PENDING, settlement].append(event_id)
            if outcome.late_failure:
                delivered = (events.c.run_key == outcome.key) & (events.c.state == EventState.DELIVERED)
                if last := connection.scalar(select(func.max(events.c.id)).where(delivered)):
                    groups[EventState.DELIVERED, outcome.late_failure].append(last)
                else:
                    failed_runs.mark(connection, outcome.key, now)
        changes: tallies.Changes = Counter()
        for (before, (state, cause, reason)), ids in groups.items():
            # `|| ''` keeps the planner on the ids; it would otherwise walk every event in this state.
            settle = update(events).where(events.c.state.concat("") == before.value)
            settle = settle.values(state=state, cause=cause, reason=reason and bounded(reason), replay_id=None)
            for some in in_chunks(ids, MAX_EVENTS_PER_TAKE):
                effects.count_settled(self.database, connection, self.destination, some, state)
                moved = connection.execute(settle.where(events.c.id.in_(some)).values(changed_at=now)).rowcount
                changes[before, self.destination] -= moved
                changes[state, self.destination] += moved
                changes[TOTALS[state], self.destination] += moved
        return changes


def _what_fits(connection: Connection, keys: list[bytes]) -> tuple[list[bytes], list[int]]:
    """As many of the runs as fit in one take, in order, and the ids of their pending events."""
    if not keys:
        return [], []
    index = connection.execute(
        select(events.c.run_key, events.c.id, events.c.size)
        .where(events.c.run_key.in_(keys), IS_PENDING)
        .order_by(*([events.c.id] if len(keys) == 1 else []))
        .limit(MAX_EVENTS_PER_TAKE + 1)
    ).all()
    if len(index) > MAX_EVENTS_PER_TAKE and len(keys) > 1:
        return _what_fits(connection, keys[: len(keys) // 2])
    sizes: defaultdict[bytes, list[tuple[int, int]]] = defaultdict(list)
    for key, event_id, size in index[:MAX_EVENTS_PER_TAKE]:
        sizes[key].append((event_id, size))
    chosen: list[bytes] = []
    ids: list[int] = []
    room = MAX_BYTES_PER_TAKE
    for key in keys:
        if chosen and sum(size for _, size in sizes[key]) > room:
            break
        chosen.append(key)
        for event_id, size in sorted(sizes[key]):
            if room > 0:
                ids.append(event_id)
                room -= size
    return chosen, ids


def _reschedule(connection: Connection, outcomes: Sequence[Outcome], settle_seconds: float, now: float) -> None:
    """A run is due again if it is to be retried, has pending events or an open permit, or holds links back."""
    is_progress = events.c.event_type.in_(PROGRESS_TYPES) & events.c.replay_id.is_(None)
    waiting = select(
        events.c.run_key,
        func.min(events.c.changed_at),
        func.count() > func.count(events.c.replay_id),
        func.count() == func.count().filter(is_progress),
        func.max(events.c.changed_at).filter(events.c.event_type == "COMPLETE"),
    ).where(events.c.run_key.in_([outcome.key for outcome in outcomes]), IS_PENDING)
    left = {key: _StillPending(*rest) for key, *rest in connection.execute(waiting.group_by(events.c.run_key))}
    given_back = ONE_RUN.values(
        taken=0,
        amended_by=case((bindparam("is_unfinished", type_=Boolean), runs.c.amended_by)),
        failed_at=case((~bindparam("is_written", type_=Boolean), runs.c.failed_at)),
        history=func.coalesce(bindparam("new_history", type_=runs.c.history.type), runs.c.history),
        memory=func.coalesce(bindparam("new_memory", type_=runs.c.memory.type), runs.c.memory),
    )
    for key in permits.of_runs(connection, [outcome.key for outcome in outcomes]).keys() - left.keys():
        left[key] = _StillPending(now - settle_seconds, any_is_live=False, all_are_progress=False)
    rows = [_schedule(outcome, left.get(outcome.key, _StillPending()), settle_seconds) for outcome in outcomes]
    connection.execute(given_back, rows)


def _schedule(outcome: Outcome, left: _StillPending, settle_seconds: float) -> dict[str, object]:
    has_untried_end = (left.completed_at or 0) > outcome.taken_at
    due_at = None if has_untried_end or (outcome.is_debounced and not left.all_are_progress) else outcome.retry_at
    if due_at is None:
        due_at = outcome.wake_at if left.since is None else left.since + settle_seconds
    return {
        "run": outcome.key,
        "due_at": due_at,
        "lane": outcome.lane if left.since is None else LIVE_LANE if left.any_is_live else REPLAY_LANE,
        "is_unfinished": outcome.retry_at is not None,
        "is_written": outcome.is_written,
        "tried_at": None if has_untried_end else outcome.tried_at,
        "new_history": outcome.history,
        "new_memory": outcome.memory,
    }
