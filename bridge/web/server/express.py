"""The short way to the receiver, for the commonest request: one small, valid event from a producer with a key.

A thread, gunicorn's parser and Flask cost twice as much as scrubbing and storing such an event. This runs in the
worker's own loop and refuses nothing: a request that is unusual in any way is left, untouched, to the application.
"""

import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import NamedTuple

from bridge import metrics
from bridge.events.decode import decode
from bridge.intake.receiver import Caller
from bridge.store.queue.arrivals import Arrival
from bridge.store.queue.inbox import ANSWER_WITHIN_SECONDS, too_slow
from bridge.web.bodies import MEDIUM_BYTES
from bridge.web.problems import unavailable
from bridge.web.server.clients import Client, answer
from bridge.web.services import Services

HEAD = re.compile(rb"POST /api/v1/lineage HTTP/1\.1((?:\r\n[A-Za-z0-9-]{1,64}:[ -~]{0,1000}){1,40})\r\n\r\n")
UNUSUAL = frozenset({b"content-encoding", b"transfer-encoding", b"expect", b"origin", b"upgrade"})
ANSWERS = {True: answer("200 OK", {"status": "stored"}), False: answer("200 OK", {"status": "duplicate"})}


class Plain(NamedTuple):
    authorization: str
    body: bytes


def plain_request(data: bytearray) -> Plain | None:
    """None unless `data` is one whole request that has no second reading, on a connection that stays open."""
    if len(data) > MEDIUM_BYTES or not (head := HEAD.match(data)):
        return None
    lines = [line.partition(b":") for line in head[1].split(b"\r\n")[1:]]
    fields = {name.lower(): value.strip() for name, _, value in lines}
    if len(fields) < len(lines) or not UNUSUAL.isdisjoint(fields) or b"host" not in fields:
        return None
    is_whole = fields.get(b"content-length") == b"%d" % (len(data) - head.end())
    if not is_whole or fields.get(b"connection", b"keep-alive").lower() != b"keep-alive":
        return None
    return Plain(fields.get(b"authorization", b"").decode(), bytes(data[head.end() :]))


class Express:
    def __init__(self, services: Services, wake: Callable[[], None]) -> None:
        """`wake` ends the loop's wait. The thread that commits calls it."""
        self._services, self._wake = services, wake
        self._taken: list[tuple[Client, Arrival]] = []
        self._committing: dict[Client, tuple[Future[list[bool]], float]] = {}

    def take(self, client: Client) -> bool:
        if not (request := plain_request(client.incoming.data)):
            return False
        producer = self._services.access.plain_producer(request.authorization)
        if producer is None:
            return False
        try:
            arrival = self._services.receiver.arrival(decode(request.body), Caller(producer.name, ""), time.time())
        except Exception:  # noqa: BLE001 - the application meets the same, and answers it
            return False
        self._taken.append((client, arrival))
        return True

    def submit(self) -> None:
        """Once a turn, so that the turn's events share a commit."""
        now = time.monotonic()
        for client, arrival in self._taken:
            commit = self._services.inbox.submit([arrival])
            self._committing[client] = commit, now
        if self._taken:
            self._taken.clear()
            commit.add_done_callback(lambda _: self._wake())

    def answers(self) -> Iterator[tuple[Client, bytes]]:
        """For the clients whose event is on disk, or will not be in time."""
        now = time.monotonic()
        for client, (commit, since) in list(self._committing.items()):
            if commit.done() or now > since + ANSWER_WITHIN_SECONDS:
                del self._committing[client]
                error = commit.exception() if commit.done() else too_slow(commit)
                metrics.RECEIVE_SECONDS.labels(503 if error else 200).observe(now - client.began)
                if error:
                    yield client, answer("503 Service Unavailable", {"error": unavailable(error), "field": None})
                else:
                    yield client, ANSWERS[commit.result()[0]]
