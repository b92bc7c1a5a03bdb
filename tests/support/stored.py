"""Puts events straight into the store, at any time of receipt, and reads back what is really there."""

from collections import Counter

from sqlalchemy import func, select

from bridge.events.envelope import accept
from bridge.events.scrub.scrubber import ScrubPolicy
from bridge.store.counts import tallies
from bridge.store.queue import arrivals
from bridge.store.queue.inbox import Inbox
from bridge.store.schema import EventState, events
from bridge.translate.filters import SkipCode, SkipReason

HOME = "shop/us"
DAY = 86_400
# Long enough ago for everything received around then to be due.
T0 = 1_750_000_000.0


def arrival(document, at=T0, *, destination=HOME, producer="tests", skip=None):
    reason = SkipReason(SkipCode.DROPPED_JOB, skip) if skip else None
    return arrivals.accepted(accept(document, ScrubPolicy()), destination, producer, None, reason, at)


def store(database, *documents, at=T0, **options):
    inbox = Inbox(database, max_backlog=10**9, min_free_disk_mb=0)
    try:
        return inbox.store([arrival(document, at, **options) for document in documents])
    finally:
        inbox.close()


def counts(database, destination=None):
    """The events by state, counted row by row. Fails if any tally differs from that."""
    columns = events.c.state, events.c.destination
    with database.read() as connection:
        real = {(s, d): n for s, d, n in connection.execute(select(*columns, func.count()).group_by(*columns))}
        kept = tallies.read(connection).values
    assert {(state.value, place): n for state in EventState for place, n in kept[state].items() if n} == real
    found = Counter()
    for (state, place), number in real.items():
        if destination in (None, place):
            found[state] += number
    return dict(found)
