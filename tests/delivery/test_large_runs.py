"""A large run holds up no ordinary one."""

import threading
import time
from datetime import datetime

import pytest
from sqlalchemy import select

from bridge.delivery import worker
from bridge.delivery.large_runs import rests_until
from bridge.store.catalog import entries
from bridge.store.database import StoreUnavailable
from bridge.store.ledger.schema import datasets
from bridge.store.queue.runs import RunQueue
from tests.support.events import drawn, link_of, run_event
from tests.support.in_process import set_constants
from tests.support.waiting import wait_for

INPUTS = [f"table_{n * 7919}" for n in range(400)]


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    set_constants(monkeypatch, LARGE_EVENT_BYTES=4000, LARGE_PACKED_BYTES=1200)


def intercept(monkeypatch, step, before):
    """Calls `before` whenever the large run is about to be planned, or to be recorded."""
    real_plan, real_record = worker.plan_attempts, RunQueue.record

    def plan(queue, due, *arguments):
        if any(run.job_name == "large" for run in due):
            before()
        return real_plan(queue, due, *arguments)

    def record(queue, outcomes, now):
        if any(outcome.settled_run and outcome.settled_run.job_name == "large" for outcome in outcomes):
            before()
        return real_record(queue, outcomes, now)

    monkeypatch.setattr(*((worker, "plan_attempts", plan) if step == "plan" else (RunQueue, "record", record)))


@pytest.mark.parametrize("step", ["plan", "record"])
def test_an_ordinary_run_is_delivered_while_a_large_one_is_worked_on(in_process, emulator, monkeypatch, step):
    reached, may_go_on = threading.Event(), threading.Event()
    intercept(monkeypatch, step, lambda: reached.set() or may_go_on.wait(60))
    bridge = in_process().deliver()
    try:
        bridge.send(run_event("large", reads=INPUTS))
        wait_for(reached.is_set, "the large run")
        bridge.send(run_event("plain"))
        wait_for(lambda: bridge.counts() == {"pending": 1, "delivered": 1}, "the ordinary run")
        assert link_of("plain") in drawn(emulator)
    finally:
        may_go_on.set()
    assert bridge.drain() == {"delivered": 2}
    assert len(drawn(emulator)) == len(INPUTS) + 1


@pytest.mark.parametrize("step", ["plan", "record"])
def test_a_large_run_outlasts_a_failure_of_the_database(in_process, emulator, monkeypatch, step):
    failures = [StoreUnavailable("The database is not available")]

    def fail_once():
        if failures:
            raise failures.pop()

    intercept(monkeypatch, step, fail_once)
    assert in_process().deliver().settle(run_event("large", reads=INPUTS)) == {"delivered": 1}
    assert (len(drawn(emulator)), failures) == (len(INPUTS), [])


def news(kind, *reads):
    return run_event("large", kind, reads=reads, jobType={"processingType": "STREAMING"})


def test_a_large_streams_news_is_gathered_but_its_end_does_not_wait(in_process, emulator, monkeypatch):
    set_constants(monkeypatch, PACKED_BYTES_PER_REST_SECOND=1)
    bridge = in_process().deliver()
    bridge.settle(news("RUNNING", *INPUTS))
    for name in ("first", "second"):
        bridge.send(news("RUNNING", name))
        wait_for(lambda: due_in(bridge) > 300, "the run to rest")
    assert len(drawn(emulator)) == len(INPUTS)
    calls = emulator.calls["CreateLineageEvent"]
    assert bridge.settle(news("COMPLETE", "first")) == {"delivered": 4}
    assert (len(drawn(emulator)), emulator.calls["CreateLineageEvent"]) == (len(INPUTS) + 2, calls + 1)


def test_nor_does_an_end_that_comes_just_as_the_run_is_put_to_rest(in_process, database, monkeypatch):
    def rest_and_end(run):
        if (until := rests_until(run)) > time.time():
            bridge.send(news("COMPLETE"))
        return until

    set_constants(monkeypatch, PACKED_BYTES_PER_REST_SECOND=1)
    bridge = in_process().deliver()
    bridge.settle(news("RUNNING", *INPUTS))
    monkeypatch.setattr(worker, "rests_until", rest_and_end)
    assert bridge.settle(news("RUNNING", "first")) == {"delivered": 3}


def due_in(bridge):
    return datetime.fromisoformat(bridge.detail()["next_attempt_at"]).timestamp() - time.time()


def test_steps_record_what_one_transaction_would(in_process, database, monkeypatch):
    def loading(run, files):
        return run_event(run, job="large", writes=["all"]) | {
            "inputs": [{"namespace": "db://host", "name": name} for name in files]
        }

    set_constants(monkeypatch, ROWS_PER_STEP=20, ROWS_AT_ONCE=20, MANY_SOURCES=5, ENTRIES_PER_STEP=15)
    bridge = in_process(catalog_entries=True).deliver()
    bridge.settle(loading("monday", INPUTS[:30]))
    bridge.settle(loading("tuesday", INPUTS[:40]))
    with database.read() as connection:
        assert sum(entries.counts(connection)["shop/us"].values()) == 40
        assert sum(connection.scalars(select(datasets.c.upstream))) == 40
