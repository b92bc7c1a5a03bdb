"""The datasets that only an earlier rule or route gave a job. One that has a link goes with it; these have none."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection

from bridge.operations.retract.selection import Selection
from bridge.operations.retract.today import today_of
from bridge.store.catalog import entries as catalog
from bridge.store.database import Database
from bridge.store.ledger import removal as ledger_removal
from bridge.store.ledger.removal import LedgerJob, LinkFilter, UnlinkedUse
from bridge.store.queue import remembered
from bridge.store.queue.remembered import RememberedRun, RunScope
from bridge.translate.rules import Rules

JOBS_PER_PAGE = 20


class JobDataset(NamedTuple):
    job: LedgerJob
    fqn: str


def applies_to(wanted: Selection) -> bool:
    """The ledger does not know when the events that named a dataset were received."""
    return wanted.stale and not (wanted.since or wanted.until)


def page(database: Database, wanted: Selection, destination: str, after: int | None) -> list[list[UnlinkedUse]]:
    """The next jobs' datasets that have no link, job by job."""
    by_name = LinkFilter(wanted.job, wanted.namespace, destination, wanted.dataset)
    with database.read() as connection:
        found = ledger_removal.unlinked_uses(connection, by_name, JOBS_PER_PAGE, after)
    return [list(theirs) for _, theirs in groupby(found, lambda use: use.job_id)]


def each_stale(database: Database, wanted: Selection, destination: str, rules: Rules) -> Iterator[list[JobDataset]]:
    """A list for each job that was read, even an empty one, so that the caller can stop in time."""
    after = None
    while applies_to(wanted) and (jobs := page(database, wanted, destination, after)):
        yield from (stale_among(database, uses, rules) for uses in jobs)
        after = jobs[-1][0].job_id


def stale_among(database: Database, uses: Sequence[UnlinkedUse], rules: Rules) -> list[JobDataset]:
    """Of one job: those that a remembered run put in the ledger, and that no remembered run names today.

    One that was last used by a run that is forgotten is history, and stays.
    """
    unnamed, periods = list(uses), []
    for run in remembered.each(database, RunScope(*uses[0].job)) if uses else ():
        if run.packed_memory is None:
            continue
        if (today := today_of(run, rules)) is None:
            return []
        names = today.datasets
        if not (unnamed := [use for use in unnamed if use.fqn not in names]):
            return []
        periods.append(_period(run))
    stale = {use.fqn for use in unnamed if any(first <= use.last_at <= last for first, last in periods)}
    return [JobDataset(uses[0].job, fqn) for fqn in sorted(stale)]


def erase_entries(connection: Connection, destination: str, gone: list[str], touched: set[str], now: float) -> None:
    """A name that only a wrong rule gave should not keep a page, nor a dataset in a place that its jobs have left."""
    catalog.erase(connection, gone, now)
    catalog.erase(connection, ledger_removal.unused_in(connection, destination, touched), now, destination)


def _period(run: RememberedRun) -> tuple[float, float]:
    """Of its event times. A run that has moved took its fold along, and one that wrote nothing has no period."""
    if folded := run.folded():
        return _seconds(folded.first_time), _seconds(folded.latest_time)
    if written := run.memory().run:
        # Events may be dated after a run's end, by a little.
        end = _seconds(written.run.end_time) + 3600 if written.run.end_time else math.inf
        return _seconds(written.run.start_time), end
    return math.inf, -math.inf


def _seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()
