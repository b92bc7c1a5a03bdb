"""The part of Dataplex's catalog that gives a dataset a page: entry groups and entries."""

import itertools
import re
from collections.abc import Callable
from typing import NamedTuple

import grpc
from google.protobuf.empty_pb2 import Empty

from bridge.emulator import entry_rules, names, paging
from bridge.emulator.behaviour import Behaviour
from bridge.emulator.names import ResourceKind
from bridge.emulator.operations import Operations
from bridge.emulator.protocol import AlreadyExists, BadRequest, Denied, Message, NotFound, catalog_class, require

_GROUP_ID = re.compile(r"[a-z](?:[a-z0-9-]{0,61}[a-z0-9])?")
_UPDATABLE = ("fully_qualified_name", "entry_source", "aspects")
_BASIC, _FULL = 1, 2


class Stored(NamedTuple):
    entry: Message
    position: paging.Position


class Catalog:
    """The caller holds the lock."""

    def __init__(self, operations: Operations, behaviour: Callable[[], Behaviour]) -> None:
        self._operations, self._behaviour = operations, behaviour
        self.clear()

    def clear(self) -> None:
        self.entries: dict[str, Stored] = {}
        self._groups: dict[str, Message] = {}
        # The entry that has each fully qualified name, by project and location.
        self._owners: dict[tuple[str, str], str] = {}
        self._sequence = itertools.count()

    def create_group(self, request: Message) -> Message:
        scope = names.canonical(request.parent, ResourceKind.LOCATION, "parent")
        require(
            _GROUP_ID.fullmatch(request.entry_group_id), "entry_group_id must be 1 to 63 of a-z 0-9 -, from a letter"
        )
        group = request.entry_group
        group.name = ResourceKind.ENTRY_GROUP.child_of(scope, request.entry_group_id)
        if group.name in self._groups:
            raise AlreadyExists(group.name)
        group.create_time.GetCurrentTime()
        if not request.validate_only:
            self._groups[group.name] = group
        metadata = catalog_class("OperationMetadata")(target=group.name, verb="create")
        return self._operations.finished(group.name, metadata, group)

    def delete_group(self, request: Message) -> Message:
        name = self.get_group(request).name
        if any(names.parent_of(entry) == name for entry in self.entries):
            raise BadRequest("the entry group still has entries", grpc.StatusCode.FAILED_PRECONDITION)
        del self._groups[name]
        return self._operations.finished(name, catalog_class("OperationMetadata")(target=name, verb="delete"), Empty())

    def get_group(self, request: Message) -> Message:
        return self._group(names.canonical(request.name, ResourceKind.ENTRY_GROUP, "name"))

    def create(self, request: Message) -> Message:
        name = names.canonical(
            ResourceKind.ENTRY.child_of(request.parent, request.entry_id), ResourceKind.ENTRY, "parent and entry_id"
        )
        if name in self.entries:
            raise AlreadyExists(name)
        self._hide_absence(names.parent_of(name) in self._groups, name)
        return self._put(name, entry_rules.with_numbered_types(request.entry))

    def update(self, request: Message) -> Message:
        name = names.canonical(request.entry.name, ResourceKind.ENTRY, "entry.name")
        given = entry_rules.with_numbered_types(request.entry)
        if name not in self.entries and request.allow_missing:
            return self._put(name, given)
        entry, paths = _copy(self._stored(name).entry), request.update_mask.paths
        require(given.entry_type in ("", entry.entry_type), "entry.entry_type cannot be changed")
        require(all(path.partition(".")[0] in _UPDATABLE for path in paths), f"update_mask may name only {_UPDATABLE}")
        require(not request.delete_missing_aspects, "delete_missing_aspects is not supported by the emulator")
        paths = paths or [field.name for field, _ in given.ListFields() if field.name in _UPDATABLE]
        if any(path.startswith("entry_source") for path in paths):
            entry_rules.check_source_time(entry.entry_source, given.entry_source)
        if "aspects" in paths:
            for key in set(map(entry_rules.numbered_key, request.aspect_keys or given.aspects)) & set(given.aspects):
                entry.aspects[key].CopyFrom(given.aspects[key])
        mask = type(request.update_mask)(paths=[path for path in paths if path != "aspects"])
        require(mask.IsValidForDescriptor(entry.DESCRIPTOR), "update_mask names a field that an entry does not have")
        mask.MergeMessage(given, entry, replace_message_field=True, replace_repeated_field=True)
        return self._put(name, entry)

    def get(self, request: Message) -> Message:
        name = names.canonical(request.name, ResourceKind.ENTRY, "name")
        self._hide_absence(name in self.entries, name)
        return _viewed(self._stored(name).entry, request.view)

    def list_entries(self, request: Message) -> Message:
        group = self._group(names.canonical(request.parent, ResourceKind.ENTRY_GROUP, "parent")).name
        require(not request.filter, "filter is not supported by the emulator")
        members = [stored for name, stored in self.entries.items() if names.parent_of(name) == group]
        found, token = paging.page(request, members, default_size=10)
        entries = [_viewed(stored.entry, _BASIC) for stored in found]
        return catalog_class("ListEntriesResponse")(entries=entries, next_page_token=token)

    def delete(self, request: Message) -> Message:
        entry = self._stored(names.canonical(request.name, ResourceKind.ENTRY, "name")).entry
        del self.entries[entry.name]
        self._owners.pop(_claim(entry), None)
        return entry

    def _hide_absence(self, exists: bool, name: str) -> None:
        if not exists and self._behaviour().missing_entries == "denied":
            raise Denied(name)

    def _group(self, name: str) -> Message:
        if name not in self._groups:
            raise NotFound(name)
        return self._groups[name]

    def _stored(self, name: str) -> Stored:
        if name not in self.entries:
            raise NotFound(name)
        return self.entries[name]

    def _put(self, name: str, entry: Message) -> Message:
        self._group(names.parent_of(name))
        entry.name = name
        entry_rules.check_entry(entry)
        if entry.fully_qualified_name and self._owners.get(_claim(entry), name) != name:
            raise AlreadyExists("An entry with this fully qualified name")
        entry.update_time.GetCurrentTime()
        if previous := self.entries.get(name):
            self._owners.pop(_claim(previous.entry), None)
        else:
            entry.create_time.CopyFrom(entry.update_time)
        self._owners[_claim(entry)] = name
        self.entries[name] = Stored(entry, previous.position if previous else (next(self._sequence),))
        return entry


def _claim(entry: Message) -> tuple[str, str]:
    return names.scope_of(entry.name), entry.fully_qualified_name


def _copy(message: Message) -> Message:
    return type(message).FromString(message.SerializeToString())


def _viewed(entry: Message, view: int) -> Message:
    """FULL, the default, has the data of the required aspect and only the keys of the others."""
    shown = _copy(entry)
    if view in (0, _FULL):
        for key in set(shown.aspects) - {entry_rules.GENERIC_ASPECT}:
            shown.aspects[key].ClearField("data")
    elif view == _BASIC:
        shown.ClearField("aspects")
    return shown
