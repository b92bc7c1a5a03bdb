"""Turns due runs into attempts: folds their events, translates them, and stores the plans before anything is sent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import structlog

from bridge.dataplex.retry import is_exhausted
from bridge.delivery.routing import runs_to_plan
from bridge.delivery.translating import fold_in, in_learning_order, translate_and_learn
from bridge.errors import BridgeError, where_raised
from bridge.events.event import Payload
from bridge.plan.memory import Progress, RunMemory
from bridge.plan.passthrough import plan_messages
from bridge.plan.writes import (
    DAY,
    Timing,
    after_replay,
    columns_digest,
    links_due,
    newer_process,
    plan_writes,
    without_retracted,
)
from bridge.settings import Mode, Settings
from bridge.store.database import StoreUnavailable
from bridge.store.knowledge import FactBook
from bridge.store.ledger.recording import SettledRun
from bridge.store.packing import pack
from bridge.store.queue import processes
from bridge.store.queue.history import History
from bridge.store.queue.processes import ProcessRecord
from bridge.store.queue.remembered import fold_of, memory_of
from bridge.store.queue.runs import DueRun, RunQueue, Settlement, StoredPlan
from bridge.store.schema import EventState
from bridge.translate import ids
from bridge.translate.filters import (
    LEFT_TO_GOOGLE,
    SkipReason,
    job_dropped_reason,
    run_skip_reason,
    without_dropped_datasets,
)
from bridge.translate.ids import new_request_id
from bridge.translate.lineage import Lineage, RunState
from bridge.translate.rules import Rules

log = structlog.get_logger(__name__)

# Written again before Google's 30 days can run out, so that nothing hangs on how it reports a missing parent.
PROCESS_LIFE_SECONDS = 25 * DAY
BEFORE_ANY_RUN = "0001-01-01T00:00:00Z"


@dataclass(slots=True)
class RunAttempt:
    """One try at one run."""

    run: DueRun
    history: History = field(default_factory=History)
    # None when there is nothing to send.
    memory: RunMemory | None = None
    # In translate mode.
    lineage: Lineage | None = None
    process: ProcessRecord | None = None
    columns_digest: str | None = None
    # The ids of the lineage events that earlier plans made.
    carried: frozenset[str] = frozenset()
    # In passthrough mode, by digest.
    bodies: dict[str, Payload] = field(default_factory=dict)
    wake_at: float | None = None
    settled_run: SettledRun | None = None
    # Events that are settled whatever the API says. The others are settled by how the attempt ends.
    skipped: dict[int, Settlement] = field(default_factory=dict)
    failure: Settlement | None = None

    @property
    def process_id(self) -> str:
        return ids.process_id(self.run.job_namespace, self.run.job_name)

    @property
    def run_name(self) -> str:
        return ids.run_name(self.run.job_namespace, self.run.job_name, self.run.run_id)


def plan_attempts(queue: RunQueue, due: Sequence[DueRun], settings: Settings, now: float) -> list[RunAttempt]:
    attempts = [RunAttempt(run) for run in runs_to_plan(queue, due, settings, now)]
    known = processes.load(queue.database, queue.destination, {attempt.process_id for attempt in attempts})
    book = FactBook(queue.database, now)
    by_key = {attempt.run.key: attempt for attempt in attempts}
    in_order = [by_key[run.key] for run in in_learning_order(attempt.run for attempt in attempts)]
    plans = [_plan_or_fail(attempt, known.get(attempt.process_id), book, settings, now) for attempt in in_order]
    book.save()
    queue.store_plans([plan for plan in plans if plan], _describe_processes(attempts, known, now), now)
    return attempts


def _plan_or_fail(
    attempt: RunAttempt, process: ProcessRecord | None, book: FactBook, settings: Settings, now: float
) -> StoredPlan | None:
    try:
        return _plan(attempt, process, book, settings, now)
    except StoreUnavailable:
        raise
    except BridgeError as error:
        reason = f"TRANSLATION_ERROR: {error}"
    except Exception as error:  # noqa: BLE001 - one run's fault must not stop the others
        where = where_raised(error)
        log.error("translation failed", job=attempt.run.job_name[:200], error=where)
        reason = f"TRANSLATION_ERROR: {where}. This is a fault in the bridge: replay the event after an upgrade."
    attempt.memory = attempt.lineage = attempt.settled_run = None
    attempt.failure = Settlement(EventState.FAILED, "TRANSLATION_ERROR", reason)
    return None


def _plan(
    attempt: RunAttempt, process: ProcessRecord | None, book: FactBook, settings: Settings, now: float
) -> StoredPlan | None:
    run = attempt.run
    attempt.history = history = History.unpacked(run.history)
    if is_exhausted(history.tries):
        reason = f"Gave up after {history.tries.count} tries while other runs succeeded. {history.attempts[-1].error}"
        attempt.failure = Settlement(EventState.FAILED, "TOO_MANY_ATTEMPTS", reason)
        return None

    folded, memory = fold_of(run.folded), after_replay(memory_of(run.memory), run.replays)
    events, skipped = fold_in(folded, run, run.events, settings)
    _skip(attempt, skipped)
    is_dropped = job_dropped_reason(run.job_namespace, run.job_name, settings.rules) is not None
    if not events and (run.events or not run.folded or is_dropped):
        if run.folded and not is_dropped and folded.outcome()[0] is RunState.STARTED:
            # A skipped event must not end the wait for the hold to run out.
            attempt.wake_at = run.first_received_at + settings.hold_seconds
        # There is nothing to translate. But a retraction or an erasure may have left true links to write again.
        if run.amended_by and process:
            attempt.memory, attempt.process, attempt.carried = memory, process, _carried(memory)
        return None

    if memory.has_moved:
        # It goes on here after all, without the events that it took along.
        memory.has_moved, memory.has_lost_events = False, True
    lineage, answers = translate_and_learn(run, folded, book, settings.rules)
    lineage = without_retracted(lineage, memory)
    timing = Timing(now, run.first_received_at, run.last_received_at, settings.hold_seconds)
    # Passthrough leaves the links to Google, but the ledger is kept in both modes.
    draws_links, _, attempt.wake_at = links_due(lineage, settings.rules, timing)
    if draws_links:
        folded.answers = answers
    attempt.settled_run = SettledRun(
        run.job_namespace, run.job_name, run.run_id, attempt.run_name, lineage, draws_links
    )
    if settings.mode is Mode.PASSTHROUGH:
        kept = (without_dropped_datasets(event, settings.rules, folded.key) for event in events)
        attempt.memory, attempt.bodies = plan_messages(kept, memory, new_request_id)
    else:
        _plan_translation(attempt, lineage, memory, process, settings.rules, timing)
    stored = StoredPlan(run.key, pack(folded.to_json()), pack((attempt.memory or memory).to_json()))
    # A retry that adds nothing has its plan on disk already.
    return None if (stored.folded, stored.memory) == (run.folded, run.memory) else stored


def _plan_translation(
    attempt: RunAttempt,
    lineage: Lineage,
    memory: RunMemory,
    process: ProcessRecord | None,
    rules: Rules,
    timing: Timing,
) -> None:
    if reason := run_skip_reason(lineage, rules):
        _skip_all(attempt, reason)
        attempt.settled_run = None
        return
    attempt.columns_digest = digest = columns_digest(lineage)
    are_drawn = bool(
        process and digest and process.columns_digest == digest and (process.columns_written_at or 0) > timing.now - DAY
    )
    plan = plan_writes(lineage, memory, attempt.run_name, rules, timing, new_request_id, columns_are_drawn=are_drawn)
    attempt.memory, attempt.carried = plan.memory, _carried(memory)
    attempt.history.notes = [*lineage.notes, *plan.notes]
    if plan.memory.run:
        attempt.lineage = lineage
    else:
        _skip_all(attempt, LEFT_TO_GOOGLE)


def _skip_all(attempt: RunAttempt, reason: SkipReason) -> None:
    _skip(attempt, {event.id: reason for event in attempt.run.events})


def _skip(attempt: RunAttempt, reasons: Mapping[int, SkipReason]) -> None:
    attempt.skipped |= {id_: Settlement(EventState.SKIPPED, why.code, why.text) for id_, why in reasons.items()}


def _carried(memory: RunMemory) -> frozenset[str]:
    return frozenset(write.id for write in memory.lineage_events if write.progress is not Progress.REFUSED)


def _describe_processes(
    attempts: Sequence[RunAttempt], stored: Mapping[str, ProcessRecord], now: float
) -> list[ProcessRecord]:
    """Gives each attempt its job's newest description, and returns those that have to be saved."""
    translated = [(attempt, attempt.process_id, attempt.lineage) for attempt in attempts if attempt.lineage]
    records = dict(stored)
    for _, process_id, lineage in translated:
        records[process_id] = described(records.get(process_id), process_id, lineage, now)
    for attempt, process_id, _ in translated:
        attempt.process = records[process_id]
    return [record for record in records.values() if record != stored.get(record.id)]


def described(known: ProcessRecord | None, process_id: str, lineage: Lineage, now: float) -> ProcessRecord:
    started_at = _unless_future(lineage.run.start_time, now)
    if known is None:
        return ProcessRecord(process_id, lineage.process, started_at, version=1, written_at=None)
    known_as_of = _unless_future(known.as_of, now)
    process, as_of = newer_process(known.process, known_as_of, lineage), max(known_as_of, started_at)
    is_stale = known.written_at is not None and known.written_at < now - PROCESS_LIFE_SECONDS
    if process == known.process and not is_stale:
        return known._replace(as_of=as_of)
    return ProcessRecord(process_id, process, as_of, known.version + 1, written_at=None)


def _unless_future(time: str, now: float) -> str:
    """A run from a clock that is far ahead says nothing of which run is newer, so it outranks no later one."""
    return time if datetime.fromisoformat(time).timestamp() <= now + DAY else BEFORE_ANY_RUN
