"""Proof of arrival: reads back from the API what the bridge has delivered, and plans again what is missing."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from bridge.dataplex.answers import Answer, Meaning, judge
from bridge.dataplex.lineage_api import Readback
from bridge.delivery.operation_worker import CALLS_IN_FLIGHT, OperationWorker, has_worked
from bridge.plan.amendments import shortfall, worth_checking
from bridge.settings import Settings
from bridge.settings.model import MULTI_REGIONS, QUOTA_SHARE
from bridge.store.operations import OperationRecord
from bridge.store.queue import verification
from bridge.store.queue.remembered import RememberedRun
from bridge.store.queue.verification import RunComparison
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
        work = await asyncio.to_thread(verification.next_runs, self._database, self._destination, CALLS_IN_FLIGHT)
        if work is None:
            return False
        operation, runs = work
        try:
            findings = await self._check_all(runs)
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
            verification.record, self._database, operation, self._destination, findings, time.time()
        )

    def _report(self, operation: OperationRecord, error: str, is_final: bool) -> None:
        verification.report_failure(self._database, operation, self._destination, error, is_final, time.time())

    async def _check_all(self, runs: Sequence[RememberedRun]) -> list[RunComparison]:
        checks = [asyncio.create_task(self._check(run)) for run in runs]
        try:
            return await asyncio.gather(*checks)
        finally:
            for check in checks:
                check.cancel()

    async def _check(self, run: RememberedRun) -> RunComparison:
        expected, found = worth_checking(run.memory(), time.time()), Readback()
        if expected.run:
            await self._read(partial(self._api.read_run, run.name, found))
        while found.state and expected.lineage_events and found.next_page is not None:
            await self._read(partial(self._api.read_lineage_events, run.name, found))
        return RunComparison(run, expected, shortfall(expected, found.state, found.lineage_events))

    async def _read(self, call: Callable[[], Awaitable[Answer]]) -> None:
        if not has_worked(answer := await self._pacer.call(call)):
            raise ReadFailed(answer)
