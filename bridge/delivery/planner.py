"""Turns due runs into attempts, and stores their plans before anything is sent.

Whatever made a run due, it is planned in the same way: its events are folded, `desired` says what it should draw, and
the difference from its memory is added. With a permit, the difference is also removed. Only a renewal is apart.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import structlog

from bridge.dataplex.retry import is_exhausted
from bridge.delivery.routing import runs_to_plan
from bridge.delivery.translating import desire_and_learn, fold_in, in_learning_order, notes_on_fold
from bridge.errors import BridgeError, where_raised
from bridge.events.event import Payload
from bridge.plan import removal
from bridge.plan.desired import UNKNOWN, Desired, LinkTiming, diff
from bridge.plan.memory import Progress, RunMemory
from bridge.plan.passthrough import plan_messages
from bridge.plan.processes import (
    ProcessRecord,
    attributes_without_prose,
    described,
    renewed,
    scrubbed_again,
    without_prose,
)
from bridge.plan.removal import Removal
from bridge.plan.renewal import lapsing, with_renewal
from bridge.plan.writes import DAY, after_replay, notes_on, plan_writes
from bridge.settings import Mode, Settings
from bridge.store.database import Database, StoreUnavailable
from bridge.store.knowledge import KnownDatasets
from bridge.store.ledger.batches import SettledRun
from bridge.store.ledger.life import RunOfJob, lasting_links
from bridge.store.packing import pack, pack_record
from bridge.store.queue import processes, run_parts
from bridge.store.queue.history import History
from bridge.store.queue.remembered import fold_of, memory_of
from bridge.store.queue.runs import DueRun, RunQueue, Settlement, StoredPlan
from bridge.store.readings import StoredReadings
from bridge.store.schema import LIVE_LANE, RENEWAL_LANE, EventState
from bridge.translate import ids
from bridge.translate.details import describe_process
from bridge.translate.filters import LEFT_TO_GOOGLE, SkipReason, run_skip_reason, without_dropped_datasets
from bridge.translate.fold import FoldedRun
from bridge.translate.ids import new_request_id
from bridge.translate.lineage import Lineage, RunState
from bridge.translate.sql.cache import Read, SlowSql, read_in_worker, reading_sql

log = structlog.get_logger(__name__)

NOT_WRITTEN_ELSEWHERE = "The run has moved, and its new destination has not accepted it, so it keeps its links here."


@dataclass(slots=True)
class RunAttempt:
    """One try at one run."""

    run: DueRun
    history: History = field(default_factory=History)
    # None when there is nothing to send or to remove.
    memory: RunMemory | None = None
    # In translate mode.
    lineage: Lineage | None = None
    process: ProcessRecord | None = None
    # What goes once the writes are made.
    removals: list[Removal] = field(default_factory=list)
    # The ids of the lineage events that earlier plans made.
    carried: frozenset[str] = frozenset()
    # In passthrough mode, by digest.
    bodies: dict[str, Payload] = field(default_factory=dict)
    # When to look at the run again although no event has come, and in which lane.
    wake_at: float | None = None
    wake_lane: int = LIVE_LANE
    # Set if nothing can be done yet.
    put_off_until: float | None = None
    settled_run: SettledRun | None = None
    # Events that are settled whatever the API says. The others are settled by how the attempt ends.
    skipped: dict[int, Settlement] = field(default_factory=dict)
    failure: Settlement | None = None
    # Its SQL is slow to read, so nothing is planned. The run is still taken.
    is_slow: bool = False
    # For a run that a worker process has planned: `lineage` and `settled_run`, which only the worker unpacks.
    packed_lineage: bytes | None = None

    @property
    def process_id(self) -> str:
        return ids.process_id(self.run.job_namespace, self.run.job_name)

    @property
    def run_name(self) -> str:
        return ids.run_name(self.run.job_namespace, self.run.job_name, self.run.run_id)

    def skip(self, reasons: Mapping[int, SkipReason]) -> None:
        self.skipped |= {id_: Settlement(EventState.SKIPPED, why.code, why.text) for id_, why in reasons.items()}


def plan_attempts(
    queue: RunQueue, due: Sequence[DueRun], settings: Settings, now: float, read: Read = read_in_worker
) -> list[RunAttempt]:
    """`read` is for SQL that has no stored reading."""
    readings = StoredReadings(queue.database, now)
    with reading_sql(readings, read):
        staying, slow = runs_to_plan(queue, due, settings, now)
        attempts = [RunAttempt(run) for run in staying]
        known = processes.load(queue.database, queue.destination, {attempt.process_id for attempt in attempts})
        planner = Planner(queue.database, queue.destination, settings, known, now)
        by_key = {attempt.run.key: attempt for attempt in attempts}
        plans = [planner.plan(by_key[run.key]) for run in in_learning_order(staying)]
    readings.save()
    planner.known_datasets.save()
    # A job's runs share its process, so each is given the last word on it.
    for attempt in attempts:
        attempt.process = attempt.process and planner.processes[attempt.process_id]
    changed = [record for record in planner.processes.values() if record != known.get(record.id)]
    queue.store_plans([plan for plan in plans if plan], changed, now)
    return attempts + [RunAttempt(run, is_slow=True) for run in slow]


class Planner:
    """Plans one batch of runs for one destination."""

    def __init__(
        self, database: Database, destination: str, settings: Settings, known: Mapping[str, ProcessRecord], now: float
    ) -> None:
        self._database = database
        self._destination = destination
        self._settings = settings
        self._now = now
        self.known_datasets = KnownDatasets(database, now)
        self.processes = dict(known)

    def plan(self, attempt: RunAttempt) -> StoredPlan | None:
        """Fills in the attempt, and gives what has to be stored first. None if that is on disk already."""
        run = attempt.run
        try:
            attempt.history = history = History.unpacked(run.history)
            if is_exhausted(history.tries):
                reason = f"Gave up after {history.tries.count} tries while other runs succeeded."
                attempt.failure = Settlement(
                    EventState.FAILED, "TOO_MANY_ATTEMPTS", f"{reason} {history.attempts[-1].error}"
                )
                return None
            packed_fold = self._renew(attempt) if run.is_for_renewal else self._reconcile(attempt)
        except (StoreUnavailable, MemoryError):
            raise
        except SlowSql:
            attempt.is_slow = True
            return None
        except Exception as error:  # noqa: BLE001 - one run's fault must not stop the others
            attempt.memory = attempt.lineage = attempt.process = attempt.settled_run = None
            attempt.failure = _translation_failure(run, error)
            attempt.removals = []
            packed_fold = run.folded
            if any(permit.is_final for permit in run.permits):
                self._plan_links(attempt, UNKNOWN, memory_of(run.memory))
        stored = StoredPlan(run.key, packed_fold, pack_record(attempt.memory) if attempt.memory else run.memory)
        return None if (stored.folded, stored.memory) == (run.folded, run.memory) else stored

    def _reconcile(self, attempt: RunAttempt) -> bytes | None:
        """Gives the packed fold."""
        run, settings = attempt.run, self._settings
        folded = fold_of(run.folded)
        memory = after_replay(memory_of(run.memory), run.replays)
        had_failed = _has_failed(folded)
        events, skipped = fold_in(folded, run, run.events, settings, self._database.limits)
        attempt.skip(skipped)
        has_events = len(skipped) < len(run.events)
        hold_ends = run.first_received_at + settings.hold_seconds
        if not (has_events or run.folded):
            self._plan_without_fold(attempt, memory)
            return None
        if run.events and not (has_events or run.permits or run.amended_by):
            # A skipped event must not end the wait for the hold to run out.
            attempt.wake_at = hold_ends if folded.outcome()[0] is RunState.STARTED else None
            return run.folded

        if memory.has_moved:
            # It goes on here after all, without the events that it took along.
            memory = replace(memory, has_moved=False, has_lost_events=True)
        wanted = desire_and_learn(
            run, folded, memory, self.known_datasets, settings.rules, hold_is_over=self._now >= hold_ends
        )
        if wanted.timing is LinkTiming.HOLD and wanted.links:
            attempt.wake_at = hold_ends
        # Only the failure itself is a permit. That a later rule dislikes an old failure is not.
        is_late_failure = memory.has_own_permit or (_has_failed(folded) and not had_failed)
        memory.has_own_permit = is_late_failure and wanted.lineage is not None and wanted.timing is LinkTiming.NEVER

        if settings.mode is Mode.PASSTHROUGH:
            kept = (without_dropped_datasets(event, settings.rules, folded.key) for event in events)
            attempt.memory, attempt.bodies = plan_messages(kept, replace(memory, has_own_permit=False), new_request_id)
            # It leaves the links to Google, but the ledger is kept in both modes.
            self._plan_ledger(attempt, wanted)
        else:
            self._plan_links(attempt, wanted, memory)
        notes = notes_on_fold(folded, self._database.limits)
        attempt.history.notes += [note for note in notes if note not in attempt.history.notes]
        return pack(folded.to_json())

    def _plan_without_fold(self, attempt: RunAttempt, memory: RunMemory) -> None:
        """For what a moved run has left behind, or an earlier release's erasure."""
        run = attempt.run
        if not (run.memory and (run.permits or run.amended_by)) or memory.messages:
            return
        if not memory.has_moved:
            self._plan_links(attempt, UNKNOWN, memory)
            return
        progress = Progress.WRITTEN
        if not all(permit.is_final for permit in run.permits):
            progress = run_parts.progress_elsewhere(self._database, run, list(map(str, self._settings.destinations)))
        if progress is Progress.PLANNED:
            attempt.put_off_until = self._now + self._database.limits.settle_seconds
        elif progress is Progress.REFUSED:
            attempt.failure = Settlement(EventState.FAILED, "NOT_WRITTEN_ELSEWHERE", NOT_WRITTEN_ELSEWHERE)
        else:
            if memory.run:
                # It is written again only if Google has forgotten it, and its error does not belong here any more.
                plain = attributes_without_prose(memory.run.run.attributes)
                memory.run.run = replace(memory.run.run, attributes=plain)
            self._plan_links(attempt, Desired(), memory)
            if any(permit.is_whole for permit in run.permits) and (known := self.processes.get(attempt.process_id)):
                # The process shows the SQL of its job's newest run, which may be this one.
                self._use_process(attempt, without_prose(known))

    def _plan_links(self, attempt: RunAttempt, wanted: Desired, memory: RunMemory) -> None:
        run, rules = attempt.run, self._settings.rules
        for permit in run.permits:
            if permit.is_final:
                wanted, memory = removal.retract(wanted, memory, permit, has_new_events=bool(run.events))
        if wanted.lineage and (reason := run_skip_reason(wanted.lineage, rules)) and not memory.retracted:
            attempt.skip({event.id: reason for event in run.events})
            wanted = Desired(is_complete=wanted.is_complete)
        if run.permits or memory.has_own_permit:
            attempt.removals = removal.permitted(diff(wanted, memory), memory, run.permits)
        attempt.carried = _carried(memory)

        known = self.processes.get(attempt.process_id)
        drawn = known.columns if known else None
        memory = plan_writes(wanted, memory, attempt.run_name, rules, run.last_received_at, new_request_id, drawn)
        going = {identity for one in attempt.removals for identity in one.identities}
        attempt.memory = memory = removal.with_copies(memory, attempt.run_name, going, new_request_id, self._now)
        self._plan_ledger(attempt, wanted)
        if wanted.lineage:
            attempt.history.notes = list(notes_on(wanted, memory, rules, self._settings.hold_seconds))
            if memory.run is None:
                attempt.skip({event.id: LEFT_TO_GOOGLE for event in run.events})
        attempt.lineage = wanted.lineage if memory.run else None
        self._plan_process(attempt, memory)
        if attempt.wake_at is None and self._adds_lapsing_links(attempt, memory):
            attempt.wake_at, attempt.wake_lane = self._now, RENEWAL_LANE

    def _plan_process(self, attempt: RunAttempt, memory: RunMemory) -> None:
        known = self.processes.get(attempt.process_id)
        # An erasure changes the process itself, and has one of its runs write it.
        is_amended = attempt.run.amended_by and known and known.written_at is None
        if attempt.lineage:
            attempt.process = described(known, attempt.process_id, attempt.lineage, self._now)
        elif memory.has_planned_writes or is_amended:
            attempt.process = known or renewed(None, attempt.process_id, describe_process(*attempt.run.job, {}))
        if attempt.process:
            self._use_process(attempt, attempt.process)

    def _use_process(self, attempt: RunAttempt, record: ProcessRecord) -> None:
        sql = record.process.attributes.get("sql")
        is_from_store = sql and not (attempt.lineage and attempt.lineage.process.attributes.get("sql") == sql)
        if is_from_store and record.written_at is None and self._settings.sql != "full":
            record = scrubbed_again(record)
        attempt.process = self.processes[record.id] = record

    def _adds_lapsing_links(self, attempt: RunAttempt, memory: RunMemory) -> bool:
        """Links that an old run gains carry its old time, so Google may not show them until they are renewed."""
        age = self._settings.renew_after_days * DAY
        return bool(age) and attempt.run.last_received_at < self._now - age and memory.has_planned_writes

    def _plan_ledger(self, attempt: RunAttempt, wanted: Desired) -> None:
        if lineage := wanted.lineage:
            # With no links to hold back, any run counts as having drawn them.
            draws_links = wanted.timing is LinkTiming.WRITE or not (lineage.table_links or lineage.column_links)
            attempt.settled_run = SettledRun(
                *attempt.run.job, attempt.run.run_id, attempt.run_name, lineage, draws_links
            )

    def _renew(self, attempt: RunAttempt) -> bytes | None:
        """Repeats links as they were drawn. It translates nothing, so no new rule applies and the ledger stays."""
        run, settings = attempt.run, self._settings
        memory = memory_of(run.memory)
        attempt.carried = _carried(memory)
        if settings.renews and (old := lapsing(memory, settings.rules, settings.renew_after_days * DAY, self._now)):
            with self._database.read() as connection:
                current = lasting_links(connection, RunOfJob(self._destination, *run.job, run.run_id), self._now)
            if links := [link for link in current if link.identity in old]:
                memory = with_renewal(memory, attempt.run_name, links, self._now, new_request_id)
        if any(write.renewal and write.progress is Progress.PLANNED for write in memory.lineage_events):
            details = {name: value for name, (_, value) in fold_of(run.folded).details.items()}
            known = self.processes.get(attempt.process_id)
            attempt.memory = memory
            self._use_process(attempt, renewed(known, attempt.process_id, describe_process(*run.job, details)))
        return run.folded


def _has_failed(folded: FoldedRun) -> bool:
    return folded.outcome()[0] in (RunState.FAILED, RunState.ABORTED)


def _carried(memory: RunMemory) -> frozenset[str]:
    return frozenset(write.id for write in memory.lineage_events if write.progress is not Progress.REFUSED)


def _translation_failure(run: DueRun, error: Exception) -> Settlement:
    reason = str(error)
    if not isinstance(error, BridgeError):
        where = where_raised(error)
        log.error("translation failed", job=run.job_name[:200], error=where)
        reason = f"{where}. This is a fault in the bridge: replay the event after an upgrade."
    return Settlement(EventState.FAILED, "TRANSLATION_ERROR", f"TRANSLATION_ERROR: {reason}")
