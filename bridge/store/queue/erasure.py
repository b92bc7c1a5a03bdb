"""Deletes what is stored of the events and runs that a deletion request covers."""

from collections import Counter
from collections.abc import Collection

from sqlalchemy import Connection, delete, select, tuple_, update

from bridge.store import forwards
from bridge.store.counts import tallies
from bridge.store.database import Database
from bridge.store.ledger.removal import LedgerJob
from bridge.store.ledger.rows import in_chunks, rows_with_ids
from bridge.store.packing import unpack
from bridge.store.queue.arrivals import job_key
from bridge.store.queue.history import History
from bridge.store.queue.remembered import RunScope
from bridge.store.schema import REPLAY_LANE, events, processes, runs
from bridge.translate.ids import process_id


def events_of_run(connection: Connection, run_key: bytes) -> dict[int, float]:
    """When each was received, by its id."""
    query = select(events.c.id, events.c.received_at).where(events.c.run_key == run_key)
    return {row.id: row.received_at for row in connection.execute(query)}


def runs_of_events(connection: Connection, ids: Collection[int]) -> dict[int, bytes | None]:
    """The key of the run that each is in now, by its id."""
    return dict(rows_with_ids(connection, select(events.c.id, events.c.run_key), events.c.id, ids))


def jobs_told_only_by(connection: Connection, ids: Collection[int]) -> list[LedgerJob]:
    """The jobs of these events that have no other event."""
    job = events.c["destination", "job_namespace", "job_name"]
    theirs = Counter(map(LedgerJob._make, rows_with_ids(connection, select(*job), events.c.id, ids)))

    def has_no_more(one: LedgerJob) -> bool:
        same = select(events.c.id).where(events.c.job_key == job_key(one.name), tuple_(*job) == tuple(one))
        return connection.scalar(same.offset(theirs[one]).limit(1)) is None

    return [one for one in theirs if one.name and has_no_more(one)]


def delete_events(database: Database, connection: Connection, ids: Collection[int], now: float) -> int:
    changes: tallies.Changes = Counter()
    for some in in_chunks(ids):
        forwards.forget(connection, some)
        doomed = delete(events).where(events.c.id.in_(some))
        changes.subtract(map(tuple, connection.execute(doomed.returning(events.c.state, events.c.destination))))
    tallies.add(database, connection, changes, now)
    return -changes.total()


def delete_run(connection: Connection, key: bytes) -> None:
    connection.execute(delete(runs).where(runs.c.key == key))


def forget_events(connection: Connection, key: bytes, operation_id: int, now: float) -> None:
    """Forgets all but its writes, and makes it due, so that what was taken out of them is written out at Google too."""
    blank = {"folded": None, "history": History().packed(), "amended_by": operation_id, "lane": REPLAY_LANE}
    connection.execute(update(runs).where(runs.c.key == key).values(**blank, due_at=now, tried_at=None))


def delete_processes(
    connection: Connection, job: RunScope, spared: Collection[tuple[str, str]]
) -> list[tuple[str, str]]:
    """Each is given, and spared, by its destination and id."""
    doomed = []
    for row in connection.execute(select(processes.c.destination, processes.c.id, processes.c.description)):
        namespace = job.job_namespace or unpack(row.description)["attributes"].get("job_namespace", "")
        if row.id == process_id(namespace, job.job_name or "") and (row.destination, row.id) not in spared:
            doomed.append((row.destination, row.id))
    connection.execute(delete(processes).where(tuple_(processes.c.destination, processes.c.id).in_(doomed)))
    return doomed
