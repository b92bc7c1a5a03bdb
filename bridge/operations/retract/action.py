"""Retract: in each destination it goes through the runs, and then mends the ledger."""

import heapq
import math
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import chain, groupby, islice
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from bridge.operations import previews
from bridge.operations.previews import Confirmable, Listing, OperationPlan, PreviewAnswer
from bridge.operations.requests import (
    PREVIEW_SECONDS,
    configured,
    dataset_named,
    destinations_named,
    require_translation,
)
from bridge.operations.retract import datasets, ledger_links, withdrawal
from bridge.operations.retract.datasets import JobDataset
from bridge.operations.retract.selection import Selection, judge_of
from bridge.operations.retract.today import today_of
from bridge.plan.amendments import Judge, LinkDecision, Withdrawal
from bridge.settings import Settings
from bridge.store import operations
from bridge.store import previews as stored_previews
from bridge.store.database import Database
from bridge.store.ledger import removal as ledger_removal
from bridge.store.ledger.removal import DrawnLink, LedgerJob
from bridge.store.operations import Action, OperationRecord
from bridge.store.queue import deletions, remembered, run_parts
from bridge.store.queue.remembered import RememberedRun
from bridge.translate.ids import digest, link_mark
from bridge.translate.lineage import Link
from bridge.translate.rules import Rules
from bridge.wording import counted

# The most that wait in one destination. So a cancellation, or a missing role, leaves the rest untouched.
QUEUED_DELETIONS = 500
JOBS_PER_STEP = 20
LINKS_LISTED = 200
# The part of a preview's list that holds all its links by job. Each destination has a part that holds them by run.
LEDGER_PART = "ledger"
DATASETS_PART = "datasets"


class RetractRequest(Confirmable, Selection):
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


class RetractAnswer(PreviewAnswer):
    matched: int = Field(description="Table and column links, once for each run that drew them")
    distinct: int = Field(description="The same, once for each job")
    links: list[MatchedLink] = Field(
        description=f"The first {LINKS_LISTED} of them, table links first. Not repeated when a preview is confirmed"
    )
    unlinked: int = Field(0, description="With `stale`: datasets with no link that a job no longer names")
    unlinked_datasets: list[str] = Field([], description=f"The first {LINKS_LISTED} of them. Not repeated either")
    expired_runs: int = Field(0, description="With `stale`: runs that lose links, and have no events left to replay")
    unreplayed_runs: int = Field(0, description="With `stale`: runs that lose links, and lack some of today's")
    warnings: list[str] = Field(default_factory=list)


class RetractPhase(StrEnum):
    RUNS = "runs"
    # Of the ledger. Column links first, so that each is counted before its table link takes it along.
    COLUMNS = "columns"
    TABLES = "tables"
    DATASETS = "datasets"


class RetractPlace(NamedTuple):
    """How far it has come in one destination."""

    phase: RetractPhase = RetractPhase.RUNS
    after_run: bytes = b""
    after_link: DrawnLink | None = None
    after_job: int | None = None

    @property
    def cursor(self) -> object:
        if self.phase is RetractPhase.RUNS:
            return self.after_run.hex()
        return ledger_links.to_cursor(self.after_link) if self.after_link else self.after_job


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
            elif phase == RetractPhase.DATASETS:
                places[destination] = RetractPlace(RetractPhase.DATASETS, after_job=cursor)
            else:
                link = ledger_links.from_cursor(destination, cursor) if cursor else None
                places[destination] = RetractPlace(RetractPhase(phase), after_link=link)
        return cls(places)

    def to_json(self) -> dict[str, list[Any]]:
        return {destination: [place.phase, place.cursor] for destination, place in self.places.items()}


class LinkOfJob(NamedTuple):
    job: LedgerJob
    link: Link

    @property
    def mark(self) -> str:
        return digest(*self.job, link_mark(self.link))[:16]


def preview(
    database: Database, settings: Settings, wanted: Selection, now: float, only: Collection[Link] | None = None
) -> RetractAnswer:
    """With `only`, the preview lists no other links, so confirming it leaves the rest."""
    understood, listing = _understood(database, settings, wanted), Listing()
    answer = _answer(database, settings, understood, listing, only)
    destinations = destinations_named(settings, wanted.destination)
    shown = {"answer": answer.model_dump(exclude={"links", "unlinked_datasets"}), "destinations": destinations}
    preview_id = previews.save(database, Action.RETRACT, wanted, understood.dataset, shown, listing, now)
    return answer.model_copy(update={"preview": preview_id})


def start(database: Database, settings: Settings, wanted: Selection, actor: str, now: float) -> RetractAnswer:
    def plan() -> OperationPlan:
        subject = previews.subject_of(stored, wanted, _understood(database, settings, wanted).dataset)
        position = RetractPosition(dict.fromkeys(stored.shown["destinations"], RetractPlace()))
        return OperationPlan(subject, answer.matched, answer.matched, position.to_json())

    if preview_id := previews.sent_with(wanted):
        stored = previews.find(database, Action.RETRACT, wanted, preview_id)
        answer = RetractAnswer.model_validate(stored.shown["answer"] | {"links": []})
    else:
        answer = preview(database, settings, wanted, now)
        stored = previews.find(database, Action.RETRACT, wanted, answer.preview or "")
    if preview_id or answer.complete:
        operation = previews.confirm(database, Action.RETRACT, stored, plan, actor, now)
    else:
        operation = previews.start_unlisted(database, Action.RETRACT, plan(), actor, now)
    return answer.model_copy(update={"dry_run": False, "preview": None, "operation": operation})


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
        elif place.phase is RetractPhase.DATASETS:
            operation = _step_datasets(database, operation, wanted, destination, place, settings.rules, now)
        else:
            operation = _step_ledger(database, operation, wanted, destination, place, now)
    return bool(operation.position != before)


def _understood(database: Database, settings: Settings, wanted: Selection) -> Selection:
    require_translation(settings, "retracted")
    return wanted.model_copy(update={"dataset": dataset_named(database, settings, wanted.dataset)})


def _answer(
    database: Database, settings: Settings, wanted: Selection, listing: Listing, only: Collection[Link] | None
) -> RetractAnswer:
    # How many runs have drawn each link. The ledger's history counts as one.
    runs: Counter[LinkOfJob] = Counter()
    deadline, is_complete = time.monotonic() + PREVIEW_SECONDS, True
    by_run: defaultdict[str, list[tuple[str, list[str]]]] = defaultdict(list)
    expired = unreplayed = 0
    for run, matching in _matches(database, settings, wanted, runs):
        found = [drawn for drawn in matching if only is None or drawn.link in only]
        runs.update(found)
        if run and found:
            by_run[run.destination].append((run.key.hex(), [link_mark(link) for _, link in found]))
            if wanted.stale:
                expired += not (run.has_events or run.memory().has_moved)
                unreplayed += _lacks_todays_links(database, settings, run)
        if time.monotonic() > deadline:
            is_complete = False
            break
    for destination, marked in by_run.items():
        for first in range(0, len(marked), remembered.PAGE):
            page = marked[first : first + remembered.PAGE]
            listing.add(destination, page, key=bytes.fromhex(page[-1][0]))
    listing.add(LEDGER_PART, [drawn.mark for drawn in runs])
    unlinked: list[JobDataset] = []
    places = destinations_named(settings, wanted.destination) if is_complete else []
    for stale in chain.from_iterable(datasets.each_stale(database, wanted, place, settings.rules) for place in places):
        unlinked += stale
        if time.monotonic() > deadline:
            is_complete = False
            break
    listing.add(DATASETS_PART, [dataset.mark for dataset in unlinked])
    names = sorted({dataset.fqn for dataset in unlinked})
    return RetractAnswer(
        matched=runs.total(),
        distinct=len(runs),
        links=listed(runs),
        unlinked=len(names),
        unlinked_datasets=names[:LINKS_LISTED],
        expired_runs=expired,
        unreplayed_runs=unreplayed,
        warnings=list(_warnings(expired, unreplayed)),
        complete=is_complete,
        dry_run=True,
        operation=None,
    )


def _lacks_todays_links(database: Database, settings: Settings, run: RememberedRun) -> bool:
    memory = run.memory()
    if memory.has_moved:
        return run_parts.has_unsent_events(database, run, configured(settings))
    today = today_of(run, settings.rules) if run.has_events else None
    return bool(today and today.undrawn(memory))


def _warnings(expired: int, unreplayed: int) -> Iterator[str]:
    if expired:
        yield (
            f"The events of {counted(expired, 'run')} have expired. No replay can draw links in place of those "
            "that go, or bring these back. The job's next run draws its own."
        )
    if unreplayed:
        yield (
            f"Today's rules and routes give {counted(unreplayed, 'run')} links that have not been drawn. "
            "So that none is missing meanwhile, first run `dataplex-bridge replay --all`."
        )


def listed(runs: Counter[LinkOfJob]) -> list[MatchedLink]:
    """The first of them, table links first."""
    first = heapq.nsmallest(LINKS_LISTED, runs, key=lambda drawn: (bool(drawn.link.target_field), drawn))
    return [
        MatchedLink(
            source=link.source,
            target=link.target,
            source_field=list(link.source_field),
            target_field=list(link.target_field),
            namespace=job.namespace,
            job=job.name,
            destination=job.destination,
            runs=runs[LinkOfJob(job, link)],
        )
        for job, link in first
    ]


def _matches(
    database: Database, settings: Settings, wanted: Selection, so_far: Counter[LinkOfJob]
) -> Iterator[tuple[RememberedRun | None, list[LinkOfJob]]]:
    """A list for each run or ledger link that was read, even an empty one, so that the caller can stop in time."""
    for destination in destinations_named(settings, wanted.destination):
        for run in remembered.each(database, wanted.scope(destination)):
            job = LedgerJob(destination, run.job_namespace, run.job_name)
            links = withdrawal.planned(run, judge_of(wanted, run, settings.rules, math.inf)).links
            yield run, [LinkOfJob(job, link._replace(exact_copy=False)) for link in links]
        for drawn in ledger_links.each(database, wanted, destination) if wanted.is_by_name_alone else ():
            found = LinkOfJob(ledger_links.job_of(drawn), drawn.link._replace(exact_copy=False))
            yield None, [] if found in so_far else [found]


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
        if operation.preview_id:
            page = stored_previews.next_page(connection, operation.preview_id, destination, after)
            last, shown = (page[0], {bytes.fromhex(key): set(marks) for key, marks in page[1]}) if page else (None, {})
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
        withdrawn = 0
        for run, plan in zip(runs, plans, strict=True):
            if plan.links:
                if not remembered.hold(connection, run):
                    last = after
                    break
                withdrawal.apply(connection, run, plan, operation.id, now)
            after, withdrawn = run.key, withdrawn + len(plan.links)
        following = RetractPlace(RetractPhase.COLUMNS) if last is None else RetractPlace(after_run=last)
        return _advance(connection, operation, destination, following, withdrawn)


def _as_shown(run: RememberedRun, judge: Judge, marks: Collection[str]) -> Withdrawal:
    """Only links that were shown. A table link stays if the run has since drawn a column link that would go with it."""

    def planned(spared: Collection[tuple[str, str]]) -> Withdrawal:
        return withdrawal.planned(
            run,
            lambda write, link: (
                judge(write, link) if link_mark(link) in marks and link.ends not in spared else LinkDecision.KEEP
            ),
        )

    plan = planned(())
    gained = {link.ends for link in plan.links if link_mark(link) not in marks}
    return planned(gained) if gained else plan


def _step_ledger(
    database: Database, operation: OperationRecord, wanted: Selection, destination: str, place: RetractPlace, now: float
) -> OperationRecord:
    columns = place.phase is RetractPhase.COLUMNS
    page = ledger_links.page(database, wanted, destination, columns, place.after_link)
    following = RetractPlace(RetractPhase.DATASETS) if datasets.applies_to(wanted) else None
    following = RetractPlace(RetractPhase.TABLES) if columns else following
    taken, only_in_ledger, shown = {}, 0, _shown(database, operation, LEDGER_PART)
    for job, group in islice(groupby(page, ledger_links.job_of), JOBS_PER_STEP):
        theirs, known = list(group), ledger_links.links_of(database, job)
        meant = (drawn.link for drawn in theirs if shown is None or LinkOfJob(job, drawn.link).mark in shown)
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


def _step_datasets(
    database: Database,
    operation: OperationRecord,
    wanted: Selection,
    destination: str,
    place: RetractPlace,
    rules: Rules,
    now: float,
) -> OperationRecord:
    jobs, shown = (
        datasets.page(database, wanted, destination, place.after_job),
        _shown(database, operation, DATASETS_PART),
    )
    meant = [[use for use in uses if shown is None or JobDataset(use.job, use.fqn).mark in shown] for uses in jobs]
    stale = [found for uses in meant if (found := datasets.stale_among(database, uses, rules))]
    with database.write() as connection:
        if not operations.claim(connection, operation):
            return operation
        for found in stale:
            names = {dataset.fqn for dataset in found}
            gone = ledger_removal.withdraw_unlinked(database, connection, found[0].job, names)
            datasets.erase_entries(connection, destination, gone, names, now)
        following = place._replace(after_job=jobs[-1][0].job_id) if jobs else None
        return _advance(connection, operation, destination, following, 0)


def _shown(database: Database, operation: OperationRecord, part: str) -> set[str] | None:
    if not operation.preview_id:
        return None
    with database.read() as connection:
        page = stored_previews.next_page(connection, operation.preview_id, part, b"")
    return set(page[1] if page else ())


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
