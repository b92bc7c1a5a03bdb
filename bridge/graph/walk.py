"""The breadth-first walk that every question rests on."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from bridge.store.ledger.links import Key, LedgerLink, Node, Period
from bridge.store.ledger.steps import step


@dataclass(slots=True)
class Walk:
    # Each link once, at its least depth, by depth and then by name.
    links: list[tuple[int, LedgerLink]] = field(default_factory=list)
    # How far each node that was reached is from the nearest root. The roots are at 0.
    distances: dict[Node, int] = field(default_factory=dict)
    # It stopped at the limit on links, with more to come.
    is_cut: bool = False
    # It stopped at the limit on depth, with more to come.
    goes_deeper: bool = False
    # The nodes all of whose links were followed.
    explored: list[Key] = field(default_factory=list)

    @property
    def edges(self) -> list[LedgerLink]:
        return [edge for _, edge in self.links]

    def without_dormant(self) -> "Walk":
        """What a walk downstream reaches by links that are not dormant."""
        if not any(edge.dormant for edge in self.edges):
            return self
        leaving = defaultdict(list)
        for edge in self.edges:
            if not edge.dormant:
                leaving[edge.source].append(edge)
        frontier = [node for node, distance in self.distances.items() if not distance]
        found = replace(self, links=[], distances=dict.fromkeys(frontier, 0))
        for node in frontier:
            for edge in leaving[node]:
                found.links.append((found.distances[node] + 1, edge))
                if edge.target not in found.distances:
                    found.distances[edge.target] = found.distances[node] + 1
                    frontier.append(edge.target)
        return found


def walk(
    connection: Connection, roots: Iterable[Node], *, upstream: bool, depth: int, limit: int, period: Period
) -> Walk:
    found = Walk(distances=dict.fromkeys(roots, 0))
    frontier = [root.key for root in found.distances]
    for distance in range(1, depth + 1):
        room = limit - len(found.links)
        reached = step(connection, frontier, upstream=upstream, period=period, limit=room + 1)
        # Flat keys compare faster than the links themselves.
        reached.sort(key=lambda item: (*item[0].source, *item[0].target))
        found.explored += frontier if len(reached) <= room else ()
        frontier = []
        for edge, key in reached[:room]:
            found.links.append((distance, edge))
            if (far_end := edge.source if upstream else edge.target) not in found.distances:
                found.distances[far_end] = distance
                frontier.append(key)
        found.is_cut = len(reached) > room
        if found.is_cut or not frontier:
            return found
    found.goes_deeper = bool(step(connection, frontier, upstream=upstream, period=period, limit=1))
    return found


def past_links(connection: Connection, found: Walk, *, upstream: bool, limit: int, period: Period) -> list[LedgerLink]:
    """Those that the walk would have followed if they still held. They are not followed further."""
    if period.at is None:
        return []
    ended = step(connection, found.explored, upstream=upstream, period=period, limit=limit, past=True)
    return sorted((edge for edge, _ in ended), key=lambda edge: (-edge.last_at, edge.ends))
