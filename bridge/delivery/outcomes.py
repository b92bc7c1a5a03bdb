"""Decides what a finished attempt means for its run, its events and its permits. No I/O: the worker stores it."""

from dataclasses import replace
from typing import NamedTuple

from bridge.dataplex.answers import Meaning, Method
from bridge.dataplex.retry import Delays, after_failure, backoff, is_exhausted
from bridge.delivery.sender import AttemptResult
from bridge.plan import removal
from bridge.plan.memory import Progress, RunMemory
from bridge.plan.removal import NO_OPERATION, Removal
from bridge.plan.writes import after_not_found, after_refused_parent, drawn_columns
from bridge.store.counts.usage import Usage
from bridge.store.packing import pack_record
from bridge.store.queue.history import History, PastAttempt, Tries
from bridge.store.queue.permits import ServedPermit
from bridge.store.queue.runs import DueRun, Outcome, RemovedLinks, Settlement
from bridge.store.schema import EventState
from bridge.translate.ids import link_hash, new_request_id
from bridge.translate.lineage import LinkIdentity

DELIVERED = Settlement(EventState.DELIVERED)
COPY_REFUSED = "Google refused the links that have to stay, so the lineage event that holds them was not deleted."


class Moment(NamedTuple):
    """When an attempt ended, with all else that its outcome depends on."""

    now: float
    last_success_at: float | None
    jitter: float
    delays: Delays


def outcome_of(
    result: AttemptResult, now: float, last_success_at: float | None, jitter: float, delays: Delays = Delays()
) -> Outcome:
    """It leaves the result as it is, so that an outcome which could not be stored can be decided again."""
    if result.has_crashed:
        return outcome_of_crash(result.attempt.run, now, last_success_at, jitter, delays)
    result = replace(result, attempt=replace(result.attempt, history=History.unpacked(result.attempt.history.packed())))
    attempt, history = result.attempt, result.attempt.history
    memory, run = attempt.memory, attempt.run
    outcome = Outcome(run.key, dict(attempt.skipped), lane=run.lane, written_process=result.written_process)
    outcome.taken_at = run.taken_at
    if memory and (result.calls or attempt.settled_run):
        outcome.usage = Usage(run.producer, int(run.history is None), result.links, result.calls)
    outcome.renewed_links = result.renewed_links
    if result.progressed:
        history.tries = Tries()

    if result.meaning is None or attempt.put_off_until:
        outcome.retry_at, outcome.tried_at = attempt.put_off_until or now, history.tries.last_at
    elif result.meaning in (Meaning.WRITTEN, Meaning.REFUSED):
        failure = _settle(result, outcome, now)
        refusal = result.answer if result.meaning is Meaning.REFUSED else None
        if memory and refusal and refusal.method is not Method.CREATE_LINEAGE_EVENT:
            memory = after_refused_parent(memory, attempt.carried)
        memory = _serve_permits(result, memory, failure, outcome)
        outcome.is_written = not failure and memory is not None and not memory.has_refused_writes
        if memory and attempt.lineage and result.wrote_columns and (drawn := drawn_columns(attempt.lineage, memory)):
            outcome.written_columns = (attempt.process_id, drawn)
    else:
        is_gone = result.meaning is Meaning.PARENT_GONE
        may_count = is_gone or result.meaning is Meaning.RETRY
        history.tries = after_failure(history.tries, now, may_count=may_count, last_success_at=last_success_at)
        history.add(PastAttempt(now, "retrying", result.calls, str(result.answer)))
        # The pace answers for a throttled call, and a forgotten parent is no failure the first time.
        failures = 1 if result.meaning is Meaning.THROTTLED else history.tries.count
        at_once = is_exhausted(history.tries) or (is_gone and failures == 1)
        outcome.retry_at, outcome.tried_at = now + (0 if at_once else backoff(failures, jitter, delays)), now
        if is_gone and memory:
            memory, outcome.lost_process_id = after_not_found(memory, new_request_id), attempt.process_id

    if memory:
        history.notes += [note for note in _column_refusals(memory) if note not in history.notes]
        outcome.memory = pack_record(memory)
    outcome.history = history.packed()
    return outcome


def outcome_of_crash(
    run: DueRun, now: float, last_success_at: float | None, jitter: float, delays: Delays = Delays()
) -> Outcome:
    """For a run that was in flight when its process died. It may be what killed it, so it backs off like any other."""
    history = History.unpacked(run.history)
    history.tries = after_failure(history.tries, now, may_count=True, last_success_at=last_success_at)
    history.add(PastAttempt(now, "retrying", 0, "The delivery process stopped during this try."))
    delay = 0 if history.tries.count == 1 else backoff(history.tries.count, jitter, delays)
    return Outcome(run.key, history=history.packed(), tried_at=now, retry_at=now + delay, lane=run.lane)


def _settle(result: AttemptResult, outcome: Outcome, now: float) -> Settlement | None:
    """Gives the failure, if there is one."""
    attempt = result.attempt
    failure = attempt.failure
    if result.meaning is Meaning.REFUSED and result.answer:
        failure = Settlement(EventState.FAILED, result.answer.cause, str(result.answer))
    outcome.settled = {event.id: failure or DELIVERED for event in attempt.run.events} | outcome.settled
    outcome.settled_run = attempt.settled_run
    outcome.wake_at, outcome.lane = attempt.wake_at, attempt.wake_lane
    attempt.history.tries = Tries()
    if failure:
        attempt.history.add(PastAttempt(now, "failed", result.calls, failure.reason))
        outcome.late_failure = None if attempt.run.events else failure
    elif attempt.memory and (result.calls or attempt.settled_run):
        attempt.history.add(PastAttempt(now, "delivered", result.calls))
    return failure


def _serve_permits(
    result: AttemptResult, memory: RunMemory | None, failure: Settlement | None, outcome: Outcome
) -> RunMemory | None:
    """A run loses a stale link only once its new links are written, and any link only once the others are copied."""
    attempt = result.attempt
    error = failure.reason if failure else None
    if memory is None or not attempt.removals:
        outcome.served = [ServedPermit(permit, error=error) for permit in attempt.run.permits]
        return memory
    removals = attempt.removals
    going = {identity for one in removals for identity in one.identities}
    has_copies = removal.has_copies(memory, going)
    # The copies are made for all the permits together, so either all of them remove or none does.
    is_blocked = not has_copies or (failure is not None and any(_waits_for_additions(one) for one in removals))
    if is_blocked:
        if any(map(_waits_for_additions, removals)):
            # The ledger keeps the old links too. Only those that are current there are renewed.
            outcome.settled_run = None
        outcome.served = [ServedPermit(one.permit, error=error or COPY_REFUSED) for one in removals]
        return memory

    counted: set[LinkIdentity] = set()
    for one in removals:
        its = one.identities - counted
        counted |= its
        names = dict.fromkeys(removal.to_delete(memory, attempt.run_name, one.identities), 0)
        names |= removal.to_delete(memory, attempt.run_name, its)
        if memory.has_moved and one.permit.is_whole and all(link.identity in going for link in memory.links()):
            names |= {write.renewal: 0 for write in memory.lineage_events if write.renewal}
            names |= {attempt.run_name: 0} if memory.run else {}
            memory = replace(memory, run=None)
        outcome.served.append(ServedPermit(one.permit, len(its), names, None if one.identities else error))

    sent_columns = (write for write in memory.lineage_events if write.is_sent and write.of_columns)
    by_operators = [one for one in removals if one.permit.operation_id != NO_OPERATION]
    outcome.removed = RemovedLinks(
        *attempt.run.job,
        operation_id=removals[0].permit.operation_id,
        columns={link.identity for write in sent_columns for link in write.links} & going,
        failed=removals[-1].to_remove if memory.has_own_permit else [],
    )
    stale = {link_hash(link) for one in by_operators if not one.permit.is_final for link in one.to_remove}
    to_remove = [link for one in removals for link in one.to_remove]
    memory = removal.without(memory, to_remove, [link for one in removals for link in one.to_leave])
    return replace(memory, withdrawn=memory.withdrawn | stale, has_own_permit=False)


def _waits_for_additions(one: Removal) -> bool:
    """Stale links may have successors. A retracted link has none, and nor has that of a failed run."""
    return bool(one.identities) and not one.permit.is_final and one.permit.operation_id != NO_OPERATION


def _column_refusals(memory: RunMemory) -> list[str]:
    refused = [write for write in memory.lineage_events if write.of_columns and write.progress is Progress.REFUSED]
    if not refused:
        return []
    return [f"Google refused {sum(len(write.links) for write in refused)} column links. {refused[0].refusal}"]
