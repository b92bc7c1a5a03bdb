"""What an erasure would delete, as its preview shows and lists it."""

import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from bridge.operations.erase.targets import Target
from bridge.operations.previews import Listing
from bridge.operations.requests import PREVIEW_SECONDS
from bridge.store.database import Database
from bridge.store.queue import erasure, remembered
from bridge.translate import ids

RUNS_PART = "runs"


class FoundRun(NamedTuple):
    # None for an event that has no run.
    key: bytes | None
    event_ids: list[int]
    link_marks: list[str]

    @classmethod
    def from_json(cls, stored: list[Any]) -> Self:
        return cls(bytes.fromhex(stored[0]) or None, stored[1], stored[2])

    def to_json(self) -> list[Any]:
        return [(self.key or b"").hex(), self.event_ids, self.link_marks]


@dataclass
class EraseMatches:
    runs: list[FoundRun] = field(default_factory=list)
    event_ids: set[int] = field(default_factory=set)
    remembered_runs: int = 0
    links: int = 0
    ledger_links: int = 0
    is_in_ledger: bool = False
    is_complete: bool = False

    def add(self, run: FoundRun) -> None:
        self.runs.append(run)
        self.event_ids.update(run.event_ids)
        self.links += len(run.link_marks)

    def listing(self) -> Listing:
        listing = Listing()
        for first in range(0, len(self.runs), remembered.PAGE):
            listing.add(RUNS_PART, [run.to_json() for run in self.runs[first : first + remembered.PAGE]])
        return listing

    @property
    def matched(self) -> int:
        # A dataset or a job with neither events nor links is still something to erase.
        return len(self.event_ids) + self.links + self.ledger_links or int(self.is_in_ledger or bool(self.runs))


def find(database: Database, target: Target) -> EraseMatches:
    deadline, found = time.monotonic() + PREVIEW_SECONDS, EraseMatches()
    with database.read() as connection:
        found.ledger_links = target.count_ledger_links(connection)
        found.is_in_ledger = bool(target.ledger_jobs(connection, 1))
    for run in remembered.each(database, target.runs):
        if time.monotonic() > deadline:
            return found
        if target.covers_run(run, plan := target.withdrawal_from(run)):
            found.remembered_runs += 1
            with database.read() as connection:
                event_ids = list(erasure.events_of_run(connection, run.key))
            found.add(FoundRun(run.key, event_ids, [ids.link_mark(link) for link in plan.links]))
    after, keys = None, {run.key for run in found.runs}
    while not found.is_complete and time.monotonic() < deadline:
        with database.read() as connection:
            rows, after = target.next_events(connection, after)
            for event in target.among([row for row in rows if row["id"] not in found.event_ids]):
                if event.run_key is None:
                    found.add(FoundRun(None, [event.id], []))
                elif event.run_key not in keys:
                    keys.add(event.run_key)
                    found.add(FoundRun(event.run_key, list(erasure.events_of_run(connection, event.run_key)), []))
        found.is_complete = after is None
    return found
