"""Decides what a job's runs change in the ledger. No I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bridge.events.times import epoch_seconds
from bridge.plan.writes import DAY
from bridge.store.ledger.keys import digest
from bridge.translate.lineage import Basis, Lineage, Link, RunState

DETAILS = ("integration", "job_type", "owners", "source_code_url", "sql")


class JobState(NamedTuple):
    """The columns of `ledger_jobs` that follow its id."""

    drawing: int | None = None
    drawn_from: float | None = None
    drawn_until: float | None = None
    description: int = 0
    described_at: float | None = None


@dataclass(slots=True)
class Drawing:
    """The links and datasets of one or more runs of a job, and the period of those runs."""

    digest: int
    table_links: Sequence[Link]
    column_links: Sequence[Link]
    reads: list[str]
    writes: list[str]
    bases: Mapping[tuple[str, str], Basis]
    first_at: float
    last_at: float


class Redrawing(NamedTuple):
    state: JobState
    # Whether the rows of what was the latest run have to be given their last time.
    closes: bool
    # Those whose rows have to be written, oldest first.
    drawings: list[Drawing]


def seconds(time: str, now: float) -> float:
    """A producer whose clock is years ahead would otherwise outrank every later run."""
    instant = epoch_seconds(time)
    return instant if instant <= now + DAY else now


def drawings_of(lineages: Sequence[Lineage], now: float) -> list[Drawing]:
    """The distinct drawings of runs whose links count, oldest first."""
    found: dict[int, Drawing] = {}
    for lineage in lineages:
        if drawing := _drawing(lineage, now):
            same = found.setdefault(drawing.digest, drawing)
            same.first_at, same.last_at = min(same.first_at, drawing.first_at), max(same.last_at, drawing.last_at)
    return sorted(found.values(), key=lambda drawing: drawing.last_at)


def redraw(state: JobState, drawings: Sequence[Drawing]) -> Redrawing:
    """Most runs draw what the job's last run drew. They move one time, on the job, and write no link."""
    changed = []
    for drawing in drawings:
        if drawing.digest != state.drawing or state.drawn_from is None or state.drawn_until is None:
            changed.append(drawing)
            continue
        if drawing.first_at < state.drawn_from:
            changed.append(drawing)
        since, until = min(state.drawn_from, drawing.first_at), max(state.drawn_until, drawing.last_at)
        state = state._replace(drawn_from=since, drawn_until=until)
    if not drawings or (newest := drawings[-1]).digest == state.drawing:
        return Redrawing(state, False, changed)
    if state.drawn_until is not None and newest.last_at < state.drawn_until:
        return Redrawing(state, False, changed)
    closes = state.drawing is not None
    state = state._replace(drawing=newest.digest, drawn_from=newest.first_at, drawn_until=newest.last_at)
    # The job's row will not say how long the old links were drawn, so they are written with that time.
    return Redrawing(state, closes, list(drawings))


def redescribe(state: JobState, lineages: Sequence[Lineage], now: float) -> tuple[JobState, list[str | None] | None]:
    """The job's details, if they change. The newest completed run gives them: a START often lacks the SQL."""
    known, details = state.description, None
    for lineage in lineages:
        is_whole = lineage.streaming or lineage.run.state is RunState.COMPLETED
        started_at = seconds(lineage.run.start_time, now)
        if state.described_at is None or (is_whole and started_at >= state.described_at):
            details = [lineage.process.attributes.get(name) for name in DETAILS]
            state = state._replace(description=digest(details), described_at=started_at if is_whole else None)
    return state, None if state.description == known else details


def _drawing(lineage: Lineage, now: float) -> Drawing | None:
    links = lineage.table_links
    # With no links to hold back, even a failed run "draws" them. Its outputs were not written for all that.
    if not (links or lineage.streaming or lineage.run.state is RunState.COMPLETED):
        return None
    writes = {*lineage.outputs, *(link.target for link in links)}
    # A job that reads a table only to add to it is not that table's reader.
    reads = (lineage.sources - writes) | {link.source for link in links if link.source != link.target}
    if not reads and not writes:
        return None
    parts = (links, lineage.column_links, sorted(reads), sorted(writes))
    first_at, last_at = seconds(lineage.run.start_time, now), seconds(lineage.latest_time, now)
    bases = [lineage.bases.get(link.ends) for link in links]
    return Drawing(digest(*parts, bases), *parts, lineage.bases, min(first_at, last_at), last_at)
