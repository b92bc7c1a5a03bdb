"""The envelope in which a Pub/Sub push subscription wraps a message."""

import base64

import msgspec

from bridge.events.event import InvalidEvent


class _Message(msgspec.Struct):
    # Left out if the message has only attributes.
    data: str = ""


class _Push(msgspec.Struct):
    message: _Message
    subscription: str


_PUSHES = msgspec.json.Decoder(_Push)


def message_data(body: bytes) -> bytes:
    """What was published. A subscription with no wrapper sends just that."""
    try:
        data = _PUSHES.decode(body).message.data
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return body
    try:
        return base64.b64decode(data, validate=True)
    except ValueError:
        raise InvalidEvent("message.data", "is not base64; send the envelope as Pub/Sub does") from None
