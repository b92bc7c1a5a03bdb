"""Reads links from the ledger: one step of a walk, the jobs behind links, and all the links into some datasets."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Integer, Select, Table, bindparam, cast, func, or_, select

from bridge.store.ledger.keys import column_key, column_range, dataset_id
from bridge.store.ledger.rows import in_chunks
from bridge.store.ledger.schema import column_links, datasets, jobs, last_seen, seen_between, table_links

# A dataset's id, or a column's key.
Key = int | bytes
# SQLite nests an expression 1,000 deep at most.
RANGES_PER_QUERY = 100


class Period(NamedTuple):
    since: float | None = None
    until: float | None = None


class Node(NamedTuple):
    """A dataset, or with a field one of its columns."""

    fqn: str
    field: str = ""

    @property
    def key(self) -> Key:
        return column_key(dataset_id(self.fqn), self.field) if self.field else dataset_id(self.fqn)

    def __str__(self) -> str:
        return f"{self.fqn}#{self.field}" if self.field else self.fqn


class LedgerLink(NamedTuple):
    """A link, whichever jobs drew it."""

    source: Node
    target: Node
    first_at: float
    last_at: float
    exact_copy: bool = False

    @property
    def ends(self) -> tuple[Node, Node]:
        return self.source, self.target


class JobLink(NamedTuple):
    """One job's part in a link."""

    job_id: int
    destination: str
    namespace: str
    name: str
    first_at: float
    last_at: float


class LinkWithJobs(NamedTuple):
    edge: LedgerLink
    # The latest first.
    jobs: list[JobLink]


def step(
    connection: Connection, keys: Collection[Key], *, upstream: bool, period: Period, limit: int
) -> list[tuple[LedgerLink, Key]]:
    """At most `limit` links that leave these nodes, each with the key of its far end. A cut is always the same."""
    found: list[tuple[LedgerLink, Key]] = []
    for table, its_keys in _by_table(keys):
        for some in in_chunks(sorted(its_keys)):
            if len(found) < limit:
                query = (
                    _step_query(table, upstream, period) if period != Period() else _plain_step_query(table, upstream)
                )
                rows = connection.execute(query, {"keys": some, "most": limit - len(found)})
                found += [(_edge(*link), far_key) for far_key, *link in rows]
    return found


def jobs_behind(
    connection: Connection, edges: Collection[LedgerLink], period: Period
) -> dict[tuple[Node, Node], list[JobLink]]:
    """By the ends of each link, the jobs that drew it, the latest first."""
    wanted = {edge.ends for edge in edges}
    found: dict[tuple[Node, Node], list[JobLink]] = defaultdict(list)
    # By target: a table has few sources, and may have very many readers.
    for table, keys in _by_table({edge.target.key for edge in edges}):
        for some in in_chunks(keys):
            for edge, job_links in _with_jobs(connection, table, _ends(table)[1].in_(some), period):
                if edge.ends in wanted:
                    found[edge.ends] = job_links
    return found


def links_into(
    connection: Connection, dataset_ids: Collection[int], period: Period, *, columns: bool
) -> Iterator[LinkWithJobs]:
    """The table links into these datasets, or the column links, in no order."""
    for some in in_chunks(dataset_ids, RANGES_PER_QUERY if columns else 10 * RANGES_PER_QUERY):
        if columns:
            yield from _with_jobs(connection, column_links, _of_datasets(column_links.c.target_key, some), period)
        else:
            yield from _with_jobs(connection, table_links, table_links.c.target_id.in_(some), period)


def columns_of(connection: Connection, dataset_ids: Collection[int], period: Period) -> dict[int, set[str]]:
    """The columns that links begin or end at. The ledger knows no others."""
    found: dict[int, set[str]] = defaultdict(set)
    for some in in_chunks(dataset_ids, RANGES_PER_QUERY):
        for side in ("source", "target"):
            query = select(*column_links.c[f"{side}_id", f"{side}_field"]).distinct()
            query = query.where(_of_datasets(column_links.c[f"{side}_key"], some))
            for dataset, field in connection.execute(_in_period(query, column_links, period)):
                found[dataset].add(field)
    return found


def readers(
    connection: Connection, dataset_ids: Collection[int], period: Period, limit: int
) -> list[tuple[str, str, bool]]:
    """For each job's link out of these datasets: its ends, and whether the job says which columns it takes."""
    same = (column_links.c[name] == table_links.c[name] for name in ("job_id", "source_id", "target_id"))
    query = select(*map(_name, _ends(table_links)), _finds_any(select(column_links.c.job_id).where(*same))).select_from(
        table_links
    )
    query = _in_period(query, table_links, period).limit(limit)
    queries = (query.where(table_links.c.source_id.in_(some)) for some in in_chunks(dataset_ids))
    rows: Iterator[Any] = (row for one in queries for row in connection.execute(one))
    return [(source, target, bool(says_columns)) for source, target, says_columns in rows]


def is_linked(period: Period) -> ColumnElement[bool]:
    """For a query of `datasets`."""
    ends = (select(end).where(end == datasets.c.id) for end in _ends(table_links))
    return or_(*(_finds_any(_in_period(query, table_links, period)) for query in ends))


def _by_table(keys: Collection[Key]) -> list[tuple[Table, list[Any]]]:
    return [
        (table_links, [key for key in keys if isinstance(key, int)]),
        (column_links, [key for key in keys if isinstance(key, bytes)]),
    ]


def _ends(table: Table) -> tuple[ColumnElement[Any], ColumnElement[Any]]:
    source, target, _ = table.primary_key.columns
    return source, target


def _name(dataset: ColumnElement[int]) -> ColumnElement[str]:
    return select(datasets.c.fqn).where(datasets.c.id == dataset).scalar_subquery()


def _finds_any(query: Select[*tuple[Any, ...]]) -> ColumnElement[bool]:
    """For EXISTS, PostgreSQL may first hash every link, and would do so again for each page of an export."""
    return query.limit(1).scalar_subquery().is_not(None)


def _of_datasets(key: ColumnElement[bytes], dataset_ids: Iterable[int]) -> ColumnElement[bool]:
    return or_(*(key.between(*column_range(dataset)) for dataset in dataset_ids))


def _in_period(query: Select[*tuple[Any, ...]], table: Table, period: Period) -> Select[*tuple[Any, ...]]:
    if period == Period():
        return query
    return query.join_from(table, jobs, jobs.c.id == table.c.job_id).where(*seen_between(table, *period))


def _edge(
    source: str, target: str, first_at: float, last_at: float, from_field: str = "", to_field: str = "", exact: int = 0
) -> LedgerLink:
    return LedgerLink(Node(source, from_field), Node(target, to_field), first_at, last_at, bool(exact))


@cache
def _plain_step_query(table: Table, upstream: bool) -> Select[*tuple[Any, ...]]:
    return _step_query(table, upstream, Period())


def _step_query(table: Table, upstream: bool, period: Period) -> Select[*tuple[Any, ...]]:
    near, far = reversed(_ends(table)) if upstream else _ends(table)
    # A copy is exact only if every job says so. The other columns are the same in all of a link's rows.
    fields = (
        [*table.c["source_field", "target_field"], cast(table.c.exact_copy, Integer)] if table is column_links else []
    )
    ids = [func.min(table.c[name]).label(name) for name in ("source_id", "target_id")]
    links = (
        select(far.label("far"), *ids, func.min(table.c.first_at), func.max(last_seen(table)), *map(func.min, fields))
        .join_from(table, jobs, jobs.c.id == table.c.job_id)
        .where(near.in_(bindparam("keys", expanding=True)), *seen_between(table, *period))
        # The order of an index, so that a table with very many readers costs no more than the limit.
        .group_by(near, far)
        .order_by(near, far)
        .limit(bindparam("most"))
        .subquery()
    )
    far_key, source_id, target_id, *rest = links.c
    return select(far_key, _name(source_id), _name(target_id), *rest)


def _with_jobs(
    connection: Connection, table: Table, condition: ColumnElement[bool], period: Period
) -> Iterator[LinkWithJobs]:
    names = map(_name, table.c["source_id", "target_id"])
    fields = table.c["source_field", "target_field", "exact_copy"] if table is column_links else ()
    query = (
        select(*jobs.c["id", "destination", "namespace", "name"], table.c.first_at, last_seen(table), *names, *fields)
        .join_from(table, jobs, jobs.c.id == table.c.job_id)
        .where(condition, *seen_between(table, *period))
    )
    found: defaultdict[tuple[str, ...], list[JobLink]] = defaultdict(list)
    changed = set()
    for job, destination, namespace, name, first_at, last_at, source, target, *columns in connection.execute(
        query
    ).all():
        from_field, to_field, is_exact = columns or ("", "", False)
        ends: tuple[str, ...] = source, target, from_field, to_field
        found[ends].append(JobLink(job, destination, namespace, name, first_at, last_at))
        if not is_exact:
            changed.add(ends)
    for ends, its_jobs in found.items():
        its_jobs.sort(key=lambda job: (-job.last_at, job))
        times = min(job.first_at for job in its_jobs), its_jobs[0].last_at
        source, target, from_field, to_field = ends
        yield LinkWithJobs(_edge(source, target, *times, from_field, to_field, ends not in changed), its_jobs)
