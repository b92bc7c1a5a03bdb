"""How documents are kept in the database: JSON in a Zstandard frame."""

import threading
from typing import Any, TypeVar

import msgspec
import orjson
import zstandard

Record = TypeVar("Record")
_RECORDS = msgspec.json.Encoder(order="deterministic")


class _Codecs(threading.local):
    """Contexts are costly to make and not safe to share."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def compress(json: bytes) -> bytes:
    return _codecs.compressor.compress(json)


def decompress(packed: bytes) -> bytes:
    return _codecs.decompressor.decompress(packed)


def json_text(document: object) -> str:
    """For a column of text, which is not compressed."""
    return orjson.dumps(document).decode()


def pack(document: object) -> bytes:
    return compress(orjson.dumps(document))


def unpack(packed: bytes) -> Any:
    # orjson would set aside many times the size of the JSON while it reads.
    return msgspec.json.decode(decompress(packed))


def pack_record(record: object) -> bytes:
    """For a dataclass, with sets and named tuples in it. Equal records give equal bytes."""
    return compress(_RECORDS.encode(record))


def unpack_record(packed: bytes, kind: type[Record]) -> Record:
    """A field that the stored form lacks gets its default, and one that only a later release knows is passed over."""
    return msgspec.json.decode(decompress(packed), type=kind)
