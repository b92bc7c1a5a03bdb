"""What lies upstream and downstream of one dataset, or of one of its columns."""

from typing import NamedTuple

from bridge.graph.roots import Roots
from bridge.graph.walk import Walk, walk
from bridge.store.database import Database
from bridge.store.ledger.datasets import jobs_by_id, users
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.links import Node, Period
from bridge.store.ledger.rows import read_by_key
from bridge.translate.lineage import RunState
from bridge.translate.rules import Rules

MAX_JOBS = 5000


class Neighbourhood(NamedTuple):
    upstream: Walk
    downstream: Walk
    # The datasets whose job failed when it last ran.
    failing: set[str]

    @property
    def is_cut(self) -> bool:
        return self.upstream.is_cut or self.downstream.is_cut

    @property
    def goes_deeper(self) -> bool:
        return self.upstream.goes_deeper or self.downstream.goes_deeper


def neighbourhood(database: Database, rules: Rules, centre: Node, depth: int, limit: int) -> Neighbourhood:
    """`limit` is for the links on each side."""
    with read_by_key(database) as connection:
        starts = Roots(connection, rules, "column").columns([centre.fqn], [centre.field]) if centre.field else [centre]
        up, down = (
            walk(connection, starts, upstream=upstream, depth=depth, limit=limit, period=Period())
            for upstream in (True, False)
        )
        names = {dataset_id(node.fqn): node.fqn for node in (*up.distances, *down.distances)}
        writers = users(connection, names, Period(), writes=True, limit=MAX_JOBS)
        jobs = jobs_by_id(connection, {job for _, job in writers})
    runs = [(run.started_at, run.state, dataset) for dataset, job in writers if job in jobs for run in jobs[job].runs]
    last_state = {dataset: state for _, state, dataset in sorted(runs)}
    failing = {names[dataset] for dataset, state in last_state.items() if state in (RunState.FAILED, RunState.ABORTED)}
    return Neighbourhood(up, down, failing)
