"""Plans and records heavy runs in a worker process, so that no other run waits for them.

A run is heavy if it is large, or if its SQL is slow to read. The worker has its own connections to the store. Only
the run's writes come to the delivery process, which sends them. Its lineage comes packed, and goes back to be recorded.
"""

import asyncio
import contextlib
import pickle
import time
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import structlog
from structlog.testing import capture_logs

from bridge.delivery.outcomes import Moment, outcome_of
from bridge.delivery.planner import RunAttempt, plan_attempts
from bridge.delivery.sender import AttemptResult
from bridge.settings import Settings
from bridge.store.database import Database
from bridge.store.leases import Lease, LeaseLost
from bridge.store.limits import Limits
from bridge.store.packing import compress, decompress
from bridge.store.queue.history import History
from bridge.store.queue.runs import MAX_BYTES_PER_TAKE, PROGRESS_TYPES, DueRun, Outcome, RunQueue, Settlement
from bridge.store.schema import EventState
from bridge.translate.sql.cache import not_read
from bridge.worker_process import WorkerFailed, WorkerProcess

log = structlog.get_logger(__name__)
T = TypeVar("T")

LONGEST_DEBOUNCE_SECONDS = 600
MAX_DEBOUNCED_EVENTS = 1000
MAX_CPU_SECONDS = 300
MAX_MEMORY_MIB = 640


class Sizes(NamedTuple):
    """Which runs are large, and how many heavy ones a destination holds at once."""

    # Either can hold some thousands of datasets. An ordinary run has a tenth as much, or less.
    large_event_bytes: int = 256 * 1024
    large_packed_bytes: int = 16 * 1024
    # Planning and recording this much of a packed run takes about a twentieth of a second.
    bytes_per_debounce_second: int = 1000
    # Slow runs leave room for large ones. The rest stay in the store.
    max_runs: int = 128
    max_runs_with_slow: int = 32

    def is_large(self, run: DueRun) -> bool:
        return _packed_bytes(run) > self.large_packed_bytes or _event_bytes(run) > self.large_event_bytes


class HeavyWorker:
    """The worker process, which all destinations share. It starts when it is first needed."""

    def __init__(
        self, cpu_seconds: float = MAX_CPU_SECONDS, memory_mib: int = MAX_MEMORY_MIB, sizes: Sizes = Sizes()
    ) -> None:
        self.sizes = sizes
        self._process = WorkerProcess(memory_mib)
        self._cpu_seconds = cpu_seconds
        # Hold it for each `call`. It is given in the order of asking.
        self.turn = asyncio.Lock()

    async def call(self, queue: RunQueue, function: Callable[..., T], *arguments: object) -> T:
        """Calls the function with the worker's own copy of the queue. Raises WorkerFailed."""
        address = _QueueAddress(queue.database.place, queue.database.limits, queue.lease, queue.keeps_catalog)
        result, records = await asyncio.to_thread(
            self._process.call, self._cpu_seconds, _with_queue, address, function, arguments
        )
        for record in records:
            getattr(log, record.pop("log_level"))(**record)
        if isinstance(result, LeaseLost):
            raise result
        return cast(T, result)

    def close(self) -> None:
        self._process.close()


class _QueueAddress(NamedTuple):
    database: str | Path
    limits: Limits
    lease: Lease
    keeps_catalog: bool


class _Work(NamedTuple):
    run: DueRun
    finish: Callable[[asyncio.Task[Any]], None]
    is_probe: bool = False


def debounce_until(run: DueRun, sizes: Sizes) -> float:
    """A run is planned whole, so each event of a growing stream would cost more than the last.

    So a large run's progress events are gathered for a time in proportion to its size. Its end and a replay never wait.
    """
    is_progress = all(event.event_type in PROGRESS_TYPES and not event.replay_id for event in run.events)
    if _packed_bytes(run) <= sizes.large_packed_bytes or run.amended_by or run.permits or not is_progress:
        return 0
    attempts = History.unpacked(run.history).attempts
    if not 0 < len(run.events) < MAX_DEBOUNCED_EVENTS or not attempts or attempts[-1].result == "retrying":
        return 0
    return attempts[-1].at + min(LONGEST_DEBOUNCE_SECONDS, _packed_bytes(run) / sizes.bytes_per_debounce_second)


class HeavyRuns:
    """One destination's work for the worker process. `finish` gets each piece's task, in a call of `finish_done`."""

    def __init__(self, worker: HeavyWorker, queue: RunQueue, settings: Settings, wake: asyncio.Event) -> None:
        self._worker = worker
        self._queue = queue
        self._settings = settings
        self._wake = wake
        self._work: dict[asyncio.Task[Any], _Work] = {}
        self._is_draining = False
        # Only one slow run at a time stands in the worker's line, so the others wait behind all quicker work.
        self._slow_turn = asyncio.Lock()

    @property
    def runs(self) -> list[DueRun]:
        return [work.run for work in self._work.values()]

    @property
    def probes(self) -> int:
        return sum(work.is_probe for work in self._work.values())

    def split(
        self, items: Sequence[T], run_of: Callable[[T], DueRun], is_heavy: Callable[[T], bool]
    ) -> tuple[list[T], list[T]]:
        """The ordinary items, and those for the worker.

        A job's runs share its process and its part of the ledger, so only one side works on a job at a time.
        """
        jobs = {run.job for run in (*self.runs, *map(run_of, filter(is_heavy, items)))}
        sides: tuple[list[T], list[T]] = ([], [])
        for item in items:
            sides[run_of(item).job in jobs].append(item)
        return sides

    def plan(
        self,
        runs: Sequence[DueRun],
        being_sent: Sequence[DueRun],
        finish: Callable[[asyncio.Task[list[RunAttempt]]], None],
        *,
        is_probe: bool,
    ) -> list[DueRun]:
        """Gives those for which there is no room just now."""
        sizes = self._worker.sizes
        taken = [_packed_bytes(run) + _event_bytes(run) for run in (*self.runs, *being_sent)]
        left = []
        for run in runs:
            most = sizes.max_runs if sizes.is_large(run) else sizes.max_runs_with_slow
            if len(taken) >= most or sum(taken) >= MAX_BYTES_PER_TAKE:
                left.append(run)
            else:
                taken.append(_packed_bytes(run) + _event_bytes(run))
                self._start(self._plan_in_turn(run), _Work(run, finish, is_probe))
        return left

    def record(self, result: AttemptResult, moment: Moment, finish: Callable[[asyncio.Task[Outcome]], None]) -> None:
        self._start(self._record(result, moment), _Work(result.attempt.run, finish))

    def finish_done(self) -> None:
        """What `finish` raises is passed on."""
        for task in [task for task in self._work if task.done()]:
            self._work.pop(task).finish(task)

    async def drain(self, seconds: float) -> None:
        """From now on no plan begins or is given out. Their runs stay taken."""
        self._is_draining = True
        if self._work:
            await asyncio.wait(list(self._work), timeout=seconds)
        self.finish_done()

    def cancel(self) -> None:
        for task in self._work:
            task.cancel()

    def _start(self, coroutine: Coroutine[None, None, object], work: _Work) -> None:
        task = asyncio.create_task(coroutine)
        task.add_done_callback(lambda _: self._wake.set())
        self._work[task] = work

    async def _plan_in_turn(self, run: DueRun) -> list[RunAttempt]:
        async with contextlib.nullcontext() if self._worker.sizes.is_large(run) else self._slow_turn, self._worker.turn:
            attempts = [] if self._is_draining else await self._plan(run)
        return [] if self._is_draining else attempts

    async def _plan(self, run: DueRun) -> list[RunAttempt]:
        try:
            return await self._worker.call(self._queue, _plan, run, self._settings)
        except WorkerFailed as failure:
            problem = str(failure)
        try:
            return await self._worker.call(self._queue, _plan_tables, run, self._settings, problem)
        except WorkerFailed as failure:
            return [RunAttempt(run, History.unpacked(run.history), failure=_failure("planned", failure))]

    async def _record(self, result: AttemptResult, moment: Moment) -> Outcome:
        # The shared process has a lock, which cannot leave this process.
        result = replace(result, process=None)
        async with self._worker.turn:
            try:
                return await self._worker.call(self._queue, _record, result, moment)
            except WorkerFailed as failure:
                failed = result.attempt.failure or _failure("recorded in the ledger", failure)
        result.attempt = replace(result.attempt, packed_lineage=None, settled_run=None, failure=failed)
        return await asyncio.to_thread(_record, self._queue, result, moment)


def _failure(step: str, failure: WorkerFailed) -> Settlement:
    remedy = "Have its producer report fewer datasets in one run, or leave some out with rules.drop_datasets."
    return Settlement(EventState.FAILED, "TOO_HEAVY", f"The run cannot be {step}: {failure}. {remedy}")


def _event_bytes(run: DueRun) -> int:
    return sum(event.size for event in run.events)


def _packed_bytes(run: DueRun) -> int:
    return len(run.folded or b"") + len(run.memory or b"")


# The rest runs in the worker process.


@cache
def _database(place: str | Path, limits: Limits) -> Database:
    return Database(place, limits=limits)


def _with_queue(
    address: _QueueAddress, function: Callable[..., T], arguments: tuple[object, ...]
) -> tuple[T | LeaseLost, list[Any]]:
    """Also gives what was logged, for the parent to write in its format."""
    queue = RunQueue(_database(address.database, address.limits), address.lease, keeps_catalog=address.keeps_catalog)
    with capture_logs() as records:
        try:
            return function(queue, *arguments), records
        except LeaseLost as lost:
            return lost, records


def _plan(queue: RunQueue, run: DueRun, settings: Settings) -> list[RunAttempt]:
    return list(map(_packed, plan_attempts(queue, [run], settings, time.time())))


def _plan_tables(queue: RunQueue, run: DueRun, settings: Settings, problem: str) -> list[RunAttempt]:
    """For a run whose first plan ended the worker."""
    settings = settings.model_copy(update={"rules": settings.rules.model_copy(update={"column_links": False})})
    attempts = plan_attempts(queue, [run], settings, time.time(), lambda _: not_read(problem))
    for attempt in attempts:
        attempt.history.notes.append(f"The run has no column links, since with them {problem}.")
    return list(map(_packed, attempts))


def _packed(attempt: RunAttempt) -> RunAttempt:
    packed = compress(pickle.dumps((attempt.lineage, attempt.settled_run)))
    return replace(attempt, lineage=None, settled_run=None, packed_lineage=packed)


def _record(queue: RunQueue, result: AttemptResult, moment: Moment) -> Outcome:
    if packed := result.attempt.packed_lineage:
        result.attempt.lineage, result.attempt.settled_run = pickle.loads(decompress(packed))
    outcome = outcome_of(result, *moment)
    queue.record([outcome], time.time())
    return replace(outcome, settled_run=None)
