"""One thread that commits for many requests. Those that come during a commit share the next, and none waits idly."""

import asyncio
import queue
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from bridge.store.database import StoreUnavailable
from bridge.store.queue.arrivals import Arrival

MAX_EVENTS_PER_COMMIT = 1000
# Well past every time limit that a commit is under.
STUCK_SECONDS = 120

Request = tuple[Sequence[Arrival], Future[list[bool]]]


class SharedCommits:
    def __init__(self, name: str, answer: Callable[[list[Request]], None]) -> None:
        """`answer` commits a group, and tells each request which of its events were new. `name` is for errors."""
        self._name, self._answer = name, answer
        self._requests: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._busy_since: float | None = None
        self._writer = threading.Thread(target=self._write_until_closed, name=f"{name} commits", daemon=True)
        self._writer.start()

    def store(self, arrivals: Sequence[Arrival], seconds: float) -> list[bool]:
        return [is_new for part in parts(arrivals) for is_new in self._awaited(part, seconds)]

    async def store_async(self, arrivals: Sequence[Arrival], seconds: float) -> list[bool]:
        # Lets the loop judge the other events of its turn first, so that they all share one commit.
        await asyncio.sleep(0)
        stored: list[bool] = []
        for part in parts(arrivals):
            answer = self._submit(part)
            try:
                async with asyncio.timeout(seconds):
                    stored += await asyncio.wrap_future(answer)
            except TimeoutError:
                raise self._too_slow(answer, seconds) from None
        return stored

    def probe(self, seconds: float) -> None:
        """Waits for a commit of nothing."""
        self._awaited([], seconds)

    def check_alive(self) -> None:
        since = self._busy_since
        if not self._writer.is_alive() or (since is not None and time.monotonic() - since > STUCK_SECONDS):
            raise StoreUnavailable(f"The thread that commits to the {self._name} is stuck.", "Restart the bridge.")

    def close(self) -> None:
        self._requests.put(None)
        self._writer.join(STUCK_SECONDS)

    def _submit(self, arrivals: Sequence[Arrival]) -> Future[list[bool]]:
        answer: Future[list[bool]] = Future()
        self._requests.put((arrivals, answer))
        return answer

    def _awaited(self, arrivals: Sequence[Arrival], seconds: float) -> list[bool]:
        answer = self._submit(arrivals)
        try:
            return answer.result(seconds)
        except TimeoutError:
            raise self._too_slow(answer, seconds) from None

    def _too_slow(self, answer: Future[list[bool]], seconds: float) -> StoreUnavailable:
        answer.cancel()
        return StoreUnavailable(f"The {self._name} took more than {seconds:g} s to commit.")

    def _write_until_closed(self) -> None:
        while (first := self._requests.get()) is not None:
            group, size = [first], len(first[0])
            while size < MAX_EVENTS_PER_COMMIT and not self._requests.empty():
                if (request := self._requests.get()) is None:
                    self._requests.put(None)
                    break
                group.append(request)
                size += len(request[0])
            if wanted := [request for request in group if request[1].set_running_or_notify_cancel()]:
                self._busy_since = time.monotonic()
                self._answer(wanted)
                self._busy_since = None


def parts(arrivals: Sequence[Arrival]) -> list[Sequence[Arrival]]:
    """A large batch takes turns with other requests. If it fails midway, its retry finds duplicates."""
    return [arrivals[start : start + MAX_EVENTS_PER_COMMIT] for start in range(0, len(arrivals), MAX_EVENTS_PER_COMMIT)]
