"""Keeps a short row for each job, so that any list of jobs is one pass over a small table.

A summary follows from the job's other rows. Beside it are the times of the job's runs, which say when it is overdue,
and the datasets that its failed run named, of which the links know nothing.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Double,
    Index,
    Row,
    Table,
    Text,
    delete,
    exists,
    func,
    select,
    text,
    update,
)

from bridge.plan.writes import DAY
from bridge.store.database import Database
from bridge.store.ledger.keys import dataset_id, digest
from bridge.store.ledger.life import SILENT_DAYS_IF_UNKNOWN
from bridge.store.ledger.rhythms import WRITES_KEPT, Times, rhythm_of
from bridge.store.ledger.rows import NEW, in_chunks, lock, rows_with_ids, upsert
from bridge.store.ledger.schema import endings, jobs, output_of, outputs, runs, uses
from bridge.store.schema import Serial, metadata
from bridge.translate.lineage import Lineage, RunState

JOBS_PER_STEP = 1000
HOUR = 3600

# No index has a column that each run changes, which keeps delivery's writes cheap.
summaries = Table(
    "ledger_job_summaries",
    metadata,
    Column("job_id", Serial, primary_key=True, autoincrement=False),
    # The `digest` of its name, and that of its parent's `namespace:name`.
    Column("name_key", BigInteger, nullable=False),
    Column("parent_key", BigInteger),
    # When its last run ended, or else began.
    Column("last_at", Double, nullable=False),
    # When its latest failed run ended. Null if a later run has completed.
    Column("failed_at", Double),
    Column("overdue_at", Double),
    Column("dormant_at", Double, nullable=False),
    # Null if it has run since.
    Column("retired_at", Double),
    Column("last_state", Text, nullable=False),
    # What a search looks in, in lower case: its namespace and name, and its owners.
    Column("words", Text, nullable=False),
    Column("owners", Text, nullable=False),
    Index("ledger_job_summaries_by_name", "name_key"),
    Index(
        "ledger_job_summaries_by_parent",
        "parent_key",
        sqlite_where=text("parent_key IS NOT NULL"),
        postgresql_where=text("parent_key IS NOT NULL"),
    ),
)

# What only the runs' events can tell.
schedules = Table(
    "ledger_job_schedules",
    metadata,
    Column("job_id", Serial, primary_key=True, autoincrement=False),
    # The job that starts it, as `namespace:name`.
    Column("parent", Text),
    # JSON: when its latest runs ended.
    Column("times", Text, nullable=False),
)

# The datasets that a failed job's run named.
attempts = Table(
    "ledger_attempts",
    metadata,
    Column("job_id", BigInteger, primary_key=True),
    Column("dataset_id", BigInteger, primary_key=True),
    Column("writes", Boolean, primary_key=True),
    Column("fqn", Text, nullable=False),
    Index("ledger_attempts_by_dataset", "dataset_id"),
    sqlite_with_rowid=False,
)

TABLES = (summaries, schedules, attempts)


class SeenRun(NamedTuple):
    """A run that is being recorded, with its times as the ledger has them."""

    id: int
    started_at: float
    ended_at: float | None
    lineage: Lineage


class _Schedule(NamedTuple):
    parent: str | None
    times: Times


def _newest_run(column: ColumnElement[Any], *conditions: ColumnElement[bool]) -> ColumnElement[Any]:
    query = select(column).where(runs.c.job_id == jobs.c.id, *conditions)
    return query.order_by(runs.c.started_at.desc(), runs.c.id).limit(1).correlate(jobs).scalar_subquery()


_RAN_AT = func.coalesce(runs.c.ended_at, runs.c.started_at)
# `described_at` is the start of the newest run that completed, or is a stream.
_IS_UNMENDED = jobs.c.described_at.is_(None) | (runs.c.started_at >= jobs.c.described_at)
_LAST_SILENCE = (
    select(func.max(outputs.c.latest_at + outputs.c.allowed_silence))
    .join_from(uses, outputs, outputs.c.id == output_of(uses))
    .where(uses.c.job_id == jobs.c.id, uses.c.writes)
)
_FACTS = select(
    *jobs.c["id", "namespace", "name", "owners"],
    *schedules.c["parent", "times"],
    summaries.c.failed_at.label("had_failed_at"),
    summaries.c.last_at.label("had_last_at"),
    _newest_run(runs.c.state).label("last_state"),
    select(func.max(_RAN_AT)).where(runs.c.job_id == jobs.c.id).scalar_subquery().label("last_at"),
    _newest_run(_RAN_AT, runs.c.state == RunState.FAILED.value, _IS_UNMENDED).label("failed_at"),
    _LAST_SILENCE.scalar_subquery().label("dormant_at"),
    select(func.max(endings.c.at)).where(endings.c.subject == jobs.c.id).scalar_subquery().label("retired_at"),
    jobs.c.drawn_until,
).select_from(
    jobs.outerjoin(schedules, schedules.c.job_id == jobs.c.id).outerjoin(summaries, summaries.c.job_id == jobs.c.id)
)
_ENDS = select(runs.c.job_id, runs.c.ended_at).where(runs.c.ended_at.is_not(None))


def owner_text(owners: str) -> str:
    """Owners as a summary has them. That of one owner is part of the text of any list that has the owner."""
    return f", {owners.casefold()}, "


def refresh(database: Database, connection: Connection, seen: Mapping[int, Sequence[SeenRun]]) -> None:
    """Works out these jobs' summaries again. Call it after their other rows are written, with the runs just seen."""
    found = [row for row in rows_with_ids(connection, _FACTS, jobs.c.id, seen) if row.last_state]
    unsummarised = {row.id: row.had_last_at or 0 for row in found if row.times is None or not seen[row.id]}
    missed = _times_of_stored_runs(connection, unsummarised, seen)
    summary_rows = []
    schedule_rows = []
    for row in found:
        stored = _Schedule(row.parent, orjson.loads(row.times or "{}"))
        schedule = _with_runs(stored._replace(times=stored.times | missed.get(row.id, {})), seen[row.id])
        if schedule != stored or row.times is None:
            schedule_rows.append((row.id, schedule.parent, orjson.dumps(schedule.times).decode()))
        summary_rows.append(_summary(row, schedule))
    for table, rows in ((summaries, summary_rows), (schedules, schedule_rows)):
        upsert(database, connection, table, rows, tuple((name, NEW) for name in table.c.keys()[1:]))
    _replace_attempts(database, connection, found, seen)


def follow_other_releases(database: Database) -> Iterator[None]:
    """A release without summaries leaves them missing or behind when it records runs, and over when it erases jobs.

    Each step reads the runs of every job.
    """
    while _catch_up(database):
        yield


def _catch_up(database: Database) -> bool:
    has_later_run = exists().where(
        runs.c.job_id == jobs.c.id, summaries.c.last_at.is_(None) | (summaries.c.last_at < _RAN_AT)
    )
    unsummarised = select(jobs.c.id).outerjoin(summaries, summaries.c.job_id == jobs.c.id).where(has_later_run)
    orphaned = select(summaries.c.job_id).where(~exists().where(jobs.c.id == summaries.c.job_id))
    with database.read() as connection:
        missing, gone = (connection.scalars(query.limit(JOBS_PER_STEP)).all() for query in (unsummarised, orphaned))
    if missing or gone:
        with database.write() as connection:
            lock(database, connection, alone=True)
            for table in TABLES:
                connection.execute(delete(table).where(table.c.job_id.in_(gone)))
            refresh(database, connection, dict.fromkeys(missing, ()))
    return JOBS_PER_STEP in (len(missing), len(gone))


def sweep(database: Database) -> bool:
    """A job that has since completed in another destination is not overdue in this one.

    Nor is it failed, if the failed run named no dataset: such a run can only go to the default destination.
    Says whether there may be more to do.
    """
    later = summaries.alias()
    has_moved = exists().where(
        later.c.name_key == summaries.c.name_key,
        later.c.words == summaries.c.words,
        later.c.last_at > summaries.c.last_at,
        later.c.last_state == RunState.COMPLETED.value,
    )
    is_unrouted = summaries.c.failed_at.is_not(None) & ~exists().where(attempts.c.job_id == summaries.c.job_id)
    moved = select(summaries.c.job_id).where(summaries.c.overdue_at.is_not(None) | is_unrouted, has_moved)
    with database.read() as connection:
        ids = connection.scalars(moved.limit(JOBS_PER_STEP)).all()
    if ids:
        with database.write() as connection:
            lock(database, connection, alone=True)
            theirs = update(summaries).where(summaries.c.job_id.in_(ids), has_moved)
            connection.execute(theirs.values(overdue_at=None))
            connection.execute(theirs.where(is_unrouted).values(failed_at=None))
    return len(ids) == JOBS_PER_STEP


def forget_attempts(connection: Connection, dataset_ids: Iterable[int], job: int | None = None) -> None:
    """The job's failed run, or that of every job, no longer counts as having named these datasets."""
    of_job = [] if job is None else [attempts.c.job_id == job]
    for some in in_chunks(dataset_ids):
        connection.execute(delete(attempts).where(attempts.c.dataset_id.in_(some), *of_job))


def _summary(row: Row[Any], schedule: _Schedule) -> tuple[Any, ...]:
    rhythm = rhythm_of(list(schedule.times.values()))
    # A stream's run began long ago, and is still at work.
    last_at = max(row.last_at, row.drawn_until or row.last_at)
    return (
        row.id,
        digest(row.name),
        digest(schedule.parent) if schedule.parent else None,
        last_at,
        row.failed_at,
        rhythm.overdue_at if rhythm else None,
        row.dormant_at or last_at + SILENT_DAYS_IF_UNKNOWN * DAY,
        row.retired_at if row.retired_at and row.retired_at > last_at else None,
        row.last_state,
        f"{row.namespace} {row.name}".casefold(),
        owner_text(row.owners) if row.owners else "",
    )


def _with_runs(schedule: _Schedule, seen: Sequence[SeenRun]) -> _Schedule:
    """Runs with one parent run, such as mapped tasks and retries, count as one."""
    parent, times = schedule.parent, dict(schedule.times)
    for run in sorted(seen, key=lambda run: run.started_at):
        lineage = run.lineage
        if run.started_at >= max(times.values(), default=run.started_at) or not parent:
            parent = lineage.process.attributes.get("parent_job") or parent
        if run.ended_at is not None and not lineage.declared:
            parent_run = None if lineage.streaming else lineage.run.attributes.get("parent_run_id")
            together = f"{(digest(parent_run) if parent_run else run.id) % 2**32:x}"
            times[together] = max(int(run.ended_at), times.get(together, int(run.ended_at)))
    return _Schedule(parent, dict(sorted(times.items(), key=lambda item: item[::-1])[-WRITES_KEPT:]))


def _times_of_stored_runs(
    connection: Connection, after: Mapping[int, float], seen: Mapping[int, Sequence[SeenRun]]
) -> dict[int, Times]:
    """The ends of the runs that a release without summaries has recorded for these jobs, after each job's time.

    Their parents are not known, so an hour's runs count as one.
    """
    found: dict[int, Times] = {}
    for job, ended_at in sorted(rows_with_ids(connection, _ENDS, runs.c.job_id, after)):
        if ended_at > after[job] and all(run.ended_at != ended_at for run in seen[job]):
            found.setdefault(job, {})[f"h{int(ended_at // HOUR)}"] = int(ended_at)
    return found


def _replace_attempts(
    database: Database, connection: Connection, found: Sequence[Row[Any]], seen: Mapping[int, Sequence[SeenRun]]
) -> None:
    failures = {
        row.id: run.lineage
        for row in found
        for run in seen[row.id]
        if run.lineage.run.state is RunState.FAILED and run.ended_at == row.failed_at
    }
    recovered = [row.id for row in found if row.failed_at is None and row.had_failed_at is not None]
    for some in in_chunks([*failures, *recovered]):
        connection.execute(delete(attempts).where(attempts.c.job_id.in_(some)))
    rows = (
        (job, dataset_id(fqn), writes, fqn)
        for job, lineage in failures.items()
        for writes, names in ((False, set(lineage.inputs) - set(lineage.outputs)), (True, lineage.outputs))
        for fqn in names
    )
    upsert(database, connection, attempts, rows, ())
