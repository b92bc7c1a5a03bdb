"""Work for operators that needs a destination's API. It runs beside delivery, and its trouble never stops that."""

import asyncio
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable

import structlog

from bridge import metrics
from bridge.dataplex.answers import Answer, judge
from bridge.dataplex.lineage_api import LineageApi
from bridge.dataplex.pace import Pacer
from bridge.dataplex.retry import backoff
from bridge.store.database import Database, StoreUnavailable

log = structlog.get_logger(__name__)

IDLE_SECONDS = 0.5
# Few enough to leave most of a shared pace to live events.
CALLS_IN_FLIGHT = 16


class Errand(ABC):
    def __init__(self, database: Database, api: LineageApi, pacer: Pacer, is_held: Callable[[], bool]) -> None:
        self._database, self._api, self._pacer, self._is_held = database, api, pacer, is_held
        self._destination = str(api.destination)
        self._failures, self._next_try_at = 0, 0.0

    @abstractmethod
    async def single_pass(self) -> bool:
        """Says whether there is more to do at once."""

    async def run(self) -> None:
        """Until it is cancelled, which is safe at any moment."""
        while True:
            is_busy = False
            try:
                is_busy = not self._is_held() and time.monotonic() >= self._next_try_at and await self.single_pass()
            except StoreUnavailable:
                # Delivery has said so in the log.
                self._back_off()
            except Exception:
                log.exception("an errand raised", destination=self._destination)
                self._back_off()
            if not is_busy:
                await asyncio.sleep(IDLE_SECONDS)

    def hurry(self) -> None:
        self._failures, self._next_try_at = 0, 0.0

    def _back_off(self) -> None:
        self._failures += 1
        self._next_try_at = time.monotonic() + backoff(self._failures, random.random())

    async def _paced(self, call: Callable[[], Awaitable[Answer]]) -> Answer:
        await self._pacer.turn(lambda: True)
        began = time.monotonic()
        answer = await call()
        metrics.API_SECONDS.labels(answer.method).observe(time.monotonic() - began)
        metrics.API_CALLS.labels(self._destination, answer.method, answer.code).inc()
        self._pacer.follow(judge(answer))
        return answer


def has_worked(answer: Answer) -> bool:
    """To a deletion or a read, that the thing is not there is an answer like any other."""
    return answer.code in ("OK", "NOT_FOUND")
