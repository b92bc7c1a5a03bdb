"""Erase: it goes through the runs and events that its preview listed, and then the ledger.

A run's events go together: were its FAIL deleted and its START replayed, it would draw links that never were.
An event that came after the preview stays, with what it drew, as if it had come after the erasure.

It never waits for Google. What is to be deleted there is queued, by ids that hold no name.
"""

import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple, Self

from pydantic import Field
from sqlalchemy import Connection

from bridge.operations import previews
from bridge.operations.erase.targets import Subject, Target
from bridge.operations.previews import Confirmable, Listing, OperationPlan, PreviewAnswer
from bridge.operations.requests import PREVIEW_SECONDS, configured, dataset_named
from bridge.operations.retract import ledger_links, withdrawal
from bridge.plan.amendments import Withdrawal, after_erasure, without_prose
from bridge.settings import Settings
from bridge.store import facts, operations
from bridge.store import previews as stored_previews
from bridge.store.catalog import entries as catalog
from bridge.store.database import Database
from bridge.store.ledger import facts as ledger_facts
from bridge.store.ledger import removal as ledger_removal
from bridge.store.ledger.removal import DrawnLink, LedgerJob
from bridge.store.operations import Action, OperationRecord
from bridge.store.queue import deletions, erasure, processes, remembered
from bridge.store.queue.browse import Cursor
from bridge.store.queue.remembered import RememberedRun, RunScope
from bridge.translate import ids
from bridge.translate.lineage import Link

# One name, in so many namespaces and destinations.
MAX_JOBS = 10_000
RUNS_PART = "runs"


class EraseRequest(Confirmable, Subject):
    pass


class EraseAnswer(PreviewAnswer):
    matched: int = Field(description="The sum of events, links and ledger_links; 1 if only its name is known")
    dataset: str | None = Field(description="The fully qualified name that was understood")
    events: int
    runs: int
    links: int
    ledger_links: int


class ErasePhase(StrEnum):
    # Only for an erasure that has no list, and goes by the time at which it was asked for.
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


class FoundRun(NamedTuple):
    # None for an event that has no run.
    key: bytes | None
    event_ids: list[int]
    link_marks: list[str]

    @classmethod
    def from_json(cls, stored: list[Any]) -> Self:
        return cls(bytes.fromhex(stored[0]) or None, stored[1], stored[2])

    def to_json(self) -> list[Any]:
        return [(self.key or b"").hex(), self.event_ids, self.link_marks]


@dataclass
class _Found:
    runs: list[FoundRun] = field(default_factory=list)
    event_ids: set[int] = field(default_factory=set)
    remembered_runs: int = 0
    links: int = 0
    ledger_links: int = 0
    is_in_ledger: bool = False
    is_complete: bool = False

    def add(self, run: FoundRun) -> None:
        self.runs.append(run)
        self.event_ids.update(run.event_ids)
        self.links += len(run.link_marks)

    @property
    def matched(self) -> int:
        # A dataset or a job with neither events nor links is still something to erase.
        return len(self.event_ids) + self.links + self.ledger_links or int(self.is_in_ledger or bool(self.runs))


def preview(database: Database, settings: Settings, wanted: Subject, now: float) -> EraseAnswer:
    dataset = dataset_named(database, settings, wanted.dataset)
    found, listing = _find(database, Target(wanted.model_copy(update={"dataset": dataset}), settings.rules)), Listing()
    for first in range(0, len(found.runs), remembered.PAGE):
        listing.add(RUNS_PART, [run.to_json() for run in found.runs[first : first + remembered.PAGE]])
    shown = {
        "matched": found.matched,
        "events": len(found.event_ids),
        "runs": found.remembered_runs,
        "links": found.links,
        "ledger_links": found.ledger_links,
        "complete": found.is_complete,
    }
    preview_id = previews.save(database, Action.ERASE, wanted, dataset, {"answer": shown}, listing, now)
    return EraseAnswer.model_validate(
        shown | {"dataset": dataset, "dry_run": True, "operation": None, "preview": preview_id}
    )


def start(database: Database, settings: Settings, wanted: Subject, actor: str, now: float) -> EraseAnswer:
    sent = previews.sent_with(wanted)
    preview_id = sent or preview(database, settings, wanted, now).preview or ""
    stored = previews.find(database, Action.ERASE, wanted, preview_id)
    shown = stored.shown["answer"]

    def plan(phase: ErasePhase = ErasePhase.RUNS) -> OperationPlan:
        subject = previews.subject_of(stored, wanted, dataset_named(database, settings, wanted.dataset))
        covered = shown["events"] + shown["links"] + shown["ledger_links"]
        return OperationPlan(subject, shown["matched"], covered, ErasePosition(phase).to_json())

    if sent or shown["complete"]:
        operation = previews.confirm(database, Action.ERASE, stored, plan, actor, now)
    else:
        operation = previews.start_unlisted(database, Action.ERASE, plan(ErasePhase.EVENTS), actor, now)
    return EraseAnswer(**shown, dataset=operation.subject.get("dataset"), dry_run=False, operation=operation)


def step(database: Database, settings: Settings, operation: OperationRecord, now: float) -> bool:
    position = ErasePosition.from_json(operation.position)
    if position.phase is ErasePhase.DELIVERY:
        operations.finish_once_delivered(database, operation.id, now)
        return False
    target = Target(Subject.model_validate(operation.subject), settings.rules, operation.created_at)
    steps = _Steps(database, operation, target, configured(settings), now)
    if position.phase is ErasePhase.LEDGER:
        return steps.ledger()
    if operation.preview_id:
        return steps.listed(operation.preview_id, position)
    return steps.events(position) if position.phase is ErasePhase.EVENTS else steps.runs(position)


def _find(database: Database, target: Target) -> _Found:
    deadline, found = time.monotonic() + PREVIEW_SECONDS, _Found()
    with database.read() as connection:
        found.ledger_links = target.ledger_links(connection)
        found.is_in_ledger = bool(target.ledger_jobs(connection, 1))
    for run in remembered.each(database, target.runs):
        if time.monotonic() > deadline:
            return found
        if target.covers_run(run, plan := target.withdrawal_from(run)):
            found.remembered_runs += 1
            with database.read() as connection:
                event_ids = list(erasure.events_of_run(connection, run.key))
            found.add(FoundRun(run.key, event_ids, [ids.link_mark(link) for link in plan.links]))
    after, keys = None, {run.key for run in found.runs}
    while not found.is_complete and time.monotonic() < deadline:
        with database.read() as connection:
            rows, after = target.next_events(connection, after)
            for event in target.among([row for row in rows if row["id"] not in found.event_ids]):
                if event.run_key is None:
                    found.add(FoundRun(None, [event.id], []))
                elif event.run_key not in keys:
                    keys.add(event.run_key)
                    found.add(FoundRun(event.run_key, list(erasure.events_of_run(connection, event.run_key)), []))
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

    def listed(self, preview_id: str, position: ErasePosition) -> bool:
        with self.database.read() as connection:
            page = stored_previews.next_page(connection, preview_id, RUNS_PART, position.after_run)
        if page is None:
            return self._erase([], position, ErasePosition(ErasePhase.LEDGER))
        return self._erase(list(map(FoundRun.from_json, page[1])), position, position._replace(after_run=page[0]))

    def events(self, position: ErasePosition) -> bool:
        with self.database.read() as connection:
            rows, after = self.target.next_events(connection, position.after_event)
            events = self.target.among(rows)
            found = self._as_asked(connection, {event.run_key for event in events if event.run_key})
        found += [FoundRun(None, [event.id], []) for event in events if event.run_key is None]
        following = ErasePosition(after_event=after) if after else ErasePosition(ErasePhase.RUNS)
        return self._erase(found, position, following)

    def runs(self, position: ErasePosition) -> bool:
        """Runs outlive their events."""
        with self.database.read() as connection:
            page = remembered.page(connection, self.target.runs, position.after_run)
            found = self._as_asked(connection, [run.key for run in page if self._covers(run)])
        following = position._replace(after_run=page[-1].key) if page else ErasePosition(ErasePhase.LEDGER)
        return self._erase(found, position, following)

    def ledger(self) -> bool:
        """Takes all of the dataset or the job, unless a run that was not erased has drawn it since."""
        with self.database.read() as connection:
            drawn = self.target.drawn_links(connection)
            jobs = self.target.ledger_jobs(connection, MAX_JOBS)
        staying = [job for job in jobs if self._has_later_run(job)]
        undrawn = self._undrawn(drawn) if staying else {}
        with self.database.write() as connection:
            if not operations.claim(connection, self.operation):
                return False
            if not staying and self.target.drawn_links(connection) != drawn:
                return False
            before, gone = self.target.ledger_links(connection), []
            for job, links in undrawn.items():
                gone += ledger_removal.withdraw(self.database, connection, job, links)
            if not self.target.dataset:
                gone += self._erase_jobs(connection, jobs, staying)
            elif not staying:
                ledger_removal.erase_dataset(self.database, connection, self.target.dataset)
                gone.append(self.target.dataset)
            catalog.erase(connection, gone, self.now)
            facts.erase(connection, gone)
            erased = before - self.target.ledger_links(connection)
            operations.advance(connection, self.operation.id, ErasePosition(ErasePhase.DELIVERY).to_json(), erased)
        return True

    def _covers(self, run: RememberedRun) -> bool:
        return self.target.covers_run(run, self.target.withdrawal_from(run))

    def _has_later_run(self, job: LedgerJob) -> bool:
        return any(run.packed_memory and self._covers(run) for run in remembered.each(self.database, RunScope(*job)))

    def _undrawn(self, drawn: list[DrawnLink]) -> dict[LedgerJob, list[Link]]:
        by_job: defaultdict[LedgerJob, list[Link]] = defaultdict(list)
        for one in drawn:
            by_job[ledger_links.job_of(one)].append(one.link)
        known = {job: ledger_links.links_of(self.database, job).drawn for job in by_job}
        return {job: [link for link in links if link.identity not in known[job]] for job, links in by_job.items()}

    def _as_asked(self, connection: Connection, keys: Collection[bytes]) -> list[FoundRun]:
        """What a preview would have listed of these runs when the operator asked, as far as times can tell."""
        asked_at, found = self.operation.created_at + 0.001, []
        memories = {run.key: run.memory() for run in remembered.by_keys(connection, keys)}
        for key in keys:
            received = erasure.events_of_run(connection, key)
            earlier = [number for number, at in received.items() if at < asked_at]
            writes = memories[key].lineage_events if key in memories else []
            marks = [ids.link_mark(link) for write in writes if write.planned_at < asked_at for link in write.links]
            if earlier or marks or not received:
                found.append(FoundRun(key, earlier, marks))
        return found

    def _erase(self, found: list[FoundRun], position: ErasePosition, following: ErasePosition) -> bool:
        """The position stays while delivery has one of the runs. Erasing the others again then changes nothing."""
        with self.database.read() as connection:
            found = _with_moves(connection, found)
            by_key = {run.key: run for run in found if run.key}
            runs = remembered.by_keys(connection, by_key)
            later = {run.key for run in runs if _has_later_events(connection, by_key[run.key])}
        # What a run has drawn since the preview goes too, unless it may have come from a later event.
        plans = [
            self.target.withdrawal_from(run, set(by_key[run.key].link_marks) if run.key in later else None)
            for run in runs
        ]
        with self.database.write() as connection:
            if not operations.claim(connection, self.operation):
                return False
            erased, busy = 0, set()
            for run, plan in zip(runs, plans, strict=True):
                is_held = remembered.hold(connection, run)
                if not is_held or _has_later_events(connection, by_key[run.key]) != (run.key in later):
                    busy.add(run.key)
                    continue
                erased += len(plan.links)
                self._erase_run(connection, run, plan, has_later_events=run.key in later)
            if self.target.dataset:
                # The ledger does not know that a failed run used the dataset, but it has that run's error.
                jobs = {LedgerJob(run.destination, run.job_namespace, run.job_name) for run in runs}
                ledger_removal.forget_prose(self.database, connection, jobs)
            event_ids = [number for run in found if run.key not in busy for number in run.event_ids]
            if not self.target.dataset:
                ledger_facts.forget_jobs(connection, erasure.jobs_told_only_by(connection, event_ids))
            erased += erasure.delete_events(self.database, connection, event_ids, self.now)
            operations.advance(connection, self.operation.id, (position if busy else following).to_json(), erased)
        return not busy

    def _erase_run(self, connection: Connection, run: RememberedRun, plan: Withdrawal, has_later_events: bool) -> None:
        is_reachable = run.destination in self.configured
        if has_later_events or (self.target.dataset and is_reachable):
            plain = plan._replace(memory=after_erasure(plan.memory, ids.new_request_id))
            withdrawal.apply(connection, run, plain, self.operation.id, self.now)
            erasure.forget_events(connection, run.key, self.operation.id, self.now)
        else:
            erasure.delete_run(connection, run.key)
            if is_reachable:
                withdrawal.queue_deletions(connection, run, plan, self.operation.id, self.now)
                # The process would take it along, but that stays if the job runs again.
                names = {run.name: 0} if plan.memory.run else {}
                deletions.add(connection, self.operation.id, run.destination, run.key, names, self.now)
        if self.target.dataset:
            self._take_prose_out_of_process(connection, run)

    def _take_prose_out_of_process(self, connection: Connection, run: RememberedRun) -> None:
        for known in processes.find(connection, run.destination, [run.process_id]).values():
            plain = replace(known.process, attributes=without_prose(known.process.attributes))
            if plain != known.process:
                changed = known._replace(process=plain, version=known.version + 1, written_at=None)
                processes.save(self.database, connection, run.destination, [changed], self.now)

    def _erase_jobs(self, connection: Connection, jobs: list[LedgerJob], staying: list[LedgerJob]) -> list[str]:
        """With their processes, now that no erased run could write those again. Gives the datasets that went too."""
        later_runs = remembered.page(connection, self.target.runs, b"", MAX_JOBS)
        spared = {(run.destination, run.process_id) for run in later_runs if run.packed_memory}
        for destination, process_id in erasure.delete_processes(connection, self.target.runs, spared):
            if destination in self.configured:
                deletions.add(
                    connection, self.operation.id, destination, None, {f"processes/{process_id}": 0}, self.now
                )
        ledger_removal.forget_prose(self.database, connection, staying)
        going = (job for job in jobs if job not in staying)
        return [fqn for job in going for fqn in ledger_removal.erase_job(self.database, connection, job)]


def _with_moves(connection: Connection, found: list[FoundRun]) -> list[FoundRun]:
    """A route may have moved a run since it was listed. Its events lead to the new place, and both are erased."""
    now_in = erasure.runs_of_events(connection, [number for run in found for number in run.event_ids])
    by_key = {run.key: FoundRun(run.key, [], list(run.link_marks)) for run in found}
    for run in found:
        for number in run.event_ids:
            key = now_in.get(number, run.key)
            by_key.setdefault(key, FoundRun(key, [], list(run.link_marks))).event_ids.append(number)
    return list(by_key.values())


def _has_later_events(connection: Connection, found: FoundRun) -> bool:
    return bool(found.key and erasure.events_of_run(connection, found.key).keys() - set(found.event_ids))
