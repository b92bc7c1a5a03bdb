"""Runs an ASGI app on gunicorn's own ASGI worker."""

import asyncio
import contextlib
import errno
import logging
import resource
import signal
import socket
import time
from collections.abc import Callable
from functools import partial

from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from bridge.runtime.supervisor import GRACE_SECONDS
from bridge.settings import BindAddress, SettingsError
from bridge.web.exchange import AsgiApp, Message, Receive, Scope, Send

# Longer than Google's load balancers keep a connection, so that they never send on one that we are closing.
KEEPALIVE_SECONDS = 620
# For a request that is on its way when the worker is told to stop.
LAST_CALL_SECONDS = 2
RELEASE_SECONDS = 0.05
OPEN_FILES = 16_384
# Connections inherit these where the system has them. They end one whose client has vanished, or reads nothing.
DEAD_CLIENT_OPTIONS = {"TCP_KEEPIDLE": 30, "TCP_KEEPINTVL": 10, "TCP_USER_TIMEOUT": 60_000}


def listen(address: BindAddress, variable: str) -> socket.socket:
    try:
        family, *_, place = socket.getaddrinfo(*address, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)[0]
        listener = socket.create_server(place, family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SettingsError(
                f"{address} is in use.", "Stop what listens there, or choose another port.", variable
            ) from None
        cause = str(error.strerror).partition(" (")[0]
        raise SettingsError(
            f"cannot listen on {address}: {cause}.", "Use an address of this machine.", variable
        ) from None
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in DEAD_CLIENT_OPTIONS.items():
        if hasattr(socket, name):
            listener.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return listener


def run(make_app: Callable[[], AsgiApp], listener: socket.socket, workers: int, is_ending: Callable[[], bool]) -> None:
    """Makes this process gunicorn's master, and ends it when the workers have drained."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(OPEN_FILES, hard) if hard >= 0 else OPEN_FILES, hard))
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": workers,
        "worker_class": "asgi",
        # On uvloop, which it would take if installed, the worker drops a large request that closely follows an answer.
        "asgi_loop": "asyncio",
        "asgi_lifespan": "on",
        "keepalive": KEEPALIVE_SECONDS,
        "graceful_timeout": GRACE_SECONDS,
        "limit_request_line": 8190,
        "logger_class": _Logger,
        "control_socket_disable": True,
    }
    _Application(lambda: _Connections(make_app(), is_ending, is_alone=workers == 1), options).run()


class _Logger(Logger):  # type: ignore[misc]
    access_log_enabled = False

    def setup(self, cfg: object) -> None:
        """Leaves gunicorn's records to the bridge's own handler."""
        logging.getLogger("gunicorn.error").propagate = True


class _Application(BaseApplication):  # type: ignore[misc]
    def __init__(self, make_app: Callable[[], AsgiApp], options: dict[str, object]) -> None:
        self._make_app, self._options = make_app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> AsgiApp:
        return self._make_app()


class _Connections:
    """Keeps long-lived connections from crowding one worker, and from holding up its end."""

    def __init__(self, app: AsgiApp, is_ending: Callable[[], bool], *, is_alone: bool) -> None:
        self._app, self._is_ending, self._requests = app, is_ending, 0
        self._release_at = float("inf") if is_alone else 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await receive()
            await send({"type": "lifespan.startup.complete"})
            watching = asyncio.create_task(self._quit_when_drained())
            await receive()
            watching.cancel()
            return await send({"type": "lifespan.shutdown.complete"})
        # The first worker to wake accepts a client's whole pool. So a busy one lets a connection go now and then, and
        # the idlest is the first to accept its successor.
        if self._requests > 1 and time.monotonic() >= self._release_at:
            self._release_at, send = time.monotonic() + RELEASE_SECONDS, partial(_send_and_close, send)
        self._requests += 1
        try:
            return await self._app(scope, receive, send)
        finally:
            self._requests -= 1

    async def _quit_when_drained(self) -> None:
        """A stopping worker waits even for idle connections. SIGQUIT is gunicorn's signal to stop waiting."""
        needed_at = time.monotonic()
        while time.monotonic() < needed_at + LAST_CALL_SECONDS:
            await asyncio.sleep(0.2)
            if self._requests or not self._is_ending():
                needed_at = time.monotonic()
        signal.raise_signal(signal.SIGQUIT)


async def _send_and_close(send: Send, message: Message) -> None:
    if message["type"] == "http.response.start":
        message["headers"] = [*message["headers"], (b"connection", b"close")]
    await send(message)
