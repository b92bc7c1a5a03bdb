"""What an erasure deletes from the bridge and from Dataplex, and what it leaves of other datasets and jobs."""

import time
from datetime import UTC, datetime

import pytest

from bridge.emulator import Fault
from bridge.operations.erase.steps import JOBS_PER_STEP
from bridge.operations.erase.targets import ROWS_PER_STEP
from bridge.store import operations
from bridge.store.counts import losses
from bridge.store.counts.losses import Loss
from bridge.store.schema import metadata
from tests.support.erasure import DESCRIBED, OTHER, failing, step_until, tables_holding
from tests.support.events import drawn, run_event
from tests.support.operations import carry_out, ended, in_ledger, links, with_columns
from tests.support.stored import store
from tests.support.waiting import wait_for


def at_google(emulator):
    return str([*emulator.processes(), *emulator.runs(), *emulator.lineage_events()]).lower()


def test_a_dataset_is_gone_from_every_place_but_the_record_of_the_erasure(in_process, database, emulator):
    reader = with_columns(run_event("join", reads=["patients", "a"], writes=["b"], sql={"query": "FROM patients, a"}))
    failed = run_event("broken", "FAIL", reads=["patients"], writes=["x"])
    failed["run"]["facets"] = {"errorMessage": {"message": "cannot read patients"}}
    statement = run_event("stmt", reads=[], writes=[], sql={"query": "SELECT 1\nFROM\nPatients"})
    statement["job"]["facets"]["jobType"] = {"integration": "DBT", "jobType": "SQL"}
    bridge = in_process().deliver()
    bridge.settle(run_event("join", "START", reads=[], writes=[]), reader, failed, statement, DESCRIBED, OTHER)
    assert {"events", "runs", "processes", "ledger_datasets", "ledger_jobs"} <= tables_holding(bridge, "patients")

    preview = bridge.post("erase", dataset="patients", dry_run=True)
    assert [preview[name] for name in ("events", "runs", "links", "ledger_links")] == [5, 2, 2, 2]
    assert carry_out(bridge, "erase", dataset="patients")["completed"] == preview["matched"]

    assert tables_holding(bridge, "patients") == {"operations"}
    assert "patients" not in at_google(emulator)
    assert drawn(emulator) == in_ledger(bridge) == links("a>b", "c>d")
    assert bridge.counts() == {"delivered": 1}


def test_a_dataset_that_only_a_failed_run_named_is_gone_from_its_job(in_process):
    bridge = in_process().deliver()
    bridge.settle(run_event("load", "FAIL", reads=["patients", "wards"]))
    carry_out(bridge, "erase", dataset="bigquery:shop.mart.patients")
    assert [read["name"] for read in bridge.get("graph/job", name="load")["reads"]] == ["bigquery:shop.mart.wards"]
    assert tables_holding(bridge, "patients") == {"operations"}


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
    emulator.inject(
        Fault("INVALID_ARGUMENT", methods=["CreateLineageEvent"], containing="patients", message="bad name: patients")
    )
    bridge = in_process().deliver()
    assert bridge.settle(run_event("join", reads=["patients", "a"], writes=["b"])) == {"failed": 1}
    wait_for(lambda: bridge.destination()["last_error"], "the status to show the refusal")
    operation = carry_out(bridge, "erase", dataset="patients")
    assert tables_holding(bridge, "patients") == {"operations", "destinations"}
    assert "The last error of shop/us" in str(operation["result"])
    assert drawn(emulator) == links("a>b")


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


def test_the_other_links_of_its_run_follow_a_later_rule(in_process, emulator):
    bridge = in_process().deliver()
    bridge.settle(with_columns(run_event("join", reads=["a", "patients"], writes=["b"])))
    carry_out(bridge, "erase", dataset="patients")
    assert drawn(emulator) == links("a>b", "a#id>b#id")
    bridge.configure(rules={"rewrites": [{"namespace": "bigquery", "name": "shop.mart.a", "to_name": "shop.mart.z"}]})
    carry_out(bridge.deliver(), "mend")
    assert drawn(emulator) == links("z>b", "z#id>b#id")
    assert (in_ledger(bridge), tables_holding(bridge, "patients")) == (links("z>b"), {"operations"})


def test_what_a_moved_run_left_behind_loses_its_words_too(in_process, database, emulator):
    bridge = in_process().deliver()
    broken = run_event("load", "FAIL", reads=["patients"], sql={"query": "SELECT zqsalary FROM patients"})
    bridge.settle(failing(broken, "cannot read patients"), OTHER)
    bridge.configure(routes=[{"job": "load", "project": "shop", "location": "eu"}]).deliver()
    carry_out(bridge, "replay", job="load")
    assert at_google(emulator).count("zqsalary") == 2
    carry_out(bridge, "erase", dataset="bigquery:shop.mart.patients")
    assert tables_holding(bridge, "patients") == {"operations"}
    assert "patients" not in at_google(emulator)
    assert drawn(emulator) == links("c>d")


def test_a_table_that_many_jobs_read_leaves_the_ledger_a_few_jobs_at_a_time(in_process, database):
    bridge, jobs = in_process().deliver(), JOBS_PER_STEP + 10
    bridge.settle(*(with_columns(run_event(str(number), reads=["hub", "a"])) for number in range(jobs)))
    bridge.stop_delivery()
    answer = bridge.post("erase", dataset="hub")
    step_until(bridge, answer, lambda: len(in_ledger(bridge)) < 2 * jobs)
    assert len(in_ledger(bridge)) == jobs + 10
    assert ended(bridge.deliver(), answer)["completed"] == answer["matched"]
    assert in_ledger(bridge) == links(*(f"a>{number}_out" for number in range(jobs)))
    assert tables_holding(bridge, "hub") == {"operations"}


def test_it_is_not_done_while_its_catalog_entry_is_there(in_process, emulator):
    bridge, event = in_process(catalog_entries=True).deliver(), run_event("load")
    event["inputs"] = [{"namespace": "postgres://db:5432", "name": "clinic.public.patients"}]
    bridge.settle(event)
    wait_for(emulator.entries, "the entry")
    emulator.inject(Fault("PERMISSION_DENIED", methods=["DeleteEntry"]))
    answer = bridge.post("erase", dataset="patients")
    wait_for(lambda: "the catalog" in str(bridge.get(f"operations/{answer['operation']['id']}")["error"]), "the error")
    emulator.clear_faults()
    bridge.post("destinations/shop/us/resume")
    assert (ended(bridge, answer)["error"], emulator.entries()) == (None, [])


def test_a_run_with_very_many_events_loses_them_in_several_steps(in_process):
    bridge = in_process()
    beats = [run_event("stream", "RUNNING", time=f"2026-03-01T08:00:00.{n:06}Z") for n in range(ROWS_PER_STEP + 1)]
    store(bridge.database, *beats, run_event("stream", "FAIL"))
    answer = bridge.post("erase", job="stream")
    step_until(bridge, answer, lambda: bridge.counts()["pending"] < ROWS_PER_STEP)
    assert sorted(event["event_type"] for event in bridge.events()) == ["FAIL", "RUNNING"]
    assert ended(bridge.deliver(), answer)["completed"] == answer["matched"]
    assert tables_holding(bridge, "stream") == {"operations"}


@pytest.mark.parametrize("position", [["runs", ""], ["ledger", ""], []])
def test_an_erasure_goes_on_from_where_the_previous_release_left_it(in_process, position):
    bridge = in_process()
    bridge.send(OTHER)
    answer = bridge.post("erase", job="other")
    with bridge.database.write() as connection:
        operations.advance(connection, answer["operation"]["id"], position, 0)
    step_until(bridge, answer, lambda: bridge.get(f"operations/{answer['operation']['id']}")["state"] == "done")
    assert bridge.get(f"operations/{answer['operation']['id']}")["state"] == "done"
    assert bridge.counts() == ({} if "runs" in position else {"pending": 1})


def copy(run):
    return with_columns(run_event(run, job="copy", reads=["a"], writes=["b"]))


@pytest.mark.parametrize("subject", [{"job": "copy"}, {"dataset": "a"}])
def test_a_run_after_the_preview_keeps_the_column_links_that_it_had_left_to_an_erased_one(
    in_process, database, emulator, subject
):
    bridge = in_process().deliver()
    bridge.settle(copy("1"))
    preview = bridge.post("erase", dry_run=True, **subject)["preview"]
    bridge.settle(copy("2"))
    carry_out(bridge, "erase", preview=preview, **subject)
    assert (drawn(emulator), in_ledger(bridge)) == (links("a>b", "a#id>b#id"), links("a>b"))


def test_a_run_that_is_sent_again_while_its_deletion_waits_keeps_its_links(in_process, emulator):
    bridge = in_process().deliver()
    bridge.settle(copy("1"))
    emulator.inject(Fault("PERMISSION_DENIED", methods=["DeleteLineageEvent", "DeleteRun", "DeleteProcess"]))
    erasure = bridge.post("erase", job="copy")
    wait_for(lambda: (bridge.get("operations/1")["result"] or {}).get("stays"), "the bridge's own copies to go")
    bridge.settle(copy("1"))
    emulator.clear_faults()
    assert ended(bridge, erasure)["state"] == "done"
    assert (drawn(emulator), in_ledger(bridge)) == (links("a>b", "a#id>b#id"), links("a>b"))


def test_a_job_that_is_known_only_from_a_loss_is_found(in_process, database):
    bridge = in_process().deliver()
    now = time.time()
    lost = [Loss("unauthorized", "tests", job, "COMPLETE", "host", None, "", 1, now, now) for job in ("secret", "x")]
    losses.add(database, lost, now)
    assert bridge.post("erase", job="secret", namespace="elsewhere", dry_run=True)["matched"] == 0
    assert carry_out(bridge, "erase", job="secret")["matched"] == 1
    assert tables_holding(bridge, "secret") == {"operations"}
    with database.read() as connection:
        assert [loss.job_name for loss in losses.read(connection, now)] == ["x"]


def test_the_command_erases_a_dataset_that_has_no_event_run_or_link_left(bridge, cli):
    owned = {**DESCRIBED["dataset"], "facets": {"ownership": {"owners": [{"name": "oncology"}]}}}
    bridge.deliver().settle({**DESCRIBED, "dataset": owned}, run_event("load", "FAIL", reads=["patients"]))
    with bridge.database.write() as connection:
        for table in ("events", "runs"):
            connection.execute(metadata.tables[table].delete())
    assert all(tables_holding(bridge, word) for word in ("patients", "oncology"))
    assert "check its spelling" in cli("erase", "--dataset", "bigquery:shop.mart.patients", "--yes").output
    assert (tables_holding(bridge, "patients"), tables_holding(bridge, "oncology")) == ({"operations"}, set())


@pytest.mark.parametrize(
    ("reads", "writes", "query", "has_later_event"),
    [
        (["a", "patients"], ["b"], "insert into mart.b select a.id from mart.a join mart.patients p on a.flag", False),
        (["a", "patients"], ["b"], "insert into mart.b select a.id from mart.a join mart.patients p on a.flag", True),
        (
            ["c"],
            ["b", "patients"],
            "insert into mart.b select id from mart.c; insert into mart.patients select id from mart.a where flag",
            False,
        ),
        (["a"], ["patients"], "insert into mart.patients select id from mart.a where flag", True),
    ],
)
def test_a_column_that_the_erased_sql_used_is_not_called_safe(bridge, reads, writes, query, has_later_event):
    def event(run, query, **datasets):
        sql = {"query": query.replace("mart.", "shop.mart.")}
        return run_event(run, sql=sql, time=datetime.now(UTC).isoformat(), **datasets)

    bridge.deliver().settle(
        event("fill", "insert into mart.a (id, flag) select id, flag from mart.raw", reads=["raw"], writes=["a"]),
        event("load", query, reads=reads, writes=writes),
    )
    assert bridge.get("graph/impact", name="a#flag")["verdict"] == "breaks"
    carry_out(bridge, "erase", dataset="patients")
    if has_later_event:
        bridge.settle(event("load", "insert into mart.b select id from mart.a", reads=["a"], writes=["b"]))
    answer = bridge.get("graph/impact", name="a#flag")
    assert (answer["verdict"], [job["reason"] for job in answer["untraced_jobs"]]) == ("may_break", ["erased"])


@pytest.mark.parametrize("first_event", ["START", "COMPLETE"])
def test_the_other_inputs_of_an_emptied_run_are_not_called_safe_after_its_next_event(in_process, first_event):
    def report(run, kind, day, reads):
        return run_event(run, kind, job="report", reads=reads, writes=[], time=f"2026-03-0{day}T08:00:00Z")

    def verdict():
        return bridge.get("graph/impact", name="bigquery:shop.mart.rates#id")["verdict"]

    bridge = in_process().deliver()
    bridge.settle(with_columns(run_event("load", writes=["rates"])), report("earlier", "COMPLETE", 1, ["rates"]))
    bridge.settle(report("emptied", first_event, 2, ["people", "rates"]))
    carry_out(bridge, "erase", dataset="bigquery:shop.mart.people")
    assert verdict() == "may_break"
    bridge.settle(report("emptied", "COMPLETE", 3, ["other"]))
    assert verdict() == "may_break"

    carry_out(bridge, "erase", dataset="bigquery:shop.mart.rates")
    bridge.settle(report("emptied", "COMPLETE", 4, ["other"]))
    with bridge.database.read() as connection:
        names = connection.exec_driver_sql("SELECT fqn FROM ledger_datasets").scalars().all()
    assert not [name for name in names if name.endswith(("people", "rates"))]
