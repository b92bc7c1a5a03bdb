"""What a person sees at a process, a run and a dataset."""

import pytest

from bridge.translate.descriptions import MAX_COLUMNS
from bridge.translate.details import MAX_SQL, display_name
from bridge.translate.lineage import Column, DatasetDescription
from tests.translate.runs import columns, dataset, derived, event, linked, schema, translated

ERROR = {"errorMessage": {"message": "no such table"}}


def test_the_process_holds_what_is_the_jobs_and_the_run_what_is_its_own():
    lineage = translated(
        event(
            run_facets={
                "parent": {"job": {"namespace": "airflow", "name": "daily"}, "run": {"runId": "p1"}},
                "processing_engine": {"name": "Airflow", "version": "3.0.0"},
                "externalQuery": {"externalQueryId": "job_7", "source": "bigquery"},
                "airflow": {"taskInstance": {"log_url": "https://airflow.example.com/log"}},
            },
            sql={"query": "select a from t"},
            ownership={"owners": [{"name": "team:b"}, {"name": "team:a"}]},
        )
    )
    assert lineage.process.attributes == {
        "job_namespace": "etl",
        "job_name": "load",
        "sql": "select a from t",
        "engine": "Airflow",
        "engine_version": "3.0.0",
        "owners": "team:a, team:b",
        "parent_job": "airflow:daily",
    }
    assert lineage.run.attributes == {
        "run_id": "r1",
        "parent_run_id": "p1",
        "bigquery_job_id": "job_7",
        "log_url": "https://airflow.example.com/log",
    }


@pytest.mark.parametrize(
    ("spark", "url"),
    [
        ({"uiWebUrl": "http://driver:4040", "historyUrl": "http://history/app"}, "http://history/app"),
        ({"uiWebUrl": "javascript:alert(1)"}, None),
    ],
)
def test_the_link_back_is_a_web_address_that_lasts(spark, url):
    assert translated(event(run_facets={"spark_applicationDetails": spark})).run.attributes.get("log_url") == url


def test_an_error_is_shown_only_while_the_run_counts_as_failed():
    failure = event(kind="FAIL", minute=1, run_facets=ERROR)
    assert translated(failure).run.attributes["error"] == "no such table"
    assert "error" not in translated(failure, event(kind="START", minute=2), event()).run.attributes


def test_long_sql_is_cut():
    sql = translated(event(sql={"query": f"select {'a' * MAX_SQL} from t"})).process.attributes["sql"]
    assert (len(sql), sql[-6:]) == (MAX_SQL, " [cut]")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("daily.load_orders", "daily.load_orders"),
        ("jobs/load (eu)", "jobs_load _eu_"),
        ("Zu\u0308rich 売上", "Zürich 売上"),
        ("a" * 200 + "z" * 200, "a" * 98 + "..." + "z" * 99),
        ("///", "unnamed-732c4e97"),
    ],
    ids=range(5),
)
def test_a_display_name_is_readable_in_the_characters_that_google_allows(name, shown):
    assert display_name(name) == shown


@pytest.mark.parametrize(
    ("text", "system", "shown"),
    [
        ("postgres://h shop.public.orders", "PostgreSQL", "shop.public.orders"),
        ("gs://b /raw/orders/day=1", "Cloud Storage", "b/raw/orders"),
        ("file /data/a.csv", "File system", "/data/a.csv"),
        ("kafka://k orders.v1", "Kafka", "orders.v1"),
        ("duckdb:///shop.duckdb main.t", "duckdb", "main.t"),
        ("custom " + "a" * 600, "Custom", "..." + "a" * 497),
    ],
    ids=range(6),
)
def test_a_dataset_has_a_system_and_a_readable_name(text, system, shown):
    lineage = translated(event([text]))
    assert lineage.descriptions == (DatasetDescription(lineage.inputs[0], system, shown),)


def test_a_description_is_the_latest_that_any_spelling_gave():
    old = dataset("hive://m d.s", schema=schema("old"), documentation={"description": "Stock."})
    new = linked("gs://b s", "hive://m d.s")
    new["facets"]["schema"] = {"fields": [{"name": "z", "type": "int", "description": "Count."}, {"name": "a"}]}
    (described,) = translated(event([], [old], minute=1), event([], [new], minute=2)).descriptions
    assert described[1:] == ("Hive", "d.s", "Stock.", (Column("z", "int", "Count."), Column("a")))


def test_every_end_of_a_link_is_described_and_nothing_hidden():
    document = event(["secret", "bigquery QUERY"], [derived("x", {"c": ["seed#c"]})])
    lineage = translated(document, drop_datasets=[{"name": "*.secret"}])
    assert [described.display_name for described in lineage.descriptions] == ["acme.d.seed", "acme.d.x"]


def test_a_schema_that_is_cut_short_costs_no_column_link():
    wide = schema(*(f"c{number}" for number in range(MAX_COLUMNS)), "last")
    lineage = translated(event("a", [derived(name, {"last": ["a#c"]}, schema=wide) for name in "xy"]))
    assert len(lineage.descriptions[1].columns) == MAX_COLUMNS
    assert columns(lineage) == {"a#c > x#last", "a#c > y#last"}
