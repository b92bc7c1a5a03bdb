"""Has a backlog planned in the order in which its runs completed, whichever runs a take prefers.

A run learns from those that were planned before it: a `select *` needs the columns that the run before it wrote.
"""

from collections.abc import Collection
from itertools import takewhile
from typing import Any

from sqlalchemy import Connection, Row, Select, func, or_, select

from bridge.store.schema import IS_PENDING, events, runs

# How many of the runs that have waited longest are put in order.
MAX_RUNS = 2000
# A run whose datasets' names are longer than this together is taken to share one with any other.
MAX_CHARACTERS = 2000

_UNPLANNED_ENDS = (
    select(runs.c.key, runs.c.lane, events.c.id, events.c.changed_at)
    .join(events, events.c.run_key == runs.c.key)
    .where(IS_PENDING, events.c.event_type == "COMPLETE")
    .where(runs.c.tried_at.is_(None) | (runs.c.tried_at < events.c.changed_at))
)


def in_order(
    connection: Connection,
    destination: str,
    keys: list[bytes],
    open_runs: Collection[bytes],
    settle_seconds: float,
    *,
    is_probe: bool,
) -> list[bytes]:
    """Gives the place of each completed run among `keys` to the waiting run of its lane that completed first.

    A probe is chosen for being new, so it keeps its place unless an earlier run names one of its datasets.
    `open_runs` are being sent without their COMPLETE. If that has come meanwhile, the runs that completed later wait.
    """
    found = connection.execute(_UNPLANNED_ENDS.where(runs.c.key.in_([*keys, *open_runs]))).all() if keys else []
    chosen = [end for end in found if end.key not in open_runs]
    replacements: dict[bytes, bytes | None] = {}
    for lane in {end.lane for end in chosen}:
        ends = [end for end in chosen if end.lane == lane]
        # No run that completed before these is due later.
        due_by = max(end.changed_at for end in ends) + settle_seconds
        waiting = (
            select(runs.c.key)
            .where(runs.c.destination == destination, runs.c.taken == 0, runs.c.lane == lane, runs.c.due_at <= due_by)
            .order_by(runs.c.due_at)
            .limit(MAX_RUNS)
        )
        last = max(end.id for end in ends)
        earlier = _UNPLANNED_ENDS.where(runs.c.key.in_(waiting.correlate(None)), events.c.id < last)
        if is_probe and _is_unrelated(connection, last, waiting, earlier.where(runs.c.key.not_in(keys))):
            continue
        places = {end.key for end in ends}
        in_turn = _by_end([*(end for end in found if end.lane == lane), *connection.execute(earlier)])
        first = takewhile(lambda key: key not in open_runs, in_turn)
        replacements |= {key: next(first, None) for key in keys if key in places}
    return [taken for key in keys if (taken := replacements.get(key, key))]


def _by_end(ends: list[Row[*tuple[Any, ...]]]) -> list[bytes]:
    return list(dict.fromkeys(end.key for end in sorted(ends, key=lambda end: end.id)))


def _is_unrelated(
    connection: Connection, event_id: int, waiting: Select[bytes], earlier: Select[*tuple[Any, ...]]
) -> bool:
    """Whether it is certain that none of the earlier runs names a dataset of this event."""
    names = connection.scalar(select(events.c.datasets).where(events.c.id == event_id))
    if not names:
        return True
    if (
        len(names) > MAX_CHARACTERS
        or connection.scalar(select(func.count()).select_from(waiting.subquery())) == MAX_RUNS
    ):
        return False
    sharing = or_(*(events.c.datasets.icontains(name, autoescape=True) for name in names.split("\n")))
    return connection.execute(earlier.where(sharing).limit(1)).first() is None
