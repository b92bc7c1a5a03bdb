"""A search and its answer. The names follow those of Dataplex's own SearchLineageStreaming."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StringConstraints, ValidationInfo, field_validator
from pydantic.alias_generators import to_camel

from bridge.graph.lag import LedgerAnswer
from bridge.graph.questions import Choice, Depth, Question, Results
from bridge.store.queue.filters import Words
from bridge.translate.lineage import Basis

MAX_ROOTS = 20

Location = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9-]{0,62}$", to_lower=True)]


class Direction(Choice):
    DOWNSTREAM = "DOWNSTREAM"
    UPSTREAM = "UPSTREAM"


class RootEntity(BaseModel, extra="forbid", frozen=True):
    fully_qualified_name: Words = Field(description="Also an OpenLineage name or a short name. `*` matches anything")
    fields: list[Words] = Field([], max_length=1000, description="Columns, such as `total`, `address.city` or `*`")


class SearchRequest(Question):
    root_entities: list[RootEntity] = Field(min_length=1, max_length=MAX_ROOTS)
    direction: Direction = Direction.DOWNSTREAM
    max_depth: Depth = 5
    max_results: Results = 1000
    max_process_per_link: int = Field(0, ge=0, le=100, description="How many of each link's jobs to name")
    request_process_details: StrictBool = Field(False, description="Give each process its name and attributes")
    locations: list[Location] = Field([], max_length=100, description="Ask Dataplex in these, instead of the ledger")

    @field_validator("request_process_details")
    @classmethod
    def _needs_processes(cls, wanted: bool, given: ValidationInfo) -> bool:
        if wanted and given.data.get("max_process_per_link") == 0:
            raise ValueError("there are no processes to describe while max_process_per_link is 0. Raise that")
        return wanted


class _Found(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class Entity(_Found):
    fully_qualified_name: str
    field: list[str] = Field(description="The column's path, one item for each level. Empty for a table")


class Process(_Found):
    name: str = Field(description="Its resource name in Dataplex")
    display_name: str | None = Field(description="The job's name")
    attributes: dict[str, Any] | None = Field(description="With `request_process_details`")


class FoundLink(_Found):
    source: Entity
    target: Entity
    depth: int
    start_time: datetime | None = Field(description="When it was first seen. Dataplex's search gives no times")
    end_time: datetime | None = Field(description="When it was last seen")
    dependency_type: Literal["EXACT_COPY", "OTHER"] | None = Field(description="For a column link")
    current: bool | None = Field(None, description="Whether it holds now, or at `at`. Dataplex does not say")
    dormant: bool | None = Field(None, description="Whether it is current, and its jobs have gone silent")
    basis: Basis | None = Field(None, description="How a table link is known")
    location: str | None = Field(description="Where Dataplex holds it, in a search with `locations`")
    processes: list[Process]


class UnknownRoot(_Found):
    name: str
    message: str


class SearchAnswer(_Found, LedgerAnswer):
    links: list[FoundLink]
    truncated: bool = Field(description="`max_results` cut it short")
    more_beyond_depth: bool | None = Field(description="Links go on past `max_depth`. Dataplex does not say")
    unknown: list[UnknownRoot] = Field(description="Roots that the ledger does not have, with suggestions")
    unreachable: list[str] = Field(description="Locations that did not answer, so that links may be missing")
