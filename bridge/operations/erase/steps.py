"""The phases of an erasure, and the steps of the two that delete: first from the runs, then from the ledger.

A run's events go together: were its FAIL deleted and its START replayed, it would draw links that never were.
An event that came after the preview stays, with what it drew, as if it had come after the erasure.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import accumulate
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection

from bridge.operations.erase import remains
from bridge.operations.erase.targets import ROWS_PER_STEP, RUNS_PART, FoundRun, Target
from bridge.plan.processes import ProcessRecord, without_prose
from bridge.plan.removal import Erased, Permit
from bridge.store import erasures, knowledge, operations
from bridge.store import previews as stored_previews
from bridge.store.catalog import entries as catalog
from bridge.store.counts import losses
from bridge.store.database import Database
from bridge.store.erasures import Erasure
from bridge.store.ledger import facts as ledger_facts
from bridge.store.ledger import removal as ledger_removal
from bridge.store.ledger.keys import job_id
from bridge.store.ledger.removal import DrawnLink, LedgerJob
from bridge.store.operations import OperationRecord
from bridge.store.queue import deletions, erasure, permits, processes, remembered
from bridge.store.queue.arrivals import run_key
from bridge.store.queue.remembered import RememberedRun, RunScope
from bridge.translate import ids
from bridge.translate.details import PROSE
from bridge.translate.fold import FoldedRun
from bridge.translate.lineage import Link

# Producers wait while a step writes, so it takes only so many jobs out of the ledger.
JOBS_PER_STEP = 50


class ErasePhase(StrEnum):
    RUNS = "runs"
    LEDGER = "ledger"
    # It looks for the places where the name stays.
    SEARCH = "search"
    # It takes the deleted rows out of the database's file, and then out of the write-ahead log.
    VACUUM = "vacuum"
    LOG = "log"
    # Nothing more to plan: it waits for what it has queued.
    DELIVERY = "delivery"


class ErasePosition(NamedTuple):
    """How far an erasure has come. This is stored data, in which an empty list stands for the last phase."""

    phase: ErasePhase = ErasePhase.DELIVERY
    # In hex: where the phase goes on. Each phase gives it its own meaning.
    cursor_text: str = ""

    @property
    def cursor(self) -> bytes:
        return bytes.fromhex(self.cursor_text)


class RunErasure(NamedTuple):
    run: RememberedRun
    plan: Erased
    # What draws the links that it keeps.
    folded: FoldedRun | None
    has_later_events: bool


@dataclass(frozen=True)
class EraseSteps:
    """Each step says whether another could follow at once."""

    database: Database
    operation: OperationRecord
    position: ErasePosition
    target: Target
    # The bridge has no way to a destination that is no longer configured. Google forgets what is there.
    configured: Collection[str]
    now: float

    def runs(self) -> bool:
        """Erases the runs and events on the next page of the preview's list."""
        with self.database.read() as connection:
            preview_id = self.operation.preview_id or ""
            page = stored_previews.next_page(connection, preview_id, RUNS_PART, self.position.cursor)
        if page is None:
            return self._erase([], ErasePosition(ErasePhase.LEDGER))
        key, content = page
        return self._erase(msgspec.convert(content, list[FoundRun]), ErasePosition(ErasePhase.RUNS, key.hex()))

    def ledger(self) -> bool:
        """Takes the dataset or the job from the ledger's next jobs, but for what a run has drawn since the preview."""
        after = int.from_bytes(self.position.cursor, signed=True) if self.position.cursor else None
        with self.database.read() as connection:
            candidates = self.target.ledger_jobs(connection, JOBS_PER_STEP, after)
            jobs, drawn = _within_one_step(candidates, self.target.drawn_links(connection, candidates))
            is_last = jobs == candidates and len(jobs) < JOBS_PER_STEP
            unused = self._unused_processes(connection) if is_last and not self.target.dataset else []
        staying = [job for job in jobs if self._has_later_run(job)]
        undrawn = self._undrawn([one for one in drawn if _job_of(one) in staying])
        going = [job for job in jobs if job not in staying]
        going_links = [one for one in drawn if _job_of(one) in going]
        following = ErasePosition(ErasePhase.SEARCH)
        if not is_last:
            following = ErasePosition(ErasePhase.LEDGER, job_id(*jobs[-1]).to_bytes(8, signed=True).hex())
        with self.database.write() as connection:
            if not operations.claim(connection, self.operation):
                return False
            if self.target.drawn_links(connection, going) != going_links:
                return False
            self._redraw_columns(connection, staying)
            if self.target.dataset and not self._clean_processes(connection, going):
                return False
            gone = self._erase_from_ledger(connection, going, undrawn)
            if not self.target.dataset:
                ledger_removal.forget_prose(self.database, connection, staying)
                losses.forget_job(connection, self.target.subject.namespace, self.target.subject.job or "")
            for job in unused:
                self._delete_process(connection, job)
            catalog.erase(connection, gone, self.now)
            knowledge.erase(connection, gone)
            stored_previews.forget_names(connection)
            remains.add(connection, self.operation, [remains.in_later_events(self.target.subject)] if staying else [])
            erased = max(0, len(drawn) - self.target.count_ledger_links(connection, jobs))
            operations.advance(connection, self.operation.id, list(following), erased)
        return True

    def _redraw_columns(self, connection: Connection, jobs: list[LedgerJob]) -> None:
        """Has a run that came after the preview write the column links that it had left to an erased run."""
        reachable = (RunScope(*job) for job in jobs if job.destination in self.configured)
        if keys := {key for job in reachable if (key := permits.run_to_redraw(connection, job, self.operation.id))}:
            permits.add(connection, dict.fromkeys(keys, Permit(self.operation.id)), self.now)

    def _erase_from_ledger(
        self, connection: Connection, going: list[LedgerJob], undrawn: dict[LedgerJob, list[Link]]
    ) -> list[str]:
        """Returns the datasets that are gone from it."""
        gone = []
        for job, links in undrawn.items():
            gone += ledger_removal.withdraw(self.database, connection, job, links)
        if not (dataset := self.target.dataset):
            return gone + [fqn for job in going for fqn in ledger_removal.erase_job(self.database, connection, job)]
        ledger_removal.erase_uses(self.database, connection, dataset, going)
        if not self.target.ledger_jobs(connection, 1):
            ledger_removal.erase_dataset(self.database, connection, dataset)
            gone.append(dataset)
        return gone

    def _covers(self, run: RememberedRun) -> bool:
        return self.target.covers_run(run, self.target.removal_from(run))

    def _has_later_run(self, job: LedgerJob) -> bool:
        return any(run.packed_memory and self._covers(run) for run in remembered.each(self.database, RunScope(*job)))

    def _undrawn(self, drawn: list[DrawnLink]) -> dict[LedgerJob, list[Link]]:
        by_job: defaultdict[LedgerJob, list[Link]] = defaultdict(list)
        for one in drawn:
            by_job[_job_of(one)].append(one.link)
        known = {job: remembered.drawn_links(self.database, job) for job in by_job}
        return {job: [link for link in links if link.identity not in known[job]] for job, links in by_job.items()}

    def _erase(self, found: list[FoundRun], following: ErasePosition) -> bool:
        """The position stays while delivery has one of the runs. Erasing the others again then changes nothing."""
        with self.database.read() as connection:
            stored = erasure.runs_of_events(connection, [number for run in found for number in run.event_ids])
            found = _with_other_parts(connection, _with_moves(found, stored), self.configured)
            by_key = {run.key: run for run in found if run.key}
            runs = remembered.by_keys(connection, by_key)
            later = {run.key for run in runs if _has_later_events(connection, by_key[run.key])}
        if len(stored) > ROWS_PER_STEP:
            return self._delete_oldest_events(runs, sorted(stored)[:ROWS_PER_STEP])
        planned = [self._planned(run, by_key[run.key], has_later_events=run.key in later) for run in runs]
        with self.database.write() as connection:
            if not operations.claim(connection, self.operation):
                return False
            erased = 0
            busy = set()
            for one in planned:
                is_locked = remembered.lock_if_unchanged(connection, one.run)
                if is_locked and _has_later_events(connection, by_key[one.run.key]) == one.has_later_events:
                    erased += len(one.plan.links)
                    self._erase_run(connection, one)
                else:
                    busy.add(one.run.key)
            is_through = not busy
            event_ids = [number for run in found if run.key not in busy for number in run.event_ids]
            if self.target.dataset:
                jobs = {LedgerJob(run.destination, run.job_namespace, run.job_name) for run in runs}
                is_through &= self._clean_processes(connection, jobs)
                # The ledger does not know that a failed run used the dataset, but it has that run's error.
                ledger_removal.forget_prose(self.database, connection, jobs)
            else:
                ledger_facts.forget_jobs(connection, erasure.jobs_told_only_by(connection, event_ids))
            self._record_for_spools(connection, runs, event_ids)
            erased += erasure.delete_events(self.database, connection, event_ids, self.now)
            unreachable = sorted({run.destination for run in runs if run.packed_memory}.difference(self.configured))
            remains.add(connection, self.operation, map(remains.in_destination, unreachable))
            position = following if is_through else self.position
            operations.advance(connection, self.operation.id, list(position), erased)
        return is_through

    def _delete_oldest_events(self, runs: list[RememberedRun], event_ids: list[int]) -> bool:
        """Begins on a run that has too many events for one step, as a stream has. Its ending goes last."""
        with self.database.write() as connection:
            if not operations.claim(connection, self.operation):
                return False
            if not all(remembered.lock_if_unchanged(connection, run) for run in runs):
                return False
            erased = erasure.delete_events(self.database, connection, event_ids, self.now)
            operations.advance(connection, self.operation.id, list(self.position), erased)
        return True

    def _planned(self, run: RememberedRun, found: FoundRun, *, has_later_events: bool) -> RunErasure:
        # What a run has drawn since the preview goes too, unless it may have come from a later event.
        plan = self.target.removal_from(run, set(found.link_hashes) if has_later_events else None)
        folded = self.target.fold_after(run, plan)
        before = plan.memory
        # What a moved run has left behind never had a fold, and is all stale.
        is_lost = not folded and not before.has_moved and bool(before.lineage_events or self.target.dataset)
        inputs = before.lost_inputs.union(self.target.other_inputs(run, plan) if is_lost else ())
        memory = replace(
            before, has_lost_events=before.has_lost_events or is_lost, lost_inputs=inputs - {self.target.dataset}
        )
        return RunErasure(run, plan._replace(memory=memory), folded, has_later_events)

    def _erase_run(self, connection: Connection, erasing: RunErasure) -> None:
        run, plan, folded, has_later_events = erasing
        is_reachable = run.destination in self.configured
        if any(link.target_field for link in plan.links):
            # The job's later runs were counting on these.
            processes.mark_columns(connection, run.destination, {run.process_id: None})
        if has_later_events or (self.target.dataset and is_reachable):
            remembered.amend(connection, run, plan.memory, self.operation.id, self.now)
            deletions.add(connection, self.operation.id, run.destination, run.key, plan.deletions, self.now)
            erasure.replace_fold(connection, run.key, folded, self.operation.id, self.now)
        else:
            erasure.delete_run(connection, run.key)
            if is_reachable:
                # The process would take it along, but that stays if the job runs again.
                renewals = {write.renewal: 0 for write in run.memory().lineage_events if write.renewal}
                names = plan.deletions | renewals | ({run.name: 0} if plan.memory.run else {})
                deletions.add(connection, self.operation.id, run.destination, run.key, names, self.now)

    def _record_for_spools(self, connection: Connection, runs: list[RememberedRun], event_ids: list[int]) -> None:
        """Records the erased runs too, since a spool may have one's last event, which names the dataset nowhere."""
        erased_at = self.operation.created_at
        names = {(run.job_namespace, run.job_name, run.run_id) for run in runs}
        names = names | erasure.run_names(connection, event_ids) if self.target.dataset else set()
        of_runs = (Erasure(erasures.run_key(*name), erased_at) for name in names)
        erasures.record(self.database, connection, [self.target.erasure(erased_at), *of_runs])

    def _clean_processes(self, connection: Connection, jobs: Collection[LedgerJob]) -> bool:
        """Takes the SQL and description out of these jobs' processes. Says whether none has to be tried again.

        A job that was once routed elsewhere has a process there too. That loses its words if they hold the name.
        """
        by_id = {ids.process_id(job.namespace, job.name): job for job in jobs}
        is_through = True
        for destination in erasure.process_destinations(connection) if jobs else ():
            for known in processes.find(connection, destination, by_id).values():
                job = by_id[known.id]._replace(destination=destination)
                prose = [known.process.attributes[name] for name in PROSE if name in known.process.attributes]
                if prose and (job in jobs or any(map(self.target.has_word, prose))):
                    is_through &= self._clean_process(connection, job, known)
        return is_through

    def _clean_process(self, connection: Connection, job: LedgerJob, known: ProcessRecord) -> bool:
        if not erasure.has_runs(connection, job):
            self._delete_process(connection, job)
            return True
        is_reachable = job.destination in self.configured
        if is_reachable and not erasure.wake_a_run(connection, job, self.operation.id, self.now):
            return False
        processes.save(self.database, connection, job.destination, [without_prose(known)], self.now)
        return True

    def _unused_processes(self, connection: Connection) -> list[LedgerJob]:
        """Returns where the erased job has a process that no later run has written to."""
        return [
            job
            for job in erasure.processes_of(connection, self.target.runs)
            if not any(run.packed_memory for run in remembered.each(self.database, RunScope(*job)))
        ]

    def _delete_process(self, connection: Connection, job: LedgerJob) -> None:
        erasure.delete_process(connection, job)
        if job.destination in self.configured:
            name = f"processes/{ids.process_id(job.namespace, job.name)}"
            deletions.add(connection, self.operation.id, job.destination, None, {name: 0}, self.now)


def _job_of(drawn: DrawnLink) -> LedgerJob:
    return LedgerJob(drawn.destination, drawn.job_namespace, drawn.job_name)


def _within_one_step(jobs: list[LedgerJob], drawn: list[DrawnLink]) -> tuple[list[LedgerJob], list[DrawnLink]]:
    """Returns the first jobs, up to the one whose links fill a step, with their links."""
    counts = Counter(map(_job_of, drawn))
    links_before = accumulate((counts[job] for job in jobs), initial=0)
    first = [job for job, before in zip(jobs, links_before, strict=False) if before < ROWS_PER_STEP]
    return first, [one for one in drawn if _job_of(one) in first]


def _with_other_parts(connection: Connection, found: list[FoundRun], configured: Collection[str]) -> list[FoundRun]:
    """Adds the same runs' records in other destinations.

    The record that a moved run leaves behind has no fold and no events, so only its twin shows what it names.
    A part that has events is not added: the preview has listed it, or its events have led to it.
    """
    by_key = {run.key: run for run in found if run.key}
    destinations = {*configured, *erasure.process_destinations(connection)}
    twins = {
        run_key(destination, run.job_namespace, run.job_name, run.run_id): by_key[run.key]
        for run in remembered.by_keys(connection, by_key)
        for destination in destinations
    }
    others = remembered.by_keys(connection, twins.keys() - by_key.keys())
    return found + [FoundRun(run.key.hex(), [], twins[run.key].link_hashes) for run in others if not run.has_events]


def _with_moves(found: list[FoundRun], now_in: Mapping[int, bytes | None]) -> list[FoundRun]:
    """Adds the new place of each run that a route has moved since it was listed. Its events lead there."""
    by_key = {run.key: run._replace(event_ids=[]) for run in found}
    for run in found:
        for number in run.event_ids:
            if number in now_in:
                key = now_in[number] or b""
                by_key.setdefault(key, FoundRun(key.hex(), [], run.link_hashes)).event_ids.append(number)
    return list(by_key.values())


def _has_later_events(connection: Connection, found: FoundRun) -> bool:
    return bool(found.key and erasure.events_of_run(connection, found.key).keys() - set(found.event_ids))
