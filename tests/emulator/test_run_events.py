import pytest
from google.api_core import exceptions

from tests.emulator.writes import US

PARENT = {"parent": {"job": {"namespace": "airflow", "name": "dag"}, "run": {"runId": "dag-run"}}}


def tables(*names):
    return [{"namespace": "bigquery", "name": f"shop.sales.{name}"} for name in names]


def run_event(event_type="COMPLETE", minute=0, **fields):
    event = {
        "eventType": event_type,
        "eventTime": f"2026-01-01T10:{minute:02}:00Z",
        "producer": "https://example.com/producer",
        "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "job": {"namespace": "airflow", "name": "dag"},
        "run": {"runId": "dag-run"},
        **fields,
    }
    return {key: value for key, value in event.items() if value is not None}


def send(client, event, request_id=""):
    return client.process_open_lineage_run_event({"parent": US, "open_lineage": event, "request_id": request_id})


def test_the_messages_of_a_run_share_a_process_and_a_run_and_each_draws_its_own_links(emulator, client):
    events = [
        run_event(event_type, minute, inputs=tables("a", "b"), outputs=tables("c"))
        for event_type, minute in (("START", 1), ("COMPLETE", 5))
    ]

    answers = [send(client, event) for event in events]

    (process,), (run,) = emulator.processes(), emulator.runs()
    assert (process.display_name, run.display_name, run.state.name) == ("airflow:dag", "dag-run", "COMPLETED")
    assert (run.start_time.minute, run.end_time.minute) == (1, 5)
    assert {(answer.process, answer.run) for answer in answers} == {(process.name, run.name)}
    assert [stored.source for stored in emulator.links()] == ["bigquery:shop.sales.a", "bigquery:shop.sales.b"] * 2
    assert emulator.messages() == events


def test_inputs_and_outputs_are_not_joined_across_messages(emulator, client):
    send(client, run_event("START", inputs=tables("a")))
    send(client, run_event("COMPLETE", outputs=tables("b")))

    assert emulator.lineage_events() == []


def test_a_child_is_recorded_under_its_parent_and_does_not_end_it(emulator, client):
    child = run_event(job={"namespace": "airflow", "name": "dag.task"}, run={"runId": "task-run", "facets": PARENT})

    answer = send(client, child)

    assert client.get_run(name=answer.run).state.name == "STARTED"
    assert send(client, run_event("FAIL")).run == answer.run
    assert [run.state.name for run in emulator.runs()] == ["FAILED"]


@pytest.mark.parametrize(("late", "state"), [("START", "STARTED"), ("ABORT", "ABORTED"), (None, "COMPLETED")])
def test_the_last_message_to_arrive_sets_the_state(emulator, client, late, state):
    send(client, run_event("COMPLETE", minute=5))
    send(client, run_event(late, minute=1))

    (run,) = emulator.runs()
    assert (run.state.name, run.start_time.minute, run.end_time.minute) == (state, 1, 5)


def test_only_a_request_id_keeps_a_repeat_from_drawing_links_again(emulator, client):
    event = run_event(inputs=tables("a"), outputs=tables("b"))

    assert send(client, event, "one") == send(client, event, "one")
    assert len(emulator.links()) == len(emulator.messages()) == 1
    send(client, event, "two")
    assert len(emulator.links()) == 2


def test_a_thousand_links_are_stored_a_hundred_to_an_event(emulator, client):
    send(client, run_event(inputs=tables(*range(40)), outputs=tables(*range(25))))

    assert [len(event.links) for event in emulator.lineage_events()] == [100] * 10


def test_few_facets_are_kept(emulator, client):
    origin = {"sourceType": "DATAPROC", "name": "projects/other/locations/eu"}
    job_facets = {"sql": {"query": "select 1"}, "gcp_lineage": {"displayName": "dags/load", "origin": origin}}
    run_facets = {"processing_engine": {"name": "Airflow", "_producer": "x"}, "custom": {"a": "b"}}

    send(client, run_event(job={"namespace": "n", "name": "j", "facets": job_facets}))
    send(client, run_event(job={"namespace": "n", "name": "j"}, run={"runId": "dag-run", "facets": run_facets}))

    (process,), (run,) = emulator.processes(), emulator.runs()
    assert (process.origin.source_type.name, dict(process.attributes)) == ("DATAPROC", {})
    assert {key: dict(value) for key, value in run.attributes.items()} == {"processing_engine": {"name": "Airflow"}}


def test_a_label_that_a_message_stored_is_refused_when_written_back(client):
    name = send(client, run_event(job={"namespace": "airflow", "name": "dags/load"})).process

    with pytest.raises(exceptions.InvalidArgument, match="display_name"):
        client.update_process(process=client.get_process(name=name))


@pytest.mark.parametrize(
    ("namespace", "name", "fqn"),
    [
        ("gs://bucket", "copied.csv", "gcs:bucket.`copied.csv`"),
        ("s3a://bucket", "odd`name", "s3:bucket.`odd``name`"),
        ("abfss://lake@acct.dfs.core.windows.net", "raw/orders", "abs:acct.lake.raw/orders"),
        ("hdfs://node:8020", "/warehouse/orders", "hdfs:`node:8020`.warehouse/orders"),
        ("file", "/files/data.txt", "filesystem:localhost.`files/data.txt`"),
        ("kafka://broker", "orders.v2", "kafka:broker.`orders.v2`"),
        ("pubsub", "topic:shop:orders", "pubsub:topic:shop.orders"),
        ("postgres://db:5432", "shop.public.orders", "postgresql:`db:5432`.shop.public.orders"),
        ("redshift://main.us-east-1:5439", "shop.public.orders", "redshift:main.us-east-1.5439.shop.public.orders"),
        ("awsathena://athena.us-east-1.amazonaws.com", "main.shop.orders", "athena:main.us-east-1.shop.orders"),
        ("arn:aws:glue:us-east-1:123", "table/shop/orders", "aws_glue:table:us-east-1.123.shop.orders"),
        ("azurecosmos://acct/dbs/shop", "colls/orders", "cosmos-db:acct.shop.orders"),
        ("dataproc_metastore", "dataproc_metastore:p.us.m.shop.orders", "dataproc_metastore:p.us.m.shop.orders"),
        ("custom", "my reference", "custom:my reference"),
        ("bigquery", "a.b.c.d", "custom:bigquery/a.b.c.d"),
    ],
)
def test_datasets_are_named_by_googles_table(emulator, client, namespace, name, fqn):
    send(client, run_event(inputs=[{"namespace": namespace, "name": name}], outputs=tables("b")))

    assert emulator.links()[0].source == fqn


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"run": None}, "run.runId"),
        ({"job": {"namespace": "airflow", "name": 7}}, "job.name"),
        ({"inputs": [{"namespace": "hive://metastore", "name": "shop.orders"}]}, "Unrecognized input"),
        ({"producer": None}, "producer"),
        ({"schemaURL": None}, "schemaURL"),
        ({"eventTime": "2026-01-01T10:00:00"}, "eventTime"),
        ({"eventTime": "2026-13-01T10:00:00Z"}, "eventTime"),
        ({"eventType": "DONE"}, "eventType"),
        ({"inputs": "orders"}, "inputs must be a list"),
        ({"outputs": [{"name": "orders"}]}, r"outputs\[0\]"),
        ({"inputs": tables("x" * 4000)}, "4000 characters"),
        ({"inputs": tables(*range(77)), "outputs": tables(*range(13))}, "1001 links"),
        ({"ratio": float("nan")}, "JSON"),
    ],
)
def test_a_bad_message_is_refused_and_leaves_nothing_behind(emulator, client, fields, named):
    with pytest.raises(exceptions.InvalidArgument, match=named):
        send(client, run_event(**fields))

    assert emulator.processes() == emulator.messages() == []


def test_a_message_may_have_5_mb_as_protobuf_and_as_json(client):
    send(client, run_event(padding="x" * 4_900_000))

    for padding in ("x" * 5_000_000, '"' * 2_500_000):
        with pytest.raises(exceptions.ResourceExhausted):
            send(client, run_event(padding=padding))
