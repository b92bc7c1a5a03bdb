"""The health of the backends that events are forwarded to."""

from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from bridge.events.times import moment
from bridge.health.problems import Problem, ProblemCode
from bridge.plan.writes import DAY
from bridge.settings import Settings
from bridge.store import destinations, forwards
from bridge.store.counts.tallies import Tallies, Total
from bridge.store.destinations import DestinationRecord, Health
from bridge.store.forwards import Forward, ForwardState, QueuePart
from bridge.wording import counted, duration

# A worker reports every 5 s, unless a request hangs.
SILENT_SECONDS = 40
BEHIND_SECONDS = 900
MAX_FAILURES_SHOWN = 10


class ForwardFailure(BaseModel):
    event_id: int
    error: str
    backend_answer: str | None = Field(description="Its own words, which may quote the event. Null for a viewer")
    failed_at: datetime


class BackendStatus(BaseModel):
    name: str
    url: str | None = Field(description="Null if it is no longer configured")
    pending: int
    failed: int
    oldest_pending_seconds: float
    forwarded: int = Field(description="Since the database was made")
    dropped: int = Field(description="Never sent, because its queue was over the cap or too old")
    last_success_at: datetime | None = Field(description="Since its worker started")
    withheld_facets: list[str] = Field(description="Those that scrubbing took out of the last day's events")
    failures: list[ForwardFailure] = Field(description="The ten latest")
    problems: list[Problem]


def read_backends(connection: Connection, settings: Settings, counts: Tallies, now: float) -> list[BackendStatus]:
    urls, sizes = {backend.name: backend.url for backend in settings.forward}, forwards.sizes(connection)
    records = destinations.read_all(connection) if urls else {}
    found = []
    for name in dict.fromkeys([*urls, *sorted(sizes)]):
        parts, record = sizes.get(name, {}), records.get(forwards.LEASE_PREFIX + name, DestinationRecord())
        failed = parts.pop(ForwardState.FAILED, QueuePart()).events
        status = BackendStatus(
            name=name,
            url=urls.get(name),
            pending=sum(part.events for part in parts.values()),
            failed=failed,
            oldest_pending_seconds=round(max([0, *(now - (part.oldest_at or now) for part in parts.values())]), 3),
            forwarded=counts.values[Total.FORWARDED][name],
            dropped=counts.values[Total.FORWARD_DROPPED][name],
            last_success_at=moment(record.report.last_success_at),
            withheld_facets=counts.changed_since(Total.FACET_WITHHELD, now - DAY),
            failures=[_failure(row) for row in forwards.latest_failures(connection, name, MAX_FAILURES_SHOWN)],
            problems=[],
        )
        has_dropped = name in counts.changed_since(Total.FORWARD_DROPPED, now - DAY)
        set_aside = parts.get(ForwardState.SET_ASIDE, QueuePart()).events
        status.problems = [
            Problem(topic=f"{topic} {name}", summary=summary, remedy=remedy, code=ProblemCode.FORWARDING)
            for topic, summary, remedy in _diagnose(status, record, set_aside, has_dropped, now)
        ]
        found.append(status)
    return found


def _failure(row: Forward) -> ForwardFailure:
    """The stored error is one sentence of ours, with the status code, and then the backend's words."""
    ours, _, answer = (row.error or "").partition(".")
    return ForwardFailure(
        event_id=row.event_id, error=f"{ours}.", backend_answer=answer.strip(), failed_at=moment(row.changed_at)
    )


def _diagnose(
    backend: BackendStatus, record: DestinationRecord, set_aside: int, has_dropped: bool, now: float
) -> Iterator[tuple[str, str, str]]:
    """Yields each problem's topic, less the backend's name, with its summary and remedy."""
    name, age = backend.name, backend.oldest_pending_seconds
    replay, discard = (f"`dataplex-bridge forward {verb} {name}" for verb in ("replay", "discard"))
    if backend.url is None:
        yield (
            "Events queued for",
            f"Events are queued for {name}, which is no longer configured.",
            f"Configure it, or run {discard}`.",
        )
        return
    if now - (record.reported_at or 0) > SILENT_SECONDS:
        if age > SILENT_SECONDS:
            yield (
                "No forwarding to",
                f"No process is forwarding to {name}.",
                "Give the delivery process the same `forward` section.",
            )
    elif backend.pending and record.report.health is not Health.HEALTHY:
        yield (
            "Failing forwarding to",
            f"Forwarding to {name} is failing. {record.report.last_error}",
            record.report.remedy or "",
        )
    elif set_aside and record.report.last_error:
        yield (
            "Events set aside for",
            f"{name} has {counted(set_aside, 'event')} set aside, to be tried again. {record.report.last_error}",
            f"The fault may be an event's or the backend's, and other runs are still sent. {record.report.remedy}",
        )
    elif age > BEHIND_SECONDS:
        remedy = "If the queue shrinks, wait. It goes as fast as the backend answers."
        yield "Late forwarding to", f"The oldest event for {name} has waited {duration(age)}.", remedy
    if backend.failures:
        latest = backend.failures[0]
        yield (
            "Events refused by",
            f"{name} has refused {counted(backend.failed, 'event')}. Last, event {latest.event_id}: {latest.error}",
            f"Fix the cause and run {replay}`, or give them up with {discard}`.",
        )
    if has_dropped:
        yield (
            "Events dropped for",
            f"The queue of {name} has dropped events in the last day, and {backend.dropped:,} in all.",
            f"Once it works, {replay} --since TIME` sends those that are still stored. Raise its max_backlog.",
        )
