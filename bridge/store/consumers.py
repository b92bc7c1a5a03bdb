"""What each Kafka consumer last said of itself, for the status."""

from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Connection, Double, Integer, Table, Text, delete, select

from bridge.store.database import Database
from bridge.store.schema import metadata

REPORT_SECONDS = 5
SILENT_SECONDS = 30

kafka_consumers = Table(
    "kafka_consumers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("partitions", Integer, nullable=False),
    # Of the whole group. Null if the brokers did not say.
    Column("lag", BigInteger),
    Column("error", Text),
    Column("remedy", Text),
    # By the database's clock.
    Column("reported_at", Double, nullable=False),
)


class ConsumerReport(NamedTuple):
    name: str
    partitions: int
    lag: int | None
    error: str | None
    remedy: str | None


def publish(database: Database, report: ConsumerReport) -> None:
    row = report._asdict() | {"reported_at": database.clock}
    with database.write() as connection:
        connection.execute(database.upsert(kafka_consumers).values(row).on_conflict_do_update(["name"], set_=row))


def forget(database: Database, name: str) -> None:
    """And any that died long ago."""
    is_gone = (kafka_consumers.c.name == name) | (kafka_consumers.c.reported_at < database.clock - 3600)
    with database.write() as connection:
        connection.execute(delete(kafka_consumers).where(is_gone))


def reports(database: Database, connection: Connection) -> list[ConsumerReport]:
    """Of those that are not silent, the latest first."""
    reported_at = kafka_consumers.c.reported_at
    query = select(*kafka_consumers.c[ConsumerReport._fields]).where(reported_at > database.clock - SILENT_SECONDS)
    return [ConsumerReport(*row) for row in connection.execute(query.order_by(reported_at.desc()))]
