"""Failures on demand."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import grpc

from bridge.emulator import options
from bridge.emulator.methods import METHODS
from bridge.emulator.protocol import ApiError
from bridge.errors import BridgeError


@dataclass(frozen=True)
class Fault:
    """Answers the calls that it matches with a gRPC status code, given by name.

    `after_write` carries the call out first, so the caller cannot know the outcome. `hang_seconds` delays the answer.
    The code OK only delays: the call is then carried out, even if its caller has given up.
    """

    code: str
    reason: str = ""
    message: str = "Fault injected into the emulator"
    methods: Sequence[str] = ()
    containing: str = ""
    probability: float = 1.0
    times: int | None = None
    after_write: bool = False
    hang_seconds: float = 0
    # The project that the error is about, as in projects/123.
    consumer: str = ""

    def __post_init__(self) -> None:
        for name in ("code", "reason", "message", "containing", "consumer"):
            value = getattr(self, name)
            if not isinstance(value, str) or value.encode(errors="replace").decode() != value:
                raise BridgeError(f"{name} must be text.")
        if self.code not in grpc.StatusCode.__members__:
            raise BridgeError(f"code must be one of: {', '.join(grpc.StatusCode.__members__)}.")
        if not isinstance(self.methods, list | tuple) or any(method not in list(METHODS) for method in self.methods):
            raise BridgeError(f"methods must be a list out of: {', '.join(METHODS)}.")
        if not isinstance(self.after_write, bool):
            raise BridgeError("after_write must be true or false.")
        options.check_number("probability", self.probability, 1)
        options.check_number("hang_seconds", self.hang_seconds, options.MAX_SECONDS)
        options.check_count("times", self.times)

    def matches(self, method: str, request: bytes) -> bool:
        return (not self.methods or method in self.methods) and self.containing.encode() in request

    def error(self) -> ApiError | None:
        about = {"consumer": self.consumer} if self.consumer else {}
        return None if self.code == "OK" else ApiError(grpc.StatusCode[self.code], self.message, self.reason, **about)


@dataclass
class _Armed:
    fault: Fault
    fired: int = 0


class Faults:
    """The faults in force. The first that matches a call, and whose chance comes up, decides its answer."""

    def __init__(self, seed: int) -> None:
        self._armed: list[_Armed] = []
        self._random = random.Random(seed)

    def add(self, fault: Fault) -> None:
        self._armed.append(_Armed(fault))

    def clear(self) -> None:
        self._armed.clear()

    def in_force(self) -> list[Fault]:
        return [armed.fault for armed in self._armed if armed.fired != armed.fault.times]

    def draw(self, method: str, request: bytes) -> Fault | None:
        for armed in self._armed:
            fault = armed.fault
            due = armed.fired != fault.times and fault.matches(method, request)
            if due and self._random.random() < fault.probability:
                armed.fired += 1
                return fault
        return None
