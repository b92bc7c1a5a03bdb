"""A run that has begun keeps its process, whichever way the rules for its job's name change."""

import pytest

from tests.support.events import drawn, link_of, run_event
from tests.support.waiting import wait_for

AS_SENT, AS_A, AS_B = ({"job_rewrites": [{"name": "load_.*", "to_name": to}]} if to else {} for to in ("", "a", "b"))


def jobs(bridge):
    return [event["job"] for event in reversed(bridge.events())]


def test_through_every_change_of_rules(in_process, database):
    bridge = in_process()
    for run, before, after in (("1", AS_SENT, AS_A), ("2", AS_A, AS_B), ("3", AS_B, AS_SENT)):
        bridge.configure(rules=before).send(run_event(run, "START", job=f"load_{run}"))
        bridge.configure(rules=after).send(run_event(run, job=f"load_{run}"), run_event(f"{run}+", job=f"load_{run}"))
    assert jobs(bridge) == ["load_1", "load_1", "a", "a", "a", "b", "b", "b", "load_3"]


def test_events_that_do_not_all_show_spark_stay_one_run(in_process):
    bridge = in_process()
    bridge.send(
        run_event("r", "START", job="app_20261220", jobType={"integration": "SPARK"}),
        run_event("r", job="app_20261220"),
    )
    assert jobs(bridge) == ["app", "app"]


@pytest.mark.parametrize(("mode", "expected"), [("translate", "a"), ("passthrough", "load_1")])
def test_in_passthrough_mode_google_names_the_process(in_process, mode, expected):
    bridge = in_process(rules=AS_A, mode=mode)
    bridge.send(run_event("r", job="load_1"))
    assert jobs(bridge) == [expected]


def test_a_renamed_job_is_one_process_and_is_retracted_by_its_new_name(in_process, emulator):
    bridge = in_process(rules=AS_A).deliver()
    bridge.settle(run_event("1", job="load_1"), run_event("2", job="load_2"), run_event("other"))
    assert sorted(process.display_name for process in emulator.processes()) == ["a", "other"]
    bridge.post("retract", job="a")
    wait_for(lambda: drawn(emulator) == [link_of("other")])
