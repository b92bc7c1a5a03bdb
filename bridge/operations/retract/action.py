"""Retract: in each destination it goes through the runs, and then mends the ledger."""

import heapq
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import groupby, islice
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from bridge.operations.records import BulkAnswer, started
from bridge.operations.requests import (
    COMPLETE,
    PREVIEW_SECONDS,
    Previewable,
    configured,
    dataset_named,
    destinations_named,
    require_translation,
)
from bridge.operations.retract import ledger_links, withdrawal
from bridge.operations.retract.selection import Selection, judge_of
from bridge.settings import Settings
from bridge.store import operations
from bridge.store.catalog import entries as catalog
from bridge.store.database import Database
from bridge.store.ledger import removal as ledger_removal
from bridge.store.ledger.removal import DrawnLink, LedgerJob
from bridge.store.operations import Action, OperationRecord
from bridge.store.queue import deletions, remembered
from bridge.translate.lineage import Link
from bridge.translate.rules import Rules

# The most that wait in one destination. So a cancellation, or a missing role, leaves the rest untouched.
QUEUED_DELETIONS = 500
JOBS_PER_STEP = 20
LINKS_LISTED = 200


class RetractRequest(Previewable, Selection):
    pass


class MatchedLink(BaseModel):
    source: str
    target: str
    source_field: list[str]
    target_field: list[str]
    namespace: str
    job: str
    destination: str
    runs: int


class RetractAnswer(BulkAnswer):
    matched: int = Field(description="Table and column links, once for each run that drew them")
    distinct: int = Field(description="The same, once for each job")
    links: list[MatchedLink] = Field(description=f"The first {LINKS_LISTED} of them, table links first")
    complete: bool = Field(description=COMPLETE)


class RetractPhase(StrEnum):
    RUNS = "runs"
    # Of the ledger. Column links first, so that each is counted before its table link takes it along.
    COLUMNS = "columns"
    TABLES = "tables"


class RetractPlace(NamedTuple):
    """How far it has come in one destination."""

    phase: RetractPhase = RetractPhase.RUNS
    after_run: bytes = b""
    after_link: DrawnLink | None = None


@dataclass(frozen=True)
class RetractPosition:
    # By destination, for those that have more.
    places: dict[str, RetractPlace]

    @classmethod
    def from_json(cls, stored: dict[str, list[Any]]) -> Self:
        places = {}
        for destination, (phase, cursor) in stored.items():
            if phase == RetractPhase.RUNS:
                places[destination] = RetractPlace(after_run=bytes.fromhex(cursor))
            else:
                link = ledger_links.from_cursor(destination, cursor) if cursor else None
                places[destination] = RetractPlace(RetractPhase(phase), after_link=link)
        return cls(places)

    def to_json(self) -> dict[str, list[Any]]:
        return {
            destination: [phase, run.hex() if phase is RetractPhase.RUNS else link and ledger_links.to_cursor(link)]
            for destination, (phase, run, link) in self.places.items()
        }


class JobLink(NamedTuple):
    job: LedgerJob
    link: Link


def preview(database: Database, settings: Settings, wanted: Selection, now: float) -> RetractAnswer:
    return _answer(database, settings, _understood(database, settings, wanted), now)


def start(database: Database, settings: Settings, wanted: Selection, actor: str, now: float) -> RetractAnswer:
    wanted = _understood(database, settings, wanted)
    answer = _answer(database, settings, wanted, now)
    position = RetractPosition(dict.fromkeys(destinations_named(settings, wanted.destination), RetractPlace()))
    with database.write() as connection:
        operation_id = operations.record(
            connection, Action.RETRACT, actor, wanted.given(), answer.matched, now, position.to_json()
        )
    return answer.model_copy(update={"dry_run": False, "operation": started(database, operation_id)})


def step(database: Database, settings: Settings, operation: OperationRecord, now: float) -> bool:
    """One step for each destination that has room."""
    places = RetractPosition.from_json(operation.position).places
    if not places:
        operations.finish_once_delivered(database, operation.id, now)
        return False
    wanted, before = Selection.model_validate(operation.subject), operation.position
    for destination, place in places.items():
        if destination not in configured(settings):
            continue
        if place.phase is RetractPhase.RUNS:
            operation = _step_runs(database, operation, wanted, destination, place.after_run, settings.rules, now)
        else:
            operation = _step_ledger(database, operation, wanted, destination, place, now)
    return bool(operation.position != before)


def _understood(database: Database, settings: Settings, wanted: Selection) -> Selection:
    require_translation(settings, "retracted")
    return wanted.model_copy(update={"dataset": dataset_named(database, settings, wanted.dataset)})


def _answer(database: Database, settings: Settings, wanted: Selection, now: float) -> RetractAnswer:
    # How many runs have drawn each link. The ledger's history counts as one.
    runs: Counter[JobLink] = Counter()
    deadline, is_complete = time.monotonic() + PREVIEW_SECONDS, True
    for found in _matches(database, settings, wanted, runs, now):
        runs.update(found)
        if time.monotonic() > deadline:
            is_complete = False
            break
    listed = heapq.nsmallest(LINKS_LISTED, runs, key=lambda drawn: (bool(drawn.link.target_field), drawn))
    links = [
        MatchedLink(
            source=link.source,
            target=link.target,
            source_field=list(link.source_field),
            target_field=list(link.target_field),
            namespace=job.namespace,
            job=job.name,
            destination=job.destination,
            runs=runs[JobLink(job, link)],
        )
        for job, link in listed
    ]
    return RetractAnswer(
        matched=runs.total(), distinct=len(runs), links=links, complete=is_complete, dry_run=True, operation=None
    )


def _matches(
    database: Database, settings: Settings, wanted: Selection, so_far: Counter[JobLink], now: float
) -> Iterator[list[JobLink]]:
    """A list for each run or ledger link that was read, even an empty one, so that the caller can stop in time."""
    for destination in destinations_named(settings, wanted.destination):
        for run in remembered.each(database, wanted.scope(destination)):
            job = LedgerJob(destination, run.job_namespace, run.job_name)
            links = withdrawal.planned(run, judge_of(wanted, run, settings.rules, now)).links
            yield [JobLink(job, link._replace(exact_copy=False)) for link in links]
        for drawn in ledger_links.each(database, wanted, destination) if wanted.is_by_name_alone else ():
            found = JobLink(ledger_links.job_of(drawn), drawn.link._replace(exact_copy=False))
            yield [] if found in so_far else [found]


def _step_runs(
    database: Database,
    operation: OperationRecord,
    wanted: Selection,
    destination: str,
    after: bytes,
    rules: Rules,
    now: float,
) -> OperationRecord:
    with database.read() as connection:
        if deletions.queued(connection, operation.id, destination) >= QUEUED_DELETIONS:
            return operation
        runs = remembered.page(connection, wanted.scope(destination), after)
    plans = [withdrawal.planned(run, judge_of(wanted, run, rules, operation.created_at)) for run in runs]
    with database.write() as connection:
        if not operations.claim(connection, operation):
            return operation
        withdrawn = 0
        for run, plan in zip(runs, plans, strict=True):
            if plan.links:
                if not remembered.hold(connection, run):
                    break
                withdrawal.apply(connection, run, plan, operation.id, now)
            after, withdrawn = run.key, withdrawn + len(plan.links)
        following = RetractPlace(after_run=after) if runs else RetractPlace(RetractPhase.COLUMNS)
        return _advance(connection, operation, destination, following, withdrawn)


def _step_ledger(
    database: Database, operation: OperationRecord, wanted: Selection, destination: str, place: RetractPlace, now: float
) -> OperationRecord:
    columns = place.phase is RetractPhase.COLUMNS
    page = ledger_links.page(database, wanted, destination, columns, place.after_link)
    following = RetractPlace(RetractPhase.TABLES) if columns else None
    taken, only_in_ledger = {}, 0
    for job, group in islice(groupby(page, ledger_links.job_of), JOBS_PER_STEP):
        theirs, known = list(group), ledger_links.links_of(database, job)
        if links := [drawn.link for drawn in theirs if known.takes(drawn.link, wanted)]:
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
            # A name that only a wrong rule ever gave should not keep a page.
            catalog.erase(connection, gone, now)
        return _advance(connection, operation, destination, following, only_in_ledger)


def _advance(
    connection: Connection, operation: OperationRecord, destination: str, place: RetractPlace | None, links: int
) -> OperationRecord:
    """No place means that the destination is through. Gives the operation as it is now stored."""
    position = RetractPosition.from_json(operation.position)
    if place:
        position.places[destination] = place
    else:
        del position.places[destination]
    operations.advance(connection, operation.id, position.to_json(), links)
    return replace(operation, position=position.to_json())
