"""How far a change, or tagged data, goes: step by step from job to job, each step certain or in doubt.

A change follows all that a job needs, and tagged data only its values. Both go on in doubt where a job is not
completely known. If `pay` fills `paid#total` from `orders#total` and filters by `orders#status`, a change to either
column breaks `pay`, and only a tag on the first reaches `paid`.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from sqlalchemy import Connection

from bridge.graph.columns import levels_of, overlap
from bridge.graph.reach import Reach
from bridge.store.ledger.columns import columns_of
from bridge.store.ledger.keys import dataset_id, field_path, field_text
from bridge.store.ledger.links import CURRENT, Node, Period
from bridge.store.ledger.readers import NOT_RECORDED, Reader, Scope, Take, readers, staging_links, takes, times_emptied
from bridge.store.ledger.timeline import OPEN, PRESENT
from bridge.translate.lineage import GAP_TEXTS, Gap, GapText, UseKind, inputs_over_limit

# The kinds of step besides those of `UseKind`: the job reads the table, or takes the column's values into a column.
READ = "read"
TAKE = "take"
# Harmless readers of a column are no part of the answer, so they have a limit of their own.
MAX_READERS = 1_000_000
# BigQuery's limit. It ends a cycle of jobs that each nest a record deeper.
MAX_LEVELS = 15


class Doubt(StrEnum):
    """Why a step is not certain, besides a gap in what is known of its job. The values are public."""

    DORMANT = "dormant"
    STAGING = "staging"
    PAST_LINK = "past_link"
    NO_COLUMN_LINK = "no_column_link"
    INDIRECT = "indirect"
    DASHBOARD = "dashboard"


REASONS: Mapping[str, GapText] = {
    **GAP_TEXTS,
    NOT_RECORDED: GapText(
        "The ledger has no record of the columns that the job uses, as after an upgrade of the bridge.",
        "Let the job complete one more run.",
    ),
    Doubt.DORMANT: GapText(
        "The link is dormant: its job has gone silent, and may or may not run again.",
        "Run the job, or retire it.",
    ),
    Doubt.STAGING: GapText(
        "The job fills a staging table, which is dropped after use and made anew by each run.",
        "Check the job's SQL, or retire the job if it will not run again.",
    ),
    Doubt.PAST_LINK: GapText(
        "A job once wrote the data there, and the table is not known to have been overwritten or dropped since.",
        "Look at the table's rows, or rebuild it.",
    ),
    Doubt.NO_COLUMN_LINK: GapText(
        "The job writes the column's values, but no column link says where.",
        "Turn column links on in the rules, or see the run's notes for the limit that cut them.",
    ),
    Doubt.INDIRECT: GapText("What the job reads is itself in doubt.", "Settle the doubt at the lower distance."),
    Doubt.DASHBOARD: GapText(
        "A dashboard names the tables that it reads, but not the columns.", "Check the dashboard."
    ),
}


@dataclass(slots=True)
class Step:
    source: Node
    reader: Reader
    # None if the job writes nothing, or nothing that is known to depend on the source.
    target: Node | None
    kind: str = READ
    # A key of `REASONS`, or None if the step is certain.
    reason: str | None = None
    # False if the job fails, but its target loses no column.
    goes_on: bool = True
    # When the target lost the tagged data again.
    until: float = OPEN
    distance: int = 0


@dataclass(slots=True)
class Propagation:
    # The certain ones first, and within each sort the nearest first.
    steps: list[Step] = field(default_factory=list)
    # The starts, and the tables and columns that certain steps went on from.
    explored: list[Node] = field(default_factory=list)
    is_cut: bool = False
    goes_deeper: bool = False


def propagate(
    connection: Connection, starts: Iterable[Node], query: Reach, now: float, *, values_only: bool
) -> Propagation:
    """Breadth first, and through all that is certain before anything in doubt. Each has `max_results` steps."""
    found = Propagation()
    # How strongly each node is reached: whether for certain, and until when.
    best = dict.fromkeys(starts, (True, OPEN))
    # By whether they are in doubt and by their distance, the nodes to go on from, each with its `until`.
    waiting = defaultdict(dict, {(False, 0): dict.fromkeys(best, OPEN)})
    kept: dict[bool, list[Step]] = {False: [], True: []}
    ledger = _Lookups(connection, Scope(query.period, with_past=values_only), now)
    while waiting:
        in_doubt, distance = min(waiting)
        nodes = waiting.pop((in_doubt, distance))
        found.explored += () if in_doubt else nodes
        room = query.max_results - len(kept[in_doubt])
        level = _Level(ledger, nodes, room + 1)
        steps = [*(level.of_values(in_doubt) if values_only else level.of_change(in_doubt)), *level.over_limit()]
        for step in sorted(steps, key=lambda step: (step.target or Node(""), step.source, step.kind, step.reader.job)):
            is_doubted = step.reason is not None
            strength = not is_doubted, step.until
            is_stronger = step.target is None or strength > best.get(step.target, (False, 0))
            if distance >= query.max_depth:
                found.goes_deeper |= is_stronger
            elif len(kept[is_doubted]) >= query.max_results:
                found.is_cut = True
            else:
                step.distance = distance + 1
                kept[is_doubted].append(step)
                if step.target and step.goes_on and is_stronger:
                    best[step.target] = strength
                    waiting[is_doubted, distance + 1][step.target] = step.until
        found.is_cut |= level.is_cut
    found.steps = [step for steps in kept.values() for step in sorted(steps, key=lambda step: step.distance)]
    found.steps = [step for step in found.steps if step.until == OPEN]
    return found


@dataclass(slots=True)
class _Lookups:
    """Reads about each dataset once, though the search comes back to it with each further column that it reaches."""

    connection: Connection
    scope: Scope
    now: float
    _readers: dict[int, list[Reader]] = field(default_factory=dict)
    _columns: dict[int, set[str]] = field(default_factory=dict)

    def readers(self, dataset_ids: set[int], limit: int) -> list[Reader]:
        """All of them, unless there are `limit` or more."""
        new = dataset_ids - self._readers.keys()
        known = [reader for dataset in dataset_ids - new for reader in self._readers[dataset]]
        found = readers(self.connection, new, self.scope, self.now, limit) if new else []
        if len(found) < limit:
            self._readers |= {dataset: [] for dataset in new}
            for reader in found:
                self._readers[reader.source].append(reader)
        # Where the list is cut must not depend on what was read before.
        if known and len(known) + len(found) >= limit:
            return readers(self.connection, dataset_ids, self.scope, self.now, limit)
        return known + found

    def source_columns(self, dataset_ids: Collection[int]) -> dict[int, set[str]]:
        """Those at which any link begins, as the links spell them."""
        new = [dataset for dataset in dataset_ids if dataset not in self._columns]
        found = columns_of(self.connection, new, Period(), ["source"])
        self._columns |= {dataset: found[dataset] for dataset in new}
        return {dataset: self._columns[dataset] for dataset in dataset_ids}


class _Level:
    """The steps that leave the nodes at one distance."""

    def __init__(self, ledger: _Lookups, nodes: Mapping[Node, float], limit: int) -> None:
        self._ledger = ledger
        self._until = nodes
        self._limit = limit
        # By dataset, and by the first level of the column. A whole table is under ().
        self._nodes: dict[int, dict[tuple[str, ...], list[Node]]] = {}
        # The node that stands for all of a dataset's: the one that held the data longest, and then the widest.
        self._first: dict[int, Node] = {}
        for node in sorted(nodes, key=lambda node: (-nodes[node], node)):
            self._nodes.setdefault(dataset_id(node.fqn), {}).setdefault(levels_of(node.field)[:1], []).append(node)
            self._first.setdefault(dataset_id(node.fqn), node)
        most = MAX_READERS if ledger.scope.with_past or any(node.field for node in nodes) else limit
        placeholders = set(map(dataset_id, {inputs_over_limit(node.fqn) for node in self._first.values()}))
        found = ledger.readers(self._nodes.keys() | placeholders, most)
        self._readers = [reader for reader in found if reader.source in self._nodes]
        self._over_limit = [reader for reader in found if reader.source not in self._nodes]
        self.is_cut = len(found) >= most

    def over_limit(self) -> Iterator[Step]:
        """A job that has more inputs in a system than are kept may read any other dataset of that system."""
        for reader in self._over_limit:
            known = {other.source for other in self._readers if other.job == reader.job}
            for dataset, node in self._first.items():
                if dataset not in known and dataset_id(inputs_over_limit(node.fqn)) == reader.source:
                    target = Node(reader.target) if reader.target else None
                    yield Step(node, reader, target, reason=Gap.TOO_MANY_INPUTS)
                    break

    def of_change(self, in_doubt: bool) -> Iterator[Step]:
        linked = {(reader.source, reader.job) for reader in self._readers if reader.is_linked}
        for reader in self._readers:
            node = self._first[reader.source]
            target = Node(reader.target) if reader.target not in (None, node.fqn) else None
            if node.field and not reader.dormant:
                for column, kind in reader.uses():
                    yield from (
                        Step(hit, reader, target, kind, goes_on=False) for hit in self._hit(reader.source, column)
                    )
            # Where the job's links say which outputs come from the source, its other outputs do not.
            if not reader.is_linked and (reader.source, reader.job) in linked:
                continue
            reason: str | None = Doubt.INDIRECT if in_doubt else Doubt.DORMANT if reader.dormant else None
            if node.field and (reason := reason or self._gap(reader)):
                yield Step(node, reader, target, reason=reason)
            # A job that reads a table only to add to it is not that table's reader.
            elif not node.field and reader.target != node.fqn:
                yield Step(node, reader, target if reader.is_linked or reader.uses() else None, reason=reason)
        with_columns = [dataset for dataset, nodes in self._nodes.items() if not nodes.get(())]
        yield from (step for step, _ in self._takes(with_columns) if not step.reader.dormant)
        if self._ledger.scope.period == CURRENT:
            current = {(reader.source, reader.target) for reader in self._readers if reader.is_linked}
            for source, staging, job in staging_links(self._ledger.connection, self._nodes.keys(), self._ledger.now):
                if (dataset := dataset_id(source), staging) not in current:
                    yield Step(self._first[dataset], Reader(dataset, job, staging), Node(staging), reason=Doubt.STAGING)

    def of_values(self, in_doubt: bool) -> Iterator[Step]:
        inherited = Doubt.INDIRECT if in_doubt else None
        at = self._ledger.scope.period.at or PRESENT
        # Each step with the first time of its link and, if that no longer holds, the last.
        carried = [
            (step, take.first_at, OPEN if take.current else take.last_at)
            for step, take in self._takes(self._nodes.keys(), inherited)
        ]
        for reader in self._readers:
            node = self._first[reader.source]
            # A job that rewrites its own input, and is not completely known, may move a value to any of its columns.
            may_move = reader.target == node.fqn and node.field and reader.gap
            if (reader.is_linked or may_move) and reader.target and (gap := self._gap(reader)):
                holds = reader.current and reader.gap_until > at
                last_at = OPEN if holds else min(reader.last_at, math.nextafter(reader.gap_until, 0))
                carried.append((Step(node, reader, Node(reader.target), reason=gap), reader.first_at, last_at))
            elif reader.target == node.fqn:
                yield from self._within_table(reader)
            elif reader.current and not reader.target and self._until[node] == OPEN:
                if hits := self._used(reader, UseKind.SELECT):
                    yield from (Step(hit, reader, None, UseKind.SELECT, inherited) for hit in hits)
                elif reader.gap:
                    yield Step(node, reader, None, reason=reader.gap)
        # A link carried the data only if it was drawn before its source lost it.
        last_times = [
            (step, min(last_at, self._until[step.source]))
            for step, first_at, last_at in carried
            if first_at <= self._until[step.source]
        ]
        past_targets = {dataset_id(step.reader.target or "") for step, last_at in last_times if last_at < OPEN}
        emptied = times_emptied(self._ledger.connection, past_targets)
        for step, last_at in last_times:
            if last_at < OPEN:
                later = (time for time in emptied[dataset_id(step.reader.target or "")] if last_at < time <= at)
                step.reason, step.until = Doubt.PAST_LINK, min(later, default=OPEN)
            yield step

    def _within_table(self, reader: Reader) -> Iterator[Step]:
        """No link leads from a table to itself, so a value that the job moves may be in any column that it sets."""
        columns = [column for column, kind in reader.uses() if kind == UseKind.OTHER]
        for hit in self._used(reader, UseKind.WRITE):
            if hit.field and self._until[hit] == OPEN:
                targets = (Node(hit.fqn, column) for column in columns if not overlap(column, hit.field))
                yield from (Step(hit, reader, target, reason=Doubt.NO_COLUMN_LINK) for target in targets)

    def _takes(self, dataset_ids: Collection[int], reason: str | None = None) -> Iterator[tuple[Step, Take]]:
        hits = {
            Node(self._first[dataset].fqn, column): nodes
            for dataset, columns in self._ledger.source_columns(dataset_ids).items()
            for column in columns
            if (nodes := self._hit(dataset, column))
        }
        found = takes(self._ledger.connection, hits, self._ledger.scope, self._limit)
        self.is_cut |= len(found) >= self._limit
        by_link = {(reader.source, reader.job, reader.target): reader for reader in self._readers}
        for take in found:
            dataset = dataset_id(take.source.fqn)
            reader = by_link.get((dataset, take.job, take.target.fqn)) or Reader(dataset, take.job, take.target.fqn)
            for hit in hits[take.source]:
                yield Step(hit, reader, _target_of(take, hit.field), TAKE, reason), take

    def _gap(self, reader: Reader) -> str | None:
        """Why the reader's target may have some of the nodes' values in any column."""
        return reader.gap or (Doubt.NO_COLUMN_LINK if self._used(reader, UseKind.WRITE) else None)

    def _used(self, reader: Reader, kind: UseKind) -> set[Node]:
        return {
            hit for column, its_kind in reader.uses() if its_kind == kind for hit in self._hit(reader.source, column)
        }

    def _hit(self, dataset: int, column: str) -> list[Node]:
        """The nodes that have some of the column's data."""
        nodes = self._nodes[dataset]
        return [
            node for top in ((), levels_of(column)[:1]) for node in nodes.get(top, ()) if overlap(node.field, column)
        ]


def _target_of(take: Take, column: str) -> Node:
    """A field of a record that is copied whole is the same field of the copy."""
    if take.exact_copy and (inner := field_path(column)[len(levels_of(take.source.field)) :]):
        return Node(take.target.fqn, field_text((*field_path(take.target.field), *inner)[:MAX_LEVELS]))
    return take.target
