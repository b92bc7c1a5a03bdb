"""Tells a destination's trouble from one run's. While it is tripped, one probe at a time is all that goes out."""

from collections.abc import Callable

from bridge.dataplex.answers import Answer, Meaning, Method
from bridge.dataplex.retry import backoff
from bridge.store.destinations import Health

FAILURES_TO_TRIP = 5
REFUSED_JOBS_TO_TRIP = 20


class Breaker:
    def __init__(self, jitter: Callable[[], float]) -> None:
        self._jitter = jitter
        # Since the last call that worked. Distinct runs, so that one bad run cannot stop the others.
        self._failing_runs: set[bytes] = set()
        self._refused_jobs: set[str] = set()
        self._probes = 0
        self.health = Health.HEALTHY
        self.next_probe_at: float | None = None
        self.last_error: Answer | None = None
        self.last_error_at: float | None = None

    @property
    def is_tripped(self) -> bool:
        return self.next_probe_at is not None

    def observe(
        self, answer: Answer, meaning: Meaning, now: float, *, run: bytes | None, job: str, is_probe: bool
    ) -> Meaning:
        """Takes in one call, and says what it means for its run. `run` is None if the run is known to be at fault."""
        if meaning is Meaning.WRITTEN:
            self.reset()
            return meaning
        if meaning is Meaning.PARENT_GONE:
            return meaning
        self.last_error, self.last_error_at = answer, now
        if meaning is Meaning.REFUSED and not self._refuses_everything(answer, job):
            return meaning
        if meaning in (Meaning.BLOCKED, Meaning.REFUSED):
            self.health = Health.PAUSED
            self._trip(now, is_probe)
            return Meaning.BLOCKED
        self.health = Health.DEGRADED
        if meaning is Meaning.RETRY and run is not None:
            self._failing_runs.add(run)
        if is_probe or len(self._failing_runs) >= FAILURES_TO_TRIP:
            self._trip(now, is_probe)
        return meaning

    def reset(self) -> None:
        self._failing_runs.clear()
        self._refused_jobs.clear()
        self._probes, self.next_probe_at, self.health = 0, None, Health.HEALTHY

    def probe_at_once(self, now: float) -> None:
        if self.is_tripped:
            self._probes, self.next_probe_at = 0, now

    def _refuses_everything(self, answer: Answer, job: str) -> bool:
        # A lineage event is sent only after its process and run were accepted, so its refusal is its own.
        if answer.method is Method.CREATE_LINEAGE_EVENT:
            return False
        if len(self._refused_jobs) < REFUSED_JOBS_TO_TRIP:
            self._refused_jobs.add(job)
        return len(self._refused_jobs) >= REFUSED_JOBS_TO_TRIP

    def _trip(self, now: float, is_probe: bool) -> None:
        # Calls that were already in flight fail together. Only a probe lengthens the wait.
        if is_probe or not self.is_tripped:
            self._probes += 1
            self.next_probe_at = now + backoff(self._probes, self._jitter())
