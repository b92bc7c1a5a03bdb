"""The chart's memory limit holds under the largest requests, many at once."""

import gzip
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import orjson
import pytest
import requests
import yaml

from tests.chaos.deployment import descendants_of
from tests.deploy.cluster import CHART
from tests.support.events import run_event

SENDERS = 60


def with_spark_plan(event):
    node = {"class": "org.apache.spark.sql.catalyst.expressions.AttributeReference", "num-children": 0, "name": "id"}
    node |= {"dataType": "string", "nullable": True, "metadata": {}, "exprId": {"id": 1, "jvmId": "a"}, "qualifier": []}
    event["run"]["facets"] = {"spark.logicalPlan": {"plan": [node] * 155_000}}


def with_column_lineage(event):
    """Unlike a plan, this is kept, stored and translated."""
    sources = [
        event["inputs"][0] | {"field": f"c{number}", "transformations": [{"type": "DIRECT", "subtype": "IDENTITY"}]}
        for number in range(240)
    ]
    fields = {f"c{number}": {"inputFields": sources} for number in range(1000)}
    event["outputs"][0]["facets"] = {"columnLineage": {"fields": fields}}


def with_most_objects(event):
    event["run"]["facets"] = {"custom": {"rows": [{"id": "x" * 10}] * 1_490_000}}


def mebibytes(pid):
    """Pages that the processes share are counted once."""
    texts = [Path(f"/proc/{each}/smaps_rollup").read_text() for each in (pid, *descendants_of(pid))]
    return sum(int(re.search(r"^Pss: +(\d+)", text, re.MULTILINE)[1]) for text in texts) // 1024


@pytest.mark.parametrize("enlarge", [with_spark_plan, with_column_lineage, with_most_objects])
def test_many_30_mb_bodies_stay_under_the_limit_and_starve_no_ordinary_event(serve, enlarge, capsys):
    limit = yaml.safe_load((CHART / "values.yaml").read_text())["resources"]["limits"]["memory"]
    event, bridge, peak, ordinary = run_event("large"), serve(), 0, []
    enlarge(event)
    body = orjson.dumps(event)
    assert len(body) > 29_000_000

    def send(data):
        return requests.post(f"{bridge.url}/api/v1/lineage", data=data, timeout=300).status_code

    with ThreadPoolExecutor(SENDERS + 1) as senders:
        answers = [senders.submit(send, data) for data in [body, gzip.compress(body, 1)] * (SENDERS // 2)]
        while not all(answer.done() for answer in answers):
            if not ordinary or ordinary[-1].done():
                ordinary.append(senders.submit(send, orjson.dumps(run_event(f"small{len(ordinary)}"))))
            peak = max(peak, mebibytes(bridge.process.pid))
            time.sleep(0.05)
    with capsys.disabled():
        print(f"\n{enlarge.__name__}: at most {peak:,} MiB; {len(ordinary)} ordinary events meanwhile")
    assert {answer.result() for answer in answers} - {503} == {200}
    assert {answer.result() for answer in ordinary} == {200}
    assert peak < 1024 * int(limit.removesuffix("Gi"))
