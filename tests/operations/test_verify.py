import pytest

from bridge.delivery.operation_workers import reads_per_minute
from bridge.emulator import Behaviour, Fault
from bridge.settings import Settings
from tests.support.events import drawn, link_of, run_event
from tests.support.operations import carry_out, ended

WRITES = ("UpdateProcess", "CreateRun", "UpdateRun", "CreateLineageEvent")


def findings(operation):
    return {example["job"]: example["problem"] for example in operation["result"]["examples"]}


def test_it_reports_each_kind_of_loss_and_repairs_it_only_when_asked(in_process, database, emulator):
    names = ["fine", "no_links", "no_process", "reopened"]
    bridge = in_process().deliver()
    bridge.settle(*map(run_event, names), run_event("open", "START"))
    result = carry_out(bridge, "verify")["result"]
    assert (result["runs_checked"], result["links_checked"], result["examples"]) == (5, 4, [])

    client, processes = emulator.client(), {process.display_name: process.name for process in emulator.processes()}
    client.delete_process(name=processes["no_process"])
    (event,) = (e for e in emulator.lineage_events() if e.name.startswith(processes["no_links"]))
    client.delete_lineage_event(name=event.name)
    (run,) = (run for run in emulator.runs() if run.name.startswith(processes["reopened"]))
    run.state = "STARTED"
    client.update_run(run=run)

    before = [emulator.calls[method] for method in WRITES]
    operation = carry_out(bridge, "verify")
    assert findings(operation) == {"no_links": "links missing", "no_process": "run missing", "reopened": "wrong state"}
    assert operation["result"]["links_missing"] == 2
    assert [emulator.calls[method] for method in WRITES] == before

    assert carry_out(bridge, "verify", repair=True)["result"]["runs_repaired"] == 3
    assert drawn(emulator) == sorted(map(link_of, names))
    assert findings(carry_out(bridge, "verify")) == {}


def test_it_reads_every_page_of_a_large_run(in_process, emulator):
    bridge = in_process(writes_per_minute=600_000).deliver()
    # A page has 100 lineage events, and each of those 100 links.
    bridge.settle(run_event("wide", reads=[f"t{n}" for n in range(100 * 100 + 1)]))
    assert findings(carry_out(bridge, "verify")) == {}
    assert emulator.calls["ListLineageEvents"] >= 2


def test_it_reads_only_the_time_that_was_asked_for(in_process, emulator):
    bridge = in_process().deliver()
    bridge.settle(run_event("old"))
    assert carry_out(bridge, "verify", since="2999-01-01")["result"]["runs_checked"] == 0
    assert not emulator.calls["GetRun"]


def test_it_rides_out_a_passing_error_and_names_a_missing_role(in_process, emulator):
    bridge = in_process().deliver()
    bridge.settle(run_event("load"))
    emulator.inject(Fault("UNAVAILABLE", methods=["GetRun"], times=2))
    assert carry_out(bridge, "verify")["result"]["runs_checked"] == 1

    emulator.inject(Fault("PERMISSION_DENIED", methods=["ListLineageEvents"]))
    operation = ended(bridge, bridge.post("verify"))
    assert operation["state"] == "failed"
    assert "--role=roles/datalineage.viewer" in operation["error"]
    assert bridge.settle(run_event("next")) == {"delivered": 2}


@pytest.mark.parametrize(
    ("location", "quota_project", "pace"), [("us", None, 800), ("us-east1", None, 1600), ("us", "payer", 400)]
)
def test_reads_keep_within_the_quota_that_destinations_share(location, quota_project, pace):
    routes = [{"namespace": "x", "project": "second", "location": location}]
    settings = Settings(project="shop", location=location, quota_project=quota_project, routes=routes)
    assert reads_per_minute(settings, settings.destination) == pace


def with_columns(run, count=1):
    event = run_event(run)
    sources = {f"c{n}": {"inputFields": [event["inputs"][0] | {"field": f"c{n}"}]} for n in range(count)}
    event["outputs"][0]["facets"] = {"columnLineage": {"fields": sources}}
    return event


def test_links_that_were_accepted_and_dropped_are_missing_until_a_repair_is_kept(in_process, emulator):
    emulator.column_links = "drop"
    bridge = in_process().deliver()
    bridge.settle(with_columns("load"))

    for _ in range(2):
        operation = carry_out(bridge, "verify", repair=True)
        assert findings(operation) == {"load": "links dropped"}
        assert (operation["result"]["links_checked"], operation["result"]["links_missing"]) == (2, 1)

    emulator.column_links = "store"
    carry_out(bridge, "verify", repair=True)
    assert findings(carry_out(bridge, "verify")) == {}
    assert len(drawn(emulator)) == 2


def test_a_search_tells_links_that_are_held_from_those_that_users_find(bridge, cli, emulator):
    bridge.deliver().settle(with_columns("seen", 25))
    assert "a search finds every link" in cli("verify", "--search").stdout
    assert emulator.calls["SearchLinks"] == 3

    emulator.behaviour = Behaviour(search_delay_seconds=3600)
    bridge.settle(with_columns("unseen"))

    assert "Nothing is missing." in cli("verify").stdout
    result = cli("verify", "--search", "--repair", status=1)
    assert "holds 2 links that its search does not find" in result.stderr
    assert (result.stdout.count("not found by search"), len(drawn(emulator))) == (1, 28)


def test_a_page_above_the_usual_limit_on_replies_is_read(in_process, emulator):
    bridge = in_process().deliver()
    bridge.settle(run_event("wide", reads=[f"t{n}{'x' * 900}" for n in range(2500)], writes=["o" * 900]))

    result = carry_out(bridge, "verify")["result"]

    assert sum(type(event).pb(event).ByteSize() for event in emulator.lineage_events()) > 4 * 2**20
    assert (result["links_checked"], result["links_missing"]) == (2500, 0)


def test_a_remedy_names_the_project_that_the_error_is_about(in_process, emulator):
    bridge = in_process().deliver()
    bridge.settle(run_event("load"))
    emulator.inject(Fault("PERMISSION_DENIED", "SERVICE_DISABLED", methods=["GetRun"], consumer="projects/4711"))
    assert ended(bridge, bridge.post("verify"))["error"].endswith("--project=4711")


def test_a_refused_link_is_reported_though_its_event_was_discarded(in_process, emulator):
    bridge = in_process().deliver()
    bridge.settle(run_event("fine"))
    emulator.inject(Fault("INVALID_ARGUMENT", methods=["CreateLineageEvent"]))
    bridge.settle(run_event("refused"))
    carry_out(bridge, "discard", state="failed")
    operation = carry_out(bridge, "verify")
    assert findings(operation) == {"refused": "links refused"}
    assert [operation["result"][count] for count in ("links_checked", "links_missing", "links_refused")] == [1, 0, 1]
