"""What the datasets of one run reveal about each other's names."""

import pytest

from tests.translate.runs import columns, dataset, derived, event, linked, tables, translated

PG = "postgres://h"
HIVE, STOCK = "hive://m:9083 depot.stock", "hive_metastore:`m:9083`.depot.stock"
ORDERS = "postgresql:`h:5432`.shop.mart.orders"
SPARK = {"integration": "SPARK"}


@pytest.mark.parametrize(
    ("declared", "in_facet", "fqn"),
    [
        (f"{PG} shop.mart.orders", f"{PG} orders", ORDERS),
        (f"{PG} shop.mart.orders", f"{PG} mart.orders", ORDERS),
        (f"{PG} shop.mart.orders", f"{PG} shop.orders", ORDERS),
        (f"{PG} shop.mart.orders", f"{PG} shop.Mart.Orders", ORDERS),
        (f"{PG} shop.mart.orders", "jdbc:postgresql://h/shop orders", ORDERS),
        (f"{PG} shop.mart.orders", "etl shop.mart.orders", ORDERS),
        ("gs://b in", "gs://b /in/a.csv", "gcs:b.in"),
        ("gs://b in/*.csv", "gs://b in/a.csv", "gcs:b.in"),
        ("gs://b in/a.csv", "gs://b in", "gcs:b.`in/a.csv`"),
        (linked("gs://b wh/s", HIVE), HIVE, STOCK),
        (linked("gs://b wh/s", HIVE), "gs://b /wh/s/a.orc", STOCK),
        (linked("gs://b wh/s", HIVE), "hive://m stock", STOCK),
        (linked("gs://b wh/s", HIVE), "hive depot.stock", STOCK),
        (linked(HIVE, "gs://b wh/s", kind="LOCATION"), "gs://b wh/s", STOCK),
        (linked(HIVE, "gs://b wh/s", kind="LOCATION"), "gs://b wh/s/a.orc", STOCK),
        (linked("s3://b s", HIVE, "arn:aws:glue:us-east-1:1 table/d/s"), HIVE, "aws_glue:table:us-east-1.1.d.s"),
        (linked("file /wh/s", "file:/wh default.s"), "file:/wh default.s", "filesystem:localhost.wh/s"),
        (linked("kafka://k t", "kafka://k catalog.db.t"), "kafka://k catalog.db.t", "kafka:k.t"),
    ],
)
def test_a_facet_may_spell_an_input_another_way(declared, in_facet, fqn):
    lineage = translated(event([declared], [derived("out", {"x": [f"{in_facet}#x"]})]))
    assert tables(lineage) == {f"{fqn} > out"}
    assert columns(lineage) == {f"{fqn}#x > out#x"}


@pytest.mark.parametrize(
    ("inputs", "in_facet", "why"),
    [
        ([f"{PG} shop.a.t", f"{PG} shop.b.t"], f"{PG} t", "matches several"),
        ([f"{PG} shop.a.t"], f"{PG} subq", "matches no declared"),
        (["gs://b in/a.csv", "gs://b in/b.csv"], "gs://b in", "folder of several"),
        ([f"{PG} shop.a.t"], f"{PG} shop.a.recent", "WITH clause"),
    ],
)
def test_a_name_that_cannot_be_placed_makes_no_node(inputs, in_facet, why):
    sql = {"query": "with recent as (select 1 as x) select * from recent"}
    lineage = translated(event(inputs, [derived("out", {"x": [f"{in_facet}#x"]})], sql=sql))
    assert [link.source for link in lineage.table_links] == list(lineage.inputs)
    assert not lineage.column_links
    assert why in lineage.notes[0]


@pytest.mark.parametrize(
    ("inputs", "fqns"),
    [
        (["gs://b in", "gs://b in/a.csv"], ["gcs:b.in"]),
        (["gs://b in", "gs://b in/archive"], ["gcs:b.in", "gcs:b.in/archive"]),
        ([f"{PG} shop.mart.orders", f"{PG} mart.orders"], [ORDERS]),
        ([linked("gs://b wh/s", HIVE), "gs://b wh/s/day=1", HIVE], [STOCK]),
        ([linked(HIVE, "gs://b wh/s", kind="LOCATION"), "gs://b wh/s"], [STOCK]),
        ([linked("gs://b wh/s", "http://catalog:8181 depot.stock")], ["gcs:b.wh/s"]),
        ([linked("gs://b .spark-staging-1", HIVE)], [STOCK]),
        ([dataset("view", datasetType={"subType": "TEMPORARY"})], []),
    ],
)
def test_inputs_that_are_one_dataset_get_one_name(inputs, fqns):
    assert list(translated(event(inputs)).inputs) == fqns


def test_a_symlink_in_one_event_names_the_path_in_another():
    start = event([], [linked("gs://b wh/s", HIVE)], kind="START", minute=1)
    assert tables(translated(start, event(["a"], ["gs://b /wh/s"]))) == {f"a > {STOCK}"}


def test_an_input_is_never_taken_for_the_output_that_holds_it():
    assert tables(translated(event(["gs://b in/a.csv"], ["gs://b in"]))) == {"gcs:b.`in/a.csv` > gcs:b.in"}
    external = linked(HIVE, "gs://b wh/s", kind="LOCATION")
    assert tables(translated(event(["gs://b wh/s"], [external]))) == {f"gcs:b.wh/s > {STOCK}"}


@pytest.mark.parametrize(
    ("names", "job_type", "parts"),
    [
        (["shop.orders"], SPARK, "shop.public.orders"),
        (["shop.orders"], {"integration": "AIRFLOW"}, "shop.orders"),
        (["public.orders"], SPARK, "public.orders"),
        (["shop.orders", "shop.mart.orders"], SPARK, "shop.mart.orders"),
    ],
)
def test_sparks_jdbc_table_with_no_schema_is_in_the_default_one(names, job_type, parts):
    lineage = translated(event([f"{PG} {name}" for name in names], jobType=job_type))
    assert lineage.inputs == (f"postgresql:`h:5432`.{parts}",)


@pytest.mark.parametrize(
    ("processing", "read"), [("STREAMING", "gcs:b.clicks"), ("BATCH", "gcs:b.`clicks/first.json`")]
)
def test_a_file_that_a_spark_stream_reads_stands_for_its_folder(processing, read):
    output = derived("gs://b out/all.csv", {"c": ["gs://b /clicks/first.json#c"]})
    lineage = translated(event(["gs://b clicks/first.json"], [output], jobType=SPARK | {"processingType": processing}))
    assert tables(lineage) == {f"{read} > gcs:b.`out/all.csv`"}
    assert columns(lineage) == {f"{read}#c > gcs:b.`out/all.csv`#c"}
