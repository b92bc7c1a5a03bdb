"""Empties one backend's queue, in order and one event at a time, as a producer would send them.

An event that gets an unclear answer is set aside, with the later events of its run, and the others go on at once.
The events that are set aside are tried again in rounds, oldest first. Only the rounds back off.
"""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import structlog

from bridge.dataplex.retry import Backoff
from bridge.delivery.forwarding.posting import WAIT, PostAnswer, Poster, PostResult
from bridge.delivery.timings import Timings
from bridge.plan.forwarded import as_forwarded
from bridge.settings.forwarding import Backend
from bridge.store import destinations, forwards
from bridge.store.database import Database, StoreUnavailable
from bridge.store.destinations import DeliveryReport, Health
from bridge.store.forwards import BEFORE_ALL, Forward, ForwardState, Outcomes, Position
from bridge.store.leases import Lease
from bridge.store.packing import unpack

log = structlog.get_logger(__name__)

REPORT_SECONDS = 5
EVENTS_PER_PASS = 100
# What was sent in a pass is sent again after a crash.
PASS_SECONDS = 1
# After so many rounds in which nothing was accepted, a run's later events are tried too. In a quiet queue only they
# can show that the backend works.
ROUNDS_HELD = 6
# For so long, the backend's restart may be why an event was broken off while others got through.
RESTART_SECONDS = 60


class Forwarder:
    def __init__(self, backend: Backend, database: Database, lease: Lease, timings: Timings = Timings()) -> None:
        self._backend = backend
        self._database = database
        self._lease = lease
        self._idle_seconds = timings.idle
        self._poster = Poster(backend)
        self._stopping = threading.Event()
        self._while_down = Backoff(timings.retry)
        self._between_rounds = Backoff(timings.retry)
        # How far the round has come, or None between rounds. The first finds what an earlier worker set aside.
        self._round_at: Position | None = BEFORE_ALL
        # The runs that have an event set aside. An event with no run stands for itself.
        self._held: set[str | int] = set()
        self._accepted_until = BEFORE_ALL
        self._trouble: PostAnswer | None = None
        self._succeeded_at: float | None = None
        self._report_at = 0.0

    async def run(self) -> None:
        # A thread of its own, so that a backend that hangs takes none from delivery.
        thread = ThreadPoolExecutor(1, self._lease.name)
        try:
            await asyncio.get_running_loop().run_in_executor(thread, self._work)
        finally:
            self.stop()
            thread.shutdown(wait=False)

    def stop(self) -> None:
        self._stopping.set()

    def single_pass(self, now: float) -> bool:
        """Says whether there is more to do at once."""
        trouble = self._trouble
        has_sent = self._while_down.is_due(now) and self._send_some(now)
        if self._trouble and not trouble:
            log.warning("an event could not be forwarded", backend=self._backend.name, error=self._trouble.error)
        if now >= self._report_at or self._trouble != trouble:
            dropped = forwards.trim(self._database, self._backend.name, self._backend.max_backlog, now)
            if dropped:
                log.error("a backend's queue is over its cap", backend=self._backend.name, dropped=dropped)
            destinations.publish(self._database, self._lease, self._report(), now)
            self._report_at = now + REPORT_SECONDS
        return has_sent

    def _work(self) -> None:
        is_busy = True
        try:
            while not self._stopping.wait(0 if is_busy else self._idle_seconds):
                try:
                    is_busy = self.single_pass(time.time())
                except StoreUnavailable as error:
                    log.debug("forwarding waits for the database", error=str(error))
                    # The last pass may not have been recorded.
                    self._begin_round()
                    is_busy = False
        finally:
            self._poster.close()

    def _send_some(self, now: float) -> bool:
        outcomes = Outcomes()
        began = time.monotonic()
        rows = self._next_rows(now)
        for row in rows:
            at = now + time.monotonic() - began
            if at > now + PASS_SECONDS or self._stopping.is_set() or not self._send(row, outcomes, at):
                break
            if self._round_at:
                self._round_at = row.position
        if outcomes.rows:
            forwards.record(self._database, self._lease, outcomes, now)
        return bool(rows)

    def _next_rows(self, now: float) -> list[Forward]:
        page = partial(forwards.oldest, self._database, self._backend.name, limit=EVENTS_PER_PASS)
        if not self._round_at and self._held and self._between_rounds.is_due(now):
            self._begin_round()
        if self._round_at:
            if rows := page(ForwardState.SET_ASIDE, after=self._round_at):
                return rows
            self._round_at = None
            if self._held:
                self._between_rounds.fail(now)
            else:
                self._between_rounds.reset()
        return page(ForwardState.WAITING)

    def _begin_round(self) -> None:
        self._round_at = BEFORE_ALL
        self._held.clear()

    def _send(self, row: Forward, outcomes: Outcomes, now: float) -> bool:
        """Sends the event, unless its run is held. Says whether the pass may go on with its next row."""
        # Read only now, so that an event that has just been erased is not sent.
        if (event := forwards.queued_event(self._database, row.event_id)) is None:
            outcomes.rows[row.event_id] = None
            return True
        run = event.run_id or row.event_id
        if run in self._held and row.state is ForwardState.WAITING:
            outcomes.rows[row.event_id] = row._replace(state=ForwardState.SET_ASIDE)
            return True
        if run in self._held and self._between_rounds.failures < ROUNDS_HELD:
            return True
        answer = self._poster.post(as_forwarded(unpack(event.payload)))
        if answer.result is PostResult.DOWN:
            self._trouble = answer
            self._while_down.fail(now)
            return False
        self._trouble = None
        self._while_down.reset()
        if answer.result is PostResult.ACCEPTED:
            outcomes.accept(row.event_id, event)
            return self._note_success(row, now)
        if (after := after_refusal(row, answer, self._accepted_until, now)) != row:
            outcomes.rows[row.event_id] = after
        if after.state is ForwardState.SET_ASIDE:
            self._trouble = answer._replace(
                detail="", remedy="See its log." if answer.remedy == WAIT else answer.remedy
            )
            self._held.add(run)
            if not self._between_rounds.failures:
                self._between_rounds.fail(now)
        return True

    def _note_success(self, row: Forward, now: float) -> bool:
        """Returns False if this ends an outage. A new round then sends the older events before any more new ones."""
        self._succeeded_at = now
        self._accepted_until = max(self._accepted_until, row.position)
        if ends_outage := bool(self._held and self._between_rounds.failures > 1):
            self._between_rounds.reset()
            self._begin_round()
        return not ends_outage

    def _report(self) -> DeliveryReport:
        if not (trouble := self._trouble):
            return DeliveryReport(last_success_at=self._succeeded_at)
        return DeliveryReport(
            # An unclear answer does not show that the backend is at fault.
            Health.DEGRADED if trouble.result is PostResult.DOWN else Health.HEALTHY,
            last_success_at=self._succeeded_at,
            last_error=trouble.error,
            remedy=trouble.remedy,
            next_probe_at=self._while_down.next_try_at or self._between_rounds.next_try_at,
        )


def after_refusal(row: Forward, answer: PostAnswer, accepted_until: Position, now: float) -> Forward:
    """A second unclear answer fails an event if the backend has accepted a later one. So an outage fails nothing."""
    error = f"{answer.error} {answer.detail}".strip()
    may_be_restarting = answer.result is PostResult.BROKEN_OFF and now - row.changed_at < RESTART_SECONDS
    is_at_fault = row.error is not None and row.position < accepted_until and not may_be_restarting
    if answer.result is PostResult.REFUSED or is_at_fault:
        return Forward(row.event_id, ForwardState.FAILED, now, error)
    return row._replace(state=ForwardState.SET_ASIDE, error=error)
