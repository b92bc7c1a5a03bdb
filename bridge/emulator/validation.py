"""What the API refuses in a process, a run or a lineage event."""

from google.cloud import datacatalog_lineage_v1 as lineage

from bridge.emulator import fqn, names
from bridge.emulator.protocol import BadRequest, Message, require

MAX_DISPLAY_NAME = 200
MAX_ATTRIBUTES = 100
MAX_LINKS = 100
MAX_FIELD_DEPTH = 20
MAX_FIELD_LENGTH = 500
MAX_REQUEST_ID = 36

DEPENDENCY_TYPES = frozenset({1, 3})
_RUN_STATES = frozenset({1, 2, 3, 4})
_SOURCE_TYPES = frozenset(lineage.Origin.SourceType.__members__.values())
_CUSTOM = 1
# The years 1 to 9999, which is all that a protobuf Timestamp may hold.
_SECONDS = range(-62_135_596_800, 253_402_300_800)


def check_request_id(request_id: str) -> None:
    require(
        len(request_id) <= MAX_REQUEST_ID and request_id.isascii(),
        f"request_id must be at most {MAX_REQUEST_ID} ASCII characters",
    )


def check_process(process: Message) -> None:
    _check_labels(process, "process")
    origin = process.origin
    require(origin.source_type in _SOURCE_TYPES, "process.origin.source_type is not a known type")
    require(
        origin.source_type <= _CUSTOM or names.scope_of(origin.name) == names.scope_of(process.name),
        "process.origin.name must be a resource in the process's project and location, unless the type is CUSTOM",
    )


def check_run(run: Message) -> None:
    _check_labels(run, "run")
    _check_period(run, "run")
    require(run.state in _RUN_STATES, "run.state must be STARTED, COMPLETED, FAILED or ABORTED")


def check_event(event: Message) -> None:
    _check_period(event, "lineage_event")
    require(len(event.links) <= MAX_LINKS, f"lineage_event.links has {len(event.links)} links; at most {MAX_LINKS}")
    for position, link in enumerate(event.links):
        field = f"lineage_event.links[{position}]"
        check_entity(link.source, f"{field}.source")
        check_entity(link.target, f"{field}.target")
        if link.HasField("dependency_info") and link.dependency_info.dependency_type not in DEPENDENCY_TYPES:
            raise BadRequest(f"{field}.dependency_info.dependency_type must be EXACT_COPY or OTHER")


def check_entity(entity: Message, field: str) -> None:
    if flaw := fqn.flaw(entity.fully_qualified_name):
        raise BadRequest(f"{field}.fully_qualified_name {flaw}")
    path = entity.field
    if path and (len(path) > MAX_FIELD_DEPTH or not all(0 < len(level) <= MAX_FIELD_LENGTH for level in path)):
        raise BadRequest(
            f"{field}.field must have at most {MAX_FIELD_DEPTH} levels of 1 to {MAX_FIELD_LENGTH} characters"
        )


def check_time(time: Message, field: str) -> None:
    require(time.seconds in _SECONDS and 0 <= time.nanos < 10**9, f"{field} is not a time in the years 1 to 9999")


def _check_labels(resource: Message, field: str) -> None:
    name = resource.display_name
    require(len(name) <= MAX_DISPLAY_NAME, f"{field}.display_name is longer than {MAX_DISPLAY_NAME} characters")
    require(
        all(character.isalnum() or character in " _-:&." for character in name),
        f"{field}.display_name may hold only letters, digits, spaces and _-:&.",
    )
    require(len(resource.attributes) <= MAX_ATTRIBUTES, f"{field}.attributes has more than {MAX_ATTRIBUTES} entries")


def _check_period(resource: Message, field: str) -> None:
    start, end = resource.start_time, resource.end_time
    require(resource.HasField("start_time"), f"{field}.start_time is required")
    check_time(start, f"{field}.start_time")
    if resource.HasField("end_time"):
        check_time(end, f"{field}.end_time")
        require((end.seconds, end.nanos) >= (start.seconds, start.nanos), f"{field}.end_time is before its start_time")
