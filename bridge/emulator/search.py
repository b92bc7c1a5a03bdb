"""The two paged searches: SearchLinks and BatchSearchLinkProcesses."""

from collections.abc import Collection
from typing import NamedTuple

from bridge.emulator import names, paging, validation
from bridge.emulator.link_index import LinkEnd, LinkOccurrence, SearchDirection
from bridge.emulator.names import ResourceKind
from bridge.emulator.protocol import Message, message_class, require
from bridge.emulator.records import Records

MAX_ENTITIES = 20
MAX_BATCH_LINKS = 100

_LinksResponse = message_class("SearchLinksResponse")
_ProcessesResponse = message_class("BatchSearchLinkProcessesResponse")


class ProcessLinks(NamedTuple):
    process: str
    occurrences_by_link: dict[str, list[LinkOccurrence]]
    position: paging.Position


def entities_in(references: Collection[Message], field: str) -> list[LinkEnd]:
    require(0 < len(references) <= MAX_ENTITIES, f"{field} must have 1 to {MAX_ENTITIES} entities")
    for reference in references:
        validation.check_entity(reference, field)
    return list(dict.fromkeys(map(LinkEnd.of, references)))


def search_links(records: Records, request: Message) -> Message:
    scope = names.canonical(request.parent, ResourceKind.LOCATION, "parent")
    direction, entities = _criteria(request)
    index = records.searchable()
    lists = [index.leaving(names.location_of(scope), direction, entity) for entity in entities]
    found, token = paging.page(request, *lists, default_size=10)
    response = _LinksResponse(next_page_token=token)
    for link in found:
        described = response.links.add(
            name=ResourceKind.LINK.child_of(scope, link.id),
            source=link.source.reference(),
            target=link.target.reference(),
            dependency_info=[{"dependency_type": kind} for kind in link.dependency_types()],
        )
        _set_period(described, link.occurrences.values())
    return response


def search_link_processes(records: Records, request: Message) -> Message:
    scope = names.canonical(request.parent, ResourceKind.LOCATION, "parent")
    require(0 < len(request.links) <= MAX_BATCH_LINKS, f"links must have 1 to {MAX_BATCH_LINKS} names")
    found, token = paging.page(request, _processes_of(records, names.location_of(scope), request.links))
    response = _ProcessesResponse(next_page_token=token)
    for entry in found:
        described = response.process_links.add(process=entry.process)
        for link, occurrences in entry.occurrences_by_link.items():
            _set_period(described.links.add(link=link), occurrences)
    return response


def _criteria(request: Message) -> tuple[SearchDirection, list[LinkEnd]]:
    field = request.WhichOneof("criteria")
    require(field, "one of source, target, sources and targets is required")
    given = getattr(request, field)
    entities = entities_in(given.entities if field.endswith("s") else [given], field)
    require(len({entity.fqn for entity in entities}) == 1, f"{field} must all have one fully_qualified_name")
    return SearchDirection.DOWNSTREAM if field.startswith("source") else SearchDirection.UPSTREAM, entities


def _processes_of(records: Records, location: str, link_names: Collection[str]) -> list[ProcessLinks]:
    by_process: dict[str, dict[str, list[LinkOccurrence]]] = {}
    for name in dict.fromkeys(names.canonical(given, ResourceKind.LINK, "links") for given in link_names):
        link = records.searchable().get(name.rpartition("/")[2])
        if link and names.location_of(name) == location:
            for occurrence in link.occurrences.values():
                by_process.setdefault(occurrence.process, {}).setdefault(name, []).append(occurrence)
    entries = (ProcessLinks(name, links, (int(names.digest(name), 16),)) for name, links in by_process.items())
    return sorted(entries, key=lambda entry: entry.position)


def _set_period(described: Message, occurrences: Collection[LinkOccurrence]) -> None:
    described.start_time.FromNanoseconds(min(occurrence.start for occurrence in occurrences))
    described.end_time.FromNanoseconds(max(occurrence.end for occurrence in occurrences))
