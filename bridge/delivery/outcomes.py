"""Decides what a finished attempt means for its run and its events. No I/O: the worker stores the decision."""

from bridge.dataplex.answers import Meaning, Method
from bridge.dataplex.retry import after_failure, backoff, is_exhausted
from bridge.delivery.sender import AttemptResult
from bridge.plan.memory import Progress, RunMemory
from bridge.plan.writes import after_not_found, after_refused_parent
from bridge.store.counts.usage import Usage
from bridge.store.packing import pack
from bridge.store.queue.history import History, PastAttempt, Tries
from bridge.store.queue.runs import DueRun, Outcome, Settlement
from bridge.store.schema import EventState
from bridge.translate.ids import new_request_id

DELIVERED = Settlement(EventState.DELIVERED)


def outcome_of(result: AttemptResult, now: float, last_success_at: float | None, jitter: float) -> Outcome:
    attempt, history = result.attempt, result.attempt.history
    memory = attempt.memory
    outcome = Outcome(attempt.run.key, dict(attempt.skipped), written_process=result.written_process)
    if memory:
        outcome.usage = Usage(attempt.run.producer, int(attempt.run.history is None), result.links, result.calls)
    if result.progressed:
        history.tries = Tries()

    if result.meaning is None:
        outcome.retry_at, outcome.tried_at = now, history.tries.last_at
    elif result.meaning in (Meaning.WRITTEN, Meaning.REFUSED):
        _settle(result, outcome, now)
        if (
            memory
            and result.meaning is Meaning.REFUSED
            and result.answer
            and result.answer.method is not Method.CREATE_LINEAGE_EVENT
        ):
            memory = after_refused_parent(memory, attempt.carried)
    else:
        is_gone = result.meaning is Meaning.PARENT_GONE
        may_count = is_gone or result.meaning is Meaning.RETRY
        history.tries = after_failure(history.tries, now, may_count=may_count, last_success_at=last_success_at)
        history.add(PastAttempt(now, "retrying", result.calls, str(result.answer)))
        # The pace answers for a throttled call, and a forgotten parent is no failure the first time.
        failures = 1 if result.meaning is Meaning.THROTTLED else history.tries.count
        at_once = is_exhausted(history.tries) or (is_gone and failures == 1)
        outcome.retry_at, outcome.tried_at = now + (0 if at_once else backoff(failures, jitter)), now
        if is_gone and memory:
            memory, outcome.lost_process_id = after_not_found(memory, new_request_id), attempt.process_id

    if memory:
        history.notes += _column_refusals(memory)
        outcome.memory = pack(memory.to_json())
    outcome.history = history.packed()
    return outcome


def outcome_of_crash(run: DueRun, now: float, last_success_at: float | None, jitter: float) -> Outcome:
    """For a run that was in flight when its process died. It may be what killed it, so it backs off like any other."""
    history = History.unpacked(run.history)
    history.tries = after_failure(history.tries, now, may_count=True, last_success_at=last_success_at)
    history.add(PastAttempt(now, "retrying", 0, "The delivery process stopped during this try."))
    delay = 0 if history.tries.count == 1 else backoff(history.tries.count, jitter)
    return Outcome(run.key, history=history.packed(), tried_at=now, retry_at=now + delay)


def _settle(result: AttemptResult, outcome: Outcome, now: float) -> None:
    attempt = result.attempt
    failure = attempt.failure
    if result.meaning is Meaning.REFUSED and result.answer:
        failure = Settlement(EventState.FAILED, result.answer.cause, str(result.answer))
    outcome.settled = {event.id: failure or DELIVERED for event in attempt.run.events} | outcome.settled
    outcome.settled_run, outcome.wake_at = attempt.settled_run, attempt.wake_at
    attempt.history.tries = Tries()
    if failure:
        attempt.history.add(PastAttempt(now, "failed", result.calls, failure.reason))
        outcome.late_failure = None if attempt.run.events else failure
    elif attempt.memory:
        attempt.history.add(PastAttempt(now, "delivered", result.calls))
        if result.wrote_columns and attempt.columns_digest and not _column_refusals(attempt.memory):
            outcome.written_columns = (attempt.process_id, attempt.columns_digest)


def _column_refusals(memory: RunMemory) -> list[str]:
    refused = [write for write in memory.lineage_events if write.of_columns and write.progress is Progress.REFUSED]
    if not refused:
        return []
    return [f"Google refused {sum(len(write.links) for write in refused)} column links. {refused[0].refusal}"]
