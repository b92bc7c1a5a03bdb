"""Each probe, against an emulator that behaves as assumed and one that does not."""

import json
from contextlib import closing

import pytest
from click.testing import CliRunner
from google.api_core.exceptions import NotFound

from bridge.cli.main import main
from bridge.cli.terminal import Timings
from bridge.dataplex.connection import Connection
from bridge.emulator import Behaviour, Fault
from bridge.emulator.names import project_number
from bridge.health.selftest import probes
from bridge.health.selftest.experiment import PREFIX, Experiment
from bridge.settings import Settings
from tests.support.events import run_event

PROJECT, PLACE = "acme-secret", "projects/acme-secret/locations/us"
EMPTY = {"processes": 0, "runs": 0, "lineage_events": 0}


@pytest.fixture
def selftest(emulator):
    # Imported here, so that no call's deadline has to cover it.
    emulator.catalog_client()

    def run(*arguments, stdin=None, **variables):
        given = {"project": PROJECT, "location": "us", "emulator_host": emulator.address} | variables
        environment = {f"BRIDGE_{name.upper()}": text for name, text in given.items()}
        return CliRunner().invoke(
            main,
            ["selftest", "--wait=0", *arguments],
            stdin,
            environment,
            catch_exceptions=False,
            obj=Timings(entry_group=0, sleep=lambda _: None),
        )

    return run


def departures(result):
    return {probe["name"]: probe["outcome"] for probe in report(result).values() if probe["outcome"] != "as_assumed"}


def report(result):
    return {probe["name"]: probe for probe in json.loads(result.stdout)["probes"]}


def assert_nothing_is_left(emulator):
    assert (emulator.counts(), emulator.entries()) == (EMPTY, [])
    with pytest.raises(NotFound):
        emulator.catalog_client().get_entry_group(name=f"{PLACE}/entryGroups/{PREFIX}")


def test_all_is_as_assumed_and_nothing_is_left(selftest, emulator):
    result = selftest("--yes", "--json")

    assert (result.exit_code, departures(result), len(report(result))) == (0, {}, 15)
    assert report(result)["table_link"]["seconds"] is not None
    assert_nothing_is_left(emulator)


def test_it_can_keep_its_writes_where_one_entry_shows_them(selftest, emulator):
    result = selftest("--yes", "--keep")

    (entry,) = emulator.entries()
    assert f"Search there for {entry['name'].rpartition('/')[2]}" in result.stderr
    assert any(link.target == entry["fullyQualifiedName"] and "custom:job/" in link.source for link in emulator.links())
    assert emulator.calls["SearchLineageStreaming"]
    selftest("--clean", "--yes")
    assert_nothing_is_left(emulator)


def refusing(method, containing="", **more):
    return Fault("INVALID_ARGUMENT", methods=[method], containing=containing, **more)


DIFFERENCES = {
    "a table link refused": (refusing("CreateLineageEvent", "/table/"), ["table_link"], "passthrough"),
    "column links dropped": ("drop", ["column_link"], "SEND_COLUMN_LINKS=false"),
    "column links refused": ("refuse", ["column_link"], "SEND_COLUMN_LINKS=false"),
    "request ids ignored": (Behaviour(request_ids="ignored"), ["repeated_request_id"], "translate"),
    "names renamed": (Behaviour(existing_names="renamed"), ["repeated_name"], "Report it"),
    "parents denied": (Behaviour(missing_parents="denied"), ["missing_parent"], "--repair"),
    "old events hidden": (Behaviour(old_events="hidden"), ["old_event_time"], "30 days"),
    "old events refused": (Behaviour(old_events="refused"), ["old_event_time"], "30 days"),
    "namespaces taken": (Behaviour(unmapped_namespaces="custom"), ["unmapped_namespace"], ""),
    "custom refused": (refusing("ProcessOpenLineageRunEvent", "duckdb"), ["unmapped_namespace"], "translate"),
    "names folded": (Behaviour(names="lower_case"), ["name_spelling", "name_mapping"], "rules.rewrites"),
    "deleted links stay": (Behaviour(deleted_links="searchable"), ["deletion"], "--wait"),
    "open runs refused": (refusing("CreateRun"), ["largest_attributes"], "Report it"),
    "long SQL refused": (refusing("UpdateProcess", "-attributes"), ["largest_attributes"], "Report it"),
    "a job's node refused": (refusing("CreateLineageEvent", "/node/"), ["job_node"], "Report it"),
    "a renewal refused": (refusing("UpdateRun", "Renewal of"), ["renewal"], "Report it"),
    "the outage check refused": (refusing("UpdateProcess", "outage-check"), ["outage_check"], "Report it"),
    "an entry refused": (refusing("CreateEntry"), ["catalog_entry"], "BRIDGE_CATALOG_ENTRIES"),
}


@pytest.mark.parametrize(("change", "names", "advice"), DIFFERENCES.values(), ids=DIFFERENCES)
def test_a_difference_is_found_by_its_probe_and_by_no_other(selftest, emulator, change, names, advice):
    if isinstance(change, Fault):
        emulator.inject(change)
    else:
        setattr(emulator, "behaviour" if isinstance(change, Behaviour) else "column_links", change)

    result = selftest("--yes", "--json")

    assert (result.exit_code, departures(result)) == (1, dict.fromkeys(names, "differs"))
    assert advice in (report(result)[names[0]]["remedy"] or "")
    assert_nothing_is_left(emulator)


def test_a_slow_search_is_no_difference(selftest, emulator):
    emulator.behaviour = Behaviour(search_delay_seconds=3600)

    result = selftest("--yes", "--json")

    assert departures(result) == dict.fromkeys(
        ["table_link", "column_link", "old_event_time", "deletion", "job_node"], "unknown"
    )
    assert result.exit_code == 0


def test_it_waits_for_the_search(selftest, emulator):
    emulator.behaviour = Behaviour(search_delay_seconds=0.3)
    assert departures(selftest("--yes", "--json", "--wait=120")) == {}


@pytest.mark.parametrize(
    ("method", "name", "role"),
    [
        ("CreateLineageEvent", "missing_parent", "datalineage.producer"),
        ("SearchLinks", "table_link", "datalineage.viewer"),
        ("DeleteLineageEvent", "deletion", "datalineage.editor"),
        ("CreateEntryGroup", "catalog_entry", "dataplex.entryGroupOwner"),
        ("CreateEntry", "catalog_entry", "dataplex.entryOwner"),
    ],
)
def test_a_missing_role_makes_a_probe_unknown_with_the_command_that_grants_it(selftest, emulator, method, name, role):
    emulator.inject(Fault("PERMISSION_DENIED", methods=[method]))

    result = selftest("--yes", "--json")

    assert (departures(result)[name], set(departures(result).values())) == ("unknown", {"unknown"})
    assert report(result)[name]["remedy"].endswith(f"--role=roles/{role}")
    assert f"add-iam-policy-binding {PROJECT} " in selftest("--yes").stdout
    assert_nothing_is_left(emulator)


@pytest.mark.parametrize("reason", ["", "SERVICE_DISABLED", "SECURITY_POLICY_VIOLATED", "USER_PROJECT_DENIED"])
def test_the_report_names_no_project_or_account(selftest, emulator, reason):
    account, number = "robot@acme-secret.iam.gserviceaccount.com", project_number(PROJECT)
    said = f"{account} may not use {PROJECT} ({number})"
    emulator.inject(Fault("PERMISSION_DENIED", reason, said, consumer=f"projects/{number}"))

    result = selftest("--yes", "--json", quota_project="acme-payer", impersonate_service_account=account)

    assert (result.exit_code, list(departures(result).values())) == (1, ["unknown"] * 15)
    assert not any(word in result.stdout for word in ("acme", "robot", number))
    assert "Nothing was written." in result.stderr


def test_it_says_what_it_will_write_and_writes_nothing_unless_told_to(selftest, emulator):
    result = selftest(stdin="n\n")

    assert (result.exit_code, emulator.calls.total()) == (1, 0)
    assert f"This writes to {PROJECT}/us" in result.stderr
    assert "not configured" in selftest("--destination=other/eu").stderr


def test_writes_of_unknown_outcome_are_removed_too(selftest, emulator):
    methods = ["ProcessOpenLineageRunEvent", "UpdateProcess", "CreateEntry"]
    emulator.inject(Fault("UNAVAILABLE", methods=methods, after_write=True))

    assert set(departures(selftest("--yes", "--json")).values()) == {"unknown"}
    assert_nothing_is_left(emulator)


def test_an_interruption_ends_the_wait_and_cleans_up(selftest, emulator, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    emulator.behaviour = Behaviour(search_delay_seconds=3600)
    monkeypatch.setattr("bridge.cli.selftest._print", interrupt)

    assert selftest("--yes", "--wait=3600").exit_code == 1
    assert emulator.calls["UpdateProcess"]
    assert_nothing_is_left(emulator)


def test_clean_removes_what_was_left_and_nothing_else(selftest, emulator):
    emulator.inject(Fault("PERMISSION_DENIED", methods=["DeleteProcess", "DeleteEntry"]))
    result = selftest("--yes", "--json")
    assert (result.exit_code, json.loads(result.stdout)["cleanup"]["done"]) == (1, False)
    assert "selftest --clean" in result.stderr
    emulator.clear_faults()
    others = ["orders", f"{PREFIX}-notes", f"copy of {PREFIX}-0123abcd"]
    for name in others:
        emulator.client().create_process(parent=PLACE, process={"display_name": name})

    assert selftest("--clean", stdin="n\n").exit_code == 1
    assert json.loads(selftest("--clean", "--yes", "--json").stdout) == {"processes": 13, "entries": 1}

    assert ([process.display_name for process in emulator.processes()], emulator.entries()) == (others, [])
    assert "No selftest has left anything" in selftest("--clean").stdout


def test_without_the_catalogs_client_that_probe_is_unknown(emulator, monkeypatch):
    monkeypatch.setattr(probes, "has_catalog_client", lambda: False)
    settings = Settings(project=PROJECT, location="us", emulator_host=emulator.address)
    with closing(Experiment(Connection(settings, settings.destination), 0, 0)) as experiment:
        seen = probes.catalog_entry(experiment)
    assert (seen.outcome, ".[catalog]" in seen.remedy) == ("unknown", True)


def test_the_spellings_that_it_tries_are_the_bridges_own():
    rows = [[text.format(f"{PREFIX}-0123abcd") for text in row] for row in probes.SPELLINGS]
    event = run_event("load") | {"inputs": [{"namespace": namespace, "name": name} for namespace, name, _ in rows]}

    result = CliRunner().invoke(main, ["translate", "--json", "-"], json.dumps(event))

    assert json.loads(result.stdout)["runs"][0]["inputs"] == sorted(fqn for _, _, fqn in rows)
