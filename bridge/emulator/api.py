"""The API without its transport: a request goes in, and its responses come out."""

from collections.abc import Callable
from functools import partial

from bridge.emulator import search, traversal, validation
from bridge.emulator.catalog import Catalog
from bridge.emulator.methods import RUN_EVENT, STREAMING_SEARCH, RpcMethod
from bridge.emulator.names import ResourceKind
from bridge.emulator.operations import Operations
from bridge.emulator.protocol import Headers, Message, require
from bridge.emulator.records import Records
from bridge.emulator.resources import Collection
from bridge.emulator.run_events import RunEvents

# Google does not say which of these it does with the column links of a custom source.
COLUMN_LINKS = ("store", "drop", "refuse")


class Api:
    """The caller holds the lock."""

    def __init__(self) -> None:
        self.column_links = "store"
        self.records = Records()
        self.run_events = RunEvents(self.records)
        self._operations = operations = Operations()
        self.catalog = catalog = Catalog(operations, lambda: self.records.behaviour)
        self._answered: dict[tuple[str, str, str], bytes] = {}
        processes, runs, self._events = (
            Collection(kind, self.records, operations)
            for kind in (ResourceKind.PROCESS, ResourceKind.RUN, ResourceKind.EVENT)
        )
        self._handlers: dict[str, Callable[[Message], Message]] = {
            RUN_EVENT: self.run_events.process,
            "CreateProcess": processes.create,
            "UpdateProcess": processes.update,
            "GetProcess": processes.get,
            "ListProcesses": processes.list,
            "DeleteProcess": processes.delete,
            "CreateRun": runs.create,
            "UpdateRun": runs.update,
            "GetRun": runs.get,
            "ListRuns": runs.list,
            "DeleteRun": runs.delete,
            "CreateLineageEvent": self._create_event,
            "GetLineageEvent": self._events.get,
            "ListLineageEvents": self._events.list,
            "DeleteLineageEvent": self._events.delete,
            "SearchLinks": partial(search.search_links, self.records),
            "BatchSearchLinkProcesses": partial(search.search_link_processes, self.records),
            "CreateEntryGroup": catalog.create_group,
            "DeleteEntryGroup": catalog.delete_group,
            "GetEntryGroup": catalog.get_group,
            "CreateEntry": catalog.create,
            "UpdateEntry": catalog.update,
            "GetEntry": catalog.get,
            "ListEntries": catalog.list_entries,
            "DeleteEntry": catalog.delete,
            "GetOperation": operations.get,
            "ListOperations": operations.list,
            "CancelOperation": operations.cancel,
            "DeleteOperation": operations.delete,
        }

    def clear(self) -> None:
        self.records.clear()
        self.run_events.accepted.clear()
        self.catalog.clear()
        self._operations.clear()
        self._answered.clear()

    def answer(self, method: RpcMethod, request: Message, headers: Headers) -> list[bytes]:
        if method.name == STREAMING_SEARCH:
            return [part.SerializeToString() for part in traversal.search_lineage(self.records, request, headers)]
        request_id = getattr(request, "request_id", "")
        if not request_id or self.records.behaviour.request_ids == "ignored":
            return [self._handlers[method.name](request).SerializeToString()]
        validation.check_request_id(request_id)
        # The body is no part of the key: a caller that reuses an id loses its write without being told.
        key = (method.name, method.scope_of(request), request_id)
        if key not in self._answered:
            self._answered[key] = self._handlers[method.name](request).SerializeToString()
        return [self._answered[key]]

    def _create_event(self, request: Message) -> Message:
        links = request.lineage_event.links
        if self.column_links != "store":
            columns = [index for index, link in enumerate(links) if link.source.field or link.target.field]
            require(self.column_links == "drop" or not columns, "lineage_event.links: column links are not accepted")
            for index in reversed(columns):
                del links[index]
        return self._events.create(request)
