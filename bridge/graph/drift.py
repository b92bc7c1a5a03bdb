"""Compares a design, or an earlier export, with what was recorded."""

import unicodedata
from collections.abc import Collection, Iterator
from datetime import UTC, datetime

from pydantic import Field, StrictBool
from sqlalchemy import Connection

from bridge.errors import NoSuchThing
from bridge.events.text import storable
from bridge.events.times import moment
from bridge.graph.formats.design import BadDesign, Design, Readings
from bridge.graph.formats.design_files import read_design
from bridge.graph.lag import LedgerAnswer
from bridge.graph.parts import Level, Names, Part, Side, by_dataset
from bridge.graph.questions import MAX_RESULTS, Depth, GraphLinkEnds, Question, link_ends
from bridge.store.database import Database
from bridge.store.ledger.datasets import by_id
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.links import CURRENT, LedgerLink, LinkWithJobs, Node, Period
from bridge.store.ledger.links_with_jobs import links_into
from bridge.store.ledger.names import AmbiguousDataset, find
from bridge.translate.rules import Rules

Ends = tuple[Node, Node]


class DiffRequest(Question):
    design: str = Field(description="The text of a DBML file, or of an earlier export in any format")
    root: Names = Field([], description="Compare with what these are linked with, as an export of them would hold")
    direction: Side | None = None
    max_depth: Depth | None = None
    whole_graph: StrictBool = Field(False, description="Count every recorded link that the design lacks")


class Missing(GraphLinkEnds):
    line: int | None


class Unexpected(GraphLinkEnds):
    jobs: list[str]
    last_seen: datetime


class Drift(LedgerAnswer):
    compared_with: str
    matched: int
    missing_count: int
    unexpected_count: int
    missing: list[Missing] = Field(description=f"Designed, and not recorded. The first {MAX_RESULTS:,}")
    unexpected: list[Unexpected] = Field(description=f"Recorded, and not designed. The first {MAX_RESULTS:,}")
    unknown_datasets: list[str] = Field(description="Names in the design that the ledger does not have")


def diff(database: Database, rules: Rules, request: DiffRequest) -> Drift:
    design = read_design(request.design)
    with database.read(by_key=True) as connection:
        names = _Names(connection, rules, design)
        designed = _designed(design, names)
    part = _part(design, request, with_columns=any(target.field for _, target in designed))
    recorded = _of_part(database, rules, part) if part else _of_design(database, designed, request.period)
    # People write a column in any letter case. An export has it as it was recorded.
    comparable = _tidied if design.part else _folded
    unmet = {comparable(ends): ends for ends in designed}
    wanted = set(unmet)
    unexpected: list[Unexpected] = []
    unexpected_count = 0
    for edge, job_links in recorded:
        if (ends := comparable(edge.ends)) in wanted:
            unmet.pop(ends, None)
        elif design.has_self_links or not edge.target.field or edge.source != edge.target:
            unexpected_count += 1
            if len(unexpected) < MAX_RESULTS:
                jobs = sorted({job_link.name for job_link in job_links})
                unexpected.append(Unexpected(**link_ends(*edge.ends), jobs=jobs, last_seen=moment(edge.last_at)))
    # A designed link that lies outside the part is not missing for that.
    for edge, _ in _of_design(database, list(unmet.values()), part.period) if part and part.root else ():
        unmet.pop(comparable(edge.ends), None)
    return Drift(
        compared_with=_in_words(part) + _times_in_words(part or request),
        matched=len(wanted) - len(unmet),
        missing_count=len(unmet),
        unexpected_count=unexpected_count,
        missing=[Missing(**link_ends(*ends), line=designed[ends]) for ends in list(unmet.values())[:MAX_RESULTS]],
        unexpected=unexpected,
        unknown_datasets=sorted(names.unknown)[:MAX_RESULTS],
    )


class _Names:
    """The datasets that a design's names stand for."""

    def __init__(self, connection: Connection, rules: Rules, design: Design) -> None:
        self._connection, self._rules = connection, rules
        written = {storable(node.fqn) for link in design.links for node in (*link.source, *link.target)}
        exact = by_id(connection, [dataset_id(name) for name in written])
        self._found: dict[str, str | None] = {row.fqn: row.fqn for row in exact.values()}
        self._is_export = design.part is not None
        self.unknown: set[str] = set()

    def node(self, readings: Readings, line: int | None) -> Node:
        for name, column in readings:
            if fqn := self._dataset(storable(name), line):
                return Node(fqn, storable(column))
        self.unknown.add(storable(readings[0].fqn))
        return Node(*map(storable, readings[0]))

    def _dataset(self, name: str, line: int | None) -> str | None:
        # In an export, a whole name that the ledger lacks has gone, and is not another spelling of one that it has.
        if name not in self._found and not (self._is_export and ":" in name and name == _tidy(name)):
            try:
                self._found[name] = find(self._connection, name, self._rules)
            except AmbiguousDataset as error:
                raise BadDesign(line, error.cause, error.remedy) from None
        return self._found.get(name)


def _designed(design: Design, names: _Names) -> dict[Ends, int | None]:
    """Each link with its line. One that has a column at either end implies a link between the tables."""
    found: dict[Ends, int | None] = {}
    for link in design.links:
        source, target = names.node(link.source, link.line), names.node(link.target, link.line)
        found.setdefault((Node(source.fqn), Node(target.fqn)), link.line)
        if source.field and target.field:
            found.setdefault((source, target), link.line)
    return found


def _part(design: Design, request: DiffRequest, *, with_columns: bool) -> Part | None:
    """What to compare with. None means what the design itself speaks of."""
    if not (design.part or request.root or request.whole_graph):
        return None
    part = design.part or Part(level=Level.COLUMN if with_columns else Level.TABLE)
    given = {name: value for name in Part.model_fields if (value := getattr(request, name, None))}
    # One moment and a range of time do not go together, and the request has the last word.
    if request.at or request.current is not None:
        given = {"since": None, "until": None, "at": None, "current": request.current} | given
    elif request.since or request.until:
        given["at"] = None
    return part.model_copy(update=given | ({"root": []} if request.whole_graph else {}))


def _of_part(database: Database, rules: Rules, part: Part) -> Iterator[LinkWithJobs]:
    try:
        found = by_dataset(database, rules, part)
    except NoSuchThing as error:
        raise NoSuchThing(f"The part to compare with has no root. {error.cause}", error.remedy, "root") from None
    return (link for dataset in found for link in dataset.links)


def _of_design(database: Database, designed: Collection[Ends], period: Period) -> list[LinkWithJobs]:
    """The links into each table and column that the design gives a source, and those between two of its tables."""
    built = {_folded(ends)[1] for ends in designed}
    named = {end.fqn for ends in designed for end in ends}
    with database.read(by_key=True) as connection:
        links = list(links_into(connection, [dataset_id(fqn) for fqn in named], period, columns=False))
        with_columns = {dataset_id(node.fqn) for node in built if node.field}
        links += links_into(connection, with_columns, period, columns=True)

    def is_spoken_of(edge: LedgerLink) -> bool:
        return _folded(edge.ends)[1] in built or (not edge.target.field and edge.source.fqn in named)

    return sorted(
        (link for link in links if is_spoken_of(link.edge)), key=lambda link: (link.edge.target, link.edge.source)
    )


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def _tidied(ends: Ends) -> Ends:
    source, target = (Node(end.fqn, _tidy(end.field)) for end in ends)
    return source, target


def _folded(ends: Ends) -> Ends:
    source, target = (Node(end.fqn, _tidy(end.field.replace("`", "").lower())) for end in ends)
    return source, target


def _in_words(part: Part | None) -> str:
    if part is None:
        return "the links into what the design builds"
    what = f"the graph around {', '.join(part.root)}" if part.root else "the whole graph"
    return f"{what}, at {part.level} level"


def _times_in_words(asked: Question) -> str:
    """An export's times are taken over with its part, so the answer has to name them."""
    times = {"seen since": asked.since, "first seen before": asked.until, "that held at": asked.at}
    limits = [f"{words} {time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" for words, time in times.items() if time]
    limits += ["that are current"] if asked.period.at == CURRENT.at else []
    return f", counting only the links {' and '.join(limits)}" if limits else ""
