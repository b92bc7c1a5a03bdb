"""What the catalog refuses in an entry. Stored types and aspect keys hold a project number, as Google's do."""

import re
from typing import Any

from google.protobuf.json_format import MessageToDict

from bridge.emulator import fqn, names
from bridge.emulator.protocol import BadRequest, Message, require

MAX_ASPECT_BYTES = 120_000
MAX_LABEL_LENGTH = 128
SOURCE_LENGTHS = {"resource": 4000, "system": 64, "platform": 64, "display_name": 500, "description": 2000}
MODES = ("NULLABLE", "REQUIRED", "REPEATED")
METADATA_TYPES = ("BOOLEAN", "NUMBER", "STRING", "BYTES", "DATETIME", "TIMESTAMP", "GEOSPATIAL", "STRUCT", "OTHER")

_SYSTEM_PROJECT = names.project_number("dataplex-types")
GENERIC_TYPE = f"projects/{_SYSTEM_PROJECT}/locations/global/entryTypes/generic"
GENERIC_ASPECT, SCHEMA_ASPECT = f"{_SYSTEM_PROJECT}.global.generic", f"{_SYSTEM_PROJECT}.global.schema"

_ENTRY_TYPE = re.compile(r"projects/([^/]+)(/locations/[^/]+/entryTypes/[^/]+)")
_ASPECT_KEY = re.compile(r"([^.@]+)(\.[^.@]+\.[^.@]+(?:@.+)?)")


def numbered_key(key: str) -> str:
    match = _ASPECT_KEY.fullmatch(key)
    if not match:
        raise BadRequest(f"the aspect key {key[:100]!r} must have the form PROJECT.LOCATION.TYPE")
    return names.project_number(match[1]) + match[2]


def with_numbered_types(given: Message) -> Message:
    entry = type(given)()
    entry.CopyFrom(given)
    if match := _ENTRY_TYPE.fullmatch(given.entry_type):
        entry.entry_type = f"projects/{names.project_number(match[1])}{match[2]}"
    entry.ClearField("aspects")
    for key, aspect in given.aspects.items():
        entry.aspects[numbered_key(key)].CopyFrom(aspect)
    return entry


def check_entry(entry: Message) -> None:
    require(_ENTRY_TYPE.fullmatch(entry.entry_type), "entry.entry_type must be the resource name of an entry type")
    if entry.fully_qualified_name and (flaw := fqn.flaw(entry.fully_qualified_name)):
        raise BadRequest(f"entry.fully_qualified_name {flaw}")
    for field, limit in SOURCE_LENGTHS.items():
        require(len(getattr(entry.entry_source, field)) <= limit, f"entry.entry_source.{field} is longer than {limit}")
    require(
        all(len(text) <= MAX_LABEL_LENGTH for label in entry.entry_source.labels.items() for text in label),
        f"entry.entry_source.labels may have keys and values of at most {MAX_LABEL_LENGTH} characters",
    )
    require(
        entry.entry_type != GENERIC_TYPE or GENERIC_ASPECT in entry.aspects,
        "a generic entry requires the aspect dataplex-types.global.generic",
    )
    for key, aspect in entry.aspects.items():
        require(aspect.HasField("data"), f"entry.aspects[{key}].data is required")
        fits = key == SCHEMA_ASPECT or aspect.data.ByteSize() <= MAX_ASPECT_BYTES
        require(fits, f"entry.aspects[{key}].data is larger than 120 KB")
    if SCHEMA_ASPECT in entry.aspects:
        _check_schema(MessageToDict(entry.aspects[SCHEMA_ASPECT].data).get("fields"))


def check_source_time(stored: Message, given: Message) -> None:
    require(
        not stored.HasField("update_time") or given.update_time.ToNanoseconds() > stored.update_time.ToNanoseconds(),
        "entry.entry_source.update_time must be later than the stored one",
    )


def _check_schema(fields: Any) -> None:
    require(isinstance(fields, list) and all(isinstance(field, dict) for field in fields), "a schema needs fields[]")
    for position, field in enumerate(fields):
        place = f"the schema's fields[{position}]"
        for key in ("name", "dataType"):
            require(field.get(key) and isinstance(field[key], str), f"{place}.{key} is required")
        require(field.get("mode") in MODES, f"{place}.mode must be one of: {', '.join(MODES)}")
        require(
            field.get("metadataType") in METADATA_TYPES,
            f"{place}.metadataType must be one of: {', '.join(METADATA_TYPES)}",
        )
    require(len({field["name"] for field in fields}) == len(fields), "the schema has two fields with one name")
