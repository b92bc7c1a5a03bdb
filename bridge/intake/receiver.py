"""From a parsed document to a committed row: accept, scrub, route, filter, store."""

import contextlib
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bridge.events.envelope import accept
from bridge.events.event import InvalidEvent
from bridge.settings import Mode, Settings
from bridge.store.database import StoreUnavailable
from bridge.store.queue import arrivals
from bridge.store.queue.arrivals import Arrival
from bridge.store.queue.inbox import Inbox
from bridge.translate.filters import dropped_reason, skip_reason
from bridge.translate.routes import choose_destination, may_send
from bridge.web.problems import Refusal

# Where keys are off, these name the producers. The list is closed because the names become metric labels.
INTEGRATIONS = ("airflow", "dbt", "spark", "flink", "hive", "trino", "dagster", "debezium", "prefect")
CAUSES = {400: "INVALID_EVENT", 403: "NAMESPACE_NOT_ALLOWED", 408: "TOO_SLOW", 413: "TOO_LARGE"}

Judged = tuple[Arrival, Refusal | None]


class Caller(NamedTuple):
    key_name: str | None
    # The address and the client, kept only with a rejection.
    description: str


class Receipt(NamedTuple):
    arrival: Arrival
    is_new: bool
    refusal: Refusal | None


class Receiver:
    def __init__(self, settings: Settings, inbox: Inbox) -> None:
        self._settings, self._inbox = settings, inbox
        self._default = settings.require_destination()
        self._reason_to_skip = dropped_reason if settings.mode is Mode.PASSTHROUGH else skip_reason

    def judge(self, documents: Iterable[object], caller: Caller, size: int) -> list[Judged]:
        """What to store for each: the event, or the note of its rejection."""
        now, judged = time.time(), list[Judged]()
        for document in documents:
            try:
                judged.append((self.arrival(document, caller, now), None))
            except (InvalidEvent, Refusal) as error:
                refusal = as_refusal(error)
                judged.append((_rejection(document, caller, refusal, size, now), refusal))
        return judged

    def store(self, judged: Sequence[Judged]) -> list[Receipt]:
        """Returns once every event among them is on disk, and every rejection noted."""
        try:
            stored = self._inbox.store([arrival for arrival, _ in judged])
        except StoreUnavailable:
            # Sending a bad event again would not help, so its answer does not depend on the database.
            if not all(refusal for _, refusal in judged):
                raise
            stored = [False] * len(judged)
        return [Receipt(arrival, is_new, refusal) for (arrival, refusal), is_new in zip(judged, stored, strict=True)]

    def note_rejection(self, caller: Caller, refusal: Refusal, size: int) -> None:
        """The Python client hides our reply, so this is the only place where anybody will see it."""
        if refusal.status in CAUSES:
            with contextlib.suppress(StoreUnavailable):
                self._inbox.store([_rejection(None, caller, refusal, size, time.time())])

    def arrival(self, document: object, caller: Caller, now: float) -> Arrival:
        """The row for one event. Raises if it is none, or if the caller may not send it."""
        settings, key_name = self._settings, caller.key_name
        event = accept(document, settings.scrub_policy)
        limits = settings.key_namespaces.get(key_name or "")
        if limits is not None and event.job_name and not may_send(limits, event.job_namespace):
            message = f"the key {key_name} may not send jobs of {event.job_namespace[:100]!r}. See key_namespaces."
            raise Refusal(403, message, "job.namespace")
        destination = choose_destination(settings.routes, self._default, key_name, event.job_namespace)
        reason = self._reason_to_skip(event, settings.rules)
        return arrivals.accepted(event, str(destination), _producer(event.payload, caller), key_name, reason, now)


def as_refusal(error: InvalidEvent | Refusal) -> Refusal:
    if isinstance(error, Refusal):
        return error
    return Refusal(400, str(error).removeprefix(f"{error.field}: "), error.field)


def _rejection(document: object, caller: Caller, refusal: Refusal, size: int, now: float) -> Arrival:
    cause = f"{CAUSES[refusal.status]} at {refusal.field}"
    return arrivals.rejected(
        _producer(document, caller), caller.key_name, caller.description, cause, str(refusal), size, now
    )


def _producer(document: object, caller: Caller) -> str:
    if caller.key_name:
        return caller.key_name
    url = str(document.get("producer", ""))[:500].lower() if isinstance(document, dict) else ""
    return next((name for name in INTEGRATIONS if name in url), "other")
