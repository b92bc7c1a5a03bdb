"""Writes the graph as JSON, CSV, Mermaid, DOT or DBML, a dataset at a time."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import orjson

from bridge.events.times import moment
from bridge.graph.formats import quoting
from bridge.graph.parts import Level, LinkedDataset, Part, by_dataset
from bridge.graph.questions import Choice
from bridge.store.database import Database
from bridge.store.ledger.keys import column_key, dataset_id
from bridge.store.ledger.links import CURRENT, JobLink, LedgerLink, LinkWithJobs, Node
from bridge.translate.rules import Rules

# Begins the comment in which an export says what it holds, so that `diff` compares it with the same part.
MARK = "dataplex-bridge lineage export"
CSV_COLUMNS = (
    "source",
    "source_column",
    "target",
    "target_column",
    "jobs",
    "first_seen",
    "last_seen",
    "current",
    "basis",
    "dormant",
)
# DBML refuses a table without columns.
NO_COLUMNS = "  _ unknown [note: 'Stands in for the columns']\n"
CHUNK_BYTES = 64 * 1024


class Format(Choice):
    JSON = "json"
    CSV = "csv"
    MERMAID = "mermaid"
    DOT = "dot"
    DBML = "dbml"


class ExportQuery(Part):
    format: Format = Format.JSON


# The content type and the file's extension.
FILES = {
    Format.JSON: ("application/json", "json"),
    Format.CSV: ("text/csv; charset=utf-8", "csv"),
    Format.MERMAID: ("text/plain; charset=utf-8", "mmd"),
    Format.DOT: ("text/vnd.graphviz; charset=utf-8", "dot"),
    Format.DBML: ("text/plain; charset=utf-8", "dbml"),
}


def export(database: Database, rules: Rules, query: ExportQuery, now: float) -> Iterator[bytes]:
    found = by_dataset(database, rules, query, now, lists_columns=query.format not in (Format.JSON, Format.CSV))
    # Reading the first now lets a database that is down give 503, and not half a file.
    first = list(islice(found, 1))
    part = query.model_dump(mode="json", include=set(Part.model_fields), exclude_defaults=True)
    if query.period == CURRENT:
        # Said outright, since exports of earlier releases hold past links where they say nothing.
        part["current"] = True
    texts = WRITERS[query.format](chain(first, found), {"level": query.level.value, **part})
    return joined(map(str.encode, texts))


def _json(found: Iterable[LinkedDataset], part: dict[str, Any]) -> Iterator[str]:
    """One link a line, so that two exports can be compared line by line too."""
    yield f'{{"part": {json.dumps(part)}, "links": ['
    separator = "\n"
    for edge, job_links in _links(found):
        link: dict[str, object] = {"source": edge.source.fqn, "target": edge.target.fqn}
        if edge.target.field:
            link |= {"source_column": edge.source.field, "target_column": edge.target.field}
            link["exact_copy"] = edge.exact_copy
        jobs = sorted({(job_link.namespace, job_link.name) for job_link in job_links})
        link["jobs"] = [{"namespace": namespace, "name": name} for namespace, name in jobs]
        link |= {"first_seen": _time(edge.first_at), "last_seen": _time(edge.last_at), "current": edge.current}
        link["dormant"] = edge.dormant
        if not edge.target.field:
            link["basis"] = edge.basis
        yield separator + quoting.json_text(orjson.dumps(link).decode())
        separator = ",\n"
    yield "\n]}\n"


def _csv(found: Iterable[LinkedDataset], part: dict[str, Any]) -> Iterator[str]:
    return _csv_lines(chain([CSV_COLUMNS], map(_csv_row, _links(found))))


def csv_chunks(rows: Iterable[Iterable[str]]) -> Iterator[bytes]:
    """Any table as CSV, in which every cell stays text."""
    return joined(map(str.encode, _csv_lines(rows)))


def _csv_lines(rows: Iterable[Iterable[str]]) -> Iterator[str]:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    for row in rows:
        writer.writerow(map(quoting.cell, row))
        yield text.getvalue()
        text.seek(0)
        text.truncate()


def _csv_row(link: LinkWithJobs) -> tuple[str, ...]:
    edge = link.edge
    times = _time(edge.first_at), _time(edge.last_at)
    return (
        *edge.source,
        *edge.target,
        _job_names(link.jobs),
        *times,
        "true" if edge.current else "false",
        edge.basis or "",
        "true" if edge.dormant else "false",
    )


def _mermaid(found: Iterable[LinkedDataset], part: dict[str, Any]) -> Iterator[str]:
    yield f"flowchart LR\n%% {_mark(part)}\n"
    for dataset in found:
        nodes = [f"  {_id(node)}[{quoting.mermaid(node.field or node.fqn)}]\n" for node in _nodes(dataset)]
        if dataset.columns:
            nodes = [f'  subgraph group_{_id(Node(dataset.fqn))}[" "]\n', *(f"  {node}" for node in nodes), "  end\n"]
        yield from nodes
        for edge, _ in dataset.links:
            arrow = "-.->" if _is_dashed(edge, part) else "-->"
            label = f"|{word}|" if (word := _label(edge)) else ""
            yield f"  {_id(edge.source)} {arrow}{label} {_id(edge.target)}\n"


def _dot(found: Iterable[LinkedDataset], part: dict[str, Any]) -> Iterator[str]:
    yield f"digraph lineage {{\n// {_mark(part)}\n  rankdir=LR\n  node [shape=box]\n"
    for dataset in found:
        nodes = [
            f"  {_id(node)} [label={quoting.dot(node.field or node.fqn)}{' shape=plain' if node.field else ''}]\n"
            for node in _nodes(dataset)
        ]
        if dataset.columns:
            nodes = [f"  subgraph cluster_{_id(Node(dataset.fqn))} {{\n", *(f"  {node}" for node in nodes), "  }\n"]
        yield from nodes
        for edge, _ in dataset.links:
            style = " [style=dashed]" if _is_dashed(edge, part) else ""
            label = f" [label={word}]" if (word := _label(edge)) else ""
            yield f"  {_id(edge.source)} -> {_id(edge.target)}{style}{label}\n"
    yield "}\n"


def _dbml(found: Iterable[LinkedDataset], part: dict[str, Any]) -> Iterator[str]:
    yield f"// {_mark(part)}\n"
    for dataset in found:
        table = quoting.dbml_name(dataset.fqn)
        sources: dict[str, list[str]] = {column: [] for column in dataset.columns}
        for edge, _ in dataset.links:
            # DBML refuses a column that depends on itself.
            if edge.target.field and edge.source != edge.target:
                source = ".".join(map(quoting.dbml_name, edge.source))
                sources.setdefault(edge.target.field, []).append(f"dep: <- {source}{_dbml_comment(edge)}")
        yield f"\nTable {table} {{\n"
        for column, settings in sources.items():
            yield f"  {quoting.dbml_name(column)} unknown{' [' + ', '.join(settings) + ']' if settings else ''}\n"
        yield "}\n" if sources else NO_COLUMNS + "}\n"
        for edge, job_links in dataset.links:
            if not edge.target.field:
                note = quoting.dbml_string(_job_names(job_links))
                yield f"Dep: {quoting.dbml_name(edge.source.fqn)} -> {table} [note: {note}]{_dbml_comment(edge)}\n"


def _dbml_comment(edge: LedgerLink) -> str:
    return f" /* {word} */" if (word := _label(edge)) else ""


def _label(edge: LedgerLink) -> str:
    return "dormant" if edge.dormant else "" if edge.current else "past"


WRITERS: dict[Format, Callable[[Iterable[LinkedDataset], dict[str, Any]], Iterator[str]]] = {
    Format.JSON: _json,
    Format.CSV: _csv,
    Format.MERMAID: _mermaid,
    Format.DOT: _dot,
    Format.DBML: _dbml,
}


def _links(found: Iterable[LinkedDataset]) -> Iterator[LinkWithJobs]:
    return chain.from_iterable(dataset.links for dataset in found)


def _nodes(dataset: LinkedDataset) -> list[Node]:
    return [Node(dataset.fqn, field) for field in ("", *dataset.columns)]


def _is_dashed(edge: LedgerLink, part: dict[str, Any]) -> bool:
    """Among column links, a table link stands back."""
    return not edge.target.field and part["level"] == Level.COLUMN


def _id(node: Node) -> str:
    """A diagram's id for a node. A column's begins with its table's."""
    key = column_key(dataset_id(node.fqn), node.field).hex()
    return f"n{key[:16]}_{key[16:]}" if node.field else f"n{key[:16]}"


def _mark(part: dict[str, Any]) -> str:
    # Mermaid looks for its directives, which begin with %%, even inside a comment.
    return f"{MARK} " + json.dumps(part).replace("%", "\\u0025")


def _job_names(job_links: Iterable[JobLink]) -> str:
    return ", ".join(sorted({job_link.name for job_link in job_links}))


# The links into a table mostly have the same times.
@lru_cache(maxsize=256)
def _time(seconds: float) -> str:
    return moment(seconds).isoformat(timespec="seconds")[:-6] + "Z"


def joined(parts: Iterable[bytes]) -> Iterator[bytes]:
    """In chunks of some size, since each chunk of a download costs the server and the client as much as many lines."""
    held = bytearray()
    for part in parts:
        held += part
        if len(held) >= CHUNK_BYTES:
            yield bytes(held)
            held.clear()
    yield bytes(held)
