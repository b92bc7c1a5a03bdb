"""Create, update, get, list and delete, for processes, runs and lineage events."""

import uuid
from collections.abc import Callable
from typing import NamedTuple

from google.protobuf.empty_pb2 import Empty

from bridge.emulator import names, paging, validation
from bridge.emulator.names import ResourceKind
from bridge.emulator.operations import Operations
from bridge.emulator.protocol import AlreadyExists, Denied, Message, NotFound, message_class, require
from bridge.emulator.records import Records


class Shape(NamedTuple):
    """Where a kind of resource stands in requests and responses, and what it must satisfy."""

    field: str
    list_field: str
    list_response: Message
    check: Callable[[Message], None]


_SHAPES = {
    ResourceKind.PROCESS: Shape(
        "process", "processes", message_class("ListProcessesResponse"), validation.check_process
    ),
    ResourceKind.RUN: Shape("run", "runs", message_class("ListRunsResponse"), validation.check_run),
    ResourceKind.EVENT: Shape(
        "lineage_event", "lineage_events", message_class("ListLineageEventsResponse"), validation.check_event
    ),
}


class Collection:
    """The standard methods of one kind of resource."""

    def __init__(self, kind: ResourceKind, records: Records, operations: Operations) -> None:
        self._kind = kind
        self._shape = _SHAPES[kind]
        self._records = records
        self._operations = operations

    def create(self, request: Message) -> Message:
        parent = names.canonical(request.parent, self._kind.parent, "parent")
        resource = self._resource_in(request, default_name=self._kind.child_of(parent, str(uuid.uuid4())))
        require(names.parent_of(resource.name) == parent, f"{self._shape.field}.name must lie under parent")
        behaviour = self._records.behaviour
        if behaviour.missing_parents == "denied" and not self._records.has(self._kind.parent, parent):
            raise Denied(parent)
        if self._records.has(self._kind, resource.name):
            if behaviour.existing_names == "refused":
                raise AlreadyExists(resource.name)
            resource.name = self._kind.child_of(parent, str(uuid.uuid4()))
        self._records.put(self._kind, resource)
        return resource

    def update(self, request: Message) -> Message:
        """Replaces the whole resource: the API ignores `update_mask`."""
        resource = self._resource_in(request)
        if not request.allow_missing and not self._records.has(self._kind, resource.name):
            raise NotFound(resource.name)
        self._records.put(self._kind, resource)
        return resource

    def get(self, request: Message) -> Message:
        return self._records.get(self._kind, names.canonical(request.name, self._kind, "name"))

    def list(self, request: Message) -> Message:
        parent = names.canonical(request.parent, self._kind.parent, "parent")
        found, token = paging.page(request, self._records.children(self._kind, parent))
        response = self._shape.list_response(next_page_token=token)
        for record in found:
            getattr(response, self._shape.list_field).add().MergeFromString(record.body)
        return response

    def delete(self, request: Message) -> Message:
        name = names.canonical(request.name, self._kind, "name")
        if self._records.has(self._kind, name) or not request.allow_missing:
            self._records.delete(self._kind, name)
        return Empty() if self._kind is ResourceKind.EVENT else self._operations.finished_deletion(name)

    def _resource_in(self, request: Message, default_name: str = "") -> Message:
        field = self._shape.field
        require(request.HasField(field), f"{field} is required")
        resource = getattr(request, field)
        resource.name = names.canonical(resource.name or default_name, self._kind, f"{field}.name")
        self._shape.check(resource)
        return resource
