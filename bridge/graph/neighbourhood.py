"""What lies upstream and downstream of one dataset, or of one of its columns."""

from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection

from bridge.graph.dormancy import mark_edges, mark_walk
from bridge.graph.roots import Roots
from bridge.graph.walk import Walk, past_links, walk
from bridge.store.database import Database
from bridge.store.ledger.job_rows import jobs_by_id, jobs_using
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.links import CURRENT, LedgerLink, Node, Period
from bridge.store.ledger.rows import IDS_PER_QUERY
from bridge.store.ledger.steps import links_among
from bridge.translate.lineage import RunState
from bridge.translate.rules import Rules

MAX_JOBS = 5000
MAX_CROSS_LINKS = 200


class Neighbourhood(NamedTuple):
    upstream: Walk
    downstream: Walk
    # The datasets whose job failed when it last ran.
    failing: set[str]
    # The other links between what was reached, which lie on no path through the centre.
    cross_links: list[LedgerLink]
    lacks_cross_links: bool

    @property
    def is_cut(self) -> bool:
        return self.upstream.is_cut or self.downstream.is_cut

    @property
    def goes_deeper(self) -> bool:
        return self.upstream.goes_deeper or self.downstream.goes_deeper


def neighbourhood(
    database: Database,
    rules: Rules,
    centre: Node,
    depth: int,
    limit: int,
    now: float,
    period: Period = CURRENT,
    *,
    past: bool = False,
    links_only: bool = False,
) -> Neighbourhood:
    """`limit` is for the links on each side. Each link has its `basis`, and says whether it is `current` or `dormant`.

    With `past`, the past links of the datasets that were reached are added, and are not followed further. With
    `links_only`, nothing is looked up for `failing` and `cross_links`, which only a picture shows.
    """
    with database.read(by_key=True) as connection:
        starts = Roots(connection, rules, "column").columns([centre.fqn], [centre.field]) if centre.field else [centre]
        up, down = (
            mark_walk(
                connection,
                walk(connection, starts, upstream=upstream, depth=depth, limit=limit, period=period),
                period,
                now,
            )
            for upstream in (True, False)
        )
        for found, upstream in ((up, True), (down, False)) if past else ():
            _add_past_links(connection, found, upstream, limit, period)
        if links_only:
            return Neighbourhood(up, down, set(), [], lacks_cross_links=False)
        cross_links, lacks_cross_links = _cross_links(connection, up, down, period, past)
        cross_links = mark_edges(connection, cross_links, period, now)
        names = {dataset_id(node.fqn): node.fqn for node in (*up.distances, *down.distances)}
        writers = jobs_using(connection, names, period, writes=True, limit=MAX_JOBS)
        jobs = jobs_by_id(connection, {job for _, job in writers})
    runs = [(run.started_at, run.state, dataset) for dataset, job in writers if job in jobs for run in jobs[job].runs]
    last_state = {dataset: state for _, state, dataset in sorted(runs)}
    failing = {names[dataset] for dataset, state in last_state.items() if state in (RunState.FAILED, RunState.ABORTED)}
    return Neighbourhood(up, down, failing, cross_links, lacks_cross_links)


def _cross_links(
    connection: Connection, up: Walk, down: Walk, period: Period, past: bool
) -> tuple[list[LedgerLink], bool]:
    reached, walked = {*up.distances, *down.distances}, {edge.ends for edge in (*up.edges, *down.edges)}
    keys = [node.key for node in reached]
    read = partial(links_among, connection, keys[:IDS_PER_QUERY], period, len(walked) + MAX_CROSS_LINKS + 1)
    among = [*read(past=False), *(read(past=True) if past and period.at is not None else ())]
    found = sorted(edge for edge in among if edge.ends not in walked)
    return found[:MAX_CROSS_LINKS], len(keys) > IDS_PER_QUERY or len(found) > MAX_CROSS_LINKS


def _add_past_links(connection: Connection, found: Walk, upstream: bool, limit: int, period: Period) -> None:
    room = limit - len(found.links)
    ended = past_links(connection, found, upstream=upstream, limit=room + 1, period=period)
    for edge in ended[:room]:
        far, near = edge.ends if upstream else edge.ends[::-1]
        found.links.append((found.distances[near] + 1, edge))
        found.distances.setdefault(far, found.distances[near] + 1)
    found.links.sort()
    found.is_cut |= len(ended) > room
