"""Tells the store of requests that were turned away, so that every replica's status knows. No answer waits for it."""

import asyncio
import time

from bridge.store.counts import turned_away
from bridge.store.counts.turned_away import Obstacle, TurnedAway
from bridge.store.database import Database, StoreUnavailable
from bridge.store.queue.arrivals import bounded

# The first few show at once, and a flood costs one commit a second.
FIRST_PAUSE_SECONDS = 0.005
LONGEST_PAUSE_SECONDS = 1.0


class TurnedAwayLog:
    """Use it on one event loop."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._unsaved: dict[Obstacle, TurnedAway] = {}
        self._saving: asyncio.Task[None] | None = None

    def note(self, obstacle: Obstacle, address: str, answer: str) -> None:
        now = time.time()
        news = TurnedAway(1, now, now, bounded(address), bounded(answer))
        self._unsaved = _joined(self._unsaved, {obstacle: news})
        if self._saving is None or self._saving.done():
            self._saving = asyncio.create_task(self._save())

    async def _save(self) -> None:
        pause = FIRST_PAUSE_SECONDS
        while self._unsaved:
            news, self._unsaved = self._unsaved, {}
            try:
                await asyncio.to_thread(turned_away.add, self._database, news)
            except StoreUnavailable:
                # Most likely that is why they were turned away. The status tells of them once it is back.
                self._unsaved = _joined(news, self._unsaved)
            await asyncio.sleep(pause)
            pause = min(LONGEST_PAUSE_SECONDS, pause * 2)


def _joined(earlier: dict[Obstacle, TurnedAway], later: dict[Obstacle, TurnedAway]) -> dict[Obstacle, TurnedAway]:
    return earlier | {key: earlier[key].followed_by(news) if key in earlier else news for key, news in later.items()}
