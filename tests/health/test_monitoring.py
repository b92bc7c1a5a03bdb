"""The metrics of a real `serve`, and the alerts, dashboard and docs that are built on them."""

import json
import re
import socket
import subprocess
from pathlib import Path

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from bridge.emulator import Emulator, Fault
from tests.support.events import run_event
from tests.support.programs import require
from tests.support.server import Server
from tests.support.waiting import wait_for

ROOT = Path(__file__).parents[2]
FILES = ROOT / "helm/dataplex-bridge/files"
ALERTS = [rule for group in yaml.safe_load((FILES / "alerts.yaml").read_text())["groups"] for rule in group["rules"]]
QUERIES = [
    t["expr"] for panel in json.loads((FILES / "dashboard.json").read_text())["panels"] for t in panel["targets"]
]
# Prometheus adds these.
TARGET_LABELS = {"cluster", "namespace"}
GOOD_EVENTS = 20


def promtool(*arguments, stdin=None):
    command = [require("promtool", "Prometheus (apt-get install prometheus)"), *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It has delivered, failed, rejected and been sent a duplicate, with two workers."""
    with Emulator() as emulator:
        emulator.inject(Fault("INVALID_ARGUMENT", methods=["CreateLineageEvent"], containing="bad_out"))
        server = Server(tmp_path_factory.mktemp("bridge"), emulator.address, workers=2, spool_dir="spool")
        try:
            good = [run_event(f"run{n}") | {"producer": f"https://example.com/{n}"} for n in range(GOOD_EVENTS)]
            server.start().send(*good, good[0], run_event("bad", secret={"password": "hunter2"}))
            server.request("POST", "/api/v1/lineage", data='{"password": "hunter2"}')
            server.drain()
            yield server
        finally:
            server.kill()


def samples(server):
    families = text_string_to_metric_families(server.request("GET", "/metrics").text)
    return [sample for family in families for sample in family.samples]


@pytest.fixture(scope="module")
def labels(server):
    """Of every metric. Those of the catalog, of forwarding and of Kafka have no series while these are off."""
    found = {"bridge_catalog_entries": {"destination", "state"}, "bridge_catalog_failing": {"destination"}}
    of_backends = (
        "pending_events",
        "failed_events",
        "oldest_pending_seconds",
        "sent_total",
        "dropped_total",
        "failing",
    )
    found |= {f"bridge_forward_{name}": {"backend"} for name in of_backends}
    found |= {"bridge_kafka_failing": set(), "bridge_kafka_lag_messages": set()}
    assert all(f"# TYPE {name} " in server.request("GET", "/metrics").text for name in found)
    return found | {sample.name: set(sample.labels) for sample in samples(server)}


def test_promtool_finds_no_fault_in_the_metrics(server):
    promtool("check", "metrics", stdin=server.request("GET", "/metrics").text)


def test_whichever_worker_answers_gives_the_counts_of_all(server):
    expected = {
        ("bridge_receive_duration_seconds_count", "200"): GOOD_EVENTS + 2,
        ("bridge_receive_duration_seconds_count", "400"): 1,
        ("bridge_receive_duration_seconds_count", "503"): 0,
        ("bridge_events_received_total", "other"): GOOD_EVENTS + 1,
        ("bridge_events_duplicate_total", "other"): 1,
        ("bridge_events_rejected_total", "other"): 1,
        ("bridge_events_delivered_total", "shop/us"): GOOD_EVENTS,
        ("bridge_events_failed_total", "shop/us"): 1,
        ("bridge_delivery_delay_seconds_count", "shop/us"): GOOD_EVENTS,
        ("bridge_api_calls_total", "OK", "shop/us", "CreateLineageEvent"): GOOD_EVENTS,
        ("bridge_api_calls_total", "INVALID_ARGUMENT", "shop/us", "CreateLineageEvent"): 1,
        ("bridge_backlog_events", "shop/us"): 0,
    }

    def scraped():
        found = {(sample.name, *sample.labels.values()): sample.value for sample in samples(server)}
        return {key: found.get(key) for key in expected}

    wait_for(lambda: scraped() == expected, "the last outcome to be measured")
    assert [scraped() for _ in range(6)] == [expected] * 6


def test_no_label_holds_a_producers_text(server):
    assert not re.search(r"run\d|example\.com|mart", server.request("GET", "/metrics").text)


def test_the_log_is_json_and_holds_no_payload(server):
    # As a client does whose Content-Length was too short: the rest of its body arrives as the next request.
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(b'"password":"hunter2"}\r\n\r\n')
        assert connection.recv(100).startswith(b"HTTP/1.1 400")

    records = [json.loads(line) for line in server.log.splitlines()]

    assert {record["severity"] for record in records} == {"INFO", "WARNING"}
    assert any(record["message"] == "a run failed" and record["job"] == "bad" for record in records)
    assert "hunter2" not in server.log.lower()


@pytest.mark.parametrize("query", [*QUERIES, *(alert["expr"] for alert in ALERTS)], ids=lambda query: query[:40])
def test_every_query_names_real_metrics_and_their_labels(labels, query):
    names = set(re.findall(r"\bbridge_\w+", query))
    assert names
    assert names <= labels.keys()
    used = re.findall(r'(\w+)(?:=|!=|=~|!~)"', query) + ",".join(re.findall(r"by \((.*?)\)", query)).split(",")
    assert {label.strip() for label in used if label} <= TARGET_LABELS.union(*(labels[name] for name in names))


def test_the_dashboards_queries_are_promql(tmp_path):
    rules = [{"record": f"q{n}", "expr": query.replace("$__rate_interval", "5m")} for n, query in enumerate(QUERIES)]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.yaml")


def test_alerts_fire_when_they_should_and_only_then():
    cases = Path(__file__).with_name("alert_cases.yaml")
    promtool("test", "rules", cases)
    assert set(re.findall(r'alertname="(\w+)"', cases.read_text())) == {alert["alert"] for alert in ALERTS}


def test_every_alert_has_a_runbook_entry():
    entries = re.findall(r"^## (Bridge\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    assert entries == [alert["alert"] for alert in ALERTS]
    assert [a["annotations"]["runbook"] for a in ALERTS] == [f"docs/runbook.md#{name.lower()}" for name in entries]


def test_every_metric_is_documented(labels):
    documented = set(re.findall(r"`(bridge_\w+)`", (ROOT / "docs/monitoring.md").read_text()))
    assert documented == {re.sub(r"_(bucket|sum|count)$", "", name) for name in labels}
