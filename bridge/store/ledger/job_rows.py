"""Reads jobs with their runs: by their ids, and by the datasets that they use. `job_lists` reads their summaries."""

from collections.abc import Collection
from functools import cache, lru_cache
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, null, select, true

from bridge.store.ledger.conditions import in_period
from bridge.store.ledger.links import Period
from bridge.store.ledger.rows import Query, among, fetch, in_chunks, listing, rows_with_ids
from bridge.store.ledger.schema import jobs, runs, uses


class RunRow(NamedTuple):
    run_id: str
    state: str
    started_at: float
    ended_at: float | None
    error: str | None
    log_url: str | None


class JobRow(NamedTuple):
    destination: str
    namespace: str
    name: str
    integration: str | None
    job_type: str | None
    owners: str | None
    source_code_url: str | None
    sql: str | None
    # The newest first.
    runs: list[RunRow]


_JOB_COLUMNS = tuple(name for name in JobRow._fields if name not in ("sql", "runs"))
_NEWEST_FIRST = (runs.c.started_at.desc(), runs.c.id)
_LAST_RUN = select(runs.c.id).where(runs.c.job_id == jobs.c.id).order_by(*_NEWEST_FIRST).limit(1).correlate(jobs)


def jobs_by_id(
    connection: Connection,
    ids: Collection[int],
    *,
    with_sql: bool = False,
    all_runs: bool = False,
    no_runs: bool = False,
) -> dict[int, JobRow]:
    """With the last run of each, with all the runs that are kept, or with none."""
    found: dict[int, JobRow] = {}
    first_of_run = len(JobRow._fields)
    for row in rows_with_ids(connection, _jobs_query(with_sql, all_runs, no_runs), jobs.c.id, ids):
        job = found.setdefault(row[0], JobRow._make((*row[1:first_of_run], [])))
        if not no_runs and row[first_of_run] is not None:
            job.runs.append(RunRow._make(row[first_of_run:]))
    return found


def jobs_using(
    connection: Connection, dataset_ids: Collection[int], period: Period, *, writes: bool, limit: int
) -> list[tuple[int, int]]:
    """Pairs of a dataset and a job that writes it, or that reads it. Earlier ids are served first."""
    dialect = connection.dialect.name
    found: list[tuple[int, int]] = []
    for some in in_chunks(dataset_ids, 500):
        if len(found) < limit:
            query = _jobs_using_query(period, writes, dialect)
            rows = fetch(connection, query, **listing(some, dialect), most=limit - len(found))
            found += [(dataset, job) for dataset, job in rows]
    return found


@cache
def _jobs_query(with_sql: bool, all_runs: bool, no_runs: bool) -> Query:
    query = select(jobs.c.id, *jobs.c[_JOB_COLUMNS], jobs.c.sql if with_sql else null())
    if no_runs:
        return query
    is_wanted = true() if all_runs else runs.c.id == _LAST_RUN.scalar_subquery()
    query = query.add_columns(*runs.c[RunRow._fields]).outerjoin(runs, (runs.c.job_id == jobs.c.id) & is_wanted)
    return query.order_by(*_NEWEST_FIRST) if all_runs else query


@lru_cache(maxsize=64)
def _jobs_using_query(period: Period, writes: bool, dialect: str) -> Query:
    """Building it takes longer than running it, and a page asks several times."""
    query = select(uses.c.dataset_id, uses.c.job_id).join(jobs, jobs.c.id == uses.c.job_id)
    query = query.where(among(uses.c.dataset_id, dialect), uses.c.writes == writes, *in_period(uses, period))
    return query.limit(bindparam("most"))
