"""The links that lineage events establish, indexed by either end. A location's links span its projects."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from bridge.emulator import names, paging
from bridge.emulator.protocol import Message


class LinkEnd(NamedTuple):
    fqn: str
    path: tuple[str, ...]

    @classmethod
    def of(cls, reference: Message) -> "LinkEnd":
        return cls(reference.fully_qualified_name, tuple(reference.field))

    def reference(self) -> dict[str, object]:
        return {"fully_qualified_name": self.fqn, "field": self.path}

    def __str__(self) -> str:
        return f"{self.fqn}#{'.'.join(self.path)}" if self.path else self.fqn


class SearchDirection(Enum):
    DOWNSTREAM = 1
    UPSTREAM = 2


class LinkOccurrence(NamedTuple):
    """The process and the period, in nanoseconds, of one event that holds a link."""

    process: str
    start: int
    end: int


@dataclass(slots=True, eq=False)
class IndexedLink:
    id: str
    source: LinkEnd
    target: LinkEnd
    position: paging.Position
    # By the event's name and the dependency type that it gave.
    occurrences: dict[tuple[str, int], LinkOccurrence] = field(default_factory=dict)

    @property
    def joins_columns(self) -> bool:
        return bool(self.source.path or self.target.path)

    def dependency_types(self) -> list[int]:
        return sorted({kind for _, kind in self.occurrences if kind}) if self.joins_columns else []

    def far_end(self, direction: SearchDirection) -> LinkEnd:
        return self.target if direction is SearchDirection.DOWNSTREAM else self.source

    def near_ends(self) -> tuple[tuple[SearchDirection, LinkEnd], ...]:
        return (SearchDirection.DOWNSTREAM, self.source), (SearchDirection.UPSTREAM, self.target)


class LinkIndex:
    def __init__(self) -> None:
        self._by_id: dict[str, IndexedLink] = {}
        # By location, direction and FQN, then by column path.
        self._by_end: dict[tuple[str, SearchDirection, str], dict[tuple[str, ...], list[IndexedLink]]] = {}
        self._sequence = itertools.count()

    def get(self, link_id: str) -> IndexedLink | None:
        return self._by_id.get(link_id)

    def leaving(self, location: str, direction: SearchDirection, entity: LinkEnd) -> list[IndexedLink]:
        return self._by_end.get((location, direction, entity.fqn), {}).get(entity.path, [])

    def columns(self, location: str, direction: SearchDirection, fqn: str) -> list[LinkEnd]:
        return [LinkEnd(fqn, path) for path in self._by_end.get((location, direction, fqn), {}) if path]

    def add(self, event: Message) -> None:
        name = event.name
        location = names.location_of(name)
        start = _nanoseconds(event.start_time)
        end = _nanoseconds(event.end_time) if event.HasField("end_time") else start
        occurrence = LinkOccurrence(names.parent_of(names.parent_of(name)), start, end)
        for link_id, source, target, kind in _links_of(event, location):
            link = self._by_id.get(link_id) or self._open(link_id, location, source, target)
            link.occurrences[name, kind] = occurrence

    def remove(self, event: Message) -> None:
        location = names.location_of(event.name)
        for link_id, _, _, kind in set(_links_of(event, location)):
            link = self._by_id[link_id]
            del link.occurrences[event.name, kind]
            if not link.occurrences:
                self._close(link, location)

    def _open(self, link_id: str, location: str, source: LinkEnd, target: LinkEnd) -> IndexedLink:
        link = self._by_id[link_id] = IndexedLink(link_id, source, target, (next(self._sequence),))
        for direction, end in link.near_ends():
            self._by_end.setdefault((location, direction, end.fqn), {}).setdefault(end.path, []).append(link)
        return link

    def _close(self, link: IndexedLink, location: str) -> None:
        del self._by_id[link.id]
        for direction, end in link.near_ends():
            paths = self._by_end[location, direction, end.fqn]
            paging.remove(paths[end.path], link)
            if not paths[end.path]:
                del paths[end.path]
            if not paths:
                del self._by_end[location, direction, end.fqn]


def _links_of(event: Message, location: str) -> Iterator[tuple[str, LinkEnd, LinkEnd, int]]:
    for link in event.links:
        source, target = LinkEnd.of(link.source), LinkEnd.of(link.target)
        link_id = "p:" + names.digest(location, source.fqn, *source.path, "", target.fqn, *target.path)
        yield link_id, source, target, link.dependency_info.dependency_type


def _nanoseconds(time: Message) -> int:
    return int(time.seconds * 10**9 + time.nanos)
