"""SearchLineageStreaming: a breadth-first walk over the links of several locations."""

import itertools
from collections.abc import Iterator

from bridge.emulator import names, validation
from bridge.emulator.link_index import IndexedLink, LinkEnd, LinkOccurrence, SearchDirection
from bridge.emulator.names import ResourceKind
from bridge.emulator.protocol import Headers, Message, message_class, require
from bridge.emulator.records import Records
from bridge.emulator.search import entities_in

LINKS_PER_RESPONSE = 100

_Response = message_class("SearchLineageStreamingResponse")
_ALL_COLUMNS = ("*",)
_TABLES_ONLY = 1


def search_lineage(records: Records, request: Message, headers: Headers) -> list[Message]:
    traversal = Traversal(records, request)
    # Without this mask a link names its processes and says no more about them.
    details = "links.processes.process" in map(str.strip, headers.get("x-goog-fieldmask", "").split(","))
    responses = [_Response()]
    for depth, location, link in itertools.islice(traversal.walk(), traversal.max_results):
        if len(responses[-1].links) == LINKS_PER_RESPONSE:
            responses.append(_Response())
        responses[-1].links.add(
            source=link.source.reference(),
            target=link.target.reference(),
            dependency_info=[{"dependency_type": kind} for kind in link.dependency_types()],
            depth=depth,
            location=location,
            processes=[
                {"process": records.get(ResourceKind.PROCESS, name) if details else {"name": name}}
                for name in traversal.processes_of(link)
                if records.has(ResourceKind.PROCESS, name)
            ],
        )
    return responses


class Traversal:
    def __init__(self, records: Records, request: Message) -> None:
        _check(request)
        self._links = records.searchable()
        self._locations: list[str] = list(dict.fromkeys(request.locations))
        self._direction = SearchDirection(request.direction)
        self._roots = entities_in(request.root_criteria.entities.entities, "root_criteria.entities")
        self._tables_only = request.filters.entity_set == _TABLES_ONLY
        self._dependency_types = set(request.filters.dependency_types)
        period = request.filters.time_range
        self._since = period.start_time.ToNanoseconds() if period.HasField("start_time") else float("-inf")
        self._until = period.end_time.ToNanoseconds() if period.HasField("end_time") else float("inf")
        self._max_depth = _limit(request, "max_depth", default=5, maximum=100)
        self._max_processes = _limit(request, "max_process_per_link", default=0, maximum=100)
        self.max_results = _limit(request, "max_results", default=1000, maximum=10_000)

    def walk(self) -> Iterator[tuple[int, str, IndexedLink]]:
        """Each link once, at its least depth, with its location."""
        frontier = list(dict.fromkeys(entity for root in self._roots for entity in self._expand(root)))
        seen = set(frontier)
        for depth in range(1, self._max_depth + 1):
            reached = []
            for entity, location in itertools.product(frontier, self._locations):
                for link in filter(self._wanted, self._links.leaving(location, self._direction, entity)):
                    yield depth, location, link
                    if (far_end := link.far_end(self._direction)) not in seen:
                        seen.add(far_end)
                        reached.append(far_end)
            frontier = reached

    def processes_of(self, link: IndexedLink) -> list[str]:
        if not self._max_processes:
            return []
        processes = dict.fromkeys(
            occurrence.process for occurrence in filter(self._in_period, link.occurrences.values())
        )
        return list(processes)[: self._max_processes]

    def _expand(self, root: LinkEnd) -> list[LinkEnd]:
        if root.path != _ALL_COLUMNS:
            return [root]
        return [column for place in self._locations for column in self._links.columns(place, self._direction, root.fqn)]

    def _wanted(self, link: IndexedLink) -> bool:
        if link.joins_columns and self._tables_only:
            return False
        if link.joins_columns and self._dependency_types and self._dependency_types.isdisjoint(link.dependency_types()):
            return False
        return any(map(self._in_period, link.occurrences.values()))

    def _in_period(self, occurrence: LinkOccurrence) -> bool:
        return bool(occurrence.end >= self._since and occurrence.start < self._until)


def _check(request: Message) -> None:
    names.canonical(request.parent, ResourceKind.LOCATION, "parent")
    require(request.locations, "locations is required")
    for location in request.locations:
        names.check_location(location, "locations")
    require(names.location_of(request.parent) in request.locations, "locations must include the location of parent")
    require(request.direction in {known.value for known in SearchDirection}, "direction must be DOWNSTREAM or UPSTREAM")
    bounds = request.filters.time_range.ListFields()
    require(len(bounds) <= 1, "filters.time_range may have a start_time or an end_time, not both")
    for _, bound in bounds:
        validation.check_time(bound, "filters.time_range")


def _limit(request: Message, field: str, default: int, maximum: int) -> int:
    given: int = getattr(request.limits, field)
    require(0 <= given <= maximum, f"limits.{field} must be at most {maximum}, and not negative")
    return given or default
