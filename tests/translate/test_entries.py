import orjson
import pytest
from google.protobuf.struct_pb2 import Struct
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.dataplex.schema_aspect import metadata_type, schema_fields
from bridge.translate.entries import DescribingRun, KnownEntry, learn
from bridge.translate.lineage import Column, DatasetDescription
from bridge.translate.pages import EntryOwner, page_of

DAY = 86_400


def columns(text):
    return tuple(Column(*column.split(":")) for column in text.split())


def after(*runs, known=None):
    """Each run is (job, day, columns, description). A job whose name begins with w writes the dataset."""
    for job, day, schema, *description in runs:
        seen = DatasetDescription("kafka:broker.orders", "Kafka", "orders", "".join(description), columns(schema))
        known = learn(known, seen, DescribingRun(job, day * DAY, job.startswith("w")))
        known = KnownEntry.from_json(orjson.loads(orjson.dumps(known.to_json())))
    return known


@pytest.mark.parametrize(
    ("runs", "schema"),
    [
        pytest.param([("w", 1, "a:int"), ("w", 2, "")], "a:int", id="silence erases nothing"),
        pytest.param([("w", 1, "a:int"), ("w", 2, "a:text b:int")], "a:text b:int", id="its job changes it"),
        pytest.param([("w", 1, "a:int b:int"), ("w", 2, "a:int")], "a:int", id="its job drops a column"),
        pytest.param([("w", 1, "a:int"), ("w", 3, "a:int"), ("w", 2, "b:int")], "a:int", id="a late run"),
        pytest.param([("w", 2, "a:int"), ("w", 1, "a:int b:int")], "a:int", id="a late run with more"),
        pytest.param([("w", 2, "a:int"), ("r", 1, "a:int b:int")], "a:int", id="a late reader with more"),
        pytest.param([("w", 1, "a:int b:int"), ("w", 2, "a")], "a:int b:int", id="dbt without its catalog"),
        pytest.param([("w", 1, "a:int:id"), ("w", 2, "a")], "a:int:id", id="blanks erase nothing"),
        pytest.param([("w", 1, "a:int b:int"), ("r", 2, "a:long")], "a:int b:int", id="a reader of some columns"),
        pytest.param([("w", 1, "a:int"), ("r", 2, "A:long")], "a:int", id="a reader with other words"),
        pytest.param([("r", 2, "a:long"), ("w", 1, "a:int")], "a:int", id="the writer outranks a reader"),
        pytest.param([("r", 40, "a:long"), ("w", 1, "b:int")], "a:long", id="but not a writer of long ago"),
        pytest.param([("w", 1, "a:int"), ("w2", 2, "b:int")], "a:int", id="a second writer"),
        pytest.param([("w", 1, "a:int"), ("w2", 32, "b:int")], "b:int", id="a renamed job, in the end"),
        pytest.param([("w", 1, "a::id"), ("r", 2, "a:int b:int")], "a:int:id b:int", id="a reader that knows more"),
        pytest.param([("r", 1, "a:int b:int"), ("w", 2, "a::id")], "a:int:id b:int", id="a writer that knows less"),
    ],
)
def test_which_schema_the_entry_gets(runs, schema):
    assert after(*runs).entry.columns == columns(schema)


@pytest.mark.parametrize(
    ("runs", "description"),
    [
        ([("w", 1, "", "old"), ("w", 2, "", "new"), ("w", 3, "", "")], "new"),
        ([("w", 2, "", "new"), ("w", 1, "", "old")], "new"),
        ([("r", 1, "", "read"), ("w", 2, "", "written"), ("r", 3, "", "read")], "written"),
        ([("w", 1, "a", ""), ("r", 2, "", "read")], "read"),
    ],
)
def test_which_description_the_entry_gets(runs, description):
    assert after(*runs).entry.description == description


SCHEMAS = st.dictionaries(st.sampled_from("abcde"), st.sampled_from(["", "int", "long"])).map(
    lambda types: " ".join(f"{name}:{kind}" for name, kind in types.items())
)


@settings(max_examples=100)
@given(st.lists(st.tuples(st.sampled_from("rw"), SCHEMAS, st.sampled_from(["", "x", "y"])), min_size=2, max_size=5))
def test_jobs_that_disagree_every_day_stop_changing_the_entry(jobs):
    known, seen = None, []
    for day in range(8):
        for number, (role, schema, description) in enumerate(jobs):
            known = after((f"{role}{number}", day + number / 10, schema, description), known=known)
            seen += [known.entry] if day >= 5 else []

    assert len(set(seen)) == 1


def test_a_writer_and_a_reader_cannot_take_the_schema_from_each_other_in_a_ring():
    ring = [("w1", "a:int b:int"), ("r1", "a:int b:int c:int"), ("w2", "a:int d:int"), ("r2", "a:int d:int e:int")]
    known, seen = None, []
    for day, (job, schema) in enumerate(ring * 4):
        known = after((job, day, schema), known=known)
        seen.append(known.entry)

    assert len(set(seen[8:])) == 1


@pytest.mark.parametrize(
    ("kind", "types"),
    [
        ("NUMBER", ["int4", "BIGINT", "decimal(10,2)", "double precision", "NUMBER(38,0)"]),
        ("STRING", ["text", "VARCHAR2(30)", "character varying", " string"]),
        ("TIMESTAMP", ["timestamptz", "TIMESTAMP_NTZ", "timestamp with time zone"]),
        ("DATETIME", ["date", "datetime2"]),
        ("BOOLEAN", ["bool"]),
        ("BYTES", ["bytea"]),
        ("OTHER", ["", "interval", "int4[]", "int4range", "array<string>", "struct<a:int>", "_int4", "jsonb"]),
    ],
)
def test_types_get_the_catalogs_kind(kind, types):
    assert {metadata_type(name) for name in types} == {kind}


@pytest.mark.parametrize(
    ("count", "description", "kept", "is_described"),
    [(10_000, "note", 10_000, True), (2000, "é" * 500, 2000, False), (20_000, "", 19_610, False)],
    ids=["whole", "without descriptions", "cut"],
)
def test_a_wide_schema_loses_its_descriptions_and_then_columns_to_fit(count, description, kept, is_described):
    fields = schema_fields([Column(f"c{number:04}", "int", description) for number in range(count)])

    aspect = Struct()
    aspect.update({"fields": fields})
    assert aspect.ByteSize() < 1_900_000
    assert [field["name"] for field in fields] == [f"c{number:04}" for number in range(kept)]
    assert {"description" in field for field in fields} == {is_described}


@pytest.mark.parametrize(
    ("fqn", "is_on", "keeper", "words"),
    [
        ("bigquery:shop.mart.orders", True, EntryOwner.GOOGLE, "BigQuery itself."),
        ("cloudsql_mysql:shop.us.db.shop.orders", False, EntryOwner.GOOGLE, "once the instance's Dataplex integration"),
        ("pubsub:topic:shop.orders", False, EntryOwner.GOOGLE, "Pub/Sub"),
        ("pubsub:subscription:shop.orders", True, EntryOwner.BRIDGE, "The bridge writes"),
        ("custom:bigquery:orders", False, EntryOwner.NOBODY, "BRIDGE_CATALOG_ENTRIES=true"),
        ("postgresql:`db:5432`.shop.public.orders", False, EntryOwner.NOBODY, "a cloud_sql alias"),
    ],
)
def test_who_gives_a_dataset_its_page(fqn, is_on, keeper, words):
    page = page_of(fqn, catalog_entries=is_on)

    assert (page.keeper, page.exists) == (keeper, keeper is not EntryOwner.NOBODY)
    assert words in f"{page.reason} {page.remedy}"
    assert "orders" not in repr(page)
