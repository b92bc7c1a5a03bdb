"""ProcessOpenLineageRunEvent, as the live API was recorded to behave where that differs from its documentation.

The recordings: https://github.com/OpenLineage/compatibility-tests, under consumer/consumers/dataplex.
"""

import json
import re
import uuid
from typing import Any, NamedTuple

import grpc
from google.cloud import datacatalog_lineage_v1 as lineage
from google.protobuf import json_format
from google.protobuf.timestamp_pb2 import Timestamp

from bridge.emulator import datasets, fqn, names, validation
from bridge.emulator.names import ResourceKind
from bridge.emulator.protocol import BadRequest, LineageEvent, Message, Process, Run, message_class, require
from bridge.emulator.records import Records

MAX_MESSAGE_BYTES = 5_000_000
MAX_MESSAGE_LINKS = 1000

_Response = message_class("ProcessOpenLineageRunEventResponse")
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)")
_STATES = {"START": "STARTED", "RUNNING": "STARTED", "COMPLETE": "COMPLETED", "FAIL": "FAILED", "ABORT": "ABORTED"}
_KEPT_RUN_FACETS = ("processing_engine", "spark_version", "spark.logicalPlan")


class RunKey(NamedTuple):
    namespace: str
    job: str
    run_id: str


class RunEvent(NamedTuple):
    key: RunKey
    parent: RunKey | None
    time: Timestamp
    state: str | None
    links: list[tuple[str, str]]
    document: dict[str, Any]


class RunEvents:
    def __init__(self, records: Records) -> None:
        self._records = records
        self.accepted: list[str] = []

    def process(self, request: Message) -> Message:
        scope = names.canonical(request.parent, ResourceKind.LOCATION, "parent")
        document, text = _decode(request.open_lineage)
        event = _read(document, self._records.behaviour.unmapped_namespaces == "refused")
        process = self._write_process(scope, event)
        run = self._write_run(process, event)
        self.accepted.append(text)
        return _Response(process=process, run=run, lineage_events=self._write_links(run, event))

    def _write_process(self, scope: str, event: RunEvent) -> str:
        owner = event.parent or event.key
        name = ResourceKind.PROCESS.child_of(scope, names.digest(owner.namespace, owner.job))
        process = (
            self._records.get(ResourceKind.PROCESS, name)
            if self._records.has(ResourceKind.PROCESS, name)
            else Process(name=name)
        )
        facet = _at(event.document, "job", "facets", "gcp_lineage")
        # Not validated: Google stores labels here that UpdateProcess then refuses.
        process.display_name = _text(facet, "displayName") or f"{owner.namespace}:{owner.job}"
        if (source_type := _text(facet, "origin", "sourceType")) in lineage.Origin.SourceType.__members__:
            process.origin.source_type = source_type
            process.origin.name = _text(facet, "origin", "name")
        self._records.put(ResourceKind.PROCESS, process)
        return name

    def _write_run(self, process: str, event: RunEvent) -> str:
        run_id = (event.parent or event.key).run_id
        name = ResourceKind.RUN.child_of(process, names.digest(run_id))
        if self._records.has(ResourceKind.RUN, name):
            run = self._records.get(ResourceKind.RUN, name)
        else:
            run = Run(name=name, display_name=run_id, state="STARTED", start_time=event.time, end_time=event.time)
        run.start_time.FromNanoseconds(min(run.start_time.ToNanoseconds(), event.time.ToNanoseconds()))
        run.end_time.FromNanoseconds(max(run.end_time.ToNanoseconds(), event.time.ToNanoseconds()))
        if event.state and not event.parent:
            run.state = event.state
        for key in _KEPT_RUN_FACETS:
            if isinstance(facet := _at(event.document, "run", "facets", key), dict):
                run.attributes[key].struct_value.Clear()
                run.attributes[key].struct_value.update({k: v for k, v in facet.items() if not k.startswith("_")})
        self._records.put(ResourceKind.RUN, run)
        return name

    def _write_links(self, run: str, event: RunEvent) -> list[str]:
        written = []
        for first in range(0, len(event.links), validation.MAX_LINKS):
            name = ResourceKind.EVENT.child_of(run, str(uuid.uuid4()))
            stored = LineageEvent(name=name, start_time=event.time, end_time=event.time)
            for source, target in event.links[first : first + validation.MAX_LINKS]:
                stored.links.add(source={"fully_qualified_name": source}, target={"fully_qualified_name": target})
            self._records.put(ResourceKind.EVENT, stored)
            written.append(name)
        return written


def _decode(struct: Message) -> tuple[dict[str, Any], str]:
    try:
        document = json_format.MessageToDict(struct)
    except (ValueError, json_format.Error):
        raise BadRequest("open_lineage holds a value that JSON cannot express") from None
    text = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
    if len(text.encode()) > MAX_MESSAGE_BYTES:
        raise BadRequest(f"open_lineage is over {MAX_MESSAGE_BYTES} bytes as JSON", grpc.StatusCode.RESOURCE_EXHAUSTED)
    return document, text


def _read(document: dict[str, Any], refuses_unmapped: bool) -> RunEvent:
    for path in ("run.runId", "job.namespace", "job.name", "eventTime", "producer", "schemaURL"):
        require(_text(document, *path.split(".")), f"open_lineage.{path} is required: only a RunEvent is accepted")
    event_type = document.get("eventType", "OTHER")
    require(event_type in (*_STATES, "OTHER"), f"open_lineage.eventType must be one of {', '.join(_STATES)}, OTHER")
    inputs, outputs = (_dataset_names(document, side, refuses_unmapped) for side in ("inputs", "outputs"))
    count = len(inputs) * len(outputs)
    require(count <= MAX_MESSAGE_LINKS, f"open_lineage makes {count} links; at most {MAX_MESSAGE_LINKS}")
    parent = _run_key(_at(document, "run", "facets", "parent"))
    return RunEvent(
        key=_run_key(document),
        parent=parent if all(parent) else None,
        time=_event_time(document["eventTime"]),
        state=_STATES.get(event_type),
        links=[(source, target) for source in inputs for target in outputs],
        document=document,
    )


def _run_key(holder: object) -> RunKey:
    return RunKey(_text(holder, "job", "namespace"), _text(holder, "job", "name"), _text(holder, "run", "runId"))


def _event_time(text: str) -> Timestamp:
    problem = "open_lineage.eventTime must be an RFC 3339 time with a zone"
    require(_RFC_3339.fullmatch(text), problem)
    time = Timestamp()
    try:
        time.FromJsonString(text)
    except ValueError:
        raise BadRequest(problem) from None
    validation.check_time(time, "open_lineage.eventTime")
    return time


def _dataset_names(document: dict[str, Any], side: str, refuses_unmapped: bool) -> list[str]:
    listed = document.get(side, [])
    require(isinstance(listed, list), f"open_lineage.{side} must be a list")
    found = []
    for position, dataset in enumerate(listed):
        field = f"open_lineage.{side}[{position}]"
        namespace, name = _text(dataset, "namespace"), _text(dataset, "name")
        require(namespace and name, f"{field} needs a namespace and a name")
        found.append(datasets.fqn_of(namespace, name, refuses_unmapped))
        require(len(found[-1]) <= fqn.MAX_LENGTH, f"{field} makes a name of more than {fqn.MAX_LENGTH} characters")
    return found


def _at(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: object, *path: str) -> str:
    found = _at(value, *path)
    return found if isinstance(found, str) else ""
