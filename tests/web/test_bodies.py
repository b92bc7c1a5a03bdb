import gzip
import json
import zlib
from contextlib import ExitStack

import pytest
from flask import Request

from bridge.events.decode import MAX_BODY_BYTES
from bridge.web import bodies
from bridge.web.bodies import LARGE_BYTES, MEDIUM_BYTES, Bodies, Room
from bridge.web.problems import Refusal

TEXT = b'{"name": "orders"}'


def request_of(data, encoding=None):
    return Request.from_values(method="POST", data=data, headers={"Content-Encoding": encoding} if encoding else {})


def read(data, encoding=None, reader=None):
    with (reader or Bodies()).read(request_of(data, encoding)) as body:
        return body


@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        (TEXT, None),
        (TEXT, "UTF-8"),
        (gzip.compress(TEXT), "GZIP"),
        (gzip.compress(TEXT), None),
        (gzip.compress(TEXT[:5]) + gzip.compress(TEXT[5:]), "gzip"),
        (zlib.compress(TEXT), "deflate"),
    ],
    ids=["plain", "a charset as encoding", "gzip", "gzip unannounced", "two members", "deflate"],
)
def test_every_ordinary_encoding_gives_the_same_body(data, encoding):
    assert read(data, encoding) == TEXT


@pytest.mark.parametrize(
    ("data", "encoding", "cause"),
    [(TEXT, "gzip", "not gzip"), (gzip.compress(TEXT)[:-4], "gzip", "cut short"), (TEXT, "br", "gzip, deflate or")],
    ids=["not gzip", "cut short", "unknown"],
)
def test_a_broken_encoding_is_named(data, encoding, cause):
    with pytest.raises(Refusal, match=cause) as refusal:
        read(data, encoding)
    assert refusal.value.status == 400


def test_the_limit_counts_after_decompression():
    full = gzip.compress(b" " * MAX_BODY_BYTES, 1)
    assert len(read(full)) == MAX_BODY_BYTES
    with pytest.raises(Refusal, match="32 MiB") as refusal:
        read(full + gzip.compress(b" "))
    assert refusal.value.status == 413


def test_values_are_limited_but_commas_in_text_do_not_count(monkeypatch):
    monkeypatch.setattr(bodies, "MAX_VALUES", 100_000)
    sql = json.dumps({"query": 'SELECT "a" WHERE id IN (' + "1," * LARGE_BYTES}).encode()
    assert read(sql) == sql
    with pytest.raises(Refusal, match="100,000 JSON values") as refusal:
        read(json.dumps([{}] * LARGE_BYTES).encode())
    assert refusal.value.status == 413


def test_a_full_room_keeps_out_only_its_own_size_and_frees_itself(monkeypatch):
    monkeypatch.setattr(bodies, "WAIT_FOR_ROOM_SECONDS", 0)
    reader, medium, large = Bodies(), b" " * (MEDIUM_BYTES + 1), b" " * (LARGE_BYTES + 1)
    with ExitStack() as held:
        held.enter_context(reader.read(request_of(medium)))
        with pytest.raises(Refusal) as refusal:
            read(gzip.compress(medium), reader=reader)
        assert refusal.value.status == 503
        assert (read(TEXT, reader=reader), read(large, reader=reader)) == (TEXT, large)
    assert read(medium, reader=reader) == medium


def test_nobody_waits_beyond_the_line(monkeypatch):
    # A wait would outlast any test run.
    monkeypatch.setattr(bodies, "WAIT_FOR_ROOM_SECONDS", 3600)
    room = Room(places=1, line=0)
    with room, pytest.raises(Refusal, match="too many"), room:
        pass
