"""One step of an erasure, for each phase. Each says whether another could follow at once.

A run's events go together: were its FAIL deleted and its START replayed, it would draw links that never were.
An event that came after the preview stays, with what it drew, as if it had come after the erasure.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from bridge.operations.erase.matches import RUNS_PART, FoundRun
from bridge.operations.erase.position import ErasePhase, ErasePosition
from bridge.operations.erase.targets import Target
from bridge.operations.retract import ledger_links, withdrawal
from bridge.plan.amendments import Withdrawal, after_erasure, without_prose
from bridge.store import knowledge, operations
from bridge.store import previews as stored_previews
from bridge.store.catalog import entries as catalog
from bridge.store.database import Database
from bridge.store.ledger import facts as ledger_facts
from bridge.store.ledger import removal as ledger_removal
from bridge.store.ledger.removal import DrawnLink, LedgerJob
from bridge.store.operations import OperationRecord
from bridge.store.queue import deletions, erasure, processes, remembered
from bridge.store.queue.remembered import RememberedRun, RunScope
from bridge.translate import ids
from bridge.translate.lineage import Link

# One name, in so many namespaces and destinations.
MAX_JOBS = 10_000


@dataclass(frozen=True)
class EraseSteps:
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
            before, gone = self.target.count_ledger_links(connection), []
            for job, links in undrawn.items():
                gone += ledger_removal.withdraw(self.database, connection, job, links)
            if not self.target.dataset:
                gone += self._erase_jobs(connection, jobs, staying)
            elif not staying:
                ledger_removal.erase_dataset(self.database, connection, self.target.dataset)
                gone.append(self.target.dataset)
            catalog.erase(connection, gone, self.now)
            knowledge.erase(connection, gone)
            erased = before - self.target.count_ledger_links(connection)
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
