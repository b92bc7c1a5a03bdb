"""The smallest event, to be varied."""

from bridge.events.envelope import accept
from bridge.events.scrub.scrubber import ScrubPolicy

RUN_ID = "0199f3a2-7b1c-7def-8a55-3c2d1e0f9ab4"


def event(*, run_facets=None, job_facets=None, output_facets=None, **fields):
    return {
        "eventType": "COMPLETE",
        "eventTime": "2026-01-31T08:05:00Z",
        "run": {"runId": RUN_ID, "facets": run_facets},
        "job": {"namespace": "airflow", "name": "daily.load", "facets": job_facets},
        "inputs": [{"namespace": "gs://lake", "name": "orders"}],
        "outputs": [{"namespace": "bigquery", "name": "acme.shop.orders", "facets": output_facets}],
    } | fields


def stored(document, **policy):
    return accept(document, ScrubPolicy(**policy)).payload
