"""Reads and writes many rows of the ledger at a time, and keeps its writers out of each other's way."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any, TypeVar

import orjson
from sqlalchemy import (
    ARRAY,
    JSON,
    Column,
    ColumnElement,
    Connection,
    Select,
    Table,
    Text,
    any_,
    bindparam,
    cast,
    func,
    select,
    true,
)

from bridge.store.database import INDEXES_FIRST, Database
from bridge.store.ledger.schema import column_links, datasets
from bridge.store.many_rows import ROWS_PER_STATEMENT

Item = TypeVar("Item")
Query = Select[*tuple[Any, ...]]
# How a column of a row that exists is changed: SQL in which {old} and {new} stand for its two values.
Merge = tuple[tuple[str, str], ...]

NEW = "{new}"
EITHER = "{old} OR {new}"
EARLIER = "CASE WHEN {new} < {old} THEN {new} ELSE {old} END"
LATER = "CASE WHEN {new} > {old} OR {old} IS NULL THEN {new} ELSE {old} END"

# Well under the number of parameters that either database takes.
IDS_PER_QUERY = 5000
# Any number will do, as long as every release uses the same.
_ADVISORY_LOCK = 0x1ED6E2
_PREFER_INDEXES = select(*(func.set_config(*setting, True) for setting in INDEXES_FIRST.items()))


def upsert(
    database: Database, connection: Connection, table: Table, rows: Iterable[Sequence[Any]], merge: Merge
) -> None:
    """Rows have the table's columns in order, and each key once. They are written, and so locked, in key order.

    With nothing to merge, a row that exists stays as it is.
    """
    ordered = sorted(map(tuple, rows))
    if not ordered:
        return
    if not database.is_sqlite:
        columns = tuple(map(list, zip(*ordered, strict=True)))
        connection.exec_driver_sql(_upsert_statement(database, table, merge), columns)
        return
    # Many to a statement, for the reason that `many_rows` gives. With two sizes, few statements are compiled.
    whole = len(ordered) - len(ordered) % ROWS_PER_STATEMENT
    for size, some in ((ROWS_PER_STATEMENT, ordered[:whole]), (1, ordered[whole:])):
        if values := [tuple(chain(*chunk)) for chunk in in_chunks(some, size)]:
            connection.exec_driver_sql(_upsert_statement(database, table, merge, size), values)


def lock(database: Database, connection: Connection, *, alone: bool) -> None:
    """Many transactions may add to the ledger at once. One that takes away works alone, and in any order."""
    if not database.is_sqlite:
        take = func.pg_advisory_xact_lock if alone else func.pg_advisory_xact_lock_shared
        connection.execute(select(take(_ADVISORY_LOCK)))


def prefer_indexes(connection: Connection) -> None:
    """For the rest of the transaction."""
    if connection.dialect.name != "sqlite":
        connection.execute(_PREFER_INDEXES)


def fetch(connection: Connection, query: Query, **values: object) -> Sequence[Any]:
    """The rows of a query that is built once. `values` are for its parameters."""
    if connection.dialect.name == "sqlite":
        return connection.execute(query, values).all()
    from bridge.store.postgresql import fetch_prepared

    return fetch_prepared(connection, query, values)


def among(column: ColumnElement[Any], dialect: str) -> ColumnElement[bool]:
    """IN, for the values that `listing` gives. As one parameter, a thousand ids cost far less than as a thousand."""
    if dialect != "sqlite":
        return column == any_(bindparam("keys", type_=ARRAY(column.type)))
    if column.type.python_type is bytes:
        return column.in_(bindparam("keys", expanding=True))
    return column.in_(select(func.json_each(bindparam("keys")).table_valued("value").c.value))


def listing(keys: Iterable[Any], dialect: str) -> dict[str, Any]:
    listed = list(keys)
    is_json = dialect == "sqlite" and not (listed and isinstance(listed[0], bytes))
    return {"keys": orjson.dumps(listed).decode() if is_json else listed}


def rows_with_ids(
    connection: Connection,
    query: Query,
    column: ColumnElement[Any],
    ids: Collection[int] | Collection[bytes],
    **values: object,
) -> Sequence[Any]:
    """The query's rows that have one of these ids in the column. `values` are for the query's own parameters."""
    dialect = connection.dialect.name
    return fetch(connection, _with_ids(query, column, dialect), **listing(ids, dialect), **values) if ids else ()


@lru_cache(maxsize=64)
def _with_ids(query: Query, column: ColumnElement[Any], dialect: str) -> Query:
    """Building a statement costs more than running it, so one that a module keeps is built once."""
    return query.where(among(column, dialect))


def rows_in_ranges(connection: Connection, query: Query, dataset_ids: Collection[int]) -> Sequence[Any]:
    """The rows of a query that has `in_ranges`, for these datasets."""
    prefixes = orjson.dumps([dataset.to_bytes(8, signed=True).hex() for dataset in sorted(set(dataset_ids))]).decode()
    return fetch(connection, query, prefixes=prefixes) if dataset_ids else ()


@lru_cache(maxsize=64)
def in_ranges(query: Query, key: ColumnElement[bytes], dialect: str) -> Query:
    """Narrows a query of `column_links` to the keys that lie in the `column_range` of one of some datasets.

    It is a join, because for more than a few ranges with OR between them SQLite reads the whole table.
    """
    listed = bindparam("prefixes", type_=Text)
    if dialect == "sqlite":
        prefixes = func.json_each(listed).table_valued(Column("value", Text))
        low, high = (func.unhex(prefixes.c.value + digit * 16) for digit in "0f")
        return query.join_from(column_links, prefixes, key.between(low, high))
    prefixes = func.json_array_elements_text(cast(listed, JSON)).table_valued(Column("value", Text))
    low, high = (func.decode(prefixes.c.value + digit * 16, "hex") for digit in "0f")
    # With an OFFSET, PostgreSQL has to take the ranges one by one.
    of_one = query.where(key.between(low, high)).correlate(prefixes).offset(0).lateral()
    return select(of_one).join_from(prefixes, of_one, true())


def name_of(dataset: ColumnElement[int]) -> ColumnElement[str]:
    return select(datasets.c.fqn).where(datasets.c.id == dataset).scalar_subquery()


def finds_any(query: Query) -> ColumnElement[bool]:
    """For EXISTS, PostgreSQL may first hash every link, and would do so again for each page of an export."""
    return query.limit(1).scalar_subquery().is_not(None)


def in_chunks(items: Iterable[Item], size: int = IDS_PER_QUERY) -> Iterator[list[Item]]:
    listed = list(items)
    return (listed[start : start + size] for start in range(0, len(listed), size))


@cache
def _upsert_statement(database: Database, table: Table, merge: Merge, rows: int = 1) -> str:
    # Plain SQL, because SQLAlchemy's work on each row would take longer than the database's.
    if database.is_sqlite:
        source = "VALUES " + ", ".join([f"({', '.join('?' for _ in table.c)})"] * rows)
    else:
        types = (column.type.compile(database.engine.dialect).partition(" COLLATE")[0] for column in table.c)
        source = f"SELECT * FROM unnest({', '.join(f'%b::{name}[]' for name in types)})"
    rules = ((table.c[key].name, rule) for key, rule in merge)
    changes = (f"{name} = {rule.format(old=f'{table.name}.{name}', new=f'excluded.{name}')}" for name, rule in rules)
    action = f"UPDATE SET {', '.join(changes)}" if merge else "NOTHING"
    return (
        f"INSERT INTO {table.name} ({', '.join(column.name for column in table.c)}) {source} "
        f"ON CONFLICT ({', '.join(table.primary_key.columns.keys())}) DO {action}"
    )
