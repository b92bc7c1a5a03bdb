"""What breaks if a table or a column goes, and where one comes from."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple, Self, TypeVar

from pydantic import BaseModel, Field, model_validator
from sqlalchemy import Connection

from bridge.errors import InvalidRequest, NoSuchThing
from bridge.events.times import moment
from bridge.graph.context import Dashboard, FailingTest, dashboards_in, facts_by_name, failing_tests, owners_in, tagged
from bridge.graph.lag import LedgerAnswer
from bridge.graph.questions import MAX_DEPTH, MAX_RESULTS, Depth, Job, Question, Results, job_of
from bridge.graph.roots import Roots, columns_meant
from bridge.graph.untraced import Untraced, untraced
from bridge.graph.walk import Walk, past_links, walk
from bridge.store.database import Database
from bridge.store.ledger.datasets import by_id, jobs_by_id, users
from bridge.store.ledger.facts import StoredFact
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.links import CURRENT, LedgerLink, Node, Period, columns_of, jobs_behind
from bridge.store.ledger.rows import read_by_key
from bridge.store.queue.filters import Words
from bridge.translate.lineage import Basis, ContextKind
from bridge.translate.rules import Rules

Thing = TypeVar("Thing")

MAX_PAST_LINKS = 1000


class _Reach(Question):
    max_depth: Depth = MAX_DEPTH
    max_results: Results = Field(MAX_RESULTS, description="How many links to follow")

    @property
    def period(self) -> Period:
        """Unless told otherwise, these questions are about current links."""
        asked = super().period
        return CURRENT if asked == Period() and self.current is None else asked


class ReachQuery(_Reach):
    name: Words = Field(description="A dataset, or DATASET#column")


class ImpactQuery(_Reach):
    name: Words | None = Field(None, description="A dataset, or DATASET#column")
    tag: Words | None = Field(None, description="Instead of a name: all that has the tag KEY, or KEY=VALUE")

    @model_validator(mode="after")
    def _has_one_start(self) -> Self:
        if self.name and self.tag:
            raise ValueError("give a name or a tag, not both")
        return self


class PastLink(BaseModel):
    source: str
    source_column: str | None
    target: str
    target_column: str | None
    first_seen: datetime
    last_seen: datetime


class AffectedDataset(BaseModel):
    name: str
    distance: int
    last_seen: datetime = Field(description="When a job last drew a link on the way into it")
    basis: Basis | None = Field(description="How the best known link on the way into it is known")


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
    datasets: int


class AffectedDashboard(Dashboard):
    dataset: str = Field(description="The nearest dataset that it reads")
    distance: int
    certain: bool = Field(description="False if only some columns of what it reads are affected, or may be")


class Tagged(BaseModel):
    dataset: str
    column: str | None


class Impact(LedgerAnswer):
    dataset: str | None = Field(description="Null for a tag")
    column: str | None
    tag: str | None
    tagged: list[Tagged] = Field(description="For a tag: the datasets and columns that have it")
    at: datetime | None
    datasets: list[AffectedDataset]
    columns: list[AffectedColumn]
    jobs: list[AffectedJob]
    owners: list[AffectedOwner] = Field(description="Whom to tell: the owners of jobs and datasets, untraced ones too")
    dashboards: list[AffectedDashboard] = Field(description="dbt's exposures on these datasets, untraced ones too")
    untraced: list[Untraced] = Field(description="For a column or a tag: the tables that may be affected too")
    past: list[PastLink] = Field(description=f"Links out of these that no longer hold. At most {MAX_PAST_LINKS:,}")
    truncated: bool = Field(description="A limit cut it short, so that more may break")


class Source(BaseModel):
    name: str
    distance: int = Field(description="0 for the dataset that was asked about")
    columns: list[str] = Field(description="For a column: those of this dataset that it is made from")
    last_written: datetime | None
    built_by: list[Job] = Field(description="Empty if the bridge has seen no job write it")
    basis: Basis | None = Field(description="How the best known link on the way out of it is known")


class Origins(LedgerAnswer):
    dataset: str
    column: str | None
    at: datetime | None
    sources: list[Source]
    failing_tests: list[FailingTest] = Field(description="Of the sources, by their latest results")
    past: list[PastLink] = Field(description=f"Links into these that no longer hold. At most {MAX_PAST_LINKS:,}")
    truncated: bool


class _Spread(NamedTuple):
    """How far a change to some tables and some columns goes."""

    # The walks from the tables and from the columns that were asked about.
    walks: tuple[Walk, Walk]
    # Every column that is affected, the tables' own included.
    columns: Walk
    reached: dict[str, int]
    untraced: list[Untraced]
    jobs: dict[int, int]
    is_cut: bool


def impact(database: Database, rules: Rules, query: ImpactQuery | ReachQuery, *, in_full: int | None = None) -> Impact:
    """With `in_full`, only so many of the nearest jobs have their last run."""
    fqn, column, tag = None, None, query.tag if isinstance(query, ImpactQuery) else None
    with read_by_key(database) as connection:
        if tag:
            starts, marked = _tagged_starts(connection, tag)
        elif query.name:
            (fqn, column, starts), marked = _starts(connection, rules, query.name), []
        else:
            raise InvalidRequest("give the name of a dataset or of a column, or a tag.", field="name")
        spread = _spread(connection, starts, query, values_only=bool(tag))
        doubted = {reader.name: reader.distance for reader in spread.untraced}
        ids = {dataset_id(name): distance for name, distance in doubted.items()}
        writers = users(connection, ids, query.period, writes=True, limit=MAX_RESULTS)
        job_distances = _nearest([*spread.jobs.items(), *((job, ids[dataset]) for dataset, job in writers)])
        jobs = _affected_jobs(connection, job_distances, in_full)
        distances = spread.reached | doubted
        known = facts_by_name(connection, distances, ContextKind.OWNERS, ContextKind.EXPOSURES)
        past = [edge for found in spread.walks for edge in _past(connection, found, query, upstream=False)]
    edges = [edge for found in spread.walks for edge in found.edges]
    last_seen = {edge.target.fqn: edge.last_at for edge in sorted(edges, key=lambda edge: edge.last_at)}
    bases = _best_bases((edge.target.fqn, edge.basis) for edge in edges)
    return Impact(
        dataset=fqn,
        column=column,
        tag=tag,
        tagged=[Tagged(dataset=node.fqn, column=node.field or None) for node in marked],
        at=query.at,
        datasets=[
            AffectedDataset(name=name, distance=distance, last_seen=moment(last_seen[name]), basis=bases.get(name))
            for name, distance in _by_distance(spread.reached)
            if distance
        ],
        columns=[
            AffectedColumn(dataset=node.fqn, column=node.field, distance=distance)
            for node, distance in _by_distance(spread.columns.distances)
            if distance
        ],
        jobs=[job for id_, job in jobs.items() if id_ in spread.jobs],
        owners=_owners(jobs.values(), known, distances),
        dashboards=_dashboards(known, distances, {node.fqn for node in spread.walks[0].distances}),
        untraced=spread.untraced,
        past=past[:MAX_PAST_LINKS],
        truncated=spread.is_cut,
    )


def origins(database: Database, rules: Rules, query: ReachQuery, *, listed: int | None = None) -> Origins:
    """With `listed`, only so many of the nearest sources are given. The tests of all are looked at."""
    with read_by_key(database) as connection:
        fqn, column, starts = _starts(connection, rules, query.name)
        found = _walk(connection, starts, query, upstream=True)
        reached = _nearest((node.fqn, distance) for node, distance in found.distances.items())
        nearest = _by_distance(reached)[:listed]
        ids = {name: dataset_id(name) for name, _ in nearest}
        rows = by_id(connection, ids.values())
        writers = users(connection, ids.values(), query.period, writes=True, limit=MAX_RESULTS + 1)
        jobs = {job: job_of(row) for job, row in jobs_by_id(connection, {job for _, job in writers}).items()}
        failing, past = failing_tests(connection, reached), _past(connection, found, query, upstream=True)
    built_by: defaultdict[int, list[Job]] = defaultdict(list)
    columns = defaultdict(list)
    for dataset, job in writers:
        built_by[dataset] += [jobs[job]] if job in jobs else []
    for node in sorted(found.distances) if column else ():
        columns[node.fqn].append(node.field)
    bases = _best_bases((edge.source.fqn, edge.basis) for edge in found.edges if edge.source.fqn in ids)
    sources = [
        Source(
            name=name,
            distance=distance,
            columns=columns[name],
            last_written=moment(row.written_at),
            built_by=latest_first(built_by[row.id]),
            basis=bases.get(name) if distance else None,
        )
        for name, distance in nearest
        if (row := rows.get(ids[name]))
    ]
    is_cut = found.is_cut or found.goes_deeper or len(writers) > MAX_RESULTS
    return Origins(
        dataset=fqn, column=column, at=query.at, sources=sources, failing_tests=failing, past=past, truncated=is_cut
    )


def latest_first(jobs: Iterable[Job]) -> list[Job]:
    return sorted(jobs, key=lambda job: (-job.last_run.started_at.timestamp() if job.last_run else 0, job.name))


def _starts(connection: Connection, rules: Rules, typed: str) -> tuple[str, str | None, list[Node]]:
    roots = Roots(connection, rules, "name")
    name, column = roots.split(typed)
    fqn = roots.dataset(name)
    return fqn, column or None, roots.columns([fqn], [column]) if column else [Node(fqn)]


def _tagged_starts(connection: Connection, tag: str) -> tuple[list[Node], list[Node]]:
    """Where to start, and what has the tag. The two differ where a tag and the links spell a column differently."""
    marked = sorted(Node(*place) for place in tagged(connection, tag))
    if not marked:
        remedy = "Tags come from a dataset's tags facet, and from dbt. Write KEY, or KEY=VALUE."
        raise NoSuchThing(f'No dataset or column has the tag "{tag[:200]}".', remedy, "tag")
    linked = columns_of(connection, {dataset_id(node.fqn) for node in marked if node.field}, Period())
    starts = [
        Node(fqn, meant)
        for fqn, field in marked
        for meant in (field and columns_meant(field, linked[dataset_id(fqn)])) or [field]
    ]
    return starts, marked


def _spread(connection: Connection, starts: list[Node], query: _Reach, *, values_only: bool) -> _Spread:
    tables, fields = [node for node in starts if not node.field], [node for node in starts if node.field]
    by_table, by_column = (_walk(connection, nodes, query, upstream=False) for nodes in (tables, fields))
    whole = {node.fqn: distance for node, distance in by_table.distances.items()}
    reached = _nearest([*whole.items(), *((node.fqn, distance) for node, distance in by_column.distances.items())])
    own = columns_of(connection, [dataset_id(node.fqn) for node in tables], query.period)
    own_columns = [Node(node.fqn, field) for node in tables for field in own[dataset_id(node.fqn)]]
    columns = _walk(connection, [*own_columns, *fields], query, upstream=False) if own_columns else by_column
    limits = {"depth": query.max_depth, "limit": MAX_RESULTS}
    doubted, has_more = untraced(connection, reached, query.period, **limits, values_only=values_only, settled=whole)
    made_by = jobs_behind(connection, by_column.edges, query.period)
    reading = _reading_jobs(connection, whole, query)
    copying = [(job_link.job_id, depth) for depth, edge in by_column.links for job_link in made_by[edge.ends]]
    is_cut = any(found.is_cut or found.goes_deeper for found in (by_table, by_column)) or columns.is_cut
    is_cut = is_cut or has_more or len(reading) > MAX_RESULTS
    return _Spread((by_table, by_column), columns, reached, doubted, _nearest([*reading, *copying]), is_cut)


def _walk(connection: Connection, starts: list[Node], query: _Reach, *, upstream: bool) -> Walk:
    return walk(
        connection, starts, upstream=upstream, depth=query.max_depth, limit=query.max_results, period=query.period
    )


def _past(connection: Connection, found: Walk, query: _Reach, *, upstream: bool) -> list[PastLink]:
    return list(
        map(_past_link, past_links(connection, found, upstream=upstream, limit=MAX_PAST_LINKS, period=query.period))
    )


def _past_link(edge: LedgerLink) -> PastLink:
    return PastLink(
        source=edge.source.fqn,
        source_column=edge.source.field or None,
        target=edge.target.fqn,
        target_column=edge.target.field or None,
        first_seen=moment(edge.first_at),
        last_seen=moment(edge.last_at),
    )


def _best_bases(bases: Iterable[tuple[str, Basis | None]]) -> dict[str, Basis]:
    known = [(name, basis) for name, basis in bases if basis]
    return dict(sorted(known, key=lambda item: -item[1].rank))


def _nearest(distances: Iterable[tuple[Thing, int]]) -> dict[Thing, int]:
    found: dict[Thing, int] = {}
    for thing, distance in distances:
        found[thing] = min(distance, found.get(thing, distance))
    return found


def _by_distance(distances: Mapping[Thing, int]) -> list[tuple[Thing, int]]:
    return sorted(distances.items(), key=lambda item: (item[1], item[0]))


def _reading_jobs(connection: Connection, reached: Mapping[str, int], query: _Reach) -> list[tuple[int, int]]:
    """By use, and not by link: a job that reads a table and writes nothing breaks too."""
    ids = {dataset_id(name): distance + 1 for name, distance in reached.items() if distance < query.max_depth}
    uses = users(connection, ids, query.period, writes=False, limit=MAX_RESULTS + 1)
    return [(job, ids[dataset]) for dataset, job in uses]


def _affected_jobs(connection: Connection, distances: Mapping[int, int], in_full: int | None) -> dict[int, AffectedJob]:
    """The nearest first."""
    rows = sorted(
        jobs_by_id(connection, distances, no_runs=in_full is not None).items(),
        key=lambda item: (distances[item[0]], item[1].name, item[1].namespace, item[1].destination),
    )
    with_runs = jobs_by_id(connection, [job for job, _ in rows[:in_full]]) if in_full else {}
    return {job: AffectedJob(**vars(job_of(with_runs.get(job, row))), distance=distances[job]) for job, row in rows}


def _owners(
    jobs: Iterable[AffectedJob], known: Mapping[str, list[StoredFact]], distances: Mapping[str, int]
) -> list[AffectedOwner]:
    of_jobs, of_datasets = defaultdict(list), defaultdict(list)
    for job in jobs:
        for owner in job.owners:
            of_jobs[owner].append(job.distance)
    for name, its_facts in known.items():
        for owner in owners_in(its_facts):
            of_datasets[owner].append(distances[name])
    owners = [
        AffectedOwner(
            name=name,
            distance=min(of_jobs[name] + of_datasets[name]),
            jobs=len(of_jobs[name]),
            datasets=len(of_datasets[name]),
        )
        for name in of_jobs.keys() | of_datasets.keys()
    ]
    return sorted(owners, key=lambda owner: (owner.distance, owner.name))


def _dashboards(
    known: Mapping[str, list[StoredFact]], distances: Mapping[str, int], whole: set[str]
) -> list[AffectedDashboard]:
    """An exposure names tables and not columns, so only a table that is affected as a `whole` surely affects it."""
    found: dict[tuple[str, str | None], AffectedDashboard] = {}
    for name, distance in _by_distance({name: distances[name] for name in known}):
        for dashboard in dashboards_in(known[name]):
            affected = AffectedDashboard(**dict(dashboard), dataset=name, distance=distance + 1, certain=False)
            found.setdefault((dashboard.name, dashboard.url), affected).certain |= name in whole
    return list(found.values())
