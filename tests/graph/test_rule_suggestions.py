"""Suggested rules join what is one dataset, and are not offered for what only looks so."""

import pytest

from tests.support.ledger import record, settled_run
from tests.translate.runs import event, translated

PG, HIVE = "postgres://", "hive://hms taxi.fares"


def fqn(dataset, **rules):
    return translated(event([dataset]), **rules).inputs[0]


def suggested(bridge, written, read, **query):
    record(
        bridge.database, settled_run("w", writes=list(map(fqn, written))), settled_run("r", reads=list(map(fqn, read)))
    )
    return bridge.get("rules/suggestions", **query)


ONE_DATASET = {
    "a short host": ("same_server", f"{PG}db.example.com s.p.t", [f"{PG}db s.p.t"]),
    "an address": ("same_server", f"{PG}db.example.com s.p.t", [f"{PG}10.0.0.3 s.p.t"]),
    "a Cloud SQL instance": ("same_server", f"{PG}h?cloudSqlInstance=a:us-east1:i s.p.t", [f"{PG}10.0.0.3 s.p.t"]),
    "a proxy on loopback": ("same_server", f"{PG}db s.p.t", [f"{PG}127.0.0.1 s.p.t"]),
    "letter case": ("letter_case", "sqlserver://db s.dbo.Orders", ["sqlserver://db s.dbo.orders"]),
    "no project": ("short_name", "bigquery acme.mart.t", ["bigquery mart.t"]),
    "no database": ("short_name", f"{PG}db shop.public.t", [f"{PG}db public.t"]),
    "a table's path": ("table_path", HIVE, ["gs://lake wh/taxi.db/fares"]),
    "through Trino": ("query_engine", HIVE, ["trino://q hive.taxi.fares"]),
    "through Spark SQL": ("query_engine", HIVE, ["spark://q:10000 taxi.fares"]),
    "files": ("file_in_folder", "gs://lake out", ["gs://lake out/eu.csv", "gs://lake out/us.csv"]),
    "files by month": ("series", "gs://l in/t_2026-10.csv", ["gs://l in/t_2026-11.csv", "gs://l in/t_2026-12.csv"]),
    "dated tables": ("series", f"{PG}db s.p.t_2026_01", [f"{PG}db s.p.t_2026_02", f"{PG}db s.p.t_2026_03"]),
}


@pytest.mark.parametrize(("kind", "written", "read"), ONE_DATASET.values(), ids=ONE_DATASET)
def test_the_rule_joins_them_and_nothing_else(light, kind, written, read):
    others = ["gs://l in/t_customer.csv", f"{PG}127.0.0.1 crm.p.leads"]
    answer = suggested(light, [written], [*read, *others])
    assert [suggestion["kind"] for suggestion in answer["suggestions"]] == [kind]
    rules = answer["suggestions"][0]["rules"]
    assert {fqn(name, **rules) for name in (written, *read)} == {answer["suggestions"][0]["datasets"][0]["to_fqn"]}
    assert [fqn(name, **rules) for name in others] == list(map(fqn, others))
    assert light.configure(rules=rules).get("rules/suggestions")["suggestions"] == []


SEVERAL_DATASETS = {
    "each server has its own written": ([f"{PG}eu s.p.t", f"{PG}us s.p.t"], []),
    "another stage": ([f"{PG}db-prod s.p.t"], [f"{PG}db-staging s.p.t"]),
    "two projects": (["bigquery a.mart.t", "bigquery b.mart.t"], ["bigquery mart.t"]),
    "letter case counts in a bucket": (["gs://l Orders"], ["gs://l orders"]),
    "sibling files": (["gs://l in/eu.csv"], ["gs://l in/us.csv"]),
    "years": ([], [f"gs://l census_{year}" for year in (2000, 2010, 2020)]),
}


@pytest.mark.parametrize(("written", "read"), SEVERAL_DATASETS.values(), ids=SEVERAL_DATASETS)
def test_look_alikes_get_no_suggestion(light, written, read):
    assert suggested(light, written, read)["suggestions"] == []


def test_a_job_that_copies_one_to_the_other_shows_that_they_are_two(bridge):
    primary, copy = fqn(f"{PG}db s.p.t"), fqn(f"{PG}10.0.0.3 s.p.t")
    assert suggested(bridge, [f"{PG}db s.p.t"], [f"{PG}10.0.0.3 s.p.t"])["suggestions"]
    record(bridge.database, settled_run("copy", f"{copy}>{primary}"))
    assert bridge.get("rules/suggestions")["suggestions"] == []


def test_a_cut_list_says_so(light):
    answer = suggested(light, ["bigquery p.d.a", "bigquery p.d.b"], ["bigquery d.a", "bigquery d.b"], limit=1)
    assert (len(answer["suggestions"]), answer["datasets_read"], answer["truncated"]) == (1, 4, True)
