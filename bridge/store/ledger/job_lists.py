"""Reads jobs by their summaries: lists, counts, and a job by its name."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, and_, false, func, or_, select, true, tuple_

from bridge.store.ledger.conditions import in_period
from bridge.store.ledger.job_summaries import attempts, owner_text, schedules, summaries
from bridge.store.ledger.keys import digest
from bridge.store.ledger.links import CURRENT
from bridge.store.ledger.rows import name_of, rows_with_ids
from bridge.store.ledger.schema import datasets, jobs, uses
from bridge.translate.job_node import is_job_node
from bridge.translate.lineage import RunState


class Summary(NamedTuple):
    job_id: int
    last_at: float
    failed_at: float | None
    overdue_at: float | None
    dormant_at: float
    retired_at: float | None


class NamedJob(NamedTuple):
    destination: str
    namespace: str
    name: str
    summary: Summary


class UsedDataset(NamedTuple):
    fqn: str
    writes: bool
    # False if only the job's failed run names it.
    is_drawn: bool
    # False if no run of any job has completed with it.
    is_known: bool


@dataclass(frozen=True, slots=True)
class JobFilter:
    """All that is given has to hold at the time `now`."""

    now: float
    words: tuple[str, ...] = ()
    owner: str | None = None
    # The `namespace:name` of the job that starts them.
    parent: str | None = None
    last_state: RunState | None = None
    failed: bool = False
    overdue: bool = False
    dormant: bool = False
    retired: bool = False
    # Of the failure or the lateness, where one of those is asked for, and otherwise of the last run.
    since: float | None = None
    until: float | None = None


_SUMMARIES = select(*summaries.c[Summary._fields])
_NAMED = select(*jobs.c["destination", "namespace", "name"], *_SUMMARIES.selected_columns).join_from(
    summaries, jobs, jobs.c.id == summaries.c.job_id
)
_WRITTEN = select(name_of(uses.c.dataset_id)).where(uses.c.writes)
_TRIED_TO_WRITE = select(attempts.c.fqn).where(attempts.c.writes)
_ORDER = summaries.c["last_at", "job_id"]


def page(
    connection: Connection, wanted: JobFilter, limit: int, after: tuple[float, int] | None = None
) -> list[Summary]:
    """Those that ran last come first. `after` is the `last_at` and the id of the row before."""
    query = _SUMMARIES.where(*_conditions(wanted)).order_by(*(column.desc() for column in _ORDER)).limit(limit)
    if after:
        query = query.where(tuple_(*_ORDER) < tuple_(*after, types=[column.type for column in _ORDER]))
    return [Summary(*row) for row in connection.execute(query)]


def count(connection: Connection, kinds: Mapping[str, Sequence[JobFilter]]) -> dict[str, int]:
    """For each kind, how many jobs match one of its filters. It takes one pass."""
    matches = (or_(false(), *(and_(true(), *_conditions(one)) for one in filters)) for filters in kinds.values())
    counts = select(*(func.count().filter(match) for match in matches)).select_from(summaries)
    return dict(zip(kinds, connection.execute(counts).one(), strict=True))


def named(connection: Connection, names: Collection[str]) -> list[NamedJob]:
    """The jobs with one of these names, in any namespace and destination. Those that ran last come first."""
    rows = rows_with_ids(connection, _NAMED, summaries.c.name_key, {digest(name) for name in names})
    found = (
        NamedJob(destination, namespace, name, Summary(*summary)) for destination, namespace, name, *summary in rows
    )
    return sorted(found, key=lambda job: (-job.summary.last_at, job[:3]))


def summaries_of(connection: Connection, job_ids: Collection[int]) -> list[Summary]:
    return [Summary(*row) for row in rows_with_ids(connection, _SUMMARIES, summaries.c.job_id, job_ids)]


def parent_of(connection: Connection, job: int) -> str | None:
    """As `namespace:name`."""
    parent: str | None = connection.scalar(select(schedules.c.parent).where(schedules.c.job_id == job))
    return parent


def datasets_of(connection: Connection, job: int, *, is_retired: bool) -> list[UsedDataset]:
    """What the job reads and writes now, with what its failed run named. For a retired job, all that it ever did."""
    tried = connection.execute(_attempted(job))
    found = {(fqn, writes): UsedDataset(fqn, writes, False, bool(is_known)) for fqn, writes, is_known in tried}
    used = select(name_of(uses.c.dataset_id), uses.c.writes).join_from(uses, jobs, jobs.c.id == uses.c.job_id)
    used = used.where(uses.c.job_id == job, *([] if is_retired else in_period(uses, CURRENT)))
    found |= {(fqn, writes): UsedDataset(fqn, writes, True, True) for fqn, writes in connection.execute(used)}
    return sorted(used for used in found.values() if not is_job_node(used.fqn))


def outputs_of(connection: Connection, job_ids: Collection[int]) -> list[str]:
    """What these jobs write, or failed to write."""
    written = rows_with_ids(connection, _WRITTEN, uses.c.job_id, job_ids)
    tried = rows_with_ids(connection, _TRIED_TO_WRITE, attempts.c.job_id, job_ids)
    return sorted({fqn for (fqn,) in (*written, *tried) if not is_job_node(fqn)})


def _attempted(job: int) -> Select[str, bool, bool]:
    is_known = select(datasets.c.id).where(datasets.c.id == attempts.c.dataset_id).exists()
    return select(attempts.c.fqn, attempts.c.writes, is_known).where(attempts.c.job_id == job)


def _conditions(wanted: JobFilter) -> list[ColumnElement[bool]]:
    job = summaries.c
    conditions = [job.words.contains(word.casefold(), autoescape=True) for word in wanted.words]
    if wanted.owner is not None:
        conditions.append(job.owners.contains(owner_text(wanted.owner), autoescape=True))
    if wanted.parent is not None:
        conditions.append(job.parent_key == digest(wanted.parent))
    if wanted.last_state is not None:
        conditions.append(job.last_state == wanted.last_state.value)
    return conditions + _state_conditions(wanted)


def _state_conditions(wanted: JobFilter) -> list[ColumnElement[bool]]:
    """The conditions on being failed, overdue, dormant or retired, and on since when."""
    job = summaries.c
    conditions: list[ColumnElement[bool]] = []
    if wanted.failed:
        conditions.append(job.failed_at.is_not(None))
    if wanted.overdue:
        conditions += [job.overdue_at < wanted.now, job.dormant_at >= wanted.now]
    if wanted.dormant:
        conditions.append(job.dormant_at < wanted.now)
    if wanted.retired:
        conditions.append(job.retired_at.is_not(None))
    elif wanted.failed or wanted.overdue or wanted.dormant:
        conditions.append(job.retired_at.is_(None))
    time = job.failed_at if wanted.failed else job.overdue_at if wanted.overdue else job.last_at
    if wanted.since is not None:
        conditions.append(time >= wanted.since)
    if wanted.until is not None:
        conditions.append(time < wanted.until)
    return conditions
