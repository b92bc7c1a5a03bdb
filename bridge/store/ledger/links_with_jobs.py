"""Reads links by their targets, each with the jobs that drew it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache, reduce
from typing import Any

from sqlalchemy import Connection, Table, false, literal, select

from bridge.store.ledger.conditions import current_in, in_period
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.links import (
    BASES,
    JobLink,
    LedgerLink,
    LinkWithJobs,
    Node,
    Period,
    by_table,
    ends_of,
    in_parallel,
    in_series,
    rank_of,
)
from bridge.store.ledger.rows import Query, in_chunks, in_ranges, name_of, rows_in_ranges, rows_with_ids
from bridge.store.ledger.schema import column_links, jobs, last_seen, table_links
from bridge.translate.job_node import is_job_node

# With their columns, these may have some hundred thousand links.
TARGETS_PER_QUERY = 100
# By each link's source, target and their two fields.
_JobLinks = dict[tuple[str, ...], list[JobLink]]


def jobs_behind(
    connection: Connection, edges: Collection[LedgerLink], period: Period
) -> dict[tuple[Node, Node], list[JobLink]]:
    """By the ends of each link, the jobs that drew it, in the order of `LinkWithJobs.jobs`."""
    wanted = {edge.ends for edge in edges}
    found: dict[tuple[Node, Node], list[JobLink]] = defaultdict(list)
    # By target: a table has few sources, and may have very many readers.
    for table, keys in by_table({edge.target.key for edge in edges}):
        for some in in_chunks(keys):
            for edge, job_links in _with_jobs(connection, table, some, period):
                if edge.ends in wanted:
                    found[edge.ends] = job_links
    return found


def links_into(
    connection: Connection, dataset_ids: Collection[int], period: Period, *, columns: bool
) -> Iterator[LinkWithJobs]:
    """The table links into these datasets, or the column links, in no order."""
    for some in in_chunks(dataset_ids, TARGETS_PER_QUERY if columns else 10 * TARGETS_PER_QUERY):
        yield from _with_jobs(connection, column_links if columns else table_links, some, period)


def _with_jobs(connection: Connection, table: Table, targets: list[Any], period: Period) -> Iterator[LinkWithJobs]:
    found = _job_links(connection, table, targets, period)
    if table is table_links:
        found = _through_nodes(connection, found, period)
    for (source, target, source_field, target_field), its_jobs in found.items():
        if len(its_jobs) > 1:
            its_jobs.sort(key=lambda job: (not job.current, -job.last_at, job.job_id))
        joint = reduce(in_parallel, its_jobs)
        ends = Node(source, source_field), Node(target, target_field)
        edge = LedgerLink(*ends, joint.first_at, joint.last_at, joint.exact_copy, joint.current, joint.basis)
        yield LinkWithJobs(edge, its_jobs)


def _through_nodes(connection: Connection, found: _JobLinks, period: Period) -> _JobLinks:
    """The table links, with each that leaves a job's node replaced by those from the node's inputs."""
    nodes = {end for ends in found for end in ends[:2] if is_job_node(end)}
    if not nodes:
        return found
    into = defaultdict(list)
    for some in in_chunks(map(dataset_id, nodes)):
        for (source, node, *_), its_jobs in _job_links(connection, table_links, some, period).items():
            for job in its_jobs:
                into[node, job.job_id].append((source, job))
    by_job = {(ends, job.job_id): job for ends, its in found.items() if nodes.isdisjoint(ends) for job in its}
    for (node, target, *fields), its_jobs in found.items():
        for out in its_jobs:
            for source, first in into[node, out.job_id]:
                key = (source, target, *fields), out.job_id
                through = in_series(first, out)
                other = by_job.get(key, through)
                if source != target:
                    by_job[key] = in_parallel(through, other)._replace(nodes=(*other.nodes, dataset_id(node)))
    joined: _JobLinks = defaultdict(list)
    for (ends, _), job in by_job.items():
        joined[ends].append(job)
    return joined


def _job_links(connection: Connection, table: Table, targets: list[Any], period: Period) -> _JobLinks:
    """The stored links into these datasets or columns."""
    query = _job_links_query(table, period)
    if table is column_links and isinstance(targets[0], int):
        rows = rows_in_ranges(connection, in_ranges(query, table.c.target_key, connection.dialect.name), targets)
    else:
        rows = rows_with_ids(connection, query, ends_of(table)[1], targets)
    found: _JobLinks = defaultdict(list)
    for row in rows:
        fields = *row[4:-1], BASES[row[-1]]
        found[row[:4]].append(JobLink(*fields))
    return found


@lru_cache(maxsize=64)
def _job_links_query(table: Table, period: Period) -> Query:
    """A key of `_JobLinks`, and then the fields of a `JobLink` up to its basis."""
    no_columns = literal(""), literal(""), false()
    *fields, exact_copy = table.c["source_field", "target_field", "exact_copy"] if table is column_links else no_columns
    return (
        select(*map(name_of, table.c["source_id", "target_id"]), *fields)
        .add_columns(*jobs.c["id", "destination", "namespace", "name"], table.c.first_at, last_seen(table))
        .add_columns(exact_copy, current_in(table, period), rank_of(table).label("rank"))
        .join_from(table, jobs, jobs.c.id == table.c.job_id)
        .where(*in_period(table, period))
    )
