"""`dataplex-bridge serve` as a whole: what it does when it is killed, stopped, split or misconfigured."""

import contextlib
import json
import os
import signal
import socket
import threading

import pytest
import requests

from bridge.emulator import Fault
from tests.support.events import drawn, link_of, run_event
from tests.support.stored import counts
from tests.support.waiting import wait_for


def test_after_kill_9_every_acknowledged_event_is_delivered_and_no_link_twice(serve, emulator):
    emulator.inject(Fault("UNAVAILABLE", methods=["CreateLineageEvent"], after_write=True, hang_seconds=0.3, times=3))
    emulator.latency = 0.05
    bridge, acknowledged = serve(workers=1), []

    def send_until_it_dies():
        with contextlib.suppress(requests.RequestException):
            for n in range(150):
                bridge.send(run_event(f"r{n}"))
                acknowledged.append(link_of(f"r{n}"))
                # Keeps some requests for the moment of the kill.
                wait_for(lambda n=n: n < 20 or emulator.links())

    producer = threading.Thread(target=send_until_it_dies)
    producer.start()
    wait_for(lambda: len(acknowledged) > 25, "events to arrive while links are written")
    bridge.kill()
    producer.join()

    assert bridge.start().drain()["failed"] == 0
    assert set(acknowledged) <= set(drawn(emulator))
    assert len(drawn(emulator)) == len(set(drawn(emulator)))


def test_delivery_is_restarted_if_it_dies_and_finishes_its_calls_on_sigterm(serve, emulator, sqlite_database):
    bridge = serve(workers=1, database_url=f"sqlite:///{sqlite_database.path}")
    holder = wait_for(lambda: bridge.status()["destinations"][0]["delivered_by"], "delivery to report")
    delivery = int(holder.split("-")[-2])
    assert os.getpgid(delivery) == bridge.process.pid
    os.kill(delivery, signal.SIGKILL)

    emulator.inject(Fault("OK", methods=["CreateLineageEvent"], hang_seconds=1))
    bridge.send(run_event("a"))
    wait_for(lambda: emulator.calls["CreateLineageEvent"], "a call to be in flight")
    assert bridge.terminate() == 0
    assert (counts(sqlite_database), drawn(emulator)) == ({"delivered": 1}, [link_of("a")])
    assert "the delivery process died, and is started again" in [
        json.loads(line)["message"] for line in bridge.log.splitlines()
    ]


def test_the_two_roles_work_apart_and_a_receiver_never_calls_google(serve, emulator, sqlite_database):
    shared = {"database_url": f"sqlite:///{sqlite_database.path}", "workers": 1}
    receiver = serve("--role", "receiver", **shared)
    receiver.send(run_event("a"))
    assert (receiver.status()["destinations"][0]["delivering"], emulator.calls) == (False, {})

    delivery = serve("--role", "delivery", wait=False, **shared)
    assert (receiver.drain()["delivered"], drawn(emulator)) == (1, [link_of("a")])
    assert str(delivery.process.pid) in receiver.status()["destinations"][0]["delivered_by"]
    assert not delivery.is_ready()
    assert delivery.terminate() == 0


@pytest.fixture
def busy_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize(
    ("settings", "advice"),
    [({"project": None}, "dataplex-bridge demo"), ({"hold_secs": 1}, "BRIDGE_HOLD_SECONDS?"), ({}, "is in use")],
)
def test_what_stops_the_start_is_one_line(serve, busy_address, settings, advice):
    bridge = serve(wait=False, bind=busy_address, **settings)
    bridge.process.wait(45)
    (line,) = bridge.log.splitlines()
    assert (bridge.process.returncode, advice in line) == (1, True), line
