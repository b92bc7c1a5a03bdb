"""Where a table, a column or a dashboard comes from."""

import time
from collections import defaultdict
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from bridge.errors import NoSuchThing
from bridge.events.times import moment
from bridge.graph.context import EXPOSURE, Dashboard, FailingTest, dashboard_named, failing_tests
from bridge.graph.lag import LedgerAnswer, lag_in
from bridge.graph.questions import MAX_RESULTS, GraphLinkEnds, Job, job_of, latest_first, link_ends
from bridge.graph.reach import MAX_PAST_LINKS, PastLink, ReachQuery, by_distance, ended_links, follow, nearest
from bridge.graph.roots import Roots
from bridge.store.database import Database
from bridge.store.ledger.datasets import by_id
from bridge.store.ledger.job_rows import jobs_by_id, jobs_using
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.links import BASES, Node
from bridge.translate.lineage import Basis
from bridge.translate.rules import Rules


class Source(BaseModel):
    name: str
    distance: int = Field(description="0 for the dataset that was asked about")
    columns: list[str] = Field(description="For a column: those of this dataset that it is made from")
    last_written: datetime | None
    built_by: list[Job] = Field(description="Empty if the bridge has seen no job write it")
    basis: Basis | None = Field(description="How the best known link on the way out of it is known")


class DormantLink(GraphLinkEnds):
    last_seen: datetime


class Origins(LedgerAnswer):
    dataset: str = Field(description="For a dashboard, its name")
    column: str | None
    dashboard: Dashboard | None = Field(description="If one was asked about. What it reads is at distance 1")
    at: datetime | None
    sources: list[Source]
    failing_tests: list[FailingTest] = Field(description="Of the sources, by their latest results")
    dormant: list[DormantLink] = Field(description=f"The dormant links on the way. At most {MAX_PAST_LINKS:,}")
    past: list[PastLink] = Field(description=f"Links into these that no longer hold. At most {MAX_PAST_LINKS:,}")
    truncated: bool


def origins(database: Database, rules: Rules, query: ReachQuery, now: float, *, listed: int | None = None) -> Origins:
    """With `listed`, only so many of the nearest sources are given, with their past links. All tests count."""
    with database.read(by_key=True) as connection:
        fqn, column, starts, dashboard = _starts(connection, rules, query.name)
        found = follow(connection, starts, query, now, upstream=True)
        reached = nearest((node.fqn, distance + bool(dashboard)) for node, distance in found.distances.items())
        shown = by_distance(reached)[:listed]
        ids = {name: dataset_id(name) for name, _ in shown}
        rows = by_id(connection, ids.values())
        writers = jobs_using(connection, ids.values(), query.period, writes=True, limit=MAX_RESULTS + 1)
        jobs = {job: job_of(row) for job, row in jobs_by_id(connection, {job for _, job in writers}).items()}
        failing = failing_tests(connection, reached)
        if listed:
            theirs = {node.key for node in found.distances if node.fqn in ids}
            found.explored = [key for key in found.explored if key in theirs]
        past = ended_links(connection, found, query, upstream=True)
        behind = lag_in(connection, time.time())
    built_by: defaultdict[int, list[Job]] = defaultdict(list)
    columns = defaultdict(list)
    for dataset, job in writers:
        built_by[dataset] += [jobs[job]] if job in jobs else []
    for node in sorted(found.distances) if column else ():
        columns[node.fqn].append(node.field)
    bases = defaultdict(list)
    for edge in found.edges:
        bases[edge.source.fqn].append(edge.basis)
    dormant = [edge for edge in found.edges if edge.dormant][:MAX_PAST_LINKS]
    sources = [
        Source(
            name=name,
            distance=distance,
            columns=columns[name],
            last_written=moment(row.written_at),
            built_by=latest_first(built_by[row.id]),
            basis=min(bases[name], key=BASES.index, default=None) if distance else None,
        )
        for name, distance in shown
        if (row := rows.get(ids[name]))
    ]
    is_cut = found.is_cut or found.goes_deeper or len(writers) > MAX_RESULTS
    return Origins(
        behind=behind,
        dataset=fqn,
        column=column,
        dashboard=dashboard,
        at=query.at,
        sources=sources,
        failing_tests=failing,
        dormant=[DormantLink(**link_ends(*edge.ends), last_seen=moment(edge.last_at)) for edge in dormant],
        past=past,
        truncated=is_cut,
    )


def _starts(connection: Connection, rules: Rules, typed: str) -> tuple[str, str | None, list[Node], Dashboard | None]:
    """A dataset comes before a dashboard of the same name, unless that is written `exposure:NAME`."""
    try:
        if typed.strip().startswith(EXPOSURE):
            raise NoSuchThing("No dashboard is called that.", "Dashboards are dbt's exposures.", "name")
        roots = Roots(connection, rules, "name")
        name, column = roots.split(typed)
        fqn = roots.dataset(name)
        return fqn, column or None, roots.columns([fqn], [column]) if column else [Node(fqn)], None
    except NoSuchThing:
        if not (found := dashboard_named(connection, typed)):
            raise
    dashboard, read = found
    return dashboard.name, None, list(map(Node, read)), dashboard
