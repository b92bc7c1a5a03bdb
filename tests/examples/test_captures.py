"""What the real tools sent for the examples still gives the graph that `make e2e` expects of them."""

import re

import pytest

from bridge.events.envelope import accept
from bridge.events.scrub.scrubber import ScrubPolicy
from bridge.plan.dry_run import DryRun
from bridge.translate.rules import Rules
from tests.e2e.expectations import compare
from tests.e2e.graph import Graph
from tests.support.events import CAPTURES, captured

EXPECTED_OF = {
    "spark": "spark",
    "example-spark4": "spark",
    "example-airflow": "airflow",
    "example-dbt": "dbt",
    "example-dbt-structured": "dbt-structured",
}


def graph_of(events):
    dry_run, graph = DryRun(Rules(), (), None), Graph()
    for event in events:
        dry_run.add(accept(event, ScrubPolicy()))
    for run in dry_run.result(with_reasons=False)["runs"]:
        graph.runs[run["job_name"]].append(run["run"]["state"])
        if run["link_status"] == "written":
            graph.tables |= {(link["source"], link["target"]) for link in run["table_links"]}
            graph.columns |= {(column(link, "source"), column(link, "target")) for link in run["column_links"]}
    return graph


def column(link, end):
    return f"{link[end]}#{'.'.join(link[f'{end}_field'])}"


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("capture", EXPECTED_OF)
def test_a_capture_gives_exactly_its_expected_links(capture, order):
    assert compare(EXPECTED_OF[capture], graph_of(order(captured(capture)))).faults == []


@pytest.mark.parametrize("capture", EXPECTED_OF)
def test_a_capture_names_nothing_of_the_machine_that_made_it(capture):
    assert re.findall(r"127\.0\.0\.1|/(?:tmp|home|root|Users)/|e2e", re.sub(r"[0-9a-f-]{32,}", "", text(capture))) == []


def text(capture):
    return CAPTURES[capture].read_text()


def test_the_comparison_names_each_kind_of_fault():
    graph = graph_of(captured("spark"))
    table, column_link = min(graph.tables), min(graph.columns)
    graph.tables ^= {table, ("a", "b")}
    graph.columns ^= {column_link, ("a#x", "b#y")}
    graph.runs["shop_lake"] = ["STARTED"]
    assert compare("spark", graph).faults == [
        "missing link {} -> {}".format(*table),
        "false link a -> b",
        "missing link {} -> {}".format(*column_link),
        "false link a#x -> b#y",
        "the runs of shop_lake are ['STARTED'], not ['COMPLETED']",
    ]
