"""Long-running operations. Deletions and new entry groups make them, and each is done by the time it is returned."""

import uuid
from typing import NamedTuple

from google.longrunning import operations_pb2
from google.protobuf.empty_pb2 import Empty

from bridge.emulator import names, paging
from bridge.emulator.names import ResourceKind
from bridge.emulator.protocol import Message, NotFound, message_class, require

_Metadata = message_class("OperationMetadata")


class StoredOperation(NamedTuple):
    operation: Message
    position: paging.Position


class Operations:
    def __init__(self) -> None:
        self._entries: dict[str, StoredOperation] = {}
        self._made = 0

    def clear(self) -> None:
        self._entries.clear()

    def finished_deletion(self, resource: str) -> Message:
        metadata = _Metadata(state="SUCCEEDED", operation_type="DELETE", resource=resource)
        metadata.create_time.GetCurrentTime()
        metadata.end_time.GetCurrentTime()
        return self.finished(resource, metadata, Empty())

    def finished(self, resource: str, metadata: Message, response: Message) -> Message:
        name = ResourceKind.OPERATION.child_of(names.scope_of(resource), str(uuid.uuid4()))
        operation = operations_pb2.Operation(name=name, done=True)
        operation.metadata.Pack(metadata)
        operation.response.Pack(response)
        self._made += 1
        self._entries[name] = StoredOperation(operation, (self._made,))
        return operation

    def get(self, request: Message) -> Message:
        name = names.canonical(request.name, ResourceKind.OPERATION, "name")
        if name not in self._entries:
            raise NotFound(name)
        return self._entries[name].operation

    def list(self, request: Message) -> Message:
        scope = names.canonical(request.name, ResourceKind.LOCATION, "name")
        require(not request.filter, "filter is not supported by the emulator")
        entries = [entry for name, entry in self._entries.items() if names.parent_of(name) == scope]
        found, token = paging.page(request, entries)
        operations = [entry.operation for entry in found]
        return operations_pb2.ListOperationsResponse(operations=operations, next_page_token=token)

    def cancel(self, request: Message) -> Message:
        self.get(request)
        return Empty()

    def delete(self, request: Message) -> Message:
        del self._entries[self.get(request).name]
        return Empty()
