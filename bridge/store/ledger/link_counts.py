"""How many table links are current, and how many of those are dormant. They are counted in the background."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum

from sqlalchemy import Integer, cast, func, select

from bridge.store.counts import tallies
from bridge.store.database import Database
from bridge.store.ledger.conditions import in_period
from bridge.store.ledger.life import is_silent
from bridge.store.ledger.links import CURRENT
from bridge.store.ledger.schema import jobs, table_links

LINKS_PER_QUERY = 10_000
# The wait between two counts grows with the ledger, so that counting takes a small and fixed share of the time.
LINKS_PER_SECOND = 200


class LinkTally(StrEnum):
    """Names in `tallies`. A link that two jobs draw counts twice."""

    # By destination.
    CURRENT = "links_current"
    DORMANT = "links_dormant"
    # Past ones too, by destination.
    ALL = "links_all"
    # How often they have been counted, and so when they last were.
    COUNTED = "links_counted"


def counted_at(counts: tallies.Tallies) -> float | None:
    return counts.changed_at.get((LinkTally.COUNTED, ""))


def refresh(database: Database, now: float) -> None:
    """Counts again, if it is time to."""
    with database.read() as connection:
        known = tallies.read(connection)
    if now < (counted_at(known) or 0) + known.total(LinkTally.ALL) / LINKS_PER_SECOND:
        return
    changes = sum(_count(database, now), Counter({(str(LinkTally.COUNTED), ""): 1}))
    with database.write() as connection:
        stored = tallies.read(connection).values
        for name in (LinkTally.CURRENT, LinkTally.DORMANT, LinkTally.ALL):
            changes.subtract({(name, destination): number for destination, number in stored[name].items()})
        tallies.add(database, connection, changes, now)


def _count(database: Database, now: float) -> Iterator[tallies.Changes]:
    """A range of jobs at a time, each in a short transaction."""
    job = table_links.c.job_id
    after: int | None = None
    while True:
        later = [] if after is None else [job > after]
        with database.read(by_key=True) as connection:
            after = connection.scalar(select(job).where(*later).order_by(job).offset(LINKS_PER_QUERY).limit(1))
            links = select(jobs.c.destination, func.count()).join_from(table_links, jobs, jobs.c.id == job)
            links = links.where(*later, *([] if after is None else [job <= after])).group_by(jobs.c.destination)
            yield Counter({(LinkTally.ALL, name): number for name, number in connection.execute(links)})
            current = links.add_columns(func.sum(cast(is_silent(table_links, now), Integer)))
            for name, number, dormant in connection.execute(current.where(*in_period(table_links, CURRENT))).all():
                yield Counter({(LinkTally.CURRENT, name): number, (LinkTally.DORMANT, name): dormant})
        if after is None:
            return
