"""The real store, planner and sender under a clock of our own, so that a day passes in seconds."""

import asyncio
from collections.abc import Sequence

from benchmarks.report import expect
from benchmarks.rig import opened
from benchmarks.workload import DESTINATION, SETTINGS
from bridge.dataplex.answers import Meaning
from bridge.dataplex.connection import Connection
from bridge.dataplex.lineage_api import LineageApi
from bridge.dataplex.pace import Pacer
from bridge.delivery.breaker import Breaker
from bridge.delivery.outcomes import outcome_of
from bridge.delivery.planner import plan_attempts
from bridge.delivery.sender import Sender
from bridge.store.leases import Leases
from bridge.store.queue.arrivals import Arrival
from bridge.store.queue.runs import RunQueue

# The quota is what is being counted, so nothing is paced.
UNPACED = 10**9
# After the last event, for the runs that still wait for their neighbours.
AFTERMATH_SECONDS = 60


def live_through(database_url: str, emulator_address: str, arrivals: Sequence[Arrival]) -> None:
    """Stores each event at its time of receipt, and delivers each run at the moment that it falls due."""
    asyncio.run(_live_through(database_url, emulator_address, sorted(arrivals, key=lambda row: row["received_at"])))


async def _live_through(database_url: str, emulator_address: str, arrivals: list[Arrival]) -> None:
    api = LineageApi(Connection(SETTINGS.model_copy(update={"emulator_host": emulator_address}), DESTINATION))
    sender = Sender(api, Pacer(UNPACED), Breaker(lambda: 0))
    with opened(database_url) as (database, inbox):
        queue = RunQueue(database, Leases(database, "bench").acquire(str(DESTINATION)))
        for arrival in arrivals:
            await _deliver_until(arrival["received_at"], queue, sender)
            inbox.store([arrival])
        await _deliver_until(arrivals[-1]["received_at"] + AFTERMATH_SECONDS, queue, sender)
    await api.close()


async def _deliver_until(end: float, queue: RunQueue, sender: Sender) -> None:
    while (now := queue.next_due_at()) is not None and now <= end:
        results = [sender.prepare(one, False) for one in plan_attempts(queue, queue.take(now, 100), SETTINGS, now)]
        await asyncio.gather(*map(sender.send, results))
        expect(
            all(result.meaning is Meaning.WRITTEN and not result.attempt.failure for result in results), "a run failed"
        )
        queue.record([outcome_of(result, now, now, 0) for result in results], now)
