"""One table link: its columns, and its jobs with the SQL and runs of the periods in which it held."""

from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from bridge.errors import NoSuchThing
from bridge.events.times import moment
from bridge.graph.dormancy import mark_links
from bridge.graph.lag import LedgerAnswer
from bridge.graph.questions import Job, Run, job_of, run_of
from bridge.graph.roots import Roots
from bridge.store.database import Database
from bridge.store.ledger.job_rows import JobRow, jobs_by_id
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.link_history import JobLinkHistory
from bridge.store.ledger.links import JobLink, Node, Period
from bridge.store.ledger.links_with_jobs import links_into
from bridge.store.ledger.recording import RECENT_RUNS
from bridge.store.ledger.timeline import OPEN
from bridge.store.queue.filters import Moment, Words
from bridge.translate.lineage import Basis, Ending
from bridge.translate.rules import Rules

MAX_JOBS_IN_FULL = 20
MAX_PERIODS = 20


class LinkQuery(BaseModel, extra="forbid"):
    source: Words
    target: Words
    at: Moment | None = Field(None, description="Give the jobs, SQL and runs of this time")


class LinkPeriod(BaseModel):
    held_from: datetime
    held_until: datetime | None = Field(description="Null while it holds")
    ending: Ending | None = Field(description="What ended it. Null while it holds, and if a run without the link did")
    sql: str | None = Field(description="Of the last run in the period")


class LinkJob(Job):
    first_seen: datetime
    last_seen: datetime
    current: bool
    dormant: bool
    basis: Basis | None
    sql: str | None = Field(description="Of the last run that drew it, or the last one by `at`")
    source_code_url: str | None
    runs: list[Run] = Field(description="Those that drew it, and those that wrote nothing while it held")
    periods: list[LinkPeriod] = Field(description=f"When it held. The latest {MAX_PERIODS}, the latest first")


class ColumnPair(BaseModel):
    source_column: str
    target_column: str
    exact_copy: bool
    current: bool
    dormant: bool


class LinkDetail(LedgerAnswer):
    source: str
    target: str
    current: bool
    dormant: bool = Field(description="It is current, and all its jobs have gone silent")
    basis: Basis | None
    job_count: int
    jobs: list[LinkJob] = Field(description=f"The {MAX_JOBS_IN_FULL} that drew it last")
    columns: list[ColumnPair]


def show_link(database: Database, rules: Rules, query: LinkQuery, now: float) -> LinkDetail:
    at = query.at.timestamp() if query.at else None
    with database.read(by_key=True) as connection:
        source = Roots(connection, rules, "source").dataset(query.source)
        target = Roots(connection, rules, "target").dataset(query.target)
        tables, columns = (
            [
                link
                for link in links_into(connection, [dataset_id(target)], Period(at=at), columns=kind)
                if link.edge.source.fqn == source
            ]
            for kind in (False, True)
        )
        if not tables:
            then = " that held at that time" if query.at else ""
            raise NoSuchThing(f"No job has drawn a link from {source} straight to {target}{then}.", field="target")
        (edge, job_links), *columns = mark_links(connection, [tables[0], *columns], Period(at=at), now)
        latest = job_links[:MAX_JOBS_IN_FULL]
        rows = jobs_by_id(connection, [job_link.job_id for job_link in latest], all_runs=True)
        jobs = [_link_job(connection, edge.ends, one, rows[one.job_id], at) for one in latest if one.job_id in rows]
    pairs = [
        ColumnPair(
            source_column=one.source.field,
            target_column=one.target.field,
            exact_copy=one.exact_copy,
            current=one.current,
            dormant=one.dormant,
        )
        for one in sorted(link.edge for link in columns)
    ]
    return LinkDetail(
        source=source,
        target=target,
        current=edge.current,
        dormant=edge.dormant,
        basis=edge.basis,
        job_count=len(job_links),
        jobs=jobs,
        columns=pairs,
    )


def _link_job(
    connection: Connection, ends: tuple[Node, Node], job_link: JobLink, row: JobRow, at: float | None
) -> LinkJob:
    source, target = (dataset_id(end.fqn) for end in ends)
    history = JobLinkHistory(connection, job_link, source, target)
    spans = history.periods()
    ended = history.endings()
    periods = [
        LinkPeriod(
            held_from=moment(since),
            held_until=None if until == OPEN else moment(until),
            ending=ended.get(until),
            sql=history.sql(since, until),
        )
        for since, until in spans[::-1][:MAX_PERIODS]
    ]
    sql = periods[0].sql if periods else None
    if at is not None:
        spans = [(since, at) for since, until in spans if since <= at < until]
        sql = history.sql(*spans[0]) if spans else None
    # A link that only failed runs drew never held, and has only its first and last time.
    runs = history.runs(row.runs, spans or [(job_link.first_at, job_link.last_at)], RECENT_RUNS)
    return LinkJob(
        **dict(job_of(row)),
        first_seen=moment(job_link.first_at),
        last_seen=moment(job_link.last_at),
        current=job_link.current,
        dormant=job_link.dormant,
        basis=job_link.basis,
        sql=sql,
        source_code_url=row.source_code_url,
        runs=list(map(run_of, runs)),
        periods=periods,
    )
