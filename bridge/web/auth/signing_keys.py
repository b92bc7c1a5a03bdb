"""Google's public keys, fetched seldom and kept through an outage of the server that publishes them."""

import threading
import time
from collections.abc import Callable

import requests
import structlog
from werkzeug.http import parse_cache_control_header

from bridge.web.problems import Refusal

log = structlog.get_logger(__name__)

# Under the 5 s for which the OpenLineage clients wait.
TIMEOUT_SECONDS = 2
# Also the bound on how often tokens with made-up key ids can cause a fetch.
PAUSE_SECONDS = 5
FRESH_SECONDS = 3600
USABLE_SECONDS = 86_400


class SigningKeys:
    def __init__(self, url: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._url, self._clock = url, clock
        self._keys: dict[str, str] = {}
        self._fresh_until = self._usable_until = self._next_fetch_at = float("-inf")
        self._is_unreachable = False
        self._fetching = threading.Lock()

    def find(self, key_id: str) -> str | None:
        """The key as PEM, or None if Google has no such key. Where that cannot be known, the answer is 503."""
        key = self._held(key_id)
        if key is None:
            with self._fetching:
                self._fetch_if_due()
            key = self._held(key_id)
            if key is None and self._is_unreachable:
                # After a 401 a producer drops its event. After a 503 it sends it again.
                raise Refusal(503, f"The token cannot be checked while {self._url} does not answer. Try again.")
        elif self._clock() >= max(self._fresh_until, self._next_fetch_at) and self._fetching.acquire(blocking=False):
            threading.Thread(target=self._renew, name="signing-keys", daemon=True).start()
        return key

    def _held(self, key_id: str) -> str | None:
        return self._keys.get(key_id) if self._clock() < self._usable_until else None

    def _renew(self) -> None:
        try:
            self._fetch_if_due()
        finally:
            self._fetching.release()

    def _fetch_if_due(self) -> None:
        if self._clock() < self._next_fetch_at:
            return
        try:
            self._keys, seconds = _download(self._url)
        except (requests.RequestException, ValueError) as error:
            log.warning("cannot fetch Google's signing keys", url=self._url, error=str(error))
            self._is_unreachable = True
        else:
            self._is_unreachable = False
            self._fresh_until, self._usable_until = self._clock() + seconds, self._clock() + USABLE_SECONDS
        self._next_fetch_at = self._clock() + PAUSE_SECONDS


def _download(url: str) -> tuple[dict[str, str], float]:
    """The keys by id, and for how long they are fresh."""
    response = requests.get(url, timeout=TIMEOUT_SECONDS, allow_redirects=False)
    response.raise_for_status()
    keys = response.json()
    if not (isinstance(keys, dict) and keys and all(str(key).startswith("-----BEGIN") for key in keys.values())):
        raise ValueError("the answer is not a JSON object of PEM keys by id")
    max_age = parse_cache_control_header(response.headers.get("Cache-Control")).max_age
    return keys, min(max_age or FRESH_SECONDS, FRESH_SECONDS)
