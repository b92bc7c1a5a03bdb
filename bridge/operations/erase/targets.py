"""What a deletion request covers, which is one dataset or one job, and the search that lists it for a preview."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple, Self

import structlog
from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import Connection, RowMapping

from bridge.errors import where_raised
from bridge.events.event import Event
from bridge.operations.previews import Listing, Search
from bridge.plan.desired import desired
from bridge.plan.removal import Erased, erased
from bridge.settings import Settings
from bridge.store import erasures
from bridge.store.counts import losses
from bridge.store.database import Database
from bridge.store.erasures import Erasure
from bridge.store.ledger import removal as ledger_removal
from bridge.store.ledger.keys import name_levels
from bridge.store.ledger.removal import DrawnLink, LedgerJob, LinkFilter
from bridge.store.previews import SearchRequest
from bridge.store.queue import browse, erasure, remembered
from bridge.store.queue.arrivals import restored
from bridge.store.queue.filters import EventFilter, Words
from bridge.store.queue.remembered import RememberedRun, RunScope
from bridge.store.schema import EventState, events
from bridge.translate.fold import FoldedRun
from bridge.translate.ids import link_hash, new_request_id
from bridge.translate.lineage import Link
from bridge.translate.mentions import Mentions, whole_word
from bridge.translate.pinning import without_dataset
from bridge.translate.rules import Rules
from bridge.translate.translation import translate

log = structlog.get_logger(__name__)

RUNS_PART = "runs"
EVENTS_PER_PAGE = 200
# Producers wait while a step writes, so it deletes about so many events and links at most.
ROWS_PER_STEP = 5000
MAX_LEDGER_LINKS = 1_000_000
ENVELOPE = ("job_namespace", "job_name", "run_id")
COLUMNS = [
    events.c[name] for name in ("id", "received_at", "run_key", "state", "key_name", "kind", *ENVELOPE, "payload")
]


class Subject(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    dataset: Words | None = Field(None, description="A FQN, an OpenLineage name or a unique short name")
    job: Words | None = Field(None, description="The job's whole name")
    namespace: Words | None = Field(None, description="The job's whole namespace. Without it, the job in every one")

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if (self.dataset is None) == (self.job is None) or (self.namespace and not self.job):
            raise ValueError("give either dataset, or job and optionally its namespace")
        return self

    def given(self) -> dict[str, object]:
        return self.model_dump(exclude_none=True, include=set(Subject.model_fields))


class FoundRun(NamedTuple):
    """One entry of a preview's list. This is stored data."""

    # In hex. Empty for an event that has no run.
    key_text: str
    event_ids: list[int]
    link_hashes: list[str]

    @property
    def key(self) -> bytes:
        return bytes.fromhex(self.key_text)


class FoundEvent(NamedTuple):
    id: int
    run_key: bytes | None


class Target:
    def __init__(self, subject: Subject, rules: Rules, now: float, asked_at: float | None = None) -> None:
        """With `asked_at`, it finds no event that was received later."""
        self.subject = subject
        self.dataset = subject.dataset
        self._rules, self._now = rules, now
        self.runs = RunScope(job_namespace=subject.namespace, job_name=subject.job)
        self._links = LinkFilter(subject.job, subject.namespace, dataset=subject.dataset)
        # SQL and errors call a table by the last of these.
        self.levels = name_levels(subject.dataset) if subject.dataset else [subject.job or ""]
        self.has_word = whole_word(self.levels[-1])
        self._mentions = Mentions(lambda fqn: fqn == subject.dataset, self.has_word, rules) if subject.dataset else None
        until = datetime.fromtimestamp(asked_at + 0.001, UTC) if asked_at else None
        self._events = EventFilter(job=subject.job, namespace=subject.namespace, until=until)

    def event_pages(self, database: Database) -> Iterator[browse.RowPage]:
        return browse.pages(database, self._events, EVENTS_PER_PAGE, oldest_first=True, columns=COLUMNS)

    def among(self, rows: Sequence[RowMapping]) -> list[FoundEvent]:
        return [FoundEvent(row["id"], row["run_key"]) for row in rows if self._covers_event(row)]

    def removal_from(self, run: RememberedRun, hashes: Collection[str] | None = None) -> Erased:
        """Plans the removal of the run's links that the request covers. With `hashes`, it takes only those."""

        def is_meant(link: Link) -> bool:
            return self.dataset in (None, link.source, link.target) and (hashes is None or link_hash(link) in hashes)

        memory = run.memory()
        drawn = {link.identity: link for link in memory.links()}.values()
        tables = {link.ends for link in drawn if not link.target_field and is_meant(link)}
        return erased(
            memory, run.name, [x for x in drawn if x.ends in tables or is_meant(x)], new_request_id, self._now
        )

    def covers_run(self, run: RememberedRun, plan: Erased) -> bool:
        is_named = bool(plan.links) or self.dataset in plan.memory.lost_inputs
        return self._mentions is None or is_named or self.is_in_fold(run.folded())

    def is_in_fold(self, folded: FoldedRun | None) -> bool:
        """Says whether the run names the dataset. It is False if the request is for a job."""
        return bool(self._mentions and folded and self._mentions.in_fold(folded))

    def is_in_event(self, event: Event, key_name: str | None, *, is_skipped: bool = False) -> bool:
        return bool(self._mentions and self._mentions.in_stored_event(event, key_name, is_skipped=is_skipped))

    def fold_after(self, run: RememberedRun, plan: Erased) -> FoldedRun | None:
        """Returns the fold that draws the links which the run keeps, or None if there is no such fold."""
        kept = [link for write in plan.memory.lineage_events for link in write.links]
        folded = run.folded()
        if not (self.dataset and kept and folded) or any(self.dataset in link.ends for link in kept):
            return None
        try:
            # The rules may have renamed the dataset since it was drawn. Nothing then tells which name has to go.
            if plan.links and not self._is_named_today(folded):
                return None
            return without_dataset(folded, self.dataset, self._rules, self.has_word)
        except Exception as error:  # noqa: BLE001 - a fault in translation must not hold up a deletion request
            log.error("an erased run keeps no fold", error=where_raised(error))
            return None

    def other_inputs(self, run: RememberedRun, plan: Erased) -> frozenset[str]:
        """Returns what else the run reads, for one that keeps no fold."""
        inputs = {link.source for link in plan.memory.links()}
        try:
            # If the rules have renamed the dataset, it is among today's inputs under another name.
            if self.dataset and (folded := run.folded()) and self._is_named_today(folded):
                inputs |= lineage.sources if (lineage := desired(folded, run.memory(), self._rules).lineage) else set()
        except Exception as error:  # noqa: BLE001 - a fault in translation must not hold up a deletion request
            log.error("an erased run keeps only the inputs of its links", error=where_raised(error))
        return frozenset(inputs)

    def erasure(self, erased_at: float) -> Erasure:
        if self.dataset:
            return erasures.of_dataset(self.dataset, erased_at)
        return Erasure(erasures.job_key(self.subject.namespace, self.subject.job), erased_at)

    def ledger_jobs(self, connection: Connection, limit: int, after: int | None = None) -> list[LedgerJob]:
        return ledger_removal.matching_jobs(connection, self._links, limit, after)

    def drawn_links(self, connection: Connection, jobs: Collection[LedgerJob]) -> list[DrawnLink]:
        theirs = replace(self._links, among=jobs)
        return [
            drawn
            for kind in (False, True)
            for drawn in ledger_removal.matching_links(connection, theirs, MAX_LEDGER_LINKS, columns=kind)
        ]

    def count_ledger_links(self, connection: Connection, jobs: Collection[LedgerJob] | None = None) -> int:
        theirs = replace(self._links, among=jobs)
        return sum(ledger_removal.count_links(connection, theirs, columns=kind) for kind in (False, True))

    def _is_named_today(self, folded: FoldedRun) -> bool:
        if self.is_in_fold(folded):
            return True
        # Only the run's SQL may name it.
        return any(self.dataset in link.ends for link in translate(folded, self._rules).table_links)

    def _covers_event(self, row: RowMapping) -> bool:
        if self._mentions is None or row["payload"] is None:
            return self._mentions is None
        event = restored(row["kind"], row["payload"], *(row[name] or "" for name in ENVELOPE))
        return self.is_in_event(event, row["key_name"], is_skipped=row["state"] == EventState.SKIPPED)


@dataclass
class _Matches:
    runs: list[FoundRun] = field(default_factory=list)
    event_ids: set[int] = field(default_factory=set)
    links: int = 0

    def add(self, run: FoundRun) -> None:
        self.runs.append(run)
        self.event_ids.update(run.event_ids)
        self.links += len(run.link_hashes)


def search(database: Database, settings: Settings, request: SearchRequest, listing: Listing) -> Search:
    target = Target(Subject.model_validate(request.subject), settings.rules, request.made_at, request.asked_at)
    found = _Matches()
    end = request.asked_at + 0.001 if request.asked_at else math.inf

    def events_of(run_key: bytes) -> tuple[list[int], bool]:
        """Returns the run's events that are meant, and whether it has any at all."""
        with database.read() as connection:
            received = erasure.events_of_run(connection, run_key)
        return [number for number, at in received.items() if at < end], bool(received)

    with database.read() as connection:
        ledger_links = target.count_ledger_links(connection)
        is_named = bool(target.ledger_jobs(connection, 1))
        if job := target.subject.job:
            is_named |= losses.has_job(connection, target.subject.namespace, job)
    for run in remembered.each(database, target.runs):
        if target.covers_run(run, plan := target.removal_from(run)):
            event_ids, has_events = events_of(run.key)
            earlier = {
                x.identity for write in run.memory().lineage_events if write.planned_at < end for x in write.links
            }
            hashes = [link_hash(link) for link in plan.links if link.identity in earlier]
            if event_ids or hashes or not has_events:
                found.add(FoundRun(run.key.hex(), event_ids, hashes))
        yield 1
    remembered_runs = len(found.runs)
    yield from _add_other_events(database, target, found, lambda key: events_of(key)[0])
    for page in _in_pages(found.runs):
        listing.add(RUNS_PART, page)
    listing.shown["answer"] = {
        # A dataset or a job with neither events nor links is still something to erase.
        "matched": len(found.event_ids) + found.links + ledger_links or int(is_named or bool(found.runs)),
        "events": len(found.event_ids),
        "runs": remembered_runs,
        "links": found.links,
        "ledger_links": ledger_links,
    }


def _in_pages(runs: list[FoundRun]) -> Iterator[list[FoundRun]]:
    """Yields as many runs at a time as one step should erase."""
    page: list[FoundRun] = []
    rows = 0
    for run in runs:
        rows += (weight := len(run.event_ids) + len(run.link_hashes))
        if page and (rows > ROWS_PER_STEP or len(page) == remembered.PAGE):
            yield page
            page = []
            rows = weight
        page.append(run)
    if page:
        yield page


def _add_other_events(
    database: Database, target: Target, found: _Matches, events_of: Callable[[bytes], list[int]]
) -> Search:
    """Adds the events of runs that have not been planned, and those that have no run."""
    keys = {run.key for run in found.runs}
    for rows, after in target.event_pages(database):
        for event in target.among([row for row in rows if row["id"] not in found.event_ids]):
            if event.run_key is None:
                found.add(FoundRun("", [event.id], []))
            elif event.run_key not in keys:
                keys.add(event.run_key)
                found.add(FoundRun(event.run_key.hex(), events_of(event.run_key), []))
        if after:
            yield len(rows)
