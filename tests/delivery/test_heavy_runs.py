"""A run that is large, or has slow SQL, holds up no ordinary one."""

import asyncio
import threading
import time
from datetime import datetime

import pytest
from sqlalchemy import select

from bridge.delivery import worker
from bridge.delivery.heavy_runs import HeavyWorker, Sizes, debounce_until
from bridge.store.catalog import entries
from bridge.store.database import StoreUnavailable
from bridge.store.ledger import recording
from bridge.store.ledger.schema import datasets
from bridge.worker_process import WorkerFailed
from tests.support.events import drawn, link_of, run_event
from tests.support.limits import set_limits
from tests.support.operations import links
from tests.support.waiting import wait_for

INPUTS = [f"table_{n * 7919}" for n in range(400)]
# The parser tries each way to bracket these joins.
SLOW_SQL = "select x from shop.mart.a " + " ".join(f"join shop.mart.t{n}" for n in range(40))
SMALL = Sizes(large_event_bytes=4000, large_packed_bytes=1200)


class Intercepted(HeavyWorker):
    """Calls `before` whenever the worker process is about to take the step."""

    def __init__(self, step, before):
        super().__init__(sizes=SMALL)
        self._step, self._before = step, before

    async def call(self, queue, function, *arguments):
        if function.__name__ == self._step:
            await asyncio.to_thread(self._before)
        return await super().call(queue, function, *arguments)


def copying(run, **options):
    query = f"insert into shop.mart.{run}_out (x) select x from shop.mart.{run}_in"
    return run_event(run, sql={"query": query}, **options)


def fail_with(error):
    def fail():
        raise error

    return fail


def in_ledger(bridge):
    with bridge.database.read() as connection:
        return sum(connection.scalars(select(datasets.c.upstream)))


@pytest.mark.parametrize("step", ["_plan", "_record"])
def test_an_ordinary_run_is_delivered_while_a_large_one_is_worked_on(in_process, emulator, step):
    reached, may_go_on = threading.Event(), threading.Event()
    bridge = in_process().deliver(Intercepted(step, lambda: reached.set() or may_go_on.wait(60)))
    try:
        bridge.send(run_event("large", reads=INPUTS))
        wait_for(reached.is_set, "the large run")
        bridge.send(run_event("plain"))
        wait_for(lambda: bridge.counts() == {"pending": 1, "delivered": 1}, "the ordinary run")
        assert link_of("plain") in drawn(emulator)
    finally:
        may_go_on.set()
    assert bridge.drain() == {"delivered": 2}
    assert len(drawn(emulator)) == in_ledger(bridge) == len(INPUTS) + 1


def test_slow_sql_waits_behind_quick_sql_and_costs_its_run_only_the_columns(in_process, emulator, database):
    may_go_on = threading.Event()
    bridge = in_process().deliver(Intercepted("_plan", lambda: may_go_on.wait(60)))
    try:
        bridge.send(run_event("slow", reads=["a"], sql={"query": SLOW_SQL, "dialect": "bigquery"}), copying("quick"))
        wait_for(lambda: bridge.counts() == {"pending": 1, "delivered": 1}, "the quick run")
    finally:
        may_go_on.set()
    assert bridge.drain() == {"delivered": 2}
    assert drawn(emulator) == links("a>slow_out", "quick_in>quick_out", "quick_in#x>quick_out#x")
    assert "takes over 2 s of CPU time" in str(bridge.detail(job="slow"))

    # It is remembered as unreadable, so the job's next run is an ordinary one.
    bridge.configure().deliver(Intercepted("_plan", fail_with(StoreUnavailable("not to be reached"))))
    again = run_event("again", job="slow", reads=["a"], sql={"query": SLOW_SQL, "dialect": "bigquery"})
    assert bridge.settle(again) == {"delivered": 3}


def test_a_run_with_slow_sql_is_routed_by_the_tables_that_only_its_sql_names(in_process, emulator):
    bridge = in_process(routes=[{"dataset": "bigquery:shop.mart.eu_*", "project": "shop-eu", "location": "eu"}])
    query = "insert into shop.mart.b select x from shop.mart.eu_a"
    bridge.deliver(quick_sql=0)
    assert bridge.settle(run_event("slow", reads=[], writes=["b"], sql={"query": query})) == {"delivered": 1}
    assert [run.name.split("/")[3] for run in emulator.runs()] == ["eu"]


def test_heavy_runs_for_which_there_is_no_room_wait_in_the_store(in_process, emulator):
    bridge = in_process().deliver(HeavyWorker(sizes=SMALL._replace(max_runs=1)))
    assert bridge.settle(*(run_event(f"large{n}", reads=INPUTS[:100]) for n in range(3))) == {"delivered": 3}
    assert len(drawn(emulator)) == 300


@pytest.mark.parametrize("step", ["_plan", "_record"])
def test_a_large_run_outlasts_a_failure_of_the_database(in_process, emulator, step):
    failures = [StoreUnavailable("The database is not available")]

    def fail_once():
        if failures:
            raise failures.pop()

    bridge = in_process().deliver(Intercepted(step, fail_once))
    assert bridge.settle(run_event("large", reads=INPUTS)) == {"delivered": 1}
    assert (len(drawn(emulator)), in_ledger(bridge), failures) == (len(INPUTS), len(INPUTS), [])


def test_a_run_that_ends_the_worker_keeps_its_table_links(in_process, emulator):
    bridge = in_process().deliver(Intercepted("_plan", fail_with(WorkerFailed("it takes too much"))))
    event = copying("large")
    event["job"]["facets"]["documentation"] = {"description": "many words " * 500}
    assert bridge.settle(event) == {"delivered": 1}
    assert drawn(emulator) == [link_of("large")]
    assert "no column links, since with them it takes too much" in str(bridge.detail())


def test_a_run_beyond_the_workers_limit_fails_alone_and_can_be_replayed(in_process, emulator):
    bridge = in_process().deliver(HeavyWorker(memory_mib=1, sizes=SMALL))
    assert bridge.settle(run_event("large", reads=INPUTS), run_event("plain")) == {"failed": 1, "delivered": 1}
    assert "The run cannot be planned" in str(bridge.detail(job="large"))

    bridge.configure().deliver(HeavyWorker(sizes=SMALL)).post("replay", state="failed")
    assert bridge.drain() == {"delivered": 2}
    assert len(drawn(emulator)) == len(INPUTS) + 1


def test_a_run_that_the_ledger_lacks_is_not_called_delivered(in_process):
    bridge = in_process().deliver(Intercepted("_record", fail_with(WorkerFailed("it takes too much"))))
    assert bridge.settle(run_event("large", reads=INPUTS)) == {"failed": 1}
    assert "cannot be recorded in the ledger" in str(bridge.detail())


def test_a_run_keeps_only_its_first_datasets_and_says_so(in_process, emulator, database):
    set_limits(database, datasets_per_run=2)
    bridge = in_process().deliver()
    bridge.settle(run_event("wide", "START", reads="dcb"))
    bridge.settle(run_event("wide", reads="a"))
    assert drawn(emulator) == links("a>wide_out", "b>wide_out")
    assert "Only the first 2 inputs" in str(bridge.detail())


def progress(kind, *reads):
    return run_event("large", kind, reads=reads, jobType={"processingType": "STREAMING"})


def test_a_large_streams_progress_is_gathered_but_its_end_does_not_wait(in_process, emulator):
    bridge = in_process().deliver(HeavyWorker(sizes=SMALL._replace(bytes_per_debounce_second=1)))
    bridge.settle(progress("RUNNING", *INPUTS))
    for name in ("first", "second"):
        bridge.send(progress("RUNNING", name))
        wait_for(lambda: due_in(bridge) > 300, "the run to be put back")
    assert len(drawn(emulator)) == len(INPUTS)
    calls = emulator.calls["CreateLineageEvent"]
    assert bridge.settle(progress("COMPLETE", "first")) == {"delivered": 4}
    assert (len(drawn(emulator)), emulator.calls["CreateLineageEvent"]) == (len(INPUTS) + 2, calls + 1)


def test_nor_does_an_end_that_comes_just_as_the_run_is_put_back(in_process, database, monkeypatch):
    def debounce_and_end(run, sizes):
        if (until := debounce_until(run, sizes)) > time.time():
            bridge.send(progress("COMPLETE"))
        return until

    bridge = in_process().deliver(HeavyWorker(sizes=SMALL._replace(bytes_per_debounce_second=1)))
    bridge.settle(progress("RUNNING", *INPUTS))
    monkeypatch.setattr(worker, "debounce_until", debounce_and_end)
    assert bridge.settle(progress("RUNNING", "first")) == {"delivered": 3}


def due_in(bridge):
    return datetime.fromisoformat(bridge.detail()["next_attempt_at"]).timestamp() - time.time()


def test_steps_record_what_one_transaction_would(in_process, database):
    def loading(run, files):
        return run_event(run, job="large", writes=["all"]) | {
            "inputs": [{"namespace": "db://host", "name": name} for name in files]
        }

    set_limits(database, rows_per_step=50, rows_at_once=50)
    assert recording.MANY_SOURCES < 130
    bridge = in_process(catalog_entries=True).deliver()
    bridge.settle(loading("monday", INPUTS[:130]))
    bridge.settle(loading("tuesday", INPUTS[:140]))
    with database.read() as connection:
        assert sum(entries.counts(connection)["shop/us"].values()) == 140
        assert sum(connection.scalars(select(datasets.c.upstream))) == 140
