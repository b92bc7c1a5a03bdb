"""The request quotas: https://docs.cloud.google.com/knowledge-catalog/docs/quotas"""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

import grpc

from bridge.emulator import names, options
from bridge.emulator.protocol import ApiError

# Calls a minute in a region. A multi-region has half.
_REGIONAL = {"writes": 12_000, "messages": 2000, "reads": 2000}
# The catalog's are the same everywhere. Group writes are one user's, since every caller is the same user here.
_CATALOG = {"entry_writes": 1500, "entry_reads": 6000, "group_writes": 10}
_MULTI_REGIONS = ("us", "eu", "asia")


@dataclass(frozen=True)
class Quotas:
    """Calls allowed in any window, per project and location. What is left out has Google's figure for the location.

    `messages` counts ProcessOpenLineageRunEvent. A short window lets a test see the quota come back.
    """

    writes: int | None = None
    messages: int | None = None
    reads: int | None = None
    window_seconds: float = 60
    entry_writes: int | None = None
    entry_reads: int | None = None
    group_writes: int | None = None

    def __post_init__(self) -> None:
        for quota in _REGIONAL | _CATALOG:
            options.check_count(quota, getattr(self, quota))
        options.check_number("window_seconds", self.window_seconds, options.MAX_SECONDS)

    def limit(self, quota: str, location: str) -> int:
        chosen: int | None = getattr(self, quota)
        if chosen is not None:
            return chosen
        if quota in _CATALOG:
            return _CATALOG[quota]
        return _REGIONAL[quota] // 2 if location in _MULTI_REGIONS else _REGIONAL[quota]


GOOGLE_QUOTAS = Quotas()


class Throttled(ApiError):
    def __init__(self, quota: str, limit: int, window_seconds: float, scope: str) -> None:
        super().__init__(
            grpc.StatusCode.RESOURCE_EXHAUSTED,
            f"Quota exceeded: {limit} {quota} in {window_seconds:g} seconds for {scope}",
            "RATE_LIMIT_EXCEEDED",
            consumer=names.parent_of(scope),
            quota_location=names.location_of(scope),
            quota_limit_value=str(limit),
        )


class QuotaWindow:
    """A sliding window: what passes here passes a counter that resets each minute too."""

    def __init__(self) -> None:
        self._admitted: defaultdict[tuple[str, str], deque[float]] = defaultdict(deque)

    def charge(self, quotas: Quotas, drawn_on: Sequence[str], scope: str, now: float) -> None:
        for quota in drawn_on:
            times = self._admitted[scope, quota]
            while times and times[0] <= now - quotas.window_seconds:
                times.popleft()
            if len(times) >= (limit := quotas.limit(quota, names.location_of(scope))):
                raise Throttled(quota, limit, quotas.window_seconds, scope)
        for quota in drawn_on:
            self._admitted[scope, quota].append(now)
