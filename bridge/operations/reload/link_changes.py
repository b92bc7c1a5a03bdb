"""What a replay and `retract --stale` would change after a reload, worked out from the stored runs."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel, Field

from bridge.operations.requests import PREVIEW_SECONDS, configured
from bridge.operations.retract import withdrawal
from bridge.operations.retract.matches import LinkOfJob, MatchedLink, listed
from bridge.operations.retract.selection import stale_judge
from bridge.operations.retract.today import Today, today_of, translated
from bridge.plan.memory import RunMemory
from bridge.settings import Settings
from bridge.store.database import Database
from bridge.store.knowledge import FactBook
from bridge.store.ledger.removal import LedgerJob
from bridge.store.queue import left_out, remembered
from bridge.store.queue.remembered import RememberedRun, RunScope
from bridge.translate.filters import job_dropped_reason, skip_reason
from bridge.translate.fold import FoldedRun
from bridge.translate.lineage import Link
from bridge.translate.routed_names import routed_names
from bridge.translate.routes import choose_destination, fitting_routes

MOVES_LISTED = 200


class LinkList(BaseModel):
    distinct: int = Field(description="Table and column links, once for each job")
    links: list[MatchedLink] = Field(description="The first of them, table links first")


class JobMove(BaseModel):
    namespace: str
    job: str
    from_destination: str
    to_destination: str
    runs: int


class LinkChanges(BaseModel):
    added: LinkList
    withdrawn: LinkList
    moved_runs: int = Field(description="Runs that a replay would write in another destination, with all their links")
    moves: list[JobMove] = Field(description=f"The {MOVES_LISTED} jobs with the most of them")
    expired_runs: int = Field(description="Runs that would change, but cannot be replayed since their events are gone")
    complete: bool = Field(description="False if counting was cut short")


class RunChange(NamedTuple):
    job: LedgerJob
    added: list[Link]
    withdrawn: list[Link]
    to_destination: str
    has_events: bool = True


def link_changes(database: Database, settings: Settings) -> LinkChanges:
    """Against what has been drawn, so it also shows what an earlier change of the rules has left undone."""
    added, withdrawn, moves, expired = Counter[LinkOfJob](), Counter[LinkOfJob](), Counter[tuple[LedgerJob, str]](), 0
    deadline, is_complete = time.monotonic() + PREVIEW_SECONDS, True
    for change in _changes(database, settings):
        if time.monotonic() > deadline:
            is_complete = False
            break
        if change is None:
            continue
        job, is_moving = change.job, change.to_destination != change.job.destination
        withdrawn.update(LinkOfJob(job, link._replace(exact_copy=False)) for link in change.withdrawn)
        if not change.has_events:
            expired += bool(change.added or change.withdrawn or is_moving)
            continue
        there = job._replace(destination=change.to_destination)
        added.update(LinkOfJob(there, link._replace(exact_copy=False)) for link in change.added)
        moves.update([(job, change.to_destination)] if is_moving else [])
    return LinkChanges(
        added=LinkList(distinct=len(added), links=listed(added)),
        withdrawn=LinkList(distinct=len(withdrawn), links=listed(withdrawn)),
        moved_runs=moves.total(),
        moves=[
            JobMove(
                namespace=job.namespace, job=job.name, from_destination=job.destination, to_destination=to, runs=runs
            )
            for (job, to), runs in moves.most_common(MOVES_LISTED)
        ],
        expired_runs=expired,
        complete=is_complete,
    )


def _changes(database: Database, settings: Settings) -> Iterator[RunChange | None]:
    """One for each run that was read, even if it does not change, so that the caller can stop in time."""
    book = FactBook(database, time.time())
    for run in remembered.each(database, RunScope()):
        yield _change_of(run, book, settings)
    for skipped in left_out.runs_never_planned(
        database, with_dbt_noise=not settings.rules.skip_dbt_statements_and_tests
    ):
        folded, job = FoldedRun(), LedgerJob(skipped.destination, skipped.job_namespace, skipped.job_name)
        if not job_dropped_reason(job.namespace, job.name, settings.rules):
            for event, key_name in left_out.events_of(database, skipped.key):
                if not skip_reason(event, settings.rules):
                    folded.add(event, key_name)
        today = translated(folded, RunMemory(), settings.rules, book) if folded.first_time else None
        yield today and RunChange(job, today.undrawn(RunMemory()), [], _route(job, folded, today, settings))


def _change_of(run: RememberedRun, book: FactBook, settings: Settings) -> RunChange | None:
    if (today := today_of(run, settings.rules, book)) is None:
        return None
    job, memory = LedgerJob(run.destination, run.job_namespace, run.job_name), run.memory()
    # Nothing can be deleted in a destination that the bridge no longer reaches.
    stale = withdrawal.planned(run, stale_judge(today)).links if run.destination in configured(settings) else []
    to_destination = _route(job, run.folded(), today, settings)
    return RunChange(job, today.undrawn(memory), stale, to_destination, run.has_events or memory.has_moved)


def _route(job: LedgerJob, folded: FoldedRun | None, today: Today, settings: Settings) -> str:
    if folded is None or today.lineage is None:
        return job.destination
    datasets = routed_names(folded, today.lineage, settings.rules)
    fitting = fitting_routes(settings.routes, folded.key, job.namespace, job.name)
    # Such a run follows its job's other runs.
    if not datasets and any(route.dataset and str(route.destination) == job.destination for route in fitting):
        return job.destination
    return str(
        choose_destination(fitting, settings.require_destination(), folded.key, job.namespace, job.name, datasets)
    )
