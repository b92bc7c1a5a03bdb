"""Marks the dormant links of an answer. A link is dormant if every job for which it is current has gone silent.

Dormancy is a matter of the present, so an answer about an earlier time has no dormant links.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from sqlalchemy import Connection

from bridge.graph.walk import Walk
from bridge.store.ledger.endings import Output
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.life import silent_outputs
from bridge.store.ledger.links import CURRENT, LedgerLink, LinkWithJobs, Period
from bridge.store.ledger.links_with_jobs import jobs_behind


def mark_links(
    connection: Connection, links: Collection[LinkWithJobs], period: Period, now: float
) -> list[LinkWithJobs]:
    """The same links in the same order, with `dormant` set on them and on their jobs."""
    silent = _silent(connection, (link.edge for link in links), period, now)
    return [_marked(link, silent) for link in links] if silent else list(links)


def mark_edges(connection: Connection, edges: Collection[LedgerLink], period: Period, now: float) -> list[LedgerLink]:
    """As `mark_links`. The jobs are looked up only where a target has a silent one."""
    silent = _silent(connection, edges, period, now)
    if not silent:
        return list(edges)
    targets = {output.target for output in silent}
    behind = jobs_behind(connection, [edge for edge in edges if dataset_id(edge.target.fqn) in targets], period)
    return [_marked(LinkWithJobs(edge, behind.get(edge.ends, [])), silent).edge for edge in edges]


def mark_walk(connection: Connection, found: Walk, period: Period, now: float) -> Walk:
    edges = mark_edges(connection, found.edges, period, now)
    return replace(found, links=[(depth, edge) for (depth, _), edge in zip(found.links, edges, strict=True)])


def _silent(connection: Connection, edges: Iterable[LedgerLink], period: Period, now: float) -> set[Output]:
    if period.at not in (None, CURRENT.at):
        return set()
    return silent_outputs(connection, set(map(dataset_id, {edge.target.fqn for edge in edges if edge.current})), now)


def _marked(link: LinkWithJobs, silent: Collection[Output]) -> LinkWithJobs:
    target = dataset_id(link.edge.target.fqn)
    jobs = [job._replace(dormant=job.current and Output(job.job_id, target) in silent) for job in link.jobs]
    is_dormant = {job.dormant for job in jobs if job.current} == {True}
    return LinkWithJobs(link.edge._replace(dormant=is_dormant), jobs)
