"""Reads datasets from the ledger: by their ids, in pages, and with how many others they are linked with."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, false, func, or_, select, tuple_

from bridge.store.ledger.conditions import within
from bridge.store.ledger.facts import HAS_DASHBOARD
from bridge.store.ledger.job_summaries import attempts, summaries
from bridge.store.ledger.keys import indexed
from bridge.store.ledger.links import CURRENT, MAX_NODE_LINKS, Period, ends_of
from bridge.store.ledger.rows import Query, finds_any, rows_with_ids
from bridge.store.ledger.schema import datasets, rhythms, table_links
from bridge.store.ledger.steps import step


class DatasetRow(NamedTuple):
    id: int
    fqn: str
    system: str
    project: str
    sort_name: str
    # Counts past links too, so it is the most that `Degrees.downstream` can be.
    downstream: int
    written_at: float | None
    read_at: float | None


class Degrees(NamedTuple):
    """How many other datasets one is linked with directly."""

    upstream: int
    downstream: int


class OtherReads(NamedTuple):
    """How a dataset is read besides by runs that complete."""

    # When a job that reads it, and is still failing, last failed.
    failed_at: float | None
    by_dashboard: bool


@dataclass(frozen=True, slots=True)
class DatasetFilter:
    words: tuple[str, ...] = ()
    system: str | None = None
    project: str | None = None
    read_since: float | None = None
    unread_since: float | None = None
    least_downstream: int | None = None
    most_downstream: int | None = None
    linked_in: Period | None = None
    overdue_at: float | None = None


# False for a job's node, which `name_parts` gives no name to sort by.
IS_DATASET = datasets.c.sort_name != ""
JOB_NODES = select(datasets.c.id).where(datasets.c.sort_name == "")
_BESIDE_NODES = {
    "upstream": select(table_links.c.target_id).where(table_links.c.source_id.in_(JOB_NODES)),
    "downstream": select(table_links.c.source_id).where(table_links.c.target_id.in_(JOB_NODES)),
}
_DATASETS = select(*datasets.c[DatasetRow._fields])
_FAILING_READERS = (
    select(attempts.c.job_id)
    .join_from(attempts, summaries, summaries.c.job_id == attempts.c.job_id)
    .where(~attempts.c.writes, summaries.c.retired_at.is_(None))
)
_FAILED_READ_AT = (
    _FAILING_READERS.with_only_columns(func.max(summaries.c.failed_at))
    .where(attempts.c.dataset_id == datasets.c.id)
    .scalar_subquery()
)
_OTHER_READS = select(datasets.c.id, _FAILED_READ_AT, HAS_DASHBOARD)


def by_id(connection: Connection, ids: Collection[int]) -> dict[int, DatasetRow]:
    return {row[0]: DatasetRow(*row) for row in rows_with_ids(connection, _DATASETS, datasets.c.id, ids)}


def degrees(connection: Connection, ids: Collection[int], period: Period = CURRENT) -> dict[int, Degrees]:
    rows = rows_with_ids(connection, _degrees_query(period), datasets.c.id, ids)
    found = {id_: Degrees(*counts) for id_, *counts in rows}
    # The query counts a job's node as one dataset. Few are beside one, and a step finds those behind it.
    for side, beside_nodes in _BESIDE_NODES.items():
        for id_ in found.keys() & connection.scalars(beside_nodes):
            links = step(connection, [id_], upstream=side == "upstream", period=period, limit=MAX_NODE_LINKS)
            found[id_] = found[id_]._replace(**{side: len(links)})
    return found


def other_reads(connection: Connection, ids: Collection[int]) -> dict[int, OtherReads]:
    return {id_: OtherReads(*reads) for id_, *reads in rows_with_ids(connection, _OTHER_READS, datasets.c.id, ids)}


def failing_readers(connection: Connection, dataset: int, limit: int) -> set[int]:
    """The jobs whose failed run has read the dataset, and which have not completed since."""
    return set(connection.scalars(_FAILING_READERS.where(attempts.c.dataset_id == dataset).limit(limit)))


def page(
    connection: Connection, wanted: DatasetFilter, limit: int, after: tuple[Any, int] | None = None
) -> list[DatasetRow]:
    """In the order of their names. `after` is the last row's sort name and its id."""
    position = dict(zip(("sort_name", "id"), after, strict=True)) if after else {}
    return [DatasetRow(*row) for row in connection.execute(_page_query(wanted, limit, not after), position).all()]


def most_read(
    connection: Connection, wanted: DatasetFilter, limit: int, after: tuple[Any, int] | None = None
) -> list[DatasetRow]:
    """Those with the most current links downstream first. `after` is the last row's count of them and its id.

    Only the count that includes past links has an index. It reads down that, until no later row can get in.
    """
    order = datasets.c["downstream", "id"]
    query = _DATASETS.add_columns(_degree(CURRENT, upstream=False)).where(*_conditions(wanted))
    query = query.order_by(*(column.desc() for column in order)).limit(limit)
    best: list[tuple[tuple[int, int], DatasetRow]] = []
    rest = query
    while rows := [(DatasetRow(*row), count) for *row, count in connection.execute(rest)]:
        ranked = (((count, row.id), row) for row, count in rows if not after or (count, row.id) < after)
        best = nlargest(limit, [*best, *ranked])
        last, _ = rows[-1]
        if len(best) == limit and best[-1][0] >= (last.downstream, last.id):
            break
        rest = query.where(tuple_(*order) < tuple_(last.downstream, last.id, types=[column.type for column in order]))
    return [row for _, row in best]


def matching(connection: Connection, pattern: str, limit: int) -> list[str]:
    """`*` matches anything. A pattern with no system before a colon is for the short name, or for the name's end."""
    like = pattern.lower().replace("!", "!!").replace("%", "!%").replace("_", "!_").replace("*", "%")
    fits: ColumnElement[bool] = datasets.c.sort_name.like(like, escape="!")
    if ":" not in pattern:
        endings = (datasets.c.sort_name.like(f"%{mark}{like}", escape="!") for mark in ".:")
        fits = or_(*endings) if "." in pattern else datasets.c.short_name.like(like, escape="!")
    return list(
        connection.scalars(select(datasets.c.fqn).where(fits, IS_DATASET).order_by(datasets.c.sort_name).limit(limit))
    )


def distinct(connection: Connection, part: Literal["system", "project"], limit: int) -> list[str]:
    """One probe of the index for each value. DISTINCT would read every dataset."""
    column, found = datasets.c[part], [""]
    while len(found) <= limit and (value := connection.scalar(select(func.min(column)).where(column > found[-1]))):
        found.append(value)
    return found[1:]


@lru_cache(maxsize=64)
def _page_query(wanted: DatasetFilter, limit: int, is_first: bool) -> Query:
    order = datasets.c["sort_name", "id"]
    query = _DATASETS.where(*_conditions(wanted)).order_by(*order).limit(limit)
    after = (bindparam(column.name, type_=column.type) for column in order)
    return query if is_first else query.where(tuple_(*order) > tuple_(*after))


@lru_cache(maxsize=64)
def _degrees_query(period: Period) -> Query:
    return select(datasets.c.id, _degree(period, upstream=True), _degree(period, upstream=False))


def _conditions(wanted: DatasetFilter) -> list[ColumnElement[bool]]:
    conditions = [IS_DATASET, *(datasets.c.sort_name.contains(word.lower(), autoescape=True) for word in wanted.words)]
    for column, text in ((datasets.c.system, wanted.system), (datasets.c.project, wanted.project)):
        if text is not None:
            conditions.append(column == indexed(text))
    if wanted.read_since is not None:
        conditions.append(_is_read(wanted.read_since))
    if wanted.unread_since is not None:
        conditions.append(~_is_read(wanted.unread_since))
    if wanted.least_downstream is not None:
        conditions.append(_has_downstream(wanted.least_downstream))
    if wanted.most_downstream is not None:
        conditions.append(~_has_downstream(wanted.most_downstream + 1))
    if wanted.linked_in is not None:
        conditions.append(_is_linked(wanted.linked_in))
    if wanted.overdue_at is not None:
        overdue = select(rhythms.c.dataset_id).where(rhythms.c.overdue_at < wanted.overdue_at)
        conditions.append(datasets.c.id.in_(overdue))
    return conditions


def _is_read(since: float) -> ColumnElement[bool]:
    return func.coalesce((datasets.c.read_at >= since) | HAS_DASHBOARD | (since <= _FAILED_READ_AT), false())


def _has_downstream(least: int) -> ColumnElement[bool]:
    """Counts current links only where the stored count, which includes past ones, is high enough."""
    return (datasets.c.downstream >= least) & (_degree(CURRENT, upstream=False) >= least)


@lru_cache(maxsize=64)
def _is_linked(period: Period) -> ColumnElement[bool]:
    """For a query of `datasets`."""
    ends = (select(end).where(end == datasets.c.id) for end in ends_of(table_links))
    return or_(*(finds_any(within(query, table_links, period)) for query in ends))


def _degree(period: Period, *, upstream: bool) -> ColumnElement[int]:
    """For a query of `datasets`: how many others each is built from directly, or how many are built from it."""
    near, far = reversed(ends_of(table_links)) if upstream else ends_of(table_links)
    query = select(func.count(far.distinct())).where(near == datasets.c.id, far != datasets.c.id)
    return within(query, table_links, period).correlate(datasets).scalar_subquery()
