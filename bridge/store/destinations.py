"""What passes between a destination's delivery and its operators: reports one way, pause and resume the other."""

from dataclasses import dataclass
from enum import StrEnum

import msgspec
from sqlalchemy import ColumnElement, Connection, select

from bridge.store import operations
from bridge.store.counts import tallies
from bridge.store.database import Database
from bridge.store.leases import Lease, fenced
from bridge.store.operations import Action
from bridge.store.packing import json_text
from bridge.store.schema import EventState, destinations


class Health(StrEnum):
    HEALTHY = "healthy"
    # Calls fail or are throttled, and the bridge expects that to pass by itself.
    DEGRADED = "degraded"
    # Nothing will be delivered until somebody acts.
    PAUSED = "paused"


@dataclass(frozen=True)
class DeliveryReport:
    health: Health = Health.HEALTHY
    holder: str | None = None
    pace_per_minute: float | None = None
    calls_per_minute: float = 0
    events_per_minute: float = 0
    last_success_at: float | None = None
    last_error: str | None = None
    last_error_at: float | None = None
    remedy: str | None = None
    next_probe_at: float | None = None
    # Set while Google has refused many runs in a row.
    refused_runs: int = 0
    commonest_refusal: str | None = None


@dataclass(frozen=True)
class DestinationRecord:
    paused_by_operator: bool = False
    resumes: int = 0
    reported_at: float | None = None
    report: DeliveryReport = DeliveryReport()


def read_all(connection: Connection, *where: ColumnElement[bool]) -> dict[str, DestinationRecord]:
    return {
        row.name: DestinationRecord(row.paused_by_operator, row.resumes, row.reported_at, _report(row.report))
        for row in connection.execute(select(destinations).where(*where))
    }


def read(database: Database, name: str) -> DestinationRecord:
    with database.read() as connection:
        return read_all(connection, destinations.c.name == name).get(name, DestinationRecord())


def publish(database: Database, lease: Lease, report: DeliveryReport, now: float) -> None:
    values = {"report": json_text(report), "reported_at": now}
    row = database.upsert(destinations).values(name=lease.name, paused_by_operator=False, resumes=0, **values)
    with fenced(database, lease) as connection:
        connection.execute(row.on_conflict_do_update(["name"], set_=values))


def set_paused(database: Database, name: str, paused: bool, actor: str, now: float) -> int:
    """Resuming also ends any backoff, so it is the way to say "I have fixed it". Gives the operation's id."""
    resumed = int(not paused)
    row = database.upsert(destinations).values(name=name, paused_by_operator=paused, resumes=resumed)
    change = {"paused_by_operator": paused, "resumes": destinations.c.resumes + resumed}
    with database.write() as connection:
        connection.execute(row.on_conflict_do_update(["name"], set_=change))
        pending = tallies.count(connection, EventState.PENDING, name)
        action = Action.PAUSE if paused else Action.RESUME
        return operations.record(connection, action, actor, {"destination": name}, pending, now)


def end_backoff(database: Database, name: str, actor: str, now: float) -> int | None:
    """Gives the operation's id, or None if an operator has paused the destination."""
    row = database.upsert(destinations).values(name=name, paused_by_operator=False, resumes=1)
    change = {"resumes": destinations.c.resumes + 1}
    unless_paused = row.on_conflict_do_update(["name"], set_=change, where=~destinations.c.paused_by_operator)
    with database.write() as connection:
        if connection.scalar(unless_paused.returning(destinations.c.name)) is None:
            return None
        pending = tallies.count(connection, EventState.PENDING, name)
        return operations.record(connection, Action.RETRY, actor, {"destination": name}, pending, now)


def _report(stored: str | None) -> DeliveryReport:
    """A field that only a newer release on the same database knows is passed over."""
    return msgspec.json.decode(stored or "{}", type=DeliveryReport)
