"""One step of a retraction in one destination. Each gives the operation as it is now stored."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import groupby, islice

from sqlalchemy import Connection

from bridge.operations.retract import datasets, ledger_links, marks, withdrawal
from bridge.operations.retract.position import RetractPhase, RetractPlace, RetractPosition
from bridge.operations.retract.selection import Selection, judge_of
from bridge.plan.amendments import Judge, LinkDecision, Withdrawal
from bridge.store import operations
from bridge.store import previews as stored_previews
from bridge.store.database import Database
from bridge.store.ledger import removal as ledger_removal
from bridge.store.operations import OperationRecord
from bridge.store.queue import deletions, remembered
from bridge.store.queue.remembered import RememberedRun
from bridge.translate.ids import link_mark
from bridge.translate.rules import Rules

# The most that wait in one destination. So a cancellation, or a missing role, leaves the rest untouched.
QUEUED_DELETIONS = 500
JOBS_PER_STEP = 20


def step_runs(
    database: Database,
    operation: OperationRecord,
    wanted: Selection,
    destination: str,
    place: RetractPlace,
    rules: Rules,
    now: float,
) -> OperationRecord:
    after = place.after_run
    with database.read() as connection:
        if deletions.queued(connection, operation.id, destination) >= QUEUED_DELETIONS:
            return operation
        if operation.preview_id:
            page = stored_previews.next_page(connection, operation.preview_id, destination, after)
            last, shown = (page[0], {bytes.fromhex(key): set(links) for key, links in page[1]}) if page else (None, {})
            runs = remembered.by_keys(connection, [key for key in shown if key > after])
        else:
            runs = remembered.page(connection, wanted.scope(destination), after)
            last = runs[-1].key if runs else None
    plans = [
        _as_shown(run, judge_of(wanted, run, rules, math.inf), shown[run.key])
        if operation.preview_id
        else withdrawal.planned(run, judge_of(wanted, run, rules, operation.created_at))
        for run in runs
    ]
    with database.write() as connection:
        if not operations.claim(connection, operation):
            return operation
        withdrawn, reached = 0, place
        for run, plan in zip(runs, plans, strict=True):
            if plan.links:
                if not remembered.hold(connection, run):
                    # Delivery has it just now, so the next step begins with it.
                    return _advance(connection, operation, destination, reached, withdrawn)
                withdrawal.apply(connection, run, plan, operation.id, now)
            withdrawn, reached = withdrawn + len(plan.links), RetractPlace(after_run=run.key)
        following = RetractPlace(RetractPhase.COLUMNS) if last is None else RetractPlace(after_run=last)
        return _advance(connection, operation, destination, following, withdrawn)


def _as_shown(run: RememberedRun, judge: Judge, shown: Collection[str]) -> Withdrawal:
    """Only links that were shown. A table link stays if the run has since drawn a column link that would go with it."""

    def planned(spared: Collection[tuple[str, str]]) -> Withdrawal:
        return withdrawal.planned(
            run,
            lambda write, link: (
                judge(write, link) if link_mark(link) in shown and link.ends not in spared else LinkDecision.KEEP
            ),
        )

    plan = planned(())
    gained = {link.ends for link in plan.links if link_mark(link) not in shown}
    return planned(gained) if gained else plan


def step_ledger(
    database: Database, operation: OperationRecord, wanted: Selection, destination: str, place: RetractPlace, now: float
) -> OperationRecord:
    columns = place.phase is RetractPhase.COLUMNS
    page = ledger_links.page(database, wanted, destination, columns, place.after_link)
    following = RetractPlace(RetractPhase.DATASETS) if datasets.applies_to(wanted) else None
    following = RetractPlace(RetractPhase.TABLES) if columns else following
    taken, only_in_ledger = {}, 0
    for job, group in islice(groupby(page, ledger_links.job_of), JOBS_PER_STEP):
        theirs, was_shown = list(group), marks.shown_of(database, operation.preview_id, marks.LINKS_PART, job)
        if meant := [drawn.link for drawn in theirs if was_shown(drawn.link.identity)]:
            known = ledger_links.links_of(database, job)
            if links := [link for link in meant if known.takes(link, wanted)]:
                taken[job] = links
            only_in_ledger += sum(not known.has_retracted(link) for link in links)
        following = place._replace(after_link=theirs[-1])
    with database.write() as connection:
        if not operations.claim(connection, operation):
            return operation
        gone = [
            fqn for job, links in taken.items() for fqn in ledger_removal.withdraw(database, connection, job, links)
        ]
        if wanted.stale:
            ends = {end for links in taken.values() for link in links for end in link.ends}
            datasets.erase_entries(connection, destination, gone, ends, now)
        return _advance(connection, operation, destination, following, only_in_ledger)


def step_datasets(
    database: Database,
    operation: OperationRecord,
    wanted: Selection,
    destination: str,
    place: RetractPlace,
    rules: Rules,
    now: float,
) -> OperationRecord:
    jobs, stale = datasets.page(database, wanted, destination, place.after_job), []
    for uses in jobs:
        was_shown = marks.shown_of(database, operation.preview_id, marks.DATASETS_PART, uses[0].job)
        if found := datasets.stale_among(database, [use for use in uses if was_shown(use.fqn)], rules):
            stale.append(found)
    with database.write() as connection:
        if not operations.claim(connection, operation):
            return operation
        for found in stale:
            names = {dataset.fqn for dataset in found}
            gone = ledger_removal.withdraw_unlinked(database, connection, found[0].job, names)
            datasets.erase_entries(connection, destination, gone, names, now)
        following = place._replace(after_job=jobs[-1][0].job_id) if jobs else None
        return _advance(connection, operation, destination, following, 0)


def _advance(
    connection: Connection, operation: OperationRecord, destination: str, place: RetractPlace | None, links: int
) -> OperationRecord:
    """No place means that the destination is through."""
    position = RetractPosition.from_json(operation.position)
    if place:
        position.places[destination] = place
    else:
        del position.places[destination]
    operations.advance(connection, operation.id, position.to_json(), links)
    return replace(operation, position=position.to_json())
