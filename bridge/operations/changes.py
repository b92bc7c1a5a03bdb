"""Works out, run by run, what a retraction or a mend would add and remove. It applies nothing."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple, Self

import structlog
from pydantic import BaseModel, ConfigDict, Field, StrictBool, model_validator

from bridge.events.times import epoch_seconds
from bridge.operations.change_list import ChangeList, ListedRun
from bridge.operations.previews import Listing, Search
from bridge.operations.requests import configured
from bridge.plan.desired import UNKNOWN, Desired, desired, diff
from bridge.plan.memory import RunMemory
from bridge.plan.placement import RunPart, has_named_all, place_of_replay
from bridge.settings import Settings
from bridge.store.database import Database, StoreUnavailable
from bridge.store.knowledge import KnownDatasets
from bridge.store.ledger import job_links
from bridge.store.ledger.removal import LedgerJob, LinkFilter
from bridge.store.queue import left_out, remembered
from bridge.store.queue.filters import Moment, Words
from bridge.store.queue.remembered import RememberedRun, RunScope
from bridge.store.readings import StoredReadings
from bridge.translate.filters import skip_reason
from bridge.translate.fold import FoldedRun
from bridge.translate.ids import link_hash
from bridge.translate.knowledge import Knowledge
from bridge.translate.lineage import Destination, Link
from bridge.translate.routed_names import routed_names
from bridge.translate.routes import fitting_routes
from bridge.translate.sql.cache import reading_sql

log = structlog.get_logger(__name__)

LINKS_LISTED = 200


class Selection(BaseModel):
    """Which links are meant. Every field that is given has to hold."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    job: Words | None = Field(None, description="The job's whole name")
    namespace: Words | None = Field(None, description="The job's whole namespace")
    dataset: Words | None = Field(None, description="At either end: a FQN, an OpenLineage name or a unique short name")
    destination: Words | None = Field(None, description="project/location")
    since: Moment | None = Field(None, description="Drawn for events received at or after this time, or age (12h, 7d)")
    until: Moment | None = Field(None, description="Drawn for events received before this time")
    stale: StrictBool = Field(
        False, description="Only what today's rules and routes would not draw. It comes back if they do"
    )

    @model_validator(mode="after")
    def _narrows(self) -> Self:
        if not self.given():
            raise ValueError('give at least one filter, such as {"job": "NAME"} or {"stale": true}')
        return self

    def given(self) -> dict[str, object]:
        return self.model_dump(mode="json", exclude_defaults=True, include=set(Selection.model_fields))

    @property
    def is_by_time(self) -> bool:
        return bool(self.since or self.until)

    def touches(self, link: Link) -> bool:
        return self.dataset in (None, link.source, link.target)


class MatchedLink(BaseModel):
    source: str
    target: str
    source_field: list[str]
    target_field: list[str]
    namespace: str
    job: str
    destination: str
    runs: int


@dataclass
class LinkCount:
    """Counts links job by job, and keeps only the first of them."""

    # Once for each run, and once for each job.
    total: int = 0
    distinct: int = 0
    _first: list[tuple[bool, LedgerJob, Link, int]] = field(default_factory=list)

    def add(self, job: LedgerJob, runs_by_link: Counter[Link]) -> None:
        self.total += runs_by_link.total()
        self.distinct += len(runs_by_link)
        if runs_by_link:
            rows = ((bool(link.target_field), job, link, runs) for link, runs in runs_by_link.items())
            self._first = heapq.nsmallest(LINKS_LISTED, [*self._first, *rows])

    def first(self) -> list[dict[str, object]]:
        """As MatchedLinks in JSON, table links first."""
        names = ("destination", "namespace", "job", "source", "target", "source_field", "target_field", "runs")
        return [dict(zip(names, (*job, *link.identity, runs), strict=True)) for _, job, link, runs in self._first]


class RunChange(NamedTuple):
    wanted: Desired
    to_add: list[Link]
    to_remove: list[Link]
    destination: str
    # Failed and skipped events that today's rules would fold, each with the time at which it entered its state.
    unsent: tuple[tuple[int, float], ...] = ()


@dataclass
class JobChanges:
    """What the runs of one job in one destination add up to."""

    job: LedgerJob
    # By the destination in which they would be written.
    added: defaultdict[str, Counter[Link]] = field(default_factory=lambda: defaultdict(Counter))
    removed: Counter[Link] = field(default_factory=Counter)
    # The hashes of links that left its runs earlier. A cancelled operation may have left them in the ledger.
    removed_before: set[str] = field(default_factory=set)
    # The datasets that its runs should have. None if that cannot be known of one of them.
    datasets: set[str] | None = field(default_factory=set)
    # The first and last event time of each run.
    periods: list[tuple[float, float]] = field(default_factory=list)
    has_moved_runs: bool = False


class ChangeFinder:
    """With `is_mend`, it also follows today's routes, and reads the events that were skipped or have failed."""

    def __init__(
        self,
        database: Database,
        settings: Settings,
        wanted: Selection,
        now: float,
        *,
        is_mend: bool,
        asked_at: float | None = None,
    ) -> None:
        self._database = database
        self._settings = settings
        self._wanted = wanted
        self._is_mend = is_mend
        self._since = wanted.since.timestamp() if wanted.since else 0
        # Links drawn for events that came after the operator asked are not among those that were meant.
        self._until = min(wanted.until.timestamp() if wanted.until else math.inf, asked_at or math.inf)
        self._now = now
        self._readings = StoredReadings(database, now)
        self.added = LinkCount()
        self.removed = LinkCount()
        # Datasets with no link that a job no longer names.
        self.unlinked: set[str] = set()
        # By job and new destination.
        self.moves = Counter[tuple[LedgerJob, str]]()
        # Runs that lose links and gain others.
        self.redrawn_runs = 0
        # Runs that have moved already, and whose old place is cleared.
        self.cleared_runs = 0
        # The sum of what the runs' permits count, and of the links that only the ledger has.
        self.counted = 0

    def search(self, destinations: Iterable[str], listing: Listing, only: set[str] | None = None) -> Search:
        """Lists the runs to plan again, and what goes from the ledger. With `only`, no link with another hash."""
        for destination in destinations:
            found = ChangeList(listing, destination, self._database.limits.runs_per_step)
            seen: set[LedgerJob] = set()
            for _, of_one_name in groupby(self._runs(destination), lambda run: run.job_name):
                jobs: dict[LedgerJob, JobChanges] = {}
                # One for each job keeps the memory small, however large the warehouse.
                known, in_ledger = KnownDatasets(self._database, self._now), {}
                for run in of_one_name:
                    job = LedgerJob(destination, run.job_namespace, run.job_name)
                    if job not in jobs:
                        jobs[job], in_ledger[job] = JobChanges(job), self._uses(job)
                    if listed := self._add_run(jobs[job], run, known, in_ledger[job], only):
                        found.add_run(listed)
                    yield 1
                for job, changes in jobs.items():
                    self._add_job(changes, in_ledger[job], found, only)
                seen.update(jobs)
            found.close()
            for job in self._jobs_with_history(destination):
                if job not in seen:
                    self._add_job(JobChanges(job), [], found, only)
                yield 0

    def stale_datasets(self, job: LedgerJob) -> set[str]:
        """The job's datasets with no link that a remembered run put in the ledger, and that none names today."""
        changes = JobChanges(job)
        known = KnownDatasets(self._database, self._now)
        uses = self._uses(job)
        for run in remembered.each(self._database, RunScope(*job)):
            self._add_run(changes, run, known, uses, None)
        return self._stale_datasets(changes, uses)

    def _runs(self, destination: str) -> Iterator[RememberedRun]:
        scope = RunScope(destination, self._wanted.namespace, self._wanted.job, self._since or None)
        runs = remembered.each(self._database, scope)
        if not self._is_mend:
            return runs
        with_noise = not self._settings.rules.skip_dbt_statements_and_tests
        skipped = left_out.skipped_on_arrival(self._database, destination, with_dbt_noise=with_noise)
        return iter(heapq.merge(runs, skipped, key=lambda run: run.key))

    def _uses(self, job: LedgerJob) -> list[job_links.Use]:
        if not self._wanted.stale:
            return []
        with self._database.read() as connection:
            return job_links.uses_of(connection, job)

    def _jobs_with_history(self, destination: str) -> Iterator[LedgerJob]:
        if self._reaches_history:
            wanted = LinkFilter(self._wanted.job, self._wanted.namespace, destination, self._wanted.dataset)
            yield from job_links.each_job(self._database, wanted)

    @property
    def _reaches_history(self) -> bool:
        """Only a filter by name alone can be applied to the links of runs that are long forgotten."""
        return not (self._wanted.stale or self._wanted.is_by_time)

    def _add_run(
        self,
        changes: JobChanges,
        run: RememberedRun,
        known: KnownDatasets,
        uses: list[job_links.Use],
        only: set[str] | None,
    ) -> ListedRun | None:
        memory, folded = run.memory(), run.folded() if self._wanted.stale else None
        if self._wanted.stale:
            change = self._change_of(run, memory, folded, known)
        else:
            change = RunChange(UNKNOWN, [], list(memory.links()), run.destination)
        to_remove = self._selected(change.to_remove, memory, only)
        is_moving = change.destination != run.destination
        changes.removed.update(to_remove)
        changes.removed_before.update(memory.withdrawn, memory.retracted)
        if self._wanted.stale and run.packed_memory:
            changes.periods.append(_period(folded, memory))
            if changes.datasets is not None and change.wanted.is_complete:
                changes.datasets |= set() if is_moving else change.wanted.datasets
            else:
                changes.datasets = None

        is_cleared = bool(memory.has_moved and memory.run) and self._clears_moved_runs(run.destination)
        changes.has_moved_runs |= is_moving or is_cleared or (memory.has_moved and bool(to_remove))
        self.cleared_runs += is_cleared
        self.redrawn_runs += bool(to_remove and change.to_add)
        additions = 0
        if self._is_mend:
            changes.added[change.destination].update(link._replace(exact_copy=False) for link in change.to_add)
            self.moves.update([(changes.job, change.destination)] if is_moving else [])
            # Such as the renamed input of a job that only reads. With no link to count, the run itself counts.
            has_new_names = _is_recorded(change.wanted) and not change.wanted.datasets <= {use.fqn for use in uses}
            additions = len(change.to_add) or int(not to_remove and (is_moving or is_cleared or has_new_names))
        if not (to_remove or additions or is_cleared):
            return None
        self.counted += len(to_remove) + additions
        return ListedRun(run.key.hex(), list(map(link_hash, to_remove)), additions, change.unsent)

    def _clears_moved_runs(self, destination: str) -> bool:
        is_narrowed = self._wanted.dataset or self._wanted.is_by_time
        return self._wanted.stale and not is_narrowed and destination in configured(self._settings)

    def _change_of(
        self, run: RememberedRun, memory: RunMemory, folded: FoldedRun | None, known: KnownDatasets
    ) -> RunChange:
        rules = self._settings.rules
        unsent = []
        if self._is_mend and run.has_unsent_events and not memory.has_moved:
            for event in left_out.unsent_events(self._database, run.key):
                if not skip_reason(event.event, rules):
                    folded = folded or FoldedRun()
                    folded.add(event.event, event.key_name)
                    unsent.append((event.id, event.changed_at))
        hold_is_over = bool(run.packed_memory) and self._now >= run.first_received_at + self._settings.hold_seconds
        try:
            knowledge = Knowledge(
                folded.answers if folded else {}, known.recall if unsent else known.recall_as_previewed
            )
            with reading_sql(self._readings):
                wanted = desired(folded, memory, rules, knowledge, hold_is_over=hold_is_over)
            self._readings.save()
        except StoreUnavailable:
            raise
        except Exception:  # noqa: BLE001 - one run's fault must not stop the others
            log.warning("a run cannot be translated, so none of its links is stale", job=run.job_name[:200])
            wanted = UNKNOWN

        destination = self._destination_of(run, memory, folded, wanted) if self._is_mend else run.destination
        if destination == run.destination:
            to_add, to_remove, to_leave = diff(wanted, memory)
        else:
            to_add = diff(wanted, RunMemory()).to_add
            to_remove = diff(Desired(), memory).to_remove
            to_leave = []
        # Nothing can be deleted in a destination that the bridge no longer reaches.
        is_reachable = run.destination in configured(self._settings)
        return RunChange(wanted, to_add, to_remove + to_leave if is_reachable else [], destination, tuple(unsent))

    def _destination_of(self, run: RememberedRun, memory: RunMemory, folded: FoldedRun | None, wanted: Desired) -> str:
        settings = self._settings
        if folded is None or wanted.lineage is None or configured(settings) == [run.destination]:
            return run.destination
        fitting = fitting_routes(settings.routes, folded.key, run.job_namespace, run.job_name)
        here = RunPart(Destination(*run.destination.split("/")), memory.has_begun)
        is_final = has_named_all(folded) or self._now >= run.first_received_at + settings.hold_seconds
        datasets = routed_names(folded, wanted.lineage, settings.rules)
        return str(place_of_replay(fitting, settings.require_destination(), here, datasets, is_final))

    def _selected(self, links: list[Link], memory: RunMemory, only: set[str] | None) -> list[Link]:
        """Those that the filters mean, each once. A column link goes with the link between its tables."""
        writes = (write for write in memory.lineage_events if not write.renewal)
        in_time = {x.identity for write in writes if self._since <= write.planned_at < self._until for x in write.links}
        distinct = dict.fromkeys(link._replace(exact_copy=False) for link in links if self._wanted.touches(link))
        is_any_time = self._since == 0 and self._until == math.inf
        meant = {
            link
            for link in distinct
            if (is_any_time or link.identity in in_time) and (only is None or link_hash(link) in only)
        }
        return [link for link in distinct if link in meant or Link(*link.ends) in meant]

    def _add_job(
        self, changes: JobChanges, uses: list[job_links.Use], found: ChangeList, only: set[str] | None
    ) -> None:
        job, removed = changes.job, changes.removed
        if self._reaches_history or (changes.removed_before and job.destination in configured(self._settings)):
            undrawn = job_links.links_of(self._database, job, other_than=remembered.drawn_links(self._database, job))
            # An unfinished mend may have taken a link from a run, and this one bring it back.
            coming_back = changes.added.get(job.destination, ())
            for link in (link for link in undrawn if link not in coming_back):
                is_meant = self._reaches_history or link_hash(link) in changes.removed_before
                if is_meant and self._wanted.touches(link) and (only is None or link_hash(link) in only):
                    # The ledger's history counts as one run.
                    removed[link] += 1
                    self.counted += 1
        datasets = self._stale_datasets(changes, uses)
        found.add_job(job, removed, datasets, has_moved_runs=changes.has_moved_runs)
        self.removed.add(job, removed)
        self.unlinked |= datasets
        for destination, added in changes.added.items():
            self.added.add(job._replace(destination=destination), added)

    def _stale_datasets(self, changes: JobChanges, uses: list[job_links.Use]) -> set[str]:
        """One that was last used by a run that is forgotten is history, and stays."""
        # The ledger does not know when the events that named a dataset were received.
        if changes.datasets is None or self._wanted.is_by_time:
            return set()
        return {
            use.fqn
            for use in uses
            if not use.is_linked and use.fqn not in changes.datasets and self._wanted.dataset in (None, use.fqn)
            if any(first <= use.last_at <= last for first, last in changes.periods)
        }


def _is_recorded(wanted: Desired) -> bool:
    """Whether the ledger has the run's datasets. A run that has not completed may not have written its outputs."""
    lineage = wanted.lineage
    return bool(lineage and (lineage.has_completed or lineage.streaming))


def _period(folded: FoldedRun | None, memory: RunMemory) -> tuple[float, float]:
    """A run's first and last event time. One that has moved took its fold along; one that wrote nothing has none."""
    if folded:
        return epoch_seconds(folded.first_time), epoch_seconds(folded.latest_time)
    if written := memory.run:
        # Events may be dated after a run's end, by a little.
        end = epoch_seconds(written.run.end_time) + 3600 if written.run.end_time else math.inf
        return epoch_seconds(written.run.start_time), end
    return math.inf, -math.inf
