"""A retraction as an operation: in each destination it goes through the runs, and then mends the ledger."""

import time
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import Any

from bridge.operations.retract import ledger_links, withdrawal
from bridge.operations.retract.selection import Selection, judge_of
from bridge.store import operations
from bridge.store.catalog import entries as catalog
from bridge.store.database import Database
from bridge.store.ledger import removal as ledger_removal
from bridge.store.ledger.removal import LedgerJob
from bridge.store.operations import Action, OperationRecord
from bridge.store.queue import deletions, remembered
from bridge.translate.lineage import Link
from bridge.translate.rules import Rules

# The most that wait in one destination. So a cancellation, or a missing role, leaves the rest untouched.
QUEUED_DELETIONS = 500
JOBS_PER_STEP = 20
# Column links first, so that each is counted before its table link takes it along.
RUNS, COLUMNS, TABLES = "runs", "columns", "tables"


@dataclass
class RetractPreview:
    # How many runs have drawn each link. The ledger's history counts as one.
    links: Counter[tuple[LedgerJob, Link]] = field(default_factory=Counter)
    is_complete: bool = True


def preview(
    database: Database, wanted: Selection, destinations: Collection[str], rules: Rules, seconds: float
) -> RetractPreview:
    found, deadline = RetractPreview(), time.monotonic() + seconds
    for destination in destinations:
        for job, links in _matches(database, wanted, destination, rules, found):
            found.links.update((job, link._replace(exact_copy=False)) for link in links)
            if time.monotonic() > deadline:
                found.is_complete = False
                return found
    return found


def _matches(
    database: Database, wanted: Selection, destination: str, rules: Rules, so_far: RetractPreview
) -> Iterator[tuple[LedgerJob, list[Link]]]:
    now = time.time()
    for run in remembered.each(database, wanted.scope(destination)):
        job = LedgerJob(destination, run.job_namespace, run.job_name)
        yield job, withdrawal.planned(run, judge_of(wanted, run, rules, now)).links
    for drawn in ledger_links.each(database, wanted, destination) if wanted.is_by_name_alone else ():
        job, link = ledger_links.job_of(drawn), drawn.link._replace(exact_copy=False)
        yield job, [] if (job, link) in so_far.links else [link]


def start(
    database: Database, wanted: Selection, destinations: Collection[str], matched: int, actor: str, now: float
) -> int:
    position = {name: [RUNS, ""] for name in destinations}
    with database.write() as connection:
        return operations.record(connection, Action.RETRACT, actor, wanted.given(), matched, now, position)


def step(database: Database, operation: OperationRecord, rules: Rules, configured: Collection[str], now: float) -> bool:
    """One step for each destination that has room. Says whether another could follow at once."""
    if not operation.position:
        operations.finish_once_delivered(database, operation.id, now)
        return False
    wanted, before = Selection.model_validate(operation.subject), dict(operation.position)
    for destination, (phase, _) in before.items():
        if destination not in configured:
            continue
        if phase == RUNS:
            _step_runs(database, operation, wanted, destination, rules, now)
        else:
            _step_ledger(database, operation, wanted, destination, now)
    return bool(operation.position != before)


def _step_runs(
    database: Database, operation: OperationRecord, wanted: Selection, destination: str, rules: Rules, now: float
) -> None:
    _, after = operation.position[destination]
    with database.read() as connection:
        if deletions.queued(connection, operation.id, destination) >= QUEUED_DELETIONS:
            return
        runs = remembered.page(connection, wanted.scope(destination), bytes.fromhex(after))
    plans = [withdrawal.planned(run, judge_of(wanted, run, rules, operation.created_at)) for run in runs]
    with database.write() as connection:
        if not operations.claim(connection, operation):
            return
        withdrawn = 0
        for run, plan in zip(runs, plans, strict=True):
            if plan.links:
                if not remembered.hold(connection, run):
                    break
                withdrawal.apply(connection, run, plan, operation.id, now)
            after, withdrawn = run.key.hex(), withdrawn + len(plan.links)
        operation.position[destination] = [RUNS, after] if runs else [COLUMNS, None]
        operations.advance(connection, operation.id, operation.position, withdrawn)


def _step_ledger(
    database: Database, operation: OperationRecord, wanted: Selection, destination: str, now: float
) -> None:
    phase, cursor = operation.position[destination]
    after = ledger_links.from_cursor(destination, cursor) if cursor else None
    page = ledger_links.page(database, wanted, destination, phase == COLUMNS, after)
    following: list[Any] | None = [TABLES, None] if phase == COLUMNS else None
    doomed, only_here = {}, 0
    for job, group in islice(groupby(page, ledger_links.job_of), JOBS_PER_STEP):
        theirs, known = list(group), ledger_links.links_of(database, job)
        if links := [drawn.link for drawn in theirs if known.takes(drawn.link, wanted)]:
            doomed[job] = links
        only_here += sum(not known.has_retracted(link) for link in links)
        following = [phase, ledger_links.to_cursor(theirs[-1])]
    with database.write() as connection:
        if not operations.claim(connection, operation):
            return
        gone = [
            fqn for job, links in doomed.items() for fqn in ledger_removal.withdraw(database, connection, job, links)
        ]
        if wanted.stale:
            # A name that only a wrong rule ever gave should not keep a page.
            catalog.erase(connection, gone, now)
        if following:
            operation.position[destination] = following
        else:
            del operation.position[destination]
        operations.advance(connection, operation.id, operation.position, only_here)
