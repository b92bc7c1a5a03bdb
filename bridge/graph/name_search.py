"""Finds the jobs, the datasets and the dashboards whose names have some words."""

from collections import defaultdict
from typing import NamedTuple

from pydantic import BaseModel

from bridge.graph.context import Dashboard
from bridge.graph.datasets import DatasetPage, DatasetQuery, list_datasets
from bridge.graph.jobs import JobPage, JobQuery, list_jobs
from bridge.graph.questions import search_words
from bridge.store.database import Database
from bridge.store.ledger import facts
from bridge.store.queue.filters import Words
from bridge.translate.lineage import ContextKind

# Of each kind.
MAX_FOUND = 20


class LookupQuery(BaseModel, extra="forbid"):
    search: Words


class FoundDashboard(Dashboard):
    datasets: list[str]


class Found(NamedTuple):
    jobs: JobPage
    datasets: DatasetPage
    dashboards: list[FoundDashboard]
    dashboard_count: int


def look_up(database: Database, query: LookupQuery, now: float) -> Found:
    dashboards = _dashboards(database, search_words(query.search.casefold()))
    return Found(
        list_jobs(database, JobQuery(search=query.search, limit=MAX_FOUND), now),
        list_datasets(database, DatasetQuery(search=query.search, limit=MAX_FOUND), now),
        dashboards[:MAX_FOUND],
        len(dashboards),
    )


def _dashboards(database: Database, words: tuple[str, ...]) -> list[FoundDashboard]:
    reads = defaultdict(set)
    with database.read() as connection:
        for fqn, exposures in facts.lists_like(connection, ContextKind.EXPOSURES, ""):
            for exposure in exposures:
                if all(word in exposure["name"].casefold() for word in words):
                    reads[exposure["name"], exposure["type"], exposure["url"]].add(fqn)
    found = (
        FoundDashboard(name=name, type=kind, url=url, datasets=sorted(fqns))
        for (name, kind, url), fqns in reads.items()
    )
    return sorted(found, key=lambda dashboard: (dashboard.name.casefold(), dashboard.datasets))
