"""What breaks if a table or a column goes, and where one comes from."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from bridge.events.times import moment
from bridge.graph.questions import MAX_DEPTH, MAX_RESULTS, Depth, Job, Question, Results, job_of
from bridge.graph.roots import Roots
from bridge.graph.walk import Walk, walk
from bridge.store.database import Database
from bridge.store.ledger.datasets import by_id, jobs_by_id, users
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.links import Node, columns_of, jobs_behind, readers
from bridge.store.ledger.rows import read_by_key
from bridge.store.queue.filters import Words
from bridge.translate.rules import Rules

Thing = TypeVar("Thing")


class ReachQuery(Question):
    name: Words = Field(description="A dataset, or DATASET#column")
    max_depth: Depth = MAX_DEPTH
    max_results: Results = Field(MAX_RESULTS, description="How many links to follow")


class AffectedDataset(BaseModel):
    name: str
    distance: int
    last_seen: datetime = Field(description="When a job last drew a link on the way into it")


class AffectedColumn(BaseModel):
    dataset: str
    column: str
    distance: int


class AffectedJob(Job):
    distance: int


class AffectedOwner(BaseModel):
    name: str
    distance: int
    jobs: int


class Untraced(BaseModel):
    """It is built from an affected table, but no column link leads there from an affected column."""

    name: str
    reads: str
    distance: int
    has_column_lineage: bool = Field(description="If so, it breaks only if its job joins or filters on the column")


class Impact(BaseModel):
    dataset: str
    column: str | None
    datasets: list[AffectedDataset]
    columns: list[AffectedColumn]
    jobs: list[AffectedJob]
    owners: list[AffectedOwner]
    untraced: list[Untraced] = Field(description="For a column: the tables that may break too")
    truncated: bool = Field(description="A limit cut it short, so that more may break")


class Source(BaseModel):
    name: str
    distance: int = Field(description="0 for the dataset that was asked about")
    columns: list[str] = Field(description="For a column: those of this dataset that it is made from")
    last_written: datetime | None
    built_by: list[Job] = Field(description="Empty if the bridge has seen no job write it")


class Origins(BaseModel):
    dataset: str
    column: str | None
    sources: list[Source]
    truncated: bool


def impact(database: Database, rules: Rules, query: ReachQuery) -> Impact:
    with read_by_key(database) as connection:
        fqn, column, starts = _starts(connection, rules, query)
        found = _walk(connection, starts, query, upstream=False)
        reached = _nearest((node.fqn, distance) for node, distance in found.distances.items())
        if column:
            columns, untraced = found, _untraced(connection, reached, query)
            made_by = jobs_behind(connection, found.edges, query.period)
            job_distances = [(job_link.job_id, depth) for depth, edge in found.links for job_link in made_by[edge.ends]]
        else:
            own = columns_of(connection, [dataset_id(fqn)], query.period)[dataset_id(fqn)]
            columns, untraced = _walk(connection, [Node(fqn, field) for field in own], query, upstream=False), []
            job_distances = _reading_jobs(connection, reached, query)
        jobs = _affected_jobs(connection, _nearest(job_distances))
    last_seen = {edge.target.fqn: edge.last_at for edge in sorted(found.edges, key=lambda edge: edge.last_at)}
    return Impact(
        dataset=fqn,
        column=column,
        datasets=[
            AffectedDataset(name=name, distance=distance, last_seen=moment(last_seen[name]))
            for name, distance in _by_distance(reached)
            if distance
        ],
        columns=[
            AffectedColumn(dataset=node.fqn, column=node.field, distance=distance)
            for node, distance in _by_distance(columns.distances)
            if distance
        ],
        jobs=jobs,
        owners=_owners(jobs),
        untraced=untraced,
        truncated=found.is_cut
        or found.goes_deeper
        or columns.is_cut
        or (not column and len(job_distances) > MAX_RESULTS),
    )


def origins(database: Database, rules: Rules, query: ReachQuery) -> Origins:
    with read_by_key(database) as connection:
        fqn, column, starts = _starts(connection, rules, query)
        found = _walk(connection, starts, query, upstream=True)
        reached = _nearest((node.fqn, distance) for node, distance in found.distances.items())
        rows = by_id(connection, [dataset_id(name) for name in reached])
        writers = users(connection, list(map(dataset_id, reached)), query.period, writes=True, limit=MAX_RESULTS + 1)
        jobs = {job: job_of(row) for job, row in jobs_by_id(connection, {job for _, job in writers}).items()}
    built_by: defaultdict[int, list[Job]] = defaultdict(list)
    columns = defaultdict(list)
    for dataset, job in writers:
        built_by[dataset] += [jobs[job]] if job in jobs else []
    for node in sorted(found.distances) if column else ():
        columns[node.fqn].append(node.field)
    sources = [
        Source(
            name=name,
            distance=distance,
            columns=columns[name],
            last_written=moment(row.written_at),
            built_by=latest_first(built_by[row.id]),
        )
        for name, distance in _by_distance(reached)
        if (row := rows.get(dataset_id(name)))
    ]
    is_cut = found.is_cut or found.goes_deeper or len(writers) > MAX_RESULTS
    return Origins(dataset=fqn, column=column, sources=sources, truncated=is_cut)


def latest_first(jobs: Iterable[Job]) -> list[Job]:
    return sorted(jobs, key=lambda job: (-job.last_run.started_at.timestamp() if job.last_run else 0, job.name))


def _starts(connection: Connection, rules: Rules, query: ReachQuery) -> tuple[str, str | None, list[Node]]:
    roots = Roots(connection, rules, "name")
    name, column = roots.split(query.name)
    fqn = roots.dataset(name)
    return fqn, column or None, roots.columns([fqn], [column]) if column else [Node(fqn)]


def _walk(connection: Connection, starts: list[Node], query: ReachQuery, *, upstream: bool) -> Walk:
    return walk(
        connection, starts, upstream=upstream, depth=query.max_depth, limit=query.max_results, period=query.period
    )


def _nearest(distances: Iterable[tuple[Thing, int]]) -> dict[Thing, int]:
    found: dict[Thing, int] = {}
    for thing, distance in distances:
        found[thing] = min(distance, found.get(thing, distance))
    return found


def _by_distance(distances: Mapping[Thing, int]) -> list[tuple[Thing, int]]:
    return sorted(distances.items(), key=lambda item: (item[1], item[0]))


def _reading_jobs(connection: Connection, reached: Mapping[str, int], query: ReachQuery) -> list[tuple[int, int]]:
    """By use, and not by link: a job that reads a table and writes nothing breaks too."""
    ids = {dataset_id(name): distance + 1 for name, distance in reached.items() if distance < query.max_depth}
    uses = users(connection, ids, query.period, writes=False, limit=MAX_RESULTS + 1)
    return [(job, ids[dataset]) for dataset, job in uses]


def _untraced(connection: Connection, reached: Mapping[str, int], query: ReachQuery) -> list[Untraced]:
    links = readers(connection, [dataset_id(name) for name in reached], query.period, MAX_RESULTS)
    found: dict[str, Untraced] = {}
    for is_traced, distance, target, source in sorted((traced, reached[s] + 1, t, s) for s, t, traced in links):
        if target not in reached:
            found.setdefault(
                target, Untraced(name=target, reads=source, distance=distance, has_column_lineage=is_traced)
            )
    return sorted(found.values(), key=lambda reader: (reader.distance, reader.name))


def _affected_jobs(connection: Connection, distances: Mapping[int, int]) -> list[AffectedJob]:
    rows = jobs_by_id(connection, distances)
    jobs = (AffectedJob(**dict(job_of(row)), distance=distances[job]) for job, row in rows.items())
    return sorted(jobs, key=lambda job: (job.distance, job.name, job.namespace, job.destination))


def _owners(jobs: Iterable[AffectedJob]) -> list[AffectedOwner]:
    distances = defaultdict(list)
    for job in jobs:
        for owner in job.owners:
            distances[owner].append(job.distance)
    owners = (AffectedOwner(name=name, distance=min(its), jobs=len(its)) for name, its in distances.items())
    return sorted(owners, key=lambda owner: (owner.distance, owner.name))
