"""What events say about datasets besides their links: owners, tags, dashboards, tests and row counts."""

from collections.abc import Callable, Iterator
from typing import Any

import orjson

from bridge.events.event import Payload
from bridge.translate.edges import RawName, raw_name
from bridge.translate.facets import dig, facet, objects, text
from bridge.translate.lineage import ContextKind, DatasetFact
from bridge.translate.names.naming import NameOutcome, Naming

# Of one dataset's owners, tags, dashboards or tests in one event.
MAX_ITEMS = 10_000
MAX_TEXT = 1_000


# By dataset, kind and subject: whether it says more than "none", the event's time, and the value. The greatest wins.
SaidFacts = dict[tuple[RawName, str, str], tuple[bool, str, str]]


def add_facts(said: SaidFacts, payload: Payload) -> None:
    for dataset, kind, subject, value in _read(payload):
        key = raw_name(dataset), kind.value, subject
        saying = value != [], payload["eventTime"], orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()
        said[key] = max(saying, said.get(key, saying))


def facts_to_json(said: SaidFacts) -> list[list[Any]]:
    return [[name.namespace, name.name, *key, *saying] for (name, *key), saying in sorted(said.items())]


def facts_from_json(stored: list[list[Any]]) -> SaidFacts:
    return {
        (RawName(namespace, name), kind, subject): (says_any, time, value)
        for namespace, name, kind, subject, says_any, time, value in stored
    }


def named_facts(said: SaidFacts, naming_of: Callable[[RawName], Naming]) -> tuple[DatasetFact, ...]:
    """Under the datasets' fully qualified names. A dataset that the rules leave out has none."""
    found = {}
    for (raw, kind, subject), (_, time, value) in sorted(said.items(), key=lambda item: item[1]):
        if (naming := naming_of(raw)).outcome is NameOutcome.KEPT and kind in ContextKind.__members__.values():
            found[naming.fqn, kind, subject] = DatasetFact(naming.fqn, ContextKind(kind), subject, time, value)
    return tuple(sorted(found.values()))


def _read(payload: Payload) -> Iterator[tuple[Payload, ContextKind, str, object]]:
    inputs, outputs = objects(payload, "inputs"), objects(payload, "outputs")
    alone = [payload["dataset"]] if isinstance(payload.get("dataset"), dict) else []
    for dataset in (*inputs, *outputs, *alone):
        # Most have only the two parts of their name.
        if len(dataset) > 2:
            yield from ((dataset, *fact) for fact in _of_dataset(dataset))
    yield from _tests_of_run(payload, inputs)
    yield from _of_outputs(payload, outputs)


def _tests_of_run(payload: Payload, inputs: list[Payload]) -> Iterator[tuple[Payload, ContextKind, str, object]]:
    for dataset in inputs if (run_tests := objects(facet(payload.get("run"), "test"), "tests")) else ():
        # dbt reports some tests only on their run, whose inputs are what they test.
        if not _facet(dataset, "dataQualityAssertions"):
            for test in run_tests[:MAX_ITEMS]:
                if (status := text(test, "status").lower()) in ("pass", "fail", "warn", "error"):
                    yield dataset, *_test(test | {"assertion": text(test, "type"), "success": status == "pass"})


def _of_outputs(payload: Payload, outputs: list[Payload]) -> Iterator[tuple[Payload, ContextKind, str, object]]:
    if payload.get("eventType") == "COMPLETE":
        for dataset in outputs:
            if isinstance(rows := _facet(dataset, "outputStatistics").get("rowCount"), int) and rows >= 0:
                yield dataset, ContextKind.ROWS_WRITTEN, "", rows
    job_type = facet(payload.get("job"), "jobType")
    if text(job_type, "integration").upper() == "DBT" and text(job_type, "jobType").upper() != "SQL":
        # dbt puts a model's tags on its run, and leaves a facet out when the model has lost its last tag or exposure.
        tags = [tag for tag in objects(facet(payload.get("run"), "tags"), "tags") if text(tag, "source")[:3] == "DBT"]
        for dataset in outputs if payload.get("eventType") == "COMPLETE" or tags else ():
            yield dataset, ContextKind.TAGS, "dbt", _items(tags, "key", "value", "field")
            if payload.get("eventType") == "COMPLETE":
                yield dataset, ContextKind.EXPOSURES, "", []


def _of_dataset(dataset: Payload) -> Iterator[tuple[ContextKind, str, object]]:
    for kind, name, fields in (
        (ContextKind.OWNERS, "ownership", ("name",)),
        (ContextKind.TAGS, "tags", ("key", "value", "field")),
        (ContextKind.EXPOSURES, "dbt_exposures", ("name", "type", "url")),
    ):
        found = _facet(dataset, name)
        if dig(dataset, "facets", name, "_deleted") is True or isinstance(found.get(kind.value), list):
            yield kind, "", _items(objects(found, kind.value), *fields)
    for assertion in objects(_facet(dataset, "dataQualityAssertions"), "assertions")[:MAX_ITEMS]:
        if isinstance(assertion.get("success"), bool) and (text(assertion, "name") or text(assertion, "assertion")):
            yield _test(assertion)
    if isinstance(rows := _facet(dataset, "dataQualityMetrics").get("rowCount"), int) and rows >= 0:
        yield ContextKind.ROW_COUNT, "", rows


def _test(assertion: Payload) -> tuple[ContextKind, str, object]:
    said = {name: _short(assertion, name) for name in ("name", "assertion", "column", "severity")}
    name = said["name"] or said["assertion"] or "test"
    # dbt calls one test `unique_id` here and `test.shop.unique_id.5c9bf9911d` there.
    if name.startswith("test.") and name.count(".") in (2, 3):
        name = name.split(".")[2]
    return ContextKind.TEST, f"{name}#{said['column'] or ''}", said | {"name": name, "passed": assertion["success"]}


def _items(items: list[Payload], *fields: str) -> list[dict[str, str | None]]:
    """Each once, in order. One that lacks the first field says nothing."""
    rows = {tuple(_short(item, field) or "" for field in fields) for item in items[:MAX_ITEMS]}
    return [{field: cell or None for field, cell in zip(fields, row, strict=True)} for row in sorted(rows) if row[0]]


def _short(item: Payload, field: str) -> str | None:
    return text(item, field).strip()[:MAX_TEXT] or None


def _facet(dataset: Payload, name: str) -> Payload:
    return facet(dataset, name) or facet({"facets": dataset.get("inputFacets")}, name)
