"""An HTTP port that steers a running emulator, for tests written in any language."""

import dataclasses
import json
import socketserver
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from bridge.emulator import options
from bridge.emulator.address import ListenAddress
from bridge.emulator.behaviour import Behaviour
from bridge.emulator.faults import Fault
from bridge.emulator.quotas import Quotas
from bridge.emulator.server import Emulator
from bridge.errors import BridgeError

MAX_BODY_BYTES = 65_536

_SETTINGS = ["latency", "quotas", "column_links", "behaviour"]


def state_of(emulator: Emulator) -> dict[str, Any]:
    return {
        "address": emulator.address,
        "serving": emulator.serving,
        "latency": emulator.latency,
        "quotas": emulator.quotas and dataclasses.asdict(emulator.quotas),
        "column_links": emulator.column_links,
        "behaviour": dataclasses.asdict(emulator.behaviour),
        "faults": [dataclasses.asdict(fault) for fault in emulator.faults],
        "stored": emulator.counts(),
        "calls": emulator.calls,
        "throttled": emulator.throttled,
        "refusals": emulator.refusals,
    }


def parse_fault(text: str | bytes) -> Fault:
    return options.from_json(Fault, _decode(text))


def parse_behaviour(text: str) -> Behaviour:
    return options.from_json(Behaviour, _decode(text))


def _decode(text: str | bytes) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise BridgeError("Expected a JSON object, but this is not JSON.") from None


def _change_settings(emulator: Emulator, body: bytes) -> None:
    changes = options.check_keys("Settings", _decode(body), _SETTINGS)
    if changes.get("quotas") is not None:
        changes["quotas"] = options.from_json(Quotas, changes["quotas"])
    if "behaviour" in changes:
        changes["behaviour"] = options.from_json(Behaviour, changes["behaviour"])
    # Tried first on an emulator that never starts, so that one bad value changes nothing.
    Emulator(**changes)
    for name, value in changes.items():
        setattr(emulator, name, value)


# An action that returns nothing is answered with the state.
_ROUTES: dict[str, Callable[[Emulator, bytes], object]] = {
    "GET /state": lambda emulator, _: None,
    "GET /links": lambda emulator, _: {"links": [link._asdict() for link in emulator.links()]},
    "GET /messages": lambda emulator, _: {"messages": emulator.messages()},
    "GET /entries": lambda emulator, _: {"entries": emulator.entries()},
    "POST /faults": lambda emulator, body: emulator.inject(parse_fault(body)),
    "DELETE /faults": lambda emulator, _: emulator.clear_faults(),
    "POST /settings": _change_settings,
    "POST /stop": lambda emulator, _: emulator.stop(),
    "POST /start": lambda emulator, _: emulator.start(),
    "POST /expire": lambda emulator, _: emulator.expire(),
    "POST /reset": lambda emulator, _: emulator.reset(),
}


class ControlServer(socketserver.ThreadingTCPServer):
    """Serves for the length of a `with` block. Not an HTTPServer, which looks up its own name in DNS."""

    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, emulator: Emulator, bind: str = "127.0.0.1:0", allow_remote: bool = False) -> None:
        address = ListenAddress.parse(bind, allow_remote)
        self.address_family = address.family
        try:
            super().__init__(address, _Handler)
        except OSError as error:
            raise address.unusable(error) from None
        self.url = f"http://{address._replace(port=self.server_address[1])}"
        self._emulator = emulator
        # A stop and a start must not overlap.
        self._one_at_a_time = threading.Lock()

    def __enter__(self) -> "ControlServer":
        threading.Thread(target=self.serve_forever, args=(0.05,), name="emulator-control", daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    def act(self, route: str, body: bytes) -> object:
        with self._one_at_a_time:
            return _ROUTES[route](self._emulator, body) or state_of(self._emulator)


class _Handler(BaseHTTPRequestHandler):
    server: ControlServer
    timeout = 10

    def do_GET(self) -> None:
        try:
            status, answer = self._answer()
        except BridgeError as error:
            status, answer = HTTPStatus.BAD_REQUEST, {"error": str(error)}
        body = json.dumps(answer).encode() + b"\n"
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self) -> None:
        self.do_GET()

    do_PUT = do_PATCH = do_DELETE = do_POST  # noqa: N815

    def _answer(self) -> tuple[HTTPStatus, object]:
        body = self._body()
        # Any page open in a developer's browser can post to loopback, and only browsers send this header.
        if "Origin" in self.headers:
            return HTTPStatus.FORBIDDEN, {"error": "The control port does not answer web pages."}
        route = f"{self.command} {self.path}"
        if route not in _ROUTES:
            return HTTPStatus.NOT_FOUND, {"error": f"No such route. Use: {', '.join(_ROUTES)}."}
        return HTTPStatus.OK, self.server.act(route, body)

    def _body(self) -> bytes:
        length = self.headers.get("Content-Length", "0")
        acceptable = length.isdecimal() and len(length) < 10 and int(length) <= MAX_BODY_BYTES
        if not acceptable or "Transfer-Encoding" in self.headers:
            raise BridgeError(f"Send the body with a Content-Length of at most {MAX_BODY_BYTES} bytes.")
        return self.rfile.read(int(length))

    def log_message(self, format: str, *args: Any) -> None:
        """Tests poll the state, and a line for each poll would bury everything else."""
