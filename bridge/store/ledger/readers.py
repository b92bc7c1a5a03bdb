"""Reads who depends on a dataset: the jobs that read it, what they need of it, and where they put its values."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, Table, bindparam, case, false, func, select, true

from bridge.store.ledger.conditions import OF_TABLE_LINK, has_ended_since_the_run, holds, in_period
from bridge.store.ledger.datasets import JOB_NODES
from bridge.store.ledger.job_rows import jobs_using
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.life import is_silent
from bridge.store.ledger.links import MAX_NODE_LINKS, Node, Period
from bridge.store.ledger.rows import Query, among, fetch, finds_any, in_chunks, listing, name_of, rows_with_ids
from bridge.store.ledger.schema import (
    column_links,
    endings,
    inputs,
    jobs,
    last_seen,
    output_of,
    periods,
    seen_between,
    table_links,
    uses,
    versions,
    writes,
)
from bridge.store.ledger.timeline import OPEN, PRESENT
from bridge.translate.job_node import is_job_node
from bridge.translate.lineage import Basis

# The gap of a reader that has no usage, as after an upgrade. The others are the values of `Gap`.
NOT_RECORDED = "not_recorded"


class Scope(NamedTuple):
    period: Period
    # Whether what had ended by the period's time counts too.
    with_past: bool = False


@dataclass(slots=True)
class Reader:
    """A job as it reads one dataset for one of its outputs."""

    source: int
    job: int
    # None if it writes nothing, or if that is not known.
    target: str | None
    first_at: float = 0
    last_at: float = 0
    current: bool = True
    dormant: bool = False
    # The next three are about its table link, if it has one.
    is_linked: bool = False
    has_column_links: bool = False
    basis: Basis | None = None
    # Why it may use more than is known, and until when that was so.
    gap: str | None = None
    gap_until: float = OPEN
    # As stored, since most questions do not need them.
    columns: list[str] = field(default_factory=list)

    def uses(self) -> list[tuple[str, str]]:
        """Pairs of a column and a kind of use."""
        return sorted({(column, kind) for stored in self.columns for column, kind in orjson.loads(stored)})


class Take(NamedTuple):
    """One job's link from a column to a column."""

    source: Node
    target: Node
    job: int
    first_at: float
    last_at: float
    current: bool
    exact_copy: bool


def readers(connection: Connection, dataset_ids: Collection[int], scope: Scope, now: float, limit: int) -> list[Reader]:
    """All readers of these datasets, unless there are `limit` or more. A cut is always the same."""
    most = limit
    while True:
        found, is_cut = _readers(connection, dataset_ids, scope, now, most)
        if not is_cut or len(found) >= limit:
            return found
        # One reader may have many rows, as it has one for each version of its output.
        most *= 4


def _readers(
    connection: Connection, dataset_ids: Collection[int], scope: Scope, now: float, most: int
) -> tuple[list[Reader], bool]:
    """The readers in so many rows of each table, and whether one of them may have more."""
    dialect = connection.dialect.name
    linked = list(_linked(connection, dataset_ids, scope, now, most))
    usages = fetch(connection, _inputs_query(scope, dialect), **listing(dataset_ids, dialect), now=now, most=most)
    reading = jobs_using(connection, dataset_ids, scope.period, writes=False, limit=most)
    found: dict[tuple[int, int, str | None], Reader] = {}
    unrecorded = set()
    for reader, lacks_usage in _through_nodes(connection, linked, scope, now):
        key = reader.source, reader.job, reader.target
        # The job may have drawn a link in several ways, of which one holds.
        if key not in found or (reader.current, reader.last_at) > (found[key].current, found[key].last_at):
            found[key] = reader
        if lacks_usage:
            unrecorded.add(key)
    for source, job, target, last_at, *usage in usages:
        if (source, job, target) not in found:
            found[source, job, target] = Reader(source, job, target, last_at=last_at, current=False)
        _add_usage(found[source, job, target], scope.period, *usage)
    known = {(source, job) for source, job, _ in found}
    for source, job in reading:
        if (source, job) not in known:
            found[source, job, None] = Reader(source, job, None)
    for key, reader in found.items():
        if key in unrecorded or not reader.columns:
            reader.gap, reader.gap_until = NOT_RECORDED, OPEN
    is_cut = max(len(linked), len(usages), len(reading)) >= most
    return [reader for reader in found.values() if not is_job_node(reader.target or "")], is_cut


def _linked(
    connection: Connection, dataset_ids: Collection[int], scope: Scope, now: float, limit: int
) -> Iterator[tuple[Reader, bool]]:
    """A reader for each stored link out of these datasets, and whether a run that drew it has left no usage."""
    dialect = connection.dialect.name
    wanted = {**listing(dataset_ids, dialect), "now": now, "most": limit}
    for source, job, target, *link, basis, lacks_usage in fetch(connection, _links_query(scope, dialect), **wanted):
        first_at, last_at, current, dormant, has_columns = link
        reader = Reader(source, job, target, first_at, last_at, bool(current), bool(dormant), True, bool(has_columns))
        reader.basis = basis and Basis(basis)
        yield reader, bool(lacks_usage)


def _through_nodes(
    connection: Connection, linked: Iterable[tuple[Reader, bool]], scope: Scope, now: float
) -> Iterator[tuple[Reader, bool]]:
    """The readers, with one for each output of a job's node in the place of the one for that node."""
    beyond: dict[str, list[Reader]] = {}
    for reader, lacks_usage in linked:
        node = reader.target
        if not node or not is_job_node(node):
            yield reader, lacks_usage
            continue
        if node not in beyond:
            beyond[node] = [out for out, _ in _linked(connection, [dataset_id(node)], scope, now, MAX_NODE_LINKS)]
        for out in (out for out in beyond[node] if out.job == reader.job):
            through = replace(
                out,
                source=reader.source,
                first_at=max(reader.first_at, out.first_at),
                last_at=min(reader.last_at, out.last_at),
                current=reader.current and out.current,
                columns=[],
            )
            yield through, lacks_usage


def _add_usage(reader: Reader, period: Period, until: float, is_quiet: bool, gap: str | None, columns: str) -> None:
    reader.columns.append(columns)
    if not reader.is_linked:
        reader.current |= period.at is None or until > period.at
        reader.dormant |= bool(is_quiet) and until == OPEN
    if gap and (not reader.gap or until > reader.gap_until):
        reader.gap = gap
        reader.gap_until = until


def takes(connection: Connection, columns: Collection[Node], scope: Scope, limit: int) -> list[Take]:
    """At most `limit` links out of these columns. A cut is always the same."""
    dialect = connection.dialect.name
    by_key = {column.key: column for column in columns}
    found: list[Take] = []
    for some in in_chunks(sorted(by_key)):
        if len(found) < limit:
            wanted = {**listing(some, dialect), "most": limit - len(found)}
            for key, target, target_field, *rest in fetch(connection, _takes_query(scope, dialect), **wanted):
                found.append(Take(by_key[key], Node(target, target_field), *rest))
    return found


def staging_links(connection: Connection, dataset_ids: Collection[int], now: float) -> list[tuple[str, str, int]]:
    """The ends and the job of each link from these datasets into a staging table.

    A staging table was dropped or renamed after its job's latest run, and a current link still leads out of it. The
    link into it is past, but the job has not gone silent, and its next run will need the source again.
    """
    leaving = partial(rows_with_ids, connection, _INTO_NODE_OR_ENDED, table_links.c.source_id, now=now)
    direct = leaving(dataset_ids)
    # The link into a job's node goes on holding, and the one out of it is what has ended.
    sources_of_nodes = defaultdict(list)
    for source, target, _ in direct:
        if is_job_node(target):
            sources_of_nodes[target].append(source)
    return [
        (source, target, job)
        for start, target, job in (*direct, *leaving(list(map(dataset_id, sources_of_nodes))))
        if not is_job_node(target) and fetch(connection, _CURRENT_READER, source=dataset_id(target))
        for source in sources_of_nodes.get(start, [start])
    ]


_INTO_NODE_OR_ENDED = (
    select(name_of(table_links.c.source_id), name_of(table_links.c.target_id), table_links.c.job_id)
    .join_from(table_links, jobs, jobs.c.id == table_links.c.job_id)
    .where(
        table_links.c.in_latest_run,
        table_links.c.target_id.in_(JOB_NODES)
        | has_ended_since_the_run(PRESENT) & ~is_silent(table_links, bindparam("now")),
    )
)
_CURRENT_READER = (
    select(table_links.c.job_id)
    .where(table_links.c.source_id == bindparam("source"), holds(table_links, PRESENT))
    .limit(1)
)


def times_emptied(connection: Connection, dataset_ids: Collection[int]) -> dict[int, list[float]]:
    """The times at which each dataset lost all its rows: it was overwritten, dropped or renamed."""
    found = defaultdict(list)
    for query, column in ((_OVERWRITES, uses.c.dataset_id), (_ENDINGS, endings.c.subject)):
        for dataset, at in rows_with_ids(connection, query, column, dataset_ids):
            found[dataset].append(at)
    return found


_ENDINGS = select(endings.c.subject, endings.c.at)
_OVERWRITES = (
    select(uses.c.dataset_id, writes.c.at)
    .join_from(uses, versions, (versions.c.job_id == uses.c.job_id) & (versions.c.target_id == uses.c.dataset_id))
    .join(writes, (writes.c.output == output_of(versions)) & (writes.c.version == versions.c.id))
    .where(uses.c.writes, versions.c.overwrites, writes.c.is_whole)
)


@lru_cache(maxsize=64)
def _links_query(scope: Scope, dialect: str) -> Query:
    link = table_links.c
    its_columns = select(column_links.c.job_id).where(OF_TABLE_LINK)
    without_usage = select(versions.c.id).where(
        versions.c.job_id == link.job_id,
        versions.c.target_id == link.target_id,
        versions.c.usage.is_(None),
        _held_until(Scope(scope.period)).is_not(None),
    )
    # With CASE, SQLite looks for the periods of silent links alone.
    dormant = case((_is_silent(table_links, scope), holds(table_links, PRESENT)), else_=false())
    query = _links(table_links, scope, link.source_id, link.job_id, name_of(link.target_id))
    query = query.add_columns(dormant, finds_any(its_columns.correlate(table_links)), link.basis)
    return query.add_columns(finds_any(without_usage.correlate(table_links))).where(among(link.source_id, dialect))


@lru_cache(maxsize=64)
def _takes_query(scope: Scope, dialect: str) -> Query:
    link = column_links.c
    query = _links(column_links, scope, link.source_key, name_of(link.target_id), link.target_field, link.job_id)
    return query.add_columns(link.exact_copy).where(among(link.source_key, dialect))


def _links(table: Table, scope: Scope, *columns: ColumnElement[Any]) -> Query:
    """These columns of the links in scope, then their first and last times and whether they hold."""
    period = scope.period
    is_current: ColumnElement[bool] = true()
    wanted = in_period(table, period)
    if scope.with_past and period.at is not None:
        is_current = holds(table, period.at)
        wanted = [table.c.first_at <= period.at, *seen_between(table, period.since, period.until)]
    query = select(*columns, table.c.first_at, last_seen(table), is_current)
    query = query.join_from(table, jobs, jobs.c.id == table.c.job_id).where(*wanted)
    return query.order_by(*table.primary_key.columns).limit(bindparam("most"))


@lru_cache(maxsize=64)
def _inputs_query(scope: Scope, dialect: str) -> Query:
    until = _held_until(scope)
    # A job that reads its own output may count only as its writer.
    last_at = func.coalesce(_last_used(scope.period, writes=False), _last_used(scope.period, writes=True))
    return (
        select(inputs.c.dataset_id, inputs.c.job_id, name_of(versions.c.target_id), last_at, until)
        .add_columns(_is_silent(versions, scope), inputs.c.gap, inputs.c.columns)
        .join_from(inputs, versions, versions.c.usage == inputs.c.usage)
        .join(jobs, jobs.c.id == inputs.c.job_id)
        .where(among(inputs.c.dataset_id, dialect), until.is_not(None), last_at.is_not(None))
        .order_by(*inputs.primary_key.columns)
        .limit(bindparam("most"))
    )


def _last_used(period: Period, *, writes: bool) -> ColumnElement[float]:
    """For a query of `inputs` and `jobs`: when the job last read or wrote the dataset, or null if not in the period.

    It gives the whole key. With `writes` left open, PostgreSQL goes through all the dataset's jobs for each of them.
    """
    key = uses.c.dataset_id == inputs.c.dataset_id, uses.c.writes == writes, uses.c.job_id == inputs.c.job_id
    query = select(last_seen(uses)).where(*key, *seen_between(uses, period.since, period.until))
    return query.correlate(inputs, jobs).scalar_subquery()


def _held_until(scope: Scope) -> ColumnElement[float]:
    """For a query of `versions`: the end of its last period in scope, or null if it has none."""
    since, until, at, _ = scope.period
    query = select(func.max(periods.c.until_at)).where(periods.c.version == versions.c.id)
    if since is not None:
        query = query.where(periods.c.until_at >= since)
    if until is not None:
        query = query.where(periods.c.from_at < until)
    if at is not None:
        query = query.where(periods.c.from_at <= at, true() if scope.with_past else periods.c.until_at > at)
    return query.correlate(versions).scalar_subquery()


def _is_silent(table: Table, scope: Scope) -> ColumnElement[bool]:
    """Dormancy is a matter of the present."""
    return is_silent(table, bindparam("now")) if scope.period.at in (None, PRESENT) else false()
