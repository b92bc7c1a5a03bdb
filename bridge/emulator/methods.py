"""The API's methods: the request that each takes, and the quotas that it draws on."""

from typing import NamedTuple

from google.longrunning import operations_pb2

from bridge.emulator import names
from bridge.emulator.protocol import Message, catalog_class, message_class

LINEAGE = "google.cloud.datacatalog.lineage.v1.Lineage"
CATALOG = "google.cloud.dataplex.v1.CatalogService"
OPERATIONS = "google.longrunning.Operations"

RUN_EVENT = "ProcessOpenLineageRunEvent"
STREAMING_SEARCH = "SearchLineageStreaming"


class RpcMethod(NamedTuple):
    service: str
    name: str
    quotas: tuple[str, ...]

    @property
    def request_class(self) -> Message:
        name = f"{self.name}Request"
        if self.service == OPERATIONS:
            return getattr(operations_pb2, name)
        return catalog_class(name) if self.service == CATALOG else message_class(name)

    def scope_of(self, request: Message) -> str:
        """The project and location that the call is made in, or nothing if the request is malformed."""
        if self.name == "UpdateProcess":
            return names.scope_of(request.process.name)
        if self.name == "UpdateRun":
            return names.scope_of(request.run.name)
        if self.name == "UpdateEntry":
            return names.scope_of(request.entry.name)
        return names.scope_of(request.parent if hasattr(request, "parent") else request.name)


def _lineage(quotas: tuple[str, ...], *method_names: str) -> dict[str, RpcMethod]:
    return {name: RpcMethod(LINEAGE, name, quotas) for name in method_names}


def _catalog(quota: str, *method_names: str) -> dict[str, RpcMethod]:
    return {name: RpcMethod(CATALOG, name, (quota,)) for name in method_names}


def _operations(*method_names: str) -> dict[str, RpcMethod]:
    return {name: RpcMethod(OPERATIONS, name, ()) for name in method_names}


METHODS = {
    **_lineage(("messages", "writes"), RUN_EVENT),
    **_lineage(("writes",), "CreateProcess", "UpdateProcess", "CreateRun", "UpdateRun", "CreateLineageEvent"),
    **_lineage(("writes",), "DeleteProcess", "DeleteRun", "DeleteLineageEvent"),
    **_lineage(("reads",), "GetProcess", "GetRun", "GetLineageEvent", "ListProcesses", "ListRuns", "ListLineageEvents"),
    **_lineage(("reads",), "SearchLinks", "BatchSearchLinkProcesses", STREAMING_SEARCH),
    **_catalog("group_writes", "CreateEntryGroup", "DeleteEntryGroup"),
    **_catalog("entry_writes", "CreateEntry", "UpdateEntry", "DeleteEntry"),
    **_catalog("entry_reads", "GetEntryGroup", "GetEntry", "ListEntries"),
    **_operations("GetOperation", "ListOperations", "CancelOperation", "DeleteOperation"),
}
