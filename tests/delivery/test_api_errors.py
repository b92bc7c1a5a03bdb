"""What delivery does about each answer of the API, through Google's client and the emulator."""

import time

import pytest
from sqlalchemy import select, update

from bridge.dataplex.retry import Delays
from bridge.emulator import Fault
from bridge.store import schema
from bridge.store.queue.history import History, Tries
from bridge.translate import ids
from tests.support.events import drawn, link_of, run_event
from tests.support.waiting import wait_for

SQL = {"sql": {"query": "select id from orders_of_the_day"}}


def runs(number, prefix="run"):
    return [run_event(f"{prefix}{n:02}") for n in range(number)]


def links(number, prefix="run"):
    return [link_of(f"{prefix}{n:02}") for n in range(number)]


def histories(bridge):
    with bridge.database.read() as connection:
        return [History.unpacked(packed) for packed in connection.scalars(select(schema.runs.c.history))]


def strikes(bridge):
    """The failures that are held against runs."""
    return sum(history.tries.strikes for history in histories(bridge))


def wait_for_calls(emulator, number):
    wait_for(lambda: emulator.calls.total() >= number, f"{number} calls")


def wait_for_state(bridge, state):
    return wait_for(lambda: (place := bridge.destination())["state"] == state and place, f"the state {state}")


@pytest.mark.parametrize("code", ["UNAVAILABLE", "INTERNAL", "ABORTED", "UNKNOWN", "DEADLINE_EXCEEDED", "CANCELLED"])
def test_a_passing_error_is_retried(in_process, emulator, code):
    emulator.inject(Fault(code, methods=["UpdateRun"], times=2))
    bridge = in_process().deliver()
    assert bridge.settle(run_event("a")) == {"delivered": 1}
    assert drawn(emulator) == [link_of("a")]
    attempts = bridge.detail()["attempts"]
    assert [attempt["result"] for attempt in attempts] == ["retrying", "retrying", "delivered"]
    assert attempts[0]["error"].startswith(f"{code} from UpdateRun")


def test_an_outage_fails_no_event_however_many_tries_it_takes(in_process, database, emulator):
    emulator.inject(Fault("UNAVAILABLE"))
    bridge = in_process().deliver()
    bridge.send(*runs(6))
    wait_for_calls(emulator, 14)
    place = wait_for_state(bridge, "degraded")
    assert place["last_error"].startswith("UNAVAILABLE")
    assert (bridge.counts(), strikes(bridge)) == ({"pending": 6}, 0)
    assert bridge.client.get("/readyz").status_code == 200

    emulator.clear_faults()
    assert bridge.drain() == {"delivered": 6}
    assert drawn(emulator) == links(6)
    wait_for_state(bridge, "healthy")


def test_a_closed_port_is_an_outage(in_process, emulator):
    emulator.stop()
    bridge = in_process().deliver()
    bridge.send(*runs(6))
    wait_for_state(bridge, "degraded")
    emulator.start()
    assert bridge.drain() == {"delivered": 6}
    assert drawn(emulator) == links(6)


def test_in_an_outage_runs_take_turns_to_probe_and_a_new_one_goes_first(in_process, emulator):
    def attempts():
        return sorted((a["at"], e["job"]) for e in bridge.events() for a in bridge.detail(id=e["id"])["attempts"])

    emulator.inject(Fault("UNAVAILABLE"))
    bridge = in_process().deliver()
    bridge.send(*runs(12))
    wait_for(lambda: bridge.destination()["next_probe_at"], "the breaker to trip")
    wait_for(lambda: len(attempts()) >= 26, "each run to probe")
    bridge.send(run_event("new"))
    sent_after = len(attempts())
    wait_for(lambda: bridge.detail(job="new")["attempts"], "the new run's turn")
    bridge.stop_delivery()
    jobs = [job for _, job in attempts()]
    assert len(set(jobs[12:24])) == 12
    assert jobs.index("new") < sent_after + 4


def test_a_run_that_keeps_failing_while_others_succeed_is_given_up(in_process, emulator):
    emulator.inject(Fault("INTERNAL", containing="poison_out"))
    bridge = in_process()
    bridge.send(run_event("poison"))
    # Nine failures are held against it already, the first of them an hour ago.
    earlier = History(Tries(strikes=9, first_strike_at=time.time() - 3600))
    with bridge.database.write() as connection:
        connection.execute(update(schema.runs).values(history=earlier.packed()))
    bridge.deliver()
    others = iter(runs(1000))
    wait_for(lambda: bridge.send(next(others)) or bridge.counts().get("failed"), "the run to be given up")
    assert bridge.drain()["failed"] == 1
    (failed,) = bridge.events(state="failed")
    assert (failed["job"], failed["cause"]) == ("poison", "TOO_MANY_ATTEMPTS")
    assert "INTERNAL from CreateLineageEvent" in failed["error"]

    emulator.clear_faults()
    bridge.post("replay", state="failed")
    assert "failed" not in bridge.drain()
    assert drawn(emulator).count(link_of("poison")) == 1


def test_a_quota_error_slows_the_pace_and_spends_no_attempt(in_process, emulator):
    emulator.inject(Fault("RESOURCE_EXHAUSTED", containing="slow_out"))
    bridge = in_process(writes_per_minute=60_000).deliver()
    bridge.send(run_event("slow"))
    for event in runs(3):
        bridge.send(event)
        wait_for(lambda: bridge.counts().get("pending") == 1)
    wait_for(lambda: bridge.destination()["pace_per_minute"] < 45_000, "the pace to fall")
    assert strikes(bridge) == 0
    emulator.clear_faults()
    assert bridge.drain() == {"delivered": 4}


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        (Fault("UNAUTHENTICATED"), "credentials"),
        (Fault("PERMISSION_DENIED"), "roles/datalineage.producer"),
        (Fault("PERMISSION_DENIED", reason="SERVICE_DISABLED"), "gcloud services enable datalineage.googleapis.com"),
        (Fault("UNAVAILABLE", message="Getting metadata from plugin failed with error: expired"), "credentials"),
        (Fault("NOT_FOUND", methods=["UpdateProcess"]), "BRIDGE_LOCATION"),
        (Fault("UNIMPLEMENTED", methods=["UpdateProcess"]), "BRIDGE_LOCATION"),
        (Fault("FAILED_PRECONDITION", methods=["UpdateProcess"]), "BRIDGE_LOCATION"),
    ],
    ids=lambda value: getattr(value, "reason", "") or getattr(value, "code", ""),
)
def test_what_only_a_person_can_mend_pauses_the_destination(in_process, emulator, fault, remedy):
    emulator.inject(fault)
    bridge = in_process().deliver()
    bridge.send(*runs(2))
    assert remedy in wait_for_state(bridge, "paused")["remedy"]
    wait_for_calls(emulator, 4)
    assert (bridge.counts(), strikes(bridge)) == ({"pending": 2}, 0)

    emulator.clear_faults()
    assert bridge.drain() == {"delivered": 2}
    assert drawn(emulator) == links(2)


def test_many_refusals_pause_nothing_and_degrade_the_destination_until_a_run_gets_through(in_process, emulator):
    emulator.inject(Fault("INVALID_ARGUMENT", message="name is malformed", containing="badteam"))
    bridge = in_process(writes_per_minute=60_000).deliver()
    assert bridge.settle(*runs(25, "badteam")) == {"failed": 25}
    wait_for_state(bridge, "degraded")
    assert "name is malformed" in bridge.get("status")["problems"][0]["summary"]
    assert bridge.settle(run_event("good")) == {"failed": 25, "delivered": 1}
    wait_for_state(bridge, "healthy")


def fail_whole_jobs(emulator, code, events):
    for event in events:
        emulator.inject(Fault(code, containing=ids.process_id("tests", event["job"]["name"])))


def test_a_good_run_among_many_that_keep_failing_waits_for_no_probe(in_process, emulator):
    bad = runs(40, "badteam")
    fail_whole_jobs(emulator, "INTERNAL", bad)
    bridge = in_process(writes_per_minute=1200).deliver(retry=Delays(3600, 3600), new_run_probe=3600)
    bridge.send(*bad[:30])
    bridge.send(run_event("good"))
    bridge.send(*bad[30:])
    wait_for(lambda: bridge.counts() == {"pending": 40, "delivered": 1}, "the good run")
    assert drawn(emulator) == [link_of("good")]
    assert len(emulator.processes()) == 1


def test_runs_that_keep_failing_are_not_blamed_on_the_network(in_process, emulator):
    fail_whole_jobs(emulator, "INTERNAL", runs(6))
    bridge = in_process().deliver()
    bridge.send(*runs(6))
    wait_for(lambda: "Google answers other calls" in (bridge.destination()["remedy"] or ""), "the right remedy")


def test_a_new_run_ends_a_pause_that_one_job_caused(in_process, emulator):
    fail_whole_jobs(emulator, "FAILED_PRECONDITION", [run_event("bad")])
    bridge = in_process().deliver(retry=Delays(3600, 3600))
    bridge.send(run_event("bad"))
    wait_for_state(bridge, "paused")
    bridge.send(run_event("good"))
    wait_for(lambda: drawn(emulator) == [link_of("good")], "the new run")


def test_resuming_ends_the_wait_for_the_next_probe(in_process, emulator):
    emulator.inject(Fault("PERMISSION_DENIED"))
    bridge = in_process().deliver(retry=Delays(3600, 3600), new_run_probe=3600)
    bridge.send(*runs(3))
    wait_for_state(bridge, "paused")
    emulator.clear_faults()
    bridge.post("destinations/shop/us/resume")
    assert bridge.drain() == {"delivered": 3}


def test_a_parent_that_google_forgot_is_written_again(in_process, database, emulator):
    bridge = in_process().deliver()
    bridge.settle(run_event("a"))
    emulator.expire()
    later = run_event("a", writes=["later"], time="2026-03-01T08:04:00Z")
    assert bridge.settle(later) == {"delivered": 2}
    assert emulator.counts() == {"processes": 1, "runs": 1, "lineage_events": 1}
    assert drawn(emulator) == [("bigquery:shop.mart.a_in", "bigquery:shop.mart.later")]


def test_a_process_that_google_forgot_is_written_again_for_the_next_run(in_process, emulator):
    bridge = in_process().deliver()
    bridge.settle(run_event("monday", job="load"))
    emulator.expire()
    assert bridge.settle(run_event("tuesday", "START", job="load")) == {"delivered": 2}
    assert emulator.counts() == {"processes": 1, "runs": 1, "lineage_events": 0}


@pytest.mark.parametrize(
    ("code", "method", "containing"),
    [
        ("INVALID_ARGUMENT", "CreateLineageEvent", "bad_out"),
        ("OUT_OF_RANGE", "CreateLineageEvent", "bad_out"),
        ("FAILED_PRECONDITION", "UpdateRun", ids.process_id("tests", "bad")),
        ("INVALID_ARGUMENT", "UpdateProcess", ids.process_id("tests", "bad")),
    ],
)
def test_a_refusal_fails_that_run_at_once_and_blocks_no_other(in_process, emulator, code, method, containing):
    emulator.inject(Fault(code, message="no such thing", methods=[method], containing=containing))
    bridge = in_process().deliver()
    assert bridge.settle(run_event("bad", "START"), run_event("bad"), *runs(2)) == {"failed": 2, "delivered": 2}
    assert drawn(emulator) == links(2)
    failed = bridge.detail(state="failed")
    assert failed["error"] == f"{code} from {method}: no such thing"
    assert [attempt["result"] for attempt in failed["attempts"]] == ["failed"]

    emulator.clear_faults()
    assert bridge.post("replay", state="failed")["matched"] == 2
    assert bridge.drain() == {"delivered": 4}
    assert drawn(emulator) == [link_of("bad"), *links(2)]


def test_a_refused_process_is_written_without_its_attributes(in_process, emulator):
    emulator.inject(Fault("INVALID_ARGUMENT", methods=["UpdateProcess"], containing="orders_of_the_day"))
    bridge = in_process().deliver()
    assert bridge.settle(run_event("a", **SQL)) == {"delivered": 1}
    assert not emulator.processes()[0].attributes
    assert drawn(emulator) == [link_of("a")]
    assert "without its attributes" in " ".join(bridge.detail()["notes"])


def test_a_refused_run_is_written_without_its_attributes(in_process, emulator):
    emulator.inject(Fault("INVALID_ARGUMENT", methods=["UpdateRun"], containing="out of memory"))
    event = run_event("a", "FAIL")
    event["run"]["facets"] = {"errorMessage": {"message": "out of memory", "programmingLanguage": "python"}}
    assert in_process().deliver().settle(event) == {"delivered": 1}
    (run,) = emulator.runs()
    assert (run.state.name, dict(run.attributes), emulator.calls["UpdateRun"]) == ("FAILED", {}, 2)


def test_refused_column_links_leave_the_run_delivered_with_a_note(in_process, emulator):
    emulator.column_links = "refuse"
    event = run_event("a")
    origin = {"inputFields": [{**event["inputs"][0], "field": "id"}]}
    event["outputs"][0]["facets"] = {"columnLineage": {"fields": {"id": origin}}}
    bridge = in_process().deliver()
    assert bridge.settle(event) == {"delivered": 1}
    assert drawn(emulator) == [link_of("a")]
    assert "Google refused 1 column links" in " ".join(bridge.detail()["notes"])

    emulator.column_links = "store"
    bridge.post("replay", job="a")
    bridge.drain()
    source, target = link_of("a")
    assert drawn(emulator) == [(source, target), (f"{source}#id", f"{target}#id")]


def test_a_fault_in_translation_fails_that_run_and_quotes_nothing(in_process, emulator, monkeypatch):
    from bridge.plan import desired

    def translate(folded, *arguments, real=desired.translate):
        if folded.job_name == "bad":
            raise KeyError("a customer's name")
        return real(folded, *arguments)

    monkeypatch.setattr(desired, "translate", translate)
    bridge = in_process().deliver()
    assert bridge.settle(run_event("bad"), run_event("good")) == {"failed": 1, "delivered": 1}
    error = bridge.detail(state="failed")["error"]
    assert error.startswith("TRANSLATION_ERROR: KeyError")
    assert "customer" not in error
