"""What the routes without type hints take and give, for the OpenAPI document. A test holds the routes to it.

The producers' routes read events more leniently, and faster, than a model of the whole event could.
"""

from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field, RootModel

from bridge.web.api import probes
from bridge.web.ingest import BATCH, MAX_BATCH_EVENTS, PUBSUB, SINGLE

JSON = "application/json"


class Contract(NamedTuple):
    summary: str
    query: type[BaseModel] | None = None
    body: type[BaseModel] | None = None
    answer: type[BaseModel] | None = None
    # Of an answer that no model describes.
    media_types: tuple[str, ...] = ()


class Error(BaseModel):
    error: str
    field: str | None


class OpenLineageName(BaseModel):
    namespace: str = Field(min_length=1)
    name: str = Field(min_length=1)
    facets: dict[str, Any] | None = None


class OpenLineageRun(BaseModel):
    run_id: str = Field(alias="runId", min_length=1, description="A UUID, or other text")
    facets: dict[str, Any] | None = None


class OpenLineageEvent(BaseModel):
    """A RunEvent has `run` and `job`, a JobEvent only `job`, and a DatasetEvent only `dataset`."""

    event_time: str = Field(alias="eventTime", json_schema_extra={"format": "date-time"})
    event_type: Literal["START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER"] | None = Field(
        None, alias="eventType"
    )
    run: OpenLineageRun | None = None
    job: OpenLineageName | None = None
    inputs: list[OpenLineageName] | None = None
    outputs: list[OpenLineageName] | None = None
    dataset: OpenLineageName | None = None
    producer: str | None = None
    schema_url: str | None = Field(None, alias="schemaURL")


class OpenLineageBatch(RootModel[list[OpenLineageEvent]]):
    root: list[OpenLineageEvent] = Field(max_length=MAX_BATCH_EVENTS)


class EventReceipt(BaseModel, extra="forbid"):
    status: Literal["stored", "duplicate"]


class BatchSummary(BaseModel, extra="forbid"):
    received: int
    successful: int = Field(description="Duplicates included")
    failed: int
    duplicates: int


class BatchFailure(BaseModel, extra="forbid"):
    index: int
    reason: str
    retriable: bool


class BatchReceipt(BaseModel, extra="forbid"):
    status: Literal["success", "partial_success"]
    summary: BatchSummary
    failed_events: list[BatchFailure]


class PubSubMessage(BaseModel):
    data: str = Field("", description="One event, in base64")


class PubSubEnvelope(BaseModel):
    message: PubSubMessage
    subscription: str


class PubSubPush(RootModel[PubSubEnvelope | OpenLineageEvent]):
    pass


class PubSubReceipt(BaseModel, extra="forbid"):
    status: Literal["stored", "duplicate", "rejected"]
    error: str | None = None
    field: str | None = None


class Probe(BaseModel, extra="forbid"):
    status: Literal["ok"]


# By view, or by producers' route.
DECLARED: dict[object, Contract] = {
    SINGLE: Contract(
        "Store one event.\n\nThe answer comes once it is on disk. The body may be gzipped.",
        body=OpenLineageEvent,
        answer=EventReceipt,
    ),
    BATCH: Contract(
        "Store several events.\n\nA bad one is listed in the answer, and costs the others nothing.",
        body=OpenLineageBatch,
        answer=BatchReceipt,
    ),
    PUBSUB: Contract(
        "Store the event of a Pub/Sub push.\n\nA bad one is recorded and answered with 200, so it does not come again.",
        body=PubSubPush,
        answer=PubSubReceipt,
    ),
    probes.alive: Contract("Whether the process answers.", answer=Probe),
    probes.ready: Contract("Whether an event can be stored. It never depends on Google.", answer=Probe),
    probes.metrics: Contract("Metrics in Prometheus's text form.", media_types=("text/plain",)),
}
