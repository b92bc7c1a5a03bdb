"""Reads a design: DBML, or an earlier export in any format. The content tells which it is."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from bridge.graph.formats import quoting
from bridge.graph.formats.dbml import read_dbml
from bridge.graph.formats.design import BadDesign, Design, DesignedLink
from bridge.graph.formats.export import MARK
from bridge.graph.parts import Level, Part
from bridge.store.ledger.links import Node

_COMMENT = re.compile(rf"^[ \t]*(?://|%%) {MARK} (.*)$", re.MULTILINE)
_DIAGRAM = re.compile(r"\s*(flowchart|digraph)\b")
_ID = r"n[0-9a-f]{16}(?:_[0-9a-f]{16})?"
_NODE = re.compile(rf'({_ID})\s*\[(?:label=)?(".*")[^"]*\]')
_EDGE = re.compile(rf"({_ID})\s*(?:-->|-\.->|->)\s*({_ID})(?:\s*\[.*\])?")
_FRAME = re.compile(r"(?:flowchart|digraph|subgraph|rankdir|node|end)\b.*|(?://|%%).*|\}|")
_ENDS = ("source", "source_column", "target", "target_column")
# A spreadsheet may put a title above the header.
_HEADER_WITHIN_LINES = 20


def read_design(text: str) -> Design:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if text.lstrip().startswith(("{", "[")):
        design = _read_json(text)
    elif diagram := _DIAGRAM.match(text):
        unquote = quoting.from_mermaid if diagram[1] == "flowchart" else quoting.from_dot
        design = Design(list(_read_diagram(text, unquote)), _marked_part(text))
    else:
        design = _read_csv(text) or Design(read_dbml(text), _marked_part(text), has_self_links=False)
    if not design.links and design.part is None:
        raise BadDesign(None, "it has no links.", "Add lines such as `Dep: source -> target`.")
    return design


def _marked_part(text: str) -> Part | None:
    comment = _COMMENT.search(text)
    if comment is None:
        return None
    try:
        return Part.model_validate_json(comment[1])
    except ValidationError:
        line = text.count("\n", 0, comment.start()) + 1
        raise BadDesign(line, "this comment no longer says what was exported.", "Export again, or delete it.") from None


def _read_json(text: str) -> Design:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise BadDesign(error.lineno, f"this is not JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        document = None
    links = document.get("links") if isinstance(document, dict) else document
    if not isinstance(links, list):
        raise BadDesign(1, 'expected an object with a list "links", as `lineage export` writes it.')
    try:
        part = Part.model_validate(document["part"]) if isinstance(document, dict) and "part" in document else None
    except ValidationError:
        raise BadDesign(1, '"part" no longer says what was exported.', "Export again, or delete it.") from None
    lines = _lines_of_items(text)
    return Design([_link(link if isinstance(link, dict) else {}, next(lines, None)) for link in links], part)


def _lines_of_items(text: str) -> Iterator[int]:
    """Where each item of the list of links begins, which the parser does not tell."""
    opening = re.search(r'\A\s*\[|"links"\s*:\s*\[', text)
    position, counted, line = opening.end() if opening else len(text), 0, 1
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s,]*")
    while (found := gap.match(text, position)) and text[found.end() : found.end() + 1] not in ("]", ""):
        line, counted = line + text.count("\n", counted, found.end()), found.end()
        yield line
        position = decoder.raw_decode(text, counted)[1]


def _read_csv(text: str) -> Design | None:
    lines = text.split("\n", _HEADER_WITHIN_LINES)[:_HEADER_WITHIN_LINES]
    for number, line in enumerate(lines):
        for delimiter in ",;\t|":
            header = [re.sub(r"[\s-]+", "_", cell.strip().strip('"').strip().lower()) for cell in line.split(delimiter)]
            if {"source", "target"} <= set(header) and not line.lstrip().startswith("//"):
                links = list(_rows(text.split("\n", number + 1)[number + 1 :], delimiter, header, number + 1))
                level = Level.COLUMN if any(link.target[0].field for link in links) else Level.TABLE
                # CSV has no room to say what was exported. Only an export has the times.
                return Design(links, Part(level=level) if "last_seen" in header else None)
    return None


def _rows(rest: list[str], delimiter: str, header: list[str], lines_before: int) -> Iterator[DesignedLink]:
    text = "".join(rest)
    # The limit is the module's own. A link that very many jobs draw has a long cell.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                cells = (quoting.from_cell(cell) for cell in row)
                yield _link(dict(zip(header, cells, strict=False)), lines_before + reader.line_num)
    except csv.Error as error:
        raise BadDesign(lines_before + reader.line_num, f"this is not CSV: {error}.") from None


def _link(values: Mapping[str, Any], line: int | None) -> DesignedLink:
    source, source_column, target, target_column = ends = [values.get(name) or "" for name in _ENDS]
    if not all(isinstance(end, str) for end in ends) or not (source.strip() and target.strip()):
        raise BadDesign(line, "a link needs a source and a target, as text.")
    return DesignedLink((Node(source, source_column),), (Node(target, target_column),), line)


def _read_diagram(text: str, unquote: Callable[[str], str]) -> Iterator[DesignedLink]:
    labels, edges = {}, []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if node := _NODE.fullmatch(line):
            labels[node[1]] = unquote(node[2])
        elif edge := _EDGE.fullmatch(line):
            edges.append((edge.groups(), number))
        elif not _FRAME.fullmatch(line):
            raise BadDesign(
                number, "only a diagram that `lineage export` wrote can be read.", "Write a design in DBML."
            )
    for ends, number in edges:
        if not all(end in labels and end.partition("_")[0] in labels for end in ends):
            raise BadDesign(number, "one end of this link is never given a name.", "Export again.")
        source, target = (Node(labels[end.partition("_")[0]], labels[end] if "_" in end else "") for end in ends)
        yield DesignedLink((source,), (target,), number)
