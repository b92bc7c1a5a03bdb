"""Tells a sender that guesses secrets from one that keeps sending the same wrong one."""

import threading

import structlog

from bridge.settings.secrets import hash_of

log = structlog.get_logger(__name__)

MAX_GUESSES = 20
WINDOW_SECONDS = 600
MAX_ADDRESSES = 10_000
# Before an answer of 429.
DELAY_SECONDS = 0.25


class Guesses:
    """It hears only of wrong secrets, so a right one gets in whatever else comes from its address."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # By address, oldest first: when its window began, and the hashes of what it has tried.
        self._tried: dict[str, tuple[float, set[bytes]]] = {}

    def are_too_many(self, address: str, wrong_secret: str, now: float) -> bool:
        with self._lock:
            while self._tried and self._is_oldest_due(now):
                del self._tried[next(iter(self._tried))]
            _, tried = self._tried.setdefault(address, (now, set()))
            if len(tried) <= MAX_GUESSES:
                tried.add(hash_of(wrong_secret)[:8])
                if len(tried) > MAX_GUESSES:
                    log.warning("somebody is guessing secrets", address=address, wrong_secrets=len(tried))
            return len(tried) > MAX_GUESSES

    def _is_oldest_due(self, now: float) -> bool:
        began, _ = next(iter(self._tried.values()))
        return len(self._tried) > MAX_ADDRESSES or now - began > WINDOW_SECONDS
