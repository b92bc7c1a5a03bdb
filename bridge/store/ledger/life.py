"""The life of a link: when it is dormant, and which runs have to be remembered for its sake.

A current link is **dormant** when its job has been silent about its target for too long: see `allowed_silence`. A run
is **lasting** while it is the latest to have drawn a link that is current and not dormant. A job that runs daily has
one lasting run for each target. A job that ran once has one for 100 days, and then none.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Table, bindparam, func, select

from bridge.plan.writes import DAY
from bridge.store.database import Database
from bridge.store.ledger.endings import Output
from bridge.store.ledger.keys import column_range, field_path, job_id
from bridge.store.ledger.rows import NEW, Query, finds_any, name_of, prefer_indexes, rows_with_ids, upsert
from bridge.store.ledger.schema import (
    VERSIONS_OF,
    column_links,
    jobs,
    output_of,
    outputs,
    periods,
    same_link,
    table_links,
    uses,
    version_columns,
    version_tables,
    versions,
    writes,
)
from bridge.store.ledger.timeline import OPEN, run_key
from bridge.translate.lineage import Link

LEAST_SILENT_DAYS = 21
GAPS_MISSED = 3
# With fewer days than this, the gaps say too little, and a job has as long as a quarterly one needs.
LEAST_DAYS = 3
SILENT_DAYS_IF_UNKNOWN = 100

_OUTPUTS = select(outputs)
_MERGE = tuple((column.name, NEW) for column in outputs.c if not column.primary_key)


class RunOfJob(NamedTuple):
    destination: str
    namespace: str
    name: str
    run_id: str


class WriteDays(NamedTuple):
    """The days, in UTC, on which a job wrote a target. A year of them takes 46 bytes."""

    # Counted from 1970.
    first: int
    # Bit n is set if it wrote n days after the first.
    bits: int

    @classmethod
    def between(cls, since: float, until: float) -> "WriteDays":
        """Every day from the one time to the other."""
        first, last = (max(0, int(time // DAY)) for time in sorted((since, until)))
        return cls(first, (2 << last - first) - 1)

    def union(self, other: "WriteDays") -> "WriteDays":
        first = min(self.first, other.first)
        return WriteDays(first, self.bits << self.first - first | other.bits << other.first - first)


class OutputHistory(NamedTuple):
    """How a job has written a target."""

    days: WriteDays
    # The latest write of which it is known whether it made a view or declared its links, and whether it did.
    latest_at: float = 0
    is_standing: bool = False

    def union(self, other: "OutputHistory") -> "OutputHistory":
        latest = max((self.latest_at, self.is_standing), (other.latest_at, other.is_standing))
        return OutputHistory(self.days.union(other.days), *latest)


def allowed_silence(history: OutputHistory) -> float:
    """For how many seconds after an output's last write its links are not dormant."""
    if history.is_standing:
        return OPEN
    if history.days.bits.bit_count() < LEAST_DAYS:
        return SILENT_DAYS_IF_UNKNOWN * DAY
    longest_gap = 1 + max(map(len, f"{history.days.bits:b}".split("1")))
    return max(LEAST_SILENT_DAYS, GAPS_MISSED * longest_gap) * DAY


def output_row(output: int, history: OutputHistory) -> tuple[int, float, float, bool, int, bytes]:
    """For `ledger_outputs`."""
    first, bits = history.days
    days = bits.to_bytes((bits.bit_length() + 7) // 8)
    return output, float(allowed_silence(history)), float(history.latest_at), history.is_standing, first, days


def note_writes(database: Database, connection: Connection, written: Mapping[int, OutputHistory]) -> None:
    """Adds to the histories of these outputs. Neither the order of the writes nor a repeat makes a difference."""
    known = {
        row.id: OutputHistory(WriteDays(row.first_day, int.from_bytes(row.days)), row.latest_at, row.is_standing)
        for row in rows_with_ids(connection, _OUTPUTS, outputs.c.id, written.keys())
    }
    merged = {output: new.union(known.get(output, new)) for output, new in written.items()}
    rows = [output_row(output, history) for output, history in merged.items() if history != known.get(output)]
    upsert(database, connection, outputs, rows, _MERGE)


def is_silent(table: Table, now: float | ColumnElement[float]) -> ColumnElement[bool]:
    """SQL that is true if a row's job has not written its target for too long. A current link is then dormant.

    It goes by the writes themselves, so it also sees those of a release that keeps no `ledger_outputs`.
    """
    allowed = select(outputs.c.allowed_silence).where(outputs.c.id == output_of(table)).correlate(table)
    since = now - func.coalesce(allowed.scalar_subquery(), SILENT_DAYS_IF_UNKNOWN * DAY)
    recent = select(writes.c.at).where(writes.c.output == output_of(table), writes.c.at > since)
    return ~finds_any(recent.correlate(table))


def silent_outputs(connection: Connection, target_ids: Collection[int], now: float) -> set[Output]:
    """The outputs into these datasets whose current links, if they have any, are dormant."""
    return {Output(*row) for row in rows_with_ids(connection, _SILENT, uses.c.dataset_id, target_ids, now=now)}


_SILENT = select(uses.c.job_id, uses.c.dataset_id).where(uses.c.writes, is_silent(uses, bindparam("now")))


def lasting_runs(
    connection: Connection, now: float, after: int | None, limit: int
) -> tuple[list[RunOfJob], int | None]:
    """A page of lasting runs, and the `after` of the next page, or None if this is the last.

    A page covers about `limit` outputs, and may be empty. It ends with a whole job, so no run is on two pages.
    """
    prefer_indexes(connection)
    later = [] if after is None else [versions.c.job_id > after]
    end = select(versions.c.job_id).where(*later).order_by(versions.c.job_id).offset(limit - 1).limit(1)
    last: int | None = connection.scalar(end)
    query = _LIVE.where(*later, *([] if last is None else [versions.c.job_id <= last]))
    found = _latest_drawings(connection, connection.execute(query, {"now": now}))
    return sorted({drawing.run for drawing in found}), last


def lasting_among(connection: Connection, runs: Collection[RunOfJob], now: float) -> set[RunOfJob]:
    """Those of the runs that are lasting."""
    return {drawing.run for drawing in _drawings_of(connection, runs, now)}


def lasting_links(connection: Connection, run: RunOfJob, now: float) -> list[Link]:
    """The table and column links, current and not dormant, that this run is the latest to have drawn."""
    found: set[Link] = set()
    for drawing in _drawings_of(connection, [run], now):
        found |= _links_of(connection, drawing.output, drawing.version) if drawing.links is None else drawing.links
    return sorted(found)


class _Drawing(NamedTuple):
    """The latest run to have drawn a version that is current and not dormant."""

    run: RunOfJob
    output: Output
    version: int
    # The version's links that no later run has drawn. None for all of them.
    links: set[Link] | None


def _live_versions() -> Query:
    """The versions that have links, current and not dormant, each with its latest write."""
    earlier = writes.alias()
    latest = select(earlier.c.at).where(earlier.c.output == periods.c.output, earlier.c.version == periods.c.version)
    latest = latest.order_by(earlier.c.at.desc()).limit(1).correlate(periods)
    # A run that has not ended may yet fail, so the last that completed stays until then.
    completed = latest.where(earlier.c.is_whole, earlier.c.at >= periods.c.from_at)
    at = func.coalesce(completed.scalar_subquery(), latest.scalar_subquery())
    its_links = select(version_tables.c.version).where(
        version_tables.c.job_id == versions.c.job_id,
        version_tables.c.target_id == versions.c.target_id,
        version_tables.c.version == versions.c.id,
    )
    return (
        select(versions.c.job_id, versions.c.target_id, versions.c.id, *writes.c["is_whole", "at", "run", "run_id"])
        .add_columns(*jobs.c["destination", "namespace", "name"])
        .join_from(versions, periods, (periods.c.version == versions.c.id) & (periods.c.until_at == OPEN))
        .join(writes, (writes.c.output == periods.c.output) & (writes.c.at == at) & (writes.c.version == versions.c.id))
        .join(jobs, jobs.c.id == versions.c.job_id)
        .where(~is_silent(versions, bindparam("now")), finds_any(its_links.correlate(versions)))
    )


_LIVE = _live_versions()


def _drawings_of(connection: Connection, runs: Collection[RunOfJob], now: float) -> list[_Drawing]:
    keys = {run_key(job_id(run.destination, run.namespace, run.name), run.run_id) for run in runs}
    written = {output for (output,) in rows_with_ids(connection, select(writes.c.output), writes.c.run, keys)}
    live = rows_with_ids(connection, _LIVE, periods.c.output, written, now=now)
    wanted = set(runs)
    return [drawing for drawing in _latest_drawings(connection, live) if drawing.run in wanted]


def _latest_drawings(connection: Connection, live: Iterable[Row[Any]]) -> Iterator[_Drawing]:
    """Leaves out a write that a migration made, since its run is not known."""
    by_output = defaultdict(list)
    for row in live:
        by_output[Output(row.job_id, row.target_id)].append(row)
    for output, rows in by_output.items():
        # Of runs that wrote a version at one instant, one stands for all.
        latest: dict[int, Row[Any]] = {}
        for row in sorted(rows, key=lambda row: (row.is_whole, row.at, row.run_id is not None, row.run), reverse=True):
            latest.setdefault(row.id, row)
        drawn_later: set[Link] = set()
        for row in latest.values():
            links = None
            if len(latest) > 1:
                links = _links_of(connection, output, row.id) - drawn_later
                drawn_later |= links
            if row.run_id is not None and (links is None or links):
                yield _Drawing(RunOfJob(row.destination, row.namespace, row.name, row.run_id), output, row.id, links)


def _links_query(links: Table, *into_target: ColumnElement[bool]) -> Query:
    members = VERSIONS_OF[links]
    fields = links.c["source_field", "target_field", "exact_copy"] if links is column_links else ()
    query = select(name_of(links.c.source_id), name_of(links.c.target_id), *fields)
    of_version = members.c.job_id == bindparam("job"), members.c.version == bindparam("version")
    return query.join_from(members, links, same_link(links)).where(*of_version, *into_target)


_TABLE_LINKS = _links_query(table_links, version_tables.c.target_id == bindparam("target"))
_COLUMN_LINKS = _links_query(column_links, version_columns.c.target_key.between(bindparam("low"), bindparam("high")))


def _links_of(connection: Connection, output: Output, version: int) -> set[Link]:
    low, high = column_range(output.target)
    wanted = {"job": output.job, "version": version}
    found = {Link(*ends) for ends in connection.execute(_TABLE_LINKS, {**wanted, "target": output.target})}
    columns = connection.execute(_COLUMN_LINKS, {**wanted, "low": low, "high": high})
    for source, target, source_field, target_field, exact_copy in columns:
        found.add(Link(source, target, field_path(source_field), field_path(target_field), exact_copy))
    return found
