"""An event that the bridge has accepted."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from bridge.errors import BridgeError

Payload = dict[str, Any]


class InvalidEvent(BridgeError):
    """What was sent is not an OpenLineage event."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message, field=field)


class EventKind(StrEnum):
    RUN = "run"
    JOB = "job"
    DATASET = "dataset"


@dataclass(frozen=True, slots=True)
class Event:
    """A scrubbed event in normal form.

    In `payload`, `eventTime` is `YYYY-MM-DDTHH:MM:SS.ffffffZ`, so text order is time order, and `eventType` is
    upper case or absent. `inputs` and `outputs` are lists of objects with a `namespace` and a `name` that are text.
    Every `facets`, `inputFacets` and `outputFacets` is absent or an object of objects. Inside a facet, any field
    may be missing or of the wrong type. No text holds a NUL or a lone surrogate.
    """

    kind: EventKind
    payload: Payload
    # Empty for a DatasetEvent.
    job_namespace: str
    job_name: str
    # For a JobEvent, a UUID that hashes the job and its datasets. Empty for a DatasetEvent.
    run_id: str
