"""Which columns a dataset is known to have, and when two names of columns mean the same data."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache

from sqlalchemy import Connection

from bridge.graph.context import facts_by_name, tags_in
from bridge.store.knowledge import schemas_of
from bridge.store.ledger.columns import columns_of
from bridge.store.ledger.keys import dataset_id, field_path, field_text
from bridge.store.ledger.links import Period
from bridge.store.ledger.usages import used_columns
from bridge.translate.lineage import ContextKind


def known_columns(connection: Connection, fqns: Collection[str], period: Period) -> dict[str, set[str]]:
    """Those with links in the period, and those that a schema, a use or a tag names. Links decide the letter case."""
    ids = list(map(dataset_id, fqns))
    linked = columns_of(connection, ids, period)
    used = used_columns(connection, ids)
    named: defaultdict[str, list[str]] = defaultdict(list)
    for fqn, schema in schemas_of(connection, fqns).items():
        named[fqn] += (field_text([column]) for column in schema.columns)
    for fqn, facts in facts_by_name(connection, fqns, ContextKind.TAGS).items():
        named[fqn] += (tag.column for tag in tags_in(facts) if tag.column)
    found = {}
    for fqn, id_ in zip(fqns, ids, strict=True):
        others = {column.lower(): column for column in (*sorted(used[id_]), *named[fqn][::-1])}
        spelled = set(map(str.lower, linked[id_]))
        found[fqn] = linked[id_] | {column for lowered, column in others.items() if lowered not in spelled}
    return found


def has_whole_schema(connection: Connection, fqn: str) -> bool:
    return any(schema.complete and not schema.unconfirmed for schema in schemas_of(connection, [fqn]).values())


@lru_cache(maxsize=65_536)
def levels_of(column: str) -> tuple[str, ...]:
    """In lower case, since two jobs may spell one column differently."""
    return field_path(column.lower())


def overlap(one: str, other: str) -> bool:
    """Whether they are the same column, or one is a record that holds the other. The empty name is every column."""
    ones, others = levels_of(one), levels_of(other)
    return ones[: len(others)] == others[: len(ones)]
