"""What a run remembers about its writes: those made, and those planned. This is stored data."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from bridge.translate.lineage import LineageRun, Link


class Progress(StrEnum):
    # Stored before the call, so after a crash or a time-out it may or may not have reached Google.
    PLANNED = "planned"
    WRITTEN = "written"
    REFUSED = "refused"
    # Not sent, on purpose: Google reports these links itself, or another run of the job has drawn them.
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
    # The receipt time of the event that led to it, or the time of the renewal.
    planned_at: float
    progress: Progress = Progress.PLANNED
    refusal: str | None = None
    # For a renewal: the name of the run at Google that holds it. Other lineage events are in the run itself.
    renewal: str | None = None
    # For column links that were omitted because another run had drawn them: when that run did.
    drawn_at: float | None = None
    # When Google took it, which after an outage or a mend is long after `planned_at`. Earlier releases did not keep it.
    written_at: float | None = None

    @property
    def of_columns(self) -> bool:
        return bool(self.links[0].target_field)

    @property
    def is_sent(self) -> bool:
        """Whether Dataplex has it, or may have."""
        return self.progress in (Progress.PLANNED, Progress.WRITTEN)

    def was_written_before(self, time: float) -> bool:
        return self.written_at is not None and self.written_at < time

    def name(self, run_name: str) -> str:
        return f"{self.renewal or run_name}/lineageEvents/{self.id}"


@dataclass(slots=True)
class MessageWrite:
    """One call of ProcessOpenLineageRunEvent. The body is not stored: the event gives it again."""

    digest: str
    request_id: str
    progress: Progress = Progress.PLANNED


class Retraction(NamedTuple):
    """A retracted link, by hashes of the names that the producer sent for its ends. So no renaming undoes it."""

    sources: tuple[str, ...]
    targets: tuple[str, ...]
    # A hash of the two columns. Empty for a table link.
    columns: str = ""


@dataclass(slots=True)
class RunMemory:
    run: RunWrite | None = None
    lineage_events: list[LinksWrite] = field(default_factory=list)
    messages: list[MessageWrite] = field(default_factory=list)
    # When a streaming run last had all its table links written. Those from before no longer count as written.
    refreshed_at: float | None = None
    # How many replays of this run have been acted on.
    replays: int = 0
    # The links that an operator has retracted for good: by their hashes, and by the producer's names.
    retracted: frozenset[str] = frozenset()
    retractions: frozenset[Retraction] = frozenset()
    # An erasure has taken some of what it reported, so its fold no longer tells all that it drew.
    has_lost_events: bool = False
    # The FQNs of what else it read, if its whole fold went. Its later events may not name them again.
    lost_inputs: frozenset[str] = frozenset()
    # The hashes of the links that were removed as stale, by which an operation finds them in the ledger.
    withdrawn: frozenset[str] = frozenset()
    # How often lineage events have been deleted. It salts new ids, which so are never those of one being deleted.
    withdrawals: int = 0
    # The run has gone on in another destination, so nothing of it is desired here.
    has_moved: bool = False
    # It failed after it had drawn links, which is a permit to remove them.
    has_own_permit: bool = False

    @property
    def has_begun(self) -> bool:
        """Whether this destination has, or may have, anything of a run that is still its own."""
        writes = (self.run, *self.messages)
        return not self.has_moved and any(write and write.progress is not Progress.REFUSED for write in writes)

    @property
    def has_planned_writes(self) -> bool:
        return any(write and write.progress is Progress.PLANNED for write in (self.run, *self.lineage_events))

    @property
    def has_refused_writes(self) -> bool:
        """Whether Google refused the run or a table link. Refused column links fail nothing."""
        tables = (write for write in self.lineage_events if not write.of_columns)
        return any(write and write.progress is Progress.REFUSED for write in (self.run, *tables))

    def links(self) -> Iterator[Link]:
        """Every link of every write, whatever became of it. One that was written twice comes twice."""
        return (link for write in self.lineage_events for link in write.links)
