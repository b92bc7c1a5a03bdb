"""Runs the app on gunicorn. Its master process also keeps the delivery process alive."""

import contextlib
import errno
import logging
import os
import signal
import socket
import struct
import time
from collections.abc import Callable

import structlog
from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.glogging import Logger

from bridge.errors import BridgeError
from bridge.settings import BindAddress, SettingsError
from bridge.web.server.clients import STALL_SECONDS
from bridge.web.server.worker import KEEPALIVE_SECONDS, PRODUCER_THREADS, Worker

log = structlog.get_logger(__name__)

GRACE_SECONDS = 20
RESTART_SECONDS = 1

# Takes a function that says whether the master has gone.
Companion = Callable[[Callable[[], bool]], None]


def listen(address: BindAddress, variable: str) -> socket.socket:
    try:
        family, *_, place = socket.getaddrinfo(*address, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)[0]
        listener = socket.create_server(place, family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SettingsError(
                f"{variable}: {address} is in use. Stop what listens there, or choose another port."
            ) from None
        cause = str(error.strerror).partition(" (")[0]
        raise SettingsError(
            f"{variable}: cannot listen on {address}: {cause}. Use an address of this machine."
        ) from None
    # Connections inherit these, so a client that stalls amid a large body or a long answer gives its thread back.
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        listener.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", STALL_SECONDS, 0))
    return listener


def run(make_app: Callable[[], Flask], listener: socket.socket, workers: int, companion: Companion | None) -> None:
    """Ends the process when it has drained."""
    _Master(_Application(make_app, listener.detach(), workers), companion).run()


class _Logger(Logger):  # type: ignore[misc]
    def setup(self, cfg: object) -> None:
        """Leaves gunicorn's records to the bridge's own handler."""
        self.error_log.propagate = True
        self.error_log.setLevel(logging.WARNING)


class _Application(BaseApplication):  # type: ignore[misc]
    def __init__(self, make_app: Callable[[], Flask], descriptor: int, workers: int) -> None:
        self._make_app, self._descriptor, self._workers = make_app, descriptor, workers
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self._descriptor}",
            "workers": self._workers,
            "worker_class": Worker,
            "threads": PRODUCER_THREADS,
            "keepalive": KEEPALIVE_SECONDS,
            "graceful_timeout": GRACE_SECONDS,
            "limit_request_line": 8190,
            "logger_class": _Logger,
            "control_socket_disable": True,
            "sendfile": False,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self._make_app()


class _Master(Arbiter):  # type: ignore[misc]
    def __init__(self, application: _Application, companion: Companion | None) -> None:
        super().__init__(application)
        self._companion, self._companion_pid, self._start_after = companion, 0, 0.0

    def manage_workers(self) -> None:
        super().manage_workers()
        if self._companion and not self._companion_lives() and time.monotonic() >= self._start_after:
            if self._start_after:
                log.error("the delivery process died, and is started again")
            self._start_after = time.monotonic() + RESTART_SECONDS
            self._start_companion(self._companion)

    def stop(self, graceful: bool = True) -> None:
        deadline = time.monotonic() + GRACE_SECONDS
        self._signal_companion(signal.SIGTERM)
        super().stop(graceful)
        while self._companion_lives() and time.monotonic() < deadline:
            time.sleep(0.05)
        self._signal_companion(signal.SIGKILL)

    def _start_companion(self, companion: Companion) -> None:
        master = os.getpid()
        self._companion_pid = os.fork()
        if self._companion_pid:
            return
        status = 1
        try:
            for number in (*self.SIGNALS, signal.SIGCHLD):
                signal.signal(
                    number,
                    signal.SIG_DFL if number in (signal.SIGTERM, signal.SIGINT, signal.SIGCHLD) else signal.SIG_IGN,
                )
            for listener in self.LISTENERS:
                listener.close()
            companion(lambda: os.getppid() != master)
            status = 0
        except BridgeError as error:
            log.error("delivery cannot start", error=str(error))
        except Exception:
            log.exception("delivery raised")
        finally:
            # Never back into the master's loop, nor through its exit handlers.
            os._exit(status)

    def _companion_lives(self) -> bool:
        # Gunicorn reaps every child, so ours may be gone without our having seen it end.
        with contextlib.suppress(ChildProcessError):
            if self._companion_pid and os.waitpid(self._companion_pid, os.WNOHANG)[0] == 0:
                return True
        self._companion_pid = 0
        return False

    def _signal_companion(self, number: int) -> None:
        if self._companion_lives():
            os.kill(self._companion_pid, number)
