"""What `impact` and `origins` share: the question, the walk, and distances."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TypeVar

from pydantic import Field
from sqlalchemy import Connection

from bridge.events.times import moment
from bridge.graph.dormancy import mark_walk
from bridge.graph.questions import MAX_DEPTH, MAX_RESULTS, Depth, GraphLinkEnds, Question, Results, link_ends
from bridge.graph.walk import Walk, past_links, walk
from bridge.store.ledger.links import Node
from bridge.store.queue.filters import Words

Thing = TypeVar("Thing")

MAX_PAST_LINKS = 1000


class Reach(Question):
    max_depth: Depth = MAX_DEPTH
    max_results: Results = Field(MAX_RESULTS, description="How many links to follow")


class ReachQuery(Reach):
    name: Words = Field(description="A dataset, or DATASET#column")


class PastLink(GraphLinkEnds):
    first_seen: datetime
    last_seen: datetime


def follow(connection: Connection, starts: list[Node], query: Reach, now: float, *, upstream: bool) -> Walk:
    found = walk(
        connection, starts, upstream=upstream, depth=query.max_depth, limit=query.max_results, period=query.period
    )
    return mark_walk(connection, found, query.period, now)


def ended_links(connection: Connection, found: Walk, query: Reach, *, upstream: bool) -> list[PastLink]:
    return [
        PastLink(**link_ends(*edge.ends), first_seen=moment(edge.first_at), last_seen=moment(edge.last_at))
        for edge in past_links(connection, found, upstream=upstream, limit=MAX_PAST_LINKS, period=query.period)
    ]


def nearest(distances: Iterable[tuple[Thing, int]]) -> dict[Thing, int]:
    found: dict[Thing, int] = {}
    for thing, distance in distances:
        found[thing] = min(distance, found.get(thing, distance))
    return found


def by_distance(distances: Mapping[Thing, int]) -> list[tuple[Thing, int]]:
    return sorted(distances.items(), key=lambda item: (item[1], item[0]))
