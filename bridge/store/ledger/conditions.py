"""SQL conditions that say whether a link, or a job's use of a dataset, belongs to a period."""

from functools import lru_cache

from sqlalchemy import ColumnElement, Table, and_, or_, select, true

from bridge.store.ledger.links import Period
from bridge.store.ledger.rows import Query, finds_any
from bridge.store.ledger.schema import (
    VERSIONS_OF,
    column_links,
    endings,
    jobs,
    periods,
    same_link,
    seen_between,
    table_links,
    uses,
)
from bridge.store.ledger.timeline import PRESENT

# Joins a table link with the column links that its job draws between the same datasets.
OF_TABLE_LINK = and_(*(column_links.c[name] == table_links.c[name] for name in ("job_id", "source_id", "target_id")))


def in_period(drawn: Table, period: Period) -> list[ColumnElement[bool]]:
    """For a query of one of the DRAWN tables that joins `jobs`."""
    return [*seen_between(drawn, period.since, period.until), *_held_in(drawn, period)]


def within(query: Query, table: Table, period: Period) -> Query:
    if period == Period():
        return query
    return query.join_from(table, jobs, jobs.c.id == table.c.job_id).where(*in_period(table, period))


def current_in(table: Table, period: Period) -> ColumnElement[bool]:
    return holds(table, PRESENT) if period.at is None else true()


def holds(links: Table, at: float, through: float | None = None) -> ColumnElement[bool]:
    """A link that was retracted, and drawn again, has no part in the earlier periods of its versions."""
    return (links.c.first_at <= (at if through is None else through)) & _has_period(links, at, through)


def has_ended_since_the_run(at: float) -> ColumnElement[bool]:
    """SQL that is true if a table link's target was dropped or renamed between its job's latest run and this time."""
    since = endings.c.subject == table_links.c.target_id, endings.c.at.between(jobs.c.drawn_until, at)
    return finds_any(select(endings.c.at).where(*since).correlate(table_links, jobs))


@lru_cache(maxsize=64)
def _held_in(drawn: Table, period: Period) -> tuple[ColumnElement[bool], ...]:
    if period.at is None:
        return ()
    return (_is_used(period.at, period.through) if drawn is uses else holds(drawn, period.at, period.through),)


def _has_period(links: Table, at: float, through: float | None) -> ColumnElement[bool]:
    members = VERSIONS_OF[links]
    ends_later = periods.c.until_at > at if through is None else periods.c.until_at >= at
    begun = at if through is None else through
    covering = select(periods.c.version).where(periods.c.version == members.c.version, periods.c.from_at <= begun)
    # One query inside the other, so that neither database starts from the periods.
    having = select(members.c.version).where(same_link(links), finds_any(covering.where(ends_later).correlate(members)))
    return finds_any(having.correlate(links))


def _is_used(at: float, through: float | None) -> ColumnElement[bool]:
    """A job reads a dataset while a link from it holds. Without links, only a first and a last time are known."""
    begun = at if through is None else through
    its_links = select(table_links.c.job_id).correlate(uses)
    its_links = its_links.where(table_links.c.job_id == uses.c.job_id, table_links.c.source_id == uses.c.dataset_id)
    return (uses.c.first_at <= begun) & or_(
        uses.c.writes,
        # The latest run read it, and nothing that it made from it has been dropped since.
        uses.c.in_latest_run & (jobs.c.drawn_from <= begun) & ~finds_any(its_links.where(has_ended_since_the_run(at))),
        # With no other column of the link, the index by job serves, and not that of all the dataset's readers.
        finds_any(its_links.where(_has_period(table_links, at, through))),
        (uses.c.in_latest_run | (uses.c.last_at >= at)) & ~finds_any(its_links),
    )
