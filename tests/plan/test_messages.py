import copy
from collections import Counter

import pytest
from google.cloud.datacatalog_lineage_v1 import ProcessOpenLineageRunEventRequest

from bridge.events.envelope import accept
from bridge.events.scrub.scrubber import ScrubPolicy
from bridge.plan.messages import MAX_MESSAGE_BYTES, TooManyParts, messages
from tests.events.samples import RUN_ID, event


def sent(document):
    return messages(accept(document, ScrubPolicy(keep_facets=("acme",))))


def tables(prefix, count):
    return [{"namespace": "bigquery", "name": f"acme.shop.{prefix}{n}"} for n in range(count)]


def wire_size(message):
    """The size of the request, after checking that a server could parse it."""
    encoded = ProcessOpenLineageRunEventRequest.serialize(ProcessOpenLineageRunEventRequest(open_lineage=message))
    ProcessOpenLineageRunEventRequest.deserialize(encoded)
    return len(encoded)


def test_what_the_spec_requires_is_filled_in():
    [message] = sent(event(eventType=None, schemaURL="file:/spec.json", run_facets={"dbt_version": {"version": "1"}}))
    assert message["eventType"] == "OTHER"
    assert message["producer"]
    assert message["schemaURL"].endswith("/RunEvent")
    assert message["run"]["facets"]["dbt_version"].keys() == {"_producer", "_schemaURL", "version"}


def test_a_complete_event_goes_as_it_is():
    document = event(producer="https://example.com", schemaURL="https://openlineage.io/spec/1-0-5/OpenLineage.json")
    assert sent(document) == [accept(document, ScrubPolicy()).payload]


def test_a_job_event_becomes_a_completed_run():
    declared = accept(event(run=None, eventType="OTHER", schemaURL="https://openlineage.io/#JobEvent"), ScrubPolicy())
    [message] = messages(declared)
    assert (message["eventType"], message["run"]) == ("COMPLETE", {"runId": declared.run_id})
    assert message["schemaURL"].endswith("/RunEvent")


def test_a_dataset_event_has_no_message():
    assert sent(event(run=None, job=None, dataset=tables("t", 1)[0])) == []


def test_the_origin_becomes_custom_and_the_event_is_left_alone():
    facet = {"displayName": "Load", "origin": {"sourceType": "DATAPROC", "name": "projects/a"}}
    accepted = accept(event(job_facets={"gcp_lineage": facet}), ScrubPolicy())
    before = copy.deepcopy(accepted.payload)
    [message] = messages(accepted)
    assert message["job"]["facets"]["gcp_lineage"]["origin"] == {"sourceType": "CUSTOM", "name": "projects/a"}
    assert accepted.payload == before


@pytest.mark.parametrize(
    ("inputs", "outputs", "parts"),
    [(0, 0, 1), (3000, 0, 1), (40, 25, 1), (60, 40, 3), (1001, 1, 2), (1, 2500, 3), (501, 3, 2), (200, 200, 40)],
)
def test_every_pair_is_in_exactly_one_of_the_fewest_parts(inputs, outputs, parts):
    found = sent(event(inputs=tables("i", inputs), outputs=tables("o", outputs)))
    pairs = Counter((i["name"], o["name"]) for m in found for i in m["inputs"] for o in m["outputs"])
    assert len(found) == parts
    assert len(pairs) == pairs.total() == inputs * outputs
    assert all(len(m["inputs"]) * len(m["outputs"]) <= 1000 for m in found)


def test_a_dataset_listed_twice_is_sent_once_with_all_its_facets():
    [table] = tables("t", 1)
    facets = [{"storage": {"fileFormat": "orc"}}, {"datasetType": {"datasetType": "TABLE"}}]
    [message] = sent(event(inputs=[table | {"facets": each} for each in facets]))
    assert [dataset["facets"].keys() for dataset in message["inputs"]] == [{"storage", "datasetType"}]


def test_a_dataset_that_google_cannot_name_is_left_out():
    unnameable = [{"namespace": "gs://lake", "name": name} for name in ("x" * 4000, "")]
    assert sent(event(inputs=unnameable + tables("t", 1)))[0]["inputs"] == tables("t", 1)


def test_the_heaviest_facets_are_shed_first():
    heavy = {"fields": [{"name": f"c{n}", "description": "wide " * 100} for n in range(8000)]}
    facets = {"schema": heavy, "storage": {"fileFormat": "orc"}}
    [message] = sent(event(output_facets=facets, run_facets={"parent": {"run": {"runId": RUN_ID}}}))
    assert message["outputs"][0]["facets"].keys() == {"storage"}
    assert "parent" in message["run"]["facets"]


def test_size_is_counted_as_protobuf_and_not_as_json():
    [message] = sent(event(run_facets={"acme": {"counts": [0] * 400_000}}))
    assert wire_size(message) < MAX_MESSAGE_BYTES


def test_long_names_alone_can_force_a_split():
    found = sent(event(inputs=tables("東" * 3900, 400)))
    assert sum(len(message["inputs"]) for message in found) == 400
    assert all(wire_size(message) < MAX_MESSAGE_BYTES for message in found)


def test_nesting_and_numbers_fit_a_struct():
    schema = {}
    for _ in range(40):
        schema = {"name": "a", "fields": [schema]}
    [message] = sent(event(output_facets={"schema": schema, "outputStatistics": {"size": 2**53 + 1, "rowCount": 2}}))
    statistics = message["outputs"][0]["facets"]["outputStatistics"]
    assert (statistics["size"], statistics["rowCount"]) == (str(2**53 + 1), 2)
    assert wire_size(message) < 2000


def test_an_absurd_event_is_refused_with_the_remedy():
    with pytest.raises(TooManyParts, match=r"1,100 inputs and 1,000 outputs .* translate mode"):
        sent(event(inputs=tables("i", 1100), outputs=tables("o", 1000)))


@pytest.mark.parametrize(
    ("namespace", "name", "expected"),
    [
        ("hive://hms:9083", "shop.orders", ("custom", "hive://hms:9083/shop.orders")),
        ("mssql://db:1433", "shop.dbo.orders", ("custom", "mssql://db:1433/shop.dbo.orders")),
        ("duckdb:///shop.duckdb", "main.orders", ("custom", "duckdb:///shop.duckdb/main.orders")),
        ("sftp://files", "/in/orders", ("custom", "sftp://files/in/orders")),
        ("postgres", "orders", ("custom", "postgres/orders")),
        ("postgres://db:5432", "shop.public.orders", ("postgres://db:5432", "shop.public.orders")),
        ("gs://lake/", "orders", ("gs://lake", "orders")),
        ("arn:aws:glue:eu-west-1:12", "table/shop/orders", ("arn:aws:glue:eu-west-1:12", "table/shop/orders")),
        ("custom", "my reference", ("custom", "my reference")),
    ],
)
def test_a_namespace_that_google_does_not_map_goes_as_custom(emulator, namespace, name, expected):
    [message] = sent(event(inputs=[{"namespace": namespace, "name": name}], outputs=tables("t", 1)))

    assert [(dataset["namespace"], dataset["name"]) for dataset in message["inputs"]] == [expected]
    emulator.client().process_open_lineage_run_event(parent="projects/shop/locations/us", open_lineage=message)
    assert len(emulator.links()) == 1
