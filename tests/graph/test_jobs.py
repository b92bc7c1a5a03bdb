"""The list of jobs, one job, and what failed and overdue jobs hold up."""

from dataclasses import replace

import pytest
from sqlalchemy import delete, func, select

from bridge.delivery.upkeep import Upkeep
from bridge.graph.jobs import count_jobs, troubled_jobs
from bridge.store.leases import Leases
from bridge.store.ledger import job_summaries, removal, schema
from bridge.translate.lineage import ContextKind, DatasetFact
from tests.support.ledger import EPOCH, EU, HOUR, NOW, US, at, fqn, link, record, settled_run

DAY = 24 * HOUR


def listed(bridge, **query):
    return [job["name"] for job in bridge.get("graph/jobs", **query)["jobs"]]


def short(items):
    return [item["name"].rpartition(".")[2] for item in items]


def saying(run, *facts):
    context = tuple(DatasetFact(fqn(name), kind, "", at(0), value) for name, kind, value in facts)
    return run._replace(lineage=replace(run.lineage, context=context))


def stored_rows(database):
    with database.read() as connection:
        return [connection.scalar(select(func.count()).select_from(table)) for table in job_summaries.TABLES]


@pytest.mark.parametrize("arrival", ["together", "in order", "in reverse"])
def test_a_job_is_failed_until_a_later_run_completes(bridge, arrival):
    histories = {
        "failed": ["COMPLETED", "FAILED"],
        "mended": ["FAILED", "COMPLETED"],
        "retrying": ["FAILED", "STARTED"],
        "skipped": ["FAILED", "ABORTED"],
        "cancelled": ["COMPLETED", "ABORTED"],
    }
    runs = [
        settled_run(job, f"a>{job}", hour=hour, state=state, error="Timeout" if state == "FAILED" else None)
        for job, states in histories.items()
        for hour, state in enumerate(states)
    ]
    for some in {"together": [runs], "in order": zip(runs), "in reverse": zip(runs[::-1])}[arrival]:
        record(bridge.database, *some)
    failed = bridge.get("graph/jobs", state="FAILED")["jobs"]
    assert {job["name"]: job["failure"]["error"] for job in failed} == dict.fromkeys(
        ["failed", "retrying", "skipped"], "Timeout"
    )
    assert listed(bridge, state="failed", since=at(0.5)) == ["failed"]
    assert listed(bridge, state="completed") == ["mended"]
    assert listed(bridge, state="started") == ["retrying"]
    assert sorted(listed(bridge, state="aborted")) == ["cancelled", "skipped"]


def test_jobs_are_found_by_words_and_by_a_whole_owner_in_any_letter_case(bridge):
    record(
        bridge.database,
        settled_run("Daily.load_Orders", hour=3, owners="ana, Finance"),
        settled_run("daily.loadXorders", hour=2, owners="finance-eu"),
        settled_run("Übersicht 100%", hour=1),
    )
    assert listed(bridge, search="ORDERS daily") == ["Daily.load_Orders", "daily.loadXorders"]
    assert listed(bridge, search="load_orders") == listed(bridge, owner="finance") == ["Daily.load_Orders"]
    assert listed(bridge, search="%") == listed(bridge, search="etl übers") == ["Übersicht 100%"]


def test_paging_gives_each_job_once_with_the_last_to_run_first(bridge):
    record(bridge.database, *(settled_run(f"job{number}", hour=number // 3 / 7) for number in range(9)))
    page = bridge.get("graph/jobs", limit=2)
    names = short(page["jobs"])
    while page["next_cursor"]:
        page = bridge.get("graph/jobs", limit=2, cursor=page["next_cursor"])
        names += short(page["jobs"])
    assert sorted(names) == [f"job{number}" for number in range(9)]
    assert [int(name[3]) // 3 for name in names] == [2, 2, 2, 1, 1, 1, 0, 0, 0]


@pytest.mark.parametrize(
    "query", [{"state": "broken"}, {"cursor": "x"}, {"cursor": "1.0_" + "9" * 19}, {"search": "a " * 21}, {"job": "a"}]
)
def test_a_bad_question_is_refused_with_its_field(light, query):
    answer = light.client.get("/api/v1/graph/jobs", query_string=query)
    assert (answer.status_code, answer.json["field"]) == (400, *query)


def test_a_job_that_stops_is_overdue_and_later_dormant(bridge):
    for day in range(6):
        record(
            bridge.database, settled_run("load", "a>b", hour=24 * day), settled_run("mail", reads="b", hour=24 * day)
        )
    # The tasks of one parent run are no rhythm.
    record(bridge.database, *(settled_run("mapped", "a>c", hour=120 + n / 60, parent="p") for n in range(9)))
    for days, overdue, dormant in ((6, [], []), (7, ["load", "mail"], []), (27, ["mail"], ["load"])):
        bridge.clock = lambda days=days: EPOCH + days * DAY
        assert sorted(listed(bridge, overdue=True)) == overdue
        assert listed(bridge, dormant=True) == dormant
        assert (sorted(listed(bridge, state="overdue")), listed(bridge, state="dormant")) == (overdue, dormant)
        assert sorted(job["name"] for job in bridge.get("graph/jobs")["jobs"] if job["overdue"]) == overdue
        counts = count_jobs(bridge.database, bridge.clock())
        assert (counts.all, counts.overdue, counts.dormant) == (3, len(overdue), len(dormant))


def test_a_failed_job_holds_up_tables_jobs_dashboards_and_their_owners(bridge):
    build = saying(
        settled_run("build", "raw>mart", owners="ana"),
        ("mart", ContextKind.OWNERS, '[{"name": "finance"}]'),
        ("mart", ContextKind.EXPOSURES, '[{"name": "Revenue", "type": "dashboard", "url": null}]'),
    )
    others = settled_run("mail", reads=["mart"]), settled_run("apart", "feed>other", owners="bo")
    record(bridge.database, settled_run("load", "feed>raw", sql="SELECT 1"), build, *others)
    record(bridge.database, settled_run("load", "feed>raw", hour=1, state="FAILED"))
    job = bridge.get("graph/job", name="load")
    assert [run["state"] for run in job["runs"]] == ["FAILED", "COMPLETED"]
    assert (short(job["reads"]), short(job["writes"]), job["sql"]) == (["feed"], ["raw"], "SELECT 1")
    waiting = job["downstream"]
    assert [short(waiting[kind]) for kind in ("datasets", "jobs", "dashboards")] == [
        ["raw", "mart"],
        ["build", "mail"],
        ["Revenue"],
    ]
    assert (waiting["owners"], waiting["truncated"]) == (["ana", "finance"], False)
    (troubled,) = troubled_jobs(bridge.database, EPOCH + 2 * HOUR)
    assert (troubled.name, troubled.downstream.model_dump()) == ("load", waiting)
    assert troubled_jobs(bridge.database, EPOCH + 3 * HOUR, since=EPOCH + 2 * HOUR) == []


def test_a_failed_run_shows_its_datasets_and_draws_no_link(bridge):
    record(bridge.database, settled_run("build", "raw>mart"), settled_run("new", "mart>fresh", state="FAILED"))
    job = bridge.get("graph/job", name="new")
    assert job["reads"] == [{"name": fqn("mart"), "attempted": True, "known": True}]
    assert job["writes"] == [{"name": fqn("fresh"), "attempted": True, "known": False}]
    assert bridge.get("graph/impact", name="mart")["datasets"] == []
    record(bridge.database, settled_run("new", "raw>fresh", hour=1))
    assert bridge.get("graph/job", name="new")["reads"] == [{"name": fqn("raw"), "attempted": False, "known": True}]


def test_a_job_has_its_parent_and_its_children_and_holds_up_what_they_write(bridge):
    tasks = [settled_run(f"dag:1.{name}", f"a>{name}", parent_job="etl:dag:1") for name in ("x", "y")]
    record(bridge.database, settled_run("dag:1"), *tasks, settled_run("orphan", parent_job="other:dag"))
    dag = bridge.get("graph/job", name="dag:1")
    assert sorted(short(dag["children"])) == short(dag["downstream"]["datasets"]) == ["x", "y"]
    assert bridge.get("graph/job", name="dag:1.x")["parent"]["job"]["name"] == "dag:1"
    assert bridge.get("graph/job", name="orphan")["parent"] == {"label": "other:dag", "job": None}


def test_a_failed_dag_holds_up_only_what_its_failed_tasks_write(bridge):
    record(
        bridge.database,
        settled_run("dag", hour=2, state="FAILED"),
        settled_run("bad", "a>bad", state="FAILED", parent_job="etl:dag"),
        settled_run("good", "a>good", hour=1, parent_job="etl:dag"),
    )
    dag = bridge.get("graph/job", name="dag")
    assert (short(dag["children"]), short(dag["downstream"]["datasets"])) == (["bad", "good"], ["bad"])
    assert troubled_jobs(bridge.database, EPOCH)[0].downstream.model_dump() == dag["downstream"]


def test_a_job_that_completes_in_another_destination_leaves_no_false_alarm_behind(bridge):
    record(bridge.database, *(settled_run(job, "a>b", hour=hour) for job in ("moved", "stopped") for hour in range(6)))
    record(bridge.database, settled_run("unrouted", state="FAILED"), settled_run("regional", "a>eu", state="FAILED"))
    later = [settled_run(job, "c>d", hour=6) for job in ("moved", "unrouted", "regional", "stopped")]
    record(bridge.database, *later[:3], later[3]._replace(job_namespace="dev"), destination=US)
    job_summaries.sweep(bridge.database)
    bridge.clock = lambda: EPOCH + DAY
    assert (listed(bridge, state="failed"), listed(bridge, overdue=True)) == (["regional"], ["stopped"])


def test_a_name_that_is_unknown_or_in_two_namespaces_is_answered_with_the_choices(bridge):
    record(bridge.database, settled_run("daily.load"), settled_run("daily.load")._replace(job_namespace="dev"))
    record(bridge.database, settled_run("daily.load", hour=1), destination=US)
    for name, status, words in (
        ("daily.load", 400, "dev, etl"),
        ("LOAD", 404, "daily.load in dev or daily.load in etl"),
    ):
        answer = bridge.client.get("/api/v1/graph/job", query_string={"name": name})
        assert (answer.status_code, words in answer.json["error"]) == (status, True)
    job = bridge.get("graph/job", name="daily.load", namespace="etl")
    assert (job["destination"], job["other_destinations"]) == (US, [EU])
    assert bridge.get("graph/job", name="daily.load", namespace="etl", destination=EU)["destination"] == EU
    assert bridge.get("graph/job", name="dev:daily.load")["namespace"] == "dev"


def test_a_viewer_gets_no_sql(light):
    record(light.database, settled_run("load", "a>b", sql="SELECT secret FROM a"))
    light.configure(admin_token="root", viewer_token="look")
    for token, sql in (("look", None), ("root", "SELECT secret FROM a")):
        answer = light.client.get("/api/v1/graph/job?name=load", headers={"Authorization": f"Bearer {token}"})
        assert answer.json["sql"] == sql


def test_erasing_and_retracting_reach_what_a_failed_run_named(bridge):
    database = bridge.database
    record(database, settled_run("load", "a>b"))
    record(database, settled_run("load", "a>b", "secret>b", "kept>c", hour=1, state="FAILED"))
    with database.write() as connection:
        removal.erase_dataset(database, connection, fqn("secret"))
        removal.withdraw(database, connection, removal.LedgerJob(EU, "etl", "load"), [link("a>b")])
    job = bridge.get("graph/job", name="load")
    assert (short(job["reads"]), short(job["writes"])) == (["kept"], ["c"])
    with database.write() as connection:
        removal.erase_job(database, connection, removal.LedgerJob(EU, "etl", "load"))
    assert stored_rows(database) == [0, 0, 0]


def test_upkeep_catches_up_with_the_runs_that_an_older_replica_adds_to_known_jobs(bridge):
    database = bridge.database
    record(database, *(settled_run(job, "a>b", hour=24 * day) for job in ("daily", "breaks") for day in range(6)))
    record(database, settled_run("recovers", "a>c", state="FAILED"))
    with database.read() as connection:
        before = {table: connection.execute(select(table)).mappings().all() for table in job_summaries.TABLES}
    record(database, settled_run("daily", "a>b", hour=24 * 6), settled_run("recovers", "a>c", hour=1))
    record(database, settled_run("breaks", "a>b", hour=24 * 6, state="FAILED"))
    with database.write() as connection:
        for table, rows in before.items():
            connection.execute(delete(table))
            connection.execute(table.insert(), list(map(dict, rows)))
    bridge.clock = lambda: EPOCH + 7 * DAY
    assert (listed(bridge, state="failed"), len(listed(bridge, overdue=True))) == (["recovers"], 2)

    Upkeep(bridge.settings, database, Leases(database, "test")).single_pass(NOW)
    assert (listed(bridge, state="failed"), listed(bridge, overdue=True)) == (["breaks"], [])


def test_upkeep_follows_what_a_release_without_summaries_recorded_and_erased(bridge):
    database = bridge.database
    record(database, *(settled_run("daily", "a>b", hour=24 * day) for day in range(6)))
    record(database, settled_run("broken", "a>c", state="FAILED"))
    with database.write() as connection:
        for table in job_summaries.TABLES:
            connection.execute(delete(table))
    record(database, settled_run("erased", "a>d", state="FAILED"))
    with database.write() as connection:
        connection.execute(delete(schema.jobs).where(schema.jobs.c.name == "erased"))
    Upkeep(bridge.settings, database, Leases(database, "test")).single_pass(NOW)
    bridge.clock = lambda: EPOCH + 8 * DAY
    assert (listed(bridge, state="failed"), listed(bridge, overdue=True)) == (["broken"], ["daily"])
    assert stored_rows(database) == [2, 2, 0]
