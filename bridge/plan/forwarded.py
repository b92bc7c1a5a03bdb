"""A stored event as another OpenLineage backend gets it: with what the specification requires put back."""

import re
import uuid

from bridge.events.event import Payload
from bridge.plan.messages import OWN_PRODUCER, SECTIONS, SPEC

_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:[!-~]+")
# Changing this would give each such run a second id at the backends.
_RUNS = uuid.uuid5(uuid.NAMESPACE_URL, SPEC + "Run")


def as_forwarded(payload: Payload) -> Payload:
    producer = payload["producer"] if _URI.fullmatch(payload.get("producer", "")) else OWN_PRODUCER
    # A scrubbed facet may lack fields that its own schema requires, so it claims only the base's.
    boilerplate = {"_producer": producer, "_schemaURL": SPEC + "BaseFacet"}

    def completed(owner: Payload) -> Payload:
        sections = (section for section in SECTIONS if section in owner)
        return owner | {name: {key: facet | boilerplate for key, facet in owner[name].items()} for name in sections}

    # Marquez tells the three apart by the end of this URL.
    kind = "RunEvent" if "run" in payload else "JobEvent" if "job" in payload else "DatasetEvent"
    event: Payload = payload | {"producer": producer, "schemaURL": SPEC + kind}
    event |= {name: completed(payload[name]) for name in ("run", "job", "dataset") if name in payload}
    event |= {side: list(map(completed, payload[side])) for side in ("inputs", "outputs") if side in payload}
    if "parent" in (facets := event.get("run", {}).get("facets", {})):
        facets["parent"] = _with_uuids(facets["parent"])
    return _with_uuids(event)


def _with_uuids(holder: Payload) -> Payload:
    """An event, its parent facet or that one's root. The bridge takes any text as a run's id; others want a UUID."""
    if isinstance(root := holder.get("root"), dict):
        holder = holder | {"root": _with_uuids(root)}
    run = holder.get("run")
    if not isinstance(run, dict) or not isinstance(run.get("runId"), str):
        return holder
    try:
        run_id = uuid.UUID(run["runId"])
    except ValueError:
        run_id = uuid.uuid5(_RUNS, run["runId"])
    return holder | {"run": run | {"runId": str(run_id)}}
