"""What the questions about lineage share: their fields, and how links and jobs appear in the answers."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from bridge.errors import InvalidRequest
from bridge.events.times import moment
from bridge.store.ledger.job_rows import JobRow, RunRow
from bridge.store.ledger.links import CURRENT, Node, Period
from bridge.store.queue.filters import Moment
from bridge.translate.lineage import RunState

MAX_DEPTH = 100
MAX_RESULTS = 10_000
# An impact is held in memory.
MAX_IMPACT_LINKS = 500_000
MAX_SEARCH_WORDS = 20


class Choice(StrEnum):
    """A choice that may be typed in any letter case, and with a space or a hyphen for an underscore."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        typed = str(value).strip().upper().replace("-", "_").replace(" ", "_")
        return cls.__members__.get(typed)


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("write a number")
    return value


Depth = Annotated[int, Field(ge=1, le=MAX_DEPTH), BeforeValidator(_not_a_flag)]
Results = Annotated[int, Field(ge=1, le=MAX_RESULTS), BeforeValidator(_not_a_flag)]
ImpactResults = Annotated[int, Field(ge=1, le=MAX_IMPACT_LINKS), BeforeValidator(_not_a_flag)]


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    since: Moment | None = Field(None, description="Only links last seen at or after this time, or this long ago")
    until: Moment | None = Field(None, description="Only links first seen before this time")
    at: Moment | None = Field(None, description="Only links that held at this time, or this long ago")
    current: bool | None = Field(
        None, description="If false, past links as well. Left out, it is true unless since, until or at is given"
    )

    @model_validator(mode="after")
    def _is_a_period(self) -> Self:
        if self.since and self.until and self.since >= self.until:
            raise ValueError("since has to be earlier than until")
        if self.at and (self.since or self.until or self.current is not None):
            raise ValueError("at names one moment, so leave out since, until and current")
        return self

    @property
    def period(self) -> Period:
        """Current links, unless the question asks for history or names a time."""
        since, until, at = (time.timestamp() if time else None for time in (self.since, self.until, self.at))
        only_current = not (self.since or self.until or self.at) if self.current is None else self.current
        return Period(since, until, CURRENT.at if only_current else at)


class GraphLinkEnds(BaseModel):
    source: str
    source_column: str | None
    target: str
    target_column: str | None


class Run(BaseModel):
    run_id: str
    state: RunState
    started_at: datetime
    ended_at: datetime | None
    error: str | None
    log_url: str | None


class Job(BaseModel):
    destination: str
    namespace: str
    name: str
    integration: str | None
    owners: list[str]
    last_run: Run | None


def search_words(search: str | None) -> tuple[str, ...]:
    words = tuple((search or "").replace("*", " ").split())
    if len(words) > MAX_SEARCH_WORDS:
        raise InvalidRequest(f"give {MAX_SEARCH_WORDS} words at most.", field="search")
    return words


def link_ends(source: Node, target: Node) -> dict[str, Any]:
    """The fields of `GraphLinkEnds`."""
    return {
        "source": source.fqn,
        "source_column": source.field or None,
        "target": target.fqn,
        "target_column": target.field or None,
    }


def run_of(row: RunRow) -> Run:
    return Run(**row._asdict() | {"started_at": moment(row.started_at), "ended_at": moment(row.ended_at)})


def job_of(row: JobRow) -> Job:
    return Job(
        destination=row.destination,
        namespace=row.namespace,
        name=row.name,
        integration=row.integration,
        owners=row.owners.split(", ") if row.owners else [],
        last_run=run_of(row.runs[0]) if row.runs else None,
    )


def latest_first(jobs: Iterable[Job]) -> list[Job]:
    return sorted(jobs, key=lambda job: (-job.last_run.started_at.timestamp() if job.last_run else 0, job.name))
