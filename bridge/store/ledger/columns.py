"""Reads which columns of a dataset the ledger names."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache, lru_cache

from sqlalchemy import Connection, LargeBinary, bindparam, cast, func, or_, select

from bridge.store.ledger.conditions import OF_TABLE_LINK, within
from bridge.store.ledger.keys import column_range, dataset_id
from bridge.store.ledger.links import Node, Period
from bridge.store.ledger.rows import Query, fetch, finds_any, in_ranges, rows_in_ranges, rows_with_ids
from bridge.store.ledger.schema import column_links, facts, inputs, table_links

SIDES = ("source", "target")


def columns_of(
    connection: Connection, dataset_ids: Collection[int], period: Period, sides: Collection[str] = SIDES
) -> dict[int, set[str]]:
    """The columns that links begin or end at."""
    found: dict[int, set[str]] = defaultdict(set)
    for side in sides:
        query = _columns_query(side, period, connection.dialect.name)
        for dataset, field in rows_in_ranges(connection, query, dataset_ids):
            found[dataset].add(field)
    return found


@lru_cache(maxsize=64)
def _columns_query(side: str, period: Period, dialect: str) -> Query:
    key, column = column_links.c[f"{side}_key"], column_links.c[f"{side}_id", f"{side}_field"]
    if period == Period():
        return in_ranges(select(*column).distinct(), key, dialect)
    # A column may have thousands of links, and the first one in the period settles it.
    # The key is an expression here, or SQLite would read the whole index for the sake of its order.
    named = select(*column, cast(key, LargeBinary)).distinct()
    dataset, field, its_key = in_ranges(named, key, dialect).subquery().c
    its_links = within(select(key).where(key == its_key), column_links, period)
    return select(dataset, field).where(finds_any(its_links))


def links_by_target(connection: Connection, dataset_ids: Collection[int]) -> dict[int, int]:
    """How many column links lead into each of the datasets that has any: past ones too, and once for each job."""
    return dict(rows_with_ids(connection, _LINKS_BY_TARGET, table_links.c.target_id, dataset_ids))


_LINKS_BY_TARGET = (
    select(table_links.c.target_id, func.count())
    .join_from(table_links, column_links, OF_TABLE_LINK)
    .group_by(table_links.c.target_id)
)


def is_plain_column(connection: Connection, column: Node) -> bool:
    """True only if a link has the column as it is spelled, and no link, use or tag names a field inside it.

    It spares a question about one column the reading of all the others.
    """
    # Any other name may be written with escapes in JSON.
    if not (column.field.isascii() and column.field.isidentifier()):
        return False
    dataset = dataset_id(column.fqn)
    low, high = column_range(dataset)
    inside = {"field": f"{column.field}.%", "json": f'%"{column.field}.%'}
    return bool(fetch(connection, _is_plain_query(), dataset=dataset, key=column.key, low=low, high=high, **inside))


@cache
def _is_plain_query() -> Query:
    links = [column_links.c[f"{side}_key", f"{side}_field"] for side in SIDES]
    its_links = [select(key).where(key == bindparam("key")) for key, _ in links]
    its_fields = [
        select(key).where(key.between(bindparam("low"), bindparam("high")), field.like(bindparam("field")))
        for key, field in links
    ]
    its_fields += (
        select(dataset).where(dataset == bindparam("dataset"), json.like(bindparam("json")))
        for dataset, json in (inputs.c["dataset_id", "columns"], facts.c["dataset_id", "value"])
    )
    return select(1).where(or_(*map(finds_any, its_links)), ~or_(*map(finds_any, its_fields)))
