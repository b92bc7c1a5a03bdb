"""One destination's delivery loop. It has a thread of its own for the store, so no other destination can delay it."""

import asyncio
import contextlib
import itertools
import random
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, TypeVar

import structlog

from bridge import metrics
from bridge.dataplex.answers import Meaning, remedy_for
from bridge.dataplex.lineage_api import LineageApi
from bridge.dataplex.pace import Pacer
from bridge.delivery.breaker import Breaker
from bridge.delivery.heavy_runs import HeavyRuns, HeavyWorker, debounce_until
from bridge.delivery.operation_workers import Deleter, Verifier, reads_per_minute
from bridge.delivery.outage_check import check_outages
from bridge.delivery.outcomes import Moment, outcome_of, outcome_of_crash
from bridge.delivery.planner import RunAttempt, plan_attempts
from bridge.delivery.refusals import RefusalsInARow
from bridge.delivery.sender import AttemptResult, Sender
from bridge.delivery.timings import Timings
from bridge.settings import Settings
from bridge.store import destinations
from bridge.store.counts import faults
from bridge.store.database import StoreUnavailable
from bridge.store.destinations import DeliveryReport, Health
from bridge.store.disk_space import require_room_to_deliver
from bridge.store.queue import remembered
from bridge.store.queue.runs import DueRun, Outcome, RunQueue, TakeOrder
from bridge.store.schema import EventState
from bridge.translate.sql.cache import read_if_quick

log = structlog.get_logger(__name__)
T = TypeVar("T")

MAX_RUNS_IN_FLIGHT = 128
REPORT_SECONDS = 5
LATE_WRITE_TRIES = 6
RUNS_ARE_AT_FAULT = (
    "Google answers other calls, so the network is not at fault, and other runs go ahead. The bridge keeps trying "
    "these. Find them with `dataplex-bridge events list --state pending`; `events show ID` gives their attempts."
)


class _Finished(NamedTuple):
    result: AttemptResult
    moment: Moment


def _is_heavy(result: AttemptResult) -> bool:
    return result.attempt.packed_lineage is not None


def _is_open(result: AttemptResult) -> bool:
    """Whether it is an ordinary run that was planned before its end."""
    return result.attempt.lineage is not None and not (result.attempt.lineage.has_completed or _is_heavy(result))


class DeliveryWorker:
    def __init__(
        self,
        settings: Settings,
        queue: RunQueue,
        api: LineageApi,
        pacer: Pacer,
        holder: str,
        heavy: HeavyWorker,
        timings: Timings,
    ) -> None:
        self._timings = timings
        self._sizes = heavy.sizes
        self._settings = settings
        self._queue = queue
        self._api = api
        self._pacer = pacer
        self._holder = holder
        self._log = log.bind(destination=queue.destination)
        self._breaker = Breaker(random.random, timings.retry)
        self._sender = Sender(api, pacer, self._breaker)
        read_pacer = Pacer(reads_per_minute(settings, api.destination))
        self._operation_workers = (
            Deleter(queue.database, api, pacer, lambda: self._sender.is_paused, timings),
            Verifier(queue.database, api, read_pacer, lambda: self._sender.is_paused, timings),
        )
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        self._in_flight: dict[asyncio.Task[None], AttemptResult] = {}
        self._finished: list[_Finished] = []
        self._wake, self._stopping = asyncio.Event(), False
        self._heavy = HeavyRuns(heavy, queue, settings, self._wake)
        # When a run last got through. Other runs' failures count only against that.
        self._last_success_at: float | None = None
        self._resumes, self._should_end_backoff = 0, False
        # Runs that the store has as taken, although nothing here works on them.
        self._may_have_orphans = False
        self._controls_read_at = self._reported_at = 0.0
        self._reported_health = Health.HEALTHY
        # The last minute's commits: when, their calls, and their settled events.
        self._recent: deque[tuple[float, int, int]] = deque()
        self._started_at = self._probed_at = time.time()
        self._orders = itertools.cycle((TakeOrder.UNTRIED_FIRST, TakeOrder.DUE))
        self._refusals = RefusalsInARow()

    async def run(self) -> None:
        """Until `stop`. Raises LeaseLost if another process takes over."""
        operation_tasks = []
        try:
            await self._in_thread(self._recover)
            operation_tasks = [asyncio.create_task(worker.run()) for worker in self._operation_workers]
            checks = check_outages(
                self._api, self._pacer, self._breaker, lambda: self._sender.is_paused, self._end_backoff, self._timings
            )
            operation_tasks.append(asyncio.create_task(checks))
            while not self._stopping:
                await self._sleep(await self._pass_or_wait())
            await self._drain()
        finally:
            unrecorded = self._active_runs()
            for task in (*self._in_flight, *operation_tasks):
                task.cancel()
            self._thread.shutdown(wait=False)
            self._heavy.cancel()
            await self._api.close()
            await self._undo_late_writes(unrecorded)

    def _active_runs(self) -> set[bytes]:
        results = [*self._in_flight.values(), *(result for result, _ in self._finished)]
        return {run.key for run in (*self._heavy.runs, *(result.attempt.run for result in results))}

    async def _undo_late_writes(self, keys: set[bytes]) -> None:
        """The lease fences the store, but not the API.

        A process that wakes from a freeze may have sent a run as it once stood, over its successor's newer one.
        """
        for _ in range(LATE_WRITE_TRIES):
            with contextlib.suppress(StoreUnavailable):
                keys = keys and await asyncio.to_thread(remembered.write_again, self._queue.database, keys, time.time())
            if not keys:
                return
            await asyncio.sleep(self._timings.poll)

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()

    def _end_backoff(self) -> None:
        self._should_end_backoff = True

    def _recover(self) -> None:
        record, now = destinations.read(self._queue.database, self._queue.destination), time.time()
        self._resumes, self._last_success_at = record.resumes, record.report.last_success_at
        self._sender.is_paused = record.paused_by_operator
        if record.report.health is not Health.HEALTHY:
            # A restart is often how the trouble was fixed.
            self._queue.end_backoff(now)
        crashed = self._queue.orphans(active=())
        self._queue.record([outcome_of_crash(run, *self._moment(now)) for run in crashed], now)

    def _moment(self, now: float) -> Moment:
        return Moment(now, self._last_success_at, random.random(), self._timings.retry)

    async def _pass_or_wait(self) -> float:
        try:
            return await self.single_pass()
        except StoreUnavailable as error:
            self._log.warning("delivery waits for the database", error=str(error))
            # A take may have committed although its plans did not.
            self._may_have_orphans = True
            # The status has no other way to learn why nothing moves.
            note = partial(faults.note, self._queue.database, self._queue.destination, str(error), time.time())
            await self._in_thread(partial(note, is_crash=False))
            return 1

    async def single_pass(self) -> float:
        """Stores what has finished, starts what is due, and says how long there is nothing more to do."""
        self._wake.clear()
        self._heavy.finish_done()
        await self._record_finished()
        await self._follow_controls()
        await self._report()
        if self._may_have_orphans:
            await self._release_orphans()
        room, now = self._room(), time.time()
        if room <= 0:
            return self._timings.poll
        is_probe, due_since = self._breaker.is_tripped, 0.0
        if not is_probe:
            due_at = await self._in_thread(self._queue.next_due_at)
            if due_at is None or due_at > now:
                return min(self._timings.poll, (due_at or float("inf")) - now)
            # Runs that keep failing get every other take, so that they neither starve nor hold up the rest.
            order = next(self._orders)
        elif (self._breaker.next_probe_at or 0) <= now:
            order, self._probed_at = TakeOrder.PROBE, now
        elif now - self._probed_at >= self._timings.new_run_probe:
            # A new run does not wait out a backoff that other runs have earned.
            order = TakeOrder.NEWEST_UNTRIED
            due_since = self._probed_at
            self._probed_at = now
        else:
            return self._timings.poll
        has_taken = await self._take_and_send(now, room, order, due_since, is_probe)
        return self._timings.gather if has_taken else self._timings.poll

    async def _take_and_send(self, now: float, room: int, order: TakeOrder, due_since: float, is_probe: bool) -> bool:
        """Says whether it took any run. Each is sent by a task of its own, which ends in `_on_finished`."""
        await self._in_thread(lambda: require_room_to_deliver(self._queue.database))
        unrecorded = (*self._in_flight.values(), *(result for result, _ in self._finished))
        open_runs = {result.attempt.run.key for result in unrecorded if _is_open(result)}
        taken = await self._in_thread(
            lambda: self._debounced(self._queue.take(now, room, order, due_since=due_since, open_runs=open_runs), now)
        )
        ordinary, heavy = self._heavy.split(taken, lambda run: run, self._sizes.is_large)
        if ordinary:
            read = partial(read_if_quick, max_seconds=self._timings.quick_sql)
            attempts = await self._in_thread(lambda: plan_attempts(self._queue, ordinary, self._settings, now, read))
            self._send([attempt for attempt in attempts if not attempt.is_slow], is_probe)
            heavy += [attempt.run for attempt in attempts if attempt.is_slow]

        def send(planned: asyncio.Task[list[RunAttempt]]) -> None:
            self._send(planned.result(), is_probe)

        being_sent = [result.attempt.run for result in self._in_flight.values() if _is_heavy(result)]
        if left := self._heavy.plan(heavy, being_sent, send, is_probe=is_probe):
            put_back = [Outcome(run.key, retry_at=time.time() + self._timings.no_room, lane=run.lane) for run in left]
            await self._in_thread(lambda: self._queue.record(put_back, now))
        return bool(taken)

    def _debounced(self, taken: list[DueRun], now: float) -> list[DueRun]:
        """Puts back the large open runs whose events are still being gathered, and gives the others."""
        waiting = {run.key: until for run in taken if (until := debounce_until(run, self._sizes)) > now}
        self._queue.record([Outcome(key, retry_at=until, is_debounced=True) for key, until in waiting.items()], now)
        return [run for run in taken if run.key not in waiting]

    def _send(self, attempts: list[RunAttempt], is_probe: bool) -> None:
        for attempt in attempts:
            result = self._sender.prepare(attempt, is_probe)
            task = asyncio.create_task(self._sender.send(result))
            self._in_flight[task] = result
            task.add_done_callback(self._on_finished)

    def _room(self) -> int:
        if self._sender.is_paused:
            return 0
        # About a second's worth of calls. More would only stand in line, ahead of live events.
        wanted = 1 if self._breaker.is_tripped else max(4, min(MAX_RUNS_IN_FLIGHT, int(self._pacer.pace.per_second)))
        return wanted - len(self._in_flight) - self._heavy.probes

    def _on_finished(self, task: asyncio.Task[None]) -> None:
        """Leaves the result for the next pass to store."""
        result, now = self._in_flight.pop(task), time.time()
        if not task.cancelled() and (error := task.exception()):
            self._log.error("a write raised", exc_info=error)
            result.has_crashed = True
        self._finished.append(_Finished(result, self._moment(now)))
        if result.meaning is Meaning.WRITTEN and result.calls:
            self._last_success_at = now
            self._refusals.clear()
            # What failed during the outage need not sit out its backoff.
            self._should_end_backoff |= result.is_probe and not self._breaker.is_tripped
        elif result.meaning is Meaning.REFUSED and result.answer:
            self._refusals.add(result.answer, now)
        self._wake.set()

    async def _record_finished(self) -> None:
        ordinary, heavy = self._heavy.split(
            self._finished, lambda finished: finished.result.attempt.run, lambda finished: _is_heavy(finished.result)
        )
        self._finished = list(ordinary)
        for finished in heavy:
            self._heavy.record(*finished, partial(self._end_record, finished))
        if ordinary:
            outcomes = await self._in_thread(partial(self._record, ordinary))
            del self._finished[: len(ordinary)]
            self._account_for_all([(one.result, outcome) for one, outcome in zip(ordinary, outcomes, strict=True)])

    def _record(self, finished: list[_Finished]) -> list[Outcome]:
        outcomes = [outcome_of(result, *moment) for result, moment in finished]
        self._queue.record(outcomes, time.time())
        return outcomes

    def _end_record(self, finished: _Finished, record: asyncio.Task[Outcome]) -> None:
        if error := record.exception():
            self._finished.append(finished)
            raise error
        self._account_for_all([(finished.result, record.result())])

    def _account_for_all(self, finished: list[tuple[AttemptResult, Outcome]]) -> None:
        now = time.time()
        for result, outcome in finished:
            self._account_for(result, outcome, now)
        calls, settled = (
            sum(result.calls for result, _ in finished),
            sum(len(outcome.settled) for _, outcome in finished),
        )
        self._recent.append((now, calls, settled))

    def _account_for(self, result: AttemptResult, outcome: Outcome, now: float) -> None:
        run, failure = result.attempt.run, outcome.late_failure
        for event in run.events:
            settlement = outcome.settled.get(event.id)
            if settlement and settlement.state is EventState.DELIVERED:
                metrics.DELIVERY_SECONDS.labels(self._queue.destination).observe(now - event.changed_at)
            elif settlement and settlement.state is EventState.FAILED:
                failure = settlement
        if failure:
            # Google's message may quote what it refused, so it stays in the store.
            ids = [event.id for event in run.events[:10]]
            self._log.warning("a run failed", job=run.job_name[:200], cause=failure.cause, event_ids=ids)

    async def _follow_controls(self) -> None:
        now = time.time()
        if now - self._controls_read_at >= self._timings.poll:
            record = await self._in_thread(lambda: destinations.read(self._queue.database, self._queue.destination))
            self._controls_read_at, self._sender.is_paused = now, record.paused_by_operator
            if record.resumes != self._resumes:
                self._resumes, self._should_end_backoff = record.resumes, True
                self._breaker.probe_at_once(now)
                for worker in self._operation_workers:
                    worker.end_backoff()
        if self._should_end_backoff:
            await self._in_thread(lambda: self._queue.end_backoff(now))
            self._should_end_backoff = False

    async def _release_orphans(self) -> None:
        active, now = self._active_runs(), time.time()
        await self._in_thread(
            lambda: self._queue.record(
                [Outcome(run.key, retry_at=now, lane=run.lane) for run in self._queue.orphans(active)], now
            )
        )
        self._may_have_orphans = False

    async def _report(self) -> None:
        now, breaker = time.time(), self._breaker
        has_changed = breaker.health is not self._reported_health or (breaker.last_error_at or 0) > self._reported_at
        is_busy = bool(self._recent) and self._recent[-1][0] > self._reported_at
        if now - self._reported_at < (0.2 if has_changed else 1 if is_busy else REPORT_SECONDS):
            return
        report = self._current_report(now)
        await self._in_thread(lambda: destinations.publish(self._queue.database, self._queue.lease, report, now))
        if report.health is not self._reported_health:
            cause = breaker.last_error.cause if breaker.last_error else None
            if report.health is Health.HEALTHY:
                self._log.info("destination is healthy")
            else:
                self._log.warning(f"destination is {report.health}", cause=cause, remedy=report.remedy)
        self._reported_at, self._reported_health = now, report.health

    def _current_report(self, now: float) -> DeliveryReport:
        while self._recent and self._recent[0][0] < now - 60:
            self._recent.popleft()
        minutes = min(60, max(1, now - self._started_at)) / 60
        breaker, error = self._breaker, self._breaker.last_error
        remedy = None
        if error and breaker.health is not Health.HEALTHY:
            remedy = RUNS_ARE_AT_FAULT if breaker.blames_runs else remedy_for(error, self._api.connection)
        refused_runs, commonest_refusal = self._refusals.if_many(now)
        return DeliveryReport(
            health=breaker.health,
            holder=self._holder,
            pace_per_minute=self._pacer.pace.per_second * 60,
            calls_per_minute=sum(calls for _, calls, _ in self._recent) / minutes,
            events_per_minute=sum(events for _, _, events in self._recent) / minutes,
            last_success_at=self._last_success_at,
            last_error=str(error) if error else None,
            last_error_at=breaker.last_error_at,
            remedy=remedy,
            refused_runs=refused_runs,
            commonest_refusal=commonest_refusal,
            next_probe_at=breaker.next_probe_at,
        )

    async def _drain(self) -> None:
        """Lets the runs in flight finish. Any that cannot are put back: repeating a write is safe."""
        await self._heavy.drain(0)
        if self._in_flight:
            _, late = await asyncio.wait(list(self._in_flight), timeout=self._timings.drain)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
        await self._record_finished()
        await self._heavy.drain(self._timings.drain)
        await self._release_orphans()

    async def _sleep(self, seconds: float) -> None:
        began = time.monotonic()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._wake.wait(), seconds)
        if self._in_flight and not self._stopping:
            await asyncio.sleep(self._timings.gather - (time.monotonic() - began))

    async def _in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)
