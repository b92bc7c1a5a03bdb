"""Turns a design into the OpenLineage event that states its links."""

import uuid
from collections import defaultdict
from datetime import UTC, datetime
from functools import cache
from typing import Any

from sqlalchemy import Connection

from bridge.graph.formats.design import BadDesign, Design, DesignedLink, Readings
from bridge.store.ledger.links import Node
from bridge.store.ledger.names import AmbiguousDataset, as_openlineage, find
from bridge.translate.fold import DECLARATION
from bridge.translate.names.complete import FQN_NAMESPACE, is_fqn
from bridge.translate.rules import Rules

JOB_NAMESPACE = "declared"
NAME_IT_WHOLE = 'Give its whole name in quotes, such as "bigquery:project.dataset.table" or "custom:sap.orders".'

Ends = tuple[Node, Node]


def declared_links(connection: Connection, rules: Rules, design: Design) -> list[Ends]:
    """By whole names. A short name has to be in the ledger, since nothing else says which system it is in."""
    certain = {end[0].fqn for link in design.links for end in (link.source, link.target) if len(end) == 1}

    @cache
    def known(name: str) -> str | None:
        return find(connection, name, rules)

    def whole(name: str) -> str | None:
        if is_fqn(name):
            return name
        return known(name) or (next(as_openlineage(name, rules), None) if "://" in name else None)

    def node(readings: Readings, other: Readings, link: DesignedLink) -> Node:
        try:
            named = [(end, fqn) for end in readings if (fqn := whole(end.fqn.strip()))]
            # `"custom:a".b` may be a table or a column.
            if len({(fqn, end.field) for end, fqn in named}) > 1:
                likely = [(end, fqn) for end, fqn in named if end.fqn in certain or known(fqn)]
                named = likely[:1] or [each for each in named if each[0].field and all(o.field for o in other)]
                if not named:
                    remedy = "Put a table's whole name in one pair of quotes, or declare it with `Table`."
                    raise BadDesign(link.line, f'"{readings[0].fqn[:300]}" may be a table or a column.', remedy)
        except AmbiguousDataset as error:
            raise BadDesign(link.line, error.cause, error.remedy) from None
        if not named:
            raise BadDesign(link.line, f'the bridge knows no dataset called "{readings[0].fqn[:300]}".', NAME_IT_WHOLE)
        return Node(named[0][1], named[0][0].field.strip())

    return [(node(link.source, link.target, link), node(link.target, link.source, link)) for link in design.links]


def declaring_event(name: str, links: list[Ends], now: float) -> dict[str, Any]:
    """Not a JobEvent, whose run is a hash of its links: a link that was withdrawn could then never come back."""
    sources: defaultdict[str, set[str]] = defaultdict(set)
    columns: defaultdict[str, defaultdict[str, list[dict[str, str]]]] = defaultdict(lambda: defaultdict(list))
    for source, target in sorted(set(links)):
        sources[target.fqn].add(source.fqn)
        if source.field and target.field:
            columns[target.fqn][target.field].append(_dataset(source.fqn) | {"field": source.field})

    def output(fqn: str) -> dict[str, Any]:
        fields = {field: {"inputs": inputs} for field, inputs in columns[fqn].items()}
        stated = {"inputs": list(map(_dataset, sorted(sources[fqn]))), "fields": fields}
        return {**_dataset(fqn), "facets": {"lineage": stated}}

    return {
        "eventType": "COMPLETE",
        "eventTime": datetime.fromtimestamp(now, UTC).isoformat(),
        "producer": "urn:dataplex-bridge:lineage-apply",
        "run": {"runId": str(uuid.uuid4())},
        "job": {"namespace": JOB_NAMESPACE, "name": name, "facets": {"jobType": {"jobType": DECLARATION}}},
        "inputs": list(map(_dataset, sorted({source.fqn for source, _ in links}))),
        "outputs": list(map(output, sorted(sources))),
    }


def _dataset(fqn: str) -> dict[str, str]:
    return {"namespace": FQN_NAMESPACE, "name": fqn}
