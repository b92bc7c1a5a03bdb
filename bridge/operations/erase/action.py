"""Erase: it goes through the events, then the runs, then the ledger.

It never waits for Google. What is to be deleted there is queued, by ids that hold no name.
"""

import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple, Self

from pydantic import Field
from sqlalchemy import Connection

from bridge.operations.erase.targets import Subject, Target
from bridge.operations.records import BulkAnswer, started
from bridge.operations.requests import COMPLETE, PREVIEW_SECONDS, Previewable, configured, dataset_named
from bridge.operations.retract import withdrawal
from bridge.plan.amendments import Withdrawal, after_erasure, without_prose
from bridge.settings import Settings
from bridge.store import operations
from bridge.store.catalog import entries as catalog
from bridge.store.database import Database
from bridge.store.ledger import removal as ledger_removal
from bridge.store.ledger.removal import LedgerJob
from bridge.store.operations import Action, OperationRecord
from bridge.store.queue import deletions, erasure, processes, remembered
from bridge.store.queue.browse import Cursor
from bridge.store.queue.remembered import RememberedRun
from bridge.translate import ids

# One name, in so many namespaces and destinations.
MAX_JOBS = 10_000


class EraseRequest(Previewable, Subject):
    pass


class EraseAnswer(BulkAnswer):
    matched: int = Field(description="The sum of events, links and ledger_links; 1 if only its name is known")
    dataset: str | None = Field(description="The fully qualified name that was understood")
    events: int
    runs: int
    links: int
    ledger_links: int
    complete: bool = Field(description=COMPLETE)


class ErasePhase(StrEnum):
    EVENTS = "events"
    RUNS = "runs"
    LEDGER = "ledger"
    # Nothing more to plan: it waits for what it has queued.
    DELIVERY = "delivery"


class ErasePosition(NamedTuple):
    phase: ErasePhase = ErasePhase.EVENTS
    after_event: Cursor | None = None
    after_run: bytes = b""

    @classmethod
    def from_json(cls, stored: list[str]) -> Self:
        phase, cursor = stored or (ErasePhase.DELIVERY, "")
        if phase == ErasePhase.EVENTS:
            return cls(after_event=Cursor.parse(cursor) if cursor else None)
        return cls(ErasePhase(phase), after_run=bytes.fromhex(cursor))

    def to_json(self) -> list[str]:
        return [] if self.phase is ErasePhase.DELIVERY else [self.phase, str(self.after_event or self.after_run.hex())]


@dataclass
class _Found:
    event_ids: set[int] = field(default_factory=set)
    run_keys: set[bytes] = field(default_factory=set)
    links: int = 0
    ledger_links: int = 0
    is_in_ledger: bool = False
    is_complete: bool = False

    @property
    def matched(self) -> int:
        # A dataset or a job with neither events nor links is still something to erase.
        return len(self.event_ids) + self.links + self.ledger_links or int(self.is_in_ledger or bool(self.run_keys))


def preview(database: Database, settings: Settings, wanted: Subject, now: float) -> EraseAnswer:
    wanted = wanted.model_copy(update={"dataset": dataset_named(database, settings, wanted.dataset)})
    found = _find(database, Target(wanted, settings.rules, now))
    return EraseAnswer(
        matched=found.matched,
        dataset=wanted.dataset,
        events=len(found.event_ids),
        runs=len(found.run_keys),
        links=found.links,
        ledger_links=found.ledger_links,
        complete=found.is_complete,
        dry_run=True,
        operation=None,
    )


def start(database: Database, settings: Settings, wanted: Subject, actor: str, now: float) -> EraseAnswer:
    answer = preview(database, settings, wanted, now)
    subject = wanted.model_copy(update={"dataset": answer.dataset}).given()
    with database.write() as connection:
        operation_id = operations.record(
            connection, Action.ERASE, actor, subject, answer.matched, now, ErasePosition().to_json()
        )
    return answer.model_copy(update={"dry_run": False, "operation": started(database, operation_id)})


def step(database: Database, settings: Settings, operation: OperationRecord, now: float) -> bool:
    position = ErasePosition.from_json(operation.position)
    if position.phase is ErasePhase.DELIVERY:
        operations.finish_once_delivered(database, operation.id, now)
        return False
    target = Target(Subject.model_validate(operation.subject), settings.rules, operation.created_at)
    steps = _Steps(database, operation, target, configured(settings), now)
    if position.phase is ErasePhase.EVENTS:
        return steps.events(position)
    return steps.runs(position) if position.phase is ErasePhase.RUNS else steps.ledger()


def _find(database: Database, target: Target) -> _Found:
    deadline, found = time.monotonic() + PREVIEW_SECONDS, _Found()
    with database.read() as connection:
        found.ledger_links = target.ledger_links(connection)
        found.is_in_ledger = bool(target.ledger_jobs(connection, 1))
    for run in remembered.each(database, target.runs):
        if time.monotonic() > deadline:
            return found
        if target.covers_run(run, plan := target.withdrawal_from(run)):
            found.run_keys.add(run.key)
            found.links += len(plan.links)
            with database.read() as connection:
                found.event_ids.update(erasure.event_ids(connection, run.key))
    after = None
    while not found.is_complete and time.monotonic() < deadline:
        with database.read() as connection:
            rows, after = target.next_events(connection, after)
            for event in target.among([row for row in rows if row["id"] not in found.event_ids]):
                found.event_ids.update(erasure.event_ids(connection, event.run_key) if event.run_key else [event.id])
        found.is_complete = after is None
    return found


@dataclass(frozen=True)
class _Steps:
    database: Database
    operation: OperationRecord
    target: Target
    # The bridge has no way to a destination that is no longer configured. Google forgets what is there.
    configured: Collection[str]
    now: float

    def events(self, position: ErasePosition) -> bool:
        with self.database.read() as connection:
            rows, following = self.target.next_events(connection, position.after_event)
            found = self.target.among(rows)
            keys = {event.run_key for event in found if event.run_key}
            runs = remembered.by_keys(connection, keys)
        plans = [self.target.withdrawal_from(run) for run in runs]
        with self.database.write() as connection:
            if not operations.claim(connection, self.operation):
                return False
            erased, busy = self._erase_runs(connection, runs, plans)
            without_run = [event.id for event in found if event.run_key is None]
            erased += erasure.delete_events(self.database, connection, without_run, keys - busy, self.now)
            if not busy:
                position = ErasePosition(after_event=following) if following else ErasePosition(ErasePhase.RUNS)
            operations.advance(connection, self.operation.id, position.to_json(), erased)
        return not busy

    def runs(self, position: ErasePosition) -> bool:
        """Runs outlive their events."""
        with self.database.read() as connection:
            page = remembered.page(connection, self.target.runs, position.after_run)
        covered = [(run, plan) for run in page if self.target.covers_run(run, plan := self.target.withdrawal_from(run))]
        with self.database.write() as connection:
            if not operations.claim(connection, self.operation):
                return False
            erased, busy = self._erase_runs(connection, [run for run, _ in covered], [plan for _, plan in covered])
            keys = {run.key for run, _ in covered} - busy
            erased += erasure.delete_events(self.database, connection, (), keys, self.now)
            if not busy:
                position = position._replace(after_run=page[-1].key) if page else ErasePosition(ErasePhase.LEDGER)
            operations.advance(connection, self.operation.id, position.to_json(), erased)
        return not busy

    def ledger(self) -> bool:
        with self.database.write() as connection:
            if not operations.claim(connection, self.operation):
                return False
            links, gone = self.target.ledger_links(connection), []
            if self.target.dataset:
                ledger_removal.erase_dataset(self.database, connection, self.target.dataset)
                gone.append(self.target.dataset)
            else:
                self._erase_processes(connection)
                for job in self.target.ledger_jobs(connection, MAX_JOBS):
                    gone += ledger_removal.erase_job(self.database, connection, job)
            catalog.erase(connection, gone, self.now)
            operations.advance(connection, self.operation.id, ErasePosition(ErasePhase.DELIVERY).to_json(), links)
        return True

    def _erase_runs(
        self, connection: Connection, runs: list[RememberedRun], plans: list[Withdrawal]
    ) -> tuple[int, set[bytes]]:
        """How many links went, and the runs that delivery has just now."""
        links, busy = 0, set()
        for run, plan in zip(runs, plans, strict=True):
            if not remembered.hold(connection, run):
                busy.add(run.key)
                continue
            links += len(plan.links)
            if self.target.dataset:
                self._take_dataset_out(connection, run, plan)
            else:
                erasure.delete_run(connection, run.key)
                if run.destination in self.configured:
                    withdrawal.queue_deletions(connection, run, plan, self.operation.id, self.now)
        if self.target.dataset:
            # The ledger does not know that a failed run used the dataset, but it has that run's error.
            jobs = {LedgerJob(run.destination, run.job_namespace, run.job_name) for run in runs}
            ledger_removal.forget_prose(self.database, connection, jobs)
        return links, busy

    def _take_dataset_out(self, connection: Connection, run: RememberedRun, plan: Withdrawal) -> None:
        memory = after_erasure(plan.memory, ids.new_request_id)
        if run.destination in self.configured:
            withdrawal.apply(connection, run, plan._replace(memory=memory), self.operation.id, self.now)
            erasure.forget_events(connection, run.key, self.operation.id, self.now)
        else:
            erasure.delete_run(connection, run.key)
        for known in processes.find(connection, run.destination, [run.process_id]).values():
            plain = replace(known.process, attributes=without_prose(known.process.attributes))
            if plain != known.process:
                changed = known._replace(process=plain, version=known.version + 1, written_at=None)
                processes.save(self.database, connection, run.destination, [changed], self.now)

    def _erase_processes(self, connection: Connection) -> None:
        """Only now, when no run of the job is left that could write them again."""
        for destination, process_id in erasure.delete_processes(connection, self.target.runs):
            if destination in self.configured:
                deletions.add(
                    connection, self.operation.id, destination, None, {f"processes/{process_id}": 0}, self.now
                )
