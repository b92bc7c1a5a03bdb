"""The API's messages and its errors.

The emulator works on plain protobuf messages: the client library's wrappers cost several times as much per field.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeAlias

import grpc
from google.cloud import datacatalog_lineage_v1 as lineage
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

# The client library builds its protobuf classes at import, so they have no static types.
Message: TypeAlias = Any
Headers: TypeAlias = Mapping[str, Any]

SERVICE = "datalineage.googleapis.com"


def message_class(name: str) -> Message:
    return getattr(lineage, name).pb()


@cache
def catalog_class(name: str) -> Message:
    """The catalog's client is an extra and takes seconds to import, so it waits for the first call that needs it."""
    try:
        from google.cloud import dataplex_v1
    except ImportError:
        text = "The emulator serves the catalog only with google-cloud-dataplex installed: pip install '.[catalog]'"
        raise ApiError(grpc.StatusCode.UNIMPLEMENTED, text) from None
    return getattr(dataplex_v1, name).pb()


Process = message_class("Process")
Run = message_class("Run")
LineageEvent = message_class("LineageEvent")


class ApiError(Exception):
    """An answer other than OK. A reason travels as google.rpc.ErrorInfo."""

    def __init__(self, code: grpc.StatusCode, message: str, reason: str = "", **metadata: str) -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason
        self.metadata = metadata

    def status(self) -> grpc.Status:
        # The text travels in a header, and clients drop headers of more than a few kilobytes.
        status = status_pb2.Status(code=self.code.value[0], message=str(self)[:500])
        if self.reason:
            metadata = {"service": SERVICE, **self.metadata}
            info = error_details_pb2.ErrorInfo(reason=self.reason, domain="googleapis.com", metadata=metadata)
            status.details.add().Pack(info)
        converted: grpc.Status = rpc_status.to_status(status)
        return converted


class BadRequest(ApiError):
    """The request itself is wrong, so repeating it cannot help."""

    def __init__(self, message: str, code: grpc.StatusCode = grpc.StatusCode.INVALID_ARGUMENT) -> None:
        super().__init__(code, message)


class NotFound(ApiError):
    def __init__(self, name: str) -> None:
        super().__init__(grpc.StatusCode.NOT_FOUND, f"{name} was not found")


class Denied(ApiError):
    def __init__(self, name: str) -> None:
        super().__init__(grpc.StatusCode.PERMISSION_DENIED, f"Permission denied on {name}, or it may not exist")


class AlreadyExists(ApiError):
    def __init__(self, name: str) -> None:
        super().__init__(grpc.StatusCode.ALREADY_EXISTS, f"{name} already exists")


def require(condition: object, message: str) -> None:
    if not condition:
        raise BadRequest(message)
