"""What the user's rules do to names, jobs and destinations."""

import pytest

from bridge.translate.filters import run_skip_reason, skip_reason, without_dropped_datasets
from bridge.translate.lineage import Destination
from bridge.translate.patterns import glob_matches, substitute
from bridge.translate.routes import Route, choose_destination, may_send
from bridge.translate.rules import Rules
from tests.translate.runs import accepted, columns, derived, event, linked, tables, translated

SHOP = "acme:europe-west1:shop"
DBT = {"producer": "https://github.com/OpenLineage/OpenLineage/tree/1.0.0/integration/dbt"}

NAMES = [
    ("aliases", {"host": "10.0.0.5", "to": "db"}, "postgres://10.0.0.5:6432 a.b.c", "postgresql:`db:6432`.a.b.c"),
    ("aliases", {"host": "pool:6432", "to": "db"}, "postgres://pool:6432 a.b.c", "postgresql:`db:5432`.a.b.c"),
    ("aliases", {"host": "pool:6432", "to": "db"}, "postgres://pool a.b.c", "postgresql:`pool:5432`.a.b.c"),
    ("aliases", {"host": "B-*", "to": "main"}, "kafka://a:9092,b-2:9092 t", "kafka:`main:9092`.t"),
    ("aliases", {"host": "h:3306", "cloud_sql": SHOP}, "mysql://h a.b", "cloudsql_mysql:acme.europe-west1.shop.a.b"),
    ("aliases", {"host": "h", "cloud_sql": SHOP}, "trino://h a.b.c", "trino:`h:8080`.a.b.c"),
    (
        "aliases",
        {"host": "m", "dataproc_metastore": "projects/acme/locations/us-east1/services/hms"},
        "hive://m a.b",
        "dataproc_metastore:acme.us-east1.hms.a.b",
    ),
    ("aliases", {"host": "acme:i", "spanner_config": "eur3"}, "spanner://acme:i d.t", "spanner:acme.eur3.i.d.t"),
    ("aliases", {"host": "acme:i", "spanner_config": "eur3"}, "spanner://acme/i d/t", "spanner:acme.eur3.i.d.t"),
    ("rewrites", {"name": r"(.*)_v\d+", "to_name": r"\1"}, "bigquery acme.d.t_v2", "bigquery:acme.d.t"),
    ("rewrites", {"name": "t", "to_name": "u"}, "bigquery acme.d.t", "bigquery:acme.d.t"),
    (
        "rewrites",
        {"namespace": "spark://*", "to_namespace": "hive://m"},
        "spark://x a.b",
        "hive_metastore:`m:9083`.a.b",
    ),
    ("rewrites", {"to_case": "lower"}, "mssql://h Crm.dbo.T", "sqlserver:`h:1433`.crm.dbo.t"),
    ("folders", "gs://b/raw/*", "gs://b /raw/orders/2026/01/a.csv", "gcs:b.raw/orders"),
    ("folders", "s3://b/raw", "s3a://b raw/a.csv", "s3:b.raw"),
    ("folders", "gs://b/raw", "gs://b rawer/a", "gcs:b.rawer/a"),
    ("folders", "gs://b/raw", "gs://c raw/a", "gcs:c.raw/a"),
]


@pytest.mark.parametrize(("section", "rule", "text", "fqn"), NAMES)
def test_a_rule_holds_wherever_the_name_stands(section, rule, text, fqn):
    rules = {section: [rule]}
    assert translated(event([text]), **rules).inputs == (fqn,)
    assert translated(event([], [text]), **rules).outputs == (fqn,)
    assert translated(event([], [derived("x", {"c": [f"{text}#c"]})]), **rules).table_links[0].source == fqn


@pytest.mark.parametrize(
    ("scope", "key", "applies"),
    [
        ({"key": "shop"}, "shop", True),
        ({"key": "shop"}, "crm", False),
        ({"key": "shop"}, None, False),
        ({"job_namespace": "e*"}, None, True),
        ({"job_namespace": "other"}, None, False),
    ],
)
def test_a_loopback_host_earns_a_note_unless_the_senders_alias_names_it(scope, key, applies):
    alias = {"host": "127.0.0.1", "cloud_sql": SHOP, **scope}
    lineage = translated(event(["postgres://127.0.0.1 a.b.c"]), key=key, aliases=[alias])
    assert lineage.inputs[0].startswith("cloudsql_postgresql:") is applies
    assert ["loopback" in note for note in lineage.notes] == ([] if applies else [True])


@pytest.mark.parametrize("pattern", [{"name": "*.mid"}, {"fqn": "bigquery:*.mid"}])
def test_what_flows_through_a_dropped_dataset_is_still_linked(pattern):
    outputs = [derived("mid", {"m": ["a#c"]}), derived("x", {"c": ["mid#m"]})]
    lineage = translated(event(["a", "mid"], outputs), drop_datasets=[pattern])
    assert (tables(lineage), columns(lineage)) == ({"a > x"}, {"a#c > x#c"})
    assert lineage.outputs == ("bigquery:acme.d.x",)


@pytest.mark.parametrize("pattern", [{"namespace": "gs://b"}, {"fqn": "hive_metastore:*"}])
def test_a_table_is_dropped_by_either_of_its_names(pattern):
    assert not translated(event([linked("gs://b s", "hive://m d.s")], "x"), drop_datasets=[pattern]).table_links


def test_passthrough_sends_no_mention_of_a_dropped_dataset():
    inputs = ["a", "secret", linked("gs://b s", "secret")]
    sent = accepted(event(inputs, [derived("x", {"c": ["a#c", "secret#c"]})]))
    payload = without_dropped_datasets(sent, Rules(drop_datasets=[{"fqn": "*.secret"}])).payload
    assert [dataset["name"] for dataset in payload["inputs"]] == ["acme.d.a"]
    assert "acme.d.a" in str(payload["outputs"])
    assert "secret" not in str(payload)


@pytest.mark.parametrize(
    ("document", "rules", "reason"),
    [
        (
            event(job="tmp_1"),
            {"drop_jobs": [{"name": "x"}, {"name": "tmp_*"}]},
            ("DROPPED_JOB", "dropped by rules.drop_jobs.1"),
        ),
        (event(job="tmp_1"), {"drop_jobs": [{"namespace": "dev", "name": "tmp_*"}]}, None),
        (event(jobType={"integration": "DBT", "jobType": "TEST"}), {}, ("DBT_TEST", "a dbt test")),
        (event(jobType={"integration": "DBT", "jobType": "TEST"}), {"skip_dbt_statements_and_tests": False}, None),
        (event(jobType={"integration": "AIRFLOW", "jobType": "TEST"}), {}, None),
        (event(job="model.shop.orders.sql.3") | DBT, {}, ("DBT_STATEMENT", "one SQL statement of a dbt node")),
        (event(job="model.shop.orders.sql.3"), {}, None),
        (event(job="test.shop.unique_id.0123456789") | DBT, {}, ("DBT_TEST", "a dbt test")),
        (event([], "x", job="test.shop.orders") | DBT, {}, None),
    ],
)
def test_which_events_are_skipped(document, rules, reason):
    assert skip_reason(accepted(document), Rules(**rules)) == reason


@pytest.mark.parametrize(("inputs", "on", "skipped"), [("", True, True), ("", False, False), ("a", True, False)])
def test_runs_without_datasets_are_skipped_on_request(inputs, on, skipped):
    assert bool(run_skip_reason(translated(event(inputs)), Rules(skip_runs_without_datasets=on))) is skipped


@pytest.mark.parametrize(
    ("key", "namespace", "project"),
    [
        (None, "us-etl", "default"),
        (None, "eu-etl", "by-namespace"),
        ("crm", "eu-etl", "by-namespace"),
        ("shop", "eu-etl", "by-key"),
        ("shop", "audit", "by-both"),
    ],
)
def test_a_keys_route_outranks_a_namespaces(key, namespace, project):
    routes = [
        Route(namespace="eu-*", project="by-namespace", location="eu"),
        Route(key="shop", namespace="audit", project="by-both", location="eu"),
        Route(key="shop", project="by-key", location="eu"),
    ]
    assert choose_destination(routes, Destination("default", "us"), key, namespace).project == project


@pytest.mark.parametrize(("patterns", "allowed"), [(["us-*", "eu-*"], True), (["eu"], False), ([], False)])
def test_a_key_can_be_limited_to_namespaces(patterns, allowed):
    assert may_send(patterns, "eu-etl") is allowed


@pytest.mark.parametrize(
    ("pattern", "text", "matches"),
    [("a?c", "abc", True), ("a.*", "abc", False), ("[a]*", "[a]\nb", True), ("a*", "ba", False), ("A*", "a", False)],
)
def test_only_star_and_question_mark_are_special_in_a_glob(pattern, text, matches):
    assert glob_matches(pattern, text) is matches


def test_no_pattern_can_hang():
    """A backtracking matcher would need longer than the universe has had for each of these."""
    text = "a" * 3000
    assert substitute("(a+)+b", "x", text) is None
    assert substitute("(a|aa)*(a*)*b", "x", text) is None
    assert not glob_matches("*a" * 40 + "*b", text)
