"""Which datasets have a catalog entry, and which entries are still to be written or deleted."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select, update

from bridge.events.times import epoch_seconds
from bridge.store.catalog.schema import EntryState
from bridge.store.catalog.schema import catalog_entries as entries
from bridge.store.database import Database
from bridge.store.ledger.batches import SettledRun
from bridge.store.ledger.rows import in_chunks
from bridge.store.packing import pack, unpack
from bridge.translate import ids
from bridge.translate.entries import DescribingRun, KnownEntry, entry_key, learn
from bridge.translate.lineage import DatasetDescription
from bridge.translate.pages import google_catalogs

KEYS_PER_QUERY = 500
# A dataset that is still in use has its entry looked up this often, in case somebody has deleted it.
CHECK_SECONDS = 86_400

Statements = Sequence[tuple[DatasetDescription, DescribingRun]]


class EntryFailure(NamedTuple):
    key: bytes
    state: EntryState
    # None once it has been erased.
    fqn: str | None
    error: str
    remedy: str
    tried_at: float


def record(
    database: Database, connection: Connection, destination: str, settled_runs: Sequence[SettledRun], now: float
) -> None:
    """Called in the transaction that records the runs' outcomes, where the destination has entries switched on."""
    _record(database, connection, destination, _statements(settled_runs, now), now)


def record_if_large(
    database: Database,
    transaction: Callable[[], AbstractContextManager[Connection]],
    destination: str,
    settled_runs: Sequence[SettledRun],
    now: float,
) -> bool:
    """Records many datasets in several short transactions, and says whether it did. Repeating it changes nothing."""
    if sum(len(settled_run.lineage.descriptions) for settled_run in settled_runs) <= database.limits.rows_per_step:
        return False
    said = _statements(settled_runs, now)
    for keys in in_chunks(sorted(said), database.limits.rows_per_step):
        with transaction() as connection:
            _record(database, connection, destination, {key: said[key] for key in keys}, now)
    return True


def _record(
    database: Database, connection: Connection, destination: str, said: dict[bytes, Statements], now: float
) -> None:
    ours = entries.c.destination == destination
    one = ours & (entries.c.key == bindparam("entry"))
    insert = database.upsert(entries).on_conflict_do_nothing().returning(entries.c.key)
    for keys in in_chunks(sorted(said), KEYS_PER_QUERY):
        rows = {row.key: row for row in _locked(connection, ours, keys)}
        if new := [key for key in keys if key not in rows]:
            inserted = set(connection.scalars(insert, [_new_row(key, destination, said[key], now) for key in new]))
            # On PostgreSQL, a large run and an ordinary one can bring the same dataset at the same moment.
            if overtaken := [key for key in new if key not in inserted]:
                rows |= {row.key: row for row in _locked(connection, ours, overtaken)}
        # An entry that is being erased has to go first. A later run may then bring it back.
        kept = (row for row in rows.values() if row.state != EntryState.ERASING)
        if changes := [change for row in kept if (change := _change(row, said[row.key], now))]:
            connection.execute(update(entries).where(one), changes)


def erase(connection: Connection, fqns: Collection[str], now: float, destination: str | None = None) -> None:
    """Has these datasets' entries deleted, by default everywhere. All but a hash of each name is forgotten at once."""
    which = entries.c.state != EntryState.ERASING
    if destination:
        which &= entries.c.destination == destination
    for keys in in_chunks(sorted({entry_key(fqn) for fqn in fqns}), KEYS_PER_QUERY):
        _locked(connection, which, keys)
        erasing = update(entries).where(entries.c.key.in_(keys), which)
        forgotten = {"knowledge": None, "error": None, "remedy": None, "failures": 0}
        connection.execute(
            erasing.values(state=EntryState.ERASING, version=entries.c.version + 1, due_at=now, **forgotten)
        )


def counts(connection: Connection) -> dict[str, dict[EntryState, int]]:
    """By destination, for those that have any entry."""
    found: defaultdict[str, dict[EntryState, int]] = defaultdict(lambda: dict.fromkeys(EntryState, 0))
    groups = (entries.c.destination, entries.c.state)
    for destination, state, number in connection.execute(select(*groups, func.count()).group_by(*groups)):
        found[destination][EntryState(state)] = number
    return dict(found)


def failures(connection: Connection, destination: str, limit: int, *, only_erasing: bool = False) -> list[EntryFailure]:
    """The entries whose last try did not succeed, the latest first."""
    failing = (entries.c.destination == destination) & entries.c.due_at.is_not(None) & entries.c.error.is_not(None)
    if only_erasing:
        failing &= entries.c.state == EntryState.ERASING
    rows = connection.execute(select(entries).where(failing).order_by(entries.c.tried_at.desc()).limit(limit))
    return [
        EntryFailure(row.key, EntryState(row.state), _fqn(row), row.error, row.remedy, row.tried_at) for row in rows
    ]


def _fqn(row: Row[*tuple[Any, ...]]) -> str | None:
    return KnownEntry.from_json(unpack(row.knowledge)).entry.fqn if row.knowledge else None


def _statements(settled_runs: Sequence[SettledRun], now: float) -> dict[bytes, Statements]:
    said: defaultdict[bytes, list[tuple[DatasetDescription, DescribingRun]]] = defaultdict(list)
    # The output of a run that failed, or has not ended, may not exist.
    for settled_run in (settled_run for settled_run in settled_runs if settled_run.draws_links):
        lineage, job = settled_run.lineage, ids.process_id(settled_run.job_namespace, settled_run.job_name)
        # A producer whose clock runs ahead must not have the last word for ever.
        at, outputs = min(now, epoch_seconds(lineage.latest_time)), set(lineage.outputs)
        for seen in lineage.descriptions:
            if not google_catalogs(seen.fqn):
                said[entry_key(seen.fqn)].append((seen, DescribingRun(job, at, seen.fqn in outputs)))
    return {key: sorted(statements, key=lambda statement: statement[1].at) for key, statements in said.items()}


def _locked(connection: Connection, which: ColumnElement[bool], keys: list[bytes]) -> Sequence[Row[*tuple[Any, ...]]]:
    """Every writer locks in the order of the keys, so that none can deadlock another."""
    query = select(entries).where(which, entries.c.key.in_(keys)).order_by(entries.c.key, entries.c.destination)
    return connection.execute(query.with_for_update()).all()


def _after(known: KnownEntry | None, statements: Statements) -> KnownEntry:
    learnt = learn(known, *statements[0])
    for seen, run in statements[1:]:
        learnt = learn(learnt, seen, run)
    return learnt


def _new_row(key: bytes, destination: str, statements: Statements, now: float) -> dict[str, object]:
    fresh = {"state": EntryState.PENDING, "version": 1, "due_at": now, "failures": 0}
    return {"key": key, "destination": destination, "knowledge": pack(_after(None, statements).to_json()), **fresh}


def _change(row: Row[*tuple[Any, ...]], statements: Statements, now: float) -> dict[str, object] | None:
    known = KnownEntry.from_json(unpack(row.knowledge))
    learnt = _after(known, statements)
    is_different = learnt.entry != known.entry
    needs_call = is_different or (row.state == EntryState.WRITTEN and now - row.tried_at >= CHECK_SECONDS)
    if learnt == known and not needs_call:
        return None
    return {
        "entry": row.key,
        "knowledge": pack(learnt.to_json()),
        "version": row.version + is_different,
        "state": EntryState.PENDING if needs_call else row.state,
        # One that is pending keeps its place in the line, and its backoff.
        "due_at": now if needs_call and row.state != EntryState.PENDING else row.due_at,
    }
