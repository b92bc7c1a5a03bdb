"""Against the mock cluster that is part of librdkafka. `make e2e` uses a real broker."""

import json
import threading
from contextlib import closing

import pytest
from confluent_kafka import Producer

from bridge.intake import kafka
from bridge.intake.receiver import Receiver, open_inbox
from bridge.settings.live import LiveSettings
from tests.support.events import run_event
from tests.support.waiting import free_port, wait_for


@pytest.fixture
def cluster():
    """Gives its address, and a function that publishes."""
    producer = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = producer.list_topics("lineage", timeout=45).brokers.values()

    def publish(*values):
        for value in values:
            producer.produce("lineage", json.dumps(value).encode() if isinstance(value, dict) else value, partition=0)
        assert producer.flush(45) == 0

    return f"{broker.host}:{broker.port}", publish


@pytest.fixture
def consume(bridge, monkeypatch):
    for name in ("REPORT_SECONDS", "RETRY_SECONDS", "BATCH_SECONDS"):
        monkeypatch.setattr(kafka, name, 0.1)
    running = []

    def work(live):
        with closing(open_inbox(live, bridge.database)) as inbox:
            running.append(kafka.KafkaIntake(live.current.kafka, Receiver(live, inbox), inbox, bridge.database, "one"))
            running[-1].run()

    def start(address, **settings):
        section = {"bootstrap_servers": address, "topics": "lineage", "producer": "bus"}
        bridge.configure(kafka=section | {"options": {"auto.commit.interval.ms": 100}}, **settings)
        running.append(threading.Thread(target=work, args=[LiveSettings(bridge.settings)]))
        running[0].start()
        return lambda: bridge.get("status")["kafka"]

    yield start
    thread, intake = running
    intake.stop()
    thread.join()


def test_offsets_pass_bad_messages_and_wait_for_a_store_that_refuses(bridge, cluster, consume):
    address, publish = cluster
    publish(b"not an event", None, run_event("first"))
    status = consume(address, max_backlog=1)

    wait_for(lambda: bridge.counts() == {"pending": 1, "rejected": 1} and status()["lag"] == 0, "the first three")
    assert "partition 0, offset 0" in json.dumps(bridge.detail(state="rejected"))

    publish(run_event("second"))
    (problem,) = wait_for(lambda: status()["problems"], "the pause")
    publish(run_event("third"))
    wait_for(lambda: status()["lag"] == 2, "the lag to grow while it is paused")
    assert problem["summary"].startswith("Kafka is paused")
    assert "bridge_kafka_lag_messages 2.0" in bridge.client.get("/metrics").text

    bridge.deliver()
    wait_for(lambda: (status()["lag"], status()["problems"]) == (0, []), "the rest")
    assert bridge.drain() == {"delivered": 3, "rejected": 1}
    assert {event["producer"] for event in bridge.events()} == {"bus"}


def test_brokers_that_do_not_answer_are_a_problem_and_the_lag_is_not_known(consume, monkeypatch):
    monkeypatch.setattr(kafka, "ASK_SECONDS", 0.2)
    status = consume(f"127.0.0.1:{free_port()}")

    wait_for(lambda: any("Connection refused" in problem["summary"] for problem in status()["problems"]))

    assert status()["lag"] is None
