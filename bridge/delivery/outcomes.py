"""Decides what a finished trip means for its run and its events. No I/O: the worker stores the decision."""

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


def outcome_of(trip: AttemptResult, now: float, last_success_at: float | None, jitter: float) -> Outcome:
    shipment, history = trip.shipment, trip.shipment.history
    memory = shipment.memory
    outcome = Outcome(shipment.run.key, dict(shipment.skipped), written_process=trip.written_process)
    if memory:
        outcome.usage = Usage(shipment.run.producer, int(shipment.run.history is None), trip.links, trip.calls)
    if trip.progressed:
        history.tries = Tries()

    if trip.verdict is None:
        outcome.retry_at, outcome.tried_at = now, history.tries.last_at
    elif trip.verdict in (Meaning.WRITTEN, Meaning.REFUSED):
        _settle(trip, outcome, now)
        if (
            memory
            and trip.verdict is Meaning.REFUSED
            and trip.answer
            and trip.answer.method is not Method.CREATE_LINEAGE_EVENT
        ):
            memory = after_refused_parent(memory, shipment.carried)
    else:
        is_gone = trip.verdict is Meaning.PARENT_GONE
        may_count = is_gone or trip.verdict is Meaning.RETRY
        history.tries = after_failure(history.tries, now, may_count=may_count, last_success_at=last_success_at)
        history.add(PastAttempt(now, "retrying", trip.calls, str(trip.answer)))
        # The pace answers for a throttled call, and a forgotten parent is no failure the first time.
        failures = 1 if trip.verdict is Meaning.THROTTLED else history.tries.count
        at_once = is_exhausted(history.tries) or (is_gone and failures == 1)
        outcome.retry_at, outcome.tried_at = now + (0 if at_once else backoff(failures, jitter)), now
        if is_gone and memory:
            memory, outcome.lost_process_id = after_not_found(memory, new_request_id), shipment.process_id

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


def _settle(trip: AttemptResult, outcome: Outcome, now: float) -> None:
    shipment = trip.shipment
    failure = shipment.failure
    if trip.verdict is Meaning.REFUSED and trip.answer:
        failure = Settlement(EventState.FAILED, trip.answer.cause, str(trip.answer))
    outcome.settled = {event.id: failure or DELIVERED for event in shipment.run.events} | outcome.settled
    outcome.sighting, outcome.wake_at = shipment.sighting, shipment.wake_at
    shipment.history.tries = Tries()
    if failure:
        shipment.history.add(PastAttempt(now, "failed", trip.calls, failure.reason))
        outcome.late_failure = None if shipment.run.events else failure
    elif shipment.memory:
        shipment.history.add(PastAttempt(now, "delivered", trip.calls))
        if trip.wrote_columns and shipment.columns_digest and not _column_refusals(shipment.memory):
            outcome.written_columns = (shipment.process_id, shipment.columns_digest)


def _column_refusals(memory: RunMemory) -> list[str]:
    refused = [write for write in memory.lineage_events if write.of_columns and write.progress is Progress.REFUSED]
    if not refused:
        return []
    return [f"Google refused {sum(len(write.links) for write in refused)} column links. {refused[0].refusal}"]
