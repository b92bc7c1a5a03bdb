"""A test run and a DatasetEvent draw no lineage and are never delivered, but what they say of datasets is kept."""

from collections.abc import Iterable, Iterator

import structlog

from bridge.events.event import Event, EventKind
from bridge.store.ledger.facts import FactRow, rows_of
from bridge.store.ledger.keys import job_id
from bridge.store.packing import unpack
from bridge.store.queue.arrivals import Arrival
from bridge.translate.context import SaidFacts, add_facts, named_facts
from bridge.translate.filters import SkipCode
from bridge.translate.fold import FoldedRun
from bridge.translate.lineage import DatasetFact
from bridge.translate.names.run_names import RunNames
from bridge.translate.rules import Rules

log = structlog.get_logger(__name__)

_TELLING = (SkipCode.DBT_TEST.value, SkipCode.DATASET_EVENT.value)


def facts_in(arrivals: Iterable[Arrival], rules: Rules, now: float) -> list[FactRow]:
    said: list[tuple[int, DatasetFact]] = []
    for arrival in arrivals:
        try:
            said += _facts(arrival, rules) if arrival["cause"] in _TELLING else ()
        except Exception as error:  # noqa: BLE001 - the event has to be stored all the same
            log.error("could not read what a skipped event says of its datasets", error=type(error).__name__)
    return rows_of(said, now)


def _facts(arrival: Arrival, rules: Rules) -> Iterator[tuple[int, DatasetFact]]:
    payload, said = unpack(arrival["payload"] or b""), SaidFacts()
    add_facts(said, payload)
    if not said:
        return
    job = arrival["job_namespace"] or "", arrival["job_name"] or ""
    # Named as a run that reads them would name them, with their symlinks.
    datasets = [payload["dataset"]] if arrival["kind"] == EventKind.DATASET else payload.get("inputs", [])
    folded = FoldedRun()
    as_run = {"job": {"namespace": job[0], "name": job[1]}, **payload, "inputs": datasets}
    folded.add(Event(EventKind.RUN, as_run, *job, ""), arrival["key_name"])
    for fact in named_facts(said, RunNames(folded, rules).source):
        yield job_id(arrival["destination"], *job), fact
