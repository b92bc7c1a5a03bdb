"""One step of a walk: the links that leave some datasets or columns, whichever jobs drew them."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache

from sqlalchemy import Connection, Grouping, Integer, Table, bindparam, case, cast, false, func, select, true

from bridge.store.ledger.conditions import current_in, holds, in_period
from bridge.store.ledger.links import (
    BASES,
    Key,
    LedgerLink,
    Node,
    Period,
    by_table,
    ends_of,
    in_parallel,
    in_series,
    number,
    rank_of,
)
from bridge.store.ledger.rows import Query, among, fetch, in_chunks, listing, name_of
from bridge.store.ledger.schema import column_links, jobs, last_seen
from bridge.store.ledger.timeline import PRESENT
from bridge.translate.job_node import is_job_node


def step(
    connection: Connection, keys: Collection[Key], *, upstream: bool, period: Period, limit: int, past: bool = False
) -> list[tuple[LedgerLink, Key]]:
    """At most `limit` links that leave these nodes, each with the key of its far end. A cut is always the same.

    With `past`, they are the links that had been drawn by the period's time, and did not hold then.
    """
    found = _stored_step(connection, keys, upstream, period, limit, past)
    near, far = (1, 0) if upstream else (0, 1)
    to_nodes = [(edge, key) for edge, key in found if is_job_node(edge.ends[far].fqn)]
    if not to_nodes:
        return found
    beyond = defaultdict(list)
    nodes = {key for _, key in to_nodes}
    for edge, key in _stored_step(connection, nodes, upstream, Period() if past else period, limit + len(keys), False):
        beyond[edge.ends[near]].append((edge, key))
    links = {edge.ends: (edge, key) for edge, key in found if key not in nodes}
    for first, _ in to_nodes:
        for second, key in beyond[first.ends[far]] if len(links) < limit else ():
            into, out = (second, first) if upstream else (first, second)
            edge = in_series(into, out)._replace(source=into.source, target=out.target)
            if edge.source != edge.target:
                links[edge.ends] = in_parallel(edge, links.get(edge.ends, (edge,))[0]), key
    # A job whose outputs change gets another node, through which the same link may still hold.
    for edge, _ in step(connection, keys, upstream=upstream, period=period, limit=limit) if past else ():
        links.pop(edge.ends, None)
    return list(links.values())[:limit]


def links_among(
    connection: Connection, keys: Collection[Key], period: Period, limit: int, *, past: bool
) -> list[LedgerLink]:
    """At most `limit` links that have both ends among these nodes, of which there may be IDS_PER_QUERY."""
    found: list[LedgerLink] = []
    dialect = connection.dialect.name
    for table, its_keys in by_table(keys):
        if its_keys:
            # By target: a table has few sources, and may have very many readers.
            query = _step_query(table, True, period, past, dialect, stays_among=True)
            rows = fetch(connection, query, **listing(its_keys, dialect), most=limit - len(found))
            found += [_edge(*link) for _, *link in rows]
    return found


def _stored_step(
    connection: Connection, keys: Collection[Key], upstream: bool, period: Period, limit: int, past: bool
) -> list[tuple[LedgerLink, Key]]:
    found: list[tuple[LedgerLink, Key]] = []
    dialect = connection.dialect.name
    for table, its_keys in by_table(keys):
        for some in in_chunks(sorted(its_keys)):
            if len(found) < limit:
                query = _step_query(table, upstream, period, past, dialect)
                rows = fetch(connection, query, **listing(some, dialect), most=limit - len(found))
                found += [(_edge(*link), far_key) for far_key, *link in rows]
    return found


@lru_cache(maxsize=64)
def _step_query(
    table: Table, upstream: bool, period: Period, past: bool, dialect: str, *, stays_among: bool = False
) -> Query:
    near, far = reversed(ends_of(table)) if upstream else ends_of(table)
    # A copy is exact only if every job says so. The other columns are the same in all of a link's rows.
    fields = (
        [*table.c["source_field", "target_field"], cast(table.c.exact_copy, Integer)] if table is column_links else []
    )
    ids = [func.min(table.c[name]).label(name) for name in ("source_id", "target_id")]
    is_current, wanted, having = current_in(table, period), in_period(table, period), []
    if past:
        at = PRESENT if period.at is None else period.at
        is_current, wanted = false(), [table.c.first_at <= at]
        having.append(func.count(case((holds(table, at), number(1)))) == number(0))
    if stays_among:
        # With IS TRUE no index serves it, so the database does not try each node with each other.
        wanted.append(Grouping(among(far, dialect)).is_(true()))
    # One number says whether it is current and on what basis, so that its minimum finds the best of the link's jobs.
    best = func.min(case((is_current, number(0)), else_=number(len(BASES))) + rank_of(table))
    links = (
        select(far.label("far"), *ids, func.min(table.c.first_at), func.max(last_seen(table)), best)
        .add_columns(*map(func.min, fields))
        .join_from(table, jobs, jobs.c.id == table.c.job_id)
        .where(among(near, dialect), *wanted)
        # The order of an index, so that a table with very many readers costs no more than the limit.
        .group_by(near, far)
        .having(*having)
        .order_by(near, far)
        .limit(bindparam("most"))
        .subquery()
    )
    far_key, source_id, target_id, *rest = links.c
    return select(far_key, name_of(source_id), name_of(target_id), *rest)


def _edge(
    source: str,
    target: str,
    first_at: float,
    last_at: float,
    best: int,
    source_field: str = "",
    target_field: str = "",
    exact: int = 0,
) -> LedgerLink:
    is_past, rank = divmod(best, len(BASES))
    ends = Node(source, source_field), Node(target, target_field)
    return LedgerLink(*ends, first_at, last_at, bool(exact), not is_past, BASES[rank])
