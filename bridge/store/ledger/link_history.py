"""Reads what happened to links: one link's periods with their SQL and runs, and all that began or ended in a time."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import product
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, Table, literal_column, null, select

from bridge.store.ledger import endings
from bridge.store.ledger.datasets import IS_DATASET
from bridge.store.ledger.endings import Output
from bridge.store.ledger.job_rows import RunRow
from bridge.store.ledger.keys import output_id
from bridge.store.ledger.links import MAX_NODE_LINKS, JobLink, Node, Period
from bridge.store.ledger.rows import Query, in_chunks, name_of, rows_with_ids
from bridge.store.ledger.schema import (
    VERSIONS_OF,
    column_links,
    datasets,
    jobs,
    periods,
    same_link,
    statements,
    table_links,
    uses,
    version_tables,
    versions,
    writes,
)
from bridge.store.ledger.steps import step
from bridge.store.ledger.timeline import joined, run_key
from bridge.translate.job_node import is_job_node
from bridge.translate.lineage import Ending

Span = tuple[float, float]
_NODES = select(table_links.c.source_id).join(datasets, datasets.c.id == table_links.c.source_id).where(~IS_DATASET)


class LinkChange(NamedTuple):
    at: float
    is_added: bool
    source: Node
    target: Node
    destination: str
    job_namespace: str
    job_name: str
    basis: str | None


class JobLinkHistory:
    """One job's part in one table link."""

    def __init__(self, connection: Connection, link: JobLink, source: int, target: int) -> None:
        self._connection = connection
        self._job = link.job_id
        self._first_at = link.first_at
        self._source = source
        self._nodes = link.nodes
        self._output = Output(link.job_id, target)
        its_versions = self._versions_of([source, *link.nodes], target)
        self._writes = (
            select(writes)
            .where(writes.c.output == self._output.id, writes.c.version.in_(its_versions))
            .where(writes.c.at >= link.first_at)
            .order_by(writes.c.at.desc(), writes.c.run_id.is_(None), writes.c.run)
        )

    def periods(self) -> list[Span]:
        """The oldest first."""
        spans = self._spans(self._source, self._output.target)
        for node in self._nodes:
            both = product(self._spans(self._source, node), self._spans(node, self._output.target))
            overlaps = ((max(into[0], out[0]), min(into[1], out[1])) for into, out in both)
            spans += [(since, until) for since, until in overlaps if since < until]
        return _own_periods(spans, self._first_at)

    def _spans(self, source: int, target: int) -> list[Span]:
        query = select(periods.c.from_at, periods.c.until_at)
        rows = self._connection.execute(query.where(periods.c.version.in_(self._versions_of([source], target))))
        return [(since, until) for since, until in rows]

    def _versions_of(self, sources: Collection[int], target: int) -> Select[int]:
        link = version_tables.c.target_id == target, version_tables.c.source_id.in_(sources)
        return select(version_tables.c.version).where(version_tables.c.job_id == self._job, *link)

    def endings(self) -> dict[float, Ending]:
        """By their times, the drops and renames of its target, and the retirements of its job."""
        found = endings.of_outputs(self._connection, [self._output], self._first_at)
        return {ending.at: ending.kind for ending in found.get(self._output.id, ())}

    def last_run_id(self) -> str | None:
        """Of the last run to draw the link. None if that was before the ledger kept runs with their links."""
        last = self._connection.execute(self._writes.limit(1)).first()
        return last.run_id if last else None

    def sql(self, since: float, until: float) -> str | None:
        """That of the last run to draw the link in this time."""
        within = self._writes.where(writes.c.at.between(since, until))
        if (last := self._connection.execute(within.limit(1)).first()) is None:
            return None
        text = select(statements.c.sql).where(statements.c.job_id == self._job, statements.c.id == last.sql)
        found: str | None = self._connection.scalar(text)
        return found

    def runs(self, recent: Collection[RunRow], spans: Collection[Span], limit: int) -> list[RunRow]:
        """Those that drew the link in these times, and of the job's `recent` runs those that wrote nothing in them."""
        found: dict[str, RunRow] = {}
        within = writes.c.at.between(min(spans)[0], max(spans)[1]), writes.c.run_id.is_not(None)
        # A stream has two writes.
        for write in self._connection.execute(self._writes.where(*within).limit(2 * limit)):
            state, ended_at = ("COMPLETED", write.at) if write.is_whole else ("STARTED", None)
            found.setdefault(write.run_id, RunRow(write.run_id, state, write.started_at, ended_at, None, None))
        keys = {run_key(self._job, run.run_id): run for run in recent}
        wrote = set(self._connection.scalars(select(writes.c.run).where(writes.c.run.in_(keys))))
        for key, run in keys.items():
            is_within = any(since <= (run.ended_at or run.started_at) <= until for since, until in spans)
            if run.run_id in found or (key not in wrote and is_within):
                found[run.run_id] = run
        return sorted(found.values(), key=lambda run: (-run.started_at, run.run_id))[:limit]


def changed_outputs(
    connection: Connection, since: float, until: float, targets: Collection[int] | None, limit: int
) -> list[tuple[int, float]]:
    """Those of which a period began or ended in this time, each with when the last did. The latest come first."""
    bounds = [
        (periods.c.from_at, periods.c.from_at < until),
        # Written out, so that the planner sees that the partial index applies.
        (periods.c.until_at, (periods.c.until_at < literal_column("1e15")) & (periods.c.until_at < until)),
    ]
    queries = [
        select(time, periods.c.output).where(time >= since, before).order_by(time.desc()) for time, before in bounds
    ]
    if targets is not None:
        targets = {*targets, *(node for (node,) in rows_with_ids(connection, _NODES, table_links.c.target_id, targets))}
        writers = select(uses.c.job_id, uses.c.dataset_id).where(uses.c.writes)
        pairs = (
            row for some in in_chunks(targets) for row in connection.execute(writers.where(uses.c.dataset_id.in_(some)))
        )
        outputs = [output_id(job, target) for job, target in pairs]
        queries = [query.where(periods.c.output.in_(some)) for query in queries for some in in_chunks(outputs)]
    found: dict[int, float] = {}
    for query in queries:
        seen = set()
        with connection.execute(query.execution_options(yield_per=limit)) as rows:
            for at, output in rows:
                seen.add(output)
                found[output] = max(at, found.get(output, at))
                if len(seen) >= limit:
                    break
    return sorted(found.items(), key=lambda item: -item[1])[:limit]


def changes_of(
    connection: Connection, outputs: Collection[int], since: float, until: float, *, columns: bool
) -> Iterator[LinkChange]:
    """In no order. A change at a job's node is one of each link that passes through the node at that time."""
    passing = set()
    for change in _stored_changes(connection, outputs, since, until, columns):
        is_output = is_job_node(change.source.fqn)
        if not is_output and not is_job_node(change.target.fqn):
            yield change
            continue
        node = change.source if is_output else change.target
        then = Period(at=change.at if change.is_added else math.nextafter(change.at, -math.inf))
        for edge, _ in step(connection, [node.key], upstream=is_output, period=then, limit=MAX_NODE_LINKS):
            passing.add(change._replace(source=edge.source) if is_output else change._replace(target=edge.target))
    for change in passing:
        # A job whose outputs change gets another node, and keeps most of its links.
        if change.source != change.target and change._replace(is_added=not change.is_added) not in passing:
            yield change


def _stored_changes(
    connection: Connection, outputs: Collection[int], since: float, until: float, columns: bool
) -> Iterator[LinkChange]:
    touching = periods.c.output.in_(outputs), periods.c.until_at >= since, periods.c.from_at <= until
    spans = defaultdict(list)
    for version, from_at, until_at in connection.execute(
        select(*periods.c["version", "from_at", "until_at"]).where(*touching)
    ):
        spans[version].append((from_at, until_at))
    for table in (table_links, column_links) if columns else (table_links,):
        by_link: defaultdict[tuple[Any, ...], list[Span]] = defaultdict(list)
        for some in in_chunks(spans):
            for version, *link in connection.execute(_links_of_versions(table, some)):
                by_link[tuple(link)] += spans[version]
        for (first_at, source, source_field, target, target_field, *rest), its_spans in by_link.items():
            ends = Node(source, source_field or ""), Node(target, target_field or "")
            for span in _own_periods(its_spans, first_at):
                for at, is_added in zip(span, (True, False), strict=True):
                    if since <= at < until:
                        yield LinkChange(at, is_added, *ends, *rest)


def _own_periods(spans: Collection[Span], first_at: float) -> list[Span]:
    """A link that was retracted, and drawn again, has no part in the earlier periods of its versions."""
    return joined((max(since, first_at), until) for since, until in spans if until > first_at or since == first_at)


def _links_of_versions(table: Table, ids: Collection[int]) -> Query:
    members = VERSIONS_OF[table]
    fields = table.c["source_field", "target_field"] if table is column_links else (null(), null())
    its_jobs = select(versions.c.job_id).where(versions.c.id.in_(ids))
    return (
        select(members.c.version, table.c.first_at, name_of(table.c.source_id), fields[0], name_of(table.c.target_id))
        .add_columns(fields[1], *jobs.c["destination", "namespace", "name"], table.c.get("basis", null()))
        .join_from(members, table, same_link(table))
        .join(jobs, jobs.c.id == members.c.job_id)
        .where(members.c.job_id.in_(its_jobs), members.c.version.in_(ids))
    )
