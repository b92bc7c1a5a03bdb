"""Moves a run, with all its events, from one destination to another."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, exists, func, select, update

from bridge.plan.memory import RunMemory
from bridge.store.counts import tallies
from bridge.store.database import Database
from bridge.store.leases import Lease, fenced
from bridge.store.packing import pack_record
from bridge.store.queue import permits
from bridge.store.queue.arrivals import run_key
from bridge.store.queue.remembered import memory_of
from bridge.store.queue.schedule import DueRow, make_due
from bridge.store.schema import REPLAY_LANE, EventState, events, runs
from bridge.store.schema import permits as stored_permits

RUNS_PER_STEP = 50


def destinations_with_work(connection: Connection) -> set[str]:
    """Hops through the index from one destination to the next, where DISTINCT would read every due run."""
    found: list[str] = []
    scheduled = select(func.min(runs.c.destination)).where(runs.c.due_at.is_not(None))
    while name := connection.scalar(scheduled.where(runs.c.destination > (found[-1] if found else ""))):
        found.append(name)
    return set(found)


def reroute(database: Database, lease: Lease, choose: Callable[[str | None, str, str], str], now: float) -> int:
    """Moves a few runs of a destination that is no longer configured, under its lease, and says how many.

    Only those that an operator has permitted to leave. `choose` takes the key, the namespace and the job.
    """
    waiting = select(runs).where(runs.c.key.in_(_leaving(lease.name))).limit(RUNS_PER_STEP)
    changes: tallies.Changes = Counter()
    with fenced(database, lease) as connection:
        moving = connection.execute(waiting.with_for_update(skip_locked=True)).all()
        for run in moving:
            to = choose(run.key_name, run.job_namespace, run.job_name)
            _move(database, connection, run, to, changes, now, can_clear=False)
        tallies.add(database, connection, changes, now)
    return len(moving)


def send_on(database: Database, lease: Lease, key: bytes, to: str, now: float) -> None:
    """For a run that the lease's holder has taken."""
    changes: tallies.Changes = Counter()
    with fenced(database, lease) as connection:
        names = connection.execute(
            select(*runs.c["job_namespace", "job_name", "run_id"]).where(runs.c.key == key)
        ).one()
        both = {run.key: run for run in _locked(connection, [key, run_key(to, *names)])}
        if all(not run.taken for run in both.values() if run.key != key):
            _move(database, connection, both[key], to, changes, now)
            tallies.add(database, connection, changes, now)
        else:
            # Its part there is in flight, and the outcome would overwrite what the move brings.
            later = now + database.limits.settle_seconds * (1 + random.random())
            connection.execute(update(runs).where(runs.c.key == key).values(taken=0, due_at=later))


def take_in(database: Database, lease: Lease, key: bytes, others: Collection[bytes], now: float) -> None:
    """Joins other destinations' parts to a run that the lease's holder has taken. One that is in flight is left."""
    changes: tallies.Changes = Counter()
    with fenced(database, lease) as connection:
        for run in _locked(connection, [key, *others]):
            if run.key != key and not run.taken:
                _move(database, connection, run, lease.name, changes, now)
        tallies.add(database, connection, changes, now)


def destinations_to_leave(connection: Connection) -> set[str]:
    return set(connection.scalars(select(stored_permits.c.destination).where(stored_permits.c.may_leave).distinct()))


def _leaving(destination: str) -> Select[bytes]:
    there = stored_permits.c.destination == destination
    return select(stored_permits.c.run_key).where(there, stored_permits.c.may_leave, permits.IS_OPEN)


def _locked(connection: Connection, keys: Collection[bytes]) -> Sequence[Row[*tuple[Any, ...]]]:
    return connection.execute(select(runs).where(runs.c.key.in_(keys)).order_by(runs.c.key).with_for_update()).all()


def _move(
    database: Database,
    connection: Connection,
    run: Row[*tuple[Any, ...]],
    to: str,
    changes: tallies.Changes,
    now: float,
    *,
    can_clear: bool = True,
) -> None:
    """`can_clear` is false if the bridge no longer reaches the old destination, and so can remove nothing there."""
    key = run_key(to, run.job_namespace, run.job_name, run.run_id)
    twin = events.alias("twin")
    already_there = exists().where(twin.c.digest == events.c.digest, twin.c.destination == to)
    # Its delivered events are pending again: the new destination has seen nothing of this run.
    again = {"state": EventState.PENDING, "changed_at": now, "cause": None, "reason": None}
    for state in (EventState.PENDING, EventState.DELIVERED, EventState.FAILED, EventState.SKIPPED):
        these = (events.c.run_key == run.key) & (events.c.state == state)
        values = again if state in (EventState.PENDING, EventState.DELIVERED) else {}
        dropped = connection.execute(delete(events).where(these, already_there)).rowcount
        moved = connection.execute(update(events).where(these).values(destination=to, run_key=key, **values)).rowcount
        changes[state, run.destination] -= dropped + moved
        changes[EventState.PENDING if values else state, to] += moved
    same = DueRow._make(getattr(run, name) for name in DueRow._fields)
    make_due(
        database, connection, [same._replace(key=key, destination=to, due_at=now, lane=min(run.lane, REPLAY_LANE))]
    )
    left = memory_of(run.memory)
    _arrive(connection, key, left, run.folded, run.first_received_at)
    permits.follow_move(database, connection, run.key, key, to, keeps_old=can_clear and run.memory is not None)
    if run.memory is None:
        connection.execute(delete(runs).where(runs.c.key == run.key))
        return
    # What it wrote here is remembered until a permit lets it be removed.
    memory = pack_record(replace(left, has_moved=True, replays=run.replays))
    due_at = now if permits.of_runs(connection, [run.key]) else None
    idle = {"due_at": due_at, "taken": 0, "tried_at": None, "amended_by": None, "failed_at": None}
    connection.execute(update(runs).where(runs.c.key == run.key).values(memory=memory, folded=None, **idle))


def _arrive(
    connection: Connection, key: bytes, left: RunMemory, folded: bytes | None, first_received_at: float
) -> None:
    """What was retracted stays so. The fold comes too, since the run's oldest events may have been swept."""
    (run,) = _locked(connection, [key])
    memory, packed = memory_of(run.memory), run.memory
    if memory.has_moved or not left.retracted <= memory.retracted or left.has_lost_events:
        memory.retracted |= left.retracted
        memory.retractions |= left.retractions
        memory.lost_inputs |= left.lost_inputs
        memory.has_moved, memory.has_lost_events = False, memory.has_lost_events or left.has_lost_events
        packed = pack_record(memory)
    values = {"memory": packed, "folded": run.folded or folded}
    values["first_received_at"] = min(run.first_received_at, first_received_at)
    connection.execute(update(runs).where(runs.c.key == key).values(values))
