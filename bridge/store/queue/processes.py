"""What each job's process should say, and whether Dataplex has been told. All of a job's runs share it."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from bridge.store.database import Database
from bridge.store.packing import pack, unpack
from bridge.store.schema import processes
from bridge.translate.lineage import LineageProcess


class ProcessRecord(NamedTuple):
    id: str
    process: LineageProcess
    as_of: str
    version: int
    written_at: float | None
    columns_digest: str | None = None
    columns_written_at: float | None = None


def load(database: Database, destination: str, ids: Collection[str]) -> dict[str, ProcessRecord]:
    with database.read() as connection:
        return find(connection, destination, ids)


def find(connection: Connection, destination: str, ids: Collection[str]) -> dict[str, ProcessRecord]:
    query = select(processes).where(processes.c.destination == destination, processes.c.id.in_(ids))
    return {
        row.id: ProcessRecord(
            row.id,
            LineageProcess(**unpack(row.description)),
            row.as_of,
            row.version,
            row.written_at,
            row.columns_digest,
            row.columns_written_at,
        )
        for row in connection.execute(query)
    }


def save(
    database: Database, connection: Connection, destination: str, records: Collection[ProcessRecord], now: float
) -> None:
    rows = [
        {
            "destination": destination,
            "id": record.id,
            "as_of": record.as_of,
            "version": record.version,
            "written_at": record.written_at,
            "seen_at": now,
            "description": pack(record.process),
        }
        for record in records
    ]
    if rows:
        insert = database.upsert(processes)
        replaced = {name: insert.excluded[name] for name in rows[0] if name not in ("destination", "id")}
        connection.execute(insert.on_conflict_do_update(["destination", "id"], set_=replaced), rows)


def mark_written(connection: Connection, destination: str, records: Collection[ProcessRecord], now: float) -> None:
    """Counts only for the version that was sent: a newer one is still to be written."""
    if records:
        same = (processes.c.id == bindparam("process")) & (processes.c.version == bindparam("sent"))
        written = update(processes).where(processes.c.destination == destination, same).values(written_at=now)
        connection.execute(written, [{"process": record.id, "sent": record.version} for record in records])


def mark_columns(connection: Connection, destination: str, digests: Mapping[str, str | None], now: float) -> None:
    """By process id: the column links that Dataplex now has, or None if that is no longer known."""
    if digests:
        marked = update(processes).where(processes.c.destination == destination, processes.c.id == bindparam("process"))
        rows = [{"process": process_id, "columns_digest": digests[process_id]} for process_id in sorted(digests)]
        connection.execute(marked.values(columns_written_at=now), rows)


def mark_lost(connection: Connection, destination: str, ids: Collection[str]) -> None:
    if ids:
        lost = update(processes).where(processes.c.destination == destination, processes.c.id.in_(ids))
        connection.execute(lost.values(version=processes.c.version + 1, written_at=None, columns_digest=None))
