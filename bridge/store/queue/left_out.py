"""The runs that a rule kept out on arrival. They have only their events, so a preview of new rules reads those."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import exists, select

from bridge.events.event import Event
from bridge.store.database import Database
from bridge.store.queue.arrivals import restored
from bridge.store.queue.remembered import IS_DBT_NOISE, PAGE
from bridge.store.schema import EventState, events, runs

EVENTS_READ = 200


class SkippedRun(NamedTuple):
    key: bytes
    destination: str
    job_namespace: str
    job_name: str


def runs_never_planned(database: Database, *, with_dbt_noise: bool) -> Iterator[SkippedRun]:
    is_planned = exists().where(runs.c.key == events.c.run_key, runs.c.folded.is_not(None))
    query = select(*events.c["run_key", "destination", "job_namespace", "job_name"]).order_by(events.c.run_key)
    query = query.where(
        events.c.state.concat("") == EventState.SKIPPED, ~is_planned, *([] if with_dbt_noise else [~IS_DBT_NOISE])
    )
    after = b""
    while True:
        with database.read() as connection:
            rows = connection.execute(query.where(events.c.run_key > after).limit(PAGE)).all()
        if not rows:
            return
        yield from dict.fromkeys(map(SkippedRun._make, rows))
        after = rows[-1].run_key


def events_of(database: Database, key: bytes) -> list[tuple[Event, str | None]]:
    """The run's latest, each with the name of its API key."""
    columns = events.c["key_name", "kind", "payload", "job_namespace", "job_name", "run_id"]
    query = select(*columns).where(events.c.run_key == key).order_by(events.c.id.desc()).limit(EVENTS_READ)
    with database.read() as connection:
        return [(restored(*event), key_name) for key_name, *event in connection.execute(query)]
