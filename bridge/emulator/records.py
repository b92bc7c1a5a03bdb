"""The processes, runs and lineage events in memory, each collection in the order that the API lists it."""

import itertools
import time
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from bridge.emulator import names, paging
from bridge.emulator.behaviour import RETENTION_SECONDS, Behaviour
from bridge.emulator.link_index import LinkIndex
from bridge.emulator.names import ResourceKind
from bridge.emulator.protocol import LineageEvent, Message, NotFound, Process, Run, require

MESSAGE_CLASSES = {ResourceKind.PROCESS: Process, ResourceKind.RUN: Run, ResourceKind.EVENT: LineageEvent}
_CHILD_KINDS = {ResourceKind.PROCESS: ResourceKind.RUN, ResourceKind.RUN: ResourceKind.EVENT}


class StoredResource(NamedTuple):
    name: str
    # Serialized: a fraction of a message's memory, and no reader can change it.
    body: bytes
    position: paging.Position


class Records:
    """Takes canonical names. The caller holds the lock."""

    def __init__(self) -> None:
        self.behaviour = Behaviour()
        self.clear()

    def clear(self) -> None:
        self._links = LinkIndex()
        # The events that searches do not see yet, by name, each with the time from which they do.
        self._unindexed: dict[str, float] = {}
        self._records: dict[ResourceKind, dict[str, StoredResource]] = {kind: {} for kind in MESSAGE_CLASSES}
        self._children: dict[str, list[StoredResource]] = {}
        self._sequence = itertools.count()

    def searchable(self) -> LinkIndex:
        for name in [name for name, due in self._unindexed.items() if due <= time.monotonic()]:
            del self._unindexed[name]
            self._links.add(self.get(ResourceKind.EVENT, name))
        return self._links

    def has(self, kind: ResourceKind, name: str) -> bool:
        return kind is ResourceKind.LOCATION or name in self._records[kind]

    def get(self, kind: ResourceKind, name: str) -> Message:
        if not self.has(kind, name):
            raise NotFound(name)
        return MESSAGE_CLASSES[kind].FromString(self._records[kind][name].body)

    def count(self, kind: ResourceKind) -> int:
        return len(self._records[kind])

    def bodies(self, kind: ResourceKind) -> list[bytes]:
        """Every resource of a kind, in the order of first writing."""
        return [record.body for record in self._records[kind].values()]

    def children(self, kind: ResourceKind, parent: str) -> Sequence[StoredResource]:
        if not self.has(kind.parent, parent):
            raise NotFound(parent)
        return self._children.get(parent, [])

    def put(self, kind: ResourceKind, resource: Message) -> None:
        """Stores a resource, in place of any that has its name. Events are never replaced."""
        name, parent = resource.name, names.parent_of(resource.name)
        if not self.has(kind.parent, parent):
            raise NotFound(parent)
        delay = self._search_delay(resource) if kind is ResourceKind.EVENT else 0
        for link in resource.links if kind is ResourceKind.EVENT and self.behaviour.names == "lower_case" else ():
            for end in (link.source, link.target):
                end.fully_qualified_name = end.fully_qualified_name.lower()
        siblings = self._children.setdefault(parent, [])
        previous = self._records[kind].get(name)
        if previous:
            paging.remove(siblings, previous)
        newest_first = previous.position[-1] if previous else -next(self._sequence)
        record = StoredResource(name, resource.SerializeToString(), (_rank(kind, resource), newest_first))
        self._records[kind][name] = record
        paging.insert(siblings, record)
        if delay:
            self._unindexed[name] = time.monotonic() + delay
        elif kind is ResourceKind.EVENT:
            self._links.add(resource)

    def _search_delay(self, event: Message) -> float:
        if self.behaviour.old_events == "found" or event.start_time.seconds > time.time() - RETENTION_SECONDS:
            return self.behaviour.search_delay_seconds
        require(self.behaviour.old_events == "hidden", "lineage_event.start_time is more than 30 days ago")
        return float("inf")

    def delete(self, kind: ResourceKind, name: str) -> None:
        """Deletes a resource and everything under it."""
        if not self.has(kind, name):
            raise NotFound(name)
        paging.remove(self._children[names.parent_of(name)], self._records[kind][name])
        self._forget(kind, name)

    def _forget(self, kind: ResourceKind, name: str) -> None:
        record = self._records[kind].pop(name)
        is_indexed = kind is ResourceKind.EVENT and self._unindexed.pop(name, None) is None
        if is_indexed and self.behaviour.deleted_links == "gone":
            self._links.remove(LineageEvent.FromString(record.body))
        for child in self._children.pop(name, []):
            self._forget(_CHILD_KINDS[kind], child.name)


def _rank(kind: ResourceKind, resource: Message) -> int:
    if kind is ResourceKind.RUN:
        return -int(resource.start_time.ToNanoseconds())
    # The order of events is undefined. Shuffling them exposes a caller that relies on one.
    return zlib.crc32(resource.name.encode()) if kind is ResourceKind.EVENT else 0
