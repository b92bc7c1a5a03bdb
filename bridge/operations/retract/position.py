"""How far a retraction has come."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, Self

from bridge.operations.retract import ledger_links
from bridge.store.ledger.removal import DrawnLink


class RetractPhase(StrEnum):
    RUNS = "runs"
    # Of the ledger. Column links first, so that each is counted before its table link takes it along.
    COLUMNS = "columns"
    TABLES = "tables"
    DATASETS = "datasets"


class RetractPlace(NamedTuple):
    """How far it has come in one destination."""

    phase: RetractPhase = RetractPhase.RUNS
    after_run: bytes = b""
    after_link: DrawnLink | None = None
    after_job: int | None = None

    @property
    def cursor(self) -> object:
        if self.phase is RetractPhase.RUNS:
            return self.after_run.hex()
        return ledger_links.to_cursor(self.after_link) if self.after_link else self.after_job


@dataclass(frozen=True)
class RetractPosition:
    # By destination, for those that have more.
    places: dict[str, RetractPlace]

    @classmethod
    def from_json(cls, stored: dict[str, list[Any]]) -> Self:
        places = {}
        for destination, (phase, cursor) in stored.items():
            if phase == RetractPhase.RUNS:
                places[destination] = RetractPlace(after_run=bytes.fromhex(cursor))
            elif phase == RetractPhase.DATASETS:
                places[destination] = RetractPlace(RetractPhase.DATASETS, after_job=cursor)
            else:
                link = ledger_links.from_cursor(destination, cursor) if cursor else None
                places[destination] = RetractPlace(RetractPhase(phase), after_link=link)
        return cls(places)

    def to_json(self) -> dict[str, list[Any]]:
        return {destination: [place.phase, place.cursor] for destination, place in self.places.items()}
