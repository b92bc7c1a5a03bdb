"""What a backlog draws does not depend on which of its runs a take prefers."""

import pytest

from bridge.delivery.planner import plan_attempts
from bridge.emulator import Fault
from bridge.settings import Settings
from bridge.store.queue.runs import Outcome, Settlement, TakeOrder
from bridge.store.schema import EventState
from tests.support.events import drawn, run_event
from tests.support.operations import links
from tests.support.stored import T0, store
from tests.support.waiting import wait_for

LATER = T0 + 100
MODELS = range(1, 7)


def model(number, event_type="COMPLETE"):
    """Each takes all the columns of the one before it, and only the first names them."""
    query = f"create table mart.t{number} as select {'*' if number > 1 else 'id'} from mart.t{number - 1}"
    return run_event(f"m{number}", event_type, reads=[f"t{number - 1}"], writes=[f"t{number}"], sql={"query": query})


def in_one_request(database):
    store(database, *map(model, MODELS))


def one_by_one(database):
    for number in MODELS:
        store(database, model(number), at=T0 + number)


def started_in_reverse(database):
    for number in reversed(MODELS):
        store(database, model(number, "START"), at=T0 - number)
    one_by_one(database)


def columns_linked(queue, now, order):
    """Works the backlog off one run at a time. Gives the tables that get a column link."""
    targets = []
    while taken := queue.take(now, 1, order):
        (attempt,) = plan_attempts(queue, taken, Settings(project="shop", location="us"), now)
        targets += [link.target.rpartition(".")[2] for link in attempt.lineage.column_links]
        settled = {event.id: Settlement(EventState.DELIVERED) for event in attempt.run.events}
        queue.record([Outcome(attempt.run.key, settled)], now)
    return targets


@pytest.mark.parametrize("order", TakeOrder)
@pytest.mark.parametrize("send", [in_one_request, one_by_one, started_in_reverse])
def test_a_star_has_the_columns_of_the_run_that_completed_before_it(database, queue, send, order):
    send(database)
    assert columns_linked(queue, LATER, order) == ["t1", "t2", "t3", "t4", "t5", "t6"]


def test_a_run_that_is_due_by_its_start_follows_one_that_is_not_due_yet(database, queue):
    store(database, model(2, "START"))
    store(database, model(1), model(2), at=T0 + 1)
    assert columns_linked(queue, T0 + 2, TakeOrder.DUE) == ["t1", "t2"]


def test_a_run_whose_start_was_tried_in_an_outage_keeps_its_turn(database, queue):
    store(database, model(1, "START"))
    (started,) = queue.take(T0 + 2, 1)
    queue.record([Outcome(started.key, tried_at=T0 + 2, retry_at=LATER)], T0 + 2)
    store(database, model(1), model(2), at=T0 + 3)
    assert columns_linked(queue, T0 + 5, TakeOrder.UNTRIED_FIRST) == ["t1", "t2"]


def test_a_run_that_has_failed_holds_up_no_later_one(database, queue):
    store(database, model(1))
    (failing,) = queue.take(T0 + 2, 1)
    queue.record([Outcome(failing.key, tried_at=T0 + 2, retry_at=T0 + 3)], T0 + 2)
    store(database, model(2), at=T0 + 10)
    assert [run.job_name for run in queue.take(LATER, 1, TakeOrder.UNTRIED_FIRST)] == ["m2"]


def test_a_probe_that_shares_no_dataset_goes_ahead_of_the_backlog(database, queue):
    one_by_one(database)
    store(database, run_event("new"), at=T0 + 50)
    assert [run.job_name for run in queue.take(LATER, 1, TakeOrder.PROBE)] == ["new"]


def test_a_star_waits_for_a_source_that_completes_while_its_start_is_being_sent(in_process, emulator):
    bridge = in_process().deliver()
    emulator.inject(Fault("OK", hang_seconds=1, methods=["CreateRun"], times=1))
    bridge.send(model(1, "START"))
    wait_for(emulator.processes, "the start to be on its way")
    bridge.settle(model(1), model(2))
    assert set(links("t1#id>t2#id")) <= set(drawn(emulator))


def test_a_run_that_completes_while_its_start_is_failing_keeps_its_turn(database, queue):
    store(database, model(1, "START"))
    (started,) = queue.take(T0 + 2, 1)
    store(database, model(1), model(2), at=T0 + 3)
    assert queue.take(T0 + 5, 1, open_runs=[started.key]) == []
    failed = Outcome(started.key, tried_at=T0 + 6, retry_at=LATER, taken_at=started.taken_at)
    queue.record([failed], T0 + 6)
    assert columns_linked(queue, T0 + 7, TakeOrder.UNTRIED_FIRST) == ["t1", "t2"]
