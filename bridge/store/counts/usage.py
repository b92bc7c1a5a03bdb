"""What each producer costs: its runs, links and API calls, by the hour."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, Executable, func, select

from bridge.store.database import Database
from bridge.store.schema import usage

HOUR = 3600
COUNTS = ("runs", "links", "calls")


class Usage(NamedTuple):
    producer: str
    runs: int = 0
    links: int = 0
    calls: int = 0


def add(database: Database, connection: Connection, destination: str, used: Iterable[Usage], now: float) -> None:
    by_producer: dict[str, list[Usage]] = {}
    for one in used:
        by_producer.setdefault(one.producer, []).append(one)
    rows = [
        {"hour": int(now // HOUR), "destination": destination, "producer": producer}
        | {name: sum(getattr(one, name) for one in theirs) for name in COUNTS}
        # Sorted, so that two threads that record at once lock the rows in one order.
        for producer, theirs in sorted(by_producer.items())
    ]
    if rows:
        connection.execute(_addition(database), rows)


def last_day(connection: Connection, now: float) -> dict[str, Usage]:
    """This hour and the 23 before it."""
    sums = select(usage.c.producer, *(func.sum(usage.c[name]) for name in COUNTS)).group_by(usage.c.producer)
    rows = connection.execute(sums.where(usage.c.hour > int(now // HOUR) - 24))
    return {producer: Usage(producer, *map(int, counts)) for producer, *counts in rows}


@cache
def _addition(database: Database) -> Executable:
    insert = database.upsert(usage)
    sums = {name: usage.c[name] + insert.excluded[name] for name in COUNTS}
    return insert.on_conflict_do_update(["hour", "destination", "producer"], set_=sums)
