"""An event as a row of the `events` table. Built by the request's own thread, so that the writer only writes."""

import hashlib
import re
from functools import lru_cache
from typing import TypedDict, cast

import orjson

from bridge.events.event import Event, EventKind, Payload
from bridge.store.packing import compress, unpack
from bridge.store.schema import EventState, events
from bridge.translate.filters import SkipReason
from bridge.translate.stored_text import SCRUBBING

MAX_REASON_LENGTH = 2000
_UUID_START = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}")


class Arrival(TypedDict):
    state: str
    received_at: float
    changed_at: float
    destination: str
    digest: bytes | None
    run_key: bytes | None
    producer: str
    key_name: str | None
    sender: str | None
    kind: str | None
    event_type: str | None
    event_time: str | None
    job_key: bytes | None
    job_namespace: str | None
    job_name: str | None
    run_id: str | None
    size: int
    cause: str | None
    reason: str | None
    datasets: str | None
    payload: bytes | None
    scrubbing: int | None
    # The producer's name for the job, if a rule has given it another. It is in the payload, and has no column.
    sent_job_name: str | None
    # Its run waits behind the live ones. It has no column either.
    is_backfill: bool | None
    # The facets that scrubbing took out, if events are forwarded. They are only counted.
    withheld_facets: list[str] | None


EVENT_COLUMNS = [name for name in Arrival.__annotations__ if name in events.c]


def accepted(
    event: Event, destination: str, producer: str, key_name: str | None, skip_reason: SkipReason | None, now: float
) -> Arrival:
    # Sorted keys make the digest the same whatever order the producer wrote them in.
    json = orjson.dumps(event.payload, option=orjson.OPT_SORT_KEYS)
    has_run = event.kind is not EventKind.DATASET
    sent_name = event.payload["job"]["name"] if has_run else ""
    return {
        "state": str(EventState.SKIPPED if skip_reason else EventState.PENDING),
        "received_at": now,
        "changed_at": now,
        "destination": destination,
        "digest": _time_prefix(event.run_id) + hashlib.sha256(json).digest()[:14],
        "run_key": run_key(destination, event.job_namespace, event.job_name, event.run_id) if has_run else None,
        "producer": producer,
        "key_name": key_name,
        "sender": None,
        "kind": str(event.kind),
        "event_type": event.payload.get("eventType"),
        "event_time": event.payload["eventTime"],
        "job_key": job_key(event.job_name) if has_run else None,
        "job_namespace": event.job_namespace if has_run else None,
        "job_name": event.job_name if has_run else None,
        "run_id": event.run_id if has_run else None,
        "size": len(json),
        "cause": skip_reason.code.value if skip_reason else None,
        "reason": skip_reason.text if skip_reason else None,
        "datasets": _dataset_lines(event.payload),
        "payload": compress(json),
        "scrubbing": SCRUBBING,
        "sent_job_name": sent_name if sent_name != event.job_name else None,
        "is_backfill": False,
        "withheld_facets": None,
    }


def rejected(
    producer: str, key_name: str | None, sender: str, cause: str, reason: str, size: int, now: float
) -> Arrival:
    """Nothing of the body is kept: it could not be scrubbed."""
    row = dict.fromkeys(Arrival.__annotations__) | {
        "state": EventState.REJECTED.value,
        "received_at": now,
        "changed_at": now,
        "destination": "",
        "producer": producer,
        "key_name": key_name,
        "sender": bounded(sender),
        "size": min(size, 2**62),
        "cause": cause,
        "reason": bounded(reason),
    }
    return cast(Arrival, row)


def of_job(rejection: Arrival, namespace: str, name: str) -> Arrival:
    """Names a rejection's job. It gets no event type, since delivery takes a row that has one to have a payload."""
    return {**rejection, "job_key": job_key(name), "job_namespace": namespace, "job_name": name}


def restored(kind: str, payload: bytes, job_namespace: str, job_name: str, run_id: str) -> Event:
    return Event(EventKind(kind), unpack(payload), job_namespace, job_name, run_id)


def run_key(destination: str, job_namespace: str, job_name: str, run_id: str) -> bytes:
    whole = hashlib.sha256(orjson.dumps((destination, job_namespace, job_name, run_id)))
    return job_key(job_name) + _time_prefix(run_id) + whole.digest()[:10]


def run_key_range(key: bytes) -> tuple[bytes, bytes]:
    """Bounds that hold this run's keys in every destination, and perhaps those of other runs of its job."""
    return key[:-10], key[:-10] + b"\xff" * 10


@lru_cache(maxsize=1024)
def job_key(job_name: str) -> bytes:
    return hashlib.sha256(job_name.encode()).digest()[:8]


def bounded(text: str) -> str:
    """Text from outside, bounded, and without what PostgreSQL refuses."""
    return text[:MAX_REASON_LENGTH].replace("\0", "").encode(errors="replace").decode()


@lru_cache(maxsize=1024)
def _time_prefix(run_id: str) -> bytes:
    """Producers' run ids are UUIDv7, which begin with the time. Keys that do so too go to their index's end.

    Scattered, each new key would cost a page read and a page written, and more as the store grows.
    """
    return bytes.fromhex(run_id[:8] + run_id[9:13]) if _UUID_START.match(run_id) else bytes(6)


def _dataset_lines(payload: Payload) -> str:
    datasets = [*payload.get("inputs", ()), *payload.get("outputs", ())]
    if "dataset" in payload:
        datasets.append(payload["dataset"])
    return "\n".join(searchable_name(dataset["namespace"], dataset["name"]) for dataset in datasets)


def searchable_name(namespace: str, name: str) -> str:
    """As people write it: gs://bucket/path, but bigquery:project.dataset.table."""
    return f"{namespace}/{name.lstrip('/')}" if "://" in namespace else f"{namespace}:{name}"
