import pytest
from sqlalchemy import LargeBinary, select
from zstandard import FRAME_HEADER

from bridge.emulator import Fault
from bridge.store.packing import decompress
from bridge.store.schema import metadata
from tests.support.events import drawn, run_event
from tests.support.operations import carry_out, ended, in_ledger, links, with_columns
from tests.support.waiting import wait_for

OTHER = run_event("other", reads=["c"], writes=["d"])


def tables_holding(bridge, word):
    def texts(table, row):
        for column, value in zip(table.c, row, strict=True):
            is_packed = isinstance(column.type, LargeBinary) and value and value.startswith(FRAME_HEADER)
            yield str(decompress(value) if is_packed else value).lower()

    with bridge.database.read() as connection:
        return {
            table.name
            for table in metadata.sorted_tables
            for row in connection.execute(select(table))
            if any(word in text for text in texts(table, row))
        }


def at_google(emulator):
    return str([*emulator.processes(), *emulator.runs(), *emulator.lineage_events()]).lower()


def test_a_dataset_is_gone_from_every_place_but_the_record_of_the_erasure(in_process, database, emulator):
    reader = with_columns(run_event("join", reads=["patients", "a"], writes=["b"], sql={"query": "FROM patients, a"}))
    failed = run_event("broken", "FAIL", reads=["patients"], writes=["x"])
    failed["run"]["facets"] = {"errorMessage": {"message": "cannot read patients"}}
    statement = run_event("stmt", reads=[], writes=[], sql={"query": "SELECT 1\nFROM\nPatients"})
    statement["job"]["facets"]["jobType"] = {"integration": "DBT", "jobType": "SQL"}
    described = {
        "eventTime": "2026-03-01T08:00:00Z",
        "dataset": {"namespace": "bigquery", "name": "shop.mart.patients"},
    }
    bridge = in_process().deliver()
    bridge.settle(run_event("join", "START", reads=[], writes=[]), reader, failed, statement, described, OTHER)
    assert {"events", "runs", "processes", "ledger_datasets", "ledger_jobs"} <= tables_holding(bridge, "patients")

    preview = bridge.post("erase", dataset="patients", dry_run=True)
    assert [preview[name] for name in ("events", "runs", "links", "ledger_links")] == [5, 2, 2, 2]
    assert carry_out(bridge, "erase", dataset="patients")["completed"] == preview["matched"]

    assert tables_holding(bridge, "patients") == {"operations"}
    assert "patients" not in at_google(emulator)
    assert drawn(emulator) == in_ledger(bridge) == links("a>b", "c>d")
    assert bridge.counts() == {"delivered": 1}


def test_a_dataset_is_found_under_another_spelling_and_after_its_events_are_gone(in_process, emulator):
    event = run_event("load")
    event["inputs"] = [{"namespace": "jdbc:postgresql://DB/clinic", "name": "public.patients"}]
    bridge = in_process().deliver()
    bridge.settle(event)
    carry_out(bridge, "discard", state="delivered")
    carry_out(bridge, "erase", dataset="postgres://db:5432 clinic.public.patients")
    assert (tables_holding(bridge, "patients"), drawn(emulator)) == ({"operations"}, [])


@pytest.mark.parametrize(
    ("settings", "table"), [({"catalog_entries": True}, "catalog_entries"), ({"mode": "passthrough"}, "runs")]
)
def test_it_goes_with_catalog_entries_or_in_passthrough_and_a_drop_rule_hides_nothing(in_process, settings, table):
    bridge = in_process(**settings).deliver()
    event = run_event("load")
    event["inputs"] = [{"namespace": "postgres://db:5432", "name": "clinic.public.patients"}]
    bridge.settle(event)
    assert table in tables_holding(bridge, "patients")
    bridge.configure(rules={"drop_datasets": [{"name": "*.patients"}]}).deliver()
    carry_out(bridge, "erase", dataset="patients")
    assert tables_holding(bridge, "patients") == {"operations"}


@pytest.mark.parametrize(
    ("namespace", "name", "fqn"),
    [
        ("postgres://db:5432", "clinic.patients", "postgresql:`db:5432`.clinic.public.patients"),
        ("gs://lake", "patients/monday.json", "gcs:lake.patients"),
    ],
    ids=["no schema", "a file in it"],
)
def test_a_run_that_drew_nothing_is_found_by_the_names_that_spark_gives(in_process, namespace, name, fqn):
    def reader(integration):
        event = run_event(integration, writes=[], jobType={"integration": integration, "processingType": "STREAMING"})
        return event | {"inputs": [{"namespace": namespace, "name": name}]}

    bridge = in_process().deliver()
    bridge.settle(reader("SPARK"), reader("AIRFLOW"))
    carry_out(bridge, "erase", dataset=fqn)
    assert [event["job"] for event in bridge.events()] == ["AIRFLOW"]


@pytest.mark.parametrize("space", ["\t", "\r", "\f"])
def test_a_skipped_statement_is_found_whatever_stands_before_the_name(in_process, space):
    job_type, sql = {"integration": "DBT", "jobType": "SQL"}, {"query": f"SELECT 1 FROM{space}patients"}
    bridge = in_process().deliver()
    bridge.settle(run_event("stmt", jobType=job_type, sql=sql))
    carry_out(bridge, "erase", dataset="bigquery:shop.mart.patients")
    assert tables_holding(bridge, "patients") == {"operations"}


def test_a_refusal_that_quotes_it_goes_too(in_process, emulator):
    emulator.inject(Fault("INVALID_ARGUMENT", methods=["CreateLineageEvent"], message="bad name: patients"))
    bridge = in_process().deliver()
    assert bridge.settle(run_event("join", reads=["patients", "a"], writes=["b"])) == {"failed": 1}
    carry_out(bridge, "erase", dataset="patients")
    assert "runs" not in tables_holding(bridge, "patients")


def test_a_late_event_does_not_make_the_runs_other_links_stale(in_process, emulator):
    bridge = in_process().deliver()
    bridge.settle(run_event("join", reads=["patients", "a"], writes=["b"]))
    carry_out(bridge, "erase", dataset="patients")
    bridge.settle(run_event("join", "START", reads=[], writes=[]))
    carry_out(bridge, "retract", stale=True)
    assert drawn(emulator) == links("a>b")


def test_a_job_goes_with_its_process_and_its_namesake_stays(in_process, database, emulator):
    bridge = in_process().deliver()
    runs = [run_event(str(n), job="load", namespace="clinic", reads=["a"], writes=["b"]) for n in range(2)]
    bridge.settle(*runs, run_event("load", reads=["c"], writes=["d"]))
    carry_out(bridge, "erase", job="load", namespace="clinic")
    assert tables_holding(bridge, "clinic") == {"operations"}
    assert emulator.counts() == {"processes": 1, "runs": 1, "lineage_events": 1}
    assert drawn(emulator) == in_ledger(bridge) == links("c>d")

    carry_out(bridge, "erase", job="load")
    assert (bridge.counts(), emulator.processes()) == ({}, [])


def test_the_bridges_own_copies_go_while_google_is_down(in_process, emulator):
    bridge = in_process().deliver()
    bridge.settle(run_event("1", reads=["patients", "a"], writes=["b"]))
    emulator.inject(Fault("UNAVAILABLE"))
    bridge.send(run_event("2", reads=["patients"], writes=["x"]), OTHER)
    answer = bridge.post("erase", dataset="patients")
    wait_for(lambda: tables_holding(bridge, "patients") == {"operations"}, "the local erasure")
    assert bridge.get(f"operations/{answer['operation']['id']}")["state"] == "running"

    emulator.clear_faults()
    assert ended(bridge, answer)["state"] == "done"
    assert (bridge.drain(), drawn(emulator)) == ({"delivered": 1}, links("a>b", "c>d"))


@pytest.mark.parametrize("body", [{}, {"namespace": "x"}, {"job": "x", "dataset": "custom:x"}, {"job": None}])
def test_it_takes_one_dataset_or_one_job(in_process, body):
    assert in_process().client.post("/api/v1/erase", json=body).status_code == 400


def test_a_run_that_a_route_has_moved_since_the_preview_goes_in_its_new_place_too(in_process, database, emulator):
    bridge = in_process().deliver()
    bridge.settle(run_event("join", reads=["patients", "a"], writes=["b"]), OTHER)
    preview = bridge.post("erase", dataset="patients", dry_run=True)["preview"]
    bridge.configure(routes=[{"job": "join", "project": "shop", "location": "eu"}]).deliver()
    carry_out(bridge, "replay", job="join")
    ended(bridge, bridge.post("erase", dataset="patients", preview=preview))
    assert tables_holding(bridge, "patients") == {"operations"}
    assert set(drawn(emulator)) == set(links("a>b", "c>d"))


def test_a_test_job_takes_its_results_along(in_process, database):
    def checked(name):
        event = run_event(name, reads=["d"], writes=[], jobType={"integration": "DBT", "jobType": "TEST"})
        event["inputs"][0]["facets"] = {"dataQualityAssertions": {"assertions": [{"assertion": name, "success": True}]}}
        return event

    bridge = in_process().deliver()
    bridge.settle(OTHER, checked("diagnosis_known"), checked("id_unique"))
    carry_out(bridge, "erase", job="diagnosis_known")
    assert tables_holding(bridge, "diagnosis_known") == {"operations"}
    assert "ledger_facts" in tables_holding(bridge, "id_unique")
