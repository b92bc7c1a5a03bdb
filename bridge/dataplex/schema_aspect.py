"""A dataset's columns as the catalog's schema aspect."""

import re
from collections.abc import Sequence

import orjson

from bridge.translate.lineage import Column

# Both count JSON, and a Struct is up to a sixth larger. A schema is bound only by the request's 2 MB.
MAX_SCHEMA_BYTES = 1_500_000
# Other aspects may have 120 KB, and one of Google's documents makes no exception for the schema.
MAX_ASPECT_BYTES = 100_000
UNKNOWN_TYPE = "UNKNOWN"

_WORDS = {
    "BOOLEAN": "bool boolean",
    "NUMBER": "bigdecimal bigint bignumeric bigserial byte byteint dec decimal double float int integer long mediumint "
    "money number numeric real serial short smallint smallserial tinyint uint",
    "STRING": "bpchar char character citext clob enum longtext mediumtext nchar nclob ntext nvarchar str string text "
    "tinytext utf uuid varchar",
    "BYTES": "binary blob bytea bytes longblob mediumblob raw tinyblob varbinary",
    "TIMESTAMP": "datetimeoffset timestamp timestamptz",
    "DATETIME": "date datetime smalldatetime time timetz",
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words.split()}
# The letters that a type begins with, as in int4, VARCHAR2(30) and TIMESTAMP_NTZ.
_FIRST_WORD = re.compile(r"\s*([a-z]*)")
_IS_A_COLLECTION = re.compile(r"\[|\barray\b|range")


def metadata_type(data_type: str) -> str:
    """The catalog's coarse kind for a type in any system's words."""
    text = data_type.lower()
    word = _FIRST_WORD.match(text)
    return "OTHER" if not word or _IS_A_COLLECTION.search(text) else _KINDS.get(word[1], "OTHER")


def schema_fields(columns: Sequence[Column]) -> list[dict[str, str]]:
    return [_field(column) for column in columns_within(columns, MAX_SCHEMA_BYTES)]


def columns_within(columns: Sequence[Column], limit: int) -> tuple[Column, ...]:
    """As much as fits in so many bytes: descriptions are left out first, and then the last columns."""
    distinct = tuple({column.name: column for column in columns}.values())
    if len(orjson.dumps([_field(column) for column in distinct])) <= limit:
        return distinct
    kept, room = [], limit - 1
    for column in (column._replace(description="") for column in distinct):
        room -= len(orjson.dumps(_field(column))) + 1
        if room < 0:
            break
        kept.append(column)
    return tuple(kept)


def _field(column: Column) -> dict[str, str]:
    # The mode is required, and OpenLineage does not say it. NULLABLE is the one that promises nothing.
    field = {
        "name": column.name,
        "mode": "NULLABLE",
        "dataType": column.type or UNKNOWN_TYPE,
        "metadataType": metadata_type(column.type),
    }
    return field | {"description": column.description} if column.description else field
