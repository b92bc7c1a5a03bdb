"""What a backend gets, and in which order, when it refuses some events."""

import json
import socket
import time

import pytest
from werkzeug import Request, Response

from bridge.delivery.forwarding.worker import EVENTS_PER_PASS, ROUNDS_HELD, Forwarder
from bridge.store import forwards
from bridge.store.leases import Leases
from bridge.store.queue import retention
from bridge.store.schema import EventState
from tests.support.events import run_event

DAY = 86_400
HANG_UP = None
# So that only the queue keeps an event from retention.
DROP_ALL = {"drop_jobs": [{"name": "*"}]}


class Forwarding:
    """A backend and its worker, on a clock that moves only when told. An event goes by `JOB TYPE`."""

    def __init__(self, bridge, listen):
        self.accepted = []
        self.refuses = lambda _: False
        self.status = 500
        self._bridge = bridge.configure(forward=[{"name": "marquez", "url": listen(self._answer)}], rules=DROP_ALL)
        self._lease = Leases(bridge.database, "test").acquire("forward:marquez")
        self._now = time.time()
        self.restart()

    def restart(self):
        self._worker = Forwarder(self._bridge.settings.forward[0], self._bridge.database, self._lease)

    def send(self, *names):
        self._bridge.client.post("/api/v1/lineage/batch", json=[run_event(*name.split()) for name in names])

    def work(self, after=0):
        """Makes passes until the worker would wait. Gives the numbers of pending and of failed events."""
        self._now += after
        while self._worker.single_pass(self._now):
            pass
        (status,) = self._bridge.get("status")["forward"]
        return status["pending"], status["failed"]

    def _answer(self, environ, respond):
        event = json.loads(Request(environ).data)
        name = f"{event['job']['name']} {event['eventType']}"
        if self.refuses(name):
            if self.status is HANG_UP:
                environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
            return Response("", self.status)(environ, respond)
        self.accepted.append(name)
        return Response("", 201)(environ, respond)


@pytest.fixture
def backend(bridge, database, listen):
    return Forwarding(bridge, listen)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_runs_end_waits_for_its_start_and_other_runs_do_not(backend, restarts):
    backend.refuses = "a START".__eq__
    backend.send("a START", "b COMPLETE")
    backend.work()
    if restarts:
        backend.restart()
    backend.send("a COMPLETE")
    assert (backend.work(), backend.accepted) == ((2, 0), ["b COMPLETE"])

    backend.refuses = lambda _: False
    assert backend.work(after=100) == (0, 0)
    assert backend.accepted[1:] == ["a START", "a COMPLETE"]


@pytest.mark.parametrize("status", [403, 406, 500, 502, 504, HANG_UP])
def test_many_refused_events_make_a_good_one_wait_for_no_backoff(backend, status):
    backend.refuses = lambda name: name.startswith("bad")
    backend.status = status
    bad = EVENTS_PER_PASS + 5
    backend.send(*(f"bad{number} COMPLETE" for number in range(bad)), "good COMPLETE")

    backend.work()
    assert backend.accepted == ["good COMPLETE"]
    assert backend.work(after=100) == (0, bad)


@pytest.mark.parametrize("status", [502, HANG_UP])
def test_a_restart_behind_a_load_balancer_fails_nothing(backend, status):
    backend.refuses = "a COMPLETE".__eq__
    backend.status = status
    backend.send("a COMPLETE", "b COMPLETE")
    assert [backend.work(after=5) for _ in range(3)] == [(1, 0)] * 3

    backend.refuses = lambda _: False
    assert (backend.work(after=100), backend.accepted) == ((0, 0), ["b COMPLETE", "a COMPLETE"])


@pytest.mark.parametrize("is_outage", [False, True])
def test_in_a_quiet_queue_a_start_that_is_always_refused_lets_its_end_go(backend, is_outage):
    backend.refuses = lambda name: is_outage or name == "a START"
    backend.send("a START", "a COMPLETE")
    for _ in range(ROUNDS_HELD + 2):
        counts = backend.work(after=100)
    assert (counts, backend.accepted) == (((2, 0), []) if is_outage else ((0, 1), ["a COMPLETE"]))

    if is_outage:
        backend.refuses = lambda _: False
        assert (backend.work(after=100), backend.accepted) == ((0, 0), ["a START", "a COMPLETE"])


def test_after_an_outage_the_older_events_go_before_all_but_the_one_that_found_its_end(backend):
    backend.refuses = lambda _: True
    backend.send("a START", "b COMPLETE", "a COMPLETE")
    for _ in range(3):
        assert backend.work(after=100) == (3, 0)

    backend.refuses = lambda _: False
    backend.send("c COMPLETE", "d COMPLETE")

    assert backend.work() == (0, 0)
    assert backend.accepted == ["c COMPLETE", "a START", "b COMPLETE", "a COMPLETE", "d COMPLETE"]


def test_a_replayed_start_is_followed_by_its_runs_end_even_past_the_retention(backend, bridge, database):
    backend.refuses = "a START".__eq__
    backend.send("a START", "a COMPLETE", "b COMPLETE")
    backend.work()
    assert (backend.work(after=100), backend.accepted) == ((0, 1), ["b COMPLETE", "a COMPLETE"])
    retention.sweep(database, {EventState.SKIPPED: 7}, time.time() + 8 * DAY)
    assert [event["job"] for event in bridge.events()] == ["a", "a"]

    backend.refuses = lambda _: False
    time_of_replay = time.time() + 200
    assert forwards.requeue_failed(database, "marquez", time_of_replay, time_of_replay) == 1

    assert backend.work(after=200) == (0, 0)
    assert backend.accepted[2:] == ["a START", "a COMPLETE"]


def test_a_start_that_came_late_is_followed_by_its_runs_end(backend):
    backend.send("a COMPLETE", "b START", "a START", "b COMPLETE")

    assert backend.work() == (0, 0)
    assert backend.accepted == ["a COMPLETE", "b START", "a START", "b COMPLETE", "a COMPLETE"]


@pytest.mark.parametrize(
    ("status", "summary"),
    [
        (502, "marquez has 1 event set aside, to be tried again. It answered 502."),
        (503, "Forwarding to marquez is failing. It answered 503."),
    ],
)
def test_the_status_tells_an_event_that_is_set_aside_from_a_backend_that_is_down(backend, bridge, status, summary):
    backend.refuses = "a COMPLETE".__eq__
    backend.status = status
    backend.send("b COMPLETE", "a COMPLETE", "c COMPLETE")
    backend.work()
    backend.work(after=5)
    assert [problem["summary"] for problem in bridge.get("status")["forward"][0]["problems"]] == [summary]
