"""Makes a verification's calls in one destination, at that destination's pace."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

from bridge.dataplex.answers import Answer, Meaning, judge
from bridge.delivery.operation_worker import CALLS_IN_FLIGHT, OperationWorker, has_worked
from bridge.operations import verify
from bridge.operations.verify import RunComparison
from bridge.settings import Settings
from bridge.settings.model import MULTI_REGIONS, QUOTA_SHARE
from bridge.store.operations import OperationRecord
from bridge.store.queue.remembered import RememberedRun
from bridge.translate.lineage import Destination


def reads_per_minute(settings: Settings, destination: Destination) -> float:
    """Its part of Google's read quota. A verification reads all destinations at once."""
    quota = 1000 if destination.location in MULTI_REGIONS else 2000
    sharing = sum(settings.quota_of(other) == settings.quota_of(destination) for other in settings.destinations)
    return quota * QUOTA_SHARE / max(1, sharing)


class ReadFailed(Exception):
    def __init__(self, answer: Answer) -> None:
        self.answer = answer


class Verifier(OperationWorker):
    async def single_pass(self) -> bool:
        work = await asyncio.to_thread(verify.next_runs, self._database, self._destination, CALLS_IN_FLIGHT)
        if work is None:
            return False
        operation, runs = work
        try:
            findings = await self._check_all(runs, bool(operation.subject.get("search")))
        except ReadFailed as failure:
            # Unlike a deletion, it is not worth finishing later: the operator wants to know now.
            is_final = judge(failure.answer) in (Meaning.BLOCKED, Meaning.REFUSED)
            error = self._api.explain(failure.answer)
            await asyncio.to_thread(self._report, operation, error, is_final)
            if not is_final:
                self._back_off()
            return False
        self.hurry()
        return await asyncio.to_thread(
            verify.record, self._database, operation, self._destination, findings, time.time()
        )

    def _report(self, operation: OperationRecord, error: str, is_final: bool) -> None:
        verify.report_failure(self._database, operation, self._destination, error, is_final, time.time())

    async def _check_all(self, runs: Sequence[RememberedRun], search: bool) -> list[RunComparison]:
        checks = [
            asyncio.create_task(verify.compare(run, self._api, self._read, time.time(), search=search)) for run in runs
        ]
        try:
            return await asyncio.gather(*checks)
        finally:
            for check in checks:
                check.cancel()

    async def _read(self, call: Callable[[], Awaitable[Answer]]) -> None:
        if not has_worked(answer := await self._pacer.call(call)):
            raise ReadFailed(answer)
