"""What breaks if a table or a column goes, and where tagged data goes. `propagation` finds the steps."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Self

from pydantic import BaseModel, Field, model_validator
from sqlalchemy import Connection

from bridge.errors import InvalidRequest, NoSuchThing
from bridge.events.times import moment
from bridge.graph.columns import has_whole_schema, known_columns, overlap
from bridge.graph.context import Dashboard, context_of, owners_and_dashboards, tagged
from bridge.graph.lag import LedgerAnswer
from bridge.graph.propagation import REASONS, Doubt, Propagation, Step, propagate
from bridge.graph.questions import MAX_IMPACT_LINKS, MAX_RESULTS, ImpactResults, Job, job_of
from bridge.graph.reach import MAX_PAST_LINKS, PastLink, Reach, by_distance, ended_links, follow, nearest
from bridge.graph.roots import Roots
from bridge.graph.walk import Walk
from bridge.store.database import Database
from bridge.store.ledger.columns import columns_of
from bridge.store.ledger.job_rows import jobs_by_id
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.links import BASES, Node, Period
from bridge.store.queue.filters import Words
from bridge.translate.lineage import Basis
from bridge.translate.rules import Rules
from bridge.wording import counted

EXPORT_COLUMNS = (
    *("status", "distance", "dataset", "column", "owners", "source", "source_column"),
    *("kind", "reason", "basis", "job_namespace", "job", "job_owners"),
)


class ImpactQuery(Reach):
    name: Words | None = Field(None, description="A dataset, or DATASET#column")
    tag: Words | None = Field(None, description="Instead of a name: all that has the tag KEY, or KEY=VALUE")
    max_results: ImpactResults = Field(MAX_RESULTS, description="How many links to follow")

    @model_validator(mode="after")
    def _has_one_start(self) -> Self:
        if self.name and self.tag:
            raise ValueError("give a name or a tag, not both")
        return self

    def whole(self) -> Self:
        """The same question, with the limits that it does not set itself as high as they go."""
        limits = {name: MAX_IMPACT_LINKS for name in ("max_depth", "max_results") if name not in self.model_fields_set}
        return self.model_copy(update=limits)


class Verdict(StrEnum):
    BREAKS = "breaks"
    MAY_BREAK = "may_break"
    SAFE = "safe"


class AffectedDataset(BaseModel):
    name: str
    distance: int
    last_seen: datetime = Field(description="When a job last drew a link on the way into it")
    basis: Basis | None = Field(description="How the best known link on the way into it is known")


class AffectedColumn(BaseModel):
    dataset: str
    column: str
    distance: int


class Use(BaseModel):
    dataset: str
    column: str | None
    kind: str = Field(description="read, take, write, join, filter, group, order, partition, select or other")


class AffectedJob(Job):
    distance: int
    uses: list[Use] = Field(description="What it needs of the affected tables and columns")


class Untraced(BaseModel):
    """A dataset that may be affected."""

    name: str
    reads: str
    distance: int
    reason: str = Field(description="A key of `reasons`")
    job: str | None = Field(description="The job that builds it from `reads`")
    columns: list[str] = Field(description="For a tag: the only columns that may hold the data. Empty if any may")
    has_column_lineage: bool = Field(description="Whether that job has column links from `reads` into it")
    indirect: bool = Field(description="What it reads is in doubt too")
    dormant: bool = Field(description="The link that leads there is dormant, so its job may never run again")
    staging: bool = Field(description="It was dropped or renamed after use, and its job will make it again")


class UntracedJob(Job):
    distance: int
    reads: str
    reason: str = Field(description="A key of `reasons`")


class Reason(BaseModel):
    meaning: str = Field(description="What is not known")
    remedy: str = Field(description="What would settle it")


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
    verdict: Verdict | None = Field(description="Null for a tag. `safe` only if every reader is completely known")
    dataset: str | None = Field(description="Null for a tag")
    column: str | None
    tag: str | None
    tagged: list[Tagged] = Field(description="For a tag: the datasets and columns that have it")
    at: datetime | None
    datasets: list[AffectedDataset]
    columns: list[AffectedColumn]
    jobs: list[AffectedJob]
    owners: list[AffectedOwner] = Field(description="Whom to tell: the owners of its jobs, datasets and dashboards")
    dashboards: list[AffectedDashboard] = Field(description="dbt's exposures on these datasets, untraced ones too")
    untraced: list[Untraced] = Field(description="The datasets that may be affected too")
    untraced_jobs: list[UntracedJob] = Field(description="The jobs that may be, also those that write nothing")
    reasons: dict[str, Reason] = Field(description="Each reason for doubt that this answer has")
    past: list[PastLink] = Field(description=f"Links out of these that no longer hold. At most {MAX_PAST_LINKS:,}")
    truncated: bool = Field(description="A limit cut it short, so that more may break")
    cut: list[str] = Field(description="What was cut. `/graph/impact/export` has it all")


class _Subject(NamedTuple):
    # Both are None for a tag.
    fqn: str | None
    column: str | None
    starts: list[Node]


def impact(database: Database, rules: Rules, query: ImpactQuery, now: float, *, in_full: int | None = None) -> Impact:
    """With `in_full`, only so many of the nearest jobs have their last run."""
    with database.read(by_key=True) as connection:
        subject, found = _follow(connection, rules, query, now)
        certain = [step for step in found.steps if not step.reason]
        doubted = [step for step in found.steps if step.reason]
        # A tagged dataset is listed if tagged data also arrives in it.
        datasets = _by_target(certain, other_than={subject.fqn})
        untraced = _by_target(doubted, other_than={subject.fqn, *datasets})
        distances = nearest(
            [
                *((node.fqn, 0) for node in subject.starts),
                *((name, steps[0].distance) for name, steps in (datasets | untraced).items()),
            ]
        )
        steps_of_jobs = _by_job(doubted) | _by_job(certain)
        jobs = _jobs(connection, steps_of_jobs, in_full)
        owners, exposures = owners_and_dashboards(connection, distances)
        columns, lacks_columns = _columns(connection, subject, certain, query, now)
        past = ended_links(connection, Walk(explored=[node.key for node in found.explored]), query, upstream=False)
    dashboards = _dashboards(exposures, distances, {node.fqn for node in found.explored if not node.field})
    untraced_jobs = [
        _untraced_job(job, steps_of_jobs[id_][0]) for id_, job in jobs.items() if steps_of_jobs[id_][0].reason
    ]
    doubts = [_untraced(name, steps, jobs) for name, steps in untraced.items()]
    reasons = {one.reason for one in doubts} | {job.reason for job in untraced_jobs}
    reasons |= {Doubt.DASHBOARD for dashboard in dashboards if not dashboard.certain}
    cut = _cuts(found, query, lacks_columns)
    if certain or any(dashboard.certain for dashboard in dashboards):
        verdict = Verdict.BREAKS
    else:
        verdict = Verdict.MAY_BREAK if reasons or cut else Verdict.SAFE
    return Impact(
        verdict=None if query.tag else verdict,
        dataset=subject.fqn,
        column=subject.column,
        tag=query.tag,
        tagged=[Tagged(dataset=node.fqn, column=node.field or None) for node in subject.starts if query.tag],
        at=query.at,
        datasets=[_dataset(name, steps) for name, steps in datasets.items()],
        columns=[
            AffectedColumn(dataset=node.fqn, column=node.field, distance=distance)
            for node, distance in by_distance(columns)
        ],
        jobs=[_job(job, steps_of_jobs[id_]) for id_, job in jobs.items() if not steps_of_jobs[id_][0].reason],
        owners=_owners(
            [(job, steps_of_jobs[id_][0].distance) for id_, job in jobs.items()], owners, exposures, distances
        ),
        dashboards=dashboards,
        untraced=doubts,
        untraced_jobs=untraced_jobs,
        reasons={reason: Reason(**REASONS[reason]._asdict()) for reason in sorted(reasons)},
        past=past,
        truncated=bool(cut),
        cut=cut,
    )


def impact_rows(database: Database, rules: Rules, query: ImpactQuery, now: float) -> list[tuple[str, ...]]:
    """Every step of an impact, and the dashboards, under `EXPORT_COLUMNS`."""
    with database.read(by_key=True) as connection:
        subject, found = _follow(connection, rules, query, now)
        jobs = jobs_by_id(connection, {step.reader.job for step in found.steps}, no_runs=True)
        distances = nearest(
            [
                *((node.fqn, 0) for node in subject.starts),
                *((step.target.fqn, step.distance) for step in found.steps if step.target),
            ]
        )
        owners, exposures = owners_and_dashboards(connection, distances)

    def row(status: str, distance: int, target: Node, *rest: str) -> tuple[str, ...]:
        cells = (status, str(distance), *target, ", ".join(owners.get(target.fqn, ())), *rest)
        return cells + ("",) * (len(EXPORT_COLUMNS) - len(cells))

    sure, unsure = ("holds", "may_hold") if query.tag else (Verdict.BREAKS, Verdict.MAY_BREAK)
    rows = [row("tagged", 0, node) for node in subject.starts if query.tag]
    for step in found.steps:
        if job := jobs.get(step.reader.job):
            how = (
                *step.source,
                step.kind,
                step.reason or "",
                step.reader.basis or "",
                job.namespace,
                job.name,
                job.owners or "",
            )
            rows.append(row(unsure if step.reason else sure, step.distance, step.target or Node(""), *how))
    for board in _dashboards(exposures, distances, {node.fqn for node in found.explored if not node.field}):
        reason = "" if board.certain else Doubt.DASHBOARD
        rows.append(
            row(unsure if reason else sure, board.distance, Node(board.name), board.dataset, "", "dashboard", reason)
        )
    return rows + [row("cut", 0, Node(""), "", "", "", text) for text in _cuts(found, query, False)]


def _follow(connection: Connection, rules: Rules, query: ImpactQuery, now: float) -> tuple[_Subject, Propagation]:
    if query.tag:
        starts = sorted(Node(*place) for place in tagged(connection, query.tag))
        if not starts:
            remedy = "Tags come from a dataset's tags facet, and from dbt. Write KEY, or KEY=VALUE."
            raise NoSuchThing(f'No dataset or column has the tag "{query.tag[:200]}".', remedy, "tag")
        return _Subject(None, None, starts), propagate(connection, starts, query, now, values_only=True)
    if not query.name:
        raise InvalidRequest("give the name of a dataset or of a column, or a tag.", field="name")
    roots = Roots(connection, rules, "name")
    name, column = roots.split(query.name)
    fqn = roots.dataset(name)
    starts, miss = [Node(fqn, column)], None
    try:
        starts = roots.columns([fqn], [column]) if column else starts
    except NoSuchThing as error:
        is_in_record = any(overlap(column, known) for known in known_columns(connection, [fqn], Period())[fqn])
        miss = None if is_in_record else error
    found = propagate(connection, starts, query, now, values_only=False)
    # A column that nothing names may still exist, and a reader that is not completely known may then use it.
    if miss and (not (found.steps or context_of(connection, fqn).dashboards) or has_whole_schema(connection, fqn)):
        raise miss
    return _Subject(fqn, column or None, starts), found


def _by_target(steps: Iterable[Step], other_than: Collection[str | None]) -> dict[str, list[Step]]:
    """By dataset, the nearest first."""
    found = defaultdict(list)
    for step in steps:
        if step.target and step.target.fqn not in other_than:
            found[step.target.fqn].append(step)
    return dict(sorted(found.items(), key=lambda item: (item[1][0].distance, item[0])))


def _by_job(steps: Iterable[Step]) -> dict[int, list[Step]]:
    found = defaultdict(list)
    for step in steps:
        found[step.reader.job].append(step)
    return found


def _columns(
    connection: Connection, subject: _Subject, certain: Iterable[Step], query: ImpactQuery, now: float
) -> tuple[dict[Node, int], bool]:
    """The affected columns with their distances, and whether a limit cut them short."""
    if subject.column or not subject.fqn:
        return nearest((step.target, step.distance) for step in certain if step.target and step.target.field), False
    own = columns_of(connection, [dataset_id(subject.fqn)], query.period, ["source"])[dataset_id(subject.fqn)]
    found = follow(connection, [Node(subject.fqn, name) for name in own], query, now, upstream=False).without_dormant()
    return {node: distance for node, distance in found.distances.items() if distance}, found.is_cut


def _cuts(found: Propagation, query: ImpactQuery, lacks_columns: bool) -> list[str]:
    links = f"after {counted(query.max_results, 'link')}"
    cuts = {
        f"The datasets and jobs stop {links}.": found.is_cut,
        f"The columns stop {links}.": lacks_columns,
        f"Links go on beyond distance {query.max_depth}.": found.goes_deeper,
    }
    return [text for text, applies in cuts.items() if applies]


def _dataset(name: str, steps: Sequence[Step]) -> AffectedDataset:
    last_seen = moment(max(step.reader.last_at for step in steps))
    basis = min((step.reader.basis for step in steps), key=BASES.index)
    return AffectedDataset(name=name, distance=steps[0].distance, last_seen=last_seen, basis=basis)


def _untraced(name: str, steps: Sequence[Step], jobs: Mapping[int, Job]) -> Untraced:
    step = steps[0]
    columns = {step.target.field for step in steps if step.target}
    return Untraced(
        name=name,
        reads=step.source.fqn,
        distance=step.distance,
        reason=str(step.reason),
        job=job.name if (job := jobs.get(step.reader.job)) else None,
        columns=[] if "" in columns else sorted(columns),
        has_column_lineage=step.reader.has_column_links,
        indirect=step.reason == Doubt.INDIRECT,
        dormant=step.reason == Doubt.DORMANT,
        staging=step.reason == Doubt.STAGING,
    )


def _jobs(connection: Connection, steps: Mapping[int, Sequence[Step]], in_full: int | None) -> dict[int, Job]:
    """Those that are certain first, and then the nearest."""
    has_many = in_full is not None and len(steps) > in_full
    rows = sorted(
        jobs_by_id(connection, steps, no_runs=has_many).items(),
        key=lambda item: (
            bool(steps[item[0]][0].reason),
            steps[item[0]][0].distance,
            item[1].name,
            item[1].namespace,
            item[1].destination,
        ),
    )
    with_runs = jobs_by_id(connection, [job for job, _ in rows[:in_full]]) if has_many else {}
    return {job: job_of(with_runs.get(job, row)) for job, row in rows}


def _job(job: Job, steps: Sequence[Step]) -> AffectedJob:
    kinds = dict.fromkeys((step.source, step.kind) for step in steps)
    uses = [Use(dataset=node.fqn, column=node.field or None, kind=kind) for node, kind in kinds]
    return AffectedJob(**vars(job), distance=steps[0].distance, uses=uses)


def _untraced_job(job: Job, step: Step) -> UntracedJob:
    return UntracedJob(**vars(job), distance=step.distance, reads=step.source.fqn, reason=str(step.reason))


def _owners(
    jobs: Iterable[tuple[Job, int]],
    owners: Mapping[str, list[str]],
    exposures: Mapping[str, list[Dashboard]],
    distances: Mapping[str, int],
) -> list[AffectedOwner]:
    of_jobs, of_datasets = defaultdict(list), defaultdict(list)
    of_dashboards = defaultdict(list)
    for job, distance in jobs:
        for owner in job.owners:
            of_jobs[owner].append(distance)
    for name, its_owners in owners.items():
        for owner in its_owners:
            of_datasets[owner].append(distances[name])
    for name, dashboards in exposures.items():
        for dashboard in dashboards:
            if dashboard.owner:
                of_dashboards[dashboard.owner].append(distances[name] + 1)
    found = [
        AffectedOwner(
            name=name,
            distance=min(of_jobs[name] + of_datasets[name] + of_dashboards[name]),
            jobs=len(of_jobs[name]),
            datasets=len(of_datasets[name]),
        )
        for name in {*of_jobs, *of_datasets, *of_dashboards}
    ]
    return sorted(found, key=lambda owner: (owner.distance, owner.name))


def _dashboards(
    exposures: Mapping[str, list[Dashboard]], distances: Mapping[str, int], whole: set[str]
) -> list[AffectedDashboard]:
    """An exposure names tables and not columns, so only a table that is affected as a `whole` surely affects it."""
    found: dict[tuple[str, str | None], AffectedDashboard] = {}
    for name, distance in by_distance({name: distances[name] for name in exposures}):
        for dashboard in exposures[name]:
            affected = AffectedDashboard(**dict(dashboard), dataset=name, distance=distance + 1, certain=False)
            found.setdefault((dashboard.name, dashboard.url), affected).certain |= name in whole
    return list(found.values())
