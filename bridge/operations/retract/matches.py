"""What a retraction would withdraw, as its preview shows and lists it."""

import heapq
import math
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple

from pydantic import BaseModel, Field

from bridge.operations.previews import Listing, PreviewAnswer
from bridge.operations.requests import PREVIEW_SECONDS, configured, destinations_named
from bridge.operations.retract import datasets, ledger_links, marks, withdrawal
from bridge.operations.retract.datasets import JobDataset
from bridge.operations.retract.selection import Selection, judge_of
from bridge.operations.retract.today import today_of
from bridge.settings import Settings
from bridge.store.database import Database
from bridge.store.ledger.removal import LedgerJob
from bridge.store.queue import remembered, run_parts
from bridge.store.queue.remembered import RememberedRun
from bridge.translate.ids import link_mark
from bridge.translate.lineage import Link
from bridge.wording import counted

LINKS_LISTED = 200


class MatchedLink(BaseModel):
    source: str
    target: str
    source_field: list[str]
    target_field: list[str]
    namespace: str
    job: str
    destination: str
    runs: int


class RetractAnswer(PreviewAnswer):
    matched: int = Field(description="Table and column links, once for each run that drew them")
    distinct: int = Field(description="The same, once for each job")
    links: list[MatchedLink] = Field(
        description=f"The first {LINKS_LISTED} of them, table links first. Not repeated when a preview is confirmed"
    )
    unlinked: int = Field(0, description="With `stale`: datasets with no link that a job no longer names")
    unlinked_datasets: list[str] = Field([], description=f"The first {LINKS_LISTED} of them. Not repeated either")
    expired_runs: int = Field(0, description="With `stale`: runs that lose links, and have no events left to replay")
    unreplayed_runs: int = Field(0, description="With `stale`: runs that lose links, and lack some of today's")
    warnings: list[str] = Field(default_factory=list)


class LinkOfJob(NamedTuple):
    job: LedgerJob
    link: Link


def answer_for(
    database: Database, settings: Settings, wanted: Selection, listing: Listing, only: Collection[Link] | None
) -> RetractAnswer:
    # How many runs have drawn each link. The ledger's history counts as one.
    runs: Counter[LinkOfJob] = Counter()
    deadline, is_complete = time.monotonic() + PREVIEW_SECONDS, True
    by_run: defaultdict[str, list[tuple[str, list[str]]]] = defaultdict(list)
    expired = unreplayed = 0
    for run, matching in _matches(database, settings, wanted, runs):
        found = [drawn for drawn in matching if only is None or drawn.link in only]
        runs.update(found)
        if run and found:
            by_run[run.destination].append((run.key.hex(), [link_mark(link) for _, link in found]))
            if wanted.stale:
                expired += not (run.has_events or run.memory().has_moved)
                unreplayed += _lacks_todays_links(database, settings, run)
        if time.monotonic() > deadline:
            is_complete = False
            break
    # Each destination has a part of the list, which holds its links by run.
    for destination, marked in by_run.items():
        for first in range(0, len(marked), remembered.PAGE):
            page = marked[first : first + remembered.PAGE]
            listing.add(destination, page, key=bytes.fromhex(page[-1][0]))
    marks.add(listing, marks.LINKS_PART, ((job, link.identity) for job, link in runs))
    unlinked: list[JobDataset] = []
    places = destinations_named(settings, wanted.destination) if is_complete else []
    for stale in chain.from_iterable(datasets.each_stale(database, wanted, place, settings.rules) for place in places):
        unlinked += stale
        if time.monotonic() > deadline:
            is_complete = False
            break
    marks.add(listing, marks.DATASETS_PART, unlinked)
    names = sorted({dataset.fqn for dataset in unlinked})
    return RetractAnswer(
        matched=runs.total(),
        distinct=len(runs),
        links=listed(runs),
        unlinked=len(names),
        unlinked_datasets=names[:LINKS_LISTED],
        expired_runs=expired,
        unreplayed_runs=unreplayed,
        warnings=list(_warnings(expired, unreplayed)),
        complete=is_complete,
        dry_run=True,
        operation=None,
    )


def _lacks_todays_links(database: Database, settings: Settings, run: RememberedRun) -> bool:
    memory = run.memory()
    if memory.has_moved:
        return run_parts.has_unsent_events(database, run, configured(settings))
    today = today_of(run, settings.rules) if run.has_events else None
    return bool(today and today.undrawn(memory))


def _warnings(expired: int, unreplayed: int) -> Iterator[str]:
    if expired:
        yield (
            f"The events of {counted(expired, 'run')} have expired. No replay can draw links in place of those "
            "that go, or bring these back. The job's next run draws its own."
        )
    if unreplayed:
        yield (
            f"Today's rules and routes give {counted(unreplayed, 'run')} links that have not been drawn. "
            "So that none is missing meanwhile, first run `dataplex-bridge replay --all`."
        )


def listed(runs: Counter[LinkOfJob]) -> list[MatchedLink]:
    """The first of them, table links first."""
    first = heapq.nsmallest(LINKS_LISTED, runs, key=lambda drawn: (bool(drawn.link.target_field), drawn))
    return [
        MatchedLink(
            source=link.source,
            target=link.target,
            source_field=list(link.source_field),
            target_field=list(link.target_field),
            namespace=job.namespace,
            job=job.name,
            destination=job.destination,
            runs=runs[LinkOfJob(job, link)],
        )
        for job, link in first
    ]


def _matches(
    database: Database, settings: Settings, wanted: Selection, so_far: Counter[LinkOfJob]
) -> Iterator[tuple[RememberedRun | None, list[LinkOfJob]]]:
    """A list for each run or ledger link that was read, even an empty one, so that the caller can stop in time."""
    for destination in destinations_named(settings, wanted.destination):
        for run in remembered.each(database, wanted.scope(destination)):
            job = LedgerJob(destination, run.job_namespace, run.job_name)
            links = withdrawal.planned(run, judge_of(wanted, run, settings.rules, math.inf)).links
            yield run, [LinkOfJob(job, link._replace(exact_copy=False)) for link in links]
        for drawn in ledger_links.each(database, wanted, destination) if wanted.is_by_name_alone else ():
            found = LinkOfJob(ledger_links.job_of(drawn), drawn.link._replace(exact_copy=False))
            yield None, [] if found in so_far else [found]
