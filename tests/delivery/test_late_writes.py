import time

from sqlalchemy import select, update

from bridge.emulator import Fault
from bridge.store.queue import remembered
from bridge.store.schema import leases, runs
from tests.support.events import drawn, link_of, run_event
from tests.support.waiting import wait_for


def test_a_run_that_a_late_call_replaced_is_written_again(in_process, database, emulator):
    bridge = in_process().deliver()
    bridge.settle(run_event("load"))
    (run,) = emulator.runs()
    run.state = "FAILED"
    emulator.client().update_run(run=run)

    with database.read() as connection:
        keys = connection.scalars(select(runs.c.key)).all()
    assert remembered.write_again(database, keys, time.time()) == set()
    wait_for(lambda: emulator.runs()[0].state.name == "COMPLETED", "the run to be written again")
    assert drawn(emulator) == [link_of("load")]


def test_a_worker_that_loses_its_lease_asks_for_its_runs_to_be_written_again(in_process, emulator, monkeypatch):
    asked = []
    monkeypatch.setattr(remembered, "write_again", lambda _, keys, __: asked.extend(keys) or set())
    emulator.inject(Fault("OK", methods=["UpdateRun"], hang_seconds=2, times=1))
    bridge = in_process().deliver()
    bridge.send(run_event("load"))
    wait_for(lambda: emulator.calls["UpdateRun"], "the call to be in flight")
    with bridge.database.write() as connection:
        connection.execute(update(leases).where(leases.c.name == "shop/us").values(epoch=leases.c.epoch + 1))
        keys = connection.scalars(select(runs.c.key)).all()
    assert wait_for(lambda: asked, "the worker to notice") == keys
