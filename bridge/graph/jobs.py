"""Jobs and their runs: the list, one job, and the failed and overdue ones with what waits on them."""

import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import Connection

from bridge.errors import InvalidRequest, NoSuchThing
from bridge.events.times import moment
from bridge.graph.context import Dashboard, owners_and_dashboards
from bridge.graph.lag import LedgerAnswer
from bridge.graph.questions import Choice, Job, Run, job_of, run_of, search_words
from bridge.graph.reach import Reach, by_distance, follow, nearest
from bridge.store.database import Database
from bridge.store.ledger import job_lists
from bridge.store.ledger.datasets import by_id
from bridge.store.ledger.job_lists import JobFilter, NamedJob, Summary, UsedDataset
from bridge.store.ledger.job_rows import JobRow, jobs_by_id, jobs_using
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.links import CURRENT, Node
from bridge.store.queue.filters import Moment, Words
from bridge.translate.lineage import RunState

# Of what waits on one job. `impact` follows more.
MAX_DOWNSTREAM_LINKS = 500
MAX_CHILDREN = 200
MAX_SUGGESTIONS = 5


class JobState(Choice):
    STARTED = "started"
    COMPLETED = "completed"
    FAILED = "failed"
    ABORTED = "aborted"
    OVERDUE = "overdue"
    DORMANT = "dormant"
    RETIRED = "retired"


Cursor = Annotated[str, StringConstraints(pattern=r"^-?\d{1,15}\.\d{1,20}_-?\d{1,19}$")]


class JobQuery(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    search: Words | None = Field(None, description="Words that the namespace or the name has to contain")
    state: JobState | None = Field(
        None,
        description="`started`, `completed` and `aborted` go by the last run. A job is `failed` until a later run has "
        "completed. The others are the same as the switches of those names",
    )
    since: Moment | None = Field(
        None, description="Only jobs that ran, failed or became overdue since this time, or within this age (12h, 7d)"
    )
    owner: Words | None = Field(None, description="One of the job's owners")
    parent: Words | None = Field(None, description="The job that starts them, as NAMESPACE:NAME")
    overdue: bool = Field(False, description="If true, only those that are late by the rhythm of their runs")
    dormant: bool = Field(False, description="If true, only those that have been silent for too long to be expected")
    retired: bool = Field(False, description="If true, only those that were retired and have not run since")
    limit: int = Field(50, ge=1, le=1000)
    cursor: Cursor | None = Field(None, description="`next_cursor` of the page before")


class JobName(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Words = Field(description="The job's whole name")
    namespace: Words | None = Field(None, description="Needed if several namespaces have a job of that name")
    destination: Words | None = Field(None, description="project/location, for a job that has run in several")


class ListedJob(Job):
    failure: Run | None = Field(description="Its latest failed run, unless a later run has completed")
    overdue: bool
    overdue_at: datetime | None = Field(description="When it became or becomes overdue. Null if it has no rhythm yet")
    dormant: bool
    retired: bool


class JobPage(LedgerAnswer):
    jobs: list[ListedJob] = Field(description="Those that ran last come first")
    next_cursor: str | None


class JobCounts(BaseModel):
    all: int
    failed: int
    overdue: int
    dormant: int
    retired: int
    # Failures and lateness from before the time that was asked about.
    older: int


class JobDataset(BaseModel):
    name: str
    attempted: bool = Field(description="True if only the job's failed run names it, so that it has no link")
    known: bool = Field(description="False if no run has completed with it, so that nothing can be asked about it")


class WaitingDataset(BaseModel):
    name: str
    distance: int = Field(description="0 for what the job writes itself")
    known: bool = Field(description="False if only a failed run names it")


class WaitingJob(BaseModel):
    namespace: str
    name: str
    distance: int


class Downstream(BaseModel):
    """What is out of date while a job does not complete."""

    datasets: list[WaitingDataset]
    jobs: list[WaitingJob]
    dashboards: list[Dashboard]
    owners: list[str] = Field(description="Of those datasets and jobs")
    truncated: bool = Field(description=f"More than {MAX_DOWNSTREAM_LINKS} links lead on. `impact` follows them")


class TroubledJob(ListedJob):
    downstream: Downstream


class ParentJob(BaseModel):
    label: str = Field(description="NAMESPACE:NAME, as its children give it")
    job: ListedJob | None = Field(description="Null if no run of it was recorded")


class JobDetail(LedgerAnswer, TroubledJob):
    job_type: str | None
    source_code_url: str | None
    sql: str | None = Field(description="Of its latest completed run, if it has one. Null for a viewer")
    reads: list[JobDataset]
    writes: list[JobDataset]
    runs: list[Run] = Field(description="Its latest runs, the newest first")
    parent: ParentJob | None
    children: list[ListedJob] = Field(description=f"At most {MAX_CHILDREN}, the failed ones first")
    other_destinations: list[str] = Field(description="Where it has run too")


def list_jobs(database: Database, query: JobQuery, now: float) -> JobPage:
    with database.read() as connection:
        found = job_lists.page(connection, _filter(query, now), query.limit + 1, _position(query.cursor))
    shown = found[: query.limit]
    with database.read(by_key=True) as connection:
        listed = _listed(connection, shown, now)
    cursor = f"{shown[-1].last_at:.9f}_{shown[-1].job_id}" if len(found) > query.limit else None
    return JobPage(jobs=list(listed.values()), next_cursor=cursor)


def count_jobs(database: Database, now: float, since: float | None = None) -> JobCounts:
    """With `since`, only the failures and the lateness that began after it count."""
    every = JobFilter(now)
    filters = {
        "all": [every],
        "failed": [replace(every, failed=True, since=since)],
        "overdue": [replace(every, overdue=True, since=since)],
        "dormant": [replace(every, dormant=True)],
        "retired": [replace(every, retired=True)],
        "older": [replace(every, failed=True, until=since), replace(every, overdue=True, until=since)] if since else [],
    }
    with database.read() as connection:
        return JobCounts(**job_lists.count(connection, filters))


def troubled_jobs(
    database: Database, now: float, *, since: float | None = None, limit: int = 100, links: int = MAX_DOWNSTREAM_LINKS
) -> list[TroubledJob]:
    """The failed jobs and then the overdue ones, at most `limit` of each, with what they hold up and whose that is.

    With `since`, only those that failed or became overdue after it. Of each kind, those that ran last come first.
    It follows at most `links` from each.
    """
    kinds = JobFilter(now, failed=True, since=since), JobFilter(now, overdue=True, since=since)
    with database.read() as connection:
        found = [summary for wanted in kinds for summary in job_lists.page(connection, wanted, limit)]
    with database.read(by_key=True) as connection:
        return _troubled(connection, found, now, links)


def troubled_job_ids(database: Database, now: float) -> tuple[set[int], set[int]]:
    """The ids of all failed jobs, and of all overdue ones."""
    kinds = JobFilter(now, failed=True), JobFilter(now, overdue=True)
    with database.read() as connection:
        failed, overdue = ({one.job_id for one in job_lists.page(connection, kind, sys.maxsize)} for kind in kinds)
    return failed, overdue


def troubled_jobs_by_id(database: Database, ids: Collection[int], now: float) -> list[TroubledJob]:
    with database.read(by_key=True) as connection:
        return _troubled(connection, list(job_lists.summaries_of(connection, ids)), now, MAX_DOWNSTREAM_LINKS)


def _troubled(connection: Connection, summaries: Sequence[Summary], now: float, links: int) -> list[TroubledJob]:
    return [
        TroubledJob(**dict(job), downstream=_held_up(connection, id_, _children(connection, job, now), now, links))
        for id_, job in _listed(connection, summaries, now).items()
    ]


def show_job(database: Database, query: JobName, now: float) -> JobDetail:
    with database.read(by_key=True) as connection:
        job, *elsewhere = _find(connection, query)
        id_ = job.summary.job_id
        row = jobs_by_id(connection, [id_], with_sql=True, all_runs=True).get(id_)
        if row is None:
            raise NoSuchThing("The job has just been erased.", field="name")
        used = job_lists.datasets_of(connection, id_, is_retired=job.summary.retired_at is not None)
        children = _children(connection, job, now)
        return JobDetail(
            **dict(_listed_job(row, job.summary, now)),
            job_type=row.job_type,
            source_code_url=row.source_code_url,
            sql=row.sql,
            reads=[_job_dataset(dataset) for dataset in used if not dataset.writes],
            writes=[_job_dataset(dataset) for dataset in used if dataset.writes],
            runs=list(map(run_of, row.runs)),
            parent=_parent(connection, id_, now),
            children=list(_listed(connection, children, now).values()),
            downstream=_held_up(connection, id_, children, now, MAX_DOWNSTREAM_LINKS),
            other_destinations=[other.destination for other in elsewhere],
        )


def meant_by(wanted: JobName, namesakes: Collection[NamedJob]) -> list[NamedJob]:
    """Of jobs with the name that is wanted, the one that is meant, once for each destination in which it has run."""
    found = [
        job
        for job in namesakes
        if wanted.namespace in (None, job.namespace)
        and (wanted.destination or job.destination).lower() == job.destination
    ]
    if len(namespaces := sorted({job.namespace for job in found})) > 1:
        cause = f'Several namespaces have a job called "{wanted.name[:300]}".'
        raise InvalidRequest(cause, f"Give one of them: {', '.join(namespaces[:20])}.", "namespace")
    return found


def downstream_of(
    connection: Connection, job_ids: Collection[int], now: float, links: int = MAX_DOWNSTREAM_LINKS
) -> Downstream:
    """What these jobs write, and all that is built from it by links that are current and not dormant."""
    starts = map(Node, job_lists.outputs_of(connection, job_ids))
    found = follow(connection, list(starts), Reach(max_results=links), now, upstream=False)
    distances = {node.fqn: distance for node, distance in found.without_dormant().distances.items()}
    ids = {dataset_id(name): distance for name, distance in distances.items()}
    reading = jobs_using(connection, ids, CURRENT, writes=False, limit=links + 1)
    readers = nearest((job, ids[dataset] + 1) for dataset, job in reading if job not in job_ids)
    active = [one.job_id for one in job_lists.summaries_of(connection, readers) if one.dormant_at >= now]
    rows = jobs_by_id(connection, active, no_runs=True)
    waiting = nearest(((row.namespace, row.name), readers[id_]) for id_, row in rows.items())
    owners, exposures = owners_and_dashboards(connection, distances)
    dashboards = {(one.name, one.url or ""): one for listed in exposures.values() for one in listed}
    recorded = by_id(connection, ids)
    return Downstream(
        datasets=[
            WaitingDataset(name=name, distance=distance, known=dataset_id(name) in recorded)
            for name, distance in by_distance(distances)
        ],
        jobs=[WaitingJob(namespace=job[0], name=job[1], distance=distance) for job, distance in by_distance(waiting)],
        dashboards=[dashboards[key] for key in sorted(dashboards)],
        owners=sorted(set[str]().union(*owners.values(), *(job_of(row).owners for row in rows.values()))),
        truncated=found.is_cut or found.goes_deeper or len(reading) > links,
    )


def _children(connection: Connection, job: Job | NamedJob, now: float) -> list[Summary]:
    wanted = JobFilter(now, parent=f"{job.namespace}:{job.name}")
    failed = job_lists.page(connection, replace(wanted, failed=True), MAX_CHILDREN)
    return list(dict.fromkeys([*failed, *job_lists.page(connection, wanted, MAX_CHILDREN)]))[:MAX_CHILDREN]


def _held_up(connection: Connection, job: int, children: Sequence[Summary], now: float, links: int) -> Downstream:
    """A DAG writes nothing itself. It holds up what its failed tasks write or, if none has failed, what any does."""
    active = [child for child in children if child.retired_at is None]
    failed = [child for child in active if child.failed_at is not None]
    return downstream_of(connection, {job, *(child.job_id for child in failed or active)}, now, links)


def _find(connection: Connection, wanted: JobName) -> list[NamedJob]:
    if found := meant_by(wanted, job_lists.named(connection, [wanted.name]) or _labelled(connection, wanted.name)):
        return found
    alike = job_lists.page(connection, JobFilter(0, (wanted.name.strip(),)), MAX_SUGGESTIONS)
    rows = jobs_by_id(connection, [summary.job_id for summary in alike], no_runs=True).values()
    names = sorted({f"{row.name} in {row.namespace}" for row in rows})
    remedy = f"Did you mean {' or '.join(names)}?" if names else "`dataplex-bridge jobs list` lists the known ones."
    raise NoSuchThing(f'No job is called "{wanted.name[:300]}".', remedy, "name")


def _parent(connection: Connection, job: int, now: float) -> ParentJob | None:
    if not (label := job_lists.parent_of(connection, job)):
        return None
    latest = [one.summary for one in _labelled(connection, label)[:1]]
    return ParentJob(label=label, job=next(iter(_listed(connection, latest, now).values()), None))


def _labelled(connection: Connection, label: str) -> list[NamedJob]:
    """The jobs whose NAMESPACE:NAME this is. Both parts may have colons of their own."""
    names = [label[place + 1 :] for place, character in enumerate(label) if character == ":"]
    return [job for job in job_lists.named(connection, names) if f"{job.namespace}:{job.name}" == label]


def _listed(connection: Connection, summaries: Sequence[Summary], now: float) -> dict[int, ListedJob]:
    """By their ids, in the same order. One that has just been erased is left out."""
    failed = {summary.job_id for summary in summaries if summary.failed_at is not None}
    rows = jobs_by_id(connection, {summary.job_id for summary in summaries} - failed)
    rows |= jobs_by_id(connection, failed, all_runs=True)
    return {one.job_id: _listed_job(rows[one.job_id], one, now) for one in summaries if one.job_id in rows}


def _listed_job(row: JobRow, summary: Summary, now: float) -> ListedJob:
    is_retired = summary.retired_at is not None
    is_dormant = summary.dormant_at < now and not is_retired
    failures = (run for run in row.runs if run.state == RunState.FAILED and summary.failed_at is not None)
    return ListedJob(
        **dict(job_of(row)),
        failure=None if is_retired else next(map(run_of, failures), None),
        overdue=summary.overdue_at is not None and summary.overdue_at < now and not (is_dormant or is_retired),
        overdue_at=moment(summary.overdue_at),
        dormant=is_dormant,
        retired=is_retired,
    )


def _job_dataset(used: UsedDataset) -> JobDataset:
    return JobDataset(name=used.fqn, attempted=not used.is_drawn, known=used.is_known)


def _filter(query: JobQuery, now: float) -> JobFilter:
    is_of_last_run = query.state in (JobState.STARTED, JobState.COMPLETED, JobState.ABORTED)
    return JobFilter(
        now,
        search_words(query.search),
        owner=query.owner and query.owner.strip(),
        parent=query.parent,
        last_state=RunState(query.state.name) if query.state and is_of_last_run else None,
        failed=query.state is JobState.FAILED,
        overdue=query.overdue or query.state is JobState.OVERDUE,
        dormant=query.dormant or query.state is JobState.DORMANT,
        retired=query.retired or query.state is JobState.RETIRED,
        since=query.since.timestamp() if query.since else None,
    )


def _position(cursor: str | None) -> tuple[float, int] | None:
    if cursor is None:
        return None
    last_at, _, id_ = cursor.partition("_")
    if not -(2**63) <= int(id_) < 2**63:
        raise InvalidRequest("send `next_cursor` of the page before as it came.", field="cursor")
    return float(last_at), int(id_)
