"""Background chores. One process does them for the whole deployment, each in short steps."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import structlog

from bridge.dataplex.retry import Backoff
from bridge.delivery.passes import repeat
from bridge.delivery.timings import Timings
from bridge.errors import where_raised
from bridge.operations import running
from bridge.operations.running import PreviewBuilder
from bridge.plan.renewal import lapsing
from bridge.plan.writes import DAY
from bridge.settings import Settings
from bridge.store import operations
from bridge.store.counts import samples, tallies
from bridge.store.database import Database, StoreUnavailable
from bridge.store.leases import LeaseLost, Leases
from bridge.store.ledger import job_summaries, link_counts
from bridge.store.operations import OperationRecord
from bridge.store.queue import remembered, reroute, retention
from bridge.store.schema import EventState
from bridge.translate.routes import choose_destination

log = structlog.get_logger(__name__)

# Between the steps of a long chore, so that receivers get their turn at the database.
GAP_SECONDS = 0.05
SAMPLE_SECONDS = 20
SWEEP_SECONDS = 60
# Between two passes over all the runs that the ledger needs.
REVIEW_SECONDS = 6 * 3600
# Where an operation is held up, if not in a destination's API.
HERE = "the bridge"
TRIED_AGAIN = "The step is tried again. If this lasts, cancel the operation and give it narrower filters."


class Periodic:
    """Takes one step of a long pass at a time, and begins the pass again every so many seconds."""

    def __init__(self, seconds: float, begin: Callable[[float], Iterator[None]], at_first: float | None = None) -> None:
        """With `at_first`, the waits begin at so many seconds, and double."""
        self._seconds, self._wait = seconds, at_first or seconds
        self._begin = begin
        self._steps: Iterator[None] | None = None
        self._next_at = 0.0

    def step(self, now: float) -> bool:
        """Says whether there is more to do at once. A pass that raises begins again."""
        if now < self._next_at:
            return False
        steps, self._steps = self._steps or self._begin(now), None
        for _ in steps:
            self._steps = steps
            return True
        self._next_at, self._wait = now + self._wait, min(self._seconds, 2 * self._wait)
        return False


class Upkeep:
    def __init__(self, settings: Settings, database: Database, leases: Leases, timings: Timings = Timings()) -> None:
        self._timings = timings
        self._settings = settings
        self._database = database
        self._leases = leases
        self._configured = {str(destination) for destination in settings.destinations}
        self._keep_days = {
            EventState.DELIVERED: settings.keep_delivered_days,
            EventState.SKIPPED: settings.keep_skipped_days,
            EventState.REJECTED: settings.keep_skipped_days,
        }
        if settings.keep_failed_days is not None:
            self._keep_days[EventState.FAILED] = settings.keep_failed_days
        self._sweep_seconds = max(1, min(SWEEP_SECONDS, min(self._keep_days.values()) * 86_400))
        self._next_sample_at = self._next_sweep_at = 0.0
        self._previews = PreviewBuilder(database, settings)
        self._run_sweep = Periodic(REVIEW_SECONDS, partial(retention.sweep_runs, database))
        # An older replica runs beside this one only during an upgrade, and so soon after this one's start.
        self._summaries = Periodic(
            REVIEW_SECONDS, lambda _: job_summaries.follow_other_releases(database), at_first=SWEEP_SECONDS
        )
        # Often enough that a link is renewed well within the days that Google has left for it.
        renewal_seconds = min(REVIEW_SECONDS, settings.renew_after_days * DAY / 4)
        self._renewal = Periodic(renewal_seconds, self._find_renewals)
        # By the id of an operation whose step has raised.
        self._backoffs: defaultdict[int, Backoff] = defaultdict(partial(Backoff, timings.retry))
        self._chore_backoffs: defaultdict[str, Backoff] = defaultdict(partial(Backoff, timings.retry))
        self._stopping = asyncio.Event()

    async def run(self) -> None:
        await repeat(
            "Upkeep",
            lambda: asyncio.to_thread(self.single_pass, time.time()),
            idle_seconds=self._timings.idle,
            delays=self._timings.retry,
            busy_seconds=GAP_SECONDS,
            stopping=self._stopping,
        )

    def stop(self) -> None:
        self._stopping.set()

    def single_pass(self, now: float) -> bool:
        """Says whether there is more to do at once."""
        # The sweep is first, since it is what frees a full disk.
        have_more = [
            self._run_isolated("retention", self._sweep, now),
            self._run_isolated("samples", self._sample, now),
            # Each operation has a backoff of its own.
            self._step_operations(now),
            self._run_isolated("previews", self._previews.step, now),
            self._run_isolated("rerouting", self._reroute, now),
            self._run_isolated("summaries", self._summaries.step, now),
            self._run_isolated("forgetting runs", self._run_sweep.step, now),
            self._settings.renews and self._run_isolated("renewal", self._renewal.step, now),
        ]
        return any(have_more)

    def _run_isolated(self, name: str, chore: Callable[[float], bool], now: float) -> bool:
        """A chore that always fails, or runs out of time, holds up no other."""
        backoff = self._chore_backoffs[name]
        if not backoff.is_due(now):
            return False
        try:
            has_more = chore(now)
        except (StoreUnavailable, LeaseLost) as error:
            log.warning("upkeep waits for the database", chore=name, error=str(error))
        except Exception:
            log.exception("a chore raised", chore=name)
        else:
            backoff.reset()
            return has_more
        backoff.fail(time.time())
        return False

    def _sweep(self, now: float) -> bool:
        if now >= self._next_sweep_at and not retention.sweep(self._database, self._keep_days, now):
            self._next_sweep_at = now + self._sweep_seconds
        return now >= self._next_sweep_at

    def _sample(self, now: float) -> bool:
        if now >= self._next_sample_at:
            samples.take(self._database, now)
            tallies.compact(self._database)
            self._next_sample_at = now + SAMPLE_SECONDS
            link_counts.refresh(self._database, now)
        return False

    def _step_operations(self, now: float) -> bool:
        with self._database.read() as connection:
            under_way = operations.running(connection)
        stepped = [
            self._step_operation(operation, now)
            for operation in under_way
            if self._backoffs.get(operation.id, Backoff()).is_due(now)
        ]
        return any(stepped)

    def _step_operation(self, operation: OperationRecord, now: float) -> bool:
        """Takes a step, and tells the operator what stands in the way."""
        try:
            is_busy, error_text = (
                running.step(self._database, self._settings, operation, now),
                self._removed_destinations(operation),
            )
            self._backoffs.pop(operation.id, None)
        except StoreUnavailable as error:
            # Its own statement may be what is too slow. If the database is away, saying so fails too.
            self._backoffs[operation.id].fail(time.time())
            is_busy, error_text = False, f"{error.cause.rstrip('.')}. {error.remedy or TRIED_AGAIN}"
        except Exception as error:  # noqa: BLE001 - one operation's fault must not stop the others
            is_busy, error_text = False, self._fault(operation, error, now)
        if error_text != operation.error_in(HERE):
            with self._database.write() as connection:
                operations.report(connection, operation.id, HERE, error_text)
        return is_busy

    def _removed_destinations(self, operation: OperationRecord) -> str | None:
        removed = running.removed_destinations(self._database, self._settings, operation)
        if not removed:
            return None
        return f"{min(removed)} is no longer configured. Configure it again, or cancel the operation."

    def _fault(self, operation: OperationRecord, error: Exception, now: float) -> str:
        self._backoffs[operation.id].fail(now)
        where = where_raised(error)
        log.error("an operation raised", id=operation.id, error=where)
        return (
            f"{where}. This is a fault in the bridge: the operation goes on after an upgrade, unless it is cancelled."
        )

    def _find_renewals(self, now: float) -> Iterator[None]:
        rules, age = self._settings.rules, self._settings.renew_after_days * DAY
        for page in remembered.each_lasting(self._database, now):
            runs = (run for _, run in page if run and run.destination in self._configured)
            keys = [run.key for run in runs if lapsing(run.memory(), rules, age, now)]
            remembered.make_due_for_renewal(self._database, keys, now)
            yield

    def _reroute(self, now: float) -> bool:
        """Moves the runs that an operator has let leave a destination which is no longer configured."""
        with self._database.read() as connection:
            removed = reroute.destinations_to_leave(connection) - self._configured
        moved = 0
        for name in removed:
            # During a rolling change of the routes, an older replica may still deliver for it.
            if lease := self._leases.acquire(name):
                runs = reroute.reroute(self._database, lease, self._choose, now)
                self._leases.release(lease)
                log.info("routed runs again", old_destination=name, runs=runs)
                moved += runs
        return moved > 0

    def _choose(self, key_name: str | None, namespace: str, job: str) -> str:
        """Routes by dataset are left to the delivery of the destination that this gives."""
        routes, default = self._settings.routes, self._settings.require_destination()
        return str(choose_destination(routes, default, key_name, namespace, job))
