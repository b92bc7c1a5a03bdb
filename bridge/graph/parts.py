"""The whole graph or a part of it, dataset by dataset, in an order that never changes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import accumulate, groupby
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator, Field
from sqlalchemy import Connection

from bridge.errors import InvalidRequest
from bridge.graph.dormancy import mark_links
from bridge.graph.questions import MAX_DEPTH, Choice, Depth, Question
from bridge.graph.roots import Roots
from bridge.graph.search_terms import MAX_ROOTS
from bridge.graph.walk import walk
from bridge.store.database import Database
from bridge.store.ledger import datasets as ledger_datasets
from bridge.store.ledger.columns import columns_of, links_by_target
from bridge.store.ledger.datasets import DatasetFilter
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.links import LinkWithJobs, Node, Period
from bridge.store.ledger.links_with_jobs import links_into
from bridge.store.queue.filters import Words
from bridge.translate.rules import Rules

# A part is held in memory. The whole graph is not, and has no limit.
MAX_PART_LINKS = 100_000
TABLES_PER_PAGE = 500
# Besides those into a page's first table, which may have any number.
COLUMN_LINKS_PER_PAGE = 4000

Names = Annotated[
    list[Words],
    Field(max_length=MAX_ROOTS),
    BeforeValidator(lambda names: [names] if isinstance(names, str) else names, Words | list[Words]),
]


class Level(Choice):
    TABLE = "table"
    COLUMN = "column"


class Side(Choice):
    BOTH = "both"
    UPSTREAM = "upstream"
    DOWNSTREAM = "downstream"


class Part(Question):
    level: Level = Field(Level.TABLE, description="`column` adds the column links to the table links")
    root: Names = Field([], description="Only what these datasets or columns are linked with. `*` matches anything")
    direction: Side = Side.BOTH
    max_depth: Depth = MAX_DEPTH


class LinkedDataset(NamedTuple):
    """A dataset, with the links into it."""

    fqn: str
    # Those at either end of a link of the part, if they were asked for.
    columns: list[str]
    # Table links, then column links.
    links: list[LinkWithJobs]


def by_dataset(
    database: Database, rules: Rules, part: Part, now: float | None = None, *, lists_columns: bool = False
) -> Iterator[LinkedDataset]:
    """With `now`, dormant links are marked. A part that cannot be had is refused before its first dataset."""
    if not part.root:
        return _whole(database, part, now, lists_columns)
    with database.read(by_key=True) as connection:
        links = _around_roots(connection, rules, part)
        links = mark_links(connection, links, part.period, now) if now else links
    columns = defaultdict(set)
    for edge, _ in links:
        for end in edge.ends:
            columns[end.fqn].add(end.field)
    return _group({fqn: columns[fqn] - {""} for fqn in sorted(columns, key=lambda fqn: (fqn.lower(), fqn))}, links)


def ends_around(
    connection: Connection, starts: Collection[Node], side: Side, depth: int, period: Period
) -> tuple[set[tuple[Node, Node]], bool]:
    """The ends of the links on that side of the starts, and whether there were more."""
    walks = [
        walk(connection, starts, upstream=one is Side.UPSTREAM, depth=depth, limit=MAX_PART_LINKS, period=period)
        for one in (Side.UPSTREAM, Side.DOWNSTREAM)
        if side in (one, Side.BOTH)
    ]
    return {edge.ends for found in walks for edge in found.edges}, any(found.is_cut for found in walks)


def _whole(database: Database, part: Part, now: float | None, lists_columns: bool) -> Iterator[LinkedDataset]:
    with_columns, period = part.level is Level.COLUMN, part.period
    for names in _pages(database, period, with_columns):
        # A connection for each page: a slow reader must not hold a transaction open.
        with database.read(by_key=True) as connection:
            links = list(links_into(connection, names, period, columns=False))
            links += links_into(connection, names, period, columns=True) if with_columns else ()
            links = mark_links(connection, links, period, now) if now else links
            columns = columns_of(connection, names, period) if with_columns and lists_columns else {}
        yield from _group({fqn: columns.get(id_, ()) for id_, fqn in names.items()}, links)


def _pages(database: Database, period: Period, with_columns: bool) -> Iterator[dict[int, str]]:
    """The names of the linked datasets by their ids, as many at a time as fit in memory with the links into them."""
    after = None
    while True:
        with database.read(by_key=True) as connection:
            rows = ledger_datasets.page(connection, DatasetFilter(linked_in=period), TABLES_PER_PAGE, after)
            sizes = links_by_target(connection, [row.id for row in rows]) if with_columns else {}
        totals = accumulate(sizes.get(row.id, 0) for row in rows)
        for _, page in groupby(zip(rows, totals, strict=True), lambda pair: pair[1] // COLUMN_LINKS_PER_PAGE):
            yield {row.id: row.fqn for row, _ in page}
        if len(rows) < TABLES_PER_PAGE:
            return
        after = rows[-1].sort_name, rows[-1].id


def _around_roots(connection: Connection, rules: Rules, part: Part) -> list[LinkWithJobs]:
    roots = Roots(connection, rules, "root")
    starts = [node for name in part.root for node in roots.nodes(name)]
    walked, is_cut = ends_around(connection, starts, part.direction, part.max_depth, part.period)
    if is_cut:
        raise _too_large()
    tables = {(Node(source.fqn), Node(target.fqn)) for source, target in walked}
    ids = {dataset_id(target.fqn) for _, target in tables}
    links = [link for link in links_into(connection, ids, part.period, columns=False) if link.edge.ends in tables]
    for link in links_into(connection, ids, part.period, columns=True) if part.level is Level.COLUMN else ():
        source, target = link.edge.ends
        if (source, target) in walked or (Node(source.fqn), Node(target.fqn)) in walked:
            links.append(link)
            if len(links) > MAX_PART_LINKS:
                raise _too_large()
    return links


def _too_large() -> InvalidRequest:
    return InvalidRequest(
        f"this part has over {MAX_PART_LINKS:,} links.", "Lower the depth, or take the whole graph.", field="root"
    )


def _group(columns: Mapping[str, Iterable[str]], links: Iterable[LinkWithJobs]) -> Iterator[LinkedDataset]:
    into = defaultdict(list)
    for link in sorted(links, key=lambda link: (link.edge.target.field, link.edge.source)):
        into[link.edge.target.fqn].append(link)
    return (LinkedDataset(fqn, sorted(fields), into[fqn]) for fqn, fields in columns.items())
