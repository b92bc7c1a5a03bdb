"""The captured events of real Airflow and dbt runs, repeated as if those pipelines ran every hour."""

import json
import re
from datetime import UTC, datetime, timedelta

from bridge.events.envelope import accept
from bridge.events.event import Payload
from bridge.settings import Settings
from bridge.store.queue import arrivals
from bridge.store.queue.arrivals import Arrival
from bridge.translate.filters import skip_reason
from tests.support.events import captured

PRODUCERS = {"Airflow": "airflow", "dbt": "dbt", "dbt, structured logs": "dbt-structured"}
MIX = "The mix"
SETTINGS = Settings(project="shop", location="us")
DESTINATION = SETTINGS.require_destination()
MIDNIGHT = datetime(2026, 3, 2, tzinfo=UTC)


def pipeline_run(producer: str, hour: int) -> list[Payload]:
    """One producer's capture, or the mix of all, with run ids of its own and begun at this hour."""
    if producer == MIX:
        return [event for name in PRODUCERS for event in pipeline_run(name, hour)]
    text = re.sub(r'(?<="runId": ")[0-9a-f]{4}', f"{hour:04x}", json.dumps(captured(PRODUCERS[producer])))
    events: list[Payload] = json.loads(text)
    shift = MIDNIGHT + timedelta(hours=hour) - min(map(time_of, events))
    return [event | {"eventTime": (time_of(event) + shift).isoformat()} for event in events]


def hours_of(producer: str, hours: int) -> list[Payload]:
    return [event for hour in range(hours) for event in pipeline_run(producer, hour)]


def time_of(event: Payload) -> datetime:
    moment = datetime.fromisoformat(event["eventTime"])
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def finished_task() -> Payload:
    """An Airflow task's COMPLETE, with its datasets."""
    return next(event for event in captured("airflow") if event["eventType"] == "COMPLETE" and event["inputs"])


def arrival(document: Payload, now: float) -> Arrival:
    """What the receiver would store, under the default settings."""
    event = accept(document, SETTINGS.scrub_policy)
    return arrivals.accepted(event, str(DESTINATION), "bench", None, skip_reason(event, SETTINGS.rules), now)
