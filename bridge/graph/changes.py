"""Which links were added and removed in a time: everywhere, or around one dataset."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from bridge.events.times import moment
from bridge.graph.lag import LedgerAnswer
from bridge.graph.parts import Level, Side, ends_around
from bridge.graph.questions import MAX_DEPTH, Depth, GraphLinkEnds, Results, link_ends
from bridge.graph.roots import Roots
from bridge.store.database import Database
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.link_history import LinkChange, changed_outputs, changes_of
from bridge.store.ledger.links import Node, Period
from bridge.store.ledger.rows import in_chunks, prefer_indexes
from bridge.store.ledger.timeline import PRESENT
from bridge.store.queue.filters import Moment, Words
from bridge.translate.lineage import Basis
from bridge.translate.rules import Rules

# Of the tables that were written with other links than before.
MAX_OUTPUTS = 20_000
OUTPUTS_PER_QUERY = 200


class ChangesQuery(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    since: Moment = Field(description="A time, a date, or an age such as 7d")
    until: Moment | None = None
    name: Words | None = Field(None, description="Only changes upstream or downstream of this dataset")
    direction: Side = Side.BOTH
    max_depth: Depth = MAX_DEPTH
    level: Level = Field(Level.TABLE, description="`column` adds the column links to the table links")
    max_results: Results = 1000

    @model_validator(mode="after")
    def _is_a_period(self) -> Self:
        if self.until and self.since >= self.until:
            raise ValueError("since has to be earlier than until")
        return self


class ChangedJob(BaseModel):
    destination: str
    namespace: str
    name: str


class Change(GraphLinkEnds):
    job: ChangedJob
    time: datetime = Field(description="When the first run with the link ended, or the first run without it")
    basis: Basis | None


class Changes(LedgerAnswer):
    dataset: str | None
    since: datetime
    until: datetime | None
    added: list[Change] = Field(description="The latest first")
    removed: list[Change]
    truncated: bool = Field(description="A limit cut it short, so that there are more")


def changes(database: Database, rules: Rules, query: ChangesQuery) -> Changes:
    since, until = query.since.timestamp(), query.until.timestamp() if query.until else PRESENT
    found: list[LinkChange] = []
    with database.read() as connection:
        prefer_indexes(connection)
        fqn = Roots(connection, rules, "name").dataset(query.name) if query.name else None
        around, targets, is_cut = None, None, False
        if fqn:
            held = Period(at=since, through=until)
            around, is_cut = ends_around(connection, [Node(fqn)], query.direction, query.max_depth, held)
            targets = {dataset_id(target.fqn) for _, target in around}
        outputs = changed_outputs(connection, since, until, targets, MAX_OUTPUTS + 1)
        for some in in_chunks(outputs[:MAX_OUTPUTS], OUTPUTS_PER_QUERY):
            ids, times = zip(*some, strict=True)
            if len(found) > query.max_results:
                # An output's earlier changes came with its latest, so the next outputs may still have later ones.
                since = found[query.max_results].at
                if times[0] <= since:
                    break
            its_changes = changes_of(connection, ids, since, until, columns=query.level is Level.COLUMN)
            found += (
                one for one in its_changes if around is None or (Node(one.source.fqn), Node(one.target.fqn)) in around
            )
            # A change at a job's node may come with each of the job's outputs.
            found = list(dict.fromkeys(found))
            found.sort(key=_latest_first)
            del found[query.max_results + 1 :]
    shown = found[: query.max_results]
    return Changes(
        dataset=fqn,
        since=query.since,
        until=query.until,
        added=[_change(change) for change in shown if change.is_added],
        removed=[_change(change) for change in shown if not change.is_added],
        truncated=is_cut or len(outputs) > MAX_OUTPUTS or len(found) > query.max_results,
    )


def _latest_first(change: LinkChange) -> tuple[float, Node, Node, str, str, str]:
    return -change.at, change.target, change.source, change.destination, change.job_namespace, change.job_name


def _change(change: LinkChange) -> Change:
    return Change(
        **link_ends(change.source, change.target),
        job=ChangedJob(destination=change.destination, namespace=change.job_namespace, name=change.job_name),
        time=moment(change.at),
        basis=change.basis,
    )
