"""What stands between a gRPC call and the API: latency, faults, the size limit and the quotas, in that order."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from bridge.emulator.api import Api
from bridge.emulator.faults import Fault, Faults
from bridge.emulator.methods import CATALOG, LINEAGE, METHODS, OPERATIONS, RUN_EVENT, STREAMING_SEARCH, RpcMethod
from bridge.emulator.protocol import ApiError, BadRequest, Headers, Message
from bridge.emulator.quotas import Quotas, QuotaWindow, Throttled
from bridge.emulator.run_events import MAX_MESSAGE_BYTES

# gRPC's usual limit. Google documents one only for OpenLineage messages.
MAX_REQUEST_BYTES = 4 * 1024 * 1024
MAX_CATALOG_REQUEST_BYTES = 2_000_000


class Gateway:
    def __init__(self, api: Api, seed: int) -> None:
        self.lock = threading.Lock()
        self.closing = threading.Event()
        self.latency = 0.0
        self.quotas: Quotas | None = None
        self._api = api
        self._seed = seed
        self.clear()

    def clear(self) -> None:
        self.faults = Faults(self._seed)
        self.calls: Counter[str] = Counter()
        self.throttled = 0
        self.refusals: list[str] = []
        self._usage = QuotaWindow()

    def handlers(self) -> list[grpc.GenericRpcHandler]:
        """They take and give bytes, which is what faults match and the size limit counts."""
        return [
            grpc.method_handlers_generic_handler(
                service, {name: self._handler(method) for name, method in METHODS.items() if method.service == service}
            )
            for service in (LINEAGE, CATALOG, OPERATIONS)
        ]

    def _handler(self, method: RpcMethod) -> "grpc.RpcMethodHandler[Any, Any]":
        if method.name == STREAMING_SEARCH:
            return grpc.unary_stream_rpc_method_handler(partial(self._serve, method))
        return grpc.unary_unary_rpc_method_handler(lambda body, context: next(self._serve(method, body, context)))

    def _serve(self, method: RpcMethod, body: bytes, context: grpc.ServicerContext) -> Iterator[bytes]:
        with self.lock:
            self.calls[method.name] += 1
            fault = self.faults.draw(method.name, body)
        headers = dict(context.invocation_metadata()) if method.name == STREAMING_SEARCH else {}
        try:
            self._pause(self.latency)
            if fault:
                return iter(self._suffer(fault, method, body, headers, context))
            return iter(self._carry_out(method, body, headers))
        except ApiError as error:
            context.abort_with_status(error.status())

    def _suffer(
        self, fault: Fault, method: RpcMethod, body: bytes, headers: Headers, context: grpc.ServicerContext
    ) -> list[bytes]:
        error = fault.error()
        if not error and not fault.after_write:
            self._pause(fault.hang_seconds)
            return self._carry_out(method, body, headers)
        responses: list[bytes] = []
        try:
            if fault.after_write:
                responses = self._carry_out(method, body, headers)
        except ApiError as own_error:
            error = error or own_error
        # Nothing is left to do but answer, so a caller that has gone need not tie up a thread.
        ended = threading.Event()
        if fault.hang_seconds and context.add_callback(ended.set):
            ended.wait(fault.hang_seconds)
        if error:
            raise error
        return responses

    def _pause(self, seconds: float) -> None:
        """Outlasts the caller's deadline, as a real write can land after its caller has given up."""
        if self.closing.wait(seconds):
            raise ApiError(grpc.StatusCode.UNAVAILABLE, "The emulator is stopping")

    def _carry_out(self, method: RpcMethod, body: bytes, headers: Headers) -> list[bytes]:
        # Outside the lock: the catalog's first call imports its messages, and lineage calls must not wait for that.
        request_class = method.request_class
        with self.lock:
            try:
                request = _parse(method, request_class, body)
                if self.quotas and (scope := method.scope_of(request)):
                    self._usage.charge(self.quotas, method.quotas, scope, time.monotonic())
                return self._api.answer(method, request, headers)
            except Throttled:
                self.throttled += 1
                raise
            except BadRequest as refusal:
                self.refusals.append(f"{method.name}: {refusal}")
                raise


def _parse(method: RpcMethod, request_class: Message, body: bytes) -> Message:
    limit = MAX_MESSAGE_BYTES if method.name == RUN_EVENT else MAX_REQUEST_BYTES
    if method.service == CATALOG:
        limit = MAX_CATALOG_REQUEST_BYTES
    if len(body) > limit:
        raise BadRequest(f"the request has {len(body)} bytes; at most {limit}", grpc.StatusCode.RESOURCE_EXHAUSTED)
    try:
        return request_class.FromString(body)
    except DecodeError:
        raise BadRequest(f"the request is not a {method.name}Request, or is nested too deeply") from None
