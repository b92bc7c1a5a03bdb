"""What passes between the processes about settings: the latest reload one way, and what each has in force the other."""

from typing import Any, NamedTuple

import orjson
from sqlalchemy import BigInteger, Column, Connection, Double, Integer, Table, Text, delete, select

from bridge.store.database import Database
from bridge.store.packing import json_text
from bridge.store.schema import metadata

REPORT_SECONDS = 5
# A process that has not reported for so long is taken to have ended.
SILENT_SECONDS = 15

# One row. Times here are by the database's clock.
latest_reload = Table(
    "latest_reload",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("operation_id", BigInteger, nullable=False),
    Column("published_at", Double, nullable=False),
    # JSON.
    Column("settings", Text, nullable=False),
)

settings_in_force = Table(
    "settings_in_force",
    metadata,
    Column("process", Text, primary_key=True),
    Column("replica", Text, nullable=False),
    Column("digest", Text, nullable=False),
    # Null while it has the settings that its replica started with.
    Column("reload_id", BigInteger),
    # Why it cannot take the latest reload.
    Column("error", Text),
    Column("changed_at", Double, nullable=False),
    Column("reported_at", Double, nullable=False),
)


class LatestReload(NamedTuple):
    operation_id: int
    age_seconds: float


class ProcessReport(NamedTuple):
    process: str
    replica: str
    digest: str
    reload_id: int | None
    error: str | None
    # For how long it has had this digest.
    age_seconds: float


def publish(database: Database, connection: Connection, operation_id: int, settings: dict[str, Any]) -> None:
    values = {"operation_id": operation_id, "published_at": database.clock, "settings": json_text(settings)}
    row = database.upsert(latest_reload).values(id=1, **values)
    connection.execute(
        row.on_conflict_do_update(["id"], set_=values, where=latest_reload.c.operation_id < operation_id)
    )


def latest(database: Database, connection: Connection) -> LatestReload | None:
    query = select(latest_reload.c.operation_id, database.clock - latest_reload.c.published_at)
    return next((LatestReload(*row) for row in connection.execute(query)), None)


def published(connection: Connection) -> tuple[int, Any]:
    """The latest reload's operation and settings. There has to be one."""
    operation_id, settings = connection.execute(select(*latest_reload.c["operation_id", "settings"])).one()
    return operation_id, orjson.loads(settings)


def report(database: Database, state: ProcessReport) -> None:
    values = state._asdict() | {"changed_at": database.clock - state.age_seconds, "reported_at": database.clock}
    del values["age_seconds"]
    silent = select(settings_in_force.c.process).where(settings_in_force.c.reported_at < database.clock - 3600)
    with database.write() as connection:
        connection.execute(
            database.upsert(settings_in_force).values(values).on_conflict_do_update(["process"], set_=values)
        )
        gone = settings_in_force.c.process.in_(silent.with_for_update(skip_locked=True))
        connection.execute(delete(settings_in_force).where(gone))


def reports(database: Database, connection: Connection) -> list[ProcessReport]:
    """Of the processes that are alive."""
    rows = settings_in_force.c
    query = select(*rows["process", "replica", "digest", "reload_id", "error"], database.clock - rows.changed_at)
    query = query.where(rows.reported_at > database.clock - SILENT_SECONDS).order_by(rows.replica, rows.process)
    return list(map(ProcessReport._make, connection.execute(query)))


def replicas_that_deliver(database: Database, connection: Connection) -> list[str]:
    """Returns the replicas that are alive and have started a delivery process, even if that has fallen silent."""
    rows = settings_in_force.c
    alive = select(rows.replica).where(rows.reported_at > database.clock - SILENT_SECONDS)
    query = select(rows.replica).where(rows.process.contains("/delivery-"), rows.replica.in_(alive)).distinct()
    return sorted(connection.scalars(query))


def forget_replica(database: Database, name: str) -> None:
    with database.write() as connection:
        connection.execute(delete(settings_in_force).where(settings_in_force.c.replica == name))
