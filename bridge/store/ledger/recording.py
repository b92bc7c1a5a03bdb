"""Writes the ledger: every link that the bridge has drawn, kept after the events and Google's copy are gone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, bindparam, case, delete, select, update

from bridge.store.database import Database
from bridge.store.ledger.drawings import DETAILS, Drawing, JobState, drawings_of, redescribe, redraw, seconds
from bridge.store.ledger.keys import column_key, dataset_id, digest, field_text, job_id, name_parts
from bridge.store.ledger.rows import EARLIER, EITHER, LATER, NEW, in_chunks, lock, upsert
from bridge.store.ledger.schema import DRAWN, column_links, datasets, jobs, runs, table_links, uses
from bridge.translate.lineage import Lineage

RECENT_RUNS = 20

Row = tuple[Any, ...]

_PERIOD = (("first_at", EARLIER), ("last_at", LATER), ("is_current", EITHER))
_MERGES = {
    uses: _PERIOD,
    table_links: _PERIOD,
    column_links: (*_PERIOD, ("exact_copy", "CASE WHEN excluded.is_current THEN {new} ELSE {old} END")),
}
_JOB_STATE = tuple((name, NEW) for name in JobState._fields)
_JOB_DETAILS = (*_JOB_STATE, *((name, NEW) for name in DETAILS))
_RUN = tuple((name, NEW) for name in ("started_at", "ended_at", "state", "error", "log_url"))

_newer = runs.alias()
_DROP_OLD_RUNS = delete(runs).where(
    runs.c.job_id == bindparam("job"),
    runs.c.id.not_in(
        select(_newer.c.id)
        .where(_newer.c.job_id == bindparam("job"))
        .order_by(_newer.c.started_at.desc(), _newer.c.id)
        .limit(RECENT_RUNS)
    ),
)
_JOB_STATES = select(jobs.c.id, *(jobs.c[name] for name in JobState._fields)).where(
    jobs.c.id.in_(bindparam("ids", expanding=True))
)
_COUNT_LINKS = (
    update(datasets)
    .where(datasets.c.id == bindparam("dataset"))
    .values(upstream=datasets.c.upstream + bindparam("up"), downstream=datasets.c.downstream + bindparam("down"))
)


class SettledRun(NamedTuple):
    """A run as it stood when its events were settled. One run may be settled many times."""

    job_namespace: str
    job_name: str
    run_id: str
    # The run's resource name below its project and location.
    run_name: str
    lineage: Lineage
    # False while the run's links are held back, and if it failed.
    draws_links: bool


class _DrawnRow(NamedTuple):
    """A row of `uses`, `table_links` or `column_links`."""

    key: Row
    first_at: float
    last_at: float
    is_current: bool
    other_columns: Row = ()


def _flat(row: _DrawnRow) -> Row:
    return *row.key, row.first_at, row.last_at, row.is_current, *row.other_columns


@dataclass(slots=True)
class _Batch:
    """The rows that a batch of settled runs writes."""

    jobs: list[Row] = field(default_factory=list)
    described_jobs: list[Row] = field(default_factory=list)
    closed_jobs: list[int] = field(default_factory=list)
    runs: dict[Row, Row] = field(default_factory=dict)
    # By fully qualified name.
    written_at: dict[str, float] = field(default_factory=dict)
    read_at: dict[str, float] = field(default_factory=dict)
    # By table and primary key.
    drawn: dict[Table, dict[Row, _DrawnRow]] = field(default_factory=lambda: {table: {} for table in DRAWN})


def record(
    database: Database, connection: Connection, destination: str, settled_runs: Sequence[SettledRun], now: float
) -> None:
    """Called in the transaction that records the runs' outcomes, by the one process that delivers the destination."""
    if not settled_runs:
        return
    by_job: defaultdict[int, list[SettledRun]] = defaultdict(list)
    for settled_run in settled_runs:
        by_job[job_id(destination, settled_run.job_namespace, settled_run.job_name)].append(settled_run)
    lock(database, connection, alone=False)
    known = {job: JobState(*state) for job, *state in connection.execute(_JOB_STATES, {"ids": list(by_job)})}
    batch = _Batch()
    for job, its_runs in by_job.items():
        _add_job(batch, destination, job, known.get(job, JobState()), its_runs, now)

    _close(connection, batch.closed_jobs)
    upsert(database, connection, jobs, batch.jobs, _JOB_STATE)
    upsert(database, connection, jobs, batch.described_jobs, _JOB_DETAILS)
    upsert(database, connection, runs, batch.runs.values(), _RUN)
    connection.execute(_DROP_OLD_RUNS, [{"job": job} for job in by_job])
    for table in (uses, column_links):
        upsert(database, connection, table, map(_flat, batch.drawn[table].values()), _MERGES[table])
    # Datasets are the only rows that destinations share, so they come last. Their locks also cover their links.
    upsert(database, connection, datasets, _dataset_rows(batch), (("written_at", LATER), ("read_at", LATER)))
    _count_new_links(
        connection, {(source, target) for source, target, _ in batch.drawn[table_links] if source != target}
    )
    upsert(database, connection, table_links, map(_flat, batch.drawn[table_links].values()), _PERIOD)


def _add_job(
    batch: _Batch, destination: str, job: int, state: JobState, seen: Sequence[SettledRun], now: float
) -> None:
    drawings = drawings_of([settled_run.lineage for settled_run in seen if settled_run.draws_links], now)
    state, closes, changed = redraw(state, drawings)
    state, details = redescribe(state, [settled_run.lineage for settled_run in seen], now)
    row: Row = (job, *state, destination, seen[0].job_namespace, seen[0].job_name, *(details or [None] * len(DETAILS)))
    (batch.described_jobs if details else batch.jobs).append(row)
    if closes:
        batch.closed_jobs.append(job)
    for settled_run in seen:
        batch.runs[job, settled_run.run_id] = _run_row(job, settled_run, now)
    for drawing in drawings:
        for times, names in ((batch.read_at, drawing.reads), (batch.written_at, drawing.writes)):
            for fqn in names:
                times[fqn] = max(drawing.last_at, times.get(fqn, drawing.last_at))
    for drawing in changed:
        for table, row in _drawn_rows(job, drawing, is_current=drawing.digest == state.drawing):
            # Drawings come oldest first, so the later row has the later time.
            rows = batch.drawn[table]
            if older := rows.get(row.key):
                rows[row.key] = row._replace(
                    first_at=min(older.first_at, row.first_at), is_current=older.is_current or row.is_current
                )
            else:
                rows[row.key] = row


def _run_row(job: int, settled_run: SettledRun, now: float) -> Row:
    run = settled_run.lineage.run
    times = seconds(run.start_time, now), seconds(run.end_time, now) if run.end_time else None
    notes = run.attributes.get("error"), run.attributes.get("log_url")
    return job, digest(settled_run.run_id), *times, run.state.value, settled_run.run_id, *notes


def _drawn_rows(job: int, drawing: Drawing, *, is_current: bool) -> Iterator[tuple[Table, _DrawnRow]]:
    period = (drawing.first_at, drawing.last_at, is_current)
    ids = {fqn: dataset_id(fqn) for fqn in (*drawing.reads, *drawing.writes)}
    for writes, names in ((False, drawing.reads), (True, drawing.writes)):
        for fqn in names:
            yield uses, _DrawnRow((ids[fqn], writes, job), *period)
    linked = {link.ends for link in drawing.table_links}
    for source, target in linked:
        yield table_links, _DrawnRow((ids[source], ids[target], job), *period)

    @cache
    def column(fqn: str, path: tuple[str, ...]) -> tuple[bytes, str]:
        text = field_text(path)
        return column_key(ids[fqn], text), text

    for source, target, source_path, target_path, exact_copy in drawing.column_links:
        if (source, target) in linked:
            (source_key, source_field), (target_key, target_field) = (
                column(source, source_path),
                column(target, target_path),
            )
            ends = (ids[source], ids[target], exact_copy, source_field, target_field)
            yield column_links, _DrawnRow((source_key, target_key, job), *period, ends)


def _dataset_rows(batch: _Batch) -> Iterator[Row]:
    for fqn in batch.written_at.keys() | batch.read_at.keys():
        yield dataset_id(fqn), 0, 0, batch.written_at.get(fqn), batch.read_at.get(fqn), *name_parts(fqn), fqn


def _close(connection: Connection, job_ids: Collection[int]) -> None:
    """Gives these jobs' current rows the last time that the jobs have kept for them."""
    for table in DRAWN if job_ids else ():
        until = select(jobs.c.drawn_until).where(jobs.c.id == table.c.job_id).scalar_subquery()
        later = case((until > table.c.last_at, until), else_=table.c.last_at)
        current = update(table).where(table.c.job_id.in_(job_ids), table.c.is_current)
        connection.execute(current.values(last_at=later, is_current=False))


def _count_new_links(connection: Connection, pairs: set[Row]) -> None:
    # By target: a table has few sources, and may have very many readers.
    for targets in in_chunks({target for _, target in pairs}):
        known = select(table_links.c.source_id, table_links.c.target_id).where(table_links.c.target_id.in_(targets))
        pairs.difference_update(map(tuple, connection.execute(known.distinct())))
    down, up = Counter(source for source, _ in pairs), Counter(target for _, target in pairs)
    if pairs:
        connection.execute(_COUNT_LINKS, [{"dataset": id_, "up": up[id_], "down": down[id_]} for id_ in up | down])
