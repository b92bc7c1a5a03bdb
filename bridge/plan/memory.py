"""What a run remembers about its writes: those made, and those planned. This is stored data."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

from bridge.translate.lineage import LineageRun, Link, RunState


class Progress(StrEnum):
    # Stored before the call, so after a crash or a time-out it may or may not have reached Google.
    PLANNED = "planned"
    WRITTEN = "written"
    REFUSED = "refused"
    # Not sent, on purpose: Google reports these links itself, or another run of the job has just drawn them.
    OMITTED = "omitted"


@dataclass(slots=True)
class RunWrite:
    run: LineageRun
    request_id: str
    progress: Progress = Progress.PLANNED


@dataclass(slots=True)
class LinksWrite:
    """One lineage event: table links or column links, never both. Omitted links have no ids."""

    id: str
    request_id: str
    links: tuple[Link, ...]
    start_time: str
    end_time: str | None
    # The receipt time of the event that led to it.
    planned_at: float
    progress: Progress = Progress.PLANNED
    refusal: str | None = None

    @property
    def of_columns(self) -> bool:
        return bool(self.links[0].target_field)


@dataclass(slots=True)
class MessageWrite:
    """One call of ProcessOpenLineageRunEvent. The body is not stored: the event gives it again."""

    digest: str
    request_id: str
    progress: Progress = Progress.PLANNED


@dataclass(slots=True)
class RunMemory:
    run: RunWrite | None = None
    lineage_events: list[LinksWrite] = field(default_factory=list)
    messages: list[MessageWrite] = field(default_factory=list)
    # When a streaming run last had all its links written. Links written before that no longer count as written.
    refreshed_at: float | None = None
    # How many replays of this run have been acted on.
    replays: int = 0
    # The marks of the links that an operator has withdrawn. This run never draws them again.
    retracted: frozenset[str] = frozenset()
    # An erasure has taken its events, so those that it has now no longer tell all that it drew.
    has_lost_events: bool = False
    # The marks of the links that were withdrawn as stale. They come back if the rules draw them again.
    withdrawn: frozenset[str] = frozenset()
    # How often that has happened. It salts new ids, which so are never those of an event that is being deleted.
    withdrawals: int = 0
    # The run has gone on in another destination, so all that it wrote here is stale.
    has_moved: bool = False

    @property
    def has_begun(self) -> bool:
        """Whether this destination has, or may have, anything of a run that is still its own."""
        writes = (self.run, *self.messages)
        return not self.has_moved and any(write and write.progress is not Progress.REFUSED for write in writes)

    @property
    def has_planned_writes(self) -> bool:
        return any(write and write.progress is Progress.PLANNED for write in (self.run, *self.lineage_events))

    def to_json(self) -> dict[str, Any]:
        return {
            "run": self.run,
            "lineage_events": [
                {
                    "id": write.id,
                    "request_id": write.request_id,
                    "links": [tuple(link) if write.of_columns else link.ends for link in write.links],
                    "start_time": write.start_time,
                    "end_time": write.end_time,
                    "planned_at": write.planned_at,
                    "progress": write.progress,
                    "refusal": write.refusal,
                }
                for write in self.lineage_events
            ],
            "messages": self.messages,
            "refreshed_at": self.refreshed_at,
            "replays": self.replays,
            "retracted": sorted(self.retracted),
            "has_lost_events": self.has_lost_events,
            "withdrawn": sorted(self.withdrawn),
            "withdrawals": self.withdrawals,
            "has_moved": self.has_moved,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(
            run=_run_write(stored["run"]) if stored["run"] else None,
            lineage_events=[_links_write(write) for write in stored["lineage_events"]],
            messages=[MessageWrite(m["digest"], m["request_id"], Progress(m["progress"])) for m in stored["messages"]],
            refreshed_at=stored["refreshed_at"],
            replays=stored["replays"],
            retracted=frozenset(stored.get("retracted", ())),
            has_lost_events=stored.get("has_lost_events", False),
            withdrawn=frozenset(stored.get("withdrawn", ())),
            withdrawals=stored.get("withdrawals", 0),
            has_moved=stored.get("has_moved", False),
        )


def _run_write(stored: dict[str, Any]) -> RunWrite:
    run = stored["run"]
    return RunWrite(
        LineageRun(run["display_name"], RunState(run["state"]), run["start_time"], run["end_time"], run["attributes"]),
        stored["request_id"],
        Progress(stored["progress"]),
    )


def _links_write(stored: dict[str, Any]) -> LinksWrite:
    return LinksWrite(
        stored["id"],
        stored["request_id"],
        tuple(_link(*link) for link in stored["links"]),
        stored["start_time"],
        stored["end_time"],
        stored["planned_at"],
        Progress(stored["progress"]),
        stored["refusal"],
    )


def _link(source: str, target: str, source_field: Any = (), target_field: Any = (), exact_copy: bool = False) -> Link:
    return Link(source, target, tuple(source_field), tuple(target_field), exact_copy)
