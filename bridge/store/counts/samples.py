"""Throughput and backlog over time, sampled from the tallies."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from bridge.store.counts import tallies
from bridge.store.counts.tallies import Total
from bridge.store.database import Database
from bridge.store.schema import EventState, samples


class Sample(NamedTuple):
    """The totals since the database was made, and the backlog, as last seen in one minute since the epoch."""

    minute: int
    received: int
    delivered: int
    failed: int
    pending: int


def current(connection: Connection, now: float) -> Sample:
    counts = tallies.read(connection)
    names = (Total.RECEIVED, Total.DELIVERED, Total.FAILED, EventState.PENDING)
    return Sample(int(now // 60), *map(counts.total, names))


def take(database: Database, now: float) -> None:
    with database.write() as connection:
        sample = current(connection, now)._asdict()
        connection.execute(database.upsert(samples).values(sample).on_conflict_do_update(["minute"], set_=sample))


def since(connection: Connection, start: float) -> list[Sample]:
    """Oldest first. Minutes in which no delivery process ran are missing."""
    query = select(samples).where(samples.c.minute >= int(start // 60)).order_by(samples.c.minute)
    return [Sample(*row) for row in connection.execute(query)]
