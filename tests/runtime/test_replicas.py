"""Two replicas on PostgreSQL, which are slow to start, so one test takes them through several steps."""

import json
import threading
from contextlib import ExitStack, contextmanager
from itertools import count

import pytest
import requests

from bridge.emulator import Emulator
from tests.support.events import drawn, link_of, run_event
from tests.support.postgres import Postgres
from tests.support.server import Server
from tests.support.waiting import wait_for

ROUTES = json.dumps([{"namespace": "europe", "project": "shop", "location": "eu"}])


@pytest.fixture
def stack():
    with ExitStack() as cleanup:
        yield cleanup


def holders(replica):
    return {place["name"]: place["delivered_by"] for place in replica.status()["destinations"]}


@contextmanager
def load(replicas, sent):
    """Like a load balancer, it goes to the next replica if one refuses the connection. Anything else is a fault."""
    faults, stopping, numbers = [], threading.Event(), count()

    def send(session, name, order):
        for replica in order:
            try:
                event = run_event(name, job="load", namespace="europe" if name[-1] in "01234" else "america")
                return session.post(f"{replica.url}/api/v1/lineage", json=event, timeout=30).status_code
            except requests.ConnectionError as error:
                if "Connection refused" not in str(error):
                    return error
        return "no replica"

    def produce(order):
        with requests.Session() as session:
            session.trust_env = False
            # The wait sets the rate.
            while not stopping.wait(0.1):
                name = f"load{next(numbers)}"
                answer = send(session, name, order)
                sent.append(name) if answer == 200 else faults.append(answer)

    threads = [threading.Thread(target=produce, args=(order,)) for order in (replicas, replicas[::-1])]
    for thread in threads:
        thread.start()
    try:
        yield faults
    finally:
        stopping.set()
        for thread in threads:
            thread.join()


def test_replicas_share_the_work_and_outlive_restarts_of_the_database_and_of_each_other(stack, tmp_path):
    postgres, emulator = stack.enter_context(Postgres()), stack.enter_context(Emulator())
    settings = {"database_url": postgres.new_database(), "routes": ROUTES, "workers": 1}
    replicas = [Server(tmp_path / name, emulator.address, **settings) for name in ("one", "two")]
    for replica in replicas:
        stack.callback(replica.start(wait=False).kill)
    for replica in replicas:
        wait_for(replica.is_ready, "replicas that start together")
    one, two = replicas

    wait_for(lambda: len(set(holders(one).values()) - {None}) == 2, "each replica to take a destination", 90)
    one.send(run_event("halves", "START", writes=[]))
    two.send(run_event("halves", reads=[]), run_event("routed", namespace="europe"))
    assert one.drain() == two.drain() == {"pending": 0, "delivered": 3, "skipped": 0, "failed": 0, "rejected": 0}

    postgres.stop()
    refusal = one.request("POST", "/api/v1/lineage", json=run_event("retried"))
    assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "2")
    assert [one.request("GET", path).status_code for path in ("/readyz", "/healthz")] == [503, 200]
    postgres.start()
    for replica in replicas:
        replica.send(run_event("retried"))
    assert two.drain()["delivered"] == 4

    sent = ["halves", "routed", "retried"]
    with load(replicas, sent) as faults:
        for replica in replicas:
            wait_for(lambda before=len(sent): len(sent) > before + 4, "load")  # noqa: B008
            assert replica.terminate() == 0
            replica.start()
    assert faults == []
    one.drain()
    assert drawn(emulator) == sorted(map(link_of, sent))
    assert "Traceback" not in one.log + two.log


def test_receivers_and_delivery_run_apart(serve, postgres, emulator):
    url = postgres.new_database()
    receiver = serve("--role", "receiver", database_url=url, workers=1)
    receiver.send(run_event("apart"))
    assert holders(receiver) == {"shop/us": None}
    delivery = serve("--role", "delivery", database_url=url, wait=False)
    assert receiver.drain()["delivered"] == 1
    assert drawn(emulator) == [link_of("apart")]
    with pytest.raises(requests.ConnectionError):
        delivery.request("GET", "/healthz")
    assert delivery.terminate() == 0
