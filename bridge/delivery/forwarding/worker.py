"""Empties one backend's queue, in order and one event at a time, as a producer would send them."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import structlog

from bridge.dataplex.retry import Backoff
from bridge.delivery.forwarding.posting import PostAnswer, Poster, PostResult
from bridge.plan.forwarded import as_forwarded
from bridge.settings.forwarding import Backend
from bridge.store import destinations, forwards
from bridge.store.database import Database, StoreUnavailable
from bridge.store.destinations import DeliveryReport, Health
from bridge.store.forwards import Forward, ForwardState
from bridge.store.leases import Lease
from bridge.store.packing import unpack

log = structlog.get_logger(__name__)

IDLE_SECONDS = 0.5
REPORT_SECONDS = 5
EVENTS_PER_PASS = 100
# What was sent in a pass is sent again after a crash.
PASS_SECONDS = 1
# So many answers of 500 in a pass, with no success between, are taken for an outage.
MAX_UNCLEAR = 10


class Forwarder:
    def __init__(self, backend: Backend, database: Database, lease: Lease) -> None:
        self._backend, self._database, self._lease = backend, database, lease
        self._poster, self._backoff, self._stopping = Poster(backend), Backoff(), threading.Event()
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
        trouble, has_sent = self._trouble, self._backoff.is_due(now) and self._send_some(now)
        if self._trouble and not trouble:
            log.warning("forwarding is failing", backend=self._backend.name, error=self._trouble.error)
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
            while not self._stopping.wait(0 if is_busy else IDLE_SECONDS):
                try:
                    is_busy = self.single_pass(time.time())
                except StoreUnavailable as error:
                    log.debug("forwarding waits for the database", error=str(error))
                    is_busy = False
        finally:
            self._poster.close()

    def _send_some(self, now: float) -> bool:
        outcomes: dict[int, Forward | None] = {}
        accepted, unclear, is_down, began = 0, 0, False, time.monotonic()
        for row in forwards.next_to_send(self._database, self._backend.name, EVENTS_PER_PASS):
            # Read only now, so that an event that has just been erased is not sent.
            if (packed := forwards.packed_event(self._database, row.event_id)) is None:
                outcomes[row.event_id] = None
                continue
            answer = self._poster.post(as_forwarded(unpack(packed)))
            at = now + time.monotonic() - began
            if is_down := answer.result is PostResult.DOWN:
                self._trouble = answer
                break
            after = outcomes[row.event_id] = _after(row, answer, self._succeeded_at, at)
            if after is None:
                accepted, unclear, self._succeeded_at = accepted + 1, 0, at
            if after and after.state is ForwardState.SET_ASIDE:
                unclear, self._trouble = unclear + 1, answer._replace(detail="")
            else:
                self._trouble = None
                self._backoff.reset()
            if unclear >= MAX_UNCLEAR or at > now + PASS_SECONDS or self._stopping.is_set():
                break
        if is_down or unclear:
            self._backoff.fail(now + time.monotonic() - began)
        if outcomes:
            forwards.record(self._database, self._lease, outcomes, accepted, now)
        return bool(outcomes)

    def _report(self) -> DeliveryReport:
        if not (trouble := self._trouble):
            return DeliveryReport(last_success_at=self._succeeded_at)
        return DeliveryReport(
            Health.DEGRADED,
            last_success_at=self._succeeded_at,
            last_error=trouble.error,
            remedy=trouble.remedy,
            next_probe_at=self._backoff.next_try_at,
        )


def _after(row: Forward, answer: PostAnswer, succeeded_at: float | None, now: float) -> Forward | None:
    """A 500 fails an event only if the backend has taken another since this one's last. So an outage fails nothing."""
    if answer.result is PostResult.ACCEPTED:
        return None
    is_at_fault = row.state is ForwardState.SET_ASIDE and (succeeded_at or 0) > row.changed_at
    state = ForwardState.FAILED if answer.result is PostResult.REFUSED or is_at_fault else ForwardState.SET_ASIDE
    return Forward(row.event_id, state, now, f"{answer.error} {answer.detail}".strip())
