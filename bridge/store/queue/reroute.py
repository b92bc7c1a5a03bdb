"""Moves the waiting runs of a destination that is no longer configured to where today's routes send them."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, exists, func, select, update

from bridge.store.counts import tallies
from bridge.store.database import Database
from bridge.store.leases import Lease, fenced
from bridge.store.queue import remembered
from bridge.store.queue.arrivals import run_key
from bridge.store.queue.schedule import DueRow, make_due
from bridge.store.schema import EventState, events, runs

RUNS_PER_STEP = 50


def destinations_with_work(connection: Connection) -> set[str]:
    """Hops through the index from one destination to the next, where DISTINCT would read every due run."""
    found: list[str] = []
    scheduled = select(func.min(runs.c.destination)).where(runs.c.due_at.is_not(None))
    while name := connection.scalar(scheduled.where(runs.c.destination > (found[-1] if found else ""))):
        found.append(name)
    return set(found)


def reroute(
    database: Database, lease: Lease, choose: Callable[[str | None, str], str], now: float, before: float = math.inf
) -> int:
    """Moves a few runs under their old destination's lease, and says how many. `choose` takes key and namespace.

    Only runs whose last event came `before` are moved.
    """
    waiting = select(runs).where(_waiting(lease.name, before)).limit(RUNS_PER_STEP)
    changes: tallies.Changes = Counter()
    with fenced(database, lease) as connection:
        moving = connection.execute(waiting.with_for_update(skip_locked=True)).all()
        for run in moving:
            _move(database, connection, run, choose(run.key_name, run.job_namespace), changes, now)
        tallies.add(database, connection, changes, now)
    return len(moving)


def has_runs_to_move(connection: Connection, destination: str, before: float) -> bool:
    return bool(connection.scalar(select(exists().where(_waiting(destination, before)))))


def _waiting(destination: str, before: float) -> ColumnElement[bool]:
    return (runs.c.destination == destination) & runs.c.due_at.is_not(None) & (runs.c.last_received_at < before)


def _move(
    database: Database,
    connection: Connection,
    run: Row[*tuple[Any, ...]],
    to: str,
    changes: tallies.Changes,
    now: float,
) -> None:
    key = run_key(to, run.job_namespace, run.job_name, run.run_id)
    twin = events.alias("twin")
    already_there = exists().where(twin.c.digest == events.c.digest, twin.c.destination == to)
    # Its delivered events go too: the new destination has seen nothing of this run.
    for state in (EventState.PENDING, EventState.DELIVERED):
        these = (events.c.run_key == run.key) & (events.c.state == state)
        dropped = connection.execute(delete(events).where(these, already_there)).rowcount
        moved = connection.execute(
            update(events).where(these).values(destination=to, run_key=key, state=EventState.PENDING, changed_at=now)
        ).rowcount
        changes[state, run.destination] -= dropped + moved
        changes[EventState.PENDING, to] += moved
    same = DueRow._make(getattr(run, name) for name in DueRow._fields)
    make_due(database, connection, [same._replace(key=key, destination=to, due_at=now)])
    remembered.inherit_retractions(connection, key, run.memory)
    # Its oldest events may have been swept, and then only this remembers them.
    connection.execute(update(runs).where(runs.c.key == key, runs.c.folded.is_(None)).values(folded=run.folded))
    connection.execute(
        update(runs).where(runs.c.key == run.key).values(due_at=None, taken=0, tried_at=None, amended_by=None)
    )
